"""PollingLoop: runs all its children, round after round, whether they succeed or fail.

Rounds never overlap. The ticks that pass during a round, or while no runtime is up, become one
prompt round and are counted as missed, unless `catch_up` serves each. Triggers and backfills take
turns with the ticks. Stop takes effect between rounds, Abort at once. Variables carry from round to
round, except from a backfill's, and a failed child leaves its `into` as it was. If its task breaks
a polling rule, it runs nothing and ends INVALIDATED.
"""

from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from taskloom.actors.context import ParentScope
from taskloom.actors.messages import Do, Message, RunRounds, Stop
from taskloom.actors.variables import UNSERVED, Variables
from taskloom.actors.walk.handler import Frame
from taskloom.actors.walk.walker import Walker
from taskloom.events import plans
from taskloom.events.effects import Effects, with_notes
from taskloom.events.errors import BadValue
from taskloom.events.events import (
    ClockSet,
    Event,
    PollingStarted,
    RoundEnded,
    RoundsRequested,
    RoundStarted,
    StopRequested,
    TickAwaited,
    TicksMissed,
)
from taskloom.events.ids import iteration_id
from taskloom.events.instants import Instant, shifted
from taskloom.events.ticks import Cron, Interval, Request, Requests, RoundCause, Tick
from taskloom.events.types import Error, Kind, Status
from taskloom.events.values import Value


class Unserved(Struct, omit_defaults=True):
    """It travels with the variables, to the poller that takes over."""

    tick: Instant | None = None
    requests: Requests = ()
    succeeded_at: Instant = 0
    cron: Cron | None = None  # that `tick` is of


