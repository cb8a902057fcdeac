"""One attempt of a step, as every kind of worker carries it out."""

import asyncio
import inspect
import logging
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeAlias

from taskloom import logs
from taskloom.actors.messages import Failure, Interrupted, Report, Success
from taskloom.context import Identity, StepContext, running
from taskloom.events import values
from taskloom.events.errors import BadValue
from taskloom.events.terms import Error
from taskloom.workers.functions import Arguments, Function

Reply: TypeAlias = Callable[[Report | Interrupted], None]


class ValidationFailed(Exception):
    """A validator returned something falsy."""


class Call(NamedTuple):
    """It can be pickled if the function and its resources can."""

    function: Function
    arguments: Arguments
    kind: str
    path: str
    identity: Identity
    retry_on: tuple[type[BaseException], ...]

    def failure(self, error: BaseException, *, retryable: bool = True) -> Failure:
        """Without `retryable`, another attempt would fail the same way, whatever `Retry` says."""
        return Failure(
            path=self.path,
            attempt=self.identity.attempt,
            error=Error.from_exception(error),
            retryable=retryable and isinstance(error, self.retry_on),
        )


class Pool(Protocol):
    """A kind of worker. The dispatcher calls `start`, so it must not block or run user code."""

    def start(self, call: Call, reply: Reply) -> Callable[[], None]:
        """Gives the function that abandons the call, which must not block either.

        `reply` is called once, from any thread, when the call has really ended, abandoned or not.
        """

    def close(self) -> None: ...


def perform(call: Call, context: StepContext) -> Report:
    """Calls the function on this thread. Whatever it raises becomes a Failure."""
    try:
        ready = _prepare(call, context)
    except Exception as error:
        return _logged(call.failure(error, retryable=False), context)
    try:
        result = ready()
        if inspect.iscoroutine(result):
            result = asyncio.run(result)
        return _logged(_conclude(call, result), context)
    except BaseException as error:
        return _logged(call.failure(error), context)


async def perform_async(call: Call, context: StepContext) -> Report:
    """The same, on the running event loop."""
    try:
        ready = _prepare(call, context)
    except Exception as error:
        return _logged(call.failure(error, retryable=False), context)
    try:
        return _logged(_conclude(call, await ready()), context)
    except BaseException as error:
        return _logged(call.failure(error), context)


def _prepare(call: Call, context: StepContext) -> Callable[[], Any]:
    running.set(context)
    if logs.is_heard(logging.DEBUG):
        context.log.debug("step started")
    return call.function.bind(call.arguments)


def _conclude(call: Call, result: object) -> Report:
    if call.kind == "condition":
        result = bool(result)
    elif call.kind == "validator" and not result:
        raise ValidationFailed(f"{call.identity.step!r} returned {result!r:.60}")
    try:
        data = values.encode(result, "the result")
    except BadValue as error:
        return call.failure(error, retryable=False)
    return Success(path=call.path, attempt=call.identity.attempt, data=data)


def _logged(report: Report, context: StepContext) -> Report:
    if context.aborted:
        return report
    if report.error and logs.is_heard(logging.WARNING):
        context.log.warning("step failed", error=str(report.error))
    elif not report.error and logs.is_heard(logging.INFO):
        context.log.info("step succeeded")
    return report
