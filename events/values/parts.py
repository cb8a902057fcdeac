"""Taking a stored value apart, and joining values. The parts stay encoded, class names and all."""

from collections.abc import Iterable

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


def join(values: Iterable[Value]) -> Value:
    """The list of these values."""
    return Value(to_json(list(values)))


def mapping(entries: dict[str, Value]) -> Value:
    """The dict of these values."""
    if form.are_plain(entries):
        return Value(to_json(entries))
    return Value(to_json({form.DICT: [*entries.items()]}))


def split(value: Value) -> list[Value] | None:
    """The members of a list, tuple, set, deque or range; None for anything else."""
    tag, content = _untagged(value)
    if tag in form.COLLECTIONS.values() or (not tag and _starts_with(value, b"[")):
        return _members(content)
    if tag == SCALARS[range].tag:
        return list(map(encode, listed(read(value))))
    if tag == form.DEQUE:
        return _members(_members(content)[0])
    if tag == form.RECORDS:
        name, rows, *rest = _members(content)
        return [Value(to_json({form.RECORD: [name, row, *rest]})) for row in _members(rows)]
    return split(_members(content)[1]) if tag in _NAMED else None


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
    members = None if tag in ("$set", "$frozenset") else split(value)
    if members is None:
        return None
    if key.isdecimal():
        return members[int(key)] if int(key) < len(members) else None
    state = _members(content)[2:3] if tag in _NAMED else None
    names = read(state[0]).get(FIELD_NAMES, ()) if state else ()
    return members[names.index(key) - len(names)] if key in names else None


def _untagged(value: Value) -> tuple[str | None, Value]:
    """A dict with several keys is never a tag, whatever its first key is."""
    if _starts_with(value, b'{"$') and len(entries := _entries(value)) == 1:
        return next(iter(entries.items()))
    return None, value


def _starts_with(value: Value, prefix: bytes) -> bool:
    return memoryview(value)[: len(prefix)] == prefix
