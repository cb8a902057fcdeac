"""LangGraph with its SQLite checkpointer, and tracing off.

`durability="sync"` is its only mode that stores a step before the next one starts, as the others
do. Each workload has the smallest graph that does it: a node that loops, a node that is sent every
item, or a lone node. Many runs go through its own `batch`, which runs them on threads.
"""

import operator
import sqlite3
from itertools import count as counter
from pathlib import Path
from typing import Annotated, Any, TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from benchmarks.fresh import expect
from benchmarks.speed.trial import expect_durable
from benchmarks.speed.workloads import AT_ONCE, Workload


class _Passing(TypedDict):
    value: Any
    left: int


class _Gathering(TypedDict):
    values: list[Any]
    results: Annotated[list[Any], operator.add]


def _graph_for(workload: Workload) -> Any:
    step = workload.step
    graph: Any = StateGraph(_Gathering if workload.form == "batch" else _Passing)
    if workload.form == "batch":
        graph.add_node("step", lambda value: {"results": [step(value)]})
        return graph.add_conditional_edges(
            START, lambda state: [Send("step", value) for value in state["values"]]
        )
    if workload.form in ("chain", "loop"):
        graph.add_node("step", lambda at: {"value": step(at["value"]), "left": at["left"] - 1})
        graph.add_conditional_edges("step", lambda state: "step" if state["left"] else END)
    else:
        graph.add_node("step", lambda state: {"value": step(state["value"])})
    return graph.set_entry_point("step")


class System:
    def __init__(self, path: Path, workload: Workload, count: int) -> None:
        self._connection = sqlite3.connect(path, check_same_thread=False)
        saver = SqliteSaver(self._connection)
        saver.setup()
        expect_durable(self._connection)
        self._graph = _graph_for(workload).compile(checkpointer=saver)
        self._configs = (
            {
                "configurable": {"thread_id": str(run)},
                "max_concurrency": AT_ONCE,
                "recursion_limit": count + 100,
            }
            for run in counter()
        )

    def chain(self, value: Any, count: int) -> Any:
        return self._invoke(value=value, left=count)["value"]

    loop = chain

    def one(self, value: Any) -> Any:
        return self._invoke(value=value)["value"]

    def runs(self, values: list[Any]) -> list[Any]:
        inputs = [{"value": value} for value in values]
        configs = [next(self._configs) for _ in inputs]
        return [state["value"] for state in self._graph.batch(inputs, configs, durability="sync")]

    def batch(self, values: list[Any]) -> Any:
        return self._invoke(values=values)["results"]

    def close(self) -> None:
        self._connection.close()

    def check_stored(self, database: sqlite3.Connection, steps: int) -> None:
        # In each run, one task writes the input and the others are steps.
        stored = "SELECT count(DISTINCT task_id) - count(DISTINCT thread_id) FROM writes"
        expect("the steps stored", database.execute(stored).fetchone(), (steps,))

    def _invoke(self, **state: object) -> Any:
        return self._graph.invoke(state, next(self._configs), durability="sync")
