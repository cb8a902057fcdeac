"""The one place that reads the time. `taskloom.testing.VirtualClock` replaces it in tests."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from functools import partial
from typing import Any, Protocol

from taskloom.actors.system.dispatcher import Dispatcher
from taskloom.actors.system.engine import TIMERS_A_TURN
from taskloom.actors.system.promise import Promise, wait_for_any
from taskloom.events.instants import NEVER, SECOND, Instant, Span, to_datetime

# A signal that lands on another thread, or just before a wait, does not end it. Its handler runs
# only once the main thread wakes, so that thread waits no longer than this at a time.
SIGNAL_GLANCE_SECONDS = 0.025

_UNSETTABLE = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)  # both count a suspend
_elapsed_ns = partial(time.clock_gettime_ns, _UNSETTABLE)


class Sleeper(Protocol):
    @property
    def aborted(self) -> bool: ...


class Clock:
    """The wall clock. Timers follow it through a suspend, and keep their pace if it goes back."""

    ticks_by_itself = True
    _highest_skew: Span = -NEVER

    def instant(self) -> Instant:
        return time.time_ns() // 1000

    def reading(self) -> tuple[Instant, Span]:
        """The time, and its skew: how far it is ahead of a clock that cannot be set."""
        while True:  # or a pause of this thread would look like a step of the clock
            before, now, after = _elapsed_ns(), self.instant(), _elapsed_ns()
            if after - before < 100_000_000:
                return now, now - after // 1000

    def steady(self) -> Instant:
        """For a step's sleep: it follows the wall clock, but never back."""
        now, skew = self.reading()
        self._highest_skew = highest = max(skew, self._highest_skew)
        return now + highest - skew

    def now(self) -> datetime:
        return to_datetime(self.instant())

    def serve(self, dispatcher: Dispatcher) -> None:
        """A runtime has opened with this clock."""

    def timers_allowed(self, running: int) -> int:
        return TIMERS_A_TURN

    def frozen_steps(self) -> int:
        """How many steps are asleep, and will stay so until someone moves the time."""
        return 0

    def sleeping(
        self, sleeper: Sleeper, until: Instant, wake: Callable[[], object]
    ) -> AbstractContextManager[None]:
        """Entered for as long as a step sleeps."""
        return nullcontext()

    def seconds_to_wait(self, until: Instant) -> float:
        """How long a sleeper may block before it looks at the clock again."""
        return min((until - self.steady()) / SECOND, 1)

    def wait(
        self, ending: Promise[Any], seconds: float | None, stuck: Callable[[], str | None]
    ) -> None:
        """Returns once `ending` is done, or raises TimeoutError.

        `stuck` says what the run waits for, if time alone would not bring that.
        """
        if threading.current_thread() is threading.main_thread():
            deadline = time.monotonic() + (math.inf if seconds is None else seconds)
            while (seconds := deadline - time.monotonic()) > SIGNAL_GLANCE_SECONDS:
                if wait_for_any((ending,), SIGNAL_GLANCE_SECONDS):
                    return
        if not wait_for_any((ending,), seconds and max(seconds, 0)):
            raise TimeoutError
