"""Writing many rows with few statements."""

import sqlite3

_ANY_COUNT = 48  # up to here, one statement; beyond, powers of two
_MOST_ROWS = 256


class Bulk:
    """Runs `sql` with the rows that were added in place of its `{}`.

    `executemany` would give up the GIL once a row, and beside a busy step it takes 5 ms to get it
    back. Rows go in lots whose sizes are few, so that their statements stay compiled.
    """

    def __init__(self, connection: sqlite3.Connection, sql: str, row: int | str) -> None:
        """`row` is how many values each has, or SQL for it: binding is much of what a row costs."""
        self.values: list[object] = []  # of one row after another
        self.add = self.values.extend
        self._execute, self._sql = connection.cursor().execute, sql
        self._row = f"({row if isinstance(row, str) else ','.join('?' * row)})"
        self._width = self._row.count("?")
        self._statements: dict[int, str] = {}  # by their number of values

    def flush(self) -> None:
        values = self.values
        if statement := self._statements.get(len(values)):
            self._execute(statement, values)
        else:
            done = 0
            while left := (len(values) - done) // self._width:
                rows = left if left <= _ANY_COUNT else min(1 << left.bit_length() - 1, _MOST_ROWS)
                lot = values[done : (done := done + rows * self._width)]
                self._execute(self._statement(rows), lot)
        values.clear()

    def forget(self) -> None:
        self.values.clear()

    def _statement(self, rows: int) -> str:
        if (size := rows * self._width) not in self._statements:
            self._statements[size] = self._sql.format(",".join([self._row] * rows))
        return self._statements[size]
