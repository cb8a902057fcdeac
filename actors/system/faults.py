"""Runs that cannot be driven, because an event of theirs is damaged or an actor of theirs raised.

The turn that finds a fault is rolled back and taken again without that run, which becomes BLOCKED.
Messages to it are then dropped, since recovery asks for them again, but its steps' results are put
by. Resuming it, or opening the log, tries it afresh. Abort ends it without loading it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from taskloom.actors.actor import ABORTED
from taskloom.actors.messages import Abort, Do, Message, Recover, Report, Resume
from taskloom.events.events import (
    ActorAborted,
    FaultCleared,
    FaultFound,
    NodeEnded,
    RoundEnded,
)
from taskloom.events.types import Address, Error, Status

if TYPE_CHECKING:
    from taskloom.actors.system.host import Host


class Fault(Exception):
    def __init__(self, culprit: str, error: Error) -> None:
        super().__init__(culprit)
        self.culprit = culprit
        self.error = error


class Faults:
    def __init__(self, host: Host) -> None:
        self.found: dict[str, Error] = {}  # in earlier tries at this turn
        self._host = host
        self._results: dict[str, dict[Address, Report]] = {}

    def of(self, run_id: str) -> bool:
        """Whether the run is faulty. A fault that has just been found is recorded here."""
        run = self._host.store.entry(run_id)
        if run and run.ended_at is None and not run.faulty and run_id in self.found:
            self._host.record(run_id, FaultFound(error=self.found[run_id]))
            self._host.unload(run_id)
        return bool(run and run.faulty)

    def intercept(self, run_id: str, to: str, message: Message) -> bool:
        """Takes the message if it is for a faulty run."""
        if not self.of(run_id):
            return False
        match message:
            case Report() if message.attempt:
                self._results.setdefault(run_id, {})[Address(to, message.path)] = message
            case Abort():
                self._abort(run_id)
            case Resume() if run_id not in self.found:
                self.retry(run_id)
                self._host.send(to, message)
        return True

    def retry(self, run_id: str) -> None:
        host = self._host
        host.record(run_id, FaultCleared())
        host.earliest_timer = host.now  # its timers were passed over, and may be due
        for address, report in self._results.get(run_id, {}).items():
            host.send(address.actor, report)
        for part in host.store.open_entries(run_id):
            if part.kind != "round":
                host.send(part.id, Recover(crashed=False))

    def committed(self) -> None:
        """Lets go of the results of the runs that are no longer faulty."""
        for run_id in list(self._results):
            run = self._host.store.entry(run_id)
            if not run or not run.faulty or run.ended_at is not None:
                del self._results[run_id]

    def _abort(self, run_id: str) -> None:
        host = self._host
        waiting = host.store.waiting_for(run_id)
        for part in host.store.open_entries(run_id):
            if part.kind == "round":
                poller, _, number = part.id.partition(".")
                self._abort_nodes(poller)
                host.record(poller, RoundEnded(number=int(number), status=Status.ABORTED))
            else:
                self._abort_nodes(part.id)
                host.end_unloaded(part, ActorAborted(status=Status.ABORTED, error=ABORTED))
        for address in waiting:
            host.send(run_id, Do(address))

    def _abort_nodes(self, actor_id: str) -> None:
        for node in self._host.store.open_nodes(actor_id):
            self._host.abandon(Address(actor_id, node.path))
            self._host.record(actor_id, NodeEnded(node.path, Status.ABORTED))
            if node.child:
                self._host.send(node.child, Abort())
