"""`async def` steps, all on one event loop that has a thread of its own."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from contextlib import suppress

from taskloom.actors.messages import Report
from taskloom.clock import Clock
from taskloom.context import StepAborted, StepContext
from taskloom.workers.calls import Call, Reply, perform_async

_CLEAN_UP_SECONDS = 1


class LoopPool:
    """Abandoning a step cancels its task."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._loop = asyncio.new_event_loop()
        self._tasks: dict[StepContext, asyncio.Task[Report]] = {}
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="taskloom-loop", daemon=True)
        self._thread.start()

    def start(self, call: Call, reply: Reply) -> Callable[[], None]:
        context = StepContext(call.identity, self._clock)

        def finish(task: asyncio.Task[Report]) -> None:
            del self._tasks[context]
            reply(call.failure(StepAborted()) if task.cancelled() else task.result())

        def begin() -> None:
            task = self._loop.create_task(
                perform_async(call, context), context=contextvars.Context()
            )
            self._tasks[context] = task
            task.add_done_callback(finish)

        def cancel() -> None:
            if task := self._tasks.get(context):
                task.cancel()

        def abandon() -> None:
            self._loop.call_soon_threadsafe(cancel)
            context.give_up()

        self._loop.call_soon_threadsafe(begin)
        return abandon

    def close(self) -> None:
        self._closing = True
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(_CLEAN_UP_SECONDS)

    def _run(self) -> None:
        # The runner's exit cancels what is left, and lets it run its `finally` blocks.
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            while not self._closing:
                # asyncio lets these two out of the loop when a task that a step made raises them.
                with suppress(SystemExit, KeyboardInterrupt):
                    runner.get_loop().run_forever()
