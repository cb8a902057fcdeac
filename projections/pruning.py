"""Dropping old runs and rounds from the events and the views alike.

A retention group is a run or round with its in-place descendants; a delayed child has its own.
The counts that outlive a group are restated in a `log_pruned` event, so what is left still replays.
Last, the parts of large values that nothing needs any more are freed.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, cast

import msgspec

from taskloom.events.errors import DamagedEvent
from taskloom.events.events import LogPruned, RoundEnded, SlotsKept, TickAwaited
from taskloom.events.instants import HOUR, Instant
from taskloom.events.storage import parts
from taskloom.events.storage.log import LAST_SEQ, Log, decode_event
from taskloom.events.types import Kind
from taskloom.projections.buffers import Table
from taskloom.projections.projector import Projector
from taskloom.projections.tables.lifecycles import ROUND, Lifecycle

_ROWS_A_TURN = 500
_RECEIPTS_KEPT = HOUR  # a client may still be waiting to read its answer
_BY_ACTOR = (
    "events",
    "ended_nodes",
    "past_attempts",
    "queued_items",
    "ended_items",
    "tallies",
    "limit_starts",
)
_FREEING = {"uses": (parts.free_uses, f"parts:{LAST_SEQ}"), "parts": (parts.free_parts, "")}
_AMONG = "IN (SELECT value FROM json_each(?))"


class Share(NamedTuple):
    dropped: int
    cursor: str
    restated: LogPruned | None


def prune(
    connection: sqlite3.Connection,
    projections: Projector,
    now: Instant,
    before: Instant,
    cursor: str,
) -> Share:
    """Does one turn's share. The cursor names a stage, and how far down that has come."""
    stage, _, below = cursor.partition(":")
    if stage not in _FREEING:
        share = _prune_runs(connection, projections, now, before, cursor)
        return share._replace(cursor=share.cursor or f"uses:{LAST_SEQ}")
    projections.flush()
    projections.parts.forget()
    free, next_stage = _FREEING[stage]
    low = free(connection, int(below))
    return Share(0, f"{stage}:{low}" if low else next_stage, None)


def _prune_runs(
    connection: sqlite3.Connection,
    projections: Projector,
    now: Instant,
    before: Instant,
    cursor: str,
) -> Share:
    """Looks at the next rows below the cursor. Going down, it meets rounds ahead of their run."""
    lifecycles = projections.lifecycles.table
    rows = lifecycles.where("id < ? ORDER BY id DESC LIMIT ?", cursor or "~", _ROWS_A_TURN)
    needed = _needed_by_restarts(lifecycles, before)

    def may_go(group: Lifecycle) -> bool:
        return group.ended_at is not None and group.ended_at < before and group.id not in needed

    projections.flush()
    doomed: dict[str, Lifecycle] = {}
    for group in rows:
        if group.retention_group == group.id and group.id not in doomed:
            members = _with_forerunners(lifecycles, group, may_go)
            if members and not _counted_by_a_rate(connection, members, now):
                doomed.update(members)
    listed = [row for row in doomed.values() if row.kind in (Kind.TASK_RUN, ROUND)]
    counted = {id for row in listed for id in projections.counts.counting(row)}
    _drop(connection, doomed.values())
    projections.forget()
    finished = len(rows) < _ROWS_A_TURN
    if finished:
        counted |= _drop_leftovers(connection, min(before, now - _RECEIPTS_KEPT))
    restated = _restate(projections, counted) if doomed or finished else None
    return Share(len(listed), "" if finished else rows[-1].id, restated)


def _needed_by_restarts(lifecycles: Table[str, Lifecycle], before: Instant) -> set[str]:
    """The groups from which a run that stays, or a restart of that, may yet take results."""
    needed, followed = set(), set()
    stays = "restart_of IS NOT NULL AND (ended_at IS NULL OR ended_at >= ?)"
    for run in lifecycles.where(stays, before):
        while run.restart_of and run.id not in followed:
            followed.add(run.id)
            if earlier := lifecycles.get(run.restart_of):
                needed.add(earlier.retention_group)
                run = earlier
    return needed


