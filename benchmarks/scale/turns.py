"""The longest turn that each kind of large job takes, since all other runs wait for a turn.

It is the CPU time of the thread that takes the turn, so it leaves out the sync. Each job runs in a
process of its own. A large value is 10 MB of dict rows.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.fresh import expect, in_fresh_process
from benchmarks.markdown import milliseconds
from benchmarks.scale.batch import add_one, numbers
from benchmarks.scale.findings import Finding, under
from benchmarks.scale.probing import ONE_STEP
from benchmarks.settings import Settings
from benchmarks.speed import samples
from taskloom import (
    Child,
    Component,
    Graph,
    Limit,
    Parallel,
    Retry,
    RunTasks,
    Runtime,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
    current,
)
from taskloom.actors.system.engine import Engine
from taskloom.testing import VirtualClock

_ROWS = 88_000
_START = datetime(2020, 1, 1, tzinfo=UTC)  # so that a timer is due when a real clock takes over

_turns: list[float] = []


def measure(settings: Settings) -> Iterator[Finding]:
    jobs: list[tuple[str, Callable[[Path, int], None], int]] = [
        ("storing {:,} rows", _store, _ROWS),
        ("loading a run that holds 5 times {:,} rows", _load_run, _ROWS),
        ("waking 100 runs that hold {:,} rows each", _wake_runs, _ROWS // 10),
        ("letting 100 runs of {:,} rows each through a limit", _let_through, _ROWS // 10),
        (
            "waking the children of as many of {:,} rows each",
            partial(_wake_runs, wait=_NAPPER),
            _ROWS // 10,
        ),
        ("restarting a run that has read {:,} rows", _restart, _ROWS),
        ("the same of {:,} rows in a child", partial(_restart, task=_IN_CHILD), _ROWS),
        ("the same of {:,} rows in a loop", partial(_restart, task=_IN_LOOP), _ROWS),
        ("loading a batch at the last of {:,} items", _load_batch, 200_000),
        ("the same of {:,} items with `undo=`", partial(_load_batch, undo=add_one), 50_000),
        ("beginning {:,} branches", _begin_branches, 10_000),
        ("aborting {:,} branches", _abort_branches, 10_000),
        ("`start_many` of {:,}", _start_many, 1_000),
    ]
    for title, job, full_size in jobs:
        size, longest = settings.size(full_size), []
        for _ in range(settings.trials):
            with settings.new_database() as path:
                longest.append(in_fresh_process(_longest_turn, job, path, size))
        case = f"{title.format(size)}: the longest turn"
        yield under(case, statistics.median(longest), 0.05, milliseconds)


def _longest_turn(job: Callable[[Path, int], None], path: Path, size: int) -> float:
    """A job clears `_turns` once it has set the scene."""
    turn = Engine.turn

    def timed(*arguments: Any) -> Any:
        began = time.thread_time()
        taken = turn(*arguments)
        _turns.append(time.thread_time() - began)
        return taken

    with patch.object(Engine, "turn", timed):
        job(path, size)
    return max(_turns)


def rows(count: int) -> list[samples.Row]:
    return samples.orders(count)


def total(rows: list[samples.Row]) -> int:
    return len(rows)


def last_fails_once(number: int, count: int) -> int:
    if number == count - 1 and current().attempt == 1:
        raise ConnectionError("on purpose")
    return number


_NAP = Sleep(1)
_NAPPER = Child(Task("napper", _NAP))
_REPORT = Task("report", rows, total, _NAP)
_IN_CHILD = Task("parent", Child(_REPORT, inputs={"count": Var("count")}))
_IN_LOOP = Task("loop", SubTask(Component("pass", rows, total, _NAP), times=1))


def _left_waiting(path: Path, task: Task, count: int) -> str:
    with Runtime(path, [task], clock=(clock := VirtualClock(_START))) as runtime:
        run = runtime.start(task, {"count": count})
        clock.advance()
    return run.id


def _store(path: Path, count: int) -> None:
    _left_waiting(path, _REPORT, count)


def _load_run(path: Path, count: int) -> None:
    revise = Step(samples.restock, inputs={"value": Var("rows")}, into="rows")
    task = Task("revised", rows, *[revise] * 4, WaitFor("go"))
    run_id = _left_waiting(path, task, count)
    with Runtime(path, [task]) as runtime:
        _turns.clear()
        runtime.signal(run_id, "go", 1)
        expect("the result", runtime.get(run_id).result(), 1)


def _wake_runs(path: Path, count: int, wait: Sleep | Child = _NAP) -> None:
    task = Task("later", rows, wait, total)
    with Runtime(path, [task], clock=(clock := VirtualClock(_START))) as runtime:
        ids = [runtime.start(task, {"count": count + more}).id for more in range(100)]
        clock.advance()
    _turns.clear()
    with Runtime(path, [task]) as runtime:
        expect("the results", [runtime.get(id).result() - count for id in ids], [*range(100)])


def _let_through(path: Path, count: int) -> None:
    task = Task("queued", rows, Step(total, limit=Limit("door", at_once=100)))
    with Runtime(path, [task], clock=(clock := VirtualClock(_START))) as runtime:
        runtime.set_limit("door", at_once=0)
        ids = [runtime.start(task, {"count": count + more}).id for more in range(100)]
        clock.advance()
    with Runtime(path, [task]) as runtime:
        _turns.clear()
        runtime.set_limit("door", at_once=100)
        expect("the results", [runtime.get(id).result() - count for id in ids], [*range(100)])


def _restart(path: Path, count: int, task: Task = _REPORT) -> None:
    run_id = _left_waiting(path, task, count)
    with Runtime(path, [task], clock=VirtualClock(_START)) as runtime:
        runtime.abort(run_id)
        _turns.clear()
        expect("the status", runtime.restart(run_id).wait().status, "SUCCEEDED")


def _load_batch(path: Path, count: int, undo: Callable[..., object] | None = None) -> None:
    item = Step(last_fails_once, retry=Retry(2), undo=undo)
    task = Task("batch", numbers, RunTasks(item, Var("numbers")))
    run_id = _left_waiting(path, task, count)
    _turns.clear()
    with Runtime(path, [task]) as runtime:
        expect("the results", runtime.get(run_id).result(), [*range(count)])


def _begin_branches(path: Path, count: int) -> None:
    task = Task("wide", Graph(*(Step(add_one, name=f"n{number}") for number in range(count))))
    with Runtime(path, [task]) as runtime:
        _turns.clear()
        expect("the results", len(runtime.start(task, {"number": 1}).result()), count)


def _abort_branches(path: Path, count: int) -> None:
    task = Task("wide", Parallel(*[Sleep(3_600)] * count))
    with Runtime(path, [task], clock=(clock := VirtualClock(_START))) as runtime:
        run = runtime.start(task)
        clock.advance()
        _turns.clear()
        expect("whether the abort took effect", run.abort(), True)


def _start_many(path: Path, count: int) -> None:
    with Runtime(path, [ONE_STEP]) as runtime:
        _turns.clear()
        runs = runtime.start_many(ONE_STEP, [{"number": 1}] * count)
        expect("the results", [run.result() for run in runs], [2] * count)
