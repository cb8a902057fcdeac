"""One turn: deliver the waiting inputs, commit all that they caused, and only then act.

So one sync serves many transitions, no message between actors can be lost, and no step starts
before the log says so. There are no threads and no clock here: the dispatcher brings both.
"""

import sqlite3
from collections.abc import Sequence
from concurrent.futures import Future
from typing import NamedTuple, TypeAlias

from taskloom.actors.context import Job
from taskloom.actors.messages import Interrupted, Report, Wake
from taskloom.actors.system.command_handlers import carry_out
from taskloom.actors.system.commands import Command, Prune, Result
from taskloom.actors.system.faults import Fault
from taskloom.actors.system.host import NEVER, Ending, Host
from taskloom.actors.system.scheduler import Executor, StepScheduler
from taskloom.actors.system.store_protocol import Store
from taskloom.events import errors
from taskloom.events.errors import TaskloomError
from taskloom.events.events import CommandApplied
from taskloom.events.ids import Ids
from taskloom.events.instants import Instant
from taskloom.events.storage.log import receipt_address
from taskloom.events.types import Error

TIMERS_A_TURN = 100


class JobEnded(NamedTuple):
    job: Job
    message: Report | Interrupted


class Request(NamedTuple):
    command: Command
    answer: Future[Result]
    id: str | None = None  # from the inbox, which may deliver it more than once


Input: TypeAlias = JobEnded | Request


class Turn(NamedTuple):
    answers: list[tuple[Request, Result | TaskloomError]]
    unfinished: list[Request]
    endings: list[Ending]


def answer_in(receipt: CommandApplied) -> Result | TaskloomError:
    if receipt.error is None:
        return receipt.result
    refusal: type[TaskloomError] = getattr(errors, receipt.error.type, TaskloomError)
    return refusal(receipt.error.message)


class Engine:
    def __init__(self, store: Store, executor: Executor, ids: Ids) -> None:
        self.scheduler = StepScheduler(store, executor)
        self.host = Host(store, self.scheduler, ids)
        self.next_due: Instant = -NEVER  # no timer is due before this
        self._store = store
        self._yielded = False  # a timer was set for a time that had already come

    def has_work(self, now: Instant, timers: int) -> bool:
        """Whether a turn without inputs would do anything."""
        return self._timers_to_fire(now, timers) > 0 or self.scheduler.has_work()

    def turn(self, inputs: Sequence[Input], now: Instant, timers: int = TIMERS_A_TURN) -> Turn:
        """Fires at most `timers` timers.

        If the commit fails, this raises sqlite3.Error. Nothing has then been done or started, and
        the same inputs may be given again.
        """
        found = self.host.faults.found
        found.clear()
        while True:
            try:
                turn = self._try(inputs, now, timers)
                break
            except Fault as fault:
                self._roll_back()
                if fault.culprit in found:
                    raise
                found[fault.culprit] = fault.error
            except BaseException:
                self._roll_back()
                raise
        self.scheduler.committed()
        self.host.faults.committed()
        self.host.evict()
        return turn

    def _try(self, inputs: Sequence[Input], now: Instant, timers: int) -> Turn:
        host = self.host
        host.begin_turn(now)
        turn = Turn([], [], host.endings)
        self._store.begin()
        for position, input in enumerate(inputs):
            if isinstance(input, JobEnded):
                self.scheduler.release(input.job)
                host.tell(input.job.address.actor, input.message)
            else:
                self._serve(input, f"input {position}", turn)
        if count := self._timers_to_fire(now, timers):
            self._fire(now, count)
        for address in self.scheduler.dequeue():
            host.tell(address.actor, Wake(address.path))
        self._store.commit()
        self.next_due = min(self.next_due, host.earliest_timer)
        self._yielded |= host.earliest_timer <= now
        return turn

    def _serve(self, request: Request, label: str, turn: Turn) -> None:
        answer: Result | Prune | TaskloomError
        try:
            if request.id and (receipt := self._store.log.receipt(request.id)):
                turn.answers.append((request, answer_in(receipt)))
                return
            if label in self.host.faults.found:
                raise TaskloomError(f"the command failed: {self.host.faults.found[label]}")
            answer = carry_out(self.host, request.command)
        except TaskloomError as refusal:
            answer = refusal
        except (sqlite3.Error, Fault):
            raise
        except Exception as error:
            raise Fault(label, Error.from_exception(error)) from error
        self.host.drain()
        if isinstance(answer, Prune):
            turn.unfinished.append(request._replace(command=answer))
            return
        turn.answers.append((request, answer))
        if request.id:
            self.host.record(receipt_address(request.id), _receipt(answer))

    def _timers_to_fire(self, now: Instant, timers: int) -> int:
        if self.next_due > now or self.scheduler.closed:
            return 0
        return TIMERS_A_TURN if self._yielded else timers

    def _fire(self, now: Instant, count: int) -> None:
        for address in self._store.due(now, count):
            self.host.tell(address.actor, Wake(address.path))
        due = self._store.next_due()
        self.next_due = NEVER if due is None else due
        self._yielded &= self.next_due <= now

    def _roll_back(self) -> None:
        self._store.rollback()
        self.host.forget()
        self.scheduler.rolled_back()
        self.next_due = -NEVER


def _receipt(answer: Result | TaskloomError) -> CommandApplied:
    if isinstance(answer, TaskloomError):
        return CommandApplied(error=Error.of(type(answer).__name__, str(answer)))
    return CommandApplied(result=answer)
