"""Waits for a log's owner to go, however it goes."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from taskloom.actors.system.commands import RestartRun, StartRun
from taskloom.client import Client
from taskloom.events.errors import AlreadyRunning, NotFound
from taskloom.events.reporting import alert
from taskloom.events.storage import locks
from taskloom.process.ownership import is_owned

_LOOK_SECONDS = 0.1  # also the time that a dead owner's worker processes get to be killed
_OPENING_SECONDS = 5  # for an owner that has started at the same time to register its tasks
_LONGEST_PAUSE_SECONDS = 10  # between tries that fail


class Standby:
    """Calls `take_over` on a thread of its own. That raises AlreadyRunning if another has won."""

    def __init__(self, client: Client, take_over: Callable[[], None]) -> None:
        self.client = client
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
        was_free, pause, trouble = False, _LOOK_SECONDS, None
        while not self._stopping.wait(pause):
            try:
                # A log that has been moved may still have its owner.
                is_free = self.client.path.exists() and not is_owned(self.client.path)
                if is_free and was_free:
                    take_over()
                    return
            except AlreadyRunning:
                pause, trouble = _LOOK_SECONDS, None
            except Exception as error:
                if str(error) != trouble:
                    trouble = str(error)
                    alert("the standby cannot take over, and will try again", error, error=trouble)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            else:
                was_free, pause, trouble = is_free, _LOOK_SECONDS, None


def stand_by(path: Path, take_over: Callable[[], None]) -> Standby | None:
    """None if it could take over at once. Another that has won may have yet to make the file."""
    while True:
        with suppress(AlreadyRunning):
            take_over()
            return None
        if locks.soon(path.exists, _LOOK_SECONDS):
            return Standby(Client(path), take_over)
