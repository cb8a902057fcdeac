"""When a polling loop's rounds are due."""

import re
from calendar import SATURDAY, SUNDAY, monthrange
from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple, Protocol
from zoneinfo import ZoneInfo

from cronsim import CronSim

from taskloom.events.instants import Instant, Span, to_datetime, to_instant

_RELATIVE = re.compile("L-([12]?[0-9]|30)W?|(0?[1-9]|[12][0-9]|3[01])W")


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
        for moment in _Moments(self.expression, to_datetime(start).astimezone(ZoneInfo(self.zone))):
            # Started in the hour that repeats when clocks go back, cronsim can give a past time.
            if (tick := to_instant(moment, "a tick")) > start:
                yield tick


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
