"""Changing a connection's settings for one piece of work."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def set_meanwhile(connection: sqlite3.Connection, **pragmas: int | str) -> Iterator[None]:
    with ExitStack() as restoring:
        for name, value in pragmas.items():
            (before,) = connection.execute(f"PRAGMA {name}").fetchone()
            connection.execute(f"PRAGMA {name} = {value}")
            restoring.callback(connection.execute, f"PRAGMA {name} = {before}")
        yield
