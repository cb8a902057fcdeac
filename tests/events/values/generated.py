"""Values and annotations made from a seed, and steps that make the same ones on any worker."""

import inspect
import random
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from tests.events.values import samples as s
from tests.events.values.samples import NOON, Credit, Debit, exactly

HASHABLE = {
    int: [0, -1, 2**64, 2**2001],
    float: [0.1, -0.0, 1e300, float("inf")],
    str: ["", "1.10", "20300102", "null", "$tuple", '{"$', "\udc80", "red"],
    bool: [True, False],
    bytes: [b"", b"\xff"],
    Decimal: [Decimal("1.10"), Decimal("-1E+3")],
    Fraction: [Fraction(1, 3)],
    datetime: [NOON, datetime(2030, 1, 2), NOON.astimezone(ZoneInfo("Asia/Kolkata"))],
    date: [date(2030, 1, 2)],
    time: [time(1, 2, 3, 4)],
    timedelta: [timedelta(-1, 2, 3)],
    UUID: [UUID(int=7)],
    Path: [Path("a/b")],
    Credit: [Credit(5), Credit(6)],
    Debit: [Debit(5), s.Fee(6)],
    s.Colour: [s.Colour.RED],
    s.Light: [s.Light.RED, s.Light.SIZED],
    s.Access: [s.Access.READ | s.Access.WRITE],
    s.Size: [s.Size(80, 60)],
    s.Order: [s.Order(1), s.Order(2, "note")],
    s.Cents: [s.Cents(5)],
}
LEAVES = HASHABLE | {
    s.Price: [s.Price(5), s.Price(6)],
    s.Line: [s.Line(1, Decimal("1.10"), NOON), s.Line(2, None, NOON)],
    s.Tree: [s.Tree(Debit(1), [s.Tree(Credit(1))])],
    s.Pair: [s.Pair(Debit(1)), s.Pair(Credit(1), 2)],
    s.Account: [s.Account("Ada", [Debit(1)])],
    s.Patch: [s.Patch(city="Oslo"), s.Patch(side=Debit(1))],
    s.Shown: [s.Shown(day=date(2030, 1, 2), hidden=3)],
    s.Doubled: [s.Doubled([1])],
    Counter[str]: [Counter("aab")],
}


class Kind(NamedTuple):
    """An annotation, and what makes a value of it."""

    annotation: object
    make: object


def one_of(pool, rng):
    annotation = rng.choice(list(pool))
    return Kind(annotation, lambda: rng.choice(pool[annotation]))


def any_kind(rng, depth):
    if depth == 0:
        return one_of(LEAVES, rng)
    (a, make), (b, other) = any_kind(rng, depth - 1), one_of(LEAVES, rng)
    key, make_key = one_of(HASHABLE, rng)

    def several():
        return range(rng.choice([0, 1, 2, 9]))

    return rng.choice(
        [
            Kind(list[a], lambda: [make() for _ in several()]),
            Kind(Sequence[a], lambda: tuple(make() for _ in several())),
            Kind(deque[a], lambda: deque((make() for _ in several()), 9)),
            Kind(tuple[a, b], lambda: (make(), other())),
            Kind(Mapping[key, a], lambda: {make_key(): make() for _ in several()}),
            Kind(frozenset[key], lambda: frozenset(make_key() for _ in several())),
            Kind(a | None, lambda: rng.choice([make(), None])),
            Kind(a | s.Box[b], lambda: rng.choice([make(), s.Box(other())])),
            Kind(list[a | Credit], lambda: [rng.choice([make(), Credit(5)]) for _ in several()]),
            Kind(s.Box[a], lambda: s.Box(make())),
            Kind(Annotated[a, "a note"], make),
        ]
    )


def case(seed):
    """A value, and an annotation that it has."""
    rng = random.Random(seed)
    annotation, make = any_kind(rng, rng.randrange(4))
    return make(), annotation


def fingerprint(value):
    return ascii(exactly(value))


def produce(seed):
    return case(seed)[0]


def relay(value):
    return value


class Receive:
    """A step whose parameter has the annotation of a case."""

    def __init__(self, seed):
        self.seed = seed

    def __reduce__(self):
        return type(self), (self.seed,)

    @property
    def __signature__(self):
        kind = inspect.Parameter.KEYWORD_ONLY
        return inspect.Signature([inspect.Parameter("value", kind, annotation=case(self.seed)[1])])

    def __call__(self, *, value):
        return fingerprint(value)


class ReceiveAsync(Receive):
    async def __call__(self, *, value):
        return fingerprint(value)
