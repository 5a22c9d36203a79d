"""Repositories with a past, for the tests of prune and audit."""

import threading
from contextlib import closing

from support.images import make_image, make_index
from support.proxy import Proxy
from support.server import PATIENCE, RESET
from support.vendors import rfc3339

APP = "registry.test/acme/app"
DAY = 86400
EPOCH = 1767225600  # 2026-01-01
PLATFORMS = ("linux/amd64", "linux/arm64")


def commit(day):
    """Names run against time, so that sorting by name gives the wrong answer."""
    return f"{0xffff - day:04x}" * 10


def nightly(day):
    return f"nightly-{commit(day)}"


def stamps(day, lane="nightly", **more):
    return {"org.opencontainers.image.revision": commit(day),
            "org.opencontainers.image.created": rfc3339(EPOCH + day * DAY),
            "vspec.commit.time": rfc3339(EPOCH + day * DAY - 60), "vspec.lane": lane, **more}


def build(day, platform="linux/amd64", lane="nightly", **more):
    return make_image(platform, stamps(day, lane, **more), ["base", f"day {day}"])


def build_index(day, lane="nightly", **more):
    return make_index([build(day, platform, lane, **more) for platform in PLATFORMS])


def nightly_spec(retain="builds = 1", tags=("nightly-{commit}", "nightly"), image="", top="",
                 lane=""):
    rules = "\n".join(f'  tag "{tag}"' for tag in tags)
    return f"""
project app {{}}
{top}
lane release {{
  on tag {{ patterns = ["v*"] }}
  tag "v{{version}}{{-arch}}{{-variant}}"
}}
lane nightly {{
  on schedule {{ cron = "0 6 * * *" }}
{rules}
  {lane}
  retain {{ {retain} }}
}}
image app {{
  arches = [amd64, arm64]
  publish = "{APP}"
  {image}
}}
"""


def run_and_kill(vspec, registry, kind, args, at, answered):
    """Kills vspec at its request number `at`, from 0; with `answered` that one takes effect.

    Returns False if it ended before that. No later request of the run reaches the registry.
    """
    lock = threading.Lock()
    started = threading.Event()
    count = 0

    def hook(request):
        nonlocal count
        request.body  # Read before the lock is taken.
        with lock:
            count += 1
            if count <= at:
                return proxy.forward(request)
            if count == at + 1:
                if answered:
                    proxy.forward(request)
                assert started.wait(PATIENCE)
                running.process.kill()
            return RESET

    with closing(Proxy(registry)) as proxy:
        proxy.hooks.append(hook)
        running = vspec.start(*args, env={"VSPEC_REDIRECT": f"*={kind}+{proxy.url}"})
        started.set()
        running.wait(status=None)
        with lock:
            return count > at
