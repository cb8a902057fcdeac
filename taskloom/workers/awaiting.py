"""Crossing between a thread and an event loop, for a step that is part plain and part `async`."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress

from taskloom.actors.system.promise import Promise, settled
from taskloom.context import StepContext

PENDING = Coroutine, asyncio.Future


def run_until_given_up(work: Awaitable[object], context: StepContext) -> object:
    """On a loop of the attempt's own, which nothing else would cancel."""
    return asyncio.run(_until_given_up(work, context))


async def _until_given_up(work: Awaitable[object], context: StepContext) -> object:
    task = asyncio.ensure_future(work)

    def cancel() -> None:
        with suppress(RuntimeError):  # the loop has closed
            task.get_loop().call_soon_threadsafe(task.cancel)

    with context.waking(cancel):
        if context.aborted:
            cancel()
        return await task


async def off_the_loop(wrapper: Callable[[], object]) -> object:
    """For a plain wrapper, which may block. A cancel waits for it, or a retry could overlap it."""
    ended: Promise[tuple[object]] = Promise()  # in a tuple, since it may return an exception
    variables = contextvars.copy_context()

    def work() -> None:
        try:
            ended.settle((variables.run(wrapper),))
        except BaseException as error:
            ended.settle(error)

    threading.Thread(target=work, name="taskloom-wrapper", daemon=True).start()
    try:
        return (await settled(ended))[0]
    except asyncio.CancelledError:
        if inspect.iscoroutine(unwanted := (await settled(ended))[0]):
            unwanted.close()
        raise
    finally:
        for variable, value in variables.items():
            variable.set(value)
