"""Changes of spec in the kinds of project that the random histories lack."""

import pytest

from support.evidence import OCI
from support.server import Response
from support.timeline import LATEST, REUSED, SERIES, Timeline, image, lane

KINDS = pytest.mark.parametrize("kind", ["reused", "promoted"])
MIRRORED = '["reg.test/app", "other.test/mirror"]'
OWN_SOURCE = 'semver  source = "https://a.example"'
BASE_SOURCE = {OCI + "source": "https://base.example"}


@pytest.fixture
def app(vspec, repo, registry, proxy):
    vspec.redirect(proxy)
    return Timeline(vspec, repo, registry)


# Lanes that are gone


def test_a_retired_lanes_build_is_not_the_release(app):
    app.write(lane(), 'lane fips { on manual {}  tag "{version}-fips" }', image())
    app.build("1.0.0")
    app.build("1.0.0", lane="fips", commit=app.repo.head)
    app.write(lane(), image())
    app.audit()
    app.build("1.1.0")

    app.rollback("--to", "1.0.0")

    assert app.beside("latest") == ["1.0.0"]


def test_a_tag_does_not_fall_to_a_retired_lanes_release(app):
    app.write(lane(), 'lane preview { on manual {}  tag "preview-{version}" }', image())
    app.build("1.0.0")
    app.build("2.0.0", lane="preview")
    app.write(lane(), image())
    app.build("1.1.0")

    app.rollback("--withdraw", "1.1.0")

    assert app.beside("latest") == ["1.0.0"]


def test_a_tag_does_not_fall_to_the_renamed_lane_of_another_line(app):
    lts = lane(more='tag "lts"', name="lts", on='on tag { patterns = ["v1.*"] }')
    second = 'on tag { patterns = ["v2.*"] }'
    app.write(lane("v{version}", on=second), lts, image())
    app.build("1.0.0", lane="lts")
    app.build("2.0.0")
    app.write(lane(name="current", on=second), lts, image())
    app.build("1.0.1", lane="lts")

    app.rollback("--withdraw", "1.0.1", lane="lts")

    assert app.beside("lts") == ["1.0.0"]


# Images without a stamp of their release


@KINDS
def test_a_pinned_tag_is_safe_from_todays_series_tag(app, kind):
    app.write_as(kind, "{version}", SERIES, "pep440")
    app.release("2.1")
    pinned = app.registry.digest("app:2.1")
    app.write_as(kind, "v{version}", SERIES, "pep440")

    app.release("2.1.1")

    assert app.registry.digest("app:2.1") == pinned


@KINDS
@pytest.mark.parametrize("how", ["--withdraw 1.2.0", "--to 1.1.0"])
def test_going_back_to_an_earlier_template(app, kind, how):
    for pinned, version in ("{version}", "1.0.0"), ("v{version}", "1.1.0"), ("{version}", "1.2.0"):
        app.write_as(kind, pinned)
        app.release(version)

    app.rollback(*how.split())

    assert "v1.1.0" in app.beside("latest")


def test_a_promoted_commit_is_placed_by_its_git_tag(app, proxy):
    app.write_as("promoted", "{version}")
    app.release("1.0.0")
    proxy.on("GET", "/app/tags/list", Response(200, {"tags": app.registry.tags("app")}))
    app.release("1.1.0")

    app.release("1.0.1")

    assert "1.1.0" in app.beside("latest")


def test_a_reused_image_is_placed_by_a_name_with_a_v(app):
    app.write_as("reused", "v{version}")
    for version in ("1.9.0", "2.0.0"):
        app.release(version, content="same")
    app.write_as("reused", "{version}")

    app.release("1.9.1")

    assert "v2.0.0" in app.beside("latest")


def test_a_withdrawal_falls_to_a_release_with_its_bases_source_label(app):
    app.write(lane(), image(), versions=OWN_SOURCE)
    app.commit()
    app.repo.tag("v1.0.0")
    app.push("1.0.0", "latest", **BASE_SOURCE)
    app.build("1.1.0")

    app.rollback("--withdraw", "1.1.0")

    assert app.beside("latest") == ["1.0.0"]


