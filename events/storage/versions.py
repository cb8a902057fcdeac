"""The format's version. A runtime migrates an older log; a reader takes it as it is."""

import sqlite3

APPLICATION_ID = int.from_bytes(b"loom")
FORMAT_VERSION = 2


def format_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def initialize(connection: sqlite3.Connection) -> None:
    """Makes an empty database a log. An older log waits to be migrated with its views."""
    if format_version(connection) == 0:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            migrate(connection)


def is_older(connection: sqlite3.Connection) -> bool:
    return format_version(connection) < FORMAT_VERSION


def migrate(connection: sqlite3.Connection) -> None:
    """Applies any missing steps, inside the caller's transaction."""
    if is_older(connection):
        from taskloom.events.storage import migrations  # sqlite-utils is slow to import

        migrations.apply(connection)
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
