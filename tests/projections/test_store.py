import sqlite3
from contextlib import closing

from taskloom import Runtime
from taskloom.events.types import Wait
from taskloom.projections.store import SqliteStore


def test_reading_a_queue_again_prepares_no_statement(db):
    def read(wait):
        return store.queue(wait, "line", 1), store.queues(wait), store.actors_waiting(wait)

    Runtime(db).close()
    with closing(sqlite3.connect(db)) as connection:
        store, asked = SqliteStore(connection), []
        connection.set_authorizer(lambda *about: asked.append(about) or sqlite3.SQLITE_OK)
        read(Wait.SIGNAL)
        assert asked  # which SQLite does only while it prepares
        asked.clear()
        read(Wait.WORKER)
        assert asked == []


def test_a_rebuild_leaves_the_connections_settings_as_they_were(db):
    Runtime(db).close()
    with closing(sqlite3.connect(db, isolation_level=None)) as connection:
        connection.executescript("PRAGMA secure_delete = ON; PRAGMA cache_size = 77")
        assert SqliteStore(connection).rebuild(None) == []
        names = "secure_delete", "cache_size", "temp_store"
        assert [connection.execute(f"PRAGMA {n}").fetchone()[0] for n in names] == [1, 77, 0]
