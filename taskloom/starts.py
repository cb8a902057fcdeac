"""Checking and encoding the arguments of a start."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import islice
from typing import Any, Literal, get_args

from taskloom.actors.system.commands import (
    Reuse,
    StartRun,
)
from taskloom.clock import Clock
from taskloom.definition import arguments
from taskloom.events import tracing, values
from taskloom.events.errors import BadValue
from taskloom.events.instants import Duration, Span, to_instant, to_span
from taskloom.events.types import MAX_KEY, Principal, check_labels, check_name
from taskloom.events.values.declared.schema import Type
from taskloom.events.values.form import short_name

MOST_STARTS = 10_000  # they take one turn, for which other runs wait


def terms(
    clock: Clock,
    principal: Principal | None,
    delay: Duration | None,
    at: datetime | None,
    mode: Literal["execution", "design"],
    priority: int,
    reuse: Reuse,
    labels: object,
) -> StartRun:
    """A start with all but its task, id, inputs and key."""
    arguments.one_of(mode, "mode", ("execution", "design"))
    if principal is not None and not isinstance(principal, Principal):
        raise BadValue(f"principal is {principal!r:.60}; give Principal(name, permissions)")
    if delay is not None and at is not None:
        raise BadValue("give delay= or at=, not both")
    if type(priority) is not int or abs(priority) >= 2**63:
        raise BadValue(f"priority is {priority!r:.60}; give a whole number that fits 64 bits")
    due = None if at is None else to_instant(at, "at")
    if delay is not None:
        due = clock.instant() + to_span(delay, "delay")
    start = StartRun("", "", {}, None, principal, due, mode, delay is not None, priority, reuse)
    start.labels, start.trace = check_labels(labels), tracing.of_caller()
    return start


def check_sharing(key: object, reuse: object, debounce: object, *, is_timed: bool) -> Span | None:
    """Of the options by which starts share a run. Gives the length of `debounce`."""
    arguments.one_of(reuse, "reuse", get_args(Reuse))
    if key is None:
        option = "reuse" if debounce is None else "debounce"
        raise BadValue(f"{option}= goes by the key; give key= too")
    if debounce is None:
        return None
    if is_timed or reuse != "always":
        raise BadValue("debounce= settles which run it is, and when; drop delay=, at= and reuse=")
    return to_span(debounce, "debounce", positive=True)


def lot(given: object, label: str) -> list[Any]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise BadValue(f"{label} is {given!r:.60}; give a list, with a member for each run")
    if len(members := list(islice(given, MOST_STARTS + 1))) > MOST_STARTS:
        raise BadValue(f"{label} has over {MOST_STARTS:,} members; start them in several lots")
    return members


def optional_key(key: object) -> str | None:
    return None if key is None else check_name(key, "key", MAX_KEY)


def fields_of(instance: object, record: Type | None) -> object:
    """A client knows the class only by its name."""
    if record is None:
        return instance
    # Only a program that has something to convert imports what reads annotations.
    from taskloom.events.values.declared.building import taken_apart

    name, kind = short_name(record.name), type(instance)
    is_named = any(base.__name__.partition("[")[0] == name for base in kind.__mro__)
    if not (is_named and values.is_record(kind)):
        raise BadValue(f"inputs is {instance!r:.60}; give a dict, or an instance of {name}")
    return taken_apart(instance)


def encode_inputs(inputs: object) -> dict[str, values.Value]:
    encoded, size = {}, 0
    for name, given in arguments.named(inputs).items():
        value = values.encode(given, f"inputs[{name!r}]")
        encoded[arguments.variable(name, "the name of an input")] = value
        if (size := size + len(value)) > values.MAX_BYTES:
            limit = values.MAX_BYTES // 2**20
            raise BadValue(f"the inputs together are over the limit of {limit} MiB")
    return encoded
