"""Execution history: a row for each task run and each polling round."""

from datetime import datetime

from msgspec import Struct

from taskloom.events.types import Status
from taskloom.projections.buffers import iso
from taskloom.projections.tables.lifecycles import Listing
from taskloom.projections.views.paging import CURSOR, listed
from taskloom.projections.views.waiting_on import AWAITED, WAITING_ON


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
    tick: datetime | None  # of a round, and of the runs that descend from it
    cause: str | None  # of a round: "schedule", "trigger" or "backfill"
    labels: dict[str, str]
    cursor: str


LISTINGS = (Listing.ROOT, Listing.CHILD)

_SELECT = f"""SELECT
    l.id, iif(l.kind = 'task_run', 'run', l.kind) AS kind, l.task, l.release, l.status, l.parent_id,
    l.principal, {iso("l.started_at")} AS started_at, {iso("l.ended_at")} AS ended_at,
    {WAITING_ON} AS waiting_on, l.error, l.run_id, l.key,
    (SELECT priority FROM lifecycles WHERE id = l.run_id) AS priority, l.restart_of,
    (SELECT id FROM lifecycles WHERE restart_of = l.id) AS restarted_as,
    coalesce(c.executed, 0) AS executed, coalesce(c.succeeded, 0) AS succeeded,
    coalesce(c.failed, 0) AS failed, coalesce(c.aborted, 0) AS aborted,
    coalesce(c.total, 0) AS total, {iso("nullif(l.tick, 0)")} AS tick, nullif(l.cause, '') AS cause,
    (SELECT coalesce(nullif(labels, ''), '{{}}') FROM lifecycles WHERE id = l.run_id) AS labels,
    {CURSOR} AS cursor
FROM lifecycles l LEFT JOIN counts c ON c.id = l.id"""

# The same row for any run, round, loop or batch, listed or not
ENTRIES = f"({_SELECT})"
ENTRY = f"{_SELECT} WHERE l.id = ?"
AWAITED_ENTRIES = f"{AWAITED} {_SELECT} WHERE l.id IN awaited ORDER BY l.seq"

SCHEMA = [f"CREATE VIEW execution_history AS {_SELECT} WHERE {listed(LISTINGS)}"]
