"""The fields of a task's inputs or a signal's value, and reading what was typed in them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import TypeAlias

from taskloom.actors.system.signalling import SignalForm, yes_or_no
from taskloom.definition.typed import as_given, json_or_text, reading
from taskloom.events import values
from taskloom.events.errors import BadValue, KeyConflict, NotAllowed
from taskloom.events.values.declared.checking import conform
from taskloom.events.values.declared.schema import ANY, RECORD, Schema, Type
from taskloom.events.values.form import short_name
from taskloom.web.formats import literal

Form: TypeAlias = dict[str, str]

YES_OR_NO: Schema = (Type("bool"),)

_LISTS = {"list", "tuple", "set", "frozenset", "deque", "Sequence", "Iterable", "Collection"}
_PREAMBLE = re.compile(r"^.*? cannot take (these inputs|this value): ")
_PYTHONS = {"True": True, "False": False, "None": None}
_HINTS = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "Decimal": "a number",
    "timedelta": "a number of seconds",
    "date": "a date",
    "datetime": "in the dashboard's time zone",
    **dict.fromkeys(_LISTS, "one to a line, with commas between, or as JSON"),
    **dict.fromkeys(["dict", "Mapping"], 'JSON, as in {"name": 1}'),
}


class BadField(BadValue):
    def __init__(self, field: str, reason: str) -> None:
        super().__init__(reason)
        self.field = field


@dataclass(frozen=True)
class Field:
    name: str
    schema: Schema = ()  # empty if nothing says what it takes
    required: bool = False
    default: str = ""  # in words
    is_strict: bool = True  # or else a class has the last word, and may take more
    parameter_of: tuple[str, ...] = ()  # the steps that have it, if no Var names it

    @property
    def id(self) -> str:
        return f"input.{self.name}"

    @property
    def kind(self) -> str:
        kinds = {each.kind for each in self._members}
        return kinds.pop() if len(kinds) == 1 else "union" if kinds else ANY

    @property
    def choices(self) -> dict[str, object]:
        if self.kind == "bool":
            return {"yes": True, "no": False}
        if not all(each.among for each in self._members):
            return {}
        among = [values.decode(value) for each in self._members for value in each.among]
        return {str(value): value for value in among}

    @property
    def is_long(self) -> bool:
        return self.kind in (*_LISTS, "dict", "Mapping", RECORD)

    @property
    def hint(self) -> str:
        if self.kind == ANY:
            return "a number, true, false and JSON are read as such"
        hints = () if self.choices else map(_hint, self._members)
        return " or ".join(dict.fromkeys(hints))

    def read(self, text: str, *, as_text: bool) -> object:
        if self.kind == ANY:
            return text if as_text else _guess(text)
        if self.kind == "bool":
            return yes_or_no(text)
        if text in self.choices:
            return self.choices[text]
        if self.kind == "datetime":
            return _moment(text)
        if self.kind in _LISTS and not text.lstrip().startswith("["):
            return self._split(text)
        value = reading(text if self.kind == "str" else text.strip(), self.schema)
        try:
            return self._checked(value)
        except BadValue as refusal:
            is_unread = str(refusal).endswith("got `str`")
            raise BadValue(f"{text!r:.60} is not {self.hint}") if is_unread else refusal from None

    @property
    def _members(self) -> list[Type]:
        return [each for each in self.schema if each.kind != "None"]

    def _split(self, text: str) -> object:
        pieces = text.splitlines() if "\n" in text.strip() else text.split(",")
        member = next(iter(self._members[0].parts), ())
        return self._checked([reading(each.strip(), member) for each in pieces if each.strip()])

    def _checked(self, value: object) -> object:
        if self.is_strict:
            conform(values.encode(value), self.schema, lenient=True)
        return value


def of_record(record: Type) -> list[Field]:
    return [
        Field(
            field.name,
            as_given(field),
            field.required,
            _shown(values.decode(field.default)) if len(field.default) else "",
            is_strict=field.rules == "ours",
        )
        for field in record.fields
    ]


def of_signal(signal: SignalForm) -> list[Field]:
    if signal.is_yes_no:
        return [Field("value", YES_OR_NO, required=True)]
    if record := record_of(signal.takes):
        return of_record(record)
    is_optional = not signal.takes or any(each.kind in ("None", ANY) for each in signal.takes)
    return [Field("value", signal.takes, required=not is_optional)]


def record_of(schema: Schema) -> Type | None:
    return schema[0] if [each.kind for each in schema] == [RECORD] else None


def read(fields: list[Field], form: Form) -> dict[str, object]:
    """A field that looks empty is left out."""
    given = {}
    for field in fields:
        try:
            if (text := form.get(field.id, "")).strip():
                given[field.name] = field.read(text, as_text=f"text.{field.name}" in form)
            elif field.required:
                raise BadValue("this is needed")
        except BadValue as refusal:
            raise BadField(field.id, str(refusal)) from None
    return given


def read_time(form: Form, name: str) -> datetime:
    with blaming({name: ""}):
        return _moment(form.get(name, ""))


@contextmanager
def blaming(signs: Mapping[str, str]) -> Iterator[None]:
    """Puts a refusal beside the field whose sign it mentions first."""
    try:
        yield
    except BadField:
        raise
    except KeyConflict as refusal:
        raise BadField("key", str(refusal)) from None
    except (BadValue, NotAllowed) as refusal:
        reason = _PREAMBLE.sub("", str(refusal))
        found = {
            field: re.search(rf"\b{re.escape(sign)}\b", reason) for field, sign in signs.items()
        }
        if places := {field: match.start() for field, match in found.items() if match}:
            raise BadField(min(places, key=places.__getitem__), reason) from None
        raise


def _guess(text: str) -> object:
    word = text.strip()
    if word in _PYTHONS:
        return _PYTHONS[word]
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,11})\.[0-9]{1,2}", word):  # an amount, such as 12.50
        return float(word)
    value = json_or_text(word)
    if value == word and word.startswith(("[", "{")):
        raise BadValue('this is not JSON, which puts text in "double quotes"; or tick As text')
    return text if value == word else value


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text.strip()).astimezone()
    except (ValueError, OverflowError):
        raise BadValue(f"{text!r:.60} is not a time such as 2030-01-31 09:00") from None


def _hint(member: Type) -> str:
    if member.kind == RECORD:
        return f"JSON with {', '.join(field.name for field in member.fields)}"
    return _HINTS.get(member.kind) or short_name(member.name) or member.kind


def _shown(default: object) -> str:
    if isinstance(default, bool):
        return "yes" if default else "no"
    return default if isinstance(default, str) else literal(default)
