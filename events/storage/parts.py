"""Large values: the tables that hold them in parts, and reading, checking and freeing those.

A part is a piece of text, or a list of other parts. Each is stored once, under its hash, so a value
is a tree that shares what it has in common with others. In a value's place stands a reference with
its hash, and `value_uses` has the root of its tree for each event that needs it.
"""

import hashlib
import re
import sqlite3
from collections.abc import Iterator
from typing import TypeAlias

from taskloom.events.errors import DamagedEvent
from taskloom.events.recent import Recent

Hasher: TypeAlias = "hashlib._Hash"

TABLES = [
    "CREATE TABLE parts (id INTEGER PRIMARY KEY, hash BLOB NOT NULL UNIQUE, text TEXT)",
    """CREATE TABLE part_links (
        parent INT NOT NULL, position INT NOT NULL, part INT NOT NULL,
        PRIMARY KEY (parent, position)
    ) WITHOUT ROWID""",
    "CREATE INDEX part_links_by_part ON part_links (part)",
    """CREATE TABLE value_uses (
        id INTEGER PRIMARY KEY, hash TEXT NOT NULL, seq INT NOT NULL, size INT NOT NULL,
        part INT NOT NULL, UNIQUE (hash, seq)
    )""",
    "CREATE INDEX value_uses_by_part ON value_uses (part)",
]

# Nothing else that is encoded has a space after a colon, so no name or value can pass for this.
OPENING = '{"$parts": "'
LOST = "lost"  # in SQL, for a value whose parts are not all there; it is not JSON

_HASH_BYTES = 16
_DIGITS = 2 * _HASH_BYTES
_REFERENCE = re.compile(rb'%s([0-9a-f]{%d})"\}' % (re.escape(OPENING.encode()), _DIGITS))
_HASHED_AT_ONCE = 2_047  # for more, hashlib gives up the GIL, and a busy step keeps it for 5 ms
_CACHED_BYTES = 16 * 2**20
_ROWS_A_TURN = 1_000


def reference(hash: str) -> bytes:
    return f'{OPENING}{hash}"}}'.encode()


def value_hasher(start: bytes = b"") -> Hasher:
    return hashlib.sha256(start)


def finished(hasher: Hasher) -> str:
    """The hash of a value, once its hasher has had all of it."""
    return hasher.hexdigest()[:_DIGITS]


def part_hash(content: bytes, *, is_list: bool = False) -> bytes:
    hasher = hashlib.sha256(bytes([is_list]))
    for start in range(0, len(content), _HASHED_AT_ONCE):
        hasher.update(content[start : start + _HASHED_AT_ONCE])
    return hasher.digest()[:_HASH_BYTES]


def _text_of(hash: str) -> str:
    """SQL for the value with that hash, or NULL if its parts do not come to its size.

    The newest use is taken, since storing a value again mends it. The tree is walked depth
    first, and `path` ends any circle that damage has made.
    """
    return f"""(
        WITH RECURSIVE tree (part, size, level, position, path) AS (
            SELECT * FROM (
                SELECT part, size, 0, 0 AS position, ' ' FROM value_uses
                WHERE hash = {hash} ORDER BY seq DESC LIMIT 1
            )
            UNION ALL
            SELECT link.part, size, level + 1, link.position, path || link.parent || ' '
            FROM tree CROSS JOIN part_links link ON link.parent = tree.part
            WHERE NOT instr(path, ' ' || link.parent || ' ') ORDER BY 3 DESC, 4
        )
        SELECT iif(sum(length(CAST(text AS BLOB))) = size, group_concat(text, ''), NULL)
        FROM tree CROSS JOIN parts ON parts.id = tree.part
    )"""


def whole(column: str) -> str:
    """SQL for a column that holds either a value or a reference."""
    text = _text_of(f"substr({column}, {len(OPENING) + 1}, {_DIGITS})")
    is_reference = f"substr({column}, 1, {len(OPENING)}) = '{OPENING}'"
    return f"iif({is_reference}, coalesce({text}, '{LOST}'), {column})"


_FIRST = f"instr(filled.data, '{OPENING}')"

WHOLE_EVENTS = f"""CREATE VIEW whole_events AS SELECT seq, at, actor, type, (
    WITH RECURSIVE filled (data) AS (
        SELECT events.data
        UNION ALL
        SELECT replace(
            filled.data, substr(filled.data, {_FIRST}, {len(reference("0" * _DIGITS))}),
            {_text_of(f"substr(filled.data, {_FIRST} + {len(OPENING)}, {_DIGITS})")}
        ) FROM filled WHERE {_FIRST}
    )
    SELECT data FROM filled WHERE NOT {_FIRST}
) AS data FROM events"""


