"""Steps of short histories, for the tests of what decides a tag."""

from support.images import make_image
from support.releases import APP, commit_of
from support.server import Response
from support.staging import stage_all

OCI = "org.opencontainers.image."
REL = 'tag "{version}"  tag "latest" if version.final'


def release(app, version, *args, lane="release", repo=None, status=0, labels=None, commit=None):
    """With `repo`, from a commit that has the plan."""
    if repo:
        app.vspec("compile")
    commit = repo.commit() if repo else commit or commit_of(version or lane)
    facts = [*app.facts(version, commit, lane), *args]
    stage_all(app.staging, app.vspec.json("tags", *facts), labels=labels)
    return app.vspec("publish", *facts, "--json", status=status)


def push(app, *tags, **labels):
    """One image without a stamp, under all these tags."""
    app.registry.push(f"{APP}:{tags[0]}", make_image(labels=labels, layers=[tags[0]]))
    if tags[1:]:
        app.registry.tag(f"{APP}:{tags[0]}", *tags[1:])


def findings(app, *args, status=0):
    return app.vspec("audit", app.path, "--json", *args, status=status).json["findings"]


def freeze_listing(app, proxy):
    proxy.on("GET", "/tags/list", Response(200, {"tags": app.registry.tags(APP)}))


def with_one_arch(app):
    """One arch and the lane REL, unless a test says otherwise."""
    write = app.write
    app.write = lambda tags=REL, arches="[amd64]", **rest: write(tags, arches, **rest)
    app.write()
    return app
