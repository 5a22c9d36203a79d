"""`vspec fmt`. The layout itself is tested in tests/unit/test_format.c."""

import re

import pytest

from support import ROOT

SPECS = sorted([*ROOT.glob("specs/*/[!.]*.vspec"), *ROOT.glob("examples/*/[!.]*.vspec")])
UNTIDY = "# é\ngate a{prompt='x'}\nlane b {\n\tflag=B # why\n}"
TIDY = "# é\ngate a { prompt = 'x' }\nlane b {\n  flag = B  # why\n}\n"


def test_the_specs_of_this_repository_are_formatted(vspec):
    assert len(SPECS) >= 3
    vspec("fmt", "--check", *SPECS)


def test_a_spec_stripped_of_its_layout_gets_it_back(vspec, tmp_path):
    original = (ROOT / "specs/vllm-ascend/vllm-ascend.vspec").read_text()
    stripped = re.sub(r" +", " ", re.sub(r"(?m)^ +", "", original)).replace(" = ", "=")
    (tmp_path / "a.vspec").write_text(stripped)
    vspec("fmt")
    assert (tmp_path / "a.vspec").read_text() == original


def test_check_names_the_place_and_writes_nothing(vspec, tmp_path):
    (tmp_path / "my spec.vspec").write_text(UNTIDY)
    result = vspec("fmt", "--check", status=1)
    assert "my spec.vspec:2:7: not formatted; run `vspec fmt 'my spec.vspec'`" in result.stderr
    assert (tmp_path / "my spec.vspec").read_text() == UNTIDY


@pytest.mark.parametrize("mark, encoding, line_end", [
    ("", "utf-8", "\r\n"),
    ("\ufeff", "utf-8", "\n"),
    ("\ufeff", "utf-16-le", "\r\n"),
    ("\ufeff", "utf-16-be", "\r\n"),
    ("\ufeff", "utf-16-le", "\n"),
])
def test_a_file_stays_as_its_editor_saved_it(vspec, tmp_path, mark, encoding, line_end):
    def saved(text):
        return (mark + text.replace("\n", line_end)).encode(encoding)

    spec = tmp_path / "a.vspec"
    spec.write_bytes(saved(UNTIDY))
    vspec("fmt")
    assert spec.read_bytes() == saved(TIDY)
    vspec("fmt", "--check")


def test_a_file_with_errors_is_left_and_the_others_are_formatted(vspec, tmp_path):
    (tmp_path / "bad.vspec").write_text("a  =  [b\n")
    (tmp_path / "good.vspec").write_text(UNTIDY)
    result = vspec("fmt", "bad.vspec", "gone.vspec", "good.vspec", status=1)
    assert "bad.vspec:1:7: error: this `[` is never closed" in result.stderr
    assert "gone.vspec" in result.stderr
    assert (tmp_path / "bad.vspec").read_text() == "a  =  [b\n"
    assert (tmp_path / "good.vspec").read_text() == TIDY


def test_a_formatted_file_is_not_written(vspec, tmp_path):
    spec = tmp_path / "a.vspec"
    spec.write_text(TIDY)
    before = spec.stat().st_ino
    assert vspec("fmt").stderr == ""
    assert spec.stat().st_ino == before


def test_errors_become_annotations_in_github_actions(vspec, tmp_path):
    (tmp_path / "ci").mkdir()
    (tmp_path / "ci/a,b.vspec").write_text("a: 1\n")
    result = vspec("fmt", cwd=tmp_path / "ci", status=1,
                   env={"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": tmp_path})
    assert "\n::error file=ci/a%2Cb.vspec,line=1,endLine=1,col=1,endColumn=3::" in result.stderr


def test_a_file_past_the_size_limit_is_refused(vspec, tmp_path):
    (tmp_path / "a.vspec").write_text("#" * (2**20 + 1))
    assert "limit of 1 MiB" in vspec("fmt", status=1).stderr