def _counted_by_a_rate(connection: sqlite3.Connection, actors: Iterable[str], now: Instant) -> bool:
    """Dropping a start that is still in a limit's window would let the rate be exceeded."""
    counted = connection.execute(
        f"""SELECT 1 FROM limit_starts CROSS JOIN limit_settings USING (name)
        WHERE actor {_AMONG} AND name != ''
        AND at + max(coalesce(period, 0), coalesce(set_period, 0)) > ? LIMIT 1""",
        [msgspec.json.encode(list(actors)).decode(), now],
    )
    return counted.fetchone() is not None


def _with_forerunners(
    lifecycles: Table[str, Lifecycle], group: Lifecycle, may_go: Callable[[Lifecycle], bool]
) -> dict[str, Lifecycle]:
    """The members of a group and of those that it restarted, or nothing if one of them has to stay.

    A run that outlived its restart could be restarted again, and would repeat that one's steps.
    """
    found: dict[str, Lifecycle] = {}
    groups = [group]
    while groups:
        group = groups.pop()
        if not may_go(group):
            return {}
        for member in _members(lifecycles, group) if group.id not in found else ():
            if member.kind == ROUND and not may_go(member):
                return {}
            found[member.id] = member
            if member.restart_of and (earlier := lifecycles.get(member.restart_of)):
                groups.append(lifecycles[earlier.retention_group])
    return found


def _members(lifecycles: Table[str, Lifecycle], group: Lifecycle) -> Iterator[Lifecycle]:
    yield group
    for member in lifecycles.where("retention_group = ? AND retention_group != id", group.id):
        yield member
        if member.kind == Kind.POLLING_LOOP:
            for round in lifecycles.where(
                "run_id = ? AND run_id != id AND kind = ?", group.id, ROUND
            ):
                yield from _members(lifecycles, round)


def _drop(connection: sqlite3.Connection, rows: Iterable[Lifecycle]) -> None:
    ids = []
    for row in rows:
        ids.append(row.id)
        if row.kind == ROUND:
            _drop_round(connection, row)
    among = [msgspec.json.encode(ids).decode()]
    for table in _BY_ACTOR:
        connection.execute(f"DELETE FROM {table} WHERE actor {_AMONG}", among)
    for table in ("lifecycles", "counts"):
        connection.execute(f"DELETE FROM {table} WHERE id {_AMONG}", among)


def _drop_round(connection: sqlite3.Connection, round: Lifecycle) -> None:
    """A round's events are among its polling loop's: from the wait for its tick to its end."""
    connection.execute(
        f"""DELETE FROM events WHERE actor = ?1 AND seq BETWEEN (
            SELECT seq FROM events WHERE actor = ?1 AND seq < ?2 AND type = '{TickAwaited.type}'
            ORDER BY seq DESC LIMIT 1
        ) AND (
            SELECT seq FROM events WHERE actor = ?1 AND seq > ?2 AND type = '{RoundEnded.type}'
            ORDER BY seq LIMIT 1
        )""",
        [round.actor, round.seq],
    )
    number = int(round.id.partition(".")[2])
    connection.execute(
        "DELETE FROM ended_nodes WHERE actor = ? AND part = ?", [round.actor, number]
    )


def _drop_leftovers(connection: sqlite3.Connection, receipts_before: Instant) -> set[str]:
    """Old receipts, unused plans, freed slots and restatements. Gives the ids restated there."""
    connection.execute(
        "DELETE FROM events WHERE actor GLOB 'command:*' AND at < ?", [receipts_before]
    )
    connection.execute(
        """DELETE FROM events WHERE actor GLOB 'plan:*'
        AND actor NOT IN (SELECT plan FROM lifecycles UNION SELECT plan FROM tasks)"""
    )
    connection.execute(
        f"""DELETE FROM events WHERE actor GLOB '{SlotsKept.PREFIX}*'
        AND actor NOT IN (SELECT actor FROM slots WHERE actor GLOB '{SlotsKept.PREFIX}*')"""
    )
    earlier = f"actor = '' AND type = '{LogPruned.type}'"
    restated: set[str] = set()
    for seq, _, _, type, data in Log(connection).rows_of("", type=LogPruned.type):
        with suppress(DamagedEvent):
            restated.update(cast("LogPruned", decode_event(seq, type, data)).counts)
    connection.execute(f"DELETE FROM events WHERE {earlier}")
    return restated


def _restate(projections: Projector, ids: set[str]) -> LogPruned:
    counts = {}
    for id in sorted(ids):
        if count := projections.counts.table.get(id):
            counts[id] = msgspec.structs.asdict(count)
            del counts[id]["id"]
    return LogPruned(counts=counts)
