"""The speed table: five workloads on taskloom, three peers and bare SQLite.

Every trial has a fresh process and an empty folder on the disk under test. The systems take turns,
and a different one goes first in each round, so that a drift in the machine's speed falls on all
alike. One round of `first-result` is thrown away beforehand, to fill the bytecode and file caches.
A figure is the median of the trials; a trial of `latency` is itself the median of 200 runs.
"""

import statistics
import sys
import time
from collections import deque
from collections.abc import Iterable
from importlib.metadata import version
from typing import NamedTuple

from benchmarks import markdown
from benchmarks.fresh import in_fresh_process
from benchmarks.settings import Settings
from benchmarks.speed import trial

OURS, BASELINE, FLOOR = "taskloom", "DBOS", "SQLite"
PEERS = (BASELINE, "Huey", "LangGraph")
SYSTEMS = (OURS, *PEERS, FLOOR)


class Workload(NamedTuple):
    title: str
    size: int
    is_rate: bool  # shown as so many a second, and not as a time
    bar: float  # times as fast as the baseline
    goal: float | None = None
    rivals: tuple[str, ...] = PEERS  # those that it must be ahead of


WORKLOADS = {
    "steps": Workload("{:,} sequential steps", 1000, True, bar=3.5, goal=5),
    "runs": Workload("{:,} one-step runs", 1000, True, bar=5, goal=8),
    "batch": Workload("batch of {:,}, 10 at once", 1000, True, bar=12, goal=25),
    "latency": Workload("start-to-result latency", 200, False, bar=3, goal=5),
    "first-result": Workload("process start to first result", 1, False, bar=1, rivals=(BASELINE,)),
}


class Comparison(NamedTuple):
    workload: Workload
    trials: dict[str, list[float]]  # seconds, by system

    @property
    def title(self) -> str:
        return self.workload.title.format(self.workload.size)

    @property
    def met(self) -> bool:
        ahead = all(self.seconds(OURS) < self.seconds(peer) for peer in self.workload.rivals)
        return ahead and self.ratio(OURS) >= self.workload.bar

    def seconds(self, system: str) -> float:
        return statistics.median(self.trials[system])

    def ratio(self, system: str) -> float:
        return self.seconds(BASELINE) / self.seconds(system)

    def spread(self, system: str) -> float:
        return (max(self.trials[system]) - min(self.trials[system])) / self.seconds(system)

    def figure(self, system: str) -> str:
        if self.workload.is_rate:
            return f"{self.workload.size / self.seconds(system):,.0f}/s"
        return markdown.milliseconds(self.seconds(system))


def compare(names: Iterable[str], peers_python: str, settings: Settings) -> list[Comparison]:
    for system in SYSTEMS:
        time_trial(system, "first-result", 1, peers_python, settings)
    return [_take_turns(name, peers_python, settings) for name in names]


def time_trial(system: str, name: str, count: int, peers_python: str, settings: Settings) -> float:
    module = f"benchmarks.speed.on_{system.lower()}"
    python = peers_python if system in PEERS else sys.executable
    with settings.new_database() as path:
        return statistics.median(
            in_fresh_process(trial.run, module, name, count, path, time.monotonic(), python=python)
        )


def table(comparisons: Iterable[Comparison]) -> str:
    header = ["workload", *SYSTEMS, f"ratio to {BASELINE}", "bar", "goal", "bar met"]
    return markdown.table(header, map(_row, comparisons))


def footnote(comparisons: list[Comparison], peers_python: str) -> str:
    versions = [f"{peer} {in_fresh_process(version, peer, python=peers_python)}" for peer in PEERS]
    spreads = [
        f"{system} {max(comparison.spread(system) for comparison in comparisons):.0%}"
        for system in SYSTEMS
    ]
    return (
        f"Medians of {len(comparisons[0].trials[OURS])}, all on WAL with `synchronous=FULL`. "
        f"{', '.join(versions)}. Huey keeps no history, and {FLOOR} is the bare commits. "
        f"Widest gap between a workload's fastest and slowest trial: {', '.join(spreads)}."
    )


def _take_turns(name: str, peers_python: str, settings: Settings) -> Comparison:
    workload = WORKLOADS[name]
    count = min(workload.size, settings.size(workload.size))
    trials: dict[str, list[float]] = {system: [] for system in SYSTEMS}
    order = deque(SYSTEMS)
    for number in range(1, settings.trials + 1):
        print(f"{name}: round {number} of {settings.trials}", file=sys.stderr)
        for system in order:
            trials[system].append(time_trial(system, name, count, peers_python, settings))
        order.rotate()
    return Comparison(workload._replace(size=count), trials)


def _row(comparison: Comparison) -> list[str]:
    workload = comparison.workload
    return [
        comparison.title,
        *map(comparison.figure, SYSTEMS),
        f"{comparison.ratio(OURS):.2f}x",
        f"{workload.bar:g}x" + (", ahead of all peers" if workload.rivals == PEERS else ""),
        f"{workload.goal:g}x" if workload.goal else "",
        markdown.verdict(comparison.met),
    ]
