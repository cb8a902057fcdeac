"""What all layouts share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property, partial
from inspect import isdatadescriptor
from itertools import repeat
from operator import attrgetter, call
from types import MemberDescriptorType
from typing import Any

from msgspec import UNSET, Struct

from taskloom.events.errors import listing
from taskloom.events.values.columns import (
    Column,
    columns_of,
    exhaust,
)
from taskloom.events.values.form import FIELD_NAMES, Named, State, name_of
from taskloom.events.values.scalars import LEAVES

# The column that is the whole of the data, in a class without fields
DATA = ""
# The state that names the fields which were never given a value
UNSET_FIELDS = "__unset__"


class Field(Struct, eq=False):
    """`key` is its name in the data. `parameter` is the constructor's, if that takes it."""

    name: str
    key: str
    parameter: str | None
    default: Callable[[], object] | None
    converts: bool = False  # the class has a converter, and the annotation is of its result
    factory: object = None  # the user's function behind `default`, if there is one


class Layout(ABC):
    """A method that cannot do its work raises ValueError."""

    equals_data = False

    def __init__(self, kind: type) -> None:
        self.kind: Any = kind
        self.name = name_of(kind)

    @abstractmethod
    def data(self, instance: Any) -> Any: ...

    def state(self, instance: Any) -> State:
        return None

    def take_apart(self, instances: Column) -> tuple[Column, list[State]]:
        return list(map(self.data, instances)), list(map(self.state, instances))

    def row(self, instance: Any) -> dict[str, Any] | None:
        """A short cut to its data, if it holds its fields and nothing else."""
        return None

    def table(self, instances: Column) -> dict[str, Column] | None:
        """The same for many, by key. A column may have UNSET in it."""
        return None

    def from_row(self, row: dict[str, Any]) -> Any:
        """Undoes `row`, or gives None if the class has changed."""
        return None

    def columns(self, stored: list[Named]) -> dict[str, Column]:
        """By attribute, for instances that were stored with the same keys."""
        return self._data_columns(stored) | _state_columns(stored)

    @abstractmethod
    def assemble(self, columns: dict[str, Column], count: int) -> Column:
        """Makes instances with these attributes, and runs none of the class's checks."""

    def construct(self, data: Any) -> Any:
        """Makes an instance from plain data, as the user's own code would."""
        return self.kind(data)

    def _data_columns(self, stored: list[Named]) -> dict[str, Column]:
        return {DATA: [each.data for each in stored]}

    def _attributes(self, instance: object, besides: Collection[str] = ()) -> dict[str, Any]:
        """All that it holds in its `__dict__` and its slots."""
        held = dict(getattr(instance, "__dict__", ()))
        for name, slot in self._slots.items():
            with suppress(AttributeError):
                held[name] = slot.__get__(instance)
        return {
            name: value
            for name, value in held.items()
            if name not in besides and not self._is_dispensable(name, value)
        }

    def _is_dispensable(self, name: str, value: object) -> bool:
        is_cache = isinstance(getattr(self.kind, name, None), cached_property)
        return name == "__orig_class__" or (is_cache and type(value) not in LEAVES)

    @cached_property
    def _slots(self) -> dict[str, MemberDescriptorType]:
        return {
            name: slot
            for base in self.kind.__mro__
            if "__slots__" in vars(base)
            for name, slot in vars(base).items()
            if isinstance(slot, MemberDescriptorType)
        }

    def _set(self, instances: Column, columns: dict[str, Column]) -> Column:
        """A property's setter may change what it is given, so it is the last resort."""
        setter = self._setter()
        for name in sorted(columns, key=self._properties.__contains__):
            if name not in self._properties:
                exhaust(map(setter, instances, repeat(name), columns[name]))
                continue
            for instance, value in zip(instances, columns[name], strict=True):
                if getattr(instance, name, UNSET) != value:
                    setter(instance, name, value)
        return instances

    def _setter(self) -> Callable[[Any, str, Any], None]:
        return setattr if self.kind.__setattr__ is object.__setattr__ else object.__setattr__

    @cached_property
    def _properties(self) -> set[str]:
        members = {n: m for base in reversed(self.kind.__mro__) for n, m in vars(base).items()}
        return {
            name
            for name, member in members.items()
            if isdatadescriptor(member) and not isinstance(member, MemberDescriptorType)
        }


