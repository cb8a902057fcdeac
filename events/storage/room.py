"""When a commit does not fit on the disk."""

import os
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from taskloom.events.storage import files

_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)  # the second is a quota or a limit
_RESERVED_BYTES = 4 * 2**20  # as at opening, so that small commits still find room
_WAL_HEADER_BYTES = 32
_FRAME_HEADER_BYTES = 24


def lacks_room(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", None) in _NO_ROOM


def free_bytes(connection: sqlite3.Connection) -> int:
    return shutil.disk_usage(path_of(connection).parent).free


def no_room() -> sqlite3.Error:
    error = sqlite3.OperationalError("database or disk is full")
    error.sqlite_errorcode = sqlite3.SQLITE_FULL
    return error


def path_of(connection: sqlite3.Connection) -> Path:
    return Path(connection.execute("PRAGMA database_list").fetchone()[2])


def give_back(connection: sqlite3.Connection) -> None:
    """Frees what a failed commit left in the write-ahead log, which was all the room there was.

    SQLite's own truncation would wait for every reader. No reader looks past the last commit.
    """
    with suppress(sqlite3.Error, OSError):
        _, frames, _ = connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        (page_bytes,) = connection.execute("PRAGMA page_size").fetchone()
        size = max(_RESERVED_BYTES, _WAL_HEADER_BYTES + frames * (_FRAME_HEADER_BYTES + page_bytes))
        wal = files.sidecar(path_of(connection), "wal")
        if frames >= 0 and wal.stat().st_size > size:
            os.truncate(wal, size)
