"""Where the events of one run lie in the log: what the replay slider moves along."""

import json
import sqlite3
from datetime import datetime
from typing import NamedTuple

from taskloom.events.instants import to_datetime
from taskloom.events.storage.log import LAST_SEQ, Log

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
        rows = connection.execute(
            """SELECT ?1
            UNION SELECT id FROM steps CROSS JOIN lifecycles ON id = actor_id
                WHERE owner_id = ?1 AND run_id = ?1
            UNION SELECT * FROM (
                SELECT id FROM lifecycles WHERE run_id = ?1 AND run_id != id
                AND kind IN ('subtask_loop', 'polling_loop', 'run_tasks') LIMIT ?2
            )""",
            [run_id, _MOST_ACTORS],
        )
        self._actors: list[str] = [id for (id,) in rows]

    def stops(self) -> list[int]:
        """The slider's positions: every event, or in a long run a share from each actor."""
        every = self._seqs(
            "WHERE actor IN (SELECT value FROM json_each(?)) LIMIT ?",
            json.dumps(self._actors),
            MOST_STOPS + 1,
        )
        if len(every) <= MOST_STOPS:
            return sorted(every)
        share = max(MOST_STOPS // len(self._actors), 2)
        return sorted({seq for actor in self._actors for seq in self._spread(actor, share)})

    def up_to(self, seq: int, limit: int) -> list[EventPreview]:
        """The latest events at or before `seq`, newest first."""
        found = self._closest(0, seq, (seq - _NEARBY, seq), "DESC", limit)
        return [self._preview(seq) for seq in sorted(found, reverse=True)[:limit]]

    def after(self, seq: int) -> int | None:
        return min(
            self._closest(seq + 1, LAST_SEQ, (seq + 1, seq + _NEARBY), "ASC", 1), default=None
        )

    def is_light(self, seq: int) -> bool:
        """Whether the run's own events, which hold its variables, are quick to read."""
        own = self._seqs("WHERE actor = ? AND seq <= ? LIMIT ?", self._run_id, seq, MOST_STOPS)
        return len(own) < MOST_STOPS and sum(self._data(seq)[1] for seq in own) <= _LIGHT_BYTES

    def _spread(self, actor: str, share: int) -> list[int]:
        seqs = self._seqs("WHERE actor = ? ORDER BY seq LIMIT ?", actor, share + 1)
        if len(seqs) <= share:
            return seqs
        (last,) = self._seqs("WHERE actor = ? ORDER BY seq DESC LIMIT 1", actor)
        return [seqs[0] + (last - seqs[0]) * stop // (share - 1) for stop in range(share)]

    def _closest(
        self, low: int, high: int, nearby: tuple[int, int], order: str, limit: int
    ) -> set[int]:
        within = f"events.seq BETWEEN ? AND ? ORDER BY events.seq {order} LIMIT {limit}"
        of_run = "CROSS JOIN lifecycles ON id = events.actor WHERE run_id = ?"
        found = set(self._seqs(f"{of_run} AND {within}", self._run_id, *nearby))
        for actor in self._actors:
            found.update(self._seqs(f"WHERE actor = ? AND {within}", actor, low, high))
        return found

    def _seqs(self, clauses: str, *parameters: object) -> list[int]:
        rows = self._connection.execute(f"SELECT events.seq FROM events {clauses}", parameters)
        return [seq for (seq,) in rows]

    def _preview(self, seq: int) -> EventPreview:
        select = "SELECT at, actor, type FROM events WHERE seq = ?"
        at, actor, type = self._connection.execute(select, [seq]).fetchone()
        return EventPreview(seq, to_datetime(at), actor, type, *self._data(seq))

    def _data(self, seq: int) -> tuple[str, int]:
        return Log(self._connection).preview(seq, _SHOWN_BYTES)
