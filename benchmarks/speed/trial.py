"""One workload on one system, in a process of its own. It needs the standard library alone.

Opening the database and a small warm-up of the same workload are not timed, except in
`first-result`, which counts from before the process exists, on an empty folder. A trial fails
unless its results and its steps' calls are those of plain Python, the system's own connection syncs
every commit, and the closed file shows the work.
"""

import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.fresh import expect, in_fresh_process
from benchmarks.speed import samples
from benchmarks.speed.workloads import FIRST_RESULT, PAGE, WORKLOADS, Workload

WARM_UP = 10

_WAL_BYTES = 4 * 2**20


class Call(NamedTuple):
    result: Any
    began: float  # by `time.monotonic`, which all processes share
    ended: float


class Plain:
    """What each form of workload comes to, with nothing stored.

    Each `on_*` module has a class `System`, made from (path, workload, count), with those of these
    methods that its system can do. It also has `close()`, and `check_stored(database, steps)`,
    which raises unless the file is as that many finished steps should leave it.
    """

    def __init__(self, workload: Workload) -> None:
        self._step = workload.step

    def chain(self, value: Any, count: int) -> Any:
        """One run, in which each of `count` steps gets the result of the one before."""
        for _ in range(count):
            value = self._step(value)
        return value

    loop = chain  # the same, written as a loop where a system has both

    def appending(self, messages: list[Any], count: int) -> list[Any]:
        """One run, in which each step gets the list, and gives what is to be added to it."""
        for _ in range(count):
            messages = messages + self._step(messages)
        return messages

    def one(self, value: Any) -> Any:
        """Starts a one-step run, and waits for it."""
        return self._step(value)

    client = one  # a system's is static: from a path, it makes such a function in another process

    def runs(self, values: list[Any]) -> list[Any]:
        """A one-step run for each value: all are started, then all awaited."""
        return [*map(self._step, values)]

    batch = runs  # one run, with a step for each value, `AT_ONCE` at a time
    async_batch = runs  # the same, with an `async` step
    children = runs  # the same, with a one-step child run for each

    def signals(self, values: list[Any]) -> Any:
        """One run, which is sent each value in turn, and has a step for each. Gives the last's."""
        return self.runs(values)[-1]

    def page(self) -> list[tuple[str, bool]]:
        """The newest `PAGE` runs, as their ids and whether they have succeeded."""
        return [(str(number), True) for number in range(PAGE)]

    def status(self, run_id: str) -> bool:
        """Whether that run has succeeded."""
        return True


def expect_durable(connection: sqlite3.Connection) -> None:
    expect("journal_mode", connection.execute("PRAGMA journal_mode").fetchone()[0], "wal")
    expect("synchronous (2 is FULL)", connection.execute("PRAGMA synchronous").fetchone()[0], 2)


def workloads_of(module: str) -> list[str]:
    """Those that the system has a method for, unless its class lists them in `CANNOT`."""
    system = import_module(module).System
    unable = getattr(system, "CANNOT", ())
    return [n for n, each in WORKLOADS.items() if hasattr(system, each.form) and n not in unable]


def run(module: str, name: str, count: int, path: Path, launched: float) -> list[float]:
    """Gives the seconds that the workload took, or each of its calls."""
    workload, is_cold = WORKLOADS[name], name == FIRST_RESULT
    sizes = [count] if is_cold else [WARM_UP, count]
    # First, so that the system finds whatever the samples cache.
    wanted = [call for size in sizes for call in _perform(Plain(workload), workload, size)]
    wanted_calls = sorted(samples.calls)
    samples.calls.clear()
    with closing(import_module(module).System(path, workload, count)) as system:
        if not is_cold:
            _reserve_wal(path)
        if workload.form == "client":
            rounds = in_fresh_process(_as_client, module, sizes, path)
        else:
            rounds = [_perform(system, workload, size) for size in sizes]
    results = [call.result for calls in rounds for call in calls]
    expect("the results", results, [call.result for call in wanted])
    expect("the steps called", sorted(samples.calls), wanted_calls)
    with closing(sqlite3.connect(path)) as database:
        system.check_stored(database, len(wanted_calls))
    return [call.ended - (launched if is_cold else call.began) for call in rounds[-1]]


def _reserve_wal(path: Path) -> None:
    """Gives every system the head start that taskloom takes: a sync is slower if the file grows.

    A transaction that is too large for the cache spills into the write-ahead log, which keeps its
    size after the rollback.
    """
    wal = path.with_name(f"{path.name}-wal")
    if wal.stat().st_size < _WAL_BYTES:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(
                f"""PRAGMA cache_size = 1; BEGIN IMMEDIATE;
                CREATE TABLE filler AS SELECT zeroblob({_WAL_BYTES + 2**16}); ROLLBACK"""
            )
    expect("a reserved write-ahead log", wal.stat().st_size >= _WAL_BYTES, True)


def _perform(system: Any, workload: Workload, count: int) -> list[Call]:
    work, given = getattr(system, workload.form), workload.given(count)
    match workload.form:
        case "chain" | "loop" | "appending":
            return [_timed(work, given, count)]
        case "one" | "client":
            return [_timed(work, value) for value in given]
        case "status" | "page":
            return _read(system, workload, count)
        case _:
            return [_timed(work, given)]


def _read(system: Any, workload: Workload, count: int) -> list[Call]:
    system.runs(workload.given(PAGE))
    if workload.form == "status":
        ids = [run_id for run_id, _ in system.page()]
        return [_timed(system.status, ids[number % PAGE]) for number in range(count)]
    pages = [_timed(system.page) for _ in range(count)]
    return [page._replace(result=list(dict(page.result).values())) for page in pages]


def _as_client(module: str, sizes: Sequence[int], path: Path) -> list[list[Call]]:
    with import_module(module).System.client(path) as one:
        return [[*map(partial(_timed, one), range(size))] for size in sizes]


def _timed(work: Callable[..., object], *arguments: object) -> Call:
    began = time.monotonic()
    result = work(*arguments)
    return Call(result, began, time.monotonic())
