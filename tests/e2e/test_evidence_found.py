"""The shortest histories for the faults that random ones have shown."""

import shlex

import pytest

from support.evidence import OCI, REL, findings, push, release, with_one_arch
from support.releases import APP, commit_of, outcomes

SERIES = REL + '  tag "{version.major}.{version.minor}"'
BRANCHES = 'lane branches { on push {}  tag "{branch}" }'
PROMOTE = 'lane promote { on manual {}  flag = PROMOTE  from = release  tag "stable" }'
TWO = "variant debian { default = true }  variant alpine {}"
LINES = f"""
project app {{}}
lane release {{ on tag {{ patterns = ["v2.*"] }}  {SERIES} }}
lane lts {{ on tag {{ patterns = ["v1.*"] }}  {REL} }}
image app {{ arches = [amd64]  stage = "stage.test/app:{{commit}}-{{arch}}"  publish = "{APP}" }}
"""


@pytest.fixture
def app(app):
    return with_one_arch(app)


# Names


def test_pinned_tags_with_a_build_number_are_found_by_hand(app):
    app.write('tag "{version}-b{build.number}"  tag "latest"', more=PROMOTE)
    release(app, "1.0.0", "--build-number", 7)
    release(app, "1.1.0", "--build-number", 8)
    app.publish("1.1.0", "--branch", "main", lane="promote")
    app.assert_same("stable", "1.1.0-b8")
    assert app.rollback("1.0.0", "--lane", "release").json["withdrawn"] == ["1.1.0"]
    app.assert_same("latest", "1.0.0-b7")


@pytest.mark.parametrize("earlier, tag, more", [
    ("v{version}", "v1.0.0", BRANCHES),  # which reads as a branch
    ("{version}-{date}", "1.0.0-20261015", ""),  # as a prerelease
])
def test_a_release_is_found_whatever_its_earlier_name_reads_as(app, repo, earlier, tag, more):
    app.write(f'tag "{earlier}"  tag "latest"', more=more)
    release(app, "1.0.0", "--date", "2026-10-15", repo=repo)
    app.write(more=more)
    release(app, "1.1.0", repo=repo)
    assert findings(app, "--version", "1.0.0") == []
    app.rollback("1.0.0")
    app.assert_same("latest", tag)


@pytest.mark.parametrize("with_plan", [False, True])
def test_a_series_tag_leaves_a_release_of_an_earlier_template(app, repo, with_plan):
    app.write(versions="pep440")
    release(app, "2.0", repo=with_plan and repo)
    app.write(SERIES.replace("{version}", "v{version}"), versions="pep440")
    assert outcomes(release(app, "2.0.1").json)["2.0"] == "held"
    assert findings(app) == []
    release(app, "2.1", repo=with_plan and repo)
    assert outcomes(release(app, "2.1.1").json)["2.1"] == "moved"


def test_a_series_tag_does_not_hide_the_plan_of_its_namesake(app, repo):
    app.write(SERIES.replace("{version}", "v{version}-{date}"), versions="pep440")
    release(app, "2.1", "--date", "2026-10-15", repo=repo)
    app.write(SERIES.replace("{version}", "v{version}"), versions="pep440")
    release(app, "2.2", repo=repo)
    app.rollback("2.1")
    app.assert_same("latest", "v2.1-20261015")


def test_a_tag_of_an_arch_that_is_gone_is_no_plain_version(app):
    app.write('tag "{version}{-arch}"  tag "latest"', "[amd64, arm64]", versions="plain")
    release(app, "1.0")
    app.write(arches="[amd64, arm64]", versions="plain")
    assert findings(app) == []
    assert app.rollback("1.0").json["withdrawn"] == []


@pytest.mark.parametrize("first, then", [("semver", "pep440"), ("pep440", "semver")])
def test_candidates_keep_their_order_and_names_across_schemes(app, first, then):
    def spelled(number, scheme):
        return f"1.0.0{'-' * (scheme == 'semver')}rc{number}"

    tags = 'tag "v{version}"  tag "next"'
    app.write(tags, versions=first)
    release(app, spelled(10, first))
    app.write(tags, versions=then, more=BRANCHES)
    assert outcomes(release(app, spelled(9, then)).json)["next"] == "held"
    release(app, None, "--branch", f"v{spelled(10, first)}", lane="branches", status=1)

    app.rollback(spelled(9, then))
    app.write(tags, versions=first)
    assert "withdrawn" in release(app, spelled(10, first), status=1).stderr