def test_a_withdrawal_does_not_pass_over_an_unstamped_name_with_a_v(app):
    app.write(lane(), image())
    app.push("0.9.0")
    app.push("v1.0.0", "latest")
    app.build("1.1.0")

    assert "v1.0.0 is next in line" in app.rollback("--withdraw", "1.1.0").stderr
    assert app.beside("latest") == ["1.1.0"]
    app.registry.tag("app:v1.0.0", "1.0.0")
    app.rollback("--withdraw", "1.1.0")
    assert "1.0.0" in app.beside("latest")


def test_a_nightly_that_reuses_a_branchs_image_expires(app, proxy):
    app.vspec.redirect(f"distribution+{proxy.url}", "reg.test")
    app.write('lane main { on push { branches = ["main"] }  tag "main" }',
              'lane nightly { on manual {}  tag "nightly-{commit:7}"  retain { builds = 1 } }',
              image(stage=REUSED))
    commits = [app.commit() for _ in range(2)]
    for commit in commits:
        app.repo.git("checkout", "--quiet", commit)
        app.build(None, "--branch", "main", lane="main", commit=commit)
        app.build(None, lane="nightly", commit=commit)

    report = app.vspec.json("prune", "--lane", "nightly", "--dry-run")
    assert [tag["ref"] for tag in report["deleted"]] == [f"reg.test/app:nightly-{commits[0][:7]}"]


# Earlier names


@pytest.mark.parametrize("scheme, earlier, versions", [
    ("semver", "py3.12-{version}", "1.0.0 1.1.0 1.2.0"),
    ("semver", "{date}-{version}", "1.0.0 1.1.0 1.2.0"),
    ("semver", "v{version}", "1.0.0+b1 1.0.0+b2 1.0.0+b3"),
    ("pep440", "v{version}", "1.0.0 1.0.0.post1 1.1.0"),
    ("plain", "v{version}", "41 42 43"),
])
def test_a_withdrawal_finds_the_version_in_any_name(app, scheme, earlier, versions):
    held = []
    for pinned, version in zip(("{version}", earlier, "{version}"), versions.split()):
        app.write_as("built", pinned, versions=scheme)
        app.release(version)
        held.append(app.beside("latest"))

    app.rollback("--withdraw", version)

    assert app.beside("latest") == held[1]


def test_a_dropped_variant_does_not_hide_an_optional_ones_release(app):
    kept = "variant full { default = true }  variant gpu { optional = true }"
    app.write(lane(), image(kept + "  variant slim {}"))
    app.build("1.0.0")
    for minor in range(1, 7):
        app.build(f"1.{minor}.0", without="gpu")
    app.write(lane(), image(kept))
    app.build("1.7.0")

    app.rollback("--withdraw", "1.7.0")

    assert app.beside("latest-gpu") == ["1.0.0-gpu"]


def test_a_new_answers_tag_does_not_fall_to_a_release_without_it(app):
    app.write(lane(on="on manual {}"), image())
    app.build("1.0.0")
    app.write("""lane release { on manual {}  input cuda { default = "12" }
        tag "{version}-cu{input.cuda}"  tag "latest-cu{input.cuda}" }""", image())
    app.build("1.1.0", "--input", "cuda=13")

    result = app.rollback("--withdraw", "1.1.0", "--input", "cuda=13")

    assert "does not move latest-cu13" in result.stderr


@pytest.mark.parametrize("name, labels", [
    ("v1.1.0-rc.{}", {}), ("1.1.0-nightly.{}", {}), ("0.{}.0", BASE_SOURCE)])
