"""The log, its folder and the files beside it are moved, deleted and replaced under a runtime."""

import asyncio
import shutil
import threading
from contextlib import suppress

import pytest

from taskloom import AlreadyRunning, Client, LogError, Runtime, Task, WaitFor, backup
from taskloom.events.storage import files
from taskloom.process.watched_store import WatchedStore
from taskloom.testing import VirtualClock
from tests.faults.processes import check_integrity, eventually
from tests.faults.test_ownership import own, quick
from tests.support import PATIENCE


@pytest.fixture
def db(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data" / "runs.db"


@pytest.fixture
def earlier(rt):
    run = rt.start(quick)
    run.result()
    return run.id


def runs_in(path):
    check_integrity(path)
    return [row.id for row in Client(path).views.execution_history()]


def move_the_log(db):
    return db.rename(db.parent.with_name("moved.db"))


def move_the_folder(db):
    return db.parent.rename(db.parent.with_name("moved")) / db.name


@pytest.mark.parametrize("move", [move_the_log, move_the_folder])
def test_a_moved_log_takes_no_commit_and_no_second_owner_and_is_whole(rt, db, earlier, move):
    moved = move(db)
    with pytest.raises(LogError, match="moved or deleted; move it back"):
        rt.start(quick)
    with pytest.raises(AlreadyRunning):
        Runtime(moved)
    rt.close()
    assert list(db.parent.glob("*")) == []
    assert runs_in(moved) == [earlier]


def test_work_goes_on_once_the_log_is_moved_back(rt, db, earlier):
    moved = move_the_log(db)
    with pytest.raises(LogError):
        rt.start(quick)
    moved.rename(db)
    later = rt.start(quick)
    assert later.result() == 0
    assert runs_in(db) == [earlier, later.id]


def delete_the_log(db):
    db.unlink()


def delete_the_wal(db):
    files.sidecar(db, "wal").unlink()


async def awaited(run):
    return await asyncio.wait_for(run, PATIENCE)


@pytest.mark.parametrize("harm", [move_the_log, move_the_folder, delete_the_log, delete_the_wal])
@pytest.mark.parametrize("virtual", [False, True])
def test_a_wait_ends_once_its_run_cannot_be_recorded(open_runtime, db, harm, virtual):
    def step():
        harm(db)

    rt = open_runtime(clock=VirtualClock() if virtual else None)
    run = rt.start(Task("job", step))
    for wait in (lambda: run.result(PATIENCE), lambda: asyncio.run(awaited(run))):
        with pytest.raises(LogError, match=r"runs\.db"):
            wait()


def test_a_wait_may_be_repeated_once_the_log_is_back_and_serving_goes_on(open_runtime, db):
    rt = open_runtime(clock=None)
    (serving := threading.Thread(target=rt.serve)).start()
    run = rt.start(Task("job", WaitFor("word")))
    moved = move_the_log(db)
    with pytest.raises(LogError):
        run.result(PATIENCE)
    moved.rename(db)
    rt.signal(run.id, "word", "back")
    assert run.result(PATIENCE) == "back" and serving.is_alive()


def test_a_log_that_is_moved_under_an_idle_runtime_is_whole_after_a_kill(launch, db):
    owner = launch(own)
    run_id = owner.line()
    moved = move_the_log(db)
    eventually(lambda: not files.sidecar(db, "wal").stat().st_size)
    owner.kill()
    assert runs_in(moved) == [run_id]


def test_a_log_that_comes_back_just_as_it_is_missed_keeps_its_files(rt, db, earlier, monkeypatch):
    checkpoint = WatchedStore._checkpoint

    def move_back_meanwhile(store):
        checkpoint(store)
        with suppress(FileNotFoundError):
            db.parent.with_name("moved.db").rename(db)

    monkeypatch.setattr(WatchedStore, "_checkpoint", move_back_meanwhile)
    move_the_log(db)
    eventually(db.exists)
    later = rt.start(quick)
    assert runs_in(db) == [earlier, later.id]


def test_a_new_log_keeps_the_commits_that_the_last_one_left_behind(launch, db):
    owner = launch(own)
    run_id = owner.line()
    owner.kill()
    moved = move_the_log(db)
    Runtime(db).close()
    assert runs_in(db) == []
    files.sidecar(db, "wal.orphan").rename(files.sidecar(moved, "wal"))
    assert runs_in(moved) == [run_id]


def test_the_commits_of_a_log_that_is_moved_to_another_disk_are_kept(rt, db, earlier, tmp_path):
    moved = shutil.copy(db, tmp_path / "moved.db")
    db.unlink()
    with pytest.raises(LogError, match="moved or deleted"):
        rt.start(quick)
    rt.close()
    files.sidecar(db, "wal.orphan").rename(files.sidecar(moved, "wal"))
    assert runs_in(moved) == [earlier]


def test_a_runtime_whose_folder_was_deleted_leaves_the_next_log_there_alone(rt, db, earlier):
    shutil.rmtree(db.parent)
    db.parent.mkdir()
    with Runtime(db) as successor:
        with pytest.raises(LogError, match=r"runs\.db has been deleted or replaced"):
            rt.start(quick)
        beside = set(db.parent.iterdir())
        rt.close()
        assert set(db.parent.iterdir()) == beside
        run = successor.start(quick)
    assert runs_in(db) == [run.id]


def test_a_file_that_takes_the_logs_place_gets_none_of_its_commits(rt, db, earlier, tmp_path):
    backup(db, copy := tmp_path / "copy.db")
    content = copy.read_bytes()
    rt.start(quick).result()
    copy.rename(db)
    with pytest.raises(LogError, match="replaced; close this runtime"):
        rt.start(quick)
    assert runs_in(db) == [earlier]
    rt.close()
    assert db.read_bytes() == content


@pytest.mark.parametrize("parts", [["wal"], ["shm"], ["wal", "shm", "lock"]], ids="+".join)
def test_deleting_the_files_beside_the_log_loses_nothing(rt, db, earlier, parts):
    for part in parts:
        files.sidecar(db, part).unlink()
    acknowledged = {earlier}
    with pytest.raises(LogError, match=rf"runs\.db-{parts[0]} has been deleted.* open it again"):
        eventually(lambda: acknowledged.add(rt.start(quick).id))
    assert set(runs_in(db)) == acknowledged
    assert "wal" not in parts or acknowledged == {earlier}
    rt.close()
    with Runtime(db) as again:
        acknowledged.add(again.start(quick).id)
    assert set(runs_in(db)) == acknowledged


def test_an_inbox_that_is_deleted_is_made_again(open_runtime, db):
    open_runtime(quick, clock=None)
    client = Client(db)
    client.start(quick).result(PATIENCE)
    shutil.rmtree(files.sidecar(db, "inbox"))
    assert client.start(quick).result(PATIENCE) == 0
