"""Wakes the dispatcher when a timer falls due, or the clock is set."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import pykka

from taskloom.actors.system.clock_changes import LEAST_STEP
from taskloom.events.instants import NEVER, SECOND, Instant, Span

# A wait runs on the monotonic clock, so the wall clock is read this often in case it has jumped.
# It is also the pace at which a commit that failed is tried again.
_GLANCE_SECONDS = 0.25


class RingAt(NamedTuple):
    due: Instant


class Wakeup(NamedTuple):
    """There may be work."""


class Alarm(pykka.ThreadingActor):
    """Watches the clock until its next message, which it takes at once if `mail` is then set."""

    use_daemon_thread = True  # or a script that forgets to close its runtime could never exit

    def __init__(
        self,
        reading: Callable[[], tuple[Instant, Span]],
        sleeper: pykka.ActorRef[Any],
        mail: threading.Event,
    ) -> None:
        super().__init__()
        self._reading, self._sleeper, self._mail = reading, sleeper, mail
        self._due, self._skew = NEVER, reading()[1]

    def on_receive(self, message: object) -> None:
        if isinstance(message, RingAt):
            self._due = message.due
        while self.actor_inbox.empty():
            now, skew = self._reading()
            seconds, step, self._skew = (self._due - now) / SECOND, skew - self._skew, skew
            if seconds <= 0 or abs(step) >= LEAST_STEP:
                with suppress(pykka.ActorDeadError):
                    self._sleeper.tell(Wakeup())
            self._mail.wait(seconds if 0 < seconds < _GLANCE_SECONDS else _GLANCE_SECONDS)
            self._mail.clear()
