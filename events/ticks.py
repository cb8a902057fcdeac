"""When a polling loop's rounds are due."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from msgspec import Struct

from taskloom.events.instants import SECOND, Instant, Span, to_datetime, to_instant

if TYPE_CHECKING:
    from taskloom.events.cron import Moments


RoundCause: TypeAlias = Literal["schedule", "trigger", "backfill"]


class Tick(Struct, frozen=True, array_like=True, gc=False):
    """The time that a round stands for, and the zone of its schedule."""

    at: Instant
    zone: str

    def to_datetime(self) -> datetime:
        return to_datetime(self.at).astimezone(UTC if self.zone == "UTC" else ZoneInfo(self.zone))


class Request(Struct, frozen=True, omit_defaults=True, gc=False):
    """For one round at `start` or, with an `end`, for one at each tick from there to that."""

    start: Instant
    end: Instant | None = None
    on_tick: bool = False  # `start` has been moved up to a tick


Requests: TypeAlias = tuple[Request, ...]


class Upcoming(NamedTuple):
    tick: Instant
    missed: int
    latest: Instant  # the last tick that has come


class Interval(NamedTuple):
    every: Span

    def first(self, now: Instant) -> Instant:
        return now

    def at_or_after(self, instant: Instant, known: Instant) -> Instant:
        """`known` is any other tick."""
        return instant + (known - instant) % self.every

    def after(self, due: Instant, now: Instant) -> Upcoming:
        """For a round that was due at `due` and starts `now`: the ticks in between are missed."""
        missed = (now - due) // self.every
        return Upcoming(due + (missed + 1) * self.every, missed, due + missed * self.every)


class Cron(NamedTuple):
    expression: str
    zone: str

    def first(self, now: Instant) -> Instant:
        moments = self._moments(self._local(now))
        # Started in the hour that repeats when clocks go back, cronsim can give a past time.
        return next(tick for moment in moments if (tick := to_instant(moment, "a tick")) > now)

    def at_or_after(self, instant: Instant, known: Instant) -> Instant:
        return self.first(instant - 1)

    def after(self, due: Instant, now: Instant) -> Upcoming:
        """Counts whole days, hours and minutes at once, since every other run waits meanwhile."""
        missed, counted_to = 0, due
        while (tick := self.first(counted_to)) <= now:
            periods = self._periods(tick)
            ahead = (each for each in periods if counted_to < each.start and each.last <= now)
            whole = (each for each in ahead if self.first(each.last) <= now)
            _, counted_to, ticks = next(whole, (tick, tick, 1))
            missed += ticks
        return Upcoming(tick, missed, counted_to)

    def _periods(self, tick: Instant) -> Iterator["_Period"]:
        """The day, hour and minute of a tick, but none in which or at which the clocks change."""
        local = self._local(tick)
        line = self._moments(local)
        ticks_a_minute = len(line.seconds)
        ticks_an_hour = len(line.minutes) * ticks_a_minute
        ticks_a_day = len(line.hours) * ticks_an_hour
        into_day = (local.hour * 60 + local.minute) * 60 + local.second
        for seconds, ticks in ((86_400, ticks_a_day), (3_600, ticks_an_hour), (60, ticks_a_minute)):
            start = tick - into_day % seconds * SECOND
            end = start + seconds * SECOND
            before, after = self._local(start - SECOND), self._local(end)
            if (before.utcoffset(), before.fold) == (after.utcoffset(), after.fold):
                yield _Period(start, end - SECOND, ticks)

    def _moments(self, start: datetime) -> "Moments":
        from taskloom.events.cron import Moments

        return Moments(self.expression, start)

    def _local(self, instant: Instant) -> datetime:
        return to_datetime(instant).astimezone(ZoneInfo(self.zone))


class _Period(NamedTuple):
    start: Instant
    last: Instant  # its last second
    ticks: int
