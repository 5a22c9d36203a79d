"""Who wrote each tag, and what the evidence there demands of a run.

The rules that comments name are those of docs/publishing.md, retention.md and rollback.md.
"""

import re
from dataclasses import dataclass, field, replace
from threading import Event

from support.histories.specs import MOVING, PINNED, PROMOTE, RELEASE, Facts, Spec

OCI = "org.opencontainers.image."

# Where a build comes from.
VSPEC = "vspec"
EARLIER = "the project before vspec"
STRANGER = "a stranger"  # no label says whose it is
FOREIGN = "another project"  # its source label says so
ARTIFACT = "an artifact"

TAKE, STAY, EITHER = "take", "stay", "either"


@dataclass(frozen=True)
class Commit:
    id: str
    position: int  # in the one line of ancestry
    time: int
    spec: Spec
    has_plan: bool


@dataclass(eq=False)
class Build:
    name: str
    origin: str
    facts: Facts
    role: str = None
    spec: Spec = None
    commit: Commit = None
    images: dict = field(default_factory=dict)  # (variant, arch): Image
    labels: dict = field(default_factory=dict)

    def __str__(self):
        return self.name

    @property
    def version(self):
        return self.facts.version

    @property
    def rank(self):
        return (self.version or (), self.commit.position if self.commit else -1, self.facts.time)

    @property
    def is_stamped(self):
        return "vspec.lane" in self.labels

    @property
    def disowned(self):
        """It is the project's, but has its base's source label, which makes it another's."""
        return self.origin == EARLIER and f"{OCI}source" in self.labels

    @property
    def has_plan(self):
        return self.origin == VSPEC and self.commit.has_plan

    def claims(self, kind=None):
        return self.spec.claims(self.role, self.facts, kind)


@dataclass(frozen=True)
class Held:
    """What a tag holds, and as what the lane of `role` wrote it."""

    build: Build
    variant: str = None
    arches: tuple = ()
    kind: str = None
    role: str = None

    def __str__(self):
        return f"{self.build} {self.variant or ''} {','.join(self.arches)}".strip()


@dataclass(eq=False)
class Run:
    command: str
    role: str
    spec: Spec
    build: Build = None  # what a publish has staged
    version: object = None  # what a promotion, rollback or audit is asked for
    withdraws: bool = False  # a rollback that takes back `version` alone
    time: int = 0
    fault: object = None
    listing: set = None  # what a listing that lags shows
    rival: object = None  # the run that came in the middle of this one
    overtaken: set = field(default_factory=set)  # what the rival wrote, and this run has not read
    written: list = field(default_factory=list)
    written_blind: set = field(default_factory=set)
    marked: set = field(default_factory=set)
    started: Event = field(default_factory=Event)  # once `process` is set
    process: object = None
    killed: bool = False
    result: object = None

    @property
    def undisturbed(self):
        return not (self.fault and self.fault.struck)

    def sweeps(self, word):
        return self.command == "prune" and word in self.spec.sweep

    def cannot_see(self, tag):
        """Deleting a manifest reaches tags that only a listing could have told of."""
        return tag in self.overtaken or (self.sweeps("images") and not self.lists([tag]))

    def lists(self, tags):
        return self.listing is None or set(tags) <= self.listing


def leading_numbers(tag):
    found = re.match(r"v?(\d+(\.\d+)*)", tag)
    return tuple(map(int, found[1].split("."))) if found else ()


def followed(role):
    return RELEASE if role == PROMOTE else role


