"""A list of many records of one class is stored as a table, which says once what its rows share.

A column of one type is bare: its members have no tags. The table has its type, as the name of a
scalar's class, or as the tag and the name of an enum.
"""

from collections.abc import Callable, Collection
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import repeat
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias
from uuid import UUID

from taskloom.events.values.columns import Column, put
from taskloom.events.values.form import RECORD, Named, State, Subclassed, are_plain, struct_with

ColumnType: TypeAlias = str | list[str]

_MAX_COLUMNS = 500  # each set of names costs a class
_PARSERS: dict[type, Callable[[str], object]] = {
    date: date.fromisoformat,
    datetime: datetime.fromisoformat,
    Decimal: Decimal,
    UUID: UUID,
}
_BY_NAME = {kind.__name__: parse for kind, parse in _PARSERS.items()}


class Table(NamedTuple):
    """As it is read, with a `Named` for each record inside it."""

    name: str
    columns: dict[str, Column]
    state: State

    def records(self) -> list[Named]:
        blank = dict.fromkeys(self.columns)
        rows = [blank.copy() for _ in next(iter(self.columns.values()))]
        for key, column in self.columns.items():
            put(rows, key, column)
        return list(map(Named, repeat(self.name), rows, repeat(self.state)))


def are_column_names(keys: Collection[Any]) -> bool:
    """msgspec takes no name for a field that it would have to escape."""
    if len(keys) > _MAX_COLUMNS or not are_plain(keys):
        return False
    return all(key.isprintable() and '"' not in key and "\\" not in key for key in keys)


def rows_of(columns: dict[str, Column]) -> Column:
    """What msgspec writes as the rows."""
    return list(map(struct_with(*columns), *columns.values()))


def is_text(column: Column, kind: type) -> bool:
    """Whether msgspec's own text for these loses nothing."""
    if kind is not datetime:
        return kind in _PARSERS
    in_utc = {None, id(UTC)}.issuperset({at.tzinfo and id(at.tzinfo) for at in column})
    return in_utc and not any(map(attrgetter("fold"), column))


def read_column(column: Column, kind: ColumnType) -> list[Any]:
    if isinstance(kind, str):
        parse = _BY_NAME[kind]
        return [text and parse(text) for text in column]
    tag, name = kind
    make = Named if tag == RECORD else Subclassed
    members = {data: make(name, data) for data in set(column) - {None}}
    return list(map(members.get, column))
