"""Putting a run's inputs through the class that declares them. This runs the user's code."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import UNSET

from taskloom.events import values
from taskloom.events.errors import BadValue
from taskloom.events.values import Value
from taskloom.events.values.declared.checking import equal
from taskloom.events.values.layouts import layout_of
from taskloom.events.values.layouts.base import Field, RecordLayout
from taskloom.events.values.layouts.models import ModelLayout
from taskloom.events.values.reading.shapes import ANYTHING, shape_of


class Built(NamedTuple):
    inputs: dict[str, Value]
    asked: dict[str, Value]  # the same, less every part that is left to a default or equals it


def taken_apart(instance: object) -> dict[str, Any]:
    """Its fields by name, and a pydantic model's extra ones."""
    layout = _layout(type(instance))
    assert layout
    held = {name: getattr(instance, name, UNSET) for name in layout.fields}
    held |= getattr(instance, "__pydantic_extra__", None) or {}
    return {name: value for name, value in held.items() if value is not UNSET}


def from_data(given: Mapping[str, Value], annotation: Any) -> Built:
    handover, whole = values.Handover(), values.mapping(dict(given))
    record = handover.load(whole, annotation)
    if isinstance(record, dict):
        inputs, asked = record, _asked(record, values.decode(whole))
    else:
        inputs, asked = taken_apart(record), _asked_of(record, values.decode(whole))
    return Built(
        *({n: handover.encode(v, repr(n)) for n, v in it.items()} for it in (inputs, asked))
    )


def from_instance(given: Mapping[str, Value], annotation: Any) -> Built:
    """Its constructor and validators have run, so only its fields' types are left to check."""
    choice, handover = shape_of(annotation).choices[0], values.Handover()
    layout, inputs, asked = choice.layout, dict(given), dict(given)
    fields = layout.fields if isinstance(layout, RecordLayout) else {}
    for name in (name for name in given if name in fields):
        field, is_settled = fields[name], fields[name].converts or isinstance(layout, ModelLayout)
        try:
            value = handover.load(given[name], choice.fields.get(name, ANYTHING))
        except BadValue as refusal:
            if not is_settled:
                raise BadValue(f"{name!r} of {choice.kind.__name__}: {refusal}") from None
            value = handover.load(given[name], Any)
        if not is_settled:
            inputs[name] = handover.encode(value, repr(name))
        if field.parameter and not _is_default(value, field):
            asked[name] = handover.encode(_asked(value, values.decode(given[name])), repr(name))
        else:
            del asked[name]
    return Built(inputs, asked)


def _asked(built: Any, given: Any) -> Any:
    kind: type = type(built)
    if _layout(kind):
        return [kind.__qualname__, _asked_of(built, given)]
    if kind is dict and isinstance(given, dict) and len(given) == len(built):
        return dict(zip(built, map(_asked, built.values(), given.values()), strict=True))
    if kind in (list, tuple) and isinstance(given, list | tuple) and len(given) == len(built):
        return kind(map(_asked, built, given))
    return built


def _asked_of(record: Any, given: Any) -> dict[str, Any]:
    layout, held = _layout(type(record)), taken_apart(record)
    assert layout
    parts = dict.fromkeys(layout.fields.values())
    if isinstance(layout, ModelLayout):
        keys = given if isinstance(given, dict) else {}
        parts = {f: keys.get(f.key) for f in parts if f.name in record.model_fields_set}
    else:
        with suppress(ValueError):  # the data of an instance may lack what its constructor took
            parts = layout.given(given)
    asked = {name: value for name, value in held.items() if name not in layout.fields}
    for field, part in parts.items():
        if not _is_default(value := held.get(field.name, part), field):
            asked[field.name] = _asked(value, part)
    return asked


def _layout(kind: type) -> RecordLayout | None:
    layout = layout_of(kind)
    return layout if isinstance(layout, RecordLayout) else None


def _is_default(value: object, field: Field) -> bool:
    with suppress(Exception):  # a factory may want the instance, or the other fields
        return bool(field.default and equal(values.encode(value), values.encode(field.default())))
    return False
