"""A step's exception as an Error: first whole, and then as the log can store it."""

import traceback
from collections.abc import Callable, Iterator

from taskloom.events.types import MAX_MESSAGE, MAX_TRACEBACK, Error, storable_text


def describe(error: BaseException) -> Error:
    """Nothing is cut yet, since a secret that is cut in half can no longer be found."""
    report = traceback.TracebackException.from_exception(error)
    message = str(report)
    if isinstance(error, BaseExceptionGroup):
        leaves = (each for each in inside(error) if not isinstance(each, BaseExceptionGroup))
        message += ": " + "; ".join(dict.fromkeys(map(_summary, leaves)))
    return Error(type(error).__name__, message, "".join(report.format()))


def storable(error: Error, mask: Callable[[str], str]) -> Error:
    message = storable_text(mask(error.message), MAX_MESSAGE)
    return Error(
        error.type, message, storable_text(mask(error.traceback), MAX_TRACEBACK), error.where
    )


def inside(error: BaseException) -> Iterator[BaseException]:
    """The exception, and if it is a group, all that it holds at any depth."""
    stack = [error]
    while stack:
        yield (each := stack.pop())
        if isinstance(each, BaseExceptionGroup):
            stack += reversed(each.exceptions)


def _summary(error: BaseException) -> str:
    # This copes with a `__str__` that raises.
    message = str(traceback.TracebackException(type(error), error, None, limit=0))
    return str(Error(type(error).__name__, message))
