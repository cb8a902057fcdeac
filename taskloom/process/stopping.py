"""Stopping is not failing: what a stop does to the steps that run, and the grace that they get.

A terminal or a service manager signals a step's subprocesses too, and a process that is exiting
refuses new threads. So an attempt that was running then, and fails, counts as interrupted.
"""

import math
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from taskloom.actors.context import Job
from taskloom.actors.messages import Failure, Interrupted
from taskloom.actors.system.commands import Drain
from taskloom.actors.system.dispatcher import Dispatcher
from taskloom.actors.system.engine import Engine
from taskloom.actors.system.promise import wait_for_any
from taskloom.actors.system.turn import JobEnded
from taskloom.clock import SIGNAL_GLANCE_SECONDS, Clock
from taskloom.events.errors import RuntimeClosed, WriteFailed

# The failure can come before the stop is known here. One that reads like it waits this long for it.
_SIGNALLED = re.compile(r"SIGINT|SIGTERM|KeyboardInterrupt|told to stop|(status|code) (130|143)\b")
_SIGNAL_SECONDS = 1
_EXITING = re.compile(r"interpreter shutdown|(atexit|new futures) after shutdown")
_EXIT_SECONDS = 10

_RECENT_SECONDS = 5  # a signal this long before the grace begins is part of the same stop


class Stopping:
    def __init__(
        self, engine: Engine, dispatcher: Callable[[], Dispatcher], clock: Clock, grace: float
    ) -> None:
        self._engine, self._dispatcher, self._clock, self._grace = engine, dispatcher, clock, grace
        self._exposed: frozenset[Job] = frozenset()
        self._held: dict[Job, tuple[JobEnded, threading.Timer]] = {}
        self._signalled_at = self._hurried_at = -math.inf

    @property
    def glance_seconds(self) -> float:
        """How long the main thread may wait at a time. With no step running, a signal can wait."""
        return SIGNAL_GLANCE_SECONDS * (1 if self._engine.scheduler.running else 10)

    def expose(self) -> None:
        """The attempts that are running may fail because of the stop."""
        self._exposed = frozenset(list(self._engine.scheduler.running.values()))

    def signalled(self) -> None:
        self.expose()
        now = time.monotonic()
        if now < self._signalled_at + self._grace + _RECENT_SECONDS:
            self.hurry()
        self._signalled_at = now

    def hurry(self) -> None:
        """Ends the grace, if that is under way or about to begin."""
        self._hurried_at = time.monotonic()

    def screen(self, ended: JobEnded) -> JobEnded | None:
        """What the engine is to be told of an end. None if it will be posted again later."""
        job, message = ended.job, ended.message
        if type(message) is Failure and message.error:
            what = str(message.error)
        elif type(message) is Interrupted and message.suspect:
            what = message.reason
        else:
            return ended
        exposed, closing = job in self._exposed, self._engine.scheduler.closed
        # An exposed one waits too, or its next attempt would start just before the closing.
        seconds = _patience(what) or exposed * _SIGNAL_SECONDS
        was_held = self._held.pop(job, None)
        if job.abandoned or not seconds or (was_held and not exposed and not closing):
            return ended
        if closing or was_held:
            reason = f"the process was told to stop while it ran ({what:.200})"
            return JobEnded(job, Interrupted(path=message.path, attempt=job.attempt, reason=reason))
        timer = threading.Timer(seconds, self._dispatcher().post, [ended])
        timer.daemon = True
        self._held[job] = ended, timer
        with suppress(RuntimeError):  # no thread starts during the exit, but closing then posts it
            timer.start()
        return None

    def wind_down(self) -> None:
        """Starts no more steps, and gives those that run their grace, or until a second signal."""

        def settled(engine: Engine) -> bool:
            awaited = sum(not job.abandoned for job in engine.scheduler.running.values())
            return awaited <= self._clock.frozen_steps()

        dispatcher, began = self._dispatcher(), time.monotonic()
        with suppress(RuntimeClosed, WriteFailed):
            dispatcher.ask(Drain())
            for ended, timer in list(self._held.values()):
                timer.cancel()
                dispatcher.post(ended)
            idle = dispatcher.when_idle(settled)
            # A little at a time, since a signal's handler cannot safely wake a wait.
            while not idle.done and self._hurried_at < began - _RECENT_SECONDS:
                if (left := began + self._grace - time.monotonic()) <= 0:
                    break
                wait_for_any([idle], min(left, SIGNAL_GLANCE_SECONDS))


def _patience(what: str) -> float:
    if _EXITING.search(what):
        return _EXIT_SECONDS
    return _SIGNAL_SECONDS if _SIGNALLED.search(what) else 0
