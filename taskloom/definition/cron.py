"""Checking a cron line and its time zone. A wrong one raises BadValue."""

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSimError

from taskloom.events.errors import BadValue
from taskloom.events.ticks import Cron
from taskloom.events.types import check_name


def parse(expression: object, zone: object) -> Cron:
    ticks = Cron(check_name(expression, "cron"), _time_zone(zone))
    try:
        ticks.first(0)
    except (CronSimError, StopIteration, ValueError) as error:
        raise BadValue(
            f"cron is {expression!r}: {str(error) or 'It never fires'}; give minute, hour, day of "
            "month, month and day of week, as in '0 3 * * *'"
        ) from None
    return ticks


def _time_zone(given: object) -> str:
    try:
        return ZoneInfo(str(given)).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise BadValue(f"tz is {given!r:.60}; give a time zone such as 'Europe/Berlin'") from None
