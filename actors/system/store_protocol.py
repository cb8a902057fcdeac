"""What the system that hosts the actors needs of the store."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from taskloom.events.events import Event
from taskloom.events.instants import Instant
from taskloom.events.limits import Allowance, Line, Settings, Slot, Usage
from taskloom.events.storage.log import Log, WritableLog
from taskloom.events.storage.notes import Notes
from taskloom.events.types import Address, Wait


class Entry(Protocol):
    """What is known of an actor, or of a polling round, without loading it."""

    id: str
    kind: str
    run_id: str
    parent_id: str | None
    task: str
    plan: str
    status: str
    started_at: Instant | None
    ended_at: Instant | None
    pauses: int
    faulty: int
    stopping: int
    priority: int  # of a run


class Waiting(Protocol):
    """An open node, or with an empty path an actor's own timer."""

    actor: str
    path: str
    run_id: str
    seq: int  # of its arrival
    name: str
    kind: str
    detail: str
    child: str
    limits: str


class Lines(Protocol):
    """They come by priority, and then by `seq`."""

    may_be_ready: bool

    def edit(self, id: str) -> Line: ...

    def make_ready(self, id: str) -> None: ...

    def first_ready(self) -> Line | None: ...

    def at(self, gate: str) -> Iterator[Line]: ...

    def first_at(self, gate: str) -> Line | None: ...

    def gates(self, prefix: str) -> Iterator[str]: ...

    def due(self, now: Instant, limit: int) -> Sequence[Line]: ...


class Limits(Protocol):
    changed: set[Allowance]  # those with waiters whose usage has changed, for the limiter to clear

    def names(self) -> list[str]: ...

    def settings(self, allowance: Allowance) -> Settings | None: ...

    def usage(self, allowance: Allowance) -> Usage: ...

    def holds(self, holder: Address, allowance: Allowance) -> bool: ...

    def holders(self, allowance: Allowance) -> Iterator[Slot]: ...

    def given_up(self) -> list[str]:
        """The names under which attempts have kept their slots."""

    def latest_starts(self, allowance: Allowance, count: int) -> Sequence[Instant]:
        """At most that many, oldest first."""


class Lookups(Protocol):
    """What a client can ask too."""

    def entry(self, id: str) -> Entry | None: ...

    def plan_of(self, task: str) -> str | None:
        """The digest of the newest plan registered under that name."""

    def keyed(self, task: str, key: str) -> str | None:
        """The newest run under that key."""

    def open_under(self, task: str, key: str) -> Sequence[Entry]:
        """Newest first."""


class Reader(Lookups, Protocol):
    """What a restart is worked out from: the store, or a snapshot of it."""

    @property
    def log(self) -> Log: ...

    def successor(self, run_id: str) -> str | None:
        """The run that restarted this one."""


class Store(Reader, Protocol):
    """Every question is answered as of the events appended so far, committed or not."""

    @property
    def log(self) -> WritableLog: ...

    @property
    def limits(self) -> Limits: ...

    @property
    def lines(self) -> Lines: ...

    @property
    def blocked(self) -> Sequence[str]:
        """The runs that have been blocked since `begin`."""

    def begin(self) -> None: ...

    def append(self, at: Instant, actor: str, event: Event) -> None: ...

    def commit(self) -> None: ...

    def rollback(self) -> None: ...

    def write_notes(self, all_notes: Sequence[Notes]) -> None:
        """Between turns, in a transaction of their own that costs no sync."""

    def note_failure(self) -> None:
        """A turn could not be committed."""

    def open_entries(self, run_id: str) -> Sequence[Entry]:
        """The open loops, batches and rounds of a run, innermost first, and then the run."""

    def polling(self, task: str, fingerprint: str) -> Sequence[str]:
        """The open runs of a polling task with those inputs and that principal, newest first."""

    def open_pollers(self, task: str) -> Sequence[str]:
        """Oldest first."""

    def requests_waiting(self, run_id: str) -> int:
        """How many triggers and backfills a polling run has yet to serve."""

    def place_of(self, subscriber: str) -> int | None:
        """The `seq` up to which it has heard, if there is one of that name."""

    def next_due(self) -> Instant: ...

    def due(self, now: Instant, limit: int) -> Sequence[Address]: ...

    def due_in(self, run_id: str, before: Instant) -> Sequence[Address]: ...

    def queue(self, wait: Wait, detail: str, limit: int) -> Sequence[Waiting]:
        """The nodes that wait for the same thing, oldest first."""

    def held_up_inside(self, holder: Address) -> Sequence[Waiting]:
        """Those that wait for a limit in a run or node, or in what that waits for at any depth."""

    def queues(self, wait: Wait) -> Sequence[Waiting]:
        """One node out of each queue of that kind."""

    def actors_waiting(self, *waits: Wait) -> Sequence[str]: ...

    def waiting_for(self, run_id: str) -> Sequence[Address]:
        """The nodes that wait for a run."""

    def open_nodes(self, actor: str) -> Sequence[Waiting]:
        """Innermost first."""

    def prune(self, now: Instant, before: Instant, cursor: str) -> tuple[int, str]:
        """Does one share of the work. Gives the number dropped, and a cursor unless it is done."""
