"""The `events` table: the only truth in the file."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import msgspec

from taskloom.events.errors import BadValue, DamagedEvent
from taskloom.events.events import Checkpoint, CommandApplied, Ended, Event, PlanStored, concrete
from taskloom.events.instants import Instant
from taskloom.events.plans import Plan
from taskloom.events.storage.bulk import execute_rows

EventRow: TypeAlias = tuple[int, Instant, str, str, bytes]  # seq, at, actor, type, data

LAST_SEQ = 2**63 - 1
SELECT_EVENTS = "SELECT seq, at, actor, type, CAST(data AS BLOB) FROM events"

_MAX_EVENT_BYTES = 900_000_000  # SQLite stores at most 1,000,000,000 in a row
_encode = msgspec.json.Encoder().encode
_DECODERS = {kind.type: msgspec.json.Decoder(kind).decode for kind in concrete(Event)}


class Stored(NamedTuple):
    at: Instant
    event: Event


def decode_event(seq: int, type: str, data: bytes) -> Event:
    try:
        return _DECODERS[type](data)
    except (KeyError, ValueError, RecursionError, msgspec.DecodeError) as error:
        cause = error if type in _DECODERS else f"{type!r} is not a type of event"
        raise DamagedEvent(f"the event with seq {seq} cannot be decoded: {cause}") from None


def receipt_address(command_id: str) -> str:
    """The `actor` under which the log says that a command from the inbox was applied."""
    return f"command:{command_id}"


class Log:
    """Reads the events, as they stood at the seq `until`."""

    def __init__(self, connection: sqlite3.Connection, until: int = LAST_SEQ) -> None:
        self.connection = connection
        self.traffic = 0  # bytes of events loaded and appended
        self._until = until
        self.plan = lru_cache(maxsize=256)(self._read_plan)

    def last_seq(self) -> int:
        return int(self.connection.execute("SELECT max(seq) FROM events").fetchone()[0] or 0)

    def rows(self) -> Iterator[EventRow]:
        return self._select("seq <= ? ORDER BY seq")

    def history(self, actor: str, since: int = 0) -> Iterator[Stored]:
        rows = self._select("actor = ? AND seq BETWEEN ? AND ? ORDER BY seq", actor, since)
        for seq, at, _, type, data in rows:
            self.traffic += len(data)
            yield Stored(at, decode_event(seq, type, data))

    def first(self, actor: str) -> Stored | None:
        return self._one("actor = ? AND seq <= ? ORDER BY seq", actor)

    def since_checkpoint(self, actor: str) -> Iterator[Stored]:
        """A loop's first event, then its latest checkpoint and what follows."""
        row = self._select(f"{_latest(Checkpoint)} LIMIT 1", actor).fetchone()
        if row and (first := self.first(actor)):
            yield first
        yield from self.history(actor, since=row[0] if row else 0)

    def ending(self, actor: str) -> Ended | None:
        stored = self._one(_latest(Ended), actor)
        return stored.event if stored and isinstance(stored.event, Ended) else None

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
        for seq, _, _, type, data in self._select("actor GLOB 'plan:*' AND +seq <= ?").fetchall():
            with suppress(DamagedEvent):
                if isinstance(event := decode_event(seq, type, data), PlanStored):
                    yield event.plan

    def _read_plan(self, digest: str) -> Plan:
        stored = self._one(_latest(PlanStored), digest)
        if stored is None or not isinstance(stored.event, PlanStored):
            raise DamagedEvent(f"the log has lost {digest}")
        return stored.event.plan

    def _one(self, condition: str, actor: str) -> Stored | None:
        row = self._select(f"{condition} LIMIT 1", actor).fetchone()
        return Stored(row[1], decode_event(row[0], row[3], row[4])) if row else None

    def _select(self, condition: str, *parameters: object) -> sqlite3.Cursor:
        sql = f"{SELECT_EVENTS} WHERE {condition}"
        return self.connection.execute(sql, (*parameters, self._until))


class WritableLog(Log):
    """Also appends, inside the caller's transaction. Reads see what has been appended."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection)
        self._pending: list[tuple[int, Instant, str, str, str]] = []
        self._seq = self._committed_seq = self.last_seq()

    def append(self, at: Instant, actor: str, event: Event) -> int:
        data = _encode(event)
        if len(data) > _MAX_EVENT_BYTES:
            raise BadValue(f"a {event.type} event of {len(data):,} bytes is too large to store")
        self._seq += 1
        self.traffic += len(data)
        self._pending.append((self._seq, at, actor, event.type, data.decode()))
        return self._seq

    def flush(self) -> None:
        if self._pending:
            execute_rows(self.connection, "INSERT OR FAIL INTO events VALUES {}", self._pending)
            self._pending.clear()

    def committed(self) -> None:
        self._committed_seq = self._seq

    def rolled_back(self) -> None:
        self._pending.clear()
        self._seq = self._committed_seq
        self.plan.cache_clear()

    def _select(self, condition: str, *parameters: object) -> sqlite3.Cursor:
        self.flush()
        return super()._select(condition, *parameters)


@lru_cache
def _latest(base: type[Event]) -> str:
    types = ", ".join(f"'{kind.type}'" for kind in concrete(base))
    return f"actor = ? AND seq <= ? AND type IN ({types}) ORDER BY seq DESC"
