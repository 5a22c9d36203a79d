"""Releases whose tags follow an earlier template, and names that only look like releases."""

import pytest

from support.evidence import OCI, findings, freeze_listing, push, release, with_one_arch
from support.releases import APP, outcomes

LATEST = '  tag "latest" if version.final'
PLAIN, WITH_V, DATED = (f'tag "{pinned}"{LATEST}'
                        for pinned in ("{version}", "v{version}", "{version}-{date}"))
SERIES = '  tag "{version.major}.{version.minor}" if version.final'
OWN_SOURCE = 'semver  source = "https://a.example"'
BASE_SOURCE = {OCI + "source": "https://base.example"}
EARLIER = pytest.mark.parametrize("earlier, pinned", [(WITH_V, "v{}"), (DATED, "{}-20260101")],
                                  ids=["stray", "read-as-prerelease"])


@pytest.fixture
def app(app):
    return with_one_arch(app)


def release_on(day, app, version, repo=None):
    return release(app, version, "--date", f"2026-01-0{day}", repo=repo, commit=str(day) * 40,
                   labels={"vspec.commit.time": f"2026-01-0{day}T00:00:00Z"})


def withdraw(app, version, status=0):
    return app.vspec("rollback", app.path, "--withdraw", version, "--json", status=status)


# Where a tag falls to


@EARLIER
def test_a_withdrawal_falls_to_a_release_under_an_earlier_template(app, repo, earlier, pinned):
    release(app, "1.0.0")
    app.write(earlier)
    release_on(1, app, "1.1.0", repo)
    app.write()
    release(app, "1.2.0")

    withdraw(app, "1.2.0")

    app.assert_same("latest", pinned.format("1.1.0"))


def test_a_withdrawal_does_not_pass_over_a_release_whose_plan_is_missing(app):
    release(app, "1.0.0")
    app.write(WITH_V)
    release(app, "1.1.0")
    app.write()
    release(app, "1.2.0")

    result = withdraw(app, "1.2.0")

    assert "1.1.0 is next in line" in result.stderr and result.json["withdrawn"] == ["1.2.0"]
    app.assert_same("latest", "1.2.0")


def test_a_withdrawal_falls_to_a_release_from_before_the_per_arch_tags(app, repo):
    app.write(arches="[amd64, arm64]")
    release(app, "1.0.0", repo=repo)
    app.write('tag "{version}{-arch}"  tag "latest{-arch}"', "[amd64, arm64]")
    release(app, "1.1.0")

    withdraw(app, "1.1.0")

    app.assert_same("latest", "1.0.0")


@EARLIER
def test_a_withdrawn_publish_hands_back_across_templates(app, repo, proxy, earlier, pinned):
    app.write(earlier)
    release_on(1, app, "1.0.0", repo)
    app.write()
    app.stage("1.1.0")
    pause = proxy.pause("PUT", "/manifests/latest")
    running = app.start("1.1.0")
    pause.wait()
    app.rollback("1.0.0")
    pause.release()

    assert "was withdrawn" in running.wait(status=1).stderr
    app.assert_same("latest", pinned.format("1.0.0"))


def test_a_withdrawn_publish_names_only_the_tags_that_are_left(app, proxy):
    app.write(PLAIN + SERIES)
    push(app, "1.0.0", "latest")
    app.stage("1.1.0")
    pauses = [proxy.pause("PUT", f"/manifests/{tag}$", answered=True) for tag in ("latest", "1.1")]
    running = app.start("1.1.0")
    for pause in pauses:
        pause.wait()
    app.rollback("1.0.0")
    for pause in pauses:
        pause.release()

    assert "which has left 1.1 on it" in running.wait(status=1).stderr


@pytest.mark.parametrize("earlier", [WITH_V, DATED])
def test_a_release_under_an_earlier_template_can_be_withdrawn(app, earlier):
    app.write(earlier)
    release(app, "1.0.0")
    app.write()
    release(app, "1.1.0")

    assert withdraw(app, "1.0.0").json["withdrawn"] == ["1.0.0"]
    assert "no release 1.0.1" in withdraw(app, "1.0.1", status=1).stderr


