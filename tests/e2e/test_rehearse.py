"""`vspec rehearse`, with no builder, Dockerfile, checkout or credentials."""

import json
import shutil

import pytest

from support import ROOT
from support.releases import APP, outcomes


def copy_spec(name, tmp_path):
    shutil.copy(ROOT / "specs" / name / f"{name}.vspec", tmp_path)


def test_a_release_goes_into_layouts_that_skopeo_reads(vspec, skopeo, tmp_path, dead_end):
    copy_spec("vllm", tmp_path)
    attempts = len(dead_end.requests)
    result = vspec("rehearse", "--lane", "release", "--version", "0.20.1", "--json")
    assert sorted(f"{tag['ref']} {','.join(tag['platforms'])}" for tag in result.json["tags"]) \
        == (ROOT / "tests/expected/vllm.release.0.20.1.txt").read_text().splitlines()
    assert "using the sample commit" in result.stderr
    assert "not run: step sdist: ci/build-sdist.sh" in result.stderr
    assert "publish-images" in result.json["gates"]
    assert len(dead_end.requests) == attempts

    image = f"oci:{tmp_path}/.vspec/rehearsal/vllm/vllm-openai:latest"
    skopeo("copy", "--all", image, f"dir:{tmp_path}/pulled")
    shown = json.loads(skopeo("--override-arch", "arm64", "inspect", image))
    assert shown["Architecture"] == "arm64"
    assert shown["Labels"]["vspec.rehearsal"] == "true"

    again = vspec.json("rehearse", "--lane", "release", "--version", "0.20.1")
    assert set(outcomes(again).values()) == {"unchanged"}


@pytest.mark.parametrize("name, lane, tags", [
    ("vllm", "nightly", 12), ("vllm-ascend", "release", 12), ("vllm-ascend", "branch", 6),
    ("vllm-ascend", "pr", 0), ("vllm-ci", "torch-nightly", 0)])
def test_every_lane_runs_on_sample_facts(vspec, tmp_path, name, lane, tags):
    copy_spec(name, tmp_path)
    assert len(vspec.json("rehearse", "--lane", lane)["tags"]) == tags


def test_no_shell_text_runs_and_git_sees_nothing(vspec, repo):
    repo.commit({"app.vspec": '''
        registry "hub.test" { username = "u"  password = command('touch ran') }
        lane release { on manual {}  version = command('touch ran')  tag "v{version}" }
        image app { publish = "hub.test/app"  before = 'touch ran' }
        step announce { run = 'touch ran' }
    '''})
    result = vspec("rehearse")
    assert "using the sample version 1.0.0" in result.stderr
    assert "hub.test/app:v1.0.0" in result.stdout
    assert repo.git("status", "--porcelain") == ""

    repo.commit({"more": "text"})
    assert "earlier rehearsal were replaced" in vspec("rehearse").stderr


def test_a_real_publish_refuses_stand_ins(app, vspec, tmp_path):
    vspec("rehearse", *app.facts("1.0.0"))
    assert not (tmp_path / ".vspec").exists()
    assert "a stand-in from a rehearsal" in app.publish("1.0.0", status=1).stderr
    assert "is pinned" in vspec("rehearse", *app.facts("1.0.0", "a" * 40), status=1).stderr


def test_nightlies_age_by_their_date_and_are_pruned(app, vspec, registry, proxy):
    vspec.redirect(f"distribution+{proxy.url}", "hub.test")
    app.write(tags='tag "n-{date}"  tag "nightly"  retain { builds = 2 }')
    for day in (1, 2, 4):
        vspec("rehearse", "--date", f"2026-01-0{day}")
    assert outcomes(vspec.json("rehearse", "--date", "2026-01-03"))["nightly"] == "held"
    assert registry.tags(APP) == ["n-20260103", "n-20260104", "nightly"]


def test_a_promotion_rehearses_its_release_first(app, vspec):
    app.write(tags='tag "v{version}"',
              more='lane promote { on manual {}  from = release  tag "stable" }')
    vspec("rehearse", "--lane", "promote")
    app.assert_same("stable", "v1.0.0")
    assert "a stand-in" in app.publish("1.0.0", lane="promote", status=1).stderr
