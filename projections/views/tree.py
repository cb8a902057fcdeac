"""A run with all that is inside it, as a tree of the other views' rows."""

from __future__ import annotations

from msgspec import Struct

from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.items import ItemRow
from taskloom.projections.views.steps import AttemptRow, StepRow

PARTS_SHOWN = 5


class PassRow(Struct, frozen=True):
    id: str
    number: int


class Branch(Struct):
    row: HistoryRow | StepRow | ItemRow | PassRow
    actor: HistoryRow | None = None  # a node's child run, loop or batch
    attempts: list[AttemptRow] = []  # those that were retried or interrupted
    omitted: int = 0  # the passes, rounds, items or branches that are not among `children`
    children: list[Branch] = []


def nest(by_path: dict[str, Branch], attempts: list[AttemptRow]) -> list[Branch]:
    """A node's path is that of the node round it, then its branch and its place there."""
    for attempt in attempts:
        if attempt.path in by_path:
            by_path[attempt.path].attempts.append(attempt)
    outermost: list[Branch] = []
    for path in sorted(by_path, key=lambda path: [*map(int, path.split("."))]):
        outer = by_path.get(path.rsplit(".", 2)[0])
        (outer.children if outer else outermost).append(by_path[path])
    return outermost


def waited_for(step: StepRow, actor: HistoryRow) -> bool:
    """A delayed child goes its own way, and may lead to another, and so on without end."""
    if actor.kind != "run" or step.ended_at is None:
        return True
    return actor.ended_at is not None and actor.ended_at <= step.ended_at
