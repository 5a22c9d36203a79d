"""vLLM's release, from one real registry into another."""

import base64
import json
import shutil
from pathlib import Path

import pytest

from support import ROOT
from support.proxy import Proxy
from support.releases import App, commit_of, written_tags

OPENAI = "docker.io/vllm/vllm-openai"


@pytest.fixture
def vllm(vspec, make_registry, registry, proxy, closing, tmp_path):
    project = App(vspec, make_registry(), registry)
    shutil.copy(ROOT / "specs/vllm/vllm.vspec", project.path)
    (tmp_path / "docker").mkdir()
    (tmp_path / "docker/Dockerfile.rocm_base").write_text("FROM scratch\n")
    project.source = closing(Proxy(project.staging))
    vspec.redirect(project.source, "public.ecr.aws")
    vspec.redirect(proxy, "docker.io")
    return project


def expected(name):
    return (ROOT / "tests/expected" / name).read_text().splitlines()


def moving(registry):
    return {ref: digest for ref, digest in registry.snapshot().items() if ":latest" in ref}


def test_release_has_the_expected_tags_and_a_second_run_writes_nothing(vllm, registry, proxy,
                                                                       skopeo, tmp_path):
    built = vllm.stage("0.20.1")
    report = vllm.publish("0.20.1").json
    assert registry.listing("docker.io") == expected("vllm.release.0.20.1.txt")

    tags = written_tags(proxy)
    assert len(tags) == 34
    assert [tag.startswith("latest") for tag in tags] == [False] * 17 + [True] * 17
    for tag in report["tags"]:
        assert (tag["outcome"], tag["digest"]) == ("created", registry.digest(tag["ref"]))
        assert registry.images(tag["ref"]) == {
            platform: built[tag["image"], tag["variant"], platform].digest
            for platform in tag["platforms"]}
    for number, repository in enumerate(registry.repositories()):
        skopeo("sync", "--all", "--src-tls-verify=false", "--src", "docker", "--dest", "dir",
               f"{registry.host}/{repository}", tmp_path / f"pulled{number}")
    assert len(list(tmp_path.glob("pulled*/*/manifest.json"))) == 34

    proxy.clear()
    vllm.source.clear()
    again = vllm.publish("v0.20.1", commit=commit_of("0.20.1")).json
    assert {tag["outcome"] for tag in again["tags"]} == {"unchanged"}
    assert not proxy.writes
    assert len(proxy.requests) + len(vllm.source.requests) <= 61


def test_later_releases(vllm, registry, proxy):
    vllm.release("0.20.0")
    vllm.stage("0.20.1")
    proxy.clear()
    vllm.source.clear()
    vllm.publish("0.20.1")
    assert len(proxy.requests) + len(vllm.source.requests) <= 180
    latest = moving(registry)
    assert latest["vllm/vllm-openai:latest"] == registry.digest(f"{OPENAI}:v0.20.1")

    candidate = vllm.release("0.21.0rc1")
    assert sorted(f"{tag['ref']} {','.join(tag['platforms'])}" for tag in candidate["tags"]) \
        == expected("vllm.release.0.21.0rc1.txt")
    backport = vllm.release("0.19.2")
    assert sorted(tag["outcome"] for tag in backport["tags"]) == ["created"] * 17 + ["held"] * 17
    assert moving(registry) == latest


def test_without_a_cpu_image_the_rest_goes_out(vllm, registry):
    vllm.stage("0.20.1", only=lambda entry: entry["image"] != "cpu")
    result = vllm.publish("0.20.1")
    assert "warning: optional variant cpu is skipped" in result.stderr
    assert "vllm-cpu-release-repo:v0.20.1" in result.stderr
    assert "vllm-arm64-cpu-release-repo:v0.20.1" in result.stderr
    assert registry.listing("docker.io") == [
        line for line in expected("vllm.release.0.20.1.txt") if "-cpu:" not in line]


def test_every_fault_is_named_and_nothing_is_written(vllm, proxy):
    def missing(entry):
        return "arm64-cpu" in entry["ref"] or entry["ref"].endswith("-aarch64-ubuntu2404")

    vllm.stage("0.20.1", only=lambda entry: not missing(entry))
    vllm.stage("0.20.1", only=lambda entry: entry["ref"].endswith("-rocm"),
               labels={"org.opencontainers.image.revision": "b" * 40})
    errors = vllm.publish("0.20.1", status=1).json["errors"]
    assert [error.partition(":")[0] for error in errors] == [
        "openai/cu130-ubuntu2404/aarch64", "rocm/runtime/x86_64", "cpu/arm64"]
    assert "b" * 40 in errors[1] and commit_of("0.20.1") in errors[1]
    assert not proxy.writes


def test_wrong_credentials_change_nothing(vllm, make_registry, vspec, env):
    locked = make_registry(users={"bot": "right"})
    vspec.redirect(locked, "docker.io")
    login = base64.b64encode(b"bot:wrong").decode()
    (Path(env["DOCKER_CONFIG"]) / "config.json").write_text(
        json.dumps({"auths": {locked.host: {"auth": login}}}))
    vllm.stage("0.20.1")
    errors = vllm.publish("0.20.1", status=1).json["errors"]
    assert len(errors) == 3 and all("401" in error for error in errors)
    assert locked.snapshot() == {}


def test_rollback_moves_every_latest_tag(vllm, registry, vspec):
    def audit():
        vspec("audit", vllm.path, "--lane", "release")

    vllm.release("0.20.0")
    before = moving(registry)
    vllm.stage("0.20.1", salt="other base")
    vllm.publish("0.20.1")
    pinned = {ref: digest for ref, digest in registry.snapshot().items() if ":v0" in ref}

    report = vllm.rollback("0.20.0").json
    assert [tag["outcome"] for tag in report["tags"]] == ["moved"] * 17
    assert moving(registry) == before
    assert pinned.items() <= registry.snapshot().items()
    for repository in registry.repositories():
        assert "vspec-withdrawn-0.20.1" in registry.tags(repository)
    audit()

    assert "0.20.1 was withdrawn" in vllm.publish("0.20.1", status=1).stderr
    assert moving(registry) == before
    audit()

    vllm.release("0.20.2")
    assert registry.digest(f"{OPENAI}:latest") == registry.digest(f"{OPENAI}:v0.20.2")
    audit()
