"""What a kind of node has to say for itself, and what it may ask of the actor that walks it.

A frame is a list of nodes being walked. Each node that it reaches gets a handler, which lives until
the node ends. As in an actor, `apply` alone changes state; the other methods decide, and record.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import msgspec

from taskloom.actors.actor import ABORTED
from taskloom.actors.context import ActorContext, ParentScope
from taskloom.actors.messages import Abort, Do, Message, Recover, Signal
from taskloom.actors.reads import Digests, StaleResult
from taskloom.actors.variables import Variables
from taskloom.events import exceptions, plans, values
from taskloom.events.effects import Effect, Effects, kept_at
from taskloom.events.events import (
    Cause,
    DeadlinePassed,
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
    is_in_race: bool
    failure_clears_into: ClassVar[bool]

    @property
    def digests(self) -> Digests: ...

    def record(self, event: Event) -> None: ...

    @property
    def notes_trouble(self) -> bool: ...

    def retention_group(self) -> str: ...

    def parent_id(self) -> str: ...

    def idempotency_key(self, path: str) -> str: ...

    def scope(self, frame: Frame) -> ParentScope: ...

    def instruct(self, do: Do) -> Do: ...

    def own_limits(self, path: str, attempts: int) -> Allowances: ...

    def is_intact(self, path: str) -> bool: ...

    def give_back(self, signal: Signal) -> None: ...


class Frame:
    """One list of nodes being walked: that of a run, pass, round or item, or a branch in one."""

    current: NodeHandler[Any] | None = None
    halted: Cause | None = None  # why it is being aborted
    stopped = False  # the remaining nodes are skipped
    error: Error | None = None  # the first failure that counts
    value: Value | None = None  # that of the last node that ran
    choice = False  # that of the latest If
    cleanup: NodeHandler[Any] | None = None  # the Undo or Always that it is in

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
        self.finished = not nodes
        self.effects: list[Effect] = []  # of the nodes that have ended, and all inside them

    @property
    def node(self) -> plans.Node:
        return self.nodes[self.position]

    @property
    def node_path(self) -> str:
        return f"{self.path}.{self.position}"

    def move_on(self) -> None:
        """Its node has ended, or is skipped."""
        self.current = None
        self.position += 1
        self.finished = self.position == len(self.nodes)
        if not self.finished:
            node = self.nodes[self.position]
            if type(node) is plans.Undo and not self._has_to_undo(node):
                self.move_on()
        elif self.group:
            self.group.branch_ended(self)

    @property
    def work_is_over(self) -> bool:
        """Whether at most its clean-up is left."""
        return self.finished or (self.position >= 0 and isinstance(self.node, plans.Cleanup))

    @property
    def is_in_race(self) -> bool:
        """In one of this actor's."""
        return bool(self.group and (self.group.is_race or self.group.frame.is_in_race))

    def skips_node(self) -> bool:
        """Asked once it has stopped or been halted."""
        return self.halted == "force" or not isinstance(self.node, plans.Cleanup)

    def inside(self, cause: Cause) -> Iterator[Frame | NodeHandler[Any]]:
        """Itself, and all that is open in it and that such a halt reaches."""
        yield self
        yield from self.current.inside(cause) if self.current else ()

    def status_with(self, error: Error | None) -> Status:
        """The status of something in it that ends now."""
        return Status.ABORTED if self.halted else Status.FAILED if error else Status.SUCCEEDED

    def _has_to_undo(self, node: plans.Undo) -> bool:
        has_failed = (self.error and not node.on_abort_only) or (self.group and self.group.decided)
        return bool(self.halted or has_failed) and any(e.can_be_undone for e in self.effects)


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
    halted: Cause | None = None  # why it is being aborted, alone or with what is round it
    decided: Cause | None = None  # why its branches that are still open have lost
    is_race = False

    def __init_subclass__(cls, handles: Sequence[type[plans.BaseNode]] = ()) -> None:
        super().__init_subclass__()
        cls.by_kind.update({node.kind: cls for node in handles})

    def __init__(self, walk: Walk, frame: Frame, node: Node) -> None:
        self.walk = walk
        self.frame = frame
        self.node = node
        self.path = frame.node_path
        self.address = Address(walk.id, self.path)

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
        ended = NodeEnded(self.path, status, kept.value, kept.error, kept.writes, kept=True)
        if kept.effects:
            ended.effects = kept_at(self.walk.context.seq, kept.effects)
        self.walk.record(ended)

    def wake(self) -> None:
        """It is `due`, or it has no due time and what held it back may be gone."""

    def receive(self, message: Message) -> None:
        """A report for this node, or a Pause, Resume or Stop for all that are open."""

    def abort(self) -> None:
        """It must end in this turn."""
        self.end()

    def recover(self, cause: Recover) -> None:
        """Asks again for what it waits for, since messages and workers do not outlive a process."""

    def next_branch(self) -> Frame | None:
        """One that is to be walked now. It is asked until it has none."""
        return None

    def holds_back_branches(self) -> bool:
        """If so, it is walked after a halt, which has to end those in this turn."""
        return False

    def branch_ended(self, branch: Frame) -> None:
        """Like `apply`, it changes state and decides nothing."""

    def may_end(self) -> bool:
        """For a node with branches: whether `conclude` is to be called."""
        return False

    def conclude(self) -> None:
        """Ends a node whose branches have been walked."""

    def clears_error(self) -> bool:
        """Whether its success clears the entry of its name in `errors`."""
        return True

    def revoked(self) -> Iterable[int]:
        """The effects, by `seq`, that it has taken back by its end."""
        return ()

    def effects_at(self, ended: NodeEnded) -> Effects:
        """All that it ends with, other than those of its branches."""
        return ended.effects

    def whole(self, ended: NodeEnded) -> Kept | None:
        """What a restart may keep of it as one node. None if only the nodes inside can be kept."""
        succeeded = ended.status is Status.SUCCEEDED
        kept = Kept(succeeded, ended.value, ended.writes, self.actor or None, error=ended.error)
        kept.effects = self.effects_at(ended)
        return kept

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
        elif isinstance(event, DeadlinePassed):
            self.due = None

    # What it has to work with

    def begin(
        self, wait: Wait = Wait.NODES, due: Instant | None = None, actor: str | None = None
    ) -> None:
        """Records that the node has been reached, and what it waits for."""
        self.walk.record(NodeStarted(self.path, self.node.name, self.node.kind, due, wait, actor))

    def end(self, value: Value = NULL, error: Error | None = None, effects: Effects = ()) -> None:
        if self.wait is None:
            self.begin()
        if self.halted:
            error = self.error_if_halted() or error
        status = self.frame.status_with(error)
        self.walk.record(NodeEnded(self.path, status, value, error, effects=effects))

    def deadline(self, timeout: plans.Source | None) -> Instant | None:
        if timeout is None:
            return None
        return self.walk.context.now + self.frame.variables.span(timeout, "timeout", positive=True)

    def time_out(self) -> None:
        """For `wake`, in a node that holds others. Clean-up is not cut short."""
        if self.due is not None:
            self.walk.record(DeadlinePassed(self.path))
            if not (self.branches and all(branch.work_is_over for branch in self.branches)):
                self.halt("timeout")

    def halt(self, cause: Cause) -> None:
        """Has all that is open in it aborted, in this turn."""
        self.walk.context.send(self.walk.id, Abort(self.path, cause))

    def error_if_halted(self) -> Error | None:
        """To the frame round it, a node that was aborted by itself has failed."""
        if self.frame.halted:
            return None
        if self.halted == "timeout":
            return timed_out("batch" if self.node.kind == "run_tasks" else self.node.kind)
        return ABORTED if self.halted in ("abort", "force") else None

    def changed(self, kept: Kept) -> dict[str, str]:
        return self.walk.digests.changed(kept.read, self.frame.variables)

    def idempotency_key(self, path: str) -> str:
        """That of itself, or of a node inside it."""
        cleanup = self.frame.cleanup
        return cleanup.idempotency_key(path) if cleanup else self.walk.idempotency_key(path)

    def inside(self, cause: Cause) -> Iterator[Frame | NodeHandler[Any]]:
        yield self
        for branch in self.branches:
            yield from branch.inside(cause)

    def close(self, ended: NodeEnded, value: Value) -> None:
        """What the node's end does to its frame: its value, `into`, `errors` and `on_failure`."""
        frame, node, error = self.frame, self.node, ended.error
        if ended.writes:
            frame.variables.take(ended.writes)
        frame.value = value
        frame.effects += self.effects_at(ended)
        if ended.status is Status.ABORTED:
            frame.halted = frame.halted or "force"  # as when a faulty run is ended from outside
            return
        if node.into and (error is None or self.walk.failure_clears_into):
            frame.variables.own[node.into] = value
        frame.variables.set_error(node.name, (error.message or error.type) if error else None)
        if error and node.notes_classes:
            frame.variables.set_classes(node.name, exceptions.classes_of(error))
        if error and (error.is_stale or node.on_failure != "ignore"):
            frame.error = first_error([frame.error, error.at(node.name)])
            frame.stopped = error.is_stale or node.on_failure != "continue"


