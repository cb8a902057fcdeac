"""`replay`, `verify` and `rebuild` on the big log, each in a process of its own.

Each must report no problem, and a replay must give the totals that the log has stored. Memory is
the peak of the process. It has to hold the largest event, the batch's million items, so "bounded"
is taken as the 400 MB that running that batch may have.
"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

import taskloom
from benchmarks.fresh import expect, in_fresh_process
from benchmarks.machine import peak_megabytes
from benchmarks.scale import big_log
from benchmarks.scale.findings import Finding, megabytes, under
from benchmarks.settings import Settings


def measure(settings: Settings) -> Iterator[Finding]:
    path = big_log.provide(settings)
    events = big_log.count_events(path)
    folds = {"replay": _replay, "verify": taskloom.verify, "rebuild": taskloom.rebuild}
    for name, fold in folds.items():
        seconds, peak = in_fresh_process(_cost_of, fold, path)
        case, rate = f"{events:,} events: `{name}`", events / seconds
        yield Finding(f"{case}, events a second", f"{rate:,.0f}", "over 100,000", rate > 100_000)
        yield under(f"{case}, memory", peak, 400, megabytes)


def _cost_of(fold: Callable[[Path], list[str]], path: Path) -> tuple[float, float]:
    stored = taskloom.Client(path).views.totals
    totals = stored()
    began = time.perf_counter()
    problems = fold(path)
    seconds = time.perf_counter() - began
    expect("the problems", problems, [])
    expect("the totals afterwards", stored(), totals)
    return seconds, peak_megabytes()


def _replay(path: Path) -> list[str]:
    replayed = taskloom.replay(path)
    expect("the replayed totals", replayed.views.totals(), taskloom.Client(path).views.totals())
    return replayed.problems
