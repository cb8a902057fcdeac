"""For testing tasks: a clock under which days pass in milliseconds, the same way every time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import Any

from taskloom.actors.system.dispatcher import Dispatcher
from taskloom.actors.system.engine import Engine
from taskloom.actors.system.promise import Promise, wait_for_any
from taskloom.clock import Clock, Sleeper
from taskloom.events.errors import NeverEnds, RuntimeClosed
from taskloom.events.instants import NEVER, Duration, Instant, Span, to_instant, to_span

__all__ = ["VirtualClock"]

# Another run may yet signal or stop a run that is stuck. It gets this many timers to do so, twice.
_PATIENCE = 250


@dataclass(eq=False)
class _Nap:
    sleeper: Sleeper
    until: Instant
    wake: Callable[[], object]


class VirtualClock(Clock):
    """Time moves only in `advance`, `jump`, and a run's `wait` and `result`.

    It goes one timer at a time, each after every started step has ended or is in
    `current().sleep`. One clock can serve one runtime after another.
    """

    ticks_by_itself = False
    _highest_skew = 0

    def __init__(self, start: datetime = datetime(2030, 1, 1, tzinfo=UTC)) -> None:
        self._now = to_instant(start, "start")
        self._behind: Span = 0  # how far it has been set back
        self._dispatcher: Dispatcher | None = None
        self._naps: list[_Nap] = []
        self._lock = threading.Lock()

    def advance(self, duration: Duration = 0) -> None:
        """Lets that much time pass, and returns when all that it set off has come to rest."""
        target = self._now + to_span(duration, "the duration")
        while (due := self._settle()) <= target:
            self._move_to(due)
        self._move_to(target)

    def jump(self, to: datetime) -> None:
        """Sets the time, forward or back, with no stops on the way.

        Forward, that is as a suspend, once any earlier setback has been made up.
        """
        self._settle()
        self._move_to(to_instant(to, "to"), exactly=True)
        self._settle()

    def instant(self) -> Instant:
        return self._now

    def reading(self) -> tuple[Instant, Span]:
        with self._lock:
            return self._now, -self._behind

    def serve(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def timers_allowed(self, running: int) -> int:
        return int(running <= self.frozen_steps())

    def frozen_steps(self) -> int:
        return _sleepers(self._sleeping())

    @contextmanager
    def sleeping(
        self, sleeper: Sleeper, until: Instant, wake: Callable[[], object]
    ) -> Iterator[None]:
        nap = _Nap(sleeper, until, wake)
        with self._lock:
            self._naps.append(nap)
        if self._dispatcher:
            self._dispatcher.nudge()
        try:
            yield
        finally:
            with self._lock:
                self._naps.remove(nap)

    def seconds_to_wait(self, until: Instant) -> float:
        return 3600 if until > self.steady() else 0

    def wait(
        self, ending: Promise[Any], seconds: float | None, stuck: Callable[[], str | None]
    ) -> None:
        deadline = NEVER if seconds is None else self._now + to_span(seconds, "timeout")
        reason = None
        for timers in count(1):
            due = self._settle(ending)
            if ending.done:
                return
            if due > deadline:
                self._move_to(deadline)
                raise TimeoutError
            if seconds is None and (due == NEVER or timers % _PATIENCE == 0):
                was_stuck, reason = reason, stuck()
                if due == NEVER or (was_stuck and reason):
                    raise NeverEnds(f"this wait can never end: {reason}")
            self._move_to(due)

    def _settle(self, ending: Promise[Any] | None = None) -> Instant:
        """Waits until nothing moves, or `ending` is done. Gives the time of the next timer."""
        next_due = NEVER

        def at_rest(engine: Engine) -> bool:
            nonlocal next_due
            if ending and ending.done:
                return True
            naps = self._sleeping()
            next_due = min([engine.next_due, *(nap.until - self._behind for nap in naps)])
            return len(engine.scheduler.running) <= _sleepers(naps) and next_due > self._now

        if self._dispatcher:
            try:
                idle = self._dispatcher.when_idle(at_rest)
                wait_for_any([idle, ending or idle])
                if not (ending and ending.error):
                    idle.result()  # which never comes while the log cannot be written
            except RuntimeClosed:
                if ending and not ending.done:
                    raise
                return NEVER
        return next_due

    def _move_to(self, instant: Instant, *, exactly: bool = False) -> None:
        with self._lock:
            if exactly:
                self._behind = max(0, self._behind + self._now - instant)
            self._now = instant if exactly else max(self._now, instant)
            due = [nap for nap in self._naps if nap.until <= self._now + self._behind]
        for nap in due:
            nap.wake()

    def _sleeping(self) -> list[_Nap]:
        with self._lock:
            now = self._now + self._behind
            return [nap for nap in self._naps if nap.until > now and not nap.sleeper.aborted]


def _sleepers(naps: list[_Nap]) -> int:
    """An async step may be in several naps at once."""
    return len({id(nap.sleeper) for nap in naps})
