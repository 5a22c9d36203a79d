"""Throw-away git repositories."""

import subprocess
from pathlib import Path


class Repository:
    """An empty repository on the branch `main`."""

    def __init__(self, path, env):
        self.path = Path(path)
        self.env = env
        self.path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main", "--template=")

    def git(self, *args, env=None):
        done = subprocess.run(["git", *map(str, args)], cwd=self.path, text=True,
                              env={**self.env, **(env or {})}, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """`files` is {path: text or bytes}. Those that start with #! are made executable."""
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            if data.startswith(b"#!"):
                path.chmod(0o755)

    def commit(self, files=None, message="Change", date=None):
        """Commits the whole tree, at the ISO 8601 time `date` if given. Returns the commit."""
        self.write(files or {})
        self.git("add", "--all")
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else {}
        self.git("commit", "--quiet", "--allow-empty", "--message", message, env=dates)
        return self.head

    def tag(self, name):
        self.git("tag", "--annotate", "--message", name, name)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")
