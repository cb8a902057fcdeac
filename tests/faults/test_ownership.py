import fcntl
import os
import random
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from taskloom import AlreadyRunning, Client, LogError, Runtime, Step, Task
from taskloom.events.storage import files, locks
from taskloom.process import ownership
from taskloom.process.ownership import is_owned
from tests.faults.processes import await_cue, say

quick = Task("quick", Step(int, name="zero"))


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(ownership, "_PATIENCE_SECONDS", 0.05)


def test_deleting_the_lock_file_lets_no_second_owner_in(rt, db):
    files.sidecar(db, "lock").unlink()
    assert is_owned(db)
    with pytest.raises(AlreadyRunning, match=f"process {os.getpid()};"):
        Runtime(db)
    assert rt.start(quick).result() == 0


def test_an_owned_log_is_refused_under_a_hard_link(rt, db):
    rt.start(quick).result()
    before = set(db.parent.iterdir())
    (link := db.with_name("link")).hardlink_to(db)
    with pytest.raises(AlreadyRunning, match=f"process {os.getpid()};"):
        Runtime(link)
    with pytest.raises(LogError, match="open under another name"):
        Client(link)
    assert set(db.parent.iterdir()) == {link, *before}
    assert len(Client(db).views.execution_history()) == 1


def own(db):
    with Runtime(db) as rt:
        say(rt.start(quick).id)
        await_cue()


def test_after_a_crash_a_log_with_two_names_opens_only_under_the_one_with_its_commits(launch, db):
    owner = launch(own)
    run_id = owner.line()
    (link := db.with_name("link")).hardlink_to(db)
    owner.kill()
    with pytest.raises(LogError, match="another name, by a hard link"):
        Runtime(link)
    with Runtime(db, [quick]) as rt:
        assert rt.get(run_id).result() == 0


def test_of_first_openings_that_race_one_wins(db):
    def try_to_open(_):
        with suppress(AlreadyRunning):
            return Runtime(db)

    with ThreadPoolExecutor(4) as threads:
        [winner] = filter(None, list(threads.map(try_to_open, range(4))))
    with winner:
        assert winner.start(quick).result() == 0


@pytest.mark.parametrize("was_there", [False, True])
def test_a_file_that_comes_or_goes_is_not_taken_for_read_only(db, monkeypatch, was_there):
    lock, access = files.sidecar(db, "lock"), os.access

    def while_it_is_missing(place, mode):
        if place != lock:
            return access(place, mode)
        lock.unlink(missing_ok=True)
        answer = access(place, mode)
        if not was_there:
            lock.touch()
        return answer

    if was_there:
        lock.touch()
    monkeypatch.setattr(os, "access", while_it_is_missing)
    assert files._unwritable(db) == []


