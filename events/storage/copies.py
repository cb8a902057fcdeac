"""Private databases, in which a reader may do what it may not do to the log's file."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from taskloom.events.storage.log import Log
from taskloom.events.storage.versions import migrate

# Brings what is derived from a copy's events up to date, from those after a seq
Derive: TypeAlias = Callable[[sqlite3.Connection, int], None]

_MOST_COPIES = 4

_copies: dict[Path, "_Copy"] = {}
os.register_at_fork(after_in_child=_copies.clear)


def open_scratch() -> sqlite3.Connection:
    """It spills to a temporary file once it outgrows its cache."""
    scratch = sqlite3.connect(
        "", isolation_level=None, check_same_thread=False, cached_statements=512
    )
    scratch.execute("PRAGMA page_size = 16384")  # a long fold is a twentieth quicker for it
    scratch.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000")
    return scratch


@contextmanager
def migrated_copy(
    path: Path, source: sqlite3.Connection, derive: Derive
) -> Iterator[sqlite3.Connection]:
    """The log in today's format. The copy is kept for the next read, and grows with the log."""
    kept = _copies.pop(path, None)
    copy = _copies[path] = kept or _Copy()
    for oldest in list(_copies)[:-_MOST_COPIES]:
        drop_copy(oldest)
    with copy.lock:
        copy.follow(source, path.stat().st_ino, derive)
        yield copy.connection


def drop_copy(path: Path) -> None:
    _copies.pop(path, None)


class _Copy:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.connection = open_scratch()
        self._inode: int | None = None  # None unless the copy is whole
        weakref.finalize(self, self.connection.close)

    def follow(self, source: sqlite3.Connection, inode: int, derive: Derive) -> None:
        original, connection = Log(source), self.connection
        after = Log(connection).last_seq() if self._inode == inode else 0
        if after and not original.only_grew_since(after, Log(connection).heading(after)):
            after = 0
        if after and after == original.last_seq():
            return
        self._inode = None
        if not after:
            source.backup(connection)
        with connection:
            connection.execute("BEGIN")
            migrate(connection)
            if after:
                insert = "INSERT INTO events VALUES (?, ?, ?, ?, CAST(? AS TEXT))"
                connection.executemany(insert, original.rows(after))
            derive(connection, after)
        self._inode = inode
