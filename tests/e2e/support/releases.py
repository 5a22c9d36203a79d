"""A spec with a staging registry and a destination, for tests of publishing."""

import hashlib

from support.staging import stage_all

APP = "hub.test/team/app"

SPEC = """\
project app {{ versions = {versions} }}
lane release {{
  on manual {{}}
  {tags}
}}
image app {{
  arches = {arches}
  stage = "stage.test/staging/app:{{commit}}-{{arch}}{{-variant}}"
  publish = {publish}
  {image}
}}
{more}
"""

TAGS = 'tag "v{version}{-arch}{-variant}"  tag "latest{-arch}{-variant}" if version.final'


def commit_of(name):
    return hashlib.sha1(name.encode()).hexdigest()


def outcomes(report):
    """{tag: outcome}"""
    return {tag["ref"].rpartition(":")[2]: tag["outcome"] for tag in report["tags"]}


def written_tags(proxy):
    """The tags that a proxy saw written, in their order."""
    return [request.path.rpartition("/")[2]
            for request in proxy.seen("PUT", "/manifests/(?!sha256:)")]


class App:
    """Each version has a commit of its own, unless a test gives another."""

    def __init__(self, vspec, staging, registry):
        self.vspec = vspec
        self.staging = staging
        self.registry = registry
        self.path = vspec.cwd / "app.vspec"
        self.write()

    def write(self, tags=TAGS, arches="[amd64, arm64]", publish=f'"{APP}"', image="", more="",
              versions="semver"):
        self.path.write_text(SPEC.format(tags=tags, arches=arches, publish=publish, image=image,
                                         more=more, versions=versions))

    def facts(self, version, commit=None, lane="release"):
        return [self.path, "--lane", lane, "--commit", commit or commit_of(version),
                *(["--version", version] if version else [])]

    def stage(self, version, commit=None, lane="release", **options):
        """Takes stage_all's options, and returns what it does."""
        tags = self.vspec.json("tags", *self.facts(version, commit, lane))
        return stage_all(self.staging, tags, **options)

    def publish(self, version, *args, commit=None, lane="release", **options):
        return self.vspec("publish", *self.facts(version, commit, lane), "--json", *args, **options)

    def start(self, version, *args, commit=None, lane="release"):
        return self.vspec.start("publish", *self.facts(version, commit, lane), "--json", *args)

    def release(self, version, *args, **options):
        """Stages and publishes, and returns the report."""
        self.stage(version, **options)
        return self.publish(version, *args).json

    def rollback(self, version, *args, **options):
        return self.vspec("rollback", self.path, "--to", version, "--json", *args, **options)

    def digest(self, tag):
        return self.registry.digest(f"{APP}:{tag}")

    def assert_same(self, tag, other):
        assert self.digest(tag) == self.digest(other) is not None
