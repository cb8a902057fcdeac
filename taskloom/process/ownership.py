"""One process at a time owns a log. The lock dies with its holder, so it never goes stale."""

import fcntl
import os
import socket
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from taskloom.events.errors import AlreadyRunning
from taskloom.events.storage import files
from taskloom.process import forking
from taskloom.projections.store import SqliteStore

if TYPE_CHECKING:
    from filelock import BaseFileLock

_PATIENCE_SECONDS = 0.5  # an owner that has just been killed needs a moment to die
_TRIES = 20


@contextmanager
def owning(path: Path) -> Iterator[SqliteStore]:
    with forking.unforked():
        files.check_writable(path)
    with files.explained(path):
        lock = _acquire(path)
    try:
        with suppress(OSError):  # the name is a courtesy, and the disk may be full
            program = Path(sys.argv[0]).name if sys.argv else "python"
            owner = f"process {os.getpid()} ({program!a}) on {socket.gethostname()}"
            files.sidecar(path, "lock").write_text(owner)
        with forking.writing(path) as connection:
            with forking.unforked(), files.explained(path):
                store = SqliteStore(connection)
            yield store
    finally:
        lock.release()


def is_owned(path: Path) -> bool:
    """Asks with a shared lock, so that two who ask at once do not take each other for the owner."""
    lock_file = files.sidecar(path, "lock")
    with files.explained(path), suppress(FileNotFoundError), lock_file.open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        fcntl.flock(lock, fcntl.LOCK_UN)  # closing would leave it with a child forked just now
    return False


def _acquire(path: Path) -> "BaseFileLock":
    from filelock import FileLock, Timeout  # slow to import, and a client never needs it

    lock_file = files.sidecar(path, "lock")
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600
    lock = FileLock(lock_file, mode=mode, thread_local=False, fallback_to_soft=False)
    for _ in range(_TRIES):
        with suppress(Timeout):
            lock.acquire(timeout=_PATIENCE_SECONDS, poll_interval=0.002)
            return lock
        if is_owned(path):  # or else it was only clients, asking that same question
            break
    owner = lock_file.read_text(errors="replace") or "another process"
    raise AlreadyRunning(
        f"{path} is in use by {owner}; to reach that runtime from here, use Client(path)"
    )
