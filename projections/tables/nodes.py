"""The `waits`, `ended_nodes` and `past_attempts` tables: what is open, and what has been.

`waits` has a row for each open node and for each actor's own timer. It is also the runtime's list
of timers and its queues for workers, which is why a run that only waits needs no memory.
"""

import sqlite3
from collections.abc import Mapping
from typing import ClassVar

from msgspec import Struct

from taskloom.events import events
from taskloom.events.ids import iteration_of
from taskloom.events.instants import Instant
from taskloom.events.types import Error, Wait
from taskloom.projections.buffers import Appended, Buffer, Handler, Table
from taskloom.projections.tables.lifecycles import Lifecycles

# In place of a node's path
OWN_TIMER = ""
FAULT = "~"

# A faulty run cannot be woken, so its timers and its places in the queues are passed over.
SOUND = "run_id NOT IN (SELECT run_id FROM waits WHERE wait = 'fault')"

_BLOCKING = frozenset({Wait.CODE.value, Wait.CRASH.value})


class WaitRow(Struct, gc=False):
    actor: str
    path: str
    run_id: str
    seq: int
    name: str = ""
    kind: str = ""
    wait: str = ""
    detail: str = ""
    due: Instant | None = None
    child: str = ""
    attempts: int = 0
    started_at: Instant = 0  # zero while a step has yet to start
    attempt_at: Instant = 0
    choice: int = -1


