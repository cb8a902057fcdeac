import sqlite3
import stat
from contextlib import closing

import pytest

from taskloom import (
    AlreadyRunning,
    Client,
    LogError,
    RunTasks,
    Runtime,
    Task,
    WaitFor,
    backup,
    rebuild,
    verify,
)
from taskloom.process.inbox import Inbox
from tests.support import PATIENCE


def double(number):
    return 2 * number


batch = Task("batch", RunTasks(double, list(range(20))))
waiter = Task("waiter", WaitFor("go", into="number"), double)


def tamper(db, sql):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(sql)


@pytest.fixture
def history(open_runtime):
    """Leaves a closed log with an ended and an open run."""
    with open_runtime() as rt:
        rt.start(batch).wait()
        rt.start(waiter, key="open")
    return Client(rt.path).views.execution_history()


@pytest.mark.parametrize(
    ("sql", "named"),
    [
        ("UPDATE lifecycles SET status = 'FAILED'", "lifecycles"),
        ("DELETE FROM ended_items WHERE number = 19", "ended_items"),
        ("DELETE FROM waits", "waits"),
        ("DROP TABLE counts", "not this version's"),
    ],
)
def test_verify_names_a_view_that_is_wrong_and_rebuild_mends_it(db, history, sql, named):
    tamper(db, sql)
    [problem] = verify(db)
    assert named in problem and "taskloom rebuild" in problem

    assert rebuild(db) == verify(db) == []
    assert Client(db).views.execution_history() == history


def test_rebuild_keeps_what_users_have_added_to_the_file(db, history):
    tamper(db, "CREATE VIEW mine AS SELECT task FROM execution_history")
    rebuild(db)
    with closing(sqlite3.connect(db)) as connection:
        assert connection.execute("SELECT * FROM mine ORDER BY 1").fetchall() == [
            ("batch",),
            ("waiter",),
        ]


def test_an_interrupted_rebuild_leaves_the_old_views(db, history):
    def interrupt(seq):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rebuild(db, progress=interrupt)
    assert Client(db).views.execution_history() == history


def test_rebuild_is_refused_while_a_runtime_is_up(rt, db):
    with pytest.raises(AlreadyRunning):
        rebuild(db)


def test_a_log_that_is_being_written_verifies_and_its_backups_go_on(open_runtime, db):
    long = Task("long", RunTasks(double, list(range(1_000))))
    run = open_runtime(clock=None).start(long)
    copies = [db.with_name(f"copy{number}.db") for number in range(2)]
    for copy in copies:
        backup(db, copy)
        assert verify(db) == []

    for copy in copies:
        with Runtime(copy, [long]) as restored:
            assert restored.get(run.id).result(PATIENCE) == run.result(PATIENCE)


def test_a_backup_is_one_private_file_when_no_command_waits(db, history):
    backup(db, db.with_name("copy.db"))
    [copy] = db.parent.glob("copy*")
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    assert Client(copy).views.execution_history() == history


def test_a_backup_takes_the_commands_that_wait_in_the_inbox(db, history):
    client, copy = Client(db), db.with_name("copy.db")
    run = client.start(waiter, key="stored")
    client.signal(run.id, "go", 21)
    (Inbox(db).folder / f"{0:020}-stray.json").write_text("no command")

    backup(db, copy)

    assert Client(copy).start(waiter, key="stored") == run
    with Runtime(copy, [waiter]) as restored:
        assert restored.get(run.id).result(PATIENCE) == 42
    assert run.status == "SCHEDULED"


@pytest.mark.parametrize("suffix", ["", "-wal", "-draft", "-inbox"])
def test_a_backup_overwrites_nothing(db, history, suffix):
    precious = db.with_name(f"copy{suffix}")
    precious.write_text("precious")
    with pytest.raises(LogError, match=f"copy{suffix} is there already"):
        backup(db, db.with_name("copy"))
    assert precious.read_text() == "precious"


def test_a_backup_into_a_missing_folder_names_it(db, history):
    with pytest.raises(LogError, match="nowhere does not exist"):
        backup(db, db.parent / "nowhere" / "copy.db")
