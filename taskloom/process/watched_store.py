"""Notices when the owner's files are moved, deleted or replaced.

SQLite goes on writing to the files that it has open, but the next to open the log finds them by
name. So commits are refused, and the earlier ones are copied from the write-ahead log into the log,
wherever that is now.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from taskloom.events.storage import files
from taskloom.events.storage.locks import Locks, is_at
from taskloom.process import forking
from taskloom.projections.store import SqliteStore

_LOOK_SECONDS = 0.1  # for an idle runtime, which may be killed before its next commit


class WatchedStore(SqliteStore):
    def __init__(self, connection: sqlite3.Connection, path: Path, held: Locks) -> None:
        super().__init__(connection)
        self._path = path
        self._held = held
        self._wal, self._index = files.sidecar(path, "wal"), files.sidecar(path, "shm")
        self._opened = {path: held.status} | {
            file: file.stat() for file in (self._wal, self._index)
        }
        self._no_begin = threading.Lock()

    def begin(self) -> None:
        with self._no_begin:
            super().begin()

    def commit(self) -> None:
        if gone := self._gone():
            self.rollback()
            self._salvage()
            raise sqlite3.OperationalError(self._complaint(gone))
        super().commit()

    @contextmanager
    def watching(self) -> Iterator[None]:
        stopping = threading.Event()

        def watch() -> None:
            while not stopping.wait(_LOOK_SECONDS):
                self._salvage()

        thread = threading.Thread(target=watch, name="taskloom-files", daemon=True)
        thread.start()
        try:
            yield
        finally:
            if not self._held.log.closed:  # as it is in a forked child
                stopping.set()
                thread.join()
                self._salvage(closing=True)

    def _gone(self) -> Path | None:
        """The first file that is not where it was. A folder that may not be read is no proof."""
        try:
            for file, status in self._opened.items():
                if not is_at(file, status):
                    return file
        except OSError:
            pass
        return None

    def _complaint(self, gone: Path) -> str:
        if gone == self._path and not gone.exists():
            return "it has been moved or deleted; move it back, or close this runtime"
        return f"{gone.name} has been deleted or replaced; close this runtime, and open it again"

    def _salvage(self, *, closing: bool = False) -> None:
        """What fails here is tried again at the next look."""
        if gone := self._gone():
            with forking.unforked(), self._no_begin:
                with suppress(sqlite3.Error):
                    self._checkpoint()
                with suppress(OSError):
                    if gone == self._path and (closing or gone.exists()):
                        self._clear_name()

    def _checkpoint(self) -> None:
        """Not into a deleted log: a move to another disk leaves a copy, which needs the frames."""
        if os.fstat(self._held.log.fileno()).st_nlink and not self._connection.in_transaction:
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def _clear_name(self) -> None:
        """Another log under this name must not take our write-ahead log for its own."""
        if is_at(self._wal, self._opened[self._wal]):
            files.set_wal_aside(self._path)
