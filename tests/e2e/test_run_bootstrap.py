"""A generated job puts vspec on a machine that lacks it, by each of the three forms."""

import hashlib
import io
import shutil
import tarfile

import pytest

from support import ROOT
from support.events import Event
from support.git import Repository
from support.project import GitHubRun
from support.server import Response, Server

pytestmark = pytest.mark.usefixtures("buildah")

LANE = """
lane main { on push { branches = ["main"] }  tag "edge" }
image app { publish = "registry.invalid/app" }
"""


@pytest.fixture(autouse=True)
def machine_without_vspec(project, vspec, registry):
    vspec.env["PATH"] = ":".join(folder for folder in vspec.env["PATH"].split(":")
                                 if not shutil.which("vspec", path=folder))
    vspec.redirect(registry)


@pytest.fixture
def program(vspec_binary):
    """A small download that behaves as vspec."""
    return f'#!/bin/sh\nexec {vspec_binary} "$@"\n'.encode()


def write_download(project, server, content, suffix=""):
    checksum = hashlib.sha256(content).hexdigest()
    project.write(f"""
        project app {{
          vspec {{
            url = "{server.url}/vspec-{{arch}}{suffix}"
            sha256 {{ amd64 = "{checksum}"  arm64 = "{checksum}" }}
          }}
        }}""" + LANE)


def write_git(project, path, commit):
    source = f'git = "file://{path}"  commit = "{commit}"'
    project.write("project app { vspec { " + source + " } }" + LANE)


def as_archive(program):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        entry = tarfile.TarInfo("vspec-1.0.0/bin/vspec")
        entry.size, entry.mode = len(program), 0o755
        archive.addfile(entry, io.BytesIO(program))
    return packed.getvalue()


@pytest.mark.parametrize("suffix", ["", ".tar.gz"], ids=["program", "archive"])
def test_from_a_url(project, registry, closing, program, suffix):
    content = as_archive(program) if suffix else program
    server = closing(Server(lambda request: Response(200, content)))
    write_download(project, server, content, suffix)

    project.start(Event("push")).succeeded()

    assert list(registry.snapshot()) == ["app:edge"]
    [download] = server.requests
    assert download.path in (f"/vspec-amd64{suffix}", f"/vspec-arm64{suffix}")


def test_a_wrong_checksum_stops_the_job(project, registry, closing, program):
    server = closing(Server(lambda request: Response(200, "#!/bin/sh\necho it was run\n")))
    write_download(project, server, program)

    run = project.start(Event("push"))

    assert (run.failed, run.passed) == ({"start"}, set())
    assert "checksum" in run.logs["start"] and "it was run" not in run.logs["start"]


def test_from_git_at_the_pinned_commit(project, registry, env, tmp_path_factory, program):
    source = Repository(tmp_path_factory.mktemp("source"), env)
    pinned = source.commit({"program": program, "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(vspec NONE)
        add_custom_target(vspec ALL ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/program vspec)
        install(PROGRAMS ${CMAKE_BINARY_DIR}/vspec DESTINATION bin)
    """})
    source.commit({"program": "#!/bin/sh\nexit 1\n"})
    write_git(project, source.path, pinned)

    project.start(Event("push")).succeeded()

    assert list(registry.snapshot()) == ["app:edge"]


@pytest.mark.slow
@pytest.mark.parametrize("project", [GitHubRun], ids=["github"], indirect=True)
def test_from_the_real_sources(project, registry, env, tmp_path_factory):
    source = Repository(tmp_path_factory.mktemp("source"), env)
    shutil.copytree(ROOT, source.path, dirs_exist_ok=True, ignore=lambda folder, names: [
        name for name in names
        if folder == str(ROOT) and name.startswith((".", "build", "tests"))])
    write_git(project, source.path, source.commit())

    project.start(Event("push")).succeeded()

    assert list(registry.snapshot()) == ["app:edge"]


def test_by_setup(project, registry, program):
    setup = """setup = 'export PATH="$PWD/tools:$PATH"'"""
    project.write("project app {}" + LANE, {"tools/vspec": program}, ci_settings=setup)

    project.start(Event("push")).succeeded()

    assert list(registry.snapshot()) == ["app:edge"]


def test_without_any_form_the_job_says_how_to_get_vspec(project):
    project.write("project app {}" + LANE)

    run = project.start(Event("push"))

    assert run.failed == {"start"}
    assert "PATH" in run.logs["start"] and "setup" in run.logs["start"]
