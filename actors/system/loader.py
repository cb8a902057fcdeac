"""Loading actors for the host: at once, or over as many turns as it takes to keep each short."""

from collections.abc import Callable, Iterator

from taskloom.actors.system import loading
from taskloom.actors.walk.walker import Walker
from taskloom.events.storage.log import Log, Stored

_BYTES_A_SHARE = 2**21
_EVENT_BYTES = 512  # what applying an event costs, as that much text


class TurnIsFull(Exception):
    """It has loaded enough. What has been begun goes on at the next call."""


class Loader:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._begun: dict[str, tuple[Walker, Iterator[Stored]]] = {}  # with the events to come
        self._full_at: int | None = None  # the log's traffic; None until this share is used

    def begin_share(self) -> None:
        """A turn's commands have one, as have its timers and each queue, so none is starved."""
        self._full_at = None

    def load(self, actor_id: str, find: Callable[[str], Walker], *, at_once: bool) -> Walker:
        """`find` gives its parent. Unless `at_once`, it may raise TurnIsFull."""
        if not at_once and self._is_full():
            raise TurnIsFull
        begun = self._begun.pop(actor_id, None)
        actor, events = begun or loading.begin(self._log, actor_id, find)
        for at, event in events:
            actor.replay(event, at)
            if not at_once and self._is_full():
                self._begun[actor_id] = actor, events
                raise TurnIsFull
        return actor

    def forget(self) -> None:
        self._begun.clear()

    def _is_full(self) -> bool:
        """It is asked once for each event, which it counts."""
        if self._full_at is None:
            self._full_at = self._log.traffic + _BYTES_A_SHARE
            return False
        self._full_at -= _EVENT_BYTES
        return self._log.traffic >= self._full_at
