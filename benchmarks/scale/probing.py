"""How long callers wait while a runtime is busy.

Calls fall due at a steady pace, each on a thread of its own, and are timed from when they were due.
So a stall counts for every call that it holds up. One caller who waited for each answer before
asking again would meet it only once, and it would vanish from the percentiles.
"""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count, cycle

from benchmarks.fresh import expect
from benchmarks.markdown import milliseconds
from benchmarks.scale.batch import add_one
from benchmarks.scale.findings import Finding
from taskloom import Runtime, Task

CALLERS = 50
ONE_STEP = Task("one step", add_one)

_PACE_SECONDS = 0.025


def run_one_step(runtime: Runtime) -> None:
    expect("a one-step run's result", runtime.start(ONE_STEP, {"number": 1}).result(), 2)


def waits_until(done: Callable[[], bool], *calls: Callable[[], object]) -> list[list[float]]:
    """Makes the calls in turn, each at least once, and gives the seconds waited for each kind."""
    waits: list[list[Future[float]]] = [[] for _ in calls]
    schedule = count(time.perf_counter(), _PACE_SECONDS)
    with ThreadPoolExecutor(CALLERS) as callers:
        end = math.inf
        for due, (call, made) in zip(schedule, cycle(zip(calls, waits, strict=True))):
            time.sleep(max(0, due - time.perf_counter()))
            if end == math.inf and done():
                end = time.perf_counter()  # a stall may have left calls that were due before this
            if due > end and all(waits):
                break
            made.append(callers.submit(_wait_for, call, due))
    return [[wait.result() for wait in made] for made in waits]


def percentile(waits: Sequence[float], percent: int) -> float:
    """By nearest rank, so it is always a wait that someone had."""
    return sorted(waits)[math.ceil(len(waits) * percent / 100) - 1]


def promptly(case: str, waits: Sequence[float]) -> Finding:
    median, tail, worst = (percentile(waits, percent) for percent in (50, 99, 100))
    return Finding(
        f"{case}, 99th percentile",
        f"{milliseconds(tail)} (median {milliseconds(median)}, "
        f"worst {milliseconds(worst)}, of {len(waits):,})",
        "within 50 ms",
        tail <= 0.05,
    )


def _wait_for(call: Callable[[], object], due: float) -> float:
    call()
    return time.perf_counter() - due
