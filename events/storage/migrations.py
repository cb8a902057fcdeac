"""The steps that bring a log up to the current format, one for each version.

Only the events and their parts are migrated. Everything else in the file is derived from them, and
is built again whenever its layout changes.
"""

import sqlite3

from sqlite_utils import Database, Migrations

from taskloom.events.storage import parts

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


@migrations()
def version_2(db: Database) -> None:
    """The events stay as they are: one that holds a large value whole is still valid."""
    for statement in parts.TABLES:
        db.execute(statement)


def apply(connection: sqlite3.Connection) -> None:
    migrations.apply(Database(connection, execute_plugins=False, recursive_triggers=False))
