"""Folding a log into views of its own, with no user code and without writing to the file."""

import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from taskloom.actors.system.loading import variables_of
from taskloom.events import values
from taskloom.events.instants import to_count, to_instant
from taskloom.events.storage import files
from taskloom.events.storage.log import LAST_SEQ, Log
from taskloom.projections.projector import fold_aside, reading_views
from taskloom.projections.views import feed
from taskloom.projections.views.queries import Views


class Replay:
    """A log as it stood at the event `seq`. `problems` names the events that it left out."""

    def __init__(
        self, path: Path, seq: int, scratch: sqlite3.Connection, problems: list[str]
    ) -> None:
        self.seq = seq
        self.problems = problems
        self._path = path
        self.views = Views(partial(_locked, scratch, threading.Lock()), lambda: True)
        weakref.finalize(self.views, scratch.close)

    def variables(self, run_id: str) -> dict[str, Any]:
        with files.reading(self._path) as connection:
            return values.decode_all(variables_of(Log(connection, self.seq), run_id))


def replay(
    path: files.StrPath,
    until: int | datetime | None = None,
    *,
    run_id: str | None = None,
    progress: Callable[[int], object] | None = None,
) -> Replay:
    """Folds the events up to and including a `seq` or a time.

    With `run_id`, only those of that run and its loops and batches. `progress` is called with the
    `seq` that has been reached.
    """
    located = files.locate(path)
    # Only the views say which events are a run's.
    with (files.reading if run_id is None else reading_views)(located) as connection:
        seq = min(_seq_at(connection, until), Log(connection).last_seq())
        rows = Log(connection, seq).rows()
        if run_id is not None:
            of_run = feed.rows(lambda: nullcontext(connection), 0, run_id)
            rows = takewhile(lambda row: row[0] <= seq, of_run)
        return Replay(located, seq, *fold_aside(rows, progress))


def _seq_at(connection: sqlite3.Connection, until: int | datetime | None) -> int:
    if until is None:
        return LAST_SEQ
    if not isinstance(until, datetime):
        return to_count(until, "until", least=0)
    later = "SELECT seq FROM events WHERE at > ? ORDER BY seq LIMIT 1"
    first_later = connection.execute(later, [to_instant(until, "until")]).fetchone()
    return first_later[0] - 1 if first_later else LAST_SEQ


@contextmanager
def _locked(connection: sqlite3.Connection, lock: threading.Lock) -> Iterator[sqlite3.Connection]:
    with lock:
        yield connection