def test_a_rollback_names_the_tag_of_a_dropped_variant(app):
    app.write('tag "{version}{-variant}"  tag "latest{-variant}"',
              image="variant full { default = true }  variant slim {}")
    release(app, "1.0.0")
    release(app, "1.1.0")
    app.write()

    assert "does not move latest-slim" in app.rollback("1.0.0").stderr


def test_a_rollback_names_a_series_tag_that_no_plan_has(app):
    app.write(PLAIN + SERIES)
    release(app, "1.0.0")
    release(app, "1.1.0")
    app.write()

    assert "does not move 1.1," in app.rollback("1.0.0").stderr


def test_audit_advises_no_rollback_past_a_release_under_an_earlier_template(app):
    release(app, "1.0.0")
    app.write(WITH_V)
    release(app, "1.1.0")
    app.write()
    release(app, "1.2.0")
    push(app, "vspec-withdrawn-1.2.0")

    [finding] = findings(app, status=1)
    assert finding["command"].startswith("skopeo")


def test_dated_builds_do_not_crowd_out_a_higher_release(app):
    app.write(versions="pep440", more='lane nightly { on manual {}  tag "{date}" }')
    push(app, *(f"202601{day:02}" for day in range(1, 10)), **{"vspec.lane": "nightly"})
    for minor in range(8):
        release(app, f"1.{minor}.0")
    app.registry.tag(f"{APP}:1.0.0", "latest")

    withdraw(app, "1.0.0")

    app.assert_same("latest", "1.7.0")


def test_a_withdrawal_reads_no_dated_nightly(app, proxy):
    app.write(WITH_V, more="""
        lane nightly { on schedule { cron = "0 6 * * *" }  tag "{date:%Y.%m.%d}" }""")
    release(app, "1.0.0")
    release(app, "1.1.0")
    push(app, *(f"2026.10.{day}" for day in range(10, 30)))

    assert "warning" not in withdraw(app, "1.1.0").stderr
    assert not proxy.seen(None, "/manifests/2026")


def test_a_rollback_asks_for_an_unlisted_mark_of_an_earlier_template(app, repo, proxy):
    release(app, "1.0.0")
    app.write(WITH_V)
    release(app, "1.1.0", repo=repo)
    app.write()
    freeze_listing(app, proxy)
    app.rollback("1.0.0")

    assert "1.1.0 was withdrawn" in app.rollback("1.1.0", status=1).stderr


def test_an_arch_tag_that_was_added_since_goes_back_with_its_index(app, repo):
    def write(suffix, first, second):
        app.write(f'tag "{{version}}{suffix}"  tag "latest{suffix}"', "[amd64, arm64]",
                  image=f"variant full {{ {first} }}  variant slim {{ {second} }}")

    write("{-variant}", "default = true", "")
    release(app, "1.0.0", repo=repo)
    write("{-variant}{-arch}", "", "default = true")

    app.rollback("1.0.0")

    app.assert_same("latest", "1.0.0")
    assert findings(app) == []


def test_a_rollback_withdraws_what_reads_as_a_prerelease_today(app):
    release(app, "1.0.0")
    app.write(DATED)
    release_on(1, app, "1.1.0")
    app.write()
    release(app, "1.2.0")

    assert app.rollback("1.0.0").json["withdrawn"] == ["1.2.0", "1.1.0"]


# Several builds of one version


@pytest.mark.parametrize("earlier, pinned", [(WITH_V, "v1.0.0"), (DATED, "1.0.0-20260102")])
@pytest.mark.parametrize("with_plan", [True, False])
def test_a_later_build_under_another_template_counts(app, repo, earlier, pinned, with_plan):
    release_on(1, app, "1.0.0")
    app.write(earlier)
    release_on(2, app, "1.0.0", repo if with_plan else None)
    app.write()

    assert findings(app) == []
    app.rollback("1.0.0")
    app.assert_same("latest", pinned)
    release(app, "1.1.0")
    app.rollback("1.0.0")
    app.assert_same("latest", pinned if with_plan else "1.0.0")


