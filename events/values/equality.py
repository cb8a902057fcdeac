"""When two stored values are equal: as Python has it, but `True` is not 1, and NaN is NaN."""

import hashlib
import math
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import msgspec

from taskloom.events.values import form
from taskloom.events.values.decoding import read
from taskloom.events.values.encoding import encode
from taskloom.events.values.form import Named, Value
from taskloom.events.values.scalars import LONG_INT_BITS, is_unicode

Place: TypeAlias = tuple[object, ...]
Records: TypeAlias = dict[Place, Named]

_sorted_json = msgspec.json.Encoder(order="sorted").encode


def canonical(variables: Mapping[str, Value]) -> bytes:
    """Equal for equal variables, whatever the classes of the records in them."""
    return _canonical(variables)[0]


def same(first: Mapping[str, Value], second: Mapping[str, Value]) -> bool:
    """Whether two starts have equal inputs. Classes are compared where both name one."""
    (one, these), (other, those) = _canonical(first), _canonical(second)
    shared = these.keys() & those.keys()
    return one == other and all(_class(these[at]) == _class(those[at]) for at in shared)


def digest(value: Value) -> str:
    """Short, and equal only for equal values whose records are of the same class and state."""
    text, records = _canonical({"": value})
    notes = sorted(
        ascii((place, _class(each), each.state and digest(encode(each.state))))
        for place, each in records.items()
    )
    return hashlib.sha256(text + "".join(notes).encode()).hexdigest()[:24]


def _class(record: Named) -> str:
    """A script is `__main__` to its owner, and has another name for whoever imports it."""
    return form.without_module(record.name)


def _canonical(variables: Mapping[str, Value]) -> tuple[bytes, Records]:
    records: Records = {}
    normal = {
        name: _normal(read(value), (name,), records) if form.has_tags(value) else _parse(value)
        for name, value in variables.items()
    }
    return _sorted_json(normal), records


def _normal(value: Any, place: Place, records: Records) -> object:
    """The one way to write everything that is equal to it. Notes the records on the way."""
    kind = type(value)
    if value is None or kind is bool or (kind is str and is_unicode(value)):
        return value
    if isinstance(value, Named):
        records.setdefault(place, value)
        return _normal(value.data, place, records)
    if kind in (list, tuple, deque):
        members = [_normal(member, (*place, at), records) for at, member in enumerate(value)]
        return members if kind is list else {f"${kind.__name__}": members}
    if kind is set or kind is frozenset:
        return {"$set": list(map(Value, sorted(_key(each, place, records) for each in value)))}
    if kind is dict:
        return _mapping(value, place, records)
    scalar = _scalar(value)
    if type(scalar) is int and scalar.bit_length() < LONG_INT_BITS:
        return scalar
    return encode(scalar)


def _mapping(mapping: dict[Any, Any], place: Place, records: Records) -> object:
    entries = {}
    for key, member in mapping.items():
        text = _key(key, place, records)
        entries[text] = _normal(member, (*place, text), records)
    if all(text[:1] == b'"' for text in entries):
        plain = dict(zip(map(form.from_json, entries), entries.values(), strict=True))
        if len(plain) != 1 or not next(iter(plain)).startswith("$"):
            return plain
    return {form.DICT: [(Value(text), entries[text]) for text in sorted(entries)]}


def _key(key: object, place: Place, records: Records) -> bytes:
    """A key has no place until it is known what it is."""
    if type(key) is str and key.isascii():
        return form.to_json(key)
    inside: Records = {}
    text = _sorted_json(_normal(key, (), inside))
    records.update({(*place, None, text, *at): each for at, each in inside.items()})
    return text


def _scalar(value: Any) -> object:
    kind = type(value)
    if kind is complex and not value.imag:
        return _scalar(value.real)
    if kind is float:
        return int(value) if value.is_integer() else value
    if kind is Decimal or kind is Fraction:
        return _exact_number(value)
    if kind is datetime:
        with suppress(OverflowError):
            return value.astimezone(UTC) if value.tzinfo else value.replace(fold=0)
    return value


def _exact_number(number: Decimal | Fraction) -> object:
    """The plainest type that holds it."""
    if isinstance(number, Decimal):
        if not number.is_finite():
            return math.nan if number.is_nan() else float(number)
        _, digits, exponent = number.as_tuple()
        if number and abs(number.adjusted()) > LONG_INT_BITS:  # too long to write out
            exact = Context(len(digits), Emin=min(int(exponent), 0), Emax=abs(number.adjusted()))
            return number.normalize(exact)
    ratio = Fraction(number)
    if ratio.denominator == 1:
        return ratio.numerator
    with suppress(OverflowError):
        if float(ratio) == ratio:
            return float(ratio)
    return ratio


_parse = msgspec.json.Decoder(float_hook=lambda text: _scalar(float(text))).decode
