"""A real log file, behind a connection that can be made to fail or to kill its process."""

import sqlite3
import tempfile
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path

from taskloom.events.storage import files
from taskloom.projections.store import SqliteStore
from taskloom.projections.views.queries import Views

_RAM = Path("/dev/shm")


class Crash(BaseException):
    """The process is gone, with all that it had not committed."""


class Connection(sqlite3.Connection):
    """Raises `fault` once: after `countdown` more statements, or at the commit if that is first."""

    fault = None
    countdown = 0
    commits_first = False

    def watch_deletions(self):
        """A prune may delete some events in the turn that wrote them, before they are read."""
        self.deleted = []  # since the last turn began
        self.create_function("note_deleted", 5, lambda *row: self.deleted.append(row))
        self.execute(
            """CREATE TEMP TRIGGER deletions BEFORE DELETE ON events
            WHEN old.actor GLOB '*:*' OR old.actor = '' BEGIN
                SELECT note_deleted(old.seq, old.at, old.actor, old.type, CAST(old.data AS BLOB));
            END"""
        )

    def rollback(self):
        if self.in_transaction:
            self.deleted.clear()
        super().rollback()

    def execute(self, sql, parameters=()):
        if self.fault:
            self.countdown -= 1
            if sql == "COMMIT" or (self.countdown < 0 and not self.commits_first):
                fault, self.fault = self.fault, None
                if self.commits_first:
                    super().execute(sql)
                raise fault
        return super().execute(sql, parameters)

    def cursor(self):
        return self

    def arm(self, fault, countdown=0, *, commits_first=False):
        self.fault, self.countdown, self.commits_first = fault, countdown, commits_first


class Disk:
    """It serves one seed after another, since compiling statements costs more than a seed does.

    `reader` is a connection of its own, so it sees only what has been committed.
    """

    def __init__(self, path, writer, reader):
        self.path, self.writer, self.reader = path, writer, reader
        self.views = Views(lambda: nullcontext(reader), lambda: True)

    def wipe(self):
        self.writer.arm(None)
        self.writer.rollback()
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '_*'"
        for (table,) in self.writer.execute(tables).fetchall():
            self.writer.execute(f"DELETE FROM {table}")
        self.writer.deleted.clear()


@contextmanager
def temporary_disk():
    with ExitStack() as stack:
        folder = tempfile.TemporaryDirectory(dir=_RAM if _RAM.is_dir() else None)
        path = Path(stack.enter_context(folder), "runs.db")
        with closing(files.open_for_writing(path)) as connection:
            SqliteStore(connection).ensure_views()
        options = {"isolation_level": None, "check_same_thread": False, "cached_statements": 512}
        writer = stack.enter_context(closing(sqlite3.connect(path, factory=Connection, **options)))
        writer.execute("PRAGMA synchronous = OFF")
        writer.watch_deletions()
        yield Disk(path, writer, stack.enter_context(closing(sqlite3.connect(path, **options))))
