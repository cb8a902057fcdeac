"""The events as users read them."""

import sqlite3
from array import array
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from taskloom.events import values
from taskloom.events.instants import to_datetime
from taskloom.events.storage.log import SELECT_EVENTS, EventRow
from taskloom.projections.views.queries import Connect

# No read is left open while the caller works, or it would keep the write-ahead log from restarting.
_PAGE = 1_000


class EventRecord(Struct, frozen=True):
    seq: int
    at: datetime
    actor: str
    type: str
    data: dict[str, Any]


def records(connect: Connect, after: int, run_id: str | None) -> Iterator[EventRecord]:
    for seq, at, actor, type, data in rows(connect, after, run_id):
        try:
            decoded = dict(values.decode(data))
        except (ValueError, TypeError, msgspec.DecodeError):
            decoded = {"undecodable": repr(data)}
        yield EventRecord(seq, to_datetime(at), actor, type, decoded)


def rows(connect: Connect, after: int, run_id: str | None) -> Iterator[EventRow]:
    """All events, or those of one run and its loops and batches."""
    if run_id is None:
        while page := _fetch(connect, "seq > ? ORDER BY seq LIMIT ?", after, _PAGE):
            yield from page
            after = page[-1][0]
        return
    with connect() as connection:
        seqs = seqs_of_run(connection, run_id, after)
    for start in range(0, len(seqs), _PAGE):
        wanted = str(seqs[start : start + _PAGE].tolist())
        yield from _fetch(connect, "seq IN (SELECT value FROM json_each(?)) ORDER BY seq", wanted)


def seqs_of_run(connection: sqlite3.Connection, run_id: str, after: int = 0) -> "array[int]":
    found = connection.execute(
        """SELECT seq FROM events WHERE seq > ?2 AND actor IN (
            SELECT ?1 UNION ALL SELECT id FROM lifecycles WHERE run_id = ?1 AND run_id != id
            AND kind IN ('subtask_loop', 'polling_loop', 'run_tasks')
        ) ORDER BY +seq""",
        [run_id, after],
    )
    return array("q", (seq for (seq,) in found))


def _fetch(connect: Connect, condition: str, *parameters: object) -> list[EventRow]:
    with connect() as connection:
        return connection.execute(f"{SELECT_EVENTS} WHERE {condition}", parameters).fetchall()
