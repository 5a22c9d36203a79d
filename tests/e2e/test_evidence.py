"""Names propose, and images decide: publish, rollback and audit on repositories with a past."""

import json
import shlex

import pytest

from support.evidence import REL, freeze_listing, with_one_arch
from support.images import DOCKER_MANIFEST, OCI_MANIFEST, Image, descriptor, make_image
from support.proxy import registry_error
from support.releases import APP, commit_of, outcomes, written_tags
from support.staging import stage_all

VERSION = "org.opencontainers.image.version"
SOURCE = "org.opencontainers.image.source"
HELM_CONFIG = "application/vnd.cncf.helm.config.v1+json"
CREATED = "org.opencontainers.image.created"


@pytest.fixture
def app(app):
    return with_one_arch(app)


def nightly_lane(tags):
    return f'lane nightly {{ on schedule {{ cron = "0 3 * * *" }}  {tags} }}'


def run(app, lane, version, day, commit=None, status=0, args=(), labels=None):
    """Stages and publishes a build of that day of October 2026."""
    facts = [*app.facts(version, commit or commit_of(version or str(day)), lane),
             "--date", f"2026-10-{day:02}"]
    stage_all(app.staging, app.vspec.json("tags", *facts),
              labels={CREATED: f"2026-10-{day:02}T06:00:00Z", **(labels or {})})
    return app.vspec("publish", *facts, "--json", *args, status=status)


def unstamped(app, *tags, **labels):
    app.registry.push(f"{APP}:{tags[0]}", make_image(labels=labels, layers=[tags[0]]))
    app.registry.tag(f"{APP}:{tags[0]}", *tags[1:])


def audit(app, *args, status=0):
    return app.vspec("audit", app.path, "--json", *args, status=status).json


# A pinned tag is safe from every lane


@pytest.mark.parametrize("stale", [False, True])
def test_a_dated_nightly_does_not_overwrite_a_release(app, proxy, stale):
    app.write(more=nightly_lane('tag "{date:%Y.%m.%d}"  tag "nightly"'))
    if stale:
        freeze_listing(app, proxy)
    app.release("2026.10.15")
    before = app.registry.snapshot()

    for args in ([], ["--overwrite"], ["--dry-run"]):
        refusal = run(app, "nightly", None, 15, status=1, args=args)
        assert outcomes(refusal.json)["2026.10.15"] == "refused"
        assert "pinned tag of 2026.10.15, in lane release" in refusal.stderr
    assert app.registry.snapshot() == before

    run(app, "nightly", None, 16)
    again = run(app, "nightly", None, 16, commit="b" * 40)
    assert outcomes(again.json)["2026.10.16"] == "moved"


def test_a_release_is_safe_after_its_template_changed(app):
    nightly = nightly_lane('tag "{date:%Y.%m.%d}"')
    app.write(more=nightly)
    app.release("2026.10.15")
    app.write(tags='tag "v{version}"', more=nightly)
    assert "pinned tag of lane release" in run(app, "nightly", None, 15, status=1).stderr


def test_a_name_that_may_be_a_release_stays_until_it_is_given_up(app):
    app.write(more=nightly_lane('tag "{date:%Y.%m.%d}"'))
    unstamped(app, "2026.10.15")
    assert "--overwrite" in run(app, "nightly", None, 15, status=1).stderr
    run(app, "nightly", None, 15, args=["--overwrite"])


def test_a_series_tag_from_before_vspec_moves_unless_it_is_a_release(app):
    app.write(tags='tag "{version}"  tag "{version.major}.{version.minor}"', versions="pep440")
    unstamped(app, "1.8.2", "1.8")
    unstamped(app, "1.9")
    assert outcomes(app.release("1.8.3"))["1.8"] == "moved"
    assert outcomes(app.release("1.9.1"))["1.9"] == "held"


# Moving tags


LINES = """
project app {}
lane one { %s  tag "{version}"  tag "lts" }
lane two { %s  tag "{version}"  tag "latest" }
image app { stage = "stage.test/staging/app:{commit}"  publish = "hub.test/team/app" }
"""


