"""The `lifecycles` table: a row for each actor and polling round."""

import sqlite3
from collections.abc import Mapping
from enum import StrEnum
from typing import ClassVar

import msgspec
from msgspec import Struct

from taskloom.events import events
from taskloom.events.ids import iteration_id, iteration_of
from taskloom.events.instants import SECOND, Instant
from taskloom.events.types import Address, Error, Kind, Status, fingerprint
from taskloom.projections.buffers import Buffer, Handler, Table

ROUND = "round"

# A shorter one that ended in some period began little before it, so only these need an index.
LONG = 60 * SECOND
IS_LONG = f"ended_at - listed_at > {LONG}"

_KINDS: dict[type[events.Opened], Kind] = {
    events.LoopStarted: Kind.SUBTASK_LOOP,
    events.PollingStarted: Kind.POLLING_LOOP,
    events.BatchStarted: Kind.RUN_TASKS,
}


class Listing(StrEnum):
    """Which lists a row is in. Loops and batches are in none."""

    ROOT = "root"  # a run started from outside
    TRIAL = "trial"  # the same, in design mode
    CHILD = "child"  # a child run or a round
    INNER = "inner"  # a run inside a round, which only a filter finds
    POLLING = "polling"


class Lifecycle(Struct, gc=False):
    id: str
    seq: int
    kind: str
    actor: str  # whose events it comes from: for a round, its polling loop
    run_id: str
    retention_group: str
    task: str
    release: str
    principal: str | None
    parent_id: str | None
    listing: str | None
    listed_at: Instant  # when it started or, until then, when it was created
    status: str
    phase: str  # its status, leaving pauses and blocks aside
    started_at: Instant | None
    ended_at: Instant | None = None
    plan: str = ""
    key: str | None = None
    fingerprint: str | None = None
    restart_of: str | None = None
    error: str | None = None
    exit: str | None = None
    timed: int = 1  # whether it may have a timer of its own
    pauses: int = 0
    paused_by: str = ""  # the ids of the runs whose pauses those are, with spaces between
    blocks: int = 0
    faulty: int = 0
    stopping: int = 0
    on_wall: int = 0  # its own timer is for a time of day, and not for a duration
    priority: int = 0
    holds: str = ""  # a run's allowances
    rated: int = 0  # it is a batch with a rate
    held: int = 0  # it has waited for a limit, and may do so now
    within: str = ""  # the actor whose node started it and waits for it, with the item or pass
    labels: str = ""  # JSON
    tick: Instant = 0
    cause: str = ""  # of a round


