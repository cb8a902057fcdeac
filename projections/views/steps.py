"""Steps: a row for each node reached or skipped. Attempts: one for each that was cut short."""

from datetime import datetime

from msgspec import Struct

from taskloom.events.types import Status
from taskloom.projections.buffers import iso
from taskloom.projections.views.reasons import said
from taskloom.projections.views.waiting_on import PROGRESS, WORDS, is_paused


class StepRow(Struct, frozen=True):
    name: str
    kind: str
    status: Status
    attempts: int
    started_at: datetime | None
    ended_at: datetime | None
    error: str | None
    traceback: str | None
    actor_id: str | None  # the child run, loop or batch
    passes: int | None
    exit: str | None
    choice: bool | None  # that of an If
    kept: bool  # a restart took its result over
    waiting_on: str | None
    progress: float | None  # from 0 to 1, while a step runs that has given a total
    owner_id: str  # the run, loop or batch that it is in
    part: int  # the pass, round or item; 0 in a run
    path: str
    cursor: str


class AttemptRow(Struct, frozen=True):
    name: str
    attempt: int
    outcome: str  # "failed" or "interrupted"
    started_at: datetime
    ended_at: datetime
    error: str
    traceback: str | None
    owner_id: str
    part: int
    path: str
    cursor: str


def _shared(node: str, part: str) -> str:
    return f"""
        nullif({node}.child, '') AS actor_id,
        iif({node}.kind = 'subtask',
            coalesce((SELECT total FROM counts WHERE id = {node}.child), 0), NULL) AS passes,
        iif({node}.kind = 'subtask', (SELECT exit FROM lifecycles WHERE id = {node}.child), NULL)
            AS exit,
        nullif({node}.choice, -1) AS choice, {node}.actor AS owner_id, {part} AS part, {node}.path,
        {node}.seq, {part} || '.' || {node}.seq AS cursor"""


_ERROR = said("n.error", "iif(n.status = 'ABORTED', 'by this run', 'from outside this run')")

SCHEMA = [
    "CREATE INDEX ended_nodes_by_child ON ended_nodes (child) WHERE kind = 'child'",
    # Unless each column has one affinity on both sides, SQLite sorts all of an actor's nodes.
    f"""CREATE VIEW steps AS
    SELECT
        n.name, n.kind, n.status, n.attempts, {iso("nullif(n.started_at, 0)")} AS started_at,
        {iso("nullif(n.ended_at, 0)")} AS ended_at, nullif({_ERROR}, '') AS error,
        nullif(n.traceback, '') AS traceback, n.kept, NULL AS waiting_on,
        CAST(NULL AS REAL) AS progress,
        {_shared("n", "n.part")}
    FROM ended_nodes n
    UNION ALL
    SELECT
        w.name, w.kind,
        CAST(CASE
            WHEN w.wait IN ('code', 'crash') THEN 'BLOCKED'
            WHEN w.wait = 'pause' THEN 'PAUSED'
            WHEN w.wait IN ('worker', 'retry', 'limit', 'attempt') THEN 'SCHEDULED'
            WHEN w.kind = 'polling' THEN 'POLLING'
            WHEN w.wait = 'actor' AND {is_paused("w")} THEN 'PAUSED'
            ELSE 'RUNNING'
        END AS TEXT),
        w.attempts, {iso("nullif(w.started_at, 0)")}, NULL, NULL, NULL, CAST(0 AS INT), {WORDS},
        (SELECT share {PROGRESS}),
        {_shared("w", "CAST(w.path AS INT)")}
    FROM waits w WHERE w.name != ''""",
    f"""CREATE VIEW attempts AS SELECT
        name, attempt, outcome, {iso("started_at")} AS started_at, {iso("ended_at")} AS ended_at,
        error, nullif(traceback, '') AS traceback, actor AS owner_id, part, path, seq,
        part || '.' || seq AS cursor
    FROM past_attempts""",
]
