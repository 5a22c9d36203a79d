"""The hooks, run by the real pre-commit from a copy of this repository."""

import os
import shutil
import subprocess

import pytest

from support import ROOT
from support.git import Repository
from support.tools import program

SPEC = """project NAME {}

github { path = ".github/workflows/NAME-{lane}.yml" }

lane release {
  on tag { patterns = ["v*"] }
  tag "{version}"
}

image NAME { publish = "ghcr.io/acme/NAME" }
"""
WORKFLOW = ".github/workflows/app-release.yml"


@pytest.fixture(scope="module")
def hook_source(tmp_path_factory, make_env):
    folder = tmp_path_factory.mktemp("hooks") / "vspec"
    unwanted = shutil.ignore_patterns(".git", ".tools", ".vspec", "build*", "tests", "specs")
    shutil.copytree(ROOT, folder,
                    ignore=lambda path, names: unwanted(path, names) if path == str(ROOT) else [])
    source = Repository(folder, make_env())
    source.commit()
    return source


class Project:
    def __init__(self, repo, env):
        self.repo = repo
        self.env = env

    def install(self, source, hooks):
        config = f"repos: [{{repo: {source.path}, rev: '{source.head}', hooks: {hooks}}}]"
        self.repo.commit({".pre-commit-config.yaml": config})
        subprocess.run([program("pre-commit"), "install"], cwd=self.repo.path, env=self.env,
                       check=True, capture_output=True)

    def commit(self, files=None, passes=True, add="--all"):
        self.repo.write(files or {})
        self.repo.git("add", add)
        done = subprocess.run(["git", "commit", "--allow-empty", "-m", "Change"], text=True,
                              cwd=self.repo.path, env=self.env, capture_output=True)
        assert (done.returncode == 0) == passes, done.stdout + done.stderr
        return done.stderr

    def read(self, name):
        return (self.repo.path / name).read_text()


@pytest.fixture
def project(repo, env):
    return Project(repo, env)


def test_the_hook_builds_vspec_once_and_keeps_the_files_fresh(project, hook_source):
    project.install(hook_source, "[{id: vspec-compile}]")
    spec = SPEC.replace("NAME", "app")
    assert f"wrote {WORKFLOW}" in project.commit({"app.vspec": spec}, passes=False)
    project.env["CC"] = "false"  # A second build would fail.
    assert WORKFLOW in project.commit(passes=False, add="--update")
    project.commit()

    project.commit({"app.vspec": spec.replace("v*", "release-*")}, passes=False)
    fresh = project.read(WORKFLOW)
    assert "release-*" in fresh
    project.commit()

    project.commit({WORKFLOW: fresh.replace("contents: read", "contents: write")}, passes=False)
    assert project.read(WORKFLOW) == fresh


def test_the_installed_vspec_serves_several_specs(project, hook_source, vspec_binary):
    project.env["PATH"] = f"{vspec_binary.parent}{os.pathsep}{project.env['PATH']}"
    project.install(hook_source, "[{id: vspec-fmt-system, exclude: ^broken/},"
                                 " {id: vspec-check-system, exclude: ^broken/},"
                                 " {id: vspec-compile-system, args: [':!broken']}]")
    project.commit({"app.vspec": SPEC.replace("NAME", "app").replace("  on", "      on"),
                    "my tools/tool.vspec": SPEC.replace("NAME", "tool"),
                    "broken/bad.vspec": "project {"}, passes=False)
    assert "\n  on tag" in project.read("app.vspec")
    project.commit()

    project.repo.git("rm", "my tools/tool.plan.yaml")
    assert "wrote my tools/tool.plan.yaml" in project.commit(passes=False)
    faulty = project.read("app.vspec").replace("publish", "publsh")
    assert "did you mean `publish`" in project.commit({"app.vspec": faulty}, passes=False)


def test_the_configuration_of_this_repository_is_valid(env):
    for command, name in [("validate-config", ".pre-commit-config.yaml"),
                          ("validate-manifest", ".pre-commit-hooks.yaml")]:
        subprocess.run([program("pre-commit"), command, ROOT / name], env=env, check=True)
