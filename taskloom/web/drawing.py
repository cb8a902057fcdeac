"""A plan laid over the tree of its nodes. A loop or batch shows its latest part."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from taskloom.events import plans
from taskloom.events.ids import iteration_id
from taskloom.events.types import Kind, Status
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.steps import AttemptRow, StepRow
from taskloom.projections.views.tree import Branch
from taskloom.web.snapshot import Snapshot

_MOST_ATTEMPTS = 30
_MOST_FAILED_ITEMS = 5
_MOST_FAILURES = 20
_MOST_UNDOS = 50


@dataclass
class Drawn:
    node: plans.Node
    step: StepRow | None  # None until it is reached
    skipped: bool  # itself, or a node that it is in
    actor: HistoryRow | None  # its child run, loop or batch
    attempts: list[AttemptRow]
    branches: list[list["Drawn"]] = field(default_factory=list)
    part: int | None = None  # the pass, round or item that its body shows


class Failure(NamedTuple):
    step: StepRow
    batch: str | None  # the name of the batch, if the step is of one of its items


def draw(
    snapshot: Snapshot, nodes: plans.Nodes, owner: str, part: int, first: int = 0
) -> list[Drawn]:
    """The nodes of one run, pass, round or item. `first` is the position of the first of them."""
    tree = snapshot.views.nodes(iteration_id(owner, part), 0, _MOST_ATTEMPTS)
    if first == 0 and tree and isinstance(row := tree[0].row, StepRow) and row.path == "0.-1":
        nodes, first = (plans.Undo(name=row.name, branches=()), *nodes), -1  # of a restart
    return list(_lay_over(snapshot, tree, nodes, str(part), False, first))


def descend(drawing: list[Drawn], *, into_parts: bool = True) -> Iterator[Drawn]:
    for drawn in drawing:
        yield drawn
        if into_parts or isinstance(drawn.node, plans.Group):
            for branch in drawn.branches:
                yield from descend(branch, into_parts=into_parts)


def failures(snapshot: Snapshot, drawing: list[Drawn]) -> list[Failure]:
    """The nodes that failed, and after a batch the first of its items that did."""
    return list(islice(_failures(snapshot, drawing), _MOST_FAILURES))


def _failures(snapshot: Snapshot, drawing: list[Drawn]) -> Iterator[Failure]:
    for drawn in drawing:
        if drawn.actor and drawn.actor.kind == Kind.RUN_TASKS:
            inside = [Failure(step, drawn.node.name) for step in _failed(snapshot, drawn.actor)]
        else:
            inside = [found for branch in drawn.branches for found in _failures(snapshot, branch)]
        # A group would only repeat the error of the node inside it.
        if drawn.step and drawn.step.error and not (inside and isinstance(drawn.node, plans.Group)):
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
        started = item.index < batch.executed
        found += [step for step in failed[-1:] if started and _had_ended(step, snapshot.now)]
    return found[: batch.failed]


def _had_ended(step: StepRow, now: datetime) -> bool:
    return step.ended_at is not None and step.ended_at <= now


def _lay_over(
    snapshot: Snapshot, tree: list[Branch], nodes: plans.Nodes, path: str, skipped: bool, first: int
) -> Iterator[Drawn]:
    reached = {each.row.path: (each.row, each) for each in tree if isinstance(each.row, StepRow)}
    for position, node in enumerate(nodes, first):
        here, drawn, inside = f"{path}.{position}", Drawn(node, None, skipped, None, []), []
        if here in reached:
            step, branch = reached[here]
            drawn = Drawn(node, step, step.status is Status.SKIPPED, branch.actor, branch.attempts)
            inside = branch.children
        if isinstance(node, plans.Undo):
            if drawn.step is None:
                continue
            drawn.branches = [_undos(inside)]
        elif isinstance(node, plans.Group):
            drawn.branches = [
                list(_lay_over(snapshot, inside, each, f"{here}.{number}", drawn.skipped, 0))
                for number, each in enumerate(node.branches)
            ]
        elif isinstance(node, plans.Repeat):
            actor = drawn.actor
            if actor and (latest := snapshot.views.steps(actor.id, limit=1, newest_first=True)):
                drawn.part = latest[0].part
                drawn.branches = [draw(snapshot, node.body, actor.id, drawn.part)]
            else:
                drawn.branches = [list(_lay_over(snapshot, [], node.body, here, drawn.skipped, 0))]
        yield drawn


def _undos(tree: list[Branch]) -> list[Drawn]:
    """Those that have failed, and the latest. No plan says which there will be."""
    steps = [(each.row, each.attempts) for each in tree if isinstance(each.row, StepRow)]
    failed = [each for each in steps[:-_MOST_UNDOS] if each[0].error][:_MOST_FAILURES]
    shown = [*failed, *steps[-_MOST_UNDOS:]]
    return [Drawn(plans.Step(name=row.name), row, False, None, tried) for row, tried in shown]
