"""What can be stored, and where and why a value cannot."""

from collections import deque
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache
from operator import attrgetter
from types import MappingProxyType
from typing import Any

from taskloom.events.errors import BadValue
from taskloom.events.values.columns import Column
from taskloom.events.values.form import (
    COLLECTIONS,
    MAX_BYTES,
    MAX_DEPTH,
    RECORD,
    SUBCLASS,
    Named,
    Subclassed,
)
from taskloom.events.values.layouts import layout_of
from taskloom.events.values.layouts.base import State
from taskloom.events.values.layouts.wrappers import PLAIN_DICTS
from taskloom.events.values.scalars import LEAVES, SIZES, is_secret, plain_maker

CONTAINERS = frozenset([dict, list, deque, *COLLECTIONS])
TOO_LARGE = f"is over the limit of {MAX_BYTES // 2**20} MiB; keep it in a file and pass the path"


class Refused(Exception):
    """Its text goes on from the name of the place."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.place: list[str] = []

    def at(self, label: str) -> BadValue:
        return BadValue(f"{label}{''.join(reversed(self.place)):.200} {self}")


@lru_cache(maxsize=1024)
def stand_in(kind: type) -> Callable[[Any], Any] | None:
    """For a type that is stored as a plainer one: what gives the equal value of that type."""
    if kind in LEAVES or is_secret(kind) or layout_of(kind):
        return None
    return dict if kind in (*PLAIN_DICTS, MappingProxyType) else plain_maker(kind)


def stand_ins(column: Column, kind: type) -> Column:
    """Raises Refused for a type that is not stored in any way."""
    make = stand_in(kind)
    if make is None:
        raise Refused(f"is of type {kind.__name__}, {_objection(kind)}")
    try:
        return list(map(make, column))
    except (ValueError, TypeError, OverflowError) as error:
        raise Refused(f"is of type {kind.__name__}, and {error}") from None


def take_apart(instances: Column, kind: type) -> tuple[list[str], Column, list[State], str]:
    """Their names, data and states, and the tag that they are stored under.

    An attribute that cannot be stored, such as a lock, is noted by its class alone. The record's
    data is then still of use, and only rebuilding the record fails.
    """
    if kind is Named or kind is Subclassed:
        names, data, states = (list(map(attrgetter(f), instances)) for f in Named.__struct_fields__)
        return names, data, states, RECORD if kind is Named else SUBCLASS
    layout = layout_of(kind)
    assert layout
    try:
        data, states = layout.take_apart(instances)
    except Exception as error:  # a property or a serializer is the user's code
        raise Refused(f"is a {kind.__name__} whose data cannot be read: {error!r:.200}") from None
    for state in filter(None, states):
        for name, held in state.items():
            if not _is_storable(type(held)):
                state[name] = Named(f":{type(held).__name__}", None)
    return [layout.name] * len(data), data, states, SUBCLASS if layout.equals_data else RECORD


def _is_storable(kind: type) -> bool:
    return kind in LEAVES or kind in CONTAINERS or bool(layout_of(kind) or stand_in(kind))


def _objection(kind: type) -> str:
    if "Secret" in kind.__name__ or is_secret(kind):
        return "and secrets are never stored; give it to Runtime(resources=)"
    if hasattr(kind, "columns") or hasattr(kind, "shape") or hasattr(kind, "tolist"):
        plain = '`.to_dict("records")`' if hasattr(kind, "iterrows") else "`.tolist()`"
        return (
            f"a table or an array; hand on its rows as a list, as {plain} gives them, or write it "
            "to a file and hand on the path"
        )
    if hasattr(kind, "__next__") or kind is range or kind.__name__.startswith("dict_"):
        return "which cannot be stored; hand on `list()` of it"
    return (
        "which cannot be stored; use plain data or a dataclass, and give live objects to "
        "Runtime(resources=)"
    )


class Inspection:
    """A walk that finds the place of a fault. It visits a part that is there many times once."""

    def __init__(self) -> None:
        self._enclosing: list[int] = []
        self._measured: dict[int, tuple[object, int, int]] = {}

    def measure(self, value: Any) -> tuple[int, int]:
        """About the fewest bytes that it takes, and its depth. Raises Refused."""
        kind = type(value)
        if kind in LEAVES:
            size = SIZES[kind](value) if kind in SIZES else 0
            return size // 8 if kind is Decimal else size, 0
        identity = id(value)
        if identity in self._enclosing:
            raise Refused("refers to itself; store a value without a cycle")
        known = self._measured.get(identity)
        if len(self._enclosing) + (known[2] if known else 1) > MAX_DEPTH:
            raise Refused(f"is nested more than {MAX_DEPTH} deep; store a flatter value")
        if known is None:
            self._enclosing.append(identity)
            known = self._measured[identity] = value, *self._measure_parts(value)
            self._enclosing.pop()
        return known[1:]

    def _measure_parts(self, value: Any) -> tuple[int, int]:
        kind: type = type(value)
        if layout_of(kind):
            _, [data], [state], _ = take_apart([value], kind)
        else:
            data, state = value if kind in CONTAINERS else stand_ins([value], kind)[0], None
        parts = [*_parts(data), *(state or {}).items()] if state else _parts(data)
        size = depth = 0
        for key, part in parts:
            try:
                more, below = self.measure(part)
            except Refused as refused:
                refused.place.append("" if key is _WHOLE else f"[{key!r:.60}]")
                raise
            size, depth = size + more + 2, max(depth, below)
            if size > MAX_BYTES:
                raise Refused(TOO_LARGE)
        return size, depth + 1


_WHOLE = object()


def _parts(data: Any) -> Iterable[tuple[object, object]]:
    """Each with the key or index by which a message names it."""
    if type(data) is dict:
        yield from zip([_WHOLE] * len(data), data, strict=True)
        yield from data.items()
    elif type(data) in CONTAINERS:
        yield from enumerate(data)
    else:
        yield _WHOLE, data
