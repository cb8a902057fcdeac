"""PollingLoop: runs all its children, round after round, whether they succeed or fail.

Rounds never overlap: the ticks that pass during a round, or while no runtime is up, become one
prompt round and are counted as missed. Stop takes effect between rounds, Abort at once. Variables
carry from round to round, and a failed child leaves its `into` as it was. If its task breaks a
polling rule, it runs nothing and ends INVALIDATED.
"""

from taskloom.actors.context import ParentScope
from taskloom.actors.messages import Do, Message, Stop
from taskloom.actors.variables import Variables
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
    RoundStarted,
    StopRequested,
    TickAwaited,
)
from taskloom.events.ids import iteration_id
from taskloom.events.instants import Instant, shifted
from taskloom.events.ticks import Cron, Interval, Ticks
from taskloom.events.types import Error, Kind, Status


class PollingLoop(Walker):
    kind = Kind.POLLING_LOOP
    first_event: PollingStarted
    failure_clears_into = False

    def __init__(self, id: str, scope: ParentScope, node: plans.Polling) -> None:
        super().__init__(id, scope)
        self._node = node
        self._retention_group = scope.retention_group
        self.variables = Variables({}, scope.variables, hands_back=True)
        self._rounds = 0
        self._tick: Instant | None = None
        self._stopping = False
        self._left: Effects = ()  # of a round that is aborted, in whose turn the loop ends

    def handle(self, message: Message) -> None:
        match message:
            case Do() if self._tick is None:
                self._start(message)
            case Stop() if not self._stopping:
                self.record(StopRequested())
            case _:
                super().handle(message)

    def proceed(self) -> None:
        assert self._tick is not None
        if self.progress.frames:
            return
        if self.halted or self._stopping:
            status = Status.ABORTED if self.halted else Status.STOPPED
            self.finish(status, writes=self.variables.own, effects=self._left)
        elif self._tick <= self.context.now:
            tick, missed = self._ticks().after(self._tick, self.context.now)
            self.record(RoundStarted(number=self._rounds + 1, next_tick=tick, missed=missed))
            self.walk(self.progress.frames[str(self._rounds)])

    def iteration_ended(self, frame: Frame) -> None:
        error = frame.error and with_notes(frame.error.brief(), frame.effects)
        self._left = tuple(frame.effects) if self.halted else ()
        self.record(RoundEnded(number=self._rounds, status=frame.status_with(error), error=error))
        self.record(
            TickAwaited(number=self._rounds, writes=self.variables.own, due=self._tick, error=error)
        )

    def retention_group(self) -> str:
        return iteration_id(self.id, self._rounds)

    def parent_id(self) -> str:
        return self.retention_group()

    def apply(self, event: Event, at: Instant) -> None:
        match event:
            case TickAwaited():
                self._rounds, self._tick = event.number, event.due
                self.variables.own = dict(event.writes)
            case RoundStarted():
                self._rounds, self._tick = event.number, event.next_tick
                self.progress.enter(event.number, self._node.body, self.variables)
            case RoundEnded():
                del self.progress.frames[str(event.number)]
            case ClockSet() if self.first_event.every:  # cron follows the wall
                self._tick = shifted(self._tick, event.by)
            case StopRequested():
                self._stopping = True
        super().apply(event, at)

    def _start(self, do: Do) -> None:
        started, problems = (
            PollingStarted(parent=do.reply_to, retention_group=self._retention_group),
            self._node.problems,
        )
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
        first = self._ticks().first(self.context.now)
        self.record(TickAwaited(number=0, writes=do.carried, due=first))
        if do.stopping:
            self.record(StopRequested())

    def _ticks(self) -> Ticks:
        every = self.first_event.every
        return Interval(every) if every else Cron(self._node.cron, self._node.tz)
