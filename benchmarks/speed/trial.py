"""One workload on one system, in a process of its own. It needs the standard library alone.

Every step is `increment`. Opening the database and a small warm-up of the same workload are not
timed, except in `first-result`, which counts from before the process exists, on an empty folder.
A trial fails unless the results are right, each step was called exactly once, the system's own
connection syncs every commit, and the closed file shows the work.
"""

import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Protocol

from benchmarks.fresh import expect

AT_ONCE = 10
WARM_UP = 10

_calls: list[int] = []


class System(Protocol):
    """Each `on_*` module has a class of this name, made from (path, workload, count)."""

    def steps(self, count: int) -> int:
        """One run that increments 0, `count` times over."""

    def runs(self, count: int) -> list[int]:
        """A one-step run for each number below `count`: all are started, then all awaited."""

    def batch(self, count: int) -> list[int]:
        """One run that increments each number below `count`, `AT_ONCE` at a time."""

    def one(self, number: int) -> int:
        """Starts a one-step run, and waits for it."""

    def close(self) -> None: ...

    def check_stored(self, database: sqlite3.Connection, steps: int) -> None:
        """Raises unless the file is as that many finished steps should leave it."""


def increment(number: int) -> int:
    _calls.append(number)
    return number + 1


def expect_durable(connection: sqlite3.Connection) -> None:
    expect("journal_mode", connection.execute("PRAGMA journal_mode").fetchone()[0], "wal")
    expect("synchronous (2 is FULL)", connection.execute("PRAGMA synchronous").fetchone()[0], 2)


def run(module: str, workload: str, count: int, path: Path, launched: float) -> list[float]:
    """Gives the seconds that the workload took: for `latency`, those of each run.

    `launched` is from `time.monotonic`, which all processes share.
    """
    warm_up = 0 if workload == "first-result" else WARM_UP
    system: System = import_module(module).System(path, workload, count)
    with closing(system):
        if warm_up:
            _perform(system, workload, warm_up)
        spans = _perform(system, workload, count)
    expect("the steps called", sorted(_calls), sorted([*range(warm_up), *range(count)]))
    with closing(sqlite3.connect(path)) as database:
        system.check_stored(database, warm_up + count)
    return [ended - (began if warm_up else launched) for began, ended in spans]


def _perform(system: System, workload: str, count: int) -> list[tuple[float, float]]:
    match workload:
        case "steps":
            return [_span(system.steps, count, wanted=count)]
        case "runs":
            return [_span(system.runs, count, wanted=[*range(1, count + 1)])]
        case "batch":
            return [_span(system.batch, count, wanted=[*range(1, count + 1)])]
        case _:
            return [_span(system.one, number, wanted=number + 1) for number in range(count)]


def _span(work: Callable[[int], object], argument: int, wanted: object) -> tuple[float, float]:
    began = time.monotonic()
    result = work(argument)
    ended = time.monotonic()
    expect("the result", result, wanted)
    return began, ended
