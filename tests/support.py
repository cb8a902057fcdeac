"""Helpers that tests share."""

import threading
from collections import defaultdict

from taskloom import verify
from taskloom.events.storage import files

PATIENCE = 30  # seconds before a test gives up on a signal; none should ever need it
OUTCOMES = ("succeeded", "failed", "aborted")


def check_log(path):
    """A replay gives every table and view as stored, and each actor ends once, with Done last."""
    assert verify(path) == []
    endings = defaultdict(list)
    with files.reading(path) as connection:
        for actor, type in connection.execute("SELECT actor, type FROM events ORDER BY seq"):
            if type in (*OUTCOMES, "done") or actor in endings:
                endings[actor].append(type)
    for actor, types in endings.items():
        assert types[0] in OUTCOMES and types[1:] == ["done"], (actor, types)


def statuses(views, id):
    """The (name, status) of each node in a run, loop, round or item."""
    return [(step.name, step.status) for step in views.steps(id)]


def step_named(views, id, name):
    (step,) = (step for step in views.steps(id) if step.name == name)
    return step


class Latch:
    """Lets a test hold steps inside their functions: the step calls `hold`."""

    def __init__(self):
        self._entered = threading.Semaphore(0)
        self._released = threading.Event()

    def hold(self):
        self._entered.release()
        assert self._released.wait(PATIENCE)

    def wait_until_held(self, steps=1):
        for _ in range(steps):
            assert self._entered.acquire(timeout=PATIENCE)

    def release(self):
        self._released.set()
