"""Decides which steps of an uploaded pipeline run, and in what state the build ends."""

import re

from support.buildkite.pipeline import as_list, retry_rules
from support.tokenizer import Refused

# Other states: waiting, blocked, and cancelled. `unmet` never ran, since a dependency failed.
SUCCEEDED = {"passed", "skipped"}
FINISHED = SUCCEEDED | {"failed", "unmet"}


class Build:
    """Runs no command: the steps in `failing` exit with 1, and the others with 0.

    `ran` lists every attempt at a command step, in order. With `early`, a gate that is unblocked
    passes at once, without waiting for its own dependencies, as users report it can.
    """

    def __init__(self, pipeline, failing=(), early=False):
        self.pipeline = pipeline
        self.failing = failing
        self.early = early
        self.states = {key: "skipped" if step.skipped else "waiting"
                       for key, step in pipeline.steps.items()}
        self.ran = []
        self.meta_data = {}
        self._opened = set()

    def execute(self, step):
        return int(step.key in self.failing)

    def run(self):
        """Goes on until every step has finished or waits for a person."""
        while any([self._advance(step) for step in self.pipeline.steps.values()]):
            pass
        return self

    def unblock(self, key, fields=None, check_format=True):
        """Call `run` to go on. Buildkite's API may not check a field's format, as its form does."""
        for field in self.pipeline.steps[key].settings.get("fields", []):
            value = (fields or {}).get(field["key"], field.get("default", ""))
            if not value and field.get("required", True):
                raise Refused(f"{field['key']} is required")
            if value and check_format and not re.fullmatch(field.get("format", "(?s).*"), value):
                raise Refused(f"{value!r} does not match the format of {field['key']}")
            if value:
                self.meta_data[field["key"]] = value
        self._opened.add(key)
        return self

    def retry(self, key):
        """Runs a step again, and then whatever its failure held back."""
        manual = self.pipeline.steps[key].settings.get("retry", {}).get("manual", True)
        if manual is False or (manual is not True and manual.get("allowed") is False):
            raise Refused(f"{key} may not be retried")
        for held in [key, *self.in_state("unmet")]:
            self.states[held] = "waiting"
        return self.run()

    def cancel(self, key):
        self.states[key] = "cancelled"
        return self

    def in_state(self, *states):
        return [key for key, state in self.states.items() if state in states]

    @property
    def state(self):
        """What the build shows: passed, failed or running."""
        if self.in_state("failed", "cancelled"):
            return "failed"
        shown = {self.pipeline.steps[key].settings.get("blocked_state", "passed")
                 for key in self.in_state("blocked")}
        return next((state for state in ("failed", "running") if state in shown), "passed")

    def _advance(self, step):
        before = self.states[step.key]
        if before in ("waiting", "blocked"):
            self.states[step.key] = self._next_state(step)
        return self.states[step.key] != before

    def _next_state(self, step):
        if self.early and step.key in self._opened:
            return "passed"
        if any(self.states[key] not in FINISHED for key, _ in step.edges):
            return "waiting"
        if any(self.states[key] not in SUCCEEDED and not allowed for key, allowed in step.edges):
            return "unmet"
        if step.kind == "command":
            return self._attempt(step)
        return "passed" if step.kind == "wait" or step.key in self._opened else "blocked"

    def _attempt(self, step):
        rules = retry_rules(step.settings)
        while True:
            status = self.execute(step)
            self.ran.append(step.key)
            if status == 0:
                return "passed"
            rule = next((rule for rule in rules if _covers(rule, status)), {"limit": 0})
            if rule["limit"] == 0:
                soft = step.settings.get("soft_fail")
                forgiven = soft is True or any(_covers(rule, status) for rule in soft or [])
                return "passed" if forgiven else "failed"
            rule["limit"] -= 1


def _covers(rule, status):
    wanted = as_list(rule["exit_status"])
    return status in wanted or ("*" in wanted and status > 0)
