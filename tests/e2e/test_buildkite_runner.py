"""The offline Buildkite falls into the same traps as the real one."""

import pytest

from support.buildkite.agent import AgentBuild
from support.buildkite.conditions import holds
from support.buildkite.interpolation import interpolate
from support.buildkite.pipeline import Pipeline
from support.buildkite.schedule import Build
from support.events import Event
from support.tokenizer import Refused


def upload(steps, event=Event("push")):
    return Pipeline("steps:\n" + steps, event)


def schedule(steps, **outcomes):
    return Build(upload(steps), **outcomes).run()


@pytest.fixture
def execute(repo, env, tmp_path_factory):
    repo.commit({"tracked": "text"})
    return lambda steps, **options: AgentBuild(
        upload(steps), repo, tmp_path_factory.mktemp("build"), env, **options).run()


@pytest.mark.parametrize("text, expanded", [
    ("$V ${V}x $UNSET.", "value valuex ."),
    ("${EMPTY:-d} ${EMPTY-d} ${UNSET-d}", "d  d"),
    ("${V:0:3} ${V:3}", "val ue"),
    ("$$V \\$V $${V}", "$V $V ${V}"),
    ("$(id) $0 a$", "$(id) $0 a$"),
    ("\\$$V", "$value"),
])
def test_interpolation(text, expanded):
    assert interpolate({text: [text]}, {"V": "value", "EMPTY": ""}) == {expanded: [expanded]}


@pytest.mark.parametrize("text", ["${V%x}", "${V:?x}", "${UNSET?why}", "${{ secrets.X }}", "${V"])
def test_interpolation_errors(text):
    with pytest.raises(Refused):
        interpolate(text, {"V": "value"})


@pytest.mark.parametrize("text, value", [
    ('true || false && false', True),
    ('!(build.tag == null) // a comment', False),
    (r'build.branch =~ /^FEAT\//i && build.branch !~ /y/', True),
    ('build.tag =~ /.*/', False),
    ('build.env("UNSET") == null && build.env("SET") == "1"', True),
])
def test_conditions(text, value):
    assert holds(text, {"build.tag": None, "build.branch": "feat/x"}, {"SET": "1"}) is value


@pytest.mark.parametrize("steps", [
    "- {key: a, command: x}\n- {key: a, command: y}",
    "- {key: a.b+c, command: x}",
    "- {command: x, depends_on: nothing}",
    "- {command: x, if: build.meta_data.x == null}",
    "- {command: x, if: build.number > 1}",
    "- {command: x, if: 'build.source =~ /ui/'}",
    "- {command: x, if: 'build.source == \"manual\"'}",
    "- {command: x, if: 'build.branch =~ /(?<!a)b/'}",
    "- {command: x, if: 'build.env(\"BUILDKITE_SOURCE\") == \"ui\"'}",
    "- {command: x, concurrency: 1}",
    "- {command: x, retry: {automatic: [{limit: 11}]}}",
    "- {command: x, secrets: [BUILDKITE_TOKEN]}",
    "- {group: g, steps: []}",
    "- {group: g, steps: [{group: h, steps: [{command: x}]}]}",
])
def test_refused_uploads(steps):
    with pytest.raises(Refused):
        upload(steps)


def test_a_skipped_gate_is_open_and_drops_its_own_dependencies():
    build = schedule("""
    - {key: build, command: x}
    - {key: gate, block: Go, depends_on: build, if: build.tag != null}
    - {key: publish, command: x, depends_on: gate}""", failing={"build"})
    assert build.ran == ["build", "publish"]


def test_allowing_failure_runs_a_step_behind_a_gate_that_nobody_opened():
    build = schedule("""
    - {key: build, command: x}
    - {key: gate, block: Go, depends_on: build}
    - {key: plain, command: x, depends_on: gate}
    - {key: lenient, command: x, depends_on: [{step: gate, allow_failure: true}]}""",
                     failing={"build"})
    assert build.ran == ["build", "lenient"]
    assert build.state == "failed"


def test_a_cancelled_dependency_holds_even_a_lenient_step():
    build = Build(upload("""
    - {key: a, command: x}
    - {key: b, command: x, depends_on: a, allow_dependency_failure: true}"""))
    assert build.cancel("a").run().ran == []


