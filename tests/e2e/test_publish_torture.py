"""Takes each request of a small publish in turn, and spoils it."""

import collections
import itertools
import re
import threading

import pytest

from support.images import make_image, make_index
from support.proxy import Proxy, registry_error
from support.server import RESET

COMMIT = "c" * 40
PLATFORMS = ("linux/amd64", "linux/arm64")
LABELS = {"org.opencontainers.image.revision": COMMIT}
OLD = make_index([make_image(platform, layers=["base"]) for platform in PLATFORMS])
NEW = {platform: make_image(platform, LABELS, ["base", "new"]) for platform in PLATFORMS}

SPEC = """
lane release { on manual {}  tag "v{version}"  tag "latest" }
image app {
  arches = [amd64, arm64]
  stage = "stage.test/staging:{arch}"
  publish = "hub.test/REPOSITORY"
}
"""


class Bench:
    """Each round publishes 1.1.0 over 1.0.0, in a repository of its own."""

    def __init__(self, vspec, registry, proxy, staging_proxy):
        self.vspec = vspec
        self.registry = registry
        self.proxies = (proxy, staging_proxy)
        self.rounds = itertools.count()
        self.lock = threading.Lock()
        self.running = None

    def name_of(self, request):
        """The same for a request in every round; a repeated request is numbered by `fault`."""
        path = re.sub(r"/uploads/.+", "/uploads/ID", request.path.replace(self.repository, "app"))
        return f"{request.method} {path} {request.param('digest', '')}".strip()

    def begin(self):
        self.repository = f"app{next(self.rounds)}"
        (self.vspec.cwd / "app.vspec").write_text(SPEC.replace("REPOSITORY", self.repository))
        self.registry.push(f"{self.repository}:v1.0.0", OLD)
        self.registry.tag(f"{self.repository}:v1.0.0", "latest")
        self.heal()

    def heal(self):
        for proxy in self.proxies:
            proxy.clear()
        self.proxies[0].on("PUT", "/manifests/(v1|latest)", self.check_before_tag)

    def check_before_tag(self, request):
        for image in NEW.values():
            assert self.registry.digest(f"{self.repository}@{image.digest}")
        if request.path.endswith("latest"):
            assert self.registry.digest(f"{self.repository}:v1.1.0")

    def fault(self, victim, spoilers):
        """Spoils the victim, and then each repeat of it, until `spoilers` is used up."""
        name, number = victim
        seen = itertools.count(1)
        self.strikes = 0

        def hook(proxy, request):
            with self.lock:
                due = self.name_of(request) == name and next(seen) >= number
                spoil = next(spoilers, None) if due else None
                self.strikes += spoil is not None
            return spoil and spoil(proxy, request)

        for proxy in self.proxies:
            proxy.hooks.append(lambda request, proxy=proxy: hook(proxy, request))

    def publish(self, status=0):
        with self.lock:
            self.running = self.vspec.start("publish", "--version", "1.1.0", "--commit", COMMIT)
        return self.running.wait(status)

    def requests(self):
        counts = collections.Counter(
            self.name_of(request) for proxy in self.proxies for request in proxy.requests)
        return [(name, number + 1) for name in sorted(counts) for number in range(counts[name])]

    def assert_sound(self, finished):
        new = self.registry.digest(f"{self.repository}:v1.1.0")
        latest = self.registry.digest(f"{self.repository}:latest")
        assert latest == new if finished else latest in (OLD.digest, new)
        if new:
            assert self.registry.images(f"{self.repository}:v1.1.0") == {
                platform: image.digest for platform, image in NEW.items()}
            self.registry.assert_pulls_whole(f"{self.repository}:v1.1.0")

    def finish(self):
        """Runs again after a failure. One that wrote nothing has left nothing to finish."""
        wrote = self.proxies[0].writes
        self.heal()
        if wrote:
            self.assert_sound(finished=False)
            self.publish()
            self.assert_sound(finished=True)
            self.begin()


@pytest.fixture
def bench(app, vspec, make_registry, registry, proxy, closing):
    app.stage_in(make_registry())
    staging_proxy = closing(Proxy(app.staging))
    vspec.redirect(staging_proxy)
    for platform, image in NEW.items():
        app.staging.push(f"staging:{platform.split('/')[1]}", image)
    bench = Bench(vspec, registry, proxy, staging_proxy)
    bench.begin()
    bench.publish()
    bench.victims = bench.requests()
    assert len(bench.victims) > 20
    bench.begin()
    return bench


def cut(proxy, request):
    response = proxy.forward(request)
    if not response.body:
        return RESET  # It took effect, and the answer is lost.
    response.cut = len(response.body) // 2
    return response


def wrong_bytes(proxy, request):
    if request.method == "PUT" and "/blobs/" in request.path:
        request._body = request.body[::-1]
        return proxy.forward(request)
    response = proxy.forward(request)
    response.body = response.body[::-1]
    return response


def server_error(proxy, request):
    return registry_error(500)


def too_many(proxy, request):
    return registry_error(429, "TOOMANYREQUESTS", {"Retry-After": "0"})


def reset(proxy, request):
    return RESET


def test_five_faults_in_a_row_are_ridden_out(bench):
    for victim in bench.victims:
        # The last fault is the one after which the request may need no repeat.
        last = [wrong_bytes, cut] if "/uploads/ID" in victim[0] else [cut, wrong_bytes]
        bench.fault(victim, iter([server_error, too_many, reset, *last]))
        result = bench.publish(status=None)
        assert (result.returncode, bench.strikes) == (0, 5), f"{victim}: {result}"
        bench.assert_sound(finished=True)
        bench.begin()


def test_after_a_lasting_fault_a_rerun_finishes(bench):
    for victim in bench.victims:
        if victim[0].startswith("PUT") or "/app/tags/list" in victim[0]:
            bench.fault(victim, itertools.repeat(server_error))
            assert "500" in bench.publish(status=1).stderr
            bench.finish()


def test_after_a_kill_a_rerun_finishes(bench):
    def kill(proxy, request):
        response = proxy.forward(request)
        with bench.lock:
            bench.running.process.kill()
        return response

    for victim in bench.victims:
        bench.fault(victim, iter([kill]))
        assert bench.publish(status=None).returncode == -9, victim
        bench.finish()
