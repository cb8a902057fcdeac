"""DBOS on SQLite, in the fastest durable form found for each workload, with no telemetry.

It ships with a rollback journal. Here a connection hook switches it to WAL, which is faster, and
keeps `synchronous=FULL`. A lone run is called in the caller's thread, with no hand-over. The batch
is one async workflow that gathers its steps in waves, which beats both child workflows and a
queue. Where several threads write, the pool has one connection, so that none of them sleeps on
SQLite's lock. Reads leave out inputs and outputs. It ships polling once a second: here that is
every 10 ms, and for a client and its queue every 0.3 ms.
"""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy
from dbos import DBOS, DBOSClient

from benchmarks.fresh import expect
from benchmarks.speed.trial import expect_durable
from benchmarks.speed.workloads import AT_ONCE, PAGE, Workload

_POLL_SECONDS = 0.01
_CLIENT_POLL_SECONDS = 0.0003
_LONE_WRITER = ("chain", "loop", "appending", "one")
_BARE = {"load_input": False, "load_output": False}

_function: Callable[[Any], Any]


@DBOS.step(name="work")
def _step(value: Any) -> Any:
    return _function(value)


@DBOS.step(name="work_async")
async def _async_step(value: Any) -> Any:
    return _function(value)


@DBOS.workflow(name="chain")
def _chain(value: Any, times: int) -> Any:
    for _ in range(times):
        value = _step(value)
    return value


@DBOS.workflow()
def _append(messages: list[Any], times: int) -> list[Any]:
    for _ in range(times):
        messages += _step(messages)
    return messages


@DBOS.workflow()
async def _fan_out(values: list[Any]) -> list[Any]:
    results: list[Any] = []
    while wave := values[len(results) : len(results) + AT_ONCE]:
        results.extend(await asyncio.gather(*map(_async_step, wave)))
    return results


@DBOS.workflow()
def _parent(values: list[Any]) -> list[Any]:
    """Calling each child in turn is faster than starting ten and waiting for them."""
    return [_chain(value, 1) for value in values]


@DBOS.workflow()
def _listen(times: int) -> Any:
    return [_step(DBOS.recv("next")) for _ in range(times)][-1]


@sqlalchemy.event.listens_for(sqlalchemy.Pool, "connect")
def _switch_to_wal(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    expect_durable(connection)


class System:
    def __init__(self, path: Path, workload: Workload, count: int) -> None:
        global _function
        _function = workload.step
        config = {
            "name": "benchmark",
            "system_database_url": f"sqlite:///{path}",
            "sys_db_pool_size": None if workload.form in _LONE_WRITER else 1,
            "enable_otlp": False,
            "log_level": "ERROR",
        }
        if workload.form == "signals":
            config["notification_listener_polling_interval_sec"] = _POLL_SECONDS
        DBOS(config=config)
        DBOS.launch()
        if workload.form == "client":
            DBOS.register_queue("inbox", polling_interval_sec=_CLIENT_POLL_SECONDS)
        self._loop = asyncio.Runner()  # one for the warm-up and the trial

    def chain(self, value: Any, count: int) -> Any:
        return _chain(value, count)

    loop = chain

    def appending(self, messages: list[Any], count: int) -> Any:
        return _append(messages, count)

    def one(self, value: Any) -> Any:
        return _chain(value, 1)

    @staticmethod
    @contextmanager
    def client(path: Path) -> Iterator[Callable[[Any], Any]]:
        client = DBOSClient(system_database_url=f"sqlite:///{path}")
        options = {"queue_name": "inbox", "workflow_name": "chain"}
        yield lambda value: _result_of(client.enqueue(options, value, 1), _CLIENT_POLL_SECONDS)
        client.destroy()

    def runs(self, values: list[Any]) -> list[Any]:
        started = [DBOS.start_workflow(_chain, value, 1) for value in values]
        return [*map(_result_of, started)]

    def batch(self, values: list[Any]) -> Any:
        return self._loop.run(_fan_out(values))

    async_batch = batch

    def children(self, values: list[Any]) -> Any:
        return _parent(values)

    def signals(self, values: list[Any]) -> Any:
        run = DBOS.start_workflow(_listen, len(values))
        for value in values:
            DBOS.send(run.workflow_id, value, "next")
        return _result_of(run)

    def page(self) -> list[tuple[str, bool]]:
        rows = DBOS.list_workflows(limit=PAGE, sort_desc=True, **_BARE)
        return [(row.workflow_id, row.status == "SUCCESS") for row in rows]

    def status(self, run_id: str) -> bool:
        return bool(DBOS.list_workflows(workflow_ids=[run_id], **_BARE)[0].status == "SUCCESS")

    def close(self) -> None:
        DBOS.destroy()
        self._loop.close()

    def check_stored(self, database: sqlite3.Connection, steps: int) -> None:
        stored = """SELECT status, count(*)
            FROM operation_outputs JOIN workflow_status USING (workflow_uuid)
            WHERE function_name LIKE 'work%' GROUP BY status"""
        expect("the steps stored", database.execute(stored).fetchall(), [("SUCCESS", steps)])


def _result_of(handle: Any, poll_seconds: float = _POLL_SECONDS) -> Any:
    return handle.get_result(polling_interval_sec=poll_seconds)
