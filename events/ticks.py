"""When a polling loop's rounds are due."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol
from zoneinfo import ZoneInfo

from cronsim import CronSim

from taskloom.events.instants import Instant, Span, to_datetime, to_instant


class Upcoming(NamedTuple):
    tick: Instant
    missed: int


class Ticks(Protocol):
    def first(self, now: Instant) -> Instant: ...

    def after(self, due: Instant, now: Instant) -> Upcoming:
        """For a round that was due at `due` and starts `now`: the ticks in between are missed."""


class Interval(NamedTuple):
    every: Span

    def first(self, now: Instant) -> Instant:
        return now

    def after(self, due: Instant, now: Instant) -> Upcoming:
        missed = (now - due) // self.every
        return Upcoming(due + (missed + 1) * self.every, missed)


class Cron(NamedTuple):
    expression: str
    zone: str

    def first(self, now: Instant) -> Instant:
        return next(self._since(now))

    def after(self, due: Instant, now: Instant) -> Upcoming:
        return next(
            Upcoming(tick, missed) for missed, tick in enumerate(self._since(due)) if tick > now
        )

    def _since(self, start: Instant) -> Iterator[Instant]:
        for moment in CronSim(self.expression, to_datetime(start).astimezone(ZoneInfo(self.zone))):
            # Started in the hour that repeats when clocks go back, cronsim can give a past time.
            if (tick := to_instant(moment, "a tick")) > start:
                yield tick
