"""A pykka thread for an object that other threads also call."""

import queue
from collections.abc import Callable
from typing import Any

import pykka


class Strand(pykka.ThreadingActor):
    """Calls each function that it is told, in order.

    `on_end` runs on this thread when it stops, with the exception if one killed it.
    """

    use_daemon_thread = True  # or a script that forgets to close its runtime could never exit

    def __init__(self, on_end: Callable[[BaseException | None], None] | None = None) -> None:
        super().__init__()
        self._on_end = on_end

    @staticmethod
    def _create_actor_inbox() -> Any:
        return queue.SimpleQueue()  # wakes a thread sooner than pykka's own Queue

    def on_receive(self, message: Callable[[], object]) -> None:
        message()

    def on_stop(self) -> None:
        self.on_failure(None, None, None)

    def on_failure(self, exception_type: Any, exception_value: Any, traceback: Any) -> None:
        if self._on_end:
            self._on_end(exception_value)
