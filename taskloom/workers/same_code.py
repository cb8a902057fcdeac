"""Whether two callables would do the same, as when a factory has made one of them again."""

from contextlib import suppress
from functools import cache, partial
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from taskloom.events import values
from taskloom.events.errors import BadValue

_CACHED = type(cache(int))


def same_code(old: object, new: object) -> bool:
    """It takes in all that they hold: closures, defaults, a partial's arguments, a method's object.

    Data and plain objects need only be equal. Anything else, such as a connection, or an empty
    container that is there to be filled, must be the very same.
    """
    compared: dict[tuple[int, int], object] = {}
    pairs = [(old, new)]
    while pairs:
        first, second = pair = pairs.pop()
        if first is second or (id(first), id(second)) in compared:
            continue
        compared[id(first), id(second)] = pair  # held, so that the ids are not used again
        parts = _parts(first), _parts(second)
        if parts[0] is None or parts[1] is None:
            if not _same_data(first, second):
                return False
        elif type(first) is type(second) and len(parts[0]) == len(parts[1]):
            pairs += zip(parts[0], parts[1], strict=True)
        else:
            return False
    return True


def _parts(thing: Any) -> list[object] | None:
    match thing:
        case FunctionType():
            used = [thing.__globals__.get(name) for name in _names(thing.__code__)]
            return [
                thing.__code__,
                thing.__defaults__,
                thing.__kwdefaults__,
                thing.__closure__,
                *used,
            ]
        case CodeType():  # without its file and lines, which differ for a cell that is run again
            return [thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames]
        case CellType():
            with suppress(ValueError):  # it is not yet set
                return [thing.cell_contents]
            return []
        case MethodType():
            return [thing.__func__, thing.__self__]
        case partial():
            return [thing.func, thing.args, tuple(thing.keywords.items())]
        case tuple():
            return list(thing)
        case list() | dict() if thing:
            return list(thing.items() if isinstance(thing, dict) else thing)
    kind = type(thing)
    if kind is _CACHED:
        return [vars(thing)["__wrapped__"]]
    # An object that keeps nothing outside its attributes
    if (
        kind.__new__ is object.__new__
        and hasattr(thing, "__dict__")
        and not hasattr(kind, "__slots__")
    ):
        return [kind, *(pair for pair in vars(thing).items() if pair[0] != "__annotations__")]
    return None


def _names(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names(each))]


def _same_data(first: object, second: object) -> bool:
    if type(first) is not type(second) or (isinstance(first, list | dict | set) and not first):
        return False
    try:
        return values.encode(first) == values.encode(second)
    except BadValue:
        return type(first).__hash__ is not None and bool(first == second)
