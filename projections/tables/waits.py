"""The `waits` table: a row for each open node, and for each actor's own timer or wait.

It is also the runtime's list of timers, and its queues for workers and limits, which is why a run
that only waits needs no memory. A row's place in a line, and the slots that it holds, come and go
with what it waits for, so that no way of ending can leave them behind.
"""

import sqlite3
from typing import ClassVar

from msgspec import Struct

from taskloom.events.instants import Instant
from taskloom.events.limits import Allowances, Hold, Line, from_text, to_text
from taskloom.events.types import Address
from taskloom.projections.buffers import Table
from taskloom.projections.tables.lifecycles import Lifecycles
from taskloom.projections.tables.limits import Limits
from taskloom.projections.tables.lines import Lines

# In place of a node's path
OWN_TIMER = ""
FAULT = "~"

# A faulty run cannot be woken, so its timers and its places in the queues are passed over.
SOUND = "run_id NOT IN (SELECT run_id FROM waits WHERE wait = 'fault')"

_HOLDS = {"worker": Hold.PENDING, "step": Hold.ATTEMPT, "nodes": Hold.GROUP}
_ASIDE = "~"  # before the `detail` of a faulty run's row, which is out of its line meanwhile
_OUT_OF_LINE = (_ASIDE, "alone", "among")  # the last two begin the names of suspects' queues

_INSIDE = """(actor, path) IN (
    WITH RECURSIVE inside (actor, path, child) AS (
        SELECT actor, path, child FROM waits WHERE actor = ? AND path >= ? AND path < ?
        UNION SELECT w.actor, w.path, w.child FROM inside JOIN waits w ON w.actor = inside.child
    ) SELECT actor, path FROM inside
)"""


class WaitRow(Struct, gc=False):
    actor: str
    path: str
    run_id: str
    seq: int
    name: str = ""
    kind: str = ""
    wait: str = ""
    detail: str = ""  # in a line, its id
    due: Instant | None = None
    child: str = ""
    attempts: int = 0
    started_at: Instant = 0  # zero while a step has yet to start
    since: Instant = 0  # when its attempt, or its wait for a limit, began
    choice: int = -1
    limits: str = ""  # the allowances that it waits for or holds


class Waits(Table[tuple[str, str], WaitRow]):
    SCHEMA: ClassVar = [
        """CREATE TABLE waits (
            actor TEXT, path TEXT, run_id TEXT, seq INT, name TEXT, kind TEXT, wait TEXT,
            detail TEXT, due INT, child TEXT, attempts INT, started_at INT, since INT,
            choice INT, limits TEXT, PRIMARY KEY (actor, path)
        ) WITHOUT ROWID""",
        "CREATE INDEX waits_in_line ON waits (wait, detail, seq)",
        "CREATE INDEX waits_by_due ON waits (due, seq) WHERE due IS NOT NULL",
        """CREATE INDEX waits_that_block ON waits (run_id)
            WHERE wait = 'code' OR wait = 'crash' OR wait = 'fault'""",
    ]

    def __init__(
        self, connection: sqlite3.Connection, lifecycles: Lifecycles, limits: Limits, lines: Lines
    ) -> None:
        super().__init__(connection, "waits", WaitRow, "actor, path")
        self._lifecycles = lifecycles.table
        self._limits = limits
        self._lines = lines

    def enter(self, row: WaitRow, seq: int, at: Instant, allowances: Allowances) -> None:
        """The row has just been given its `wait`, and for a worker its `detail`."""
        row.limits = to_text(allowances) if allowances else ""
        if row.wait == "limit":
            row.since = at
        elif allowances:
            self._limits.take(
                Address(row.actor, row.path), row.run_id, allowances, _HOLDS[row.wait]
            )
            if row.wait != "worker":
                self._limits.count_start(row.actor, seq, at, allowances)
        if _is_in_line(row):
            run = self._lifecycles[row.run_id]
            own = row.limits if row.wait == "limit" else f"{row.detail} {run.retention_group}"
            row.detail = f"{own} {run.priority}"
            self._join(row, seq)

    def leave(self, row: WaitRow, seq: int) -> None:
        """Before the row is dropped, or given another `wait`."""
        if _is_in_line(row):
            self._leave_line(row, seq)
        if row.limits and row.wait != "limit":
            self._limits.free(Address(row.actor, row.path), from_text(row.limits))
        row.limits = row.detail = ""

    def set_aside(self, run_id: str, seq: int) -> None:
        """A faulty run must hold up no other. Only it and its groups keep their slots."""
        for row in self._of_run(run_id):
            if _is_in_line(row):
                self._leave_line(row, seq)
                row.detail = _ASIDE + row.detail
            if row.limits and row.wait in ("worker", "step"):
                self._limits.free(Address(row.actor, row.path), from_text(row.limits))
                row.limits = ""

    def put_back(self, run_id: str, seq: int) -> None:
        for row in self._of_run(run_id):
            if row.wait in ("limit", "worker") and row.detail.startswith(_ASIDE):
                row.detail = row.detail.removeprefix(_ASIDE)
                self._join(row, seq)

    def held_up_inside(self, holder: Address) -> list[WaitRow]:
        """Those that wait for a limit in a run or node, or in what that waits for at any depth."""
        first, end = (f"{holder.path}.", f"{holder.path}/") if holder.path else ("", FAULT)
        rows = self.where(f"+wait = 'limit' AND {_INSIDE}", holder.actor, first, end)
        return [row for row in rows if _is_in_line(row)]

    def _join(self, row: WaitRow, seq: int) -> None:
        run = self._lifecycles[row.run_id]
        if row.wait == "limit":
            self._limits.count_waiter(from_text(row.limits), row.since, 1)
            self._lines.join(Line(row.detail, run.priority, row.seq, row.limits))
        else:
            pool = row.detail.partition(" ")[0]
            self._lines.join(Line(row.detail, run.priority, seq, "", run.retention_group, pool))

    def _leave_line(self, row: WaitRow, seq: int) -> None:
        self._lines.leave(row.detail, seq)
        if row.wait == "limit":
            self._limits.count_waiter(from_text(row.limits), row.since, -1)

    def _of_run(self, run_id: str) -> list[WaitRow]:
        """For the caller to change."""
        parts = self._lifecycles.where("run_id = ? AND run_id != id AND ended_at IS NULL", run_id)
        rows = [
            row
            for id in (run_id, *(part.id for part in parts))
            for row in self.where("actor = ?", id)
        ]
        return [self.edit((row.actor, row.path)) for row in rows]


def _is_in_line(row: WaitRow) -> bool:
    return row.wait in ("limit", "worker") and not row.detail.startswith(_OUT_OF_LINE)