def test_a_rollback_leaves_a_later_build_that_the_listing_lacks(app, proxy):
    app.write(DATED)
    release_on(1, app, "1.0.0")
    freeze_listing(app, proxy)
    release_on(2, app, "1.0.0")

    assert outcomes(app.rollback("1.0.0").json) == {"latest": "held"}
    app.rollback("1.0.0", "--overwrite")
    app.assert_same("latest", "1.0.0-20260101")


def test_a_rerun_leaves_an_absent_tag_to_the_later_build(app):
    app.write('tag "{version}-{date}"')
    release_on(1, app, "1.0.0")
    release_on(2, app, "1.0.0")
    app.write(DATED)

    assert outcomes(release_on(1, app, "1.0.0").json)["latest"] == "held"
    assert outcomes(release_on(2, app, "1.0.0").json)["latest"] == "created"


def test_a_later_build_that_was_never_pinned_is_stale(app):
    release_on(1, app, "1.0.0")
    push(app, "latest", **{"vspec.lane": "release", OCI + "version": "1.0.0",
                           OCI + "revision": "f" * 40, "vspec.commit.time": "2026-01-02T00:00:00Z"})

    assert [finding["kind"] for finding in findings(app, status=1)] == ["stale-tag"]
    app.rollback("1.0.0")
    app.assert_same("latest", "1.0.0")


@pytest.mark.parametrize("with_plan", [True, False])
def test_a_pinned_tag_that_is_a_series_tag_today_is_safe_from_its_own_version(app, repo, with_plan):
    app.write(PLAIN + SERIES, versions="pep440")
    release_on(1, app, "2.1", repo if with_plan else None)
    pinned = app.digest("2.1")
    app.write(WITH_V + SERIES, versions="pep440")

    for _ in ("first", "again"):
        assert outcomes(release_on(2, app, "2.1").json)["2.1"] == "held"
    assert app.digest("2.1") == pinned


def test_a_rollback_names_the_tags_that_only_an_earlier_build_had(app, repo):
    release_on(1, app, "1.0.0")
    app.write(DATED + '  tag "edge"')
    release_on(1, app, "1.1.0", repo)
    app.write(DATED)
    release_on(2, app, "1.1.0", repo)
    release_on(3, app, "1.0.1")

    assert "does not move edge" in app.rollback("1.0.1").stderr


# Names without a stamp


def test_a_withdrawal_does_not_pass_over_an_unproven_release_that_lacks_an_arch(app):
    app.write(arches="[amd64, arm64]")
    release(app, "1.0.0")
    push(app, "1.0.1")
    release(app, "1.1.0")

    assert "1.0.1 holds no image for linux/arm64" in withdraw(app, "1.1.0", status=1).stderr


def test_a_source_label_that_several_releases_share_is_their_bases(app):
    app.write(versions=OWN_SOURCE)
    for version in ("1.0.0", "1.1.0"):
        push(app, version, **BASE_SOURCE)
    release(app, "1.2.0")

    withdraw(app, "1.2.0")
    app.assert_same("latest", "1.1.0")
    assert app.rollback("1.0.0").json["withdrawn"] == ["1.2.0", "1.1.0"]


@pytest.mark.parametrize("pinned", ["2.2.2", "v2.2.2", "2.2.2-20260101"])
def test_a_series_tag_is_no_release_to_go_back_to(app, pinned):
    app.write(PLAIN + SERIES, versions="pep440")
    push(app, pinned, "2.2")
    release(app, "2.3.1")
    before = app.registry.snapshot()

    assert "holds a later release of that series" in app.rollback("2.2", status=1).stderr
    assert app.registry.snapshot() == before
    assert outcomes(release(app, "2.2.3").json)["2.2"] == "moved"