class Lifecycles:
    SCHEMA: ClassVar = [
        """CREATE TABLE lifecycles (
            id TEXT PRIMARY KEY, seq INT, kind TEXT, actor TEXT, run_id TEXT,
            retention_group TEXT, task TEXT,
            release TEXT, principal TEXT, parent_id TEXT, listing TEXT, listed_at INT, status TEXT,
            phase TEXT, started_at INT, ended_at INT, plan TEXT, key TEXT, fingerprint TEXT,
            restart_of TEXT, error TEXT, exit TEXT, timed INT, pauses INT,
            paused_by TEXT, blocks INT, faulty INT, stopping INT, on_wall INT, priority INT,
            holds TEXT, rated INT, held INT, within TEXT, labels TEXT, tick INT, cause TEXT
        ) WITHOUT ROWID""",
        # A query merges the listings and statuses that it wants.
        """CREATE INDEX lifecycles_by_status ON lifecycles (listing, status, listed_at, seq)
            WHERE listing IS NOT NULL""",
        """CREATE INDEX lifecycles_by_task ON lifecycles (listing, task, status, listed_at, seq)
            WHERE listing IS NOT NULL""",
        """CREATE INDEX lifecycles_by_parent ON lifecycles (parent_id, listed_at, seq)
            WHERE parent_id IS NOT NULL AND listing IS NOT NULL""",
        """CREATE INDEX lifecycles_listed_by_key ON lifecycles (key, listed_at, seq)
            WHERE key IS NOT NULL""",
        f"CREATE INDEX lifecycles_long ON lifecycles (ended_at, listed_at) WHERE {IS_LONG}",
        "CREATE INDEX lifecycles_by_run ON lifecycles (run_id, kind) WHERE run_id != id",
        """CREATE INDEX lifecycles_by_group ON lifecycles (retention_group, run_id)
            WHERE retention_group != id""",
        "CREATE INDEX lifecycles_by_key ON lifecycles (task, key, seq) WHERE key IS NOT NULL",
        """CREATE INDEX lifecycles_open_by_key ON lifecycles (task, key, seq)
            WHERE key IS NOT NULL AND ended_at IS NULL""",
        """CREATE INDEX lifecycles_by_fingerprint ON lifecycles (task, fingerprint, seq)
            WHERE fingerprint IS NOT NULL""",
        """CREATE INDEX lifecycles_by_restart ON lifecycles (restart_of)
            WHERE restart_of IS NOT NULL""",
    ]

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.table: Table[str, Lifecycle] = Table(connection, "lifecycles", Lifecycle, "id")
        self.buffers: list[Buffer] = [self.table]
        self.blocked: list[str] = []  # until the store has seen it

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {
            events.RunCreated: self._run_created,
            events.RunBegan: self._run_began,
            **dict.fromkeys(_KINDS, self._nested_started),
            events.TickAwaited: self._tick_awaited,
            events.RoundStarted: self._round_started,
            events.RoundEnded: self._round_ended,
            events.StopRequested: self._stop_requested,
            events.RunPaused: self._paused,
            events.RunResumed: self._resumed,
            events.FaultFound: lambda actor, *_: self.amend(actor, faulty=1),
            events.FaultCleared: lambda actor, *_: self.amend(actor, faulty=0),
            events.Ended: self._ended,
        }

    def amend(
        self,
        run_id: str,
        *,
        phase: str | None = None,
        pauses: int = 0,
        blocks: int = 0,
        faulty: int | None = None,
    ) -> Lifecycle:
        """Changes what a run's status depends on."""
        row = self.table.edit(run_id)
        row.phase = phase or row.phase
        row.pauses += pauses
        row.blocks += blocks
        row.faulty = row.faulty if faulty is None else faulty
        if row.blocks or row.faulty:
            row.status = "BLOCKED"
            self.blocked += [run_id] if blocks > 0 or faulty else []
        else:
            row.status = "PAUSED" if row.pauses else row.phase
        return row

    def scopes_of(self, node: Address) -> list[str]:
        """The ids of all that a node is inside, at any depth. None if it has been pruned."""
        scopes: list[str] = []
        within = _within(node)
        while row := self.table.get(within.partition(".")[0]):
            scopes += [row.id] if row.kind == Kind.TASK_RUN else [within, row.id]
            within = row.within
        return scopes

    def _run_created(self, actor: str, seq: int, at: Instant, event: events.RunCreated) -> None:
        retention_group = event.retention_group or actor
        if event.parent_id is None:
            listing = "root" if event.mode == "execution" else "trial"
        else:
            listing = "inner" if "." in retention_group else "child"
        row = Lifecycle(
            id=actor,
            seq=seq,
            kind="task_run",
            actor=actor,
            run_id=actor,
            retention_group=retention_group,
            task=event.task,
            release=event.release,
            principal=event.principal.name if event.principal else None,
            parent_id=event.parent_id,
            listing=listing,
            listed_at=at,
            status="SCHEDULED",
            phase="SCHEDULED",
            started_at=None,
            plan=event.plan,
            key=event.key,
            # The hash may have changed since the event was written.
            fingerprint=event.fingerprint
            and (event.meaning or fingerprint(event.inputs, event.principal)),
            restart_of=event.restart_of,
            on_wall=int(not event.delayed),
            timed=int(event.due is not None or event.follows is not None),
            priority=event.priority,
        )
        if event.parent:
            row.within = _within(event.parent)
        if event.labels:
            row.labels = msgspec.json.encode(event.labels).decode()
        if event.tick:
            row.tick = event.tick.at
        self.table.add(actor, row)

    def _run_began(self, actor: str, seq: int, at: Instant, event: events.RunBegan) -> None:
        row = self.amend(actor, phase="RUNNING")
        row.started_at = row.listed_at = at
        row.plan = event.plan or row.plan

    def _nested_started(self, actor: str, seq: int, at: Instant, event: events.Opened) -> None:
        assert event.parent is not None and event.retention_group is not None
        kind, parent = _KINDS[type(event)], self.table[event.parent.actor]
        row = self._add_inside(parent, actor, seq, at, kind.value)
        row.retention_group, row.parent_id = event.retention_group, parent.id
        row.within, row.timed = _within(event.parent), int(kind is Kind.POLLING_LOOP)
        if isinstance(event, events.PollingStarted):
            row.on_wall = int(not event.every)
            row.listing, row.status = Listing.POLLING.value, "POLLING"
            self.amend(row.run_id, phase="POLLING")

    def _tick_awaited(self, actor: str, seq: int, at: Instant, event: events.TickAwaited) -> None:
        if (error := str(event.error) if event.error else None) != self.table[actor].error:
            self.table.edit(actor).error = error

    def _round_started(self, actor: str, seq: int, at: Instant, event: events.RoundStarted) -> None:
        row = self._add_inside(self.table[actor], iteration_id(actor, event.number), seq, at, ROUND)
        row.actor, row.listing = actor, Listing.CHILD.value
        row.tick, row.cause = at if event.tick is None else event.tick, event.cause

    def _round_ended(self, actor: str, seq: int, at: Instant, event: events.RoundEnded) -> None:
        self._close(iteration_id(actor, event.number), at, event.status, event.error)

    def _paused(self, actor: str, seq: int, at: Instant, event: events.RunPaused) -> None:
        run = self.table.edit(actor)
        run.paused_by = " ".join([*run.paused_by.split(), event.by])
        self.amend(actor, pauses=1)

    def _resumed(self, actor: str, seq: int, at: Instant, event: events.RunResumed) -> None:
        run = self.table.edit(actor)
        run.paused_by = " ".join(id for id in run.paused_by.split() if id != event.by)
        self.amend(actor, pauses=-1)

    def _stop_requested(self, actor: str, seq: int, at: Instant, event: events.Event) -> None:
        if self.table[actor].kind == Kind.TASK_RUN:
            self.table.edit(actor).stopping = 1

    def _ended(self, actor: str, seq: int, at: Instant, event: events.Ended) -> None:
        self._close(actor, at, event.status, event.error).exit = event.exit

    def _add_inside(
        self, parent: Lifecycle, id: str, seq: int, at: Instant, kind: str
    ) -> Lifecycle:
        row = Lifecycle(
            id=id,
            seq=seq,
            kind=kind,
            actor=id,
            run_id=parent.run_id,
            retention_group=id,
            task=parent.task,
            release=parent.release,
            principal=parent.principal,
            parent_id=parent.run_id,
            listing=None,
            listed_at=at,
            status="RUNNING",
            phase="",
            started_at=at,
        )
        self.table.add(id, row)
        return row

    def _close(self, id: str, at: Instant, status: Status, error: Error | None) -> Lifecycle:
        row = self.table.edit(id)
        row.status, row.ended_at, row.error = str(status), at, str(error) if error else None
        row.fingerprint = None
        return row


def _within(node: Address) -> str:
    return iteration_id(node.actor, iteration_of(node.path))
