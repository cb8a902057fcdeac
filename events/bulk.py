"""Writing many rows with few statements."""

import sqlite3
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, islice

_MOST_ROWS = 256


def execute_rows(
    connection: sqlite3.Connection, sql: str, rows: Iterable[Sequence[object]]
) -> None:
    """Runs `sql` with the rows in place of its `{}`.

    `executemany` would give up the GIL once a row, and beside a busy step it takes 5 ms to get it
    back. Rows go in lots whose sizes are few, so that their statements stay compiled.
    """
    remaining = iter(rows)
    while lot := list(islice(remaining, _MOST_ROWS)):
        while lot:
            count = len(lot) if len(lot) <= 16 else 1 << len(lot).bit_length() - 1
            statement = _statement(sql, len(lot[0]), count)
            connection.execute(statement, list(chain.from_iterable(lot[:count])))
            del lot[:count]


@lru_cache(maxsize=512)
def _statement(sql: str, width: int, count: int) -> str:
    row = f"({','.join('?' * width)})"
    return sql.format(",".join([row] * count))
