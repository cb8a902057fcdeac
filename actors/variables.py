"""The variables that a list of nodes sees."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import Struct

from taskloom.events import values
from taskloom.events.errors import BadValue, listing
from taskloom.events.instants import Span, to_count, to_span
from taskloom.events.plans import Source
from taskloom.events.values import NULL, Value

ERRORS = "errors"
ITEM = "item"
OUTCOME = "outcome"
UNSERVED = "$unserved"  # what a poller leaves to the one that takes over, which no step sees

_CLASSES = f"{ERRORS}.$"  # before a node's name: the classes of its error, which no step sees


class BatchKeys:
    """The keys that any item of a batch has. Those still queued are read only if that is asked."""

    def __init__(self, queue: Iterable[Value] = ()) -> None:
        self._queue = queue
        self._keys: set[str] = set()

    def add(self, keys: Iterable[str]) -> None:
        """For an item that leaves the queue."""
        self._keys.update(keys)

    def include(self, names: Iterable[str]) -> bool:
        """Whether any of the names is among them."""
        for item in self._queue:
            self.add(values.fields(item))
        self._queue = ()
        return not self._keys.isdisjoint(names)


class Item(Struct):
    """What the variables of a batch's item began as."""

    whole: Value
    keys: dict[str, Value]
    inputs: dict[str, Value]  # those of the batch
    batch_keys: BatchKeys


class Variables:
    """Writes go to `own`; reads fall back on `outer`, which stands still meanwhile.

    A loop or branch `hands_back` its writes when it ends. Its own `errors` are then only its
    changes, with None for a cleared entry, so that a restart can apply them to other `errors`.
    """

    __slots__ = ("_decoded", "_hands_back", "_parts", "item", "outer", "own")

    def __init__(
        self, own: dict[str, Value], outer: Variables | None = None, *, hands_back: bool = False
    ) -> None:
        self.own = own
        self.outer = outer
        self.item: Item | None = None
        self._hands_back = hands_back
        self._parts: dict[str, tuple[Value, Value]] = {}
        self._decoded: tuple[Value, dict[str, Any]] | None = None  # its own `errors`

    def get(self, name: str) -> Value | None:
        if name in self.own and name != ERRORS:
            return self.own[name]
        holder = self._holder(name)
        if name == ERRORS and (holder is None or holder._hands_back):
            return values.encode(self.errors())
        return holder.own[name] if holder else None

    def for_item(
        self, whole: Value, inputs: dict[str, Value], batch_keys: BatchKeys | None = None
    ) -> Variables:
        """An item reads the batch's inputs, then its own keys, then these variables."""
        item = Item(whole, values.fields(whole), inputs, batch_keys or BatchKeys())
        if item.keys:
            item.batch_keys.add(item.keys)
        variables = Variables({**item.keys, ITEM: item.keys.get(ITEM, whole), **inputs}, self)
        variables.item = item
        return variables

    def item_behind(self, name: str) -> Item | None:
        """The item among whose own variables that name is found, if any."""
        holder = self._holder(name)
        return holder.item if holder else None

    def names(self) -> list[str]:
        return list(dict.fromkeys([*public(self.own), *(self.outer.names() if self.outer else ())]))

    def resolve(self, source: Source) -> Value:
        if not source.var:
            return source.value
        if (value := self.get(source.var)) is not None:
            return value
        name, _, rest = source.var.partition(".")
        if name == ERRORS:
            return values.encode(self._error_of(rest))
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
        if holder is None:
            return {}
        before = holder.outer.errors() if holder._hands_back and holder.outer else {}
        entries = before | holder._own_errors()
        return {name: message for name, message in entries.items() if message is not None}

    def set_error(self, name: str, message: str | None) -> None:
        """Sets or clears the entry of the node called `name`."""
        if (message or self.outer or ERRORS in self.own) and message != self._error_of(name):
            self._set_errors([(name, message)])

    def set_classes(self, name: str, classes: Iterable[str]) -> None:
        """Those of the error of the node called `name`."""
        self.own[classes_variable(name)] = values.encode(list(classes))

    def take(self, *handed: Mapping[str, Value]) -> None:
        """Takes in what loops or branches hand back."""
        changes: list[tuple[str, str | None]] = []
        for writes in handed:
            self.own.update({name: value for name, value in writes.items() if name != ERRORS})
            changes += _entries(writes[ERRORS]).items() if ERRORS in writes else ()
        if changes:
            self._set_errors(changes)

    def _set_errors(self, changes: Iterable[tuple[str, str | None]]) -> None:
        """Encodes `errors` once, however many change."""
        entries: dict[str, Any] = dict(self._own_errors()) if self._hands_back else self.errors()
        made: dict[str, str | None] = {}
        for name, message in changes:
            if message == (made[name] if name in made else self._error_of(name)):
                continue
            made[name] = message
            if not self._hands_back:
                entries.pop(name, None)
            if message or self._hands_back:
                entries[name] = message
        if made:
            self.own[ERRORS] = values.encode(entries)

    def _error_of(self, name: str) -> Any:
        holder = self._holder(ERRORS)
        if holder is None:
            return None
        entries = holder._own_errors()
        if name not in entries and holder._hands_back and holder.outer:
            return holder.outer._error_of(name)
        return entries.get(name)

    def _own_errors(self) -> dict[str, Any]:
        """Remembers the answer, or each node's end would decode them all."""
        stored = self.own.get(ERRORS, NULL)
        if self._decoded is None or self._decoded[0] is not stored:
            self._decoded = stored, _entries(stored)
        return self._decoded[1]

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
            part = values.follow(whole, reference)
            self._parts[reference] = whole, part
        return part


def classes_variable(node: str) -> str:
    return _CLASSES + node


def public(variables: Mapping[str, Value]) -> dict[str, Value]:
    hidden = _CLASSES, UNSERVED
    return {name: value for name, value in variables.items() if not name.startswith(hidden)}


def _entries(errors: Value) -> dict[str, Any]:
    """A batch item's key of that name may be anything."""
    decoded = values.decode(errors)
    return decoded if isinstance(decoded, dict) else {}