def test_a_block_holds_later_steps_unless_they_say_otherwise():
    build = schedule("""
    - {key: ask, input: Version}
    - {key: before, command: x}
    - {key: gate, block: Go}
    - {key: implicit, command: x}
    - {key: free, command: x, depends_on: ~}""")
    assert build.ran == ["before", "free"]
    assert build.state == "passed"
    assert build.unblock("gate").run().ran[-1] == "implicit"


def test_blocked_state_keeps_a_waiting_build_from_passing():
    assert schedule("- {block: Go, blocked_state: running}").state == "running"


def test_a_gate_opened_early_does_not_pass_on_its_dependencies():
    build = Build(upload("""
    - {key: build, command: x}
    - {key: gate, block: Go, depends_on: build}
    - {key: publish, command: x, depends_on: gate}"""), failing={"build"}, early=True)
    assert "publish" in build.unblock("gate").run().ran


def test_groups():
    build = schedule("""
    - {group: Unused, if: "false", steps: [{key: never, command: x}]}
    - {group: Builds, key: builds, steps: [{key: a, command: x}, {key: b, command: x}]}
    - {key: last, command: x, depends_on: builds}""", failing={"b"})
    assert build.states == {"never": "skipped", "a": "passed", "b": "failed", "last": "unmet"}


def test_an_unescaped_dollar_is_gone_before_the_job_runs(execute):
    build = execute("""- {key: a, command: 'V=set; echo "[$V] [$$V]"'}""")
    assert build.logs["a"] == "[] [set]\n"


def test_an_unquoted_scalar_changes_its_spelling(execute):
    build = execute("- {key: a, command: echo $$A $$B $$C, env: {A: on, B: 3.10, C: 0351500}}")
    assert build.logs["a"] == "true 3.1 119616\n"


def test_commands_stop_at_an_error_but_not_inside_a_pipe(execute):
    build = execute("- {key: a, commands: ['false | true', echo on, 'false', echo never]}")
    assert (build.states["a"], build.logs["a"]) == ("failed", "on\n")


def test_jobs_share_only_artifacts_meta_data_and_annotations(execute):
    build = execute("""
    - key: make
      command: |
        mkdir out; echo kept > out/a.whl; touch stray
        buildkite-agent meta-data set digest abc
        echo first | buildkite-agent annotate --context c
      artifact_paths: [out/*.whl]
    - key: use
      depends_on: make
      command: |
        ls
        buildkite-agent artifact download 'out/*' . --step make; cat out/a.whl
        buildkite-agent meta-data get digest
        buildkite-agent meta-data get other --default -
        echo second | buildkite-agent annotate --context c
    - {key: missing, command: buildkite-agent meta-data get other}
    - {key: blank, command: buildkite-agent meta-data set other ' '}
    - {key: nothing, command: buildkite-agent artifact download '*' . --step blank}""")
    assert build.logs["use"] == "tracked\nkept\nabc-"
    assert build.annotations == {"c": "second\n"}
    assert build.in_state("failed") == ["missing", "blank", "nothing"]


def test_fields_are_checked_by_the_form_but_maybe_not_by_the_api(execute):
    build = execute("""
    - {key: ask, input: Version, fields: [{text: V, key: version, format: '[0-9.]+'}]}
    - {key: use, depends_on: ask, command: buildkite-agent meta-data get version}""")
    for fields in ({}, {"version": "1.0; id"}):
        with pytest.raises(Refused):
            build.unblock("ask", fields)
    build.unblock("ask", {"version": "1.0; id"}, check_format=False).run()
    assert build.logs["use"] == "1.0; id"


def test_retries(execute):
    build = execute("""
    - key: flaky
      command: test $$BUILDKITE_RETRY_COUNT = 2
      retry: {automatic: [{exit_status: -1, limit: 5}, {exit_status: "*", limit: 1}]}
    - {key: next, command: "true", depends_on: flaky}""")
    assert (build.ran, build.state) == (["flaky", "flaky"], "failed")
    assert (build.retry("flaky").ran[2:], build.state) == (["flaky", "next"], "passed")


def test_a_step_gets_only_the_secrets_that_it_names(execute):
    build = execute("""
    - {key: a, command: echo $$ONE/$$TWO/$$ALIAS, secrets: {ALIAS: ONE}}
    - {key: b, command: "true", secrets: [ABSENT]}""", secrets={"ONE": "1", "TWO": "2"})
    assert (build.logs["a"], build.states["b"]) == ("//1\n", "failed")
