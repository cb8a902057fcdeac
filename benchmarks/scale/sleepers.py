"""Logs with 100, 100,000 and 1,000,000 sleeping runs.

The sleepers are delayed children, each a run of its own on a durable timer. A batch schedules them
while the virtual clock stands still, so all are due at one instant. Everything is then measured on
the real clock, in other processes.

Opening runs from `Runtime(...)` to the result of a first one-step run, so that work put off until
after the constructor counts. The logs take turns, and times and memory are medians. Idle CPU is
that of all threads over five seconds, as a share of one core.

For falling due, the instant is already past when the runtime opens, as after downtime. One-step
runs are started beside them until the last has ended (see `probing`). "Bounded" is taken as the
150 MB that a batch of 200,000 may have, and "answered" as within a second.
"""

import statistics
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.fresh import expect, in_fresh_process
from benchmarks.machine import peak_megabytes
from benchmarks.markdown import milliseconds
from benchmarks.scale.batch import add_one, numbers
from benchmarks.scale.findings import Finding, megabytes, under, within
from benchmarks.scale.probing import ONE_STEP, percentile, run_one_step, waits_until
from benchmarks.settings import Settings
from taskloom import Child, Component, RunTasks, Runtime, Status, Task, Var
from taskloom.testing import VirtualClock

_DELAY = timedelta(days=1)
_SLEEPER = Task("sleeper", add_one)
_SCHEDULE = Component("schedule", Child(_SLEEPER, delay=_DELAY, inputs={"number": Var("item")}))
_PARENT = Task("parent", numbers, RunTasks(_SCHEDULE, Var("numbers")))
_TASKS = [_PARENT, ONE_STEP]


class Opening(NamedTuple):
    seconds: float
    megabytes: float


@cache
def prepare(settings: Settings) -> dict[int, Path]:
    """The logs, by their number of sleepers."""
    counts = map(settings.size, (100, 100_000, 1_000_000))
    logs = {count: settings.folder / f"{count}-sleepers.db" for count in counts}
    for count, path in logs.items():
        in_fresh_process(_schedule, path, count, datetime.now(UTC))
    return logs


def measure_asleep(settings: Settings) -> Iterator[Finding]:
    logs = prepare(settings)
    few, *larger = logs
    openings: dict[int, list[Opening]] = {count: [] for count in logs}
    for _ in range(settings.trials):
        for count, path in logs.items():
            openings[count].append(in_fresh_process(_open, path))
    typical = {
        count: Opening(*map(statistics.median, zip(*trials, strict=True)))
        for count, trials in openings.items()
    }
    for count in larger:
        case, opening = f"{count:,} sleeping runs", typical[count]
        yield within(
            f"{case}: opening, against {few:,}",
            opening.seconds,
            typical[few].seconds,
            2,
            milliseconds,
        )
        more = opening.megabytes - typical[few].megabytes
        yield Finding(
            f"{case}: memory, against {few:,}",
            f"{more:+.1f} MB: {megabytes(opening.megabytes)} in all",
            "at most 20 MB more",
            more <= 20,
        )
        idle = in_fresh_process(_idle, logs[count], 5 * settings.fraction)
        yield under(f"{case}: idle CPU", idle, 0.01, "{:.2%}".format)


def measure_waking(settings: Settings) -> Iterator[Finding]:
    count = settings.size(100_000)
    with settings.new_database() as path:
        in_fresh_process(_schedule, path, count, datetime.now(UTC) - _DELAY)
        seconds, peak, waits = in_fresh_process(_wake, path, count)
    case = f"{count:,} runs due together"
    yield under(f"{case}: memory", peak, 150, megabytes)
    yield Finding(
        f"{case}: the slowest one-step run beside them",
        f"{milliseconds(max(waits))} (median {milliseconds(percentile(waits, 50))}; "
        f"all woken in {seconds:.1f} s)",
        "within 1 s",
        max(waits) <= 1,
    )


def _schedule(path: Path, count: int, now: datetime) -> None:
    with Runtime(path, _TASKS, clock=VirtualClock(now)) as runtime:
        children = runtime.start(_PARENT, {"count": count}).result()
        expect("the runs scheduled", len(set(children)), count)
        for child in (children[0], children[-1]):
            expect("a sleeper's status", runtime.get(child).status, Status.SCHEDULED)


def _open(path: Path) -> Opening:
    began = time.perf_counter()
    with Runtime(path, _TASKS) as runtime:
        run_one_step(runtime)
        return Opening(time.perf_counter() - began, peak_megabytes())


def _idle(path: Path, seconds: float) -> float:
    with Runtime(path, _TASKS) as runtime:
        run_one_step(runtime)
        used = time.process_time()
        time.sleep(seconds)
        return (time.process_time() - used) / seconds


def _wake(path: Path, count: int) -> tuple[float, float, list[float]]:
    began = time.perf_counter()
    with Runtime(path, _TASKS) as runtime:

        def all_ended() -> bool:
            open_statuses = (Status.SCHEDULED, Status.RUNNING)
            return not runtime.views.execution_history(
                task=_SLEEPER.name, status=open_statuses, limit=1
            )

        (waits,) = waits_until(all_ended, partial(run_one_step, runtime))
        seconds = time.perf_counter() - began
        succeeded = {row.task: row.succeeded for row in runtime.views.totals()}
    expect("the sleepers that succeeded", succeeded[_SLEEPER.name], count)
    return seconds, peak_megabytes(), waits
