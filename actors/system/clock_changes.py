"""Keeps timers at their pace when the wall clock is set back, by moving them with it.

A step forward counts as time that has passed, as a suspend does. But one that carries the clock
past the time from which it was set back is taken to undo that, or every timer would fire early.
"""

from taskloom.events.events import ClockSet
from taskloom.events.instants import SECOND, Instant, Span
from taskloom.events.storage.log import CLOCK, Log

LEAST_STEP: Span = SECOND


class ClockChanges:
    """`skew` is the wall clock less one that cannot be set."""

    def __init__(self, log: Log) -> None:
        self.step: Span = 0  # since the last commit
        self._log = log
        self._skew: Span | None = None

    def note(self, now: Instant, skew: Span) -> None:
        """Of the time with no runtime up, all that is known is where the log left off."""
        if self._skew is None:
            step = now - self._log.heading(self._log.last_seq())[0]
        else:
            step = skew - self._skew
        self._skew = skew
        if abs(step) >= LEAST_STEP:
            self.step += step

    def event(self, now: Instant) -> ClockSet | None:
        before, last = now - self.step, self._log.latest(CLOCK, ClockSet)
        behind, until = (last.behind, last.until) if last and before < last.until else (0, before)
        if self.step < 0:
            return ClockSet(by=self.step, behind=behind - self.step, until=until)
        if behind and now >= until:
            return ClockSet(by=min(self.step, behind))
        return None
