"""Looking after a log: checking its views, and building them again."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice, zip_longest

from taskloom.events.storage import files
from taskloom.events.storage.log import Log
from taskloom.events.storage.parts import PartReader
from taskloom.events.storage.versions import is_older
from taskloom.process.ownership import owning
from taskloom.projections.projector import Projector, fold_aside, is_current

_ROWS_AT_ONCE = 2_000
_MOST_PARTS_NAMED = 1_000


def verify(path: files.StrPath, *, progress: Callable[[int], object] | None = None) -> list[str]:
    """Compares the stored views with a replay, and gives what is wrong. A runtime may be up.

    Of a log in an older format only the events are checked, since nothing here reads its views.
    """
    with files.reading(files.locate(path)) as stored:
        scratch, problems = fold_aside(Log(stored).rows(), progress)
        with closing(scratch):
            if is_older(stored):
                return problems
            problems += islice(PartReader(stored).problems(), _MOST_PARTS_NAMED)
            if not is_current(stored):
                return [*problems, "the views are not this version's; run `taskloom rebuild`"]
            for table in Projector(scratch).buffers:
                problems += _first_difference(table.name, stored, scratch)
    return problems


def rebuild(path: files.StrPath, *, progress: Callable[[int], object] | None = None) -> list[str]:
    """Replaces the stored views with a replay, and names the events that it had to leave out.

    It takes the runtime's place meanwhile, so none may be up.
    """
    located = files.locate(path)
    files.check_readable(located)  # refuses what is not a log, where `owning` would make one
    with owning(located) as store, files.explained(located):
        return store.rebuild(progress)


def _first_difference(
    table: str, stored: sqlite3.Connection, replayed: sqlite3.Connection
) -> Iterator[str]:
    ours, theirs = (side.execute(f"SELECT * FROM {table}") for side in (stored, replayed))
    while True:
        have, want = ours.fetchmany(_ROWS_AT_ONCE), theirs.fetchmany(_ROWS_AT_ONCE)
        if have != want:
            row, expected = next(pair for pair in zip_longest(have, want) if pair[0] != pair[1])
            yield (
                f"{table} has {row!r:.300} where a replay has {expected!r:.300}; "
                "run `taskloom rebuild`"
            )
        if have != want or not have:
            return
