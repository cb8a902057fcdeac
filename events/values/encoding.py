"""Writing a value.

msgspec writes the JSON, but would silently flatten tuples, NaN, number keys, dates and more. So the
value is first gone over a column at a time, and whatever needs a tag is replaced in a copy. Plain
data comes through that as the same object.
"""

from collections import deque
from collections.abc import Callable
from datetime import datetime
from enum import Enum
from itertools import repeat
from math import isfinite
from operator import attrgetter, is_
from typing import Any, cast

from taskloom.events.values import form
from taskloom.events.values.budget import Budget, Suspicious
from taskloom.events.values.columns import (
    MANY,
    Column,
    by_group,
    flattened,
    have_same_keys,
    kinds_of,
    picked,
    put,
    regrouped,
)
from taskloom.events.values.form import MAX_BYTES, Named, Value, are_plain, tagged, to_json
from taskloom.events.values.keys import written_dict, written_set
from taskloom.events.values.layouts import layout_of
from taskloom.events.values.layouts.base import State
from taskloom.events.values.scalars import LONG_INT_BITS, SCALARS, is_unicode
from taskloom.events.values.storable import (
    CONTAINERS,
    TOO_LARGE,
    Inspection,
    Refused,
    stand_ins,
    take_apart,
)
from taskloom.events.values.tables import ColumnType, is_text

Recall = Callable[[Column], Column]
Types = dict[str, ColumnType]


def encode(value: object, label: str = "value", recall: Recall | None = None) -> Value:
    """Raises BadValue, which names the place in the value, starting from `label`.

    `recall` may put a `Named` in the place of data that came from one.
    """
    if recall is None and _is_small(value):
        return Value(to_json(value))
    try:
        try:
            text = _write(value, recall, inspected=False)
        except Suspicious:
            Inspection().measure(value)
            text = _write(value, recall, inspected=True)
    except Refused as refused:
        raise _located(value, refused).at(label) from None
    except RecursionError:
        too_deep = Refused("is nested too deep for Python's stack; store a flatter value")
        raise _located(value, too_deep).at(label) from None
    if len(text) > MAX_BYTES:
        raise Refused(TOO_LARGE).at(label)
    return Value(text)


def _write(value: object, recall: Recall | None, *, inspected: bool) -> bytes:
    try:
        return to_json(*_Encoder(Budget(inspected=inspected), recall, False).column([value]))
    except (UnicodeEncodeError, TypeError):
        return to_json(*_Encoder(Budget(inspected=inspected), recall, True).column([value]))


def _is_small(value: Any) -> bool:
    """What most steps return, and msgspec writes exactly."""
    kind = type(value)
    if kind is list and len(value) < MANY:
        return all(map(_is_simple, value))
    if kind is dict and len(value) < MANY:
        return all(map(_is_simple, [*value, *value.values()])) and are_plain(value)
    return _is_simple(value)


def _is_simple(value: Any) -> bool:
    kind = type(value)
    if kind is str:
        return len(value) < 200 and str.isascii(value)
    return value is None or kind is bool or ((kind is int or kind is float) and abs(value) < 1e18)


def _located(value: object, refused: Refused) -> Refused:
    """A column does not know where its values came from."""
    try:
        if not refused.place:
            Inspection().measure(value)
    except Refused as located:
        return located
    return refused