def test_reads_do_not_grow_with_names_that_mislead(app, proxy, name, labels):
    app.write(lane(), image(), versions=OWN_SOURCE)
    app.build("1.0.0")
    app.build("1.2.0")
    app.push("seed", **labels)

    def reads(*args):
        proxy.requests.clear()
        app.rollback(*args, "--dry-run")
        return len(proxy.seen(None, "/manifests/"))

    counts = []
    for numbers in (range(1, 31), range(31, 91)):
        app.registry.tag("app:seed", *map(name.format, numbers))
        counts.append([reads("--to", "1.0.0"), reads("--withdraw", "1.0.0")])
    assert counts[0] == counts[1]


# Promotions

PROMOTE = lane("stable-{version}", 'from = release  tag "stable"', "promote", "on manual {}")


def test_a_promotion_falls_only_to_what_it_promoted(app):
    app.write(lane("v{version}"), PROMOTE, image())
    app.build("1.0.0")
    app.promote("1.0.0")
    app.build("1.1.0")
    app.write(lane(), PROMOTE, image())
    app.build("1.2.0")
    app.promote("1.2.0")

    app.rollback("--withdraw", "1.2.0", lane="promote")

    assert "stable-1.0.0" in app.beside("stable")


def test_a_promotion_goes_back_to_the_build_that_it_promoted(app):
    app.write(lane("{version}-{date}"), PROMOTE, image())
    app.build("1.0.0")
    app.promote("1.0.0")
    app.build("1.0.0")
    app.audit("promote")
    app.build("1.1.0")
    app.promote("1.1.0")

    app.rollback("--to", "1.0.0", lane="promote")

    assert "stable-1.0.0" in app.beside("stable")


def test_a_promotions_tag_falls_past_a_candidate(app):
    app.write(lane(more=""), f"lane promote {{ on manual {{}}  from = release  {LATEST} }}",
              image())
    for version in ("1.0.0", "1.1.0-rc.1", "1.1.0"):
        app.build(version)
    app.promote("1.1.0")

    app.rollback("--withdraw", "1.1.0", lane="promote")

    assert app.beside("latest") == ["1.0.0"]


# Rebuilds and mirrors


def write_with_rebuilds(app, change=None):
    first, second = ("", "default = true")[::1 if change == "default" else -1]
    app.write(
        lane("v{version}" if change == "release-template" else "{version}"),
        lane("{version}-r{date}" if change == "template" else "{version}-{date}",
             "rebuild = release  " + LATEST, "patch", "on manual {}"),
        image(f"variant a {{ {first} }}  variant b {{ {second} }}",
              arches="[amd64, arm64]" if change == "arch" else "[amd64]",
              publish=MIRRORED if change == "mirror" else '"reg.test/app"'))


@pytest.mark.parametrize("change", ["template", "arch", "default", "mirror"])
def test_a_rollback_keeps_a_rebuild_from_before_a_change(app, change):
    write_with_rebuilds(app)
    app.build("1.0.0")
    app.build("1.0.0", lane="patch", commit=app.repo.head)
    rebuilt = app.registry.digest("app:latest")
    write_with_rebuilds(app, change)
    app.build("1.1.0")

    app.rollback("--to", "1.0.0")

    assert app.registry.digest("app:latest") == rebuilt
    assert change != "mirror" or app.registry.digest("mirror:latest") == rebuilt


@pytest.mark.parametrize("change", ["default", "release-template"])
def test_audit_accepts_a_rebuild_from_after_a_change(app, change):
    write_with_rebuilds(app)
    app.build("1.0.0")
    commit = app.repo.head
    write_with_rebuilds(app, change)
    app.commit()
    app.build("1.0.0", lane="patch", commit=commit)

    assert "1.0.0: " in app.audit().stderr


def test_a_mirror_that_was_added_later_falls_with_the_first_repository(app):
    app.write(lane(), image())
    app.build("2.0.0")
    app.write(lane(), image(publish=MIRRORED))
    app.build("1.0.1")
    app.audit()
    app.build("2.1.0")

    app.rollback("--withdraw", "2.1.0")

    assert app.registry.digest("mirror:latest") == app.registry.digest("app:2.0.0")
