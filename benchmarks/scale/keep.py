"""Small runs while `keep=` prunes a batch of 100,000 items and 20,000 one-step runs.

Those are written on the virtual clock, years ago. First a fresh process scrapes the log's metrics,
with no runtime up, and the time is the median of the trials. Then another opens the log on the real
clock with `keep=` a day. Until the old runs' rows have gone and their room has been given back, its
other threads start a one-step run and wait for its result 40 times a second. `probing` says how
they are timed. The file is measured once it is closed, and has those new runs in it.
"""

import sqlite3
import statistics
import time
import timeit
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from prometheus_client import generate_latest

from benchmarks.fresh import expect, in_fresh_process
from benchmarks.markdown import milliseconds
from benchmarks.scale.batch import BATCH, check_results
from benchmarks.scale.findings import Finding, under
from benchmarks.scale.probing import ONE_STEP, promptly, run_one_step, waits_until
from benchmarks.settings import Settings
from taskloom import Runtime
from taskloom.metrics import Collector
from taskloom.testing import VirtualClock

_THEN = datetime(2020, 1, 1, tzinfo=UTC)
_KEEP = timedelta(days=1)
_LOT = 1_000
_PATIENCE_SECONDS = 600


def measure(settings: Settings) -> Iterator[Finding]:
    items, runs = settings.size(100_000), settings.size(20_000)
    with settings.new_database() as path:
        in_fresh_process(_write, path, items, runs)
        before = path.stat().st_size / 1e6
        scrape = in_fresh_process(_scrape, path, settings.trials)
        seconds, waits = in_fresh_process(_prune, path)
        after = path.stat().st_size / 1e6
    old = f"{items:,} items and {runs:,} runs"
    yield under(f"a scrape of the metrics of {old}", scrape, 0.05, milliseconds)
    yield promptly(f"while {old} are pruned: a one-step run", waits)
    yield Finding(
        f"the file once {old} are pruned",
        f"{after:,.1f} MB, from {before:,.1f} MB, after {seconds:,.1f} s",
        "under a tenth",
        after < before / 10,
    )


def _write(path: Path, items: int, runs: int) -> None:
    with Runtime(path, [BATCH, ONE_STEP], clock=VirtualClock(_THEN), keep=_KEEP) as runtime:
        check_results(runtime.start(BATCH, {"count": items}).result(), items)
        for first in range(0, runs, _LOT):
            lot = runtime.start_many(ONE_STEP, [{"number": 1}] * min(_LOT, runs - first))
            expect("the runs' results", {run.result() for run in lot}, {2})


def _scrape(path: Path, trials: int) -> float:
    scrape = partial(generate_latest, Collector(path))
    return statistics.median(timeit.repeat(scrape, number=1, repeat=trials))


def _prune(path: Path) -> tuple[float, list[float]]:
    with (
        Runtime(path, [BATCH, ONE_STEP], keep=_KEEP) as runtime,
        closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database,
    ):
        began = time.perf_counter()

        def is_pruned() -> bool:
            expect("whether it is in time", time.perf_counter() - began < _PATIENCE_SECONDS, True)
            left = """SELECT freelist_count + EXISTS (SELECT 1 FROM pruned_actors)
                FROM pragma_freelist_count"""
            return database.execute(left).fetchall() == [(0,)] and not (
                runtime.views.execution_history(until=_THEN + _KEEP, limit=1)
            )

        (waits,) = waits_until(is_pruned, partial(run_one_step, runtime))
        return time.perf_counter() - began, waits
