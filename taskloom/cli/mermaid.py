"""Plans as a Mermaid flowchart."""

import itertools
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from taskloom.actors.walk.handler import NodeHandler, limit_names, task_options
from taskloom.cli.text import printable
from taskloom.events import plans

_SHAPES = {
    "validator": "{{%s}}",
    "if": "{%s}",
    "child": "[[%s]]",
    "sleep": "([%s])",
    "wait_for": "([%s])",
    "parallel": "[/%s\\]",
}

_SIGN = re.compile(r"[^\w ,=]|\b_|_\b")


class _Exit(NamedTuple):
    """Where an arrow to the next node begins."""

    id: str
    label: str = ""


def flowchart(task: str, plan_of: Mapping[str, plans.Plan]) -> str:
    """The task, and each of its descendants once. A dotted arrow leads to a child's task."""
    chart = _Chart()
    chart.id_of(task)
    for name in chart.tasks:  # which grows as children are met
        plan = plan_of[name]
        details = task_options(plan) + limit_names(plan.limits)
        chart.box(chart.id_of(name), _label(f"Task {name}", *details), plan.nodes)
    return "\n".join(["flowchart TD", *chart.lines, *chart.arrows])


class _Chart:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.arrows: list[str] = []  # last, since naming a node inside a box would move it there
        self.tasks: list[str] = []
        self._numbers = itertools.count(1)
        self._depth = 1

    def id_of(self, task: str) -> str:
        if task not in self.tasks:
            self.tasks.append(task)
        return f"task{self.tasks.index(task) + 1}"

    def box(self, id: str, label: str, nodes: plans.Nodes) -> None:
        with self._subgraph(id, label):
            self._sequence(nodes, [])

    def _graph(self, id: str, label: str, graph: plans.Graph) -> None:
        ids = [f"node{next(self._numbers)}" for _ in graph.branches]
        with self._subgraph(id, label):
            exits = [self._node(id, node) for id, (node,) in zip(ids, graph.branches, strict=True)]
        for target, needs in zip(ids, graph.needs, strict=True):
            self._lead([exit for needed in needs for exit in exits[needed]], target)

    @contextmanager
    def _subgraph(self, id: str, label: str) -> Iterator[None]:
        self._write(f"subgraph {id} [{label}]")
        self._depth += 1
        self._write("direction TB")
        yield
        self._depth -= 1
        self._write("end")

    def _lead(self, exits: list[_Exit], id: str) -> None:
        self.arrows += (f"    {source} -->{label and f'|{label}|'} {id}" for source, label in exits)

    def _sequence(self, nodes: plans.Nodes, exits: list[_Exit]) -> list[_Exit]:
        for node in (node for node in nodes if not isinstance(node, plans.Undo)):
            id = f"node{next(self._numbers)}"
            self._lead(exits, id)
            exits = self._node(id, node)
        return exits

    def _node(self, id: str, node: plans.Node) -> list[_Exit]:
        label = _label(*_description(node))
        if isinstance(node, plans.Repeat | plans.Component | plans.Always):
            self.box(id, label, node.body if isinstance(node, plans.Repeat) else node.branches[0])
            return [_Exit(id)]
        if isinstance(node, plans.Graph):
            self._graph(id, label, node)
            return [_Exit(id)]
        self._write(id + _SHAPES.get(node.kind, "[%s]") % label)
        for task in node.tasks if isinstance(node, plans.Child) else ():
            self.arrows.append(f"    {id} -.-> {self.id_of(task)}")
        if not isinstance(node, plans.Group):
            return [_Exit(id)]
        labels = ["yes", "no"] if isinstance(node, plans.If) else [""] * len(node.branches)
        branches = zip(node.branches, labels, strict=True)
        ends = [
            end for nodes, label in branches for end in self._sequence(nodes, [_Exit(id, label)])
        ]
        return ends or [_Exit(id)]

    def _write(self, line: str) -> None:
        self.lines.append("    " * self._depth + line)


def _description(node: plans.Node) -> list[str]:
    kind = type(node).__name__
    title = node.name if node.kind in ("step", "validator", "if") else f"{kind} {node.name}"
    details = NodeHandler.by_kind[node.kind].describe(node)
    return [kind if node.name == kind.lower() else title, *details]


def _label(*lines: str) -> str:
    """Every sign that Mermaid, Markdown or HTML might act on is written as its code."""
    coded = (_SIGN.sub(lambda sign: f"#{ord(sign[0])};", printable(line)) for line in lines)
    return f'"{"<br>".join(coded)}"'
