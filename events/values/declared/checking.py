"""Holding a value against a schema. No user's code runs, and whatever does not fit raises BadValue.

With `lenient`, the class has the last word later, so nothing is refused that it might accept.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, Union

import msgspec

from taskloom.events import values
from taskloom.events.errors import BadValue, listing
from taskloom.events.values import Value, form
from taskloom.events.values.declared.schema import ANY, BUILT_IN, ENUM, RECORD, Field, Schema, Type
from taskloom.events.values.scalars import LEAVES

_TRUTHS = {"0", "1", "t", "f", "y", "n", "on", "off", "no", "yes", "true", "false"}  # pydantic's
_COLLECTIONS = [name for name, kind in BUILT_IN.items() if kind not in (*LEAVES, Path)]
_NAMED = tuple(f'{{"{tag}":'.encode() for tag in (form.RECORD, form.SUBCLASS))


def conform(value: Value, schema: Schema, *, lenient: bool = False) -> Value:
    """Converted, if the schema names no user's class. Otherwise it is only checked."""
    if (annotation := _annotation(form.to_json(schema))) is not None:
        converted = values.load(value, annotation)
        return value if form.has_names(bytes(value)) else values.encode(converted)
    refusals = []
    for member in schema:
        try:
            _check(value, member, lenient)
        except BadValue as refusal:
            refusals += [str(refusal)] if member.kind != "None" else []
        else:
            return value
    raise BadValue("; ".join(refusals))


def conform_inputs(
    inputs: Mapping[str, Value], record: Type, *, lenient: bool = False, built: bool = False
) -> dict[str, Value]:
    """By the fields' names, and without defaults. If `built`, they are those of an instance."""
    if not (lenient and (record.reshapes or built)):
        check_names(inputs, record, lenient=lenient)
    return conform_fields(inputs, record, lenient=lenient, built=built)


def conform_fields(
    inputs: Mapping[str, Value], record: Type, *, lenient: bool = False, built: bool = False
) -> dict[str, Value]:
    """The same for some of them."""
    fields, conformed = by_key(record), {}
    for key, value in inputs.items():
        if field := fields.get(key):
            try:
                is_settled = built and field.rules != "ours"
                conformed[field.name] = value if is_settled else _field(value, field, lenient)
            except BadValue as refusal:
                raise BadValue(f"{key!r} of {form.short_name(record.name)}: {refusal}") from None
        elif record.others != "dropped":
            conformed[key] = value
    return conformed


def check_names(keys: Iterable[str], record: Type, *, lenient: bool = False) -> None:
    """Unless `lenient`, a field that only the class could fill has to be given too."""
    fields, keys, name = by_key(record), list(keys), form.short_name(record.name)
    for key in keys if record.others == "refused" else ():
        if key not in fields:
            advice = suggestion(key, fields) or f"it has {listing([f.name for f in record.fields])}"
            raise BadValue(f"{name} has no field {key!r:.60}; {advice}")
    given = {fields[key].name for key in keys if key in fields}
    left_out = [field for field in record.fields if field.name not in given]
    if missing := [field.name for field in left_out if field.required]:
        raise BadValue(f"{name} needs {listing(missing)}")
    if not lenient and (computed := [f.name for f in left_out if f.computed and not f.transient]):
        raise BadValue(
            f"{name} computes {listing(computed)} with code, which does not run here; give it"
        )


def without_defaults(inputs: Mapping[str, Value], record: Type) -> dict[str, Value]:
    defaults = record.defaults
    return {n: v for n, v in inputs.items() if n not in defaults or not equal(v, defaults[n])}


def by_key(record: Type) -> dict[str, Field]:
    aliased = {key: field for field in record.fields for key in field.aliases}
    return {field.name: field for field in record.fields} | aliased


def equal(one: Value, other: Value) -> bool:
    return values.same({"": one}, {"": other})


