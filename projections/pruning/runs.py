"""Which runs and rounds may go, and dropping them.

A retention group is a run or round with its in-place descendants; a delayed child has its own. A
group may be very large, so each run goes by itself, with its loops and batches, but never ahead of
its parent. So a run that is still there can be restarted, and finds its children.
"""

import json
import sqlite3
from collections.abc import Iterator

from taskloom.events.events import RoundEnded, TickAwaited
from taskloom.events.instants import Instant
from taskloom.events.storage import notes, tombstones
from taskloom.events.types import Kind, Status
from taskloom.projections.projector import BY_ACTOR, Projector
from taskloom.projections.tables.lifecycles import ROUND, Lifecycle

_AMONG = "IN (SELECT value FROM json_each(?1))"


class OldRuns:
    def __init__(
        self, connection: sqlite3.Connection, projections: Projector, now: Instant, before: Instant
    ) -> None:
        self.doomed: dict[str, Lifecycle] = {}
        self._connection, self._projections = connection, projections
        self._now, self._before = now, before
        self._lifecycles = projections.lifecycles.table
        self._needed: set[str] = set()

    def choose(self, bottom: str, top: str, most: int) -> str:
        """Among the ids below `top`, and down to `bottom`. Gives the next `top`."""
        heads = f"id >= ? AND id < ? AND ended_at < ? AND kind IN ('{Kind.TASK_RUN}', '{ROUND}')"
        rows = self._lifecycles.where(
            f"{heads} ORDER BY id DESC LIMIT +?", bottom, top, self._before, most
        )
        self._needed = self._needed_by_restarts() if rows else set()
        for row in rows:
            together = [] if row.id in self.doomed else self._with_relatives(row)
            if rounds := [each for head in together for each in self._rounds_of(head, most)]:
                if sum(self._doom([each]) for each in rounds):  # and this row is looked at again
                    return top
            else:
                self._doom(together)
            top = row.id
        return top if len(rows) == most else bottom

    def drop(self) -> tuple[int, set[str]]:
        """Gives the number of runs and rounds, and the counts that have to be restated."""
        connection, projections = self._connection, self._projections
        heads = [row for row in self.doomed.values() if row.kind in (Kind.TASK_RUN, ROUND)]
        counted = {id for row in heads for id in projections.counts.restated_for(row)}
        for row in heads:
            projections.labels.drop(row)
            if row.kind == ROUND:
                _drop_round(connection, row)
        projections.flush()
        tombstones.add(connection, ids := [json.dumps([*self.doomed])])
        for table in (self._lifecycles, projections.schedules.table, projections.counts.table):
            connection.execute(f"DELETE FROM {table.name} WHERE id {_AMONG}", ids)
            table.forget()
        return len(heads), counted

    def _may_go(self, row: Lifecycle) -> bool:
        is_old = row.ended_at is not None and row.ended_at < self._before
        return is_old and row.retention_group not in self._needed

    def _with_relatives(self, row: Lifecycle) -> list[Lifecycle]:
        """Its ancestors in the group, and all their restarts and forerunners. All go or none.

        A run that outlived one of those could be restarted again, and would repeat steps.
        """
        found, unexplored = {}, [row]
        while unexplored:
            row = unexplored.pop()
            if not self._may_go(row):
                return []
            if row.id not in found:
                found[row.id] = row
                parent = row.parent_id if row.retention_group != row.id else None
                related = map(self._lifecycles.get, filter(None, (parent, row.restart_of)))
                unexplored += [
                    *filter(None, related),
                    *self._lifecycles.where("restart_of = ?", row.id),
                ]
        return [row for row in found.values() if row.id not in self.doomed]

    def _rounds_of(self, head: Lifecycle, most: int) -> list[Lifecycle]:
        condition = f"run_id = ? AND run_id != id AND kind = '{ROUND}' LIMIT +?"
        rounds = self._lifecycles.where(condition, head.id, most + len(self.doomed))
        return [each for each in rounds if each.id not in self.doomed]

    def _doom(self, heads: list[Lifecycle]) -> bool:
        rows = {row.id: row for head in heads for row in self._with_loops(head)}
        is_free = bool(rows) and all(map(self._may_go, heads)) and not self._is_held(rows)
        self.doomed.update(rows if is_free else {})
        return is_free

    def _with_loops(self, head: Lifecycle) -> Iterator[Lifecycle]:
        yield head
        inside = "retention_group = ? AND retention_group != id AND run_id = ?"
        yield from self._lifecycles.where(inside, head.retention_group, head.run_id)

    def _is_held(self, rows: dict[str, Lifecycle]) -> bool:
        """By a subscriber that has yet to hear of it, or by a rate that still counts its start."""
        starters = (row.actor for row in rows.values() if row.kind != ROUND or _has_steps(row))
        held = self._connection.execute(
            f"""SELECT 1 FROM unheard WHERE actor IN (SELECT value FROM json_each(?3)) UNION ALL
            SELECT 1 FROM limit_starts CROSS JOIN limit_settings USING (name)
            WHERE actor {_AMONG} AND name != ''
            AND at + max(coalesce(period, 0), coalesce(set_period, 0)) > ?2 LIMIT 1""",
            [json.dumps([*starters]), self._now, json.dumps([*rows])],
        )
        return held.fetchone() is not None

    def _needed_by_restarts(self) -> set[str]:
        """The groups from which a run that stays, or a restart of that, may yet take results."""
        needed, followed = set(), set()
        stays = "restart_of IS NOT NULL AND (ended_at IS NULL OR ended_at >= ?)"
        for run in self._lifecycles.where(stays, self._before):
            while run.restart_of and run.id not in followed:
                followed.add(run.id)
                if earlier := self._lifecycles.get(run.restart_of):
                    needed.add(earlier.retention_group)
                    run = earlier
        return needed


