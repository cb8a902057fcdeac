"""An annotation, as a plan stores it. The names of classes in it are only text."""

from __future__ import annotations

from collections import abc, deque
from pathlib import Path
from types import NoneType
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from taskloom.events.values.form import Value
from taskloom.events.values.scalars import LEAVES

ANY, OTHER, ENUM, RECORD = "any", "other", "enum", "record"
# Every other kind, and the class that it stands for
BUILT_IN: dict[str, Any] = {
    "None": NoneType,
    **{kind.__name__: kind for kind in LEAVES - {NoneType, type(Path())} | {Path}},
    **{kind.__name__: kind for kind in (list, tuple, set, frozenset, deque, dict)},
    **{kind.__name__: kind for kind in (abc.Sequence, abc.Iterable, abc.Collection, abc.Mapping)},
}
NO_DEFAULT = Value()

# How a class treats a value: by taskloom's rules, by pydantic's, or with code of its own
Rules: TypeAlias = Literal["ours", "lax", "own"]


class Type(Struct, frozen=True, omit_defaults=True):
    """One member of a union."""

    kind: str
    name: str = ""  # of a user's class
    parts: tuple[Schema, ...] = ()  # a collection's type arguments
    fixed: bool = False  # a tuple with one of those for each place
    among: tuple[Value, ...] = ()  # the values of a Literal or an enum
    limits: dict[str, Any] = {}  # the arguments of its `msgspec.Meta`
    fields: tuple[Field, ...] = ()
    others: Literal["refused", "dropped", "kept"] = "refused"  # keys that name no field
    positional: bool = False  # the record may be given as a sequence
    reshapes: bool = False  # its own code sees the data before the fields do

    @property
    def defaults(self) -> dict[str, Value]:
        return {f.name: f.default for f in self.fields if len(f.default) and not f.transient}


Schema: TypeAlias = tuple[Type, ...]


class Field(Struct, frozen=True, omit_defaults=True):
    name: str
    type: Schema
    required: bool = False
    default: Value = NO_DEFAULT
    computed: bool = False  # if it is left out, only the class's code can say what it is
    aliases: tuple[str, ...] = ()  # other keys under which it may be given
    transient: bool = False  # the constructor takes it, and the record does not keep it
    rules: Rules = "ours"
