"""What goes into one call of a step, and what comes out of it."""

from functools import cache
from operator import is_
from types import ModuleType
from typing import Any

from taskloom.events.values.columns import Column
from taskloom.events.values.decoding import Note, as_data, restore
from taskloom.events.values.form import Named, Value, from_json, has_names, has_tags
from taskloom.events.values.scalars import LEAVES
from taskloom.events.values.writing.encoding import encode


def load(value: Value, annotation: Any, note: Note | None = None) -> Any:
    """Raises BadValue. `note` is told of each record that is given as its data."""
    text = bytes(value)
    stored, with_names = from_json(text), False
    if has_tags(text) and type(stored) not in LEAVES:
        stored, with_names = restore(stored), has_names(text)
    if not with_names and (annotation is Any or annotation is type(stored)):
        return stored
    return _conversion().convert(stored, annotation, note, with_names=with_names)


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

    Both methods raise BadValue.
    """

    def __init__(self) -> None:
        # By the identity of the data, which is kept so that no other object takes that over
        self._given: dict[int, tuple[object, Named]] = {}

    def load(self, value: Value, annotation: Any) -> Any:
        return load(value, annotation, self._note)

    def encode(self, result: object, label: str) -> Value:
        return encode(result, label, self._recall if self._given else None)

    def _note(self, data: object, stored: Named) -> None:
        if not _is_interned(data):
            self._given[id(data)] = data, stored

    def _recall(self, column: Column) -> Column:
        if self._given.keys().isdisjoint(map(id, column)):
            return column
        return [
            given[1] if (given := self._given.get(id(value))) and self._is_same(*given) else value
            for value in column
        ]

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


def _is_interned(data: Any) -> bool:
    """Python has only one of each of these, so its identity does not say where it came from."""
    if isinstance(data, str | bytes):
        return len(data) < 2
    return (
        data is None
        or (type(data) is tuple and not data)
        or (isinstance(data, int) and -5 <= data <= 256)
    )
