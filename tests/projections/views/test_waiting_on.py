"""`waiting_on` says why an open run is not moving."""

import pytest

from taskloom import (
    Child,
    Client,
    Component,
    Parallel,
    Polling,
    Retry,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    WaitFor,
    current,
)
from tests.support import Latch

IN_A_MINUTE = "2030-01-01T00:01:00"


def slow():
    current().sleep(600)


def broken():
    raise ValueError


def waiting_on(rt, run):
    return rt.views.entry(run.id).waiting_on


@pytest.mark.parametrize(
    ("node", "words"),
    [
        (slow, ["step 'slow' is running"]),
        (Component("part", slow), ["step 'slow' is running"]),
        (Sleep(60), ["a timer", IN_A_MINUTE]),
        (WaitFor("go"), ["the signal 'go'"]),
        (WaitFor("go", timeout=60), ["the signal 'go'", IN_A_MINUTE]),
        (Step(broken, retry=Retry(2, delay=60)), ["a timer", "'broken' is tried", IN_A_MINUTE]),
        (Child(Task("inner", WaitFor("go"))), ["child 'inner'", "the signal 'go'"]),
        (SubTask(slow, max_time=999), ["subtask", "step 'slow' is running"]),
        (SubTask(broken, max_loops=2, delay=60), ["a timer", IN_A_MINUTE]),
        (RunTasks(slow, range(20)), ["run_tasks 'slow'", "step 'slow' is running"]),
        (RunTasks(broken, range(2), rate=(1, 60)), ["a timer", IN_A_MINUTE]),
        (Parallel(WaitFor("go"), broken), ["the signal 'go'"]),
        (Polling(Child(Task("inner")), every=60), ["a timer", "next round", IN_A_MINUTE]),
        (Polling(Child(Task("inner", slow)), every=60), ["child 'inner'", "'slow' is running"]),
    ],
)
def test_it_names_what_the_open_node_waits_for_until_the_run_ends(rt, clock, node, words):
    run = rt.start(Task("job", node))
    clock.advance()
    reason = waiting_on(rt, run)
    assert all(word in reason for word in words), reason
    run.abort()
    assert waiting_on(rt, run) is None


def test_a_scheduled_run_waits_for_its_start(rt):
    assert f"a timer: it starts at {IN_A_MINUTE}" in waiting_on(rt, rt.start(Task("j"), delay=60))


def test_a_paused_run_waits_for_resume_once_its_timer_is_over(rt, clock):
    run = rt.start(Task("job", Sleep(60), slow))
    run.pause()
    assert "a timer" in waiting_on(rt, run)
    clock.advance(60)
    assert waiting_on(rt, run) == "resume: step 'slow' is paused"


def test_a_run_waits_for_a_free_worker_and_then_for_its_step(open_runtime, clock):
    rt = open_runtime(workers=1)
    task = Task("job", slow)
    _, second = rt.start(task), rt.start(task)
    assert waiting_on(rt, second) == "a free worker for step 'slow'"
    clock.advance(600)
    assert waiting_on(rt, second) == "step 'slow' is running"


def test_a_batch_with_more_room_than_workers_waits_for_a_free_worker(open_runtime, clock):
    rt = open_runtime(workers=1)
    run = rt.start(Task("job", RunTasks(slow, range(3))))
    clock.advance()
    assert waiting_on(rt, run).endswith("a free worker for step 'slow'")


def test_a_retry_waits_for_the_attempt_that_was_given_up(open_runtime):
    rt, latch = open_runtime(clock=None), Latch()
    # On a busy machine, an attempt may time out before its function has been entered.
    retry = Retry(1_000, delay=0)
    run = rt.start(Task("job", Step(latch.hold, timeout=0.02, retry=retry)))
    latch.wait_until_held()
    entered = max(event.seq for event in rt.events() if event.type == "step_started")
    next(event for event in rt.events(entered, follow=True) if event.type == "step_held")
    assert "the abandoned attempt of step 'hold'" in waiting_on(rt, run)
    latch.release()


def test_missing_code_comes_ahead_of_any_other_wait(rt, open_runtime, clock):
    run = rt.start(Task("job", Sleep(1), Parallel(slow, WaitFor("go"))))
    rt.close()
    rt = open_runtime()
    clock.advance(1)
    reason = waiting_on(rt, run)
    assert reason.startswith("missing code") and "'slow'" in reason


def test_a_poller_that_takes_over_waits_for_the_round_of_the_old_one(rt, clock):
    child = Child(Task("inner", slow))
    old, new = (rt.start(Task("watch", Polling(child, every=every))) for every in (60, 30))
    assert waiting_on(rt, new).startswith(f"the polling run that it replaces ({old.id})")


def test_a_round_says_what_it_waits_on(rt):
    rt.start(Task("watch", Polling(Child(Task("inner", WaitFor("go"))), every=60)))
    (open_round,) = rt.views.execution_history(status="RUNNING")
    assert open_round.kind == "round" and open_round.waiting_on.endswith("the signal 'go'")


def test_with_no_runtime_up_it_says_so(rt, open_runtime, db):
    run = rt.start(Task("job", WaitFor("go")))
    rt.close()
    with Client(db) as client:
        assert waiting_on(client, run).startswith("no runtime")
        open_runtime()
        assert waiting_on(client, run) == "the signal 'go'"


def test_a_step_that_closing_cut_short_is_not_said_to_be_running(rt, clock, db):
    run = rt.start(Task("job", slow))
    clock.advance()
    rt.close()
    with Client(db) as client:
        reason = waiting_on(client, run)
    assert reason.startswith("no runtime") and "is running" not in reason


def test_a_race_names_each_signal_that_would_decide_it(rt, clock):
    race = Parallel(WaitFor("approve"), WaitFor("defer"), WaitFor("reject"), first=1)
    run = rt.start(Task("ask", race))
    clock.advance()
    assert rt.views.entry(run.id).waiting_on == (
        "the signal 'approve', the signal 'defer', the signal 'reject'"
    )
