"""All the derived tables together: creating them, and folding events into them."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from taskloom.events.errors import DamagedEvent, LogError
from taskloom.events.events import Event, FaultFound, concrete
from taskloom.events.instants import Instant
from taskloom.events.storage import files
from taskloom.events.storage.log import EventRow, decode_event
from taskloom.events.types import Error
from taskloom.projections.buffers import Handler, Projection
from taskloom.projections.tables.counts import Counts
from taskloom.projections.tables.items import Items
from taskloom.projections.tables.lifecycles import Lifecycles
from taskloom.projections.tables.nodes import Nodes
from taskloom.projections.tables.tasks import Tasks
from taskloom.projections.views import (
    execution_history,
    execution_summary,
    polling_history,
    steps,
    totals,
)

SCHEMA: list[str] = [
    *Tasks.SCHEMA,
    *Lifecycles.SCHEMA,
    *Counts.SCHEMA,
    *Nodes.SCHEMA,
    *Items.SCHEMA,
    *execution_history.SCHEMA,
    *execution_summary.SCHEMA,
    *polling_history.SCHEMA,
    *steps.SCHEMA,
    *totals.SCHEMA,
]

_EVENTS_A_FLUSH = 5_000
_MOST_REPORTED = 1_000


def is_current(connection: sqlite3.Connection) -> bool:
    """If not, a runtime builds the derived tables again when it opens the file."""
    return {sql for (sql,) in connection.execute("SELECT sql FROM sqlite_master")} >= set(SCHEMA)


@contextmanager
def reading_views(path: Path) -> Iterator[sqlite3.Connection]:
    with files.reading(path) as connection:
        if not is_current(connection):
            raise LogError(f"the views in {path} are not this version's; run `taskloom rebuild`")
        yield connection


def create_tables(connection: sqlite3.Connection) -> None:
    """Empty ones, in place of any that are there. What users have added to the file stays."""
    for statement in SCHEMA:
        _, kind, name = statement.split()[:3]
        connection.execute(f"DROP {kind} IF EXISTS {name}")
        connection.execute(statement)


class Projector:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.tasks = Tasks(connection)
        self.lifecycles = Lifecycles(connection)
        self.counts = Counts(connection, self.lifecycles)
        self.nodes = Nodes(connection, self.lifecycles)
        parts: list[Projection] = [
            self.tasks,
            self.lifecycles,
            self.counts,
            self.nodes,
            Items(connection),
        ]
        self.buffers = [buffer for part in parts for buffer in part.buffers]
        self._handlers: dict[type[Event], list[Handler]] = {kind: [] for kind in concrete(Event)}
        for part in parts:
            for base, handler in part.handlers().items():
                for kind in concrete(base):
                    self._handlers[kind].append(handler)

    def apply(self, actor: str, seq: int, at: Instant, event: Event) -> None:
        for handler in self._handlers[type(event)]:
            handler(actor, seq, at, event)

    def fold(self, rows: Iterator[EventRow], progress: Callable[[int], object] | None) -> list[str]:
        """Applies stored events, and says which of them it could not. Those block their runs."""
        problems: list[str] = []
        handlers = self._handlers
        while lot := list(islice(rows, _EVENTS_A_FLUSH)):
            for seq, at, actor, kind, data in lot:
                try:
                    event = decode_event(seq, kind, data)
                    for handler in handlers[type(event)]:
                        handler(actor, seq, at, event)
                except (DamagedEvent, KeyError, ValueError, AssertionError) as error:
                    misfit = f"the event with seq {seq} does not follow from those before it"
                    problems.append(str(error) if isinstance(error, DamagedEvent) else misfit)
                    self._block(actor, seq, at, problems[-1])
            del problems[_MOST_REPORTED:]
            self.flush()
            if progress:
                progress(lot[-1][0])
        return problems

    def flush(self) -> None:
        for buffer in self.buffers:
            buffer.flush()

    def forget(self) -> None:
        for buffer in self.buffers:
            buffer.forget()

    def _block(self, actor: str, seq: int, at: Instant, problem: str) -> None:
        row = self.lifecycles.table.get(actor)
        run = row and self.lifecycles.table.get(row.run_id)
        if run and run.ended_at is None and not run.faulty:
            self.apply(run.id, seq, at, FaultFound(error=Error("DamagedEvent", problem)))
