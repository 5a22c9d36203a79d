"""However an editor saved a spec, it compiles to the same files."""

import pytest

SPEC = '''\
# Größe: 日本語 🚀
github {}
buildkite {}
gate ship { prompt = "Veröffentlichen? 🚀" }
lane release {
  on manual {}
  publish_gate = ship
  tag "{version}"
}
image web {
  publish = "ghcr.io/acme/web"
  before  = """
    echo one
    echo two
    """
}
'''

SAVED = {
    "crlf": SPEC.replace("\n", "\r\n").encode(),
    "mixed line ends": SPEC.replace("{\n", "{\r\n").encode(),
    "byte-order mark": SPEC.encode("utf-8-sig"),
    "utf-16": SPEC.replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big-endian": ("\ufeff" + SPEC).encode("utf-16-be"),
    "tabs": SPEC.replace("  ", "\t").encode(),
    "no final newline": SPEC.rstrip().encode(),
}


def generated(vspec, folder, content):
    folder.mkdir()
    (folder / "a.vspec").write_bytes(content)
    vspec("compile", folder / "a.vspec")
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*.y*ml")}


@pytest.mark.parametrize("way", SAVED)
def test_the_generated_files_are_the_same(vspec, tmp_path, way):
    clean = generated(vspec, tmp_path / "clean", SPEC.encode())
    assert len(clean) == 3 and "Veröffentlichen?".encode() in clean["a.plan.yaml"]
    assert generated(vspec, tmp_path / "my pröject", SAVED[way]) == clean


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_an_encoding_without_a_mark_is_refused_and_not_guessed(vspec, tmp_path, encoding):
    (tmp_path / "a.vspec").write_bytes(SPEC.encode(encoding, errors="ignore"))
    assert "save it as UTF-8" in vspec("check", status=1).stderr
