"""`retain { sweep = [...] }`: what goes beside tags, and what must stay."""

import json
import re

import pytest
import yaml

from support import dialects
from support.git import Repository
from support.history import (APP, DAY, EPOCH, PLATFORMS, build, build_index, commit, nightly,
                             nightly_spec, stamps)
from support.images import attested, descriptor, make_image, make_index
from support.server import Response, Server
from support.vendors import rfc3339

STAGE = "registry.test/acme/stage"
STAGED = f'stage = "{STAGE}:{{commit}}-{{arch}}"'


@pytest.fixture
def prune(vspec, tmp_path):
    vspec.env["VSPEC_RETRY_DELAY_MS"] = "1"

    def run(server, spec, *args, today=50, lane="nightly", status=0):
        (tmp_path / "app.vspec").write_text(spec)
        done = vspec("prune", "--lane", lane, "--json", *args,
                     "--date", rfc3339(EPOCH + today * DAY)[:10],
                     "--redirect", f"*=distribution+{server.url}", status=status)
        return {**json.loads(done.stdout), "stderr": done.stderr}

    return run


def sweeping(words, keep="builds = 1", **spec):
    return nightly_spec(f"{keep}  sweep = [{words}]", **spec)


def names(entries):
    return sorted(entry["ref"].rpartition(":")[2] for entry in entries)


def reasons(entries):
    return {entry["ref"].rpartition(":")[2]: entry["reason"] for entry in entries}


def digests(entries):
    return {entry["digest"] for entry in entries}


def manifests_of(image):
    return {image.digest}.union(*map(manifests_of, image.children))


def blobs_of(image):
    own = {descriptor("", blob)["digest"] for blob in [image.manifest, *image.blobs]}
    return own.union(*map(blobs_of, image.children))


def digest_tag(image, suffix=""):
    return f"{APP}:{image.digest.replace(':', '-')}{suffix}"


def stage(registry, day, **more):
    images = [build(day, platform, **more) for platform in PLATFORMS]
    for image in images:
        registry.push(f"{STAGE}:{commit(day)}-{image.platform.split('/')[1]}", image)
    return images


def staged(*days):
    return sorted(f"{commit(day)}-{arch}" for day in days for arch in ("amd64", "arm64"))


def two_nightlies(registry):
    old, new = build_index(1), build_index(2)
    registry.push(f"{APP}:{nightly(1)}", old)
    registry.push(f"{APP}:{nightly(2)}", new)
    return old, new


@pytest.mark.parametrize("as_referrer", ["false", "true"])
def test_space_is_freed_and_what_stays_pulls_and_verifies(prune, make_registry, cosign,
                                                          as_referrer):
    registry = make_registry(on_disk=True)
    common = ["--allow-http-registry", f"--new-bundle-format={as_referrer}"]

    def on_disk():
        return {f"sha256:{path.parent.name}"
                for path in registry.folder.glob("data/docker/registry/v2/blobs/**/data")}

    def sign(*images):
        done = cosign("sign", *common, "--key=cosign.key", "--yes", "--use-signing-config=false",
                      "--tlog-upload=false",
                      *(f"{registry.host}/acme/app@{image.digest}" for image in images))
        assert done.returncode == 0, done.stderr

    def publish(day):
        images = stage(registry, day)
        index = make_index([*attested(images[0]).children, images[1]])
        registry.push(f"{APP}:{nightly(day)}", index)
        sign(index, *images)
        return index

    released, kept = publish(2), publish(3)
    registry.tag(f"{APP}:{nightly(2)}", "v1.0.0")
    registry.tag(f"{APP}:{nightly(3)}", "nightly")
    needed, tags = on_disk(), registry.tags(APP)
    expired = publish(1)
    assert blobs_of(expired) <= on_disk()

    spec = sweeping("images, staging", image=STAGED)
    before = registry.snapshot()
    planned = prune(registry, spec, "--dry-run")
    assert registry.snapshot() == before and registry.digest(f"{APP}@{expired.digest}")
    report = prune(registry, spec)
    for fate in ("deleted", "kept"):
        assert report[fate] == planned[fate]
        assert digests(report["manifests"][fate]) == digests(planned["manifests"][fate])
    assert registry.tags(APP) == sorted(set(tags) - {nightly(2)})
    assert registry.tags(STAGE) == staged(3)

    registry.collect_garbage()
    assert on_disk() == needed
    for ref in registry.snapshot():
        registry.assert_pulls_whole(ref)
    refs = [f"{registry.host}/acme/app:{tag}" for tag in ("v1.0.0", "nightly", nightly(3))]
    refs += [f"{registry.host}/acme/app@{digest}" for index in (released, kept)
             for digest in registry.images(f"{APP}@{index.digest}").values()]
    done = cosign("verify", *common, "--key=cosign.pub", "--insecure-ignore-tlog", *refs)
    assert done.returncode == 0, done.stderr


