"""A run as it stood at any event, at a cost that does not depend on how far in that event is.

A full replay of a large batch takes many seconds, and a page shows only the latest few parts of
each loop and batch anyway. So what is folded is an excerpt that reads like a pruned log: the run's
own events, the latest parts of its loops and batches, and the batches' counts restated.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress

import msgspec

from taskloom.events import events, plans
from taskloom.events.errors import DamagedEvent
from taskloom.events.ids import iteration_of
from taskloom.events.storage.log import EventRow, Log, decode_event
from taskloom.events.types import Address, Wait
from taskloom.projections.projector import fold_aside
from taskloom.projections.views.queries import Views
from taskloom.web.replay_index import EventPreview
from taskloom.web.snapshot import Snapshot

LATEST_PARTS = 50

_ENDS = {kind.type for kind in events.concrete(events.Ended)}
_PART_STARTS = {
    plans.SubTask.kind: events.PassStarted.type,
    plans.Polling.kind: events.RoundStarted.type,
    plans.RunTasks.kind: events.ItemStarted.type,
}


@contextmanager
def rewound(live: Snapshot, run_id: str, to: EventPreview) -> Iterator[Snapshot]:
    connection = live.log.connection
    scratch, _ = fold_aside(iter(_Excerpt(connection, run_id, to.seq).rows()), None)
    with closing(scratch):
        views = Views(lambda: nullcontext(scratch), lambda: True)
        yield Snapshot(Log(connection, to.seq), scratch, views, to.at, present=live.views)


class _Excerpt:
    def __init__(self, connection: sqlite3.Connection, run_id: str, until: int) -> None:
        self._connection = connection
        self._run_id = run_id
        self._until = until
        self._log = Log(connection, until)
        self._counts: dict[str, dict[str, int]] = {}

    def rows(self) -> list[EventRow]:
        rows = sorted(self._of_actor(self._run_id, self._events(self._run_id, 0)))
        return [*rows, _row(self._until, 0, "", events.LogPruned(counts=self._counts))]

    def _of_actor(self, actor: str, rows: list[EventRow]) -> Iterator[EventRow]:
        """Those rows whose parts begin among them, then the loops and batches that are drawn."""
        begun: set[int | None] = {None, 0} if actor == self._run_id else {None}
        nodes: list[events.NodeEvent] = []
        for row in rows:
            event = _decoded(row)
            part = _part_of(event)
            if event and event.type in _PART_STARTS.values():
                begun.add(part)
            if part in begun:
                yield row
                if isinstance(event, events.NodeEvent):
                    nodes.append(event)
        drawn = max((iteration_of(node.path) for node in nodes), default=0)
        for node in nodes:
            if isinstance(node, events.NodeStarted) and iteration_of(node.path) == drawn:
                yield from self._of_nested(node, Address(actor, node.path))

    def _of_nested(self, node: events.NodeStarted, parent: Address) -> Iterator[EventRow]:
        actor, kind = str(node.actor), node.kind
        if node.wait is not Wait.ACTOR or kind not in _PART_STARTS:
            return
        opening = self._connection.execute(
            "SELECT seq, at FROM events WHERE actor = ? AND seq <= ? ORDER BY seq LIMIT 1",
            [actor, self._until],
        ).fetchone()
        if opening is None:
            return
        seq, at = opening
        if kind == plans.RunTasks.kind:  # its real first event holds all its items
            yield _row(
                seq, at, actor, events.BatchStarted(parent=parent, retention_group=self._run_id)
            )
            self._counts[actor] = self._count(actor)
        else:
            yield from self._log.rows_at([seq])
        oldest_shown = self._connection.execute(
            """SELECT seq FROM events WHERE actor = ? AND seq <= ? AND type = ?
            ORDER BY seq DESC LIMIT 1 OFFSET ?""",
            [actor, self._until, _PART_STARTS[kind], LATEST_PARTS - 1],
        ).fetchone()
        rows = self._events(actor, oldest_shown[0] if oldest_shown else seq + 1)
        yield from self._of_actor(actor, rows)

    def _count(self, batch: str) -> dict[str, int]:
        """The batch's latest tally, and what has happened since."""
        names = "executed", "succeeded", "failed", "aborted"
        seq, *tally = self._connection.execute(
            f"""SELECT seq, {", ".join(names)} FROM tallies WHERE actor = ? AND seq <= ?
            ORDER BY seq DESC LIMIT 1""",
            [batch, self._until],
        ).fetchone() or [0]
        counts = Counter(dict(zip(names, tally, strict=False)))
        since = self._connection.execute(
            """SELECT CASE
                WHEN type = 'item_started' THEN 'executed'
                WHEN NOT json_valid(data) THEN 'failed'
                ELSE lower(ifnull(json_extract(data, '$.status'), 'succeeded'))
            END, count(*) FROM events WHERE actor = ? AND seq > ? AND seq <= ?
            AND type IN ('item_started', 'item_ended') GROUP BY 1""",
            [batch, seq, self._until],
        )
        counts.update(dict(since))
        total = self._connection.execute("SELECT total FROM counts WHERE id = ?", [batch])
        return {**counts, "total": total.fetchone()[0]}

    def _events(self, actor: str, since: int) -> list[EventRow]:
        return list(self._log.rows_of(actor, since))


def _decoded(row: EventRow) -> events.Event | None:
    """None for an actor's end, which is in no part and may be large, and for a damaged event."""
    seq, _, _, type, data = row
    with suppress(DamagedEvent):  # the fold meets it too, and shows the run as blocked
        return None if type in _ENDS else decode_event(seq, type, data)
    return None


def _part_of(event: events.Event | None) -> int | None:
    """The pass, round or item that an event needs to have begun."""
    match event:
        case events.NodeEvent():
            return iteration_of(event.path)
        case (
            events.PassStarted()
            | events.RoundStarted()
            | events.ItemStarted()
            | events.IterationEnded()
        ):
            return event.number
    return None


def _row(seq: int, at: int, actor: str, event: events.Event) -> EventRow:
    return seq, at, actor, event.type, msgspec.json.encode(event)
