"""Steps on threads, which start as they are needed."""

import contextvars
import queue
import threading
from collections import deque
from collections.abc import Callable

from taskloom.actors.messages import Report
from taskloom.clock import Clock
from taskloom.context import StepAborted, StepContext
from taskloom.workers.calls import Call, Reply, perform


class ThreadPool:
    """A thread cannot be killed, so an abandoned step is only told, and keeps its thread.

    Unlike those of `concurrent.futures` they are daemons, so a stuck step cannot hang the exit.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._calls: queue.SimpleQueue[tuple[Call, StepContext, Reply] | None] = queue.SimpleQueue()
        self._idle: deque[None] = deque()  # a token for each thread that has no call
        self._threads = 0

    def start(self, call: Call, reply: Reply) -> Callable[[], None]:
        if self._idle:
            self._idle.pop()
        else:
            name = f"taskloom-worker-{self._threads}"
            threading.Thread(target=self._work, name=name, daemon=True).start()
            self._threads += 1
        context = StepContext(call.identity, self._clock)
        self._calls.put((call, context, reply))
        return context.give_up

    def close(self) -> None:
        for _ in range(self._threads):
            self._calls.put(None)

    def _work(self) -> None:
        while self._serve():
            pass

    def _serve(self) -> bool:
        """A method of its own, so that an idle thread holds on to no values."""
        taken = self._calls.get()
        if taken is None:
            return False
        call, context, reply = taken
        if context.aborted:
            report: Report = call.failure(StepAborted())
        else:
            report = contextvars.Context().run(perform, call, context)
        self._idle.append(None)
        reply(report)
        return True
