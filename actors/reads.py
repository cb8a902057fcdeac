"""Telling whether what a node reads is still what it read before a restart."""

import hashlib
from collections import ChainMap
from collections.abc import Iterable, Mapping

from taskloom.actors.variables import Variables
from taskloom.events import plan_queries, plans, values
from taskloom.events.errors import BadValue, listing
from taskloom.events.recent import Shared
from taskloom.events.storage.outlines import LARGE
from taskloom.events.types import STALE, Error
from taskloom.events.values import Value

CHANGED = "changed"  # in place of a digest, it matches no value

_UNSET = ""
_of_large: Shared[bytes, str] = Shared(2**22)  # by the hash of the text


class StaleResult(Exception):
    """A restart can neither keep a result, nor safely repeat the work."""

    def __init__(self, changed: Iterable[str]) -> None:
        self.changed = list(changed)

    def error(self, run_id: str, plan: plans.Plan, path: str) -> Error:
        """`path` is that of the run's own node which is, or holds, the stale one."""
        return Error.of(
            STALE,
            f"it has done work that depends on {listing(self.changed)}, which has changed since. "
            "Keeping the result would be wrong, and repeating the work may not be safe; to repeat "
            f"it, use restart({run_id!r}, from_node={plan_queries.labels(plan)[path]!r})",
        )


def digest_of(value: Value) -> str:
    """That of a large one is remembered, so any thread can work it out before a turn needs it."""
    if len(value) < LARGE:
        return values.digest(value)
    if (known := _of_large.get(key := hashlib.sha256(value).digest())) is None:
        _of_large.put(key, known := values.digest(value))
    return known


class Digests:
    """It remembers them, since many nodes may read one large value."""

    def __init__(self, known: "Digests | None" = None) -> None:
        """It uses those that are `known`, and adds none to them."""
        self._known: ChainMap[int, tuple[Value, str]] = (
            known._known.new_child() if known else ChainMap()
        )

    def of(self, references: Iterable[str], variables: Variables) -> dict[str, str]:
        return {reference: self._one(reference, variables) for reference in references}

    def changed(self, read: Mapping[str, str], variables: Variables) -> dict[str, str]:
        """Those of the old digests that no longer hold."""
        return {name: old for name, old in read.items() if old != self._one(name, variables)}

    def _one(self, reference: str, variables: Variables) -> str:
        try:
            value = variables.resolve(plans.Source(var=reference))
        except BadValue:
            return _UNSET
        if id(value) not in self._known:
            self._known[id(value)] = value, digest_of(value)
        return self._known[id(value)][1]
