"""What the four actors have in common: an address, a beginning and one end."""

from abc import ABC, abstractmethod
from typing import ClassVar

from msgspec.structs import replace

from taskloom.actors.context import ActorContext
from taskloom.actors.messages import Message, outcome_messages
from taskloom.events.effects import Effects
from taskloom.events.events import (
    ActorAborted,
    ActorDone,
    ActorFailed,
    ActorHeld,
    ActorSucceeded,
    Checkpoint,
    ClockSet,
    Ended,
    Event,
    Opened,
    RunCreated,
    TimerSet,
)
from taskloom.events.instants import Instant, shifted
from taskloom.events.types import Address, Error, Kind, Status
from taskloom.events.values import NULL, Value

ABORTED = Error("Aborted", "it was aborted")

_SLOW_TO_LOAD = 1_000  # events
_ENDINGS: dict[Status, type[Ended]] = {
    Status.SUCCEEDED: ActorSucceeded,
    Status.STOPPED: ActorSucceeded,
    Status.FAILED: ActorFailed,
    Status.INVALIDATED: ActorFailed,
    Status.ABORTED: ActorAborted,
}


class Actor(ABC):
    """Takes one message at a time.

    `receive` decides, and `apply` is the only thing that changes state, live and in replay. An
    actor that is only replayed has no `context`.
    """

    kind: ClassVar[Kind]
    context: ActorContext
    first_event: Opened  # its first event

    def __init__(self, id: str, run_id: str, run: RunCreated) -> None:
        self.id = id
        self.run_id = run_id
        self.run = run
        self.ended: Ended | None = None
        self.timer: Instant | None = None
        self.held: ActorHeld | None = None  # what it waits for in place of a timer
        self.length = 0  # how many events it would take to load this actor again

    @abstractmethod
    def receive(self, message: Message) -> None: ...

    def apply(self, event: Event, at: Instant) -> None:
        match event:
            case Opened():
                self.first_event = event
            case Ended():
                self.ended = event
            case Checkpoint():
                self.timer, self.length = event.due, 0
            case TimerSet():
                self.timer, self.held = event.due, None
            case ActorHeld():
                self.timer, self.held = None, event
            case ClockSet():
                self.timer = shifted(self.timer, event.by)

    def record(self, event: Event) -> None:
        self.context.record(self.id, event)
        self.length += 1
        self.apply(event, self.context.now)

    def replay(self, event: Event, at: Instant) -> None:
        self.length += 1
        self.apply(event, at)

    def set_timer(self, due: Instant | None) -> None:
        if due != self.timer:
            self.record(TimerSet(due=due))

    def is_slow_to_load(self) -> bool:
        """If so, it stays in memory while it waits."""
        return self.length > _SLOW_TO_LOAD

    def waiters(self) -> list[Address]:
        """The nodes that wait for this actor."""
        return [self.first_event.parent] if self.first_event.parent else []

    def finish(
        self,
        status: Status,
        value: Value = NULL,
        error: Error | None = None,
        writes: dict[str, Value] | None = None,
        exit: str | None = None,
        effects: Effects = (),
    ) -> None:
        """Emits the one outcome, and then Done."""
        if status is Status.ABORTED:
            error = replace(ABORTED, notes=error.notes) if error else ABORTED
        ended = _ENDINGS[status](
            status=status, value=value, error=error, writes=writes or {}, exit=exit, effects=effects
        )
        self.record(ended)
        self.context.record(self.id, ActorDone())  # which changes no state
        for listener in self.waiters():
            for message in outcome_messages(
                ended, sender=self.id, kind=self.kind, path=listener.path
            ):
                self.context.send(listener.actor, message)
        self.context.announce(self.id, ended)
