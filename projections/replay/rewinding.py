"""The views as they stood at any event: of the whole log, of one run, or of an excerpt of one.

A full replay of a large batch takes many seconds, and a page shows only the latest few parts of
each loop and batch anyway. So an excerpt reads like a pruned log: the run's own events,
the latest parts of its loops and batches, and the batches' counts restated.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from itertools import islice, takewhile

import msgspec

from taskloom.events import events, plans
from taskloom.events.errors import DamagedEvent
from taskloom.events.ids import iteration_of
from taskloom.events.storage.log import EventRow, Log, decode_event
from taskloom.events.types import Address, Wait
from taskloom.projections.projector import fold_aside
from taskloom.projections.replay import feed

LATEST_PARTS = 50

_ENDS = {kind.type for kind in events.concrete(events.Ended)}
_Numbered = events.PassStarted | events.RoundStarted | events.ItemStarted | events.IterationEnded
_PART_STARTS = {
    plans.SubTask.kind: events.PassStarted.type,
    plans.Polling.kind: events.RoundStarted.type,
    plans.RunTasks.kind: events.ItemStarted.type,
}


def rewind(
    log: Log,
    run_id: str | None,
    progress: Callable[[int], object] | None = None,
    *,
    excerpt: bool = False,
) -> tuple[sqlite3.Connection, list[str]]:
    """Folds aside as far as `log` reads. An excerpt costs the same however far in that is."""
    rows: Iterable[EventRow]
    if run_id is None:
        rows = log.rows()
    elif excerpt:
        rows = _Excerpt(log, run_id).rows()
    else:
        of_run = feed.rows(lambda: nullcontext(log.connection), 0, run_id)
        rows = takewhile(lambda row: row[0] <= log.until, of_run)
    return fold_aside(rows, progress)


class _Excerpt:
    def __init__(self, log: Log, run_id: str) -> None:
        self._log = log
        self._run_id = run_id
        self._counts: dict[str, dict[str, int]] = {}

    def rows(self) -> list[EventRow]:
        rows = sorted(self._of_actor(self._run_id, 0))
        return [*rows, _row(self._log.until, 0, "", events.LogPruned(counts=self._counts))]

    def _of_actor(self, actor: str, since: int) -> Iterator[EventRow]:
        """The rows of the parts that begin from there on, then the loops and batches drawn."""
        begun: set[int | None] = {None, 0} if actor == self._run_id else {None}
        nodes: list[events.NodeEvent] = []
        for row in self._log.rows_of(actor, since):
            if row[3] == events.EffectsGathered.type:  # they are large, and change no view
                continue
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
        log, actor, kind = self._log, str(node.actor), node.kind
        seq = next(log.seqs(actor), 0)
        if node.wait is not Wait.ACTOR or kind not in _PART_STARTS or not seq:
            return
        if kind == plans.RunTasks.kind:  # its real first event holds all its items
            started = events.BatchStarted(parent=parent, retention_group=self._run_id)
            yield _row(seq, log.heading(seq)[0], actor, started)
            self._counts[actor] = self._count(actor)
        else:
            yield from log.rows_at([seq])
        starts = log.seqs(actor, type=_PART_STARTS[kind], newest_first=True)
        since = next(islice(starts, LATEST_PARTS - 1, None), None)
        if since is None:  # only then is the end of the queueing near
            since = next(log.seqs(actor, type=events.ItemsQueued.type, newest_first=True), seq) + 1
        yield from self._of_actor(actor, since)

    def _count(self, batch: str) -> dict[str, int]:
        """The batch's latest tally, what has happened since, and how many items it had queued."""
        execute = self._log.connection.execute
        names = "executed", "succeeded", "failed", "aborted", "ahead"
        seq, *tally = execute(
            f"""SELECT seq, {", ".join(names)} FROM tallies WHERE actor = ? AND seq <= ?
            ORDER BY seq DESC LIMIT 1""",
            [batch, self._log.until],
        ).fetchone() or [0]
        counts = Counter(dict(zip(names, tally, strict=False)))
        tallied = counts["executed"]
        counts.update(self._log.item_counts(batch, seq + 1))
        total, kept, unqueued = execute(
            """SELECT total, kept, (
                SELECT iif(type = 'items_queued', json_extract(data, '$.first'), NULL) FROM events
                WHERE actor = ?1 AND seq > ?2 AND type != 'timer_set' ORDER BY seq LIMIT 1
            ) FROM counts WHERE id = ?1""",
            [batch, self._log.until],
        ).fetchone()
        if unqueued is not None:
            total, kept = unqueued, self._kept(batch, 0, unqueued)
        passed = self._kept(batch, tallied, counts["executed"])
        return {**counts, "total": total, "kept": kept, "ahead": counts.get("ahead", kept) - passed}

    def _kept(self, batch: str, first: int, end: int) -> int:
        select = """SELECT count(*) FROM ended_items
            WHERE actor = ? AND number >= ? AND number < ? AND kept"""
        return int(self._log.connection.execute(select, [batch, first, end]).fetchone()[0])


def _decoded(row: EventRow) -> events.Event | None:
    """None for an actor's end, which is in no part and may be large, and for a damaged event."""
    seq, _, _, type, data = row
    with suppress(DamagedEvent):  # the fold meets it too, and shows the run as blocked
        return None if type in _ENDS else decode_event(seq, type, data)
    return None


def _part_of(event: events.Event | None) -> int | None:
    """The pass, round or item that an event needs to have begun."""
    if isinstance(event, events.NodeEvent):
        return iteration_of(event.path)
    return event.number if isinstance(event, _Numbered) else None


def _row(seq: int, at: int, actor: str, event: events.Event) -> EventRow:
    return seq, at, actor, event.type, msgspec.json.encode(event)
