"""Wakes the dispatcher when a timer falls due, or the clock is set."""

import queue
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import pykka

from taskloom.actors.system.clock_changes import LEAST_STEP
from taskloom.actors.system.mailbox import QuickActor
from taskloom.events.instants import SECOND, Instant, Span

# A wait runs on the monotonic clock, so the wall clock is read this often in case it has jumped.
# It is also the pace at which a commit that failed is tried again.
_GLANCE: Span = SECOND // 4

# Of a timer that is further off, the alarm learns in time without being woken.
NOTICE: Span = 2 * _GLANCE


class Wakeup(NamedTuple):
    """There may be work."""


class Alarm(QuickActor):
    """Watches the clock, and the time at which the next timer is `due`."""

    def __init__(
        self,
        reading: Callable[[], tuple[Instant, Span]],
        due: Callable[[], Instant],
        sleeper: pykka.ActorRef[Any],
    ) -> None:
        super().__init__()
        self._reading, self._due, self._sleeper = reading, due, sleeper
        self._skew = reading()[1]

    def on_start(self) -> None:
        self._watch()

    def on_receive(self, message: Wakeup) -> None:
        self._watch()

    def _watch(self) -> None:
        """Until a message comes, which it leaves for pykka."""
        while self._mail.empty():
            now, skew = self._reading()
            left, step, self._skew = self._due() - now, skew - self._skew, skew
            if left <= 0 or abs(step) >= LEAST_STEP:
                with suppress(pykka.ActorDeadError):
                    self._sleeper.tell(Wakeup())
            pause = left if 0 < left < _GLANCE else _GLANCE
            with suppress(queue.Empty):
                self._mail.put(self._mail.get(timeout=pause / SECOND))
