"""A limit on the size of files stands in for a full disk, since it needs no root."""

import random
import resource
import threading
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from logging import Handler, getLogger
from pathlib import Path

import pytest

from taskloom import Child, Client, LogError, Runtime, Sleep, Step, Task, Var, WaitFor, backup
from taskloom.events.storage import files
from taskloom.testing import VirtualClock
from tests.faults.processes import await_cue, check_integrity, say
from tests.support import PATIENCE, Latch

quick = Task("quick", Step(int, name="zero"))


@contextmanager
def full_disk(room=0):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


class Complaints(Handler):
    def __init__(self):
        super().__init__("ERROR")
        self.heard = threading.Semaphore(0)
        getLogger("taskloom").addHandler(self)

    def emit(self, record):
        self.heard.release()

    def wait(self):
        assert self.heard.acquire(timeout=PATIENCE)


def run_out_of_room_mid_step(db):
    latch, calls, complaints = Latch(), [], Complaints()

    def first():
        calls.append("first")
        latch.hold()

    def second():
        calls.append("second")

    with Runtime(db, [quick]) as rt:
        run = rt.start(Task("job", first, Sleep(0.01), second))
        latch.wait_until_held()
        with full_disk():
            latch.release()
            complaints.wait()
            with pytest.raises(LogError, match=r"runs\.db"):
                rt.start(quick, key="refused")
            assert calls == ["first"] and run.status == "RUNNING"
        run.result(PATIENCE)
        assert calls == ["first", "second"]
        assert rt.views.execution_history(task="quick") == []
        assert rt.start(quick, key="refused").result() == 0


def test_on_a_full_disk_calls_are_refused_and_results_kept_until_there_is_room(launch, db):
    launch(run_out_of_room_mid_step).finish()
    check_integrity(db)


def serve_without_room(db):
    complaints = Complaints()
    with Runtime(db, [quick]):
        with full_disk():
            say("full")
            complaints.wait()
        await_cue()


def test_a_clients_command_waits_in_the_inbox_until_the_runtime_has_room(launch, db):
    launch(serve_without_room).expect("full")
    client = Client(db)
    assert client.start(quick).result(PATIENCE) == 0
    assert len(client.views.execution_history()) == 1


def run_out_of_room_at_every_size(db):
    """The room ends inside a commit here, and inside a checkpoint there."""
    Complaints()
    bulky, started, refusals = Task("bulky", Step(lambda blob: blob, name="echo")), [], 0
    for room in range(250_000, 800_000, 123_457):
        with Runtime(db, [bulky]) as rt:
            assert [rt.get(id).result(PATIENCE) for id in started] == ["x" * 20_000] * len(started)
            with full_disk(room):
                try:
                    while True:
                        started.append(rt.start(bulky, {"blob": "x" * 20_000}).id)
                except LogError:
                    refusals += 1
                rt.close()
    assert started and refusals == 5
    assert [row.id for row in Client(db).views.execution_history()] == started


def test_closing_on_a_full_disk_loses_nothing_that_was_acknowledged(launch, db):
    launch(run_out_of_room_at_every_size).finish()
    check_integrity(db)


def write_beside_the_log_without_room(db):
    Complaints()
    folder = Path(db).parent
    with full_disk(), pytest.raises(LogError, match=r"runs\.db"):
        Runtime(db, [quick])
    Runtime(db, [quick]).close()
    client = Client(db)
    with full_disk(40_000):
        with pytest.raises(LogError, match="too large"):
            client.start(quick, {"blob": "x" * 50_000}, key="job")
        with pytest.raises(LogError, match=r"copy\.db"):
            backup(db, folder / "copy.db")
    assert [*folder.glob("copy*"), *folder.glob("*-inbox/*.*")] == []
    run = client.start(quick, key="job")
    with Runtime(db, [quick]):
        assert run.result(PATIENCE) == 0


def test_a_new_log_a_command_and_a_backup_that_find_no_room_leave_nothing_in_the_way(launch):
    launch(write_beside_the_log_without_room).finish()


