"""WaitFor and `signal`."""

import threading

import pytest

from taskloom import (
    BadValue,
    Child,
    Client,
    If,
    NotAllowed,
    NotFound,
    Parallel,
    RunTasks,
    Sleep,
    SubTask,
    Task,
    Var,
    WaitFor,
)
from tests.behaviour.script import DAY, actor_of

TWICE = Task("job", WaitFor("go", into="first"), WaitFor("go", into="second"))


def test_the_signals_value_is_the_nodes(rt):
    run = rt.start(Task("job", WaitFor("approval")))
    assert run.status == "RUNNING"
    rt.signal(run.id, "approval", ("yes", 2))
    assert (run.result(), run.wait().variables) == (("yes", 2), {"approval": ("yes", 2)})


def test_early_signals_are_kept_in_order_through_reopening(rt, reopen):
    run = rt.start(TWICE, delay=10)
    rt.signal(run.id, "go", 1)
    rt.signal(run.id, "go", 2)
    assert reopen(rt, TWICE).get(run.id).wait().variables == {"first": 1, "second": 2}


def test_a_repeated_key_is_dropped_also_after_reopening(rt, reopen):
    run = rt.start(TWICE)
    assert rt.signal(run.id, "go", 1, key="delivery 1")
    rt = reopen(rt, TWICE)
    assert not rt.signal(run.id, "go", "again", key="delivery 1")
    assert rt.signal(run.id, "go", 2, key="delivery 2")
    assert rt.get(run.id).wait().variables == {"first": 1, "second": 2}


def test_a_signal_to_an_ended_or_unknown_run_raises(rt):
    run = rt.start(Task("job"))
    with pytest.raises(NotAllowed, match="has ended as SUCCEEDED"):
        rt.signal(run.id, "go")
    with pytest.raises(NotFound, match="'nobody'"):
        rt.signal("nobody", "go")


def test_a_value_that_cannot_be_stored_is_refused(rt):
    run = rt.start(TWICE)
    with pytest.raises(BadValue, match="cannot be stored"):
        rt.signal(run.id, "go", threading.Lock())


def test_a_timeout_fails_the_node_so_that_the_task_can_escalate(rt, script, reopen):
    task = Task(
        "job",
        WaitFor("approval", timeout=3 * DAY, on_failure="ignore"),
        If(Var("errors.approval"), then=[script.step("escalate")]),
    )
    run = rt.start(task)
    assert reopen(rt, task, downtime=DAY).get(run.id).result() == "escalate"
    assert script.times("escalate") == [3 * DAY]


def test_a_signal_in_time_cancels_the_timeout(rt, clock):
    run = rt.start(Task("job", WaitFor("first", timeout=10), WaitFor("second")))
    rt.signal(run.id, "first")
    clock.advance(60)
    assert run.status == "RUNNING"


def test_a_timeout_of_zero_takes_a_signal_that_is_there(rt):
    run = rt.start(Task("job", Sleep(1), WaitFor("go", timeout=0)))
    rt.signal(run.id, "go", "early")
    assert run.result() == "early"


def test_a_signal_reaches_only_its_own_run(rt):
    parent = rt.start(Task("parent", Child(Task("child", WaitFor("go")), into="c"), WaitFor("go")))
    rt.signal(parent.id, "go", "for the parent")
    rt.signal(actor_of(rt, parent.id, "child"), "go", "for the child")
    assert parent.wait().variables == {"c": "for the child", "go": "for the parent"}


@pytest.mark.parametrize(
    ("node", "value"),
    [
        (SubTask(WaitFor("go"), times=2), 2),
        (RunTasks(WaitFor("go"), ["a", "b"]), [1, 2]),
        (Parallel(WaitFor("go", into="a"), SubTask(WaitFor("go"), times=1)), [1, 2]),
    ],
    ids=["passes", "items", "branches"],
)
def test_each_signal_serves_one_waiter_wherever_it_is_in_the_run(rt, reopen, node, value):
    task = Task("job", node)
    run = rt.start(task)
    rt.signal(run.id, "go", 1)
    rt = reopen(rt, task)
    assert rt.get(run.id).status == "RUNNING"
    rt.signal(run.id, "go", 2)
    assert rt.get(run.id).result() == value


