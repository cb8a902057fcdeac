"""SubtaskLoop: walks its nodes pass after pass, `delay` apart.

The plain form ends with the first pass that succeeds. With `times` or `until`, a failed pass ends
it; otherwise it goes on for that many passes, or until the condition holds. Every form runs out
after `max_loops` passes, with no wait after the last, or at `max_time`, which aborts a pass under
way. What it writes goes back to its parent when it ends, however it ends.
"""

from msgspec.structs import replace

from taskloom.actors.context import ParentScope
from taskloom.actors.messages import Do, Message
from taskloom.actors.reads import StaleResult
from taskloom.actors.variables import Variables
from taskloom.actors.walk.handler import Frame
from taskloom.actors.walk.loop_restarts import take_up_loop
from taskloom.actors.walk.nodes.repeat import set_limits
from taskloom.actors.walk.restart_state import with_new_keys
from taskloom.actors.walk.walker import Walker
from taskloom.events import plans
from taskloom.events.effects import Effects
from taskloom.events.errors import BadValue
from taskloom.events.events import (
    ClockSet,
    Event,
    LoopStarted,
    PassEnded,
    PassStarted,
)
from taskloom.events.instants import Instant, shifted
from taskloom.events.types import Error, Kind, Status
from taskloom.events.values import NULL, Value


class SubtaskLoop(Walker):
    kind = Kind.SUBTASK_LOOP
    first_event: LoopStarted

    def __init__(self, id: str, scope: ParentScope, node: plans.SubTask) -> None:
        super().__init__(id, scope)
        self._node = node
        self._retention_group = scope.retention_group
        self._until_passed = not (node.times or node.until)
        self.variables = Variables({}, scope.variables, hands_back=True)
        self._number = 0
        self._frame: Frame | None = None  # of the latest pass
        self._rested_at: Instant | None = None  # when that pass ended
        self._has_effects = False  # which the events of its passes hold

    def handle(self, message: Message) -> None:
        if isinstance(message, Do) and self._frame is None:
            self._start(message)
        else:
            super().handle(message)

    def proceed(self) -> None:
        now, deadline = self.context.now, self.first_event.deadline
        out_of_time = deadline is not None and now >= deadline
        if out_of_time and self._rested_at is None:
            self.halt("max_time")
            if self._rested_at is None:
                self.set_timer(None)
        while self._rested_at is not None and not self._conclude(out_of_time=out_of_time):
            try:
                delay = self.variables.span(self._node.delay, "delay") if self._node.delay else 0
            except BadValue as error:
                self._exit("failed", Error.of("BadValue", str(error)))
                return
            due = max(now, self._rested_at + delay) if delay else now
            if due > now or self.context.busy:
                self.set_timer(min(due, deadline or due))
                return
            self._begin_pass(self._number + 1, self.variables.own)

    def iteration_ended(self, frame: Frame) -> None:
        status = frame.status_with(frame.error)
        self.record(PassEnded(number=self._number, status=status, effects=tuple(frame.effects)))

    def has_more_to_begin(self) -> bool:
        return not self.halted and self._number != self.first_event.last

    def apply(self, event: Event, at: Instant) -> None:
        match event:
            case PassStarted():
                self._number, self._rested_at = event.number, None
                self._has_effects = event.after_effects
                self.variables.own = dict(event.writes)
                self._frame = self.progress.enter(event.number, self._node.body, self.variables)
            case ClockSet(by=by):
                deadline = shifted(self.first_event.deadline, by)
                self.first_event = replace(self.first_event, deadline=deadline)
                self._rested_at = shifted(self._rested_at, by)
            case PassEnded():
                self._rested_at = at
                self._has_effects |= bool(event.effects)
                del self.progress.frames[str(event.number)]
        super().apply(event, at)

    def _start(self, do: Do) -> None:
        started = LoopStarted(parent=do.reply_to, retention_group=self._retention_group)
        redo = do.redo
        try:
            writes, reached = take_up_loop(self, self._node, redo, started) if redo else ({}, 1)
            if redo and redo.new_keys:
                started.key_prefix, started.kept = None, with_new_keys(started.kept)
            set_limits(started, self._node, self.variables, self.context.now, reached)
        except (BadValue, StaleResult) as refusal:
            self.record(started)
            self._exit("failed", self.error_for(refusal))
            return
        self.record(started)
        if started.last is not None and started.last < started.first:
            self._exit("passed")
        else:
            self._begin_pass(started.first, writes)

    def _begin_pass(self, number: int, writes: dict[str, Value]) -> None:
        started = PassStarted(number=number, writes=writes, due=self.first_event.deadline)
        started.after_effects = self._has_effects
        self.record(started)
        self.walk(self.progress.frames[str(number)])

    def _conclude(self, *, out_of_time: bool) -> bool:
        """Between passes: exits if there is a reason to."""
        assert self._frame is not None
        error, was_last = self._frame.error, self._number == self.first_event.last
        done = self._frame.choice if self._node.until else self._until_passed or was_last
        if self.is_aborted:
            self.finish(Status.ABORTED, writes=self.variables.own, effects=self._effects())
        elif self.halted:
            self._run_out("max_time", error)
        elif done and not error:
            self._exit("passed")
        elif error and (error.is_stale or not self._until_passed):
            self._exit("failed", error)
        elif was_last or out_of_time:
            self._run_out("max_loops" if was_last else "max_time", error)
        return self.ended is not None

    def _run_out(self, limit: str, last_error: Error | None) -> None:
        cause = f", which failed with {last_error}" if last_error else ""
        self._exit(limit, Error.of("LoopRanOut", f"reached {limit} at pass {self._number}{cause}"))

    def _exit(self, exit: str, error: Error | None = None) -> None:
        value = self._frame.value if self._frame and not error else None
        status = Status.FAILED if error else Status.SUCCEEDED
        self.finish(status, value or NULL, error, self.variables.own, exit, self._effects())

    def _effects(self) -> Effects:
        history = self.context.history(self.id, whole=True) if self._has_effects else ()
        ends = (event for _, event in history if isinstance(event, PassEnded))
        return tuple(effect for ended in ends for effect in ended.effects)
