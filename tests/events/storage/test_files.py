import os
import sqlite3
import stat
import tempfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from taskloom import Client, LogError, RunTasks, Runtime, Task, backup, rebuild, replay, verify
from taskloom.events.storage import files, syncing
from taskloom.events.storage.versions import FORMAT_VERSION
from tests.faults.processes import Program

pytestmark = pytest.mark.damages_log

NOBODY = 65534


def back_up(path):
    backup(path, path.with_name("copy"))


READERS = [Client, replay, verify, rebuild, back_up]
OPENERS = [Runtime, *READERS]


def execute(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


def make_log(path):
    with Runtime(path) as rt:
        rt.start(Task("job", RunTasks(echo, list(range(50))))).wait()


def echo(item):
    return item


def make_newer_log(path):
    make_log(path)
    execute(path, f"PRAGMA user_version = {FORMAT_VERSION + 1}")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda path: path.write_text("id,name\n" * 500), "not an SQLite database"),
        (lambda path: path.write_text("\n"), "not an SQLite database"),
        (lambda path: execute(path, "CREATE TABLE events (seq)"), "another application's"),
        (lambda path: execute(path, "PRAGMA application_id = 7"), "another application's"),
        (
            lambda path: execute(path, "PRAGMA journal_mode = WAL; CREATE TABLE orders (id)"),
            "another application's",
        ),
        (make_newer_log, "is newer"),
    ],
    ids=["text", "one byte", "tables", "application id", "write-ahead log", "newer format"],
)
def test_a_foreign_file_is_refused_and_left_byte_for_byte(db, make, reason):
    make(db)
    content = db.read_bytes()
    for opener in OPENERS:
        words = f"runs.db is not a taskloom log that this version can open: .*{reason}"
        with pytest.raises(LogError, match=words):
            opener(db)
        assert db.read_bytes() == content


def test_nothing_is_put_beside_a_foreign_file(db):
    execute(db, "CREATE TABLE orders (id)")
    with pytest.raises(LogError):
        Runtime(db)
    assert list(db.parent.iterdir()) == [db]


@pytest.mark.parametrize("keep", [50, 100, 4_096, 10_000, -4_096, -1])
def test_a_truncated_log_is_refused_and_left_as_it_is(db, keep):
    make_log(db)
    db.write_bytes(content := db.read_bytes()[:keep])
    for opener in OPENERS:
        with pytest.raises(LogError, match=r"runs\.db is (damaged or truncated|not a taskloom)"):
            opener(db)
        assert db.read_bytes() == content


@pytest.mark.parametrize("opener", OPENERS)
def test_a_path_that_cannot_be_a_file_is_refused(tmp_path, opener):
    for path, words in [
        (tmp_path / "nowhere" / "runs.db", "the folder .*nowhere does not exist"),
        (tmp_path, "is a folder"),
        (":memory:", "a log is a file"),
    ]:
        with pytest.raises(LogError, match=words):
            backup(path, tmp_path / "copy") if opener is back_up else opener(path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("opener", READERS)
def test_only_a_runtime_makes_a_log(db, opener):
    with pytest.raises(LogError, match="there is no log at"):
        opener(db)
    assert list(db.parent.iterdir()) == []


def test_a_new_log_and_the_files_beside_it_are_private(db):
    with Runtime(db):
        assert {stat.S_IMODE(file.stat().st_mode) for file in db.parent.iterdir()} == {0o600}


def test_an_empty_file_becomes_a_log(db):
    db.touch()
    make_log(db)
    assert verify(db) == []


@pytest.mark.parametrize("name", ["a?mode=ro#b", "100%25 ünï", os.fsdecode(b"\xff")])
def test_any_name_will_do(tmp_path, name):
    make_log(tmp_path / name)
    assert len(Client(tmp_path / name).views.execution_history()) == 1


def open_read_only(folder, *names):
    db, places = Path(folder, "runs.db"), [Path(folder, name) for name in names]
    make_log(Path(folder, "first.db"))  # which imports what another user may not be able to
    backup(Path(folder, "first.db"), db)
    for place in places:
        place.touch()
    if os.geteuid() == 0:  # nothing is read-only to root, so this process gives that up
        for file in (db.parent, *db.parent.iterdir()):
            os.chown(file, NOBODY, -1)
        os.setuid(NOBODY)
    for place in places:
        place.chmod(0o500)
    before = set(db.parent.iterdir())

    assert verify(db) == [] and len(Client(db).views.execution_history()) == 1
    with pytest.raises(LogError, match=r"runs\.db or its folder is read-only") as refusal:
        Runtime(db)

    assert set(db.parent.iterdir()) == before
    for place in str(refusal.value).partition("write to ")[2].split(" and "):
        Path(place).chmod(0o700)
    make_log(db)


@pytest.mark.parametrize("names", ["runs.db", ".", "runs.db runs.db-wal runs.db-shm ."])
def test_a_read_only_log_can_be_read_and_a_runtime_says_what_to_make_writable(names):
    with (
        tempfile.TemporaryDirectory() as folder,  # `tmp_path` is closed to other users
        Program(open_read_only, folder, *names.split()) as program,
    ):
        program.finish()


def test_a_read_without_locks_is_refused_if_the_log_changes_meanwhile(db, monkeypatch):
    make_log(db)
    os.utime(db, (0, 0))
    with monkeypatch.context() as patch, pytest.raises(LogError, match="changed while it was"):
        patch.setattr(os, "access", lambda *_: False)
        with files.reading(db):
            patch.undo()
            execute(db, "CREATE TABLE mine (id); PRAGMA wal_checkpoint")


def test_on_macos_the_log_and_the_inbox_are_synced_fully(db, monkeypatch):
    with closing(files.open_for_writing(db)) as connection:
        assert connection.execute("PRAGMA fullfsync").fetchone() == (1,)
    make_log(db)
    synced = []
    macos = SimpleNamespace(F_FULLFSYNC=51, fcntl=lambda file, _: synced.append(os.fstat(file)))
    monkeypatch.setattr(syncing, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(syncing, "fcntl", macos)
    Client(db).start("job")
    [command] = db.parent.glob("*-inbox/*.json")
    for file in (command, command.parent, db.parent):
        assert any(os.path.samestat(file.stat(), status) for status in synced)


def test_reading_a_closed_log_leaves_its_folder_as_it_was(db, tmp_path):
    Runtime(db).close()
    before = sorted(tmp_path.iterdir()), db.read_bytes()
    assert Client(db).views.execution_history() == verify(db) == []
    assert (sorted(tmp_path.iterdir()), db.read_bytes()) == before
