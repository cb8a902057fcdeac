"""The variables that a list of nodes sees."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from taskloom.events import values
from taskloom.events.errors import BadValue
from taskloom.events.instants import Span, to_count, to_span
from taskloom.events.plans import Source
from taskloom.events.values import NULL, Value

ERRORS = "errors"

_NO_ERRORS = Value(b"{}")


class Variables:
    """Writes go to `own`; reads fall back on `outer`, which stands still meanwhile."""

    __slots__ = ("_parts", "outer", "own")

    def __init__(self, own: dict[str, Value], outer: Variables | None = None) -> None:
        self.own = own
        self.outer = outer
        self._parts: dict[str, tuple[Value, Value]] = {}

    def get(self, name: str) -> Value | None:
        holder = self._holder(name)
        if holder:
            return holder.own[name]
        return _NO_ERRORS if name == ERRORS else None

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.own, *(self.outer.names() if self.outer else ())]))

    def resolve(self, source: Source) -> Value:
        if not source.var:
            return source.value
        if (value := self.get(source.var)) is not None:
            return value
        name, _, rest = source.var.partition(".")
        if name == ERRORS:
            return values.encode(self.errors().get(rest))
        holder = self._holder(name)
        if holder is None:
            raise BadValue(f"Var({source.var!r}) is not set; there is {listing(self.names())}")
        return holder._part(name, source.var)

    def resolve_all(self, sources: Mapping[str, Source]) -> dict[str, Value]:
        return {name: self.resolve(source) for name, source in sources.items()}

    def read(self, source: Source) -> Any:
        return values.decode(self.resolve(source))

    def span(self, source: Source, label: str, *, positive: bool = False) -> Span:
        return to_span(self.read(source), label, positive=positive)

    def count(self, source: Source, label: str, *, least: int = 1) -> int:
        return to_count(self.read(source), label, least=least)

    def errors(self) -> dict[str, str]:
        holder = self._holder(ERRORS)
        errors = values.decode(holder.own[ERRORS]) if holder else None
        return errors if isinstance(errors, dict) else {}

    def set_error(self, name: str, message: str | None) -> None:
        """Sets or clears the entry of the node called `name`."""
        errors = self.errors()
        if errors.pop(name, None) != message:
            self.own[ERRORS] = values.encode(errors | {name: message} if message else errors)

    def merge(self, branches: list[Variables]) -> None:
        """Takes in what branches wrote side by side, joining their changes to `errors`."""
        before = self.errors()
        changes: dict[str, str | None] = {}
        for branch in branches:
            if ERRORS in branch.own:
                after = branch.errors()
                changed = (name for name in before | after if before.get(name) != after.get(name))
                changes.update({name: after.get(name) for name in changed})
            self.own.update({name: value for name, value in branch.own.items() if name != ERRORS})
        for name, message in changes.items():
            self.set_error(name, message)

    def _holder(self, name: str) -> Variables | None:
        layer: Variables | None = self
        while layer is not None and name not in layer.own:
            layer = layer.outer
        return layer

    def _part(self, name: str, reference: str) -> Value:
        """Remembers the answer, or each item of a batch would decode the whole variable again."""
        whole = self.own[name]
        source, part = self._parts.get(reference, (None, NULL))
        if source is not whole:
            part = values.encode(_follow(values.decode(whole), reference))
            self._parts[reference] = whole, part
        return part


def listing(names: list[str], most: int = 20) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more or "nothing"


def _follow(value: object, reference: str) -> object:
    reached, *keys = reference.split(".")
    for key in keys:
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(value, list | tuple) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            there = (
                f"has {listing(list(value))}" if isinstance(value, dict) else f"is {value!r:.60}"
            )
            raise BadValue(f"Var({reference!r}) needs {key!r}, but {reached!r} {there}")
        reached = f"{reached}.{key}"
    return value
