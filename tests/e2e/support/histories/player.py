"""Plays one random history."""

import json
import random
from contextlib import ExitStack, closing
from dataclasses import replace

from support.histories.hub import BARE_404, LOGIN_PAGE, TAG, Door, Fault, Hub
from support.histories.judge import DAY, Judge, parse_version
from support.histories.specs import (BRANCH, LTS, MOVING, NIGHTLY, NUMBERINGS, PINNED, PROMOTE,
                                     RELEASE, REPOSITORY, SOURCE, SWEEPS, Facts, Version,
                                     edited_spec, first_spec)
from support.histories.truth import (ARTIFACT, EARLIER, FOREIGN, OCI, STRANGER, VSPEC, Build,
                                     Commit, Held, Run, Truth)
from support.images import OCI_MANIFEST, Image, descriptor, make_image, make_index
from support.proxy import registry_error
from support.releases import Layouts
from support.server import PATIENCE, RESET
from support.vendors import rfc3339

STEPS = 30
START = 1791936000  # 2026-10-14: from here on, a dotted date has no leading zero for two weeks
BASE_LABELS = {f"{OCI}version": "24.04", f"{OCI}created": "2024-04-25T00:00:00Z",
               f"{OCI}revision": "ba5e" * 10}
OTHER_SOURCE = {f"{OCI}source": "https://git.test/other/thing"}


class Breach(AssertionError):
    pass


def make_chart(name):
    config = json.dumps({"name": name}).encode()
    manifest = json.dumps({
        "schemaVersion": 2, "mediaType": OCI_MANIFEST, "layers": [],
        "config": descriptor("application/vnd.cncf.helm.config.v1+json", config)}).encode()
    return Image(OCI_MANIFEST, manifest, [config])


