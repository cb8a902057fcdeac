"""10,000 and 100,000 runs that wait for a limit: all for one slot, or each for its own `per=` key.

The limit is on the task, with `at_once=1`. A run holds its slot until it is signalled, so with keys
there are as many holders as waiters. One process makes all the runs, each with a `start` of its
own, and memory is that process's peak.

Times are CPU times of all threads, and medians. The logs take turns, each trial in a new process.
Reopening runs from `Runtime(...)` to the result of a first one-step run. Letting one through runs
from the signal to the holder's result, by which time the next run has the slot. A start then puts
another run in line, so the number waiting stays the same.
"""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.fresh import expect, in_fresh_process
from benchmarks.machine import peak_megabytes
from benchmarks.markdown import milliseconds
from benchmarks.scale.findings import Finding, megabytes, within
from benchmarks.scale.probing import ONE_STEP, run_one_step
from benchmarks.settings import Settings
from taskloom import Limit, Runtime, Status, Task, Var, WaitFor

_OPERATIONS = ("a start", "letting one through", "reopening", "views.limits()")


def echo(customer: int) -> int:
    return customer


def _order(keyed: bool) -> Task:
    limit = Limit("orders", at_once=1, per=Var("customer") if keyed else None)
    return Task("order", WaitFor("go"), echo, limit=limit)


def measure(settings: Settings) -> Iterator[Finding]:
    yield from _compare(settings, "one limit", keyed=False)
    yield from _compare(settings, "as many keys", keyed=True)


def _compare(settings: Settings, shape: str, keyed: bool) -> Iterator[Finding]:
    counts = few, many = settings.size(10_000), settings.size(100_000)
    with settings.new_database() as small, settings.new_database() as large:
        logs = list(zip((small, large), counts, strict=True))
        for path in (small, large):
            Runtime(path).close()  # what creating a log imports would pad the memory of both
        peaks = [in_fresh_process(_line_up, path, count, keyed) for path, count in logs]
        trials = [
            [in_fresh_process(_use, path, count, keyed, settings.size(200)) for path, count in logs]
            for _ in range(settings.trials)
        ]
    case = f"{many:,} runs waiting on {shape}, against {few:,}"
    yield within(f"{case}: memory", peaks[1], peaks[0], 1.2, megabytes)
    for operation in _OPERATIONS:
        reference, seconds = (
            statistics.median(trial[operation] for trial in of_one_log)
            for of_one_log in zip(*trials, strict=True)
        )
        yield within(f"{case}: {operation}", seconds, reference, 1.5, milliseconds)


def _line_up(path: Path, count: int, keyed: bool) -> float:
    order, slots = _order(keyed), count if keyed else 1
    with Runtime(path, [order, ONE_STEP]) as runtime:
        for number in range(slots + count):
            runtime.start(order, {"customer": number % count})
        _expect_line(runtime, count, keyed)
    return peak_megabytes()


def _use(path: Path, count: int, keyed: bool, repeats: int) -> dict[str, float]:
    order = _order(keyed)
    times: dict[str, list[float]] = {operation: [] for operation in _OPERATIONS}

    @contextmanager
    def timed(operation: str) -> Iterator[None]:
        began = time.process_time()
        yield
        times[operation].append(time.process_time() - began)

    with timed("reopening"):
        runtime = Runtime(path, [order, ONE_STEP])
        run_one_step(runtime)
    with runtime:
        for _ in range(repeats):
            (row,) = runtime.views.execution_history(status=Status.RUNNING, limit=1)
            holder = runtime.get(row.id)
            with timed("letting one through"):
                runtime.signal(holder.id, "go")
                customer = holder.result()
            with timed("a start"):
                runtime.start(order, {"customer": customer})
        for _ in range(10):
            with timed("views.limits()"):
                _expect_line(runtime, count, keyed)
    return {operation: statistics.median(seconds) for operation, seconds in times.items()}


def _expect_line(runtime: Runtime, count: int, keyed: bool) -> None:
    (row,) = runtime.views.limits()
    expect("the holders and waiters", (row.running, row.waiting), (count if keyed else 1, count))
