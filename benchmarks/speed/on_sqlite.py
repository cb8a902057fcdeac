"""The floor: bare SQLite in WAL mode, making only the synced commits that durability calls for.

That is one commit for each sequential step, one for each ten items of a batch, and one for each
start, which also carries the result of the run before. A lone run needs two: its start and its end.
Each row has 200 bytes, and there is no index, thread or encoding.
"""

import sqlite3
from pathlib import Path

from benchmarks.fresh import expect
from benchmarks.speed.trial import AT_ONCE, expect_durable, increment


class System:
    def __init__(self, path: Path, workload: str, count: int) -> None:
        self._connection = sqlite3.connect(path)
        self._connection.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            CREATE TABLE records (result INT, padding BLOB)"""
        )
        expect_durable(self._connection)

    def steps(self, count: int) -> int:
        number = 0
        for _ in range(count):
            number = increment(number)
            self._commit(number)
        return number

    def runs(self, count: int) -> list[int]:
        results: list[int] = []
        for number in range(count):
            self._commit(*results[-1:], None)
            results.append(increment(number))
        self._commit(results[-1])
        return results

    def batch(self, count: int) -> list[int]:
        results: list[int] = []
        for first in range(0, count, AT_ONCE):
            results += map(increment, range(count)[first : first + AT_ONCE])
            self._commit(*results[first:])
        return results

    def one(self, number: int) -> int:
        self._commit(None)
        result = increment(number)
        self._commit(result)
        return result

    def close(self) -> None:
        self._connection.close()

    def check_stored(self, database: sqlite3.Connection, steps: int) -> None:
        stored = database.execute("SELECT count(result) FROM records").fetchone()
        expect("the steps stored", stored, (steps,))

    def _commit(self, *results: int | None) -> None:
        """None stands for the start of a run."""
        with self._connection:
            self._connection.executemany(
                "INSERT INTO records VALUES (?, zeroblob(200))", zip(results)
            )
