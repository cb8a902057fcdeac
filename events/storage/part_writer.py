"""Storing large values in parts, inside the caller's transaction."""

import sqlite3
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw
from msgspec.structs import asdict, replace

from taskloom.events.events import Event
from taskloom.events.storage.bulk import Bulk
from taskloom.events.storage.cutting import SHORTEST, end_of_part
from taskloom.events.storage.parts import part_hash, reference, value_hash
from taskloom.events.storage.recent import Recent

LARGE = 8_192  # bytes

_USUAL_LIST = 8  # members
_LONGEST_LIST = 32
_MIB = 2**20

# Storing a part that is there already mends it, if it has been damaged.
_PUT_PARTS = """INSERT INTO parts (hash, text) VALUES {}
    ON CONFLICT (hash) DO UPDATE SET text = excluded.text WHERE text IS NOT excluded.text"""
_PUT_LINKS = """INSERT OR REPLACE INTO part_links SELECT parent.id, column2, part.id
    FROM (VALUES {}) CROSS JOIN parts parent ON parent.hash = column1
    CROSS JOIN parts part ON part.hash = column3"""
_PUT_USES = """INSERT OR REPLACE INTO value_uses (hash, seq, size, part)
    SELECT column1, column2, column3, id FROM (VALUES {}) CROSS JOIN parts ON hash = column4"""

_encode = msgspec.json.Encoder().encode


class PartWriter:
    """It remembers what it has lately stored, which then costs only a comparison to store again.

    So it must `forget` whenever parts leave the file: at a rollback, and when they are freed.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._parts = Bulk(connection, _PUT_PARTS, 2)
        self._links = Bulk(connection, _PUT_LINKS, 3)
        self._uses = Bulk(connection, _PUT_USES, 4)
        self.unwritten = self._uses.values  # each value's use is added after its parts
        self._unwritten_bytes = 0
        # A text and its hash, found by a sample of that text
        self._values: Recent[tuple[int, int], tuple[bytes, str]] = Recent(16 * _MIB)
        self._texts: Recent[int, tuple[bytes, bytes]] = Recent(32 * _MIB)
        # The root of each value's tree, and each list under its own hash
        self._trees: Recent[str | bytes, bytes] = Recent(4 * _MIB)

    def shorten_event(self, seq: int, event: Event) -> Event:
        """With references in place of its large fields, or of the large variables in those."""
        fields = asdict(event).items()
        return replace(event, **{name: self._shorten_field(seq, field) for name, field in fields})

    def shorten(self, seq: int, value: Raw) -> Raw:
        """The value itself if it is small. Or else a reference, good while that event is kept."""
        if len(value) < LARGE:
            return value
        text = bytes(value)
        hash = self._hash_of(text)
        root = self._trees.get(hash) or self._store(text)
        self._trees.put(hash, root)
        self._uses.add((hash, seq, len(text), root))
        return Raw(reference(hash))

    def flush(self) -> None:
        for rows in (self._parts, self._links, self._uses):
            rows.flush()
        self._unwritten_bytes = 0

    def forget(self) -> None:
        for rows in (self._parts, self._links, self._uses):
            rows.forget()
        for remembered in (self._values, self._texts, self._trees):
            remembered.clear()

    def _shorten_field(self, seq: int, field: Any) -> Any:
        if isinstance(field, dict) and any(map(_is_large, field.values())):
            return {name: self._shorten_field(seq, value) for name, value in field.items()}
        value = field if isinstance(field, Raw) else Raw(_encode(field))
        return self.shorten(seq, value) if _is_large(value) else field

    def _hash_of(self, text: bytes) -> str:
        sample = len(text), hash(text[:: len(text) // 256])
        known = self._values.get(sample)
        if known is None or known[0] != text:
            known = text, value_hash(text)
            self._values.put(sample, known, len(text))
        return known[1]

    def _store(self, text: bytes) -> bytes:
        level = list(self._store_texts(text))
        while len(level) > 1:
            level = [self._store_list(members) for members in _grouped(level)]
        return level[0]

    def _store_texts(self, text: bytes) -> Iterator[bytes]:
        start = 0
        while start < len(text):
            sample = hash(text[start : start + SHORTEST])
            known = self._texts.get(sample)
            if known is None or not text.startswith(known[0], start):
                piece = text[start : end_of_part(text, start)]
                known = piece, part_hash(piece)
                self._parts.add((known[1], piece.decode()))
                self._texts.put(sample, known, len(piece))
                self._unwritten_bytes += len(piece)
                if self._unwritten_bytes > 8 * _MIB:
                    self.flush()
            yield known[1]
            start += len(known[0])

    def _store_list(self, members: list[bytes]) -> bytes:
        hash = part_hash(b"".join(members), is_list=True)
        if not self._trees.get(hash):
            self._parts.add((hash, None))
            for position, member in enumerate(members):
                self._links.add((hash, position, member))
            self._trees.put(hash, hash)
        return hash


def _is_large(value: object) -> bool:
    return isinstance(value, Raw) and len(value) >= LARGE


def _grouped(hashes: list[bytes]) -> Iterator[list[bytes]]:
    """A list ends where a member's hash says so, so that lists too are shared between values."""
    members: list[bytes] = []
    for hash in hashes:
        members.append(hash)
        if len(members) == _LONGEST_LIST or (len(members) > 1 and hash[0] % _USUAL_LIST == 0):
            yield members
            members = []
    if members:
        yield members
