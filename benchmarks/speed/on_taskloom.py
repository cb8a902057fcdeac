"""taskloom, with its default settings.

Its tasks are registered when the runtime opens, as the peers' are declared before they start.
"""

import sqlite3
from pathlib import Path

from benchmarks.fresh import expect
from benchmarks.speed.trial import AT_ONCE, WARM_UP, increment
from taskloom import RunTasks, Runtime, Step, Task, Var


class System:
    def __init__(self, path: Path, workload: str, count: int) -> None:
        tasks = [
            Task("one", increment),
            Task("batch", RunTasks(increment, Var("numbers"), max_running_tasks=AT_ONCE)),
        ]
        if workload == "steps":
            step = Step(increment, into="number")
            tasks += [Task(f"{size} steps", *[step] * size) for size in {WARM_UP, count}]
        self._runtime = Runtime(path, tasks)

    def steps(self, count: int) -> int:
        return int(self._runtime.start(f"{count} steps", {"number": 0}).result())

    def runs(self, count: int) -> list[int]:
        started = [self._runtime.start("one", {"number": number}) for number in range(count)]
        return [run.result() for run in started]

    def batch(self, count: int) -> list[int]:
        return list(self._runtime.start("batch", {"numbers": [*range(count)]}).result())

    def one(self, number: int) -> int:
        return int(self._runtime.start("one", {"number": number}).result())

    def close(self) -> None:
        self._runtime.close()

    def check_stored(self, database: sqlite3.Connection, steps: int) -> None:
        stored = "SELECT status, count(*) FROM steps WHERE kind = 'step' GROUP BY status"
        expect("the steps stored", database.execute(stored).fetchall(), [("SUCCEEDED", steps)])
