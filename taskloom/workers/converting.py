"""Turning a decoded value into what a parameter's annotation asks for."""

from pathlib import PurePath
from types import UnionType
from typing import Any, Union, get_args, get_origin

import msgspec

from taskloom.events.errors import BadValue


def convert(value: object, annotation: Any) -> Any:
    """An annotation that says nothing checkable, such as a Protocol, lets the value through."""
    if annotation is Any or type(value) is annotation:
        return value
    try:
        return msgspec.convert(value, annotation, strict=False, dec_hook=_build)
    except msgspec.ValidationError as error:
        raise BadValue(str(error)) from None
    except (TypeError, NameError):
        if get_origin(annotation) not in (Union, UnionType):
            return value
    return _first_that_fits(value, get_args(annotation))


def _first_that_fits(value: object, choices: tuple[Any, ...]) -> Any:
    """For the unions that msgspec cannot tell apart, such as `str | Path`."""
    if type(value) in choices:
        return value
    refusals = []
    origins: dict[Any, object] = {choice: get_origin(choice) for choice in choices}
    for choice in sorted(choices, key=lambda choice: origins[choice] is not type(value)):
        try:
            return convert(value, choice)
        except BadValue as refusal:
            refusals.append(str(refusal))
    raise BadValue("; ".join(refusals))


def _build(kind: Any, value: Any) -> Any:
    """Builds the types that msgspec does not know."""
    if hasattr(kind, "model_validate"):
        return kind.model_validate(value)
    if isinstance(kind, type) and issubclass(kind, PurePath):
        return kind(value)
    return value
