"""Rows say who aborted a run, what holds a poller up, and how far a loop has come."""

import pytest

from taskloom import Child, Client, Polling, RunFailed, Sleep, Status, SubTask, Task, WaitFor
from taskloom.projections.views.reasons import gist
from tests.support import step_named

waits = Task("waits", WaitFor("go"))


def child_of(rt, run):
    return rt.views.entry(step_named(rt.views, run.id, "waits").actor_id)


def test_an_abort_says_where_it_came_from_and_what_it_cut_short(rt):
    whole, part = (rt.start(Task("parent", Child(waits))) for _ in range(2))
    slow, later = rt.start(Task("slow", Child(waits, timeout=5))), rt.start(waits, delay=99)
    for id in (whole.id, child_of(rt, part).id, later.id):
        rt.abort(id)
    slow.wait()

    assert rt.views.entry(whole.id).error == "Aborted: by a command, at child 'waits'"
    assert child_of(rt, whole).error == f"Aborted: by its parent {whole.id}, at wait_for 'go'"
    assert child_of(rt, part).error == "Aborted: by a command, at wait_for 'go'"
    assert rt.views.entry(part.id).error == "waits: Aborted: from outside this run"
    assert child_of(rt, slow).error == "Aborted: at its timeout, at wait_for 'go'"
    assert rt.views.execution_summary()[-1].reason == "Aborted: by a command, before it began"


def test_an_outcome_says_the_same_as_its_row(rt, db):
    whole, part = (rt.start(Task("parent", Child(waits))) for _ in range(2))
    rt.abort(whole.id)
    rt.abort(child_of(rt, part).id)
    for run in (whole, part, rt.get(child_of(rt, whole).id)):
        error = rt.views.entry(run.id).error
        assert run.wait().error == Client(db).get(run.id).wait().error == error
    rt.close()
    with pytest.raises(RunFailed, match="by a command, at child 'waits'"):
        whole.result()


def test_an_aborted_poller_gives_the_reason_of_its_run(rt):
    run = rt.start(Task("watch", Polling(Child(waits), every=60)))
    run.abort()
    assert rt.views.polling_history()[0].reason.startswith("Aborted: by a command")


def test_a_loop_that_rests_gives_its_pass_and_why_that_failed(rt, clock):
    def ready():
        raise ValueError("still copying")

    run = rt.start(Task("t", SubTask(ready, max_loops=60, delay=10)))
    clock.advance(65)
    assert gist(rt.views.entry(run.id).waiting_on).startswith(
        "a timer: pass 7 of 60 failed (ready: ValueError: still copying); the loop goes on at 2030"
    )


def test_a_poller_whose_child_is_blocked_says_so_and_is_found(open_runtime, clock):
    def look():
        return 1

    with open_runtime() as rt:
        run = rt.start(Task("watch", Polling(Child(Task("check", Sleep(5), look)), every=60)))
        rt.start(Task("fine", Polling(Child(waits), every=60)))
    views = open_runtime().views
    clock.advance(10)

    poller, child = views.execution_history(status="BLOCKED")
    assert (poller.id, child.task, child.status) == (run.id, "check", Status.BLOCKED)
    assert poller.waiting_on == f"{child.waiting_on} (run {child.id} is BLOCKED)"
    (row,) = views.polling_history(status="BLOCKED")
    assert (row.run_id, row.trouble) == (run.id, f"blocked, on {poller.waiting_on}")
    assert {row.run_id for row in views.execution_summary(status="BLOCKED")} == {run.id}


def test_a_paused_poller_is_found_and_its_stop_says_what_it_waits_for(rt):
    run = rt.start(Task("watch", Polling(Child(waits), every=60)))
    run.pause()
    run.stop()
    (row,) = rt.views.polling_history(status="PAUSED")
    assert (row.stopping, row.trouble, gist(row.waiting_on)) == (True, "paused", "the signal 'go'")
    assert rt.views.entry(run.id).stopping


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("child 'a' (k3x9) > child 'b' (k3y0) > the signal 'go'", "the signal 'go'"),
        ("no runtime (last seen: child 'a' (k3x9) > a limit)", "no runtime (last seen: a limit)"),
        ("outer > inner > load: ValueError: 2 > 1", "load: ValueError: 2 > 1"),
        (
            "a > all: ItemsFailed: 2 of 9 items failed, first item 1 > load: OSError: down",
            "load: OSError: down (2 of 9 items failed)",
        ),
        ("the signal 'a > b'", "the signal 'a > b'"),
    ],
)
def test_the_gist_of_a_reason_is_its_end(reason, expected):
    assert gist(reason) == expected


def test_a_paused_run_names_the_runs_whose_pause_holds_it(rt):
    parent = rt.start(Task("parent", Child(waits)))
    parent.pause()
    child = rt.get(child_of(rt, parent).id)
    child.pause()
    assert rt.views.entry(child.id).paused_by == [parent.id, child.id]
    parent.resume()
    assert rt.views.entry(child.id).paused_by == [child.id]
    child.abort()
    assert rt.views.entry(child.id).paused_by == []


def test_a_node_says_whether_its_own_run_aborted_its_child(rt):
    task = Task("parent", Child(Task("child", WaitFor("go"))))
    aborted, bereft = rt.start(task), rt.start(task)
    aborted.abort()
    rt.abort(rt.views.steps(bereft.id)[0].actor_id)
    errors = [rt.views.steps(run.id)[0].error for run in (aborted, bereft)]
    assert errors == ["Aborted: by this run", "Aborted: from outside this run"]
