"""What a plan says of its nodes before any has run: what they may read, and in which order."""

from collections.abc import Callable, Iterable, Iterator

from taskloom.actors.variables import Variables
from taskloom.actors.walk.handler import NodeHandler
from taskloom.events import plan_queries, plans
from taskloom.events.plans import Parameters


def may_read(nodes: plans.Nodes, parameters: Parameters, written: set[str]) -> Iterator[str]:
    """On any way through these nodes, of the variables that they have not set by then."""
    for node in nodes:
        reads = NodeHandler.by_kind[node.kind].reads(node, parameters, Variables({}))
        yield from (name for name in reads if name.partition(".")[0] not in written)
        branches = node.branches if isinstance(node, plans.Group) else ()
        # With an `on_failure` of its own, the walk may go on past nodes that the group skipped.
        is_certain = len(branches) == 1 and node.on_failure in (None, "stop")
        for branch in branches:
            yield from may_read(branch, parameters, written if is_certain else {*written})
        written.update([node.into] if node.into else ())


def is_seen_by(nodes: plans.Nodes, writer: str, reader: str) -> bool:
    """Whether the node at one path can read what the node at another has set."""
    numbers = writer.split(".")
    for depth, (one, other) in enumerate(zip(numbers, reader.split("."), strict=False)):
        if one != other and depth % 2:
            return int(one) < int(other)
        if one != other:
            group = plan_queries.node_at(nodes, ".".join(numbers[:depth]))
            return isinstance(group, plans.Graph) and int(one) in group.needs[int(other)]
    return False


def following(nodes: plans.Nodes, paths: Iterable[str]) -> Callable[[str], bool]:
    """The test for a path whose node begins only once one of these has ended."""
    first: dict[str, int] = {}  # by the path of a list, the position after which its nodes follow
    for path in paths:
        for within, position in _lists(path):
            first[within] = min(position, first.get(within, position))
    reached: dict[str, list[int]] = {}  # the branches, by their group's path
    for outer, _, number in (within.rpartition(".") for within in first):
        if outer:
            reached.setdefault(outer, []).append(int(number))
    for outer, numbers in reached.items():
        if isinstance(graph := plan_queries.node_at(nodes, outer), plans.Graph):
            first.update({f"{outer}.{number}": -1 for number in _downstream(graph, numbers)})
    return lambda path: any(at > first.get(within, at) for within, at in _lists(path))


def outwards(path: str) -> list[str]:
    """A node's path, and those of the groups round it."""
    numbers = path.split(".")
    return [".".join(numbers[:end]) for end in range(len(numbers), 0, -2)]


def _downstream(graph: plans.Graph, numbers: list[int]) -> set[int]:
    dependents, found, unexplored = graph.dependents(), set[int](), list(numbers)
    while unexplored:
        new = [each for each in dependents[unexplored.pop()] if each not in found]
        found.update(new)
        unexplored += new
    return found


def _lists(path: str) -> Iterator[tuple[str, int]]:
    """The path of each list of nodes round a node, with its position there."""
    for outer in outwards(path):
        within, _, position = outer.rpartition(".")
        yield within, int(position)
