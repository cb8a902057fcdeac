"""Abort, to runs, loops and batches."""

import pytest

from taskloom import (
    Child,
    NotFound,
    Parallel,
    Retry,
    RunFailed,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    WaitFor,
    current,
)
from tests.behaviour.script import actor_of, last_words
from tests.support import Latch, statuses


@pytest.mark.parametrize(("moment", "took_effect"), [(9.999, True), (10, False), (10.001, False)])
def test_abort_round_the_end_of_the_last_step_says_whether_it_took_effect(
    rt, script, clock, moment, took_effect
):
    run = rt.start(Task("job", script.step("last", takes=10)))
    clock.advance(moment)
    assert rt.abort(run.id) is took_effect
    assert not rt.abort(run.id)
    clock.advance(10)
    assert last_words(rt, run.id) == ["aborted" if took_effect else "succeeded", "done"]


def test_abort_that_races_the_last_step_agrees_with_the_outcome(rt, script):
    task = Task("job", script.step("quick"))
    for _ in range(30):
        run = rt.start(task)
        assert run.abort() == (run.wait().status == "ABORTED")


def test_a_late_result_changes_nothing_and_no_step_is_left_running(rt, script, clock):
    latch, told = Latch(), []

    def stubborn():
        latch.hold()
        told.append(current().aborted)
        return "late"

    run = rt.start(Task("job", stubborn, script.step("later")))
    latch.wait_until_held()
    assert run.abort()
    events = list(rt.events())
    latch.release()
    clock.advance()
    assert (told, list(rt.events())) == ([True], events)
    assert statuses(rt.views, run.id) == [("stubborn", "ABORTED"), ("later", "SKIPPED")]
    with pytest.raises(RunFailed, match="ended ABORTED"):
        run.result()


def test_abort_reaches_all_that_a_run_waits_on_also_after_reopening(rt, script, clock, reopen):
    leaf = Child(Task("leaf", WaitFor("go"), script.step("never")))
    backoff = Step(script.failing("try"), retry=Retry(9, delay=10))
    task = Task("job", Parallel(SubTask(RunTasks(leaf, [1, 2]), max_loops=9), backoff, Sleep(9)))
    run = rt.start(task)
    rt = reopen(rt, task)
    assert rt.abort(run.id)
    clock.advance(99)
    assert [row.status for row in rt.views.execution_history()] == ["ABORTED"] * 3
    assert {step.status for step in rt.views.steps(run.id)} == {"ABORTED"}
    assert script.names == ["try"]


@pytest.mark.parametrize("wrap", [lambda node: node, lambda node: RunTasks(node, [1])])
def test_abort_between_a_childs_creation_and_its_first_step_ends_both(
    open_runtime, script, clock, wrap
):
    rt = open_runtime(workers=1)
    rt.start(Task("hog", script.step("hog", takes=10)))
    parent = rt.start(Task("parent", wrap(Child(Task("child", script.step("never"))))))
    assert parent.abort()
    clock.advance(20)
    assert [row.status for row in rt.views.execution_history()[1:]] == ["ABORTED"] * 2
    assert script.names == ["hog"]


@pytest.mark.parametrize(
    "node",
    [
        Child(Task("child", WaitFor("go")), name="inner", on_failure="continue"),
        SubTask(WaitFor("go"), max_loops=9, name="inner"),
        RunTasks(WaitFor("go"), [1], name="inner", on_failure="continue"),
    ],
    ids=["child", "loop", "batch"],
)
def test_to_its_parent_an_aborted_actor_is_a_failed_node(rt, script, node):
    run = rt.start(Task("job", node, script.step("later")))
    inner = actor_of(rt, run.id, "inner")
    assert rt.abort(inner)
    outcome = run.wait()
    assert (outcome.status, "inner" in outcome.variables["errors"]) == ("FAILED", True)
    assert statuses(rt.views, run.id) == [("inner", "FAILED"), ("later", "SUCCEEDED")]
    assert last_words(rt, inner) == ["aborted", "done"]


def test_on_failure_ignore_does_not_outlast_an_abort(rt, script):
    run = rt.start(Task("job", Sleep(9, on_failure="ignore"), script.step("later")))
    run.abort()
    assert (run.wait().status, script.calls) == ("ABORTED", [])


def test_aborting_an_unknown_id_raises(rt):
    with pytest.raises(NotFound, match="no run, loop or batch 'nobody'"):
        rt.abort("nobody")
