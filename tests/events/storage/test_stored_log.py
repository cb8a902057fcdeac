"""What version 1 wrote, this version opens and finishes."""

import fcntl
import os
import shutil
import signal
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest
from sqlite_utils import Migrations

from taskloom import Client, LogError, Principal, Runtime, Status, backup, rebuild, replay, verify
from taskloom.events.events import Event, concrete
from taskloom.events.storage import files, migrations, versions
from taskloom.events.types import Wait
from taskloom.process import ownership
from taskloom.process.ownership import owning
from taskloom.projections.projector import Projector
from tests.events.storage import version_1
from tests.faults.processes import Program, check_integrity, query

# What version 1 derived from the stored log, and commands that its client then left in the inbox
VIEWS = version_1.DUMP.with_name("version_1_views.sql")
INBOX = version_1.DUMP.with_name("version_1_inbox")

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


TYPES_IN_FORMAT_1 = 38


def execute(db, script):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(script)


def dump(db):
    with closing(sqlite3.connect(db)) as connection:
        return list(connection.iterdump()), query(db, "PRAGMA user_version")


@pytest.fixture
def stored(db, clock):
    execute(db, "PRAGMA journal_mode = WAL")
    for script in (version_1.DUMP, VIEWS):
        execute(db, script.read_text(encoding="utf-8"))
    clock.advance(60)
    return db


def test_it_holds_every_type_of_event_and_runs_in_every_open_state(stored):
    types = {type for (type,) in query(stored, "SELECT type FROM events")}
    assert types <= {kind.type for kind in concrete(Event)} and len(types) == TYPES_IN_FORMAT_1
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
    assert waits == set(Wait) - {Wait.ATTEMPT, Wait.RATE, Wait.LIMIT, Wait.TURN}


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
    naps = rt.views.execution_history(task="napper")
    assert sum("." not in str(row.parent_id) for row in naps) == 1


def test_an_item_that_its_batchs_rate_holds_goes_on_in_its_turn(stored, open_runtime, clock):
    batch, hour, began = "9aherbk2e42y", 3_600_000_000, 1_893_456_002_000_000
    later = [
        ("item_started", '{"number":1}'),
        ("step_held", '{"path":"1.0","name":"double","detail":"thread"}'),
        ("step_held", '{"path":"1.0","wait":"rate"}'),
        ("timer_set", f'{{"due":{began + 2 * hour}}}'),
    ]
    with closing(sqlite3.connect(stored)) as connection, connection:
        rows = [(began + hour, batch, *event) for event in later]
        connection.executemany("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", rows)
    clock.advance(timedelta(hours=1))

    rt = open_runtime(*version_1.TASKS, workers=16)
    run = rt.get(task="rate_limited", key="open")
    clock.advance()
    assert "the rate limit holds step 'double'" in rt.views.entry(run.id).waiting_on
    assert run.result() == [2, 4, 6]
    starts = "SELECT at FROM events WHERE actor = ? AND type = 'step_started' ORDER BY seq"
    assert [(at - began) / hour for (at,) in query(stored, starts, batch)] == [0, 2, 3]


def test_the_commands_in_its_inbox_take_effect(stored, open_runtime, clock):
    shutil.copytree(INBOX, files.sidecar(stored, "inbox"))
    added = Client(stored).start("leaf", {"number": 4}, key="from this version")

    rt = open_runtime(*version_1.TASKS, workers=16)
    clock.advance(timedelta(hours=2))

    assert rt.get(added.id).result(0) == 8
    assert rt.get(task="leaf", key="from the inbox").result(0) == 42
    value = {"$parts": (date(2030, 1, 2), {1: b"\xff"})}
    assert rt.get(task="values", key="from the inbox").result(0) == value
    assert rt.get(task="paused", key="open").result(0) == 2
    assert [bool(row.restart_of) for row in rt.views.execution_history(task="stops")] == [0, 1]
    assert query(stored, "PRAGMA user_version") == [(versions.FORMAT_VERSION,)]


def test_commands_are_refused_only_while_a_runtime_of_version_1_is_up(stored, monkeypatch):
    monkeypatch.setattr(ownership, "_RESERVING_SECONDS", 0)
    with files.sidecar(stored, "lock").open("w") as lock:
        ownership.refuse_older_runtime(stored)
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(LogError, match="upgrade and restart that runtime"):
            ownership.refuse_older_runtime(stored)
    with owning(stored):  # as while it is being migrated
        ownership.refuse_older_runtime(stored)


def test_its_pollers_are_found_by_their_inputs(stored, open_runtime):
    execute(
        stored, "UPDATE events SET data = replace(data, 'fingerprint\":\"', 'fingerprint\":\"0')"
    )
    rt = open_runtime(*version_1.TASKS)
    again = rt.start("by_cron", {"total": 0}, principal=Principal("ops", ["deploy"]))
    assert again.id == rt.get(task="by_cron", key="open").id


