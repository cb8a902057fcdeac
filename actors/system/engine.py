"""One turn: deliver the waiting inputs, commit all that they caused, and only then act.

So one sync serves many transitions, no message between actors can be lost, and no step starts
before the log says so. There are no threads, workers or clock here: the dispatcher has those.
"""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import cast

from msgspec.structs import replace

from taskloom.actors.context import Job
from taskloom.actors.messages import Interrupted, Message, Report, Wake
from taskloom.actors.system.clock_changes import ClockChanges
from taskloom.actors.system.command_handlers import TakeBack, carry_out, resolve
from taskloom.actors.system.commands import (
    Command,
    Prune,
    Reopen,
    RequestRounds,
    Result,
    SendSignal,
    StartRun,
    StartRuns,
    Steer,
)
from taskloom.actors.system.load_waits import LoadWaits
from taskloom.actors.system.oversized import DoesNotFit, Oversized
from taskloom.actors.system.promise import Promise
from taskloom.actors.system.retention import Retention
from taskloom.actors.system.scheduler import Pools, StepScheduler
from taskloom.actors.system.store_protocol import Store
from taskloom.actors.system.supervisor import Fault, Supervisor
from taskloom.actors.system.turn import Input, JobEnded, Request, Turn
from taskloom.events import errors
from taskloom.events.errors import TaskloomError
from taskloom.events.events import CommandApplied
from taskloom.events.ids import Ids
from taskloom.events.instants import NEVER, Instant, Span
from taskloom.events.reporting import alert
from taskloom.events.storage import room
from taskloom.events.storage.log import CLOCK, receipt_address
from taskloom.events.storage.notes import Notes
from taskloom.events.types import Error, Wait

TIMERS_A_TURN = 100

_BLOCKING = (Wait.CODE, Wait.CRASH, Wait.FAULT)


def answer_in(receipt: CommandApplied) -> Result | TaskloomError:
    return _refusal(receipt.error) if receipt.error else receipt.result


def _refusal(error: Error) -> TaskloomError:
    kind: type[TaskloomError] = getattr(errors, error.type, TaskloomError)
    return kind(error.message)


