"""One small release between two registries, for the tests of how vspec talks to them."""

import json
import random
from base64 import b64encode
from pathlib import Path

from support.images import make_image

COMMIT = "c" * 40
STAGE = "ci/app"
APP = "acme/app"
SPEC = """
project demo {{}}
lane release {{
  on manual {{}}
  tag "v{{version}}"
  tag "latest"
}}
image app {{
  arches  = [amd64, arm64]
  stage   = "{source}/ci/app:{{version}}-{{arch}}"
  publish = {publish}
}}
{extra}
"""


def noise(size, seed=0):
    """Bytes that do not compress."""
    return random.Random(seed).randbytes(size)


LARGE = noise(1_060_000)  # past the size at which a blob is looked for with HEAD


def docker_login(vspec, server, user=None, password=None, **entry):
    """Does what `docker login` would."""
    if user:
        entry["auth"] = b64encode(f"{user}:{password}".encode()).decode()
    path = Path(vspec.env["DOCKER_CONFIG"]) / "config.json"
    config = json.loads(path.read_text()) if path.exists() else {"auths": {}}
    config["auths"][getattr(server, "host", server)] = entry
    path.write_text(json.dumps(config))


class Shipment:
    """Stages two arches in `source`, and publishes them to `dest.test/acme/app`."""

    _staged = {}  # by version: every spec here stages the same

    def __init__(self, vspec, source):
        self.vspec = vspec
        self.source = source
        self.images = []
        self.version = "1.0.0"
        vspec.env["VSPEC_RETRY_DELAY_MS"] = "1"
        self.write_spec()

    def write_spec(self, publish=(f"dest.test/{APP}",), source="stage.test", extra=""):
        (self.vspec.cwd / "demo.vspec").write_text(
            SPEC.format(source=source, publish=json.dumps(list(publish)), extra=extra))

    @property
    def facts(self):
        return ["--lane", "release", "--version", self.version, "--commit", COMMIT]

    def stage(self, shared=(b"base",), version="1.0.0"):
        """Each image has the `shared` layers and one of its own."""
        self.version = version
        self.images = []
        if version not in self._staged:
            self._staged[version] = self.vspec.json("tags", *self.facts)["staged"]
        for entry in self._staged[version]:
            platform = entry["platforms"][0]
            self.images.append(make_image(platform, entry["labels"], [*shared, platform]))
            self.source.push(entry["ref"], self.images[-1])
        return self

    def start(self, destination=None, *args, source=None, **options):
        """Without a `destination` nothing is redirected."""
        if destination:
            args += ("--redirect", f"*={getattr(destination, 'url', destination)}",
                     "--redirect", f"stage.test={(source or self.source).url}")
        return self.vspec.start("publish", *self.facts, *args, **options)

    def publish(self, *args, status=0, **options):
        return self.start(*args, **options).wait(status)

    def assert_arrived(self, registry, repository=APP):
        for tag in (f"v{self.version}", "latest"):
            assert registry.images(f"{repository}:{tag}") == \
                {image.platform: image.digest for image in self.images}
        registry.assert_pulls_whole(f"{repository}:latest")
