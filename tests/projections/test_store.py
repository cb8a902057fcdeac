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
