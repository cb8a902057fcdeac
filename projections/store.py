"""The owner's hold on the file: events and views change together, in one transaction."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import suppress

from taskloom.events.events import Event
from taskloom.events.instants import NEVER, Instant
from taskloom.events.storage.log import WritableLog
from taskloom.events.storage.notes import Notes
from taskloom.events.storage.pragmas import set_meanwhile
from taskloom.events.storage.syncing import unsynced
from taskloom.events.storage.versions import migrate
from taskloom.events.types import Address, Kind, Wait
from taskloom.projections.lookups import Lookups
from taskloom.projections.projector import Projector, create_tables, is_current
from taskloom.projections.tables.lifecycles import Lifecycle
from taskloom.projections.tables.waits import SOUND, WaitRow

# Some builds of SQLite would fill the old views with zeros first, and so write everything twice.
_FOR_REBUILDING = {"secure_delete": "FAST", "temp_store": "MEMORY", "cache_size": "-24000"}


class SqliteStore(Lookups):
    """The `Store` of the actors' host, whose protocol says what each question means.

    One thread at a time may call it.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._projections = Projector(connection)
        self.log = WritableLog(connection, self._projections.parts)
        super().__init__(connection, self._projections)
        self._has_shrunk = False
        self._write = connection.cursor().execute
        self._waits = self._projections.nodes.waits
        self.blocked = self._projections.lifecycles.blocked
        self.limits, self.lines = self._projections.limits, self._projections.lines

    def ensure_views(self) -> None:
        if not is_current(self._connection):
            self.rebuild(progress=None)

    def rebuild(self, progress: Callable[[int], object] | None) -> list[str]:
        """Replaces the views with a replay. Gives the events that it had to leave out.

        An older log is migrated in the same transaction, so a kill leaves it as it was.
        """
        with set_meanwhile(self._connection, **_FOR_REBUILDING):
            self.begin()
            try:
                migrate(self._connection)
                create_tables(self._connection)
                problems = self._projections.fold(self.log.rows(), progress)
                self.commit()
            except BaseException:
                self.rollback()
                raise
        return problems

    def begin(self) -> None:
        self.blocked.clear()
        self._write("BEGIN IMMEDIATE")

    def append(self, at: Instant, actor: str, event: Event) -> None:
        seq = self.log.append(at, actor, event)
        for handler in self._projections.handlers[type(event)]:
            handler(actor, seq, at, event)

    def commit(self) -> None:
        self.log.flush()
        self._projections.flush()
        self._write("COMMIT")
        self.log.committed()
        if self._has_shrunk:  # the file itself does so at a checkpoint
            self._has_shrunk = False
            with suppress(sqlite3.Error):
                self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    def write_notes(self, all_notes: Sequence[Notes]) -> None:
        with unsynced(self._connection):
            try:
                self.begin()
                for notes in all_notes:
                    notes.write(
                        self._connection, self._projections.lifecycles.scopes_of(notes.address)
                    )
                self.commit()
            except BaseException:
                self.rollback()
                raise
        for notes in all_notes:
            notes.committed()

    def note_failure(self) -> None:
        """A store that owns its file tells other processes."""

    def rollback(self) -> None:
        self.log.rolled_back()
        self._projections.forget()
        self.lines.may_have_timers = True
        self._connection.rollback()

    def open_entries(self, run_id: str) -> list[Lifecycle]:
        inside = "run_id = ? AND run_id != id AND ended_at IS NULL ORDER BY seq DESC"
        return [*self._lifecycles.where(inside, run_id), self._lifecycles[run_id]]

    def requests_waiting(self, run_id: str) -> int:
        inside = "run_id = ? AND run_id != id AND kind = ?"
        loop = self._lifecycles.first(inside, run_id, Kind.POLLING_LOOP.value)
        return self._projections.schedules.requests_waiting(loop.id if loop else run_id)

    def next_due(self) -> Instant:
        row = self._waits.first(f"due IS NOT NULL AND {SOUND} ORDER BY due")
        return min(NEVER if row is None or row.due is None else row.due, self.lines.next_due())

    def due(self, now: Instant, limit: int) -> list[Address]:
        return self._addresses(f"due <= ? AND {SOUND} ORDER BY due, seq LIMIT +?", now, limit)

    def due_in(self, run_id: str, before: Instant) -> list[Address]:
        overdue = f"due < ? AND +run_id = ? AND {SOUND} ORDER BY due, seq"
        return self._addresses(overdue, before, run_id)

    def queue(self, wait: Wait, detail: str, limit: int) -> list[WaitRow]:
        in_line = f"wait = +? AND detail = ? AND {SOUND} ORDER BY seq LIMIT +?"
        return self._waits.where(in_line, wait, detail, limit)

    def held_up_inside(self, holder: Address) -> list[WaitRow]:
        return self._waits.held_up_inside(holder)

    def queues(self, wait: Wait) -> list[WaitRow]:
        return self._waits.where("wait = +? GROUP BY detail", wait)

    def actors_waiting(self, *waits: Wait) -> list[str]:
        rows = [row for wait in waits for row in self._waits.where("wait = +? ORDER BY seq", wait)]
        return list(dict.fromkeys(row.actor for row in rows))

    def waiting_for(self, run_id: str) -> list[Address]:
        return self._addresses("wait = 'actor' AND child = ?", run_id)

    def open_nodes(self, actor: str) -> list[WaitRow]:
        return self._waits.where("actor = ? AND name != '' ORDER BY seq DESC", actor)

    def prune(self, now: Instant, before: Instant, cursor: str) -> tuple[int, str]:
        from taskloom.projections.pruning.slices import Slice

        self.log.flush()
        share = Slice(self._connection, self._projections, now, before).take(cursor)
        self._has_shrunk = share.has_shrunk
        if share.restated:
            self.append(now, "", share.restated)
        return share.dropped, share.cursor

    def _addresses(self, condition: str, *parameters: object) -> list[Address]:
        return [Address(row.actor, row.path) for row in self._waits.where(condition, *parameters)]
