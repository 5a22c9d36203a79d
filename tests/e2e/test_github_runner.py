"""The model of GitHub's scheduler, and the harness around act, keep GitHub's traps."""

import pytest

from support.events import Event
from support.github.act import ActRun
from support.github.expressions import evaluate
from support.github.schedule import Run
from support.github.workflow import Workflow
from support.tokenizer import Refused


def schedule(jobs, **outcomes):
    return Run(Workflow("on: push\njobs:" + jobs), Event("push"), **outcomes)


@pytest.mark.parametrize("text, value", [
    ("'It''s' == 'IT''S'", True),
    ("inputs.box == 'true'", False),
    ("inputs.absent == '' && inputs['box']", True),
    ("inputs.absent || 'default'", "default"),
    ("contains(needs.*.result, 'failure')", True),
    ("!startsWith(format('v{0}', 1), 'V1')", False),
])
def test_expressions(text, value):
    contexts = {"inputs": {"box": True}, "needs": {"a": {"result": "failure"}}}
    assert evaluate(text, contexts) == value


@pytest.mark.parametrize("trigger, event, starts", [
    ("push: {branches: ['*']}", Event("push", "feat/x"), False),
    ("push: {branches: ['**', '!main']}", Event("push"), False),
    ("push: {branches: ['**']}", Event("tag", tag="v1"), False),
    ("push: {paths: ['src/**']}", Event("push", paths=["docs/a"]), False),
    ("push: {paths: ['src/**']}", Event("tag", tag="v1", paths=["docs/a"]), True),
    ("push: {tags: ['v*']}", Event("push"), False),
    ("push: {tags: ['v1+x']}", Event("tag", tag="v1+x"), False),
    ("pull_request: {branches: [main]}", Event("pull_request", "feat/x"), True),
])
def test_triggers(trigger, event, starts):
    assert Workflow(f"on: {{{trigger}}}\njobs: {{}}").starts_on(event) == starts


def test_a_skip_is_passed_on_even_through_a_job_that_succeeded():
    run = schedule("""
      optional: {if: false}
      middle: {needs: optional, if: "${{ !cancelled() }}"}
      plain: {needs: middle, if: "needs.middle.result == 'success'"}
      careful: {needs: middle, if: "${{ !cancelled() && needs.middle.result == 'success' }}"}""")
    assert run.ran == ["middle", "careful"]


@pytest.mark.parametrize("reviews, ran", [
    ({}, {"gate", "plain", "lenient"}),
    ({"release": "pending"}, set()),
    ({"release": "rejected"}, {"lenient"}),
])
def test_an_environment_gates_only_with_reviewers(reviews, ran):
    run = schedule("""
      gate: {environment: release}
      plain: {needs: gate}
      lenient: {needs: gate, if: "${{ !cancelled() }}"}""", reviews=reviews)
    assert set(run.ran) == ran


def test_text_around_an_expression_makes_a_condition_true():
    assert schedule("\n  a: {if: '${{ false }} && false'}").ran == ["a"]


@pytest.mark.parametrize("jobs", ["a: {if: secrets.X}", "a: {needs: b}", "1a: {}"])
def test_refused_workflows(jobs):
    with pytest.raises(Refused):
        schedule("\n  " + jobs)


WORKFLOW = """
on:
  workflow_dispatch:
    inputs: {version: {type: string}}
jobs:
  make:
    runs-on: any
    outputs:
      attempt: ${{ steps.make.outputs.attempt }}
    steps:
      - uses: actions/checkout@pin
      - id: make
        run: |
          echo "pasted ${{ inputs.version }}"
          git describe || echo "no history"
          cat .git/config
          mkdir dist; touch dist/a.whl dist/.hidden.whl
          echo "attempt=$GITHUB_RUN_ATTEMPT" >> "$GITHUB_OUTPUT"
          echo "a summary" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@pin
        with: {name: wheels, path: dist/*.whl}
  use:
    runs-on: any
    needs: make
    steps:
      - uses: actions/download-artifact@pin
        with: {name: wheels}
      - run: |
          echo "has $(ls -A) of attempt ${{ needs.make.outputs.attempt }}"
          test "$GITHUB_RUN_ATTEMPT" = 2
"""


def test_act_with_the_stand_ins(repo, env, closing, tmp_path_factory):
    repo.commit({"workflow.yml": WORKFLOW})
    repo.tag("v1")
    event = Event("manual", inputs={"version": "$((6*7))"})
    run = closing(ActRun(repo.path / "workflow.yml", event, repo, tmp_path_factory.mktemp("act"),
                         env)).run()

    assert run.results == {"make": "success", "use": "failure"}, run.failures()
    for trap in ("pasted 42", "no history", "AUTHORIZATION: ghs_"):
        assert trap in run.logs["make"]
    assert run.summaries["make"] == "a summary\n"
    assert run.rerun_failed().results["use"] == "success"
    assert run.logs["use"].count("has a.whl of attempt 1\n") == 2
