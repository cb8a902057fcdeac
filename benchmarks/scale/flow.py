"""Graphs, matched signals and undoing: what each part costs among few and among many.

Times are CPU times of all threads, and medians. The sizes take turns, each trial in a new process.
A small size is run several times in a trial, after once to warm up. A run is timed from `start`
to its end, so a graph's time includes compiling it. Undoing is timed from the signal after which
the run fails.

The large run is also looked at: its `waiting_on` while it is open, and its `taskloom show` and
dashboard page at the end. Those are fetched in the same process.
"""

import contextlib
import io
import statistics
import threading
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.fresh import expect, in_fresh_process
from benchmarks.markdown import milliseconds
from benchmarks.scale.batch import add_one, numbers
from benchmarks.scale.findings import Finding, under, within
from benchmarks.settings import Settings
from taskloom import (
    Graph,
    Parallel,
    Run,
    RunTasks,
    Runtime,
    Status,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
)
from taskloom.cli import main as command_line
from taskloom.testing import VirtualClock
from taskloom.web.server import Server

_LOOKS = {"waiting_on": 0.02, "show": 0.5, "page": 0.5}  # the bars, in seconds


class Trial:
    """A runtime, and the times taken on it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.clock = VirtualClock()  # it can wait until all is at rest, with no polling
        self.runtime = Runtime(path, clock=self.clock)
        self.times: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timed(self, operation: str, count: int = 1) -> Iterator[None]:
        began = time.process_time()
        yield
        self.times[operation].append((time.process_time() - began) / count)

    def ask_why(self, run: Run) -> None:
        with self.timed("waiting_on"):
            why = self.runtime.views.entry(run.id).waiting_on
        expect("whether it waits for a signal", "the signal" in str(why), True)

    def look_at(self, run: Run) -> None:
        server = Server(self.path, 0)
        threading.Thread(target=server.run, daemon=True).start()
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        browser.open(server.link).close()
        for _ in range(3):
            with self.timed("page"):
                browser.open(server.link.replace("/?", f"/runs/{run.id}?")).read()
            with self.timed("show"), contextlib.redirect_stdout(io.StringIO()):
                command_line(["show", run.id, "--db", str(self.path)], standalone_mode=False)
        server.stop()


def succeed() -> int:
    return 1


def fail() -> None:
    raise ValueError("on purpose")


def take_back(number: int = 0) -> None:
    pass


def _graph(shape: str, trial: Trial, count: int) -> Run:
    """In a random one, each node needs up to three of those before it."""
    random = Random(count)
    needs: Callable[[int], list[int]] = {
        "chain": lambda n: [n - 1][:n],
        "random": lambda n: random.sample(range(n), min(n, 3)),
    }.get(shape, lambda n: [])
    function = fail if shape == "failing" else succeed
    nodes = [Step(function, name=f"n{n}", after=[f"n{m}" for m in needs(n)]) for n in range(count)]
    with trial.timed("a node", count):
        run = trial.runtime.start(Task("graph", Graph(*nodes)))
        outcome = run.wait()
    ended = outcome.variables["errors"] if shape == "failing" else outcome.value
    expect("the nodes that have ended", len(ended.keys() - {"graph"}), count)
    return run


def _signals(part: str, trial: Trial, count: int) -> Run:
    """Those that are answered are spread over the batch or the branches."""
    waits = (
        RunTasks(WaitFor("reply", match=Var("item")), Var("numbers"), max_running_tasks=count)
        if part == "items"
        else Parallel(*(WaitFor("reply", match=n, into=f"n{n}") for n in range(count)))
    )
    run = trial.runtime.start(Task("replies", numbers, waits), {"count": count})
    trial.clock.advance()
    trial.ask_why(run)
    answered = range(1, count, max(1, count // 50))
    for number in answered:
        with trial.timed("a signal"):
            trial.runtime.signal(run.id, "reply", number, match=number)
            trial.clock.advance()
    views = trial.runtime.views
    replies = (row for row in views.steps(views.awaited(run.id)[-1].id) if row.name == "reply")
    expect("those answered", sum(row.status is Status.SUCCEEDED for row in replies), len(answered))
    return run


def _undoing(part: str, trial: Trial, count: int) -> Run:
    step = Step(add_one, into="number", undo=take_back)
    work = RunTasks(step, Var("numbers")) if part == "an item" else SubTask(step, times=count)
    task = Task("undone", numbers, work, WaitFor("go"), fail)
    with trial.timed(part, count):
        run = trial.runtime.start(task, {"count": count, "number": 0})
        trial.clock.advance()
    trial.ask_why(run)
    with trial.timed(f"undoing {part}", count):
        trial.runtime.signal(run.id, "go")
        run.wait()
    undone = [row for row in trial.runtime.views.steps(run.id) if row.name == "take_back"]
    expect("the undos", [row.status for row in undone], [Status.SUCCEEDED] * count)
    return run


Case = Callable[[Trial, int], Run]
CASES: dict[str, tuple[Case, int, int]] = {
    **{
        f"{shape} graph of": (partial(_graph, shape), 100, 10_000)
        for shape in ("chain", "wide", "random", "failing")
    },
    "waiting items,": (partial(_signals, "items"), 100, 20_000),
    "waiting branches,": (partial(_signals, "branches"), 100, 20_000),
    "batch with undo= of": (partial(_undoing, "an item"), 1_000, 50_000),
    "loop with undo= of": (partial(_undoing, "a pass"), 1_000, 20_000),
}


def measure(settings: Settings) -> Iterator[Finding]:
    def times(case: Case, count: int, repeats: int) -> dict[str, float]:
        with settings.new_database() as path:
            return in_fresh_process(_try, path, case, count, repeats)

    for name, (case, *sizes) in CASES.items():
        few, many = map(settings.size, sizes)
        trials = [(times(case, few, 3), times(case, many, 1)) for _ in range(settings.trials)]
        for operation in trials[0][1]:
            reference, seconds = (
                statistics.median(trial[operation] for trial in of_one_size)
                for of_one_size in zip(*trials, strict=True)
            )
            if operation in _LOOKS:
                yield under(
                    f"{name} {many:,}: {operation}", seconds, _LOOKS[operation], milliseconds
                )
            else:
                title = f"{name} {many:,}, against {few:,}: {operation}"
                yield within(title, seconds, reference, 1.5, milliseconds)


def _try(path: Path, case: Case, count: int, repeats: int) -> dict[str, float]:
    trial = Trial(path)
    with trial.runtime:
        case(trial, min(count, 50))
        trial.times.clear()
        runs = [case(trial, count) for _ in range(repeats)]
        trial.look_at(runs[-1])
    return {operation: statistics.median(seconds) for operation, seconds in trial.times.items()}
