"""Checking the arguments of nodes, and putting them as a plan has them. BadValue refuses one."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias, TypeVar

from taskloom.actors.variables import ERRORS
from taskloom.definition.signatures import is_plain, signature
from taskloom.events import plans, values
from taskloom.events.errors import BadValue, DefinitionError, listing
from taskloom.events.instants import SECOND, Duration, to_count, to_span
from taskloom.events.plans import Source
from taskloom.events.types import MAX_KEY, check_name
from taskloom.events.values.declared.schema import Schema, Type

T = TypeVar("T")

ExceptionClasses: TypeAlias = tuple[type[BaseException], ...]
Function: TypeAlias = Callable[..., Any]


# Not a dataclass, or one inside a list or dict would be stored as the data {"name": ...}.
class Var:
    """Refers to a variable, or to a part of one: `Var("order.id")`, `Var("rows.0")`.

    It stands for a whole argument, or for one entry of `inputs=`.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"Var({self.name!r})"

    def __bool__(self) -> NoReturn:
        """Or `Var("a") and Var("b")` would quietly mean `Var("b")`."""
        raise DefinitionError(f"{self!r} has no value until a run reads it; test it in a function")

    def __format__(self, specification: str) -> NoReturn:
        """Or `key=f"order-{Var('id')}"` would quietly be one key for every order."""
        raise DefinitionError(f"{self!r} has no value until a run reads it; format it in a step")


class Failed:
    """The condition that the node of that name or function has failed: at all, or with these."""

    def __init__(
        self, node: str | Function, *classes: type[BaseException] | ExceptionClasses
    ) -> None:
        # A class here is an error that was given without its node, which the compiler refuses.
        self.node: Any = node if isinstance(node, type) else getattr(node, "__name__", node)
        self.classes = classes

    @property
    def name(self) -> str:
        return f"{self.node!s:.190} failed"

    def __repr__(self) -> str:
        return f"Failed({self.node!r})"

    def __bool__(self) -> NoReturn:
        """Or `not Failed("a")` would quietly be false for every run."""
        raise DefinitionError(f"{self!r} has no value until an If reads it; nest Ifs to combine it")


@dataclass(frozen=True)
class Retry:
    """Up to `attempts` calls in all, for as long as they raise one of `on` and none of `never`.

    The first wait is `delay`, and each later one `factor` times as long, up to `max_delay`.
    `jitter` is the share by which each may be shorter or longer.
    """

    attempts: int
    delay: Duration = 1
    factor: float = 2
    max_delay: Duration = 3600
    on: type[BaseException] | ExceptionClasses = Exception
    jitter: float = 0
    never: type[BaseException] | ExceptionClasses = ()


def data(given: object, label: str) -> Source:
    if isinstance(given, Var):
        return Source(var=check_name(given.name, f"the Var in {label}", MAX_KEY))
    try:
        return Source(value=values.encode(given, label))
    except BadValue as error:
        place, is_var, _ = str(error).partition(f" is of type {Var.__name__},")
        if is_var:
            raise BadValue(
                f"{place} is a Var inside other data; build the whole in a step"
            ) from None
        raise


def duration(given: object, label: str, *, positive: bool = False) -> Source:
    if not isinstance(given, Var):
        given = to_span(given, label, positive=positive) / SECOND
    return data(given, label)


def count(given: object, label: str) -> Source:
    return data(given if isinstance(given, Var) else to_count(given, label), label)


def optional(check: Callable[[object, str], T], given: object, label: str) -> T | None:
    return None if given is None else check(given, label)


def timeout(given: object, label: str = "timeout") -> Source | None:
    return None if given is None else duration(given, label, positive=True)


def key(given: object) -> Source:
    return data(given if isinstance(given, Var) else check_name(given, "key", MAX_KEY), "key")


def items(given: object) -> Source:
    if isinstance(given, Var | set | frozenset):
        return data(given, "items")
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        remedy = f", or Var({given!r:.60}) for a variable" if isinstance(given, str) else ""
        raise BadValue(f"items is {given!r:.60}; give a list{remedy}")
    return data(list(given), "items")


