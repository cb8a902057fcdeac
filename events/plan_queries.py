"""Questions about plans: where a node is, what it sets, and how two plans compare."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from taskloom.events import values
from taskloom.events.plans import (
    Cleanup,
    Component,
    Group,
    If,
    LimitUse,
    Node,
    Nodes,
    Plan,
    RunTasks,
    Step,
    SubTask,
    descend,
)
from taskloom.events.values import Value


def defines_same(plan: Plan, other: Plan) -> bool:
    """Code, of which a plan knows only the parameters, is no part of a definition."""
    is_alike = (plan.release, plan.limits, plan.takes) == (
        other.release,
        other.limits,
        other.takes,
    )
    return is_alike and same(plan.nodes, other.nodes)


def takes_same(plan: Plan, other: Plan) -> bool:
    """Whether the inputs and signals that the first has let in suit the other too."""
    mine = {node.name: node.takes for node in plan.waits()}
    waits = (node for node in other.waits() if node.takes and node.name in mine)
    return other.takes in (None, plan.takes) and all(mine[n.name] == n.takes for n in waits)


def limit_uses(plan: Plan) -> set[LimitUse]:
    """The task's own, and those of its nodes."""
    limited = (node for node in descend(plan.nodes) if isinstance(node, Step | Component))
    return {*plan.limits, *(use for node in limited for use in node.limits)}


def positions(plan: Plan) -> Iterator[tuple[str, Node]]:
    """The nodes that a run walks itself, by path: not those in loops, batches or clean-up."""
    return _positions(plan.nodes, "0")


def labels(plan: Plan) -> dict[str, str]:
    """What `from_node=` calls each of those: its name, or "name#2" if several have it.

    An If on a variable is named after that, and gives way to the node that sets it.
    """
    nodes = dict(positions(plan))
    reading = {path for path, node in nodes.items() if isinstance(node, If) and node.source.var}
    taken = {node.name for path, node in nodes.items() if path not in reading}
    names = {
        path: node.name
        for path, node in nodes.items()
        if path not in reading or node.name not in taken
    }
    counts, seen = Counter(names.values()), Counter[str]()
    for path, name in names.items():
        if counts[name] > 1:
            seen[name] += 1
            names[path] = f"{name}#{seen[name]}"
    return names


def node_at(nodes: Nodes, path: str) -> Node:
    """`nodes` are the list that the path's first number stands for."""
    _, position, *rest = map(int, path.split("."))
    node = nodes[position]
    for branch, position in zip(rest[::2], rest[1::2], strict=True):
        assert isinstance(node, Group)
        node = node.branches[branch][position]
    return node


def written_by(nodes: Nodes) -> set[str]:
    """The variables that these nodes may set for those that follow them."""
    names = {node.into for node in nodes if node.into}
    for node in nodes:
        if isinstance(node, Group) and not isinstance(node, Cleanup):
            names.update(*map(written_by, node.branches))
        elif isinstance(node, SubTask):
            names |= written_by(node.body)
        elif isinstance(node, RunTasks) and node.failures_into:
            names.add(node.failures_into)
    return names


def same(first: Nodes, second: Nodes) -> bool:
    """The data in them need only be equal: an older format may have written it another way."""
    return values.same(*({"": Value(msgspec.json.encode(nodes))} for nodes in (first, second)))


def _positions(nodes: Nodes, path: str) -> Iterator[tuple[str, Node]]:
    for position, node in enumerate(nodes):
        if isinstance(node, Cleanup):
            return
        yield f"{path}.{position}", node
        for number, branch in enumerate(node.branches if isinstance(node, Group) else ()):
            yield from _positions(branch, f"{path}.{position}.{number}")
