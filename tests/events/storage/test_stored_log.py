"""What version 1 wrote, this version opens and finishes."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from sqlite_utils import Migrations

from taskloom import Client, LogError, Runtime, Status, rebuild, replay
from taskloom.events.events import Event, concrete
from taskloom.events.storage import files, migrations, versions
from taskloom.events.types import Wait
from tests.events.storage import version_1
from tests.faults.processes import query

RESULTS = {
    "values": version_1.EVERY_VALUE,
    "in_step": 1,
    "in_backoff": "at last",
    "in_child": 2,
    "joined": 2,
    "parent": 2,
    "in_pass": True,
    "in_batch": [8] * 5,
    "rate_limited": [2, 4, 6],
    "in_parallel": 1,
    "early_signal": "kept",
    "paused": 2,
    "restarted": 1,
    "crashing": 1,
    "faulty": 2,
    "missing_code": "back",
    "queued": 2,
    "leaf": 10,
}
TOTALS = {"between_passes": 3, "between_rounds": 6, "by_cron": 1, "in_round": 6}


@pytest.fixture
def stored(db, clock):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(version_1.DUMP.read_text(encoding="utf-8"))
    clock.advance(60)
    return db


@pytest.mark.damages_log  # no runtime builds its views
def test_it_holds_every_type_of_event_and_runs_in_every_open_state(stored):
    types = {type for (type,) in query(stored, "SELECT type FROM events")}
    assert types == {kind.type for kind in concrete(Event)}
    past = replay(stored)
    assert past.problems == []
    assert {row.status for row in past.views.execution_history()} >= {
        status for status in Status if status.is_open
    }
    assert 'File \\"/' not in version_1.DUMP.read_text(encoding="utf-8")


def test_its_runs_wait_for_every_kind_of_thing(stored):
    assert rebuild(stored) == []
    waits = {wait for (wait,) in query(stored, "SELECT wait FROM waits")}
    # An abandoned attempt ends with its process, and a rate limit holds only retries this way.
    assert waits == set(Wait) - {Wait.ATTEMPT, Wait.RATE}


def test_every_open_run_in_it_finishes_as_it_should(stored, open_runtime, clock):
    rt = open_runtime(*version_1.TASKS)
    runs = {task: rt.get(task=task, key="open") for task in (*RESULTS, *TOTALS)}
    for task in ("values", "in_parallel"):
        rt.signal(runs[task].id, "go")
    assert runs["paused"].resume()
    clock.advance(timedelta(hours=5, minutes=30))
    for row in rt.views.polling_history(status="POLLING"):
        rt.get(row.run_id).stop()
    assert runs["crashing"].resume()  # last, since it runs alone
    clock.advance(timedelta(hours=1))

    assert {task: runs[task].result(0) for task in RESULTS} == RESULTS
    assert {task: runs[task].wait(0).variables["total"] for task in TOTALS} == TOTALS
    assert [row for row in rt.views.execution_history() if row.status.is_open] == []
    assert len(rt.views.execution_history(task="napper")) == 1


@pytest.fixture
def next_format(monkeypatch):
    """The migrations of a later version, to which a test adds its step."""
    steps = Migrations(migrations.migrations.name)
    steps()(migrations.version_1)
    monkeypatch.setattr(migrations, "migrations", steps)
    for module in (files, versions):
        monkeypatch.setattr(module, "FORMAT_VERSION", 2)
    return steps


@pytest.mark.damages_log  # it leaves a newer format
def test_a_migration_step_runs_once_when_a_runtime_opens_an_older_log(
    stored, next_format, open_runtime
):
    @next_format()
    def version_2(db):
        db.execute(
            "UPDATE events SET data = json_set(data, '$.release', 'old') WHERE type = ?",
            ["run_created"],
        )

    for _ in range(2):
        open_runtime().close()

    assert {row.release for row in Client(stored).views.execution_history(task="stops")} == {"old"}
    assert query(stored, "PRAGMA user_version") == [(2,)]
    assert query(stored, "SELECT name FROM _sqlite_migrations") == [("version_1",), ("version_2",)]


@pytest.mark.damages_log  # no runtime builds its views
def test_a_migration_step_that_fails_leaves_the_older_log_whole(stored, next_format):
    @next_format()
    def version_2(db):
        db.execute("DELETE FROM events")
        db.execute("SELECT * FROM nothing_of_the_kind")

    before = query(stored, "SELECT * FROM events")
    with pytest.raises(LogError, match="nothing_of_the_kind"):
        Runtime(stored)
    assert query(stored, "SELECT * FROM events") == before
    assert query(stored, "PRAGMA user_version") == [(1,)]
