"""`vspec upload`, with real twine and a loopback index."""

from pathlib import Path

import pytest

from support.proxy import Proxy
from support.pypi import PackageIndex, make_sdist, make_wheel
from support.tools import program

TOKEN = "pypi-swordfish"
X86 = "cp38-abi3-manylinux1_x86_64"
ARM = "cp38-abi3-manylinux2014_aarch64"


def write_spec(repo, settings, versions="pep440"):
    repo.commit({".gitignore": "dist\n", "demo.vspec": f"""
project demo {{ versions = {versions} }}
github {{}}
lane release {{ on tag {{ patterns = ["v*"] }} }}
pypi demo {{ files = ["dist/**"]  {settings} }}
"""})


@pytest.fixture
def index(closing):
    program("twine")
    return closing(PackageIndex(TOKEN))


@pytest.fixture
def front(index, closing):
    return closing(Proxy(index))


@pytest.fixture
def dist(repo, front, env):
    """Two wheels and an sdist of 1.2.0, for the index behind `front`."""
    write_spec(repo,
               f'url = "{front.url}/legacy/"  token = secret(TOKEN)  git_tag = "v{{version}}"')
    repo.tag("v1.2.0")
    env["TOKEN"] = TOKEN + "\n"
    folder = repo.path / "dist"
    make_wheel(folder, "My.Demo", "1.2.0", X86)
    make_wheel(folder, "My.Demo", "1.2.0", ARM)
    make_sdist(folder, "My.Demo", "1.2.0")
    return folder


def test_a_retry_after_the_first_file_finishes_the_job(vspec, dist, index, front):
    wanted = {path.name: path.read_bytes() for path in dist.iterdir()}
    local = make_wheel(dist, "My.Demo", "1.2.0+cu129", X86)
    (dist / ".gitignore").write_text("*")
    front.fail("POST", "/legacy/", 403, skip=1)
    failed = vspec("upload", status=1)
    [first] = index.files

    front.clear()
    done = vspec("upload", "--json", "--verbose")
    assert {name: file.content for name, file in index.files.items()} == wanted
    assert len(front.writes) == 2
    assert done.json["present"] == [f"dist/{first}"] and len(done.json["uploaded"]) == 2
    assert done.json["left_out"] == [f"dist/{local.name}"] and local.name in done.stderr
    assert TOKEN not in f"{failed}{done}"

    front.clear()
    assert vspec.json("upload")["uploaded"] == []
    assert not front.writes


@pytest.mark.parametrize("json_api", [True, False])
def test_a_name_that_is_held_with_other_bytes_stops_everything(vspec, dist, index, env, json_api):
    index.json_api = json_api
    index.add(make_sdist(Path(env["HOME"]), "My.Demo", "1.2.0", salt="earlier"))
    index.add(make_wheel(Path(env["HOME"]), "My.Demo", "1.2.0", X86))
    log = vspec("upload", status=1).stderr
    assert "1.2.0.tar.gz: the index holds that name with other bytes" in log
    assert "1 file is at fault" in log and not index.writes


def test_every_faulty_file_is_named(vspec, dist, index):
    make_wheel(dist, "My.Demo", "1.2.0.dev3", X86)
    make_sdist(dist / "twin", "My.Demo", "1.2.0", salt="other")
    (dist / "notes.txt").write_text("")
    log = vspec("upload", status=1).stderr
    assert "it is of version 1.2.0.dev3, and this run releases 1.2.0" in log
    assert "another file has its name" in log and "notes.txt: it is named like neither" in log
    assert not index.writes


def test_a_damaged_file_stops_the_others(vspec, dist, index):
    (dist / "zz-1.2.0.tar.gz").write_text("cut short")
    vspec("upload", status=1)
    assert not index.writes


def test_the_git_tag_must_be_on_the_commit(vspec, repo, dist, index):
    repo.commit()
    assert "v1.2.0 is on commit" in vspec("upload", "--version", "1.2.0", status=1).stderr
    assert not index.requests


def test_no_file_at_all_is_an_error(vspec, dist):
    for path in dist.iterdir():
        path.unlink()
    assert "no file matches dist/**" in vspec("upload", status=1).stderr
    make_wheel(dist, "demo", "1.2.0+cpu")
    assert "each has a local version" in vspec("upload", status=1).stderr


def test_an_index_that_cannot_be_read_gets_nothing(vspec, dist, front):
    front.fail("GET", "/simple/", 403)
    assert "cannot tell what the index holds" in vspec("upload", status=1).stderr
    assert not front.writes


def test_a_missing_token_is_named(vspec, dist):
    assert "TOKEN is not set" in vspec("upload", env={"TOKEN": ""}, status=1).stderr


def test_a_dry_run_decides_and_sends_nothing(vspec, dist, index):
    index.add(dist / "My_Demo-1.2.0.tar.gz")
    report = vspec.json("upload", "--dry-run")
    assert (len(report["uploaded"]), len(report["present"]), index.writes) == (2, 1, [])


def test_a_redirect_gets_the_files_and_never_the_token(vspec, repo, closing):
    write_spec(repo, "token = secret(TWINE_PASSWORD)", versions="semver")
    wheel = make_wheel(repo.path / "dist", "demo", "1.2.0rc1")
    trial = closing(PackageIndex())
    vspec.redirect(trial, host="upload.pypi.org")
    vspec("upload", "--version", "1.2.0-rc.1", env={"TWINE_PASSWORD": TOKEN})
    assert list(trial.files) == [wheel.name]
    assert TOKEN not in str([request.basic_auth for request in trial.requests])


def test_a_wheel_that_pypi_would_refuse_stops_the_others(vspec, repo, index):
    write_spec(repo, "")
    make_wheel(repo.path / "dist", "demo", "1.2.0", "cp38-abi3-linux_x86_64")
    make_sdist(repo.path / "dist", "demo", "1.2.0")
    vspec.redirect(index)
    assert "manylinux" in vspec("upload", "--version", "1.2", status=1).stderr
    assert not index.writes
