"""Execution summary: a row for each task started from outside, and for each polling loop."""

from datetime import datetime

from msgspec import Struct

from taskloom.events.types import Status
from taskloom.projections.buffers import iso
from taskloom.projections.tables.lifecycles import Listing
from taskloom.projections.views.paging import CURSOR, listed
from taskloom.projections.views.reasons import END_OF_RUN


class SummaryRow(Struct, frozen=True):
    id: str
    kind: str  # "run" or "polling"
    run_id: str
    task: str
    status: Status
    executed: int  # child runs and batch items that have started
    succeeded: int
    failed: int
    aborted: int
    started_at: datetime | None
    ended_at: datetime | None
    reason: str | None
    key: str | None
    polls: bool  # it is a polling loop or the run of one, and the two have the same children
    cursor: str


LISTINGS = (Listing.ROOT, Listing.POLLING)

SCHEMA = [
    f"""CREATE VIEW execution_summary AS SELECT
        l.id, iif(l.kind = 'task_run', 'run', 'polling') AS kind, l.run_id, l.task, l.status,
        coalesce(c.executed + c.ahead, 0) AS executed,
        coalesce(c.succeeded + c.ahead, 0) AS succeeded,
        coalesce(c.failed, 0) AS failed, coalesce(c.aborted, 0) AS aborted,
        {iso("l.started_at")} AS started_at, {iso("l.ended_at")} AS ended_at,
        iif(l.ended_at IS NULL, NULL, {END_OF_RUN}) AS reason, run.key,
        run.phase = 'POLLING' AS polls, {CURSOR} AS cursor
    FROM lifecycles l LEFT JOIN lifecycles run ON run.id = l.run_id
        LEFT JOIN counts c ON c.id = l.id
    WHERE l.{listed(LISTINGS)}"""
]
