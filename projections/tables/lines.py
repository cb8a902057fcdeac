"""The `lines` table: a row for each group of waiters of which only the first can be next.

Those that wait for the same allowances at the same priority are one line. So are the steps of one
run and its children that wait for the same pool of workers. The waiters themselves are the rows of
`waits` whose `detail` is the line's id.

The limiter keeps notes here of where each line is held up. They follow from no event, and are safe
to lose: a line that is READY is looked at afresh.
"""

import sqlite3
from collections.abc import Iterator, Mapping
from typing import ClassVar

from taskloom.events import events
from taskloom.events.instants import NEVER, Instant
from taskloom.events.limits import READY, Line
from taskloom.projections.buffers import Buffer, Handler, Table

_IN_ORDER = "ORDER BY priority DESC, seq"


class Lines:
    DERIVED = "id, priority, limits, waiting"  # the columns that follow from the events
    SCHEMA: ClassVar = [
        """CREATE TABLE lines (
            id TEXT PRIMARY KEY, priority INT, seq INT, limits TEXT, "group" TEXT, gate TEXT,
            due INT, cause TEXT, waiting INT
        ) WITHOUT ROWID""",
        "CREATE INDEX lines_by_gate ON lines (gate, priority DESC, seq)",
        "CREATE INDEX lines_by_due ON lines (due, priority DESC, seq) WHERE due IS NOT NULL",
    ]

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.table: Table[str, Line] = Table(connection, "lines", Line, "id")
        self.buffers: list[Buffer] = [self.table]
        self.may_be_ready = True
        self.may_have_timers = True

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {events.ClockSet: self._clock_set}

    # For the other projections

    def join(self, new: Line) -> None:
        line = self.table.edit(new.id, new)
        line.waiting += 1
        if line.limits:
            line.seq = min(line.seq, new.seq)
            self.make_ready(line.id)

    def leave(self, id: str, seq: int) -> None:
        line = self.table.edit(id)
        line.waiting -= 1
        if not line.waiting:
            self.table.discard(id)
        elif not line.limits:
            line.seq = seq

    def make_ready(self, id: str) -> None:
        self.table.edit(id).due, self.may_be_ready = READY, True

    def make_all_ready(self, name: str) -> None:
        """Those that wait for the limit of that name."""
        named = "SELECT 1 FROM json_each(limits) WHERE json_extract(value, '$[0]') = ?"
        self.table.update(f"due = {READY} WHERE limits != '' AND EXISTS ({named})", name)
        self.may_be_ready = True

    # For the limiter and the scheduler: see their protocols

    def edit(self, id: str) -> Line:
        self.may_have_timers = True
        return self.table.edit(id)

    def first_ready(self) -> Line | None:
        return self.table.first(f"due = {READY} {_IN_ORDER}")

    def at(self, gate: str) -> Iterator[Line]:
        return self.table.each(f"gate = ? {_IN_ORDER}", gate)

    def first_at(self, gate: str) -> Line | None:
        return self.table.first(f"gate = ? {_IN_ORDER}", gate)

    def gates(self, prefix: str) -> Iterator[str]:
        gate = prefix
        while (line := self.table.first("gate > ? ORDER BY gate", gate)) and (
            gate := line.gate
        ).startswith(prefix):
            yield gate

    def due(self, now: Instant, limit: int) -> list[Line]:
        if not self.may_have_timers:
            return []
        return self.table.where(f"due > {READY} AND due <= ? ORDER BY due LIMIT +?", now, limit)

    def next_due(self) -> Instant:
        line = self.table.first(f"due > {READY} ORDER BY due") if self.may_have_timers else None
        self.may_have_timers = line is not None
        return line.due if line and line.due else NEVER

    def _clock_set(self, actor: str, seq: int, at: Instant, event: events.ClockSet) -> None:
        self.table.update(f"due = max(due + ?, 1) WHERE due > {READY}", event.by)
