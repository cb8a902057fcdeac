"""Steps and validators, and the options that every node takes."""

import pytest

from taskloom import (
    If,
    NotAllowed,
    Principal,
    Retry,
    RunFailed,
    Sleep,
    Step,
    SubTask,
    Task,
    Validator,
    Var,
    current,
)
from tests.behaviour.script import elapsed
from tests.support import statuses, step_named


def test_nodes_run_in_order_and_the_last_one_gives_the_value(rt, script):
    task = Task("job", script.step("a"), Step(script.step("b")), script.step("c", 3))
    assert rt.start(task).result() == 3
    assert script.names == ["a", "b", "c"]


def test_a_task_with_no_nodes_succeeds_with_none(rt):
    assert rt.start(Task("empty")).result() is None


def test_a_step_is_named_after_its_function_and_writes_that_variable(rt, script):
    work = script.step("work", 1, 2, 3)
    run = rt.start(Task("job", work, Step(work, name="again"), Step(work, into="third")))
    assert run.wait().variables == {"work": 1, "again": 2, "third": 3}
    assert [step.name for step in rt.views.steps(run.id)] == ["work", "again", "work"]


def test_ordinals_sort_the_nodes_with_ties_as_written(rt, script):
    ordinals = {"a": 20, "b": 10, "c": 20, "d": -1.5, "e": 0}
    nodes = [Step(script.step(name), ordinal=ordinal) for name, ordinal in ordinals.items()]
    rt.start(Task("job", *nodes)).result()
    assert script.names == ["d", "e", "b", "a", "c"]


def test_each_list_of_nodes_has_ordinals_of_its_own(rt, script):
    inner = SubTask(Step(script.step("c"), ordinal=2), Step(script.step("b"), ordinal=1), times=1)
    rt.start(Task("job", script.step("a"), inner, script.step("d"))).result()
    assert script.names == ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    ("on_failure", "later", "end"),
    [
        (None, "SKIPPED", "FAILED"),
        ("stop", "SKIPPED", "FAILED"),
        ("continue", "SUCCEEDED", "FAILED"),
        ("ignore", "SUCCEEDED", "SUCCEEDED"),
    ],
)
def test_on_failure_decides_the_later_nodes_and_the_run(rt, script, on_failure, later, end):
    run = rt.start(Task("job", Step(script.failing("a"), on_failure=on_failure), script.step("b")))
    assert run.wait().status == end
    assert statuses(rt.views, run.id) == [("a", "FAILED"), ("b", later)]
    assert ("b" in script.names) == (later == "SUCCEEDED")


def test_a_failed_node_clears_its_variable_and_puts_its_message_in_errors(rt, script):
    task = Task("job", Step(script.failing("fetch"), into="page", on_failure="ignore"))
    variables = rt.start(task, {"page": "stale"}).wait().variables
    assert variables == {"page": None, "errors": {"fetch": "fetch broke"}}


def test_later_nodes_branch_on_errors(rt, script):
    task = Task(
        "job",
        Step(script.failing("fetch"), on_failure="ignore"),
        If(Var("errors.fetch"), then=[script.step("use_cache")]),
        If(Var("errors.use_cache"), then=[script.step("give_up")]),
        Step(lambda errors: errors, name="report"),
    )
    assert rt.start(task).result() == {"fetch": "fetch broke"}
    assert script.names == ["fetch", "use_cache"]


def test_errors_is_empty_until_something_fails(rt):
    assert rt.start(Task("job", Step(lambda errors: errors, name="report"))).result() == {}


def test_the_run_reports_the_first_failure_that_counts(rt, script):
    task = Task(
        "job",
        Step(script.failing("a"), on_failure="ignore"),
        Step(script.failing("b"), on_failure="continue"),
        script.failing("c"),
    )
    run = rt.start(task)
    with pytest.raises(RunFailed, match="ended FAILED: b: ValueError: b broke") as raised:
        run.result()
    assert raised.value.run_id == run.id


