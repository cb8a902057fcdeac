import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from taskloom import AlreadyRunning, Client, Runtime, Task
from tests.faults import clients
from tests.faults.processes import await_cue, check_integrity, eventually, say
from tests.support import PATIENCE, Latch


def hold_the_write_lock(db):
    with closing(sqlite3.connect(db)) as writer, closing(sqlite3.connect(db)) as reader:
        half_read = reader.execute("SELECT * FROM events")
        half_read.fetchone()
        writer.execute("BEGIN IMMEDIATE")
        say("holding")
        await_cue()


def test_all_wait_while_another_connection_holds_the_write_lock(launch, db, open_runtime):
    latch, calls = Latch(), []

    def step(number):
        calls.append(number)
        latch.hold()
        return number

    task = Task("job", step)
    rt = open_runtime(task, clock=None)
    first = rt.start(task, {"number": 0})
    latch.wait_until_held()
    holder = launch(hold_the_write_lock)
    holder.expect("holding")
    latch.release()

    with ThreadPoolExecutor(6) as threads:
        starts = [
            threads.submit(endpoint.start, task, {"number": number})
            for number, endpoint in enumerate([rt, Client(db)] * 3, start=1)
        ]
        eventually(lambda: len(list(db.parent.glob("*-inbox/*.json"))) == 3)
        with pytest.raises(TimeoutError):
            first.wait(0.3)
        assert not any(start.done() for start in starts)
        assert len(rt.views.execution_history()) == 1  # reading goes on
        holder.proceed()

    runs = [first, *(start.result() for start in starts)]
    assert [run.result(PATIENCE) for run in runs] == sorted(calls) == list(range(7))
    check_integrity(db)


def test_a_second_runtime_is_told_who_owns_the_file_until_that_one_is_killed(launch, db):
    owner = launch(clients.serve)
    owner.expect("serving")
    with pytest.raises(AlreadyRunning, match=rf"process {owner.pid} .*Client\(path\)"):
        Runtime(db)
    assert Client(db).start("double", {"number": 2}).result(PATIENCE) == 4

    owner.kill()

    with Runtime(db) as rt:
        assert rt.start(clients.task, {"number": 3}).result() == 6


def test_a_second_runtime_in_one_process_is_refused_also_through_a_link(rt, db):
    link = db.with_name("link")
    link.symlink_to(db)
    with pytest.raises(AlreadyRunning, match=f"process {os.getpid()} "):
        Runtime(link)
    assert rt.start(clients.task, {"number": 3}).result() == 6
