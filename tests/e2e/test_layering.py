"""The folders include only what docs/architecture.md allows."""
import re

import pytest

from support import ROOT

MAY_INCLUDE = {
    "common": set(),
    "plan": {"common"},
    "grammar": {"common"},
    "compiler": {"common", "grammar", "plan"},
    "runtime": {"common", "plan"},
    "lsp": {"common", "grammar", "plan", "compiler"},
    "cli": {"common", "grammar", "plan", "compiler", "runtime", "lsp"},
}
NETWORK_HEADERS = re.compile(r"#include <(curl/|sys/socket|netdb|netinet/)")
LINUX_ONLY = re.compile(
    r"#include <(linux/|sys/(epoll|inotify|prctl|sendfile|eventfd|signalfd|timerfd)\.h)"
    r"|_GNU_SOURCE|/proc/self|\b(pipe2|accept4|memrchr|strchrnul|execvpe|O_TMPFILE|O_PATH)\b"
)


def sources(folder):
    found = [path for path in (ROOT / folder).rglob("*") if path.suffix in {".c", ".h", ".y", ".l"}]
    assert found
    return [(str(path.relative_to(ROOT)), path.read_text()) for path in found]


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_includes_follow_the_table(folder):
    allowed = MAY_INCLUDE[folder] | {folder}
    assert [
        (name, included)
        for name, text in sources(folder)
        for included in re.findall(r'#include "([^"/]+)/', text)
        if included not in allowed
    ] == []


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_only_the_http_layer_reaches_the_network(folder):
    assert [
        name
        for name, text in sources(folder)
        if NETWORK_HEADERS.search(text) and not name.startswith("runtime/http/")
    ] == []


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_no_call_is_for_linux_alone(folder):
    assert [name for name, text in sources(folder) if LINUX_ONLY.search(text)] == []
