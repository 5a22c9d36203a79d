"""The pipelines generated for the specs under specs/ run from their trigger to their tags."""

from pathlib import Path

import pytest

from support.buildah import add_busybox
from support.events import Event
from support.images import make_image
from support.project import expected_tags, real_spec
from support.pypi import PackageIndex

pytestmark = pytest.mark.usefixtures("buildah")

REVISION = "org.opencontainers.image.revision"
VLLM_SECRETS = {name: f"value-of-{name}" for name in
                ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "DOCKERHUB_TOKEN", "PYPI_TOKEN")}
ASCEND = "vllm-project/vllm-ascend"
OPENAI = "vllm/vllm-openai"


@pytest.fixture
def hub(make_registry, vspec, registry):
    """Stands for Docker Hub, and `registry` for the staging registry."""
    hub = make_registry()
    vspec.redirect(registry, "public.ecr.aws")
    vspec.redirect(f"distribution+{hub.url}", "docker.io")
    return hub


def labels_of(registry, ref, platform="linux/amd64"):
    return registry.labels(f"{ref.partition(':')[0]}@{registry.images(ref)[platform]}")


def assert_whole_and_of(commit, registry):
    for ref in {digest: ref for ref, digest in registry.snapshot().items()}.values():
        registry.assert_pulls_whole(ref)
        for platform in registry.platforms(ref):
            assert labels_of(registry, ref, platform)[REVISION] == commit


def test_vllm_release(project, vspec, registry, hub, closing):
    index = closing(PackageIndex())
    vspec.redirect(index, "upload.pypi.org")
    project.secrets = VLLM_SECRETS
    commit = project.load("vllm")
    project.repo.tag("v0.20.1")
    cpu_gates = [] if project.on_github else ["build-cpu-x86", "build-cpu-arm64"]

    run = project.start(Event("manual", inputs={"build-cpu": True}), "release", " V0.20.1 ",
                        approve=["build-images", *cpu_gates]).succeeded()
    assert run.held == {"publish-images", "upload-wheels"}
    assert (hub.snapshot(), index.files) == ({}, {})
    staged = f"q9t5s3a7/vllm-release-repo:{commit}"
    approved = registry.images(staged)
    for text in (f"{OPENAI}:v0.20.1", *approved.values(), f"s3://vllm-wheels/{commit}/"):
        assert text in run.notes

    # While the approver reads, another run of the same commit overwrites the staging tags.
    impostor = make_image(labels=registry.labels(f"{staged}-x86_64"))
    for ref in (staged, f"{staged}-x86_64"):
        registry.push(ref, impostor)
    run.approve("publish-images", "upload-wheels").succeeded()

    assert hub.listing("docker.io") == expected_tags("vllm.release.0.20.1")
    assert hub.images(f"{OPENAI}:latest") == approved
    assert_whole_and_of(commit, hub)
    labels = labels_of(hub, f"{OPENAI}:v0.20.1-ubuntu2404", "linux/arm64")
    assert labels["test.base"] == "nvidia/cuda:13.0.2-devel-ubuntu24.04"
    assert labels["test.arch-list"] == "8.0 8.7 8.9 9.0 10.0 11.0 12.0+PTX"
    assert labels["org.opencontainers.image.version"] == "0.20.1"
    base, runtime = (hub.config(f"{OPENAI}-rocm:{tag}")["rootfs"]["diff_ids"]
                     for tag in ("v0.20.1-base", "v0.20.1"))
    assert runtime[:-1] == base
    assert sorted(index.files) == ["vllm-0.20.1-cp38-abi3-manylinux_2_31_aarch64.whl",
                                   "vllm-0.20.1-cp38-abi3-manylinux_2_31_x86_64.whl",
                                   "vllm-0.20.1.tar.gz"]


def test_vllm_nightly(project, hub):
    project.secrets = VLLM_SECRETS
    commit = project.load("vllm")
    old = [f"{OPENAI}:nightly-{day:040x}" for day in range(1, 15)]
    for day, ref in enumerate(old, 1):
        hub.push(ref, make_image(created=f"2020-01-{day:02}T00:00:00Z"))

    run = project.start(Event("schedule", flag="NIGHTLY")).succeeded()

    assert not run.held
    kept = [f"docker.io/{ref} linux/amd64" for ref in old[1:]]
    assert hub.listing("docker.io") == sorted(expected_tags("vllm.nightly", commit) + kept), \
        run.logs["prune"]
    labels = labels_of(hub, f"{OPENAI}:cu129-nightly", "linux/arm64")
    assert (labels[REVISION], labels["test.cuda"]) == (commit, "12.9.1")
    assert f"indexed the wheels of {commit}" in run.logs["step-wheel-index"]