def test_a_tag_does_not_fall_to_a_series_tag_that_the_spec_lacks(app):
    app.write(versions="pep440")
    push(app, "2.2.0")
    push(app, "2.3.2", "2.3", "latest")

    withdraw(app, "2.3.2")

    app.assert_same("latest", "2.2.0")


def test_audit_takes_no_series_tag_for_the_newest_release(app):
    app.write(PLAIN + SERIES, versions="pep440")
    push(app, "1.1.0-20260101", "1.1", "latest")

    assert "hold no release" in app.vspec("audit", app.path, status=1).stderr


def test_audit_advises_no_rollback_past_what_a_tag_holds(app):
    app.write(PLAIN + SERIES, versions="pep440")
    push(app, "2.3.0-20260101", "2.3", "latest")
    release(app, "1.3.0")
    release(app, "1.3.1")
    app.registry.tag(f"{APP}:1.3.0", "1.3")

    [finding] = findings(app, status=1)
    assert finding["command"].startswith("skopeo")


def test_a_series_tag_does_not_hide_that_its_release_is_withdrawn(app):
    app.write(PLAIN + SERIES, versions="pep440")
    push(app, "2.3.0", "2.3", "latest")

    assert "does not move latest, 2.3" in withdraw(app, "2.3.0").stderr
    assert outcomes(release(app, "2.2.0").json)["latest"] == "moved"


def test_a_dropped_variant_of_a_withdrawn_release_gets_and_holds_nothing(app):
    app.write(versions="plain")
    push(app, "1.0")
    push(app, "2.0")
    push(app, "2.0-slim", "latest")
    withdraw(app, "2.0")
    assert outcomes(release(app, "1.5").json)["latest"] == "moved"
    release(app, "2.1")
    withdraw(app, "1.5")

    withdraw(app, "2.1")

    app.assert_same("latest", "1.0")


def test_a_withdrawal_falls_to_a_date_only_with_its_git_tag(app, repo):
    app.write(more='lane nightly { on manual {}  tag "nightly-{commit:7}" }')
    push(app, "2026.10.12")
    release(app, "2026.10.17", repo=repo)

    assert "may be a dated build" in withdraw(app, "2026.10.17").stderr
    repo.tag("v2026.10.12")
    withdraw(app, "2026.10.17")
    app.assert_same("latest", "2026.10.12")


def test_an_old_nightly_does_not_stand_in_for_a_renamed_release(app):
    nightly = 'lane nightly { on schedule { cron = "0 6 * * *" }  tag "{date:%Y.%m.%d}" }'
    push(app, "2026.10.12")
    app.write(WITH_V, more=nightly)
    release(app, "2026.10.12")
    app.write(more=nightly)

    assert "under an earlier template" in app.rollback("2026.10.12", status=1).stderr
    app.assert_same("latest", "v2026.10.12")


def test_audit_takes_no_unproven_name_with_a_date_for_a_prerelease(app):
    release(app, "1.0.0")
    push(app, "1.1.0-20260101")

    assert app.vspec.json("audit", app.path)["versions"] == ["1.0.0"]


def test_another_projects_source_label_stands_until_git_has_the_tag(app, repo):
    app.write(versions=OWN_SOURCE)
    push(app, "1.0.0", **BASE_SOURCE)
    assert "hold no release" in app.vspec("audit", app.path, status=1).stderr
    release(app, "1.1.0", repo=repo)

    assert "give the release a git tag" in app.rollback("1.0.0", status=1).stderr
    app.assert_same("latest", "1.1.0")
    [finding] = findings(app, "--version", "1.0.0", status=1)
    assert "give the release a git tag" in finding["message"] and not finding["command"]
    repo.tag("v1.0.0")
    app.rollback("1.0.0")
    app.assert_same("latest", "1.0.0")


