"""A step that logs a million lines, beside one that logs 10,000: on a thread, and in a process.

Each line has a message and one field, and the step does nothing else. The time runs from `start`
until the run has ended, with the worker already up. Memory is the peak of the runtime's process,
plus that of the worker process if there is one. Meanwhile other threads start a one-step run and
wait for its result 40 times a second. `probing` says how they are timed.
"""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from benchmarks.fresh import expect, in_fresh_process
from benchmarks.machine import peak_megabytes
from benchmarks.markdown import milliseconds
from benchmarks.scale.findings import Finding, megabytes, under, within
from benchmarks.scale.probing import ONE_STEP, promptly, run_one_step, waits_until
from benchmarks.settings import Settings
from taskloom import Runtime, Step, Task, current


class Cost(NamedTuple):
    seconds_a_line: float
    megabytes: float
    waits: list[float]


def chatter(count: int) -> float:
    log = current().log
    for number in range(count):
        log.info("loaded a record", number=number)
    return peak_megabytes()


def measure(settings: Settings) -> Iterator[Finding]:
    def cost_of(on: Literal["thread", "process"], count: int) -> Cost:
        with settings.new_database() as path:
            return in_fresh_process(_run, path, on, count)

    few, many = settings.size(10_000), settings.size(1_000_000)
    for on in ("thread", "process"):
        short, long = cost_of(on, few), cost_of(on, many)
        case = f"{many:,} log lines from a {on}"
        yield within(
            f"{case}: memory, against {few:,}", long.megabytes, short.megabytes, 1.3, megabytes
        )
        yield under(f"{case}: time a line", long.seconds_a_line, 0.0001, milliseconds)
        yield promptly(f"beside {case}: a one-step run", long.waits)


def _run(path: Path, on: Literal["thread", "process"], count: int) -> Cost:
    task = Task("chatter", Step(chatter, on=on))
    with Runtime(path, [task, ONE_STEP]) as runtime:
        runtime.start(task, {"count": 1}).result()
        began = time.perf_counter()
        run = runtime.start(task, {"count": count})
        (waits,) = waits_until(lambda: not run.status.is_open, partial(run_one_step, runtime))
        seconds, theirs = time.perf_counter() - began, run.result()
        peak = peak_megabytes() + (theirs if on == "process" else 0)
        rows = runtime.views.logs(run.id)
        counted = sum(row.fields.get("omitted", 1) for row in rows)
        expect("the lines kept or counted", counted, count)
        expect("the last line", rows[-1].fields, {"number": count - 1})
    return Cost(seconds / count, peak, waits)
