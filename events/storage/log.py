"""The `events` table: with the parts of its large values, the only truth in the file."""

import heapq
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import chain
from typing import NamedTuple, TypeAlias, TypeVar

import msgspec

from taskloom.events.errors import BadValue, DamagedEvent
from taskloom.events.events import (
    Checkpoint,
    CommandApplied,
    Event,
    LogPruned,
    PlanStored,
    concrete,
)
from taskloom.events.instants import Instant
from taskloom.events.plans import Plan
from taskloom.events.storage import tombstones
from taskloom.events.storage.bulk import Bulk
from taskloom.events.storage.part_writer import LARGE, PartWriter
from taskloom.events.storage.parts import PartReader
from taskloom.events.values.form import DOLLAR

EventRow: TypeAlias = tuple[int, Instant, str, str, bytes]  # seq, at, actor, type, data
Heading: TypeAlias = tuple[Instant, str, str]  # at, actor, type
Sought = TypeVar("Sought", bound=Event)

CLOCK = "clock"  # the `actor` of the events that say that the clock was set
LAST_SEQ = 2**63 - 1
SELECT_EVENTS = "SELECT seq, at, actor, type, CAST(data AS BLOB) FROM events"
UNDECODABLE = (KeyError, ValueError, RecursionError, msgspec.DecodeError)  # raised by `decoder`

_MAX_EVENT_BYTES = 900_000_000  # SQLite stores at most 1,000,000,000 in a row
_ROW_BYTES = 128  # what reading a row costs, as that much text
_READ_AT_ONCE = 2**15  # of that text
_PLANS = 256  # in memory
_OF_ACTOR = "actor = ? AND ? IN ('', type) AND seq BETWEEN ? AND ? ORDER BY seq"
_encode = msgspec.json.Encoder().encode
_KINDS = {kind.type: kind for kind in concrete(Event)}


class Stored(NamedTuple):
    at: Instant
    event: Event


class Lost(bytes):
    """In place of the data of an event that has lost a part, it says so."""

    stored: bytes  # the data, with references in place of its large values


def decode_event(seq: int, type: str, data: bytes) -> Event:
    try:
        return decoder(type)(data)
    except UNDECODABLE as error:
        cause = error if type in _KINDS else f"{type!r} is not a type of event"
        cause = data.decode() if isinstance(data, Lost) else cause
        raise DamagedEvent(f"the event with seq {seq} cannot be decoded: {cause}") from None


@cache
def decoder(type: str) -> Callable[[bytes], Event]:
    """Quicker than `decode_event`, which alone says why an event cannot be decoded."""
    return msgspec.json.Decoder(_KINDS[type]).decode


def receipt_address(command_id: str) -> str:
    """The `actor` under which the log says that a command from the inbox was applied."""
    return f"command:{command_id}"


