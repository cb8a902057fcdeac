"""Writing a value.

msgspec writes the JSON, but would silently flatten tuples, NaN, number keys, dates and more. So the
value is first gone over a column at a time, and whatever needs a tag is replaced in a copy. Plain
data comes through that as the same object.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cache
from itertools import repeat
from operator import attrgetter, is_
from typing import Any, cast

import msgspec

from taskloom.events.values import form
from taskloom.events.values.columns import (
    MANY,
    Column,
    by_group,
    columns_of,
    flattened,
    have_same_keys,
    kinds_of,
    put,
    regrouped,
)
from taskloom.events.values.decoding import decode
from taskloom.events.values.form import MAX_BYTES, MAX_DEPTH, Value, to_json
from taskloom.events.values.layouts import layout_of
from taskloom.events.values.layouts.base import State
from taskloom.events.values.scalars import LONG_INT_BITS, SCALARS, SIZES, TEXT_COLUMNS, is_unicode
from taskloom.events.values.storable import (
    CONTAINERS,
    TOO_LARGE,
    Inspection,
    Refused,
    stand_ins,
    take_apart,
)

Recall = Callable[[Column], Column]

# Beyond this many members, a part that is there twice may be there 2 ** 90 times.
_MEMBERS_ON_TRUST = 200_000
_NONE = type(None)


def encode(value: object, label: str = "value", recall: Recall | None = None) -> Value:
    """Raises BadValue, which names the place in the value, starting from `label`.

    `recall` may put a `Named` in the place of data that came from one.
    """
    if value is None:
        return form.NULL
    if recall is None and _is_small(value):
        return Value(to_json(value))
    try:
        try:
            text = _Encoder(value, recall, careful=False).write()
        except (UnicodeEncodeError, TypeError):
            text = _Encoder(value, recall, careful=True).write()
    except Refused as refused:
        raise _located(value, refused).at(label) from None
    if len(text) > MAX_BYTES:
        raise Refused(TOO_LARGE).at(label)
    return Value(text)


def _is_small(value: Any) -> bool:
    """What most steps return, and msgspec writes exactly."""
    kind = type(value)
    if kind is str:
        return len(value) < 1_000 and bool(value.isascii())
    return kind is bool or (kind is int and abs(value) < 2**63)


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

    __slots__ = ("_careful", "_depth", "_members", "_recall", "_seen", "_size", "_whole")

    def __init__(self, whole: object, recall: Recall | None, *, careful: bool) -> None:
        self._whole = whole
        self._recall = recall
        self._careful = careful
        self._depth = self._members = self._size = 0
        self._seen: set[int] | None = set()  # None once the whole has been inspected

    def write(self) -> bytes:
        return to_json(self._column([self._whole])[0])

    def _column(self, column: Column) -> Column:
        if self._recall:
            column = self._recall(column)
        kinds = kinds_of(column)
        if len(kinds) == 1:
            return self._alike(column, *kinds)
        if len(column) >= MANY:
            return by_group(column, map(type, column), self._alike)
        written = [self._alike([value], type(value))[0] for value in column]
        return column if all(map(is_, written, column)) else written

    def _alike(self, column: Column, kind: type) -> Column:
        if kind is str:
            self._grow(sum(map(len, column)))
            return _tag_unless(is_unicode, column, str) if self._careful else column
        if kind is int:
            bits = max(map(int.bit_length, column))
            self._grow(bits // 4 * len(column))
            if bits < LONG_INT_BITS:
                return column
            return _tag_unless(lambda number: number.bit_length() < LONG_INT_BITS, column, int)
        if kind is float:
            return (
                column if math.isfinite(sum(column)) else _tag_unless(math.isfinite, column, kind)
            )
        if kind is bool or kind is _NONE:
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
        return self._column(stand_ins(column, kind))

    def _scalars(self, column: Column, kind: type) -> Column:
        self._measure(column, kind)
        tag, write, _ = SCALARS[kind]
        if len(column) < MANY or not _is_text(column, kind):
            return _tagged(tag, map(write, column))
        return _tagged(tag, zip(column, repeat(None), repeat(0)) if kind is datetime else column)

    def _lists(self, lists: Column) -> Column:
        """One that holds many records of one class is written as a table."""
        lengths = list(map(len, lists))
        self._enter(lists, sum(lengths))
        if max(lengths) < MANY:
            written = self._members_of(lists, lengths)
        elif len(lists) == 1:
            written = self._long_lists(lists)
        else:
            written = by_group(
                lists,
                (length >= MANY for length in lengths),
                lambda alike, long: self._long_lists(alike) if long else self._members_of(alike),
            )
        self._depth -= 1
        return written

    def _long_lists(self, lists: Column) -> Column:
        written = []
        for members in lists:
            members = self._recall(members) if self._recall else members
            kind: type = type(members[0])
            if layout_of(kind) and len(kinds_of(members)) == 1:
                written.append(self._instances(members, kind, as_table=True))
            else:
                written.append(self._column(members))
        return lists if all(map(is_, written, lists)) else written

    def _members_of(self, containers: Column, lengths: list[int] | None = None) -> Column:
        members = flattened(containers)
        written = self._column(members)
        if written is members:
            return containers
        return regrouped(written, lengths or map(len, containers))

    def _collections(self, column: Column, kind: type) -> Column:
        self._enter(column, sum(map(len, column)))
        written = self._members_of(column)
        self._depth -= 1
        if kind is deque:
            limits = map(attrgetter("maxlen"), column)
            return _tagged(form.DEQUE, zip(map(list, written), limits, strict=True))
        if kind is not tuple:
            written = [list(map(Value, sorted(_distinct(members)))) for members in written]
        return _tagged(form.COLLECTIONS[kind], written)

    def _dicts(self, rows: Column, types: dict[str, str] | None = None) -> Column:
        """Given `types`, it leaves columns that can be bare text as they are, and notes them."""
        self._enter(rows, sum(map(len, rows)))
        keys = rows[0] if len(rows) >= MANY and not self._careful else None
        columns = columns_of(rows) if keys and _are_plain(keys) else None
        written = self._rows(rows, columns, types) if columns else self._entries(rows)
        self._depth -= 1
        return written

    def _rows(
        self, rows: Column, columns: dict[str, Column], types: dict[str, str] | None
    ) -> Column:
        self._grow(sum(map(len, columns)) * len(rows))
        copies = rows
        for key, column in columns.items():
            if types is not None and (kind := self._text_kind(column)):
                types[key] = kind.__name__
            elif (written := self._column(column)) is not column:
                copies = list(map(dict.copy, rows)) if copies is rows else copies
                put(copies, key, written)
        return copies

    def _text_kind(self, column: Column) -> type | None:
        present = column if column[0] is not None else [v for v in column if v is not None]
        if not present or (kind := type(present[0])).__name__ not in TEXT_COLUMNS:
            return None
        kinds = kinds_of(present)
        present = [value for value in present if value is not None] if _NONE in kinds else present
        if kinds - {_NONE} != {kind} or not _is_text(present, kind):
            return None
        self._measure(present, kind)
        return kind

    def _entries(self, dicts: Column) -> Column:
        keys, members = flattened(dicts), flattened(map(dict.values, dicts))
        written_keys, written = self._column(keys), self._column(members)
        if written_keys is keys and written is members and all(map(_are_plain, dicts)):
            return dicts
        lengths = list(map(len, dicts))
        rows = zip(regrouped(written_keys, lengths), regrouped(written, lengths), strict=True)
        return [_object(*row) for row in rows]

    def _instances(self, column: Column, kind: type, *, as_table: bool = False) -> Column:
        """With `as_table`, the result may be one object that stands for the whole list."""
        names, data, states, tag = take_apart(column, kind)
        # What a step has put into a record stays what it was there.
        depth, recall, self._recall = self._depth, self._recall, None
        self._enter(column, len(column))
        self._grow(len(names[0]) * len(names))
        kinds = kinds_of(data)
        if kinds <= CONTAINERS:  # the record and its data are one level
            self._depth = depth
        written: Any
        if (
            as_table
            and tag == form.RECORD
            and kinds == {dict}
            and _are_uniform(names, data, states)
        ):
            types: dict[str, str] = {}
            rows = self._dicts(data, types)
            written = {form.RECORDS: (names[0], rows, *self._column(states[:1]), types)}
        elif any(states):
            parts = zip(names, self._column(data), self._column(states), strict=True)
            written = _tagged(tag, [each if each[2] else each[:2] for each in parts])
        else:
            written = _tagged(tag, zip(names, self._column(data), strict=True))
        self._depth, self._recall = depth, recall
        return cast("Column", written)

    def _measure(self, column: Column, kind: type) -> None:
        if kind in SIZES:
            self._grow(sum(map(SIZES[kind], column)))

    def _enter(self, containers: Column, members: int) -> None:
        self._depth += 1
        self._members += members
        self._grow(2 * members)
        if self._depth > MAX_DEPTH:
            self._inspect()
        elif self._members > _MEMBERS_ON_TRUST and self._seen is not None:
            expected = len(self._seen) + len(containers)
            self._seen.update(map(id, containers))
            if len(self._seen) < expected:
                self._inspect()

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > MAX_BYTES:
            self._inspect()

    def _inspect(self) -> None:
        """What a column shows is only a suspicion."""
        if self._seen is not None:
            self._seen = None
            Inspection().measure(self._whole)


def _are_plain(keys: Any) -> bool:
    """Whether a JSON object with these keys stands for itself."""
    if not {str}.issuperset(map(type, keys)):
        return False
    return len(keys) != 1 or not next(iter(keys)).startswith("$")


def _are_uniform(names: list[str], rows: Column, states: list[State]) -> bool:
    keys = rows[0]
    return (
        names.count(names[0]) == len(names)
        and all(map(is_, states, repeat(states[0])))
        and _are_plain(keys)
        and all(map(is_unicode, keys))
        and have_same_keys(rows)
    )


def _is_text(column: Column, kind: type) -> bool:
    """Whether msgspec's own text for these loses nothing."""
    if kind is datetime:
        zones = map(attrgetter("tzinfo"), column)
        in_utc = {id(None), id(UTC)}.issuperset(map(id, zones))
        return in_utc and not any(map(attrgetter("fold"), column))
    return kind in SCALARS and kind.__name__ in TEXT_COLUMNS


def _object(keys: Column, members: Column) -> object:
    if _are_plain(keys):
        return dict(zip(keys, members, strict=True))
    return {form.DICT: list(zip(map(Value, _distinct(keys)), members, strict=True))}


def _distinct(keys: Iterable[object]) -> list[bytes]:
    """Keys and set members, which must still be hashable and distinct when they come back."""
    texts = list(map(to_json, keys))
    try:
        if len(decode(b'{"$set":[%b]}' % b",".join(texts))) == len(texts):
            return texts
    except TypeError:
        pass
    raise Refused("has keys or members that would not come back as such; use plain ones")


def _tag_unless(is_plain: Callable[[Any], bool], column: Column, kind: type) -> Column:
    if all(map(is_plain, column)):
        return column
    tag, write, _ = SCALARS[kind]
    return [value if is_plain(value) else {tag: write(value)} for value in column]


def _tagged(tag: str, contents: Iterable[object]) -> Column:
    return list(map(_wrapper(tag), contents))


@cache
def _wrapper(tag: str) -> Callable[[object], object]:
    """A Struct is made and written in half the time of a dict."""
    return msgspec.defstruct("Tagged", ["content"], rename={"content": tag}, gc=False)
