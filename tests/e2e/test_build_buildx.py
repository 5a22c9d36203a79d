"""`vspec build` with buildx. There is no engine: the real buildx parses the argument vectors and
reads the logins, and a stand-in delivers images of BuildKit's shapes."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support.building import STAGED, by_digest, commit_expiring_login, commit_spec, values
from support.fake_docker import FakeDocker, fields
from support.images import make_image
from support.tools import tool

BY_DIGEST = 'publish = "reg.example/pub/app"  tag "edge"'
EVERYTHING = """
  target = "final"  attest = [provenance, sbom]  cache = "reg.example/cache/app:{arch}"
  args { A = 'x,"y"'  UNSET = var(UNSET) }  secrets { key = secret(KEY) }
  variant top {
    default = true
    publish = "reg.example/pub/app"
    tag "edge"
    args { BASE = image(app, base) }
  }
  variant base { stage = "reg.example/stage/app:{commit}"  cache = inline }
  variant fresh { push = false  cache = false }
  variant hosted { stage = "reg.example/stage/app:{commit}-hosted"  cache = github }
"""


def commands(vspec, *args, **options):
    planned = vspec.json("build", "--dry-run", *args, **options)["commands"]
    return {command["variant"]: command["argv"] for command in planned}


def run_real_buildx(vspec, words):
    return subprocess.run([tool("docker-buildx"), *words], cwd=vspec.cwd, text=True,
                          env={**vspec.env, "VSPEC_BUILD_SECRET_1": "x"}, capture_output=True)


@pytest.mark.parametrize("redirect", [None, "http://127.0.0.1:9", "oci:trial,s"])
def test_real_buildx_takes_every_argument_vector(vspec, repo, env, redirect):
    FakeDocker(env, driver="remote")
    commit_spec(repo, EVERYTHING)
    planned = commands(vspec, *(["--redirect", f"*={redirect}"] if redirect else []),
                       env={"KEY": "swordfish", "ACTIONS_RUNTIME_TOKEN": "token"})
    known = set(re.findall(r"--[a-z-]+", run_real_buildx(vspec, ["build", "--help"]).stdout))
    assert len(planned) == 4
    for argv in planned.values():
        assert argv[:3] == ["docker", "buildx", "build"]
        assert {word.split("=")[0] for word in argv if word.startswith("--")} <= known
        # It parses its compound options before it looks for the engine, which is not there.
        assert "no-docker.sock" in run_real_buildx(vspec, argv[2:]).stderr
    spoiled = run_real_buildx(vspec, [*planned["top"][2:], "--output", "type=image,push"])
    assert "no-docker.sock" not in spoiled.stderr


def test_the_spec_becomes_these_options(vspec, repo, env):
    FakeDocker(env)
    commit_spec(repo, EVERYTHING)
    planned = commands(vspec, env={"KEY": "swordfish", "ACTIONS_RUNTIME_TOKEN": "token"})
    top, base, fresh = planned["top"], planned["base"], planned["fresh"]

    assert values(top, "--build-arg") == [
        'A=x,"y"', f"BASE=reg.example/stage/app@sha256:{'0' * 64}"]
    assert values(top, "--secret") == ["id=key,env=VSPEC_BUILD_SECRET_1"]
    assert values(top, "--target") == ["final"]
    assert values(top, "--output") == [
        "type=image,name=reg.example/pub/app,push=true,push-by-digest=true"]
    assert values(top, "--cache-from") == ["type=registry,ref=reg.example/cache/app:amd64"]
    assert fields(*values(top, "--cache-to"))["mode"] == "max"
    assert {"--provenance=true", "--sbom=true"} <= set(top)
    assert values(base, "--output") == [
        f"type=image,name=reg.example/stage/app:{repo.head},push=true"]
    assert values(base, "--cache-to") == ["type=inline"]
    assert "--no-cache" in fresh and values(fresh, "--output") == ["type=cacheonly"]
    assert values(planned["hosted"], "--cache-from") == ["type=gha,scope=demo-app-hosted-amd64"]


def test_a_redirect_leaves_no_real_registry_in_the_arguments(vspec, repo, env):
    FakeDocker(env)
    commit_spec(repo, EVERYTHING)
    vspec.redirect("http://127.0.0.1:9")
    planned = json.dumps(commands(vspec, env={"KEY": "k", "ACTIONS_RUNTIME_TOKEN": "token"}))
    assert "127.0.0.1:9/cache/app" in planned
    assert "reg.example" not in planned and "type=gha" not in planned


def test_a_forks_build_reads_the_cache_and_writes_nothing(vspec, repo, env):
    FakeDocker(env)
    commit_spec(repo, STAGED + ' cache = "reg.example/cache/app"  secrets { key = secret(KEY) }',
                project='owner = "demo"')
    [argv] = commands(vspec, env={"BUILDKITE": "true",
                                  "BUILDKITE_REPO": "git@example.com:other/demo.git"}).values()
    assert values(argv, "--cache-from") and values(argv, "--output") == ["type=cacheonly"]
    assert not values(argv, "--cache-to") + values(argv, "--secret")


def test_a_dry_run_prints_what_a_shell_would_run(vspec, repo, env):
    FakeDocker(env)
    commit_spec(repo, STAGED + """ args { A = '$(id) "x"' }""")
    words = shlex.split(vspec("build", "--dry-run").stdout.replace("\\\n", ""), comments=True)
    assert words[:3] == ["docker", "buildx", "build"] and words[-1] == "."
    assert values(words, "--build-arg") == ['A=$(id) "x"']


def test_one_arch_without_attest_is_a_plain_manifest(vspec, repo, registry, env):
    FakeDocker(env, driver="docker")
    short = commit_spec(repo)
    vspec.redirect(registry)
    vspec("build")
    assert "manifests" not in registry.manifest(f"stage/app:{short}")


def test_attestations_survive_reuse_and_publish(vspec, repo, registry, env):
    docker = FakeDocker(env, driver="remote")
    commit_spec(repo, """arches = [amd64, arm64]  attest = [provenance]  inputs = ["content"]
                stage = "reg.example/stage/app:{inputs}-{arch}" """ + BY_DIGEST)
    vspec.redirect(registry)
    built = vspec.json("build")["builds"]
    assert [len(registry.manifest(by_digest(record))["manifests"]) for record in built] == [2, 2]

    repo.commit({"unrelated": ""})
    assert vspec.json("build")["builds"] == built
    assert len(docker.calls("build")) == 2
    vspec("publish")
    assert len(registry.manifest("pub/app:edge")["manifests"]) == 4
    registry.assert_pulls_whole("pub/app:edge")


def test_an_attested_image_reaches_a_folder(vspec, repo, env, skopeo):
    FakeDocker(env)
    short = commit_spec(repo, STAGED + " attest = [provenance]")
    folder = Path(env["HOME"]) / "trial"
    [record] = vspec.json("build", "--redirect", f"*=oci:{folder}")["builds"]
    skopeo("copy", "--all", "--digestfile", f"{folder}.digest", f"oci:{folder}/stage/app:{short}",
           f"dir:{folder}.copy")
    assert Path(f"{folder}.digest").read_text() == record["digest"]


def test_a_builder_that_cannot_push_by_digest_is_replaced_for_the_build(vspec, repo, registry, env):
    docker = FakeDocker(env, driver="docker")
    commit_spec(repo, BY_DIGEST)
    vspec.redirect(registry)
    vspec("build")
    [create], [build], [remove] = map(docker.calls, ["create", "build", "rm"])
    assert values(create, "--name") == values(build, "--builder") == remove[1:]
    assert values(create, "--driver-opt") == ["network=host"]
    assert "no-docker.sock" in run_real_buildx(vspec, create).stderr
    assert registry.tags("pub/app") == []

    docker = FakeDocker(env, driver="docker", during_build=["false"])
    vspec("build", status=1)
    assert len(docker.calls("rm")) == 1


def test_an_image_that_lacks_a_stamp_is_not_handed_on(vspec, repo, registry, env):
    FakeDocker(env, driver="remote", drop_label="org.opencontainers.image.revision")
    commit_spec(repo)
    vspec.redirect(registry)
    error = vspec.json("build", status=1)["error"]
    assert "set the label org.opencontainers.image.revision" in error


def test_the_private_config_adds_a_login_to_the_users(vspec, repo, make_registry, env):
    ours = make_registry(users={"bot": "swordfish"})
    ours.push("base/image:1", make_image())
    user = Path(env["DOCKER_CONFIG"])
    config = {"credsStore": "absent", "currentContext": "default",
              "auths": {"other.example": {"auth": "dXNlcjpwYXNz"}}}
    (user / "config.json").write_text(json.dumps(config))
    for folder in ("cli-plugins", "buildx", "contexts"):
        (user / folder).mkdir()
        (user / folder / "mark").write_text(folder)
    seen = Path(env["HOME"]) / "seen"
    FakeDocker(env, during_build=["sh", "-c", (
        f'{tool("docker-buildx")} imagetools inspect --raw {ours.host}/base/image:1 > /dev/null'
        f' && cp -RL "$DOCKER_CONFIG" {seen}')])
    commit_spec(repo, f'stage = "{ours.host}/stage/app:{{commit}}"',
                top=f'registry "{ours.host}" {{ username = "bot"  password = secret(TOKEN) }}')
    vspec("build", env={"TOKEN": "swordfish", "FAKE_DOCKER_LOGIN": "bot:swordfish"})

    assert sorted(path.read_text() for path in seen.glob("*/mark")) == [
        "buildx", "cli-plugins", "contexts"]
    private = json.loads((seen / "config.json").read_text())
    assert private["auths"]["other.example"] == config["auths"]["other.example"]
    assert (private["credsStore"], private["currentContext"]) == ("absent", "default")
    assert json.loads((user / "config.json").read_text()) == config
    assert (user / "buildx" / "mark").exists() and not list(Path(env["TMPDIR"]).iterdir())


def test_only_an_expired_password_gets_a_second_run(vspec, repo, registry, proxy, env):
    commit_expiring_login(repo, proxy, Path(env["HOME"]), "cache = false")
    docker = FakeDocker(env, during_build=["false"])
    vspec("build", status=1)
    assert len(docker.calls("build")) == 1

    docker = FakeDocker(env, during_build=["sh", "-c", (
        'echo second > ~/password; grep -q $(printf bot:second | base64) "$DOCKER_CONFIG"/*.json')])
    vspec("build", env={"FAKE_DOCKER_LOGIN": "bot:second"})
    assert ["--no-cache" in call for call in docker.calls("build")] == [True, False]
    registry.assert_pulls_whole("stage/app:next")


def test_buildah_is_chosen_where_no_engine_answers(vspec, repo, env):
    docker = Path(env["HOME"]) / "docker"
    docker.write_text(f'#!/bin/sh\nshift\nexec {tool("docker-buildx")} "$@"\n')
    docker.chmod(0o755)
    env["PATH"] = f"{docker.parent}:{env['PATH']}"
    commit_spec(repo, "push = false")
    assert commands(vspec)[""][0] == "buildah"
    assert "no-docker.sock" in vspec("build", "--builder", "buildx", status=1).stderr
    vspec("build", "--builder", "kaniko", status=2)