class Log:
    """Reads the events, with their values whole, as they stood at the seq `until`."""

    def __init__(self, connection: sqlite3.Connection, until: int = LAST_SEQ) -> None:
        self.connection = connection
        self.traffic = 0  # bytes of events loaded and appended
        self.until = until
        self._parts = PartReader(connection)

    @cached_property
    def plan(self) -> Callable[[str], Plan]:
        return lru_cache(maxsize=_PLANS)(self._read_plan)

    def last_seq(self) -> int:
        return int(self.connection.execute("SELECT max(seq) FROM events").fetchone()[0] or 0)

    def rows(self, after: int = 0) -> Iterator[EventRow]:
        left = f"NOT {tombstones.IS_PRUNED} AND" if tombstones.are_any(self.connection) else ""
        return self._select(f"{left} seq > ? AND seq <= ? ORDER BY seq", after)

    def rows_at(self, seqs: Iterable[int]) -> Iterator[EventRow]:
        wanted = "seq IN (SELECT value FROM json_each(?)) AND +seq <= ? ORDER BY seq"
        return self._select(wanted, str(list(seqs)))

    def rows_of(self, actor: str, since: int = 0, *, type: str = "") -> Iterator[EventRow]:
        """No statement stays open, since an exception that held on to it would pin its snapshot."""
        select, size = f"{SELECT_EVENTS} WHERE {_OF_ACTOR}", _READ_AT_ONCE
        while size >= _READ_AT_ONCE:
            rows, size = [], 0
            for row in self._execute(select, actor, type, since, self.until):
                rows.append(row)
                since, size = row[0] + 1, size + len(row[4]) + _ROW_BYTES
                if size >= _READ_AT_ONCE:
                    break
            yield from self._filled(rows)

    def seqs(
        self, actor: str, since: int = 0, *, type: str = "", newest_first: bool = False
    ) -> Iterator[int]:
        """Where the same rows are. It reads only as many as are taken."""
        select = f"SELECT seq FROM events WHERE {_OF_ACTOR} {'DESC' if newest_first else ''}"
        return (seq for (seq,) in self._execute(select, actor, type, since, self.until))

    def actors(self, low: int, high: int) -> dict[int, str]:
        """The actor of each event between two seqs."""
        select = "SELECT seq, actor FROM events WHERE seq BETWEEN ? AND ?"
        return dict(self._execute(select, low, min(high, self.until)))

    def item_counts(self, batch: str, since: int) -> dict[str, int]:
        """How many items have been executed, and have succeeded, failed or been aborted."""
        select = """SELECT CASE
                WHEN type = 'item_started' THEN 'executed'
                WHEN NOT json_valid(data) THEN 'failed'
                ELSE lower(ifnull(json_extract(data, '$.status'), 'succeeded'))
            END, count(*) FROM events WHERE actor = ? AND seq BETWEEN ? AND ?
            AND type IN ('item_started', 'item_ended') GROUP BY 1"""
        return dict(self._execute(select, batch, since, self.until))

    def seq_at(self, at: Instant) -> int:
        """The last seq before any event that is later."""
        later = self._execute("SELECT min(seq) FROM events WHERE at > ?", at).fetchone()[0]
        return later - 1 if later else LAST_SEQ

    def heading(self, seq: int) -> Heading:
        """Blank if there is no such event."""
        found = self._execute("SELECT at, actor, type FROM events WHERE seq = ?", seq).fetchone()
        return found or (0, "", "")

    def preview(self, seq: int, length: int) -> tuple[str, int]:
        """The start of an event's data, and its size. SQL's substr and length would read it all."""
        with self.connection.blobopen("events", "data", seq, readonly=True) as blob:
            start, size = blob.read(2 * LARGE), len(blob)
        text = self._parts.start_of(start, length).decode(errors="ignore")
        return text, size + self._parts.size_of(start)

    def only_grew_since(self, seq: int, heading: Heading) -> bool:
        """Whether that is still the event at `seq`, and nothing has been pruned since."""
        pruned = f"SELECT 1 FROM events WHERE actor = '' AND seq > ? AND type = '{LogPruned.type}'"
        return self.heading(seq) == heading and not self._execute(pruned, seq).fetchone()

    def history(self, actor: str, since: int = 0) -> Iterator[Stored]:
        return self._decoded(self.rows_of(actor, since))

    def pages(self, actor: str, size: int, type: str = "") -> Iterator[tuple[list[Event], int]]:
        """Commits may come between two."""
        page, filled = [], 0
        for seq, _, _, own_type, data in self.rows_of(actor, type=type):
            page.append(decode_event(seq, own_type, data))
            if (filled := filled + len(data) + _ROW_BYTES) >= size:
                yield page, filled
                page, filled = [], 0
        yield page, filled

    def first(self, actor: str) -> Stored | None:
        return self._one("actor = ? AND seq <= ? ORDER BY seq", actor)

    def since_checkpoint(self, actor: str) -> Iterator[Stored]:
        """A loop's first event, then its latest checkpoint and what follows."""
        row = next(self._select(f"{_latest(Checkpoint)} LIMIT 1", actor), None)
        first = self._select("actor = ? AND seq <= ? ORDER BY seq LIMIT 1", actor) if row else ()
        return self._decoded(chain(first, self.rows_of(actor, row[0] if row else 0)))

    def latest(self, actor: str, base: type[Sought]) -> Sought | None:
        stored = self._one(_latest(base), actor)
        return stored.event if stored and isinstance(stored.event, base) else None

    def receipt(self, command_id: str) -> CommandApplied | None:
        stored = self.first(receipt_address(command_id))
        return stored.event if stored and isinstance(stored.event, CommandApplied) else None

    def has_plan(self, digest: str) -> bool:
        try:
            self._read_plan(digest)
        except DamagedEvent:
            return False
        return True

    def stored_plans(self) -> Iterator[Plan]:
        """Every plan that can be read."""
        for seq, _, _, type, data in self._select("actor GLOB 'plan:*' AND +seq <= ?"):
            with suppress(DamagedEvent):
                if isinstance(event := decode_event(seq, type, data), PlanStored):
                    yield event.plan

    @cached_property
    def _clock_changes(self) -> list[EventRow]:
        return list(self.rows_of(CLOCK))

    def _decoded(self, rows: Iterator[EventRow]) -> Iterator[Stored]:
        """An actor's, with the changes of the clock that have come since the first."""
        if self._clock_changes and (first := next(rows, None)):
            later = (row for row in self._clock_changes if row > first)
            rows = heapq.merge(chain([first], rows), later)
        for seq, at, _, type, data in rows:
            self.traffic += len(data)
            yield Stored(at, decode_event(seq, type, data))

    def _read_plan(self, digest: str) -> Plan:
        if (stored := self.latest(digest, PlanStored)) is None:
            raise DamagedEvent(f"the log has lost {digest}")
        return stored.plan

    def _one(self, condition: str, actor: str) -> Stored | None:
        row = next(self._select(f"{condition} LIMIT 1", actor), None)
        return Stored(row[1], decode_event(row[0], row[3], row[4])) if row else None

    def _select(self, condition: str, *parameters: object) -> Iterator[EventRow]:
        select = f"{SELECT_EVENTS} WHERE {condition}"
        return self._filled(self._execute(select, *parameters, self.until))

    def _filled(self, rows: Iterable[EventRow]) -> Iterator[EventRow]:
        for row in rows:
            yield (row[0], row[1], row[2], row[3], self._whole(row[4])) if DOLLAR in row[4] else row

    def _whole(self, data: bytes) -> bytes:
        try:
            return self._parts.fill(data)
        except DamagedEvent as error:
            lost = Lost(str(error).encode())
            lost.stored = data
            return lost

    def _execute(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        return self.connection.execute(sql, parameters)


class WritableLog(Log):
    """Also appends, inside the caller's transaction. Reads see what has been appended."""

    def __init__(self, connection: sqlite3.Connection, parts: PartWriter) -> None:
        super().__init__(connection)
        self._part_writer = parts
        self._registered: dict[str, Plan] = {}  # until their first use
        self.plan = self._plans = lru_cache(maxsize=_PLANS)(self._registered_or_stored)
        self._pending = Bulk(connection, "INSERT OR FAIL INTO events VALUES {}", 5)
        self.appended = self._committed = self.last_seq()  # the latest `seq`, written out or not

    def append(self, at: Instant, actor: str, event: Event) -> int:
        data, seq = _encode(event), self.appended + 1
        self.traffic += (size := len(data))
        if size >= LARGE:
            if size > _MAX_EVENT_BYTES:
                raise BadValue(f"a {event.type} event of {size:,} bytes is too large to store")
            data = _encode(self._part_writer.shorten_fields(seq, event))
        elif actor == CLOCK:
            vars(self).pop("_clock_changes", None)
        self._pending.add((seq, at, actor, event.type, data.decode()))
        self.appended = seq
        return seq

    def flush(self) -> None:
        if self._part_writer.unwritten:
            self._part_writer.flush()
        self._pending.flush()

    def remember(self, digest: str, plan: Plan) -> None:
        """One that is in the log, so that its first run need not read it back."""
        if len(self._registered) < _PLANS:
            self._registered[digest] = plan

    def committed(self) -> None:
        self._committed = self.appended

    def rolled_back(self) -> None:
        self._pending.forget()
        self._part_writer.forget()
        self.appended = self._committed
        self._registered.clear()
        self._plans.cache_clear()
        vars(self).pop("_clock_changes", None)

    def _registered_or_stored(self, digest: str) -> Plan:
        return self._registered.pop(digest, None) or self._read_plan(digest)

    def _execute(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        self.flush()
        return super()._execute(sql, *parameters)


@lru_cache
def _latest(base: type[Event]) -> str:
    types = ", ".join(f"'{kind.type}'" for kind in concrete(base))
    return f"actor = ? AND seq <= ? AND type IN ({types}) ORDER BY seq DESC"
