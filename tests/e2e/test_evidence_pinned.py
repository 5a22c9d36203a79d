"""A pinned tag stays safe when the rule or the lane that wrote it has changed."""

import pytest

from support.evidence import OCI, push, release
from support.releases import APP, commit_of, outcomes

PLAIN, WITH_V = 'tag "{version}"', 'tag "v{version}"'
SERIES = '  tag "{version.major}.{version.minor}"'
DOTTED = 'on schedule { cron = "0 3 * * *" }  tag "{date:%Y.%m.%d}"'
BRANCHES = 'on push { branches = ["**"] }  tag "{branch}"'
BY_COMMIT = 'stage = "stage.test/staging/app:{commit}"'
BY_INPUTS = 'inputs = ["content"]  stage = "stage.test/staging/app:{inputs}"'
ON_THAT_DAY = ("--date", "2026-10-15")


def write(app, image=BY_COMMIT, versions="semver", **lanes):
    app.path.write_text("\n".join([
        f"project app {{ versions = {versions} }}",
        *(f"lane {name} {{ {'on tag {}' * body.startswith('tag')}  {body} }}"
          for name, body in lanes.items()),
        f'image app {{ publish = "{APP}"  {image} }}']))
    (app.path.parent / "Dockerfile").write_text("FROM scratch\n")


def assert_refused(app, tag, *args, lane="nightly", **options):
    before = app.digest(tag)
    result = release(app, None, *args, lane=lane, status=1, **options)
    assert "pinned tag" in result.stderr
    assert app.digest(tag) == before is not None


@pytest.mark.parametrize("with_plan", [True, False])
def test_after_the_releases_have_moved_to_a_new_lane(app, repo, with_plan):
    write(app, main=PLAIN)
    release(app, "2026.10.15", lane="main", repo=repo if with_plan else None)
    write(app, release=PLAIN, main=DOTTED)

    assert_refused(app, "2026.10.15", *ON_THAT_DAY, lane="main")


def test_an_image_that_is_staged_by_its_inputs(app, repo):
    write(app, BY_INPUTS, release=PLAIN)
    release(app, "2026.10.15", commit=repo.commit({"content": "a"}))
    write(app, BY_INPUTS, release=WITH_V, nightly=DOTTED)

    assert_refused(app, "2026.10.15", *ON_THAT_DAY, commit=repo.commit({"content": "b"}))


def test_a_release_with_its_candidates_images(app):
    write(app, release=PLAIN)
    release(app, "2026.10.15", labels={OCI + "version": "2026.10.15-rc.1"})
    write(app, release=WITH_V, nightly=DOTTED)

    assert_refused(app, "2026.10.15", *ON_THAT_DAY)


def test_an_unstamped_name_with_a_v_more_than_todays(app):
    write(app, release=PLAIN, ci=BRANCHES)
    push(app, "v1.2.0")
    assert_refused(app, "v1.2.0", "--branch", "v1.2.0", lane="ci")

    push(app, "1.2.0")
    report = release(app, None, "--branch", "v1.2.0", lane="ci").json
    assert outcomes(report) == {"v1.2.0": "moved"}


def test_a_dockerfiles_version_label_does_not_pin_a_branch(app):
    write(app, release=WITH_V, ci=BRANCHES)
    for push_number in "12":
        report = release(app, None, "--branch", "1.2.0", lane="ci", commit=commit_of(push_number),
                         labels={OCI + "version": "1.2.0"}).json
    assert outcomes(report) == {"1.2.0": "moved"}


def test_a_series_tag_is_not_pinned_by_renaming_its_lane(app):
    write(app, versions="pep440", tags=WITH_V + SERIES)
    release(app, "2.1", lane="tags")
    write(app, versions="pep440", release=WITH_V + SERIES)

    assert outcomes(release(app, "2.1.1").json)["2.1"] == "moved"


def test_a_moving_tag_of_the_whole_version_moves_where_nothing_pins_it(app):
    write(app, release='tag "{version.major}.{version.minor}.{version.patch}"  tag "{commit:7}"')
    for build in "12":
        report = release(app, "8.3.1", commit=commit_of(build)).json
    assert outcomes(report)["8.3.1"] == "moved"


def test_an_unstamped_tag_of_a_series_branch_moves(app):
    write(app, versions="pep440", release=WITH_V, ci=BRANCHES)
    push(app, "1.2")

    assert outcomes(release(app, None, "--branch", "1.2", lane="ci").json) == {"1.2": "moved"}


def test_a_series_tag_leaves_the_index_of_an_interrupted_release(app, proxy):
    app.write('tag "{version}{-arch}"  tag "{version.major}.{version.minor}{-arch}"',
              versions="pep440")
    proxy.fail("PUT", "/manifests/1.0$", 403)
    release(app, "1.0", status=1)
    proxy.clear()

    assert outcomes(release(app, "1.0.1").json)["1.0"] == "held"
    assert outcomes(app.publish("1.0").json)["1.0"] == "created"
