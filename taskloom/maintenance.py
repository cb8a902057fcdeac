"""Looking after a log: checking its views, building them again, and copying it."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import zip_longest

from taskloom.events import files
from taskloom.events.errors import LogError
from taskloom.events.log import Log
from taskloom.inbox import Inbox
from taskloom.ownership import owning
from taskloom.projections.folding import Projections, is_current
from taskloom.replaying import fold_aside

_ROWS_AT_ONCE = 2_000


def verify(path: files.StrPath, *, progress: Callable[[int], object] | None = None) -> list[str]:
    """Compares the stored views with a replay, and gives what is wrong. A runtime may be up."""
    with files.reading(files.locate(path)) as stored:
        scratch, problems = fold_aside(Log(stored).rows(), progress)
        with closing(scratch):
            if not is_current(stored):
                return [*problems, "the views are not this version's; run `taskloom rebuild`"]
            for table in Projections(scratch).buffers:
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


def backup(path: files.StrPath, target: files.StrPath) -> None:
    """Copies a log, with the commands that wait in its inbox. A runtime may be up."""
    source, copy = files.locate(path), files.locate(target)
    draft = files.sidecar(copy, "draft")
    for file in (copy, draft, files.sidecar(copy, "wal"), Inbox(copy).folder):
        if file.exists():
            raise LogError(f"{file} is there already; give the copy a new name")
    files.check_readable(source)  # refuses what is not a log
    try:
        with files.explained(copy):
            # The inbox first: a command that leaves it meanwhile is in the log by then.
            Inbox(source).copy_to(Inbox(copy))
            draft.touch(mode=0o600)
            with (
                files.reading(source) as connection,
                files.explained(copy),  # or a full disk would be blamed on the source
                closing(sqlite3.connect(draft)) as written,
            ):
                connection.backup(written)
            draft.rename(copy)
            files.sync_folder(copy.parent)
    except BaseException:
        draft.unlink(missing_ok=True)
        shutil.rmtree(Inbox(copy).folder, ignore_errors=True)
        raise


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
