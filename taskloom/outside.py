"""A handle's link to a run of another process."""

import math
import time
from contextlib import suppress

from taskloom.actors.system.command_handlers import (
    resolve,
)
from taskloom.actors.system.commands import (
    Aimed,
    RestartRun,
    Result,
    StartRun,
)
from taskloom.actors.system.engine import answer_in
from taskloom.actors.system.host import Ending
from taskloom.actors.system.loading import creation_of, variables_of
from taskloom.actors.system.promise import settled
from taskloom.endpoint import Endpoint
from taskloom.events.errors import NotFound
from taskloom.events.events import CommandApplied
from taskloom.events.instants import Instant
from taskloom.events.storage import files
from taskloom.events.storage.log import Log
from taskloom.events.types import Status
from taskloom.events.values import Value
from taskloom.projections.lookups import Lookups
from taskloom.projections.tables.lifecycles import Lifecycle
from taskloom.run import Outcome, stored_ending, why_open
from taskloom.watcher import pauses_between_looks, watching

_EAGER_SECONDS = 0.002  # a caller looks for itself that long, which spares a short run the thread


class Outside:
    """The run may not have been created yet."""

    def __init__(self, client: Endpoint, run_id: str) -> None:
        self._client = client
        self.run_id = run_id

    def entry(self) -> Lifecycle | None:
        """None while its start waits in the inbox."""
        with suppress(NotFound):
            return self._logged()
        # A command leaves the inbox only after its effect is in the log.
        with files.explained(self._client.path):
            waiting = self._client._inbox.has_run(self.run_id)
        return None if waiting else self._logged()

    def status(self) -> Status:
        with self._client._connect() as connection:
            status = Lookups(connection).status_of(self.run_id)
        entry = None if status else self.entry()
        return Status(status or (entry.status if entry else Status.SCHEDULED))

    def wait(self, seconds: float | None, for_value: bool) -> Outcome:
        for pause in pauses_between_looks(
            min(_EAGER_SECONDS, math.inf if seconds is None else seconds)
        ):
            with self._client._connect() as connection:
                status = Lookups(connection).status_of(self.run_id)
                has_ended = status and not Status(status).is_open
                if has_ended and (ending := stored_ending(Log(connection), self.run_id, for_value)):
                    return Outcome(ending, self._client.views)
            time.sleep(pause)
        if ending := self.ending():
            return Outcome(ending, self._client.views)
        with watching(self._client.path, self) as promise, suppress(TimeoutError):
            self._client._clock.wait(promise, seconds, lambda: None)
            return Outcome(promise.result(), self._client.views)
        if ending := self.ending():
            return Outcome(ending, self._client.views)
        if entry := self.entry():
            raise TimeoutError(why_open(self._client.views.entry(entry.id)))
        raise TimeoutError(f"run {self.run_id} waits in the inbox, and no runtime has taken it")

    async def wait_async(self) -> Outcome:
        with watching(self._client.path, self) as promise:
            return Outcome(await settled(promise), self._client.views)

    def send(self, command: Aimed) -> bool:
        return bool(self._client._send(command))

    def variables(self) -> dict[str, Value]:
        with files.explained(self._client.path):
            waiting = self._client._inbox.start_of(self.run_id)  # first: it may move to the log
        if entry := self.entry():
            with self._client._connect() as connection:
                return variables_of(Log(connection), entry.id)
        if isinstance(waiting, RestartRun):
            with self._client._connect() as connection:
                return creation_of(log := Log(connection), resolve(log, waiting.old_id)).inputs
        return waiting.inputs if isinstance(waiting, StartRun) else {}

    def now(self) -> Instant:
        return self._client._clock.instant()

    def _logged(self) -> Lifecycle:
        with self._client._connect() as connection:
            log = Log(connection)
            receipt = log.receipt(self.run_id)
            run = Lookups(connection).run(str(answer_of(receipt)) if receipt else self.run_id)
        self.run_id = run.id
        return run

    def ending(self) -> Ending | None:
        entry = self.entry()
        if entry is None or entry.ended_at is None:
            return None
        with self._client._connect() as connection:
            return stored_ending(Log(connection), entry.id)


def answer_of(receipt: CommandApplied) -> Result:
    answer = answer_in(receipt)
    if isinstance(answer, Exception):
        raise answer
    return answer
