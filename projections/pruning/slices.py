"""One slice of a prune. It is short, and leaves a log that replays, so a prune may stop at any.

The stages are the runs and rounds, then what only they had needed, and last the room in the file.
The counts that outlive a run are restated in a `log_pruned` event.
"""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, cast

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from taskloom.events.errors import DamagedEvent
from taskloom.events.events import LogPruned, SlotsKept, SubscriberEvent, TaskRegistered
from taskloom.events.instants import HOUR, Instant
from taskloom.events.storage import parts, tombstones
from taskloom.events.storage.log import LAST_SEQ, Log, decode_event
from taskloom.projections.projector import Projector
from taskloom.projections.pruning import runs

_RUNS_A_TURN = 100
_ROWS_A_RUN = 20  # so many rows can be deleted for what a run costs, and ten times as many be read
_FREE_PAGES_SEARCHED = 1_500_000  # SQLite searches the free list for each page that it gives back
_RECEIPTS_KEPT = HOUR  # a client may still be waiting to read its answer


class Cursor(Struct, frozen=True):
    stage: int = 0
    id: str = ""  # how far that has come
    plans: frozenset[str] = frozenset()  # those that no run has yet been found to use
    since: int = 0  # the seq at which the search for them began


class Share(NamedTuple):
    dropped: int
    cursor: str  # empty at the end
    restated: LogPruned | None
    has_shrunk: bool


