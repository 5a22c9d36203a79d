"""`vspec doctor`."""

import pytest

from support.proxy import Proxy
from support.tokens import TokenServer
from support.vendors import DockerHub, Ghcr, Quay, docker_login

SPEC = """
project app {{}}
buildkite {{}}
registry "{host}" {{
  kind     = distribution
  username = "bot"
  password = secret(PUSH_TOKEN)
}}
lane nightly {{
  on schedule {{ cron = "0 6 * * *" }}
  tag "nightly-{{commit}}"
  retain {{ builds = 2 }}
}}
image app {{
  target  = "runtime"
  stage   = "{host}/acme/stage:{{commit}}"
  publish = "{host}/acme/app"
  args {{ MIRROR = var(MIRROR) }}
  secrets {{ npm = secret(NPM_TOKEN) }}
}}
"""


@pytest.fixture
def project(vspec, repo):
    """A lane that has all it needs, if the registry at `host` agrees."""
    def make(host):
        repo.commit({"app.vspec": SPEC.format(host=host), "Dockerfile": "FROM scratch AS runtime\n",
                     "bin/buildah": "#!/bin/sh\n"})
        vspec.env.update(PUSH_TOKEN="push-secret", NPM_TOKEN="npm-secret", MIRROR="m",
                         VSPEC_BUILDER="buildah", VSPEC_RETRY_DELAY_MS="1",
                         PATH=f"{repo.path}/bin:{vspec.env['PATH']}")
        vspec("compile")

    return make


def troubles(vspec, *args, status=1, **options):
    result = vspec("doctor", "--json", *args, status=status, **options)
    assert "-secret" not in result.stdout + result.stderr
    assert result.json["ok"] == (status == 0)
    return {(check["result"], check["check"], check["subject"]): check["detail"]
            for check in result.json["checks"] if check["result"] != "ok"}


def test_a_missing_or_weak_push_credential(project, vspec, make_registry, certificate, closing):
    tokens = closing(TokenServer(certificate, {"bot": "push-secret"}))
    registry = make_registry(tokens=tokens)
    project(registry.host)
    report = vspec.json("doctor")
    assert {check["result"] for check in report["checks"]} == {"ok"}
    assert {check["check"] for check in report["checks"]} == {
        "generated", "dockerfile", "context", "builder", "secret", "variable", "pull", "push",
        "delete"}
    assert registry.snapshot() == {}

    refused = {("failed", "push", f"{registry.host}/acme/stage"),
               ("failed", "push", f"{registry.host}/acme/app"),
               ("failed", "delete", f"{registry.host}/acme/app")}
    found = troubles(vspec, env={"PUSH_TOKEN": None})
    assert set(found) == {("failed", "secret", "PUSH_TOKEN"), *refused}
    assert "the login to" in found["failed", "secret", "PUSH_TOKEN"]
    tokens.readers = ["bot"]
    assert set(troubles(vspec)) == refused


def test_a_credential_that_may_not_list_tags(project, vspec, proxy):
    project(proxy.host)
    proxy.fail("GET", "/tags/list", 403, "DENIED")
    found = troubles(vspec)
    assert set(found) == {("failed", "pull", f"{proxy.host}/acme/app")}
    assert "cannot list the tags" in found["failed", "pull", f"{proxy.host}/acme/app"]


def test_files_secrets_and_stale_output(project, vspec, registry, repo):
    project(registry.host)
    spec = (repo.path / "app.vspec").read_text()
    repo.write({"app.vspec": spec.replace(
        '"runtime"', '"runtim"  context = "src"  dockerfile = "Dockerfile"')})
    found = troubles(vspec, env={"NPM_TOKEN": "", "MIRROR": None})
    assert "did you mean `runtime`" in found["failed", "dockerfile", "Dockerfile, target runtim"]
    assert {("failed", "context", "src"), ("failed", "secret", "NPM_TOKEN"),
            ("unknown", "variable", "MIRROR"),
            ("failed", "generated", "app.plan.yaml")} <= set(found)

    (repo.path / "Dockerfile").unlink()
    found = troubles(vspec, "app.plan.yaml")
    assert found["failed", "dockerfile", "Dockerfile, target runtime"] == "there is no such file"


def test_a_dockerfile_as_windows_saves_it(project, vspec, registry, repo):
    project(registry.host)
    repo.write({"Dockerfile": "\ufefffrom scratch \\\r\n  as Runtime\r\n"})
    assert troubles(vspec, status=0) == {}


def test_a_builder_that_does_not_answer(project, vspec, registry, repo):
    project(registry.host)
    repo.write({"bin/docker": "#!/bin/sh\necho 'no engine answers' >&2\nexit 1\n"})
    assert "no engine" in troubles(vspec, "--builder", "buildx")["failed", "builder", "buildx"]
    vspec("doctor", "--builder", "kaniko", status=2)


def test_deletion_off_and_no_tag_is_written(project, vspec, make_registry, closing):
    proxy = closing(Proxy(make_registry(delete=False)))
    project(proxy.host)
    [(key, detail)] = troubles(vspec).items()
    assert key == ("failed", "delete", f"{proxy.host}/acme/app") and "deletion is off" in detail
    assert not proxy.seen("PUT|PATCH")


@pytest.mark.parametrize("vendor_class, weaken, at_best", [
    (DockerHub, {"may_delete": False}, "unknown"),
    (Quay, {"login": ("$oauthtoken", "another")}, None),
    (Ghcr, {"scopes": "write:packages"}, "unknown")])
def test_the_right_to_delete_at_a_vendor(project, vspec, closing, env, vendor_class, weaken,
                                         at_best):
    vendor = closing(vendor_class())
    project("registry.test")
    vspec.redirect(f"{vendor.kind}+{vendor.url}")
    docker_login(env, vendor, *vendor.login)

    def verdict(status):
        return next((key[0] for key in troubles(vspec, status=status) if key[1] == "delete"), None)

    assert verdict(status=0) == at_best
    vars(vendor).update(weaken)
    assert verdict(status=1) == "failed"
    assert not vendor.seen("PUT|PATCH")
