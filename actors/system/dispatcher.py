"""Brings the engine its inputs and the time, and has it take turns as long as there is work."""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import pykka

from taskloom.actors.context import Job
from taskloom.actors.system.alarm import NOTICE, Alarm, Wakeup
from taskloom.actors.system.commands import Command, Result, Suspend
from taskloom.actors.system.engine import Engine
from taskloom.actors.system.mailbox import QuickActor
from taskloom.actors.system.promise import Promise
from taskloom.actors.system.subscriptions import Subscriptions
from taskloom.actors.system.turn import Input, JobEnded, Request, Turn
from taskloom.events.errors import LogError, RuntimeClosed, WriteFailed
from taskloom.events.instants import NEVER, Instant, Span
from taskloom.events.reporting import alert

_INPUTS_A_TURN = 250
_BYTES_A_TURN = 2**21  # of values, unless one input has more
_GATHER_SECONDS = 0.00001


class Timekeeper(Protocol):
    def instant(self) -> Instant: ...

    def reading(self) -> tuple[Instant, Span]:
        """The time, and its skew: how far it is ahead of a clock that cannot be set."""

    def timers_allowed(self, running: int) -> int:
        """How many due timers may fire in the next turn, while that many steps run."""


class Workers(Protocol):
    def start(self, job: Job, dispatcher: "Dispatcher") -> None:
        """Its end is given to `post` or `hand_in` once, abandoned or not."""

    def abandon(self, job: Job) -> None: ...


class TurnRaised(NamedTuple):
    """On a worker's thread, whose failure pykka would not see."""

    error: Exception


