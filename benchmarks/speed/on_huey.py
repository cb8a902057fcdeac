"""Huey on SQLite, with its consumer in this process.

It does less than the others: it keeps no history, and a task that is running at a crash is lost.
Its worker ships polling every 0.1 to 10 s. Here worker and caller poll every millisecond, and for
a lone run every 50 µs, which cuts its latency but would slow the other workloads. One worker is
faster than ten, so it has one, also for the batch, which is a chord. In `steps` each task enqueues
the next. Results are read without the write that would delete them.
"""

import sqlite3
from pathlib import Path
from typing import Any

import huey

from benchmarks.fresh import expect
from benchmarks.speed.trial import expect_durable, increment

_PATIENCE_SECONDS = 300


class System:
    def __init__(self, path: Path, workload: str, count: int) -> None:
        self._poll_seconds = 1e-3 if workload in ("steps", "runs", "batch") else 50e-6
        self._huey = huey.SqliteHuey(filename=str(path))
        expect_durable(self._huey.storage.conn)

        def count_up(number: int, target: int, key: str) -> None:
            number = increment(number)
            if number < target:
                self._count_up(number, target, key)
            else:
                self._huey.put(key, number)

        def collect(results: list[int]) -> list[int]:
            return results

        self._increment, self._count_up, self._collect = map(
            self._huey.task(), (increment, count_up, collect)
        )
        self._chains = 0
        self._consumer = self._huey.create_consumer(
            periodic=False, initial_delay=self._poll_seconds, max_delay=self._poll_seconds
        )
        self._consumer.start()

    def steps(self, count: int) -> int:
        self._chains += 1
        key = f"chain {self._chains}"
        self._count_up(0, count, key)
        self._huey.storage.wait_result(key, _PATIENCE_SECONDS, max_delay=self._poll_seconds)
        return int(self._huey.get(key, peek=True))

    def runs(self, count: int) -> list[int]:
        started = [self._increment(number) for number in range(count)]
        return [self._value_of(result) for result in started]

    def batch(self, count: int) -> list[int]:
        chord = huey.chord([*map(self._increment.s, range(count))], self._collect.s())
        return list(self._value_of(self._huey.enqueue(chord)))

    def one(self, number: int) -> int:
        return int(self._value_of(self._increment(number)))

    def close(self) -> None:
        self._consumer.stop(graceful=True)
        self._huey.storage.close()

    def check_stored(self, database: sqlite3.Connection, steps: int) -> None:
        expect("the tasks left", database.execute("SELECT count(*) FROM task").fetchone(), (0,))

    def _value_of(self, result: Any) -> Any:
        return result.get(
            blocking=True, timeout=_PATIENCE_SECONDS, max_delay=self._poll_seconds, preserve=True
        )
