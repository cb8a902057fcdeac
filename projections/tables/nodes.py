"""What nodes and actors wait for, and the `ended_nodes` and `past_attempts` tables."""

import sqlite3
from collections.abc import Mapping
from typing import ClassVar

from taskloom.events import events
from taskloom.events.ids import iteration_of, signal_queue
from taskloom.events.instants import Instant
from taskloom.events.limits import Allowance
from taskloom.events.types import Address, Error, Kind, Wait
from taskloom.projections.buffers import Appended, Buffer, Handler
from taskloom.projections.tables.lifecycles import Lifecycle, Lifecycles
from taskloom.projections.tables.limits import Limits
from taskloom.projections.tables.lines import Lines
from taskloom.projections.tables.waits import FAULT, OWN_TIMER, WaitRow, Waits

DEBOUNCED = "debounced"  # the `detail` of a timer that another start would put off

_BLOCKING = frozenset({Wait.CODE.value, Wait.CRASH.value})
_SUCCEEDED_STEP = "?, ?, ?, ?, ?, ?, ?, ?, 'step', 'SUCCEEDED', '', '', '', -1, 0"


class Nodes:
    SCHEMA: ClassVar = [
        *Waits.SCHEMA,
        """CREATE TABLE ended_nodes (
            actor TEXT, part INT, seq INT, path TEXT, name TEXT, attempts INT, started_at INT,
            ended_at INT, kind TEXT, status TEXT, error TEXT, traceback TEXT, child TEXT,
            choice INT, kept INT, PRIMARY KEY (actor, part, seq)
        ) WITHOUT ROWID""",
        """CREATE TABLE past_attempts (
            actor TEXT, part INT, seq INT, path TEXT, name TEXT, attempt INT, outcome TEXT,
            started_at INT, ended_at INT, error TEXT, traceback TEXT, PRIMARY KEY (actor, part, seq)
        ) WITHOUT ROWID""",
    ]

    def __init__(
        self, connection: sqlite3.Connection, lifecycles: Lifecycles, limits: Limits, lines: Lines
    ) -> None:
        self.waits = Waits(connection, lifecycles, limits, lines)
        self._limits, self._lines = limits, lines
        self._ended = Appended(connection, "ended_nodes", 15)
        self._steps = Appended(connection, "ended_nodes", _SUCCEEDED_STEP)
        self._attempts = Appended(connection, "past_attempts", 11)
        self.buffers: list[Buffer] = [self.waits, self._ended, self._steps, self._attempts]
        self._lifecycles = lifecycles

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {
            events.NodeStarted: self._node_started,
            events.StepStarted: self._step_started,
            events.StepHeld: self._step_held,
            events.AttemptFailed: self._attempt_failed,
            events.AttemptInterrupted: self._attempt_interrupted,
            events.BranchChosen: self._branch_chosen,
            events.DeadlinePassed: self._deadline_passed,
            events.NodeEnded: self._node_ended,
            events.NodeSkipped: self._node_skipped,
            events.RunCreated: self._run_created,
            events.Checkpoint: self._timer_set,
            events.TimerSet: self._timer_set,
            events.RunPutOff: self._timer_set,
            events.TicksMissed: self._timer_set,
            events.ActorHeld: self._actor_held,
            events.ItemStarted: self._item_started,
            events.RunJoined: self._run_joined,
            events.RunBegan: self._timer_cleared,
            events.RoundStarted: self._timer_cleared,
            events.Ended: self._actor_ended,
            events.ClockSet: self._clock_set,
            events.FaultFound: self._fault_found,
            events.FaultCleared: self._fault_cleared,
        }

    # Nodes

    def _node_started(self, actor: str, seq: int, at: Instant, event: events.NodeStarted) -> None:
        row = self._wait(actor, seq, event, str(event.wait))
        row.started_at = 0 if event.wait in (Wait.LIMIT, Wait.PAUSE) else row.started_at or at
        row.child = event.actor or ""
        if event.wait is Wait.SIGNAL:
            row.detail = signal_queue(row.run_id, row.name, event.match)
        if event.limits:
            self.waits.enter(row, seq, at, event.limits)

    def _step_started(self, actor: str, seq: int, at: Instant, event: events.StepStarted) -> None:
        row = self._wait(actor, seq, event, "step")
        row.attempts, row.since, row.started_at = event.attempt, at, row.started_at or at
        if event.limits:
            self.waits.enter(row, seq, at, event.limits)
        elif event.attempt > 1 and self._lifecycles.table[actor].rated:  # as format 1 has it
            self.waits.enter(row, seq, at, (Allowance("", actor),))

    def _step_held(self, actor: str, seq: int, at: Instant, event: events.StepHeld) -> None:
        wait, limits = event.wait, event.limits
        if wait is Wait.RATE:
            wait, limits = Wait.LIMIT, (Allowance("", actor),)
        row = self._wait(actor, seq, event, str(wait))
        row.detail = event.detail
        self.waits.enter(row, seq, at, limits)
        if row.wait in _BLOCKING:
            self._lifecycles.amend(row.run_id, blocks=1)

    def _wait(self, actor: str, seq: int, event: events.NodeWaits, wait: str) -> WaitRow:
        if event.name:
            run_id = self._lifecycles.table[actor].run_id
            row = WaitRow(
                actor, event.path, run_id, seq, event.name, event.kind, wait, "", event.due
            )
            self.waits.add((actor, event.path), row)
            return row
        row = self.waits.edit((actor, event.path))
        self._stop_waiting(row, seq)
        row.wait, row.due = wait, event.due
        return row

    def _stop_waiting(self, row: WaitRow, seq: int) -> None:
        self.waits.leave(row, seq)
        if row.wait in _BLOCKING:
            self._lifecycles.amend(row.run_id, blocks=-1)

    def _attempt_failed(
        self, actor: str, seq: int, at: Instant, event: events.AttemptFailed
    ) -> None:
        self._cut(actor, seq, at, event.path, "failed", event.error).due = event.due

    def _attempt_interrupted(
        self, actor: str, seq: int, at: Instant, event: events.AttemptInterrupted
    ) -> None:
        self._cut(actor, seq, at, event.path, "interrupted", Error("", event.reason)).due = None

    def _cut(
        self, actor: str, seq: int, at: Instant, path: str, outcome: str, error: Error
    ) -> WaitRow:
        row = self.waits.edit((actor, path))
        self.waits.leave(row, seq)
        row.wait = "retry"
        where = actor, iteration_of(path), seq, path, row.name
        self._attempts.add(
            (*where, row.attempts, outcome, row.since, at, str(error), error.traceback)
        )
        return row

    def _branch_chosen(self, actor: str, seq: int, at: Instant, event: events.BranchChosen) -> None:
        row = self.waits.edit((actor, event.path))
        self.waits.leave(row, seq)
        row.wait, row.due, row.choice = "nodes", None, int(event.choice)

    def _deadline_passed(self, actor: str, seq: int, at: Instant, event: events.NodeEvent) -> None:
        self.waits.edit((actor, event.path)).due = None

    def _node_ended(self, actor: str, seq: int, at: Instant, event: events.NodeEnded) -> None:
        path, error = event.path, event.error
        row = self.waits.pop((actor, path))
        if row.wait != "step" or row.limits:
            self._stop_waiting(row, seq)
        own = actor, iteration_of(path), row.seq, path, row.name, row.attempts, row.started_at, at
        if row.kind == "step" and event.status == "SUCCEEDED" and not event.kept:
            self._steps.add(own)
            return
        trouble = (str(error), error.traceback) if error else ("", "")
        how = row.kind, str(event.status), *trouble, row.child, row.choice, int(event.kept)
        self._ended.add(own + how)

    def _node_skipped(self, actor: str, seq: int, at: Instant, event: events.NodeSkipped) -> None:
        where = actor, iteration_of(event.path), seq, event.path, event.name
        self._ended.add((*where, 0, 0, 0, event.kind, "SKIPPED", "", "", "", -1, 0))

    # The actors' own timers

    def _run_created(self, actor: str, seq: int, at: Instant, event: events.RunCreated) -> None:
        if event.follows:
            row = WaitRow(actor, OWN_TIMER, actor, seq, wait="actor", child=event.follows)
            self.waits.add((actor, OWN_TIMER), row)
        elif event.due is not None:
            detail = DEBOUNCED if event.debounced else ""
            row = WaitRow(actor, OWN_TIMER, actor, seq, "", "task_run", "timer", detail, event.due)
            self.waits.add((actor, OWN_TIMER), row)

    def _timer_set(
        self,
        actor: str,
        seq: int,
        at: Instant,
        event: events.TimerSet | events.Checkpoint | events.RunPutOff | events.TicksMissed,
    ) -> None:
        owner = self._lifecycles.table[actor]
        if owner.kind == Kind.TASK_RUN and isinstance(event, events.TimerSet):  # its timeout
            self._lifecycles.table.edit(actor)
            owner.timed, owner.on_wall = 1, 0
        self._timer_cleared(actor, seq, at, event)
        if event.due is not None:
            if not owner.timed:
                self._lifecycles.table.edit(actor).timed = 1
            detail = DEBOUNCED if isinstance(event, events.RunPutOff) else ""
            row = WaitRow(
                actor, OWN_TIMER, owner.run_id, seq, "", owner.kind, "timer", detail, event.due
            )
            self.waits.put((actor, OWN_TIMER), row)

    def _actor_held(self, actor: str, seq: int, at: Instant, event: events.ActorHeld) -> None:
        """One that was held already keeps its place."""
        owner, earlier = self._lifecycles.table.edit(actor), self.waits.get((actor, OWN_TIMER))
        arrival = earlier.seq if earlier and earlier.wait in ("limit", "pause") else seq
        self._drop_own(owner, seq)
        owner.held = owner.timed = 1
        row = WaitRow(actor, OWN_TIMER, owner.run_id, arrival, "", owner.kind, str(event.wait))
        self.waits.put((actor, OWN_TIMER), row)
        self.waits.enter(row, seq, at, event.limits)

    def _timer_cleared(self, actor: str, seq: int, at: Instant, event: events.Event) -> None:
        if (owner := self._lifecycles.table[actor]).timed:
            self._drop_own(owner, seq)

    def _item_started(self, actor: str, seq: int, at: Instant, event: events.ItemStarted) -> None:
        owner = self._lifecycles.table[actor]
        if owner.held and (row := self.waits.get((actor, OWN_TIMER))) and row.wait == "limit":
            self._drop_own(owner, seq)
        if owner.rated and not event.kept:
            self._limits.count_start(actor, seq, at, (Allowance("", actor),))

    def _drop_own(self, owner: Lifecycle, seq: int) -> None:
        if owner.held and (row := self.waits.get((owner.id, OWN_TIMER))):
            self.waits.leave(row, seq)
        self.waits.discard((owner.id, OWN_TIMER))

    def _actor_ended(self, actor: str, seq: int, at: Instant, event: events.Ended) -> None:
        self._timer_cleared(actor, seq, at, event)
        if self._lifecycles.table[actor].faulty:
            self.waits.discard((actor, FAULT))

    def _run_joined(self, actor: str, seq: int, at: Instant, event: events.RunJoined) -> None:
        """The node that now waits for it may hold what it needs, so those waits are judged anew."""
        if self._lines.table.first("true"):
            for row in self.waits.held_up_inside(Address(actor)):
                self._lines.make_ready(row.detail)

    def _clock_set(self, actor: str, seq: int, at: Instant, event: events.ClockSet) -> None:
        on_wall = "path = '' AND (SELECT on_wall FROM lifecycles WHERE id = waits.actor)"
        self._lifecycles.table.flush()
        self.waits.update(f"due = due + ? WHERE due IS NOT NULL AND NOT ({on_wall})", event.by)

    def _fault_found(self, actor: str, seq: int, at: Instant, event: events.FaultFound) -> None:
        row = WaitRow(actor, FAULT, actor, seq, wait="fault", detail=str(event.error))
        self.waits.put((actor, FAULT), row)
        self.waits.set_aside(actor, seq)

    def _fault_cleared(self, actor: str, seq: int, at: Instant, event: events.FaultCleared) -> None:
        self.waits.discard((actor, FAULT))
        self.waits.put_back(actor, seq)
