"""Helpers that tests share."""

import threading
from collections import defaultdict
from functools import partial

from taskloom import Client, replay, verify
from taskloom.projections.folding import reading_views
from taskloom.projections.views import Views

PATIENCE = 30  # seconds before a test gives up on a signal; none should ever need it
OUTCOMES = ("succeeded", "failed", "aborted")


def check_log(path):
    """The views equal a replay, and each actor ended at most once, with Done last."""
    assert verify(path) == []
    stored, replayed = Views(partial(reading_views, path), lambda: True), replay(path).views
    for view in ("execution_history", "execution_summary", "polling_history", "totals"):
        assert getattr(stored, view)() == getattr(replayed, view)()
    endings = defaultdict(list)
    for event in Client(path).events():
        if event.type in (*OUTCOMES, "done") or event.actor in endings:
            endings[event.actor].append(event.type)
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