# Placing an unstamped image


def test_withdrawn_versions_do_not_hide_the_release_that_a_tag_went_back_to(app):
    push(app, "2021.12.14")
    push(app, "1.0.0", "latest")
    for minor in (1, 2, 3):
        release(app, f"1.{minor}.0")
    app.rollback("1.0.0")
    assert findings(app) == []


def test_hashes_do_not_hide_it(app):
    app.write(versions="plain")
    for commit in ("2bfc404", "2d0cfe1", "2e11a77"):
        push(app, commit)
    push(app, "2.0", "latest")
    release(app, "1.3")
    assert "2.0" in app.rollback("1.3").json["withdrawn"]


def test_dated_nightlies_do_not_hide_the_release_of_a_series(app):
    app.write(SERIES, versions="pep440")
    push(app, "2026.10.11", "2026.10", "latest")
    for day in range(12, 20):
        push(app, f"2026.10.{day}")
    assert outcomes(release(app, "2026.10.20").json)["2026.10"] == "moved"


def test_later_releases_do_not_hide_the_one_that_was_promoted(app):
    app.write(more=PROMOTE)
    push(app, "1.0.0")
    push(app, "1.1.0", "stable")
    for minor in range(2, 7):
        push(app, f"1.{minor}.0")
    promoted = app.publish("1.0.0", "--branch", "main", lane="promote")
    assert outcomes(promoted.json) == {"stable": "held"}


# Other projects and lanes


@pytest.mark.parametrize("built_on_ours", [False, True])
def test_another_projects_release_is_neither_withdrawn_nor_rolled_back_to(app, repo, built_on_ours):
    app.path.write_text(app.path.read_text().replace(
        "project app {", 'project app { source = "https://git.test/team/app"'))
    release(app, "1.0.0", repo=repo)
    release(app, "1.2.0", repo=repo)
    push(app, "1.1.0", **{f"{OCI}source": "https://git.test/other/app", "vspec.lane": "release",
                          f"{OCI}version": "1.2.0" if built_on_ours else "1.1.0",
                          f"{OCI}revision": repo.head if built_on_ours else commit_of("theirs")})
    assert "is not release 1.1.0" in app.rollback("1.1.0", status=1).stderr
    assert app.rollback("1.0.0").json["withdrawn"] == ["1.2.0"]


def test_audit_does_not_take_another_projects_release_for_want_of_a_final_one(app):
    app.path.write_text(app.path.read_text().replace(
        "project app {", 'project app { source = "https://git.test/team/app"'))
    release(app, "1.0.0-rc.1")
    push(app, "5.0.0", **{f"{OCI}source": "https://git.test/other/app", "vspec.lane": "release",
                          f"{OCI}version": "5.0.0"})
    assert app.vspec.json("audit", app.path)["versions"] == ["1.0.0-rc.1"]


def test_audits_advice_withdraws_no_release_of_another_lane(app):
    app.path.write_text(LINES)
    for lane, version in (("lts", "1.0.0"), ("lts", "1.1.0"), ("release", "2.0.0")):
        release(app, version, lane=lane)
    app.registry.tag(f"{APP}:1.0.0", "latest")
    [finding] = findings(app, "--lane", "lts", status=1)
    assert shlex.split(finding["command"])[0] == "skopeo"


def test_a_shared_tag_has_the_arches_of_the_release_that_it_holds(app, repo):
    app.path.write_text(LINES)
    release(app, "1.0.0", lane="lts", repo=repo)
    release(app, "2.0.0", repo=repo)
    app.path.write_text(LINES.replace("[amd64]", "[amd64, arm64]"))
    assert findings(app, "--lane", "lts") == []


def test_a_rollback_withdraws_the_other_lanes_release_that_a_shared_tag_holds(app):
    app.path.write_text(LINES.replace("{version}", "v{version}"))
    release(app, "2.0.0")
    app.path.write_text(LINES)
    release(app, "1.0.0", lane="lts")
    assert app.rollback("1.0.0", "--lane", "lts").json["withdrawn"] == ["2.0.0"]


def test_a_rollback_names_what_it_leaves_in_every_lane(app):
    app.path.write_text(LINES + 'lane promote { on manual {}  from = release  tag "stable" }')
    release(app, "1.0.0", lane="lts")
    release(app, "2.0.0")
    app.publish("2.0.0", lane="promote")
    assert "does not move 2.0, stable," in app.rollback("1.0.0", "--lane", "lts").stderr