class History:
    def __init__(self, seed, vspec, repo, folder):
        self.seed = seed
        self.random = random.Random(seed)
        self.vspec = vspec
        self.repo = repo
        self.folder = folder
        self.truth = Truth()
        self.judge = Judge(self.truth, self._resolve)
        self.numbering = self.random.choice(NUMBERINGS)
        self.spec = replace(first_spec(self.random, self.numbering),
                            sweep=SWEEPS[seed % len(SWEEPS)])
        self.plan_odds = self.random.choice([0, 0.5, 1, 1])
        self.now = START
        self.commits = []
        self.listings = [set()]  # the names of the tags before each step
        self.log = []
        self._plans = {}
        self._staged = {}  # build: Layouts
        self._staging_tags = {}  # name: Held, as if all builds shared one repository
        self._depth = 0  # 1 while a rival runs

    def play(self):
        with ExitStack() as stack:
            self.hub = stack.enter_context(closing(Hub(self.random.random() < 0.6)))
            self.doors = [stack.enter_context(closing(Door(self.hub, self.judge.on_write)))
                          for _ in range(2)]
            self.log.append(self.spec.text())
            if self.random.random() < 0.5:
                self.inherit()
            self.commit()
            for build in self.truth.releases() if self.random.random() < 0.5 else ():
                self.tag_in_git(build.version)
            steps = {self.release: 9, self.build_again: 2, self.nightly: 6, self.branch: 2,
                     self.rerun: 5, self.promote: 3, self.roll_back: 3, self.withdraw: 2,
                     self.prune: 3, self.audit: 5, self.edit_spec: 3, self.intrude: 3,
                     self.meddle: 1}
            for step in [*self.random.choices(list(steps), steps.values(), k=STEPS),
                         self.prune, self.audit]:
                self.listings.append(set(self.hub.contents.tags))
                self.now += self.random.choice([60, 3600, 3600, DAY])
                step()
                self.check()

    def check(self):
        for tag, digest in self.hub.contents.tags.items():
            self.judge.require(self.hub.is_whole(digest), "a tag lost its content", tag)
        if self.judge.breaches:
            tags = [f"  {tag}: {held}" for tag, held in sorted(self.truth.tags.items())]
            raise Breach("\n".join([
                *(f"seed {self.seed}: {rule}: {what}" for rule, what in self.judge.breaches),
                "", *self.log, "", "The tags:", *tags, "", str(self.last_result)]))

    # Builds

    def commit(self):
        """Some commits share their second with the one before."""
        if self.spec not in self._plans:
            self.repo.write({"app.vspec": self.spec.text()})
            self.vspec("compile")
            self._plans[self.spec] = (self.repo.path / "app.plan.yaml").read_text()
        has_plan = self.random.random() < self.plan_odds
        self.check_out(self.spec, has_plan)
        if not has_plan and self.random.random() < 0.6:  # The spec could stand in for its plan.
            (self.repo.path / "app.vspec").unlink()
        same_second = self.commits and self.random.random() < 0.2
        time = self.commits[-1].time if same_second else self.now - 30
        self.commits.append(Commit(self.repo.commit(date=rfc3339(time)), len(self.commits), time,
                                   self.spec, has_plan))
        return self.commits[-1]

    def check_out(self, spec, with_plan):
        (self.repo.path / "app.plan.yaml").unlink(missing_ok=True)
        self.repo.write({"app.vspec": spec.text(),
                         **({"app.plan.yaml": self._plans[spec]} if with_plan else {})})

    def make(self, origin, what, labels, facts, spec=None, **more):
        name = f"#{len(self.truth.builds)} {what}" + f" of {origin}" * (origin != VSPEC)
        cells = [(variant, arch) for variant in spec.variants for arch in spec.arches] if spec \
            else [(None, "amd64")]
        images = {(variant, arch): make_chart(name) if origin == ARTIFACT else make_image(
            f"linux/{arch}", {**labels, "is": f"{name} {variant}"}, created=rfc3339(facts.time))
            for variant, arch in cells}
        return self.truth.add(Build(name, origin, facts, spec=spec, images=images, labels=labels,
                                    **more))

    def stamps(self, role, commit, facts):
        version = facts.version.spelled(commit.spec.scheme) if facts.version else ""
        return {f"{OCI}revision": commit.id, f"{OCI}source": SOURCE, f"{OCI}version": version,
                f"{OCI}created": rfc3339(facts.time), "vspec.lane": commit.spec.lane(role),
                "vspec.commit.time": rfc3339(commit.time)}

    def build(self, role, commit, version=None, branch=""):
        self.now += 1
        facts = Facts(version, commit.id, self.now, len(self.truth.builds) + 1, branch)
        what = f"{role} {version.spelled() if version else branch}".strip()
        build = self.make(VSPEC, f"{what} at c{commit.position}", self.stamps(role, commit, facts),
                          facts, commit.spec, role=role, commit=commit)
        staging = self._staged[build] = Layouts(self.folder / str(facts.number))
        for (variant, arch), image in build.images.items():
            tag = f"{commit.id}-{variant}-{arch}"
            staging.push(f"stage.test/app:{tag}", image)
            self._staging_tags[tag] = Held(build, variant, (arch,))
        return build

    def some_version(self):
        """Versions come in any order, so many are backports."""
        if self.numbering.name == "calendar":
            day = self.now + DAY * self.random.randint(-3, 1)
            return parse_version(Facts(time=day).date("%Y.%m.%d"))
        numbers = (self.random.randint(1, 2), self.random.randrange(4), self.random.randrange(3))
        if self.numbering.name == "no trailing zero" and numbers[2] == 0:
            numbers = numbers[:2]
        return Version(numbers, self.random.choice(self.numbering.candidates))

    def new_release(self, role=None):
        known = {build.version for build in self.truth.builds if build.version
                 and (build.origin == VSPEC or not build.version.final)}
        for _ in range(20):
            version = self.some_version()
            if version not in known and role in (None, self.spec.role_of(version)):
                commit = self.commit()
                self.tag_in_git(version)
                return self.build(self.spec.role_of(version), commit, version)
        return None

    def tag_in_git(self, version):
        self.repo.git("tag", "--force", f"v{version.spelled(self.spec.scheme)}")
        self.truth.git_tags.add(version)

    # What others do

    def push(self, tag, build, variant=None, arches=("amd64",), kind=None, role=None):
        images = [build.images[variant, arch] for arch in arches]
        self.hub.push(f"hub.test/{REPOSITORY}:{tag}",
                      make_index(images) if len(images) > 1 else images[0])
        self.truth.record(tag, Held(build, variant, arches), kind, role)

    def inherit(self):
        """The repository has releases and nightlies from before vspec."""
        labels = self.random.choice([{}, BASE_LABELS, BASE_LABELS, {**BASE_LABELS, **OTHER_SOURCE}])
        self.now -= 4 * DAY
        versions = sorted({self.some_version() for _ in range(self.random.randint(1, 3))})
        with_moving = self.random.random() < 0.8
        for version in [*versions, None, None, None]:
            self.now += DAY // 2
            role = self.spec.role_of(version) if version else NIGHTLY
            facts = Facts(version, self.random.randbytes(20).hex(), self.now,
                          len(self.truth.builds) + 1)
            build = self.make(EARLIER, version.spelled() if version else role, labels, facts,
                              self.spec, role=role)
            claims = {tag: claim for tag, claim in build.claims().items()
                      if (with_moving or claim.kind != MOVING)
                      and (tag not in self.truth.tags or self.truth.tags[tag].kind != PINNED)}
            for tag, claim in claims.items():
                self.push(tag, build, claim.variant, claim.arches, claim.kind, role)
            self.log.append(f"{build}, labelled {sorted(labels)}: {' '.join(claims)}")
        self.now = START
        self.listings = [set(self.hub.contents.tags)]

    def intrude(self):
        """Another tool writes under a name that one of the spec's rules could have."""
        origin = self.random.choice([STRANGER, FOREIGN, FOREIGN, ARTIFACT])
        version = self.random.choice([self.some_version(), Version((2021, 12, 14))])
        facts = Facts(version, self.random.randbytes(20).hex(),
                      self.now - DAY * self.random.randrange(9), self.random.randint(1, 30))
        template = self.random.choice([self.spec.pinned, self.spec.stamped])
        tag = self.spec.fill(template, facts)
        # Nothing could tell a stranger's image under such a name from a nightly before vspec.
        if tag in self.truth.tags or (origin == STRANGER and template != self.spec.pinned
                                      and not tag.isalnum()):
            return
        labels = self.random.choice([{}, {} if origin == ARTIFACT else BASE_LABELS])
        if origin == FOREIGN:  # It may use vspec too, or be built on one of our images.
            role = RELEASE if template == self.spec.pinned else NIGHTLY
            theirs = self.stamps(role, replace(self.commits[-1], id=facts.commit), facts)
            ours = [self.stamps(base.role, base.commit, base.facts) for base in self._staged
                    if base.version != version]
            labels = {**self.random.choice([labels, theirs, *ours[-1:]]), **OTHER_SOURCE}
        named = version if template == self.spec.pinned else parse_version(tag)
        build = self.make(origin, tag, labels, replace(facts, version=named))
        self.push(tag, build)
        self.log.append(f"{build}, labelled {sorted(labels)}")

    def meddle(self):
        """Somebody deletes a moving tag, or points it at another release, by hand."""
        if not (releases := [build for build in self.truth.releases() if build.origin == VSPEC
                             and self.truth.is_whole(build) and build.claims(MOVING)]):
            return
        build = self.random.choice(releases)
        tag, claim = self.random.choice(list(build.claims(MOVING).items()))
        if tag not in self.truth.tags or self.truth.tags[tag].kind != MOVING:
            return
        if self.truth.holder(tag) is build:
            del self.truth.tags[tag], self.hub.contents.tags[tag]
        else:
            self.push(tag, build, claim.variant, claim.arches, MOVING, build.role)
        self.judge.on_meddling(tag)
        self.log.append(f"by hand, {tag}: {self.truth.tags.get(tag, 'deleted')}")

    def edit_spec(self):
        field, self.spec = edited_spec(self.random, self.numbering, self.spec)
        self.log.append(f"the spec's {field}: {getattr(self.spec, field)}")
        self.commit()

    # Runs

    def disturb(self, run, rivals):
        """Gives about half of the runs a lagging listing, a fault, a kill or a rival."""
        choose, count = self.random.choice, self.random.randrange
        if self._depth or self.random.random() < 0.5:
            return
        moment = choose([("PUT|DELETE", TAG, count(3)), ("PUT|DELETE", TAG, count(8)),
                         (None, None, count(25))])
        what = choose(["lag", "lag", "404", "200", "503", "kill", "kill", "race", "race"])
        if what == "lag":
            run.listing = choose(self.listings[-4:])
        elif what == "404":
            run.fault = Fault("bare 404s", "GET|HEAD", TAG, lambda serve: BARE_404, count(4),
                              choose([1, 2, 8, float("inf")]))
        elif what == "200":
            run.fault = Fault("false 200s", choose(["PUT", "PUT", "GET|HEAD", "DELETE"]),
                              "/manifests/", lambda serve: LOGIN_PAGE, count(6),
                              choose([1, float("inf")]))
        elif what == "503":
            served = choose([False, True])
            run.fault = Fault("a 503" + " after the fact" * served, *moment[:2], lambda serve: (
                served and serve(), registry_error(503))[1], moment[2])
        elif what == "kill" and run.command != "audit":
            served = choose([False, True])
            run.fault = Fault("a kill" + " after the fact" * served, *moment[:2],
                              lambda serve: self._kill(run, served and serve), moment[2])
        elif what == "race" and rivals:
            rival, refused = choose(rivals), choose([False, True])
            run.fault = Fault("a rival" + " and a 503" * refused, *moment[:2],
                              lambda serve: self._race(run, rival, not refused and serve),
                              moment[2])

    def _kill(self, run, serve):
        if serve:
            serve()
        run.killed = True
        assert run.started.wait(PATIENCE)
        run.process.kill()
        return RESET

    def _race(self, run, step, serve):
        self._depth = 1
        if rival := step():
            run.rival = rival
            run.overtaken.update(rival.written)
        self._depth = 0
        return serve() if serve else registry_error(503)

    def execute(self, run, args, commit=None, rivals=(), calm=False, staging=None):
        commit = commit or self.commits[-1]
        self.check_out(run.spec, commit.has_plan)
        run.time = self.now
        if not calm:
            self.disturb(run, rivals)
        note = f" [unlisted: {' '.join(sorted(set(self.truth.tags) - run.listing))}]" \
            if run.listing is not None else ""
        if fault := run.fault:
            note = f" [{fault.name} at {fault.method or 'request'} {fault.skip} x{fault.times}]"
        line = len(self.log)
        self.log.append("    " * self._depth + f"{' '.join(map(str, args))}{note}")
        door = self.doors[self._depth]
        door.run = run
        staging = staging or self._staged.get(run.build)
        to_staging = f"stage.test={staging.url}," if staging else ""
        running = self.vspec.start(*args, "--json", env={
            "VSPEC_REDIRECT": f"{to_staging}hub.test=distribution+{door.url}",
            "VSPEC_RETRY_DELAY_MS": 1})
        run.process = running.process
        run.started.set()
        self.last_result = run.result = running.wait(status=None)
        with door.turn:
            door.run = None
        door.requests.clear()
        self.judge.require(run.killed or run.result.returncode in (0, 1), "vspec broke down", "")
        self.log[line] += (f"{f'  ({run.build}, plan: {commit.has_plan})' * bool(run.build)}"
                           f" => {run.result.returncode} {' '.join(run.written)}"
                           + "".join(f" withdrawn:{v.spelled()}" for v in sorted(run.marked)))
        return run

    def publish(self, build, rivals=()):
        if not build:
            return None
        run, facts = Run("publish", build.role, build.spec, build), build.facts
        args = ["publish", "--lane", build.spec.lane(build.role), "--commit", facts.commit,
                "--date", facts.date(), "--build-number", facts.number]
        if facts.version:
            args += ["--version", facts.version.spelled(build.spec.scheme)]
        if facts.branch:
            args += ["--branch", facts.branch]
        refusal = self.judge.refusal(run)
        self.execute(run, args, build.commit, rivals)
        self.judge.after_publish(run, refusal)
        if run.rival:
            self.judge.after_race(run)
        return run

    def release(self):
        build = self.new_release()
        return self.publish(build, [
            lambda: self.publish(self.new_release(build.role)),
            lambda: self.publish(self.new_release(build.role)),
            lambda: self.publish(self.new_release()), lambda: self.roll_back(build.role)])

    def build_again(self):
        """Another build of a version: at a new commit, or at one that it had."""
        if builds := [build for build in self.truth.releases() if build.origin == VSPEC]:
            old = self.random.choice(builds)
            anew = self.random.random() < 0.5 and self.can_name(old)
            commit = self.commit() if anew else old.commit
            self.publish(self.build(old.role, commit, old.version))

    def nightly(self):
        commit = self.commit() if self.random.random() < 0.7 else self.random.choice(self.commits)
        return self.publish(self.build(NIGHTLY, commit), [self.nightly, self.prune])

    def branch(self):
        if BRANCH in self.spec.roles:
            names = [tag for tag, held in self.truth.tags.items() if held.kind == PINNED
                     and tag.count(".") == 2 and held.variant == self.spec.default]
            name = self.random.choice(["main", *self.random.sample(names, min(len(names), 2))])
            self.publish(self.build(BRANCH, self.commit(), branch=name))

    def rerun(self):
        """A job runs again with its own commit, spec and images. The last ones are likeliest."""
        if builds := list(self._staged):
            return self.publish(self.random.choice(self.random.choice([builds, builds[-2:]])))
        return None

    def can_name(self, build):
        """After a change of scheme, 1.0.0-rc9 and 1.0.0rc9 are two names, and so two releases."""
        version = build.version
        if not version or len(version.numbers) < 2 + (self.spec.scheme == "semver"):
            return False
        return not build.spec or version.spelled(build.spec.scheme) == version.spelled(
            self.spec.scheme)

    def some_target(self, role):
        """Mostly a release of the lane, and otherwise whatever has a version's name."""
        builds = self.truth.releases(role) if self.random.random() < 0.85 else [
            held.build for held in self.truth.tags.values()]
        versions = sorted({build.version for build in builds if self.can_name(build)})
        return self.random.choice(versions) if versions else None

    def point(self, command, role, version, args, **options):
        run = Run(command, role, self.spec, version=version)
        target = self.judge.target(run)
        self.execute(run, args, **options)
        self.judge.after_pointing(run, target)
        return run

    def promote(self):
        if PROMOTE in self.spec.roles and (version := self.some_target(RELEASE)):
            self.point("publish", PROMOTE, version, [
                "publish", "--lane", PROMOTE, "--version", version.spelled(self.spec.scheme)])

    def roll_back(self, role=None):
        role = role or self.random.choice(
            [RELEASE, *(role for role in self.spec.roles if role in (RELEASE, LTS, PROMOTE))])
        version = self.some_target(RELEASE if role == PROMOTE else role)
        if not version or not self.spec.claims(role, Facts(version), MOVING):
            return None
        return self.point("rollback", role, version, [
            "rollback", "--lane", self.spec.lane(role), "--to", version.spelled(self.spec.scheme)],
            rivals=[self.release])

    def withdraw(self):
        """Mostly what a moving tag holds."""
        role = self.random.choice([role for role in self.spec.roles if role in (RELEASE, LTS)])
        held = sorted({held.build.version for held in self.truth.tags.values()
                       if held.kind == MOVING and held.role == role and self.can_name(held.build)})
        version = self.random.choice(held) if held and self.random.random() < 0.7 \
            else self.some_target(role)
        if version:
            run = Run("rollback", role, self.spec, version=version, withdraws=True)
            before = dict(self.truth.tags)
            self.execute(run, ["rollback", "--lane", self.spec.lane(role), "--withdraw",
                               version.spelled(self.spec.scheme)])
            self.judge.after_withdrawal(run, before)

    def prune(self):
        run = Run("prune", NIGHTLY, self.spec, time=self.now)
        expired = self.judge.before_prune(run)
        before, staged = dict(self.truth.tags), dict(self._staging_tags)
        staging = self._lay_out(staged) if run.sweeps("staging") and staged else None
        self.execute(run, ["prune", "--lane", self.spec.lane(NIGHTLY), "--date",
                           Facts(time=self.now).date()], rivals=[self.nightly, self.rerun],
                     staging=staging or Layouts(self.folder / "empty"))
        self.judge.after_prune(run, expired)
        if run.sweeps("images"):
            self.judge.after_image_sweep(run, before, self.hub.contents.manifests)
            self._drop_unseen_victims(run)
        if staging:
            left = staging.tags("stage.test/app")
            swept = {tag: held for tag, held in staged.items() if tag not in left}
            self.judge.after_staging_sweep(run, before, swept)
            self._staging_tags = {tag: held for tag, held in self._staging_tags.items()
                                  if swept.get(tag) != held}
        return run

    def _lay_out(self, staged):
        staging = Layouts(self.folder / f"prune-{len(self.log)}")
        for tag, held in staged.items():
            staging.push(f"stage.test/app:{tag}", held.build.images[held.variant, held.arches[0]])
        return staging

    def _drop_unseen_victims(self, run):
        """A registry has no lock, so a tag that came too late to be seen may lose its images."""
        for tag, digest in list(self.hub.contents.tags.items()):
            if run.cannot_see(tag) and not self.hub.is_whole(digest):
                del self.truth.tags[tag], self.hub.contents.tags[tag]

    def audit(self):
        role = self.random.choice([role for role in self.spec.roles if role in (RELEASE, LTS)])
        releases = list(filter(self.can_name, self.truth.releases(role)))
        if not releases:
            return
        version = self.random.choice([None, self.random.choice(releases).version])
        run = Run("audit", role, self.spec, version=version)
        self.execute(run, ["audit", "--lane", self.spec.lane(role),
                           *(["--version", version.spelled(self.spec.scheme)] if version else [])])
        advice = self.judge.after_audit(run)
        self.check()
        for args in advice[:1]:
            advised = Run("rollback", role, self.spec,
                          version=parse_version(args[args.index("--to") + 1]))
            self.judge.after_advised_rollback(self.execute(advised, args, calm=True), run)

    def _resolve(self, ref):
        name = ref.rpartition("@")[2] if "@" in ref else ref.rpartition(":")[2]
        return self.truth.identify(self.hub.images(self.hub.contents.tags.get(name, name)))