class PartReader:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._values: Recent[str, bytes] = Recent(_CACHED_BYTES)

    def fill(self, data: bytes) -> bytes:
        """With each value in place of its reference. Raises DamagedEvent."""
        return _REFERENCE.sub(lambda found: self._value(found[1].decode()), data)

    def start_of(self, data: bytes, length: int) -> bytes:
        """The first bytes of what `fill` gives, as far as the first part of each value goes."""
        return _REFERENCE.sub(lambda found: self._first_part(found[1].decode()), data)[:length]

    def size_of(self, data: bytes) -> int:
        """What the references in it add to its length."""
        size = "SELECT coalesce((SELECT size FROM value_uses WHERE hash = ?), 0)"
        return sum(
            self._connection.execute(size, [found[1].decode()]).fetchone()[0] - len(found[0])
            for found in _REFERENCE.finditer(data)
        )

    def problems(self) -> Iterator[str]:
        """Names each part that is damaged or missing, and each value that cannot be read."""
        execute = self._connection.execute
        texts = "SELECT id, hash, CAST(text AS BLOB) FROM parts WHERE text IS NOT NULL"
        for id, hash, text in execute(texts):
            if part_hash(text) != hash:
                yield f"part {id} of a large value is damaged"
        for (id,) in execute(
            """SELECT part FROM part_links UNION SELECT part FROM value_uses
            EXCEPT SELECT id FROM parts"""
        ):
            yield f"part {id} of a large value is missing"
        for (hash,) in execute("SELECT DISTINCT hash FROM value_uses"):
            try:
                self._value(hash)
            except DamagedEvent as error:
                yield str(error)

    def _value(self, hash: str) -> bytes:
        if text := self._values.get(hash):
            return text
        select = f"SELECT CAST({_text_of('?')} AS BLOB)"
        text = self._connection.execute(select, [hash]).fetchone()[0]
        if not text or finished(value_hasher(text)) != hash:
            raise DamagedEvent(f"a part of the large value {hash} is missing or damaged")
        self._values.put(hash, text, len(text))
        return bytes(text)

    def _first_part(self, hash: str) -> bytes:
        found = self._connection.execute(
            """WITH RECURSIVE leftmost (part) AS (
                SELECT (SELECT part FROM value_uses WHERE hash = ?)
                UNION SELECT link.part FROM leftmost CROSS JOIN part_links link
                ON link.parent = leftmost.part AND position = 0
            )
            SELECT CAST(text AS BLOB) FROM leftmost CROSS JOIN parts ON id = part
            WHERE text IS NOT NULL""",
            [hash],
        ).fetchone()
        return bytes(found[0]) if found else reference(hash)


def free_uses(connection: sqlite3.Connection, below: int) -> int:
    """Drops, among the next rows below that id, the uses by events that are gone.

    Gives the id to go on from, or zero at the end.
    """
    low = _next_bound(connection, "value_uses", below)
    connection.execute(
        """DELETE FROM value_uses WHERE id >= ? AND id < ?
        AND NOT EXISTS (SELECT 1 FROM events WHERE seq = value_uses.seq)""",
        [low, below],
    )
    return low


def free_parts(connection: sqlite3.Connection, below: int) -> int:
    """The same for the parts that nothing refers to.

    A list is stored after its members, so going down meets it before those that it lets go of.
    """
    low = _next_bound(connection, "parts", below)
    unused = """SELECT json_group_array(id) FROM parts WHERE id >= ? AND id < ?
        AND NOT EXISTS (SELECT 1 FROM part_links WHERE part = parts.id)
        AND NOT EXISTS (SELECT 1 FROM value_uses WHERE part = parts.id)"""
    among = "IN (SELECT value FROM json_each(?))"
    while (ids := connection.execute(unused, [low, below]).fetchone()) != ("[]",):
        connection.execute(f"DELETE FROM part_links WHERE parent {among}", ids)
        connection.execute(f"DELETE FROM parts WHERE id {among}", ids)
    return low


def _next_bound(connection: sqlite3.Connection, table: str, below: int) -> int:
    select = f"SELECT id FROM {table} WHERE id < ? ORDER BY id DESC LIMIT 1 OFFSET ?"
    found = connection.execute(select, [below, _ROWS_A_TURN - 1]).fetchone()
    return int(found[0]) if found else 0
