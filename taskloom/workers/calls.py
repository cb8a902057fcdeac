"""One attempt of a step, as every kind of worker carries it out."""

import logging
import re
import sys
from collections.abc import Callable, Mapping
from functools import cache
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from msgspec import Struct

from taskloom import logs
from taskloom.actors.messages import Failure, Interrupted, Report, Success
from taskloom.context import Identity, StepContext, running
from taskloom.events import exceptions, reporting, tracing, values
from taskloom.events.events import Trace
from taskloom.workers.functions import Arguments, Function, missing_input
from taskloom.workers.generators import Yields
from taskloom.workers.retrying import RetryOn, delay_asked

if TYPE_CHECKING:
    from opentelemetry.trace import Span

End: TypeAlias = Report | Interrupted
Reply: TypeAlias = Callable[[End], None]

_PENDING = (CoroutineType, AsyncGeneratorType)
_LACKING = re.compile(r"\(\) missing \d+ required [\w-]+ arguments?: (?P<names>.*)")


class ValidationFailed(Exception):
    """A validator returned something falsy."""


class Call(Struct):
    """It can be pickled if the function and its resources can."""

    function: Function
    arguments: Arguments
    kind: str
    path: str
    identity: Identity
    retry_on: RetryOn
    span: "Span | Trace | None" = None

    def failure(self, error: BaseException, *, retryable: bool = True) -> Failure:
        """Without `retryable`, another attempt would fail the same way, whatever `Retry` says.

        Its text is whole and unmasked until it passes the router, which knows every resource.
        """
        return Failure(
            path=self.path,
            attempt=self.identity.attempt,
            error=exceptions.describe(error),
            retryable=retryable and self.retry_on.covers(error),
            retry_after=delay_asked(error),
        )

    def interruption(self, reason: str, *, suspect: bool = False) -> Interrupted:
        """It spends no retry. A `suspect` may have caused it, and is blocked if that goes on."""
        return Interrupted(
            path=self.path, attempt=self.identity.attempt, reason=reason, suspect=suspect
        )


class Pool(Protocol):
    """A kind of worker. The dispatcher calls `start`, so it must not block or run user code."""

    def start(self, call: Call, context: StepContext, reply: Reply) -> Callable[[], None]:
        """Gives the function that abandons the call, which must not block either.

        `reply` is called once, from any thread, when the call has really ended, abandoned or not.
        """

    def close(self) -> None: ...


def perform(call: Call, context: StepContext) -> Report:
    """Calls the function on this thread. Whatever it raises becomes a Failure."""
    attempt = _Attempt(call, context)
    try:
        attempt.prepare()
        result = attempt.begin()
        if isinstance(result, _PENDING):
            result = _awaiting().run_until_given_up(attempt.finish(result), context)
        return attempt.success(result)
    except BaseException as error:
        return attempt.failure(error)


async def perform_async(call: Call, context: StepContext) -> Report:
    """The same, on the running event loop."""
    attempt = _Attempt(call, context)
    try:
        attempt.prepare()
        if call.function.may_block:
            result = await _awaiting().off_the_loop(attempt.begin)
        else:
            result = attempt.begin()
        return attempt.success(await attempt.finish(result))
    except BaseException as error:
        return attempt.failure(error)


def log_start(context: StepContext) -> None:
    reporting.write(logging.DEBUG, "step started", context.labels)


def log_end(end: End, context: StepContext) -> None:
    """The other ends are left to `log_trouble`, since their text is not yet masked."""
    if context.aborted:
        reporting.write(logging.INFO, "step given up", context.labels)
    elif isinstance(end, Success):
        reporting.write(logging.INFO, "step succeeded", context.labels)


def log_trouble(end: End, labels: Mapping[str, object]) -> None:
    if isinstance(end, Interrupted):
        reporting.write(logging.WARNING, "step interrupted", labels, reason=end.reason)
    else:
        reporting.write(logging.WARNING, "step failed", labels, error=str(end.error))


class _Attempt:
    """The stages of a call. Only a failure of the function itself is worth a retry."""

    __slots__ = ("_call", "_context", "_handover", "_in_function", "_ready")

    def __init__(self, call: Call, context: StepContext) -> None:
        self._call = call
        self._context = context
        self._handover = values.Handover()
        self._in_function = False

    def prepare(self) -> None:
        running.set(self._context)
        if self._call.span:
            tracing.make_current(self._call.span)
        if "structlog" in sys.modules:
            logs.bind_to_context(self._context.labels)
        self._ready = self._call.function.bind(self._call.arguments, self._handover)

    def begin(self) -> object:
        self._in_function = True
        return self._drained(self._ready())

    async def finish(self, result: object) -> object:
        while isinstance(result, _awaiting().PENDING):
            result = await result
        if isinstance(result, AsyncGeneratorType):
            return await Yields(self._handover, self._context).drain_async(result)
        return self._drained(result)

    def success(self, result: object) -> Success:
        call = self._call
        if call.kind == "condition":
            result = bool(result)
        elif call.kind == "validator" and not result:
            raise ValidationFailed(f"{call.identity.step!r} returned {result!r}")
        self._in_function = False
        if isinstance(result, Yields):
            data = result.encoded()
        else:
            data = self._handover.encode(result, "the result")
        return Success(path=call.path, attempt=call.identity.attempt, data=data)

    def failure(self, error: BaseException) -> Failure:
        call = self._call
        if missing := _not_supplied(call.arguments.missing, error):
            refusal = missing_input(call.identity.step, missing, call.arguments.shortfall)
            refusal.__cause__ = error
            return call.failure(refusal, retryable=False)
        return call.failure(error, retryable=self._in_function)

    def _drained(self, result: object) -> object:
        if isinstance(result, GeneratorType):
            return Yields(self._handover, self._context).drain(result)
        return result


@cache
def _awaiting() -> Any:
    """asyncio is slow to import."""
    from taskloom.workers import awaiting

    return awaiting


def _not_supplied(left_out: tuple[str, ...], error: BaseException | None) -> list[str]:
    """Those that Python says a call lacked, though a wrapper may have raised its own error."""
    seen = set()
    while left_out and error and id(error) not in seen:
        seen.add(id(error))
        if type(error) is TypeError and (lack := _LACKING.search(str(error))):
            return [name for name in left_out if repr(name) in lack["names"]]
        error = error.__cause__ or error.__context__
    return []
