"""TaskRun: one execution of a task.

It begins on Do: at once, at its due time, or when the polling run that it replaces has ended; and
then once it has its task's limits. It walks its nodes once. It fails if a failure in it counts, or
at its timeout; otherwise it succeeds, or takes on the status of its polling loop. It keeps the
signals for itself and its loops and batches, and knows who has paused it. A run that replaces a
paused poller begins paused.
"""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from taskloom.actors.actor import ABORTED, Actor
from taskloom.actors.messages import (
    Abort,
    Claim,
    Deadlocked,
    Do,
    Message,
    Offer,
    Pause,
    PutOff,
    Recover,
    Report,
    Resume,
    RunRounds,
    Signal,
    Stop,
    Success,
)
from taskloom.actors.polling_loop import leaving, with_request
from taskloom.actors.variables import Variables
from taskloom.actors.walk.handler import Frame, timed_out
from taskloom.actors.walk.limits import allowances, deadlock, wait_to_begin
from taskloom.actors.walk.signals import Signals
from taskloom.actors.walk.walker import Walker
from taskloom.events import plan_queries
from taskloom.events.effects import Effect, troubles, with_notes
from taskloom.events.errors import BadValue
from taskloom.events.events import (
    ActorHeld,
    ClockSet,
    Ended,
    Event,
    NodeEnded,
    NodeEvent,
    RoundsRequested,
    RunBegan,
    RunCreated,
    RunJoined,
    RunPaused,
    RunPutOff,
    RunResumed,
    SignalReceived,
    SignalTaken,
    StopRequested,
)
from taskloom.events.instants import Instant, shifted
from taskloom.events.plans import Plan, Polling
from taskloom.events.ticks import Requests
from taskloom.events.types import Address, Kind, Status, Wait
from taskloom.events.values import NULL, Value

_QUIET = frozenset({Pause, Resume, Signal, Offer, RunRounds})


