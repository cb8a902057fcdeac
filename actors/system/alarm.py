"""Wakes the dispatcher when a timer falls due."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import pykka

from taskloom.actors.system.host import NEVER
from taskloom.events.instants import SECOND, Instant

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
        self, instant: Callable[[], Instant], sleeper: pykka.ActorRef[Any], mail: threading.Event
    ) -> None:
        super().__init__()
        self._instant, self._sleeper, self._mail = instant, sleeper, mail
        self._due = NEVER

    def on_receive(self, message: object) -> None:
        if isinstance(message, RingAt):
            self._due = message.due
        while self.actor_inbox.empty():
            seconds = (self._due - self._instant()) / SECOND
            if seconds <= 0:
                with suppress(pykka.ActorDeadError):
                    self._sleeper.tell(Wakeup())
            self._mail.wait(seconds if 0 < seconds < _GLANCE_SECONDS else _GLANCE_SECONDS)
            self._mail.clear()
