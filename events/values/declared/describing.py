"""The schema of an annotation."""

from contextlib import suppress
from enum import Enum, Flag
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from taskloom.events.errors import BadValue
from taskloom.events.values.declared.schema import (
    ANY,
    BUILT_IN,
    ENUM,
    OTHER,
    RECORD,
    Field,
    Rules,
    Schema,
    Type,
)
from taskloom.events.values.layouts import base
from taskloom.events.values.layouts.models import ModelLayout, RootModelLayout, keys_of
from taskloom.events.values.reading.shapes import ANYTHING, Choice, Shape, shape_of
from taskloom.events.values.writing.encoding import encode

_MAX_DEPTH = 8
_TYPING = ("types", "typing", "typing_extensions")
_KINDS = {kind: name for name, kind in BUILT_IN.items()}
_LIMITS = ("gt", "ge", "lt", "le", "multiple_of", "pattern", "min_length", "max_length", "tz")
_CONSTANT = (None, list, dict, set, frozenset, tuple)  # factories that always make the same
# In pydantic's core schemas: what adds nothing before the check inside it, and the known checks
_TRANSPARENT = ("definitions", "function-after", "default", "nullable")
_LAX = ("int", "float", "str", "bool", "date", "datetime", "time", "timedelta", "uuid", "literal")
_LAX_NESTED = ("list", "set", "tuple", "dict", "model")


def describe(annotation: object) -> Schema:
    """Raises BadValue for what is no annotation."""
    if not (isinstance(annotation, type) or type(annotation).__module__ in _TYPING):
        raise BadValue(f"takes is {annotation!r:.60}; give a class, or an annotation")
    return _schema(shape_of(annotation), ())


def describe_record(annotation: object) -> Type:
    """Raises BadValue unless it is a class with fields."""
    first, *others = describe(annotation)
    if others or first.kind != RECORD:
        raise BadValue(
            f"takes is {annotation!r:.60}; give a dataclass, Struct, attrs class, pydantic model, "
            "TypedDict or NamedTuple"
        )
    is_typed_dict = shape_of(annotation).choices[0].is_typed_dict
    return replace(first, others="refused") if is_typed_dict else first


def _schema(shape: Shape, above: tuple[Choice, ...]) -> Schema:
    return tuple(_type(choice, above) for choice in shape.choices)


def _type(choice: Choice, above: tuple[Choice, ...]) -> Type:
    kind, layout = choice.kind, choice.layout
    if choice.takes_anything:
        return Type(ANY)
    if issubclass(kind, Enum):
        is_open = issubclass(kind, Flag) or kind._missing_.__func__ is not Enum._missing_.__func__  # type: ignore[attr-defined]
        members = [each.value for each in choice.literals or kind]
        if not is_open and {type(each) for each in members} in ({str}, {int}):
            return Type(ENUM, kind.__qualname__, among=tuple(map(encode, members)))
    is_record = isinstance(layout, base.RecordLayout) and not isinstance(layout, RootModelLayout)
    is_followed = len(above) < _MAX_DEPTH and not (
        kind not in _KINDS and any(kind is each.kind for each in above)
    )
    if is_followed and (is_record or choice.is_typed_dict):
        return _record(choice, (*above, choice))
    if is_followed and kind in _KINDS:
        limits = {name: getattr(each, name) for each in choice.limits for name in _LIMITS}
        return Type(
            _KINDS[kind],
            parts=tuple(_schema(part, (*above, choice)) for part in choice.parts),
            fixed=bool(choice.length),
            among=tuple(map(encode, choice.literals)),
            limits={n: v for n, v in limits.items() if type(v) in (int, float, str, bool)},
        )
    return Type(OTHER, kind.__qualname__)


def _record(choice: Choice, above: tuple[Choice, ...]) -> Type:
    layout, name = choice.layout, choice.kind.__qualname__
    if not isinstance(layout, base.RecordLayout):
        needed = choice.required_keys
        keys = (Field(key, _schema(it, above), key in needed) for key, it in choice.fields.items())
        return Type(RECORD, name, fields=tuple(keys), others="kept")
    fields = [
        _field(each, layout, _schema(choice.fields.get(each.name, ANYTHING), above))
        for each in dict.fromkeys([*layout.fields.values(), *layout.inputs.values()])
    ]
    if isinstance(layout, ModelLayout):
        return _model(layout.kind, fields)
    tags = (
        Field(key, (Type(_KINDS[type(tag)], among=(encode(tag),)),), transient=True)
        for key, tag in layout.tag.items()
    )
    return Type(RECORD, name, fields=(*fields, *tags), positional=layout.positional)


def _field(field: base.Field, layout: base.RecordLayout, schema: Schema) -> Field:
    described = Field(
        field.name,
        schema,
        required=bool(field.parameter and not field.default),
        aliases=tuple(key for key, it in layout.inputs.items() if it is field and key != it.name),
        transient=field.name not in layout.fields,
        rules="own" if field.converts else "ours",
    )
    if described.required:
        return described
    if field.default and field.parameter and field.factory in _CONSTANT:
        with suppress(Exception):  # it cannot be stored, or a converter wants the instance
            default = field.default()
            return described if default is UNSET else replace(described, default=encode(default))
    return replace(described, computed=True)


def _model(kind: Any, fields: list[Field]) -> Type:
    core = _inside(whole := kind.__pydantic_core_schema__)
    if core.get("type") == "definition-ref":  # the model holds others of its own class
        named = (each for each in whole.get("definitions", ()) if each["ref"] == core["schema_ref"])
        core = _inside(next(named, None))
    inner = _inside(core["schema"]) if core.get("type") == "model" else {}
    checks = inner.get("fields", {}) if not core.get("custom_init") else {}
    extra = kind.model_config.get("extra")
    revised = []
    for field in fields:
        keys = keys_of(field.name, kind.model_fields[field.name])
        aliases = tuple(key for key in keys if key != field.name)
        check = checks.get(field.name, {}).get("schema", {})
        revised.append(replace(field, aliases=aliases, rules=_rules(check)))
    return Type(
        RECORD,
        kind.__qualname__,
        fields=tuple(revised),
        others="kept" if extra == "allow" else "dropped" if extra == "ignore" else "refused",
        reshapes=bool(fields and not checks),
    )


def _rules(check: Any) -> Rules:
    inner = _inside(check)
    is_known = inner.get("type") in (*_LAX, *_LAX_NESTED) and "on_error" not in check
    return "lax" if is_known else "own"


def _inside(core: Any) -> Any:
    """Empty for a model that pydantic cannot complete yet."""
    while isinstance(core, dict) and core.get("type") in _TRANSPARENT:
        core = core["schema"]
    return core if isinstance(core, dict) else {}
