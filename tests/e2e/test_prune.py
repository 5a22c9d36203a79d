"""`vspec prune` against a real docker-registry (distribution 2.8)."""

import itertools
import shutil

import pytest

from support import ROOT
from support.history import (APP, build, build_index, commit, nightly, nightly_spec, run_and_kill,
                             stamps)
from support.images import make_image, make_index
from support.server import RESET, Response
from support.tokens import TokenServer
from support.vendors import docker_login

PRUNE = ("prune", "--lane", "nightly")


@pytest.fixture
def prune(vspec, proxy, tmp_path):
    """Writes the spec if one is given, and prunes through the proxy."""
    vspec.redirect(f"distribution+{proxy.url}")
    vspec.env["VSPEC_RETRY_DELAY_MS"] = "1"

    def run(*args, spec=None, status=0):
        if spec or not (tmp_path / "app.vspec").exists():
            (tmp_path / "app.vspec").write_text(spec or nightly_spec())
        return vspec(*PRUNE, "--json", *args, status=status)

    return run


def push_nightlies(registry, *days):
    for day in days:
        registry.push(f"{APP}:{nightly(day)}", build(day))


def names(result, fate):
    return sorted(entry["ref"].rpartition(":")[2] for entry in result.json[fate])


def reason(result, tag):
    entries = sum((result.json[fate] for fate in ("kept", "deleted", "spared", "failed")), [])
    return next(entry["reason"] for entry in entries if entry["ref"] == f"{APP}:{tag}")


def test_twenty_rehearsed_vllm_nightlies(vspec, make_registry, skopeo, tmp_path):
    registry = make_registry(on_disk=True)
    shutil.copy(ROOT / "specs/vllm/vllm.vspec", tmp_path)
    vspec.redirect(f"distribution+{registry.url}")
    vspec.redirect("oci:staging", "public.ecr.aws")  # Prune never looks there.
    openai, rocm = "vllm/vllm-openai", "vllm/vllm-openai-rocm"
    for day in range(1, 21):
        vspec("rehearse", "--lane", "nightly", "--commit", commit(day),
              "--date", f"2026-01-{day:02}")
        if day == 1:
            registry.tag(f"{openai}:{nightly(1)}", "v0.1.0", "nightly-debug")
            release = registry.digest(f"{openai}:v0.1.0")

    def builds(*prefixes):
        return [f"{prefix}{nightly(day)}" for prefix in prefixes for day in range(7, 21)]

    moving = [f"{prefix}nightly{arch}" for prefix in ("", "cu129-")
              for arch in ("", "-x86_64", "-aarch64")]
    others = [*moving, "nightly-debug", "v0.1.0"]
    assert registry.tags(openai) == sorted(builds("", "cu129-") + others)
    assert registry.tags(rocm) == sorted(builds("", "base-") + ["nightly", "base-nightly"])
    assert registry.digest(f"{openai}:v0.1.0") == release
    assert registry.digest(f"{openai}:nightly") == registry.digest(f"{openai}:{nightly(20)}")

    for phase in ("before", "after"):
        if phase == "after":
            registry.collect_garbage()
        for tag in ("nightly", "nightly-x86_64", "nightly-aarch64", "nightly-debug", "v0.1.0"):
            skopeo("copy", "--all", "--src-tls-verify=false",
                   registry.docker_url(f"{openai}:{tag}"), f"dir:{tmp_path}/{phase}-{tag}")
    for tag in [*moving, nightly(7), f"cu129-{nightly(7)}"]:
        registry.assert_pulls_whole(f"{openai}:{tag}")
    registry.assert_pulls_whole(f"{rocm}:base-{nightly(7)}")


def test_a_release_keeps_the_untagged_children_that_it_shares(prune, registry):
    old = build_index(1)
    registry.push(f"{APP}:{nightly(1)}", old)
    registry.push(f"{APP}:v1.0.0", make_index(old.children[::-1]))
    registry.push(f"{APP}:{nightly(2)}", build_index(2))
    prune()
    assert registry.tags(APP) == [nightly(2), "v1.0.0"]
    assert registry.platforms(f"{APP}:v1.0.0") == ["linux/amd64", "linux/arm64"]
    registry.assert_pulls_whole(f"{APP}:v1.0.0")