def drop_rows(connection: sqlite3.Connection, most: int) -> None:
    """Of the actors that have been pruned."""
    chunks = most // 20 + 1
    if notes.drop_lines(connection, f"{tombstones.IS_PRUNED} LIMIT {chunks}", ()) == chunks:
        return
    for table, key in {"events": "seq", "step_progress": "actor, path", **BY_ACTOR}.items():
        chosen = f"SELECT {key} FROM {table} WHERE {tombstones.IS_PRUNED} LIMIT {most}"
        most -= connection.execute(f"DELETE FROM {table} WHERE ({key}) IN ({chosen})").rowcount
        if not most:
            return
    tombstones.clear(connection)


def _drop_round(connection: sqlite3.Connection, round: Lifecycle) -> None:
    """A round's events are among its polling loop's: from the wait for its tick to its end.

    That wait stays if no later one restates the loop, as after the abort of a faulty run.
    """
    waits = f"SELECT seq FROM events WHERE actor = ?1 AND type = '{TickAwaited.type}'"
    connection.execute(
        f"""DELETE FROM events WHERE actor = ?1 AND seq BETWEEN iif(
            EXISTS ({waits} AND seq > ?2), ({waits} AND seq < ?2 ORDER BY seq DESC LIMIT 1), ?2
        ) AND (
            SELECT seq FROM events WHERE actor = ?1 AND seq > ?2 AND type = '{RoundEnded.type}'
            ORDER BY seq LIMIT 1
        )""",
        [round.actor, round.seq],
    )
    part, where = "actor = ? AND part = ?", [round.actor, int(round.id.partition(".")[2])]
    for table in ("ended_nodes", "past_attempts"):
        connection.execute(f"DELETE FROM {table} WHERE {part}", where)
    notes.drop_lines(connection, part, where)
    if _has_steps(round):
        connection.execute("DELETE FROM limit_starts WHERE actor = ?", [round.actor])


def _has_steps(round: Lifecycle) -> bool:
    """A polling loop's only steps are the undos of its last round, if that was aborted."""
    return round.status == Status.ABORTED
