import os
import shutil
import sys
from contextlib import ExitStack
from functools import partial

import pytest

from taskloom import Client, LogError, Runtime, Sleep, Task, backup
from taskloom.events.storage import files, resting
from taskloom.process import forking, readers
from tests.faults.processes import Program, await_cue, eventually, say

NAP = Task("nap", Sleep(1))


def connection_to(db):
    with forking.reading(db) as connection:
        return connection


def test_a_connection_that_was_kept_goes_with_its_runtime(rt, db):
    eventually(lambda: connection_to(db) is connection_to(db))
    eventually(lambda: not readers._idle[db])
    connection_to(db)
    rt.close()
    assert connection_to(db) is not connection_to(db)
    assert [file.name for file in db.parent.iterdir()] == [db.name]


def test_a_cursor_that_is_left_open_does_not_keep_its_snapshot(rt, db):
    rt.start(NAP)
    with forking.reading(db) as connection:
        cursor = connection.execute("SELECT * FROM events")
        next(cursor)
    assert Client(db).get(rt.start(NAP).id).status == "RUNNING"


def read_and_linger(db):
    readers._KEPT_SECONDS = 3_600
    say(len(Client(db).views.totals()))
    await_cue()


def test_closing_beside_a_kept_connection_leaves_the_log_whole_in_its_file(rt, db):
    run = rt.start(NAP)
    with Program(read_and_linger, db) as reader:
        reader.expect("1")
        run.wait()
        rt.close()
        assert files.sidecar(db, "wal").stat().st_size == 0
        (copy := db.with_name("copy.db")).write_bytes(db.read_bytes())
    assert Client(copy).get(run.id).status == "SUCCEEDED"


def runs_in(db):
    return len(Client(db).views.execution_history())


def add_runs(db, count):
    with Runtime(db, [NAP]) as rt:
        rt.start_many(NAP, [{}] * count, delay=3_600)


@pytest.fixture
def at_rest(db, monkeypatch):
    """A log with one run, which has been left alone for longer than a tick of the files' clock."""
    monkeypatch.setattr(resting, "_SETTLED_NS", 30_000_000)
    add_runs(db, 1)
    eventually(lambda: isinstance(connection_to(db), resting.AtRest))
    yield
    readers.close_idle()


def test_with_no_runtime_a_connection_is_kept_and_no_file_beside_the_log(db, at_rest):
    eventually(lambda: connection_to(db) is connection_to(db))
    assert runs_in(db) == 1
    assert [file.name for file in db.parent.iterdir()] == [db.name]
    eventually(lambda: not readers._at_rest[db])


@pytest.mark.parametrize("change", ["open", "closed", "overwritten", "replaced"])
def test_a_log_that_was_at_rest_is_read_as_it_now_is(db, at_rest, open_runtime, change):
    backup(db, other := db.with_name("other.db"))
    add_runs(other, 2)
    eventually(lambda: runs_in(db) == 1 and isinstance(connection_to(db), resting.AtRest))
    if change == "open":
        open_runtime(NAP).start_many(NAP, [{}] * 2)
    elif change == "closed":
        add_runs(db, 2)
    else:
        (shutil.copyfile if change == "overwritten" else shutil.move)(other, db)
    assert runs_in(db) == 3


def test_a_log_that_was_at_rest_is_missed_once_it_is_moved(db, at_rest):
    db.rename(db.with_name("moved.db"))
    with pytest.raises(LogError, match="there is no log"):
        connection_to(db)


def write_and_close(db):
    await_cue()
    with Runtime(db, [NAP]) as rt:
        for _ in range(3):  # more than its write-ahead log holds
            rt.start(NAP, {"noise": os.urandom(2**20).hex()}, delay=3_600)
    say("closed")


def test_a_read_at_rest_keeps_its_snapshot_while_a_runtime_comes_and_goes(db, at_rest):
    with Program(write_and_close, db) as writer:
        eventually(lambda: isinstance(connection_to(db), resting.AtRest))
        with forking.reading(db) as connection:
            before = db.stat()
            writer.proceed()
            writer.expect("closed")
            assert (db.stat().st_size, db.stat().st_mtime_ns) == (
                before.st_size,
                before.st_mtime_ns,
            )
            assert connection.execute("SELECT count(*) FROM lifecycles").fetchone() == (1,)
    assert runs_in(db) == 4


@pytest.mark.skipif(sys.platform == "darwin", reason="its file names are UTF-8")
def test_a_log_at_rest_may_have_a_path_that_is_not_utf8(db, at_rest):
    (folder := db.with_name(os.fsdecode(b"caf\xe9"))).mkdir()
    moved = db.rename(folder / db.name)
    eventually(lambda: isinstance(connection_to(moved), resting.AtRest))
    assert runs_in(moved) == 1


def test_the_files_that_overlapping_reads_leave_do_not_keep_a_log_from_resting(db, at_rest):
    with ExitStack() as later, files.reading(db):
        later.enter_context(files.reading(db))
    assert files.sidecar(db, "wal").exists()
    readers.close_idle()
    eventually(lambda: isinstance(connection_to(db), resting.AtRest))


class ReadsLast:
    def __init__(self, db):
        self._count, self._write = partial(runs_in, db), os.write

    def __del__(self):
        self._write(1, b"%d\n" % self._count())


def read_at_exit(db):
    resting._SETTLED_NS = 0
    sys.modules["__main__"].reader = ReadsLast(db)


def test_a_log_at_rest_can_be_read_while_the_interpreter_exits(db, at_rest):
    with Program(read_at_exit, db) as reader:
        reader.expect("1")
