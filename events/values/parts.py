"""Taking a stored value apart, and joining values. The parts stay encoded, class names and all."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

import msgspec
from msgspec import Raw

from taskloom.events.errors import BadValue, listing
from taskloom.events.values import form
from taskloom.events.values.decoding import decode, read
from taskloom.events.values.form import FIELD_NAMES, Value, to_json
from taskloom.events.values.scalars import SCALARS, listed
from taskloom.events.values.tables import read_column
from taskloom.events.values.writing.encoding import encode

_members = msgspec.json.Decoder(list[Raw]).decode
_entries = msgspec.json.Decoder(dict[str, Raw]).decode
_NAMED = (form.RECORD, form.SUBCLASS)
_READ_AT_ONCE = 2**17  # bytes of a list


def join(values: Iterable[Value]) -> Value:
    """The list of these values."""
    return Value(to_json(list(values)))


def mapping(entries: dict[str, Value]) -> Value:
    """The dict of these values."""
    if form.are_plain(entries):
        return Value(to_json(entries))
    return Value(to_json({form.DICT: [*entries.items()]}))


def members(value: Value) -> Iterator[Value] | None:
    """Those of a list, tuple, set, deque or range, read as they are taken. None for all else."""
    tag, content = _untagged(value)
    if tag in form.COLLECTIONS.values() or (not tag and _starts_with(value, b"[")):
        return chain.from_iterable(_stretches(content))
    if tag == SCALARS[range].tag:
        return map(encode, listed(read(value)))
    if tag == form.DEQUE:
        return members(_members(content)[0])
    if tag == form.RECORDS:
        name, rows, *rest = _members(content)
        each = chain.from_iterable(_stretches(rows))
        return (Value(to_json({form.RECORD: [name, row, *rest]})) for row in each)
    return members(_members(content)[1]) if tag in _NAMED else None


def split(value: Value) -> list[Value] | None:
    found = members(value)
    return None if found is None else list(found)


def _stretches(whole: Value) -> Iterator[list[Value]]:
    """The members of a JSON list, some thousands at a time.

    A comma stands between two members if what comes before it parses. One that is followed by what
    the first member begins with is likely to.
    """
    if len(whole) <= _READ_AT_ONCE:
        yield _members(whole)
        return
    text, start, reach = bytes(whole), 1, _READ_AT_ONCE
    between = b"," + text[1:2] * (text[1] in b'"[{')
    while (end := text.find(between, start + reach)) >= 0:
        reach *= 2
        with suppress(msgspec.DecodeError):
            yield _members(b"[%b]" % text[start:end])
            start, reach = end + 1, _READ_AT_ONCE
    yield _members(b"[" + text[start:])


def is_mapping(value: Value) -> bool:
    if not _starts_with(value, b"{"):
        return False
    tag, content = _untagged(value)
    return is_mapping(_members(content)[1]) if tag in _NAMED else tag in (None, form.DICT)


def fields(value: Value) -> dict[str, Value]:
    """The entries of a mapping that have text keys. Anything else has none."""
    if not _starts_with(value, b"{"):
        return {}
    tag, content = _untagged(value)
    if tag in _NAMED:
        _, data, *rest = _members(content)
        entries = fields(data)
        for key, kind in form.from_json(rest[1]).items() if rest[1:] else ():
            entries[key] = encode(read_column([form.from_json(entries[key])], kind)[0])
        return entries
    if tag == form.DICT:
        pairs = ((decode(key), member) for key, member in map(_members, _members(content)))
        return {key: member for key, member in pairs if isinstance(key, str)}
    return {} if tag else _entries(value)


def follow(whole: Value, reference: str) -> Value:
    """The part that a reference such as "order.lines.0" names, given the value of "order"."""
    value = whole
    reached, *keys = reference.split(".")
    for key in keys:
        part = _part(value, key)
        if part is None:
            data = decode(value)
            there = f"has {listing(list(data))}" if isinstance(data, dict) else f"is {data!r:.60}"
            raise BadValue(f"Var({reference!r}) needs {key!r}, but {reached!r} {there}")
        value, reached = part, f"{reached}.{key}"
    return value.copy()  # a part would keep the whole in memory


def _part(value: Value, key: str) -> Value | None:
    if is_mapping(value):
        return fields(value).get(key)
    tag, content = _untagged(value)
    places = None if tag in ("$set", "$frozenset") else split(value)
    if places is None:
        return None
    if key.isdecimal():
        return places[int(key)] if int(key) < len(places) else None
    state = _members(content)[2:3] if tag in _NAMED else None
    names = read(state[0]).get(FIELD_NAMES, ()) if state else ()
    return places[names.index(key) - len(names)] if key in names else None


def _untagged(value: Value) -> tuple[str | None, Value]:
    """A dict with several keys is never a tag, whatever its first key is."""
    if _starts_with(value, b'{"$') and len(entries := _entries(value)) == 1:
        return next(iter(entries.items()))
    return None, value


def _starts_with(value: Value, prefix: bytes) -> bool:
    return memoryview(value)[: len(prefix)] == prefix