def referrer(subject):
    return make_image(layers=["sbom"], artifactType="application/sbom",
                      subject=descriptor(subject.media_type, subject.manifest))


@pytest.mark.parametrize("keeper", [
    lambda old: (f"{APP}:by-hand", old.children[0]),
    lambda old: (f"{APP}:nested", make_index([make_index([old.children[0]])])),
    lambda old: (f"{APP}:sbom", referrer(old.children[0])),
    lambda old: (digest_tag(old.children[0]), old.children[0]),
    lambda old: (digest_tag(old.children[0], ".keep"), make_image()),
    lambda old: (digest_tag(build(2), ".att"), make_index([old.children[0]])),
], ids=["tag", "index", "subject", "digest-tag", "unknown-suffix", "kept-attachment"])
def test_an_image_that_anything_names_stays_with_its_signature(prune, registry, keeper):
    old, _ = two_nightlies(registry)
    signatures = [make_image(layers=[image.digest]) for image in old.children]
    for image, signature in zip(old.children, signatures):
        registry.push(digest_tag(image, ".sig"), signature)
    registry.push(*keeper(old))
    report = prune(registry, sweeping("images"))
    gone = {old.digest, old.children[1].digest, signatures[1].digest}
    assert digests(report["manifests"]["deleted"]) == gone
    assert not any(registry.digest(f"{APP}@{digest}") for digest in gone)
    for ref in (keeper(old)[0], f"{APP}@{old.children[0].digest}",
                digest_tag(old.children[0], ".sig")):
        registry.assert_pulls_whole(ref)


def test_referrers_go_after_their_image_and_an_index_first(prune, registry, proxy):
    old, new = two_nightlies(registry)
    sboms = {image.digest: referrer(image) for image in (old.children[0], new)}
    for sbom in sboms.values():
        registry.push(APP, sbom)
    dialects.serve_referrers(proxy, {digest: [dialects.referrer_entry(sbom)]
                                     for digest, sbom in sboms.items()})
    prune(proxy, sweeping("images"))
    order = [request.path.rpartition("/")[2] for request in proxy.seen("DELETE")][-4:]
    assert order == [old.digest, *(image.digest for image in old.children),
                     sboms[old.children[0].digest].digest]
    assert registry.digest(f"{APP}@{sboms[new.digest].digest}")


def test_an_image_that_is_tagged_meanwhile_stays(prune, registry, proxy):
    old, _ = two_nightlies(registry)
    proxy.on("DELETE", "/manifests/", lambda _: registry.push(f"{APP}:v1.0.0", old) and None,
             times=1)
    report = prune(proxy, sweeping("images"))
    assert names(report["deleted"]) == [nightly(1)]
    assert digests(report["manifests"]["kept"]) == manifests_of(old)
    registry.assert_pulls_whole(f"{APP}:v1.0.0")


@pytest.mark.parametrize("method, path, skip", [
    ("HEAD", "/manifests/other", 0), ("GET", f"/manifests/{make_image().digest}", 0),
    ("GET", "/app/tags/list", 1), ("GET", "/stage/tags/list", 0)])
def test_a_failed_read_stops_all_deleting(prune, registry, proxy, method, path, skip):
    two_nightlies(registry)
    registry.push(f"{APP}:other", make_image())
    proxy.fail(method, path, 500, skip=skip)
    report = prune(proxy, sweeping("images, staging", image=STAGED), status=1)
    assert "nothing was deleted" in report["error"] and not proxy.writes


def test_a_failed_second_look_keeps_the_images(prune, registry, proxy):
    old, _ = two_nightlies(registry)
    proxy.fail("GET", "/tags/list", 500, skip=2)
    report = prune(proxy, sweeping("images"), status=1)
    assert digests(report["manifests"]["failed"]) == manifests_of(old)
    registry.assert_pulls_whole(f"{APP}@{old.digest}")


