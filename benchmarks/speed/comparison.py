"""The speed table: each workload on taskloom, and on the peers and bare SQLite that can do it.

Every trial has a fresh process and an empty folder on the disk under test. The systems take turns,
and a different one goes first in each round, so that a drift in the machine's speed falls on all
alike. Each is imported once beforehand, to fill the bytecode and file caches. A figure is the
median of the trials; a trial of a single call, such as `latency`, is itself the median of many.
"""

import statistics
import sys
import time
from collections import deque
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import NamedTuple

from benchmarks import markdown
from benchmarks.fresh import in_fresh_process
from benchmarks.settings import Settings
from benchmarks.speed import trial
from benchmarks.speed.workloads import FIRST_RESULT, WORKLOADS, Workload

OURS, BASELINE, FLOOR = "taskloom", "DBOS", "SQLite"
PEERS = (BASELINE, "Huey", "LangGraph", "dura")
SYSTEMS = (OURS, *PEERS, FLOOR)


class Comparison(NamedTuple):
    workload: Workload
    trials: dict[str, list[float]]  # seconds, by system

    @property
    def title(self) -> str:
        return self.workload.title.format(self.workload.size)

    @property
    def best_peer(self) -> str | None:
        return min(self.trials.keys() & PEERS, key=self.seconds, default=None)

    def seconds(self, system: str) -> float:
        return statistics.median(self.trials[system])

    def ratio(self, system: str, against: str = BASELINE) -> float:
        return self.seconds(against) / self.seconds(system)

    def spread(self, system: str) -> float:
        return (max(self.trials[system]) - min(self.trials[system])) / self.seconds(system)

    def figure(self, system: str) -> str:
        if system not in self.trials:
            return ""
        if self.workload.is_rate:
            return f"{self.workload.size / self.seconds(system):,.0f}/s"
        return markdown.milliseconds(self.seconds(system))


def compare(
    names: Iterable[str], systems: Sequence[str], peers_python: str, settings: Settings
) -> list[Comparison]:
    able = {
        system: in_fresh_process(
            trial.workloads_of, _module(system), python=_python(system, peers_python)
        )
        for system in systems
    }
    return [
        _take_turns(name, [each for each in systems if name in able[each]], peers_python, settings)
        for name in names
    ]


def time_trial(system: str, name: str, count: int, peers_python: str, settings: Settings) -> float:
    module, python = _module(system), _python(system, peers_python)
    with settings.new_database() as path:
        return statistics.median(
            in_fresh_process(trial.run, module, name, count, path, time.monotonic(), python=python)
        )


def table(comparisons: Sequence[Comparison]) -> str:
    systems = _systems_in(comparisons)
    ratios = ["to the best peer", "of the floor", f"to {BASELINE}", "must reach", "goal", "reached"]
    rows = ([each.title, *map(each.figure, systems), *_ratios(each)] for each in comparisons)
    return markdown.table(["workload", *systems, *ratios], rows)


def footnote(comparisons: Sequence[Comparison], peers_python: str) -> str:
    systems = _systems_in(comparisons)
    versions = "".join(
        f"{peer} {in_fresh_process(version, peer, python=peers_python)}. "
        for peer in systems
        if peer in PEERS
    )
    spreads = (
        f"{system} {max(each.spread(system) for each in comparisons if system in each.trials):.0%}"
        for system in systems
    )
    return (
        f"Medians of {len(comparisons[0].trials[OURS])}, all with `synchronous=FULL` and a "
        f"reserved write-ahead log. {versions}"
        f"Widest gap between a workload's fastest and slowest trial: {', '.join(spreads)}."
    )


def _module(system: str) -> str:
    return f"benchmarks.speed.on_{system.lower()}"


def _python(system: str, peers_python: str) -> str:
    return peers_python if system in PEERS else sys.executable


def _systems_in(comparisons: Sequence[Comparison]) -> list[str]:
    return [system for system in SYSTEMS if any(system in each.trials for each in comparisons)]


def _take_turns(name: str, systems: list[str], peers_python: str, settings: Settings) -> Comparison:
    workload = WORKLOADS[name]
    count = 1 if name == FIRST_RESULT else settings.size(workload.size)
    trials: dict[str, list[float]] = {system: [] for system in systems}
    order, began = deque(systems), time.monotonic()
    for _ in range(settings.trials):
        for system in order:
            trials[system].append(time_trial(system, name, count, peers_python, settings))
        order.rotate()
    print(f"{name}: took {time.monotonic() - began:.0f} s", file=sys.stderr)
    return Comparison(workload._replace(size=count), trials)


def _ratios(comparison: Comparison) -> list[str]:
    workload, ran, best = comparison.workload, comparison.trials, comparison.best_peer
    return [
        f"{comparison.ratio(OURS, best):.2f}x {best}" if best else "",
        f"{comparison.ratio(OURS, FLOOR):.0%}" if FLOOR in ran else "",
        f"{comparison.ratio(OURS):.2f}x" if BASELINE in ran else "",
        f"{workload.bar:g}x",
        f"{workload.goal:g}x" if workload.goal else "",
        markdown.verdict(comparison.ratio(OURS) >= workload.bar) if BASELINE in ran else "",
    ]
