"""Dataclasses, attrs classes, Structs and named tuples."""

import dataclasses
from collections.abc import Callable
from functools import cached_property, partial
from itertools import repeat
from typing import Any

import msgspec
from msgspec import UNSET

from taskloom.events.values.columns import Column
from taskloom.events.values.form import State
from taskloom.events.values.layouts.base import UNSET_FIELDS, Field, RecordLayout, constant


class DataclassLayout(RecordLayout):
    def __init__(self, kind: Any) -> None:
        super().__init__(kind, [_dataclass_field(each) for each in dataclasses.fields(kind)])
        self.inputs |= {
            name: _dataclass_field(each)
            for name, each in kind.__dataclass_fields__.items()
            if each._field_type.name == "_FIELD_INITVAR"
        }


def _dataclass_field(field: dataclasses.Field[Any]) -> Field:
    default = None if field.default is dataclasses.MISSING else constant(field.default)
    factory = None if field.default_factory is dataclasses.MISSING else field.default_factory
    parameter = field.name if field.init else None
    return Field(field.name, field.name, parameter, factory or default, factory=factory)


class AttrsLayout(RecordLayout):
    def __init__(self, kind: Any) -> None:
        fields = [
            Field(
                each.name,
                each.name,
                each.alias if each.init else None,
                _attrs_default(each),
                converts=each.converter is not None,
                factory=each.default.factory if _is_factory(each.default) else None,
            )
            for each in kind.__attrs_attrs__
        ]
        super().__init__(kind, fields)

    def state(self, instance: Any) -> State:
        state = super().state(instance)
        # The hash of a text differs from one process to the next.
        return state and {
            name: None if name == "_attrs_cached_hash" else value for name, value in state.items()
        }


def _is_factory(default: Any) -> bool:
    return hasattr(default, "takes_self")


def _attrs_default(attribute: Any) -> Callable[[], object] | None:
    default, convert = attribute.default, attribute.converter
    if type(default).__name__ == "_Nothing":
        return None

    def make() -> object:
        if getattr(default, "takes_self", False) or not callable(convert or make):
            raise ValueError(f"{attribute.name!r} was not stored; give it a plain default")
        value = default.factory() if _is_factory(default) else default
        return convert(value) if convert else value

    return make


class StructLayout(RecordLayout):
    def __init__(self, kind: Any) -> None:
        names, config = kind.__struct_fields__, kind.__struct_config__
        defaults = dict(zip(reversed(names), reversed(kind.__struct_defaults__), strict=False))
        fields = [
            _struct_field(name, key, defaults.get(name, msgspec.NODEFAULT))
            for name, key in zip(names, kind.__struct_encode_fields__, strict=True)
        ]
        super().__init__(kind, fields)
        self.positional = config.array_like
        self.tag = {config.tag_field: config.tag} if config.tag_field else {}

    def data(self, instance: Any) -> Any:
        if not self.positional:
            return super().data(instance)
        members = msgspec.structs.astuple(instance)
        return [*self.tag.values(), *(None if each is UNSET else each for each in members)]

    def assemble(self, columns: dict[str, Column], count: int) -> Column:
        unset = columns.pop(UNSET_FIELDS, ())
        instances = super().assemble(columns, count)
        for instance, names in zip(instances, unset, strict=False):
            self._set([instance], {name: [UNSET] for name in names if name in self.fields})
        return instances

    def _setter(self) -> Callable[[Any, str, Any], None]:
        return msgspec.structs.force_setattr

    @cached_property
    def _new(self) -> Callable[[], object]:
        """Every way to make a Struct runs `__post_init__`, so a subclass without one makes it."""
        maker = self.kind
        if hasattr(maker, "__post_init__"):
            maker = type(maker)("Blank", (_WithoutHooks, maker), {})
        blank = maker(**dict.fromkeys(self.fields))
        vars(object)["__class__"].__set__(blank, self.kind)
        return partial(msgspec.Struct.__copy__, blank)  # type: ignore[attr-defined]


class _WithoutHooks:
    __slots__ = ()

    def __init_subclass__(cls) -> None: ...

    def __post_init__(self) -> None: ...


def _struct_field(name: str, key: str, default: Any) -> Field:
    if (type(default).__module__, type(default).__name__) == ("msgspec._core", "Factory"):
        return Field(name, key, name, default.factory, factory=default.factory)
    return Field(name, key, name, None if default is msgspec.NODEFAULT else constant(default))


class NamedTupleLayout(RecordLayout):
    equals_data = True
    positional = True

    def __init__(self, kind: Any) -> None:
        defaults = {n: constant(v) for n, v in getattr(kind, "_field_defaults", {}).items()}
        super().__init__(kind, [Field(n, n, n, defaults.get(n)) for n in kind._fields])

    def data(self, instance: Any) -> Any:
        return tuple(instance)

    def assemble(self, columns: dict[str, Column], count: int) -> Column:
        places = [columns.pop(name) for name in self.fields]
        rows = zip(*places, strict=True) if places else repeat((), count)
        return self._set([tuple.__new__(self.kind, row) for row in rows], columns)
