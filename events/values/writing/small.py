"""A short cut for what most steps return: a small value that msgspec writes exactly."""

from collections.abc import Iterable
from typing import Any

from taskloom.events.values.form import RECORD, Named, are_plain, to_json
from taskloom.events.values.layouts import layout_of

_FEW = 32  # members
_LONG = 4_096  # characters, for one of those
_SHORT = 200  # for one of any number
_TEXT = frozenset([str])


def written_at_once(value: Any) -> bytes | None:
    """None unless it is a scalar, or one list, dict or record of them."""
    kind: type = type(value)
    try:
        if kind is dict:
            return to_json(value) if _is_small_row(value) else None
        if kind is list:
            return to_json(value) if len(value) < _FEW and are_simple(value, _LONG) else None
        if are_simple((value,), _LONG):
            return to_json(value)
        layout = None if isinstance(value, Named) else layout_of(kind)
        if layout and (row := layout.row(value)) and _is_small_row(row):
            return to_json({RECORD: (layout.name, row)})
    except UnicodeEncodeError:
        pass
    return None


def _is_small_row(row: dict[Any, Any]) -> bool:
    if len(row) >= _FEW or not _TEXT.issuperset(map(type, row)):
        return False
    return (len(row) != 1 or are_plain(row)) and are_simple(row.values(), _LONG)


def are_simple(members: Iterable[Any], longest: int = _SHORT) -> bool:
    """Whether msgspec writes each exactly, unless it raises for a lone surrogate."""
    for member in members:
        kind = type(member)
        if kind is str:
            if len(member) > longest:
                return False
        elif kind is int or kind is float:
            if not abs(member) < 2**60:
                return False
        elif member is not None and kind is not bool:
            return False
    return True