@pytest.mark.parametrize("answer, fate, status", [(405, "spared", 0), (403, "failed", 1)])
def test_an_index_that_cannot_go_keeps_its_images(prune, registry, proxy, answer, fate, status):
    old, _ = two_nightlies(registry)
    proxy.fail("DELETE", old.digest, answer)
    report = prune(proxy, sweeping("images"), status=status)
    assert digests(report["manifests"][fate]) == manifests_of(old)
    registry.assert_pulls_whole(f"{APP}@{old.digest}")


def test_a_tag_that_cannot_be_followed_keeps_every_image(prune, registry, proxy):
    old, _ = two_nightlies(registry)
    other = registry.push(f"{APP}:other", make_index([old.children[0]]))
    proxy.fail("GET", other, 404, "MANIFEST_UNKNOWN")
    report = prune(proxy, sweeping("images"))
    assert digests(report["manifests"]["spared"]) == manifests_of(old)
    assert "the manifest of other is missing" in report["stderr"]
    registry.assert_pulls_whole(f"{APP}@{old.digest}")


def test_without_the_words_images_and_staging_stay(prune, registry):
    old, _ = two_nightlies(registry)
    stage(registry, 1), stage(registry, 2)
    assert "manifests" not in prune(registry, nightly_spec(image=STAGED))
    registry.assert_pulls_whole(f"{APP}@{old.digest}")
    assert registry.tags(STAGE) == staged(1, 2)


@pytest.mark.parametrize("gate, waiting", [("", []), ("publish_gate = go", [20])])
def test_staging_that_is_needed_stays(prune, registry, gate, waiting):
    for day in (1, 2, 48):
        registry.push(f"{APP}:{nightly(day)}", make_index(stage(registry, day)))
    stage(registry, 3, lane="release")
    for day in (4, 20, 49, 50):
        stage(registry, day)
    registry.push(f"{STAGE}:debug", build(1))
    spec = sweeping("staging", f'builds = 1  pins = ["{nightly(2)}"]', image=f"{STAGED}  {gate}",
                    top="gate go {}" if gate else "")
    kept = reasons(prune(registry, spec)["kept"])
    assert registry.tags(STAGE) == sorted([*staged(2, 3, 48, 49, 50, *waiting), "debug"])
    assert kept[staged(2)[0]] == f"it is published as {nightly(2)}"
    assert kept[staged(3)[0]] == "its image is stamped by lane release"
    assert kept[staged(49)[0]] == "its run may be under way"


BASES = f"""
project app {{}}
lane nightly {{
  on schedule {{ cron = "0 6 * * *" }}
  tag "nightly-{{commit}}"
  retain {{ builds = 1  sweep = [staging] }}
}}
image base {{
  arches = [amd64, arm64]
  inputs = ["Dockerfile"]
  stage = "{STAGE}:base-{{inputs}}"
  publish = []
}}
image app {{
  arches = [amd64, arm64]
  args {{ BASE = image(base) }}
  publish = "{APP}"
}}
"""


@pytest.mark.parametrize("uses, other_lane, stay", [
    ((1, 2), "", [(1, 0), (2, 1), (4, 0), (4, 1)]),
    ((1, None), "", None),
    ((1, 2), 'lane main { on manual {}  tag "main" }', None),
], ids=["named", "unnamed", "shared"])
def test_a_base_that_a_kept_build_uses_stays(prune, registry, uses, other_lane, stay):
    def tag(day, arch):
        return f"base-{day:08x}{arch:08x}"

    bases = {(day, arch): make_image(platform, stamps(day, **{"vspec.inputs": tag(day, arch)[5:]}))
             for day in (1, 2, 3, 4) for arch, platform in enumerate(PLATFORMS)}
    for key, image in bases.items():
        registry.push(f"{STAGE}:{tag(*key)}", image)
    for day, base_days in ((5, (3, 3)), (6, uses)):
        registry.push(f"{APP}:{nightly(day)}", make_index([
            build(day, PLATFORMS[arch],
                  **({"vspec.images": f"{commit(day)}:{bases[base, arch].digest}"} if base else {}))
            for arch, base in enumerate(base_days)]))
    prune(registry, BASES + other_lane)
    assert registry.tags(STAGE) == sorted(tag(*key) for key in stay or bases)


