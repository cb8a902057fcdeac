"""A poller after 200,000 rounds, beside one after 1,000.

Each round runs one child of one step, which moves a high-water mark. Each poller lives in one
process, on the virtual clock, and memory is that process's peak, so a leak would show.

Then fresh processes take turns on the two logs. Reopening runs from `Runtime(...)` to the end of
the next round, since a poller is loaded only when it is needed. Round time is the mean of the 200
rounds after that. Both are medians of the trials, each of which goes on from the one before.
"""

import statistics
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.fresh import expect, in_fresh_process
from benchmarks.machine import peak_megabytes
from benchmarks.markdown import milliseconds
from benchmarks.scale.batch import add_one
from benchmarks.scale.findings import Finding, megabytes, within
from benchmarks.settings import Settings
from taskloom import Child, Polling, Runtime, Task, Var
from taskloom.testing import VirtualClock

_START = datetime(2030, 1, 1, tzinfo=UTC)
_EVERY = timedelta(minutes=1)
_CHECK = Child(Task("check", add_one), inputs={"number": Var("mark")}, into="mark")
_WATCH = Task("watch", Polling(_CHECK, every=_EVERY))


class Pace(NamedTuple):
    reopening: float
    round: float


class Poller(NamedTuple):
    path: Path
    rounds: int
    megabytes: float


@cache
def prepare(settings: Settings) -> tuple[Poller, Poller]:
    def aged(name: str, rounds: int) -> Poller:
        path = settings.folder / f"{name}-poller.db"
        return Poller(path, rounds, in_fresh_process(_poll, path, rounds))

    return aged("young", settings.size(1_000)), aged("old", settings.size(200_000))


def measure(settings: Settings) -> Iterator[Finding]:
    young, old = prepare(settings)
    timed = settings.size(200)
    paces: dict[Poller, list[Pace]] = {young: [], old: []}
    for trial in range(settings.trials):
        for poller, trials in paces.items():
            rounds_so_far = poller.rounds + trial * (1 + timed)
            trials.append(in_fresh_process(_go_on, poller.path, rounds_so_far, timed))
    early, late = (
        Pace(*map(statistics.median, zip(*trials, strict=True))) for trials in paces.values()
    )
    case = f"poller after {old.rounds:,} rounds: {{}}, against {young.rounds:,}".format
    yield within(case("round time"), late.round, early.round, 1.3, milliseconds)
    yield within(case("memory"), old.megabytes, young.megabytes, 1.3, megabytes)
    yield within(case("reopening"), late.reopening, early.reopening, 1.3, milliseconds)


def _poll(path: Path, rounds: int) -> float:
    clock = VirtualClock(_START)
    with Runtime(path, [_WATCH], clock=clock) as runtime:
        runtime.start(_WATCH, {"mark": 0})
        clock.advance((rounds - 1) * _EVERY)  # the first round is at once
        _check_rounds(runtime, rounds)
    return peak_megabytes()


def _go_on(path: Path, rounds_so_far: int, timed: int) -> Pace:
    clock = VirtualClock(_START + rounds_so_far * _EVERY)
    began = time.perf_counter()
    with Runtime(path, [_WATCH], clock=clock) as runtime:
        clock.advance()
        reopened = time.perf_counter()
        clock.advance(timed * _EVERY)
        ended = time.perf_counter()
        _check_rounds(runtime, rounds_so_far + 1 + timed)
    return Pace(reopened - began, (ended - reopened) / timed)


def _check_rounds(runtime: Runtime, rounds: int) -> None:
    (poller,) = runtime.views.polling_history()
    expect("the rounds made and missed", (poller.rounds, poller.missed), (rounds, 0))
    succeeded = {row.task: row.succeeded for row in runtime.views.totals()}
    expect("the children that succeeded", succeeded["check"], rounds)
