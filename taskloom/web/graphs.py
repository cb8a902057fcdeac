"""A Graph laid out from left to right, and its critical path."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple, TypeAlias

from taskloom.projections.views.steps import StepRow

WIDTH, HEIGHT = 150, 42

_GAP, _SPACING, _LANE = 46, 12, 4
_MOST_LANES = 2_000
_NOT_YET = datetime.max.replace(tzinfo=UTC)

Needs: TypeAlias = Sequence[Sequence[int]]
# A node; or the lane that its edges keep free in a later column, so that they cross no other node
_Spot: TypeAlias = tuple[int, int]  # the node's number, and the column


class Edge(NamedTuple):
    needed: int
    by: int
    line: str  # an SVG path


class Layout(NamedTuple):
    corners: dict[int, tuple[int, int]]
    edges: list[Edge]
    width: int
    height: int


def critical_path(needs: Needs, steps: Mapping[int, StepRow]) -> list[int]:
    """From the node that ended last, back through whichever of its needs ended last."""

    def latest(numbers: Iterable[int]) -> int | None:
        begun = [n for n in numbers if n in steps and steps[n].started_at]
        order = {
            n: (steps[n].ended_at or _NOT_YET, int(steps[n].cursor.split(".")[1])) for n in begun
        }
        return max(order, key=order.__getitem__, default=None)

    path, number = [], latest(steps)
    while number is not None:
        path.append(number)
        number = latest(needs[number])
    return path[::-1]


def lay_out(all_needs: Needs, shown: Iterable[int]) -> Layout:
    among = set(shown)
    needs = {number: [n for n in all_needs[number] if n in among] for number in sorted(among)}
    column = _columns(needs)
    routes = {
        (needed, by): [*((needed, c) for c in range(column[needed], column[by])), (by, column[by])]
        for by in needs
        for needed in needs[by]
    }
    if sum(map(len, routes.values())) > _MOST_LANES:
        routes = {edge: [route[0], route[-1]] for edge, route in routes.items()}
    middles, height = _stack(column, routes.values())
    corners = {n: (_left(c), middles[n, c] - HEIGHT // 2) for n, c in column.items()}
    edges = [Edge(*edge, _line(route, middles)) for edge, route in routes.items()]
    return Layout(corners, edges, _left(max(column.values(), default=0)) + WIDTH, height)


def _columns(needs: dict[int, list[int]]) -> dict[int, int]:
    """Each node stands to the right of all that it needs."""
    column: dict[int, int] = {}
    while len(column) < len(needs):
        for number, needed in needs.items():
            if number not in column and all(each in column for each in needed):
                column[number] = max((column[each] + 1 for each in needed), default=0)
    return column


def _stack(column: dict[int, int], routes: Iterable[list[_Spot]]) -> tuple[dict[_Spot, int], int]:
    """The middle of each spot, which is as near as may be to those that lead to it."""
    before: dict[_Spot, list[_Spot]] = {spot: [] for spot in sorted(column.items())}
    for route in routes:
        for earlier, spot in pairwise(route):
            before.setdefault(spot, []).append(earlier)
    stacks = defaultdict(list)
    for spot in before:
        stacks[spot[1]].append(spot)
    middles: dict[_Spot, int] = {}
    height = 0
    for _, spots in sorted(stacks.items()):
        wanted = {spot: fmean([middles[each] for each in before[spot]] or [0]) for spot in spots}
        top = 0
        for spot in sorted(spots, key=wanted.__getitem__):
            half = (HEIGHT if column[spot[0]] == spot[1] else _LANE) // 2
            middles[spot] = max(top + half, round(wanted[spot]))
            top = middles[spot] + half + _SPACING
        height = max(height, top - _SPACING)
    return middles, height


def _line(route: list[_Spot], middles: dict[_Spot, int]) -> str:
    line = f"M{_left(route[0][1])},{middles[route[0]]}"
    for earlier, spot in pairwise(route):
        start, end = _left(earlier[1]) + WIDTH, _left(spot[1])
        bend, level = (start + end) // 2, middles[spot]
        line += f"H{start}C{bend},{middles[earlier]} {bend},{level} {end},{level}"
    return line


def _left(column: int) -> int:
    return column * (WIDTH + _GAP)
