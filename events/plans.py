"""Plans: tasks as the log stores them, with names in place of functions and child tasks."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from functools import cached_property
from random import Random
from typing import ClassVar, Literal, TypeAlias

import msgspec
from msgspec import Struct

from taskloom.events.instants import Span
from taskloom.events.limits import Bounds
from taskloom.events.values import NULL, Value
from taskloom.events.values.declared.schema import Schema, Type

OnFailure: TypeAlias = Literal["stop", "continue", "ignore"]
Place: TypeAlias = Literal["thread", "process", "cluster"]


class Source(Struct, frozen=True, omit_defaults=True, gc=False):
    """Where a node gets a piece of data: from the variable `var`, or else it is `value`."""

    var: str = ""
    value: Value = NULL


class LimitUse(Struct, frozen=True, omit_defaults=True, gc=False):
    """Its bounds are not here: the latest that were registered govern every run."""

    name: str
    per: str = ""  # a variable


class Retry(Struct, frozen=True, omit_defaults=True, gc=False):
    attempts: int
    delay: Span
    factor: float
    max_delay: Span
    on: tuple[str, ...]  # the classes' bare names; the classes themselves are code
    on_timeout: bool
    never: tuple[str, ...] = ()
    jitter: float = 0

    def delay_after(self, failures: int, seed: str) -> Span:
        try:
            delay = min(self.delay * self.factor ** (failures - 1), self.max_delay)
        except OverflowError:
            delay = self.max_delay if self.delay else 0
        if self.jitter:
            longest = min(delay * (1 + self.jitter), self.max_delay)
            delay = Random(f"{seed} {failures}").uniform(delay * (1 - self.jitter), longest)
        return round(delay)


class BaseNode(Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="node", gc=False):
    kind: ClassVar[str]

    name: str
    into: str | None = None
    on_failure: OnFailure | None = "stop"  # None: whatever the nodes inside it say
    notes_classes: bool = False  # an If asks what class of error it failed with


class Step(BaseNode, frozen=True, kw_only=True, tag="step"):
    kind = "step"

    inputs: dict[str, Source] = {}
    retry: Retry | None = None
    timeout: Source | None = None
    on: Place = "thread"
    requires: tuple[str, ...] = ()
    takes_item: bool = False  # it is the whole template of a batch
    limits: tuple[LimitUse, ...] = ()
    undo: Step | None = None


class Validator(Step, frozen=True, tag="validator"):
    kind = "validator"


class Condition(Step, frozen=True, tag="condition"):
    """The function of an If. Only the truth of its result is kept."""

    kind = "condition"


class Group(BaseNode, frozen=True, kw_only=True):
    """A node whose branches are walked by the actor that reaches it."""

    branches: tuple[Nodes, ...]
    timeout: Source | None = None


class Component(Group, frozen=True, kw_only=True, tag="component"):
    kind = "component"

    limits: tuple[LimitUse, ...] = ()


class Parallel(Group, frozen=True, kw_only=True, tag="parallel"):
    kind = "parallel"

    first: int | None = None
    stop_on_failure: bool = False


class Graph(Group, frozen=True, kw_only=True, tag="graph"):
    """Each branch is one node."""

    kind = "graph"

    needs: tuple[tuple[int, ...], ...]  # for each branch, those that must end before it
    max_running_tasks: Source | None = None

    def dependents(self) -> list[list[int]]:
        """For each branch, those that need it."""
        dependents: list[list[int]] = [[] for _ in self.needs]
        for number, needs in enumerate(self.needs):
            for needed in needs:
                dependents[needed].append(number)
        return dependents


class If(Group, frozen=True, kw_only=True, tag="if"):
    """Its two branches are `then` and `otherwise`."""

    kind = "if"

    function: Condition | None = None
    source: Source = Source()
    raised: tuple[str, ...] = ()  # `source` is an entry of `errors`, which must be of such a class

    @property
    def borrows_name(self) -> bool:
        """It is named after its variable, and so perhaps like the step that sets that."""
        return self.source.var == self.name and not self.on_failure


class Cleanup(Group, frozen=True, kw_only=True):
    """It stands last in a list, and is reached however the nodes before it have ended."""


class Undo(Cleanup, frozen=True, kw_only=True, tag="undo"):
    """It is passed over unless its list has failed, and has something to undo."""

    kind = "undo"

    on_abort_only: bool = False


class Always(Cleanup, frozen=True, tag="always"):
    kind = "always"


class Sleep(BaseNode, frozen=True, kw_only=True, tag="sleep"):
    kind = "sleep"

    duration: Source


class WaitFor(BaseNode, frozen=True, kw_only=True, tag="wait_for"):
    kind = "wait_for"

    timeout: Source | None = None
    match: Source | None = None
    takes: Schema = ()


class Child(BaseNode, frozen=True, kw_only=True, tag="child"):
    kind = "child"

    task: str
    inputs: dict[str, Source] = {}
    delay: Source | None = None
    key: Source | None = None
    timeout: Source | None = None
    among: tuple[str, ...] = ()  # with these, `task` is the variable that names one of them
    undo: Step | None = None

    @property
    def tasks(self) -> tuple[str, ...]:
        """Those that it may run."""
        return self.among or (self.task,)


class Repeat(BaseNode, frozen=True, kw_only=True):
    """A node that becomes an actor of its own, which walks `body` many times."""

    body: Nodes


class SubTask(Repeat, frozen=True, kw_only=True, tag="subtask"):
    kind = "subtask"

    max_loops: Source | None = None
    max_time: Source | None = None
    delay: Source | None = None
    times: Source | None = None
    until: bool = False  # the last node of the body is an empty If that holds the condition


class Polling(Repeat, frozen=True, kw_only=True, tag="polling"):
    kind = "polling"

    every: Source | None = None
    cron: str = ""
    tz: str = "UTC"
    catch_up: Span = 0  # how far back missed ticks are served
    problems: tuple[str, ...] = ()  # the rules that its task breaks


class RunTasks(Repeat, frozen=True, kw_only=True, tag="run_tasks"):
    kind = "run_tasks"

    items: Source
    max_running_tasks: Source
    stop_on_failure: bool = False
    inputs: dict[str, Source] = {}
    rate: tuple[Source, Source] | None = None
    timeout: Source | None = None
    tolerate: Source | None = None
    failures_into: str | None = None


Node: TypeAlias = (
    Step
    | Validator
    | Component
    | Parallel
    | Graph
    | If
    | Undo
    | Always
    | Sleep
    | WaitFor
    | Child
    | SubTask
    | Polling
    | RunTasks
)
Nodes: TypeAlias = tuple[Node, ...]
Readers: TypeAlias = dict[str, list[If | Child | RunTasks]]  # by variable
Parameters: TypeAlias = dict[str, tuple[str, ...]]  # of each function, by its step's name


class Plan(Struct, frozen=True, omit_defaults=True, dict=True):
    task: str
    release: str
    nodes: Nodes
    parameters: Parameters = {}
    limits: tuple[LimitUse, ...] = ()  # those that a run holds from its beginning to its end
    bounds: dict[str, Bounds] = {}  # of each limit that it or one of its nodes uses
    timeout: Source | None = None
    takes: Type | None = None  # the record whose fields are a run's inputs
    cleans_up: bool = False  # it has an Undo or an Always
    required: Parameters = {}  # without `takes`: those that have no default, and are no resource

    @cached_property
    def polling(self) -> Polling | None:
        last = next((node for node in reversed(self.nodes) if not isinstance(node, Cleanup)), None)
        return last if isinstance(last, Polling) else None

    def waits(self) -> list[WaitFor]:
        return [node for node in descend(self.nodes) if isinstance(node, WaitFor)]

    @cached_property
    def first_waits(self) -> dict[str, dict[bool, WaitFor]]:
        """For each signal, the first node that takes it with a match (True), and without."""
        found: dict[str, dict[bool, WaitFor]] = {}
        for node in self.waits():
            found.setdefault(node.name, {}).setdefault(node.match is not None, node)
        return found

    @cached_property
    def signal_readers(self) -> dict[str, Readers]:
        """For each signal, those of `whole_readers` whose variable it sets."""
        readers, found = whole_readers(self.nodes), dict[str, Readers]()
        for node in self.waits():
            if node.into in readers:
                found.setdefault(node.name, {})[node.into] = readers[node.into]
        return found

    def signals(self) -> list[str]:
        """The names that its WaitFor nodes have."""
        return list(self.first_waits)

    def digest(self) -> str:
        """The name under which the log stores this plan."""
        return "plan:" + hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:24]


def descend(nodes: Nodes) -> Iterator[Node]:
    """These nodes and all those inside them, in the order written."""
    for node in nodes:
        yield node
        if isinstance(node, Group):
            for branch in node.branches:
                yield from descend(branch)
        elif isinstance(node, Repeat):
            yield from descend(node.body)
        elif isinstance(node, Step | Child) and node.undo:
            yield node.undo


def whole_readers(nodes: Nodes) -> Readers:
    """The conditions on each variable, and the children and batches that it is passed on to."""
    found: Readers = {}
    for node in descend(nodes):
        if isinstance(node, If | Child | RunTasks):
            for source in (node.source,) if isinstance(node, If) else node.inputs.values():
                if source.var:
                    found.setdefault(source.var, []).append(node)
    return found


def undoing(nodes: Nodes, *, on_abort_only: bool = False) -> Nodes:
    """With an Undo after them, if one of them or of those inside them can be undone."""
    if any(isinstance(node, Step | Child) and node.undo for node in descend(nodes)):
        return (*nodes, Undo(name=Undo.kind, branches=(), on_abort_only=on_abort_only))
    return nodes


def cleans_up(nodes: Nodes) -> bool:
    return bool(nodes) and isinstance(nodes[-1], Cleanup)
