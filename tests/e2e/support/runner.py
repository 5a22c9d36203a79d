"""Runs the vspec under test."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass

from support.server import PATIENCE

SANITIZER_REPORT = re.compile(r"(ERROR|SUMMARY): \w+Sanitizer|\.[chly]:\d+:\d+: runtime error: ")


def assert_no_sanitizer_report(output):
    assert not SANITIZER_REPORT.search(output), output


@dataclass
class Result:
    args: list
    returncode: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    def __str__(self):
        return f"vspec {' '.join(self.args)}: exit {self.returncode}\n{self.stderr}{self.stdout}"


class Running:
    """A vspec in the background. It writes to files, so that it never waits for the test."""

    def __init__(self, command, cwd, env, stdin):
        self._files = [tempfile.TemporaryFile() for _ in range(3)]
        self._files[0].write(stdin.encode() if isinstance(stdin, str) else stdin)
        self._files[0].seek(0)
        self.process = subprocess.Popen(command, cwd=cwd, env=env, stdin=self._files[0],
                                        stdout=self._files[1], stderr=self._files[2])
        self._result = None

    def wait(self, status=0, timeout=PATIENCE):
        """Fails the test unless the exit status is `status`; None accepts any."""
        if self._result is None:
            self.process.wait(timeout)
            self._result = Result(self.process.args[1:], self.process.returncode,
                                  *map(self._text, self._files[1:]))
            for file in self._files:
                file.close()
            assert_no_sanitizer_report(self._result.stderr)
        assert status in (None, self._result.returncode), str(self._result)
        return self._result

    def kill(self):
        self.process.kill()
        return self.wait(status=None)

    @staticmethod
    def _text(file):
        file.seek(0)
        return file.read().decode(errors="replace")


class Vspec:
    """`vspec("tags", "--lane", "release")` runs in `cwd` with `env`; a test may change both.

    In the `env` of one call, None unsets a variable.
    """

    def __init__(self, binary, cwd, env):
        self.binary = binary
        self.cwd = cwd
        self.env = env
        self._started = []

    def __call__(self, *args, status=0, timeout=PATIENCE, **options):
        return self.start(*args, **options).wait(status, timeout)

    def json(self, *args, **options):
        return self(*args, "--json", **options).json

    def start(self, *args, cwd=None, env=None, stdin=""):
        merged = {**self.env, **(env or {})}
        merged = {name: str(value) for name, value in merged.items() if value is not None}
        running = Running([str(self.binary), *map(str, args)], cwd or self.cwd, merged, stdin)
        self._started.append(running)
        return running

    def redirect(self, target, host="*"):
        """Adds to VSPEC_REDIRECT. `target` is text, or anything with a `url`."""
        earlier = [self.env["VSPEC_REDIRECT"]] if "VSPEC_REDIRECT" in self.env else []
        self.env["VSPEC_REDIRECT"] = ",".join(
            [*earlier, f"{host}={getattr(target, 'url', target)}"])

    def close(self):
        for running in self._started:
            running.kill()
