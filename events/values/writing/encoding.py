"""Writing a value.

msgspec writes the JSON, but would silently flatten tuples, NaN, number keys, dates and more. So the
value is first gone over a column at a time, and whatever needs a tag is replaced in a copy. Plain
data comes through that as the same object.
"""

from collections import deque
from collections.abc import Callable
from datetime import datetime
from enum import Enum
from itertools import compress, repeat
from math import isfinite
from operator import attrgetter, eq, is_
from types import NoneType
from typing import Any

from msgspec import UnsetType

from taskloom.events.values import form, spares
from taskloom.events.values.columns import (
    MANY,
    Column,
    by_group,
    flattened,
    kinds_of,
    picked,
    put,
    regrouped,
)
from taskloom.events.values.form import (
    CONTAINERS,
    MAX_BYTES,
    Named,
    Value,
    are_plain,
    tagged,
    to_json,
)
from taskloom.events.values.layouts import layout_of
from taskloom.events.values.scalars import LEAVES, LONG_INT_BITS, SCALARS, is_unicode
from taskloom.events.values.tables import ColumnType, Table, is_text, read_column, rows_of
from taskloom.events.values.writing.limits import TOO_LARGE, Budget, Inspection, Suspicious
from taskloom.events.values.writing.small import are_simple, written_at_once
from taskloom.events.values.writing.storable import (
    Refused,
    as_table,
    stand_ins,
    take_apart,
    written_dict,
    written_set,
)

Recall = Callable[[Column], Column]


def encode(
    value: object, label: str = "value", recall: Recall | None = None, *, with_spare: bool = False
) -> Value:
    """Raises BadValue, which names the place in the value, starting from `label`.

    `recall` may put a `Named` in the place of data that came from one. A spare is worth making
    for a value that this process is likely to load next.
    """
    if recall is None and (small := written_at_once(value)) and len(small) <= MAX_BYTES:
        return Value(small)
    try:
        try:
            written = _write(value, recall, with_spare, inspected=False)
        except Suspicious:
            Inspection().measure(value)
            written = _write(value, recall, with_spare, inspected=True)
    except Refused as refused:
        raise _located(value, refused).at(label) from None
    except RecursionError:
        too_deep = Refused("is nested too deep for Python's stack; store a flatter value")
        raise _located(value, too_deep).at(label) from None
    if len(written) > MAX_BYTES:
        raise Refused(TOO_LARGE).at(label)
    return written


