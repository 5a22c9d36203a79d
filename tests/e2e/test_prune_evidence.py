"""Names propose, and images decide: which tags prune takes for its lane's, and how old they are."""

from dataclasses import replace

import pytest

from support.git import Repository
from support.history import (APP, DAY, EPOCH, build, build_index, commit, nightly, nightly_spec,
                             stamps)
from support.images import make_image
from support.vendors import Distribution3, DockerHub, docker_login, rfc3339

REVISION, SOURCE, CREATED, VERSION = (
    f"org.opencontainers.image.{name}" for name in ("revision", "source", "created", "version"))
OURS = "https://github.com/acme/app"


def day(number):
    return rfc3339(EPOCH + number * DAY)


def unstamped(number, labels=None):
    return make_image(labels=labels, layers=[f"day {number}"], created=day(number))


@pytest.fixture
def prune(vspec, closing, env, tmp_path):
    """Prunes a repository with these tags, pushed a day apart, and gives the reasons by fate."""
    def run(images, *args, vendor_class=Distribution3, project=f'source = "{OURS}"', **spec):
        vendor = closing(vendor_class())
        for number, (tag, image) in enumerate(images.items(), 1):
            vendor.push(f"{APP}:{tag}", image, EPOCH + number * DAY)
        docker_login(env, vendor, *DockerHub.login)
        (tmp_path / "app.vspec").write_text(
            nightly_spec(**spec).replace("project app {}", f"project app {{ {project} }}"))
        report = vspec.json("prune", "--lane", "nightly", *args,
                            "--redirect", f"*={vendor.kind}+{vendor.url}")
        deleted, kept = ({each["ref"].rpartition(":")[2]: each["reason"] for each in report[fate]}
                         for fate in ("deleted", "kept"))
        assert vendor.tags(APP) == sorted(set(images) - set(deleted))
        return sorted(deleted), kept

    return run


def chart():
    image = unstamped(3)
    return replace(image, manifest=image.manifest.replace(b"oci.image.config", b"cncf.helm.config"))


@pytest.mark.parametrize("vendor_class", [Distribution3, DockerHub])
@pytest.mark.parametrize("image, reason", [
    (build(3, lane="release"), "stamped by lane release"),
    (build(3, **{SOURCE: "https://github.com/acme/application"}), "from another project"),
    (unstamped(3, {SOURCE: "https://github.com/other/app"}), "from another project"),
    (unstamped(3, {REVISION: commit(9)}), "labelled with another commit"),
    (build(3, **{"vspec.project": "other"}), "stamped by project other"),
    (chart(), "holds no image"),
], ids=["lane", "stamped-project", "project", "commit", "project-name", "chart"])
def test_an_image_of_others_stays_and_takes_no_place(prune, vendor_class, image, reason):
    images = {nightly(0): image, nightly(1): build(1), nightly(2): build(2), nightly(3): image}
    deleted, kept = prune(images, vendor_class=vendor_class)
    assert deleted == [nightly(1)]
    assert reason in kept[nightly(0)] and reason in kept[nightly(3)]


@pytest.mark.parametrize("image", [
    unstamped(1), unstamped(1, {VERSION: "22.04"}), unstamped(1, {REVISION: "unknown"}),
    unstamped(1, {REVISION: commit(1)[:7], SOURCE: "git@github.com:Acme/app.git"}),
    build(1, lane="renamed"), build(1, **{"vspec.project": "renamed", SOURCE: OURS}),
], ids=["bare", "base-version", "unknown", "own-labels", "renamed-lane", "renamed-project"])
def test_nightlies_from_before_this_spec_expire(prune, image):
    assert prune({nightly(1): image, nightly(2): build(2)})[0] == [nightly(1)]


