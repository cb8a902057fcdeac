"""Logs: a row for each line that a step has logged, and one for each gap that the cap has left."""

import sqlite3
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct

from taskloom.events.instants import to_datetime
from taskloom.events.storage.notes import FIRST_LINES, Line
from taskloom.projections.buffers import iso
from taskloom.projections.views.paging import Page

_decode = msgspec.json.Decoder(list[Line]).decode


class LogRow(Struct, frozen=True):
    at: datetime
    level: str
    message: str
    fields: dict[str, Any]
    step: str
    attempt: int
    run_id: str
    owner_id: str  # the run, loop or batch that the step is in
    part: int
    path: str
    cursor: str


_AT, _LEVEL, _MESSAGE, _FIELDS = (f"json_extract(value, '$[{n}]')" for n in range(4))

# For plain SQL, which has no rows for the gaps
SCHEMA = [
    f"""CREATE VIEW logs AS SELECT
        {iso(_AT)} AS at, {_LEVEL} AS level, {_MESSAGE} AS message, {_FIELDS} AS fields, step,
        attempt, run_id, actor AS owner_id, part, c.path, c.id || '.' || (first + key) AS cursor
    FROM log_chunks c, json_each(lines)
    WHERE NOT omitted OR first + key >= {FIRST_LINES} + omitted"""
]


def read_logs(
    connection: sqlite3.Connection, scope: str, step: str | None, page: Page
) -> list[LogRow]:
    cursor, side = page.cursor(2), "<=" if page.newest_first else ">="
    chunks = connection.execute(
        f"""SELECT id, first, omitted, lines, step, attempt, run_id, actor, part, path
        FROM log_scopes CROSS JOIN log_chunks ON id = chunk
        WHERE scope = ?1 AND step = coalesce(?2, step)
        {f"AND chunk {side} {cursor[0]}" if cursor else ""}
        {page.order("chunk")}""",
        [scope, step],
    )

    def rows() -> Iterator[LogRow]:
        for id, first, omitted, lines, *where in chunks:
            numbered = _numbered(first, omitted, _decode(lines))
            for number, (at, *line) in numbered[:: -1 if page.newest_first else 1]:
                is_past = (id, number) < cursor if page.newest_first else (id, number) > cursor
                if is_past or not cursor:
                    yield LogRow(to_datetime(at), *line, *where, f"{id}.{number}")  # type: ignore[call-arg,arg-type]

    return list(islice(rows(), page.size))


def _numbered(first: int, omitted: int, lines: list[Line]) -> list[tuple[int, Line]]:
    numbered = list(enumerate(lines, first))
    if not omitted:
        return numbered
    kept = numbered[FIRST_LINES + omitted - first :]
    number, line = kept[0]
    words = f"{omitted:,} {'line is' if omitted == 1 else 'lines are'} left out here"
    return [(number - 1, Line(line.at, "warning", words, {"omitted": omitted})), *kept]
