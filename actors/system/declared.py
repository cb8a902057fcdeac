"""A start or a signal under `takes=`, as far as the plan's schema can settle it."""

from collections.abc import Mapping
from typing import NamedTuple

from taskloom.actors.system.commands import SendSignal
from taskloom.events.errors import BadValue
from taskloom.events.plans import Plan
from taskloom.events.types import Principal, fingerprint
from taskloom.events.values import Value
from taskloom.events.values.declared.checking import conform, conform_inputs, without_defaults
from taskloom.events.values.declared.schema import Schema


class Settled(NamedTuple):
    inputs: dict[str, Value]
    meaning: str


def by_schema(
    plan: Plan,
    inputs: Mapping[str, Value],
    principal: Principal | None,
    *,
    lenient: bool = False,
    built: bool = False,
) -> Settled:
    """Raises BadValue. With `lenient`, the class is still to see them."""
    assert plan.takes is not None
    try:
        given = conform_inputs(inputs, plan.takes, lenient=lenient, built=built)
    except BadValue as refusal:
        raise refused_inputs(plan.task, refusal) from None
    meaning = fingerprint(without_defaults(given, plan.takes), principal)
    return Settled(plan.takes.defaults | given, meaning)


def signal_schema(name: str, plans: list[Plan]) -> Schema:
    """`plans` are those that the run may walk, its own first. Empty if it takes anything."""
    waits = (wait for plan in plans for wait in plan.first_waits.get(name, {}).values())
    return next((wait.takes for wait in waits), ())


def conform_signal(signal: SendSignal, schema: Schema, *, lenient: bool = False) -> Value:
    try:
        return conform(signal.value, schema, lenient=lenient) if schema else signal.value
    except BadValue as refusal:
        raise refused_signal(signal.name, refusal) from None


def refused_inputs(task: str, why: object) -> BadValue:
    return BadValue(f"task {task!r} cannot take these inputs: {why}")


def refused_signal(name: str, why: object) -> BadValue:
    return BadValue(f"the signal {name!r} cannot take this value: {why}")
