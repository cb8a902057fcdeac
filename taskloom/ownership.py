"""One process at a time owns a log. The lock dies with its holder, so it never goes stale."""

import fcntl
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from taskloom.events import files
from taskloom.events.errors import AlreadyRunning
from taskloom.projections.store import Store

_PATIENCE_SECONDS = 0.5  # `is_owned` holds the lock for an instant


@contextmanager
def owning(path: Path) -> Iterator[Store]:
    from filelock import FileLock, Timeout  # slow to import, and a client never needs it

    files.check_writable(path)
    lock_file = files.sidecar(path, "lock")
    lock = FileLock(lock_file, mode=0o600, thread_local=False, fallback_to_soft=False)
    with files.explained(path):
        try:
            lock.acquire(timeout=_PATIENCE_SECONDS, poll_interval=0.002)
        except Timeout:
            owner = lock_file.read_text(errors="replace") or "another process"
            raise AlreadyRunning(
                f"{path} is in use by {owner}; to reach that runtime from here, use Client(path)"
            ) from None
    try:
        with suppress(OSError):
            program = Path(sys.argv[0]).name if sys.argv else "python"
            lock_file.write_text(f"process {os.getpid()} ({program!a}) on {socket.gethostname()}")
        with closing(files.open_for_writing(path)) as connection:
            with files.explained(path):
                store = Store(connection)
            yield store
    finally:
        lock.release()


def is_owned(path: Path) -> bool:
    """Asks with a shared lock, so that two who ask at once do not take each other for the owner."""
    try:
        with files.sidecar(path, "lock").open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            fcntl.flock(lock, fcntl.LOCK_UN)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
