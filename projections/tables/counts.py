"""The `counts` table: how many child runs, items, passes and rounds there have been."""

import math
import sqlite3
from bisect import bisect_left
from collections.abc import Mapping
from typing import ClassVar

from msgspec import Struct

from taskloom.events import events
from taskloom.events.instants import SECOND, Instant
from taskloom.events.types import Status
from taskloom.projections.buffers import Appended, Buffer, Handler, Table
from taskloom.projections.tables.items import kept_items
from taskloom.projections.tables.lifecycles import ROUND, Lifecycle, Lifecycles

# Before a task's name, for the counts of all its runs
TASK_PREFIX = "task:"
RETRIES_PREFIX = "task retries:"
# Of those that took up to so many seconds, and longer than the bound before. `total` is their time.
DURATION_BOUNDS = (0.01, 0.1, 1, 10, 60, 600, 3_600, 6 * 3_600, 86_400, 7 * 86_400, math.inf)
DURATION_PREFIXES = [f"task up to {seconds}:" for seconds in DURATION_BOUNDS]

ITEMS_A_TALLY = 1_000

_MOST = 2**63 - 1  # that SQLite stores


class Count(Struct, gc=False):
    """For a run, round, loop or batch; or for all the runs of a task."""

    id: str
    executed: int = 0  # started, whether or not they have ended
    succeeded: int = 0
    failed: int = 0
    aborted: int = 0
    total: int = 0  # a batch's items, a loop's passes, a polling loop's rounds
    missed: int = 0
    last: int = 0  # the pass after which a loop ends at the latest
    kept: int = 0  # items whose results a restart took over
    ahead: int = 0  # those of them that the batch has yet to come to. The views count them already

    def add(self, status: Status) -> None:
        """Counts an end."""
        if status in ("SUCCEEDED", "STOPPED"):
            self.succeeded += 1
        elif status == "ABORTED":
            self.aborted += 1
        else:
            self.failed += 1


class Counts:
    SCHEMA: ClassVar = [
        """CREATE TABLE counts (
            id TEXT PRIMARY KEY, executed INT, succeeded INT, failed INT, aborted INT, total INT,
            missed INT, last INT, kept INT, ahead INT
        ) WITHOUT ROWID""",
        # A batch's counts as they stood now and then, so that those at any event are quick to find
        """CREATE TABLE tallies (
            actor TEXT, seq INT, executed INT, succeeded INT, failed INT, aborted INT, ahead INT,
            PRIMARY KEY (actor, seq)
        ) WITHOUT ROWID""",
    ]

    def __init__(self, connection: sqlite3.Connection, lifecycles: Lifecycles) -> None:
        self.table: Table[str, Count] = Table(connection, "counts", Count, "id")
        self._tallies = Appended(connection, "tallies", 7)
        self.buffers: list[Buffer] = [self.table, self._tallies]
        self._lifecycles = lifecycles.table
        self._connection = connection

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {
            events.RunBegan: self._run_began,
            events.Ended: self._ended,
            events.BatchStarted: self._batch_started,
            events.ItemsQueued: self._items_queued,
            events.ItemStarted: self._item_started,
            events.ItemEnded: self._item_ended,
            events.LoopStarted: self._loop_started,
            events.PassStarted: self._pass_started,
            events.RoundStarted: self._round_started,
            events.TicksMissed: self._ticks_missed,
            events.AttemptFailed: self._attempt_failed,
            events.LogPruned: self._pruned,
        }

    def counting(self, row: Lifecycle) -> list[str]:
        """The counts that a run or round adds to. Its parent may have been pruned."""
        if row.kind == ROUND:
            return [row.actor]
        ids = [TASK_PREFIX + row.task]
        if row.parent_id and (parent := self._lifecycles.get(row.parent_id)):
            ids += [parent.id, parent.actor, parent.run_id] if parent.kind == ROUND else [parent.id]
        return ids

    def restated_for(self, row: Lifecycle) -> list[str]:
        """Those that have to outlive it, if it is pruned."""
        of_task = (prefix + row.task for prefix in (RETRIES_PREFIX, *DURATION_PREFIXES))
        return [*self.counting(row), row.run_id, *of_task]

    def _edit(self, id: str) -> Count:
        try:
            return self.table.edit(id)
        except KeyError:
            self.table.add(id, count := Count(id))
            return count

    def _run_began(self, actor: str, seq: int, at: Instant, event: events.RunBegan) -> None:
        for id in self.counting(self._lifecycles[actor]):
            self._edit(id).executed += 1

    def _ended(self, actor: str, seq: int, at: Instant, event: events.Ended) -> None:
        row = self._lifecycles[actor]
        if row.id == row.run_id and row.started_at is not None:
            for id in self.counting(row):
                self._edit(id).add(event.status)
            took = max(at - row.started_at, 0)
            count = self._edit(
                DURATION_PREFIXES[bisect_left(DURATION_BOUNDS, took / SECOND)] + row.task
            )
            count.executed += 1
            count.total += took

    def _attempt_failed(self, actor: str, seq: int, at: Instant, event: events.Event) -> None:
        self._edit(RETRIES_PREFIX + self._lifecycles[actor].task).executed += 1

    def _ticks_missed(self, actor: str, seq: int, at: Instant, event: events.TicksMissed) -> None:
        self._edit(actor).missed += event.missed

    def _batch_started(self, actor: str, seq: int, at: Instant, event: events.BatchStarted) -> None:
        self._items_queued(actor, seq, at, event.first_lot())

    def _items_queued(self, actor: str, seq: int, at: Instant, event: events.ItemsQueued) -> None:
        self._edit(actor).total += len(event.items)
        if kept := len(kept_items(event)):
            for count in (self._edit(actor), self._edit(self._lifecycles[actor].run_id)):
                count.kept += kept
                count.ahead += kept

    def _item_started(self, actor: str, seq: int, at: Instant, event: events.ItemStarted) -> None:
        batch, run = self.table.edit(actor), self._edit(self._lifecycles[actor].run_id)
        batch.executed += 1
        run.executed += 1
        if batch.ahead and (event.kept or self._is_kept(actor, event.number)):
            batch.ahead -= 1
            run.ahead -= 1

    def _is_kept(self, batch: str, number: int) -> bool:
        """Its start does not say so if it is kept node by node, nor always in format 1."""
        select = "SELECT 1 FROM ended_items WHERE actor = ? AND number = ? AND kept"
        return self._connection.execute(select, [batch, number]).fetchone() is not None

    def _item_ended(self, actor: str, seq: int, at: Instant, event: events.ItemEnded) -> None:
        count = self.table.edit(actor)
        count.add(event.status)
        if (event.number + 1) % ITEMS_A_TALLY == 0:
            numbers = count.executed, count.succeeded, count.failed, count.aborted
            self._tallies.add((actor, seq, *numbers, count.ahead))
        self.table.edit(self._lifecycles[actor].run_id).add(event.status)

    def _loop_started(self, actor: str, seq: int, at: Instant, event: events.LoopStarted) -> None:
        if event.last:
            self._edit(actor).last = min(event.last, _MOST)

    def _pass_started(self, actor: str, seq: int, at: Instant, event: events.PassStarted) -> None:
        self._edit(actor).total = event.number

    def _round_started(self, actor: str, seq: int, at: Instant, event: events.RoundStarted) -> None:
        count = self._edit(actor)
        count.total = event.number
        count.missed += event.missed

    def _pruned(self, actor: str, seq: int, at: Instant, event: events.LogPruned) -> None:
        for id, numbers in event.counts.items():
            if ":" in id or self._lifecycles.get(id):
                self.table.put(id, Count(id, **numbers))
