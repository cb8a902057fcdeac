"""Reading a stored value, without any user's class."""

from collections import deque
from collections.abc import Callable, Mapping
from itertools import repeat
from typing import Any

from taskloom.events.values import form
from taskloom.events.values.columns import kinds_of, put
from taskloom.events.values.form import FrozenDict, Named, Subclassed, Value
from taskloom.events.values.scalars import LEAVES, SCALARS
from taskloom.events.values.tables import ColumnType, read_column

Note = Callable[[object, Named], None]


def decode(value: Value | bytes) -> Any:
    """As plain data: a record is its data."""
    text = bytes(value)
    return as_data(read(text)) if form.has_names(text) else read(text)


def decode_all(variables: Mapping[str, Value]) -> dict[str, Any]:
    return {name: decode(value) for name, value in variables.items()}


def read(value: Value | bytes) -> Any:
    """With a `Named` for each record."""
    parsed = form.from_json(value)
    return restore(parsed) if type(parsed) in _NESTED and form.has_tags(bytes(value)) else parsed


def as_data(value: Any, note: Note | None = None, *, hashable: bool = False) -> Any:
    """A copy with each `Named` replaced by its data. `note` is told of every such pair."""
    kind = type(value)
    if kind in LEAVES:
        return value
    if isinstance(value, Named):
        data = as_data(value.data, note, hashable=hashable)
        if note:
            note(data, value)
        return data
    if kind is dict:
        if LEAVES.issuperset(map(type, value.values())) and LEAVES.issuperset(map(type, value)):
            copy = value.copy()
        else:
            copy = {
                as_data(key, note, hashable=True): as_data(member, note, hashable=hashable)
                for key, member in value.items()
            }
        return FrozenDict(copy) if hashable else copy
    inner = hashable or kind is set or kind is frozenset
    members = [as_data(member, note, hashable=inner) for member in value]
    return like(value, members)


def like(collection: Any, members: list[Any]) -> Any:
    """A collection of the same kind, with other members."""
    kind = type(collection)
    if kind is deque:
        return deque(members, collection.maxlen)
    return members if kind is list else kind(members)


def restore(parsed: Any) -> Any:
    """Replaces the tags in a parsed list or dict, in place."""
    if type(parsed) is list:
        for place, member in enumerate(parsed):
            if type(member) in _NESTED:
                parsed[place] = restore(member)
        return parsed
    if len(parsed) == 1:
        [(tag, content)] = parsed.items()
        if reader := _TAGS.get(tag):
            return reader(content)
    for key, member in parsed.items():
        if type(member) in _NESTED:
            parsed[key] = restore(member)
    return parsed


def _record(name: str, data: Any, state: Any = None, types: Any = None) -> Named:
    """One that was a row of a table has the table's types."""
    for key, kind in types.items() if types else ():
        [data[key]] = read_column([data[key]], kind)
    return Named(name, restore(data) if type(data) in _NESTED else data, state and restore(state))


def _table(name: str, rows: list[Any], state: Any, types: dict[str, ColumnType]) -> list[Named]:
    for key in rows[0]:
        column = [row[key] for row in rows]
        if key in types:
            put(rows, key, read_column(column, types[key]))
        elif not _NESTED.isdisjoint(kinds_of(column)):
            put(rows, key, restore(column))
    return list(map(Named, repeat(name), rows, repeat(state and restore(state))))


_NESTED = frozenset([list, dict])
_TAGS: dict[str, Callable[[Any], object]] = {
    **{scalar.tag: scalar.read for scalar in SCALARS.values()},
    "$tuple": lambda members: tuple(restore(members)),
    "$set": lambda members: set(restore(members)),
    "$frozenset": lambda members: frozenset(restore(members)),
    form.DICT: lambda pairs: dict(restore(pairs)),
    form.DEQUE: lambda parts: deque(*restore(parts)),
    form.RECORD: lambda parts: _record(*parts),
    form.SUBCLASS: lambda parts: Subclassed(*restore(parts)),
    form.RECORDS: lambda parts: _table(*parts),
}