def test_real_builds_tell_which_base_they_use(vspec, repo, registry, buildah):
    vspec.redirect(f"distribution+{registry.url}")
    spec = BASES.replace("arches = [amd64, arm64]", "").replace(
        'inputs = ["Dockerfile"]', 'dockerfile = "base"  inputs = ["content"]')
    staged_by = {}
    for day, content in enumerate(("first", "second", "third", "second"), 1):
        repo.commit({"app.vspec": spec, "content": content, "day": str(day),
                     "base": "FROM scratch\nCOPY content /\n",
                     "Dockerfile": "ARG BASE\nFROM $BASE\nCOPY day /\n"},
                    date=rfc3339(EPOCH + day * DAY))
        earlier = set(registry.tags(STAGE))
        vspec("run", "--date", rfc3339(EPOCH + day * DAY)[:10])
        staged_by.setdefault(content, set(registry.tags(STAGE)) - earlier)
    vspec("prune", "--date", "2099-01-01")
    assert set(registry.tags(STAGE)) - staged_by["third"] == staged_by["second"]


def branch_spec(project="", trigger=""):
    return f"""
project app {{ {project} }}
lane branch {{
  on push {{ branches = ["**"]  {trigger} }}
  tag "{{branch}}-{{commit:7}}"
  tag "{{branch}}"
  retain {{ builds = 2  days = 10  pins = ["pinned"]  sweep = [branches] }}
}}
image app {{ publish = "{APP}" }}
"""


@pytest.fixture
def remote(repo, env, tmp_path_factory):
    origin = Repository(tmp_path_factory.mktemp("origin"), env)
    origin.commit()
    repo.commit()
    repo.git("remote", "add", "origin", origin.path)
    return origin


def push_branch(registry, spelled, day):
    tags = [spelled, f"{spelled}-{commit(day)[:7]}"]
    for tag in tags:
        registry.push(f"{APP}:{tag}", build(day, lane="branch"))
    return tags


def test_a_gone_branch_goes_with_its_moving_tag(prune, registry, remote):
    for name in ("alive", "fix/Login"):
        remote.git("branch", name)
    gone = push_branch(registry, "gone", 1) + push_branch(registry, "gone", 2)
    for day, name in enumerate(("main", "alive", "fix-login", "pinned", "aliased"), 3):
        push_branch(registry, name, day)
    registry.tag(f"{APP}:aliased", "stable")
    push_branch(registry, "recent", 45)
    before = registry.tags(APP)
    report = prune(registry, branch_spec(), lane="branch")
    assert registry.tags(APP) == sorted(set(before) - set(gone))
    assert reasons(report["deleted"]) == dict.fromkeys(
        gone, "its branch is gone, and it is older than 10 days")


@pytest.mark.parametrize("alone", [False, True])
def test_the_placeholder_of_a_branchs_moving_tag_is_finished(prune, registry, proxy, remote, alone):
    _, stamped = push_branch(registry, "gone", 1)
    proxy.fail("DELETE", "/manifests/sha256:(?!0{64})", 403)
    proxy.fail("PUT", "/manifests/gone$", 403, skip=1)
    assert "left on a placeholder" in prune(proxy, branch_spec(), lane="branch", status=1)["stderr"]
    if alone:
        registry.delete(f"{APP}:{stamped}")
    report = prune(registry, branch_spec(), lane="branch")
    assert "interrupted prune" in reasons(report["deleted"])["gone"]
    assert registry.tags(APP) == []


def test_a_branch_whose_name_was_cut_is_known(prune, vspec, registry, remote, tmp_path):
    def push(branch, day):
        listed = vspec.json("tags", "--branch", branch, "--commit", commit(day))["published"]
        for tag in listed:
            registry.push(tag["ref"], build(day, lane="branch"))
        return names(listed)

    (tmp_path / "app.vspec").write_text(branch_spec())
    stem = "dependabot/" + "long-" * 25
    remote.git("branch", stem + "alive")
    alive, gone = push(stem + "alive", 1), push(stem + "gone", 2)
    assert names(prune(registry, branch_spec(), lane="branch")["deleted"]) == gone
    assert registry.tags(APP) == alive


