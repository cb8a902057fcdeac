"""Walking lists of nodes, written once for runs, passes, rounds and items.

A node is reached, waits for something, and ends; then the next one is reached. A failure whose
`on_failure` is "stop" skips the rest of its list. A result or timer for a node or attempt that is
no longer open is dropped. A halted actor aborts what is open, skips the rest, and so ends after
the actors that it was waiting for, in the same turn.
"""

from abc import abstractmethod
from collections.abc import Iterator

from taskloom.actors.actor import Actor
from taskloom.actors.context import ParentScope, WaitReason
from taskloom.actors.messages import (
    Abort,
    Claim,
    Do,
    Done,
    Interrupted,
    Message,
    Offer,
    Pause,
    Recover,
    Report,
    Resume,
    Wake,
)
from taskloom.actors.walk import attempts
from taskloom.actors.walk.frames import Frame, OpenNode, Progress
from taskloom.actors.walk.start_node import reach
from taskloom.actors.walk.variables import Variables
from taskloom.events import plans
from taskloom.events.events import (
    Cause,
    Event,
    Halted,
    NodeEnded,
    NodeEvent,
    NodeSkipped,
    NodeStarted,
    RunCreated,
)
from taskloom.events.instants import Instant
from taskloom.events.types import Address, Error, Status, Wait
from taskloom.events.values import NULL, Value


