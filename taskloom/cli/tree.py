"""A run with all that is inside it, read from the views at a cost that its size does not set."""

from __future__ import annotations

from msgspec import Struct

from taskloom.events.errors import NotFound
from taskloom.events.ids import iteration_id
from taskloom.events.types import Kind, Status
from taskloom.projections.tables.items import ItemRow
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.queries import Views
from taskloom.projections.views.steps import AttemptRow, StepRow

PARTS_SHOWN = 5


class PassRow(Struct, frozen=True):
    id: str
    number: int


class Branch(Struct):
    row: HistoryRow | StepRow | ItemRow | PassRow
    actor: HistoryRow | None = None  # a node's child run, loop or batch
    attempts: list[AttemptRow] = []  # those that were retried or interrupted
    omitted: int = 0  # the passes, rounds or items that are not among `children`
    children: list[Branch] = []


def tree_of(views: Views, id: str, limit: int = PARTS_SHOWN) -> Branch:
    """`limit` is for each loop, which gives its last parts, and each batch."""
    owner_id, dot, number = id.partition(".")
    owner, reader = views.entry(owner_id), _Reader(views, limit)
    if not dot:
        return reader.fill(Branch(owner), owner)
    if number.isdecimal() and (part := reader.part(owner, int(number))):
        return part
    raise NotFound(f"there is no round, pass or item {id!r}")


class _Reader:
    def __init__(self, views: Views, limit: int) -> None:
        self._views = views
        self._limit = limit

    def fill(self, branch: Branch, actor: HistoryRow) -> Branch:
        if actor.kind == "run":
            branch.children = self._nodes(actor.id)
            return branch
        if actor.kind == Kind.RUN_TASKS:
            branch.children = [self._item(row) for row in self._notable_items(actor)]
        else:
            last = range(1, actor.total + 1)[-self._limit :]
            branch.children = [part for number in last if (part := self.part(actor, number))]
        branch.omitted = actor.total - len(branch.children)
        return branch

    def part(self, owner: HistoryRow, number: int) -> Branch | None:
        id = iteration_id(owner.id, number)
        if owner.kind == Kind.RUN_TASKS and number < owner.total:
            (row,) = self._views.items(owner.id, after=str(number - 1), limit=1)
            return Branch(row, children=self._nodes(id))
        if owner.kind == Kind.SUBTASK_LOOP and 1 <= number <= owner.total:
            return Branch(PassRow(id, number), children=self._nodes(id))
        entry = self._views.find(id)
        return Branch(entry, children=self._nodes(id)) if entry else None

    def _notable_items(self, batch: HistoryRow) -> list[ItemRow]:
        """All of a small batch, and the first failures of a large one."""
        return self._views.items(batch.id, only_failed=batch.total > self._limit, limit=self._limit)

    def _item(self, row: ItemRow) -> Branch:
        return Branch(row, children=[] if row.status is Status.SUCCEEDED else self._nodes(row.id))

    def _nodes(self, id: str) -> list[Branch]:
        """A node's path is that of the node round it, then its branch and its place there."""
        steps = sorted(self._views.steps(id), key=_place)
        by_path = {step.path: self._node(step) for step in steps}
        for attempt in self._views.attempts(id):
            if attempt.path in by_path:
                by_path[attempt.path].attempts.append(attempt)
        outermost: list[Branch] = []
        for path, branch in by_path.items():
            outer = by_path.get(path.rsplit(".", 2)[0])
            (outer.children if outer else outermost).append(branch)
        return outermost

    def _node(self, step: StepRow) -> Branch:
        actor = self._views.find(step.actor_id) if step.actor_id else None
        branch = Branch(step, actor)
        # A delayed child goes its own way, and may lead to another, and so on without end.
        return self.fill(branch, actor) if actor and _waited_for(step, actor) else branch


def _place(step: StepRow) -> list[int]:
    return [int(number) for number in step.path.split(".")]


def _waited_for(step: StepRow, actor: HistoryRow) -> bool:
    if actor.kind != "run" or step.ended_at is None:
        return True
    return actor.ended_at is not None and actor.ended_at <= step.ended_at
