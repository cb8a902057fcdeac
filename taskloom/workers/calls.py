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
from taskloom.events.types import Error
from taskloom.workers.functions import Arguments, Function

End: TypeAlias = Report | Interrupted
Reply: TypeAlias = Callable[[End], None]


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

    def interruption(self, reason: str, *, suspect: bool = False) -> Interrupted:
        """It spends no retry. A `suspect` may have caused it, and is blocked if that goes on."""
        return Interrupted(
            path=self.path, attempt=self.identity.attempt, reason=reason, suspect=suspect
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
    except BaseException as error:
        return call.failure(error, retryable=False)
    try:
        result = ready()
        if inspect.iscoroutine(result):
            result = asyncio.run(result)
        return _conclude(call, result)
    except BaseException as error:
        return call.failure(error)


async def perform_async(call: Call, context: StepContext) -> Report:
    """The same, on the running event loop."""
    try:
        ready = _prepare(call, context)
    except BaseException as error:
        return call.failure(error, retryable=False)
    try:
        return _conclude(call, await ready())
    except BaseException as error:
        return call.failure(error)


def log_start(context: StepContext) -> None:
    logs.write(logging.DEBUG, "step started", context.labels)


def log_end(end: End, context: StepContext) -> None:
    if context.aborted:
        logs.write(logging.INFO, "step given up", context.labels)
    elif isinstance(end, Interrupted):
        logs.write(logging.WARNING, "step interrupted", context.labels, reason=end.reason)
    elif end.error:
        logs.write(logging.WARNING, "step failed", context.labels, error=str(end.error))
    else:
        logs.write(logging.INFO, "step succeeded", context.labels)


def _prepare(call: Call, context: StepContext) -> Callable[[], Any]:
    running.set(context)
    logs.bind_to_context(context.labels)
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
