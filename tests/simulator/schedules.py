"""The ticks of a schedule, found by looking at the wall clock minute by minute."""

from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count
from typing import NamedTuple
from zoneinfo import ZoneInfo

from taskloom.events.instants import HOUR, SECOND

MINUTE = 60 * SECOND

# When the clocks change in 2030: at night, at midnight, by half an hour, and at a quarter to.
CLOCK_CHANGES = [
    (zone, int(datetime(2030, *moment, tzinfo=UTC).timestamp()) * SECOND)
    for zone, *moments in (
        ("Europe/Berlin", (3, 31, 1), (10, 27, 1)),
        ("America/Havana", (3, 10, 5), (11, 3, 5)),
        ("Australia/Lord_Howe", (10, 5, 15, 30), (4, 6, 15)),
        ("Pacific/Chatham", (9, 28, 14), (4, 6, 14)),
    )
    for moment in moments
]


class Line(NamedTuple):
    """A line that names its times of day has each once a day, even if it is repeated or skipped."""

    seconds: tuple = (0,)
    minutes: range | tuple = range(60)
    hours: range | tuple = range(24)
    names_times: bool = False

    def matches(self, wall):
        return wall.minute in self.minutes and wall.hour in self.hours


LINES = {
    "*/20 * * * * *": Line(seconds=(0, 20, 40)),
    "* * * * *": Line(),
    "45 * * * *": Line(minutes=(45,)),
    "0 0 3 * * *": Line(minutes=(0,), hours=(3,)),
    "*/15 0,2,3 * * *": Line(minutes=(0, 15, 30, 45), hours=(0, 2, 3)),
    "15,45 0-3 * * *": Line(minutes=(15, 45), hours=range(4), names_times=True),
    "0 0,2 * * *": Line(minutes=(0,), hours=(0, 2), names_times=True),
}


class Every(NamedTuple):
    span: int
    origin: int

    def first_from(self, start):
        return self.between(start, start + self.span)[0]

    def between(self, start, end):
        return range(self.origin - (self.origin - start) // self.span * self.span, end, self.span)


class Cron(NamedTuple):
    line: str
    zone: str

    def first_from(self, start):
        hours = count(start // HOUR)
        return next(tick for hour in hours for tick in _ticks_in(self, hour) if tick >= start)

    def between(self, start, end):
        hours = range(start // HOUR, end // HOUR + 1)
        return [tick for hour in hours for tick in _ticks_in(self, hour) if start <= tick < end]


@cache
def _ticks_in(cron, hour):
    line, ticks = LINES[cron.line], []
    for minute in range(hour * HOUR, (hour + 1) * HOUR, MINUTE):
        before, wall = _wall_at(minute - MINUTE, cron.zone), _wall_at(minute, cron.zone)
        walls = [wall]
        if line.names_times:
            passed = (wall - before) // timedelta(minutes=1)
            walls = [] if wall.fold else [wall - timedelta(minutes=n) for n in range(passed)]
        if any(map(line.matches, walls)):
            ticks += [minute + second * SECOND for second in line.seconds]
    return ticks


def offset_at(instant, zone):
    return datetime.fromtimestamp(instant // SECOND, ZoneInfo(zone)).utcoffset()


def _wall_at(instant, zone):
    return datetime.fromtimestamp(instant // SECOND, ZoneInfo(zone)).replace(tzinfo=None)
