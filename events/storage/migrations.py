"""The steps that bring a log up to the current format, one for each version.

Only the events and their parts are migrated. Everything else in the file is derived from them, and
is built again whenever its layout changes.
"""

import sqlite3

from sqlite_utils import Database, Migrations
from sqlite_utils.db import Table, View

from taskloom.events.storage import notes, parts, tombstones

migrations = Migrations("taskloom")


@migrations()
def version_1(db: Database) -> None:
    columns = {"seq": int, "at": int, "actor": str, "type": str, "data": str}
    events = db.create_table("events", columns, pk="seq", not_null=columns.keys() - {"seq"})
    events.create_index(["actor"], "events_by_actor")


@migrations()
def version_2(db: Database) -> None:
    """The events stay as they are: one that holds a large value whole is still valid."""
    for statement in (*parts.TABLES, *notes.TABLES, *tombstones.TABLES):
        db.execute(statement)


def apply(connection: sqlite3.Connection) -> None:
    migrations.apply(_database(connection))


def create_afresh(connection: sqlite3.Connection, schema: list[str]) -> None:
    """The schema is SQL, since sqlite-utils has no words for WITHOUT ROWID or a partial index."""
    db = _database(connection)
    for statement in schema:
        _, kind, name = statement.split()[:3]
        if kind != "INDEX":  # which goes with its table
            (View if kind == "VIEW" else Table)(db, name).drop(ignore=True)
        db.execute(statement)


def _database(connection: sqlite3.Connection) -> Database:
    return Database(connection, execute_plugins=False, recursive_triggers=False)
