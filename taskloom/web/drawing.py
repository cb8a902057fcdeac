"""A plan joined with what has become of its nodes. A loop or batch shows its latest part."""

from collections import defaultdict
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
from taskloom.web.snapshot import Snapshot

_MOST_ATTEMPTS = 30
_MOST_FAILED_ITEMS = 5
_MOST_FAILURES = 20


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
    id = iteration_id(owner, part)
    attempts = snapshot.views.attempts(id, limit=_MOST_ATTEMPTS, newest_first=True)
    return _Part(snapshot, snapshot.views.steps(id), attempts).draw(nodes, str(part), False, first)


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


class _Part:
    def __init__(
        self, snapshot: Snapshot, steps: list[StepRow], attempts: list[AttemptRow]
    ) -> None:
        self._snapshot = snapshot
        self._steps = {step.path: step for step in steps}
        self._attempts: dict[str, list[AttemptRow]] = defaultdict(list)
        for attempt in reversed(attempts):
            self._attempts[attempt.path].append(attempt)

    def draw(self, nodes: plans.Nodes, path: str, skipped: bool, first: int = 0) -> list[Drawn]:
        numbered = enumerate(nodes, first)
        return [self._node(node, f"{path}.{position}", skipped) for position, node in numbered]

    def _node(self, node: plans.Node, path: str, skipped: bool) -> Drawn:
        snapshot, step = self._snapshot, self._steps.get(path)
        skipped = step.status is Status.SKIPPED if step else skipped
        actor = snapshot.entry(step.actor_id) if step else None
        drawn = Drawn(node, step, skipped, actor, self._attempts[path])
        if isinstance(node, plans.Group):
            drawn.branches = [
                self.draw(branch, f"{path}.{number}", skipped)
                for number, branch in enumerate(node.branches)
            ]
        elif isinstance(node, plans.Repeat):
            if actor and (latest := snapshot.views.steps(actor.id, limit=1, newest_first=True)):
                drawn.part = latest[0].part
                drawn.branches = [draw(snapshot, node.body, actor.id, drawn.part)]
            else:
                drawn.branches = [_Part(snapshot, [], []).draw(node.body, path, skipped)]
        return drawn
