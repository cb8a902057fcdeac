"""pydantic's models."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property, partial
from itertools import repeat
from operator import attrgetter, eq
from typing import Any

from taskloom.events.errors import listing
from taskloom.events.values.columns import Column, columns_of
from taskloom.events.values.form import Named, State
from taskloom.events.values.layouts.base import UNSET_FIELDS, Field, RecordLayout
from taskloom.events.values.scalars import is_secret

_EXTRA = "__pydantic_extra__"
# The state that names the fields which are in the state, since the data is a serializer's work
_DUMPED = "__dumped__"

_besides = attrgetter("__pydantic_fields_set__", _EXTRA, "__pydantic_private__")


class ModelLayout(RecordLayout):
    def __init__(self, kind: Any) -> None:
        if kind.model_fields:  # one that names a later class is incomplete until its first use
            kind.model_rebuild(raise_errors=False)
        fields = [
            Field(
                name,
                info.serialization_alias or name,
                name,
                _default(info),
                factory=info.default_factory,
            )
            for name, info in kind.model_fields.items()
        ]
        super().__init__(kind, fields)
        self._unset: dict[tuple[str, ...], State] = {}

    def data(self, instance: Any) -> Any:
        if self._dumps(instance):
            return instance.model_dump(by_alias=True, round_trip=True)
        return super().data(instance) | (instance.__pydantic_extra__ or {})

    def state(self, instance: Any) -> State:
        held = {
            name: value
            for name, value in vars(instance).items()
            if (self._dumps_otherwise or name not in self.fields)
            and not self._is_dispensable(name, value)
        }
        held |= instance.__pydantic_private__ or {}
        if self._dumps_otherwise:
            held[_DUMPED] = tuple(name for name in self.fields if name in held)
        if instance.__pydantic_extra__:
            held[_EXTRA] = instance.__pydantic_extra__
        given = instance.__pydantic_fields_set__
        if unset := tuple(name for name in self.fields if name not in given):
            if not held:  # rows that share one state are stored as a table
                return self._unset.setdefault(unset, {UNSET_FIELDS: unset})
            held[UNSET_FIELDS] = unset
        return held or None

    def table(self, instances: Column) -> dict[str, Column] | None:
        stateless = repeat((set(self.fields), None, None))
        try:
            if not (self._has_plain_fields and all(map(eq, map(_besides, instances), stateless))):
                return None
        except AttributeError:  # one that pydantic did not make
            return None
        columns = columns_of(list(map(vars, instances)))
        if columns is None or columns.keys() != self.fields.keys():
            return None
        return {field.key: columns[name] for name, field in self.fields.items()}

    def columns(self, stored: list[Named]) -> dict[str, Column]:
        """A field that the class has gained is unset."""
        columns = super().columns(stored)
        known = {self.by_key[key].name for key in self._data_columns(stored) if key in self.by_key}
        for lost in set(columns.pop(_DUMPED, [()])[0]) - self.fields.keys():
            del columns[lost]
        if gained := tuple(self.fields.keys() - known):
            columns[UNSET_FIELDS] = [
                each + gained for each in columns.get(UNSET_FIELDS, [()] * len(stored))
            ]
        return columns

    def assemble(self, columns: dict[str, Column], count: int) -> Column:
        extras, unsets = columns.pop(_EXTRA, None), columns.pop(UNSET_FIELDS, None)
        names = [*self.fields, *(name for name in columns if name not in self.fields)]
        rows = zip(*map(columns.get, names), strict=True) if names else repeat((), count)
        return [
            self._model(
                dict(zip(names, row, strict=True)), extras and extras[n], unsets and unsets[n]
            )
            for n, row in enumerate(rows)
        ]

    def construct(self, data: Any) -> Any:
        model = self.kind.model_validate(data)
        _check_kept(data, model)
        return model

    def _model(self, held: dict[str, Any], extra: Any, unset: Any) -> Any:
        """`model_construct` would run `model_post_init` again."""
        private = None
        if self.kind.__pydantic_post_init__:
            declared = self.kind.__private_attributes__
            private = {name: held.pop(name) for name in declared if name in held}
            for name in declared.keys() - private.keys():
                default = declared[name].get_default(call_default_factory=True)
                if type(default).__name__ != "PydanticUndefinedType":
                    private[name] = default
            private = private if declared else None
        if extra is None and self.kind.model_config.get("extra") == "allow":
            extra = {}
        model = object.__new__(self.kind)
        model.__setstate__(
            {
                "__dict__": held,
                "__pydantic_extra__": extra,
                "__pydantic_fields_set__": {*self.fields, *(extra or ())}.difference(unset or ()),
                "__pydantic_private__": private,
            }
        )
        return model

    def _data_columns(self, stored: list[Named]) -> dict[str, Column]:
        state = stored[0].state or {}
        if _DUMPED in state:
            return {name: [(each.state or {})[name] for each in stored] for name in state[_DUMPED]}
        columns = super()._data_columns(stored)
        return {key: each for key, each in columns.items() if key not in state.get(_EXTRA, ())}

    def _dumps(self, instance: Any) -> bool:
        """A serializer would turn a secret into text or stars, which nothing refuses."""
        if not self._dumps_otherwise:
            return False
        dumped = (name for name, info in self.kind.model_fields.items() if not info.exclude)
        return not any(is_secret(type(getattr(instance, name, None))) for name in dumped)

    @cached_property
    def _has_plain_fields(self) -> bool:
        """Whether its data is just its fields."""
        return not (self._dumps_otherwise or self.kind.__pydantic_root_model__)

    @cached_property
    def _dumps_otherwise(self) -> bool:
        """Whether the class has its own idea of its data."""
        decorators = self.kind.__pydantic_decorators__
        return bool(decorators.field_serializers or decorators.model_serializers) or any(
            info.exclude or any("Serializer" in type(each).__name__ for each in info.metadata)
            for info in self.kind.model_fields.values()
        )


class RootModelLayout(ModelLayout):
    def data(self, instance: Any) -> Any:
        return instance.model_dump(round_trip=True) if self._dumps(instance) else instance.root

    def _model(self, held: dict[str, Any], extra: Any, unset: Any) -> Any:
        model = super()._model(held.copy(), extra, unset)
        if declared := self.kind.__private_attributes__:  # its `__setstate__` leaves them out
            private = {name: held[name] for name in declared if name in held}
            object.__setattr__(model, "__pydantic_private__", private)
        return model

    def _data_columns(self, stored: list[Named]) -> dict[str, Column]:
        return {"root": [each.data for each in stored]}


class Version1Layout(RecordLayout):
    """A model of pydantic 1 has its private attributes, and which fields are set, in slots."""

    def __init__(self, kind: Any) -> None:
        fields = [
            Field(
                name,
                each.alias,
                each.alias,
                None if each.required else each.get_default,
                factory=each.default_factory,
            )
            for name, each in kind.__fields__.items()
        ]
        super().__init__(kind, fields)

    def data(self, instance: Any) -> Any:
        extra = {name: each for name, each in vars(instance).items() if name not in self.fields}
        return super().data(instance) | extra


def _default(info: Any) -> Any:
    return None if info.is_required() else partial(info.get_default, call_default_factory=True)


def _check_kept(given: Any, built: Any) -> None:
    """pydantic drops the keys that it does not know, and takes digits for seconds since 1970."""
    if hasattr(built, "__pydantic_root_model__"):
        if built.__pydantic_root_model__:
            _check_kept(given, built.root)
        elif isinstance(given, dict):
            _check_model(given, built)
    elif isinstance(built, date):
        if isinstance(given, str) and given.isdecimal() and len(given) == len("YYYYMMDD"):
            raise ValueError(f"{given!r} would be {built}; write it as in 2030-01-02T00:00:00")
    elif isinstance(given, dict) and isinstance(built, dict):
        if len(given) == len(built):
            _check_kept(list(given.values()), list(built.values()))
    elif isinstance(given, list | tuple) and isinstance(built, list | tuple):
        for pair in zip(given, built, strict=False):
            _check_kept(*pair)


def _check_model(given: dict[Any, Any], model: Any) -> None:
    kind, unread = type(model), dict(given)
    for name, info in kind.model_fields.items():
        for key in keys_of(name, info) if name in model.model_fields_set else ():
            if key in unread:
                _check_kept(unread.pop(key), getattr(model, name))
                break
    validators = kind.__pydantic_decorators__.model_validators.values()
    reads_keys = any(each.info.mode != "after" for each in validators)
    if unread and not reads_keys and "extra" not in kind.model_config:
        raise ValueError(
            f"{kind.__name__} would drop {listing(list(unread))}; leave that out, or set the "
            "model's `extra`"
        )


def keys_of(name: str, info: Any) -> Iterator[str]:
    """Those from which the field may be read."""
    for alias in getattr(info.validation_alias, "choices", [info.validation_alias]):
        if alias:
            yield alias if isinstance(alias, str) else alias.path[0]
    yield name