def test_a_release_on_the_same_digest_keeps_it(prune, registry):
    push_nightlies(registry, 1, 2)
    registry.tag(f"{APP}:{nightly(1)}", "v1.0.0")
    result = prune()
    assert registry.tags(APP) == [nightly(2), "v1.0.0"]
    assert registry.digest(f"{APP}:v1.0.0") == build(1).digest
    assert result.json["deleted"] == [{
        "ref": f"{APP}:{nightly(1)}", "digest": build(1).digest, "time": "2026-01-02T00:00:00Z",
        "reason": "1 newer build"}]
    assert result.json["ignored"] == 1


@pytest.mark.parametrize("content", [
    f"Tested with {nightly(1)}.".encode(),
    f"Use _{nightly(1)}_".encode(),
    f"image: acme/app:{nightly(1)}\r\n".encode("utf-16"),
    f"\0\xff FROM acme/app@{build(1).digest}".encode("latin-1"),
], ids=["sentence", "emphasis", "utf-16", "digest"])
def test_a_tag_that_a_file_mentions_stays_and_takes_no_place(prune, registry, tmp_path, content):
    push_nightlies(registry, 1, 2, 3)
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_bytes(content)
    (tmp_path / "docs/b.md").write_text(f"x-{nightly(2)} and {nightly(2)}-x are other tags")
    result = prune(spec=nightly_spec('builds = 1  pins_from = ["docs/**/*.md"]'))
    assert names(result, "deleted") == [nightly(2)]
    assert reason(result, nightly(1)) == "mentioned in docs/a.md"


def test_pins_from_without_a_file_stops_everything(prune, registry, proxy):
    push_nightlies(registry, 1, 2)
    result = prune(spec=nightly_spec('builds = 1  pins_from = ["doc/*.md"]'), status=1)
    assert '"doc/*.md" matches no file' in result.stderr
    assert not proxy.requests


def test_lookalikes_are_neither_counted_nor_touched_nor_read(prune, registry, proxy):
    push_nightlies(registry, 1, 2, 3)
    strangers = ["nightly-dev", "nightly-dev-x", nightly(9)[:-1], nightly(9) + "0",
                 "nightly-" + commit(9).upper(), "x" + nightly(9)]
    for tag in strangers:
        registry.push(f"{APP}:{tag}", build(9))
    prune(spec=nightly_spec("builds = 2"))
    assert registry.tags(APP) == sorted([nightly(2), nightly(3), *strangers])
    assert not [request for request in proxy.requests
                if request.path.rpartition("/")[2] in [*strangers, build(9).digest]]


def test_tags_of_a_variant_that_became_the_default_are_left_alone(prune, registry):
    for day in (1, 2):
        registry.push(f"{APP}:cu130-{nightly(day)}", build(day))
    push_nightlies(registry, 3, 4)
    result = prune(spec=nightly_spec(tags=["{variant-}nightly-{commit}"],
                                     image="variant cu130 { default = true }  variant cu129 {}"))
    assert names(result, "deleted") == [nightly(3)]
    assert len(registry.tags(APP)) == 3


def test_a_build_is_counted_once_and_read_once(prune, registry, proxy):
    for day in (1, 2, 3):
        index = build_index(day)
        registry.push(f"{APP}:{nightly(day)}", index)
        for arch, child in zip(("amd64", "arm64"), index.children):
            registry.push(f"{APP}:{nightly(day)}-{arch}", child)
    result = prune("--dry-run", spec=nightly_spec("builds = 2", ["nightly-{commit}{-arch}"]))
    assert names(result, "deleted") == [nightly(1), f"{nightly(1)}-amd64", f"{nightly(1)}-arm64"]
    assert len(proxy.seen("GET", "/manifests/")) == 6  # each index, and its first image
    assert not proxy.writes


