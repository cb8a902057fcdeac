"""Walking lists of nodes, written once for runs, passes, rounds and items.

A node is reached, waits for something, and ends; then the next one is reached. A failure whose
`on_failure` is "stop" skips the rest of its list. What a node does is for its handler to say.

Abort may be aimed at the actor, or at any one node, branch or item. What is open in that part is
aborted and the rest of it is skipped, so it ends after the actors that it was waiting for: in
the same turn, unless there is clean-up to do. To what is round it, that part has failed.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, ClassVar

from taskloom.actors.actor import Actor
from taskloom.actors.context import ParentScope
from taskloom.actors.messages import (
    Abort,
    Deadlocked,
    Do,
    Done,
    Gather,
    Interrupted,
    Message,
    Pause,
    Recover,
    Report,
    Resume,
    Signal,
    Success,
    Wake,
)
from taskloom.actors.reads import Digests, StaleResult
from taskloom.actors.variables import Variables
from taskloom.actors.walk.handler import Frame, NodeHandler
from taskloom.actors.walk.limits import deadlock
from taskloom.actors.walk.progress import Progress, overrides
from taskloom.events.errors import BadValue, KeyConflict, NotAllowed, NotFound
from taskloom.events.events import (
    Cause,
    ClockSet,
    Event,
    Halted,
    NodeEvent,
    NodeSkipped,
    RunCreated,
)
from taskloom.events.instants import Instant, shifted
from taskloom.events.limits import Allowances
from taskloom.events.types import Error


class Walker(Actor):
    """An actor that walks nodes. A subclass says which lists, when, and what their ends mean."""

    variables: Variables
    failure_clears_into: ClassVar[bool] = True
    is_in_race = False
    known_digests: Digests | None = None  # those that the restart of its run has taken
    _path_in_run = ""  # of a loop or batch

    def __init__(self, id: str, place: RunCreated | ParentScope) -> None:
        if isinstance(place, ParentScope):
            super().__init__(id, place.run_id, place.run)
            self._path_in_run, self.is_in_race = place.path_in_run, place.is_in_race
            self.known_digests = place.known_digests
        else:
            super().__init__(id, id, place)
        self.progress = Progress()
        self.halted: Cause | None = None

    # What a subclass supplies

    @abstractmethod
    def proceed(self) -> None:
        """After each message: starts the next list of nodes, sets a timer or finishes, if due."""

    @abstractmethod
    def iteration_ended(self, frame: Frame) -> None:
        """The list of a run, pass, round or item has been walked to its end."""

    def has_more_to_begin(self) -> bool:
        """Whether a pass, round or item may follow those that are open."""
        return not self.halted

    def retention_group(self) -> str:
        """What the actors that start now are pruned with."""
        return self.first_event.retention_group or self.id

    def parent_id(self) -> str:
        """The history entry that the children that start now belong to."""
        return self.run_id

    def key_prefix(self, path: str) -> str:
        """The actor that the idempotency key at this path is named after."""
        return self.first_event.key_prefix or self.id

    def idempotency_key(self, path: str) -> str:
        kept = self.first_event.kept.get(path)
        return kept.key if kept and kept.key else f"{self.key_prefix(path)}.{path}"

    def scope(self, frame: Frame) -> ParentScope:
        """That of the loop or batch at which the frame stands."""
        group, path = self.retention_group(), self._path_in_run or frame.node_path
        racing = self.is_in_race or frame.is_in_race
        place = self.run_id, self.run, group, path, racing
        return ParentScope(frame.node, frame.variables, *place, self.known_digests)

    def instruct(self, do: Do) -> Do:
        """Adds to the Do for a loop or batch of this actor."""
        return do

    def own_limits(self, path: str, attempts: int) -> Allowances:
        """Those of the actor that a step needs too, if it has been held back or is retried."""
        return ()

    def is_intact(self, path: str) -> bool:
        """Whether a restart keeps all of the item that the path is in, so that nothing runs."""
        return False

    def give_back(self, signal: Signal) -> None:
        """One that the loser of a race had taken."""
        self.context.send(self.run_id, signal)

    @property
    def is_aborted(self) -> bool:
        return self.halted in ("abort", "force")

    @cached_property
    def notes_trouble(self) -> bool:
        """Whether there is a clean-up, which needs to know of calls that were cut short."""
        return self.run.parent_cleans_up or self.context.plan_of(self.run_id).cleans_up

    # Messages

    def receive(self, message: Message) -> None:
        self.handle(message)
        if not self.ended:
            self.proceed()

    def handle(self, message: Message) -> None:
        """News for a node that is no longer open is dropped."""
        match message:
            case Success() | Report() | Interrupted() | Gather():  # an exact class matches soonest
                if node := self.progress.open.get(message.path):
                    node.receive(message)
                    if not node.actor:  # or else Done follows
                        self.walk(node.frame)
            case Done():
                if frame := self.progress.frame(message.path.rpartition(".")[0]):
                    self.walk(frame)
            case Wake():
                node = self.progress.open.get(message.path)
                if node and (node.due is None or node.due <= self.context.now):
                    node.wake()
                    self.walk(node.frame)
            case Abort():
                self.halt(message.cause, message.path)
            case Deadlocked(path, cycle):
                node = self.progress.open[path]
                node.end(error=deadlock(cycle))
                self.walk(node.frame)
            case Pause() | Resume():
                self.broadcast(message)
            case Recover():
                self._each(self.progress.open.values(), lambda node: node.recover(message))

    def broadcast(self, message: Message) -> None:
        """To each open node, and through those to the actors that this one waits for."""
        self._each(self.progress.open.values(), lambda node: node.receive(message))

    def halt(self, cause: Cause, path: str = "") -> None:
        """Aborts the node, branch or item at `path`, or with none the whole actor."""
        halted = Halted(cause=cause, path=path)
        parts = self.progress.reached_by(halted)
        if not (parts if path else overrides(cause, self.halted)):
            return
        self.record(halted)
        self._each((part for part in parts if isinstance(part, NodeHandler)), lambda n: n.abort())

    def apply(self, event: Event, at: Instant) -> None:
        if isinstance(event, NodeEvent):
            self.progress.apply(self, event)
        elif isinstance(event, Halted):
            self.progress.halt(event)
            if not event.path:
                self.halted = event.cause
        else:
            if isinstance(event, ClockSet):
                for node in self.progress.open.values():
                    node.due = shifted(node.due, event.by)
            super().apply(event, at)

    def _each(
        self, nodes: Iterable[NodeHandler[Any]], act: Callable[[NodeHandler[Any]], None]
    ) -> None:
        """Acting on one node may end others, which are then passed over."""
        for node in list(nodes):
            if node.frame.current is node:
                act(node)
                if node.frame.current is not node or node.holds_back_branches():
                    self.walk(node.frame)

    # Walking

    def walk(self, frame: Frame) -> None:
        """Goes on in the frame, and then in those round it, until something has to be awaited."""
        while self._advance(frame):
            if frame.group is None:
                self.iteration_ended(frame)
                return
            frame = frame.group.frame

    def _advance(self, frame: Frame) -> bool:
        """Whether the frame is finished."""
        while not frame.finished:
            if node := frame.current:
                while branch := node.next_branch():
                    self._advance(branch)
                if not node.may_end():
                    return False
                node.conclude()
            elif (frame.stopped or frame.halted) and frame.skips_node():
                self.record(NodeSkipped(frame.node_path, frame.node.name, frame.node.kind))
            else:
                self._start_node(self.progress.reach(self, frame))
        return True

    def _start_node(self, node: NodeHandler[Any]) -> None:
        """One whose data is wrong fails on the spot."""
        try:
            if kept := self.first_event.kept.get(node.path):
                node.restart(kept)
            else:
                node.start()
        except (BadValue, KeyConflict, NotAllowed, NotFound, StaleResult) as refusal:
            node.end(error=self.error_for(refusal, node.path))

    def error_for(self, refusal: Exception, path: str = "") -> Error:
        if isinstance(refusal, StaleResult):
            plan = self.context.plan_of(self.run_id)
            return refusal.error(self.run_id, plan, self._path_in_run or path)
        return Error.of(type(refusal).__name__, str(refusal))

    # Restarts

    @cached_property
    def digests(self) -> Digests:
        return Digests(self.known_digests)
