"""The tables of limits: their settings, who holds them, and the starts that their rates count."""

import sqlite3
from collections import deque
from collections.abc import Iterator, Mapping
from typing import ClassVar

from taskloom.events import events
from taskloom.events.instants import Instant, Span
from taskloom.events.limits import (
    Allowance,
    Allowances,
    Hold,
    Settings,
    Slot,
    Usage,
    from_text,
    to_text,
)
from taskloom.events.types import Address
from taskloom.projections.buffers import Appended, Buffer, Handler, Table
from taskloom.projections.tables.lifecycles import Lifecycles
from taskloom.projections.tables.limit_totals import LimitTotals
from taskloom.projections.tables.lines import Lines

_WINDOWS_IN_MEMORY = 1_000


class Limits:
    SCHEMA: ClassVar = [
        """CREATE TABLE limit_settings (
            name TEXT, batch TEXT, per TEXT, at_once INT, starts INT, period INT, set_at_once INT,
            set_starts INT, set_period INT, PRIMARY KEY (name, batch)
        ) WITHOUT ROWID""",
        """CREATE TABLE allowances (
            name TEXT, key TEXT, waiting INT, held INT, pending INT, attempt INT, given_up INT,
            "group" INT, PRIMARY KEY (name, key)
        ) WITHOUT ROWID""",
        """CREATE TABLE slots (
            actor TEXT, path TEXT, name TEXT, key TEXT, run_id TEXT, hold TEXT,
            PRIMARY KEY (actor, path, name, key)
        ) WITHOUT ROWID""",
        "CREATE INDEX slots_by_allowance ON slots (name, key)",
        # Every start stays until its run is pruned, so a rate that is changed counts them all.
        """CREATE TABLE limit_starts (
            actor TEXT, seq INT, name TEXT, key TEXT, at INT, PRIMARY KEY (actor, seq, name, key)
        ) WITHOUT ROWID""",
        "CREATE INDEX limit_starts_by_time ON limit_starts (name, key, at)",
        *LimitTotals.SCHEMA,
    ]

    def __init__(
        self, connection: sqlite3.Connection, lifecycles: Lifecycles, lines: Lines
    ) -> None:
        self._settings: Table[tuple[str, str], Settings] = Table(
            connection, "limit_settings", Settings, "name, batch"
        )
        self._usage: Table[tuple[str, str], Usage] = Table(
            connection, "allowances", Usage, "name, key"
        )
        self._slots: Table[tuple[str, str, str, str], Slot] = Table(
            connection, "slots", Slot, "actor, path, name, key"
        )
        self._starts = _Starts(connection)
        self.buffers: list[Buffer] = [self._settings, self._usage, self._slots, self._starts]
        self._totals = LimitTotals(connection)
        self.buffers += self._totals.buffers
        self.changed: set[Allowance] = set()  # those with waiters, until the limiter has seen it
        self._lifecycles = lifecycles.table
        self._lines = lines

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {
            events.LimitRegistered: self._registered,
            events.LimitSet: self._set,
            events.RunBegan: self._run_began,
            events.BatchStarted: self._batch_started,
            events.Ended: self._ended,
            events.SlotsKept: self._slots_kept,
            events.SlotsFreed: self._slots_freed,
            events.ClockSet: lambda *arguments: self._starts.shift(arguments[-1].by),
        }

    # For the projection of nodes

    def count_waiter(self, allowances: Allowances, since: Instant, change: int) -> None:
        for allowance in allowances:
            self._count(allowance, change, "waiting")
            self._totals.count_waiter(allowance.name, since, change)

    def take(self, holder: Address, run_id: str, allowances: Allowances, hold: Hold) -> None:
        for each in allowances:
            key = holder.actor, holder.path, each.name, each.key
            self._slots.add(key, Slot(*key, run_id, hold))
            self._count(each, 1, "held", hold)
            self._totals.count_holder(each.name, 1)

    def free(self, holder: Address, allowances: Allowances) -> None:
        for each in allowances:
            key = holder.actor, holder.path, each.name, each.key
            self._count(each, -1, "held", self._slots[key].hold)
            self._totals.count_holder(each.name, -1)
            self._slots.discard(key)

    def count_start(self, actor: str, seq: int, at: Instant, allowances: Allowances) -> None:
        for each in allowances:
            self._starts.note(actor, seq, each, at)

    # For the limiter: see its protocol

    def names(self) -> list[str]:
        return [row.name for row in self._settings.where("name != ''")]

    def settings(self, allowance: Allowance) -> Settings | None:
        return self._settings.get((allowance.name, "" if allowance.name else allowance.key))

    def usage(self, allowance: Allowance) -> Usage:
        return self._usage.get((allowance.name, allowance.key)) or Usage("", "")

    def holds(self, holder: Address, allowance: Allowance) -> bool:
        key = holder.actor, holder.path, allowance.name, allowance.key
        return self._slots.get(key) is not None

    def holders(self, allowance: Allowance) -> Iterator[Slot]:
        return self._slots.each("name = ? AND key = ?", allowance.name, allowance.key)

    def given_up(self) -> list[str]:
        slots = self._slots.where(f"actor GLOB '{events.SlotsKept.PREFIX}*'")
        return list(dict.fromkeys(slot.actor for slot in slots))

    def latest_starts(self, allowance: Allowance, count: int) -> deque[Instant]:
        return self._starts.latest(allowance, count)

    # Events

    def _registered(self, actor: str, seq: int, at: Instant, event: events.LimitRegistered) -> None:
        row = self._edit_settings(event.name)
        row.per, row.at_once = event.per, event.bounds.at_once
        row.starts, row.period = event.bounds.rate or (None, None)

    def _set(self, actor: str, seq: int, at: Instant, event: events.LimitSet) -> None:
        row = self._edit_settings(event.name)
        row.set_at_once = event.bounds.at_once
        row.set_starts, row.set_period = event.bounds.rate or (None, None)

    def _run_began(self, actor: str, seq: int, at: Instant, event: events.RunBegan) -> None:
        if event.limits:
            self._lifecycles.edit(actor).holds = to_text(event.limits)
            self.take(Address(actor), actor, event.limits, Hold.GROUP)
            self.count_start(actor, seq, at, event.limits)

    def _batch_started(self, actor: str, seq: int, at: Instant, event: events.BatchStarted) -> None:
        if event.rate:
            self._lifecycles.edit(actor).rated = 1
            self._settings.add(("", actor), Settings("", actor, "", None, *event.rate))

    def _ended(self, actor: str, seq: int, at: Instant, event: events.Ended) -> None:
        row = self._lifecycles[actor]
        if row.holds:
            self.free(Address(actor), from_text(row.holds))
        if row.rated:
            self._settings.discard(("", actor))

    def _slots_kept(self, actor: str, seq: int, at: Instant, event: events.SlotsKept) -> None:
        self.take(Address(actor), event.run_id, event.limits, Hold.GIVEN_UP)

    def _slots_freed(self, actor: str, seq: int, at: Instant, event: events.SlotsFreed) -> None:
        slots = self._slots.where("actor = ?", actor)
        self.free(Address(actor), tuple(Allowance(slot.name, slot.key) for slot in slots))

    def _edit_settings(self, name: str) -> Settings:
        self._lines.make_all_ready(name)
        return self._settings.edit((name, ""), Settings(name))

    def _count(self, allowance: Allowance, change: int, *counts: str) -> None:
        key = allowance.name, allowance.key
        usage = self._usage.edit(key, Usage(*key))
        for count in counts:
            setattr(usage, count, getattr(usage, count) + change)
        if usage.waiting:
            self.changed.add(allowance)
        elif not usage.held:
            self._usage.discard(key)


class _Starts(Appended):
    """It remembers the windows last asked for, since a rate may count many thousands of starts."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection, "limit_starts", 5)
        self._connection = connection
        self._windows: dict[Allowance, deque[Instant]] = {}

    def note(self, actor: str, seq: int, allowance: Allowance, at: Instant) -> None:
        self.add((actor, seq, allowance.name, allowance.key, at))
        if (window := self._windows.get(allowance)) is not None:
            window.append(at)

    def latest(self, allowance: Allowance, count: int) -> deque[Instant]:
        window = self._windows.get(allowance)
        if window is None or window.maxlen != count:
            if len(self._windows) >= _WINDOWS_IN_MEMORY:
                del self._windows[next(iter(self._windows))]
            self.flush()
            rows = self._connection.execute(
                "SELECT at FROM limit_starts WHERE name = ? AND key = ? ORDER BY at DESC LIMIT +?",
                [allowance.name, allowance.key, count],
            )
            window = self._windows[allowance] = deque(sorted(at for (at,) in rows), count)
        return window

    def shift(self, by: Span) -> None:
        self.flush()
        self._connection.execute("UPDATE limit_starts SET at = at + ?", [by])
        self._windows.clear()

    def forget(self) -> None:
        super().forget()
        self._windows.clear()
