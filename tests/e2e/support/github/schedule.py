"""Decides which jobs of a workflow run, without running any."""

import re

from support.github.expressions import EMBEDDED, as_text, evaluate, fill
from support.github.workflow import environment_of, needs_of

STATUS_CALL = re.compile(r"\b(success|failure|cancelled|always)\(\)")


class Run:
    """The jobs in `failing` fail if they run, and the others succeed, with `outputs[id]`.

    `reviews` is {environment: "approved", "rejected" or "pending"}. An environment that is not
    in it has no reviewers, so its jobs just run. `results` is {id: GitHub's result, or "waiting"}.
    """

    def __init__(self, workflow, event, failing=(), reviews=None, outputs=None):
        self.workflow = workflow
        self.results = {}
        self.ran = []
        self._failing = failing
        self._reviews = reviews or {}
        self._outputs = outputs or {}
        if workflow.starts_on(event):
            self._contexts = {"github": workflow.context(event), "inputs": workflow.inputs(event),
                              "vars": {}}
            for name, job in workflow.jobs.items():
                self.results[name] = self._result(name, job)

    def _result(self, name, job):
        if any(self.results[need] == "waiting" for need in needs_of(job)):
            return "waiting"
        if not self._condition_holds(name, job):
            return "skipped"
        review = self._reviews.get(environment_of(job), "approved")
        if review != "approved":
            return "waiting" if review == "pending" else "failure"
        self.ran.append(name)
        return "failure" if name in self._failing and not job.get("continue-on-error") \
            else "success"

    def _condition_holds(self, name, job):
        # The status functions look at every ancestor, not only at direct needs.
        above = {self.results[ancestor] for ancestor in self.workflow.ancestors[name]}
        if "if" not in job:
            return above <= {"success"}
        functions = {"success": lambda: above <= {"success"}, "failure": lambda: "failure" in above,
                     "cancelled": lambda: False, "always": lambda: True}
        needs = {need: {"result": self.results[need],
                        "outputs": self._outputs.get(need, {}) if need in self.ran else {}}
                 for need in needs_of(job)}
        contexts = {**self._contexts, "needs": needs}
        text = as_text(job["if"])
        if EMBEDDED.search(text):
            if EMBEDDED.match(text) is None or EMBEDDED.match(text).end() < len(text):
                return above <= {"success"} and bool(fill(text, contexts))  # Any text is true.
            text = EMBEDDED.match(text)[1]
        if not STATUS_CALL.search(text):
            text = f"success() && ({text})"
        return bool(evaluate(text, contexts, functions))

    def with_result(self, *results):
        return [name for name, result in self.results.items() if result in results]
