"""Random histories in a real registry, against a model that shares no code with vspec.

VSPEC_HISTORIES=N plays N of them instead of one.
"""

import os
import random

import pytest

from support.history import APP, build_index, commit, nightly, run_and_kill

KEEP = 2
STAGE = "registry.test/acme/stage"
SPEC = f"""
project app {{}}
lane release {{
  on tag {{ patterns = ["v*"] }}
  tag "v{{version}}"
  tag "v{{version.major}}" if version.final
  tag "latest{{-arch}}" if version.final
}}
lane nightly {{
  on schedule {{ cron = "0 6 * * *" }}
  tag "nightly-{{commit}}"
  tag "nightly"
  retain {{ builds = {KEEP} }}
}}
image app {{
  arches  = [amd64, arm64]
  stage   = "{STAGE}:{{commit}}-{{arch}}"
  publish = "{APP}"
}}
"""
FINAL = 9  # a version is (major, minor, rc), and a final one ranks above its candidates


def text(version):
    major, minor, rc = version
    return f"{major}.{minor}.0" + ("" if rc == FINAL else f"-rc.{rc}")


def claims(version):
    return {f"v{version[0]}", "latest"} if version[2] == FINAL else set()


class Model:
    """Each tag, as the day of the build that it holds."""

    def __init__(self):
        self.tags = {}
        self.releases = {}  # version: day
        self.withdrawn = set()

    def live(self):
        return sorted(set(self.releases) - self.withdrawn)

    def release(self, version, day):
        self.releases[version] = self.tags[f"v{text(version)}"] = day
        for tag in claims(version):
            if version == max(other for other in self.live() if tag in claims(other)):
                self.tags[tag] = day

    def roll_back(self, version):
        self.withdrawn |= {other for other in self.releases
                           if other > version and claims(other) & claims(version)}
        self.tags.update(dict.fromkeys(claims(version), self.releases[version]))

    def nightly(self, day):
        self.tags[nightly(day)] = day
        self.tags["nightly"] = max(day, self.tags.get("nightly", 0))

    def expired(self):
        return [nightly(day) for day in
                sorted(day for tag, day in self.tags.items() if tag.startswith("nightly-"))[:-KEEP]]


class History:
    def __init__(self, vspec, registry, seed):
        self.vspec = vspec
        self.registry = registry
        self.random = random.Random(seed)
        self.model = Model()
        self.builds = {}  # day: the index of its images
        self.nightlies = []
        self.limbo = set()  # expired tags that a killed prune may have got to
        self.log = []

    def stage(self, lane, **labels):
        day = len(self.builds) + 1
        self.builds[day] = build_index(day, lane, **labels)
        for image in self.builds[day].children:
            self.registry.push(f"{STAGE}:{commit(day)}-{image.platform.split('/')[1]}", image)
        return day

    def expected(self):
        images = {tag: {image.platform: image.digest for image in self.builds[day].children}
                  for tag, day in self.model.tags.items()}
        for platform, digest in images.get("latest", {}).items():
            images[f"latest-{platform.split('/')[1]}"] = {platform: digest}
        return {tag: held for tag, held in images.items() if tag not in self.limbo}

    def actual(self):
        return {tag: self.registry.images(f"{APP}:{tag}") for tag in self.registry.tags(APP)
                if not tag.startswith("vspec-") and tag not in self.limbo}

    def kill(self, args, requests):
        at = self.random.randrange(requests)
        self.log.append(f"killed at {at}: {' '.join(args)}")
        run_and_kill(self.vspec, self.registry, "distribution", args, at,
                     answered=self.random.random() < 0.5)

    def run(self, change, *args, status=0):
        """After a kill each tag is as it was or as it will be, and then the command is retried."""
        before = self.expected()
        change()
        if self.random.random() < 0.3:
            self.kill(args, 45)
            after, now = self.expected(), self.actual()
            for tag in {*before, *now}:
                assert now.get(tag) in (before.get(tag), after.get(tag, "none")), (tag, self.log)
        self.log.append(" ".join(args))
        self.vspec(*args, status=status)

    def publish_release(self, version, day):
        refused = version in self.model.withdrawn
        self.run(lambda: refused or self.model.release(version, day), "publish", "--lane",
                 "release", "--version", text(version), "--commit", commit(day),
                 status=1 if refused else 0)

    def publish_nightly(self, day):
        self.run(lambda: self.model.nightly(day), "publish", "--lane", "nightly", "--commit",
                 commit(day))
        self.limbo.discard(nightly(day))

    def release(self):
        """Versions come in any order, so many are backports."""
        version = self.random.choice([
            (major, minor, rc) for major in (1, 2) for minor in range(5) for rc in (1, FINAL, FINAL)
            if (major, minor, rc) not in self.model.releases])
        self.publish_release(
            version, self.stage("release", **{"org.opencontainers.image.version": text(version)}))

    def nightly(self):
        self.nightlies.append(self.stage("nightly"))
        self.publish_nightly(self.nightlies[-1])

    def retry_release(self):
        if self.model.releases:
            self.publish_release(*self.random.choice(sorted(self.model.releases.items())))

    def retry_nightly(self):
        if self.nightlies:
            self.publish_nightly(self.random.choice(self.nightlies))

    def roll_back(self):
        if finals := [version for version in self.model.live() if claims(version)]:
            version = self.random.choice(finals)
            self.run(lambda: self.model.roll_back(version), "rollback", "--lane", "release",
                     "--to", text(version))

    def prune(self):
        self.log.append("prune")
        self.vspec("prune", "--lane", "nightly")
        for tag in self.model.expired():
            del self.model.tags[tag]
        self.limbo.clear()

    def abandoned_prune(self):
        self.limbo.update(self.model.expired())
        self.kill(("prune", "--lane", "nightly"), 4 * len(self.model.tags) + 10)

    def play(self):
        moves = 4 * [self.release] + 3 * [self.nightly] + 2 * [
            self.retry_release, self.retry_nightly, self.roll_back, self.abandoned_prune]
        moves = self.random.sample([*moves, self.prune], len(moves) + 1)
        for move in [self.release, self.release, self.nightly, self.nightly, *moves, self.prune]:
            move()
            assert self.actual() == self.expected(), "\n".join(self.log)
            if move in (self.prune, self.abandoned_prune):
                for tag in self.expected():
                    self.registry.assert_pulls_whole(f"{APP}:{tag}")


@pytest.mark.parametrize("seed", range(int(os.environ.get("VSPEC_HISTORIES", 1))))
def test_random_history(vspec, registry, tmp_path, seed):
    (tmp_path / "app.vspec").write_text(SPEC)
    vspec.redirect(f"distribution+{registry.url}")
    history = History(vspec, registry, seed)
    history.play()
    if history.model.releases:
        vspec("audit")
