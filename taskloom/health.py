"""Whether work is moving, as any process can tell from the log and the files beside it."""

import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from taskloom.events.instants import SECOND, Instant, Span
from taskloom.events.storage import files
from taskloom.process import forking
from taskloom.process.inbox import Inbox
from taskloom.process.ownership import is_owned
from taskloom.projections.views import figures
from taskloom.projections.views.figures import SubscriberRow, age

_MOST_NAMED = 3


class Health(Struct):
    """Lags are in seconds, and zero if nothing waits."""

    runtime_up: bool
    writable: bool
    timer_lag: float  # the age of the oldest timer that is due
    command_lag: float  # that of the oldest command in the inbox
    blocked: list[str]  # runs
    failing_pollers: list[str]  # the runs of those whose last round failed
    subscribers: list[SubscriberRow]
    problems: list[str] = []  # in words
    ok: bool = True  # there are none

    def __bool__(self) -> bool:
        return self.ok


def examine(path: Path, now: Instant, patience: Span) -> Health:
    with forking.reading(path) as connection:
        health = Health(
            is_owned(path),
            files.is_writable(path),
            age(figures.oldest_due_timer(connection), now),
            age(Inbox(path).oldest_stamp(), time.time_ns() // 1000),
            figures.blocked_runs(connection),
            figures.failing_pollers(connection),
            figures.subscribers(connection, now),
        )
    health.problems = list(_problems(health, patience / SECOND))
    health.ok = not health.problems
    return health


def _problems(health: Health, patience: float) -> Iterator[str]:
    if not health.runtime_up:
        yield "no runtime is up"
    if not health.writable:
        yield "the log cannot be written"
    if health.timer_lag > patience:
        yield f"a timer has been due for {health.timer_lag:,.0f} s"
    if health.command_lag > patience:
        yield f"a command has waited for {health.command_lag:,.0f} s"
    if health.blocked:
        yield f"BLOCKED: {_some(health.blocked)}"
    if health.failing_pollers:
        yield f"the last round failed: {_some(health.failing_pollers)}"
    for each in health.subscribers:
        if each.lag > patience:
            yield f"the subscriber {each.name!r} is {each.lag:,.0f} s behind"


def _some(ids: list[str]) -> str:
    more = f" and {len(ids) - _MOST_NAMED:,} more" if len(ids) > _MOST_NAMED else ""
    return f"{'run' if len(ids) == 1 else 'runs'} {', '.join(ids[:_MOST_NAMED])}{more}"
