"""Storing large values in parts, inside the caller's transaction."""

import sqlite3
from typing import Any, TypeVar

from msgspec import Raw
from msgspec.structs import asdict, replace

from taskloom.events.events import Event, Kept
from taskloom.events.recent import Recent
from taskloom.events.storage.bulk import Bulk
from taskloom.events.storage.outlines import LARGE as LARGE
from taskloom.events.storage.outlines import Part, outline_of
from taskloom.events.storage.parts import reference
from taskloom.events.values.form import to_json

Record = TypeVar("Record", Event, Kept)

_MIB = 2**20

# Storing a part that is there already mends it, if it has been damaged. Without OR FAIL, SQLite
# would copy each page that the statement changes to a temporary file.
_PUT_PARTS = """INSERT OR FAIL INTO parts (hash, text)
    SELECT column1, CAST(column2 AS TEXT) FROM (VALUES {}) WHERE true
    ON CONFLICT (hash) DO UPDATE SET text = excluded.text WHERE text IS NOT excluded.text"""
_PUT_LINKS = """INSERT OR REPLACE INTO part_links SELECT parent.id, column2, part.id
    FROM (VALUES {}) CROSS JOIN parts parent ON parent.hash = column1
    CROSS JOIN parts part ON part.hash = column3"""
_PUT_USES = """INSERT OR REPLACE INTO value_uses (hash, seq, size, part)
    SELECT column1, column2, column3, id FROM (VALUES {}) CROSS JOIN parts ON hash = column4"""


class PartWriter:
    """It remembers what it has lately stored, and does not store that again.

    So it must `forget` whenever parts leave the file: at a rollback, and when they are freed.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._parts = Bulk(connection, _PUT_PARTS, 2)
        self._links = Bulk(connection, _PUT_LINKS, 3)
        self._uses = Bulk(connection, _PUT_USES, 4)
        self.unwritten = self._uses.values  # each value's use is added after its parts
        self._unwritten_bytes = 0
        self._stored: Recent[bytes, bool] = Recent(16 * _MIB)  # by hash

    def shorten_fields(self, seq: int, record: Record) -> Record:
        """With references in place of its large fields, or of the large values in those."""
        fields = asdict(record).items()
        return replace(record, **{name: self._shorten_field(seq, field) for name, field in fields})

    def shorten(self, seq: int, value: Raw) -> Raw:
        """The value itself if it is small. Or else a reference, good while that event is kept."""
        if len(value) < LARGE:
            return value
        outline = outline_of(value)
        self._store(outline.root)
        self._uses.add((outline.hash, seq, len(value), outline.root.hash))
        if self._unwritten_bytes > 8 * _MIB:
            self.flush()
        return Raw(reference(outline.hash))

    def flush(self) -> None:
        for rows in (self._parts, self._links, self._uses):
            rows.flush()
        self._unwritten_bytes = 0

    def forget(self) -> None:
        for rows in (self._parts, self._links, self._uses):
            rows.forget()
        self._stored.clear()

    def _shorten_field(self, seq: int, field: Any) -> Any:
        if isinstance(field, dict) and _holds_large(field):
            return {name: self._shorten_field(seq, value) for name, value in field.items()}
        if isinstance(field, Kept) and _holds_large(field):
            return self.shorten_fields(seq, field)
        value = field if isinstance(field, Raw) else Raw(to_json(field))
        return self.shorten(seq, value) if len(value) >= LARGE else field

    def _store(self, part: Part) -> None:
        """A list comes after its members."""
        if not self._stored.get(part.hash):
            for position, member in enumerate(part.members):
                self._store(member)
                self._links.add((part.hash, position, member.hash))
            self._parts.add((part.hash, part.text))
            self._unwritten_bytes += len(part.text or b"")
            self._stored.put(part.hash, True)


def _holds_large(field: object) -> bool:
    if isinstance(field, Raw):
        return len(field) >= LARGE
    if isinstance(field, Kept):
        return _holds_large(field.value) or _holds_large(field.writes)
    return isinstance(field, dict) and any(map(_holds_large, field.values()))