class Dispatcher:
    """Any thread may call the public methods.

    Only the thread that is taking a turn touches the engine, the actors and the writing connection,
    and no user code runs during one. When the dispatcher ends, for whatever reason, everyone who
    waits for it gets an error.
    """

    def __init__(
        self,
        engine: Engine,
        workers: Workers,
        clock: Timekeeper,
        subscriptions: Subscriptions,
        explain: Callable[[Exception], LogError],
        on_blocked: Callable[[list[str]], None],
        screen: Callable[[JobEnded], JobEnded | None],
    ) -> None:
        self._engine = engine
        self._workers = workers
        self._clock = clock
        self._subscriptions = subscriptions
        self._explain = explain
        self._on_blocked = on_blocked
        self._screen = screen
        self._inputs: deque[Input] = deque()
        self._noted: set[Job] = set()  # those whose lines or progress are to be stored
        self._probes: list[tuple[Callable[[Engine], bool], Promise[None]]] = []
        self._awake = False  # a look at the inputs is coming, so there is no need to ask for one
        self._failing = False
        self._alerted = False  # of a failed commit, and nothing has been written since
        self._in_sequence = False  # the last turn led to one step, and no other input is likely
        self._expected = 0  # inputs, if all whom the last turn set going come back at once
        self.caller_waited = False  # for a run, since the last answer: it may do so again
        self._lock = threading.Lock()  # so that nothing is taken on once `closed_error` is set
        self._turning = threading.Lock()  # held by whichever thread takes a turn
        self._gone = threading.Event()
        self.closed_error: RuntimeClosed | None = None
        self._actor = DispatcherActor.start(self)
        self._alarm_due = NEVER
        self._alarm = Alarm.start(clock.reading, lambda: self._alarm_due, self._actor)

    def post(self, ended: JobEnded) -> None:
        ended.came_at = self._clock.instant()
        self._inputs.append(ended)
        self.wake()

    def post_notes(self, job: Job) -> None:
        self._noted.add(job)
        self.nudge()

    def hand_in(self, ended: JobEnded) -> None:
        """Like `post`, but while one step follows another, the calling thread takes the turn.

        Changing threads twice a step costs as much as the turn itself. With anything else going
        on, waking the dispatcher is better: more inputs arrive meanwhile, and share the sync.
        """
        if self._awake or not self._in_sequence or not self._turning.acquire(blocking=False):
            self.post(ended)
            return
        try:
            self._inputs.append(ended)
            self._work()
        except Exception as error:
            tell(self._actor, TurnRaised(error))
        finally:
            self._turning.release()

    def ask(self, command: Command) -> Result:
        """Returns once the command's effect is on disk."""
        request = Request(command, Promise())
        self.submit([request])
        return request.answer.result()

    def submit(self, requests: list[Request]) -> None:
        for request in requests:
            request.came_at = self._clock.instant()
        with self._lock:
            self.check_open()
            self._inputs.extend(requests)
        self.wake()

    def when_idle(self, condition: Callable[[Engine], bool]) -> Promise[None]:
        """Done once there is no work left and `condition`, asked between turns, holds."""
        idle: Promise[None] = Promise()
        with self._lock:
            self.check_open()
            self._probes.append((condition, idle))
        self.nudge()
        return idle

    def wake(self) -> None:
        if not self._awake:
            try:
                self._awake = True
                self.nudge()
            except BaseException:  # such as Ctrl-C, after which closing must still get through
                self._awake = False
                raise

    def nudge(self) -> None:
        """Has it look for work again, even if it is looking right now."""
        tell(self._actor, Wakeup())

    def close(self) -> None:
        """Returns once the steps that still run have been given up, in a last turn."""
        self._actor.stop(block=False)
        self._gone.wait()

    def _work(self) -> None:
        """Takes one turn, so that the actor reads its mail however much there is to do."""
        if not self._in_sequence and 0 < len(self._inputs) < self._expected:
            # Or quick steps and callers would go on in two lots, and each pay for a sync.
            time.sleep(_GATHER_SECONDS)
        if self._noted:
            self._write_notes()
        now, skew = self._clock.reading()
        self._engine.clock_changes.note(now, skew)
        has_work = (self._inputs and not self.closed_error) or self._has_work(now)
        if has_work and (turn := self._take_turn(now)) and self._has_work(now, turn):
            self.wake()
        elif self.closed_error is None:
            self._rest()

    def _write_notes(self) -> None:
        jobs = [self._noted.pop() for _ in range(len(self._noted))]
        if notes := [job.notes for job in jobs if job.notes and not job.notes.are_stored]:
            self._engine.write_notes(notes)

    def _has_work(self, now: Instant, after: Turn | None = None) -> bool:
        self._awake = False  # whoever posts from here on wakes it, so nothing can be missed
        may_have = after is None or after.may_leave_work or self._engine.next_due <= now
        wanted = self._inputs or (may_have and self._engine.has_work(now, self._timers(now)))
        return bool(wanted) and self.closed_error is None

    def _timers(self, now: Instant) -> int:
        if self._engine.next_due > now and not self._engine.clock_changes.step:
            return 0
        about_to_run = bool(self._engine.load_waits.next_in_line)
        return self._clock.timers_allowed(len(self._engine.scheduler.running) + about_to_run)

    def _take_turn(self, now: Instant) -> Turn | None:
        """None unless it was committed."""
        self._awake = True
        inputs: list[Input] = []
        room, self._engine.unseen_since = _BYTES_A_TURN, NEVER
        while self._inputs:
            room -= (input := self._inputs[0]).size
            if inputs and (room < 0 or len(inputs) == _INPUTS_A_TURN):
                self._engine.unseen_since = input.came_at
                break
            self._inputs.popleft()
            if type(input) is not JobEnded:
                inputs.append(input)
                continue
            input.job.give_up = None  # a cycle, and collecting those holds up every run
            if input.job.notes:  # its lines are to be there no later than its end
                self._noted.add(input.job)
            if screened := self._screen(input):
                inputs.append(screened)
        if self._noted:
            self._write_notes()
        try:
            turn = self._engine.turn(inputs, now, self._timers(now))
        except sqlite3.Error as error:
            self._refuse(inputs, WriteFailed(str(self._explain(error))))
            return None
        except Exception:
            self._inputs.extendleft(inputs)
            raise
        self._expected = len(self._inputs) + len(turn.started) + len(turn.answers)
        for job in turn.abandoned:
            self._workers.abandon(job)
        for job in turn.started:
            self._workers.start(job, self)
        if self._alerted:
            self._failing, self._alerted = False, not self._engine.host.recorded
        if turn.blocked:
            self._on_blocked(turn.blocked)
        self._in_sequence = len(self._engine.scheduler.running) == len(inputs) == 1
        if turn.answers:
            self._in_sequence &= self.caller_waited
            self.caller_waited = False
        if turn.spans:
            self._subscriptions.end_spans(turn.spans)
        if turn.endings:
            self._subscriptions.tell(turn.endings)
        for request, answer in turn.answers:
            request.answer.settle(answer)
        if turn.postponed:
            self._inputs.extendleft(reversed(turn.postponed))
        self._inputs += turn.unfinished
        return turn

    def _refuse(self, inputs: list[Input], error: WriteFailed) -> None:
        """Callers get the error. Steps' results are kept for the next try."""
        self._engine.host.store.note_failure()
        if not self._alerted:
            alert("the log cannot be written; steps' results are kept meanwhile", error=str(error))
        self._failing, self._alerted, self._awake = True, True, False
        inputs += [self._inputs.popleft() for _ in range(len(self._inputs))]
        for input in reversed(inputs):
            if isinstance(input, JobEnded):
                self._inputs.appendleft(input)
            else:
                input.answer.settle(error)

    def _rest(self) -> None:
        engine = self._engine
        due = NEVER if engine.scheduler.closed and not self._failing else engine.next_due
        if due != self._alarm_due:
            self._alarm_due = due
            if due - self._clock.instant() < NOTICE:
                tell(self._alarm, Wakeup())
        if self._probes and not self._failing:
            with self._lock:
                probes, self._probes = self._probes, []
                for condition, idle in probes:
                    if condition(engine) and not self._inputs:
                        idle.settle(None)
                    else:
                        self._probes.append((condition, idle))

    def check_open(self) -> None:
        if self.closed_error:
            raise RuntimeClosed(*self.closed_error.args) from self.closed_error.__cause__

    def _on_end(self, cause: BaseException | None) -> None:
        if cause is None:
            closed_error = RuntimeClosed("the runtime is closed; open runs go on when it reopens")
        else:
            closed_error = RuntimeClosed(f"the runtime has died of {cause!r}; open it again")
            closed_error.__cause__ = cause
            alert("the runtime has died; open it again", cause, error=repr(cause))
        with self._lock:
            self.closed_error = closed_error
        try:
            with self._turning:  # a worker's turn may be under way
                if cause is None:
                    self._suspend()
        finally:
            self._dismiss(closed_error)

    def _suspend(self) -> None:
        """Records the results that have come, and starts nothing more."""
        self._engine.scheduler.closed = True
        self._inputs.append(last := Request(Suspend(), Promise()))
        now, skew = self._clock.reading()
        self._engine.clock_changes.note(now, skew)
        while not last.answer.done:
            self._take_turn(now)

    def _dismiss(self, closed_error: RuntimeClosed) -> None:
        self._alarm.stop(block=False)
        self._subscriptions.dismiss(closed_error)
        promises: list[Promise[Any]] = [idle for _, idle in self._probes]
        promises += [input.answer for input in list(self._inputs) if isinstance(input, Request)]
        for promise in promises:
            if not promise.done:
                promise.settle(closed_error)
        self._gone.set()


class DispatcherActor(QuickActor):
    """Takes the turns. Inputs wait beside its mailbox, so that one Wakeup serves many."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__()
        self._dispatcher = dispatcher

    def on_receive(self, message: Wakeup | TurnRaised) -> None:
        if isinstance(message, TurnRaised):
            raise message.error
        with self._dispatcher._turning:
            self._dispatcher._work()

    def on_stop(self) -> None:
        self._dispatcher._on_end(None)

    def on_failure(self, exception_type: Any, exception_value: Any, traceback: Any) -> None:
        self._dispatcher._on_end(exception_value)


def tell(actor: pykka.ActorRef[Any], message: object) -> None:
    """The application may have stopped any actor, with `ActorRegistry.stop_all()`."""
    with suppress(pykka.ActorDeadError):
        actor.tell(message)
