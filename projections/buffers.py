"""Derived tables, changed in memory and written out together."""

import sqlite3
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Sized
from itertools import starmap
from typing import Any, ClassVar, Generic, Protocol, TypeAlias, TypeVar

from msgspec import Struct
from msgspec.structs import astuple

from taskloom.events.events import Event
from taskloom.events.instants import Instant
from taskloom.events.storage.bulk import execute_rows

Key = TypeVar("Key", bound=Hashable)
Row = TypeVar("Row", bound=Struct)

Handler: TypeAlias = Callable[[str, int, Instant, Any], object]  # actor, seq, at, event

_ROWS_IN_MEMORY = 10_000


class Buffer(Protocol):
    name: str

    @property
    def unwritten(self) -> Sequence[Sized]:
        """A flush has nothing to do while these are empty."""

    def flush(self) -> None: ...

    def forget(self) -> None: ...


class Projection(Protocol):
    SCHEMA: ClassVar[list[str]]

    @property
    def buffers(self) -> list[Buffer]: ...

    def handlers(self) -> Mapping[type[Event], Handler]:
        """A handler for a base class also gets its descendants."""


class Table(Generic[Key, Row]):
    """Rows that change. A row that comes and goes between two flushes is never written."""

    def __init__(
        self, connection: sqlite3.Connection, name: str, row_type: type[Row], key: str
    ) -> None:
        self.name = name
        self._connection = connection
        self._row_type = row_type
        self._compound = "," in key
        one = f"FROM {name} WHERE ({key}) = (?{', ?' * key.count(',')})"
        self._select, self._delete_one = f"SELECT * {one}", f"DELETE {one}"
        self._replace = f"INSERT OR REPLACE INTO {name} VALUES {{}}"
        self._delete = f"DELETE FROM {name} WHERE ({key}) IN (SELECT * FROM (VALUES {{}}))"
        self._rows: dict[Key, Row] = {}
        self._changed: dict[Key, Row] = {}
        self._new: set[Key] = set()
        self._gone: set[Key] = set()
        self.unwritten = self._changed, self._gone

    def get(self, key: Key) -> Row | None:
        row = self._rows.get(key)
        if row is None and key not in self._gone:
            found = self._connection.execute(self._select, self._columns(key)).fetchone()
            if found:
                if len(self._rows) > _ROWS_IN_MEMORY and not self._changed:
                    self._rows.clear()
                row = self._rows[key] = self._row_type(*found)
        return row

    def __getitem__(self, key: Key) -> Row:
        row = self._rows.get(key) or self.get(key)
        if row is None:
            raise KeyError(key)
        return row

    def add(self, key: Key, row: Row) -> None:
        """For a key that is known to be new."""
        self._rows[key] = self._changed[key] = row
        self._new.add(key)

    def put(self, key: Key, row: Row) -> None:
        self._rows[key] = self._changed[key] = row

    def edit(self, key: Key) -> Row:
        """The row, for the caller to change."""
        row = self._changed[key] = self._rows.get(key) or self[key]
        return row

    def discard(self, key: Key) -> None:
        self._rows.pop(key, None)
        self._changed.pop(key, None)
        if key in self._new:
            self._new.remove(key)
        else:
            self._gone.add(key)

    def where(self, condition: str, *parameters: object) -> list[Row]:
        return list(self.each(condition, *parameters))

    def first(self, condition: str, *parameters: object) -> Row | None:
        rows = self.where(f"{condition} LIMIT 1", *parameters)
        return rows[0] if rows else None

    def each(self, condition: str, *parameters: object) -> Iterator[Row]:
        """Reads only as many as are taken. The table must not change meanwhile."""
        self.flush()
        rows = self._connection.execute(f"SELECT * FROM {self.name} WHERE {condition}", parameters)
        return starmap(self._row_type, rows)

    def update(self, change: str, *parameters: object) -> None:
        """Of many rows at once. `change` is the SQL that follows SET."""
        self.flush()
        self._connection.execute(f"UPDATE {self.name} SET {change}", parameters)
        self.forget()

    def flush(self) -> None:
        if len(self._gone) == 1:  # the usual case, and this way SQLite builds no list
            self._connection.execute(self._delete_one, self._columns(self._gone.pop()))
        elif self._gone:
            execute_rows(self._connection, self._delete, [*map(self._columns, self._gone)])
            self._gone.clear()
        if self._changed:
            execute_rows(self._connection, self._replace, [*map(astuple, self._changed.values())])
            self._changed.clear()
            self._new.clear()
        if len(self._rows) > _ROWS_IN_MEMORY:
            self._rows.clear()

    def forget(self) -> None:
        for held in (self._rows, self._changed, self._new, self._gone):
            held.clear()

    def _columns(self, key: Any) -> tuple[object, ...]:
        return key if self._compound else (key,)


class Appended:
    """Rows that are written once."""

    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self.name = name
        self._connection = connection
        self._insert = f"INSERT OR REPLACE INTO {name} VALUES {{}}"
        self._rows: list[tuple[object, ...]] = []
        self.add = self._rows.append
        self.unwritten = (self._rows,)

    def flush(self) -> None:
        if self._rows:
            execute_rows(self._connection, self._insert, self._rows)
            self._rows.clear()

    def forget(self) -> None:
        self._rows.clear()


def iso(instant: str) -> str:
    """SQL for an instant as ISO 8601 text, to the microsecond."""
    seconds = f"strftime('%Y-%m-%dT%H:%M:%S', {instant} / 1000000, 'unixepoch')"
    return f"{seconds} || printf('.%06dZ', {instant} % 1000000)"
