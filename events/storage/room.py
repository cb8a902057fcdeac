"""When a commit does not fit on the disk."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from taskloom.events.storage import files

_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)  # the second is a quota or a limit
_WAL_HEADER_BYTES = 32
_FRAME_HEADER_BYTES = 24


def lacks_room(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", None) in _NO_ROOM


def check_growth(connection: sqlite3.Connection) -> None:
    """Raises as a full disk does if the log could not take in the transaction that is under way.

    If that fitted only in the write-ahead log, it would stay there and keep the disk full.
    """
    path = path_of(connection)
    (size,) = connection.execute(
        "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    ).fetchone()
    with suppress(OSError):  # the commit finds a log that has been moved
        if size - path.stat().st_size >= files.free_beside(path):
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorcode = sqlite3.SQLITE_FULL
            raise error


def path_of(connection: sqlite3.Connection) -> Path:
    return Path(connection.execute("PRAGMA database_list").fetchone()[2])


def give_back(connection: sqlite3.Connection) -> None:
    """Frees what a failed commit left in the write-ahead log, which was all the room there was.

    SQLite's own truncation would wait for every reader. No reader looks past the last commit.
    """
    with suppress(sqlite3.Error, OSError):
        _, frames, _ = connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        (page_bytes,) = connection.execute("PRAGMA page_size").fetchone()
        used = _WAL_HEADER_BYTES + frames * (_FRAME_HEADER_BYTES + page_bytes)
        size = max(files.WAL_BYTES, used)  # as at opening, so that small commits still find room
        wal = files.sidecar(path_of(connection), "wal")
        if frames >= 0 and wal.stat().st_size > size:
            os.truncate(wal, size)
