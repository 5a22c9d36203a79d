"""The rules, applied to each write as it happens and to each command's result."""

import re
import shlex
from dataclasses import replace

from support.histories.specs import (FINAL, MOVING, NIGHTLY, PINNED, PROMOTE, STAMPED, Facts,
                                     Version)
from support.histories.truth import (ARTIFACT, EARLIER, FOREIGN, OCI, STAY, STRANGER, TAKE,
                                     VSPEC, Build, Held, Run, followed, leading_numbers)

DAY = 86400
PLACEHOLDER = Held(Build("prune's placeholder", ARTIFACT, Facts()))


def parse_version(text):
    found = re.fullmatch(r"v?(\d+(?:\.\d+)*)(?:-?rc(\d+))?", text)
    return found and Version(tuple(map(int, found[1].split("."))),
                             int(found[2]) if found[2] else FINAL)


def tag_of(ref):
    return ref.rpartition(":")[2]


class Judge:
    """Collects `breaches`, as (rule, particulars). It is called on the servers' threads too."""

    def __init__(self, truth, resolve):
        self.truth = truth
        self.resolve = resolve  # from a reference to what it holds
        self.breaches = []
        self._finished = {}  # build: (tags, withdrawn) when its publish last succeeded
        self._deletable = {}  # tag: build, when the last prune started
        self._displaced = {}  # tag: what a placeholder took the place of

    def require(self, condition, rule, particulars):
        if not condition:
            self.breaches.append((rule, particulars))
        return condition

    # Each write

    def on_write(self, run, tag, images):
        truth = self.truth
        if tag.startswith("vspec-"):
            self._mark(run, tag, images)
            return
        # A registry cannot write on a condition, so no run can respect what came after its read.
        blind = run.cannot_see(tag)
        new = images and truth.identify(images)
        change = f"{tag}: {truth.tags.get(tag, 'nothing')} -> {new or 'nothing'}"
        if blind:
            run.written_blind.add(tag)
        elif truth.is_protected(tag, run.spec) and new != replace(truth.tags[tag], kind=None,
                                                                  role=None):
            self.require(False, "a pinned tag changed", change)
        if run.command == "prune":
            self._prune_write(run, tag, images, new, blind)
        elif self.require(new, "a tag was deleted, or given images of no one build", change):
            kind = self._publish_write(run, tag, new, blind, change)
            truth.record(tag, new, kind, run.role)
        run.written.append(tag)

    def on_meddling(self, tag):
        """The same images may now be in other bytes."""
        for tags, _ in self._finished.values():
            tags[tag] = PLACEHOLDER

    def _mark(self, run, tag, images):
        found = re.fullmatch("vspec-withdrawn-(.*)", tag)
        if not found:
            self.require(run.command == "prune", "an unknown mark was written", tag)
            return
        version = parse_version(found[1])
        # Only its name places an unproven image, so that may be withdrawn under any that it has.
        named = any((held.build.version == version and self._contends(run, held.build))
                    or (not held.build.is_stamped and found[1] in name)
                    for name, held in self.truth.tags.items())
        if run.withdraws:
            self.require(images and version == run.version, "another version was withdrawn", tag)
        else:
            self.require(images and run.command == "rollback" and named
                         and (not version or version.padded > run.version.padded),
                         "what is no higher release of the lane was withdrawn", tag)
        if version:
            self.truth.withdrawn.add(version)
            run.marked.add(version)

    def _contends(self, run, build):
        """Where the spec gives two lanes one moving tag, a rollback of either withdraws both's."""
        if build.origin != VSPEC or not build.version:
            return False
        moved = run.spec.claims(run.role, Facts(run.version), MOVING)
        return self.truth.passes_for_own(build, run) or bool(
            set(moved) & set(run.spec.claims(build.role, build.facts, MOVING)))

    def _publish_write(self, run, tag, new, blind, change):
        """Returns the kind of tag."""
        truth, build = self.truth, new.build
        ours = build is run.build or (build.version and (
            truth.passes_for_own(build, run) or self._is_takeover(run, build)))
        if not self.require(ours, "a tag went onto an image that is not the lane's", change):
            return MOVING
        meanings = [run.spec.claims(run.role, (run.build or build).facts).get(tag)]
        if build is not run.build:
            self.require(run.rival or run.withdraws or build.version == run.version,
                         "a tag went onto another run's image without a race", change)
            # A release is judged by its own spec, whose variants and arches can be others.
            # An arch's tag that was added since goes with its index.
            own = build.spec.claims(run.role, build.facts) if build.spec else {}
            index = meanings[0] and own.get(meanings[0].group)
            meanings.append(own.get(tag) or (index and replace(index, arches=meanings[0].arches)))
        meanings = [claim for claim in meanings if claim]
        if not self.require(meanings, "a tag was written that the run does not have", change):
            return MOVING
        self.require(any(claim.variant == new.variant for claim in meanings)
                     or self._is_default_by_name(run, new, meanings[0]),
                     "a tag went onto another variant", change)
        self.require(any(claim.arches == new.arches for claim in meanings)
                     or (tag == meanings[0].group and new.arches == build.spec.arches),
                     "a tag went onto other arches", change)
        kind = meanings[0].kind
        if kind == PINNED:
            self.require(blind or tag not in truth.tags or truth.holder(tag) is build,
                         "a release took a name that was in use", change)
        # Somebody may have put the same images there in other bytes.
        if kind == MOVING and not blind and not truth.has(tag, build, new):
            stance, why = truth.stance(run, build, tag, {tag: meanings[0]})
            self.require(stance != STAY, "a moving tag went back", f"{change}, though {why}")
            self.require(run.rival or not truth.is_withdrawn(build),
                         "a moving tag went onto a withdrawn release", change)
        # A listing that lags may hide the release that held the tag back the last time.
        if build is run.build and build in self._finished and all(
                run.lists(truth.pinned_tags(other)) for other in truth.releases()
                if other.rank > build.rank):
            tags, withdrawn = self._finished[build]
            self.require(tags.get(tag) != truth.tags.get(tag) or withdrawn != truth.withdrawn,
                         "a rerun of a finished release wrote a tag", change)
        return kind

    def _is_takeover(self, run, build):
        """A person who names a version vouches for the unproven image under its pinned tag."""
        if run.withdraws:  # What lies below is the way back, be it unproven.
            return self.truth.may_be_earlier(build) and build.version < run.version
        raced_by_rollback = run.rival and run.rival.command == "rollback"
        return self.truth.may_be_earlier(build) and build.version and build.version == (
            run.rival.version if raced_by_rollback else run.version)

    @staticmethod
    def _is_default_by_name(run, new, claim):
        """A stranger's image has no variant but the one that its name gives it."""
        return new.build.origin in (STRANGER, FOREIGN) and claim.variant == run.spec.default

    # Publish

    def refusal(self, run):
        """(whether the publish must be refused, whether it may be), asked before it starts."""
        truth, build = self.truth, run.build
        if truth.is_withdrawn(build):
            return True, True
        taken = {tag: claim for tag, claim in build.claims().items()
                 if tag in truth.tags and not truth.has(tag, build, claim)}
        must = any(claim.kind == PINNED or (truth.is_protected(tag, run.spec) and not build.version)
                   for tag, claim in taken.items())
        # Where a name belongs to two owners, either may have it.
        may = not build.version and any(
            truth.holder(tag).origin != ARTIFACT
            and (truth.holder(tag).origin != VSPEC or truth.tags[tag].role != run.role)
            for tag in taken if tag not in ("nightly", "main"))
        return must, must or may or bool(parse_version(build.facts.branch.partition("-")[0]))

    def after_publish(self, run, refusal):
        truth, build, (must_fail, may_fail) = self.truth, run.build, refusal
        if run.result.returncode != 0:
            self.require(may_fail or not run.undisturbed, "a sound run failed", build)
            self.require(not (must_fail and run.written) or run.rival,
                         "a refused run wrote tags", run.written)
            return
        # A mark that the listing lacks is looked for only where a tag would change.
        if truth.is_withdrawn(build) and run.listing is not None and not run.written:
            return
        if not self.require(not must_fail, "a run that must be refused succeeded", build):
            return
        claims = build.claims()
        for tag, claim in claims.items():
            if claim.kind != MOVING and not (run.rival and tag in run.rival.written):
                self.require(truth.has(tag, build, claim), "success without its tags", tag)
        if not truth.is_withdrawn(build):
            # What a rival withdrew may have stood when the run decided.
            self._require_taken(run, build, build.claims(MOVING), excused=[
                tag for tag, held in truth.tags.items()
                if run.rival and held.build.version in run.rival.marked])
        if build.version:
            self._finished[build] = (dict(truth.tags), set(truth.withdrawn))

    def _require_taken(self, run, build, claims, excused=()):
        for tag, claim in claims.items():
            if tag not in excused and self.truth.holder(tag) is not build:
                stance, why = self.truth.stance(run, build, tag, claims)
                self.require(stance != TAKE, "a release did not get its moving tag",
                             f"{tag} is due to {build}, and {why}")

    def after_race(self, run):
        """Only releases of one lane settle a race; others are left to the CI system's queue."""
        rival, truth = run.rival, self.truth
        if rival.result.returncode != 0 or run.command != "publish" or rival.role != run.role:
            return
        if rival.command == "rollback":
            # Only a stamped release is handed a tag; otherwise the run can do no more than fail.
            stamped = all(build.origin == VSPEC for build in truth.releases(version=rival.version))
            for tag in set(rival.written) & set(run.written) if stamped else ():
                self.require(not truth.is_withdrawn(truth.holder(tag)),
                             "a race left a tag on a withdrawn release", tag)
        elif rival.build and rival.build.version and run.result.returncode == 0:
            self._require_taken(rival, rival.build, rival.build.claims(MOVING))

    # Promotion and rollback

    def target(self, run):
        """The build that the run must find and accept, if there is one."""
        truth = self.truth
        builds = truth.releases(version=run.version)
        if not builds or run.version in truth.withdrawn:
            return None
        build = builds[-1]
        if build.role != followed(run.role) or not truth.is_whole(build) or (
                build.disowned and build.version not in truth.git_tags) or (
                len(builds) > 1 and builds[0].origin != VSPEC):
            return None
        if truth.is_named_alike(build, run.spec):
            return build
        if run.command != "rollback":
            return None
        if build.has_plan:
            return build
        # Without its plan, a rollback moves the variants that are there and whole.
        grown = replace(build.spec, variants=run.spec.variants)
        return build if truth.is_named_alike(replace(build, spec=grown), run.spec) else None

    def _is_out_of_sight(self, run, build):
        """Only a listing can propose a name with a date or a number, or one of an earlier rule."""
        return not run.lists(self.truth.pinned_tags(build)) and (
            build.spec.names_builds or not self.truth.is_named_alike(build, run.spec))

    def after_pointing(self, run, target):
        if target and self._is_out_of_sight(run, target):
            target = None
        if run.result.returncode != 0:
            self.require(not (target and run.undisturbed), "a sound run failed", target)
            return
        if target and not run.rival:
            own = target.spec.claims(run.role, target.facts, MOVING)
            claims = {tag: claim for tag, claim in
                      run.spec.claims(run.role, target.facts, MOVING).items()
                      if tag in own and claim.variant in target.spec.variants
                      and tag not in run.spec.claims(run.role, target.facts, PINNED)}
            if run.command == "rollback":
                self._require_withdrawn(run, target, claims)
            self._require_taken(run, target, claims)
        self._require_named(run)

    def _require_named(self, run):
        for tag, held in self.truth.tags.items():
            if held.kind != MOVING or held.build.version not in run.marked:
                continue
            claim = run.spec.claims(held.role, held.build.facts).get(tag)
            if claim.kind == MOVING if claim else held.build.has_plan:
                self.require(re.search(rf"(?<![\w.-]){re.escape(tag)}(?![\w-]|\.\w)",
                                       run.result.stderr),
                             "a tag was left on a withdrawn release in silence", tag)

    def _require_withdrawn(self, run, target, claims):
        truth = self.truth
        for build in truth.releases(target.role):
            if build.version <= target.version or build.disowned:
                continue
            holds = any(truth.holder(tag) is build and truth.is_placed(truth.tags[tag], run.spec)
                        and (build.origin == VSPEC or run.lists(truth.pinned_tags(build)))
                        for tag in claims)
            would_retake = run.role != PROMOTE and build.origin == VSPEC \
                and build.spec == run.spec and run.lists(truth.pinned_tags(build)) \
                and set(claims) & set(build.claims(MOVING))
            self.require(truth.is_withdrawn(build) or not (holds or would_retake),
                         "a rollback left a higher release standing", build)

    def after_withdrawal(self, run, before):
        """`before` has the tags as the run found them."""
        truth = self.truth
        for tag in run.written:
            self.require(tag in before and before[tag].build.version == run.version,
                         "a withdrawal moved a tag of another version", tag)
        bad = [build for build in truth.releases(run.role, run.version) if build.origin == VSPEC]
        if run.result.returncode != 0:
            sound = bad and all(self._is_in_sight(run, build) and truth.is_whole(build)
                                for build in truth.releases(run.role))
            self.require(not (sound and run.undisturbed) or self._has_unproven_names(),
                         "a sound run failed", run.version)
            return
        self.require(run.version in truth.withdrawn, "the version was not withdrawn", run.version)
        claims = run.spec.claims(run.role, Facts(run.version), MOVING)
        for tag, claim in claims.items():
            if tag in before and before[tag].build in bad and before[tag].kind == MOVING \
                    and not self.truth.may_be_namesake(run, before[tag], tag):
                heir = self._heir(run, tag, claim)
                holder = truth.holder(tag)
                self.require(not heir or (holder not in bad and holder.version >= heir.version)
                             or (holder in bad and self._is_line_blocked(run, heir)),
                             "a tag did not fall to the highest release", f"{tag}: {heir}")
        self._require_named(run)

    def _is_line_blocked(self, run, heir):
        """Whether what comes before the heir is unproven, or has tags that cannot be found."""
        return any(not held.build.is_stamped and held.build.origin != ARTIFACT
                   and held.kind != MOVING and leading_numbers(tag) >= heir.version.numbers
                   for tag, held in self.truth.tags.items()) or any(
            build.version > heir.version and not self._is_in_sight(run, build)
            and not self.truth.is_withdrawn(build) for build in self.truth.releases())

    def _is_in_sight(self, run, build):
        return build.origin == VSPEC and run.lists(self.truth.pinned_tags(build)) and (
            self.truth.is_named_alike(build, run.spec) or build.has_plan)

    def _heir(self, run, tag, claim):
        """The highest release that certainly can have the tag."""
        heirs = [build for build in self.truth.releases(run.role)
                 if self._is_in_sight(run, build) and self.truth.is_whole(build)
                 and not self.truth.is_withdrawn(build) and build.claims(MOVING).get(tag) == claim
                 and tag in run.spec.claims(run.role, build.facts, MOVING)]
        return heirs[-1] if heirs else None

    # Prune

    def _counted(self, run, certain):
        """{variant, by today's names: {tag: build}} for what `retain` must, or may, count."""
        counted = {}
        for tag, held in {**self.truth.tags, **self._displaced}.items():
            build = held.build
            if build.origin == VSPEC:
                counts = build.role == NIGHTLY and held.kind == STAMPED
            else:
                # An unproven image may expire only if nothing in it contradicts its name, as its
                # base's labels can, and the name is more than a number or a hash.
                doubted = build.disowned or not tag.startswith("nightly-") or (
                    "commit" in run.spec.stamped and f"{OCI}revision" in build.labels)
                counts = build.origin == EARLIER and build.role == NIGHTLY and not (
                    certain and doubted)
            # The lane's date or hash of an earlier template counts once it reads as a number.
            facts = build.facts if certain or not (number := re.match(r"\d+(?=-|$)", tag)) \
                else replace(build.facts, number=number[0])
            if counts and (claim := run.spec.claims(NIGHTLY, facts, STAMPED).get(tag)):
                counted.setdefault(claim.variant, {})[tag] = build
        return counted

    def _is_expired(self, run, build, peers, days_of_grace):
        rule, limit = run.spec.retain
        names = {run.spec.fill(run.spec.stamped, other.facts) for other in peers.values()
                 if other.facts.time > build.facts.time}
        if rule == "builds":
            return len(names) >= limit
        return names and run.time // DAY - build.facts.time // DAY > limit + days_of_grace

    def before_prune(self, run):
        """Decided once, since each deletion changes what is left to count."""
        self._displaced = {tag: held for tag, held in self._displaced.items()
                           if self.truth.holder(tag) is PLACEHOLDER.build}
        self._deletable = self._expired(run, certain=False)
        return self._expired(run, certain=True)

    def _expired(self, run, certain):
        pointed_at = {held.build for held in self.truth.tags.values() if held.kind == MOVING}
        return {tag: build for peers in self._counted(run, certain).values()
                for tag, build in peers.items()
                if self._is_expired(run, build, peers, 0 if certain else -1)
                and not (certain and build in pointed_at)}

    def _prune_write(self, run, tag, images, new, blind):
        truth = self.truth
        old = truth.tags.get(tag)
        if old and old.build is PLACEHOLDER.build:
            self.require(not new or new.build is self._displaced[tag].build,
                         "prune put back another image", tag)
        elif old and not blind and self.require(
                old.role == NIGHTLY and old.kind == STAMPED,
                "a tag that the lane did not write was deleted", f"{tag}: {old}"):
            # A rival may have put an older build under the name before prune read it.
            expired = [self._deletable.get(tag),
                       run.rival and self._expired(run, certain=False).get(tag)]
            self.require(old.build in expired, "a build that `retain` keeps was deleted",
                         f"{tag}: {old}")
        if images is None:
            truth.tags.pop(tag, None)
            self._displaced.pop(tag, None)
        elif new:
            truth.tags[tag] = self._displaced.pop(tag)
        else:
            self._displaced.setdefault(tag, old or PLACEHOLDER)
            truth.tags[tag] = PLACEHOLDER

    def after_prune(self, run, expired):
        if not self.require(run.result.returncode == 0 or not run.undisturbed,
                            "a sound run failed", "prune"):
            return
        # A tag stays if another rule could have written it, as {version} and {branch} can most.
        if run.result.returncode == 0 and run.listing is None and not run.rival \
                and run.spec.stamped.startswith("nightly-") and "branch" not in run.spec.roles:
            left = sorted(set(expired) & set(self.truth.tags))
            self.require(not left, "an expired tag stayed", left)

    def after_image_sweep(self, run, before, manifests):
        """`before` has the tags as the prune found them. Those that stay are checked for all."""
        if run.result.returncode != 0 or not run.undisturbed or run.listing is not None:
            return
        tagged = {(held.build, held.variant, arch)
                  for held in self.truth.tags.values() for arch in held.arches}
        for tag in set(before) - set(self.truth.tags):
            held = before[tag]
            for arch in held.arches:
                self.require((held.build, held.variant, arch) in tagged
                             or held.build.images[held.variant, arch].digest not in manifests,
                             "an expired image stayed", f"{tag}: {held}")

    def after_staging_sweep(self, run, before, swept):
        """`swept` is {staging tag: Held}."""
        for tag, staged in swept.items():
            build, what = staged.build, f"{tag}: {staged}"
            self.require(build.role == NIGHTLY, "another lane's staging was swept", what)
            names = [name for name, held in before.items()
                     if (held.build, held.variant) == (build, staged.variant)
                     and set(staged.arches) <= set(held.arches)]
            self.require(names or run.rival or run.time - build.facts.time > DAY,
                         "the staging of a run under way was swept", what)
            if run.result.returncode == 0 and run.undisturbed and run.listing is None:
                own = run.spec.claims(NIGHTLY, build.facts)
                self.require(not any(name in own and name in self.truth.tags for name in names),
                             "the staging of a kept build was swept", what)

    # Audit

    def after_audit(self, run):
        """Returns the arguments of each rollback that it advises."""
        truth = self.truth
        report = run.result.json
        findings = report.get("findings")
        self.require(not run.written, "audit wrote", run.written)
        live = [build for build in truth.releases(run.role) if not truth.is_withdrawn(build)]
        asked = run.version or (live[-1].version if live else None)
        builds = truth.releases(version=asked) if asked else []
        subject = builds[-1] if builds and builds[-1].origin == VSPEC and run.lists(
            truth.pinned_tags(builds[-1])) and truth.is_named_alike(builds[-1], run.spec) else None
        if findings is None:
            # An interrupted release is lost from sight once a stranger has taken its other names.
            taken = subject and any(truth.holder(tag) not in (None, subject)
                                    for tag in subject.claims(PINNED))
            self.require(not (subject and run.undisturbed) or taken, "a sound run failed", "audit")
            return []
        self.require(bool(findings) == bool(run.result.returncode), "audit's status is wrong", "")
        versions = [parse_version(text) for text in report["versions"]]
        audited = [build for build in truth.builds if build.version in versions and build.version]
        if run.version is None:
            self.require(None not in versions and all(
                any(truth.passes_for_own(build, run) or truth.may_be_earlier(build)
                    for build in audited if build.version == version) for version in versions)
                or self._has_unproven_names(),
                "audit took for a release what is not the lane's", report["versions"])
        # Under an earlier template, an unproven name can read as a version that never was.
        misread = [text for text in report["versions"] if not parse_version(text)]
        for finding in findings:
            self.require(self._may_find(run, audited, finding)
                         or tag_of(finding["ref"]).startswith(tuple(misread)),
                         "audit made a false finding",
                         f"{finding['kind']} {finding['ref']}")
        if subject and not truth.is_withdrawn(subject) and len(builds) == 1:
            if self.require(asked in versions or self._has_unproven_names(),
                            "audit missed the newest release", subject) and asked in versions:
                owed = self._owed(run, subject)
                self.require(findings or not owed, "audit missed a fault", owed)
        return [advice for finding in findings
                if (advice := self._check_advice(run, finding["command"]))]

    def _has_unproven_names(self):
        return any(held.build.origin in (EARLIER, STRANGER) and held.kind != MOVING
                   for held in self.truth.tags.values())

    def _owed(self, run, build):
        """The tags that a rerun of the release would have to write."""
        truth, today = self.truth, run.spec.claims(run.role, build.facts)
        claims = {tag: claim for tag, claim in build.claims().items() if today.get(tag) == claim}
        return [tag for tag, claim in claims.items() if not truth.has(tag, build, claim) and (
            claim.kind == PINNED or (truth.stance(run, build, tag, claims)[0] == TAKE
                                     and self._is_proven(truth.holder(tag))))]

    @staticmethod
    def _is_proven(holder):
        return holder is None or holder.origin == VSPEC

    def _may_find(self, run, audited, finding):
        truth, tag = self.truth, tag_of(finding["ref"])
        # Where nothing better is known, a stranger's unproven image passes for a release.
        present = [build for build in audited if truth.pinned_tags(build) or (
            build.origin == STRANGER and any(held.build is build for held in truth.tags.values()))]
        if not present or any(build.origin not in (VSPEC, EARLIER) or build.disowned
                              for build in present):
            holder = truth.holder(tag)
            return finding["kind"] != "missing-tag" or holder not in present or (
                holder.disowned and holder.version not in truth.git_tags
                and "is not release" in finding["message"])
        # Without its plan, a release can only be held against today's spec.
        misread = any(not build.has_plan and not truth.is_named_alike(build, run.spec)
                      for build in present)
        if misread and (finding["kind"] != "stale-tag" or not all(
                set(run.spec.claims(run.role, build.facts, PINNED)) & set(truth.pinned_tags(build))
                for build in present)):
            return finding["kind"] != "missing-tag" or tag not in truth.tags \
                or truth.holder(tag) not in present
        # Where a name has a date or a number, that of a missing tag can only be made up.
        unfinished = [build for build in present if not truth.is_whole(build)]
        if finding["kind"] == "missing-tag" and tag not in truth.tags and any(
                self._is_out_of_sight(run, build)
                or (build in unfinished and build.spec.names_builds) for build in present):
            return True
        if finding["kind"] == "mixed-commits":
            return len({build.commit for build in present}) > 1 and bool(
                unfinished or len({build.spec.variants for build in present}) > 1)
        if any(tag in build.claims(PINNED) and not truth.has(tag, build, build.claims()[tag])
               for build in present):
            return True
        held = truth.tags.get(tag)
        if held and held.kind == MOVING and held.build.version in truth.withdrawn:
            return True
        # An unproven name keeps an absent tag from every lower release, so it is due to have it.
        if not held and "no stamp" in (finding["mend"] or "") and self._has_unproven_names():
            return True
        if held and finding["kind"] == "missing-platform" and not held.build.has_plan:
            return held.arches != run.spec.arches
        for build in truth.releases():
            if truth.is_withdrawn(build) or not (truth.passes_for_own(build, run)
                                                 or build.origin == EARLIER):
                continue
            # A tag that is there is judged as publish would judge it, by today's rules.
            claims = {**(run.spec.claims(run.role, build.facts, MOVING)
                         if held or not build.has_plan else {}),
                      **(build.spec.claims(run.role, build.facts, MOVING)
                         if build.has_plan else {})}
            if tag in claims and not truth.has(tag, build, claims[tag]) \
                    and truth.stance(run, build, tag, claims)[0] != STAY:
                return True
        return finding["kind"] == "arch-mismatch" and self._is_split(run, tag)

    def _is_split(self, run, tag):
        group = re.sub("-(amd64|arm64)$", "", tag)
        return self.truth.holder(group) is not self.truth.holder(tag)

    def _check_advice(self, run, command):
        """A rollback is returned, to be run; a copy is judged here."""
        words = shlex.split(command or "")
        self.require("--overwrite" not in words, "audit advised to overwrite pinned tags", command)
        if words[:2] == ["vspec", "rollback"]:
            return words[1:]
        if words[:1] == ["skopeo"]:
            source, destination = (word for word in words if word.startswith("docker://"))
            new, tag = self.resolve(source), tag_of(destination)
            rule = "audit advised an unsafe copy"
            self.require(not self.truth.is_protected(tag, run.spec), rule, command)
            if self.require(new and self.truth.passes_for_own(new.build, run)
                            and not self.truth.is_withdrawn(new.build), rule, command):
                claims = {**new.build.claims(), **run.spec.claims(run.role, new.build.facts)}
                asked = Run("rollback", run.role, run.spec)
                self.require(tag in claims and (claims[tag].kind == PINNED or self.truth.stance(
                    asked, new.build, tag, claims)[0] != STAY), rule, command)
        return None

    def after_advised_rollback(self, run, audit):
        seen = [version for version in run.marked if all(
            audit.lists(self.truth.pinned_tags(build))
            for build in self.truth.releases(version=version))]
        self.require(not seen, "audit's advice withdrew a release", seen)
        for tag in run.written:
            self.require(self.truth.holder(tag).origin == VSPEC,
                         "audit's advice moved a tag to an unproven image", tag)
