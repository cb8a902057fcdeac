"""What tasks are written with. These only hold their arguments: `validate` checks them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias, TypedDict, Unpack
from zoneinfo import ZoneInfo

from taskloom.events.errors import DefinitionError
from taskloom.events.instants import Duration
from taskloom.events.plans import OnFailure, Place

ExceptionClasses: TypeAlias = tuple[type[BaseException], ...]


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


@dataclass(frozen=True)
class Retry:
    """Up to `attempts` calls in all, for as long as they raise one of `on`.

    The first wait is `delay`, and each later one `factor` times as long, up to `max_delay`.
    """

    attempts: int
    delay: Duration = 1
    factor: float = 2
    max_delay: Duration = 3600
    on: type[BaseException] | ExceptionClasses = Exception


class _Placement(TypedDict, total=False):
    into: str | None
    ordinal: float | None
    on_failure: OnFailure | None


class _Options(_Placement, total=False):
    name: str | None


class Node:
    """An element of a task. Every node takes these options:

    name: what history calls it. A function's default is its `__name__`.
    into: the variable that receives its value. A step's default is its name.
    ordinal: sorts the nodes of one list. Give it to all of them, or to none.
    on_failure: "stop" skips the later nodes, "continue" runs them though the failure counts, and
        "ignore" only records it.
    """

    def __init__(
        self,
        *,
        name: str | None = None,
        into: str | None = None,
        ordinal: float | None = None,
        on_failure: OnFailure | None = None,
    ) -> None:
        self.name = name
        self.into = into
        self.ordinal = ordinal
        self.on_failure = on_failure


Function: TypeAlias = Callable[..., Any]
NodeLike: TypeAlias = Node | Function
Inputs: TypeAlias = Mapping[str, object]


class Task:
    """Nodes that run in order. A bare function stands for `Step(function)`.

    A task and its children share a `release`. `flat=True` enforces the stricter rules of RPA tools.
    """

    def __init__(
        self, name: str, *nodes: NodeLike, release: str = "default", flat: bool = False
    ) -> None:
        self.name = name
        self.nodes = nodes
        self.release = release
        self.flat = flat

    def __repr__(self) -> str:
        return f"<Task {self.name!r}>"


class Step(Node):
    """Calls `fn`, with its parameters filled by name. Returning is Success, raising is Failure.

    inputs: values or `Var`s for parameters, in place of the variables of those names.
    timeout: for each attempt.
    on: "thread", "process" or "cluster". An `async` function needs no thread.
    requires: permissions that the run's principal must have.
    tags: for the flat rules, which know "db" and "datatable".
    """

    def __init__(
        self,
        fn: Function,
        inputs: Inputs | None = None,
        retry: Retry | None = None,
        timeout: Duration | Var | None = None,
        on: Place = "thread",
        requires: Iterable[str] = (),
        tags: Iterable[str] = (),
        **options: Unpack[_Options],
    ) -> None:
        super().__init__(**options)
        self.fn = fn
        self.inputs = inputs
        self.retry = retry
        self.timeout = timeout
        self.on = on
        self.requires = _held(requires)
        self.tags = _held(tags)


class Validator(Step):
    """A step that also fails when `fn` returns something falsy."""


class If(Node):
    """Runs `then` if the condition holds, and `otherwise` if not. The choice is recorded."""

    def __init__(
        self,
        condition: Function | Var,
        then: Sequence[NodeLike] = (),
        otherwise: Sequence[NodeLike] = (),
        **options: Unpack[_Options],
    ) -> None:
        super().__init__(**options)
        self.condition = condition
        self.then = then
        self.otherwise = otherwise


class Component(Node):
    """Nodes to use in many places. They behave as if written there."""

    def __init__(self, name: str, *nodes: NodeLike, **options: Unpack[_Placement]) -> None:
        super().__init__(name=name, **options)
        self.nodes = nodes


class Parallel(Node):
    """Runs branches side by side, each a node or a list of nodes, and ends when all have."""

    def __init__(
        self, *branches: NodeLike | Sequence[NodeLike], **options: Unpack[_Options]
    ) -> None:
        super().__init__(**options)
        self.branches = branches


class Sleep(Node):
    """Waits on a durable timer."""

    def __init__(self, duration: Duration | Var, **options: Unpack[_Options]) -> None:
        super().__init__(**options)
        self.duration = duration


class WaitFor(Node):
    """Waits for the signal called `name`, and fails after `timeout`. Its value is the signal's."""

    def __init__(
        self, name: str, timeout: Duration | Var | None = None, **options: Unpack[_Placement]
    ) -> None:
        super().__init__(name=name, **options)
        self.timeout = timeout


class Child(Node):
    """Runs another task, which sees only `inputs`: in place, or on its own after `delay`.

    With a `key`, a run of that task under that key is used if there is one.
    """

    def __init__(
        self,
        task: Task | str,
        delay: Duration | Var | None = None,
        inputs: Inputs | None = None,
        key: str | Var | None = None,
        **options: Unpack[_Options],
    ) -> None:
        super().__init__(**options)
        self.task = task
        self.delay = delay
        self.inputs = inputs
        self.key = key


class SubTask(Node):
    """Repeats its nodes, `delay` apart, until a pass succeeds or a limit is reached.

    With `times` it makes that many passes, and with `until` it goes on until the condition holds
    after a pass. In those two forms a failed pass ends the loop.
    """

    def __init__(
        self,
        *nodes: NodeLike,
        max_loops: int | Var | None = None,
        max_time: Duration | Var | None = None,
        delay: Duration | Var = 0,
        times: int | Var | None = None,
        until: Function | Var | None = None,
        **options: Unpack[_Options],
    ) -> None:
        super().__init__(**options)
        self.nodes = nodes
        self.max_loops = max_loops
        self.max_time = max_time
        self.delay = delay
        self.times = times
        self.until = until


class Polling(Node):
    """Runs all its children, round after round, until stopped. It is the last node of its task.

    Give `every`, or `cron` with the time zone `tz`.
    """

    def __init__(
        self,
        *children: NodeLike,
        every: Duration | Var | None = None,
        cron: str | None = None,
        tz: str | ZoneInfo = "UTC",
        **options: Unpack[_Options],
    ) -> None:
        super().__init__(**options)
        self.children = children
        self.every = every
        self.cron = cron
        self.tz = tz


class RunTasks(Node):
    """Runs the template once for each item. Its value is the list of results, in item order.

    max_running_tasks: more is faster, as far as the workers and the far end can take it.
    stop_on_failure: the first failure aborts the running items and skips the queued ones.
    inputs: read by each item ahead of its own keys and the run's variables.
    rate: `(5, 1)` allows at most 5 starts in any 1 second, retries included.
    """

    def __init__(
        self,
        template: NodeLike,
        items: Iterable[object] | Var,
        max_running_tasks: int | Var = 10,
        stop_on_failure: bool = False,
        inputs: Inputs | None = None,
        rate: tuple[int | Var, Duration | Var] | None = None,
        **options: Unpack[_Options],
    ) -> None:
        super().__init__(**options)
        self.template = template
        self.items = _held(items)
        self.max_running_tasks = max_running_tasks
        self.stop_on_failure = stop_on_failure
        self.inputs = inputs
        self.rate = rate


def _held(things: object) -> object:
    """A task is read more than once, and an iterator would be empty the second time."""
    return list(things) if isinstance(things, Iterator) else things
