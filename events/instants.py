"""Time as the log keeps it: whole microseconds, counted in UTC from 1970."""

from datetime import UTC, datetime, timedelta
from typing import TypeAlias

from taskloom.events.errors import BadValue

Instant: TypeAlias = int
Span: TypeAlias = int
Duration: TypeAlias = float | timedelta

SECOND: Span = 1_000_000
HOUR: Span = 3600 * SECOND
MAX_YEARS = 100
NEVER: Instant = 2**63 - 1

_MAX_SECONDS = MAX_YEARS * 366 * 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_datetime(instant: Instant) -> datetime:
    return _EPOCH + timedelta(microseconds=instant)


def shifted(instant: Instant | None, by: Span) -> Instant | None:
    return None if instant is None else instant + by


def local_time(moment: datetime) -> str:
    """For people, in this machine's zone."""
    return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}"


def to_instant(moment: object, label: str) -> Instant:
    if not isinstance(moment, datetime):
        raise BadValue(f"{label} is {moment!r:.60}; give a datetime with a time zone")
    if moment.utcoffset() is None:
        raise BadValue(
            f"{label} is {moment}, which has no time zone; give it one, as in tzinfo=datetime.UTC"
        )
    return (moment - _EPOCH) // _MICROSECOND


def to_span(duration: object, label: str, *, positive: bool = False) -> Span:
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    if isinstance(seconds, bool) or not isinstance(seconds, int | float):
        raise BadValue(f"{label} is {duration!r:.60}; give seconds or a timedelta")
    # NaN fails every comparison, so it is refused here too.
    if not (1 / SECOND if positive else 0) <= seconds <= _MAX_SECONDS:
        least = "above zero" if positive else "of zero or more"
        raise BadValue(f"{label} is {seconds}; give a duration {least}, up to {MAX_YEARS} years")
    return round(seconds * SECOND)


def to_count(count: object, label: str, *, least: int = 1) -> int:
    if isinstance(count, bool) or not isinstance(count, int) or not least <= count < 2**53:
        most = ", below 2**53" if isinstance(count, int) and count >= 2**53 else ""
        raise BadValue(f"{label} is {count!r:.60}; give a whole number of {least} or more{most}")
    return count
