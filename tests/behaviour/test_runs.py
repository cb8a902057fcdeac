"""Starting and finding runs, and the `Run` handle."""

import asyncio
import stat

import pytest

from taskloom import (
    AlreadyRunning,
    BadValue,
    Client,
    KeyConflict,
    NotFound,
    Principal,
    RunTasks,
    RuntimeClosed,
    Sleep,
    Status,
    Task,
    WaitFor,
)
from taskloom.events import values
from tests.behaviour.script import actor_of

WAITS = Task("waits", WaitFor("go"))


def test_each_status_is_its_name():
    names = "SCHEDULED RUNNING PAUSED BLOCKED SUCCEEDED FAILED ABORTED SKIPPED POLLING STOPPED"
    assert [str(status) for status in Status] == [*names.split(), "INVALIDATED"]
    assert all(status == status.name for status in Status)


def test_a_start_is_on_disk_when_it_returns(rt, db):
    run = rt.start(WAITS)
    with Client(db) as client:
        assert client.get(run.id).status == "RUNNING"


def test_the_file_is_for_its_owner_alone(rt, db):
    assert stat.S_IMODE(db.stat().st_mode) == 0o600


def test_a_second_runtime_is_refused_and_pointed_to_client(rt, open_runtime):
    with pytest.raises(AlreadyRunning, match="Client"):
        open_runtime()


def test_starts_without_a_key_are_separate_runs(rt):
    assert rt.start(WAITS).id != rt.start(WAITS).id


def test_the_same_task_and_key_give_the_same_run_ended_or_not(rt, reopen):
    run = rt.start(WAITS, {"a": 1, "b": 2}, key="launch")
    assert rt.start("waits", {"b": 2, "a": 1}, key="launch").id == run.id
    rt.signal(run.id, "go", "result")
    again = reopen(rt).start(WAITS, {"a": 1, "b": 2}, key="launch")
    assert (again.id, again.result()) == (run.id, "result")


def test_a_key_belongs_to_one_task(rt):
    assert rt.start(WAITS, key="k").id != rt.start(Task("other"), key="k").id


@pytest.mark.parametrize(
    ("other", "reason"),
    [({"inputs": {"a": 1}}, "other inputs"), ({"principal": Principal("x")}, "another principal")],
)
def test_a_key_with_other_inputs_or_another_principal_is_a_conflict(rt, other, reason):
    rt.start(WAITS, key="k")
    with pytest.raises(KeyConflict, match=f"key 'k' of task 'waits' .* {reason}; use a new key"):
        rt.start(WAITS, key="k", **other)


def test_get_finds_a_run_by_id_or_by_task_and_key(rt):
    run = rt.start(WAITS, key="k")
    assert rt.get(run.id) == rt.get(task="waits", key="k") == rt.get(task=WAITS, key="k") == run


def test_get_says_what_it_did_not_find(rt):
    run = rt.start(Task("job", RunTasks(Sleep(1), [1], name="batch")))
    with pytest.raises(NotFound, match="no run 'nobody'"):
        rt.get("nobody")
    with pytest.raises(NotFound, match="task 'job' has no run with the key 'k'"):
        rt.get(task="job", key="k")
    with pytest.raises(NotFound, match=f"a part of the run {run.id}"):
        rt.get(actor_of(rt, run.id, "batch"))


def test_an_unknown_task_is_named_beside_the_known_ones(open_runtime):
    with pytest.raises(NotFound, match=r"no task called 'wait' .* there is 'waits'"):
        open_runtime(WAITS).start("wait")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": ["a"]}, "give a dict"),
        ({"inputs": {1: "a"}}, "give text"),
        ({"inputs": {"errors": 1}}, "choose another name"),
        ({"key": 7}, "key is 7; give text"),
        ({"principal": "ops"}, r"give Principal\(name, permissions\)"),
        ({"mode": "trial"}, "give one of 'execution', 'design'"),
    ],
)
def test_a_wrong_argument_to_start_is_refused_before_a_run_exists(rt, arguments, message):
    with pytest.raises(BadValue, match=message):
        rt.start(WAITS, **arguments)
    assert rt.views.execution_history() == []


def test_an_outcome_is_the_same_after_reopening_with_no_code(rt, script, reopen):
    run = rt.start(Task("job", script.step("a", (1, 2)), script.failing("b")))
    live, stored = run.wait(), reopen(rt).get(run.id).wait()
    assert (live.status, live.value, live.error) == ("FAILED", None, "b: ValueError: b broke")
    for field in ("status", "value", "variables", "error"):
        assert getattr(stored, field) == getattr(live, field)


def test_a_wait_that_times_out_says_why_and_the_run_goes_on(open_runtime):
    rt = open_runtime(clock=None)
    run = rt.start(WAITS)
    with pytest.raises(TimeoutError, match="waiting on the signal 'go'"):
        run.result(timeout=0.01)
    rt.signal(run.id, "go", 1)
    assert run.result() == 1


def test_a_run_can_be_awaited(rt, script):
    async def main():
        return await rt.start(Task("job", Sleep(60), script.step("work")))

    assert asyncio.run(main()) == "work"


def test_closing_aborts_nothing_and_ends_the_handles_use(rt, reopen):
    run = rt.start(WAITS)
    assert reopen(rt).get(run.id).status == "RUNNING"
    for call in (run.wait, run.abort, lambda: rt.start(WAITS)):
        with pytest.raises(RuntimeClosed):
            call()


def test_inputs_over_the_limit_are_refused_before_the_rest_are_looked_at(rt, monkeypatch):
    monkeypatch.setattr(values, "MAX_BYTES", 100)
    with pytest.raises(BadValue, match="inputs together"):
        rt.start(Task("job"), {"a": "x" * 60, "b": "x" * 60, "cannot be stored": object()})
