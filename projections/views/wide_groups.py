"""Choosing what a tree shows of a Graph, Parallel or undo that has very many branches."""

from collections import defaultdict
from typing import NamedTuple

from taskloom.events import plans
from taskloom.events.types import Status

BRANCHES_SHOWN = 100

_MOST_NOTABLE = 20
_WIDE_KINDS = {plans.Graph.kind, plans.Parallel.kind, plans.Undo.kind}
_PLAIN = {Status.SUCCEEDED, Status.SKIPPED, Status.ABORTED}


class Choice(NamedTuple):
    paths: list[str]  # of the nodes that are shown
    omitted: dict[str, int]  # how many branches are not, by their group's path


def choose(nodes: list[tuple[str, str, str]], window: range) -> Choice:
    """Of nodes given as (path, kind, status): the branches in the window, and a few notable others.

    Undos are counted from the latest.
    """
    kinds = {path: kind for path, kind, _ in nodes if kind in _WIDE_KINDS}
    reached: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    failed: dict[str, set[int]] = defaultdict(set)
    unended: dict[str, set[int]] = defaultdict(set)
    for path, _, status in nodes:
        group, number, _ = f".{path}".rsplit(".", 2)
        reached[group := group[1:]][int(number)].append(path)
        if status not in _PLAIN:
            (failed if status == Status.FAILED else unended)[group].add(int(number))
    paths, omitted, groups = [], {}, [""]
    for group in groups:  # which grows as nodes are chosen
        branches = reached[group]
        shown = set(branches)
        if group in kinds and len(branches) > len(window):
            is_undo = kinds[group] == plans.Undo.kind
            shown &= set(sorted(shown)[::-1][window.start : window.stop] if is_undo else window)
            for notable in (failed[group], unended[group]):
                shown.update(sorted(notable)[:_MOST_NOTABLE])
            omitted[group] = len(branches) - len(shown)
        inside = [path for number in shown for path in branches[number]]
        paths += inside
        groups += (path for path in inside if path in reached)
    return Choice(paths, omitted)
