"""A project whose every build is from a commit that has its spec and plan, a day after the last."""

from support.evidence import OCI
from support.images import make_image
from support.staging import stage_all
from support.vendors import rfc3339

LATEST = 'tag "latest{-variant}" if not version.prerelease'
SERIES = 'tag "{version.major}.{version.minor}{-variant}" if version.final'
BUILT = 'stage = "reg.test/stage:{image}-{commit}-{arch}{-variant}"'
REUSED = 'inputs = ["content"]  stage = "reg.test/stage:{image}-{inputs}-{arch}{-variant}"'
MAIN = 'lane main { on push { branches = ["main"] }  tag "sha-{commit:7}{-variant}" }'
NEW_YEAR = 1767225600
DAY = 86400


def lane(pinned="{version}", more=LATEST, name="release", on="on tag {}"):
    return f'lane {name} {{ {on}  tag "{pinned}{{-variant}}"  {more} }}'


def image(more="", stage=BUILT, publish='"reg.test/app"', arches="[amd64]"):
    return f"image app {{ arches = {arches}  publish = {publish}  {stage}  {more} }}"


class Timeline:
    def __init__(self, vspec, repo, registry):
        self.vspec, self.repo, self.registry = vspec, repo, registry
        self.time = NEW_YEAR

    def write(self, *blocks, versions="semver"):
        self._spec = "\n".join([f"project app {{ versions = {versions} }}", *blocks, ""])
        self.repo.write({"app.vspec": self._spec, "Dockerfile": "FROM scratch\n"})
        self.vspec("compile")

    def write_as(self, kind, pinned, more=LATEST, versions="semver"):
        """A release lane whose images are "built", "reused" by their inputs, or "promoted"."""
        if kind == "promoted":
            self.write(MAIN, lane(pinned, "from = main  " + more), image(), versions=versions)
        else:
            self.write(lane(pinned, more), image(stage=REUSED if kind == "reused" else BUILT),
                       versions=versions)

    def commit(self, content=None):
        self.time += DAY
        return self.repo.commit({"content": content or str(self.time)}, date=rfc3339(self.time))

    def release(self, version, *args, **options):
        if MAIN not in self._spec:
            return self.build(version, *args, **options)
        self.build(None, "--branch", "main", lane="main")
        self.repo.tag("v" + version)
        return self.vspec("publish", "--lane", "release", "--version", version, "--date",
                          rfc3339(self.time)[:10])

    def build(self, version, *args, lane="release", content=None, commit=None, without=None):
        """`without` is a variant that is not built."""
        commit = commit or self.commit(content)
        self.time += 60
        facts = ["--lane", lane, "--commit", commit, "--date", rfc3339(self.time)[:10], *args,
                 *(["--version", version] if version else [])]
        stage_all(self.registry, self.vspec.json("tags", *facts), salt=str(self.time),
                  labels={OCI + "created": rfc3339(self.time)},
                  only=lambda entry: entry["variant"] != without and not (
                      REUSED in self._spec and self.registry.digest(entry["ref"])))
        return self.vspec("publish", *facts)

    def promote(self, version):
        return self.vspec("publish", "--lane", "promote", "--version", version)

    def rollback(self, *args, lane="release", status=0):
        return self.vspec("rollback", "--lane", lane, *args, status=status)

    def audit(self, lane="release"):
        return self.vspec("audit", "--lane", lane)

    def push(self, *tags, **labels):
        """One image without a stamp, under all these tags."""
        self.registry.push(f"app:{tags[0]}", make_image(labels=labels, layers=[tags[0]]))
        if tags[1:]:
            self.registry.tag(f"app:{tags[0]}", *tags[1:])

    def beside(self, tag):
        """The other tags of its image."""
        digest = self.registry.digest(f"app:{tag}")
        return [other for other in self.registry.tags("app")
                if other != tag and self.registry.digest(f"app:{other}") == digest]
