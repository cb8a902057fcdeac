"""Choosing the member of a union that plain data is meant for."""

from collections.abc import Callable
from enum import IntEnum
from types import NoneType
from typing import Any, TypeVar

from taskloom.events.errors import BadValue
from taskloom.events.values.equality import digest
from taskloom.events.values.reading.coercion import NUMBERS
from taskloom.events.values.reading.mismatch import Mismatch
from taskloom.events.values.reading.shapes import Choice, Shape, describe
from taskloom.events.values.scalars import LEAVES
from taskloom.events.values.writing.encoding import encode

T = TypeVar("T")


class Change(IntEnum):
    """How far a conversion took a value."""

    NONE = 0
    RETYPED = 1
    PARSED = 2
    OTHER_KEYS = 3
    CLASS_DROPPED = 4


class Unions:
    """Tries each member, and takes the one that changes the value least."""

    def __init__(self, convert: Callable[[Any, Choice], Any]) -> None:
        self._convert = convert
        self._change = Change.NONE
        # Without it, unions inside unions would try each part once for every way to reach it.
        self._decided: dict[tuple[int, Shape], tuple[object, tuple[Change, Any] | str]] = {}

    def changed(self, change: Change, result: T) -> T:
        """`convert` reports each change that it makes through this."""
        if change > self._change:
            self._change = change
        return result

    def convert(self, value: Any, shape: Shape) -> Any:
        if type(value) in LEAVES or not value:
            return self.changed(*self._best(value, shape))
        key = id(value), shape
        if key not in self._decided:
            try:
                self._decided[key] = value, self._best(value, shape)
            except Mismatch as mismatch:
                self._decided[key] = value, str(mismatch)
        _, decision = self._decided[key]
        if isinstance(decision, str):
            raise Mismatch(decision)
        return self.changed(*decision)

    def _best(self, value: Any, shape: Shape) -> tuple[Change, Any]:
        before, fits, refusals = self._change, [], []
        for choice in shape.choices:
            self._change = Change.NONE
            try:
                result = self._convert(value, choice)
            except Mismatch as mismatch:
                refusals += [(choice, mismatch)] if choice.kind is not NoneType else []
                continue
            fits.append((self._change, choice, result))
            if self._change is Change.NONE:
                break
        self._change = before
        if fits:
            least = min(change for change, _, _ in fits)
            return least, _only({choice: result for n, choice, result in fits if n == least})
        if len(refusals) == 1:
            raise refusals[0][1]
        raise Mismatch("; ".join(f"as {describe(each)}: {why!s:.300}" for each, why in refusals))


def _only(results: dict[Choice, Any]) -> Any:
    """Members that fit equally are no dilemma if they make the same of the value."""
    (choice, result), *others = sorted(results.items(), key=lambda pair: _rank(type(pair[1])))
    for other, rival in others:
        if not _agree(result, rival):
            first, second = sorted([describe(choice), describe(other)])
            raise Mismatch(
                f"it fits both {first} and {second}; hand on an instance of one, or tell them "
                "apart by a `Literal` field"
            )
    return result


def _agree(one: Any, other: Any) -> bool:
    if type(one) in NUMBERS and type(other) in NUMBERS:
        return bool(one == other)
    try:  # `==` would not tell two NamedTuples apart
        return type(one) is type(other) and digest(encode(one)) == digest(encode(other))
    except BadValue:
        return False


def _rank(kind: type) -> int:
    return NUMBERS.index(kind) if kind in NUMBERS else 0