class RecordLayout(Layout):
    """A class with fields. Its data is a dict, or if it is `positional` a sequence."""

    positional = False

    def __init__(self, kind: type, fields: list[Field]) -> None:
        super().__init__(kind)
        self.fields = {field.name: field for field in fields}
        self.by_key = self.fields | {field.key: field for field in fields}
        # By each key that plain data may have
        self.inputs = {field.parameter: field for field in fields if field.parameter} | self.by_key
        self.parameters = {field for field in fields if field.parameter}
        self.tag: dict[str, object] = {}  # a tagged Struct's entry in its data
        self._places = {FIELD_NAMES: tuple(self.fields)}

    def data(self, instance: Any) -> Any:
        data = self.tag.copy()
        for field in self.fields.values():
            if (member := getattr(instance, field.name, UNSET)) is not UNSET:
                data[field.key] = member
        return data

    def take_apart(self, instances: Column) -> tuple[Column, list[State]]:
        rows = list(map(self.row, instances))
        return super().take_apart(instances) if None in rows else (rows, [None] * len(rows))

    def row(self, instance: Any) -> dict[str, Any] | None:
        if not self._is_simple:
            return None
        row = vars(instance) if self.kind.__dictoffset__ else self.data(instance)
        return row if row.keys() == self.keys else None

    def table(self, instances: Column) -> dict[str, Column] | None:
        if self.row(instances[0]) is None:
            return None
        if self.kind.__dictoffset__:
            return columns_of(list(map(vars, instances)))
        try:
            fields = {f.key: list(map(attrgetter(f.name), instances)) for f in self.fields.values()}
        except AttributeError:
            return None
        return {key: [tag] * len(instances) for key, tag in self.tag.items()} | fields

    def from_row(self, row: dict[str, Any]) -> Any:
        if not self._is_simple or row.keys() != self.keys:
            return None
        instance, setter = self._new(), self._setter()
        for field in self.fields.values():
            setter(instance, field.name, row[field.key])
        return instance

    def from_table(self, table: dict[str, Column]) -> dict[str, Column] | None:
        """Undoes `table`: its columns by attribute, or None if the class has changed."""
        if not self._has_plain_fields or table.keys() != self.keys:
            return None
        return {field.name: table[field.key] for field in self.fields.values()}

    @cached_property
    def keys(self) -> set[str]:
        """Those of its data."""
        return {*self.tag, *(field.key for field in self.fields.values())}

    @cached_property
    def _new(self) -> Callable[[], object]:
        """Makes an instance with nothing in it."""
        base: Any = BaseException if issubclass(self.kind, BaseException) else object
        return partial(base.__new__, self.kind)

    @property
    def _has_plain_fields(self) -> bool:
        return self._is_simple

    @cached_property
    def _is_simple(self) -> bool:
        slots = set() if self.kind.__dictoffset__ else self.fields.keys()
        plain = self._slots.keys() <= slots and self._properties.isdisjoint(self.fields)
        renamed = self.kind.__dictoffset__ and self.keys != self.fields.keys()
        return plain and not self.positional and not renamed

    def state(self, instance: Any) -> State:
        attributes = self._attributes(instance, self.fields)
        if unset := tuple(name for name in self.fields if getattr(instance, name, UNSET) is UNSET):
            attributes[UNSET_FIELDS] = unset
        if not self.positional:
            return attributes or None
        return self._places | attributes if attributes else self._places

    def columns(self, stored: list[Named]) -> dict[str, Column]:
        """Fills the fields that the class has gained, and leaves out those that it has lost."""
        found = self._data_columns(stored)
        columns = {self.by_key[key].name: found[key] for key in found if key in self.by_key}
        lost = [key for key in found if key not in self.by_key and key not in self.tag]
        columns |= _state_columns(stored)
        columns.pop(FIELD_NAMES, None)
        known = {*columns, *(stored[0].state or {}).get(UNSET_FIELDS, ())}
        gained = [field for name, field in self.fields.items() if name not in known]
        if lost and gained:
            raise ValueError(
                f"{self.kind.__name__} was stored with {listing(lost)}, and now has "
                f"{listing([field.name for field in gained])} instead; keep the old name until "
                "the run has ended"
            )
        for field in gained:
            if not field.default:
                raise ValueError(
                    f"{self.kind.__name__} was stored without {field.name!r}; give that field a "
                    "default"
                )
            columns[field.name] = [field.default() for _ in stored]
        return columns

    def assemble(self, columns: dict[str, Column], count: int) -> Column:
        columns.pop(UNSET_FIELDS, None)
        return self._set(list(map(call, repeat(self._new, count))), columns)

    def given(self, plain: Any) -> dict[Field, Any]:
        """Plain data by field, if it has all that the class needs and nothing else."""
        name, keys = self.kind.__name__, [*self.tag, *self.fields]
        if self.positional and type(plain) in (list, tuple):
            if len(plain) > len(keys):
                raise ValueError(f"{name} has {len(keys)} places, and was given {len(plain)}")
            plain = dict(zip(keys, plain, strict=False))
        if type(plain) is not dict:
            raise ValueError(f"Expected `{name}`, got `{type(plain).__name__}`")
        for key, tag in self.tag.items():
            if plain.get(key, tag) != tag:
                raise ValueError(f"{name} has the {key} {tag!r}, not {plain[key]!r:.60}")
        given = {self.inputs[key]: each for key, each in plain.items() if key in self.inputs}
        if len(given) < len(self.inputs):
            needed = (f for f in self.inputs.values() if f.parameter and not f.default)
            if missing := dict.fromkeys(field.key for field in needed if field not in given):
                raise ValueError(f"{name} needs {listing(list(missing))}")
        if len(given) < len(plain) and len(given) < len(plain.keys() - self.tag):
            unknown = [key for key in plain if key not in self.inputs and key not in self.tag]
            raise ValueError(
                f"{name} has no field for {listing(unknown)}; add one, or take the data as a dict"
                if unknown
                else f"{name} was given one field under two names"
            )
        return given

    def construct(self, data: Any) -> Any:
        """`data` is by field."""
        instance = self.kind(**{f.parameter: value for f, value in data.items() if f.parameter})
        others = {f.name: [value] for f, value in data.items() if not f.parameter}
        return self._set([instance], others)[0] if others else instance

    def _data_columns(self, stored: list[Named]) -> dict[str, Column]:
        rows = [each.data for each in stored]
        if type(rows[0]) is dict:
            return columns_of(rows) or {}
        names = (stored[0].state or {}).get(FIELD_NAMES)
        if names is None:
            raise ValueError(f"{self.kind.__name__} had no fields when it was stored")
        # A tag comes before the fields.
        return {name: [row[at] for row in rows] for at, name in enumerate(names, -len(names))}


def _state_columns(stored: list[Named]) -> dict[str, Column]:
    return (stored[0].state and columns_of([each.state or {} for each in stored])) or {}


def constant(value: object) -> Callable[[], object]:
    return lambda: value