def test_age_comes_from_the_label_then_the_config_and_unknown_stays(prune, registry):
    images = {1: make_image(labels=stamps(1), created="2030-01-01T00:00:00Z"),
              2: make_image(created="2026-01-03T00:00:00Z"),
              3: make_image(created="1970-01-01T00:00:00Z"),
              4: make_image(created=None, labels={"org.opencontainers.image.created": "May"}),
              5: build(5)}
    for day, image in images.items():
        registry.push(f"{APP}:{nightly(day)}", image)
    result = prune()
    assert names(result, "deleted") == [nightly(2), nightly(1)]
    assert reason(result, nightly(3)) == reason(result, nightly(4)) == "its age is unknown"


def test_an_index_that_has_lost_its_image_stays_and_stops_nothing(prune, registry):
    push_nightlies(registry, 2, 3)
    registry.push(f"{APP}:{nightly(1)}", build_index(1))
    registry.delete(f"{APP}@{build(1).digest}")
    result = prune()
    assert names(result, "deleted") == [nightly(2)]
    assert reason(result, nightly(1)) == "its age is unknown"


def test_days_and_the_build_behind_a_moving_tag(prune, registry):
    push_nightlies(registry, 1, 2, 3, 8, 9)
    registry.tag(f"{APP}:{nightly(2)}", "nightly")
    result = prune("--date", "2026-01-11", spec=nightly_spec("days = 2"))
    assert names(result, "deleted") == [nightly(3), nightly(1)]
    assert reason(result, nightly(2)) == "nightly points at it"
    assert reason(result, nightly(8)) == "not older than 2 days"
    assert names(prune("--date", "2027-01-01"), "kept") == [nightly(9), nightly(2)]


@pytest.mark.parametrize("moving", ["nightly", "nightly-arm64"])
def test_a_moving_tag_that_the_listing_lacks_keeps_its_build(prune, registry, proxy, moving):
    push_nightlies(registry, 1, 2, 3)
    proxy.on("GET", "/tags/list", Response(200, {"tags": registry.tags(APP)}))
    registry.tag(f"{APP}:{nightly(1)}", moving)
    result = prune(spec=nightly_spec(tags=["nightly-{commit}", "nightly{-arch}"]))
    assert names(result, "deleted") == [nightly(2)]
    assert reason(result, nightly(1)) == f"{moving} points at it"


BRANCHES = f"""
project app {{}}
lane nightly {{
  on push {{}}
  tag "{{branch}}"
  tag "{{branch}}-{{commit:7}}"
  retain {{ builds = 1 }}
}}
image app {{ publish = "{APP}" }}
"""


def test_a_branch_rule_keeps_only_what_the_stamps_leave_in_doubt(prune, registry):
    for branch, day in [("main", 1), ("main", 2), ("fix", 3), ("fix", 4)]:
        registry.push(f"{APP}:{branch}-{commit(day)[:7]}", build(day))
        registry.push(f"{APP}:{branch}", build(day))
    registry.push(f"{APP}:main-abcdef0", build(0))  # a branch of that name
    result = prune(spec=BRANCHES)
    assert names(result, "deleted") == [f"fix-{commit(3)[:7]}", f"main-{commit(1)[:7]}"]
    assert "could have written it too" in reason(result, "main-abcdef0")


def test_signatures_stay(prune, registry):
    push_nightlies(registry, 1, 2)
    registry.tag(f"{APP}:{nightly(1)}", "v1.0.0")
    signatures = [build(day).digest.replace(":", "-") + ".sig" for day in (1, 2)]
    for tag in signatures:
        registry.push(f"{APP}:{tag}", make_image(layers=[tag]))
    prune()
    assert registry.tags(APP) == sorted([nightly(2), "v1.0.0", *signatures])


def test_narrowing_prunes_one_variant(prune, registry):
    for prefix, day in itertools.product(("a-", "b-"), (1, 2)):
        registry.push(f"{APP}:{prefix}{nightly(day)}", build(day, variant=prefix))
    spec = nightly_spec(tags=["{variant}-nightly-{commit}"], image="variant a {}  variant b {}")
    assert names(prune("--variant", "b", spec=spec), "deleted") == [f"b-{nightly(1)}"]


def test_wrong_calls(prune, vspec, proxy):
    assert prune().json["deleted"] == []  # the repository does not exist yet
    vspec(*PRUNE, "--arch", "amd64", status=2)
    assert "no `retain` block" in vspec("prune", "--lane", "release", status=1).stderr
    assert not proxy.writes


