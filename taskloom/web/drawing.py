"""A plan laid over the tree of its nodes. A loop or batch shows its latest part."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from starlette.requests import Request

from taskloom.actors.walk.handler import NodeHandler
from taskloom.events import plans
from taskloom.events.ids import iteration_id
from taskloom.events.types import Status
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.steps import AttemptRow, StepRow
from taskloom.projections.views.tree import Branch
from taskloom.projections.views.wide_groups import BRANCHES_SHOWN
from taskloom.web import graphs, paging
from taskloom.web.snapshot import Snapshot

NODES_A_PAGE = 100
UNREACHED, KEPT = "unreached", "kept"

_MOST_ATTEMPTS = 30

Reached: TypeAlias = dict[str, tuple[StepRow, Branch]]  # by path


@dataclass
class Drawn:
    node: plans.Node
    step: StepRow | None  # None until it is reached
    status: str  # without a step: that of a node round it that was skipped or kept, or UNREACHED
    actor: HistoryRow | None  # its child run, loop or batch
    attempts: list[AttemptRow]
    branches: dict[int, list["Drawn"]] = field(default_factory=dict)  # those shown, by number
    width: int = 0  # how many branches or undos it has, if not all are shown
    part: int | None = None  # the pass, round or item that its body shows

    has_logs: bool = False

    @property
    def inside(self) -> str:
        """The status of those inside it that have no step."""
        if self.step is None or self.status == Status.SKIPPED:
            return self.status
        return KEPT if self.step.kept else UNREACHED

    @property
    def options(self) -> list[str]:
        return options_of(self.node)

    @cached_property
    def layout(self) -> graphs.Layout:
        assert isinstance(self.node, plans.Graph)
        return graphs.lay_out(self.node.needs, self.branches)

    @cached_property
    def critical_path(self) -> list[int]:
        """The numbers of those branches. Empty unless it is a Graph, and is shown whole."""
        if not isinstance(self.node, plans.Graph) or self.width:
            return []
        steps = {number: step for number, each in self.branches.items() if (step := each[0].step)}
        return graphs.critical_path(self.node.needs, steps)


def options_of(node: plans.Node) -> list[str]:
    """Limits and attempts are drawn by themselves."""
    described = NodeHandler.by_kind[node.kind].describe(node)
    return [each for each in described if not each.startswith(("limit=", "up to "))]


def context(
    request: Request, snapshot: Snapshot, nodes: plans.Nodes, owner: str = "", part: int = 0
) -> dict[str, Any]:
    """What a template needs to draw a page of them. With no owner, it is the plan alone."""
    shown = range(len(nodes))[paging.number(request, "node") or 0 :][:NODES_A_PAGE]
    nodes_shown, first_branch = (
        nodes[shown.start : shown.stop],
        paging.number(request, "branch") or 0,
    )
    if owner:
        drawing = draw(snapshot, nodes_shown, owner, part, shown.start, first_branch)
    else:
        drawing = _Overlay(snapshot, first_branch).lay(nodes_shown, "0", {}, UNREACHED, shown.start)
    return {
        "drawing": drawing,
        "graphs": [each for each in descend(drawing) if isinstance(each.node, plans.Graph)],
        "box": (graphs.WIDTH, graphs.HEIGHT),
        "shown": shown,
        "node_count": len(nodes),
        "nodes_a_page": NODES_A_PAGE,
        "first_branch": first_branch,
        "branches_a_page": BRANCHES_SHOWN,
        "now": snapshot.now,
    }


def draw(
    snapshot: Snapshot,
    nodes: plans.Nodes,
    owner: str,
    part: int,
    first: int = 0,
    first_branch: int = 0,
) -> list[Drawn]:
    """The nodes of one run, pass, round or item. `first` is the position of the first of them."""
    tree = snapshot.views.nodes(iteration_id(owner, part), 0, _MOST_ATTEMPTS, first_branch)
    if first == 0 and tree and isinstance(row := tree[0].row, StepRow) and row.path == "0.-1":
        nodes, first = (plans.Undo(name=row.name, branches=()), *nodes), -1  # of a restart
    overlay = _Overlay(snapshot, first_branch, snapshot.views.logged(owner, part))
    return overlay.lay(nodes, str(part), _by_path(tree), UNREACHED, first)


def descend(drawing: list[Drawn], *, into_parts: bool = True) -> Iterator[Drawn]:
    for drawn in drawing:
        yield drawn
        if into_parts or isinstance(drawn.node, plans.Group):
            for branch in drawn.branches.values():
                yield from descend(branch, into_parts=into_parts)


def _by_path(tree: list[Branch]) -> Reached:
    return {each.row.path: (each.row, each) for each in tree if isinstance(each.row, StepRow)}


@dataclass
class _Overlay:
    snapshot: Snapshot
    first_branch: int
    logged: Container[str] = ()  # the paths of the steps that have logs

    def lay(
        self, nodes: plans.Nodes, path: str, reached: Reached, status: str, first: int = 0
    ) -> list[Drawn]:
        drawing = []
        for position, node in enumerate(nodes, first):
            here, drawn = f"{path}.{position}", Drawn(node, None, status, None, [])
            inside, omitted = {}, 0
            if here in reached:
                step, found = reached[here]
                drawn = Drawn(node, step, step.status, found.actor, found.attempts)
                drawn.has_logs = here in self.logged
                inside, omitted = _by_path(found.children), found.omitted
            if isinstance(node, plans.Undo):
                if drawn.step is None:
                    continue
                drawn.branches = {0: [self._undo(*each) for each in inside.values()]}
                drawn.width = omitted and omitted + len(inside)
            elif isinstance(node, plans.Group):
                self._fill_group(drawn, node, here, inside)
            elif isinstance(node, plans.Repeat):
                self._fill_repeat(drawn, node, here)
            drawing.append(drawn)
        return drawing

    def _fill_group(self, drawn: Drawn, node: plans.Group, path: str, inside: Reached) -> None:
        numbers = range(len(node.branches))
        if len(numbers) > BRANCHES_SHOWN:
            drawn.width, numbers = len(numbers), numbers[self.first_branch :][:BRANCHES_SHOWN]
        for number in sorted({*numbers, *(int(each.split(".")[-2]) for each in inside)}):
            nodes = node.branches[number]
            drawn.branches[number] = self.lay(nodes, f"{path}.{number}", inside, drawn.inside)

    def _fill_repeat(self, drawn: Drawn, node: plans.Repeat, path: str) -> None:
        snapshot, actor = self.snapshot, drawn.actor
        if actor and (latest := snapshot.views.steps(actor.id, limit=1, newest_first=True)):
            drawn.part = part = latest[0].part
            drawn.branches = {0: draw(snapshot, node.body, actor.id, part, 0, self.first_branch)}
        else:
            drawn.branches = {0: self.lay(node.body, path, {}, drawn.inside)}

    def _undo(self, step: StepRow, found: Branch) -> Drawn:
        """No plan says which undos there will be."""
        node, has_logs = plans.Step(name=step.name), step.path in self.logged
        return Drawn(node, step, step.status, None, found.attempts, has_logs=has_logs)