@pytest.mark.parametrize("project, label, expired", [
    (f'source = "{OURS}"', "https://acme.example/app", [1, 2]),
    ("", "https://acme.example/app", [2]),
    ("", f"{OURS}/tree/main/docker", [1]),
    (f'source = "{OURS}"', OURS + "/tree/{commit}", [1, 2, 3]),
], ids=["both", "label", "page", "varying"])
def test_a_source_label_that_the_spec_sets_counts_unless_it_varies(prune, project, label, expired):
    sources = [OURS, "https://acme.example/app", "https://github.com/other/app"]
    images = {nightly(n): unstamped(n, {SOURCE: source}) for n, source in enumerate(sources, 1)}
    images |= {nightly(4): build(4, **{"vspec.project": "other", SOURCE: sources[2]}),
               nightly(5): build(5)}
    deleted, _ = prune(images, project=project, image=f'labels {{ "{SOURCE}" = "{label}" }}')
    assert deleted == sorted(map(nightly, expired))


@pytest.mark.parametrize("labels", [None, {SOURCE: "https://github.com/other/app"}, {SOURCE: OURS}])
def test_a_bare_number_takes_a_stamp(prune, labels):
    names = ["1", "2", "18", "18-amd64"]
    images = {tag: unstamped(number, labels) for number, tag in enumerate(names, 1)}
    images |= {"30": build(5), "31": build(6)}
    assert prune(images, tags=["{build.number}{-arch}"])[0] == ["30"]


def test_a_short_hash_takes_a_revision_and_a_whole_one_does_not(prune):
    short = {commit(1)[:7]: unstamped(1), commit(2)[:7]: unstamped(2, {REVISION: commit(2)}),
             commit(3)[:7]: build(3)}
    assert prune(short, tags=["{commit:7}"])[0] == [commit(2)[:7]]
    whole = {commit(1): unstamped(1), commit(2): build(2)}
    assert prune(whole, tags=["{commit}"])[0] == [commit(1)]


@pytest.mark.parametrize("template, name", [
    ("1.4.{build.number}", "1.4.%d"), ("v{date:%Y}.{build.number}", "v2026.%d"),
    ("{date:%Y}.{date:%m}.{date:%d}", "2026.01.0%d"), ("{date}.{build.number}", "20260101.%d"),
    ("1.{build.number}{-variant}{-arch}", "1.%d-py3.1-arm64")])
def test_a_dotted_number_takes_a_stamp(prune, template, name):
    images = {name % 1: unstamped(1), name % 2: build(2), name % 3: build(3)}
    variant = 'variant "py3.1" {}' if "variant" in template else ""
    deleted, kept = prune(images, tags=[template], image=variant)
    assert deleted == [name % 2] and "a release might have" in kept[name % 1]


@pytest.mark.parametrize("template, name", [("{date:%Y.%m.%d}", "2026.01.0%d"),
                                            ("{date}", "2026010%d")])
@pytest.mark.parametrize("versions", ["", 'version = command("git describe")'])
def test_a_name_that_is_its_stamped_version_is_a_release(prune, template, name, versions):
    images = {name % n: build(n, lane=lane, **{VERSION: name % version}) for n, lane, version in [
        (1, "gone", 1), (2, "nightly", 2), (3, "gone", 1), (4, "nightly", 1)]}
    deleted, _ = prune(images, tags=[template], lane=versions, project="versions = calendar")
    assert deleted == [name % 3]


@pytest.mark.parametrize("template, name, expired", [
    ("{version}", "1.%d.0", [2]), ("{version}-{commit:7}", "1.%d.0-abcdef1", [1, 2])])
def test_a_lanes_own_versions_expire(prune, template, name, expired):
    images = {name % n: build(n, lane=lane, **{VERSION: f"1.{n}.0"})
              for n, lane in enumerate(["gone", "nightly", "nightly"], 1)}
    deleted, _ = prune(images, tags=[],
                       lane=f'version = command("git describe")  tag "{template}" as stamped')
    assert deleted == [name % n for n in expired]