def test_a_run_that_may_not_publish_does_not_prune(prune, registry, proxy):
    push_nightlies(registry, 1, 2)
    spec = nightly_spec().replace("retain", "flag = NIGHTLY retain")
    assert "not pruning" in prune("--branch", "experiment", spec=spec).stderr
    assert not proxy.requests


def test_with_deletion_off_the_tag_keeps_its_digest(vspec, make_registry, tmp_path):
    registry = make_registry(delete=False)
    push_nightlies(registry, 1, 2, 3)
    before = registry.snapshot()
    (tmp_path / "app.vspec").write_text(nightly_spec())
    result = vspec(*PRUNE, "--json", "--redirect", f"*=distribution+{registry.url}")
    assert registry.snapshot() == before
    assert result.stderr.count("deletion is off") == 1
    assert names(result, "spared") == [nightly(2), nightly(1)]


def test_an_unnamed_distribution_is_not_guessed_at(prune, registry, proxy):
    push_nightlies(registry, 1, 2)
    result = prune("--redirect", f"registry.test={proxy.url}")
    assert "kind = distribution" in reason(result, nightly(1))
    assert registry.digest(f"{APP}:{nightly(1)}") == build(1).digest
    assert not proxy.seen("PUT|POST")


def test_with_tokens(vspec, make_registry, certificate, closing, env, tmp_path):
    tokens = closing(TokenServer(certificate, {"bot": "secret"}))
    registry = make_registry(tokens=tokens)
    push_nightlies(registry, 1, 2)
    (tmp_path / "app.vspec").write_text(nightly_spec())
    vspec.redirect(f"distribution+{registry.url}")
    assert "401" in vspec(*PRUNE, status=1).stderr
    assert registry.digest(f"{APP}:{nightly(1)}") == build(1).digest
    docker_login(env, registry, "bot", "secret")
    vspec(*PRUNE)
    assert registry.tags(APP) == [nightly(2)]


@pytest.mark.parametrize("method, path, status", [
    ("GET", "/tags/list", 500), ("GET", "/tags/list", 401), ("HEAD", "/manifests/nightly$", 401),
    ("GET", "/manifests/sha256", 429), ("GET", "/blobs/", 403)])
def test_a_failed_read_deletes_nothing(prune, registry, proxy, method, path, status):
    push_nightlies(registry, 1, 2, 3)
    registry.tag(f"{APP}:{nightly(1)}", "nightly")
    proxy.fail(method, path, status)
    result = prune(status=1)
    assert "nothing was deleted" in result.json["error"] and str(status) in result.stderr
    assert not proxy.writes


@pytest.mark.parametrize("path", ["/manifests/sha256", "/blobs/"])
def test_a_page_in_place_of_content_is_a_failed_read(prune, registry, proxy, path):
    push_nightlies(registry, 1, 2, 3)
    proxy.on("GET", path, Response(200, "<html>Sign in</html>"))
    assert "do not match its digest" in prune(status=1).json["error"]


def test_a_tag_that_changes_meanwhile_stays_and_one_that_goes_is_no_fault(prune, registry, proxy):
    push_nightlies(registry, 1, 2, 3)
    proxy.on("HEAD", nightly(1), skip=1, times=1,
             hook=lambda request: registry.push(f"{APP}:{nightly(1)}", build(7)) and None)
    proxy.on("HEAD", nightly(2), skip=1, times=1,
             hook=lambda request: registry.delete(f"{APP}:{nightly(2)}"))
    result = prune()
    assert registry.digest(f"{APP}:{nightly(1)}") == build(7).digest
    assert "has changed" in reason(result, nightly(1))
    assert names(result, "deleted") == [nightly(2)]


def test_a_failed_delete_puts_the_tag_back(prune, registry, proxy):
    push_nightlies(registry, 1, 2, 3)
    before = registry.snapshot()
    proxy.fail("DELETE", "/manifests/sha256:(?!0{64})", 403, "DENIED")
    result = prune(status=1)
    assert registry.snapshot() == before
    assert "put back" in reason(result, nightly(1))
    assert len(proxy.seen("PUT", nightly(2))) == 0


