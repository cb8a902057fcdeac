"""A run's tree, as lines of text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from taskloom.cli.columns import held_by_others
from taskloom.cli.output import STYLES, console
from taskloom.cli.text import counted, duration, pairs, printable, shortened, to_text
from taskloom.events import plans
from taskloom.events.instants import local_time
from taskloom.events.types import Kind, Status
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.items import ItemRow
from taskloom.projections.views.queries import Views
from taskloom.projections.views.steps import StepRow
from taskloom.projections.views.tree import Branch, PassRow
from taskloom.projections.views.waiting_on import in_local_time

if TYPE_CHECKING:
    from rich.text import Text
    from rich.tree import Tree

Piece: TypeAlias = tuple[str, str]  # text, and its style

_PARTS = {Kind.SUBTASK_LOOP: "pass", Kind.POLLING_LOOP: "round", Kind.RUN_TASKS: "item"}
_LONGEST_ITEM = 80
_MOST_GROUPS = 10
_KEPT = "kept from before the restart"


@dataclass
class Drawing:
    views: Views
    tracebacks: bool = False
    parents: Sequence[str] = ()  # all that have a node for the root

    def print(self, root: Branch) -> None:
        console().print(self._tree(root, is_root=True))

    def _tree(self, branch: Branch, *, is_root: bool = False) -> Tree:
        from rich.tree import Tree

        lines = [[piece for piece in _heading(branch) if piece[0]]]
        notes = list(_notes(branch, self.tracebacks, is_root))
        if is_root and isinstance(branch.row, HistoryRow):
            held = held_by_others(branch.row) or ""
            notes = [(_origins(branch.row, self.parents), "dim"), (held, "yellow"), *notes]
        for note, style in notes:
            lines += [[(f"  {line}", style)] for line in note.split("\n") if line]
        tree = Tree(_text(lines), guide_style="dim")
        tree.children = [self._tree(child) for child in branch.children]
        if branch.omitted and (branch.children or branch.actor is None):
            gap = Tree(_text([[piece] for piece in self._gap(branch)]))
            tree.children.insert(0 if _shows_the_last(branch) else len(tree.children), gap)
        return tree

    def _gap(self, branch: Branch) -> Iterator[Piece]:
        yield f"{branch.omitted:,} more not shown", "dim"
        batch = branch.actor or branch.row
        if not isinstance(batch, HistoryRow) or batch.kind != Kind.RUN_TASKS:
            return
        if (unseen := batch.failed - len(branch.children)) > 0:
            yield f"  {unseen:,} more failed: taskloom items {batch.id} --failed", ""
            groups = self.views.failures(batch.id)[:_MOST_GROUPS]
            yield from ((f"  {group.count:,} with {group.error}", "red") for group in groups)
            if others := batch.failed - sum(group.count for group in groups):
                yield f"  {others:,} not grouped", "dim"


def _shows_the_last(branch: Branch) -> bool:
    is_undo = isinstance(branch.row, StepRow) and branch.row.kind == plans.Undo.kind
    return is_undo or any(isinstance(each.row, PassRow | HistoryRow) for each in branch.children)


def _text(lines: list[list[Piece]]) -> Text:
    from rich.text import Text

    return Text("\n").join(
        Text("  ").join(Text(printable(text), style) for text, style in line) for line in lines
    )


def _heading(branch: Branch) -> Iterator[Piece]:
    match row := branch.row:
        case HistoryRow():
            name = f"round {row.id.partition('.')[2]}" if row.kind == "round" else row.task
            yield from [(name, "bold"), _status(row.status), *_timing(row)]
            yield f"{row.cause} for {local_time(row.tick)}" if row.cause and row.tick else "", ""
            yield from _about(row)
        case StepRow():
            kind = "" if row.kind in ("step", row.name) else row.kind
            yield from [(row.name, "bold"), (kind, "dim"), _status(row.status), *_timing(row)]
            yield "" if row.progress is None else f"{row.progress:.0%}", ""
            yield counted(row.attempts, "attempt") if row.attempts > 1 else "", ""
            yield {True: "chose then", False: "chose otherwise", None: ""}[row.choice], ""
            yield f"exit: {row.exit}" if row.exit else "", ""
            yield _KEPT if row.kept else "", "dim"
            if branch.actor and branch.actor.status != row.status:
                yield f"its run is {branch.actor.status}", STYLES[branch.actor.status]
            if branch.actor and branch.actor.kind == "run" and branch.actor.task != row.name:
                yield f"runs {branch.actor.task}", ""
            yield from _about(branch.actor) if branch.actor else ()
        case ItemRow():
            item = shortened(to_text(row.item), _LONGEST_ITEM)
            yield from [(f"item {row.index}", "bold"), _status(row.status), (item, "")]
            yield _KEPT if row.kept else "", "dim"
        case PassRow():
            yield f"pass {row.number}", "bold"


def _status(status: Status) -> Piece:
    return status, STYLES[status]


def _timing(row: HistoryRow | StepRow) -> Iterator[Piece]:
    if row.started_at and not row.ended_at:
        yield f"since {local_time(row.started_at)}", "dim"
    yield duration(row.started_at, row.ended_at), "dim"


def _about(actor: HistoryRow) -> Iterator[Piece]:
    yield "stopping" if actor.stopping else "", "yellow"
    if actor.kind in _PARTS:
        yield counted(actor.total, _PARTS[Kind(actor.kind)]) + _item_counts(actor), ""
    yield actor.id, "cyan"


def _item_counts(batch: HistoryRow) -> str:
    if batch.kind != Kind.RUN_TASKS or not batch.total:
        return ""
    under_way = batch.executed - batch.succeeded - batch.failed - batch.aborted
    counts = {
        f"succeeded ({batch.kept:,} kept)" if batch.kept else "succeeded": batch.succeeded,
        "failed": batch.failed,
        "aborted": batch.aborted + (under_way if batch.ended_at else 0),
        "running": 0 if batch.ended_at else under_way - batch.paused,
        "paused": batch.paused,
        "skipped" if batch.ended_at else "queued": batch.total - batch.executed,
    }
    return ": " + ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _notes(branch: Branch, tracebacks: bool, is_root: bool) -> Iterator[Piece]:
    """An error or a wait stands where it began, and at the root."""
    row = branch.row
    if isinstance(row, PassRow):
        return
    for attempt in branch.attempts:
        yield f"attempt {attempt.attempt} {attempt.outcome}: {attempt.error}", "dim"
    told: list[str] = []
    if isinstance(row, StepRow) and branch.attempts and row.attempts > branch.attempts[-1].attempt:
        told.append(f"attempt {row.attempts} {row.status.lower()}")
    if row.error and row.status is Status.POLLING:
        told.append("the last round failed")
    if row.error and (is_root or not _repeats(branch, row.error)):
        traceback = row.traceback if tracebacks and isinstance(row, StepRow) else None
        told.append(traceback or row.error)
    yield ": ".join(told), "red" if row.error else "dim"
    if not isinstance(row, ItemRow) and (is_root or not _open_inside(branch)):
        waiting_on = (branch.actor and branch.actor.waiting_on) or row.waiting_on
        yield f"waiting on: {in_local_time(waiting_on)}" if waiting_on else "", "yellow"


def _origins(row: HistoryRow, parents: Sequence[str]) -> str:
    facts = {
        "started": row.started_at and row.ended_at and local_time(row.started_at),
        "part of": " and ".join(parents) or row.parent_id,
        "tick": row.tick and not row.cause and local_time(row.tick),
        "as": row.principal,
        "key": row.key,
        "labels": pairs(row.labels),
        "priority": row.priority,
        "restart of": row.restart_of,
        "restarted as": row.restarted_as,
    }
    return ", ".join(f"{label} {fact}" for label, fact in facts.items() if fact)


def _rows_inside(branch: Branch) -> Iterator[HistoryRow | StepRow | ItemRow]:
    for child in branch.children:
        if not isinstance(child.row, PassRow):
            yield child.row
        yield from _rows_inside(child)


def _repeats(branch: Branch, error: str) -> bool:
    return any(row.error and row.error in error for row in _rows_inside(branch))


def _open_inside(branch: Branch) -> bool:
    return any(isinstance(row, StepRow) and row.status.is_open for row in _rows_inside(branch))
