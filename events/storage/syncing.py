"""Making what has been written survive a power cut."""

import fcntl
import os
import sqlite3
import sys
from contextlib import AbstractContextManager
from pathlib import Path

from taskloom.events.storage.pragmas import set_meanwhile

_NORMAL = 1


def sync_file(descriptor: int) -> None:
    if sys.platform == "darwin":
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)  # its fsync stops at the disk's cache
    else:
        os.fsync(descriptor)


def sync_commits(connection: sqlite3.Connection) -> None:
    """And checkpoints."""
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA fullfsync = ON")


def unsynced(connection: sqlite3.Connection) -> AbstractContextManager[None]:
    """A power cut may take back what is committed meanwhile, until the next commit that syncs."""
    (level,) = connection.execute("PRAGMA synchronous").fetchone()
    return set_meanwhile(connection, synchronous=min(level, _NORMAL))


def sync_folder(folder: Path) -> None:
    """The names in it, which syncing its files does not cover."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync_file(descriptor)
    finally:
        os.close(descriptor)
