"""Waits for a log's owner to go, however it goes."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from taskloom.actors.system.commands import RestartRun, StartRun
from taskloom.client import Client
from taskloom.events.errors import AlreadyRunning, LogError, NotFound
from taskloom.events.reporting import alert
from taskloom.events.storage import locks
from taskloom.process.ownership import is_owned

OnFailure: TypeAlias = Callable[[Exception], None]

_LOOK_SECONDS = 0.1  # also the time that a dead owner's worker processes get to be killed
_OPENING_SECONDS = 5  # for an owner that has started at the same time to register its tasks


class Standby:
    """Calls `take_over` on a thread of its own. That raises AlreadyRunning if another has won."""

    def __init__(
        self, client: Client, take_over: Callable[[], None], on_failure: OnFailure
    ) -> None:
        self.client, self._on_failure = client, on_failure
        self._stopping = threading.Event()
        self._thread = threading.Thread(
            target=self._watch, args=[take_over], name="taskloom-standby", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        """Returns once any takeover that is under way is complete."""
        self._stopping.set()
        self._thread.join()

    def await_task(self, command: StartRun | RestartRun) -> None:
        if isinstance(command, StartRun) and not locks.soon(
            lambda: command.task in self.client._task_names(), _OPENING_SECONDS
        ):
            raise NotFound(
                f"the runtime that owns the log has no task called {command.task!r}; this standby "
                "can start it once it has taken over"
            )

    def _watch(self, take_over: Callable[[], None]) -> None:
        was_free = False
        while not self._stopping.wait(_LOOK_SECONDS):
            with suppress(AlreadyRunning, LogError):
                # A log that has been moved may still have its owner.
                is_free = self.client.path.exists() and not is_owned(self.client.path)
                if is_free and was_free:
                    return self._try(take_over)
                was_free = is_free
        return None

    def _try(self, take_over: Callable[[], None]) -> None:
        try:
            take_over()
        except AlreadyRunning:
            raise
        except Exception as error:
            alert("the standby could not take over", error, error=str(error))
            self._on_failure(error)


def stand_by(path: Path, take_over: Callable[[], None], on_failure: OnFailure) -> Standby | None:
    """None if it could take over at once. Another that has won may have yet to make the file."""
    while True:
        with suppress(AlreadyRunning):
            take_over()
            return None
        if locks.soon(path.exists, _LOOK_SECONDS):
            return Standby(Client(path), take_over, on_failure)
