"""The `schedules` table: what changes in a polling loop with each round.

In `lifecycles`, each such change would write five indexes again.
"""

import sqlite3
from collections.abc import Mapping
from typing import ClassVar

import msgspec
from msgspec import Struct

from taskloom.events import events
from taskloom.events.instants import Instant, shifted
from taskloom.events.ticks import Requests
from taskloom.projections.buffers import Buffer, Handler, Table
from taskloom.projections.tables.lifecycles import Lifecycle


class Schedule(Struct, gc=False):
    id: str  # of a polling loop, or of a run that has requests before it polls
    next_round_at: Instant | None = None
    requests: str = ""  # JSON: the triggers and backfills that wait
    succeeded_at: Instant = 0  # when a round last did


class Schedules:
    SCHEMA: ClassVar = [
        """CREATE TABLE schedules (
            id TEXT PRIMARY KEY, next_round_at INT, requests TEXT, succeeded_at INT
        ) WITHOUT ROWID"""
    ]

    def __init__(self, connection: sqlite3.Connection, lifecycles: Table[str, Lifecycle]) -> None:
        self.table: Table[str, Schedule] = Table(connection, "schedules", Schedule, "id")
        self.buffers: list[Buffer] = [self.table]
        self._lifecycles = lifecycles

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {
            events.PollingStarted: self._polling_started,
            events.TickAwaited: self._tick_awaited,
            events.TicksMissed: self._ticks_missed,
            events.RoundsRequested: self._requested,
            events.RoundStarted: self._round_started,
            events.Ended: self._ended,
            events.ClockSet: self._clock_set,
        }

    def requests_waiting(self, id: str) -> int:
        row = self.table.get(id)
        return len(msgspec.json.decode(row.requests)) if row and row.requests else 0

    def _polling_started(self, actor: str, seq: int, at: Instant, event: events.Event) -> None:
        self.table.discard(self._lifecycles[actor].run_id)
        self.table.add(actor, Schedule(actor))

    def _tick_awaited(self, actor: str, seq: int, at: Instant, event: events.TickAwaited) -> None:
        row = self.table.edit(actor)
        row.next_round_at, row.requests = event.due, _json(event.requests)
        row.succeeded_at = event.last_success(at)

    def _ticks_missed(self, actor: str, seq: int, at: Instant, event: events.TicksMissed) -> None:
        self.table.edit(actor).next_round_at = event.due

    def _requested(self, actor: str, seq: int, at: Instant, event: events.RoundsRequested) -> None:
        self.table.edit(actor, Schedule(actor)).requests = _json(event.requests)

    def _round_started(self, actor: str, seq: int, at: Instant, event: events.RoundStarted) -> None:
        row = self.table.edit(actor)
        row.next_round_at, row.requests = event.next_tick, _json(event.requests)

    def _ended(self, actor: str, seq: int, at: Instant, event: events.Ended) -> None:
        if self._lifecycles[actor].listing == "polling":
            row = self.table.edit(actor)
            row.next_round_at, row.requests = None, ""

    def _clock_set(self, actor: str, seq: int, at: Instant, event: events.ClockSet) -> None:
        paced = "listing = 'polling' AND status = 'POLLING' AND NOT on_wall"
        for poller in self._lifecycles.where(paced):
            row = self.table.edit(poller.id)
            row.next_round_at = shifted(row.next_round_at, event.by)


def _json(requests: Requests) -> str:
    return msgspec.json.encode(requests).decode() if requests else ""