class Nodes:
    SCHEMA: ClassVar = [
        """CREATE TABLE waits (
            actor TEXT, path TEXT, run_id TEXT, seq INT, name TEXT, kind TEXT, wait TEXT,
            detail TEXT, due INT, child TEXT, attempts INT, started_at INT, attempt_at INT,
            choice INT, PRIMARY KEY (actor, path)
        ) WITHOUT ROWID""",
        "CREATE INDEX waits_in_line ON waits (wait, detail, seq)",
        "CREATE INDEX waits_by_due ON waits (due, seq) WHERE due IS NOT NULL",
        """CREATE INDEX waits_that_block ON waits (run_id)
            WHERE wait = 'code' OR wait = 'crash' OR wait = 'fault'""",
        """CREATE TABLE ended_nodes (
            actor TEXT, part INT, seq INT, path TEXT, name TEXT, kind TEXT, status TEXT,
            attempts INT, started_at INT, ended_at INT, error TEXT, traceback TEXT, child TEXT,
            choice INT, kept INT, PRIMARY KEY (actor, part, seq)
        ) WITHOUT ROWID""",
        """CREATE TABLE past_attempts (
            actor TEXT, part INT, seq INT, path TEXT, name TEXT, attempt INT, outcome TEXT,
            started_at INT, ended_at INT, error TEXT, traceback TEXT, PRIMARY KEY (actor, part, seq)
        ) WITHOUT ROWID""",
    ]

    def __init__(self, connection: sqlite3.Connection, lifecycles: Lifecycles) -> None:
        self.waits: Table[tuple[str, str], WaitRow] = Table(
            connection, "waits", WaitRow, "actor, path"
        )
        self._ended = Appended(connection, "ended_nodes")
        self._attempts = Appended(connection, "past_attempts")
        self.buffers: list[Buffer] = [self.waits, self._ended, self._attempts]
        self._lifecycles = lifecycles

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {
            events.NodeStarted: self._node_started,
            events.StepStarted: self._step_started,
            events.StepHeld: self._step_held,
            events.AttemptFailed: self._attempt_failed,
            events.AttemptInterrupted: self._attempt_interrupted,
            events.BranchChosen: self._branch_chosen,
            events.NodeEnded: self._node_ended,
            events.NodeSkipped: self._node_skipped,
            events.RunCreated: self._run_created,
            events.Checkpoint: self._timer_set,
            events.TimerSet: self._timer_set,
            events.RunBegan: self._timer_cleared,
            events.RoundStarted: self._timer_cleared,
            events.Ended: self._actor_ended,
            events.ClockSet: self._clock_set,
            events.FaultFound: self._fault_found,
            events.FaultCleared: lambda actor, *_: self.waits.discard((actor, FAULT)),
        }

    # Nodes

    def _node_started(self, actor: str, seq: int, at: Instant, event: events.NodeStarted) -> None:
        row = self._wait(actor, seq, event, str(event.wait))
        row.started_at, row.child = at, event.actor or ""

    def _step_started(self, actor: str, seq: int, at: Instant, event: events.StepStarted) -> None:
        row = self._wait(actor, seq, event, "step")
        row.attempts, row.attempt_at, row.started_at = event.attempt, at, row.started_at or at

    def _step_held(self, actor: str, seq: int, at: Instant, event: events.StepHeld) -> None:
        row = self._wait(actor, seq, event, str(event.wait))
        row.detail = event.detail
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
        if row.wait in _BLOCKING:
            self._lifecycles.amend(row.run_id, blocks=-1)
        row.wait, row.detail, row.due = wait, "", event.due
        return row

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
        row.wait = "retry"
        where = actor, iteration_of(path), seq, path, row.name
        self._attempts.add(
            (*where, row.attempts, outcome, row.attempt_at, at, str(error), error.traceback)
        )
        return row

    def _branch_chosen(self, actor: str, seq: int, at: Instant, event: events.BranchChosen) -> None:
        row = self.waits.edit((actor, event.path))
        row.wait, row.due, row.choice = "nodes", None, int(event.choice)

    def _node_ended(self, actor: str, seq: int, at: Instant, event: events.NodeEnded) -> None:
        path, error = event.path, event.error
        row = self.waits[actor, path]
        self.waits.discard((actor, path))
        if row.wait in _BLOCKING:
            self._lifecycles.amend(row.run_id, blocks=-1)
        self._ended.add(
            (
                actor,
                iteration_of(path),
                row.seq,
                path,
                row.name,
                row.kind,
                str(event.status),
                row.attempts,
                row.started_at,
                at,
                str(error) if error else "",
                error.traceback if error else "",
                row.child,
                row.choice,
                int(event.kept),
            )
        )

    def _node_skipped(self, actor: str, seq: int, at: Instant, event: events.NodeSkipped) -> None:
        where = actor, iteration_of(event.path), seq, event.path, event.name, event.kind
        self._ended.add((*where, "SKIPPED", 0, 0, 0, "", "", "", -1, 0))

    # The actors' own timers

    def _run_created(self, actor: str, seq: int, at: Instant, event: events.RunCreated) -> None:
        if event.follows:
            row = WaitRow(actor, OWN_TIMER, actor, seq, wait="actor", child=event.follows)
            self.waits.add((actor, OWN_TIMER), row)
        elif event.due is not None:
            row = WaitRow(
                actor, OWN_TIMER, actor, seq, kind="task_run", wait="timer", due=event.due
            )
            self.waits.add((actor, OWN_TIMER), row)

    def _timer_set(
        self, actor: str, seq: int, at: Instant, event: events.TimerSet | events.Checkpoint
    ) -> None:
        if event.due is None:
            self.waits.discard((actor, OWN_TIMER))
        else:
            owner = self._lifecycles.table[actor]
            row = WaitRow(
                actor, OWN_TIMER, owner.run_id, seq, "", owner.kind, "timer", "", event.due
            )
            self.waits.put((actor, OWN_TIMER), row)

    def _timer_cleared(self, actor: str, seq: int, at: Instant, event: events.Event) -> None:
        if self._lifecycles.table[actor].timed:
            self.waits.discard((actor, OWN_TIMER))

    def _actor_ended(self, actor: str, seq: int, at: Instant, event: events.Ended) -> None:
        self._timer_cleared(actor, seq, at, event)
        if self._lifecycles.table[actor].faulty:
            self.waits.discard((actor, FAULT))

    def _clock_set(self, actor: str, seq: int, at: Instant, event: events.ClockSet) -> None:
        on_wall = "path = '' AND (SELECT on_wall FROM lifecycles WHERE id = waits.actor)"
        self._lifecycles.table.flush()
        self.waits.update(f"due = due + ? WHERE due IS NOT NULL AND NOT ({on_wall})", event.by)

    def _fault_found(self, actor: str, seq: int, at: Instant, event: events.FaultFound) -> None:
        row = WaitRow(actor, FAULT, actor, seq, wait="fault", detail=str(event.error))
        self.waits.put((actor, FAULT), row)
