"""A CPU-bound batch on two process workers, and on two Dask workers, against threads.

    python benchmarks/cpu_bound.py [--items 100] [--repeats 5]

Each item does a fixed amount of pure Python work, sized once to take 100 ms here. The three take
turns, with their workers already started, and the medians are compared. It needs the `dask` extra
and two idle cores.
"""

import argparse
import logging
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from taskloom import RunTasks, Runtime, Step, Task, Var

ITEM_SECONDS = 0.1
WORKERS = 2
# Items at once. Each Dask worker has a second one queued, so that it never waits for a round trip.
PLACES = {"thread": WORKERS, "process": WORKERS, "cluster": 2 * WORKERS}


def churn(rounds: int) -> int:
    state = 1
    for _ in range(rounds):
        state = state * 48271 % 2147483647
    return state


def calibrate(sample: int = 200_000) -> int:
    """The rounds that take ITEM_SECONDS of CPU."""
    timings = []
    for _ in range(9):
        start = time.thread_time()
        churn(sample)
        timings.append(time.thread_time() - start)
    return round(sample * ITEM_SECONDS / statistics.median(timings))


@contextmanager
def local_cluster() -> Iterator[Any]:
    from distributed import Client, LocalCluster  # here, or each process worker would import it

    with (
        LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def seconds_for(rt: Runtime, place: str, rounds: int, items: int) -> float:
    expected = [churn(rounds)] * items
    start = time.perf_counter()
    results = rt.start(place, {"work": [rounds] * items}).result()
    seconds = time.perf_counter() - start
    if results != expected:
        raise SystemExit(f"on={place!r} gave wrong results")
    return seconds


def measure(rounds: int, items: int, repeats: int) -> dict[str, list[float]]:
    tasks = [
        Task(place, RunTasks(Step(churn, on=place), items=Var("work"), max_running_tasks=limit))
        for place, limit in PLACES.items()
    ]
    timings: dict[str, list[float]] = {place: [] for place in PLACES}
    with (
        tempfile.TemporaryDirectory() as folder,
        local_cluster() as client,
        Runtime(Path(folder, "runs.db"), tasks, processes=WORKERS, cluster=client) as rt,
    ):
        for place in PLACES:
            seconds_for(rt, place, rounds, 2 * WORKERS)  # starts the workers
        for _ in range(repeats):
            for place in PLACES:
                timings[place].append(seconds_for(rt, place, rounds, items))
    return timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--items", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if min(options.items, options.repeats) < 1:
        parser.error("--items and --repeats must be 1 or more")
    rounds = calibrate()
    timings = measure(rounds, options.items, options.repeats)
    print(f"{options.items} items of {rounds:,} rounds; median of {options.repeats}")
    print(f"{'on':8} {'seconds':>8} {'range':>14} {'speed to threads':>17}")
    for place, seconds in timings.items():
        median = statistics.median(seconds)
        spread = f"{min(seconds):.2f} to {max(seconds):.2f}"
        ratio = statistics.median(timings["thread"]) / median
        print(f"{place:8} {median:8.2f} {spread:>14} {ratio:16.2f}x")


if __name__ == "__main__":
    main()
