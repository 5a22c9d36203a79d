"""Stands in for `docker buildx` where there is no engine, after buildx's reference.

`build` builds nothing. It delivers an image of the shape that BuildKit would, with the labels and
the platform that it was given, to the output that it was given.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
from pathlib import Path

from support.client import Client
from support.images import attested, digest_of, make_image


class FakeDocker:
    """Puts a `docker` first on the PATH of `env`. `driver` is that of the current builder.

    `during_build` is a command that runs in the builder's environment.
    """

    def __init__(self, env, driver="docker-container", during_build=None, drop_label=None):
        folder = Path(env["HOME"]) / "fake-docker"
        folder.mkdir(exist_ok=True)
        self._log = folder / "calls"
        self._log.write_text("")
        settings = {"log": str(self._log), "during_build": during_build, "drop_label": drop_label}
        (folder / "main.py").write_text(
            f"import sys\nsys.path.insert(0, {str(Path(__file__).parents[1])!r})\n"
            f"from support.fake_docker import main\nmain({settings!r}, sys.argv[1:])\n")
        program = folder / "docker"
        # Every build and dry run inspects, which is too often to start Python for.
        program.write_text(f"""#!/bin/sh
[ "$2" = inspect ] && exec printf 'Name:   default\\nDriver: {driver}\\n\\nNodes:\\n'
exec {sys.executable} -S {folder}/main.py "$@"
""")
        program.chmod(0o755)
        env["PATH"] = f"{folder}:{env['PATH']}"

    @property
    def log(self):
        """The arguments of every call but `buildx inspect`."""
        return [json.loads(line) for line in self._log.read_text().splitlines()]

    def calls(self, command):
        """The argument vectors of `docker buildx COMMAND`, from COMMAND on."""
        return [call[1:] for call in self.log if call[:2] == ["buildx", command]]


def fields(text):
    return dict(field.split("=", 1) for field in next(csv.reader([text])))


def _write_layout(folder, image):
    blobs = folder / "blobs" / "sha256"
    blobs.mkdir(parents=True, exist_ok=True)
    for data in [image.manifest, *image.blobs]:
        (blobs / digest_of(data).split(":")[1]).write_bytes(data)
    for child in image.children:
        _write_layout(folder, child)


def _build(settings, words):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for option in ("--platform", "--output", "--metadata-file", "--provenance"):
        parser.add_argument(option)
    parser.add_argument("--label", action="append")
    options, _ = parser.parse_known_args(words)
    if settings["during_build"]:
        subprocess.run(settings["during_build"], check=True)
    labels = dict(label.split("=", 1) for label in options.label)
    labels.pop(settings["drop_label"], None)
    image = make_image(options.platform, labels)
    if options.provenance != "false":  # It is on unless it is turned off.
        image = attested(image)

    output = fields(options.output)
    if output["type"] == "cacheonly":
        return
    if output["type"] == "oci":
        _write_layout(Path(output["dest"]), image)
    else:
        name = output["name"]
        if "push-by-digest" not in output and ":" not in name.split("/")[-1]:
            name += ":latest"
        login = os.environ.get("FAKE_DOCKER_LOGIN")
        Client(f"http://{name.split('/')[0]}", login and tuple(login.split(":"))).push(name, image)
    Path(options.metadata_file).write_text(json.dumps({"containerimage.digest": image.digest}))


def main(settings, words):
    with open(settings["log"], "a") as log:
        print(json.dumps(words), file=log)
    if words[:2] == ["buildx", "build"]:
        _build(settings, words[2:])
