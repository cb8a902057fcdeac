"""taskloom, with its default settings.

Its tasks are registered when the runtime opens, as the peers' are declared before they start. A
variable is replaced whole, so in `appending` too its step returns the whole list.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.fresh import expect
from benchmarks.speed import samples
from benchmarks.speed.trial import WARM_UP
from benchmarks.speed.workloads import AT_ONCE, PAGE, Workload
from taskloom import Child, Client, RunTasks, Runtime, Step, SubTask, Task, Var, WaitFor


def _tasks_for(workload: Workload, count: int) -> list[Task]:
    step = workload.step
    one = Task("one", step)

    async def async_step(value: int) -> Any:
        return step(value)

    def batch_of(template: Any) -> list[Task]:
        return [Task("batch", RunTasks(template, Var("values"), max_running_tasks=AT_ONCE))]

    match workload.form:
        case "chain":
            link = Step(step, into="value")
            return [Task(f"{size} steps", *[link] * size) for size in {WARM_UP, count}]
        case "loop" | "appending":
            return [Task("loop", SubTask(Step(samples.converse, into="value"), times=Var("count")))]
        case "batch":
            return batch_of(step)
        case "async_batch":
            return batch_of(async_step)
        case "children":
            return batch_of(Child(one, inputs={"value": Var("item")}))
        case "signals":
            body = WaitFor("next", into="value"), step
            return [Task("listen", SubTask(*body, times=Var("count")))]
        case _:
            return [one]


class System:
    def __init__(self, path: Path, workload: Workload, count: int) -> None:
        self._runtime = Runtime(path, _tasks_for(workload, count))
        self._type = workload.step.__annotations__["return"]

    def chain(self, value: Any, count: int) -> Any:
        return self._runtime.start(f"{count} steps", {"value": value}).result(type=self._type)

    def loop(self, value: Any, count: int) -> Any:
        return self._runtime.start("loop", {"value": value, "count": count}).result()

    appending = loop

    def one(self, value: Any) -> Any:
        return self._runtime.start("one", {"value": value}).result()

    @staticmethod
    @contextmanager
    def client(path: Path) -> Iterator[Callable[[Any], Any]]:
        with Client(path) as client:
            yield lambda value: client.start("one", {"value": value}).result()

    def runs(self, values: list[Any]) -> list[Any]:
        started = [self._runtime.start("one", {"value": value}) for value in values]
        return [run.result() for run in started]

    def batch(self, values: list[Any]) -> Any:
        return self._runtime.start("batch", {"values": values}).result()

    async_batch = children = batch

    def signals(self, values: list[Any]) -> Any:
        run = self._runtime.start("listen", {"count": len(values)})
        for value in values:
            self._runtime.signal(run.id, "next", value)
        return run.result()

    def page(self) -> list[tuple[str, bool]]:
        rows = self._runtime.views.execution_history(limit=PAGE)
        return [(row.id, row.status == "SUCCEEDED") for row in rows]

    def status(self, run_id: str) -> bool:
        return self._runtime.get(run_id).status == "SUCCEEDED"

    def close(self) -> None:
        self._runtime.close()

    def check_stored(self, database: sqlite3.Connection, steps: int) -> None:
        stored = "SELECT status, count(*) FROM steps WHERE kind = 'step' GROUP BY status"
        expect("the steps stored", database.execute(stored).fetchall(), [("SUCCEEDED", steps)])
