"""A batch of a million items, beside ones of 200,000 and 20,000.

One step lists the numbers, and the batch adds 1 to each, ten at once. The time runs from `start`
until the caller holds the list of results. Memory is the peak of the whole process, with the
interpreter and that list. The file is measured once it is closed. The smallest batch is over
quickly, so its time is a median, of trials on both sides of the long one.
"""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.fresh import expect, in_fresh_process
from benchmarks.machine import peak_megabytes
from benchmarks.scale.findings import Finding, megabytes, under, within
from benchmarks.settings import Settings
from taskloom import RunTasks, Runtime, Task, Var


def numbers(count: int) -> list[int]:
    return [*range(count)]


def add_one(number: int) -> int:
    return number + 1


BATCH = Task("batch", numbers, RunTasks(add_one, Var("numbers")))


class Cost(NamedTuple):
    seconds_an_item: float
    bytes_an_item: float
    megabytes: float


def measure(settings: Settings) -> Iterator[Finding]:
    def cost_of(count: int) -> Cost:
        with settings.new_database() as path:
            return in_fresh_process(_run, path, count)

    few, some, many = map(settings.size, (20_000, 200_000, 1_000_000))
    small = [cost_of(few) for _ in range(settings.trials // 2)]
    middling, large = cost_of(some), cost_of(many)
    small += [cost_of(few) for _ in range(settings.trials - len(small))]
    yield within(
        f"batch of {many:,}: time an item, against {few:,}",
        large.seconds_an_item,
        statistics.median(cost.seconds_an_item for cost in small),
        1.3,
        lambda seconds: f"{seconds * 1e6:,.0f} µs",
    )
    yield under(f"batch of {many:,}: memory", large.megabytes, 400, megabytes)
    yield under(f"batch of {some:,}: memory", middling.megabytes, 150, megabytes)
    size = large.bytes_an_item
    yield Finding(
        f"batch of {many:,}: file an item", f"{size:,.0f} bytes", "at most 600", size <= 600
    )


def check_results(results: list[int], count: int) -> None:
    """With no second list, which would count as memory."""
    right = sum(result == number + 1 for number, result in enumerate(results))
    expect("the results, and the right ones", (len(results), right), (count, count))


def _run(path: Path, count: int) -> Cost:
    with Runtime(path, [BATCH]) as runtime:
        runtime.start(BATCH, {"count": 10}).result()  # starts the worker threads
        began = time.perf_counter()
        results = runtime.start(BATCH, {"count": count}).result()
        seconds = time.perf_counter() - began
    check_results(results, count)
    size = sum(file.stat().st_size for file in path.parent.iterdir() if file.is_file())
    return Cost(seconds / count, size / count, peak_megabytes())
