"""The script that puts vspec into a job, run as a Buildkite agent would run it."""

import hashlib
import io
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

from support.buildkite.pipeline import Pipeline
from support.events import Event
from support.server import Response, Server

PROGRAM = b'#!/bin/sh\necho "fetched vspec: $1"\n'


def archive():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        member = tarfile.TarInfo("vspec-1.0.0-linux/bin/vspec")
        member.size, member.mode = len(PROGRAM), 0o755
        tar.addfile(member, io.BytesIO(PROGRAM))
    return packed.getvalue()


@pytest.fixture
def start_job(vspec, repo, env, tmp_path):
    """Compiles a spec, and runs its first job on a PATH without vspec."""
    path = os.pathsep.join(folder for folder in env["PATH"].split(os.pathsep)
                           if not (Path(folder) / "vspec").exists())

    def run(project="", buildkite=""):
        (tmp_path / "app.vspec").write_text(f"""
            project app {{ {project} }}
            buildkite {{ path = "pipeline.yml"  {buildkite} }}
            lane main {{ on push {{}} }}
            step one {{ run = 'true' }}""")
        vspec("compile")
        pipeline = Pipeline((tmp_path / "pipeline.yml").read_text(), Event("push"))
        return subprocess.run(["bash", "-e", "-c", pipeline.steps["main:start"].script], text=True,
                              cwd=tmp_path, env={**env, **pipeline.env, "PATH": path},
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)

    return run


@pytest.fixture
def serve(closing):
    def start(body, status=200):
        asked = []
        server = closing(Server(lambda request: asked.append(request) or Response(status, body)))
        return server.url, asked

    return start


def pinned(url, body):
    digest = hashlib.sha256(body).hexdigest()
    return f'vspec {{ url = "{url}"  sha256 {{ amd64 = "{digest}"  arm64 = "{digest}" }} }}'


def cached(env):
    return [path for path in (Path(env["HOME"]) / ".cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize("name, body", ids=["binary", "archive"],
                         argvalues=[("vspec-{arch}", PROGRAM), ("$(id)'.tar.gz?{arch}", archive())])
def test_a_download_is_checked_and_kept(start_job, serve, env, name, body):
    url, asked = serve(body)
    for _ in range(2):
        done = start_job(pinned(f"{url}/{name}", body))
        assert (done.returncode, done.stdout) == (0, "fetched vspec: start\n")
    assert len(asked) == 1
    assert asked[0].path in ("/vspec-amd64", "/vspec-arm64", "/$(id)'.tar.gz")
    assert [path.name for path in cached(env)] == ["vspec"]


@pytest.mark.parametrize("status, message", [(200, "Wrong checksum"), (404, "404")])
def test_a_wrong_download_stops_the_job(start_job, serve, env, status, message):
    url, _ = serve(PROGRAM + b"# changed\n", status)
    done = start_job(pinned(f"{url}/{{arch}}", PROGRAM))
    assert done.returncode != 0 and message in done.stdout and "fetched" not in done.stdout
    assert cached(env) == []


def test_the_pinned_commit_is_built_and_not_the_newest(start_job, repo, tmp_path):
    commit = repo.commit({"program": PROGRAM, "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(vspec NONE)
        add_custom_target(copy ALL cp ${PROJECT_SOURCE_DIR}/program vspec)"""})
    repo.commit({"program": PROGRAM.replace(b"fetched", b"newer")})
    done = start_job(f'vspec {{ git = "file://{tmp_path}"  commit = "{commit}" }}')
    assert done.returncode == 0 and done.stdout.endswith("fetched vspec: start\n"), done.stdout
    done = start_job(f'vspec {{ git = "file://{tmp_path}"  commit = "{"1" * 40}" }}')
    assert done.returncode != 0 and "vspec: start" not in done.stdout


def test_setup_can_extend_the_path(start_job, repo):
    repo.write({"tools/vspec": PROGRAM})
    done = start_job(buildkite="""setup = 'export PATH="$PWD/tools:$PATH"'""")
    assert (done.returncode, done.stdout) == (0, "fetched vspec: start\n")


def test_without_vspec_the_job_says_how_to_get_it(start_job):
    done = start_job()
    assert done.returncode == 1
    assert "not on the PATH" in done.stdout and "say in app.vspec where to get it" in done.stdout
