"""Keeping commands from a runtime of format 1, which would misread their values."""

import fcntl
import time
from contextlib import suppress
from pathlib import Path

from taskloom.events.errors import LogError
from taskloom.events.storage import files
from taskloom.events.storage.versions import is_older
from taskloom.process import forking
from taskloom.process.ownership import is_owned

_PATIENCE_SECONDS = 1.0


def refuse_older_runtime(path: Path) -> None:
    """Such a runtime locks only the file beside the log. So does today's, but only for a moment."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _is_reserved(path) and not is_owned(path) and _has_older_format(path):
        if time.monotonic() >= deadline:
            raise LogError(
                f"an older version of taskloom is running {path}, and would misread this command; "
                "upgrade and restart that runtime, or send the command with its version"
            )
        time.sleep(0.02)


def _is_reserved(path: Path) -> bool:
    lock_file = files.sidecar(path, "lock")
    with files.explained(path), suppress(FileNotFoundError), lock_file.open("rb") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        fcntl.flock(lock, fcntl.LOCK_UN)  # closing would leave it with a child forked just now
    return False


def _has_older_format(path: Path) -> bool:
    with forking.unforked(), files.reading(path) as connection:
        return is_older(connection)