class Engine:
    def __init__(
        self,
        store: Store,
        pools: Pools,
        ids: Ids,
        keep: Span | None = None,
        guard: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """`guard` is entered round each transaction."""
        self._guard = guard
        self.scheduler = StepScheduler(store, pools)
        self.host = Supervisor(store, self.scheduler, ids)
        self._limiter = self.host.limiter
        self.next_due: Instant = -NEVER  # no timer is due before this
        self.unseen_since = NEVER  # when the first input came that is left for a later turn
        self.clock_changes = ClockChanges(store.log)
        self._store = store
        self._oversized = Oversized(self.host)
        self._retention = None if keep is None else Retention(keep)
        self.load_waits = LoadWaits(self.host)
        self._yielded = False  # a timer was set for a time that had already come

    def has_work(self, now: Instant, timers: int) -> bool:
        """Whether a turn without inputs would do anything."""
        due = (self.next_due <= now and self._timers_to_fire(timers)) or self.clock_changes.step
        waking = self._limiter.has_work() and not self.scheduler.closed
        return bool(due or waking or self.load_waits.next_in_line) or self.scheduler.has_work()

    def turn(self, inputs: Sequence[Input], now: Instant, timers: int = TIMERS_A_TURN) -> Turn:
        """Fires at most `timers` timers.

        If the commit fails, this raises sqlite3.Error. Nothing has then been done or started, and
        the same inputs may be given again.
        """
        with self._guard():
            if self._retention:
                return self._turn_with(self._retention, inputs, now, timers)
            return self._turn(inputs, now, timers)

    def write_notes(self, notes: Sequence[Notes]) -> None:
        """Those that cannot be written stay where they are."""
        with self._guard(), suppress(sqlite3.Error):
            self._store.write_notes(notes)

    def _turn_with(
        self, retention: Retention, inputs: Sequence[Input], now: Instant, timers: int
    ) -> Turn:
        """Its slice, if one is due, is a command whose answer nobody waits for."""
        command = None if self.scheduler.closed else retention.take(now)
        own = command and Request(command, Promise())
        turn = self._turn([*inputs, own] if own else inputs, now, timers)
        if own and turn.unfinished and turn.unfinished[-1].answer is own.answer:
            retention.go_on(cast("Prune", turn.unfinished.pop().command), now)
        elif own and isinstance(refusal := turn.answers.pop()[1], TaskloomError):
            alert("old runs could not be pruned", error=str(refusal))
        self.next_due = min(self.next_due, retention.due)
        return turn

    def _turn(self, inputs: Sequence[Input], now: Instant, timers: int) -> Turn:
        found = self.host.faults
        if found or self._oversized.unrecorded:
            found.clear()
            found.update(self._oversized.unrecorded)
        while True:
            try:
                turn = self._try(inputs, now, timers)
                break
            except Fault as fault:
                self._roll_back()
                if fault.culprit in found:
                    raise
                found[fault.culprit] = fault.error
            except sqlite3.Error as error:
                self._roll_back()
                labels = _refusable(inputs)
                blamed = room.lacks_room(error) and self._oversized.blame(self.host.events, labels)
                if not blamed or blamed.keys() <= found.keys():
                    raise
                found.update(blamed)
            except BaseException:
                self._roll_back()
                raise
        self.clock_changes.step = 0
        turn.abandoned, turn.started = self.scheduler.committed()
        self.host.committed()
        if found or self._oversized.next_retry != NEVER:
            self._oversized.committed(now)
            self.next_due = min(self.next_due, self._oversized.next_retry)
        return turn

    def _try(self, inputs: Sequence[Input], now: Instant, timers: int) -> Turn:
        host, waits = self.host, self.load_waits
        timers_held = waits.timers_held and self.next_due <= now
        host.begin_turn(now)
        turn = Turn([], [], [], host.endings, [], [], [], host.spans)
        self._store.begin()
        if self.clock_changes.step and (change := self.clock_changes.event(now)):
            host.record(CLOCK, change)
            host.forget()  # each actor meets the change as it is loaded again
            self._oversized.hurry(now)
            self.next_due = -NEVER
        self._oversized.begin_turn()
        for position, input in enumerate(inputs):
            if type(input) is JobEnded:
                self._end_job(input.job, input.message)
            elif type(input) is Request and not waits.postpone(input, turn.postponed):
                if waits.timers_held and self._timers_to_fire(timers):
                    for address in waits.timers_before(input):
                        self._tell(address.actor, Wake(address.path))
                self._serve(input, _label(position), turn)
        if self.next_due <= now and (count := self._timers_to_fire(timers)):
            timers_held = self._fire(now, count, turn.postponed)
        waits.next_in_line = ""
        if had_waiters := self._limiter.has_work() or self.scheduler.has_work():
            self._dequeue(now)
        self._oversized.check()
        self._store.commit()
        waits.timers_held = timers_held
        turn.blocked += self._store.blocked
        if host.earliest_timer != NEVER:
            self.next_due = min(self.next_due, host.earliest_timer)
            self._yielded |= host.earliest_timer <= now
        turn.may_leave_work = had_waiters or bool(self.scheduler.backlog)
        return turn

    def _end_job(self, job: Job, message: Report | Interrupted) -> None:
        self.scheduler.release(job)
        if job.limits:
            self.host.free_kept_slots(job)
        self._tell(job.address.actor, message)
        if self.scheduler.is_given_up(job):
            for waiting in self._store.queue(Wait.ATTEMPT, str(job.address), -1):
                self._tell(waiting.actor, Interrupted(path=waiting.path, attempt=0, reason=""))

    def _dequeue(self, now: Instant) -> None:
        """Limits come first, since a step that gets them may then have to wait for a worker."""
        self.host.loader.begin_share()
        can_dequeue = self.load_waits.can_dequeue
        if self._limiter.has_work() and not self.scheduler.closed:
            for actor, message in self._limiter.dequeue(now, can_dequeue):
                self._tell(actor, message)
        for waiting in self.scheduler.dequeue(can_dequeue):
            self._tell(waiting.actor, Wake(waiting.path))
        self.next_due = min(self.next_due, self._limiter.settle(now))

    def _tell(self, to: str, message: Message) -> None:
        self._oversized.begin_cause(to)
        self.host.tell(to, message)

    def _serve(self, request: Request, label: str, turn: Turn) -> None:
        answer: Result | Prune | TaskloomError
        self._oversized.begin_cause(label)
        try:
            if request.id and (receipt := self._store.log.receipt(request.id)):
                turn.answers.append((request, answer_in(receipt)))
                return
            may_lack = self.host.faults or request.after or self._oversized.next_retry != NEVER
            if may_lack and (lack := self._lack_of_room(request, label, turn)):
                turn.answers.append((request, lack))  # with no receipt, since it may come again
                return
            if label in self.host.faults:
                raise _refusal(self.host.faults[label])
            answer = carry_out(self.host, request.command)
        except TaskloomError as refusal:
            answer = refusal
        except (sqlite3.Error, Fault):
            raise
        except TakeBack as refused:
            (cause,) = refused.args
            raise Fault(label, Error.of(type(cause).__name__, str(cause))) from None
        except Exception as error:
            failed = f"the command failed: {Error.from_exception(error)}"
            raise Fault(label, Error.of(TaskloomError.__name__, failed)) from error
        self.host.drain()
        if isinstance(request.command, Reopen):
            turn.blocked.extend(self._store.actors_waiting(*_BLOCKING))
        if isinstance(answer, Prune):
            turn.unfinished.append(replace(request, command=answer))
            return
        turn.answers.append((request, answer))
        if request.id:
            self.host.record(receipt_address(request.id), self._receipt(request, answer))
            self._note_lot(request.command, answer)

    def _note_lot(self, command: Command, answer: Result | TaskloomError) -> None:
        """A client may hold a handle for each start, and looks those up by their own ids."""
        for number, start in enumerate(command.starts if isinstance(command, StartRuns) else ()):
            own = answer[number] if isinstance(answer, list) else answer
            if own != start.run_id:
                receipt = self._receipt(Request(start, Promise()), own)
                self.host.record(receipt_address(start.run_id), receipt)

    def _receipt(self, request: Request, answer: Result | TaskloomError) -> CommandApplied:
        """A start that has led to a run needs no other trace."""
        if sent := request.sent:
            entry = self._store.entry(resolve(self._store.log, sent.run_id))
            sent = replace(sent, run_id=entry.run_id) if entry else sent
        if isinstance(answer, TaskloomError):
            return CommandApplied(error=Error.of(type(answer).__name__, str(answer)), sent=sent)
        is_traced = sent and sent.run_id and not isinstance(request.command, StartRun)
        return CommandApplied(result=answer, sent=sent if is_traced else None)

    def _lack_of_room(self, request: Request, label: str, turn: Turn) -> DoesNotFit | None:
        """Its own, its run's, or that of the command before it. Abort need not wait for those."""
        if (error := self.host.faults.get(label)) and error.type == DoesNotFit.__name__:
            return DoesNotFit(error.message)
        match request.command:
            case Steer(actor_id, "abort" | "force") if self._store.entry(actor_id):
                return None
            case SendSignal(id) | RequestRounds(id) | Steer(id, "pause" | "stop") if (
                self._oversized.holds(id)
            ):
                return DoesNotFit(f"run {id} waits for room on the disk; make room, or abort it")
        if (earlier := request.after) is None:
            return None
        if earlier.done:
            answer: object = earlier.error
        else:
            answer = next((a for to, a in reversed(turn.answers) if to.answer is earlier), None)
        return answer if isinstance(answer, DoesNotFit) else None

    def _timers_to_fire(self, timers: int) -> int:
        return 0 if self.scheduler.closed else TIMERS_A_TURN if self._yielded else timers

    def _fire(self, now: Instant, count: int, postponed: list[Request]) -> bool:
        """Says whether it stopped to load an actor."""
        for run_id in self._oversized.due(now):
            self._oversized.begin_cause(run_id)
            self.host.retry(run_id)
            self.host.drain()
        unseen_since = min([self.unseen_since, *(request.came_at for request in postponed)])
        is_held = False
        self.host.loader.begin_share()
        for address in self._store.due(min(now, unseen_since), count):  # it may be in time
            if is_held := not self.host.can_wake(address.actor):
                break  # or a later one could overtake it
            self._tell(address.actor, Wake(address.path))
        self._limiter.fire(now)
        self.next_due = self._store.next_due()
        self._yielded &= self.next_due <= now
        return is_held

    def _roll_back(self) -> None:
        self._store.rollback()
        self.host.forget()
        self.scheduler.rolled_back()
        self._limiter.rolled_back()
        self.next_due = -NEVER


def _label(position: int) -> str:
    return f"input {position}"


def _refusable(inputs: Sequence[Input]) -> set[str]:
    """Not the opening: what that writes counts against the runs that it takes up."""
    return {
        _label(position)
        for position, input in enumerate(inputs)
        if isinstance(input, Request) and not isinstance(input.command, Reopen)
    }