class Walker(Actor):
    """An actor that walks nodes. A subclass says which lists, when, and what their ends mean."""

    variables: Variables
    failure_clears_into = True

    def __init__(self, id: str, run_id: str, run: RunCreated) -> None:
        super().__init__(id, run_id, run)
        self.progress = Progress(failure_clears_into=self.failure_clears_into)
        self.halted: Cause | None = None

    # What a subclass supplies

    @abstractmethod
    def proceed(self) -> None:
        """After each message: starts the next list of nodes, sets a timer or finishes, if due."""

    @abstractmethod
    def iteration_ended(self, frame: Frame) -> None:
        """The list of a run, pass, round or item has been walked to its end."""

    def retention_group(self) -> str:
        """What the actors that start now are pruned with."""
        return self.first_event.retention_group or self.id

    def parent_id(self) -> str:
        """The history entry that the children that start now belong to."""
        return self.run_id

    def key_prefix(self, path: str) -> str:
        """The actor that the idempotency key at this path is named after."""
        return self.first_event.key_prefix or self.id

    def instruct(self, reply_to: Address, redo: str | None) -> Do:
        """The Do for a loop or batch of this actor."""
        return Do(reply_to, redo)

    def throttle(self, opened: OpenNode | None) -> WaitReason | None:
        """A reason of the actor's own to hold a step back."""
        return None

    # Messages

    def receive(self, message: Message) -> None:
        self.handle(message)
        if not self.ended:
            self.proceed()

    def handle(self, message: Message) -> None:
        match message:
            case Report():
                self._on_report(message)
            case Done():
                if frame := self.progress.frame_of(message.path):
                    self.walk(frame)
            case Wake():
                if opened := self.progress.open.get(message.path):
                    self._on_wake(opened)
            case Interrupted():
                if opened := self._attempting(message.path, message.attempt):
                    attempts.interrupt(self, opened, message)
                    self.walk(opened.frame)
            case Abort():
                self.halt("abort")
            case Offer():
                self._on_offer(message)
            case Pause():
                self.forward(message)
            case Resume():
                self.forward(message)
                for opened in self._waiting_for(Wait.PAUSE, Wait.CRASH):
                    self.try_again(opened)
            case Recover():
                for opened in self._waiting_for(*Wait):
                    self._recover(opened, crashed=message.crashed)

    def apply(self, event: Event, at: Instant) -> None:
        if isinstance(event, NodeEvent):
            self.progress.apply(event)
        elif isinstance(event, Halted):
            self.halted = event.cause
        else:
            super().apply(event, at)

    def _on_report(self, report: Report) -> None:
        if report.attempt:
            if opened := self._attempting(report.path, report.attempt):
                attempts.conclude(self, opened, report)
                self.walk(opened.frame)
        elif (opened := self.progress.open.get(report.path)) and opened.actor == report.sender:
            # Of all nodes, only a batch has a value when it fails.
            has_value = not report.error or isinstance(opened.node, plans.RunTasks)
            failed = report.status is Status.ABORTED and not self.halted
            status = Status.FAILED if failed else report.status
            value = report.data if has_value else NULL
            self.record(NodeEnded(report.path, status, value, report.error, report.writes))
            if not report.sender:  # a signal, which no Done follows
                self.walk(opened.frame)

    def _attempting(self, path: str, attempt: int) -> OpenNode | None:
        """The node, unless the news is of an attempt that has been given up."""
        opened = self.progress.open.get(path)
        if opened and opened.wait is Wait.ATTEMPT:  # its retry was waiting for just this
            self.try_again(opened)
        return opened if opened and (opened.wait, opened.attempt) == (Wait.STEP, attempt) else None

    def _on_wake(self, opened: OpenNode) -> None:
        if opened.due is not None and opened.due > self.context.now:
            return
        if opened.wait in attempts.HELD:
            attempts.attempt(self, opened.frame)
        elif opened.due is None:
            return
        elif opened.wait is Wait.STEP:
            attempts.time_out(self, opened)
        elif opened.wait is Wait.SIGNAL:
            error = Error("TimeoutError", "the signal did not come in time")
            self.end_node(opened.frame, error=error)
        else:
            self.end_node(opened.frame)
        self.walk(opened.frame)

    def _on_offer(self, offer: Offer) -> None:
        """The node that has waited longest claims it; loops and batches get their chance too."""
        waiting = (node for node in self._waiting_for(Wait.SIGNAL) if node.node.name == offer.name)
        if opened := next(waiting, None):
            self.context.send(self.run_id, Claim(offer.name, Address(self.id, opened.path)))
            return
        for opened in self._waiting_for(Wait.ACTOR):
            if isinstance(opened.node, plans.Repeat):
                self.context.send(opened.actor, offer)

    def _recover(self, opened: OpenNode, *, crashed: bool) -> None:
        address = Address(self.id, opened.path)
        match opened.wait:
            case Wait.STEP:
                attempts.recover(self, opened, crashed=crashed)
                self.walk(opened.frame)
            case Wait.ATTEMPT | Wait.PAUSE:
                self.try_again(opened)
            case Wait.ACTOR:
                self.context.send(opened.actor, Do(address))
            case Wait.SIGNAL:
                self.context.send(self.run_id, Claim(opened.node.name, address))

    def try_again(self, opened: OpenNode) -> None:
        attempts.attempt(self, opened.frame)
        self.walk(opened.frame)

    def _waiting_for(self, *waits: Wait) -> Iterator[OpenNode]:
        """Handling one of these nodes may end others, which are then passed over."""
        for opened in list(self.progress.open.values()):
            if opened.wait in waits and opened.frame.current is opened:
                yield opened

    def forward(self, message: Message) -> None:
        """Passes a message on to each actor that this one waits for."""
        for opened in self._waiting_for(Wait.ACTOR):
            self.context.send(opened.actor, message)

    # Walking

    def walk(self, frame: Frame) -> None:
        """Goes on in the frame, and then in those round it, until something has to be awaited."""
        while self._advance(frame):
            if frame.group is None:
                self.iteration_ended(frame)
                return
            if not frame.group.branches_finished():
                return
            frame = frame.group.frame

    def _advance(self, frame: Frame) -> bool:
        """Whether the frame is finished."""
        while not frame.finished:
            opened = frame.current
            if opened is None and (frame.stopped or self.halted):
                self.record(NodeSkipped(frame.node_path, frame.node.name, frame.node.kind))
            elif opened is None:
                reach(self, frame)
            elif opened.branches is None:
                return False
            else:
                if [branch for branch in opened.branches if not self._advance(branch)]:
                    return False
                errors = (branch.error for branch in opened.branches if branch.error)
                self.end_node(frame, error=next(errors, None))
        return True

    def end_node(self, frame: Frame, value: Value = NULL, error: Error | None = None) -> None:
        path = frame.node_path
        if frame.current is None:
            self.record(NodeStarted(path, frame.node.name, frame.node.kind))
        self.record(NodeEnded(path, self.status_with(error), value, error))

    def status_with(self, error: Error | None) -> Status:
        """The status of something that ends now."""
        if self.halted:
            return Status.ABORTED
        return Status.FAILED if error else Status.SUCCEEDED

    def halt(self, cause: Cause) -> None:
        if self.halted:
            return
        self.record(Halted(cause=cause))
        self.forward(Abort())
        for opened in self._waiting_for(*set(Wait) - {Wait.ACTOR, Wait.NODES}):
            if opened.wait is Wait.STEP:
                self.context.abandon(Address(self.id, opened.path))
            self.end_node(opened.frame)
            self.walk(opened.frame)

    def scope(self, frame: Frame) -> ParentScope:
        """The setting of the loop or batch at which the frame stands."""
        assert isinstance(frame.node, plans.Repeat)
        return ParentScope(
            frame.node, frame.variables, self.run_id, self.run, self.retention_group()
        )