def timed_out(what: str) -> Error:
    return Error("TimeoutError", f"the {what} ran past its timeout")


def named_inputs(inputs: dict[str, plans.Source]) -> dict[str, plans.Source]:
    """For `sources`."""
    return {f"inputs[{name!r}]": source for name, source in inputs.items()}


def limit_names(uses: Sequence[plans.LimitUse]) -> list[str]:
    """For `describe`."""
    return [f"limit={use.name}" + (f" per {use.per}" if use.per else "") for use in uses]


def undo_name(undo: plans.Step | None) -> list[str]:
    """For `describe`."""
    return [f"undo={undo.name}"] if undo else []


def task_options(plan: plans.Plan) -> list[str]:
    """What `describe` is to a node, but for the limits."""
    return switches(takes=plan.takes and plan.takes.name) + options("s", timeout=plan.timeout)


def switches(**given: object) -> list[str]:
    """For `describe`: those that are true, of the options that cannot be a Var."""
    return [f"{name}={value}" for name, value in given.items() if value]


def options(unit: str = "", **sources: plans.Source | None) -> list[str]:
    """For `describe`: those that are set. With a `unit`, they are amounts, and zero is left out."""
    shown = {name: _shown(source, unit) for name, source in sources.items() if source}
    return [f"{name}={text}" for name, text in shown.items() if not unit or text != f"0{unit}"]


def _shown(source: plans.Source, unit: str) -> str:
    if source.var or unit:
        return source.var or f"{values.decode(source.value):.10g}{unit}"
    text = msgspec.json.format(source.value, indent=0).decode()
    return text if len(text) <= 30 else f"{text[:27]}..."
