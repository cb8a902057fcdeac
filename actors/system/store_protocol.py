"""What the system that hosts the actors needs of the store."""

from collections.abc import Sequence
from typing import Protocol

from taskloom.events.events import Event
from taskloom.events.instants import Instant
from taskloom.events.storage.log import Log
from taskloom.events.types import Address, Wait


class Entry(Protocol):
    """What is known of an actor, or of a polling round, without loading it."""

    id: str
    kind: str
    run_id: str
    task: str
    plan: str
    status: str
    started_at: Instant | None
    ended_at: Instant | None
    pauses: int
    faulty: int
    stopping: int


class Waiting(Protocol):
    """An open node, or with an empty path an actor's own timer."""

    actor: str
    path: str
    run_id: str
    name: str
    detail: str
    child: str


class Store(Protocol):
    """Every question is answered as of the events appended so far, committed or not."""

    @property
    def log(self) -> Log: ...

    def begin(self) -> None: ...

    def append(self, at: Instant, actor: str, event: Event) -> None: ...

    def commit(self) -> None: ...

    def rollback(self) -> None: ...

    def entry(self, id: str) -> Entry | None: ...

    def open_entries(self, run_id: str) -> Sequence[Entry]:
        """The open loops, batches and rounds of a run, innermost first, and then the run."""

    def plan_of(self, task: str) -> str | None:
        """The digest of the newest plan registered under that name."""

    def keyed(self, task: str, key: str) -> str | None: ...

    def polling(self, task: str, fingerprint: str) -> Sequence[str]:
        """The open runs of a polling task with those inputs and that principal, newest first."""

    def open_pollers(self, task: str) -> Sequence[str]:
        """Oldest first."""

    def successor(self, run_id: str) -> str | None:
        """The run that restarted this one."""

    def next_due(self) -> Instant | None: ...

    def due(self, now: Instant, limit: int) -> Sequence[Address]: ...

    def queue(self, wait: Wait, detail: str, limit: int) -> Sequence[Address]:
        """The nodes that wait for the same thing, oldest first."""

    def queues(self, wait: Wait) -> Sequence[Waiting]:
        """One node out of each queue of that kind."""

    def actors_waiting(self, *waits: Wait) -> Sequence[str]: ...

    def waiting_for(self, run_id: str) -> Sequence[Address]:
        """The nodes that wait for a run."""

    def open_nodes(self, actor: str) -> Sequence[Waiting]:
        """Innermost first."""

    def prune(self, now: Instant, before: Instant, cursor: str) -> tuple[int, str]:
        """Does one share of the work. Gives the number dropped, and a cursor unless it is done."""
