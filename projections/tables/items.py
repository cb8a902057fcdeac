"""Items: a row for each item of a batch.

Items start in order, so the batch's counts say which are running, queued or skipped. Starting or
aborting any number of them therefore writes no row here. What is large is stored in parts.
"""

import sqlite3
from collections.abc import Mapping
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from taskloom.events import events
from taskloom.events.instants import Instant
from taskloom.events.storage.part_writer import LARGE, PartWriter
from taskloom.events.storage.parts import whole
from taskloom.events.types import Status
from taskloom.events.values import Value
from taskloom.projections.buffers import Appended, Buffer, Handler
from taskloom.projections.views.paging import Page

# Items are stored this many to a row, so that queueing a million does not hold up the other runs.
_LOT = 32


class ItemRow(Struct, frozen=True):
    id: str
    index: int
    item: Any
    status: Status
    value: Any
    error: str | None
    cursor: str


class Items:
    SCHEMA: ClassVar = [
        "CREATE TABLE queued_items (actor TEXT, lot INT, items TEXT, PRIMARY KEY (actor, lot))",
        """CREATE TABLE ended_items (
            actor TEXT, number INT, status TEXT, value TEXT, error TEXT, PRIMARY KEY (actor, number)
        ) WITHOUT ROWID""",
        "CREATE INDEX failed_items ON ended_items (actor, number) WHERE status = 'FAILED'",
        f"""CREATE VIEW items AS SELECT
            q.actor || '.' || q.number AS id, q.actor AS batch_id, q.number AS "index",
            {whole("q.item")} AS item,
            coalesce(e.status, CASE
                WHEN q.number < c.executed THEN iif(l.ended_at IS NULL, 'RUNNING', 'ABORTED')
                ELSE iif(l.ended_at IS NULL, 'SCHEDULED', 'SKIPPED')
            END) AS status,
            coalesce({whole("e.value")}, 'null') AS value, nullif(e.error, '') AS error, q.lot,
            CAST(q.number AS TEXT) AS cursor
        FROM (
            SELECT actor, lot, lot * {_LOT} + key AS number, value AS item
            FROM queued_items, json_each({whole("items")})
        ) q
            LEFT JOIN ended_items e ON e.actor = q.actor AND e.number = q.number
            LEFT JOIN counts c ON c.id = q.actor
            LEFT JOIN lifecycles l ON l.id = q.actor""",
    ]

    def __init__(self, connection: sqlite3.Connection, parts: PartWriter) -> None:
        self._shorten = parts.shorten
        self._queued = Appended(connection, "queued_items")
        self._ended = Appended(connection, "ended_items")
        self.buffers: list[Buffer] = [self._queued, self._ended]

    def handlers(self) -> Mapping[type[events.Event], Handler]:
        return {events.BatchStarted: self._batch_started, events.ItemEnded: self._item_ended}

    def _batch_started(self, actor: str, seq: int, at: Instant, event: events.BatchStarted) -> None:
        for lot, first in enumerate(range(0, len(event.items), _LOT)):
            self._queued.add((actor, lot, self._lot(seq, event.items[first : first + _LOT])))

    def _item_ended(self, actor: str, seq: int, at: Instant, event: events.ItemEnded) -> None:
        error = str(event.error) if event.error else ""
        value = str(self._shorten(seq, event.value), "utf-8")
        self._ended.add((actor, event.number, str(event.status), value, error))

    def _lot(self, seq: int, items: list[Value]) -> str:
        """A list of each item's JSON as a string, which SQL gives back to the letter.

        Encoded values hold no line breaks, so one can stand between them.
        """
        lines = b"\n".join(items)
        if len(lines) >= LARGE:
            lines = b"\n".join([self._shorten(seq, item) for item in items])
        texts = msgspec.json.encode(lines.decode().split("\n"))
        return str(self._shorten(seq, Value(texts)), "utf-8")


def items_among(numbers: range) -> str:
    """SQL for those items of the batch that is its parameter."""
    low, high = sorted((numbers[0], numbers[-1])) if numbers else (0, -1)
    return f"""SELECT * FROM items WHERE batch_id = ?1
        AND lot BETWEEN {low // _LOT} AND {high // _LOT} AND "index" BETWEEN {low} AND {high}"""


def failed_items(page: Page) -> str:
    return f"""WITH wanted AS (
        SELECT number FROM ended_items INDEXED BY failed_items
        WHERE actor = ?1 AND status = 'FAILED' {page.clause("number")}
    )
    SELECT * FROM items WHERE batch_id = ?1
        AND lot IN (SELECT number / {_LOT} FROM wanted) AND "index" IN wanted"""
