"""Refusing a value that is too large, too deep or circular, and finding the place of a fault."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from taskloom.events.values.columns import Column
from taskloom.events.values.form import CONTAINERS, MAX_BYTES, MAX_DEPTH
from taskloom.events.values.layouts import layout_of
from taskloom.events.values.scalars import LEAVES, SIZES
from taskloom.events.values.writing.storable import Refused, stand_ins, take_apart

# Beyond this many members, a part that is there twice may be there 2 ** 90 times.
_MEMBERS_ON_TRUST = 200_000
_EMPTY = ()  # Python has only one

TOO_LARGE = f"is over the limit of {MAX_BYTES // 2**20} MiB; keep it in a file and pass the path"


class Suspicious(Exception):
    """The columns cannot tell for certain, so the value has to be inspected."""


class Budget:
    """A rough count, which the encoder keeps as it goes."""

    __slots__ = ("_inspected", "_members", "_seen", "depth", "size")

    def __init__(self, *, inspected: bool) -> None:
        self._inspected = inspected
        self._members = self.size = self.depth = 0
        self._seen: set[int] = set()

    def enter(self, containers: Column, members: int) -> None:
        """Goes one level down, into this many members."""
        self.depth += 1
        self._members += members
        self.spend(2 * members)
        if not self._inspected and (self.depth > MAX_DEPTH or self._repeats(containers)):
            raise Suspicious

    def spend_on(self, scalars: Column, kind: type) -> None:
        if kind in SIZES:
            self.spend(sum(map(SIZES[kind], scalars)))

    def spend(self, size: int) -> None:
        self.size += size
        if self.size > MAX_BYTES and not self._inspected:
            raise Suspicious

    def _repeats(self, containers: Column) -> bool:
        if self._members <= _MEMBERS_ON_TRUST:
            return False
        full = [each for each in containers if each is not _EMPTY]
        expected = len(self._seen) + len(full)
        self._seen.update(map(id, full))
        return len(self._seen) < expected


class Inspection:
    """A walk that finds the place of a fault. It visits a part that is there many times once."""

    def __init__(self) -> None:
        self._enclosing: list[int] = []
        self._measured: dict[int, tuple[object, int, int]] = {}

    def measure(self, value: Any) -> tuple[int, int]:
        """About the fewest bytes that it takes, and its depth. Raises Refused."""
        kind = type(value)
        if kind in LEAVES:
            size = SIZES[kind](value) if kind in SIZES else 0
            return size // 8 if kind is Decimal else size, 0
        identity = id(value)
        if identity in self._enclosing:
            raise Refused("refers to itself; store a value without a cycle")
        known = self._measured.get(identity)
        if len(self._enclosing) + (known[2] if known else 1) > MAX_DEPTH:
            raise Refused(f"is nested more than {MAX_DEPTH} deep; store a flatter value")
        if known is None:
            self._enclosing.append(identity)
            known = self._measured[identity] = value, *self._measure_parts(value)
            self._enclosing.pop()
        return known[1:]

    def _measure_parts(self, value: Any) -> tuple[int, int]:
        kind: type = type(value)
        if layout_of(kind):
            _, [data], [state], _ = take_apart([value], kind)
        else:
            data, state = value if kind in CONTAINERS else stand_ins([value], kind)[0], None
        parts = [*_parts(data), *(state or {}).items()] if state else _parts(data)
        size = depth = 0
        for key, part in parts:
            try:
                more, below = self.measure(part)
            except Refused as refused:
                refused.place.append("" if key is _WHOLE else f"[{key!r:.60}]")
                raise
            size, depth = size + more + 2, max(depth, below)
            if size > MAX_BYTES:
                raise Refused(TOO_LARGE)
        return size, depth + 1


_WHOLE = object()


def _parts(data: Any) -> Iterable[tuple[object, object]]:
    """Each with the key or index by which a message names it."""
    if type(data) is dict:
        yield from zip([_WHOLE] * len(data), data, strict=True)
        yield from data.items()
    elif type(data) in CONTAINERS:
        yield from enumerate(data)
    else:
        yield _WHOLE, data
