"""Sets aside the runs that cannot be driven, as when an event is damaged or an actor has raised.

The turn that finds a fault is rolled back and taken again without that run, which becomes BLOCKED.
Messages to it are then dropped, since recovery asks for them again, but its steps' results are put
by. Resuming it, or opening the log, tries it afresh. Abort ends it without loading it.
"""

import heapq
import sqlite3
from contextlib import suppress

from msgspec.structs import replace

from taskloom.actors.actor import ABORTED
from taskloom.actors.messages import Abort, Do, Message, Recover, Report, Resume, outcome_messages
from taskloom.actors.system.host import Ending, Host, parent_to_load
from taskloom.actors.system.loader import TurnIsFull
from taskloom.actors.system.scheduler import StepScheduler
from taskloom.actors.system.store_protocol import Entry, Store
from taskloom.actors.walk.nodes.repeat import RepeatHandler
from taskloom.events.errors import DamagedEvent
from taskloom.events.events import (
    ActorAborted,
    ActorDone,
    Ended,
    FaultCleared,
    FaultFound,
    NodeEnded,
    RoundEnded,
)
from taskloom.events.ids import Ids
from taskloom.events.types import Address, Error, Status

_ABORTED = ActorAborted(status=Status.ABORTED, error=ABORTED)
_SKIPPED = "it was blocked, so its undo= and always= were skipped"
_NOT_CLEANED_UP = replace(_ABORTED, error=replace(ABORTED, notes=(_SKIPPED,)))


class Fault(Exception):
    def __init__(self, culprit: str, error: Error) -> None:
        super().__init__(culprit)
        self.culprit = culprit
        self.error = error


