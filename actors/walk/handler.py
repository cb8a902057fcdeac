"""What a kind of node has to say for itself, and what it may ask of the actor that walks it.

A frame is a list of nodes being walked. Each node that it reaches gets a handler, which lives until
the node ends. As in an actor, `apply` alone changes state; the other methods decide, and record.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import msgspec

from taskloom.actors.actor import ABORTED
from taskloom.actors.context import ActorContext, ParentScope
from taskloom.actors.messages import Do, Message, Offer, Recover
from taskloom.actors.variables import Variables
from taskloom.actors.walk.reads import Digests, StaleResult
from taskloom.events import plans, values
from taskloom.events.events import (
    Event,
    Kept,
    NodeEnded,
    NodeEvent,
    NodeStarted,
    RunCreated,
)
from taskloom.events.instants import Instant
from taskloom.events.limits import Allowances
from taskloom.events.plans import Parameters
from taskloom.events.types import Address, Error, Status, Wait, first_error
from taskloom.events.values import NULL, Value

Node = TypeVar("Node", bound=plans.BaseNode)


class Walk(Protocol):
    """The actor, as its nodes see it. `Walker` says what each method means."""

    id: str
    run_id: str
    run: RunCreated
    context: ActorContext
    failure_clears_into: ClassVar[bool]

    @property
    def digests(self) -> Digests: ...

    def record(self, event: Event) -> None: ...

    def retention_group(self) -> str: ...

    def parent_id(self) -> str: ...

    def idempotency_key(self, path: str) -> str: ...

    def scope(self, frame: Frame) -> ParentScope: ...

    def instruct(self, do: Do) -> Do: ...

    def own_limits(self, path: str, attempts: int) -> Allowances: ...


class Frame:
    """One list of nodes being walked: that of a run, pass, round or item, or a branch in one."""

    current: NodeHandler[Any] | None = None
    halted = False  # it is being aborted
    stopped = False  # the remaining nodes are skipped
    error: Error | None = None  # the first failure that counts
    value: Value | None = None  # that of the last node that ran
    choice = False  # that of the latest If

    def __init__(
        self,
        path: str,
        nodes: plans.Nodes,
        variables: Variables,
        group: NodeHandler[Any] | None = None,
    ) -> None:
        self.path = path
        self.nodes = nodes
        self.variables = variables
        self.group = group  # the node whose branch this is
        self.position = 0

    @property
    def finished(self) -> bool:
        return self.position == len(self.nodes)

    @property
    def node(self) -> plans.Node:
        return self.nodes[self.position]

    @property
    def node_path(self) -> str:
        return f"{self.path}.{self.position}"

    def inside(self) -> Iterator[Frame | NodeHandler[Any]]:
        """Itself, and all that is open in it."""
        yield self
        yield from self.current.inside() if self.current else ()

    def status_with(self, error: Error | None) -> Status:
        """The status of something in it that ends now."""
        return Status.ABORTED if self.halted else Status.FAILED if error else Status.SUCCEEDED


class NodeHandler(ABC, Generic[Node]):
    """One node that has been reached and has not ended.

    A subclass names the plan's classes that it handles, as in `handles=[plans.Sleep]`. After each
    call, the walker goes on as far as it can, so a handler never walks.
    """

    by_kind: ClassVar[dict[str, type[NodeHandler[Any]]]] = {}

    wait: Wait | None = None  # until its first event
    due: Instant | None = None  # when `wake` is called
    actor = ""  # the child run, loop or batch that it waits for
    branches: Sequence[Frame] = ()
    halted = False  # it is being aborted, alone or with what is round it

    def __init_subclass__(cls, handles: Sequence[type[plans.BaseNode]] = ()) -> None:
        super().__init_subclass__()
        cls.by_kind.update({node.kind: cls for node in handles})

    def __init__(self, walk: Walk, frame: Frame, node: Node) -> None:
        self.walk = walk
        self.frame = frame
        self.node = node
        self.path = frame.node_path

    # What a kind of node supplies

    @abstractmethod
    def start(self) -> None:
        """Records its first event. If it raises TaskloomError before that, the node fails."""

    def restart(self, kept: Kept) -> None:
        """In place of `start`, when a restart has kept something of the node."""
        if not (kept.succeeded or kept.error):
            self.start()
            return
        if kept.succeeded and (changed := self.changed(kept)):
            raise StaleResult(changed)
        self.begin(actor=kept.actor)
        status = self.frame.status_with(kept.error)
        self.walk.record(NodeEnded(self.path, status, kept.value, kept.error, kept.writes, True))

    def wake(self) -> None:
        """It is `due`, or it has no due time and what held it back may be gone."""

    def receive(self, message: Message) -> None:
        """A report for this node, or a Pause, Resume or Stop for all that are open."""

    def take(self, offer: Offer) -> bool:
        """Whether it claims the signal that has come."""
        return False

    def abort(self) -> None:
        """It must end in this turn."""
        self.end()

    def recover(self, cause: Recover) -> None:
        """Asks again for what it waits for, since messages and workers do not outlive a process."""

    def may_end(self) -> bool:
        """For a node with branches: whether `conclude` is to be called."""
        return False

    def conclude(self) -> None:
        """Ends a node whose branches have been walked."""

    @classmethod
    def sources(cls, node: Node) -> dict[str, plans.Source]:
        """The options that decide its result, as against its pace."""
        return {}

    @classmethod
    def reads(cls, node: Node, parameters: Parameters, variables: Variables) -> Iterator[str]:
        """The variables that decide its result. A restart keeps that only if they are the same."""
        return (source.var for source in cls.sources(node).values() if source.var)

    @classmethod
    def describe(cls, node: Node) -> list[str]:
        """The options that a drawing of the task shows."""
        return []

    def apply(self, event: NodeEvent) -> None:
        if isinstance(event, NodeEnded):
            self.close(event, event.value)
        elif isinstance(event, NodeStarted):
            self.wait, self.due, self.actor = event.wait, event.due, event.actor or ""

    # What it has to work with

    @property
    def address(self) -> Address:
        return Address(self.walk.id, self.path)

    def begin(
        self, wait: Wait = Wait.NODES, due: Instant | None = None, actor: str | None = None
    ) -> None:
        """Records that the node has been reached, and what it waits for."""
        self.walk.record(NodeStarted(self.path, self.node.name, self.node.kind, due, wait, actor))

    def end(self, value: Value = NULL, error: Error | None = None) -> None:
        """To the frame round it, a node that was aborted by itself has failed."""
        if self.wait is None:
            self.begin()
        if self.halted and not self.frame.halted:
            error = ABORTED
        self.walk.record(NodeEnded(self.path, self.frame.status_with(error), value, error))

    def changed(self, kept: Kept) -> dict[str, str]:
        return self.walk.digests.changed(kept.read, self.frame.variables)

    def inside(self) -> Iterator[Frame | NodeHandler[Any]]:
        yield self
        for branch in self.branches:
            yield from branch.inside()

    def close(self, ended: NodeEnded, value: Value) -> None:
        """What the node's end does to its frame: its value, `into`, `errors` and `on_failure`."""
        frame, node, error = self.frame, self.node, ended.error
        if ended.writes:
            frame.variables.take(ended.writes)
        frame.value = value
        if ended.status is Status.ABORTED:
            return
        if node.into and (error is None or self.walk.failure_clears_into):
            frame.variables.own[node.into] = value
        frame.variables.set_error(node.name, (error.message or error.type) if error else None)
        if error and (error.is_stale or node.on_failure != "ignore"):
            frame.error = first_error([frame.error, error.at(node.name)])
            frame.stopped = error.is_stale or node.on_failure != "continue"


def named_inputs(inputs: dict[str, plans.Source]) -> dict[str, plans.Source]:
    """For `sources`."""
    return {f"inputs[{name!r}]": source for name, source in inputs.items()}


def limit_names(uses: Sequence[plans.LimitUse]) -> list[str]:
    """For `describe`."""
    return [f"limit={use.name}" + (f" per {use.per}" if use.per else "") for use in uses]


def options(unit: str = "", **sources: plans.Source | None) -> list[str]:
    """For `describe`: those that are set. With a `unit`, they are amounts, and zero is left out."""
    shown = {name: _shown(source, unit) for name, source in sources.items() if source}
    return [f"{name}={text}" for name, text in shown.items() if not unit or text != f"0{unit}"]


def _shown(source: plans.Source, unit: str) -> str:
    if source.var or unit:
        return source.var or f"{values.decode(source.value):.10g}{unit}"
    text = msgspec.json.format(source.value, indent=0).decode()
    return text if len(text) <= 30 else f"{text[:27]}..."
