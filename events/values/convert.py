"""Turning a decoded value into what a parameter's annotation asks for.

msgspec does the work. It refuses some annotations as a whole, such as any with `str | Path` in it.
Those are taken apart here, one level at a time, until msgspec can do the pieces.
"""

import dataclasses
from collections import abc
from enum import Enum
from pathlib import PurePath
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import msgspec

from taskloom.events.errors import BadValue
from taskloom.events.values.codec import is_record_type

_COLLECTIONS = (list, tuple, set, frozenset)


def convert(value: object, annotation: Any) -> Any:
    """An annotation that says nothing checkable, such as a Protocol, lets the value through."""
    if annotation is Any or type(value) is annotation:
        return value
    try:
        return msgspec.convert(value, annotation, strict=False, dec_hook=_build)
    except msgspec.ValidationError as error:
        raise BadValue(str(error)) from None
    except (TypeError, NameError):
        pass
    try:
        return _by_parts(value, annotation)
    except (TypeError, ValueError) as error:
        raise BadValue(str(error)) from None


def is_record(annotation: Any) -> bool:
    """Whether it asks for a class that is stored as a mapping."""
    origin = get_origin(annotation)
    if origin in (Annotated, Union, UnionType):
        return any(map(is_record, get_args(annotation)))
    return is_record_type(origin or annotation)


def _build(kind: Any, value: Any) -> Any:
    """Builds the types that msgspec does not know."""
    if hasattr(kind, "model_validate"):
        return kind.model_validate(value)
    if isinstance(kind, type) and issubclass(kind, PurePath):
        return kind(value)
    return _by_parts(value, kind)


def _by_parts(value: Any, annotation: Any) -> Any:
    kind, parts = get_origin(annotation) or annotation, get_args(annotation)
    if kind is Annotated:
        return convert(value, parts[0])
    if kind in (Union, UnionType):
        return _first_that_fits(value, parts)
    if not isinstance(kind, type):
        return value
    if issubclass(kind, Enum):
        return kind(value)
    if is_record_type(kind):
        return _record(value, kind)
    if issubclass(kind, abc.Mapping) and len(parts) == 2:
        entries = convert(value, dict).items()
        return {convert(key, parts[0]): convert(each, parts[1]) for key, each in entries}
    if parts and (kind in _COLLECTIONS or kind in (abc.Iterable, abc.Collection, abc.Sequence)):
        return _collection(value, kind, parts)
    return value


def _collection(value: Any, kind: type, parts: tuple[Any, ...]) -> Any:
    if kind not in _COLLECTIONS:
        if isinstance(value, str | bytes | dict) and isinstance(value, kind):
            return value
        kind = type(value) if type(value) in _COLLECTIONS else list
    elif kind is tuple and parts[-1] is not ...:
        members = convert(value, tuple[(Any,) * len(parts)])  # type: ignore[misc]
        return tuple(map(convert, members, parts))
    return kind(convert(each, parts[0]) for each in convert(value, list))


def _record(value: object, kind: type) -> Any:
    try:
        hints = get_type_hints(kind, include_extras=True)
    except NameError as error:
        raise BadValue(
            f"{kind.__name__} cannot be rebuilt, since in its annotations {error}; import that "
            "name at the top level of its module"
        ) from None
    data = convert(value, dict)
    names = _fields(kind)
    return kind(
        **{names[key]: convert(data[key], hints[names[key]]) for key in names & data.keys()}
    )


def _fields(kind: Any) -> dict[str, str]:
    """The names that a record's constructor takes, under the keys that they are stored with."""
    if dataclasses.is_dataclass(kind):
        return {field.name: field.name for field in dataclasses.fields(kind) if field.init}
    if hasattr(kind, "model_fields"):
        return {field.alias or name: name for name, field in kind.model_fields.items()}
    return dict(zip(kind.__struct_encode_fields__, kind.__struct_fields__, strict=True))


def _first_that_fits(value: object, choices: tuple[Any, ...]) -> Any:
    """The likeliest go first, since a record would also take the data of a larger one."""

    def is_likely(choice: Any) -> bool:
        if is_record_type(choice):
            return isinstance(value, dict) and _fields(choice).keys() == value.keys()
        return get_origin(choice) is type(value)

    if type(value) in choices:
        return value
    refusals = []
    for choice in sorted(choices, key=is_likely, reverse=True):
        try:
            return convert(value, choice)
        except BadValue as refusal:
            refusals.append(str(refusal))
    raise BadValue("; ".join(refusals))
