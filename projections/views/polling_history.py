"""Polling history: a row for each polling loop."""

from datetime import datetime

from msgspec import Struct

from taskloom.events.types import Status
from taskloom.projections.buffers import iso
from taskloom.projections.tables.lifecycles import Listing
from taskloom.projections.views.paging import CURSOR, listed
from taskloom.projections.views.reasons import END_OF_RUN, said
from taskloom.projections.views.waiting_on import BLOCKED_BY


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
    trouble: str | None  # while it polls: that it is paused or blocked, or its last round failed
    stopping: bool  # asked to stop, and finishing its round
    waiting_on: str | None
    key: str | None
    succeeded_at: datetime | None  # when a round last did, other than a backfill's
    triggers: int  # those that wait
    backfill_from: datetime | None  # the next tick of the first backfill that waits
    backfill_until: datetime | None
    cursor: str


LISTINGS = (Listing.POLLING,)

_WAITING = """FROM json_each(iif(s.requests != '', s.requests, '[]'))
    WHERE json_extract(value, '$.end')"""


def _of_backfill(field: str) -> str:
    instant = f"json_extract(value, '$.{field}')"
    return f"(SELECT {iso(instant)} {_WAITING} IS NOT NULL LIMIT 1)"


SCHEMA = [
    f"""CREATE VIEW polling_history AS SELECT
        l.id, l.run_id, l.task, l.status, coalesce(c.total, 0) AS rounds,
        coalesce(c.missed, 0) AS missed, {iso("l.started_at")} AS started_at,
        {iso("l.ended_at")} AS ended_at, {iso("s.next_round_at")} AS next_round_at,
        iif(l.ended_at IS NULL, NULL, {END_OF_RUN}) AS reason,
        CASE
            WHEN l.ended_at IS NOT NULL THEN NULL
            WHEN run.pauses THEN 'paused'
            ELSE coalesce(
                'blocked, on ' || {BLOCKED_BY}, 'the last round failed: ' || {said("l.error")}
            )
        END AS trouble,
        l.ended_at IS NULL AND run.stopping AS stopping,
        (SELECT waiting_on FROM entries WHERE id = l.id) AS waiting_on, run.key,
        {iso("nullif(s.succeeded_at, 0)")} AS succeeded_at,
        (SELECT count(*) {_WAITING} IS NULL) AS triggers,
        {_of_backfill("start")} AS backfill_from, {_of_backfill("end")} AS backfill_until,
        {CURSOR} AS cursor
    FROM lifecycles l LEFT JOIN lifecycles run ON run.id = l.run_id
        LEFT JOIN counts c ON c.id = l.id LEFT JOIN schedules s ON s.id = l.id
    WHERE l.{listed(LISTINGS)}"""
]
