"""When two stored values are equal: as Python has it, but `True` is not 1, and NaN is NaN."""

import hashlib
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from fractions import Fraction
from math import isfinite, nan
from typing import Any

import msgspec

from taskloom.events.values import form
from taskloom.events.values.columns import (
    Column,
    by_group,
    columns_of,
    flattened,
    kinds_of,
    put,
    regrouped,
)
from taskloom.events.values.decoding import read
from taskloom.events.values.form import Named, Value, are_plain, tagged
from taskloom.events.values.scalars import LEAVES, LONG_INT_BITS, SCALARS, is_unicode

_sorted_json = msgspec.json.Encoder(order="sorted").encode
_EXACT = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)


def canonical(variables: Mapping[str, Value]) -> bytes:
    """Equal for equal variables, whatever the classes of the records in them."""
    return _sorted_json({name: _DATA.whole(value) for name, value in variables.items()})


def same(first: Mapping[str, Value], second: Mapping[str, Value]) -> bool:
    """Whether two starts have equal inputs. Classes are compared where both name one."""
    if first == second:
        return True
    return canonical(first) == canonical(second) and all(
        _classes_agree(read(value), read(second[name]))
        for name, value in first.items()
        if form.has_names(bytes(value)) and form.has_names(bytes(second[name]))
    )


def digest(value: Value) -> str:
    """Short, and equal only for equal values whose records are of the same class and state."""
    return hashlib.sha256(_sorted_json(_RECORDS.whole(value))).hexdigest()[:24]


def _classes_agree(one: Any, other: Any) -> bool:
    """Of two values whose data is equal."""
    if isinstance(one, Named) and isinstance(other, Named):
        return _class(one.name) == _class(other.name) and _classes_agree(one.data, other.data)
    if isinstance(one, Named) or isinstance(other, Named):
        return _classes_agree(getattr(one, "data", one), getattr(other, "data", other))
    return type(one) in LEAVES or all(map(_classes_agree, _in_order(one), _in_order(other)))


def _in_order(container: Any) -> Any:
    if type(container) not in (dict, set, frozenset):
        return container
    keys = sorted(container, key=lambda key: _sorted_json(_DATA.column([key])))
    return [*keys, *map(container.get, keys)] if type(container) is dict else keys


def _class(name: str) -> str:
    """A script is `__main__` to its owner, and has another name for whoever imports it."""
    return name.partition(":")[2]


class _Normalizer:
    """Gives the one way to write everything that is equal to a value."""

    def __init__(self, *, with_classes: bool) -> None:
        self._with_classes = with_classes

    def whole(self, value: Value) -> object:
        text = bytes(value)
        return self.column([read(text)])[0] if form.has_tags(text) else _parse(text)

    def column(self, column: Column) -> Column:
        kinds = kinds_of(column)
        if len(kinds) == 1:  # `by_group` would cost the deepest values too much of the stack
            return self._alike(column, *kinds)
        return by_group(column, map(type, column), self._alike)

    def _alike(self, column: Column, kind: type) -> Column:
        if kind is bool or kind is type(None) or (kind is str and all(map(str.isascii, column))):
            return column
        if kind is int and max(map(int.bit_length, column)) < LONG_INT_BITS:
            return column
        if kind in LEAVES:
            return list(map(_SCALARS.get(kind, _with_tag), column))
        if issubclass(kind, Named):
            return self._records(column)
        if kind is dict:
            return self._dicts(column)
        members = regrouped(self.column(flattened(column)), map(len, column))
        if kind in (tuple, deque):
            return tagged(f"${kind.__name__}", members)
        return members if kind is list else tagged("$set", map(_sorted, members))

    def _records(self, records: Column) -> Column:
        data = self.column([each.data for each in records])
        if not self._with_classes:
            return data
        classes = {name: _class(name) for name in {each.name for each in records}}
        names = [classes[each.name] for each in records]
        states = self.column([each.state for each in records])
        return tagged(form.RECORD, zip(names, data, states, strict=True))

    def _dicts(self, rows: Column) -> Column:
        columns = columns_of(rows) if are_plain(rows[0]) and all(map(is_unicode, rows[0])) else None
        if columns is None or len(rows) < len(columns):
            return list(map(self._dict, rows))
        copies = list(map(dict.copy, rows))
        for key, column in columns.items():
            if (normal := self.column(column)) is not column:
                put(copies, key, normal)
        return copies

    def _dict(self, entries: dict[Any, Any]) -> object:
        keys = self.column(list(entries))
        pairs = zip(keys, self.column(list(entries.values())), strict=True)
        return dict(pairs) if are_plain(keys) else {form.DICT: _sorted(list(pairs))}


def _sorted(members: Column) -> list[Value]:
    return list(map(Value, sorted(map(_sorted_json, members))))


def _with_tag(value: object) -> object:
    tag, write, _ = SCALARS[type(value)]
    return {tag: write(value)}


def _int(number: int) -> object:
    return number if number.bit_length() < LONG_INT_BITS else _with_tag(number)


def _float(number: float) -> object:
    return int(number) if number.is_integer() else number if isfinite(number) else _with_tag(number)


def _decimal(number: Decimal) -> object:
    if not number.is_finite():
        return _float(nan if number.is_nan() else float(number))
    if number and abs(number.adjusted()) > LONG_INT_BITS:  # too long to write out
        return _with_tag(number.normalize(_EXACT))
    return _ratio(*number.as_integer_ratio())


def _ratio(above: int, below: int) -> object:
    """As the plainest type that holds it."""
    if below == 1:
        return _int(above)
    if below.bit_count() == 1:
        with suppress(OverflowError):
            if (above / below).as_integer_ratio() == (above, below):
                return above / below
    return {"$fraction": f"{above:x}/{below:x}"}


def _range(numbers: range) -> object:
    if not numbers:
        return _with_tag(range(0))
    return _with_tag(range(numbers[0], numbers[-1] + 1, numbers.step if numbers[1:] else 1))


def _moment(moment: datetime) -> object:
    if moment.tzinfo is not None and moment.tzinfo is not UTC:
        try:
            moment = moment.astimezone(UTC)
        except OverflowError:  # in the first or last day of the calendar
            return _with_tag(moment)
    return {"$datetime": moment}


_SCALARS: dict[type, Callable[[Any], object]] = {
    str: lambda text: text if is_unicode(text) else _with_tag(text),
    int: _int,
    float: _float,
    complex: lambda number: _with_tag(number + 0) if number.imag else _float(number.real),
    Decimal: _decimal,
    Fraction: lambda number: _ratio(*number.as_integer_ratio()),
    datetime: _moment,
    range: _range,
}
_parse = msgspec.json.Decoder(float_hook=lambda text: _float(float(text))).decode
_DATA, _RECORDS = _Normalizer(with_classes=False), _Normalizer(with_classes=True)