@pytest.mark.parametrize("template, name, label, expires", [
    ("{date}-{commit:7}", "2026010%d-abcdef1", "20260101-abcdef1", True),
    ("{date}-{commit:7}", "2026010%d-abcdef1", "20260101", True),
    ("{date:%Y.%m.%d}-{commit:7}", "2025.10.1%d-abcdef1", "2025.10.11-abcdef1", True),
    ("{date:%Y.%m.%d}-{commit:7}", "2025.10.1%d-abcdef1", "2025.10.11", False),
    ("{date:%Y.%m.%d}-nightly{-arch}", "2025.10.1%d-nightly-arm64", "2025.10.11-nightly", True),
    ("0.0.0-nightly.{date}", "0.0.0-nightly.2026010%d", "0.0.0-nightly.20260101", True),
    ("1.0.0-{build.number}", "1.0.0-%d", "1.0.0-1", False)])
def test_a_label_that_repeats_a_nightlys_name_is_no_release(prune, template, name, label, expires):
    images = {name % 1: unstamped(1, {VERSION: label}), name % 2: build(2)}
    deleted, _ = prune(images, tags=[template], project="versions = plain")
    assert deleted == ([name % 1] if expires else [])


def test_a_label_that_repeats_the_name_does_not_contradict_its_version(prune):
    names = ["1.0.0-abcdef1", "1.1.0-abcdef1"]
    images = {name: unstamped(n, {VERSION: name}) for n, name in enumerate(names, 1)}
    lane = 'version = command("git describe")  tag "{version}-{commit:7}" as stamped'
    assert prune(images, tags=[], lane=lane)[0] == names[:1]


REUSED = 'inputs = ["app.vspec"]  stage = "registry.test/stage:{inputs}"'


def reused(number, lane, **labels):
    return build(number, lane=lane, **{"vspec.inputs": f"{number:016}"}, **labels)


@pytest.mark.parametrize("template, name, expired", [("{date}", "2026010%d", [2, 3]),
                                                     ("{date:%Y.%m.%d}", "2026.01.0%d", [3])])
def test_a_release_on_a_reused_image_stays(prune, template, name, expired):
    release = reused(1, "release", **{VERSION: name % 1})
    images = {name % 1: release, name % 2: release,
              name % 3: reused(3, "nightly"), name % 4: reused(4, "nightly")}
    deleted, _ = prune(images, tags=[template], image=REUSED, vendor_class=DockerHub,
                       project="versions = calendar")
    assert deleted == [name % n for n in expired]


@pytest.mark.parametrize("base, full, expires", [
    (reused(1, "release"), None, False), (reused(1, "release"), build(1), True),
    (reused(0, "release"), None, True), (reused(0, "nightly"), build(1, lane="release"), False),
], ids=["other-lanes-commit", "own-sibling", "earlier-commit", "other-lanes-sibling"])
def test_a_reused_image_goes_with_the_lane_of_its_build(prune, base, full, expires):
    old = {f"{nightly(1)}-base": base, **({nightly(1): full} if full else {})}
    new = {f"{nightly(2)}-base": reused(2, "nightly"), nightly(2): build(2)}
    deleted, _ = prune(old | new, tags=["nightly-{commit}{-variant}"], vendor_class=DockerHub,
                       image=f"variant full {{ default = true }}  variant base {{ {REUSED} }}")
    assert deleted == (sorted(old) if expires else [])


def test_each_part_of_a_date_tells_builds_apart(prune):
    images = {"n-2026.01_01": build(1), "n-2026.01_02": build(2), "n-2026.02_02": build(3)}
    deleted, _ = prune(images, tags=["n-{date:%Y}.{date:%m}_{date:%d}"])
    assert deleted == ["n-2026.01_01", "n-2026.01_02"]


def test_dates_beside_releases_of_the_same_form(prune):
    images = {"v2025.10.11": build(1, lane="release", **{VERSION: "2025.10.11"}),
              "v2025.10.12": unstamped(2),
              "v2025.10.13": build(3, **{VERSION: "2025.10.13"}),  # built from a nightly by hand
              "v2025.10.14": build(4), "v2025.10.15": build(5)}
    assert prune(images, tags=["v{date:%Y.%m.%d}"])[0] == ["v2025.10.14"]


