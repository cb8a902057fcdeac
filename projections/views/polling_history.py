"""Polling history: a row for each polling loop."""

from datetime import datetime

from msgspec import Struct

from taskloom.events.types import Status
from taskloom.projections.buffers import iso
from taskloom.projections.tables.lifecycles import Listing
from taskloom.projections.views.paging import CURSOR, listed


class PollingRow(Struct, frozen=True):
    id: str
    run_id: str
    task: str
    status: Status
    rounds: int
    missed: int
    started_at: datetime
    ended_at: datetime | None
    next_round_at: datetime | None
    reason: str | None  # why it was invalidated or aborted
    trouble: str | None  # while it polls: that it is paused, or that its last round failed
    stopping: bool  # asked to stop, and finishing its round
    cursor: str


LISTINGS = (Listing.POLLING,)

SCHEMA = [
    f"""CREATE VIEW polling_history AS SELECT
        l.id, l.run_id, l.task, l.status, coalesce(c.total, 0) AS rounds,
        coalesce(c.missed, 0) AS missed, {iso("l.started_at")} AS started_at,
        {iso("l.ended_at")} AS ended_at, {iso("l.next_round_at")} AS next_round_at,
        iif(l.ended_at IS NULL, NULL, l.error) AS reason,
        CASE
            WHEN l.ended_at IS NOT NULL THEN NULL
            WHEN run.pauses THEN 'paused'
            ELSE 'the last round failed: ' || l.error
        END AS trouble,
        l.ended_at IS NULL AND run.stopping AS stopping,
        {CURSOR} AS cursor
    FROM lifecycles l LEFT JOIN lifecycles run ON run.id = l.run_id
        LEFT JOIN counts c ON c.id = l.id
    WHERE l.{listed(LISTINGS)}"""
]
