"""What goes into one call of a step, and what comes out of it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from operator import is_
from types import ModuleType
from typing import Any

from taskloom.events.errors import BadValue
from taskloom.events.values import spares
from taskloom.events.values.columns import Column, kinds_of
from taskloom.events.values.decoding import Note, as_data, read_table, restore
from taskloom.events.values.form import (
    RECORDS,
    Named,
    Subclassed,
    Value,
    from_json,
    has_names,
    has_tags,
)
from taskloom.events.values.scalars import LEAVES
from taskloom.events.values.tables import Table
from taskloom.events.values.writing.encoding import encode


def load(value: Value, annotation: Any, note: Note | None = None) -> Any:
    """Raises BadValue. `note` is told of each record that is given as its data."""
    stored, with_tags, with_names = _read(value)
    if annotation is Any:
        stored = stored.records() if type(stored) is Table else stored
        return as_data(stored, note) if with_names else stored
    if annotation is type(stored) and not with_names:
        return stored
    convert = _conversion().convert
    return convert(stored, annotation, note, with_tags=with_tags, with_names=with_names)


def _read(value: Value) -> tuple[Any, bool, bool]:
    """With whether it had tags, and whether it has a `Named`. A whole `Table` is left as one."""
    if (spare := spares.take(value)) is not None:
        return spare, type(spare) is Table, type(spare) is Table
    text = bytes(value)
    parsed = from_json(text)
    if not has_tags(text) or type(parsed) in LEAVES:
        return parsed, False, False
    if type(parsed) is dict and parsed.keys() == {RECORDS}:
        return read_table(*parsed[RECORDS]), True, True
    return restore(parsed), True, has_names(text)


def is_record(annotation: Any) -> bool:
    """Whether it asks for a class with fields."""
    return bool(_conversion().is_record(annotation))


@cache
def _conversion() -> ModuleType:
    """Half of this package is imported only by a program that has something to convert."""
    from taskloom.events.values.reading import conversion

    return conversion


class Handover:
    """A record that the step got as its data, and hands on unchanged, keeps its class.

    A copy of that data may be meant as the record or as a dict, so it is stored as equal to its
    data, and the next annotation decides. Both methods raise BadValue.
    """

    def __init__(self) -> None:
        # By the identity of the data, which is kept so that no other object takes that over
        self._given: dict[int, tuple[object, Named]] = {}
        self._copies: _Copies | None = None

    def load(self, value: Value, annotation: Any) -> Any:
        return load(value, annotation, self._note)

    def encode(self, result: object, label: str) -> Value:
        return encode(result, label, self._recall if self._given else None, with_spare=True)

    def _note(self, data: object, stored: Named) -> None:
        if not _is_interned(data):
            self._given[id(data)] = data, stored

    def _recall(self, column: Column) -> Column:
        if self._given.keys().isdisjoint(map(id, column)) and dict not in kinds_of(column):
            return column
        recalled = list(map(self._origin, column))
        return column if all(map(is_, recalled, column)) else recalled

    def _origin(self, value: object) -> object:
        if given := self._given.get(id(value)):
            return given[1] if self._is_same(*given) else value
        if type(value) is dict:
            self._copies = self._copies or _Copies(stored for _, stored in self._given.values())
            if (stored := self._copies.original(value)) and self._is_same(value, stored):
                return Subclassed(stored.name, stored.data, stored.state)
        return value

    def _is_same(self, now: Any, before: Any) -> bool:
        """Scalars were not copied, so as a rule those that are the same are identical."""
        if isinstance(before, Named):
            given = self._given.get(id(now))
            swapped = given and type(now) is dict and given[1].name != before.name
            while isinstance(before, Named):
                before = before.data
            if swapped and given and given[1].data is not before:
                return False
        kind = type(before)
        if kind in LEAVES:
            return now is before or (type(now) is kind and encode(now) == encode(before))
        if not isinstance(now, kind) or len(now) != len(before):
            return False
        if kind is set or kind is frozenset:
            return bool(now == as_data(before))
        if kind is not dict:
            return all(map(self._is_same, now, before))
        if now.keys() == before.keys():
            if all(map(is_, now.values(), before.values())) and all(map(is_, now, before)):
                return True
            return all(self._is_same(now[key], member) for key, member in before.items())
        return all(map(self._is_same, now.items(), before.items()))


class _Copies:
    """Finds the record whose data a dict is equal to."""

    def __init__(self, records: Iterable[Named]) -> None:
        self._by_keys: dict[frozenset[object], list[Named]] = defaultdict(list)
        self._by_data: dict[bytes, list[Named]] = defaultdict(list)
        for stored in records:
            if type(stored.data) is dict and stored.data:
                self._by_keys[frozenset(stored.data)].append(stored)

    def original(self, copy: dict[Any, Any]) -> Named | None:
        """None also if it could be of several."""
        keys = frozenset(copy)
        if keys not in self._by_keys:
            return None
        while self._by_keys[keys]:
            stored = self._by_keys[keys].pop()
            alike = self._by_data[_written(as_data(stored))]
            if not alike or (len(alike) == 1 and encode(alike[0]) != encode(stored)):
                alike.append(stored)
        alike = self._by_data.get(_written(copy), [])
        return alike[0] if len(alike) == 1 else None


def _written(entries: dict[Any, Any]) -> bytes:
    """In whichever order its keys are. One that is refused is refused again in its place."""
    try:
        return bytes(encode(dict(sorted(entries.items(), key=lambda entry: repr(entry[0])))))
    except BadValue:
        return b""


def _is_interned(data: Any) -> bool:
    """Python has only one of each of these, so its identity does not say where it came from."""
    if isinstance(data, str | bytes):
        return len(data) < 2
    return (
        data is None
        or (type(data) is tuple and not data)
        or (isinstance(data, int) and -5 <= data <= 256)
    )
