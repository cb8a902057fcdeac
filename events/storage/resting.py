"""Reading a log that nobody has open, through a connection that can be kept.

An ordinary connection keeps two files beside the log, which must not outlast a read: the log may be
moved or replaced next. A new one spends milliseconds on the schema and its statement. So the kept
one takes the file for immutable, and for each read a new one, which reads no table, makes it so.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from taskloom.events.storage import files

Stamp: TypeAlias = tuple[int, int, int, int]

_SETTLED_NS = 2_500_000_000  # some file systems count time in steps of 2 s


class AtRest(files.Reader):
    stamp: Stamp

    @contextmanager
    def reading(self, path: Path) -> Iterator[bool]:
        """Gives whether the log is as it was. If so, it stays so meanwhile."""
        with files.explained(path), files.snapshot(path) as guard:
            guard.execute("PRAGMA schema_version")  # from here on, no checkpoint can overtake it
            try:
                yield stamp_of(path) == self.stamp
            finally:
                self.close_cursors()


def twin_of(connection: sqlite3.Connection, path: Path, stamp: Stamp | None) -> AtRest | None:
    """Of one that was opened at that stamp, unless the log has an owner, or it reads a copy."""
    is_owned = isinstance(connection, files.Reader) and connection.owner()
    if not stamp or is_owned or stamp != stamp_of(path):
        return None
    if not connection.execute("SELECT file != '' FROM pragma_database_list").fetchone()[0]:
        return None
    twin = files.connect(path, "ro&immutable=1", AtRest)
    assert isinstance(twin, AtRest)
    twin.execute("PRAGMA query_only = ON")
    twin.stamp = stamp
    return twin


def stamp_of(path: Path) -> Stamp | None:
    """None unless the file has all of the log, and any change to it would give another stamp."""
    with suppress(OSError):  # an ordinary read says what is wrong
        status = path.stat()
        is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
        if is_settled and not files.has_frames(files.sidecar(path, "wal")):
            return status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns
    return None