@pytest.mark.parametrize("triggers", [
    ('on tag { patterns = ["v1.*"] }', 'on tag { patterns = ["v2.*"] }'),
    ('on tag { patterns = ["v*.4.0", "v*.5.0"] }', 'on tag { patterns = ["v*.0.0"] }'),
], ids=["by-major", "by-minor"])
def test_a_lane_keeps_to_its_own_releases(app, proxy, triggers):
    app.path.write_text(LINES % triggers)
    run(app, "one", "1.4.0", 1)
    run(app, "two", "2.0.0", 2)
    proxy.clear()
    run(app, "one", "1.4.0", 1)
    assert not proxy.writes

    run(app, "one", "1.5.0", 3)
    app.assert_same("lts", "1.5.0")
    assert audit(app, "--lane", "one")["versions"] == ["1.5.0"]
    assert app.rollback("1.4.0", "--lane", "one").json["withdrawn"] == ["1.5.0"]
    assert "is not release 2.0.0 of lane one" in app.rollback("2.0.0", "--lane", "one",
                                                              status=1).stderr
    app.assert_same("lts", "1.4.0")
    app.assert_same("latest", "2.0.0")


@pytest.mark.parametrize("lane_stays", [True, False])
def test_a_date_is_no_version(app, lane_stays):
    app.write(versions="pep440", more=nightly_lane('tag "{date}"'))
    app.release("1.4.0")
    for day in range(1, 9):
        run(app, "nightly", None, day)
    if not lane_stays:
        app.write(versions="pep440")
    assert outcomes(app.release("1.5.0"))["latest"] == "moved"
    assert audit(app)["versions"] == ["1.5.0"]
    assert app.rollback("1.4.0").json["withdrawn"] == ["1.5.0"]


def test_an_unfinished_release_is_found_below_many_dates(app):
    app.write(versions="pep440", more=nightly_lane('tag "{date}"'))
    app.release("1.0.0")
    app.release("2.0.0")
    app.registry.tag(f"{APP}:1.0.0", "latest")
    for day in range(1, 9):
        run(app, "nightly", None, day)
    assert outcomes(app.release("1.0.1"))["latest"] == "held"


def test_an_unproven_name_does_not_hold_a_tag_that_is_placed(app):
    unstamped(app, "2021.12.14")
    unstamped(app, "0.6.13", "latest")
    assert audit(app)["versions"] == ["0.6.13"]
    assert outcomes(app.release("0.6.14"))["latest"] == "moved"
    assert "2021.12.14 is higher" in audit(app)["notes"][0]
    assert app.rollback("0.6.13").json["withdrawn"] == ["0.6.14"]
    app.assert_same("latest", "0.6.13")


@pytest.mark.parametrize("labels", [{}, {VERSION: "0.1.0", SOURCE: "https://base.example"}],
                         ids=["bare", "inherited"])
def test_releases_from_before_vspec_hold_latest_and_roll_back(app, labels):
    app.write(versions='semver  source = "https://a.example"')
    unstamped(app, "1.9.0", **labels)
    unstamped(app, "2.0.0", "latest", **labels)
    assert outcomes(app.release("1.9.1"))["latest"] == "held"
    assert sorted(app.rollback("1.9.0").json["withdrawn"]) == ["1.9.1", "2.0.0"]
    app.assert_same("latest", "1.9.0")


@pytest.mark.parametrize("latest", ["absent", "unplaced"])
def test_an_unproven_release_holds_a_tag_that_tells_nothing(app, latest):
    unstamped(app, "2.0.0")
    if latest == "unplaced":
        unstamped(app, "latest")
    [tag] = [tag for tag in app.release("1.0.0")["tags"] if tag["kind"] == "moving"]
    assert tag["outcome"] == "held"

    app.vspec(*shlex.split(tag["reason"].split("`")[1])[1:])
    app.assert_same("latest", "1.0.0")


def artifact():
    config = b"name: chart"
    manifest = json.dumps({"schemaVersion": 2, "mediaType": OCI_MANIFEST, "layers": [],
                           "config": descriptor(HELM_CONFIG, config)})
    return Image(OCI_MANIFEST, manifest.encode(), [config])


@pytest.mark.parametrize("image", [
    artifact(), make_image(labels={SOURCE: "https://other.example"}),
    make_image(labels={SOURCE: "https://other.example", "vspec.lane": "release", VERSION: "9.0.0"}),
], ids=["chart", "foreign", "foreign-stamped"])
def test_what_is_not_ours_holds_nothing_back(app, image):
    app.write(versions='semver  source = "https://a.example"')
    app.registry.push(f"{APP}:9.0.0", image)
    assert outcomes(app.release("1.0.0"))["latest"] == "created"
    app.release("1.1.0")
    assert audit(app)["versions"] == ["1.1.0"]
    assert app.rollback("1.0.0").json["withdrawn"] == ["1.1.0"]