def suggestion(name: str, names: Iterable[str]) -> str:
    """Empty if none of them is near."""
    from difflib import get_close_matches

    near = get_close_matches(name, sorted(names), 1, 0.5)
    return f"did you mean {near[0]!r}?" if near else ""


def _field(value: Value, field: Field, lenient: bool) -> Value:
    if field.rules == "own":
        return value
    try:
        return conform(value, field.type, lenient=lenient)
    except BadValue:
        if lenient and field.rules == "lax" and any(_may_pass(value, it) for it in field.type):
            return value
        raise


def _check(value: Value, member: Type, lenient: bool) -> None:
    if _annotation(form.to_json((member,))) is not None:
        conform(value, (member,))
    elif bytes(value).startswith(_NAMED):
        pass  # an instance, whose class may be a subclass, and was checked when it was made
    elif member.kind == ENUM:
        values.load(value, _literal(member))
    elif member.kind == RECORD and values.is_mapping(value):
        # Where a step names this class, the data goes through it.
        conform_inputs(values.fields(value), member, lenient=True)
    elif member.kind == RECORD:
        if not (member.reshapes or (member.positional and values.split(value) is not None)):
            raise _unexpected(value, form.short_name(member.name))
    elif member.kind in BUILT_IN:
        _check_members(value, member, lenient)


def _check_members(value: Value, collection: Type, lenient: bool) -> None:
    members: list[tuple[object, Value, Schema]]
    parts, kind = collection.parts, BUILT_IN[collection.kind]
    if values.is_mapping(value) and issubclass(dict, kind):
        entries = values.fields(value).items() if parts[1:] else ()
        members = [(key, each, parts[1]) for key, each in entries]
    elif (listed := values.split(value)) is not None and not issubclass(kind, Mapping):
        schemas = parts if collection.fixed else parts[:1] * len(listed)
        members = list(zip(range(len(listed)), listed, schemas, strict=False))
    elif isinstance(values.decode(value), kind):
        return  # such as text, which is a Sequence
    else:
        raise _unexpected(value, collection.kind)
    for key, each, schema in members:
        try:
            conform(each, schema, lenient=lenient)
        except BadValue as refusal:
            raise BadValue(f"at [{key!r:.60}], {refusal}") from None


def _may_pass(value: Value, member: Type) -> bool:
    """Whether pydantic, which takes more than we do, could take it."""
    data, kind = values.decode(value), member.kind
    if form.has_tags(bytes(value)) and not isinstance(data, dict | list):
        return True
    if data is None or kind in ("None", RECORD):
        return False
    if kind in BUILT_IN and isinstance(data, list | dict) != (kind in _COLLECTIONS):
        return False
    if member.among:
        return data in map(values.decode, member.among)
    if kind == "bool":
        return data in (0, 1) or str(data).lower() in _TRUTHS
    if kind in ("int", "float") and type(data) in (str, float):
        try:
            return float(str(data).replace("_", "")).is_integer() or kind == "float"
        except ValueError:
            return False
    return True


def _unexpected(value: Value, wanted: str) -> BadValue:
    return BadValue(f"Expected `{wanted}`, got `{type(values.decode(value)).__name__}`")


@lru_cache(maxsize=1024)
def _annotation(schema: bytes) -> Any:
    """The one that the schema was made from. None if that named a user's class."""
    return _union(msgspec.json.decode(schema, type=Schema))


def _union(schema: Schema) -> Any:
    members = tuple(map(_member, schema))
    return None if any(each is None for each in members) else Union[members]  # noqa: UP007


def _member(member: Type) -> Any:
    if member.kind == ANY:
        return Any
    kind, parts = BUILT_IN.get(member.kind), tuple(map(_union, member.parts))
    if kind is None or any(each is None for each in parts):
        return None
    if member.among:
        kind = _literal(member)
    elif parts:
        kind = kind[(*parts, ...) if kind is tuple and not member.fixed else parts]
    return Annotated[kind, msgspec.Meta(**member.limits)] if member.limits else kind


def _literal(member: Type) -> Any:
    return Literal[tuple(map(values.decode, member.among))]
