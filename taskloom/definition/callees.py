"""The functions that a wrapper may stand for, by the names that its source has for them."""

import inspect
import re
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from types import FunctionType
from typing import Any

from taskloom.definition.forwarding import Wrapper

_MANGLING = r"^_[^_]+(?=__)"  # what Python puts before a private attribute's name


def held(code: FunctionType, arguments: dict[str, Any]) -> dict[str, Any]:
    """Those that it was made or bound with."""
    found = dict(arguments)
    for name, value in arguments.items():
        for key in (*getattr(value, "__dict__", ()), *getattr(type(value), "__slots__", ())):
            if key in code.__code__.co_names:
                found[f"{name}.{re.sub(_MANGLING, '', key)}"] = getattr(value, key, None)
    return _functions(found | _closure(code), code)


def called(code: FunctionType, arguments: dict[str, Any]) -> dict[str, Any]:
    """Those that it calls with its `*args` or `**kwargs`, also as a global or an attribute."""
    unknown = dict.fromkeys(code.__code__.co_varnames)
    scope = ChainMap(arguments, _closure(code), unknown, code.__globals__)
    names = Wrapper(code.__code__).spreads_to()
    return _functions({name: _look_up(name, scope) for name in names}, code)


def _closure(code: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(code.__code__.co_freevars, code.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            found[name] = cell.cell_contents
    return found


def _look_up(dotted: str, scope: Mapping[str, Any]) -> Any:
    """It runs no property, since that might open a connection."""
    first, *attributes = dotted.split(".")
    found = scope.get(first)
    for name in attributes:
        member = inspect.getattr_static(found, name, None)
        is_method = isinstance(member, FunctionType | classmethod | staticmethod)
        found = getattr(found, name) if is_method else member
    return found


def _functions(found: dict[str, Any], wrapper: FunctionType) -> dict[str, Any]:
    return {
        name: each
        for name, each in found.items()
        if callable(each)
        and not isinstance(each, type)
        and getattr(each, "__func__", each) is not wrapper
    }
