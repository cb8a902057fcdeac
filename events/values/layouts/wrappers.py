"""Classes whose data is one plain value: enums, addresses, and kinds of built-in types."""

from collections import Counter, OrderedDict, defaultdict, deque
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

from taskloom.events.values.columns import Column
from taskloom.events.values.form import Named, State
from taskloom.events.values.layouts.base import DATA, Layout
from taskloom.events.values.scalars import LEAVES

_SCALARS = (str, int, float, bytes, Decimal)
_BASES = (*_SCALARS, tuple, frozenset, OrderedDict, dict, list, set)
_FACTORIES = {kind.__name__: kind for kind in (*_BASES, bool, Counter, deque)}


def builtin_base(kind: type) -> Any:
    """The built-in type that a user's class is a kind of, if any."""
    if kind in _BASES or kind is bool or kind.__module__ == "numpy":
        return None
    return next((base for base in _BASES if issubclass(kind, base)), None)


class EnumLayout(Layout):
    def __init__(self, kind: Any) -> None:
        super().__init__(kind)
        self._value_kinds = {type(member.value) for member in kind}
        self.equals_data = builtin_base(kind) is not None

    def data(self, instance: Any) -> Any:
        return instance.value

    def state(self, instance: Any) -> State:
        """A value with parts may not come back as it was, so the name finds the member."""
        return None if type(instance.value) in LEAVES else {"name": instance.name}

    def columns(self, stored: list[Named]) -> dict[str, Column]:
        columns = super().columns(stored)
        return {"name": columns["name"]} if "name" in columns else columns

    def assemble(self, columns: dict[str, Column], count: int) -> Column:
        if DATA not in columns:
            return [self.kind[name] for name in columns["name"]]
        members = {data: self.kind(data) for data in set(columns[DATA])}
        return list(map(members.get, columns[DATA]))

    def construct(self, data: Any) -> Any:
        kinds = self._value_kinds
        if type(data) is bool and bool not in kinds:
            raise ValueError(f"{data} is not a valid {self.kind.__name__}")
        spells_number = kinds == {int} and type(data) is str and data.removeprefix("-").isdecimal()
        return self.kind(int(data) if spells_number else data)


class TextLayout(Layout):
    """A URL, an IP address, or another system's path."""

    def data(self, instance: Any) -> Any:
        return str(instance)

    def assemble(self, columns: dict[str, Column], count: int) -> Column:
        return list(map(self.kind, columns[DATA]))


class NamespaceLayout(Layout):
    def data(self, instance: Any) -> Any:
        return dict(vars(instance))

    def assemble(self, columns: dict[str, Column], count: int) -> Column:
        instances = [SimpleNamespace.__new__(self.kind) for _ in range(count)]
        for instance, data in zip(instances, columns[DATA], strict=True):
            vars(instance).update(data)
        return instances

    def construct(self, data: Any) -> Any:
        return self.kind(**data)


class UserCollectionLayout(Layout):
    """A UserDict, UserList or UserString."""

    equals_data = True

    def data(self, instance: Any) -> Any:
        return instance.data

    def state(self, instance: Any) -> State:
        return self._attributes(instance, besides=["data"]) or None

    def assemble(self, columns: dict[str, Column], count: int) -> Column:
        columns["data"] = columns.pop(DATA)
        return self._set([object.__new__(self.kind) for _ in range(count)], columns)


class SubclassLayout(Layout):
    equals_data = True

    def __init__(self, kind: type) -> None:
        super().__init__(kind)
        self._base = builtin_base(kind)

    def data(self, instance: Any) -> Any:
        if issubclass(self._base, dict):
            return dict(self._base.items(instance))
        if self._base is Decimal:
            return Decimal(instance)
        if self._base in _SCALARS:
            return self._base.__getnewargs__(instance)[0]
        return self._base(self._base.__iter__(instance))

    def state(self, instance: Any) -> State:
        state = self._attributes(instance)
        if isinstance(instance, defaultdict) and instance.default_factory in _FACTORIES.values():
            state["default_factory"] = instance.default_factory.__name__  # type: ignore[union-attr]
        return state or None

    def assemble(self, columns: dict[str, Column], count: int) -> Column:
        if issubclass(self.kind, defaultdict) and "default_factory" in columns:
            columns["default_factory"] = list(map(_FACTORIES.get, columns["default_factory"]))
        return self._set(list(map(self._instance, columns.pop(DATA))), columns)

    def construct(self, data: Any) -> Any:
        return defaultdict(None, data) if self.kind is defaultdict else self.kind(data)

    def _instance(self, data: Any) -> Any:
        instance = self._base.__new__(self.kind, data)
        if issubclass(self._base, dict):
            for key, member in data.items():
                self._base.__setitem__(instance, key, member)
        elif self._base in (list, set):
            self._base.__init__(instance, data)
        return instance
