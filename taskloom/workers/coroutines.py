"""`async def` steps, all on one event loop that has a thread of its own."""

import asyncio
import contextvars
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from taskloom.actors.messages import Failure, Report
from taskloom.context import StepAborted, StepContext
from taskloom.workers.calls import Call, Reply, log_end, log_start, perform_async
from taskloom.workers.late_signals import LateSignals

_CLEAN_UP_SECONDS = 1


class LoopPool:
    """Abandoning a step cancels its task."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._tasks: dict[StepContext, asyncio.Task[Report]] = {}
        self._beginning: deque[Callable[[], None]] = deque()
        self._closing = self._is_woken = False
        self._late_signals = LateSignals()
        self._thread = threading.Thread(target=self._run, name="taskloom-loop", daemon=True)
        self._thread.start()

    def start(self, call: Call, context: StepContext, reply: Reply) -> Callable[[], None]:
        def finish(task: asyncio.Task[Report]) -> None:
            del self._tasks[context]
            end = call.failure(StepAborted()) if task.cancelled() else task.result()
            log_end(end, context)
            if isinstance(end, Failure) and not context.aborted:
                self._loop.call_later(self._late_signals.patience(0), reply, end)
            else:
                reply(end)

        def begin() -> None:
            log_start(context)
            task = self._loop.create_task(
                perform_async(call, context), context=contextvars.Context()
            )
            self._tasks[context] = task
            task.add_done_callback(finish)

        def cancel() -> None:
            context.give_up()  # the loop may get here before `abandon` has said so
            if task := self._tasks.get(context):
                task.cancel()

        def abandon() -> None:
            self._loop.call_soon_threadsafe(cancel)
            context.give_up()

        self._beginning.append(begin)
        if not self._is_woken:  # once for all the steps of a turn
            self._is_woken = True
            self._loop.call_soon_threadsafe(self._begin_all)
        return abandon

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._wind_down(), self._loop)
        self._thread.join(2 * _CLEAN_UP_SECONDS)

    def _begin_all(self) -> None:
        self._is_woken = False
        while self._beginning:
            self._beginning.popleft()()

    async def _wind_down(self) -> None:
        """Closing has cancelled the steps. A second cancel would cut their clean-up short."""
        if self._tasks:
            await asyncio.wait(self._tasks.values(), timeout=_CLEAN_UP_SECONDS)
        self._closing = True
        self._loop.stop()

    def _run(self) -> None:
        # The runner's exit cancels what is left, such as tasks that steps have made.
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            while not self._closing:
                # asyncio lets these two out of the loop when a task that a step made raises them.
                with suppress(SystemExit, KeyboardInterrupt):
                    runner.get_loop().run_forever()
