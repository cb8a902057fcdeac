"""Users' values as JSON.

A type that JSON lacks is written as an object with a single key that starts with "$", such as
`{"$tuple": [1, 2]}`. Everything between two steps handles the encoded form, so each step gets a
copy, and gets the same one before and after a crash.
"""

import base64
import dataclasses
import hashlib
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Any, TypeAlias, cast
from uuid import UUID
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Raw

from taskloom.events.errors import BadValue, listing

Value: TypeAlias = Raw

NULL = Value(b"null")
MAX_BYTES = 128 * 2**20
MAX_DEPTH = 100

_json = msgspec.json.Encoder().encode
_parse = msgspec.json.Decoder().decode
_parse_list = msgspec.json.Decoder(list[Raw]).decode
_parse_object = msgspec.json.Decoder(dict[str, Raw]).decode


def encode(value: object, label: str = "value") -> Value:
    """Raises BadValue, which names the place in the value, starting from `label`."""
    if value is None:
        return NULL
    try:
        return Value(_Encoder().encode(value))
    except _Refused as refused:
        place = "".join(reversed(refused.place))
        raise BadValue(f"{label}{place:.200} {refused}") from None


def decode(value: Value | bytes) -> Any:
    plain = _parse(value)
    if type(plain) in (list, dict) and b'{"$' in bytes(value):
        return _restore(plain)
    return plain


def decode_all(variables: Mapping[str, Value]) -> dict[str, Any]:
    return {name: decode(value) for name, value in variables.items()}


def join(values: Iterable[Value]) -> Value:
    """The list of these values."""
    return Value(_json(list(values)))


def split(value: Value) -> list[Value] | None:
    """The members of a list, tuple or set; None for anything else."""
    if _starts_with(value, b"["):
        return _parse_list(value)
    if _starts_with(value, b'{"$'):
        tag, content = next(iter(_parse_object(value).items()))
        if tag in ("$tuple", "$set", "$frozenset"):
            return _parse_list(content)
    return None


def is_mapping(value: Value) -> bool:
    if _starts_with(value, b'{"$'):
        return isinstance(decode(value), dict)
    return _starts_with(value, b"{")


def fields(value: Value) -> dict[str, Value]:
    """The entries of a mapping that have text keys. Anything else has none."""
    if not is_mapping(value):
        return {}
    if not _starts_with(value, b'{"$'):
        return _parse_object(value)
    return {key: encode(member) for key, member in decode(value).items() if isinstance(key, str)}


def canonical(variables: Mapping[str, Value]) -> bytes:
    """Equal for equal variables, whatever the order of their keys."""
    return msgspec.json.encode(_parse(_json(variables)), order="sorted")


def is_record_type(kind: object) -> bool:
    """Whether instances are stored as their data, and rebuilt from an annotation."""
    return isinstance(kind, type) and (
        dataclasses.is_dataclass(kind)
        or issubclass(kind, msgspec.Struct)
        or hasattr(kind, "model_dump")
    )


def _starts_with(value: Value, prefix: bytes) -> bool:
    return memoryview(value)[: len(prefix)] == prefix


class _Refused(Exception):
    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.place: list[str] = []


class _Encoder:
    """Encodes one value."""

    __slots__ = ("_enclosing", "_large")

    def __init__(self) -> None:
        self._enclosing: list[int] = []
        # A value that holds the same part many times is measured without walking it many times.
        self._large: dict[int, tuple[object, bytes]] = {}

    def encode(self, value: Any) -> bytes:
        scalar = _SCALARS.get(type(value))
        encoded = scalar(value) if scalar else self._nested(value)
        if len(encoded) > MAX_BYTES:
            raise _too_large()
        return encoded

    def _nested(self, value: object) -> bytes:
        identity = id(value)
        if identity in self._large:
            return self._large[identity][1]
        if identity in self._enclosing:
            raise _Refused("refers to itself; store a value without a cycle")
        if len(self._enclosing) == MAX_DEPTH:
            raise _Refused(f"is nested more than {MAX_DEPTH} deep; store a flatter value")
        self._enclosing.append(identity)
        encoded = self._container(value)
        self._enclosing.pop()
        if len(encoded) > 1024:
            self._large[identity] = value, encoded
        return encoded

    def _container(self, value: Any) -> bytes:
        kind = type(value)
        if kind is list:
            return _in_one_go(value) or b"[%b]" % b",".join(self._members(enumerate(value)))
        if kind is dict:
            return self._mapping(value)
        if kind is tuple:
            return b'{"$tuple":[%b]}' % b",".join(self._members(enumerate(value)))
        if kind is set or kind is frozenset:
            members = b",".join(sorted(self._hashables(value)))
            return b'{"$%b":[%b]}' % (kind.__name__.encode(), members)
        if isinstance(value, Enum):
            return self.encode(value.value)
        if is_record_type(kind):
            return self._container(_record_data(value))
        if kind.__module__ == "pydantic.networks":
            return _text(str(value))
        raise _Refused(
            f"is of type {kind.__name__}, which cannot be stored; use plain data or a dataclass, "
            "and give live objects to Runtime(resources=)"
        )

    def _mapping(self, mapping: dict[Any, Any]) -> bytes:
        keys = [_text(key) for key in mapping if type(key) is str]
        members = self._members(mapping.items())
        plain = len(keys) == len(mapping) and all(key[:1] == b'"' for key in keys)
        if plain and not (len(keys) == 1 and keys[0].startswith(b'"$')):
            return b"{%b}" % b",".join(map(b":".join, zip(keys, members, strict=True)))
        pairs = zip(self._hashables(mapping), members, strict=True)
        return b'{"$dict":[%b]}' % b",".join(b"[%b,%b]" % pair for pair in pairs)

    def _members(self, members: Iterable[tuple[object, object]]) -> list[bytes]:
        encoded, size = [], 0
        for key, member in members:
            try:
                part = self.encode(member)
            except _Refused as refused:
                refused.place.append(f"[{key!r:.60}]")
                raise
            encoded.append(part)
            size += len(part)
            if size > MAX_BYTES:
                raise _too_large()
        return encoded

    def _hashables(self, keys: Iterable[object]) -> list[bytes]:
        """Keys and set members, which must still be hashable and distinct when they come back."""
        encoded = self._members((key, key) for key in keys)
        try:
            if len(set(map(decode, encoded))) == len(encoded):
                return encoded
        except TypeError:
            pass
        raise _Refused("has keys or members that would not come back as such; use plain ones")