@pytest.mark.parametrize("event, expected, tag", [
    (Event("tag", tag="v0.7.1", repository=ASCEND), "release.0.7.1", "latest"),
    (Event("push", paths=["csrc/a/b.c"], repository=ASCEND), "branch.main", "main"),
], ids=["tag", "branch"])
def test_vllm_ascend(project, vspec, registry, event, expected, tag):
    vspec.redirect(registry)
    project.secrets = {"QUAY_PASSWORD": "value-of-QUAY_PASSWORD"}
    project.variables = {"QUAY_USERNAME": "ascend+robot", "PIP_INDEX_URL": "https://mirror.invalid"}
    commit = project.load("vllm-ascend")
    project.repo.tag("v0.7.1")

    project.start(event).succeeded()

    assert registry.listing("quay.io") == expected_tags(f"vllm-ascend.{expected}")
    assert_whole_and_of(commit, registry)
    labels = labels_of(registry, f"ascend/vllm-ascend:{tag}-310p-openeuler", "linux/arm64")
    assert labels["test.dockerfile"] == "Dockerfile.310p.openEuler"
    assert labels["test.index"] == "https://mirror.invalid"


@pytest.mark.parametrize("event", [
    Event("pull_request", "fix", repository=ASCEND),
    Event("push", repository="stranger/vllm-ascend"),
    Event("tag", tag="v0.7.1", repository="stranger/vllm-ascend"),
], ids=["pull-request", "branch-in-a-fork", "tag-in-a-fork"])
def test_vllm_ascend_only_builds(project, proxy, event):
    # A redirect would keep the credentials back by itself, so the spec names the test's registry.
    project.load("vllm-ascend", real_spec("vllm-ascend").replace("quay.io", proxy.host))
    project.repo.tag("v0.7.1")
    project.secrets = {"QUAY_PASSWORD": "value-of-QUAY_PASSWORD"}
    project.variables = {"QUAY_USERNAME": "ascend+robot"}

    run = project.start(event).succeeded()

    built = {job for job, log in run.logs.items() if "LABEL test.dockerfile" in log}
    assert len(built) == 6 and all(job.endswith("-amd64") for job in built)
    assert proxy.connections == 0


def test_vllm_ci_tests_the_stamped_image(project, vspec, make_registry, env):
    registry = make_registry(on_disk=True)
    vspec.redirect(registry)
    project.secrets = VLLM_SECRETS
    Path(env["DOCKER_CONFIG"], "config.json").write_text("{}")  # The test's buildah insists on it.
    add_busybox(project.repo.path)
    commit = project.load("vllm-ci")

    run = project.start(Event("schedule", flag="TORCH_NIGHTLY")).succeeded()

    [(ref, digest)] = registry.snapshot().items()
    assert ref == f"q9t5s3a7/vllm-ci-postmerge-repo:{commit}-torch-nightly"
    labels = registry.labels(ref)
    assert labels[REVISION] == labels["ai.vllm.build.commit"] == commit
    assert labels["ai.vllm.build.pipeline"]
    assert labels["ai.vllm.build.url"].endswith(
        "/vllm-project/vllm/" + ("actions/runs/9007" if project.on_github else "builds/7"))
    [log] = [run.logs[job] for job in run.passed if "snapshot-e2e" in job]
    assert f"@{digest}\n" in log and "torch-nightly=1" in log


def test_vllm_ci_refuses_to_test_another_image(project, vspec, registry):
    vspec.redirect(registry)
    project.secrets = VLLM_SECRETS
    project.load("vllm-ci")
    commit = project.repo.commit({"docker/Dockerfile": "FROM scratch AS test\nLABEL a=b\n",
                                  "ci/snapshot-e2e.sh": "#!/bin/sh\necho flaky test; exit 1\n"})
    run = project.start(Event("schedule", flag="TORCH_NIGHTLY"))
    [job] = run.failed
    [(ref, digest)] = registry.snapshot().items()
    other = "f" * 40

    for labels in ({}, {**registry.labels(ref), REVISION: other}):
        foreign = registry.push(ref, make_image(labels=labels))
        run.replace_handed(digest, foreign)
        digest = foreign
        before = len(run.logs[job])
        assert run.retry().failed == {job}
        log = run.logs[job][before:]
        assert commit in log and labels.get(REVISION, REVISION) in log
        assert "flaky test" not in log
