"""Keeping the encoder from running away with a value that is too large, too deep or circular."""

from taskloom.events.values.columns import Column
from taskloom.events.values.form import MAX_BYTES, MAX_DEPTH
from taskloom.events.values.scalars import SIZES

# Beyond this many members, a part that is there twice may be there 2 ** 90 times.
_MEMBERS_ON_TRUST = 200_000
_EMPTY = ()  # Python has only one


class Suspicious(Exception):
    """The columns cannot tell for certain, so the value has to be inspected."""


class Budget:
    __slots__ = ("_inspected", "_members", "_seen", "_size", "depth")

    def __init__(self, *, inspected: bool) -> None:
        self._inspected = inspected
        self._members = self._size = self.depth = 0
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
        self._size += size
        if self._size > MAX_BYTES and not self._inspected:
            raise Suspicious

    def _repeats(self, containers: Column) -> bool:
        if self._members <= _MEMBERS_ON_TRUST:
            return False
        full = [each for each in containers if each is not _EMPTY]
        expected = len(self._seen) + len(full)
        self._seen.update(map(id, full))
        return len(self._seen) < expected
