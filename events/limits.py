"""What limits are made of, as events, tables and actors all speak of them."""

from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import TypeAlias

import msgspec
from msgspec import Struct

from taskloom.events.instants import Instant, Span

Rate: TypeAlias = tuple[int, Span]  # at most that many starts in any period of that length

READY: Instant = 0  # as the time at which a line of waiters is due: at once


class Hold(StrEnum):
    """What a slot is held for."""

    PENDING = "pending"  # a step that waits for a worker
    ATTEMPT = "attempt"
    GIVEN_UP = "given_up"  # an attempt that still runs, though nothing waits for its result
    GROUP = "group"  # a run or a Component


class Bounds(Struct, frozen=True, omit_defaults=True):
    at_once: int | None = None
    rate: Rate | None = None

    def __or__(self, other: "Bounds") -> "Bounds":
        """With those of the other that are given in place of its own."""
        at_once = self.at_once if other.at_once is None else other.at_once
        return Bounds(at_once, other.rate or self.rate)


class Allowance(Struct, frozen=True, order=True, array_like=True, gc=False):
    """What one limit allows one value of its `per` variable. Without `per`, the key is empty.

    A batch's `rate` is an allowance with no name, whose key is the batch's id.
    """

    name: str
    key: str = ""

    def __str__(self) -> str:
        return f"the limit {self.name!r}" + (f" for {self.key!r}" if self.key else "")


Allowances: TypeAlias = tuple[Allowance, ...]


def to_text(allowances: Iterable[Allowance]) -> str:
    return msgspec.json.encode(sorted(allowances)).decode()


@lru_cache(maxsize=1024)
def from_text(text: str) -> Allowances:
    return msgspec.json.decode(text, type=tuple[Allowance, ...]) if text else ()
