"""What a person has typed, on the command line or in a form, as the value that is wanted."""

import json
from contextlib import suppress

from taskloom.events import values
from taskloom.events.errors import BadValue
from taskloom.events.values.declared.checking import conform
from taskloom.events.values.declared.schema import ANY, OTHER, Field, Schema, Type


def reading(text: str, schema: Schema) -> object:
    """The text itself if it suits the schema, or else the JSON that it spells."""
    parsed = json_or_text(text)
    if not schema or any(each.kind == ANY for each in schema):
        return parsed
    is_nested = isinstance(parsed, list | dict) and not any(each.kind == "str" for each in schema)
    for each in (parsed, text) if is_nested else (text, parsed):
        with suppress(BadValue):
            return values.decode(conform(values.encode(each), schema, lenient=True))
    return parsed if is_nested else text


def json_or_text(text: str) -> object:
    """Where nothing says the type. What would not come back as typed, such as 1.10, is text."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        if not isinstance(value, int | float) or json.dumps(value) == text:
            return value
    return text


def as_given(field: Field) -> Schema:
    """Where the class has a converter, the annotation is of what that gives."""
    is_converted = field.rules == "own" and field.type[0].kind != ANY
    return (Type(OTHER),) if is_converted else field.type
