"""`Runtime(keep=)`, and pruning in slices."""

from datetime import timedelta
from itertools import pairwise
from random import Random

import pytest

from taskloom import (
    BadValue,
    Child,
    Limit,
    NotFound,
    Polling,
    RunTasks,
    Sleep,
    Step,
    Task,
    current,
    replay,
    verify,
)
from taskloom.projections.pruning import slices
from tests.behaviour.script import DAY, HOUR, poller

NAP = Task("nap", Sleep(1))


def count(rt, table):
    with rt._connect() as connection:
        return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_the_default_keeps_everything(rt, clock):
    run = rt.start(NAP)
    clock.advance(3_650 * DAY)
    assert run.status == rt.get(run.id).status == "SUCCEEDED"


def test_a_run_goes_soon_after_its_time_and_an_open_one_never(open_runtime, clock):
    rt = open_runtime(keep=timedelta(days=2))
    old, open = rt.start(NAP), rt.start(Task("long", Sleep(9 * DAY)))
    clock.advance(2 * DAY)
    assert rt.get(old.id).status == "SUCCEEDED"
    clock.advance(HOUR + 2)
    assert [row.id for row in rt.views.execution_history()] == [open.id]
    assert [(row.task, row.succeeded) for row in rt.views.totals()] == [("long", 0), ("nap", 1)]
    last = list(rt.events())[-1]
    clock.advance(DAY)
    assert list(rt.events())[-1] == last


@pytest.mark.parametrize("keep", [0, -1, "30d", True])
def test_keep_is_a_duration(open_runtime, keep):
    with pytest.raises(BadValue, match="keep is"):
        open_runtime(keep=keep)


def test_an_older_log_gives_its_room_back(rt, db, reopen, clock):
    task = Task("big", Step(lambda seed: Random(seed).randbytes(400_000), name="noise"))
    for seed in range(8):
        rt.start(task, {"seed": seed}).wait()
    rt = reopen(rt, keep=HOUR)
    assert db.stat().st_size > 3_000_000
    clock.advance(2 * HOUR)
    assert db.stat().st_size < 300_000


def test_a_poller_reaches_a_steady_size(open_runtime, clock):
    def fetch():
        current().log.info("fetched")
        return Random(current().tick.timestamp()).randbytes(9_000)

    rt, sizes = open_runtime(keep=HOUR / 2), []
    rt.subscribe(print, name="ear")()
    rt.drop_subscriber("ear")
    rt.start(poller(fetch), labels={"a": "b"})
    for _ in range(4):
        clock.advance(HOUR)
        with rt._connect() as connection:
            sizes += connection.execute("PRAGMA page_count").fetchone()
    assert max(sizes[1:]) < 1.1 * sizes[0]
    assert rt.views.polling_history()[0].rounds == 241


def test_a_large_run_goes_in_slices_and_the_log_is_sound_after_each(
    open_runtime, db, clock, monkeypatch
):
    monkeypatch.setattr(slices, "_RUNS_A_TURN", 4)
    rt = open_runtime(keep=20)
    run = rt.start(Task("wide", RunTasks(Child(NAP), range(30), 30)))
    run.result()
    clock.advance(19.9)
    left = [count(rt, "events")]
    while len(left) < 2:
        clock.advance(0.005)
        left += {count(rt, "events")} - {left[0]}
    while left[-1] > 5:
        assert verify(db) == [] and replay(db).problems == []
        with pytest.raises(NotFound):
            rt.restart(run.id)
        clock.advance(0.005)
        left.append(count(rt, "events"))
    assert max(one - other for one, other in pairwise(left)) <= 90
    assert [row.executed for row in rt.views.totals()] == [30, 1]


def test_a_run_that_is_held_back_keeps_the_children_that_its_restart_needs(rt, clock, script):
    charge = Task("charge", script.step("charge"))
    ship = Step(script.flaky("ship"), limit=Limit("post", rate=(9, HOUR)))
    order = Task("order", Child(charge), ship)
    rt.start(Task("day", Child(order))).wait()
    clock.advance(1)
    assert rt.prune(timedelta(0)) == 1
    (failed,) = rt.views.execution_history(task="order")
    rt.restart(failed.id).result()
    assert script.names == ["charge", "ship", "ship"]


def test_an_aborted_round_goes_with_the_starts_of_its_undos(rt, db, clock, script):
    undo = Step(script.step("undo"), limit=Limit("post", rate=(9, HOUR)))
    children = Child(NAP, undo=undo), Child(Task("long", Sleep(DAY)))
    run = rt.start(Task("watch", Polling(*children, every=DAY), always=[Sleep(DAY)]))
    clock.advance(2)
    run.abort()
    clock.advance(1)
    assert (rt.prune(timedelta(0)), verify(db)) == (0, [])
    clock.advance(HOUR)
    assert (rt.prune(timedelta(0)), verify(db)) == (3, [])
