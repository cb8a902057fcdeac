"""Checking a cron line and its time zone. A wrong one raises BadValue.

A plan holds a line as `events.ticks` reads it, so other spellings are rewritten here. One that
needs no rewriting is kept to the letter, since a changed plan would replace its poller.
"""

import re
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSimError

from taskloom.events.errors import BadValue
from taskloom.events.ticks import Cron
from taskloom.events.types import check_name

_FORM = "give minute, hour, day of month, month and day of week, as in '0 3 * * *'"
_NICKNAMES = {
    "@YEARLY": "0 0 1 1 *",
    "@ANNUALLY": "0 0 1 1 *",
    "@MONTHLY": "0 0 1 * *",
    "@WEEKLY": "0 0 * * 0",
    "@DAILY": "0 0 * * *",
    "@MIDNIGHT": "0 0 * * *",
    "@HOURLY": "0 * * * *",
}


class _Field(NamedTuple):
    name: str
    values: range
    names: str = ""

    def rewrite(self, text: str) -> str:
        return ",".join(map(self._term, text.split(",")))

    def _term(self, term: str) -> str:
        span, slash, step = re.sub("[A-Z]{3,}", self._abbreviated, term).partition("/")
        if step.isdecimal() and int(step) > len(self.values):
            raise BadValue(
                f"a step of {step} is larger than the {self.name} field, which starts again after "
                f"{len(self.values)}; use every=, or step a larger field, as in '0 */2 * * *'"
            )
        if self is _WEEKDAY and (last := re.fullmatch(r"L(\w+)|([A-Z]+)L|(\w+)#L", span)):
            return f"{self._number(last[last.lastindex or 0])}L{slash}{step}"
        if (slash and not span) or (span == "?" and self in (_DAY, _WEEKDAY)):
            span = "*"
        first, _, end = map(self._number, span.partition("-"))
        stride = int(step) if step.isdecimal() else int(not slash)
        if isinstance(first, int) and isinstance(end, int) and first > end and stride:
            # Sunday is both 0 and 7, and counts once.
            wrapping = [*range(first, self.values.stop), *range(self.values.start, end + 1)]
            return ",".join(map(str, wrapping[::stride]))
        return f"{span}{slash}{step}"

    def _abbreviated(self, word: re.Match[str]) -> str:
        """Such as TUES or TUESDAY."""
        if word[0] == "LAST":
            return "L"
        return next((name[:3] for name in self.names.split() if name.startswith(word[0])), word[0])

    def _number(self, text: str) -> int | str:
        """The text itself, if it is no value of this field."""
        names = [name[:3] for name in self.names.split()]
        if text in names:
            return self.values[names.index(text)]
        fits = text.isdecimal() and (int(text) in self.values or (self is _WEEKDAY and text == "7"))
        return int(text) if fits else text


_DAY = _Field("day of month", range(1, 32))
_WEEKDAY = _Field(
    "day of week", range(7), "SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY"
)
_FIELDS = (
    _Field("second", range(60)),
    _Field("minute", range(60)),
    _Field("hour", range(24)),
    _DAY,
    _Field(
        "month",
        range(1, 13),
        "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER",
    ),
    _WEEKDAY,
)


def parse(expression: object, zone: object) -> Cron:
    line, key = check_name(expression, "cron"), _time_zone(zone)
    try:
        ticks = Cron(_rewrite(line), key)
        ticks.first(0)
    except BadValue as error:
        raise BadValue(f"cron is {line!r}: {error}") from None
    except (CronSimError, StopIteration, ValueError) as error:
        raise BadValue(f"cron is {line!r}: {str(error) or 'It never fires'}; {_FORM}") from None
    return ticks


def _rewrite(line: str) -> str:
    parts = re.sub(r"\s*,\s*", ",", line.upper()).split()
    if parts and parts[0].startswith("@"):
        return _nickname(" ".join(parts))
    _refuse_other_dialects(parts)
    if len(parts) not in (5, 6):
        return line
    rewritten = list(map(_Field.rewrite, _FIELDS[-len(parts) :], parts))
    return line if rewritten == line.upper().split() else " ".join(rewritten)


def _nickname(name: str) -> str:
    if name == "@REBOOT":
        raise BadValue("it is no schedule; start the task when your program opens its runtime")
    if name not in _NICKNAMES:
        known = ", ".join(_NICKNAMES).lower()
        raise BadValue(f"there is no such nickname; give one of {known}, or use every=")
    return _NICKNAMES[name]


def _refuse_other_dialects(parts: list[str]) -> None:
    if parts and re.match("(CRON_)?TZ=", parts[0]):
        raise BadValue("it names a time zone; give that as tz=")
    # A ? stands only for a day, so in these places it shows that the line begins with minutes.
    ends_in_year = len(parts) == 6 and ("?" in (parts[2], parts[4]) or re.match(r"\d{4}", parts[5]))
    if ends_in_year or (len(parts) == 7 and re.match(r"\*|\d{4}", parts[6])):
        raise BadValue(
            "there is no year field, and six fields begin with seconds; leave the year out, and "
            "write any day of the week by name"
        )
    if len(parts) == 6 and parts[3] == "?" and re.search(r"(?<![#/\d])\d", parts[5]):
        raise BadValue(
            "in lines of this form, day 1 is Sunday to Quartz and Monday to others; write the day "
            "by name, as in MON-FRI or FRI#3"
        )


def _time_zone(given: object) -> str:
    try:
        return ZoneInfo(str(given)).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise BadValue(f"tz is {given!r:.60}; give a time zone such as 'Europe/Berlin'") from None
