"""Keeps SQLite out of forked children.

A child inherits SQLite's record of which locks the process holds, but not the locks. While that
record lives, even a new connection in the child reads without them, and goes on reading a
write-ahead log that has since been replaced. And closing an inherited connection may delete the
write-ahead log of a later runtime.

So a fork waits until no thread is reading or writing, and the child at once lets go of the
connections that stay open in between.
"""

import concurrent.futures.thread  # noqa: F401  (its fork hook takes a lock, so ours must run first)
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from weakref import WeakSet

from taskloom.events.errors import LogError
from taskloom.events.storage import files, locks
from taskloom.process import readers

_this_thread = threading.local()
_thread_locks: "WeakSet[threading.RLock]" = WeakSet()
_fork_lock = threading.RLock()
_held_for_fork = ExitStack()
_writers: dict[sqlite3.Connection, Path] = {}


def unforked() -> "threading.RLock":
    """While this is held, a fork by another thread waits. Threads do not wait for each other."""
    lock: threading.RLock | None = getattr(_this_thread, "lock", None)
    if lock is None:
        lock = _this_thread.lock = threading.RLock()
        with _fork_lock:
            _thread_locks.add(lock)
    return lock


def reading(path: Path) -> readers.Reading:
    return readers.Reading(path, unforked)


@contextmanager
def writing(path: Path, *, shrinking: bool = False) -> Iterator[sqlite3.Connection]:
    """The owner's connection. Hold `unforked()` for each transaction on it."""
    with unforked():
        connection = files.open_for_writing(path, shrinking=shrinking)
        _writers[connection] = path
    try:
        yield connection
    finally:
        with unforked():
            _writers.pop(connection, None)
            readers.close_idle(path)  # so that this is the last, which tidies up
            connection.close()


def _before_fork() -> None:
    _fork_lock.acquire()
    for lock in list(_thread_locks):
        _held_for_fork.enter_context(lock)
    readers.close_idle()


def _after_fork() -> None:
    _held_for_fork.close()
    _fork_lock.release()


def _in_child() -> None:
    _after_fork()
    while _writers:
        connection, path = _writers.popitem()
        # Beside a reader it is not the last connection, so it closes without touching the files.
        # The reader is then the last, but may not write.
        with suppress(LogError), files.reading(path):
            connection.close()
        locks.close_all()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
