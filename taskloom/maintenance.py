"""Looking after a log: checking its views, and building them again."""

from collections.abc import Callable
from contextlib import closing
from itertools import islice

from taskloom.events.storage import files
from taskloom.events.storage.log import Log
from taskloom.events.storage.parts import PartReader
from taskloom.events.storage.versions import is_older
from taskloom.process.ownership import owning
from taskloom.projections.projector import differences, fold_aside, is_current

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
            return [*problems, *differences(stored, scratch)]


def rebuild(path: files.StrPath, *, progress: Callable[[int], object] | None = None) -> list[str]:
    """Replaces the stored views with a replay, and names the events that it had to leave out.

    It takes the runtime's place meanwhile, so none may be up.
    """
    located = files.locate(path)
    files.check_readable(located)  # refuses what is not a log, where `owning` would make one
    with owning(located) as store, files.explained(located):
        return store.rebuild(progress)
