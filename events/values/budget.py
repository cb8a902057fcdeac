"""Keeping the encoder from running away with a value that is too large, too deep or circular."""

from taskloom.events.values.columns import Column
from taskloom.events.values.form import MAX_BYTES, MAX_DEPTH
from taskloom.events.values.scalars import SIZES
from taskloom.events.values.storable import Inspection

# Beyond this many members, a part that is there twice may be there 2 ** 90 times.
_MEMBERS_ON_TRUST = 200_000


class Budget:
    """What the columns show is only a suspicion. The first one has the whole value inspected."""

    __slots__ = ("_members", "_seen", "_size", "_whole", "depth")

    def __init__(self, whole: object) -> None:
        self._whole = whole
        self._members = self._size = self.depth = 0
        self._seen: set[int] | None = set()  # None once the whole has passed

    def enter(self, containers: Column, members: int) -> None:
        """Goes one level down, into this many members."""
        self.depth += 1
        self._members += members
        self.spend(2 * members)
        if self.depth > MAX_DEPTH:
            self._inspect()
        elif self._members > _MEMBERS_ON_TRUST and self._seen is not None:
            expected = len(self._seen) + len(containers)
            self._seen.update(map(id, containers))
            if len(self._seen) < expected:
                self._inspect()

    def spend_on(self, scalars: Column, kind: type) -> None:
        if kind in SIZES:
            self.spend(sum(map(SIZES[kind], scalars)))

    def spend(self, size: int) -> None:
        self._size += size
        if self._size > MAX_BYTES:
            self._inspect()

    def _inspect(self) -> None:
        if self._seen is not None:
            self._seen = None
            Inspection().measure(self._whole)