@pytest.mark.parametrize("before", [
    {}, {"versions": "pep440"}, {"image": f'labels {{ "{VERSION}" = "stable" }}'},
], ids=["template", "scheme", "own-label"])
def test_a_backport_is_held_whatever_the_spec_has_become(app, before):
    app.write(tags='tag "v{version}"  tag "latest"', **before)
    app.release("2.0" if "versions" in before else "2.0.0")
    app.write()
    app.path.write_text(app.path.read_text().replace("lane release", "lane renamed"))
    assert outcomes(run(app, "renamed", "1.9.1", 2).json)["latest"] == "held"
    assert outcomes(run(app, "renamed", "2.0.1", 3).json)["latest"] == "moved"


def test_a_release_that_depends_on_its_branch_does_not_surely_claim_a_tag(app):
    app.write(tags='tag "{version}"  tag "latest" if branch == main')
    for version, branch in [("1.0.0", "main"), ("2.0.0", "next"), ("1.1.0", "main")]:
        facts = [*app.facts(version), "--branch", branch]
        stage_all(app.staging, app.vspec.json("tags", *facts))
        app.vspec("publish", *facts)
    app.assert_same("latest", "1.1.0")
    assert audit(app, "--branch", "main")["findings"] == []


def test_trailing_digits_of_a_prerelease_count_as_a_number(app):
    app.write(tags='tag "{version}"  tag "next"')
    app.release("1.0.0-rc9")
    assert outcomes(app.release("1.0.0-rc10"))["next"] == "moved"
    assert outcomes(app.publish("1.0.0-rc9").json)["next"] == "held"


@pytest.mark.parametrize("names, written", [
    ("1.9.0", "latest s1"), ("1.10.0", ""), ("2.0.0", "s1"), ("3.0.0-rc1", "latest s1"),
    ("3.0.0+fix", "s1"), ("02.0.0 v2.0.0 2.0", "latest s1"),
    ("2.0.0 vspec-withdrawn-2.0.0", "latest s1"), ("2.0.0 3.0.0 vspec-withdrawn-3.0.0", "s1"),
    ("2.0.0 vspec-withdrawn-2.0.0 vspec-restored-2.0.0", "s1"),
])
def test_only_a_higher_claimant_holds_a_tag(app, proxy, names, written):
    app.write(tags=REL + '  tag "s{version.major}" if version.final')
    for name in names.split():
        app.registry.push(f"{APP}:{name.replace('+', '-')}",
                          make_image(labels={"vspec.lane": "release", VERSION: name}))
    app.release("1.9.1")
    assert sorted(written_tags(proxy)) == ["1.9.1", *written.split()]


def test_a_listing_that_lags_changes_no_decision(app, proxy):
    app.release("1.0.0")
    freeze_listing(app, proxy)
    app.release("1.1.0")
    assert (audit(app)["versions"], audit(app)["findings"]) == (["1.1.0"], [])
    assert outcomes(app.release("1.0.1"))["latest"] == "held"

    proxy.clear()
    freeze_listing(app, proxy)
    assert sorted(app.rollback("1.0.0").json["withdrawn"]) == ["1.0.1", "1.1.0"]
    assert "withdrawn" in app.publish("1.1.0", status=1).stderr
    assert outcomes(app.release("1.0.2"))["latest"] == "moved"


def test_a_race_is_not_settled_on_an_unproven_image(app, proxy):
    app.release("1.0.0")
    app.stage("1.1.0")
    pause = proxy.pause("PUT", "/manifests/latest$")
    running = app.start("1.1.0")
    pause.wait()
    unstamped(app, "2.0.0")
    pause.release()
    running.wait()
    app.assert_same("latest", "1.1.0")


# Builds


def test_the_later_build_of_a_version_counts(app):
    app.write(tags='tag "{version}-{date}"  tag "latest"')
    run(app, "release", "1.0.0", 1)
    run(app, "release", "1.0.0", 2)
    assert outcomes(run(app, "release", "1.0.0", 1).json)["latest"] == "held"
    assert audit(app)["findings"] == []
    run(app, "release", "1.1.0", 3)
    app.rollback("1.0.0")
    app.assert_same("latest", "1.0.0-20261002")


def test_commits_of_one_second_go_by_ancestry(app, repo):
    app.write(tags='tag "edge"')
    first, second = (repo.commit(date="2026-10-01T00:00:00Z") for _ in range(2))
    run(app, "release", None, 1, commit=second)
    assert "later commit" in run(app, "release", None, 2, commit=first).stderr
    assert app.registry.labels(f"{APP}:edge")["org.opencontainers.image.revision"] == second


