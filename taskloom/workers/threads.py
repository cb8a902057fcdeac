"""Steps on threads, which start as they are needed."""

import contextvars
import logging
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Callable

from taskloom.actors.messages import Failure
from taskloom.clock import Clock
from taskloom.context import StepAborted, StepContext
from taskloom.events import reporting
from taskloom.workers.calls import Call, End, Reply, log_end, log_start, perform
from taskloom.workers.late_signals import LateSignals


class ThreadPool:
    """A thread cannot be killed, so an abandoned step is only told, and keeps its thread.

    Unlike those of `concurrent.futures` they are daemons, so a stuck step cannot hang the exit.
    A pool that runs its steps elsewhere overrides `_perform`, and waits for them there.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._late_signals = LateSignals()
        self._pid = os.getpid()
        self._calls: queue.SimpleQueue[tuple[Call, StepContext, Reply] | None] = queue.SimpleQueue()
        self._idle: deque[None] = deque()  # a token for each thread that has no call
        self._threads: list[threading.Thread] = []

    def start(self, call: Call, context: StepContext, reply: Reply) -> Callable[[], None]:
        if self._idle:
            self._idle.pop()
        else:
            name = f"taskloom-worker-{len(self._threads)}"
            thread = threading.Thread(target=self._work, name=name, daemon=True)
            thread.start()
            self._threads.append(thread)
        self._calls.put((call, context, reply))
        return context.give_up

    def close(self) -> None:
        for _ in self._threads:
            self._calls.put(None)

    def _perform(self, call: Call, context: StepContext) -> End:
        return contextvars.Context().run(perform, call, context)

    def _work(self) -> None:
        while self._serve():
            pass

    def _serve(self) -> bool:
        """A method of its own, so that an idle thread holds on to no values."""
        taken = self._calls.get()
        if taken is None:
            return False
        call, context, reply = taken
        if is_heard := reporting.is_heard(logging.INFO):
            log_start(context)
        began = time.monotonic()
        try:
            end = call.failure(StepAborted()) if context.aborted else self._perform(call, context)
        except BaseException as error:  # such as a worker that cannot be started or reached
            end = call.failure(error)
        if os.getpid() != self._pid:  # the step forked, and its child has left the function
            os._exit(exit_code(end))
        if type(end) is Failure and not context.aborted:
            time.sleep(self._late_signals.patience(time.monotonic() - began))
        if is_heard:
            log_end(end, context)
        self._idle.append(None)
        reply(end)
        return True


def exit_code(end: End) -> int:
    error = end.error if isinstance(end, Failure) else None
    if error and error.type == "SystemExit":
        return int(error.message) if error.message.isdecimal() else int(error.message != "")
    return int(error is not None)
