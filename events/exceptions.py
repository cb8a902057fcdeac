"""A step's exception as an Error: first whole, and then as the log can store it."""

import builtins
import traceback
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from taskloom.events import errors
from taskloom.events.types import MAX_MESSAGE, MAX_TRACEBACK, Error, storable_text

_MAIN = "__main__"


def describe(error: BaseException) -> Error:
    """Nothing is cut yet, since a secret that is cut in half can no longer be found."""
    report = traceback.TracebackException.from_exception(error)
    message = str(report)
    if isinstance(error, BaseExceptionGroup):
        leaves = (each for each in inside(error) if not isinstance(each, BaseExceptionGroup))
        message += ": " + "; ".join(dict.fromkeys(map(_summary, leaves)))
    described = Error(type(error).__name__, message, "".join(report.format()))
    classes = _with_bases(map(type, inside(error)))
    return described if classes == classes_of(described) else replace(described, classes=classes)


def storable(error: Error, mask: Callable[[str], str]) -> Error:
    message = storable_text(mask(error.message), MAX_MESSAGE)
    return replace(
        error, message=message, traceback=storable_text(mask(error.traceback), MAX_TRACEBACK)
    )


def class_name(kind: type) -> str:
    """With its package and not its module, so that it may move within that."""
    package = kind.__module__.partition(".")[0].replace("__mp_main__", _MAIN)
    return f"{package}.{kind.__name__}"


def classes_of(error: Error) -> tuple[str, ...]:
    """The names of the classes of the exception, and of all inside it, with their bases.

    They are not stored where its `type` tells them: for Python's own errors, and for taskloom's.
    """
    kind = getattr(builtins, error.type, None) or getattr(errors, error.type, None)
    return error.classes or _with_bases([kind if isinstance(kind, type) else Exception])


def is_among(name: str, names: Iterable[str]) -> bool:
    """A script's classes have another package when it is imported than when it is run."""
    package, _, bare = name.partition(".")
    packages = {each.partition(".")[0] for each in names if each.partition(".")[2] == bare}
    if package in packages or package == "builtins":
        return package in packages
    return _MAIN in packages or (package == _MAIN and bool(packages - {"builtins"}))


def inside(error: BaseException) -> Iterator[BaseException]:
    """The exception, and if it is a group, all that it holds at any depth."""
    stack = [error]
    while stack:
        yield (each := stack.pop())
        if isinstance(each, BaseExceptionGroup):
            stack += reversed(each.exceptions)


def _with_bases(kinds: Iterable[type]) -> tuple[str, ...]:
    bases = (base for kind in dict.fromkeys(kinds) for base in kind.__mro__)
    return tuple(sorted({class_name(base) for base in bases if issubclass(base, BaseException)}))


def _summary(error: BaseException) -> str:
    # This copes with a `__str__` that raises.
    message = str(traceback.TracebackException(type(error), error, None, limit=0))
    return str(Error(type(error).__name__, message))
