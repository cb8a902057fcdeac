"""Limit, and the checks of its settings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from taskloom.definition.arguments import Var
from taskloom.events import plans
from taskloom.events.errors import BadValue
from taskloom.events.instants import Duration, to_count, to_span
from taskloom.events.limits import Bounds
from taskloom.events.types import MAX_KEY, check_name


@dataclass(frozen=True)
class Limit:
    """Goes on a Step, Component or Task. Equal names are one limit, for all the runs of a log.

    at_once: how many may hold it at a time.
    rate: `(5, 1)` allows at most 5 starts in any 1 second.
    per: each value of this variable has an allowance of its own.
    """

    name: str
    at_once: int | None = None
    rate: tuple[int, Duration] | None = None
    per: Var | None = None


Limits: TypeAlias = Limit | Sequence[Limit] | None


class PlannedLimit(NamedTuple):
    use: plans.LimitUse
    bounds: Bounds


def plan_limits(given: object) -> list[PlannedLimit]:
    limits = given if isinstance(given, list | tuple) else [] if given is None else [given]
    return list(dict.fromkeys(map(_planned, limits)))


def to_bounds(name: str, at_once: object, rate: object, *, least: int) -> Bounds:
    """`least` is the lowest `at_once` that is allowed."""
    label = f"of the limit {name!r}"
    count = None if at_once is None else to_count(at_once, f"at_once {label}", least=least)
    if rate is None:
        return Bounds(count)
    if not isinstance(rate, tuple | list) or len(rate) != 2:
        raise BadValue(f"rate {label} is {rate!r:.60}; give (starts, period), as in (5, 1)")
    starts = to_count(rate[0], f"the rate's count {label}")
    return Bounds(count, (starts, to_span(rate[1], f"the rate's period {label}", positive=True)))


def _planned(limit: object) -> PlannedLimit:
    if not isinstance(limit, Limit):
        raise BadValue(f"limit is {limit!r:.60}; give Limit(name, ...), or a list of them")
    name = check_name(limit.name, "a limit's name")
    if limit.at_once is None and limit.rate is None:
        raise BadValue(f"the limit {name!r} limits nothing; give it at_once= or rate=")
    if not isinstance(limit.per, Var | None):
        raise BadValue(f"per of the limit {name!r} is {limit.per!r:.60}; give a Var")
    per = "" if limit.per is None else check_name(limit.per.name, "the Var in per", MAX_KEY)
    return PlannedLimit(
        plans.LimitUse(name, per), to_bounds(name, limit.at_once, limit.rate, least=1)
    )


def disagreement(name: str, where: str) -> str:
    return f"the limit {name!r} has other settings {where}; define it once, or rename one"