@pytest.mark.parametrize("single", ["", "single_job = true"])
def test_a_github_job_asks_a_private_repository_with_its_token(vspec, repo, registry, closing,
                                                               single):
    def private(request):
        if request.basic_auth != ("x-access-token", "job-token"):
            return Response(401, headers={"WWW-Authenticate": 'Basic realm="git"'})
        return Response(200, f"{repo.head}\trefs/heads/main\n" if "info/refs" in request.path
                        else "ref: refs/heads/main\n")

    server = closing(Server(private))
    repo.commit({"app.vspec": branch_spec().replace("retain", f"{single} retain")
                 + 'github { setup = "true" }'})
    repo.git("remote", "add", "origin", f"{server.url}/acme/app")
    vspec("compile")
    jobs = yaml.safe_load((repo.path / ".github/workflows/branch.yml").read_text())["jobs"]
    assert [job for job in jobs if "github.token" in str(jobs[job])] == [
        "run" if single else "prune"]

    gone = push_branch(registry, "gone", 1)
    vspec.redirect(f"distribution+{registry.url}")
    vspec.env.update(GITHUB_ACTIONS="true", GITHUB_TOKEN="job-token", GITHUB_SHA=repo.head,
                     GITHUB_EVENT_NAME="push", GITHUB_REF="refs/heads/main")
    elsewhere = vspec("prune", env={"GITHUB_SERVER_URL": registry.url})
    assert "not sweeping branches" in elsewhere.stderr and registry.tags(APP) == gone
    vspec("prune", env={"GITHUB_SERVER_URL": server.url})
    assert registry.tags(APP) == []


def test_a_branch_is_known_without_the_lanes_prefix(prune, registry, remote):
    remote.git("branch", "team/alive")
    alive, gone = push_branch(registry, "alive", 1), push_branch(registry, "gone", 2)
    spec = branch_spec(trigger='prefix = "team/"').replace("**", "team/**")
    assert names(prune(registry, spec, "--branch", "team/x", lane="branch")["deleted"]) == gone
    assert registry.tags(APP) == alive


@pytest.mark.parametrize("spoil, project, cause", [
    (lambda repo, remote: repo.git("remote", "remove", "origin"), "", "no remote named origin"),
    (lambda repo, remote: repo.git("remote", "set-url", "origin", remote.path / "no"), "", "git"),
    (lambda repo, remote: remote.git("branch", "--move", "other"), "", "the default branch"),
    (lambda repo, remote: None, 'source = "https://git.test/acme/app"', "not the project's source"),
], ids=["none", "unreachable", "other", "fork"])
def test_a_doubtful_remote_keeps_every_branch(prune, registry, repo, remote, spoil, project, cause):
    tags = push_branch(registry, "gone", 1)
    spoil(repo, remote)
    report = prune(registry, branch_spec(project), lane="branch")
    assert re.search(f"not sweeping branches: .*{cause}", report["stderr"])
    assert registry.tags(APP) == tags


@pytest.mark.parametrize("retain, message", [
    ("builds = 3  sweep = [branches]", "sweeping `branches` takes `days`"),
    ("sweep = [images]", "does not say what to keep"),
    ("days = 3  sweep = [image]", "images")])
def test_a_sweep_that_is_not_clear_is_refused(vspec, tmp_path, retain, message):
    (tmp_path / "app.vspec").write_text(nightly_spec(retain))
    assert message in vspec("check", status=1).stderr


def test_diff_tells_of_each_word(vspec, tmp_path):
    (tmp_path / "old.vspec").write_text(sweeping("staging", image=STAGED))
    (tmp_path / "new.vspec").write_text(sweeping("images", image=STAGED))
    text = vspec("diff", "old.vspec", "new.vspec", status=None).stdout
    assert re.search(r"(?s)Retention shortened.*sweep.*images.*lengthened.*sweep.*staging", text)


@pytest.mark.parametrize("words, publish", [("images", APP), ("staging", APP), ("staging", None)])
def test_only_a_job_that_sweeps_staging_gets_its_password(vspec, tmp_path, words, publish):
    spec = sweeping(words, image='stage = "stage.test/app:{commit}-{arch}"', top="""
github { setup = "true" }
registry "stage.test" { username = "bot"  password = secret("STAGE_TOKEN") }""")
    (tmp_path / "app.vspec").write_text(spec if publish else spec.replace(f'"{APP}"', "[]"))
    vspec("compile")
    workflow, = tmp_path.glob(".github/workflows/*nightly*")
    job = yaml.safe_load(workflow.read_text())["jobs"]["prune"]
    assert ("STAGE_TOKEN" in json.dumps(job)) == (words == "staging")
