"""The floor: bare SQLite in WAL mode, making only the synced commits that durability calls for.

That is one commit for each sequential step, one for each ten items of a batch, and one for each
start or signal, which also carries the result of the one before. A lone run needs two: its start
and its end. A client commits the start itself, and it and the owner wake each other through pipes.

Each row has 200 bytes beside its result, and there is no index. A result that is no number is
encoded as MessagePack, and is neither checked nor read back. Its pages are as small as taskloom's.
"""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.fresh import expect
from benchmarks.speed.samples import increment
from benchmarks.speed.trial import expect_durable
from benchmarks.speed.workloads import AT_ONCE, PAGE, Workload

_TO_OWNER, _TO_CLIENT = ".starts", ".results"


class System:
    def __init__(self, path: Path, workload: Workload, count: int) -> None:
        self._connection = _connect(path)
        self._connection.execute("CREATE TABLE records (result INT, padding BLOB)")
        self._step = workload.step
        self._encode: Callable[[Any], object] = int
        if workload.step is not increment:
            from msgspec.msgpack import encode  # which a first result does not wait for

            self._encode = encode
        if workload.form == "client":
            for suffix in (_TO_OWNER, _TO_CLIENT):
                os.mkfifo(path.with_suffix(suffix))
            threading.Thread(target=self._serve, args=[path], daemon=True).start()

    def chain(self, value: Any, count: int) -> Any:
        for _ in range(count):
            value = self._step(value)
            _commit(self._connection, self._encode(value))
        return value

    loop = chain

    def appending(self, messages: list[Any], count: int) -> list[Any]:
        for _ in range(count):
            messages += (new := self._step(messages))
            _commit(self._connection, self._encode(new))
        return messages

    def one(self, number: int) -> Any:
        _commit(self._connection, None)
        return self.chain(number, 1)

    @staticmethod
    @contextmanager
    def client(path: Path) -> Iterator[Callable[[int], int]]:
        def one(number: int) -> int:
            _commit(connection, None)
            print(number, file=starts, flush=True)
            return int(results.readline())

        with (
            closing(_connect(path)) as connection,
            path.with_suffix(_TO_OWNER).open("w") as starts,
            path.with_suffix(_TO_CLIENT).open() as results,
        ):
            yield one

    def runs(self, numbers: list[int]) -> list[int]:
        results: list[int] = []
        for number in numbers:
            _commit(self._connection, *results[-1:], None)
            results.append(self._step(number))
        _commit(self._connection, results[-1])
        return results

    def batch(self, values: list[Any]) -> list[Any]:
        results: list[Any] = []
        for first in range(0, len(values), AT_ONCE):
            results += map(self._step, values[first : first + AT_ONCE])
            _commit(self._connection, *map(self._encode, results[first:]))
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

    def _serve(self, path: Path) -> None:
        with (
            path.with_suffix(_TO_OWNER).open() as starts,
            path.with_suffix(_TO_CLIENT).open("w") as results,
        ):
            for number in starts:
                print(self.chain(int(number), 1), file=results, flush=True)


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, check_same_thread=False)
    connection.executescript(
        """PRAGMA page_size = 2048; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        PRAGMA wal_autocheckpoint = 1800"""
    )
    expect_durable(connection)
    return connection


def _commit(connection: sqlite3.Connection, *results: object) -> None:
    """None stands for the start of a run."""
    with connection:
        connection.executemany("INSERT INTO records VALUES (?, zeroblob(200))", zip(results))