def _in_one_go(members: list[Any]) -> bytes | None:
    """A long list of integers or of texts, as a large batch has, with no call for each member."""
    kinds = set(map(type, members)) if len(members) > 100 else None
    if kinds == {int}:
        plain = max(max(members), -min(members)).bit_length() < 64
    else:
        plain = kinds == {str} and sum(map(len, members)) <= MAX_BYTES
    with suppress(UnicodeEncodeError):
        return _json(members) if plain else None
    return None


def _too_large() -> _Refused:
    return _Refused(
        f"is over the limit of {MAX_BYTES // 2**20} MiB; keep it in a file and pass the path"
    )


def _record_data(record: Any) -> dict[str, Any] | list[Any]:
    if dataclasses.is_dataclass(record):
        return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    if not isinstance(record, msgspec.Struct):
        dumped = record.model_dump(by_alias=True, round_trip=True)
        return cast("dict[str, Any]", dumped)
    config = record.__struct_config__
    data: dict[str, Any] = {config.tag_field: config.tag} if config.tag_field else {}
    data.update(zip(record.__struct_encode_fields__, msgspec.structs.astuple(record), strict=True))
    if config.array_like:
        return list(data.values())
    return {name: value for name, value in data.items() if value is not msgspec.UNSET}


def _tagged(tag: str, content: object) -> bytes:
    return _json({tag: content})


def _text(text: str) -> bytes:
    try:
        return _json(text)
    except UnicodeEncodeError:  # lone surrogates, as in a file name that is not UTF-8
        return _tagged("$str", text.encode(errors="surrogatepass"))


def _moment(moment: datetime) -> bytes:
    zone = moment.tzinfo.key if isinstance(moment.tzinfo, ZoneInfo) else None
    return _tagged("$datetime", [moment.isoformat(), zone, moment.fold])


def _restore_moment(text: str, zone: str | None, fold: int) -> datetime:
    moment = datetime.fromisoformat(text).replace(fold=fold)
    return moment.replace(tzinfo=ZoneInfo(zone)) if zone else moment


_SCALARS: dict[type, Callable[[Any], bytes]] = {
    type(None): _json,
    bool: _json,
    str: _text,
    # Python refuses to write a very long integer in decimal.
    int: lambda number: (
        _json(number) if number.bit_length() < 2000 else _tagged("$int", hex(number))
    ),
    float: lambda number: (
        _json(number) if math.isfinite(number) else _tagged("$float", str(number))
    ),
    bytes: lambda data: _tagged("$bytes", data),
    datetime: _moment,
    date: lambda day: _tagged("$date", day),
    timedelta: lambda span: _tagged("$timedelta", [span.days, span.seconds, span.microseconds]),
    Decimal: lambda number: _tagged("$decimal", str(number)),
    UUID: lambda uuid: _tagged("$uuid", uuid),
    type(Path()): lambda path: b'{"$path":%b}' % _text(str(path)),
}

_TAGS: dict[str, Callable[[Any], object]] = {
    "$tuple": tuple,
    "$set": set,
    "$frozenset": frozenset,
    "$dict": dict,
    "$str": lambda data: base64.b64decode(data).decode(errors="surrogatepass"),
    "$int": lambda digits: int(digits, 16),
    "$float": float,
    "$bytes": base64.b64decode,
    "$datetime": lambda parts: _restore_moment(*parts),
    "$date": date.fromisoformat,
    "$timedelta": lambda parts: timedelta(*parts),
    "$decimal": Decimal,
    "$uuid": UUID,
    "$path": Path,
}


def _restore(plain: Any) -> Any:
    if type(plain) is list:
        return [_restore(member) for member in plain]
    if type(plain) is not dict:
        return plain
    if len(plain) == 1 and (tag := next(iter(plain))) in _TAGS:
        return _TAGS[tag](_restore(plain[tag]))
    return {key: _restore(member) for key, member in plain.items()}


def follow(whole: Value, reference: str) -> Value:
    """The part that a reference such as "order.lines.0" names, given the value of "order"."""
    value = decode(whole)
    reached, *keys = reference.split(".")
    for key in keys:
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(value, list | tuple) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            there = (
                f"has {listing(list(value))}" if isinstance(value, dict) else f"is {value!r:.60}"
            )
            raise BadValue(f"Var({reference!r}) needs {key!r}, but {reached!r} {there}")
        reached = f"{reached}.{key}"
    return encode(value)


def same(first: Mapping[str, Value], second: Mapping[str, Value]) -> bool:
    """Whether two starts have equal inputs."""
    return canonical(first) == canonical(second)


def digest(value: Value) -> str:
    """Short, and equal only for equal values."""
    return hashlib.sha256(canonical({"": value})).hexdigest()[:24]
