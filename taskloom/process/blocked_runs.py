"""Says which runs are BLOCKED, since whoever waits for one would otherwise wait in silence."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from taskloom.actors.system.mailbox import QuickActor
from taskloom.events.errors import TaskloomError
from taskloom.events.reporting import alert
from taskloom.events.types import Status
from taskloom.process import forking
from taskloom.projections.lookups import Lookups
from taskloom.projections.views.queries import Views

_PATIENCE_SECONDS = 1  # a task that is registered just after the opening has blocked nothing
_MOST_LINES = 10


class MayBeBlocked(NamedTuple):
    actors: list[str]


class BlockedRuns(QuickActor):
    """Setting `stopping` cuts its patience short."""

    def __init__(self, path: Path, views: Views, stopping: threading.Event) -> None:
        super().__init__()
        self._path, self._views, self._stopping = path, views, stopping
        self._actors: list[str] = []

    def on_receive(self, message: MayBeBlocked) -> None:
        if isinstance(message, MayBeBlocked):
            if not self._actors:
                self._stopping.wait(_PATIENCE_SECONDS)
            self._actors += message.actors
        if self._mail.empty():
            self._report()

    def on_stop(self) -> None:
        self._report()

    def _report(self) -> None:
        actors, self._actors = self._actors, []
        with suppress(TaskloomError):  # the run may have been pruned, or the log moved
            blocked = self._still_blocked(actors) if actors else []
            for run in map(self._views.entry, blocked[:_MOST_LINES]):
                alert("a run is BLOCKED", run=run.id, task=run.task, waiting_on=run.waiting_on)
            if len(blocked) > _MOST_LINES:
                alert("more runs are BLOCKED", count=len(blocked) - _MOST_LINES)

    def _still_blocked(self, actors: list[str]) -> list[str]:
        with forking.reading(self._path) as connection:
            find = Lookups(connection).entry
            runs = map(find, dict.fromkeys(entry.run_id for entry in map(find, actors) if entry))
            return [run.id for run in runs if run and run.status == Status.BLOCKED]
