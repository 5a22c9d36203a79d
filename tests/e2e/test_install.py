"""The packages of the build under test. tests/packages/check tries the released ones."""
import shutil
import subprocess

from support import ROOT
from support.runner import Vspec
from support.tools import program


def test_the_deb_holds_a_working_vspec_with_its_manual(vspec_binary, tmp_path, env):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, env=env, check=True, text=True,
                              stdout=subprocess.PIPE).stdout

    build = vspec_binary.parent
    run("cmake", "--build", build, "--target", "self_description")
    run("cpack", "--config", build / "CPackConfig.cmake", "-G", "DEB", "-B", tmp_path)
    [package] = tmp_path.glob("vspec_*.deb")
    assert "libcurl4" in run(program("dpkg-deb"), "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, "root")
    for path in ["man/man1/vspec.1", "bash-completion/completions/vspec.bash",
                 "zsh/vendor-completions/_vspec", "fish/vendor_completions.d/vspec.fish",
                 "doc/vspec/docs/tutorial.md"]:
        assert (tmp_path / "root/usr/share" / path).stat().st_size > 0

    installed = Vspec(tmp_path / "root/usr/bin/vspec", tmp_path, env)
    version = run("dpkg-deb", "--field", package, "Version")
    assert installed("--version").stdout == f"vspec {version}"
    shutil.copy(ROOT / "specs/vllm/vllm.vspec", tmp_path)
    installed("compile")
    assert len(installed.json("rehearse", "--lane", "release", "--version", "0.20.1")["tags"]) == 34


def test_our_own_release_is_fresh_and_rehearses(vspec, tmp_path):
    vspec("compile", "--check", ROOT / "vspec.vspec")
    report = vspec.json("rehearse", ROOT / "vspec.vspec", "--version", "1.2.3",
                        "--redirect", f"*=oci:{tmp_path}")
    assert [tag["ref"].split(":")[1] for tag in report["tags"]] == ["1.2.3", "1.2", "latest"]