class Fussy(Exception):
    def __init__(self, *, code, reason):
        super().__init__(f"{code} {reason}")


@pytest.mark.parametrize(
    "error",
    [SystemExit("gone"), KeyboardInterrupt("gone"), StopIteration("gone"), Fussy(code=1, reason=2)],
    ids=repr,
)
def test_whatever_a_step_raises_fails_it_alone_with_type_message_and_traceback(rt, script, error):
    run = rt.start(Task("job", script.step("work", error)))
    assert run.wait().status == "FAILED"
    step = step_named(rt.views, run.id, "work")
    assert step.error == f"{type(error).__name__}: {error}"
    assert "raise result" in step.traceback
    assert rt.start(Task("next", script.step("fine"))).result() == "fine"


@pytest.mark.parametrize("value", [False, None, 0, "", []])
def test_a_falsy_result_fails_a_validator_but_not_a_step(rt, script, value):
    run = rt.start(Task("job", script.step("step", value), Validator(script.step("check", value))))
    run.wait()
    assert statuses(rt.views, run.id) == [("step", "SUCCEEDED"), ("check", "FAILED")]


def test_a_validator_that_passes_gives_its_value(rt, script):
    assert rt.start(Task("job", Validator(script.step("check", [0])))).result() == [0]


def test_current_describes_the_step(rt):
    def look():
        step = current()
        return step.run_id, step.attempt, step.principal.name, step.aborted

    run = rt.start(Task("job", look), principal=Principal("ops"))
    assert run.result() == (run.id, 1, "ops", False)
    with pytest.raises(NotAllowed, match="only inside a step"):
        current()


def test_retries_back_off_up_to_max_delay(rt, script):
    retry = Retry(6, delay=10, factor=3, max_delay=100)
    run = rt.start(Task("job", Step(script.flaky("call", failures=4), retry=retry)))
    assert run.result() == "call"
    assert script.times("call") == [0, 10, 40, 130, 230]
    assert step_named(rt.views, run.id, "call").attempts == 5
    assert len(set(script.keys("call"))) == 1


def test_there_is_no_wait_after_the_last_attempt(rt, script, clock):
    task = Task("job", Step(script.failing("call"), retry=Retry(3, delay=10, factor=1)))
    assert rt.start(task).wait().status == "FAILED"
    assert (script.times("call"), elapsed(clock.now())) == ([0, 10, 20], 20)


def test_only_the_named_exceptions_are_retried(rt, script):
    call = script.step("call", ConnectionError(), KeyError("fatal"), "never")
    assert "KeyError" in rt.start(Task("job", Step(call, retry=Retry(5, on=OSError)))).wait().error
    assert script.times("call") == [0, 1]


def test_a_backoff_and_the_attempts_spent_survive_reopening(rt, script, clock, reopen):
    task = Task("job", Step(script.failing("call"), retry=Retry(3, delay=100)))
    run = rt.start(task)
    clock.advance(150)
    assert reopen(rt, task).get(run.id).wait().status == "FAILED"
    assert script.times("call") == [0, 100, 300]


def test_closing_repeats_only_the_step_cut_short_with_its_key_and_spends_no_retry(
    rt, script, reopen
):
    slow = script.step("slow", "lost", ValueError(), "kept", takes=60)
    task = Task("job", script.step("first"), Step(slow, retry=Retry(2)))
    run = rt.start(task)
    assert reopen(rt, task).get(run.id).result() == "kept"
    assert script.names == ["first", "slow", "slow", "slow"]
    assert len(set(script.keys("slow"))) == 1


def test_idempotency_keys_differ_between_nodes_passes_and_runs(rt, script):
    work = script.step("work")
    task = Task("job", work, Sleep(1), work, SubTask(work, times=2))
    rt.start(task).result()
    rt.start(task).result()
    assert len(set(script.keys("work"))) == 8