def test_an_order_that_git_refuses_is_reported_with_its_cause(app, repo):
    app.write(tags='tag "edge"')
    first, second = (repo.commit(date=f"2026-10-0{day}T00:00:00Z") for day in (1, 2))
    run(app, "release", None, 2, commit=second)
    app.vspec.env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    late = run(app, "release", None, 3, commit=first)
    assert outcomes(late.json) == {"edge": "held"}
    assert "dubious ownership" in late.stderr


def test_the_arches_of_a_variant_agree_on_their_version(app, proxy):
    app.write(arches="[amd64, arm64]")
    commit = commit_of("1.0.0")
    app.stage("1.0.0-rc.1", commit)
    app.stage("1.0.0", commit, only=lambda entry: entry["platforms"] == ["linux/amd64"])
    assert "built as version 1.0.0-rc.1" in app.publish("1.0.0", status=1).stderr
    assert not proxy.writes


@pytest.mark.parametrize("arm64, version, said", [
    ("1.0.0-rc.1", None, "built as version 1.0.0-rc.1"), (None, None, "built without a version"),
    (None, "1.0.0", "built without a version")])
def test_arches_agree_where_the_run_or_one_of_them_has_no_version(app, arm64, version, said):
    app.write('tag "edge"', arches="[amd64, arm64]")
    commit = commit_of("1.0.0")
    app.stage(arm64, commit)
    app.stage("1.0.0", commit, only=lambda entry: entry["platforms"] == ["linux/amd64"])
    assert said in app.publish(version, commit=commit, status=1).stderr


def test_reused_arches_may_come_from_runs_of_other_versions(app, repo):
    app.path.write_text(f"""lane release {{ on manual {{}}  tag "{{version}}" }}
        image app {{ arches = [amd64, arm64]  inputs = ["Dockerfile"]  publish = "{APP}"
                     stage = "stage.test/staging/app:{{inputs}}" }}""")
    commit = repo.commit({"Dockerfile": "FROM scratch"})
    app.stage("0.9.0", commit)
    app.stage("1.0.0", commit, only=lambda entry: entry["platforms"] == ["linux/amd64"])
    assert outcomes(app.publish("1.0.0", commit=commit).json) == {"1.0.0": "created"}


def test_a_project_that_has_moved_with_its_source_label_still_rolls_back(app, repo):
    for version, home in [("1.0.0", "old"), ("1.1.0", "new")]:
        app.write(image=f'labels {{ "{SOURCE}" = "https://{home}.example/app" }}')
        commit = repo.commit()
        app.stage(version, commit)
        app.publish(version, commit=commit)
    app.rollback("1.0.0")
    app.assert_same("latest", "1.0.0")


def test_a_candidates_images_may_go_out_as_the_release(app):
    app.release("0.9.0")
    app.stage("1.0.0-rc.1", commit_of("1.0.0"))
    assert "labelled as version 1.0.0-rc.1" in app.publish("1.0.0").stderr
    assert audit(app)["versions"] == ["1.0.0"]
    app.release("1.1.0")
    app.rollback("1.0.0")
    app.assert_same("latest", "1.0.0")


# Indexes


def test_a_mix_that_the_registry_refuses_is_found_before_any_tag(app, proxy):
    app.write(tags='tag "{version}{-arch}"', arches="[amd64, arm64]")
    app.stage("1.0.0")
    app.stage("1.0.0", docker=True, only=lambda entry: entry["platforms"] == ["linux/arm64"])
    proxy.on("PUT", "/manifests/", lambda request: registry_error(400, "MANIFEST_INVALID")
             if DOCKER_MANIFEST.encode() in request.body and OCI_MANIFEST.encode() in request.body
             else None)
    assert "Docker manifests and OCI manifests" in app.publish("1.0.0", status=1).stderr
    assert app.registry.tags(APP) == []


def test_an_index_entry_has_the_whole_platform(app):
    app.write(arches="[amd64, windows]", more='arch windows { platform = "windows/amd64" }')
    app.stage("1.0.0")
    [entry] = [entry for entry in app.vspec.json("tags", *app.facts("1.0.0"))["staged"]
               if entry["platforms"] == ["windows/amd64"]]
    labels = {name: value for name, value in entry["labels"].items() if value}
    app.staging.push(entry["ref"], make_image("windows/amd64", labels,
                                              details={"os.version": "10.0.20348.1"}))
    app.publish("1.0.0")
    assert [child["platform"] for child in app.registry.manifest(f"{APP}:latest")["manifests"]] == [
        {"os": "linux", "architecture": "amd64"},
        {"os": "windows", "architecture": "amd64", "os.version": "10.0.20348.1"}]