class Slice:
    def __init__(
        self, connection: sqlite3.Connection, projections: Projector, now: Instant, before: Instant
    ) -> None:
        self._connection, self._projections = connection, projections
        self._now, self._before = now, before
        self._rows = _RUNS_A_TURN * _ROWS_A_RUN
        self._dropped, self._has_shrunk = 0, False
        self._counted: set[str] | None = None  # unless no event has gone

    def take(self, text: str) -> Share:
        cursor = msgspec.json.decode(text or "{}", type=Cursor)
        stages: list[Callable[[Cursor], Cursor | None]] = [
            self._runs,
            self._receipts,
            self._leftovers,
            self._plans,
            lambda cursor: self._free(parts.free_uses, cursor),
            lambda cursor: self._free(parts.free_parts, cursor),
            self._room,
        ]
        self._projections.flush()
        if tombstones.are_any(self._connection):
            runs.drop_rows(self._connection, self._rows)
        else:
            cursor = stages[cursor.stage](cursor) or Cursor(cursor.stage + 1)
        text = msgspec.json.encode(cursor).decode() if cursor.stage < len(stages) else ""
        return Share(self._dropped, text, self._restate(), self._has_shrunk)

    def _runs(self, cursor: Cursor) -> Cursor | None:
        old = runs.OldRuns(self._connection, self._projections, self._now, self._before)
        top = cursor.id or "~"
        bottom = self._id_below(top)
        reached = old.choose(bottom, top, _RUNS_A_TURN)
        if old.doomed:
            self._dropped, self._counted = old.drop()
            runs.drop_rows(self._connection, self._rows)
        return Cursor(cursor.stage, reached) if reached else None

    def _receipts(self, cursor: Cursor) -> Cursor | None:
        low, end = cursor.id or "command:", "command;"
        select = "SELECT actor FROM events WHERE actor >= ? AND actor < ? ORDER BY actor"
        found = self._connection.execute(f"{select} LIMIT 1 OFFSET ?", [low, end, self._rows])
        (high,) = found.fetchone() or [end]
        before = min(self._before, self._now - _RECEIPTS_KEPT)
        old = "actor >= ? AND actor < ? AND at < ?"
        self._delete(old, low, high, before)
        self._connection.execute(f"DELETE FROM commands WHERE {old}", [low, high, before])
        return None if high == end else Cursor(cursor.stage, high)

    def _leftovers(self, cursor: Cursor) -> Cursor | None:
        """Slots that have been freed, and subscribers' earlier places."""
        slots, subscribers = SlotsKept.PREFIX, SubscriberEvent.PREFIX
        self._delete(
            f"""actor GLOB '{slots}*'
            AND actor NOT IN (SELECT actor FROM slots WHERE actor GLOB '{slots}*')"""
        )
        heard = f"SELECT heard FROM subscribers WHERE '{subscribers}' || name = e.actor"
        first_needed = f"SELECT max(seq) FROM events WHERE actor = e.actor AND seq <= ({heard})"
        deleted = self._delete(
            f"""seq IN (SELECT seq FROM events e WHERE actor GLOB '{subscribers}*'
            AND seq < ifnull(({first_needed}), {LAST_SEQ})
            ORDER BY actor, seq LIMIT {self._rows})"""
        )
        return cursor if deleted == self._rows else None

    def _plans(self, cursor: Cursor) -> Cursor | None:
        """A new run gets a plan that is registered, or that of a run which is still there."""
        execute, log = self._connection.execute, Log(self._connection)
        if not cursor.id:
            retired = "actor GLOB 'plan:*' AND actor NOT IN (SELECT plan FROM tasks)"
            plans = frozenset(
                plan for (plan,) in execute(f"SELECT actor FROM events WHERE {retired}")
            )
            cursor = Cursor(cursor.stage, "~", plans, log.last_seq())
        if not cursor.plans or any(log.seqs("", cursor.since + 1, type=TaskRegistered.type)):
            return None
        bottom = self._id_below(cursor.id)
        select = "SELECT DISTINCT plan FROM lifecycles WHERE id >= ? AND id < ?"
        unused = cursor.plans - {plan for (plan,) in execute(select, [bottom, cursor.id])}
        if bottom:
            return replace(cursor, id=bottom, plans=unused)
        for plan in unused:
            self._delete("actor = ?", plan)
        return None

    def _free(
        self, free: Callable[[sqlite3.Connection, int], int], cursor: Cursor
    ) -> Cursor | None:
        changes = self._connection.total_changes
        low = free(self._connection, int(cursor.id or LAST_SEQ))
        if self._connection.total_changes > changes:
            self._projections.parts.forget()
        return Cursor(cursor.stage, str(low)) if low else None

    def _room(self, cursor: Cursor) -> Cursor | None:
        """Only a log that has been opened with `keep=` can shrink."""
        select = "SELECT * FROM pragma_auto_vacuum, pragma_freelist_count"
        can_shrink, free = self._connection.execute(select).fetchone()
        free *= bool(can_shrink)
        pages = min(free, self._rows // 4, 1 + _FREE_PAGES_SEARCHED // (free + 1))
        for _ in range(pages):  # sqlite3 takes only one step of this pragma, which frees one page
            self._connection.execute("PRAGMA incremental_vacuum(1)").fetchall()
        self._has_shrunk = pages > 0
        return cursor if free > pages else None

    def _id_below(self, top: str) -> str:
        """Empty if a slice can read all the rest."""
        select = "SELECT id FROM lifecycles WHERE id < ? ORDER BY id DESC LIMIT 1 OFFSET ?"
        found = self._connection.execute(select, [top, 5 * self._rows]).fetchone()
        return str(found[0]) if found else ""

    def _delete(self, condition: str, *parameters: object) -> int:
        deleted = self._connection.execute(f"DELETE FROM events WHERE {condition}", parameters)
        if deleted.rowcount and self._counted is None:
            self._counted = set()
        return deleted.rowcount

    def _restate(self) -> LogPruned | None:
        """In place of the earlier ones."""
        if (ids := self._counted) is None:
            return None
        for seq, _, _, type, data in list(Log(self._connection).rows_of("", type=LogPruned.type)):
            with suppress(DamagedEvent):
                ids.update(cast("LogPruned", decode_event(seq, type, data)).counts)
            self._delete("seq = ?", seq)
        counts = {}
        for count in filter(None, map(self._projections.counts.table.get, sorted(ids))):
            counts[count.id] = asdict(count)
            del counts[count.id]["id"]
        return LogPruned(counts=counts)
