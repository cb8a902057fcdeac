"""Items: a row for each item of a batch."""

from typing import Any

from msgspec import Struct

from taskloom.events.storage.parts import whole
from taskloom.events.types import Status
from taskloom.projections.tables.items import LOT
from taskloom.projections.views.paging import Page


class ItemRow(Struct, frozen=True):
    id: str
    index: int
    item: Any
    status: Status
    value: Any
    error: str | None
    cursor: str


SCHEMA = [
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
        SELECT actor, lot, lot * {LOT} + key AS number, value AS item
        FROM queued_items, json_each({whole("items")})
    ) q
        LEFT JOIN ended_items e ON e.actor = q.actor AND e.number = q.number
        LEFT JOIN counts c ON c.id = q.actor
        LEFT JOIN lifecycles l ON l.id = q.actor"""
]


def items_among(numbers: range) -> str:
    """SQL for those items of the batch that is its parameter."""
    low, high = sorted((numbers[0], numbers[-1])) if numbers else (0, -1)
    return f"""SELECT * FROM items WHERE batch_id = ?1
        AND lot BETWEEN {low // LOT} AND {high // LOT} AND "index" BETWEEN {low} AND {high}"""


def failed_items(page: Page) -> str:
    return f"""WITH wanted AS (
        SELECT number FROM ended_items INDEXED BY failed_items
        WHERE actor = ?1 AND status = 'FAILED' {page.clause("number")}
    )
    SELECT * FROM items WHERE batch_id = ?1
        AND lot IN (SELECT number / {LOT} FROM wanted) AND "index" IN wanted"""
