"""The floor: bare SQLite in WAL mode, making only the synced commits that durability calls for.

That is one commit for each sequential step, one for each ten items of a batch, and one for each
start or signal, which also carries the result of the one before. A lone run needs two: its start
and its end. Each row has 200 bytes, and there is no index, thread or encoding, so it does only the
workloads with numbers. Its pages are as small as taskloom's.
"""

import sqlite3
from pathlib import Path

from benchmarks.fresh import expect
from benchmarks.speed.samples import increment
from benchmarks.speed.trial import expect_durable
from benchmarks.speed.workloads import AT_ONCE, PAGE, Workload


class System:
    CANNOT = ("dict-rows", "dataclass-rows", "dict-batch")

    def __init__(self, path: Path, workload: Workload, count: int) -> None:
        self._connection = sqlite3.connect(path)
        self._connection.executescript(
            """PRAGMA page_size = 2048; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            PRAGMA wal_autocheckpoint = 1800; CREATE TABLE records (result INT, padding BLOB)"""
        )
        expect_durable(self._connection)

    def chain(self, number: int, count: int) -> int:
        for _ in range(count):
            number = increment(number)
            self._commit(number)
        return number

    def one(self, number: int) -> int:
        self._commit(None)
        return self.chain(number, 1)

    def runs(self, numbers: list[int]) -> list[int]:
        results: list[int] = []
        for number in numbers:
            self._commit(*results[-1:], None)
            results.append(increment(number))
        self._commit(results[-1])
        return results

    def batch(self, numbers: list[int]) -> list[int]:
        results: list[int] = []
        for first in range(0, len(numbers), AT_ONCE):
            results += map(increment, numbers[first : first + AT_ONCE])
            self._commit(*results[first:])
        return results

    async_batch = children = batch

    def signals(self, numbers: list[int]) -> int:
        return self.runs(numbers)[-1]

    def page(self) -> list[tuple[int, bool]]:
        newest = "SELECT rowid, 1 FROM records WHERE result IS NOT NULL ORDER BY rowid DESC LIMIT ?"
        return self._connection.execute(newest, [PAGE]).fetchall()

    def status(self, run_id: int) -> bool:
        select = "SELECT result IS NOT NULL FROM records WHERE rowid = ?"
        return bool(self._connection.execute(select, [run_id]).fetchone()[0])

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
