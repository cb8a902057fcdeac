"""Task, and what all nodes have in common. They only hold their arguments until `plan`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol, TypeAlias, TypedDict, get_args

from taskloom.definition import arguments
from taskloom.definition.arguments import ExceptionClasses, Failed, Function, Var
from taskloom.definition.limits import Limits
from taskloom.events import plans
from taskloom.events.errors import BadValue
from taskloom.events.instants import Duration
from taskloom.events.plans import OnFailure
from taskloom.events.types import check_name


class Compiler(Protocol):
    """Plans the nodes inside a node, and keeps the code, which a plan only names."""

    def sequence(self, given: object, label: str) -> plans.Nodes: ...

    def each(self, given: object, label: str) -> list[tuple[Node, plans.Node]]:
        """Like `sequence`, with each node as it was written too."""

    def parameters(self, name: str) -> tuple[str, ...]:
        """Those of a function that has been kept."""

    def keep_function(self, name: str, function: Function) -> None: ...

    def keep_classes(self, name: str, classes: ExceptionClasses) -> tuple[str, ...]:
        """For the node of that name. Gives their names."""

    def limits(self, given: object) -> tuple[plans.LimitUse, ...]: ...


class Placement(TypedDict, total=False):
    into: str | None
    ordinal: float | None
    on_failure: OnFailure | None
    after: Iterable[object] | str


class Options(Placement, total=False):
    name: str | None


class Common(TypedDict):
    name: str
    into: str | None
    on_failure: plans.OnFailure | None


class Node:
    """An element of a task. Every node takes these options:

    name: what history calls it. A function's default is its `__name__`.
    into: the variable that receives its value. A step's default is its name.
    ordinal: sorts the nodes of one list. Give it to all of them, or to none.
    on_failure: "stop" skips the later nodes, "continue" runs them though the failure counts, and
        "ignore" only records it.
    after: in a Graph, the nodes that it needs though it reads nothing of theirs.
    """

    def __init__(
        self,
        *,
        name: str | None = None,
        into: str | None = None,
        ordinal: float | None = None,
        on_failure: OnFailure | None = None,
        after: Iterable[object] | str = (),
    ) -> None:
        self.name = name
        self.into = into
        self.ordinal = ordinal
        self.on_failure = on_failure
        self.after = held(after)

    def plan(self, compiler: Compiler) -> plans.Node:
        """Checks its arguments. A wrong one raises BadValue."""
        raise BadValue("this is not a kind of node that taskloom knows")

    def named_after(self) -> object:
        """What gives it its name, if `name=` does not."""
        return type(self).__name__.lower()

    def common(self, *, into_name: bool = False, on_failure: OnFailure | None = "stop") -> Common:
        """The options that every node has, with this kind's defaults."""
        name = name_of(self)
        if name is None:
            raise BadValue(
                "a lambda or partial has no name for history to use; give the node name="
            )
        into = name if into_name and self.into is None else self.into
        if self.on_failure is not None:
            arguments.one_of(self.on_failure, "on_failure", get_args(plans.OnFailure))
        return Common(
            name=check_name(name, "name"),
            into=None if into is None else arguments.variable(into, "into"),
            on_failure=self.on_failure or on_failure,
        )


NodeLike: TypeAlias = Node | Function
Inputs: TypeAlias = Mapping[str, object]


class Task:
    """Nodes that run in order. A bare function stands for `Step(function)`.

    A task and its children share a `release`. `flat=True` enforces the stricter rules of RPA tools.
    A run holds the `limit`, or all of a list of them, from its beginning to its end. The
    `timeout` counts from that beginning. `takes` is a record class, whose fields are the inputs.
    `always` runs last, however the nodes have ended.
    """

    def __init__(
        self,
        name: str,
        *nodes: NodeLike,
        release: str = "default",
        flat: bool = False,
        limit: Limits = None,
        timeout: Duration | Var | None = None,
        takes: object = None,
        always: Sequence[NodeLike] = (),
    ) -> None:
        self.name = name
        self.nodes = nodes
        self.release = release
        self.flat = flat
        self.limit = limit
        self.timeout = timeout
        self.takes = takes
        self.always = always

    def __repr__(self) -> str:
        return f"<Task {self.name!r}>"


class Always(Node):
    """Holds the `always=` of a task or component."""

    def __init__(self, nodes: object) -> None:
        super().__init__()
        self.nodes = nodes

    def plan(self, compiler: Compiler) -> plans.Always:
        nodes = compiler.sequence(self.nodes, "always")
        if plans.undoing(nodes) is not nodes:
            raise BadValue("nothing is undone once clean-up has begun; leave out undo=")
        return plans.Always(branches=(nodes,), **self.common())


def with_cleanup(nodes: plans.Nodes, always: object, compiler: Compiler) -> plans.Nodes:
    """A list that undoes its own work if it fails, and then runs `always`."""
    is_given = not isinstance(always, Sequence) or len(always) > 0
    return plans.undoing(nodes) + (compiler.sequence([Always(always)], "") if is_given else ())


def name_of(thing: object) -> str | None:
    """What history calls a node, or what a node is named after. None if that has no name."""
    # A loop, since this is asked before anything has checked how deep the nodes nest.
    while isinstance(thing, Node):
        if thing.name is not None:
            return thing.name
        thing = thing.named_after()
    if isinstance(thing, Task | Var | Failed):
        return thing.name
    if callable(thing):
        name = getattr(thing, "__name__", None)
        return None if name == "<lambda>" else name
    return f"{thing!s:.60}"


def held(things: object) -> object:
    """A task is read more than once, and an iterator would be empty the second time."""
    return list(things) if isinstance(things, Iterator) else things
