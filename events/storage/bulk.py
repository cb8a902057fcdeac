"""Writing many rows with few statements."""

import sqlite3
from collections.abc import Sequence
from functools import lru_cache, reduce
from operator import iadd

_ANY_COUNT = 48  # up to here, one statement; beyond, powers of two
_MOST_ROWS = 256


def execute_rows(
    connection: sqlite3.Connection, sql: str, rows: Sequence[Sequence[object]]
) -> None:
    """Runs `sql` with the rows in place of its `{}`.

    `executemany` would give up the GIL once a row, and beside a busy step it takes 5 ms to get it
    back. Rows go in lots whose sizes are few, so that their statements stay compiled.
    """
    done, total = 0, len(rows)
    while left := total - done:
        count = left if left <= _ANY_COUNT else min(1 << left.bit_length() - 1, _MOST_ROWS)
        values = rows[done] if count == 1 else reduce(iadd, rows[done : done + count], [])
        connection.execute(_statement(sql, len(rows[0]), count), values)
        done += count


@lru_cache(maxsize=512)
def _statement(sql: str, width: int, count: int) -> str:
    row = f"({','.join('?' * width)})"
    return sql.format(",".join([row] * count))