@pytest.mark.parametrize("image", [
    lambda n: unstamped(n, {CREATED: day(-300)}),
    lambda n: make_image(labels={**stamps(n), CREATED: day(-300)}, created=day(n)),
    lambda n: make_image(labels={**stamps(n), CREATED: day(-300)}, created=day(-300)),
    lambda n: make_image(labels={**stamps(-400 + n), CREATED: day(-300)}, created=day(n)),
    lambda n: make_image(labels={CREATED: day(n)}, created=day(-300)),
    lambda n: make_image(labels={CREATED: day(n - 300)}, created="1970-01-01T00:00:00Z"),
], ids=["unstamped", "stamped", "cached", "old-commit", "old-config", "reproducible"])
def test_this_weeks_builds_stay_whatever_their_base_says(prune, image):
    images = {nightly(1): build(1), **{nightly(n): image(n) for n in range(41, 45)},
              nightly(45): build(45)}
    assert prune(images, "--date", day(46)[:10], retain="days = 30")[0] == [nightly(1)]


def test_a_label_that_the_spec_sets_is_not_vspecs(prune):
    images = {nightly(1): make_image(labels=stamps(1), created="2999-01-01T00:00:00Z"),
              nightly(2): build(2)}
    assert prune(images)[0] == [nightly(1)]
    labels = f'labels {{ "{CREATED}" = "{{date:%F}}T00:00:00Z" }}'
    assert prune(images, image=labels)[0] == [nightly(2)]


def test_a_build_is_no_older_than_the_commit_that_git_has(prune, tmp_path, env):
    fresh = Repository(tmp_path, env).commit(date=day(40))
    images = {f"n-{fresh[:9]}": unstamped(1), "n-123456789": unstamped(2), "n-abcdefabc": build(41)}
    deleted, kept = prune(images, "--date", day(46)[:10], retain="days = 30", tags=["n-{commit:9}"])
    assert deleted == ["n-123456789"] and kept[f"n-{fresh[:9]}"] == "not older than 30 days"


def test_a_build_is_no_older_than_the_commit_in_its_label(prune, tmp_path, env):
    fresh = Repository(tmp_path, env).commit(date=day(40))
    revisions = [fresh, fresh[:7], "HEAD", commit(1), "a" * 64]
    images = {f"n-{n}": unstamped(n, {REVISION: label}) for n, label in enumerate(revisions, 1)}
    deleted, _ = prune(images | {"n-6": build(41)}, "--date", day(46)[:10], retain="days = 30",
                       tags=["n-{build.number}"])
    assert deleted == ["n-3", "n-4", "n-5"]


@pytest.mark.parametrize("pin", [
    nightly(1)[:12] + "*", f"{APP}:{nightly(1)}", build_index(1).digest,
    f"{APP}@{build_index(1).digest}", build(1, "linux/arm64").digest,
], ids=["pattern", "reference", "digest", "by-digest", "arch-digest"])
def test_pins(prune, pin):
    images = {nightly(n): build_index(n) for n in (1, 2, 3)}
    deleted, kept = prune(images, retain=f'builds = 1  pins = ["{pin}"]')
    assert deleted == [nightly(2)] and kept[nightly(1)] == "pinned"


@pytest.mark.parametrize("pin, message", [
    ("sha256:4f42ad64", "has no whole digest"), (f"{APP}@4f42ad64", "has no whole digest"),
    (APP, "is neither a tag nor a digest"), ("n-[0-9]", "is neither a tag nor a digest")])
def test_a_pin_that_could_match_nothing_is_refused(vspec, tmp_path, pin, message):
    (tmp_path / "app.vspec").write_text(nightly_spec(f'builds = 1  pins = ["{pin}"]'))
    assert message in vspec("check", status=1).stderr
