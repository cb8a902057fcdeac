import random
from bisect import bisect
from datetime import UTC, datetime

import pytest

from taskloom.events.instants import SECOND, to_instant
from taskloom.events.ticks import Cron

HOUR = 3_600 * SECOND

# Clocks go forward and back by an hour, at midnight, and by half an hour; and a day is skipped.
CHANGES = [
    ("Europe/Berlin", "2030-03-31T01:00Z"),
    ("Europe/Berlin", "2030-10-27T01:00Z"),
    ("America/Havana", "2024-03-10T05:00Z"),
    ("America/Sao_Paulo", "2018-02-18T02:00Z"),
    ("Australia/Lord_Howe", "2024-04-06T15:00Z"),
    ("Australia/Lord_Howe", "2024-10-05T15:30Z"),
    ("Pacific/Apia", "2011-12-30T10:00Z"),
]
LINES = ["30 2 * * *", "0,20,40 0-3,23 * * *", "*/7 * * * SUN", "5 */2 * * *", "*/25 0,45 * * * *"]


@pytest.mark.parametrize(("zone", "change"), CHANGES)
def test_the_missed_ticks_are_as_many_as_one_would_count_one_by_one(zone, change):
    chance, middle = random.Random(0), to_instant(datetime.fromisoformat(change), "change")
    for line in LINES:
        cron = Cron(line, zone)
        ticks = [cron.first(middle - 170 * HOUR)]
        while ticks[-1] < middle + 240 * HOUR:
            ticks.append(cron.first(ticks[-1]))
        for _ in range(10):
            due = ticks[max(0, bisect(ticks, middle + chance.randrange(-40, 3) * HOUR) - 1)]
            now = due + chance.randrange(chance.choice([3, 60]) * HOUR)
            missed = sum(due < tick <= now for tick in ticks)
            upcoming = next(tick for tick in ticks if tick > now)
            latest = max(tick for tick in ticks if tick <= max(due, now))
            assert cron.after(due, now) == (upcoming, missed, latest), (line, due, now)


def test_years_of_missed_seconds_are_counted_without_visiting_each():
    due, now = (to_instant(datetime(year, 1, 1, tzinfo=UTC), "year") for year in (2030, 2035))
    upcoming = Cron("* * * * * *", "Europe/Berlin").after(due, now)
    assert upcoming == (now + SECOND, (now - due) // SECOND, now)
