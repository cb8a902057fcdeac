"""Execution history: a row for each task run and each polling round."""

import sqlite3
from collections.abc import Sequence
from datetime import datetime
from itertools import starmap

import msgspec
from msgspec import Struct

from taskloom.events.instants import SECOND
from taskloom.events.types import Status
from taskloom.projections.buffers import iso
from taskloom.projections.tables.lifecycles import Listing
from taskloom.projections.views.paging import CURSOR, listed
from taskloom.projections.views.reasons import ERROR
from taskloom.projections.views.waiting_on import WAITING_ON, awaited, is_paused, items_under_way


class HistoryRow(Struct, frozen=True):
    id: str
    kind: str  # "run" or "round"; from `Views.entry` also the kinds of loops and batches
    task: str
    release: str
    status: Status
    parent_id: str | None
    principal: str | None
    started_at: datetime | None
    ended_at: datetime | None
    waiting_on: str | None
    error: str | None
    run_id: str
    key: str | None
    priority: int
    restart_of: str | None
    restarted_as: str | None
    executed: int
    succeeded: int
    failed: int
    aborted: int
    total: int  # a batch's items, a loop's passes, a polling loop's rounds
    kept: int  # those of the items that a restart took over
    paused: int  # of a paused batch: the items that have begun, and have no step running
    stopping: bool  # of a polling run
    paused_by: list[str]  # the runs whose pause holds it: itself, or those that wait for it
    tick: datetime | None  # of a round, and of the runs that descend from it
    cause: str | None  # of a round: "schedule", "trigger" or "backfill"
    labels: dict[str, str]
    cursor: str


LISTINGS = (Listing.ROOT, Listing.CHILD)


def _of_run(column: str) -> str:
    return f"iif(l.id = l.run_id, {column}, (SELECT {column} FROM lifecycles WHERE id = l.run_id))"


_PAUSED_BY = """iif(paused_by = '', '[]', '["' || replace(paused_by, ' ', '","') || '"]')"""
# A loop or batch has no pause of its own.
_RESTS = f"l.listing IS NULL AND l.ended_at IS NULL AND {is_paused('l')}"

_SELECT = f"""SELECT
    l.id, iif(l.kind = 'task_run', 'run', l.kind) AS kind, l.task, l.release,
    iif({_RESTS}, 'PAUSED', l.status) AS status, l.parent_id,
    l.principal, {iso("l.started_at")} AS started_at, {iso("l.ended_at")} AS ended_at,
    {WAITING_ON} AS waiting_on, {ERROR} AS error, l.run_id, l.key,
    {_of_run("priority")} AS priority, l.restart_of,
    (SELECT id FROM lifecycles WHERE restart_of = l.id) AS restarted_as,
    coalesce(c.executed + c.ahead, 0) AS executed, coalesce(c.succeeded + c.ahead, 0) AS succeeded,
    coalesce(c.failed, 0) AS failed, coalesce(c.aborted, 0) AS aborted,
    coalesce(c.total, 0) AS total, coalesce(c.kept, 0) AS kept,
    iif(l.kind = 'run_tasks' AND {_RESTS},
        c.executed - c.succeeded - c.failed - c.aborted - {items_under_way("l.id")}, 0) AS paused,
    l.ended_at IS NULL AND l.stopping AS stopping,
    iif(l.ended_at IS NULL, {_of_run(_PAUSED_BY)}, '[]') AS paused_by,
    {iso("nullif(l.tick, 0)")} AS tick, nullif(l.cause, '') AS cause,
    coalesce(nullif({_of_run("labels")}, ''), '{{}}') AS labels,
    {CURSOR} AS cursor, l.listing,
    l.started_at AS started_at_us, l.ended_at AS ended_at_us, nullif(l.tick, 0) AS tick_us
FROM lifecycles l LEFT JOIN counts c ON c.id = l.id"""

ENTRIES = "entries"

SCHEMA = [
    # The same row for any run, round, loop or batch, listed or not
    f"CREATE VIEW {ENTRIES} AS {_SELECT}",
    f"""CREATE VIEW execution_history AS
    SELECT {", ".join(HistoryRow.__struct_fields__)} FROM entries WHERE {listed(LISTINGS)}""",
]

_FIELDS = msgspec.structs.fields(HistoryRow)
_EXACT_UNTIL = 2**33 * SECOND  # up to the year 2242, seconds in a float keep each microsecond


def _packed(name: str, type: object) -> str:
    """Times go as seconds, since SQLite is slow to write dates."""
    if type == datetime | None:
        instant = f"found.{name}_us"
        return f"iif({instant} >= {_EXACT_UNTIL}, found.{name}, {instant} || 'e-6')"
    if empty := {"labels": "{}", "paused_by": "[]"}.get(name):  # a constant is parsed only once
        return f"iif(found.{name} = '{empty}', json('{empty}'), json(found.{name}))"
    return f"found.{name}"


# A row of `entries`, called found, as one JSON text. That costs a third of its thirty columns.
PACKED = f"json_array({', '.join(_packed(field.name, field.type) for field in _FIELDS)})"
ONE = f"SELECT {PACKED} FROM entries found WHERE id = ?"
AMONG = f"""SELECT {PACKED} FROM json_each(?) ids CROSS JOIN entries found ON found.id = ids.value
    ORDER BY ids.key"""
AWAITED = f"""{awaited("?")} SELECT {PACKED} FROM awaited
    CROSS JOIN lifecycles l ON l.id = awaited.actor CROSS JOIN entries found USING (id)
    ORDER BY l.seq"""

_decode = msgspec.json.Decoder(list[tuple[*(f.type for f in _FIELDS)]], strict=False).decode  # type: ignore[misc]


def read(
    connection: sqlite3.Connection, sql: str, parameters: Sequence[object]
) -> list[HistoryRow]:
    """`sql` selects `PACKED`."""
    rows = connection.execute(sql, parameters)
    return list(starmap(HistoryRow, _decode(f"[{','.join([text for (text,) in rows])}]")))
