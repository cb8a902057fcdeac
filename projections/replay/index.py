"""Where the events of one run lie in the log: what the replay slider moves along."""

import json
import sqlite3
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

from taskloom.events.instants import to_datetime
from taskloom.events.storage.log import Log
from taskloom.projections.lookups import Lookups

MOST_STOPS = 1_000

_MOST_ACTORS = 100
_NEARBY = 2_000  # events
_SHOWN_BYTES = 240
_LIGHT_BYTES = 2**20


class EventPreview(NamedTuple):
    """An event, with only the start of its data."""

    seq: int
    at: datetime
    actor: str
    type: str
    data: str
    size: int


class ReplayIndex:
    """A run may hold a million loops, so only those of its own nodes and a few more are followed.

    The events of the others lie among their parents', and are found by reading what is nearby.
    """

    def __init__(self, connection: sqlite3.Connection, run_id: str) -> None:
        self._connection = connection
        self._run_id = run_id
        self._log = Log(connection)
        own = connection.execute(
            """SELECT id FROM steps CROSS JOIN lifecycles ON id = actor_id
            WHERE owner_id = ?1 AND run_id = ?1""",
            [run_id],
        )
        more = Lookups(connection).loops_and_batches(run_id, _MOST_ACTORS)
        self._actors = {run_id, *(id for (id,) in own), *more}

    def stops(self) -> list[int]:
        """The slider's positions: every event, or in a long run a share from each actor."""
        every = sorted(
            islice(chain.from_iterable(map(self._log.seqs, self._actors)), MOST_STOPS + 1)
        )
        if len(every) <= MOST_STOPS:
            return every
        share = max(MOST_STOPS // len(self._actors), 2)
        return sorted({seq for actor in self._actors for seq in self._spread(actor, share)})

    def up_to(self, seq: int, limit: int) -> list[EventPreview]:
        """The latest events at or before `seq`, newest first."""
        found, log = self._between(seq - _NEARBY, seq), Log(self._connection, seq)
        for actor in self._actors:
            found.update(islice(log.seqs(actor, newest_first=True), limit))
        return [self._preview(seq) for seq in sorted(found, reverse=True)[:limit]]

    def after(self, seq: int) -> int | None:
        found = self._between(seq + 1, seq + _NEARBY)
        for actor in self._actors:
            found.update(islice(self._log.seqs(actor, seq + 1), 1))
        return min(found, default=None)

    def is_light(self, seq: int) -> bool:
        """Whether the run's own events, which hold its variables, are quick to read."""
        own = list(islice(Log(self._connection, seq).seqs(self._run_id), MOST_STOPS))
        sizes = (self._log.preview(seq, 0)[1] for seq in own)
        return len(own) < MOST_STOPS and sum(sizes) <= _LIGHT_BYTES

    def _spread(self, actor: str, share: int) -> list[int]:
        seqs = list(islice(self._log.seqs(actor), share + 1))
        if len(seqs) <= share:
            return seqs
        last = next(self._log.seqs(actor, newest_first=True))
        return [seqs[0] + (last - seqs[0]) * stop // (share - 1) for stop in range(share)]

    def _between(self, low: int, high: int) -> set[int]:
        actors = self._log.actors(low, high)
        select = (
            "SELECT l.id FROM json_each(?) CROSS JOIN lifecycles l ON l.id = value AND run_id = ?"
        )
        rows = self._connection.execute(select, [json.dumps([*{*actors.values()}]), self._run_id])
        of_run = {id for (id,) in rows}
        return {seq for seq, actor in actors.items() if actor in of_run}

    def _preview(self, seq: int) -> EventPreview:
        at, actor, type = self._log.heading(seq)
        return EventPreview(
            seq, to_datetime(at), actor, type, *self._log.preview(seq, _SHOWN_BYTES)
        )