class TaskRun(Walker):
    kind = Kind.TASK_RUN

    def __init__(self, id: str, created: RunCreated, plans: Callable[[str], Plan]) -> None:
        super().__init__(id, created)
        self.plan = created.plan
        self._plans = plans
        self.variables = Variables(dict(created.inputs))
        self.began = False
        self.stopping = False
        self.paused_by: list[str] = []
        self.signals = Signals()
        self._joined: list[Address] = []
        self._carried: dict[str, Value] = {}  # a poller's variables, on their way to the next one
        self._requests: Requests = ()  # those that came before it polled
        self._polling_status: Status | None = None

    def receive(self, message: Message) -> None:
        if self.began and type(message) is Success:  # the usual message, which is only the walk's
            super().handle(message)
        else:
            self.handle(message)
        # These may come ahead of the run's Do or its timer, and must not set it going. Nor
        # may its timeout come between an Offer and the node that gets the signal.
        if not self.ended and (self.held or type(message) not in _QUIET):
            self.proceed()

    def handle(self, message: Message) -> None:
        match message:
            case Do(reply_to):
                if reply_to and reply_to not in self.waiters():
                    self.record(RunJoined(by=reply_to))
                self._relieve_predecessor()
            case Signal(name, value, key, match, returned):
                if key not in self.signals.keys:
                    self.record(SignalReceived(name, value, key, match, returned))
                    self._offer_later(name, match)
            case Claim(name, match):
                self._offer_later(name, match)
            case Offer():
                self._give(message)
            case Report(path="") if not self.began:
                if self.context.was_paused(message.sender) and self.id not in self.paused_by:
                    self.record(RunPaused(by=self.id))
                self._begin(carried=message.writes)
            case Abort("", "abort") if self._is_cleaning_up():
                pass
            case Recover() | Abort():
                super().handle(message)
                self._relieve_predecessor()
                if message == Abort() and self.paused_by and self._plans(self.plan).cleans_up:
                    self._lift_pauses()
            case PutOff(due, inputs, meaning):
                self.record(RunPutOff(due=due, inputs=inputs, meaning=meaning))
            case Deadlocked("", cycle):
                self.finish(Status.FAILED, error=deadlock(cycle))
            case Stop() if not self.stopping:
                self.record(StopRequested())
                if self.progress.open and self._is_polling():
                    self.broadcast(message)
            case RunRounds(request):
                if self.progress.open and self._is_polling():
                    self.broadcast(message)
                elif not (self.halted or self._polling_status or self._is_cleaning_up()):
                    self.record(RoundsRequested(requests=with_request(self._requests, request)))
            case Pause(by):
                if by not in self.paused_by:
                    self.record(RunPaused(by=by))
                    self.broadcast(message)
            case Resume(by, reached):
                if self.id not in reached:
                    reached.add(self.id)
                    self._resume(by)
                    super().handle(message)
            case _:
                super().handle(message)

    def proceed(self) -> None:
        if self.held:
            self._begin(self.held.carried)
        elif self.began or self.run.follows:
            if self.timer is not None and self.timer <= self.context.now:
                self.set_timer(None)
                if not self._is_cleaning_up():
                    self.halt("timeout")
        elif (
            self.halted or self.stopping or self.run.due is None or self.run.due <= self.context.now
        ):
            self._begin(carried={})

    def iteration_ended(self, frame: Frame) -> None:
        status, value, error = frame.status_with(frame.error), frame.value or NULL, frame.error
        if self.halted == "timeout":
            status, value, error = Status.FAILED, NULL, timed_out("run")
        elif self._polling_status is Status.INVALIDATED or status is Status.SUCCEEDED:
            status = self._polling_status or status
        left = (
            troubles([*frame.effects, *self._skipped(frame)])
            if frame.effects or self.halted
            else ()
        )
        if left and (error or self.halted):
            error = with_notes(error or ABORTED, left)
        carried = leaving(self._carried, () if self._polling_status else self._requests)
        self.finish(status, value, error, carried, effects=left)

    def waiters(self) -> list[Address]:
        return super().waiters() + self._joined

    def instruct(self, do: Do) -> Do:
        return replace(do, carried=leaving(self._carried, self._requests), stopping=self.stopping)

    def give_back(self, signal: Signal) -> None:
        """At once, since the run may end before a message would reach it."""
        self.handle(signal)

    def apply(self, event: Event, at: Instant) -> None:
        match event:
            case NodeEvent():
                if type(event) is NodeEnded and self._is_polling():
                    self._polling_status, self._carried = event.status, event.writes
                self.progress.apply(self, event)
                return
            case RunBegan():
                self.began, self.held, self._carried = True, None, event.carried
                self.plan = event.plan or self.plan
                if event.carried:
                    self.variables.take(event.carried)
                self.progress.enter(
                    0, self._plans(self.plan).nodes, self.variables, self.run.effects
                )
                return
            case RunCreated() | Ended():  # which every run has, so they come early
                Actor.apply(self, event, at)
                return
            case ClockSet() if self.run.delayed:
                self.run = replace(self.run, due=shifted(self.run.due, event.by))
            case RunPutOff():
                self.run = replace(
                    self.run, due=event.due, inputs=event.inputs, meaning=event.meaning
                )
                self.held = None
                self.variables = Variables(dict(event.inputs))
            case RoundsRequested():
                self._requests = event.requests
            case RunJoined():
                self._joined.append(event.by)
            case StopRequested():
                self.stopping = True
            case RunPaused():
                self.paused_by.append(event.by)
            case RunResumed():
                self.paused_by.remove(event.by)
            case SignalReceived():
                self.signals.add(event)
            case SignalTaken():
                self.signals.remove(event)
        super().apply(event, at)

    def _begin(self, carried: dict[str, Value]) -> None:
        if self.halted or self.stopping:
            status = Status.ABORTED if self.halted else Status.STOPPED
            self.finish(status, writes=leaving(carried, self._requests))
            return
        began = RunBegan(carried=carried, plan=self._newer_plan())
        plan = self._plans(began.plan or self.plan)
        try:
            began.limits = allowances(plan.limits, self.variables) if plan.limits else ()
            timeout = plan.timeout and self.variables.span(plan.timeout, "timeout", positive=True)
        except BadValue as refusal:
            self.finish(Status.FAILED, error=self.error_for(refusal))
            return
        if began.limits and self._has_to_wait(began):
            return
        self.record(began)
        if timeout:
            self.set_timer(self.context.now + timeout)
        self.walk(self.progress.frames["0"])

    def _has_to_wait(self, began: RunBegan) -> bool:
        wait = wait_to_begin(self.context, Address(self.id), self.id, began.limits)
        if wait:
            held = ActorHeld(wait, began.limits if wait is Wait.LIMIT else (), began.carried)
            if held != self.held:
                self.record(held)
        return wait is not None

    def _newer_plan(self) -> str | None:
        """A run that was scheduled begins on the newest plan, if that can stand in for its own."""
        if self.run.due is None or self.run.restart_of:
            return None
        digest = self.context.newest_plan(self.run.task)
        if digest is None or digest == self.plan:
            return None
        old, new = self._plans(self.plan), self._plans(digest)
        fits = (old.polling is None) == (new.polling is None) and old.release == new.release
        fits = fits and plan_queries.takes_same(old, new)
        return digest if fits and not (new.polling and new.polling.problems) else None

    def _offer_later(self, name: str, match: str) -> None:
        """Once all else has settled, so that no signal goes to a node that is about to be aborted.

        Of the signals that are waited for by then, the one that came first goes first.
        """
        if self.began and (first := self.signals.first(name, match)):
            self.context.defer(first.arrival, self.id, Offer(name, match, first.arrival))

    def _give(self, offer: Offer) -> None:
        name, match = offer.name, offer.match
        first = self.signals.first(name, match)
        if first is None or first.arrival != offer.arrival:
            self._offer_later(name, match)
        elif waiter := self.context.waiting_for_signal(self.id, name, match):
            self.record(SignalTaken(name=name, match=match))
            self.context.send(waiter.actor, Success(path=waiter.path, data=first.signal.value))

    def _skipped(self, frame: Frame) -> Iterator[Effect]:
        """What an abort with force would otherwise leave unsaid."""
        if self.halted == "force":
            if frame.error:
                yield Effect("", trouble=f"it had failed with {replace(frame.error, notes=())}")
            left = (effect.name for effect in frame.effects if effect.can_be_undone)
            yield from (Effect(name, trouble=f"{name!r} was not undone") for name in left)

    def _is_cleaning_up(self) -> bool:
        return self.began and self.progress.frames["0"].work_is_over

    def _lift_pauses(self) -> None:
        """An aborted run is to end, and its clean-up has steps to run first."""
        for by in () if self.ended else list(self.paused_by):
            self.handle(Resume(by))

    def _resume(self, by: str) -> None:
        if by in self.paused_by:
            self.record(RunResumed(by=by))
        if self.run.follows and not (self.began or self.held):  # whose round may be paused
            self.context.send(self.run.follows, Resume(self.run.follows))

    def _relieve_predecessor(self) -> None:
        if self.run.follows and not (self.began or self.held):
            abort = Abort(cause="force") if self.halted == "force" else Abort()
            self.context.send(self.run.follows, abort if self.halted else Stop())
            self.context.send(self.run.follows, Do(Address(self.id)))

    def _is_polling(self) -> bool:
        return type(self.progress.frames["0"].node) is Polling