def test_a_lost_answer_is_no_failure(prune, registry, proxy):
    push_nightlies(registry, 1, 2)
    proxy.lose_answer("DELETE", "/manifests/sha256:(?!0{64})", times=1)
    assert names(prune(), "deleted") == [nightly(1)]
    assert registry.tags(APP) == [nightly(2)]


def test_a_placeholder_is_finished_whatever_the_rules_say_by_then(prune, registry, proxy):
    push_nightlies(registry, 1, 2)
    proxy.fail("DELETE", "/manifests/sha256:(?!0{64})", 403)
    proxy.fail("PUT", nightly(1), 403, skip=1)
    assert "may be left on a placeholder" in prune(status=1).stderr
    # Later releases must know the placeholders of this one.
    assert registry.digest(f"{APP}:{nightly(1)}") == \
        "sha256:4f42ad64a2b2b83c4858cc8d6cbdc84446033017c4885ab247d4bc960638485d"
    proxy.clear()
    assert "interrupted prune" in reason(prune(spec=nightly_spec("builds = 5")), nightly(1))
    assert registry.tags(APP) == [nightly(2)]


def test_a_kill_at_any_request_loses_nothing(prune, vspec, registry, tmp_path):
    """A kill before a request takes effect is one after the request before it."""
    (tmp_path / "app.vspec").write_text(nightly_spec())
    push_nightlies(registry, 3)
    registry.tag(f"{APP}:{nightly(3)}", "nightly")
    registry.push(f"{APP}:v1.0.0", build(1))
    kept = registry.snapshot()
    placeholders = 0
    for at in itertools.count():
        registry.tag(f"{APP}:v1.0.0", nightly(1))
        killed = run_and_kill(vspec, registry, "distribution", PRUNE, at, answered=True)
        after = registry.snapshot()
        assert kept.items() <= after.items()
        placeholders += len(set(after.values()) - {build(day).digest for day in (1, 3)})
        prune()
        assert registry.snapshot() == kept
        if not killed:
            break
    assert placeholders >= 1
    for ref in kept:
        registry.assert_pulls_whole(ref)


def test_a_folder_of_layouts(vspec, skopeo, tmp_path):
    (tmp_path / "app.vspec").write_text(nightly_spec("builds = 5"))
    vspec.redirect("oci:store")
    for day in (1, 2):
        vspec("rehearse", "--lane", "nightly", "--commit", commit(day), "--date", f"2026-01-0{day}")
    (tmp_path / "app.vspec").write_text(nightly_spec("builds = 1"))
    assert names(vspec(*PRUNE, "--json"), "deleted") == [nightly(1)]
    assert nightly(1) not in (tmp_path / "store/acme/app/index.json").read_text()
    skopeo("copy", "--all", f"oci:{tmp_path}/store/acme/app:{nightly(2)}", f"dir:{tmp_path}/out")


@pytest.mark.parametrize("fault", [Response(503), Response(429, headers={"Retry-After": "0"}),
                                   RESET], ids=["503", "429", "reset"])
def test_a_tag_that_is_published_anew_before_a_retry_stays(prune, registry, proxy, fault):
    push_nightlies(registry, 1, 2, 3)

    def publish_anew(request):
        registry.push(f"{APP}:{nightly(1)}", build(7))
        return fault

    proxy.on("PUT", nightly(1), publish_anew, times=1)
    result = prune()
    assert registry.digest(f"{APP}:{nightly(1)}") == build(7).digest
    assert (names(result, "spared"), names(result, "deleted")) == ([nightly(1)], [nightly(2)])


def test_a_tag_that_cannot_be_read_before_a_retry_stays(prune, registry, proxy):
    push_nightlies(registry, 1, 2)

    def break_down(request):
        proxy.fail("HEAD", nightly(1), 403)
        return Response(503)

    proxy.on("PUT", nightly(1), break_down, times=1)
    assert names(prune(status=1), "failed") == [nightly(1)]
    assert len(proxy.seen("PUT", nightly(1))) == 1
    assert registry.digest(f"{APP}:{nightly(1)}") == build(1).digest
