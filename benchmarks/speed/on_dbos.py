"""DBOS on SQLite, in the fastest durable form found for each workload, with no telemetry.

It ships with a rollback journal. Here a connection hook switches it to WAL, which is faster, and
keeps `synchronous=FULL`. A lone run is called in the caller's thread, with no hand-over. The batch
is one async workflow that gathers its steps in waves, which beats both child workflows and a
queue. Where several threads write, the pool has one connection, so that none of them sleeps on
SQLite's lock.
"""

import asyncio
import sqlite3
from pathlib import Path

import sqlalchemy
from dbos import DBOS

from benchmarks.fresh import expect
from benchmarks.speed.trial import AT_ONCE, expect_durable, increment


@DBOS.step(name="increment")
def _step(number: int) -> int:
    return increment(number)


@DBOS.step(name="increment_async")
async def _async_step(number: int) -> int:
    return increment(number)


@DBOS.workflow()
def _count_up(number: int, times: int) -> int:
    for _ in range(times):
        number = _step(number)
    return number


@DBOS.workflow()
async def _fan_out(numbers: list[int]) -> list[int]:
    results: list[int] = []
    while wave := numbers[len(results) : len(results) + AT_ONCE]:
        results.extend(await asyncio.gather(*map(_async_step, wave)))
    return results


def _switch_to_wal(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    expect_durable(connection)


class System:
    def __init__(self, path: Path, workload: str, count: int) -> None:
        sqlalchemy.event.listen(sqlalchemy.Pool, "connect", _switch_to_wal)
        DBOS(
            config={
                "name": "benchmark",
                "system_database_url": f"sqlite:///{path}",
                "sys_db_pool_size": 1 if workload in ("runs", "batch") else None,
                "enable_otlp": False,
                "log_level": "ERROR",
            }
        )
        DBOS.launch()
        self._loop = asyncio.Runner()  # one for the warm-up and the trial

    def steps(self, count: int) -> int:
        return int(_count_up(0, count))

    def runs(self, count: int) -> list[int]:
        started = [DBOS.start_workflow(_count_up, number, 1) for number in range(count)]
        return [handle.get_result(polling_interval_sec=0.01) for handle in started]

    def batch(self, count: int) -> list[int]:
        return list(self._loop.run(_fan_out([*range(count)])))

    def one(self, number: int) -> int:
        return int(_count_up(number, 1))

    def close(self) -> None:
        DBOS.destroy()
        self._loop.close()

    def check_stored(self, database: sqlite3.Connection, steps: int) -> None:
        stored = """SELECT status, count(*)
            FROM operation_outputs JOIN workflow_status USING (workflow_uuid)
            WHERE function_name LIKE 'increment%' GROUP BY status"""
        expect("the steps stored", database.execute(stored).fetchall(), [("SUCCESS", steps)])