def test_a_lock_file_that_is_removed_while_a_runtime_waits_for_it_is_made_again(db, monkeypatch):
    try_to_lock = ownership.try_to_lock

    def once_the_owner_has_closed(file):
        files.sidecar(db, "lock").unlink()
        monkeypatch.undo()
        return try_to_lock(file)

    monkeypatch.setattr(ownership, "try_to_lock", once_the_owner_has_closed)
    with Runtime(db), files.sidecar(db, "lock").open() as lock, pytest.raises(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_an_owner_that_locks_only_the_lock_file_is_respected(db):
    Runtime(db).close()
    with files.sidecar(db, "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        print("process 7", end="", file=lock, flush=True)
        with pytest.raises(AlreadyRunning, match="process 7;"):
            Runtime(db)
        assert files.sidecar(db, "lock").read_text() == "process 7"


def test_a_closed_log_has_no_file_beside_it_and_no_descriptor_on_it(db):
    with Runtime(db) as rt:
        rt.start(quick).result()
        assert Client(db).views.execution_history() and is_owned(db)
    assert list(db.parent.iterdir()) == [db]
    for name in os.listdir("/dev/fd"):  # noqa: PTH208
        with suppress(OSError):
            assert not os.path.samestat(os.fstat(int(name)), db.stat())


def fork_and_own(db):
    with Runtime(db):
        for lingers in (False, True):
            if (child := os.fork()) == 0:
                if lingers:
                    say("forked")
                    await_cue()
                sys.exit()
            os.waitpid(child, 0)


def test_a_forked_child_neither_ends_the_ownership_nor_keeps_it(launch, db):
    owner = launch(fork_and_own)
    owner.expect("forked")
    assert is_owned(db) and files.sidecar(db, "lock").exists()
    owner.kill()
    assert not is_owned(db)
    with Runtime(db) as rt:
        assert rt.start(quick).result() == 0


def look_with_sqlite(db):
    with closing(sqlite3.connect(db)) as connection:
        say(*connection.execute("SELECT count(*) FROM events").fetchone())


def read_every_file(folder: Path):
    return sum(len(file.read_bytes()) for file in folder.iterdir() if file.is_file())


def read_the_folder_then_start(db):
    rt = Runtime(db)
    say(rt.start(Task("scan", read_every_file), {"folder": Path(db).parent}).result())
    await_cue()
    say(rt.start(quick).id)
    await_cue()


def test_a_step_may_read_the_logs_folder(launch, db, open_runtime):
    owner = launch(read_the_folder_then_start)
    owner.line()
    index = files.sidecar(db, "shm").stat()
    look_with_sqlite(db)
    assert files.sidecar(db, "shm").stat().st_ino == index.st_ino
    owner.proceed()
    run_id = owner.line()
    owner.kill()
    assert open_runtime(quick).get(run_id).result() == 0


def read_the_folder_inside_a_snapshot(db):
    with files.reading(Path(db)) as connection:
        read_every_file(Path(db).parent)
        say("reading")
        await_cue()
        say(*connection.execute("SELECT count(*), max(seq) FROM events").fetchone())
        say(*connection.execute("PRAGMA integrity_check").fetchone())


@pytest.mark.parametrize("reopened", [False, True], ids=["with frames", "with none"])
def test_a_reader_that_reads_the_logs_folder_keeps_its_snapshot(launch, db, open_runtime, reopened):
    bulky = Task("bulky", Step(lambda blob: None, name="drop"))
    rt = open_runtime(bulky)
    rt.start(bulky, {"blob": ""}).result()
    events = len(list(rt.events()))
    if reopened:
        rt.close()
    reader = launch(read_the_folder_inside_a_snapshot)
    reader.expect("reading")
    if reopened:
        rt = open_runtime(bulky)
    for seed in range(4):  # enough for two checkpoints
        rt.start(bulky, {"blob": random.Random(seed).randbytes(1_500_000).hex()}).result()
    reader.proceed()
    reader.expect(f"{events} {events}")
    reader.expect("ok")


def test_a_reader_holds_the_index_from_before_its_first_statement(db, monkeypatch):
    Runtime(db).close()
    connect, held = files.connect, []

    def look(_statement):
        held.append(None)
        with files.sidecar(db, "shm").open("rb") as index:  # closing it drops SQLite's own lock
            held[-1] = locks._holder(index, locks._LIVE)

    def connect_and_look(*arguments):
        connection = connect(*arguments)
        connection.set_trace_callback(look)
        return connection

    monkeypatch.setattr(files, "connect", connect_and_look)
    files.check_readable(db)
    assert held and all(held)


def test_an_index_that_a_power_cut_left_out_of_date_is_not_trusted(launch, db):
    owner = launch(read_the_folder_then_start)
    owner.line()
    old_index = files.sidecar(db, "shm").read_bytes()
    owner.proceed()
    run_id = owner.line()
    owner.kill()
    files.sidecar(db, "shm").write_bytes(old_index)
    assert Client(db).get(run_id).id == run_id


def test_a_client_leaves_the_locks_of_the_applications_own_connection_alone(launch, db):
    Runtime(db).close()
    with closing(sqlite3.connect(db)) as connection:
        connection.execute("SELECT count(*) FROM events").fetchall()
        assert Client(db).views.execution_history() == [] and not is_owned(db)
        launch(look_with_sqlite).finish()
        assert files.sidecar(db, "wal").exists()