class Truth:
    def __init__(self):
        self.builds = []
        self.tags = {}  # name: Held
        self.withdrawn = set()
        self.git_tags = set()  # their versions
        self._images = {}  # digest: (build, variant, arch)

    def add(self, build):
        self.builds.append(build)
        for (variant, arch), image in build.images.items():
            self._images[image.digest] = (build, variant, arch)
        return build

    def identify(self, digests):
        """None unless they are the images of one variant of one build."""
        found = [self._images.get(digest) for digest in digests]
        if None in found or len({cell[:2] for cell in found}) > 1:
            return None
        return Held(*found[0][:2], tuple(sorted(cell[2] for cell in found)))

    def holder(self, tag):
        return self.tags[tag].build if tag in self.tags else None

    def has(self, tag, build, claim):
        held = self.tags.get(tag)
        return bool(held) and (held.build, held.variant, held.arches) == (
            build, claim.variant, claim.arches)

    def pinned_tags(self, build):
        return {tag: held for tag, held in self.tags.items()
                if held.build is build and held.kind == PINNED}

    def is_whole(self, build):
        return all(self.has(tag, build, claim) for tag, claim in build.claims(PINNED).items())

    def releases(self, role=None, version=None):
        """The builds that have a pinned tag, from the lowest to the highest."""
        return sorted((build for build in self.builds
                       if build.version and role in (None, build.role)
                       and version in (None, build.version) and self.pinned_tags(build)),
                      key=lambda build: build.rank)

    def is_withdrawn(self, build):
        return build.origin in (VSPEC, EARLIER) and build.version in self.withdrawn

    @staticmethod
    def passes_for_own(build, run):
        """The stamp of a lane that the spec does not have counts as that of any lane."""
        return build.origin == VSPEC and (build.role == followed(run.role)
                                          or build.spec.lane(build.role) not in run.spec.lanes)

    def may_be_earlier(self, build):
        """Another project's label tells nothing where others have it, or git has the tag."""
        alike = [other for other in self.builds
                 if not other.is_stamped and f"{OCI}source" in other.labels]
        return build.origin in (EARLIER, STRANGER) or (
            build in alike and (len(alike) > 1 or build.version in self.git_tags))

    @staticmethod
    def is_named_alike(build, spec):
        """Whether `spec` would give the release the pinned tags that it has."""
        return build.claims(PINNED) == spec.claims(build.role, build.facts, PINNED)

    def is_placed(self, held, spec):
        """An unstamped image has the version of the pinned tag that shares its digest."""
        build = held.build
        if build.origin != EARLIER or not build.version or build.disowned:
            return build.origin == VSPEC
        return any(tag in spec.claims(build.role, build.facts, PINNED)
                   and (pinned.variant, pinned.arches) == (held.variant, held.arches)
                   for tag, pinned in self.pinned_tags(build).items())

    def is_protected(self, tag, spec):
        """Nothing tells that an unstamped image's tag is pinned once no rule reads it so."""
        held = self.tags.get(tag)
        if not held or held.kind != PINNED:
            return False
        build = held.build
        return build.origin == VSPEC or (
            not build.disowned and tag in spec.claims(build.role, build.facts, PINNED))

    def stance(self, run, build, tag, claims):
        """(whether `build` must take the moving tag, must leave it or may do either, why)"""
        stance, why = self._stance_alone(run, build, tag, claims[tag])
        # An index and its per-arch tags move or hold together.
        if stance == TAKE and any(
                self._stance_alone(run, build, other, claim)[0] != TAKE
                for other, claim in claims.items() if claim.group == claims[tag].group):
            return EITHER, "a tag of its group may stay"
        return stance, why

    def _stance_alone(self, run, build, tag, claim):
        held = self.tags.get(tag)
        if held and held.kind == PINNED:
            return STAY if self.is_protected(tag, run.spec) else EITHER, "it is pinned"
        if held and (verdict := self._against_holder(run, build, held)):
            return verdict
        if held and self.may_be_namesake(run, held, tag):
            return EITHER, "it may be a pinned tag"
        if build.version and run.role != PROMOTE and run.command != "rollback":
            if verdict := self._against_higher(run, build, tag, claim):
                return verdict
        return TAKE, f"it holds {held or 'nothing'}"

    def may_be_namesake(self, run, held, tag):
        """The series tag 2.1 on the release 2.1: today's rules pin it, or nothing tells more."""
        build = held.build
        if build.version and build.role and tag in run.spec.claims(build.role, build.facts, PINNED):
            return True
        return build.origin == VSPEC and build.version and not build.has_plan \
            and leading_numbers(tag) == build.version.numbers and not (
                self.is_named_alike(build, run.spec) and run.lists(self.pinned_tags(build)))

    def _against_holder(self, run, build, held):
        holder = held.build
        if holder is build or holder.origin == ARTIFACT or self.is_withdrawn(holder):
            return None
        if holder.origin in (STRANGER, FOREIGN) or bool(holder.version) != bool(build.version):
            return EITHER, f"it holds {holder}, which has no place in the lane's order"
        if holder.origin == VSPEC:
            if not holder.version and holder.role != build.role:
                return EITHER, "the spec gives it to two lanes"
            if build.origin != VSPEC and holder.version == build.version:
                return EITHER, "an unstamped build has no commit to be ordered by"
            return (STAY, f"it holds {holder}") if holder.rank > build.rank else None
        if holder.version and holder.version >= build.version:
            certain = holder.version > build.version and self.is_placed(held, run.spec) \
                and run.lists(self.pinned_tags(holder))
            return STAY if certain else EITHER, f"it holds {holder}"
        return None

    def _against_higher(self, run, build, tag, claim):
        """A higher release that the tag does not hold."""
        held = self.tags.get(tag)
        unplaced = not held or not self.is_placed(held, run.spec)
        verdict = None
        for other in self.releases():
            if other.rank <= build.rank or self.is_withdrawn(other) or not (
                    self.passes_for_own(other, run) or (other.origin == EARLIER and unplaced)):
                continue
            if tag not in run.spec.claims(run.role, other.facts, MOVING):
                continue
            pinned = self.pinned_tags(other)
            named = run.spec.claims(run.role, other.facts, PINNED)
            if not any(claim.variant in (pinned[name].variant, name in named
                                         and named[name].variant) for name in pinned):
                continue
            if other.role == run.role and other.spec == run.spec and self.is_whole(other) \
                    and run.lists(pinned) and (other.origin == VSPEC or not (
                        held or other.disowned)):
                return STAY, f"{other} claims it"
            verdict = EITHER, f"{other} may claim it"
        # An unproven image counts only while the tag is absent or its image cannot be placed.
        if unplaced and any(other.build.origin in (EARLIER, STRANGER)
                            and leading_numbers(name) >= build.version.numbers
                            for name, other in self.tags.items() if other.kind != MOVING):
            return EITHER, "an unproven tag reads as a higher version"
        return verdict

    def record(self, tag, held, kind=None, role=None):
        self.tags[tag] = replace(held, kind=kind, role=role)
