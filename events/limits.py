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


# These four are rows of tables, so their fields stand in the order of the columns.


class Settings(Struct, gc=False):
    """As registered, and then what `set_limit` has put in their place."""

    name: str
    batch: str = ""  # for a batch's rate, which has no name
    per: str = ""
    at_once: int | None = None
    starts: int | None = None
    period: Span | None = None
    set_at_once: int | None = None
    set_starts: int | None = None
    set_period: Span | None = None

    @property
    def registered(self) -> Bounds:
        return _bounds(self.at_once, self.starts, self.period)

    @property
    def changed(self) -> Bounds:
        """Those that `set_limit` has given."""
        return _bounds(self.set_at_once, self.set_starts, self.set_period)

    @property
    def bounds(self) -> Bounds:
        """Those in force."""
        return self.registered | self.changed


class Usage(Struct, gc=False):
    """How many wait for an allowance, and how many hold it: in all, and for each kind of `Hold`."""

    name: str
    key: str
    waiting: int = 0
    held: int = 0
    pending: int = 0
    attempt: int = 0
    given_up: int = 0
    group: int = 0


class Slot(Struct, gc=False):
    actor: str
    path: str
    name: str
    key: str
    run_id: str
    hold: str


class Line(Struct, gc=False):
    """Waiters of which only the first can be next. The limiter may change its notes."""

    id: str  # the `detail` of its waiters
    priority: int
    seq: int  # for limits, at most that of its first waiter; for workers, when it was last served
    limits: str = ""
    group: str = ""  # for workers, the run or round whose line it is
    gate: str = ""  # what it is held up at: a pool, or some of its allowances
    due: Instant | None = None  # when to look at it again, if that does not depend on a release
    cause: str = ""  # the limit whose rate gave that time
    waiting: int = 0


def to_text(allowances: Iterable[Allowance]) -> str:
    return msgspec.json.encode(sorted(allowances)).decode()


@lru_cache(maxsize=1024)
def from_text(text: str) -> Allowances:
    return msgspec.json.decode(text, type=tuple[Allowance, ...]) if text else ()


def _bounds(at_once: int | None, starts: int | None, period: Span | None) -> Bounds:
    return Bounds(at_once, (starts, period) if starts and period else None)