def _write(value: object, recall: Recall | None, with_spare: bool, *, inspected: bool) -> Value:
    try:
        return _Encoder(Budget(inspected=inspected), recall, False).write(value, with_spare)
    except (UnicodeEncodeError, TypeError):
        return _Encoder(Budget(inspected=inspected), recall, True).write(value, with_spare)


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

    __slots__ = ("_budget", "_careful", "_flat_table", "_recall")

    def __init__(self, budget: Budget, recall: Recall | None, careful: bool) -> None:
        self._budget = budget
        self._recall = recall
        self._careful = careful
        self._flat_table: tuple[object, Table] | None = None  # the latest, as written and as read

    def write(self, value: object, with_spare: bool) -> Value:
        [written], spare = self.column([value]), None
        if with_spare and self._budget.size in spares.SIZES:
            if written is value:
                written = spare = spares.copy_of(value)
            elif self._flat_table and self._flat_table[0] is written:
                spare = self._flat_table[1]
        stored = Value(to_json(written))
        if spare is not None:
            spares.keep(stored, spare)
        return stored

    def column(self, column: Column, kinds: set[type] | None = None) -> Column:
        """`kinds` are the types in it, if those are known and it has been recalled."""
        if kinds is None:
            column = self._recall(column) if self._recall else column
            kinds = kinds_of(column)
        if len(kinds) == 1:
            return self._alike(column, *kinds)
        if len(column) < MANY and not self._careful:
            written = [v if are_simple((v,)) else self._alike([v], type(v))[0] for v in column]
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
            kinds = kinds_of(members)
            table = self._table(members, *kinds) if len(kinds) == 1 else None
            written.append(table or self.column(members, kinds))
        return lists if all(map(is_, written, lists)) else written

    def _table(self, instances: Column, kind: type) -> object:
        """None unless they are records that make one."""
        if (table := as_table(instances, kind)) is None:
            return None
        name, columns, state = table
        kinds = {key: kinds_of(column) for key, column in columns.items()}
        if any(UnsetType in each for each in kinds.values()):
            return None
        recall, self._recall = self._recall, None
        self._budget.enter(instances, len(instances) * len(columns))
        self._budget.spend(sum(map(len, columns)) * len(instances))
        types: dict[str, ColumnType] = {}
        as_read: dict[str, Column] = {}  # the columns of scalars
        for key, column in columns.items():
            if bare := self._bare(column, kinds[key] - {NoneType}):
                types[key], columns[key] = bare
            else:
                columns[key] = self.column(column, kinds[key])
            if columns[key] is column and kinds[key] <= LEAVES:
                as_read[key] = column
            elif bare:  # an enum's values must be copies, as a step may get them as its data
                as_read[key] = read_column(form.from_json(to_json(columns[key])), types[key])
        self._budget.depth -= 1
        written = {form.RECORDS: (name, rows_of(columns), *self.column([state]), types)}
        if not state and len(as_read) == len(columns):
            self._flat_table = written, Table(name, as_read, None)
        self._recall = recall
        return written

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

    def _dicts(self, rows: Column) -> Column:
        members = sum(map(len, rows))
        self._budget.enter(rows, members)
        if len(rows) < MANY or self._careful:
            written = self._entries(rows)
        elif members == len(rows[0]) * len(rows) and (columns := picked(rows)) is not None:
            written = self._rows(rows, columns)
        elif len(set(keys := list(map(tuple, rows)))) * MANY <= len(rows):
            written = by_group(rows, keys, lambda alike, _: self._rows(alike, picked(alike)))
        else:
            written = self._entries(rows)
        self._budget.depth -= 1
        return written

    def _rows(self, rows: Column, columns: dict[Any, Column] | None) -> Column:
        if columns is None or not are_plain(columns):
            return self._entries(rows)
        self._budget.spend(sum(map(len, columns)) * len(rows))
        copies = rows
        for key, column in columns.items():
            if (written := self.column(column)) is not column:
                copies = list(map(dict.copy, rows)) if copies is rows else copies
                put(copies, key, written)
        return copies

    def _bare(self, column: Column, kinds: set[type]) -> tuple[ColumnType, Column] | None:
        if len(kinds) != 1 or kinds <= {str, int, float, bool, list, dict}:
            return None
        [kind], present = kinds, [value for value in column if value is not None]
        if is_text(present, kind):
            self._budget.spend_on(present, kind)
            return kind.__name__, column
        if not issubclass(kind, Enum | Named):
            return None
        members = dict(zip(map(id, present), present, strict=True))
        names, data, states, tag = take_apart(list(members.values()), kind)
        if len(set(names)) > 1 or any(states) or not kinds_of(data) <= {str, int}:
            return None
        bare = list(map(dict(zip(members, data, strict=True)).get, map(id, column)))
        is_exact = are_simple(data) and all(is_unicode(each) for each in data if type(each) is str)
        return ([tag, names[0]], bare) if is_exact else None

    def _entries(self, dicts: Column) -> Column:
        keys, members = flattened(dicts), flattened(map(dict.values, dicts))
        recalled = self._recall(keys) if self._recall else keys
        kinds = kinds_of(recalled)
        written_keys, written = self.column(recalled, kinds), self.column(members)
        lengths = list(map(len, dicts))
        if written_keys is keys and written is members and kinds <= {str}:
            lone = compress(dicts, map(eq, lengths, repeat(1))) if 1 in lengths else ()
            if not any(map(str.startswith, flattened(lone), repeat("$"))):
                return dicts
        rows = zip(regrouped(written_keys, lengths), regrouped(written, lengths), strict=True)
        return [written_dict(*row) for row in rows]

    def _instances(self, column: Column, kind: type) -> Column:
        names, data, states, tag = take_apart(column, kind)
        # What a step has put into a record stays what it was there.
        depth, recall, self._recall = self._budget.depth, self._recall, None
        self._budget.enter(column, len(column))
        self._budget.spend(len(names[0]) * len(names))
        if kinds_of(data) <= CONTAINERS:  # the record and its data are one level
            self._budget.depth = depth
        if any(states):
            parts = zip(names, self.column(data), self.column(states), strict=True)
            written = tagged(tag, [each if each[2] else each[:2] for each in parts])
        else:
            written = tagged(tag, zip(names, self.column(data), strict=True))
        self._budget.depth, self._recall = depth, recall
        return written


def _tag_unless(is_plain: Callable[[Any], bool], column: Column, kind: type) -> Column:
    if all(map(is_plain, column)):
        return column
    tag, write, _ = SCALARS[kind]
    return [value if is_plain(value) else {tag: write(value)} for value in column]
