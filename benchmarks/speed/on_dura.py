"""dura, driven from the caller's thread, with no worker to wake or to poll.

It leaves `synchronous` at SQLite's default, which the trial checks to be FULL. A step is one row,
which is committed before the next step starts. It stores JSON, and so no dataclass. It has no
batch, so there one task does each item in turn. It is the faster of two such libraries: unhinged
0.2.0 is as durable, and renews a lease with each step.
"""

import sqlite3
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import dura

from benchmarks.fresh import expect
from benchmarks.speed.trial import expect_durable
from benchmarks.speed.workloads import Workload


class System:
    CANNOT = ("dataclass-rows",)

    def __init__(self, path: Path, workload: Workload, count: int) -> None:
        self._engine = dura.DurableEngine(path)
        expect_durable(self._engine._conn())
        self._function = workload.step
        self._handlers = {"chain": self._chain, "append": self._append, "each": self._each}

    def chain(self, value: Any, count: int) -> Any:
        return self._results("chain", [[value, count]])[0]

    loop = chain

    def appending(self, messages: list[Any], count: int) -> Any:
        return self._results("append", [[messages, count]])[0]

    def one(self, value: Any) -> Any:
        return self.chain(value, 1)

    def runs(self, values: list[Any]) -> list[Any]:
        return self._results("chain", ([value, 1] for value in values))

    def batch(self, values: list[Any]) -> Any:
        return self._results("each", [values])[0]

    def close(self) -> None:
        self._engine.close()

    def check_stored(self, database: sqlite3.Connection, steps: int) -> None:
        stored = """SELECT tasks.state, count(*) FROM checkpoints JOIN tasks USING (task_id)
            GROUP BY 1"""
        expect("the steps stored", database.execute(stored).fetchall(), [("completed", steps)])

    def _results(self, name: str, inputs: Iterable[Any]) -> list[Any]:
        engine = self._engine
        started = [engine.spawn_task(name=name, params=each) for each in inputs]
        for _ in started:
            task = engine.claim_task(worker_id="caller")
            dura.process_task(engine, handlers=self._handlers, task=task)
        return [engine.get_task(each.task_id).result for each in started]

    def _chain(self, _: object, task: Any) -> Any:
        value, count = task.params
        for number in range(count):
            value = self._step(task, number, value)
        return value

    def _append(self, _: object, task: Any) -> Any:
        messages, count = task.params
        for number in range(count):
            messages += self._step(task, number, messages)
        return messages

    def _each(self, _: object, task: Any) -> list[Any]:
        return [self._step(task, number, value) for number, value in enumerate(task.params)]

    def _step(self, task: Any, number: int, value: Any) -> Any:
        call = partial(self._function, value)
        return self._engine.checkpoint(task_id=task.task_id, step_name=str(number), fn=call)