def test_a_rollback_names_the_tags_of_a_rule_that_is_gone(app, repo):
    release(app, "1.0.0", repo=repo)
    app.write(SERIES)
    release(app, "1.1.0", repo=repo)
    app.write()
    release(app, "1.2.0", repo=repo)
    assert "does not move 1.1," in app.rollback("1.0.0").stderr


# Audit


def test_audit_leaves_a_series_tag_that_is_a_release(app):
    app.write(SERIES, versions="pep440")
    release(app, "2.3")
    assert outcomes(release(app, "2.3.1").json)["2.3"] == "held"
    assert findings(app) == []


def test_audit_takes_no_unproven_name_for_the_newest_however_deep_it_lies(app):
    app.write(SERIES, more='lane nightly { on schedule { cron = "0 3 * * *" }  tag "nightly" }')
    release(app, "1.0.0")
    push(app, "2026.10.11")
    for day in range(12, 18):
        push(app, f"2026.10.{day}", **{"vspec.lane": "nightly"})
    assert findings(app) == []


def test_a_tag_on_another_release_has_no_say_in_the_commit(app, repo):
    tags = 'tag "{version}{-variant}"  tag "latest{-variant}"'
    app.write(tags)
    release(app, "1.0.0", repo=repo)
    app.write(tags, image=TWO)
    release(app, "1.1.0", repo=repo)
    app.rollback("1.0.0")
    assert [(finding["kind"], finding["ref"]) for finding in findings(app, status=1)] == [
        ("stale-tag", f"{APP}:latest-alpine")]


# Races


def test_a_rollback_moves_what_a_release_took_before_it_was_withdrawn(app, proxy):
    release(app, "1.0.0")
    pause = proxy.pause("GET", "/tags/list")
    running = app.vspec.start("rollback", app.path, "--to", "1.0.0", "--json")
    pause.wait()
    release(app, "1.1.0")
    pause.release()
    assert running.wait().json["withdrawn"] == ["1.1.0"]
    app.assert_same("latest", "1.0.0")


def test_a_rollback_leaves_what_a_release_took_after_the_withdrawals(app, proxy):
    release(app, "1.0.0")
    release(app, "1.1.0")
    pause = proxy.pause("PUT", "/manifests/vspec-withdrawn")
    running = app.vspec.start("rollback", app.path, "--to", "1.0.0", "--json")
    pause.wait()
    release(app, "1.2.0")
    pause.release()
    assert outcomes(running.wait().json) == {"latest": "held"}
    app.assert_same("latest", "1.2.0")


def test_a_series_tag_is_judged_by_what_it_holds_after_a_race(app, proxy):
    app.write(SERIES, versions="pep440")
    push(app, "2.1.1", "2.1")
    app.stage("2.1.3")
    pause = proxy.pause("PUT", "/manifests/2.1.3$")
    running = app.start("2.1.3")
    pause.wait()
    release(app, "2.1.2")
    pause.release()
    running.wait()
    app.assert_same("2.1", "2.1.3")


# Versions and builds


def test_a_candidate_with_a_build_part_is_no_final_release(app):
    app.write(REL + '  tag "next"')
    release(app, "0.9.0")
    assert outcomes(release(app, "1.0.0-rc.1+b7").json)["next"] == "moved"
    assert outcomes(release(app, "1.0.0").json)["latest"] == "moved"
    assert findings(app) == []

    app.vspec("rollback", app.path, "--withdraw", "1.0.0")
    app.assert_same("latest", "0.9.0")
    app.rollback("1.0.0-rc.1+b7")
    app.assert_same("next", "1.0.0-rc.1-b7")


def test_builds_that_are_too_many_to_compare_are_reported(app):
    app.write('tag "{version}-{commit:7}"  tag "latest"')
    push(app, *(f"1.0.0-{number:07x}" for number in range(0xa000000, 0xa000000 + 51)))

    assert "1.0.0 has more than 50 builds" in app.rollback("1.0.0").stderr


def test_audit_does_not_advise_to_move_an_arch_back_to_its_index(app):
    app.path.write_text(LINES.replace("[amd64]", "[amd64, arm64]")
                        .replace('"latest"', '"latest{-arch}"'))
    release(app, "1.0.0", lane="lts")
    release(app, "2.0.0")
    app.registry.tag(f"{APP}:1.0.0", "latest")

    found = findings(app, "--lane", "lts", status=1)
    assert {(finding["kind"], finding["command"]) for finding in found} == {("arch-mismatch", None)}