# A release's own plan


VARIANTS = 'tag "{version}{-variant}"  tag "latest{-variant}"'
TWO = "variant debian { default = true }  variant alpine {}"


@pytest.fixture(params=["plan", "spec"])
def committed(request, app, repo):
    """Releases from a commit that has the spec, with or without its plan."""
    def release(version):
        if request.param == "plan":
            app.vspec("compile")
        commit = repo.commit()
        app.stage(version, commit)
        app.publish(version, commit=commit)

    return release


def test_a_variant_that_was_added_later_is_not_missing(app, committed):
    app.write(tags=VARIANTS)
    committed("1.0.0")
    app.write(tags=VARIANTS, image=TWO)
    assert audit(app)["findings"] == []

    committed("1.1.0")
    assert "does not move latest-alpine," in app.rollback("1.0.0").stderr
    app.assert_same("latest", "1.0.0")


def test_an_arch_and_a_template_may_change(app, committed):
    app.write(tags='tag "v{version}"  tag "latest{-arch}"')
    committed("1.0.0")
    committed("1.0.1")
    app.write(tags='tag "{version}"  tag "latest{-arch}"', arches="[amd64, arm64]")
    assert (audit(app)["versions"], audit(app)["findings"]) == (["1.0.1"], [])

    committed("1.1.0")
    assert audit(app, "--version", "1.0.0")["findings"] == []
    result = app.rollback("1.0.0")
    assert result.json["withdrawn"] == ["1.1.0", "1.0.1"]
    assert "does not move latest-arm64," in result.stderr
    app.assert_same("latest", "v1.0.0")


def test_a_rollback_gives_latest_back_to_the_default_of_that_time(app, committed):
    app.write(tags=VARIANTS, image=TWO)
    committed("1.0.0")
    app.write(tags=VARIANTS, image="variant debian {}  variant alpine { default = true }")
    committed("1.1.0")
    app.rollback("1.0.0")
    app.assert_same("latest", "1.0.0")
    app.assert_same("latest-debian", "1.0.0")
    assert audit(app)["findings"] == []


def test_a_variant_that_was_forgotten_is_missing(app, repo):
    app.write(tags=VARIANTS, image=TWO)
    commit = repo.commit()
    app.stage("1.0.0", commit)
    app.publish("1.0.0", "--variant", "debian", commit=commit)
    assert {finding["ref"] for finding in audit(app, status=1)["findings"]} == {
        f"{APP}:1.0.0-alpine", f"{APP}:latest-alpine"}
    app.release("1.1.0")
    assert "1.0.0-alpine is missing" in app.rollback("1.0.0", status=1).stderr
    app.assert_same("latest", "1.1.0")


def test_without_its_plan_the_variants_that_are_whole_go_back(app):
    app.write(tags=VARIANTS)
    app.release("1.0.0")
    app.write(tags=VARIANTS, image=TWO)
    app.release("1.1.0")
    result = app.rollback("1.0.0")
    assert [skip["variant"] for skip in result.json["skipped"]] == ["alpine"]
    assert "does not move latest-alpine," in result.stderr
    app.assert_same("latest", "1.0.0")


# Cost


def test_the_manifests_fetched_do_not_grow_with_the_history(app, proxy):
    def fetched_after(minors):
        for minor in minors:
            for version in (f"1.{minor}.0", f"2.0.0-rc.{minor}", f"3.0.0-rc.{minor}"):
                app.registry.push(f"{APP}:{version}",
                                  make_image(labels={"vspec.lane": "release", VERSION: version}))
        last, new = f"1.{minors[-1]}.0", f"1.{minors[-1]}.1"  # One withdrawn each time.
        app.registry.tag(f"{APP}:{last}", "latest")
        app.stage(new)
        counts = []
        for command in (lambda: app.publish(new), lambda: audit(app, "--version", new),
                        lambda: app.rollback(last)):
            proxy.clear()
            command()
            counts.append(len(proxy.seen("GET", "/manifests/")))
        return counts

    few = fetched_after(range(10))
    assert fetched_after(range(10, 80)) == few
    assert max(few) <= 10
