"""Runtimes that stand by, in this process and in others that are killed."""

import fcntl
import os
import signal
import sqlite3
import time
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

import pytest

from taskloom import Client, NotFound, Runtime, RuntimeClosed, Step, SubTask, Task, WaitFor, current
from taskloom import standby as standby_module
from taskloom.events.storage import files
from taskloom.process.inbox_reader import InboxReader
from taskloom.process.ownership import owner_of
from taskloom.process.watched_store import WatchedStore
from tests.faults.processes import Program, await_cue, eventually, say
from tests.support import PATIENCE, Latch

ECHO = Task("echo", WaitFor("word"))


def test_it_owns_a_log_that_is_free(open_runtime):
    assert not open_runtime(standby=True).is_standby


def test_it_is_a_client_until_the_owner_goes_and_its_handles_go_on(open_runtime):
    owner = open_runtime(ECHO, clock=None)
    rt, heard = open_runtime(ECHO, clock=None, standby=True), SimpleQueue()
    rt.subscribe(heard.put)
    first, second = rt.start(ECHO), rt.start("echo", key="k")
    rt.signal(first.id, "word", 1)
    assert (rt.is_standby, first.result(), rt.health().ok) == (True, 1, True)
    rt.register(later := Task("later", Step(lambda: 3, name="three")))
    owner.close()
    rt.signal(second.id, "word", 2)
    assert (second.result(), rt.get(task="echo", key="k").id) == (2, second.id)
    eventually(lambda: not rt.is_standby)
    assert rt.start(later).result() == 3
    assert heard.get(timeout=PATIENCE).sender == first.id


def test_a_task_that_the_owner_lacks_is_refused(open_runtime, monkeypatch):
    monkeypatch.setattr(standby_module, "_OPENING_SECONDS", 0)
    open_runtime()
    with pytest.raises(NotFound, match="owns the log has no task called 'echo'"):
        open_runtime(ECHO, standby=True).start(ECHO)


def test_one_that_has_closed_takes_nothing_over(open_runtime):
    owner, rt = open_runtime(ECHO), open_runtime(ECHO, standby=True)
    rt.close()
    with pytest.raises(RuntimeClosed):
        rt.start(ECHO)
    owner.close()
    assert not open_runtime(standby=True).is_standby


def test_an_owner_that_has_died_in_a_living_process_lets_go(open_runtime, monkeypatch):
    owner, rt = open_runtime(ECHO, clock=None), open_runtime(ECHO, clock=None, standby=True)
    monkeypatch.setattr(owner._owner.dispatcher._engine, "turn", lambda *_: 1 / 0)
    rt.signal((run := rt.start(ECHO)).id, "word", 1)
    assert run.result(PATIENCE) == 1
    eventually(lambda: not rt.is_standby)
    with pytest.raises(RuntimeClosed, match="died of ZeroDivisionError"):
        owner.serve()


@pytest.mark.parametrize(
    ("part", "step"),
    [(files, "open_for_writing"), (WatchedStore, "commit"), (InboxReader, "on_receive")],
    ids=["opening", "first commit", "backlog"],
)
def test_one_that_cannot_take_over_says_why_and_tries_again(
    open_runtime, monkeypatch, caplog, part, step
):
    owner, rt = open_runtime(ECHO, clock=None), open_runtime(ECHO, clock=None, standby=True)
    run, tries, served = rt.start(ECHO), SimpleQueue(), SimpleQueue()
    Thread(target=lambda: served.put(rt.serve())).start()
    usual = getattr(part, step)

    def fail(*arguments, **options):
        if not owner._closed or owner._owner._store in arguments:
            return usual(*arguments, **options)
        tries.put(None)
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(standby_module, "_LONGEST_PAUSE_SECONDS", 0.01)
        patch.setattr(part, step, fail)
        owner.close()
        for _ in range(3):
            tries.get(timeout=PATIENCE)
        eventually(lambda: "cannot take over, and will try again" in caplog.text)
        assert rt.is_standby and served.empty()
    eventually(lambda: not rt.is_standby)
    rt.signal(run.id, "word", 1)
    assert run.result(PATIENCE) == 1
    assert rt.start(Task("later", Step(lambda: 3, name="three"))).result(PATIENCE) == 3
    (said,) = (line for line in caplog.messages if "cannot take over" in line)
    assert "disk is full" in said
    rt.close()
    assert served.get(timeout=PATIENCE) is None


def test_a_step_that_outlasts_its_runtime_is_not_run_beside_itself(open_runtime):
    latch, inside = Latch(), []

    def stuck():
        inside.append(current().attempt)
        if current().attempt == 1:
            latch.hold()
        return inside.pop(), inside

    tasks = Task("stuck", stuck), ECHO
    owner = open_runtime(*tasks, clock=None, grace=0)
    rt = open_runtime(*tasks, clock=None, standby=True)
    run = rt.start("stuck")
    latch.wait_until_held()
    owner.close()
    eventually(lambda: "the earlier owner is still running" in rt.views.entry(run.id).waiting_on)
    rt.signal((other := rt.start(ECHO)).id, "word", "moving")
    assert (other.result(), inside) == ("moving", [1])
    latch.release()
    assert run.result() == (2, [])


def alone(folder: Path, count: int = 0):
    """Its lock dies with its process, so failing to get that means that two ran it at once."""
    with (folder / current().idempotency_key).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.02)
    return count + 1


def stand_by(db):
    task = Task("count", SubTask(Step(alone, into="count"), times=25))
    with Runtime(db, [task], standby=True, grace=0) as rt:
        say(rt.start("count", {"folder": Path(db).parent}).id)
        await_cue()


def test_of_several_one_wins_each_time_and_nothing_is_lost(db):
    with ExitStack() as stack:
        programs = {
            each.pid: each
            for each in (stack.enter_context(Program(stand_by, db)) for _ in range(4))
        }
        started = [program.line() for program in programs.values()]
        client = Client(db)
        for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
            runs = [client.start("count", {"folder": db.parent}) for _ in range(2)]
            started += [run.id for run in runs]
            eventually(lambda runs=runs: runs[0].variables().get("count"))
            os.kill(gone := owner_of(db), number)
            programs.pop(gone).wait()
            eventually(lambda: owner_of(db) in programs)
        assert [client.get(id).result(PATIENCE) for id in started] == [25] * 10
        (last,) = programs.values()
        last.proceed()
        last.finish()
