"""The shared test parts do what other tests count on."""

import http.client
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.client import Client, send
from support.images import attested, make_image, make_index
from support.pypi import PackageIndex, make_sdist, make_wheel
from support.runner import Vspec
from support.tokens import TokenServer


@pytest.mark.parametrize("docker", [False, True])
def test_skopeo_accepts_made_images(registry, skopeo, tmp_path, docker):
    arches = [make_image(platform, {"a": "b"}, docker=docker)
              for platform in ("linux/amd64", "linux/arm/v7")]
    digest = registry.push("example.com/team/app:1", make_index(arches, docker))

    skopeo("copy", "--all", "--src-tls-verify=false", registry.docker_url("team/app:1"),
           f"dir:{tmp_path}")
    assert registry.snapshot() == {"team/app:1": digest}
    assert registry.listing("host") == ["host/team/app:1 linux/amd64,linux/arm/v7"]


def test_an_index_without_its_child_is_not_whole(make_registry):
    registry = make_registry(on_disk=True, users={"user": "password"})
    image = make_image()
    registry.push("app:1", attested(image))
    registry.collect_garbage()
    registry.assert_pulls_whole("app:1")

    registry.delete(f"app@{image.digest}")
    with pytest.raises(AssertionError):
        registry.assert_pulls_whole("app:1")


def test_tokens_open_the_registry_until_they_expire(make_registry, certificate, closing, skopeo):
    tokens = closing(TokenServer(certificate, {"user": "password"}, tls=True))
    registry = make_registry(tokens=tokens, certificate=certificate)
    digest = registry.push("app:1", make_image())

    shown = skopeo("inspect", "--creds=user:password", "--cert-dir", certificate.path.parent,
                   registry.docker_url("app:1"))
    assert json.loads(shown)["Digest"] == digest
    expired = {"Authorization": "Bearer " + tokens.issue(["repository:app:pull"], lifetime=-2)}
    assert send("GET", f"{registry.url}/v2/app/tags/list", None, expired, certificate).status == 401


def test_the_proxy_injects_each_fault_once(proxy):
    client = Client(proxy.url)
    image = make_image()
    client.push("app:1", image)
    assert len(proxy.seen("PUT", "/blobs/")) == 2

    def get():
        return client.request("GET", "app", "manifests/1")

    proxy.fail("GET", "/manifests/", 503, times=1, skip=1)
    assert [get().status for _ in range(3)] == [200, 503, 200]
    proxy.reset("GET", "/manifests/", times=1)
    pytest.raises(ConnectionResetError, get)
    proxy.cut("GET", "/manifests/", times=1)
    pytest.raises(http.client.IncompleteRead, get)
    proxy.corrupt("GET", "/manifests/", times=1)
    assert get().body != image.manifest
    assert get().body == image.manifest


def test_a_pause_holds_a_write(proxy, registry):
    pause = proxy.pause("PUT", "/manifests/")
    with ThreadPoolExecutor() as pool:
        push = pool.submit(Client(proxy.url).push, "app:1", make_image())
        pause.wait()
        assert registry.digest("app:1") is None
        pause.release()
        assert push.result() == registry.digest("app:1")


def test_a_sanitizer_report_fails_whatever_the_status(tmp_path, env):
    report = "import sys; sys.stderr.write('a.c:1:2: runtime error: overflow')"
    with pytest.raises(AssertionError, match="overflow"):
        Vspec(sys.executable, tmp_path, env)("-c", report, status=None)


def test_buildah_keeps_to_the_tests_storage(buildah, env):
    info = subprocess.run(["buildah", "info"], env=env, capture_output=True, check=True)
    assert json.loads(info.stdout)["store"]["GraphRoot"].startswith(env["HOME"])


def test_twine_uploads_to_the_index_until_a_name_is_taken(closing, env, tmp_path):
    index = closing(PackageIndex(token="token"))

    def upload(*files):
        return subprocess.run(["twine", "upload", "--repository-url", f"{index.url}/legacy/",
                               "-u", "__token__", "-p", "token", *files], env=env).returncode

    files = [make_wheel(tmp_path, "my-app", "1.0"), make_sdist(tmp_path, "my-app", "1.0")]
    assert upload(*files, files[0]) == 0
    assert {name: file.content for name, file in index.files.items()} == \
        {path.name: path.read_bytes() for path in files}
    assert len(send("GET", f"{index.url}/pypi/my-app/1.0/json").json()["urls"]) == 2
    assert upload(make_wheel(tmp_path, "my-app", "1.0", salt="other")) == 1
    assert index.requests[-1].status == 400
