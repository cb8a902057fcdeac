"""All the derived tables together: creating them, and folding events into them."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import compress, islice, zip_longest
from pathlib import Path

from taskloom.events.errors import DamagedEvent
from taskloom.events.events import Event, FaultFound, concrete
from taskloom.events.instants import Instant
from taskloom.events.storage import copies, files, notes, parts, tombstones
from taskloom.events.storage.log import UNDECODABLE, EventRow, Log, Lost, decode_event, decoder
from taskloom.events.storage.part_writer import PartWriter
from taskloom.events.storage.versions import is_older
from taskloom.events.types import Error
from taskloom.projections.buffers import Handler, Projection
from taskloom.projections.tables.commands import Commands
from taskloom.projections.tables.counts import Counts
from taskloom.projections.tables.items import Items
from taskloom.projections.tables.labels import Labels
from taskloom.projections.tables.lifecycles import Lifecycles
from taskloom.projections.tables.limits import Limits
from taskloom.projections.tables.lines import Lines
from taskloom.projections.tables.nodes import Nodes
from taskloom.projections.tables.schedules import Schedules
from taskloom.projections.tables.subscribers import Subscribers
from taskloom.projections.tables.tasks import Tasks
from taskloom.projections.views import (
    execution_history,
    execution_summary,
    items,
    limits,
    logs,
    polling_history,
    steps,
    totals,
)

SCHEMA: list[str] = [
    *Tasks.SCHEMA,
    *Lifecycles.SCHEMA,
    *Schedules.SCHEMA,
    *Counts.SCHEMA,
    *Nodes.SCHEMA,
    *Items.SCHEMA,
    *Limits.SCHEMA,
    *Lines.SCHEMA,
    *Commands.SCHEMA,
    *Labels.SCHEMA,
    *Subscribers.SCHEMA,
    *execution_history.SCHEMA,
    *execution_summary.SCHEMA,
    *items.SCHEMA,
    *limits.SCHEMA,
    *logs.SCHEMA,
    *polling_history.SCHEMA,
    *steps.SCHEMA,
    *totals.SCHEMA,
    parts.WHOLE_EVENTS,
]

# The tables that grow with an actor's events, and their keys
BY_ACTOR = {
    "ended_nodes": "actor, part, seq",
    "past_attempts": "actor, part, seq",
    "queued_items": "rowid",
    "ended_items": "actor, number",
    "tallies": "actor, seq",
    "limit_starts": "actor, seq, name, key",
}

_EVENTS_A_FLUSH = 5_000
_MOST_REPORTED = 1_000
_MISFITS = (DamagedEvent, KeyError, ValueError, AssertionError)


def is_current(connection: sqlite3.Connection) -> bool:
    """If not, a runtime builds the derived tables again when it opens the file."""
    stored = {sql for (sql,) in connection.execute("SELECT sql FROM sqlite_master")}
    return stored >= set(SCHEMA) and not is_older(connection)


@contextmanager
def reading_views(path: Path) -> Iterator[sqlite3.Connection]:
    """A snapshot of the log, or of a copy with this version's views if it has another's."""
    with files.reading(path) as connection:
        if is_current(connection):
            copies.drop_copy(path)
            yield connection
        else:
            with copies.migrated_copy(path, connection, _fold_copy) as copy:
                yield copy


def _fold_copy(copy: sqlite3.Connection, after: int) -> None:
    if not after:
        create_tables(copy)
    Projector(copy).fold(Log(copy).rows(after), None)


def fold_aside(
    rows: Iterable[EventRow], progress: Callable[[int], object] | None
) -> tuple[sqlite3.Connection, list[str]]:
    """Into a private database, which has the views but not the events."""
    scratch = copies.open_scratch()
    scratch.execute("BEGIN")
    for statement in (*parts.TABLES, *notes.TABLES, *tombstones.TABLES, *SCHEMA):
        scratch.execute(statement)
    problems = Projector(scratch).fold(rows, progress)
    scratch.execute("COMMIT")
    return scratch, problems


def differences(stored: sqlite3.Connection, replayed: sqlite3.Connection) -> Iterator[str]:
    """The first in each table."""
    has_pruned = tombstones.are_any(stored)
    for table in dict.fromkeys(buffer.name for buffer in Projector(replayed).buffers):
        select = f"SELECT {Lines.DERIVED if table == 'lines' else '*'} FROM {table}"
        select += f" WHERE NOT {tombstones.IS_PRUNED}" if has_pruned and table in BY_ACTOR else ""
        ours, theirs = (side.execute(select) for side in (stored, replayed))
        for row, expected in zip_longest(ours, theirs):
            if row != expected:
                yield (
                    f"{table} has {row!r:.300} where a replay has {expected!r:.300}; "
                    "run `taskloom rebuild`"
                )
                break


def create_tables(connection: sqlite3.Connection) -> None:
    """Empty ones, in place of any that are there. What users have added to the file stays."""
    from taskloom.events.storage import migrations  # sqlite-utils is slow to import

    migrations.create_afresh(connection, SCHEMA)


class Projector:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.parts = PartWriter(connection)
        self.tasks = Tasks(connection)
        self.lifecycles = Lifecycles(connection)
        self.labels = Labels(connection, self.lifecycles)
        self.subscribers = Subscribers(connection)
        self.schedules = Schedules(connection, self.lifecycles.table)
        self.counts = Counts(connection, self.lifecycles)
        self.lines = Lines(connection)
        self.limits = Limits(connection, self.lifecycles, self.lines)
        self.nodes = Nodes(connection, self.lifecycles, self.limits, self.lines)
        projections: list[Projection] = [
            self.tasks,
            self.subscribers,
            Commands(connection),
            self.labels,  # ahead of the lifecycles, to see where a run was listed before it began
            self.lifecycles,
            self.schedules,
            self.counts,
            self.nodes,
            self.limits,
            self.lines,
            Items(connection, self.parts),
        ]
        self.buffers = [buffer for each in projections for buffer in each.buffers]
        self._unwritten = [self.parts.unwritten, *(buffer.unwritten for buffer in self.buffers)]
        self._flushes = [self.parts.flush, *(buffer.flush for buffer in self.buffers)]
        self.handlers: dict[type[Event], list[Handler]] = {kind: [] for kind in concrete(Event)}
        for projection in projections:
            for base, handler in projection.handlers().items():
                for kind in concrete(base):
                    self.handlers[kind].append(handler)

    def apply(self, actor: str, seq: int, at: Instant, event: Event) -> None:
        for handler in self.handlers[type(event)]:
            handler(actor, seq, at, event)

    def fold(self, rows: Iterable[EventRow], progress: Callable[[int], object] | None) -> list[str]:
        """Applies stored events, and says which of them it could not. Those block their runs."""
        problems: list[str] = []
        routes: dict[str, tuple[Callable[[bytes], Event], list[Handler]]] = {}
        rows = iter(rows)
        while True:
            seq = 0
            for seq, at, actor, kind, data in islice(rows, _EVENTS_A_FLUSH):
                try:
                    try:
                        decode, handlers = routes[kind]
                        event = decode(data)
                    except UNDECODABLE:  # a new kind, or a damaged event
                        event = decode_event(seq, kind, data)
                        _, handlers = routes[kind] = decoder(kind), self.handlers[type(event)]
                    for handler in handlers:
                        handler(actor, seq, at, event)
                except _MISFITS as error:
                    misfit = f"the event with seq {seq} does not follow from those before it"
                    problems.append(str(error) if isinstance(error, DamagedEvent) else misfit)
                    if isinstance(data, Lost):  # the views need little of its values
                        with suppress(*_MISFITS):
                            self.apply(actor, seq, at, decode_event(seq, kind, data.stored))
                    self._block(actor, seq, at, problems[-1])
            if not seq:
                return problems
            del problems[_MOST_REPORTED:]
            self.lifecycles.blocked.clear()
            self.limits.changed.clear()  # every line that it leaves is ready
            self.flush()
            if progress:
                progress(seq)

    def flush(self) -> None:
        for flush in compress(self._flushes, self._unwritten):
            flush()

    def forget(self) -> None:
        self.parts.forget()
        for buffer in self.buffers:
            buffer.forget()

    def _block(self, actor: str, seq: int, at: Instant, problem: str) -> None:
        row = self.lifecycles.table.get(actor)
        run = row and self.lifecycles.table.get(row.run_id)
        if run and run.ended_at is None and not run.faulty:
            self.apply(run.id, seq, at, FaultFound(error=Error("DamagedEvent", problem)))