def test_a_stamp_of_a_renamed_lane_does_not_make_the_release_another_lines(app):
    spec = """project app {{}}
        lane {} {{ on tag {{ patterns = ["v2.*"] }}  {tags} }}
        lane lts {{ on tag {{ patterns = ["v1.*"] }}  {tags} }}
        image app {{ arches = [amd64]  stage = "stage.test/app:{{commit}}"  publish = "{to}" }}"""
    app.path.write_text(spec.format("release", tags=PLAIN, to=APP))
    release(app, "2.0.0")
    release(app, "1.0.0", lane="lts")
    app.path.write_text(spec.format("current", tags=PLAIN, to=APP))

    assert app.vspec.json("audit", app.path, "--lane", "lts")["versions"] == ["1.0.0"]


# Dated builds


def expiring(app, template):
    app.write('tag "v{version}{-variant}"',
              image="variant full { default = true }  variant slim {}", more=f"""
        lane nightly {{ on schedule {{ cron = "0 6 * * *" }}  retain {{ builds = 1 }}
                        tag "{template}{{-variant}}" }}""")
    report = app.vspec.json("prune", app.path, "--lane", "nightly", "--dry-run")
    return sorted(tag["ref"].rpartition(":")[2] for tag in report["deleted"])


def push_dated(app, prefix, day, labels):
    for suffix in ("", "-slim"):
        push(app, f"{prefix}2026.10.{day}{suffix}",
             **{OCI + "created": f"2026-10-{day}T00:00:00Z", **labels})


@pytest.mark.parametrize("labels", [
    {}, {OCI + "version": "24.04"}, {"vspec.lane": "stable", OCI + "version": "2026.10.11"}],
    ids=["bare", "inherited", "renamed-lane"])
def test_a_release_under_an_earlier_template_is_no_dated_nightly(app, labels):
    push_dated(app, "", 11, labels)
    for day in (12, 13):
        push_dated(app, "", day, {"vspec.lane": "nightly"})

    assert expiring(app, "{date:%Y.%m.%d}") == [
        "2026.10.12", "2026.10.12-slim"]


def test_a_dated_nightly_with_a_word_of_its_own_expires_without_a_stamp(app):
    for day in (11, 12):
        push_dated(app, "dev-", day, {})

    assert expiring(app, "dev-{date:%Y.%m.%d}") == [
        "dev-2026.10.11", "dev-2026.10.11-slim"]


def test_dotted_dates_expire_without_a_stamp_where_the_spec_has_no_releases(app):
    app.path.write_text(f"""
        lane nightly {{ on schedule {{ cron = "0 6 * * *" }}  retain {{ builds = 1 }}
                        tag "{{date:%Y.%m.%d}}" }}
        image app {{ publish = "{APP}" }}""")
    for day in (11, 12):
        push_dated(app, "", day, {})

    report = app.vspec.json("prune", app.path, "--dry-run")
    assert [tag["ref"] for tag in report["deleted"]] == [f"{APP}:2026.10.11"]


def test_a_nightly_may_write_over_the_placeholder_of_a_killed_prune(app, proxy):
    app.write(versions="pep440", more="""lane nightly {
        on schedule { cron = "0 6 * * *" }  retain { builds = 1 }  tag "{date}" }""")
    for day in (1, 2):
        release(app, None, "--date", f"2026-01-0{day}", lane="nightly",
                labels={OCI + "created": f"2026-01-0{day}T00:00:00Z", "vspec.created": None})
    image = app.digest("20260101")
    app.vspec.redirect(f"distribution+{proxy.url}", "hub.test")
    proxy.fail("DELETE", "/manifests/sha256:(?!0{64})", 403)
    proxy.fail("PUT", "20260101", 403, skip=1)
    app.vspec("prune", app.path, "--lane", "nightly", status=1)
    assert app.digest("20260101") not in (None, image)
    proxy.clear()

    report = release(app, None, "--date", "2026-01-01", lane="nightly").json
    assert outcomes(report) == {"20260101": "moved"}