class _Encoder:
    """Each method takes a column, and gives what msgspec is to write for each of its values.

    Unless it is `careful`, it leaves to msgspec to notice a lone surrogate or an odd key.
    """

    __slots__ = ("_budget", "_careful", "_recall")

    def __init__(self, budget: Budget, recall: Recall | None, careful: bool) -> None:
        self._budget = budget
        self._recall = recall
        self._careful = careful

    def column(self, column: Column) -> Column:
        if self._recall:
            column = self._recall(column)
        kinds = kinds_of(column)
        if len(kinds) == 1:
            return self._alike(column, *kinds)
        if len(column) < MANY:
            written = [v if _is_simple(v) else self._alike([v], type(v))[0] for v in column]
            return column if all(map(is_, written, column)) else written
        if kinds <= {str, type(None)} and not self._careful:  # the usual mixed column
            self._budget.spend(sum(map(len, filter(None, column))))
            return column
        return by_group(column, map(type, column), self._alike)

    def _alike(self, column: Column, kind: type) -> Column:
        if kind is str:
            self._budget.spend(sum(map(len, column)))
            return _tag_unless(is_unicode, column, str) if self._careful else column
        if kind is int:
            bits = max(map(int.bit_length, column))
            self._budget.spend(bits // 4 * len(column))
            if bits < LONG_INT_BITS:
                return column
            return _tag_unless(lambda number: number.bit_length() < LONG_INT_BITS, column, int)
        if kind is float:
            return column if isfinite(sum(column)) else _tag_unless(isfinite, column, float)
        if kind is bool or kind is type(None):
            return column
        if kind is dict:
            return self._dicts(column)
        if kind is list:
            return self._lists(column)
        if kind in SCALARS:
            return self._scalars(column, kind)
        if kind in form.COLLECTIONS or kind is deque:
            return self._collections(column, kind)
        if layout_of(kind):  # a `Named` is a Struct
            return self._instances(column, kind)
        return self.column(stand_ins(column, kind))

    def _scalars(self, column: Column, kind: type) -> Column:
        self._budget.spend_on(column, kind)
        tag, write, _ = SCALARS[kind]
        if len(column) < MANY or not is_text(column, kind):
            return tagged(tag, map(write, column))
        return tagged(tag, zip(column, repeat(None), repeat(0)) if kind is datetime else column)

    def _lists(self, lists: Column) -> Column:
        """One that holds many records of one class is written as a table."""
        lengths = list(map(len, lists))
        self._budget.enter(lists, sum(lengths))
        if max(lengths) < MANY:
            written = self._members_of(lists)
        else:
            written = by_group(
                lists,
                [length >= MANY for length in lengths],
                lambda alike, long: self._long_lists(alike) if long else self._members_of(alike),
            )
        self._budget.depth -= 1
        return written

    def _long_lists(self, lists: Column) -> Column:
        written = []
        for members in lists:
            members = self._recall(members) if self._recall else members
            kind: type = type(members[0])
            if layout_of(kind) and len(kinds_of(members)) == 1:
                written.append(self._instances(members, kind, as_table=True))
            else:
                written.append(self.column(members))
        return lists if all(map(is_, written, lists)) else written

    def _members_of(self, containers: Column) -> Column:
        members = flattened(containers)
        written = self.column(members)
        return containers if written is members else regrouped(written, map(len, containers))

    def _collections(self, column: Column, kind: type) -> Column:
        self._budget.enter(column, sum(map(len, column)))
        written = self._members_of(column)
        self._budget.depth -= 1
        if kind is deque:
            limits = map(attrgetter("maxlen"), column)
            return tagged(form.DEQUE, zip(map(list, written), limits, strict=True))
        if kind is not tuple:
            written = list(map(written_set, written))
        return tagged(form.COLLECTIONS[kind], written)

    def _dicts(self, rows: Column, types: Types | None = None) -> Column:
        """Given `types`, it leaves bare the columns that can be, and notes them there."""
        lengths = list(map(len, rows))
        self._budget.enter(rows, sum(lengths))
        if len(rows) < MANY or self._careful:
            written = self._entries(rows)
        else:  # rows with as many keys have the same ones, as a rule
            written = by_group(rows, lengths, lambda alike, _: self._rows(alike, types))
        self._budget.depth -= 1
        return written

    def _rows(self, rows: Column, types: Types | None) -> Column:
        columns = picked(rows) if len(rows) >= MANY and are_plain(rows[0]) else None
        if columns is None:
            return self._entries(rows)
        self._budget.spend(sum(map(len, columns)) * len(rows))
        copies = rows
        for key, column in columns.items():
            if types is not None and (bare := self._bare(column)):
                types[key], written = bare
            else:
                written = self.column(column)
            if written is not column:
                copies = list(map(dict.copy, rows)) if copies is rows else copies
                put(copies, key, written)
        return copies

    def _bare(self, column: Column) -> tuple[ColumnType, Column] | None:
        if type(column[0]) in (str, int, float, bool, list, dict):
            return None
        present = [value for value in column if value is not None]
        kind, *others = kinds_of(present) or {object}
        if not others and is_text(present, kind):
            self._budget.spend_on(present, kind)
            return kind.__name__, column
        if others or not issubclass(kind, Enum | Named):
            return None
        members = dict(zip(map(id, present), present, strict=True))
        names, data, states, tag = take_apart(list(members.values()), kind)
        if len(set(names)) > 1 or any(states) or not kinds_of(data) <= {str, int}:
            return None
        bare = list(map(dict(zip(members, data, strict=True)).get, map(id, column)))
        return ([tag, names[0]], bare) if all(map(_is_simple, data)) else None

    def _entries(self, dicts: Column) -> Column:
        keys, members = flattened(dicts), flattened(map(dict.values, dicts))
        written_keys, written = self.column(keys), self.column(members)
        if written_keys is keys and written is members and all(map(are_plain, dicts)):
            return dicts
        lengths = list(map(len, dicts))
        rows = zip(regrouped(written_keys, lengths), regrouped(written, lengths), strict=True)
        return [written_dict(*row) for row in rows]

    def _instances(self, column: Column, kind: type, *, as_table: bool = False) -> Column:
        """With `as_table`, the result may be one object that stands for the whole list."""
        names, data, states, tag = take_apart(column, kind)
        # What a step has put into a record stays what it was there.
        depth, recall, self._recall = self._budget.depth, self._recall, None
        self._budget.enter(column, len(column))
        self._budget.spend(len(names[0]) * len(names))
        kinds = kinds_of(data)
        if kinds <= CONTAINERS:  # the record and its data are one level
            self._budget.depth = depth
        written: Any
        if as_table and tag == form.RECORD and kinds == {dict} and _is_table(names, data, states):
            types: Types = {}
            rows = self._dicts(data, types)
            written = {form.RECORDS: (names[0], rows, *self.column(states[:1]), types)}
        elif any(states):
            parts = zip(names, self.column(data), self.column(states), strict=True)
            written = tagged(tag, [each if each[2] else each[:2] for each in parts])
        else:
            written = tagged(tag, zip(names, self.column(data), strict=True))
        self._budget.depth, self._recall = depth, recall
        return cast("Column", written)


def _is_table(names: list[str], rows: Column, states: list[State]) -> bool:
    keys = rows[0]
    return (
        names.count(names[0]) == len(names)
        and all(map(is_, states, repeat(states[0])))
        and are_plain(keys)
        and all(map(is_unicode, keys))
        and have_same_keys(rows)
    )


def _tag_unless(is_plain: Callable[[Any], bool], column: Column, kind: type) -> Column:
    if all(map(is_plain, column)):
        return column
    tag, write, _ = SCALARS[kind]
    return [value if is_plain(value) else {tag: write(value)} for value in column]
