from taskloom import Client, Sleep, Task
from taskloom.events.storage import files
from taskloom.process import forking, readers
from tests.faults.processes import Program, await_cue, eventually, say

NAP = Task("nap", Sleep(1))


def connection_to(db):
    with forking.reading(db) as connection:
        return connection


def test_a_connection_is_used_again_only_while_a_runtime_is_up(rt, db):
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
