"""Actors that have been pruned, but whose rows are too many to delete in one turn.

Readers of the events pass over them, so the log replays at any moment in between.
"""

import sqlite3
from collections.abc import Sequence

TABLES = ["CREATE TABLE pruned_actors (actor TEXT PRIMARY KEY) WITHOUT ROWID"]

IS_PRUNED = "actor IN pruned_actors"


def add(connection: sqlite3.Connection, actors: Sequence[str]) -> None:
    """`actors` is one JSON list. With its first event gone, none of them can be loaded."""
    connection.execute("INSERT OR IGNORE INTO pruned_actors SELECT value FROM json_each(?)", actors)
    connection.execute(
        """DELETE FROM events WHERE seq IN (
            SELECT (SELECT min(seq) FROM events WHERE actor = value) FROM json_each(?)
        )""",
        actors,
    )


def are_any(connection: sqlite3.Connection) -> bool:
    """A log of format 1 has no such table."""
    selects = "SELECT 1 FROM pragma_table_info('pruned_actors')", "SELECT 1 FROM pruned_actors"
    return all(connection.execute(f"{select} LIMIT 1").fetchall() for select in selects)


def clear(connection: sqlite3.Connection) -> None:
    connection.execute("DELETE FROM pruned_actors")
