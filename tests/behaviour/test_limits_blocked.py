"""A run that a damaged event has blocked, while it holds or waits for a limit."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from taskloom import Parallel, Sleep, Status, Step, Task
from tests.behaviour.test_limits import ONE, each_place, finish, noting, usage
from tests.conftest import START


def rewrite_first_event(db, run_id, data):
    """Gives what was there."""
    first = "WHERE actor = ? AND type = 'run_created'"
    with closing(sqlite3.connect(db)) as connection, connection:
        [(old,)] = connection.execute(f"SELECT data FROM events {first}", [run_id])
        connection.execute(f"UPDATE events SET data = ? {first}", [data, run_id])
    return old


@pytest.fixture
def line(rt, db, script, clock, place):
    """The task, and the ids of a run that holds its limit and of two that wait."""
    task = place(noting(script), ONE)
    ids = [rt.start(task, {"who": who}).id for who in "abc"]
    clock.advance()
    rt.close()
    script.calls.clear()
    return task, ids


@each_place
def test_a_blocked_waiter_holds_up_nobody_and_leaves_nothing_behind(
    line, db, open_runtime, script, clock
):
    task, ids = line
    rewrite_first_event(db, ids[1], "?")
    rt = open_runtime(task)
    rt.get(ids[2]).result()
    assert rt.get(ids[1]).status is Status.BLOCKED and script.names == ["a", "c"]
    assert [(row.running, row.waiting, row.oldest_wait) for row in rt.views.limits()] == [
        (0, 0, None)
    ]
    assert rt.get(ids[1]).abort()
    clock.advance(1)
    assert rt.prune(timedelta(0)) == 3 and usage(rt) == {"one": (0, 0)}
    assert rt.start(task, {"who": "d"}).wait().status is Status.SUCCEEDED


@each_place
def test_a_blocked_waiter_that_is_repaired_has_its_place_back(
    line, db, open_runtime, script, clock
):
    task, ids = line
    data = rewrite_first_event(db, ids[1], "?")
    rt = open_runtime(task)
    ids.append(rt.start(task, {"who": "d"}).id)
    clock.advance(15)
    assert rt.get(ids[1]).status is Status.BLOCKED
    rewrite_first_event(db, ids[1], data)
    rt.get(ids[1]).resume()
    finish(map(rt.get, ids))
    assert [(call.name, call.at) for call in script.calls] == list(
        zip("acbd", (0, 10, 20, 30), strict=True)
    )


@each_place
def test_a_blocked_holder_keeps_only_a_groups_slot_and_that_until_it_is_aborted(
    line, db, open_runtime, script, clock
):
    task, ids = line
    rewrite_first_event(db, ids[0], "?")
    rt = open_runtime(task)
    clock.advance(100)
    holder, *waiters = map(rt.get, ids)
    assert holder.status is Status.BLOCKED and holder.abort()
    assert finish(waiters) == ["SUCCEEDED"] * 2
    assert script.times("b") == [0 if isinstance(task.nodes[0], Step) else 100]
    clock.advance(1)
    assert rt.prune(timedelta(0)) == 3 and usage(rt) == {"one": (0, 0)}


def test_a_step_of_a_run_that_is_blocked_beside_it_holds_its_slot_while_it_runs(
    rt, db, script, clock
):
    work = Step(noting(script), limit=ONE)
    blocked = rt.start(Task("job", Parallel(work, Sleep(1))), {"who": "a"})
    waiter = rt.start(Task("next", work), {"who": "b"})
    clock.advance()
    data = rewrite_first_event(db, blocked.id, "?")
    clock.jump(START - timedelta(seconds=100))  # after which every actor is loaded again
    clock.advance(5)
    assert blocked.status is Status.BLOCKED and usage(rt) == {"one": (1, 1)}
    waiter.result()
    rewrite_first_event(db, blocked.id, data)
    blocked.resume()
    blocked.result()
    assert (script.times("a"), script.times("b")) == ([0], [-90])