def test_a_signal_that_comes_after_the_timeout_is_kept_for_the_next_wait(rt, clock):
    run = rt.start(Task("job", SubTask(WaitFor("go", timeout=5), max_loops=2, delay=10)))
    clock.advance(7)
    rt.signal(run.id, "go", "late")
    assert run.result() == "late"


def test_waiting_holds_no_thread(open_runtime, script, clock):
    rt = open_runtime(workers=1)
    threads = threading.active_count()
    rt.start(Task("many", RunTasks(Parallel(WaitFor("go"), Sleep(DAY)), range(50), 50)))
    clock.advance()
    assert threading.active_count() <= threads
    assert rt.start(Task("other", script.step("work"))).result() == "work"


@pytest.mark.parametrize("through", ["runtime", "client", "inbox"])
def test_a_name_that_no_wait_has_is_refused_with_those_that_there_are(rt, db, through):
    task = Task("job", WaitFor("approved"), RunTasks(WaitFor("shipped"), [1]))
    run = rt.start(task)
    if through == "inbox":
        rt.close()
        run = Client(db).start("job")
    with pytest.raises(NotAllowed, match="'aproved'; it waits for 'approved', 'shipped'"):
        (rt if through == "runtime" else Client(db)).signal(run.id, "aproved")


def test_a_scheduled_run_takes_a_signal_for_the_plan_that_it_will_begin_on(rt, reopen):
    run = rt.start(Task("job", WaitFor("old")), delay=10)
    rt = reopen(rt, Task("job", WaitFor("new")))
    rt.signal(run.id, "new", 7)
    assert rt.get(run.id).result() == 7


REPLIES = Task("job", RunTasks(WaitFor("reply", match=Var("item")), Var("ids"), 100))


def test_each_item_gets_the_reply_that_matches_it_early_or_late(rt, reopen, db):
    run = rt.start(REPLIES, {"ids": [7, "b", {"x": 1, "y": 2}]}, delay=1)
    rt.signal(run.id, "reply", "for b", match="b")
    rt = reopen(rt, REPLIES, downtime=1)
    with pytest.raises(NotAllowed, match="can still take the signal 'reply' for '8'"):
        rt.signal(run.id, "reply", "for nobody", match=8)
    rt.signal(run.id, "reply", "for the dict", match={"y": 2, "x": 1})
    assert rt.views.entry(run.id).waiting_on.endswith("the signal 'reply' for '7'")
    Client(db).signal(run.id, "reply", "for 7", match="7")
    assert rt.get(run.id).result() == ["for 7", "for b", "for the dict"]


def test_a_signal_that_no_node_could_match_is_refused(rt):
    with pytest.raises(NotAllowed, match="only with a match"):
        rt.signal(rt.start(REPLIES, {"ids": [1]}).id, "reply")
    with pytest.raises(NotAllowed, match="with no match"):
        rt.signal(rt.start(Task("other", WaitFor("go"))).id, "go", match=1)


def test_a_match_of_none_fails_the_node(rt):
    assert "match is None" in rt.start(REPLIES, {"ids": [None]}).wait().error


def test_unused_signals_move_to_a_restart_with_their_matches(rt):
    run = rt.start(REPLIES, {"ids": [1, 2]}, delay=5)
    rt.signal(run.id, "reply", "two", match=2)
    rt.signal(run.id, "reply", "one", match=1)
    run.abort()
    assert rt.restart(run.id).result() == ["one", "two"]


def test_a_signal_that_meets_the_runs_timeout_is_not_lost(rt, open_runtime, db, clock):
    task = Task("job", WaitFor("go"), Sleep(1), timeout=10)
    run = rt.start(task)
    rt.close()
    Client(db).signal(run.id, "go", "just in time")
    clock.advance(10)
    rt = open_runtime(task)
    assert "TimeoutError" in rt.get(run.id).wait().error
    assert rt.restart(run.id).wait().variables == {"go": "just in time"}
