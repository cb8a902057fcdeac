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
from benchmarks.speed.trial import AT_ONCE, expect_durable, increment


class _Counting(TypedDict):
    number: int
    target: int


class _Gathering(TypedDict):
    numbers: list[int]
    results: Annotated[list[int], operator.add]


def _graph_for(workload: str) -> Any:
    graph: Any = StateGraph(_Gathering if workload == "batch" else _Counting)
    if workload == "batch":
        graph.add_node("step", lambda number: {"results": [increment(number)]})
        return graph.add_conditional_edges(
            START, lambda state: [Send("step", number) for number in state["numbers"]]
        )
    graph.add_node("step", lambda state: {"number": increment(state["number"])})
    if workload == "steps":
        graph.add_conditional_edges(
            "step", lambda state: END if state["number"] == state["target"] else "step"
        )
    return graph.set_entry_point("step")


class System:
    def __init__(self, path: Path, workload: str, count: int) -> None:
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

    def steps(self, count: int) -> int:
        return int(self._invoke(number=0, target=count)["number"])

    def runs(self, count: int) -> list[int]:
        inputs = [{"number": number} for number in range(count)]
        configs = [next(self._configs) for _ in inputs]
        return [state["number"] for state in self._graph.batch(inputs, configs, durability="sync")]

    def batch(self, count: int) -> list[int]:
        return list(self._invoke(numbers=[*range(count)])["results"])

    def one(self, number: int) -> int:
        return int(self._invoke(number=number)["number"])

    def close(self) -> None:
        self._connection.close()

    def check_stored(self, database: sqlite3.Connection, steps: int) -> None:
        # In each run, one task writes the input and the others are steps.
        stored = "SELECT count(DISTINCT task_id) - count(DISTINCT thread_id) FROM writes"
        expect("the steps stored", database.execute(stored).fetchone(), (steps,))

    def _invoke(self, **state: object) -> Any:
        return self._graph.invoke(state, next(self._configs), durability="sync")
