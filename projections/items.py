"""Items: a row for each item of a batch.

Items start in order, so the batch's counts say which are running, queued or skipped. Starting or
aborting any number of them therefore writes no row here.
"""

import sqlite3
from collections.abc import Mapping
from typing import Any, ClassVar

from msgspec import Struct

from taskloom.events import catalog
from taskloom.events.instants import Instant
from taskloom.events.terms import Status
from taskloom.projections.tables import Appended, Buffer, Handler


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
        """CREATE TABLE queued_items (
            actor TEXT, number INT, item TEXT, PRIMARY KEY (actor, number)
        ) WITHOUT ROWID""",
        """CREATE TABLE ended_items (
            actor TEXT, number INT, status TEXT, value TEXT, error TEXT, PRIMARY KEY (actor, number)
        ) WITHOUT ROWID""",
        "CREATE INDEX failed_items ON ended_items (actor, number) WHERE status = 'FAILED'",
        """CREATE VIEW items AS SELECT
            q.actor || '.' || q.number AS id, q.actor AS batch_id, q.number AS "index", q.item,
            coalesce(e.status, CASE
                WHEN q.number < c.executed THEN iif(l.ended_at IS NULL, 'RUNNING', 'ABORTED')
                ELSE iif(l.ended_at IS NULL, 'SCHEDULED', 'SKIPPED')
            END) AS status,
            coalesce(e.value, 'null') AS value, nullif(e.error, '') AS error,
            CAST(q.number AS TEXT) AS cursor
        FROM queued_items q
            LEFT JOIN ended_items e ON e.actor = q.actor AND e.number = q.number
            LEFT JOIN counts c ON c.id = q.actor
            LEFT JOIN lifecycles l ON l.id = q.actor""",
    ]

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._queued = Appended(connection, "queued_items")
        self._ended = Appended(connection, "ended_items")
        self.buffers: list[Buffer] = [self._queued, self._ended]

    def handlers(self) -> Mapping[type[catalog.Event], Handler]:
        return {catalog.BatchStarted: self._batch_started, catalog.ItemEnded: self._item_ended}

    def _batch_started(
        self, actor: str, seq: int, at: Instant, event: catalog.BatchStarted
    ) -> None:
        self._queued.write(
            (actor, number, str(item, "utf-8")) for number, item in enumerate(event.items)
        )

    def _item_ended(self, actor: str, seq: int, at: Instant, event: catalog.ItemEnded) -> None:
        error = str(event.error) if event.error else ""
        self._ended.add((actor, event.number, str(event.status), str(event.value, "utf-8"), error))
