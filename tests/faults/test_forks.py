import multiprocessing
import os
import signal
import sys
import threading
import time
from pathlib import Path

import pytest

from taskloom import Child, Client, Polling, RunTasks, Runtime, RuntimeClosed, Step, Task, current
from tests.faults import kills, workload
from tests.faults.processes import await_cue, check_integrity, eventually, say
from tests.support import PATIENCE

quick = Task("quick", Step(int, name="zero"))


def join(pid):
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 0


def tick(journal):
    workload.append(journal, os.getpid(), current().run_id)


poller = Task("poller", Polling(Child(Task("tick", tick)), every=0.01))


def poll_and_fork_twice(db):
    with Runtime(db, [quick], resources={"journal": Path(db).with_name("journal")}) as rt:
        polling = rt.start(poller)
        for _ in range(2):
            if (child := os.fork()) == 0:
                for call in (lambda: rt.start(quick), polling.stop, polling.wait, rt.serve):
                    with pytest.raises(RuntimeClosed, match=r"forked; use Client\(path\)"):
                        call()
                assert Client(db).start(poller).id == polling.id
                assert Client(db).start(quick).result(PATIENCE) == 0
                sys.exit()  # through the `with`, the exit handlers and every finalizer
            join(child)
        assert rt.start(quick).result() == 0
        polling.stop()
        polling.wait()


def test_forked_children_are_sent_to_client_and_each_round_runs_once_in_the_parent(launch, db):
    program = launch(poll_and_fork_twice)
    program.finish()

    ticks = kills.lines(db.with_name("journal"))
    assert {pid for pid, _ in ticks} == {str(program.pid)}
    assert len(set(ticks)) == len(ticks) == Client(db).views.polling_history()[0].rounds


def leave_a_child_behind(db, errand):
    with Runtime(db, [quick]) as rt:
        rt.start(quick).result()
        if os.fork() == 0:
            await_cue()
            if errand == "read":
                say(len(Client(db).views.execution_history()))
            sys.exit()


def start_and_be_killed(db):
    Runtime(db).start(quick).result()
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_child_that_outlives_its_runtime_sees_what_the_next_one_writes(launch, open_runtime):
    parent = launch(leave_a_child_behind, "read")
    parent.finish()
    open_runtime().start(quick).result()

    parent.proceed()

    parent.expect("2")


def test_a_child_that_exits_late_leaves_a_later_runtimes_commits_alone(launch, db):
    parent = launch(leave_a_child_behind, "exit")
    parent.finish()
    launch(start_and_be_killed).wait()  # its commits are only in the write-ahead log

    parent.proceed()
    with pytest.raises(AssertionError, match="has ended"):
        parent.line()

    assert len(Client(db).views.execution_history()) == 2
    check_integrity(db)


def fork_amid_commits_and_reads(db):
    busy = Task("busy", RunTasks(Step(lambda item: item, name="echo"), list(range(50_000))))

    def read_on():
        while run.status.is_open:
            rt.views.totals()

    with Runtime(db, [quick]) as rt:
        run = rt.start(busy)
        reader = threading.Thread(target=read_on)
        reader.start()
        for _ in range(5):
            if (child := os.fork()) == 0:
                signal.alarm(PATIENCE)
                held = [name for name in os.listdir("/dev/fd") if is_log(int(name), db)]  # noqa: PTH208
                os._exit(len(held) + Client(db).start(quick).result())
            join(child)
        run.abort()
        reader.join()


def is_log(descriptor, db):
    try:
        return os.path.samestat(os.fstat(descriptor), Path(db).stat())
    except OSError:
        return False


def test_a_fork_amid_commits_and_reads_carries_no_connection_along(launch, db):
    program = launch(fork_amid_commits_and_reads)
    assert program.wait() == 0, program.errors
    assert len(Client(db).views.execution_history(task="quick", status="SUCCEEDED")) == 5
    check_integrity(db)


def terminate_a_fork():
    def linger():
        began.set()
        time.sleep(PATIENCE)

    forks = multiprocessing.get_context("fork")
    eventually(lambda: signal.getsignal(signal.SIGTERM) != signal.SIG_DFL)
    began, child = forks.Event(), forks.Process(target=linger)
    child.start()
    began.wait()
    child.terminate()
    child.join()
    say(child.exitcode)


def serve_a_step_that_forks(db):
    with Runtime(db) as rt:
        rt.start(Task("forks", terminate_a_fork))
        rt.serve()


def test_a_process_that_a_step_forks_under_serve_can_be_terminated(launch):
    launch(serve_a_step_that_forks).expect(str(-signal.SIGTERM.value))


def share_a_client(db):
    client = Client(db)
    client.start(quick)
    children = []
    for _ in range(3):
        if (child := os.fork()) == 0:
            for _ in range(5):
                client.start(quick)
            client.start(quick, key="shared")
            sys.exit()
        children.append(child)
    for child in children:
        join(child)


def test_a_client_carried_across_forks_gives_each_start_its_own_run(launch, open_runtime):
    open_runtime(quick).close()
    launch(share_a_client).finish()
    assert len(open_runtime(quick).views.execution_history()) == 1 + 3 * 5 + 1
