"""Deploying new code while runs are open."""

import pytest

from taskloom import Child, If, Retry, RunTasks, Sleep, Step, SubTask, Task
from tests.behaviour.script import poller


@pytest.fixture
def parked(rt, script):
    """The id of a run that sleeps, and then calls `send`."""
    return rt.start(Task("job", Sleep(60), script.step("send", "old code"))).id


def test_an_open_run_calls_the_newest_code(rt, script, reopen, parked):
    rt = reopen(rt, Task("job", Sleep(60), script.step("send", "new code")))
    assert rt.get(parked).result() == "new code"


def test_an_open_run_keeps_its_plan_while_a_new_run_takes_the_new_one(rt, script, reopen, parked):
    rt = reopen(rt, Task("job", script.step("inserted"), script.step("send"), script.step("last")))
    assert rt.get(parked).result() == "send"
    assert (script.names, script.times("send")) == (["send"], [60])
    assert rt.start("job").result() == "last"


def test_a_run_whose_function_is_gone_is_blocked_says_which_and_goes_on_when_it_is_back(
    rt, script, clock, reopen, parked
):
    rt = reopen(rt, Task("job", script.step("renamed")))
    clock.advance(60)
    (blocked,) = rt.views.execution_history(status="BLOCKED")
    assert blocked.id == parked and "'send'" in blocked.waiting_on
    assert rt.start("job").result() == "renamed"
    rt = reopen(rt, Task("job", script.step("send", "back")))
    assert rt.get(parked).result() == "back"


def test_starting_the_task_unblocks_its_open_runs_without_reopening(
    rt, script, clock, reopen, parked
):
    rt = reopen(rt)
    clock.advance(60)
    assert rt.get(parked).status == "BLOCKED"
    rt.start(Task("job", script.step("send", "back")))
    assert rt.get(parked).result() == "back"


def test_a_function_of_that_name_in_another_task_does_not_serve(rt, script, clock, reopen, parked):
    rt = reopen(rt, Task("other", script.step("send", "a stranger")))
    clock.advance(60)
    assert rt.get(parked).status == "BLOCKED"


def test_functions_supplies_a_retired_function(rt, reopen, parked):
    rt = reopen(rt, Task("job"), functions={"send": lambda: "retired"})
    assert rt.get(parked).result() == "retired"


def test_functions_replaces_one_in_a_test(open_runtime, script):
    rt = open_runtime(functions={"send": lambda: "fake"})
    assert rt.start(Task("job", script.failing("send"))).result() == "fake"


def test_a_blocked_run_can_be_aborted(rt, clock, reopen, parked):
    rt = reopen(rt)
    clock.advance(60)
    assert (rt.abort(parked), rt.get(parked).status) == (True, "ABORTED")


def test_resume_does_not_unblock_a_run_whose_code_is_still_missing(rt, clock, reopen, parked):
    run = reopen(rt).get(parked)
    clock.advance(60)
    assert (run.resume(), run.status) == (False, "BLOCKED")


@pytest.mark.parametrize(
    "wrap",
    [
        If,
        lambda function: SubTask(function, max_loops=2),
        lambda function: RunTasks(function, range(3), max_running_tasks=2),
        lambda function: Child(Task("child", function)),
    ],
    ids=["condition", "loop", "batch", "child"],
)
def test_missing_code_blocks_and_fails_nothing_wherever_it_is_in_the_run(
    rt, script, clock, reopen, wrap
):
    task = Task("job", Sleep(1), wrap(script.step("send")))
    run = rt.start(task)
    rt = reopen(rt)
    clock.advance(60)
    assert "missing code" in rt.views.entry(run.id).waiting_on
    assert len(rt.views.execution_history(status="BLOCKED")) >= 1
    assert reopen(rt, task).get(run.id).wait().status == "SUCCEEDED"


def test_a_new_parameter_that_the_open_run_cannot_fill_fails_the_step(rt, reopen, parked):
    rt = reopen(rt, Task("job", Step(lambda address: None, name="send")))
    assert "'send' needs 'address'" in rt.get(parked).wait().error


def test_a_retry_calls_the_mended_code(rt, script, reopen):
    run = rt.start(Task("job", Step(script.failing("send"), retry=Retry(2, delay=60))))
    rt = reopen(rt, Task("job", script.step("send", "mended")))
    assert rt.get(run.id).result() == "mended"


def test_a_pollers_next_round_takes_its_childs_new_definition(rt, script, clock, reopen):
    run = rt.start(poller(script.step("a")))
    changed = poller(Step(script.step("changed"), name="a"))
    rt = reopen(rt, changed)
    assert rt.start(changed).id == run.id
    clock.advance(60)
    assert script.names == ["a", "changed"]
