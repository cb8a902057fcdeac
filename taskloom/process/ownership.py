"""One process at a time owns a log. The locks die with their holder, so they never go stale.

The lock that makes an owner is on the log itself, so it holds under any name. One on a file beside
the log reserves the name: while the log is being made, and against taskloom 0.1, which knows no
other.
"""

import fcntl
import os
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path

from taskloom.events.errors import AlreadyRunning, LogError
from taskloom.events.storage import files, locks
from taskloom.events.storage.versions import is_older
from taskloom.process import forking
from taskloom.process.watched_store import WatchedStore
from taskloom.projections.store import SqliteStore

_PATIENCE_SECONDS = 0.5  # an owner that has just been killed needs a moment to die
_RESERVING_SECONDS = 1.0  # today's runtime holds the name alone for less than this


@contextmanager
def owning(
    path: Path,
    on_gone: Callable[[LogError], None] = lambda _: None,
    *,
    shrinking: bool = False,
    is_patient: bool = True,
) -> Iterator[SqliteStore]:
    patience = _PATIENCE_SECONDS * is_patient
    with ExitStack() as parts:
        with forking.unforked(), files.explained(path):
            if not locks.soon(lambda: not is_owned(path), patience):
                raise _in_use(path)
            files.check_writable(path)
            parts.enter_context(_reserving_name(path, patience))
            files.create_if_missing(path)
            held = parts.enter_context(locks.borrowed(path, "r+"))
            if not locks.soon(held.try_to_own, patience):
                raise _in_use(path)
            files.check_sole_name(path)
            connection = parts.enter_context(forking.writing(path, shrinking=shrinking))
            store = WatchedStore(connection, path, held)
            parts.enter_context(held.keeping_files())
            held.keep_index(files.sidecar(path, "shm"))
            parts.enter_context(store.watching(on_gone))
        yield store


def is_owned(path: Path) -> bool:
    return owner_of(path) is not None


def owner_of(path: Path) -> int | None:
    with files.explained(path), suppress(FileNotFoundError), locks.borrowed(path) as asking:
        return asking.owner()
    return None


def refuse_older_runtime(path: Path) -> None:
    """One of format 1, which holds only the name, would misread a command's values."""

    def is_safe() -> bool:
        if not _is_reserved(path) or is_owned(path):
            return True
        with forking.unforked(), files.reading(path) as connection:
            return not is_older(connection)

    if not locks.soon(is_safe, _RESERVING_SECONDS):
        raise LogError(
            f"an older version of taskloom is running {path}, and would misread this command; "
            "upgrade and restart that runtime, or send the command with its version"
        )


def _is_reserved(path: Path) -> bool:
    lock_file = files.sidecar(path, "lock")
    with files.explained(path), suppress(FileNotFoundError), FileIO(lock_file) as lock:
        if not try_to_lock(lock, fcntl.LOCK_SH):
            return True
        fcntl.flock(lock, fcntl.LOCK_UN)  # closing would leave it with a child forked just now
    return False


@contextmanager
def _reserving_name(path: Path, patience: float) -> Iterator[None]:
    lock_file = files.sidecar(path, "lock")
    while True:
        with open_lock_file(lock_file) as file:
            if not locks.soon(lambda: try_to_lock(file), patience):
                raise _in_use(path)
            status = os.fstat(file.fileno())
            if not locks.is_at(lock_file, status):
                continue  # the last owner removed it while we waited
            try:
                files.share_like(path, lock_file)
                _sign(file)
                yield
                return
            finally:
                with suppress(OSError):
                    if not file.closed and locks.is_at(lock_file, status):
                        lock_file.unlink()


def open_lock_file(path: Path) -> FileIO:
    locks.close_in_child(file := FileIO(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+"))
    return file


def try_to_lock(file: FileIO, kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _sign(file: FileIO) -> None:
    program = Path(sys.argv[0]).name if sys.argv else "python"
    with suppress(OSError):  # the name is a courtesy, and the disk may be full
        file.truncate(0)
        file.write(f"process {os.getpid()} ({program!a}) on {socket.gethostname()}".encode())


def _in_use(path: Path) -> AlreadyRunning:
    owner = f"process {pid}" if (pid := owner_of(path)) else "another process"
    with suppress(OSError):
        owner = files.sidecar(path, "lock").read_text(errors="replace") or owner
    return AlreadyRunning(
        f"{path} is in use by {owner}; to reach that runtime from here, use Client(path)"
    )
