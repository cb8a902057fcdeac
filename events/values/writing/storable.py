"""What a value is stored as, or why it cannot be."""

from collections.abc import Iterable
from itertools import repeat
from operator import attrgetter, is_
from typing import Any

from taskloom.events.errors import BadValue
from taskloom.events.values.columns import Column, have_same_keys, kinds_of, picked
from taskloom.events.values.decoding import decode
from taskloom.events.values.form import (
    CONTAINERS,
    DICT,
    RECORD,
    SUBCLASS,
    Named,
    State,
    Subclassed,
    Value,
    are_plain,
    to_json,
)
from taskloom.events.values.layouts import layout_of, stand_in
from taskloom.events.values.scalars import LEAVES, is_secret
from taskloom.events.values.tables import are_column_names


class Refused(Exception):
    """Its text goes on from the name of the place."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.place: list[str] = []

    def at(self, label: str) -> BadValue:
        return BadValue(f"{label}{''.join(reversed(self.place)):.200} {self}")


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
    for state in {id(state): state for state in states if state}.values():
        for name, held in state.items():
            if odd := _unstorable_in(held):
                state[name] = Named(f":{odd.__name__}", None)
    return [layout.name] * len(data), data, states, SUBCLASS if layout.equals_data else RECORD


def as_table(instances: Column, kind: type) -> tuple[str, dict[str, Column], State] | None:
    """The name, the columns and the state of records that differ only in their fields' values."""
    layout = layout_of(kind)
    if layout is None or layout.equals_data or kind is Subclassed:
        return None
    name, state = layout.name, None
    if kind is Named or (columns := layout.table(instances)) is None:
        names, rows, states, _ = take_apart(instances, kind)
        name, state = names[0], states[0]
        alike = names.count(name) == len(names) and all(map(is_, states, repeat(state)))
        alike = alike and kinds_of(rows) == {dict} and have_same_keys(rows)
        columns = picked(rows) if alike else None
    return (name, columns, state) if columns and are_column_names(columns) else None


def _unstorable_in(value: Any) -> type | None:
    """The type of the value, or of a member of its collections, that has no stored form."""
    found, seen = [value], set()
    for each in found:
        kind: type = type(each)
        if kind in CONTAINERS:
            if id(each) not in seen:
                seen.add(id(each))
                found += [*each, *each.values()] if kind is dict else each
        elif kind not in LEAVES and not layout_of(kind) and not stand_in(kind):
            return kind
    return None


def _objection(kind: type) -> str:
    if "Secret" in kind.__name__ or is_secret(kind):
        return "and secrets are never stored; give it to Runtime(resources=)"
    if hasattr(kind, "columns") or hasattr(kind, "shape") or hasattr(kind, "tolist"):
        plain = '`.to_dict("records")`' if hasattr(kind, "iterrows") else "`.tolist()`"
        return (
            f"a table or an array; hand on its rows as a list, as {plain} gives them, or write it "
            "to a file and hand on the path"
        )
    if hasattr(kind, "__next__") or kind.__name__.startswith("dict_"):
        return "which cannot be stored; hand on `list()` of it"
    return (
        "which cannot be stored; use plain data or a dataclass, and give live objects to "
        "Runtime(resources=)"
    )


def written_dict(keys: Column, members: Column) -> object:
    if are_plain(keys):
        return dict(zip(keys, members, strict=True))
    return {DICT: list(zip(map(Value, _distinct(keys)), members, strict=True))}


def written_set(members: Column) -> list[Value]:
    return list(map(Value, sorted(_distinct(members))))


def _distinct(keys: Iterable[object]) -> list[bytes]:
    """Keys and set members must still be hashable and distinct when they come back."""
    texts = list(map(to_json, keys))
    try:
        if len(decode(b'{"$set":[%b]}' % b",".join(texts))) == len(texts):
            return texts
    except TypeError:
        pass
    raise Refused("has keys or members that would not come back as such; use plain ones")
