"""Derived tables, changed in memory and written out together."""

import sqlite3
from collections.abc import Callable, Hashable, Iterator, Mapping, Sized
from itertools import chain, starmap
from typing import Any, ClassVar, Generic, Protocol, TypeAlias, TypeVar

from msgspec import Struct
from msgspec.structs import astuple

from taskloom.events.events import Event
from taskloom.events.instants import Instant
from taskloom.events.storage.bulk import Bulk

Key = TypeVar("Key", bound=Hashable)
Row = TypeVar("Row", bound=Struct)

Handler: TypeAlias = Callable[[str, int, Instant, Any], object]  # actor, seq, at, event

_ROWS_IN_MEMORY = 1_000


class Buffer(Protocol):
    name: str

    @property
    def unwritten(self) -> Sized:
        """A flush has nothing to do while this is empty."""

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
        self._write = connection.cursor().execute  # a new cursor costs a third of a statement
        self._row_type = row_type
        self._compound = "," in key
        one = f"FROM {name} WHERE ({key}) = (?{', ?' * key.count(',')})"
        self._select, self._delete_one = f"SELECT * {one}", f"DELETE {one}"
        replace = f"INSERT OR REPLACE INTO {name} VALUES {{}}"
        self._replace = Bulk(connection, replace, len(row_type.__struct_fields__))
        among = f"DELETE FROM {name} WHERE ({key}) IN (SELECT * FROM (VALUES {{}}))"
        self._delete = Bulk(connection, among, key.count(",") + 1)
        self._rows: dict[Key, Row] = {}
        # With whether the file may have a row of that key. One that `_rows` lacks is to be deleted.
        self.unwritten: dict[Key, bool] = {}

    def get(self, key: Key) -> Row | None:
        row = self._rows.get(key)
        if row is None and key not in self.unwritten:
            columns: Any = key if self._compound else (key,)
            if found := self._connection.execute(self._select, columns).fetchone():
                if len(self._rows) > _ROWS_IN_MEMORY and not self.unwritten:
                    self._rows.clear()
                row = self._rows[key] = self._row_type(*found)
        return row

    def __getitem__(self, key: Key) -> Row:
        try:
            return self._rows[key]
        except KeyError:
            if row := self.get(key):
                return row
            raise

    def add(self, key: Key, row: Row) -> None:
        """For a key that is known to be new."""
        self._rows[key] = row
        self.unwritten.setdefault(key, False)

    def put(self, key: Key, row: Row) -> None:
        self._rows[key] = row
        self.unwritten.setdefault(key, True)

    def edit(self, key: Key, blank: Row | None = None) -> Row:
        """The row, for the caller to change. With `blank`, that is added if there is none."""
        if blank and key not in self._rows and self.get(key) is None:
            self.add(key, blank)
        row = self._rows.get(key) or self[key]
        self.unwritten.setdefault(key, True)
        return row

    def discard(self, key: Key) -> None:
        self._rows.pop(key, None)
        if self.unwritten.pop(key, True):
            self.unwritten[key] = True

    def pop(self, key: Key) -> Row:
        """Discards a row that must be there, and gives it."""
        row = self._rows.get(key) or self[key]
        self.discard(key)
        return row

    def where(self, condition: str, *parameters: object) -> list[Row]:
        """Write `+?` for a LIMIT, and for a column that a partial index tests.

        SQLite plans by the value of a bare `?` there, so it prepares the statement at each call.
        """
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
        gone: list[Any] = []
        for key in self.unwritten:
            if (row := self._rows.get(key)) is None:
                gone.append(key if self._compound else (key,))
            else:
                self._replace.add(astuple(row))
        if len(gone) == 1:  # the usual case, and this way SQLite builds no list
            self._write(self._delete_one, gone[0])
        elif gone:
            self._delete.values[:] = chain.from_iterable(gone)
            self._delete.flush()
        if self._replace.values:
            self._replace.flush()
        self.unwritten.clear()
        if len(self._rows) > _ROWS_IN_MEMORY:
            self._rows.clear()

    def forget(self) -> None:
        for held in (self._rows, self.unwritten, self._replace.values):
            held.clear()


class Appended(Bulk):
    """Rows that are written once. With REPLACE, SQLite would copy each page that it changes."""

    def __init__(self, connection: sqlite3.Connection, name: str, row: int | str) -> None:
        super().__init__(connection, f"INSERT OR IGNORE INTO {name} VALUES {{}}", row)
        self.name, self.unwritten = name, self.values


def iso(instant: str) -> str:
    """SQL for an instant as ISO 8601 text, to the microsecond."""
    seconds = f"strftime('%Y-%m-%dT%H:%M:%S', {instant} / 1000000, 'unixepoch')"
    return f"{seconds} || printf('.%06dZ', {instant} % 1000000)"
