"""Notices when the owner's files are moved, deleted or replaced.

SQLite goes on writing to the files that it has open, but the next to open the log finds them by
name. So commits are refused, and the earlier ones are copied from the write-ahead log into the log,
wherever that is now.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from taskloom.events.errors import LogError
from taskloom.events.storage import files
from taskloom.events.storage.locks import Locks, is_at
from taskloom.process import forking
from taskloom.projections.store import SqliteStore

_LOOK_SECONDS = 0.1  # for an idle runtime, which may be killed before its next commit
_FAILING_SECONDS = 3  # results are tried again sooner, so the flag stays up while they fail


class WatchedStore(SqliteStore):
    def __init__(self, connection: sqlite3.Connection, path: Path, held: Locks) -> None:
        super().__init__(connection)
        self._path = path
        self._held = held
        self._wal, index = files.sidecar(path, "wal"), files.sidecar(path, "shm")
        self._log_name, self._wal_name = bytes(path), bytes(self._wal)  # quicker to pass
        self._opened = {
            self._log_name: held.status,
            self._wal_name: self._wal.stat(),
            bytes(index): index.stat(),
        }
        self._gone: Path | None = None  # at the last look
        self._failing_until = 0.0
        self._no_begin = threading.Lock()

    def begin(self) -> None:
        with self._no_begin:
            super().begin()

    def commit(self) -> None:
        # Less than a look: on Linux, a `stat` of the write-ahead log slows its next sync.
        is_there = os.access(self._wal_name, os.F_OK) and is_at(self._log_name, self._held.status)
        if (self._gone or not is_there) and (gone := self._look()):
            self.rollback()
            self._salvage()
            raise self._complaint(gone)
        super().commit()

    def note_failure(self) -> None:
        self._failing_until = time.monotonic() + _FAILING_SECONDS
        self._held.set_failing(True)

    @contextmanager
    def watching(self, on_gone: Callable[[LogError], None]) -> Iterator[None]:
        """Calls `on_gone` at each look that finds a file gone."""
        in_use = threading.Lock()  # waiting for an Event would cost more than a look
        in_use.acquire()

        def watch() -> None:
            while not in_use.acquire(timeout=_LOOK_SECONDS):
                if gone := self._look():
                    self.note_failure()
                    on_gone(files.explain(self._path, self._complaint(gone)))
                    self._salvage()
                elif self._failing_until:
                    is_failing = time.monotonic() < self._failing_until
                    self._failing_until *= is_failing
                    self._held.set_failing(is_failing)

        thread = threading.Thread(target=watch, name="taskloom-files", daemon=True)
        thread.start()
        try:
            yield
        finally:
            if not self._held.log.closed:  # as it is in a forked child
                in_use.release()
                thread.join()
                if self._look():
                    self._salvage(closing=True)
                else:
                    self._empty_wal()

    def _empty_wal(self) -> None:
        """Another process may be keeping a reader, and then closing leaves that file there."""
        with forking.unforked(), suppress(sqlite3.Error):
            self._connection.execute("PRAGMA busy_timeout = 20")
            self._checkpoint()

    def _look(self) -> Path | None:
        """The first file that is not where it was."""
        gone = None
        for name, status in self._opened.items():
            if not is_at(name, status):
                gone = Path(os.fsdecode(name))
                break
        self._gone = gone
        return gone

    def _complaint(self, gone: Path) -> sqlite3.Error:
        what = f"{gone.name} has been deleted or replaced; close this runtime, and open it again"
        if gone == self._path and not os.access(gone, os.F_OK):
            what = "it has been moved or deleted; move it back, or close this runtime"
        return sqlite3.OperationalError(what)

    def _salvage(self, *, closing: bool = False) -> None:
        """What fails here is tried again at the next look."""
        with forking.unforked(), self._no_begin:
            with suppress(sqlite3.Error):
                self._checkpoint()
            with suppress(OSError):
                if (closing or self._path.exists()) and not is_at(self._path, self._held.status):
                    self._clear_name()

    def _checkpoint(self) -> None:
        """Not into a deleted log: a move to another disk leaves a copy, which needs the frames."""
        if os.fstat(self._held.log.fileno()).st_nlink and not self._connection.in_transaction:
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def _clear_name(self) -> None:
        """Another log under this name must not take our write-ahead log for its own."""
        if is_at(self._wal, self._opened[self._wal_name]):
            files.set_wal_aside(self._path)