class Supervisor(Host):
    """Delivers the actors' messages."""

    def __init__(self, store: Store, scheduler: StepScheduler, ids: Ids) -> None:
        super().__init__(store, scheduler, ids)
        self.faults: dict[str, Error] = {}  # found in earlier tries at this turn
        self._results: dict[str, dict[Address, Report]] = {}

    def tell(self, to: str, message: Message) -> None:
        """Delivers a message, and all those that it causes."""
        if self._mail:
            self._mail.append((to, message))
        else:
            self._deliver(to, message)
        if self._mail or self._deferred:
            self.drain()

    def drain(self) -> None:
        while self._mail or self._deferred:
            to, message = self._mail.popleft() if self._mail else heapq.heappop(self._deferred)[2:]
            self._deliver(to, message)

    def prepare_for(self, actor_id: str, *, with_inner: bool = False) -> bool:
        """Loads what a message to it needs. False if that takes more turns: ask again in each.

        That includes a child's parent, since the message may lead to its end. `with_inner` is for
        one that may go on to the actor's own loops and batches. Nothing is put off in a turn that
        has found a fault, since the next would not know of it.
        """
        if self.faults or not self._is_sound(actor_id):
            return True
        try:
            actor = self.load_ahead(actor_id)
            for node in actor.progress.open.values() if with_inner else ():
                if isinstance(node, RepeatHandler):
                    self.load_ahead(node.actor)
            if (parent := parent_to_load(actor)) and self._is_sound(parent):
                self.load_ahead(parent)
        except TurnIsFull:
            return False
        except sqlite3.Error:
            raise
        except Exception:
            return True  # the message finds the fault
        return True

    def can_wake(self, actor_id: str) -> bool:
        return self.is_ready(actor_id) or self.prepare_for(actor_id)

    def run_of(self, actor_id: str) -> Entry | None:
        """The run that an open actor is, or is in."""
        entry = self.store.entry(actor_id)
        return self.store.entry(entry.run_id) if entry and entry.ended_at is None else None

    def is_faulty(self, run_id: str) -> bool:
        """Whether the run is faulty. A fault that has just been found is recorded here."""
        run = self.store.entry(run_id)
        if run and run.ended_at is None and not run.faulty and run_id in self.faults:
            self.record(run_id, FaultFound(error=self.faults[run_id]))
            self.unload(run_id)
            for job in self.scheduler.running.values():
                if job.run_id == run_id and job.limits:
                    self.keep_slots(job)
        return bool(run and run.faulty)

    def retry(self, run_id: str) -> None:
        self.record(run_id, FaultCleared())
        self.earliest_timer = self.now  # its timers were passed over, and may be due
        for address, report in self._results.get(run_id, {}).items():
            self.send(address.actor, report)
        for part in self.store.open_entries(run_id):
            if part.kind != "round":
                self.send(part.id, Recover(crashed=False))

    def committed(self) -> None:
        """Lets go of the turn's events, and the results of the runs that are no longer faulty."""
        self.events = []
        self.evict()
        for run_id in list(self._results) if self._results else ():
            run = self.store.entry(run_id)
            if not run or not run.faulty or run.ended_at is not None:
                del self._results[run_id]

    def _is_sound(self, actor_id: str) -> bool:
        run = self.run_of(actor_id)
        return bool(run and not run.faulty)

    def _deliver(self, to: str, message: Message) -> None:
        if actor := self._live.get(to):
            run_id = actor.run_id
        elif (entry := self.store.entry(to)) and entry.ended_at is None:
            run_id = entry.run_id
        else:
            if isinstance(message, Do) and message.reply_to:
                self._answer_for(to, message.reply_to)
            return
        if (actor is None or self.faults) and self._intercept(run_id, to, message):
            return
        try:
            (actor or self.actor(to)).receive(message)
        except sqlite3.Error:
            raise
        except Exception as error:
            raise Fault(run_id, Error.from_exception(error)) from error

    def _answer_for(self, ended_id: str, reply_to: Address) -> None:
        """Reports in the name of an actor that has already ended."""
        try:
            ended = self.store.log.latest(ended_id, Ended)
        except DamagedEvent as error:
            waiting = self.store.entry(reply_to.actor)
            raise Fault(waiting.run_id if waiting else "", Error.from_exception(error)) from error
        ended = ended or _ABORTED
        for message in outcome_messages(ended, sender=ended_id, path=reply_to.path):
            self.send(reply_to.actor, message)

    def _intercept(self, run_id: str, to: str, message: Message) -> bool:
        """Takes the message if it is for a faulty run."""
        if not self.is_faulty(run_id):
            return False
        match message:
            case Report() if message.attempt:
                self._results.setdefault(run_id, {})[Address(to, message.path)] = message
            case Abort():
                self._abort(run_id, Abort(cause="force") if message.cause == "force" else Abort())
            case Resume() if run_id not in self.faults:
                self.retry(run_id)
                self.send(to, message)
        return True

    def cleans_up(self, run_id: str) -> bool:
        """Whether its task has undo= or always=, as far as can be told without loading it."""
        log, run = self.store.log, self.store.entry(run_id)
        with suppress(DamagedEvent):
            return bool(run and log.has_plan(run.plan) and log.plan(run.plan).cleans_up)
        return False

    def _abort(self, run_id: str, to_children: Abort) -> None:
        of_run = _NOT_CLEANED_UP if self.cleans_up(run_id) else _ABORTED
        waiting = self.store.waiting_for(run_id)
        for part in self.store.open_entries(run_id):
            if part.kind == "round":
                poller, _, number = part.id.partition(".")
                self._abort_nodes(poller, to_children)
                self.record(poller, RoundEnded(number=int(number), status=Status.ABORTED))
            else:
                ended = of_run if part.id == run_id else _ABORTED
                self._abort_nodes(part.id, to_children)
                self.record(part.id, ended)
                self.record(part.id, ActorDone())
                self.endings.append(Ending(part.id, part.kind, part.task, run_id, ended, {}))
        for address in waiting:
            self.send(run_id, Do(address))

    def _abort_nodes(self, actor_id: str, to_children: Abort) -> None:
        for node in self.store.open_nodes(actor_id):
            self.abandon(Address(actor_id, node.path))
            self.record(actor_id, NodeEnded(node.path, Status.ABORTED))
            if node.child:
                self.send(node.child, to_children)
