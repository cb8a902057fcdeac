"""A plan laid over the tree of its nodes. A loop or batch shows its latest part."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeAlias

from taskloom.actors.walk.handler import NodeHandler
from taskloom.events import plans
from taskloom.events.ids import iteration_id
from taskloom.events.types import Kind, Status
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.steps import AttemptRow, StepRow
from taskloom.projections.views.tree import Branch
from taskloom.projections.views.wide_groups import BRANCHES_SHOWN
from taskloom.web.snapshot import Snapshot

_MOST_ATTEMPTS = 30
_MOST_FAILED_ITEMS = 5
_MOST_FAILURES = 20

Reached: TypeAlias = dict[str, tuple[StepRow, Branch]]  # by path


@dataclass
class Drawn:
    node: plans.Node
    step: StepRow | None  # None until it is reached
    skipped: bool  # itself, or a node that it is in
    actor: HistoryRow | None  # its child run, loop or batch
    attempts: list[AttemptRow]
    branches: dict[int, list["Drawn"]] = field(default_factory=dict)  # those shown, by number
    width: int = 0  # how many branches or undos it has, if not all are shown
    part: int | None = None  # the pass, round or item that its body shows

    @property
    def options(self) -> list[str]:
        """Limits and attempts are drawn by themselves."""
        described = NodeHandler.by_kind[self.node.kind].describe(self.node)
        return [each for each in described if not each.startswith(("limit=", "up to "))]


class Failure(NamedTuple):
    step: StepRow
    batch: str | None  # the name of the batch, if the step is of one of its items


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
    return _Overlay(snapshot, first_branch).lay(nodes, str(part), _by_path(tree), False, first)


def descend(drawing: list[Drawn], *, into_parts: bool = True) -> Iterator[Drawn]:
    for drawn in drawing:
        yield drawn
        if into_parts or isinstance(drawn.node, plans.Group):
            for branch in drawn.branches.values():
                yield from descend(branch, into_parts=into_parts)


def failures(snapshot: Snapshot, drawing: list[Drawn]) -> list[Failure]:
    """The nodes that failed, and after a batch the first of its items that did."""
    return list(islice(_failures(snapshot, drawing), _MOST_FAILURES))


def _failures(snapshot: Snapshot, drawing: list[Drawn]) -> Iterator[Failure]:
    for drawn in drawing:
        if drawn.actor and drawn.actor.kind == Kind.RUN_TASKS:
            inside = [Failure(step, drawn.node.name) for step in _failed(snapshot, drawn.actor)]
        else:
            inside = [f for branch in drawn.branches.values() for f in _failures(snapshot, branch)]
        if drawn.step and (error := drawn.step.error):
            repeats = any(str(found.step.error) in error for found in inside)
            if not (repeats and isinstance(drawn.node, plans.Group)):
                yield Failure(drawn.step, None)
        yield from inside


def _failed(snapshot: Snapshot, batch: HistoryRow) -> list[StepRow]:
    """The step at which each of its first failed items failed.

    A replay holds only the latest items, so these are today's, as far as they had failed by then.
    """
    views = snapshot.present
    found: list[StepRow] = []
    for item in views.items(batch.id, only_failed=True, limit=_MOST_FAILED_ITEMS):
        failed = [step for step in views.steps(item.id) if step.status is Status.FAILED]
        if item.index < batch.executed:
            found += [s for s in failed[-1:] if s.ended_at and s.ended_at <= snapshot.now]
    return found[: batch.failed]


def _by_path(tree: list[Branch]) -> Reached:
    return {each.row.path: (each.row, each) for each in tree if isinstance(each.row, StepRow)}


@dataclass
class _Overlay:
    snapshot: Snapshot
    first_branch: int

    def lay(
        self, nodes: plans.Nodes, path: str, reached: Reached, skipped: bool, first: int = 0
    ) -> list[Drawn]:
        drawing = []
        for position, node in enumerate(nodes, first):
            here, drawn = f"{path}.{position}", Drawn(node, None, skipped, None, [])
            inside, omitted = {}, 0
            if here in reached:
                step, found = reached[here]
                drawn = Drawn(
                    node, step, step.status is Status.SKIPPED, found.actor, found.attempts
                )
                inside, omitted = _by_path(found.children), found.omitted
            if isinstance(node, plans.Undo):
                if drawn.step is None:
                    continue
                drawn.branches = {0: [_undo(*each) for each in inside.values()]}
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
            drawn.branches[number] = self.lay(nodes, f"{path}.{number}", inside, drawn.skipped)

    def _fill_repeat(self, drawn: Drawn, node: plans.Repeat, path: str) -> None:
        snapshot, actor = self.snapshot, drawn.actor
        if actor and (latest := snapshot.views.steps(actor.id, limit=1, newest_first=True)):
            drawn.part = part = latest[0].part
            drawn.branches = {0: draw(snapshot, node.body, actor.id, part, 0, self.first_branch)}
        else:
            drawn.branches = {0: self.lay(node.body, path, {}, drawn.skipped)}


def _undo(step: StepRow, found: Branch) -> Drawn:
    """No plan says which undos there will be."""
    return Drawn(plans.Step(name=step.name), step, False, None, found.attempts)
