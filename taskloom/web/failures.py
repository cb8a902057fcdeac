"""What the Errors card shows: the nodes that failed, and a few of each batch's items."""

from collections.abc import Iterator
from typing import NamedTuple

from taskloom.events import plans
from taskloom.events.types import Kind, Status
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.items import FailureGroup
from taskloom.projections.views.steps import StepRow
from taskloom.web.drawing import Drawn
from taskloom.web.snapshot import Snapshot

_MOST_FAILED_ITEMS = 5


class Failure(NamedTuple):
    step: StepRow
    inside: str | None  # the name of the batch, if the step is of one of its items


class MoreItems(NamedTuple):
    batch: HistoryRow
    name: str
    count_: int  # how many failed items are not shown
    groups: list[FailureGroup]  # of all that have failed


def failures(snapshot: Snapshot, drawing: list[Drawn]) -> list[Failure | MoreItems]:
    return list(_failures(snapshot, drawing))


def _failures(snapshot: Snapshot, drawing: list[Drawn]) -> Iterator[Failure | MoreItems]:
    for drawn in drawing:
        if drawn.actor and drawn.actor.kind == Kind.RUN_TASKS:
            inside = list(_of_batch(snapshot, drawn.actor, drawn.node.name))
        else:
            inside = [f for branch in drawn.branches.values() for f in _failures(snapshot, branch)]
        if drawn.step and (error := drawn.step.error):
            repeats = any(isinstance(f, Failure) and str(f.step.error) in error for f in inside)
            if not (repeats and isinstance(drawn.node, plans.Group)):
                yield Failure(drawn.step, None)
        yield from inside


def _of_batch(snapshot: Snapshot, batch: HistoryRow, name: str) -> Iterator[Failure | MoreItems]:
    steps = _failed(snapshot, batch) if batch.failed else []
    yield from (Failure(step, name) for step in steps)
    if batch.failed > len(steps):
        groups = [] if snapshot.is_replay else snapshot.views.failures(batch.id)
        yield MoreItems(batch, name, batch.failed - len(steps), groups)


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
