"""Each limit's counts over all its keys, kept as they change so that reading them scans nothing."""

import sqlite3
from typing import ClassVar

from msgspec import Struct

from taskloom.events.instants import Instant
from taskloom.projections.buffers import Buffer, Table


class Total(Struct, gc=False):
    name: str
    running: int = 0
    waiting: int = 0


class Arrival(Struct, gc=False):
    """Those that began to wait for a limit at one instant, and still do."""

    name: str
    since: Instant
    waiting: int = 0


class LimitTotals:
    """A batch's rate has no name, and is left out."""

    SCHEMA: ClassVar = [
        "CREATE TABLE limit_totals (name TEXT PRIMARY KEY, running INT, waiting INT) WITHOUT ROWID",
        """CREATE TABLE limit_arrivals (
            name TEXT, since INT, waiting INT, PRIMARY KEY (name, since)
        ) WITHOUT ROWID""",
    ]

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._totals: Table[str, Total] = Table(connection, "limit_totals", Total, "name")
        self._arrivals: Table[tuple[str, Instant], Arrival] = Table(
            connection, "limit_arrivals", Arrival, "name, since"
        )
        self.buffers: list[Buffer] = [self._totals, self._arrivals]

    def count_holder(self, name: str, change: int) -> None:
        if name:
            self._count(name, running=change)

    def count_waiter(self, name: str, since: Instant, change: int) -> None:
        if not name:
            return
        self._count(name, waiting=change)
        key = name, since
        arrival = self._arrivals.edit(key, Arrival(*key))
        arrival.waiting += change
        if not arrival.waiting:
            self._arrivals.discard(key)

    def _count(self, name: str, running: int = 0, waiting: int = 0) -> None:
        total = self._totals.edit(name, Total(name))
        total.running += running
        total.waiting += waiting
        if not total.running and not total.waiting:  # as a replay has it once they are pruned
            self._totals.discard(name)
