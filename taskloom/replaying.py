"""Folding a log into views of its own, with no user code and without writing to the file."""

import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from taskloom.actors.system.loading import variables_of
from taskloom.events import values
from taskloom.events.instants import to_count, to_instant
from taskloom.events.storage import files
from taskloom.events.storage.log import LAST_SEQ, Log
from taskloom.projections.projector import reading_views
from taskloom.projections.replay.rewinding import rewind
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
        log = Log(connection)
        seq = min(_seq_at(log, until), log.last_seq())
        return Replay(located, seq, *rewind(Log(connection, seq), run_id, progress))


def _seq_at(log: Log, until: int | datetime | None) -> int:
    if isinstance(until, datetime):
        return log.seq_at(to_instant(until, "until"))
    return LAST_SEQ if until is None else to_count(until, "until", least=0)


@contextmanager
def _locked(connection: sqlite3.Connection, lock: threading.Lock) -> Iterator[sqlite3.Connection]:
    with lock:
        yield connection
