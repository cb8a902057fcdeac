"""Where a node stands in its run, and where that is after a restart.

A place is the numbers of a node's path, after those of the loops and batches round it. They
alternate between a list of nodes and a position in it, so a pass or item has a place too.
"""

from collections import Counter
from copy import copy

from taskloom.events import plans


def is_within(place, outer):
    return place[: len(outer)] == outer


def precedes(nodes, first, second):
    """Branches, passes and items are not in order among themselves, except in a Graph."""
    node = None
    for index, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            if index % 2 == 0 and isinstance(node, plans.Graph):
                return one in _upstream(node, other)
            return index % 2 == 1 and one < other
        if index % 2:
            node = nodes[one]
        elif node:
            nodes = node.body if isinstance(node, plans.Repeat) else node.branches[one]
    return False


def _upstream(graph, number):
    return {each for need in graph.needs[number] for each in (need, *_upstream(graph, need))}


def labelled(nodes):
    """The place and node for each name that `from_node=` takes."""
    own = list(own_nodes(nodes, (0,)))
    counts, seen, labels = Counter(node.name for _, node in own), Counter(), {}
    for place, node in own:
        seen[node.name] += 1
        label = f"{node.name}#{seen[node.name]}" if counts[node.name] > 1 else node.name
        labels[label] = place, node
    return labels


def inherit(run, memory):
    """A copy of what is known by place of the run that `run` restarts, less what it redoes."""
    command = run.restart
    if not (command and (command.from_start or command.from_node)):
        return {place: copy(known) for place, known in memory.items()}
    if command.from_start:
        return {}
    new, inherited = labelled(run.body), {}
    start, _ = new[command.from_node]
    for label, (old_place, node) in labelled(run.predecessor.body).items():
        first = f"{label}#1" if label == node.name else label.removesuffix("#1")
        new_place, _ = new.get(label) or new.get(first, (start, None))
        if is_within(start, new_place) and getattr(memory.get(old_place), "failed", False):
            continue  # if the failure of a group round it stood, that node could not be reached
        if not (is_within(new_place, start) or precedes(run.body, start, new_place)):
            holds_more = isinstance(node, plans.Repeat)
            for place, known in memory.items():
                if place == old_place or (holds_more and is_within(place, old_place)):
                    inherited[new_place + place[len(old_place) :]] = copy(known)
    return inherited


def own_nodes(nodes, place):
    """With their places. Those inside loops, batches and clean-up are left out."""
    for position, node in enumerate(nodes):
        if isinstance(node, plans.Cleanup):
            return
        yield (*place, position), node
        for number, branch in enumerate(getattr(node, "branches", ())):
            yield from own_nodes(branch, (*place, position, number))
