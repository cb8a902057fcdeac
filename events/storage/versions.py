"""The format's version. A runtime migrates an older log; a reader takes it as it is."""

import sqlite3

APPLICATION_ID = int.from_bytes(b"loom")
FORMAT_VERSION = 1


def format_version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def bring_up_to_date(connection: sqlite3.Connection) -> None:
    """Migrates an older log, or an empty database, in one transaction."""
    if format_version(connection) == FORMAT_VERSION:
        return
    from taskloom.events.storage.migrations import migrate  # sqlite-utils is slow to import

    with connection:
        connection.execute("BEGIN IMMEDIATE")
        migrate(connection)
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