def test_a_migration_is_no_change_of_definition(stored, open_runtime):
    before = [row.id for row in Client(stored).views.execution_history(task="by_cron")]
    rt = open_runtime(*version_1.TASKS)
    assert [row.id for row in rt.views.execution_history(task="by_cron")] == before != []
    assert rt.get(task="by_cron", key="open").status == "POLLING"


def all_that_is_read(path):
    client = Client(path)
    history = client.views.execution_history()
    batch = client.get(task="in_batch", key="open").id
    return (
        history,
        [client.views.steps(row.id) for row in history],
        client.views.items(client.views.steps(batch)[0].actor_id),
        list(client.events(run_id=batch)),
        client.get(task="branches", key="ended").result(0),
        replay(path, run_id=batch).views.steps(batch),
        replay(path).variables(client.get(task="values", key="open").id),
        verify(path),
    )


def test_readers_find_in_it_and_its_backup_what_they_do_once_it_is_migrated(stored):
    content, copy = stored.read_bytes(), stored.with_name("copy.db")
    before = all_that_is_read(stored)
    backup(stored, copy)
    assert all_that_is_read(copy) == before
    assert stored.read_bytes() == content
    assert query(copy, "PRAGMA user_version") == [(1,)]
    rebuild(stored)
    assert all_that_is_read(stored) == before


def test_a_reader_folds_each_event_once_while_an_older_log_grows(stored, monkeypatch):
    folded, fold = [], Projector.fold
    monkeypatch.setattr(
        Projector,
        "fold",
        lambda self, rows, progress: fold(self, (folded.append(r[0]) or r for r in rows), progress),
    )
    run = Client(stored).get(task="in_backoff", key="open")
    assert run.status == "RUNNING"
    append = "INSERT INTO events (at, actor, type, data) VALUES (0, '{}', '{}', '{}');".format
    execute(stored, append(run.id, "run_paused", f'{{"by":"{run.id}"}}'))
    assert run.status == "PAUSED"
    assert folded == [seq for (seq,) in query(stored, "SELECT seq FROM events ORDER BY seq")]

    dropped = Client(stored).get(task="branches", key="ended").id
    prune = f"DELETE FROM events WHERE actor = '{dropped}';" + append("", "log_pruned", "{}")
    execute(stored, prune)
    assert Client(stored).views.find(dropped) is None


@pytest.mark.damages_log
def test_verify_names_a_damaged_event_in_it(stored):
    [(seq,)] = query(stored, "SELECT max(seq) FROM events WHERE type = 'node_ended'")
    execute(stored, f"UPDATE events SET data = '?' WHERE seq = {seq}")
    assert f"seq {seq} cannot be decoded" in verify(stored)[0]


def die_while_migrating(path, statement):
    connect = sqlite3.connect

    def doomed(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA cache_size = 1")  # so that unfinished work reaches the disk
        connection.set_trace_callback(
            lambda sql: statement in sql and os.kill(os.getpid(), signal.SIGKILL)
        )
        return connection

    sqlite3.connect = doomed
    Runtime(path)


@pytest.mark.parametrize("statement", ["CREATE TABLE value_uses", "INTO waits", "COMMIT"])
def test_a_kill_in_the_middle_of_the_migration_leaves_it_as_it_was(stored, statement, open_runtime):
    before = dump(stored)
    with Program(die_while_migrating, stored, statement) as program:
        assert program.wait() == -signal.SIGKILL, program.errors
    check_integrity(stored)
    assert dump(stored) == before
    assert open_runtime(*version_1.TASKS, workers=16).get(task="queued", key="open").result() == 2


@pytest.fixture
def next_format(monkeypatch):
    """The migrations of a later version, to which a test adds its step."""
    steps = Migrations(migrations.migrations.name)
    for step in (migrations.version_1, migrations.version_2):
        steps()(step)
    monkeypatch.setattr(migrations, "migrations", steps)
    for module in (files, versions):
        monkeypatch.setattr(module, "FORMAT_VERSION", 3)
    return steps


@pytest.mark.damages_log  # it leaves a newer format
def test_a_migration_step_runs_once_when_a_runtime_opens_an_older_log(
    stored, next_format, open_runtime
):
    @next_format()
    def version_3(db):
        db.execute(
            "UPDATE events SET data = json_set(data, '$.release', 'old') WHERE type = ?",
            ["run_created"],
        )

    for _ in range(3):
        assert {row.release for row in Client(stored).views.execution_history(task="stops")} == {
            "old"
        }
        open_runtime().close()

    assert query(stored, "PRAGMA user_version") == [(3,)]
    steps = query(stored, "SELECT name FROM _sqlite_migrations")
    assert steps == [("version_1",), ("version_2",), ("version_3",)]


def test_a_migration_step_that_fails_leaves_the_older_log_whole(stored, next_format):
    @next_format()
    def version_3(db):
        db.execute("DELETE FROM events")
        db.execute("SELECT * FROM nothing_of_the_kind")

    before = dump(stored)
    with pytest.raises(LogError, match="nothing_of_the_kind"):
        Runtime(stored)
    assert dump(stored) == before