def named(given: object, label: str = "inputs") -> dict[str, object]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise BadValue(f"{label} is {given!r:.60}; give a dict of names and values")
    return {check_name(name, f"a name in {label}"): value for name, value in given.items()}


def inputs_for(function: Function, given: object) -> dict[str, Source]:
    """A step's inputs. One that no parameter takes is a slip, which a default would hide."""
    sources = _inputs(given)
    if not sources and is_plain(function):
        return sources
    takes = signature(function)
    if takes.problem:
        raise BadValue(takes.problem)
    parameters = list(takes.parameters)
    if not takes.takes_any and (unknown := [name for name in sources if name not in parameters]):
        raise BadValue(
            f"inputs has {listing(unknown)}, but the function takes {listing(parameters)}; "
            "rename it or leave it out"
        )
    return sources


def variables(given: object) -> dict[str, Source]:
    """The inputs of a child or batch, which become variables there."""
    return {variable(name, "a name in inputs"): source for name, source in _inputs(given).items()}


def variable(name: object, label: str) -> str:
    if name == ERRORS:
        raise BadValue(f"{label} is {ERRORS!r}, which holds the failed nodes; choose another name")
    return check_name(name, label)


def record(takes: object) -> Type:
    """A task's `takes=`."""
    # Only a program that has something to convert imports what reads annotations.
    from taskloom.events.values.declared.describing import describe_record

    described = describe_record(takes)
    for field in described.fields:
        variable(field.name, "a field of takes")
    return described


def schema(takes: object) -> Schema:
    """A WaitFor's `takes=`."""
    from taskloom.events.values.declared.describing import describe

    return describe(takes)


def one_of(given: object, label: str, allowed: tuple[object, ...]) -> None:
    if given not in allowed:
        raise BadValue(f"{label} is {given!r:.60}; give one of {', '.join(map(repr, allowed))}")


def rate(given: object) -> tuple[Source, Source]:
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise BadValue(f"rate is {given!r:.60}; give (starts, period), as in (5, 1)")
    return count(given[0], "rate's count"), duration(given[1], "rate's period", positive=True)


def retry(given: object, keep: Callable[[ExceptionClasses], tuple[str, ...]]) -> plans.Retry:
    """`keep` takes the classes, of which a plan has only the names."""
    if not isinstance(given, Retry):
        raise BadValue(f"retry is {given!r:.60}; give Retry(attempts)")
    on, never = classes(given.on, "Retry's on"), classes(given.never, "Retry's never")
    if not isinstance(given.factor, int | float) or not 1 <= given.factor < math.inf:
        raise BadValue(f"Retry's factor is {given.factor!r:.60}; give a number of 1 or more")
    if type(given.jitter) not in (int, float) or not 0 <= given.jitter <= 1:
        raise BadValue(f"Retry's jitter is {given.jitter!r:.60}; give a share from 0 to 1")
    return plans.Retry(
        attempts=to_count(given.attempts, "Retry's attempts"),
        delay=to_span(given.delay, "Retry's delay"),
        factor=float(given.factor),
        max_delay=to_span(given.max_delay, "Retry's max_delay"),
        on=keep(on),
        on_timeout=issubclass(TimeoutError, on) and not issubclass(TimeoutError, never),
        never=keep(never),
        jitter=float(given.jitter),
    )


def classes(given: object, label: str) -> ExceptionClasses:
    listed = tuple(given) if isinstance(given, tuple | list) else (given,)
    if not all(isinstance(kind, type) and issubclass(kind, BaseException) for kind in listed):
        raise BadValue(f"{label} is {given!r:.60}; give an exception class, or a tuple of them")
    return listed


def _inputs(given: object) -> dict[str, Source]:
    return {name: data(value, f"inputs[{name!r}]") for name, value in sorted(named(given).items())}
