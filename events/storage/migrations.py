"""The steps that bring a log up to the current format, one for each version.

Only the `events` table is migrated. Everything else in the file is derived from it, and is built
again whenever its layout changes.
"""

import sqlite3

from sqlite_utils import Database, Migrations

migrations = Migrations("taskloom")


@migrations()
def version_1(db: Database) -> None:
    db.execute(
        """CREATE TABLE events (
            seq INTEGER PRIMARY KEY,
            at INTEGER NOT NULL,
            actor TEXT NOT NULL,
            type TEXT NOT NULL,
            data TEXT NOT NULL
        )"""
    )
    db.execute("CREATE INDEX events_by_actor ON events (actor)")


def migrate(connection: sqlite3.Connection) -> None:
    """Applies the missing steps inside the caller's transaction."""
    migrations.apply(Database(connection, execute_plugins=False, recursive_triggers=False))