ROOM = 5_000_000
HUGE = random.Random(0).randbytes(ROOM // 2 + 1).hex()  # no part repeats, so each is stored


def hold_back_what_is_too_large(db):
    calls, clock = [], VirtualClock()
    Complaints()

    def huge():
        calls.append("huge")
        return HUGE

    with Runtime(db, [quick], clock=clock) as rt:
        with full_disk(ROOM):
            kept, dropped = (rt.start(Task("huge", huge)) for _ in range(2))
            clock.advance(60)
            assert kept.status == dropped.status == "BLOCKED"
            assert "no room" in rt.views.entry(kept.id).waiting_on
            assert Path(f"{db}-wal").stat().st_size < ROOM
            with pytest.raises(LogError, match="no room"):
                rt.start(quick, {"blob": HUGE})
            with pytest.raises(LogError, match="waits for room"):
                rt.signal(kept.id, "go")
            assert rt.start(quick).result() == 0
            assert dropped.abort()
            clock.advance(1)
            assert rt.prune(timedelta(0)) == 2
        clock.advance(30)
        assert kept.result(0) == HUGE
        assert calls == ["huge", "huge"]


def test_a_result_that_is_too_large_holds_back_only_its_run_until_there_is_room(launch, db):
    launch(hold_back_what_is_too_large).finish()
    check_integrity(db)


def hold_back_what_overflows_the_cache(db):
    Complaints()
    vast = Task("vast", Step(lambda: random.Random(0).randbytes(ROOM).hex(), name="vast"))
    with Runtime(db, [quick], clock=(clock := VirtualClock())) as rt, full_disk(ROOM):
        run = rt.start(vast)
        clock.advance()
        assert (run.status, rt.start(quick).result(), run.abort()) == ("BLOCKED", 0, True)


def test_a_result_that_fills_the_disk_before_the_commit_holds_back_only_its_run(launch):
    launch(hold_back_what_overflows_the_cache).finish()


def test_a_value_that_would_fit_only_in_the_write_ahead_log_waits_too(rt, clock, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(files, "free_beside", lambda path: len(HUGE) // 2)
        run = rt.start(Task("huge", Step(lambda: HUGE, name="huge"), Sleep(100)))
        clock.advance(10)
        assert run.status == "BLOCKED"
    clock.advance(30)
    assert run.status == "RUNNING"


def test_a_run_whose_timer_leads_to_a_large_write_is_held_back_alone(rt, clock, monkeypatch):
    child = Task("child", Step(lambda blob: len(blob), name="size"))
    run = rt.start(
        Task("parent", Sleep(5), Child(child, inputs={"blob": Var("blob")})), {"blob": HUGE}
    )
    with monkeypatch.context() as patch:
        patch.setattr(files, "free_beside", lambda path: 0)
        clock.advance(10)
        assert (run.status, rt.start(quick).result()) == ("BLOCKED", 0)
    clock.advance(30)
    assert run.result(0) == len(HUGE)


listener = Task("listener", WaitFor("word", into="first"), WaitFor("word"))


def open_on_a_command_that_is_too_large(db):
    complaints = Complaints()
    with Runtime(db, [quick, listener]) as rt:
        waiting = rt.start(listener).id
    client = Client(db)
    client.signal(waiting, "word", HUGE)
    client.signal(waiting, "word", "second")
    huge = client.start(listener, {"blob": HUGE})
    huge.abort()
    small = client.start(quick)
    with ExitStack() as opened:
        with full_disk(ROOM):
            rt = opened.enter_context(Runtime(db, [quick, listener]))
            complaints.wait()
            assert small.result(PATIENCE) == client.start(quick).result(PATIENCE) == 0
            assert len(list(Path(f"{db}-inbox").glob("*.json"))) >= 4
        assert rt.get(waiting).result(PATIENCE) == "second"
        assert huge.wait(PATIENCE).status == "ABORTED"


def test_a_command_that_is_too_large_holds_back_only_those_for_its_run(launch):
    launch(open_on_a_command_that_is_too_large).finish()
