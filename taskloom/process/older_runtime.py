"""Keeping commands from a runtime of format 1, which would misread their values."""

import fcntl
from contextlib import suppress
from io import FileIO
from pathlib import Path

from taskloom.events.errors import LogError
from taskloom.events.storage import files, locks
from taskloom.events.storage.versions import is_older
from taskloom.process import forking
from taskloom.process.ownership import is_owned, try_to_lock

_PATIENCE_SECONDS = 1.0


def refuse_older_runtime(path: Path) -> None:
    """Such a runtime locks only the file beside the log. So does today's, but only for a moment."""
    if not locks.soon(lambda: _may_be_sent_to(path), _PATIENCE_SECONDS):
        raise LogError(
            f"an older version of taskloom is running {path}, and would misread this command; "
            "upgrade and restart that runtime, or send the command with its version"
        )


def _may_be_sent_to(path: Path) -> bool:
    if not _is_reserved(path) or is_owned(path):
        return True
    with forking.unforked(), files.reading(path) as connection:
        return not is_older(connection)


def _is_reserved(path: Path) -> bool:
    lock_file = files.sidecar(path, "lock")
    with files.explained(path), suppress(FileNotFoundError), FileIO(lock_file) as lock:
        if not try_to_lock(lock, fcntl.LOCK_SH):
            return True
        fcntl.flock(lock, fcntl.LOCK_UN)  # closing would leave it with a child forked just now
    return False
