"""Items: a row for each item of a batch, and its failures grouped by error."""

import re
import sqlite3
from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from taskloom.events.storage.parts import whole
from taskloom.events.types import Status
from taskloom.projections.tables.items import LOT
from taskloom.projections.views.paging import Page, Parameters
from taskloom.projections.views.reasons import said
from taskloom.projections.views.waiting_on import is_paused, items_under_way

MOST_GROUPED = 2_000

_LONGEST_PATTERN = 300
_FEW_GROUPS = 5
_PLACE = re.compile(r"(.*?: ){1,2}", re.S)  # the node, and the class of the error
_PARTICULARS = re.compile(r"""'[^']*'|"[^"]*"|[^\s'"]*\d[^\s'"]*""")


class ItemRow(Struct, frozen=True):
    id: str
    index: int
    item: Any
    status: Status
    value: Any
    error: str | None
    kept: bool  # a restart took its result over
    cursor: str


class FailureGroup(Struct):
    error: str  # with * for what differs; `items` takes it as `error=`
    first: int  # the index of the first such item
    count: int = 0


_OWN = "AND path >= q.number || '.' AND path < q.number || '/'"
_IS_PAUSED = f"{is_paused('l')} AND NOT {items_under_way('q.actor', _OWN)}"
_ABORTED_HOW = "iif(e.status = 'ABORTED', 'with its batch', 'from outside this run')"

SCHEMA = [
    f"""CREATE VIEW items AS SELECT
        q.actor || '.' || q.number AS id, q.actor AS batch_id, q.number AS "index",
        {whole("q.item")} AS item,
        coalesce(e.status, CASE
            WHEN q.number >= c.executed THEN iif(l.ended_at IS NULL, 'SCHEDULED', 'SKIPPED')
            WHEN l.ended_at IS NOT NULL THEN 'ABORTED'
            WHEN {_IS_PAUSED} THEN 'PAUSED'
            ELSE 'RUNNING'
        END) AS status,
        coalesce({whole("e.value")}, 'null') AS value,
        nullif({said("e.error", _ABORTED_HOW)}, '') AS error, coalesce(e.kept, 0) AS kept, q.lot,
        CAST(q.number AS TEXT) AS cursor
    FROM (
        SELECT actor, lot, lot * {LOT} + key AS number, value AS item
        FROM queued_items, json_each({whole("items")})
    ) q
        LEFT JOIN ended_items e ON e.actor = q.actor AND e.number = q.number
        LEFT JOIN counts c ON c.id = q.actor
        LEFT JOIN lifecycles l ON l.id = q.actor"""
]


def items_among(numbers: range) -> str:
    """SQL for those items of the batch that is its parameter."""
    low, high = sorted((numbers[0], numbers[-1])) if numbers else (0, -1)
    return f"""SELECT * FROM items WHERE batch_id = ?1
        AND lot BETWEEN {low // LOT} AND {high // LOT} AND "index" BETWEEN {low} AND {high}"""


def items_with(status: Status, page: Page, total: int, parameters: Parameters) -> str:
    """The same for those of one status, and with an error that fits the second parameter."""
    return f"""WITH RECURSIVE {_candidates(status, page, total, parameters)}
    SELECT * FROM items WHERE batch_id = ?1 AND status = '{status}' AND ?2 IS NOT NULL
        AND lot IN (SELECT number / {LOT} FROM wanted) AND "index" IN wanted"""


def as_glob(pattern: str) -> str:
    """In which only * is special."""
    return re.sub(r"[\[?]", r"[\g<0>]", pattern)


def failure_groups(connection: sqlite3.Connection, batch_id: str) -> list[FailureGroup]:
    """By message, leaving numbers and quotations aside; or, if those are many, by class."""
    failures = connection.execute(
        f"""SELECT number, substr({said("error")}, 1, {_LONGEST_PATTERN})
        FROM ended_items INDEXED BY unsuccessful_items
        WHERE actor = ? AND status != 'SUCCEEDED' AND status = 'FAILED'
        ORDER BY number LIMIT {MOST_GROUPED}""",
        [batch_id],
    ).fetchall()
    groups = _grouped(failures, lambda message: _PARTICULARS.sub("*", message))
    return groups if len(groups) <= _FEW_GROUPS else _grouped(failures, lambda message: "*")


def _grouped(failures: Iterable[tuple[int, str]], mask: Callable[[str], str]) -> list[FailureGroup]:
    groups: dict[str, FailureGroup] = {}
    errors: dict[str, set[str]] = {}
    for number, error in failures:
        place = found[0] if (found := _PLACE.match(error)) else ""
        pattern = place + mask(error[len(place) :]) + "*" * (len(error) == _LONGEST_PATTERN)
        groups.setdefault(pattern, FailureGroup(pattern, number)).count += 1
        errors.setdefault(pattern, set()).add(error)
    for pattern, (error, *others) in errors.items():
        if not others and len(error) < _LONGEST_PATTERN:
            groups[pattern].error = error
    return sorted(groups.values(), key=lambda group: -group.count)


def _candidates(status: Status, page: Page, total: int, parameters: Parameters) -> str:
    """A table called `wanted`, of numbers. Only an item that has ended has a row to look for."""
    if status in (Status.RUNNING, Status.PAUSED):
        under_way = items_under_way("?1", "AND path >= number || '.' AND path < number || '/'")
        paused = f"(SELECT {is_paused('l')} FROM lifecycles l WHERE id = ?1) AND NOT {under_way}"
        return f"""wanted AS (
            SELECT number FROM (
                SELECT DISTINCT CAST(path AS INT) AS number FROM waits
                WHERE actor = ?1 AND path != ''
            ) WHERE ({paused}) = {status is Status.PAUSED}
            {page.clause("number", mark=parameters.mark)}
        )"""
    if status in (Status.SCHEDULED, Status.SKIPPED):
        numbers, begun = page._replace(limit=None).numbers(total), "c.executed"
        first = numbers.start if page.newest_first else f"max({numbers.start}, {begun})"
        return f"""queued (number, low) AS (
            SELECT {first}, {begun} FROM counts c WHERE id = ?1 AND {len(numbers)}
            UNION ALL SELECT number + {numbers.step}, low FROM queued
            WHERE number BETWEEN low AND {total}
        ), wanted AS (
            SELECT number FROM queued WHERE number >= low AND NOT EXISTS (
                SELECT 1 FROM ended_items e WHERE actor = ?1 AND e.number = queued.number
            ) LIMIT {-1 if page.size is None else page.size}
        )"""
    source = "ended_items WHERE"
    if status is not Status.SUCCEEDED:
        source = "ended_items INDEXED BY unsuccessful_items WHERE status != 'SUCCEEDED' AND"
    return f"""wanted AS (
        SELECT number FROM {source} actor = ?1 AND status = '{status}'
            AND (?2 = '*' OR {said("error")} GLOB ?2) {page.clause("number", mark=parameters.mark)}
    )"""
