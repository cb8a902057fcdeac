"""`replay`, `verify` and `rebuild`."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from taskloom import (
    AlreadyRunning,
    BadValue,
    LogError,
    NotFound,
    Sleep,
    Step,
    SubTask,
    Task,
    rebuild,
    replay,
    verify,
)
from tests.conftest import START


def snapshot(views, run_id):
    lists = views.execution_history(), views.execution_summary(), views.polling_history()
    return *lists, views.steps(run_id)


def tamper(db, statement):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(statement)


def test_a_replay_up_to_a_seq_or_a_time_gives_the_views_as_they_were(rt, runs, clock, db):
    then, moment = snapshot(rt.views, runs.waits), clock.now()
    seq = max(event.seq for event in rt.events())
    clock.advance(30)
    rt.signal(runs.waits, "go")
    rt.get(runs.watch).stop()
    assert snapshot(replay(db).views, runs.waits) == snapshot(rt.views, runs.waits) != then
    for until in (seq, moment):
        assert snapshot(replay(db, until=until).views, runs.waits) == then


def test_a_replay_can_stop_at_any_event(rt, db):
    count = Step(lambda count: count + 1, name="count")
    run = rt.start(Task("job", SubTask(count, times=2), count), {"count": 0})
    run.result()
    counts = []
    for event in rt.events(run_id=run.id):
        past = replay(db, until=event.seq)
        assert [row.id for row in past.views.execution_history()] == [run.id]
        counts.append(past.variables(run.id)["count"])
    assert counts == sorted(counts) and set(counts) == {0, 1, 2, 3}


def test_a_replay_up_to_a_time_includes_that_moment(rt, db):
    run = rt.start(Task("job", Sleep(10), Step(lambda: 1, name="late")), {"given": 0})
    run.result()
    assert replay(db, START + timedelta(seconds=9)).variables(run.id) == {"given": 0}
    assert replay(db, START + timedelta(seconds=10)).variables(run.id) == {"given": 0, "late": 1}


@pytest.mark.parametrize("until", [0, START - timedelta(seconds=1)])
def test_a_replay_knows_nothing_of_later_runs(runs, db, until):
    past = replay(db, until)
    assert past.views.execution_history() == []
    with pytest.raises(NotFound):
        past.variables(runs.parent)


def test_a_replay_reads_the_events_alone_and_writes_nothing(rt, runs, db):
    live = snapshot(rt.views, runs.parent)
    rt.close()
    tamper(db, "DELETE FROM lifecycles; DELETE FROM ended_nodes")
    stored = db.read_bytes()
    assert snapshot(replay(db).views, runs.parent) == live
    assert replay(db).variables(runs.batch)["results"] == [1, None, 0.5, None, 0.25]
    assert db.read_bytes() == stored
    rebuild(db)


@pytest.mark.parametrize("until", [-1, "yesterday", datetime(2030, 1, 1)])
def test_a_wrong_until_is_refused(rt, db, until):
    with pytest.raises(BadValue, match="until is"):
        replay(db, until)


@pytest.mark.parametrize("function", [replay, verify, rebuild])
def test_a_missing_file_is_named_and_not_created(db, function):
    with pytest.raises(LogError, match=db.name):
        function(db)
    assert list(db.parent.iterdir()) == []


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE lifecycles SET status = 'SUCCEEDED' WHERE status = 'FAILED'",
        "UPDATE counts SET failed = 0",
        "DELETE FROM waits",
        "DROP TABLE ended_items",
        "DROP VIEW polling_history",
    ],
)
def test_verify_finds_views_that_differ_and_rebuild_mends_them_so_that_runs_go_on(
    rt, runs, open_runtime, clock, db, damage
):
    sound = snapshot(rt.views, runs.batch)
    rt.close()
    tamper(db, damage)
    problems = verify(db)
    assert problems and all("run `taskloom rebuild`" in problem for problem in problems)
    assert (rebuild(db), verify(db)) == ([], [])
    rt = open_runtime()
    assert snapshot(rt.views, runs.batch) == sound
    clock.advance(5)
    assert rt.views.polling_history()[0].rounds == 4


def test_verify_works_beside_a_runtime_and_rebuild_does_not(runs, db):
    assert verify(db) == []
    with pytest.raises(AlreadyRunning):
        rebuild(db)