class PollingLoop(Walker):
    kind = Kind.POLLING_LOOP
    first_event: PollingStarted
    failure_clears_into = False

    def __init__(self, id: str, scope: ParentScope, node: plans.Polling) -> None:
        super().__init__(id, scope)
        self._node = node
        self._retention_group = scope.retention_group
        self._own_run = scope.run  # in a round, `run` has that round's tick and trace
        self.variables = Variables({}, scope.variables, hands_back=True)
        self.cause: RoundCause = "schedule"  # of the latest round
        self._rounds = 0
        self._tick: Instant | None = None
        self._requests: Requests = ()
        self._stopping = False
        self._error: Error | None = None  # of the latest round but a backfill's
        self._succeeded_at: Instant = 0
        self._left: Effects = ()  # of a round that is aborted, in whose turn the loop ends

    def handle(self, message: Message) -> None:
        match message:
            case Do() if self._tick is None:
                self._start(message)
            case Stop() if not self._stopping:
                self.record(StopRequested())
            case RunRounds(request) if self._tick is not None and not self.halted:
                for each in self._on_ticks([request], self._tick):
                    self.record(RoundsRequested(requests=with_request(self._requests, each)))
            case _:
                super().handle(message)

    def proceed(self) -> None:
        if self.progress.frames:
            return
        if self.halted or self._stopping:
            cron = Cron(self._node.cron, self._node.tz) if self._node.cron else None
            unserved = Unserved(self._tick, self._requests, self._succeeded_at, cron)
            status = Status.ABORTED if self.halted else Status.STOPPED
            self.finish(status, writes=_with(self.variables.own, unserved), effects=self._left)
        elif started := self._next_round():
            round_id = iteration_id(self.id, started.number)
            started.trace = self.context.mark_start(round_id, self._own_run, is_round=True)
            self.record(started)
            self.walk(self.progress.frames[str(self._rounds)])

    def iteration_ended(self, frame: Frame) -> None:
        error = frame.error and with_notes(frame.error.brief(), frame.effects)
        self._left = tuple(frame.effects) if self.halted else ()
        self.record(RoundEnded(number=self._rounds, status=frame.status_with(error), error=error))
        awaited = TickAwaited(number=self._rounds, writes=self.variables.own, cause=self.cause)
        awaited.error = self._error if self.cause == "backfill" else error
        if awaited.error or self.cause == "backfill":
            awaited.succeeded_at = self._succeeded_at
        self._await(awaited, self._tick, self._requests)

    def retention_group(self) -> str:
        return iteration_id(self.id, self._rounds)

    def parent_id(self) -> str:
        return self.retention_group()

    def apply(self, event: Event, at: Instant) -> None:
        match event:
            case TickAwaited():
                self._rounds, self.cause, self._error = event.number, event.cause, event.error
                self._tick = event.due if event.tick is None else event.tick
                self._requests, self._succeeded_at = event.requests, event.last_success(at)
                self.variables.own = dict(event.writes)
            case RoundStarted():
                self._enter_round(event, at)
            case RoundEnded():
                del self.progress.frames[str(event.number)]
            case TicksMissed():
                self._tick = event.due
            case RoundsRequested():
                self._requests = event.requests
            case ClockSet() if self.first_event.every:  # cron follows the wall
                self._tick = shifted(self._tick, event.by)
            case StopRequested():
                self._stopping = True
        super().apply(event, at)

    def _start(self, do: Do) -> None:
        started = PollingStarted(parent=do.reply_to, retention_group=self._retention_group)
        problems = self._node.problems
        try:
            if self._node.every:
                started.every = self.variables.span(self._node.every, "every", positive=True)
        except BadValue as error:
            problems = (str(error),)
        self.record(started)
        if problems:
            reason = Error.of("DefinitionError", "\n".join(problems))
            self.finish(Status.INVALIDATED, error=reason, writes=do.carried)
            return
        writes, unserved = _without(do.carried)
        first = self._first_tick(unserved)
        awaited = TickAwaited(number=0, writes=writes, succeeded_at=unserved.succeeded_at)
        self._await(awaited, first, self._on_ticks(unserved.requests, first))
        if do.stopping:
            self.record(StopRequested())

    def _first_tick(self, unserved: Unserved) -> Instant:
        now, every, inherited = self.context.now, self.first_event.every, unserved.tick
        if inherited is None or (every and not self._node.catch_up):
            return self._ticks().first(now)
        if every:
            return min(inherited, now + every)
        if unserved.cron == self._ticks():  # no tick comes again if the clock has gone back
            return inherited
        return self._ticks().first(min(inherited - 1, now))

    def _await(self, awaited: TickAwaited, tick: Instant | None, requests: Requests) -> None:
        awaited.due, awaited.requests = tick, requests
        if requests:
            awaited.due, awaited.tick = self.context.now, tick
        self.record(awaited)

    def _next_round(self) -> RoundStarted | None:
        now, ticks, reach = self.context.now, self._ticks(), self._node.catch_up
        assert self._tick is not None
        if reach and self._tick < now - reach:
            within_reach = ticks.after(self._tick, now - reach - 1)
            self.record(TicksMissed(missed=within_reach.missed + 1, due=within_reach.tick))
        started = RoundStarted(self._rounds + 1, self._tick, requests=self._requests)
        has_turn = self._tick > now or (self._rounds and self.cause == "schedule")
        if self._requests and has_turn:
            first, others = self._requests[0], self._requests[1:]
            started.tick, started.cause, started.requests = first.start, "trigger", others
            if first.end is not None:
                rest = replace(first, start=ticks.after(first.start, first.start).tick)
                started.cause = "backfill"
                started.requests = self._on_ticks([rest], self._tick) + others
        elif self._tick <= now:
            upcoming = ticks.after(self._tick, self._tick if reach else now)
            started.next_tick, started.missed, started.tick = upcoming
        else:
            return None
        return started

    def _enter_round(self, started: RoundStarted, at: Instant) -> None:
        self._rounds, self._tick = started.number, started.next_tick
        self.cause, self._requests = started.cause, started.requests
        tick = Tick(at if started.tick is None else started.tick, self._node.tz)
        self.run = replace(self._own_run, tick=tick, trace=started.trace)
        variables = Variables({}, self.variables) if self.cause == "backfill" else self.variables
        self.progress.enter(started.number, self._node.body, variables)

    def _on_ticks(self, requests: Iterable[Request], known: Instant) -> Requests:
        """Each backfill from its first tick, if it has one. An interval's stay as they were."""
        found = []
        for each in requests:
            if each.end is not None and not (each.on_tick and self.first_event.every):
                each = Request(self._ticks().at_or_after(each.start, known), each.end, True)
            if each.end is None or each.start < each.end:
                found.append(each)
        return tuple(found)

    def _ticks(self) -> Interval | Cron:
        every = self.first_event.every
        return Interval(every) if every else Cron(self._node.cron, self._node.tz)


def with_request(requests: Requests, *more: Request) -> Requests:
    """Triggers go ahead of backfills."""
    return tuple(sorted((*requests, *more), key=lambda request: request.end is not None))


def leaving(carried: dict[str, Value], requests: Requests) -> dict[str, Value]:
    """The variables for the next poller, with these requests too."""
    if not requests:
        return carried
    writes, unserved = _without(carried)
    return _with(writes, replace(unserved, requests=with_request(unserved.requests, *requests)))


def _with(writes: dict[str, Value], unserved: Unserved) -> dict[str, Value]:
    return {**writes, UNSERVED: Value(msgspec.json.encode(unserved))}


def _without(carried: dict[str, Value]) -> tuple[dict[str, Value], Unserved]:
    writes = dict(carried)
    return writes, msgspec.json.decode(writes.pop(UNSERVED, b"{}"), type=Unserved)
