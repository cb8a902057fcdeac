"""What running steps say of themselves: their log lines and their progress.

These are no events. They are committed without a sync, and a power cut that took an event back
would give its `seq` to another, after readers have seen it.
"""

import sqlite3
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from taskloom.events.ids import iteration_of
from taskloom.events.instants import Instant
from taskloom.events.types import Address

FIRST_LINES = LAST_LINES = 1_000  # of an attempt

TABLES = [
    # Lines that were stored together. `first` counts from the attempt's first line. In the oldest
    # chunk after the cap's gap, `omitted` says how wide that is, and may reach into the chunk.
    """CREATE TABLE log_chunks (
        id INTEGER PRIMARY KEY AUTOINCREMENT, actor TEXT, part INT, path TEXT, attempt INT,
        first INT, count INT, omitted INT, run_id TEXT, step TEXT, scopes TEXT, lines TEXT
    )""",
    "CREATE INDEX log_chunks_by_attempt ON log_chunks (actor, part, path, attempt, first)",
    # Each chunk, under the id of everything that its step is inside
    "CREATE TABLE log_scopes (scope TEXT, chunk INT, PRIMARY KEY (scope, chunk)) WITHOUT ROWID",
    """CREATE TABLE step_progress (
        actor TEXT, path TEXT, attempt INT, share REAL, words TEXT, PRIMARY KEY (actor, path)
    ) WITHOUT ROWID""",
]

_OF_ATTEMPT = "actor = ?1 AND part = ?2 AND path = ?3 AND attempt = ?4"


class Line(NamedTuple):
    at: Instant
    level: str
    message: str
    fields: dict[str, object]


class Chunk(NamedTuple):
    first: int
    count_: int
    lines: str  # JSON


class Progress(NamedTuple):
    share: float | None
    words: str


class Notes:
    """Those of one attempt that are ready to be stored. One thread adds, and another stores."""

    def __init__(self, address: Address, attempt: int, run_id: str, step: str) -> None:
        self.chunks: deque[Chunk] = deque()
        self.progress: Progress | None = None
        self._stored: Progress | None = None
        self._written: tuple[int, Progress | None] = 0, None  # in the open transaction
        self.address, self._run_id, self._step = address, run_id, step
        self._key = address.actor, iteration_of(address.path), address.path, attempt

    @property
    def are_stored(self) -> bool:
        return not self.chunks and self.progress == self._stored

    def write(self, connection: sqlite3.Connection, scopes: Sequence[str]) -> None:
        """With no scopes, its run has been pruned, and nothing is kept."""
        chunks, progress = list(self.chunks), self.progress
        self._written = len(chunks), progress
        if scopes and chunks:
            self._write_lines(connection, chunks, msgspec.json.encode(scopes).decode())
        if scopes and progress != self._stored:
            actor, _, path, attempt = self._key
            where = "actor = ? AND path = ? AND attempt <= ?"
            connection.execute(f"DELETE FROM step_progress WHERE {where}", [actor, path, attempt])
            if progress:
                insert = "INSERT OR IGNORE INTO step_progress VALUES (?, ?, ?, ?, ?)"
                connection.execute(insert, [actor, path, attempt, *progress])

    def committed(self) -> None:
        count, self._stored = self._written
        for _ in range(count):
            self.chunks.popleft()

    def _write_lines(
        self, connection: sqlite3.Connection, chunks: list[Chunk], scopes: str
    ) -> None:
        for first, count, lines in chunks:
            id = connection.execute(
                "INSERT INTO log_chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?)",
                [*self._key, first, count, self._run_id, self._step, scopes, lines],
            ).lastrowid
            connection.execute(
                "INSERT INTO log_scopes SELECT value, ? FROM json_each(?)", [id, scopes]
            )
        if (kept_from := first + count - LAST_LINES) > FIRST_LINES:
            after_gap = f"{_OF_ATTEMPT} AND first >= {FIRST_LINES}"
            passed = f"first < {kept_from} AND first + count <= {kept_from}"  # by the index, first
            drop_lines(connection, f"{after_gap} AND {passed}", self._key)
            connection.execute(
                f"""UPDATE log_chunks SET omitted = {kept_from - FIRST_LINES}
                WHERE id = (SELECT id FROM log_chunks WHERE {after_gap} ORDER BY first LIMIT 1)""",
                self._key,
            )


def drop_lines(connection: sqlite3.Connection, condition: str, parameters: Sequence[object]) -> int:
    """Gives the number of chunks. The condition may end in an order and a limit."""
    chosen = f"(SELECT id FROM log_chunks WHERE {condition})"
    connection.execute(
        f"""DELETE FROM log_scopes WHERE (scope, chunk) IN (
            SELECT value, c.id FROM log_chunks c, json_each(scopes) WHERE c.id IN {chosen}
        )""",
        parameters,
    )
    return connection.execute(f"DELETE FROM log_chunks WHERE id IN {chosen}", parameters).rowcount
