"""The figures behind health and metrics. None of them is found by scanning history."""

import sqlite3
from itertools import accumulate

from msgspec import Struct

from taskloom.events.instants import SECOND, Instant
from taskloom.events.types import Status
from taskloom.projections.tables.counts import DURATION_BOUNDS, DURATION_PREFIXES, RETRIES_PREFIX
from taskloom.projections.tables.lifecycles import Listing
from taskloom.projections.tables.waits import SOUND
from taskloom.projections.views.paging import listed, sql_words

_OF_RUNS = listed([Listing.ROOT, Listing.TRIAL, Listing.CHILD, Listing.INNER])
_OPEN = sql_words(status for status in Status if status.is_open)


class SubscriberRow(Struct, frozen=True):
    name: str
    unheard: int  # ends
    lag: float  # how many seconds ago the oldest of those was


class TaskFigures(Struct, frozen=True):
    open: dict[Status, int]
    retries: int
    durations: list[tuple[float, int]]  # how many runs took at most so many seconds
    seconds: float  # all of those together


def oldest_due_timer(connection: sqlite3.Connection) -> Instant | None:
    select = f"SELECT due FROM waits WHERE due IS NOT NULL AND {SOUND} ORDER BY due LIMIT 1"
    return next((due for (due,) in connection.execute(select)), None)


def blocked_runs(connection: sqlite3.Connection) -> list[str]:
    select = """SELECT DISTINCT run_id FROM waits INDEXED BY waits_that_block
        WHERE wait = 'code' OR wait = 'crash' OR wait = 'fault'"""
    return [id for (id,) in connection.execute(select)]


def failing_pollers(connection: sqlite3.Connection) -> list[str]:
    select = """SELECT run_id FROM lifecycles INDEXED BY lifecycles_by_status
        WHERE listing = 'polling' AND status = 'POLLING' AND error IS NOT NULL"""
    return [id for (id,) in connection.execute(select)]


def subscribers(connection: sqlite3.Connection, now: Instant) -> list[SubscriberRow]:
    rows = connection.execute(
        """SELECT name, (SELECT count(*) FROM unheard WHERE seq > heard),
            (SELECT at FROM unheard WHERE seq > heard ORDER BY seq LIMIT 1)
        FROM subscribers ORDER BY name"""
    )
    return [SubscriberRow(name, count, age(at, now)) for name, count, at in rows]


def of_task(connection: sqlite3.Connection, task: str) -> TaskFigures:
    """An open poller has one open round at most, so leaving those out costs little."""
    by_status = f"""SELECT status, count(*) FROM lifecycles INDEXED BY lifecycles_by_task
        WHERE {_OF_RUNS} AND task = ? AND status IN ({_OPEN}) AND NOT instr(id, '.')
        GROUP BY status"""
    open = {Status(status): count for status, count in connection.execute(by_status, [task])}
    select = "SELECT executed, total FROM counts WHERE id = ?"
    (retries, _), *buckets = (
        connection.execute(select, [prefix + task]).fetchone() or (0, 0)
        for prefix in (RETRIES_PREFIX, *DURATION_PREFIXES)
    )
    durations = list(zip(DURATION_BOUNDS, accumulate(count for count, _ in buckets), strict=True))
    return TaskFigures(open, retries, durations, sum(took for _, took in buckets) / SECOND)


def age(since: Instant | None, now: Instant) -> float:
    return 0 if since is None else max(now - since, 0) / SECOND
