"""When a polling loop's rounds are due."""

import re
from calendar import SATURDAY, SUNDAY, monthrange
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from typing import Literal, NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from cronsim import CronSim
from msgspec import Struct

from taskloom.events.instants import SECOND, Instant, Span, to_datetime, to_instant

_RELATIVE = re.compile("L-([12]?[0-9]|30)W?|(0?[1-9]|[12][0-9]|3[01])W")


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
        moments = _Moments(self.expression, self._local(now))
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
        line = _Moments(self.expression, local)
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

    def _local(self, instant: Instant) -> datetime:
        return to_datetime(instant).astimezone(ZoneInfo(self.zone))


class _Period(NamedTuple):
    start: Instant
    last: Instant  # its last second
    ticks: int


class _Moments(CronSim):
    """Adds L-3, three days before the month's last, and 15W, the weekday nearest the 15th."""

    def __init__(self, expression: str, start: datetime) -> None:
        fields = expression.upper().split()
        terms = fields[-3].split(",") if len(fields) >= 3 else []
        self._relative = [term for term in terms if _RELATIVE.fullmatch(term)]
        if self._relative:
            plain = [term for term in terms if term not in self._relative]
            fields[-3] = ",".join(plain or ["1"])
        super().__init__(" ".join(fields), start)
        if self._relative and not plain:
            self.days = set()

    def advance_hour(self) -> bool:
        return self._advance(super().advance_hour, 15 * 60)

    def advance_minute(self) -> bool:
        return self._advance(super().advance_minute, 60)

    def _advance(self, jump: Callable[[], bool], seconds: int) -> bool:
        """A jump overshoots if the clocks change by part of an hour, or within one. So it steps."""
        before, has_moved = self.dt, jump()
        moments = (before.replace(minute=0), before, self.dt) if has_moved else ()
        if len({moment.utcoffset() for moment in moments}) > 1:
            self.dt = before
            self.tick(seconds - (before.minute * 60 + before.second) % seconds)
        return has_moved

    def match_dom(self, d: date) -> bool:
        return super().match_dom(d) or any(d.day == _day(term, d) for term in self._relative)


def _day(term: str, month: date) -> int | None:
    """The nearest weekday is never in another month."""
    last, number = monthrange(month.year, month.month)[1], term.removesuffix("W")
    day = last - int(number[2:]) if number.startswith("L-") else int(number)
    if not 1 <= day <= last:
        return None
    weekday = month.replace(day=day).weekday()
    if number == term or weekday not in (SATURDAY, SUNDAY):
        return day
    if weekday == SATURDAY:
        return day - 1 if day > 1 else day + 2
    return day + 1 if day < last else day - 2
