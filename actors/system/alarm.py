"""Wakes the dispatcher when a timer falls due."""

import threading
from collections.abc import Callable

from taskloom.actors.system.host import NEVER
from taskloom.actors.system.strand import Strand
from taskloom.events.instants import SECOND, Instant

# A wait runs on the monotonic clock, so the wall clock is read this often in case it has jumped.
# It is also the pace at which a commit that failed is tried again.
_GLANCE_SECONDS = 0.25


class Alarm:
    """Watches the clock on its own thread. Any thread may call `set` and `silence`."""

    def __init__(self, instant: Callable[[], Instant], ring: Callable[[], None]) -> None:
        self._instant = instant
        self._ring = ring
        self._due = NEVER
        self._changed = threading.Event()
        self._silenced = False
        self._thread = Strand.start()
        self._thread.tell(self._watch)

    def set(self, due: Instant) -> None:
        if due != self._due:
            self._due = due
            self._changed.set()

    def silence(self) -> None:
        self._silenced = True
        self._changed.set()
        self._thread.stop(block=False)

    def _watch(self) -> None:
        while not self._silenced:
            seconds = (self._due - self._instant()) / SECOND
            if seconds <= 0:
                self._ring()
            self._changed.wait(seconds if 0 < seconds < _GLANCE_SECONDS else _GLANCE_SECONDS)
            self._changed.clear()
