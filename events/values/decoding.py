"""Reading a stored value, without any user's class."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

from taskloom.events.values import form
from taskloom.events.values.columns import MANY, Column, columns_of, kinds_of, put
from taskloom.events.values.form import FrozenDict, Named, Subclassed, Value
from taskloom.events.values.scalars import LEAVES, SCALARS
from taskloom.events.values.tables import ColumnType, Table, read_column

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
        if len(parsed) >= MANY and _restore_columns(parsed):
            return parsed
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


def _restore_columns(members: Column) -> bool:
    """A short cut for scalars, and for dicts with the same keys. False if they are neither."""
    kinds = kinds_of(members)
    if kinds != {dict} or (columns := columns_of(members)) is None:
        return _NESTED.isdisjoint(kinds)
    if len(columns) == 1 and (reader := _TAGS.get(*columns)):
        members[:] = map(reader, *columns.values())
        return True
    for key, column in columns.items():
        if not _NESTED.isdisjoint(kinds_of(column)):
            put(members, key, restore(column))
    return True


def _record(name: str, data: Any, state: Any = None, types: Any = None) -> Named:
    """One that was a row of a table has the table's types."""
    for key, kind in types.items() if types else ():
        [data[key]] = read_column([data[key]], kind)
    return Named(name, restore(data) if type(data) in _NESTED else data, state and restore(state))


def read_table(name: str, rows: list[Any], state: Any, types: dict[str, ColumnType]) -> Table:
    columns = {key: _read([row[key] for row in rows], types.get(key)) for key in rows[0]}
    return Table(name, columns, state and restore(state))


def _read(column: Column, kind: ColumnType | None) -> Column:
    return read_column(column, kind) if kind else restore(column)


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
    form.RECORDS: lambda parts: read_table(*parts).records(),
}
