"""The way of a step's lines from another process."""

import os
import pickle
import signal
import threading
from multiprocessing.connection import Connection

import pytest

from taskloom import Runtime, Step, Task, current
from taskloom.events.storage.notes import Line, Progress
from taskloom.logs import Numbered
from taskloom.workers import cluster_attempt
from taskloom.workers.spawned import Worker
from taskloom.workers.worker_main import GIVE_UP
from tests.faults.processes import eventually
from tests.support import PATIENCE


@pytest.fixture(scope="module")
def lines_of(tmp_path_factory):
    with Runtime(tmp_path_factory.mktemp("lines") / "runs.db", processes=1, grace=0) as rt:

        def lines_of(*functions):
            run = rt.start(Task("job", *(Step(each, on="process") for each in functions)))
            run.wait(PATIENCE)
            return [(row.step, row.message) for row in rt.views.logs(run.id)]

        yield lines_of


def log_in_fork(message, cue=None):
    if not (pid := os.fork()):
        if cue:
            os.read(cue, 1)
        current().log.info(message)
        os._exit(0)
    return pid


def fork():
    os.waitpid(log_in_fork("child"), 0)
    current().log.info("parent")


def test_a_forks_lines_displace_none_of_the_steps(lines_of):
    assert lines_of(fork) == [("fork", "child"), ("fork", "parent")]


left_behind = []


def leave():
    cue, cueing = os.pipe()
    left_behind[:] = log_in_fork("late", cue), cueing


def follow():
    pid, cueing = left_behind
    os.write(cueing, b".")
    os.waitpid(pid, 0)
    current().log.info("mine")


def test_what_a_step_leaves_behind_does_not_log_into_the_next(lines_of):
    assert lines_of(leave, follow) == [("follow", "mine")]


def signal_amid_next_message(number):
    """A long one is written in two goes."""
    write = Connection._send

    def interrupted(*arguments):
        Connection._send = write
        write(*arguments)
        signal.raise_signal(number)

    Connection._send = interrupted
    current().log.info("long", exception="x" * 16_000, more="x" * 4_000)


def handle():
    signal.signal(signal.SIGUSR1, lambda *_: current().log.info("handler"))
    signal_amid_next_message(signal.SIGUSR1)


def clean_up():
    try:
        signal_amid_next_message(GIVE_UP)
    finally:
        current().log.info("finally")


@pytest.mark.parametrize(("step", "last"), [(handle, "handler"), (clean_up, "finally")])
def test_a_signal_amid_a_line_spoils_none(lines_of, step, last):
    assert [message for _, message in lines_of(step)] == ["long", last]


def crash():
    current().log.warning("first")
    current().log.warning("last")
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_worker_that_dies_is_heard_out(lines_of, monkeypatch):
    receive, has_ended = Worker._receive, threading.Event()

    def behind(worker, message):
        if message and not has_ended.is_set():
            eventually(lambda: worker._ended)
            has_ended.wait(0.3)  # in vain, unless the attempt ends without its lines
            has_ended.set()
        receive(worker, message)

    monkeypatch.setattr(Worker, "_receive", behind)
    assert lines_of(crash) == [("crash", "first"), ("crash", "last")]


def test_a_cluster_gets_every_line_in_lots_and_the_latest_progress(monkeypatch):
    monkeypatch.setattr(threading.Timer, "start", lambda _: None)
    lots = []
    relay = cluster_attempt._Relay(lambda lot: lots.append(pickle.loads(lot)))
    lines = [Numbered(number, Line(0, "info", "", {})) for number in range(150)]
    for line in lines:
        relay.add(Progress(None, str(line.number)))
        relay.add(line)
    relay.send()
    assert lots == [[*lines[:100], Progress(None, "99")], [*lines[100:], Progress(None, "149")]]
