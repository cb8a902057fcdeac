"""The moments of a cron line: cronsim's, with what that lacks."""

import re
from calendar import SATURDAY, SUNDAY, monthrange
from collections.abc import Callable
from datetime import date, datetime

from cronsim import CronSim

_RELATIVE = re.compile("L-([12]?[0-9]|30)W?|(0?[1-9]|[12][0-9]|3[01])W")


class Moments(CronSim):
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
