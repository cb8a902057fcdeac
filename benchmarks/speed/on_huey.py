"""Huey on SQLite, with its consumer in this process.

It does less than the others: it keeps no history, and a task that is running at a crash is lost.
Its worker ships polling every 0.1 to 10 s. Here worker and caller poll every millisecond, and for
a lone run every 50 µs, which cuts its latency but would slow the other workloads. One worker is
faster than ten, so it has one, also for the batch, which is a chord. In a chain each task enqueues
the next. Results are read without the write that would delete them.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import huey

from benchmarks.fresh import expect
from benchmarks.speed.trial import expect_durable
from benchmarks.speed.workloads import WORKLOADS, Workload

_PATIENCE_SECONDS = 300


class _Application:
    """What the consumer's process and a client's have in common."""

    def __init__(self, path: Path, workload: Workload) -> None:
        self._poll_seconds = 1e-3 if workload.is_rate else 50e-6
        self._huey = huey.SqliteHuey(filename=str(path))
        expect_durable(self._huey.storage.conn)

        def link(value: Any, left: int, key: str) -> None:
            value = workload.step(value)
            if left > 1:
                self._link(value, left - 1, key)
            else:
                self._huey.put(key, value)

        def collect(results: list[Any]) -> list[Any]:
            return results

        self._step, self._link, self._collect = map(
            self._huey.task(), (workload.step, link, collect)
        )

    def one(self, value: Any) -> Any:
        return self._value_of(self._step(value))

    def close(self) -> None:
        self._huey.storage.close()

    def _value_of(self, result: Any) -> Any:
        return result.get(
            blocking=True, timeout=_PATIENCE_SECONDS, max_delay=self._poll_seconds, preserve=True
        )


class System(_Application):
    def __init__(self, path: Path, workload: Workload, count: int) -> None:
        super().__init__(path, workload)
        self._chains = 0
        self._consumer = self._huey.create_consumer(
            periodic=False, initial_delay=self._poll_seconds, max_delay=self._poll_seconds
        )
        self._consumer.start()

    def chain(self, value: Any, count: int) -> Any:
        self._chains += 1
        key = f"chain {self._chains}"
        self._link(value, count, key)
        self._huey.storage.wait_result(key, _PATIENCE_SECONDS, max_delay=self._poll_seconds)
        return self._huey.get(key, peek=True)

    loop = chain

    @staticmethod
    @contextmanager
    def client(path: Path) -> Iterator[Callable[[Any], Any]]:
        with closing(_Application(path, WORKLOADS["client"])) as application:
            yield application.one

    def runs(self, values: list[Any]) -> list[Any]:
        started = [*map(self._step, values)]
        return [*map(self._value_of, started)]

    def batch(self, values: list[Any]) -> Any:
        chord = huey.chord([*map(self._step.s, values)], self._collect.s())
        return self._value_of(self._huey.enqueue(chord))

    def close(self) -> None:
        self._consumer.stop(graceful=True)
        super().close()

    def check_stored(self, database: sqlite3.Connection, steps: int) -> None:
        expect("the tasks left", database.execute("SELECT count(*) FROM task").fetchone(), (0,))
