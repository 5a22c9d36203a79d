"""The same release as each client publishes it. Each function gives an argument vector."""

import shlex

from support.client import split_ref, without_host


def vspec(release, program, source, destination):
    return [program, "publish", *release.facts, "--redirect", f"public.ecr.aws={source.url}",
            "--redirect", f"docker.io={destination.url}"]


def _all_at_once(program, commands):
    lines = " ".join(shlex.quote(command) for command in commands)
    return f"printf '%s\\n' {lines} | xargs -P24 -L1 {shlex.quote(program)}"


def crane(release, program, source, destination):
    """Every image is copied to one of its tags; then every other tag is made from those."""
    copies, rest, first_tag = [], [], {}
    for entry in sorted(release.published, key=lambda entry: len(entry["platforms"])):
        target = f"{destination.host}/{without_host(entry['ref'])}"
        cells = release.cells(entry)
        if len(cells) > 1:
            parts = " ".join(f"-m {first_tag[cell]}" for cell in cells)
            rest.append(f"index append {parts} -t {target}")
        elif cells[0] in first_tag:
            rest.append(f"tag {first_tag[cells[0]]} {split_ref(entry['ref'])[1]}")
        else:
            first_tag[cells[0]] = target
            copies.append(f"copy -j 2 {source.host}/{release.staged_ref(cells)} {target}")
    return ["sh", "-ec", f"{_all_at_once(program, copies)}\n{_all_at_once(program, rest)}"]


def skopeo(release, program, source, destination):
    """One copy for each tag, in turn."""
    commands = [
        shlex.join([program, "--insecure-policy", "copy", "--quiet", "--all", "--preserve-digests",
                    "--src-tls-verify=false", "--dest-tls-verify=false",
                    f"docker://{source.host}/{release.staged_ref(release.cells(entry))}",
                    f"docker://{destination.host}/{without_host(entry['ref'])}"])
        for entry in release.published]
    return ["sh", "-ec", "\n".join(commands)]


CLIENTS = {"vspec": vspec, "crane": crane, "skopeo": skopeo}
