"""A run's tree, as lines of text."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

from taskloom.cli.output import STYLES, console
from taskloom.cli.text import counted, duration, printable, shortened, to_text
from taskloom.events import plans
from taskloom.events.instants import local_time
from taskloom.events.types import Kind, Status
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.items import ItemRow
from taskloom.projections.views.steps import StepRow
from taskloom.projections.views.tree import Branch, PassRow
from taskloom.projections.views.waiting_on import in_local_time

if TYPE_CHECKING:
    from rich.text import Text
    from rich.tree import Tree

Piece: TypeAlias = tuple[str, str]  # text, and its style

_PARTS = {Kind.SUBTASK_LOOP: "pass", Kind.POLLING_LOOP: "round", Kind.RUN_TASKS: "item"}
_LONGEST_ITEM = 80


def print_tree(root: Branch, tracebacks: bool) -> None:
    console().print(_tree(root, tracebacks, is_root=True))


def _tree(branch: Branch, tracebacks: bool, *, is_root: bool = False) -> Tree:
    from rich.tree import Tree

    lines = [[piece for piece in _heading(branch) if piece[0]]]
    for note, style in _notes(branch, tracebacks, is_root):
        lines += [[(f"  {line}", style)] for line in note.split("\n") if line]
    tree = Tree(_text(lines), guide_style="dim")
    tree.children = [_tree(child, tracebacks) for child in branch.children]
    if branch.omitted and (branch.children or branch.actor is None):
        gap = Tree(_text([[(f"{branch.omitted:,} more not shown", "dim")]]))
        tree.children.insert(0 if _shows_the_last(branch) else len(tree.children), gap)
    return tree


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
            yield from [(name, "bold"), _status(row.status), *_timing(row), *_about(row)]
        case StepRow():
            kind = "" if row.kind in ("step", row.name) else row.kind
            yield from [(row.name, "bold"), (kind, "dim"), _status(row.status), *_timing(row)]
            yield counted(row.attempts, "attempt") if row.attempts > 1 else "", ""
            yield {True: "chose then", False: "chose otherwise", None: ""}[row.choice], ""
            yield f"exit: {row.exit}" if row.exit else "", ""
            yield "kept from before the restart" if row.kept else "", "dim"
            if branch.actor and branch.actor.status != row.status:
                yield f"its run is {branch.actor.status}", STYLES[branch.actor.status]
            if branch.actor and branch.actor.kind == "run" and branch.actor.task != row.name:
                yield f"runs {branch.actor.task}", ""
            yield from _about(branch.actor) if branch.actor else ()
        case ItemRow():
            item = shortened(to_text(row.item), _LONGEST_ITEM)
            yield from [(f"item {row.index}", "bold"), _status(row.status), (item, "")]
        case PassRow():
            yield f"pass {row.number}", "bold"


def _status(status: Status) -> Piece:
    return status, STYLES[status]


def _timing(row: HistoryRow | StepRow) -> Iterator[Piece]:
    if row.started_at and not row.ended_at:
        yield f"since {local_time(row.started_at)}", "dim"
    yield duration(row.started_at, row.ended_at), "dim"


def _about(actor: HistoryRow) -> Iterator[Piece]:
    if actor.kind in _PARTS:
        yield counted(actor.total, _PARTS[Kind(actor.kind)]) + _item_counts(actor), ""
    yield actor.id, "cyan"


def _item_counts(batch: HistoryRow) -> str:
    if batch.kind != Kind.RUN_TASKS or not batch.total:
        return ""
    under_way = batch.executed - batch.succeeded - batch.failed - batch.aborted
    counts = {
        "succeeded": batch.succeeded,
        "failed": batch.failed,
        "aborted": batch.aborted + (under_way if batch.ended_at else 0),
        "running": 0 if batch.ended_at else under_way,
        "skipped" if batch.ended_at else "queued": batch.total - batch.executed,
    }
    return ": " + ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _notes(branch: Branch, tracebacks: bool, is_root: bool) -> Iterator[Piece]:
    """An error or a wait stands where it began, and at the root."""
    row = branch.row
    if isinstance(row, PassRow):
        return
    if is_root and isinstance(row, HistoryRow):
        yield _origins(row), "dim"
    for attempt in branch.attempts:
        yield f"attempt {attempt.attempt} {attempt.outcome}: {attempt.error}", "dim"
    if row.error and (is_root or not _repeats(branch, row.error)):
        traceback = row.traceback if tracebacks and isinstance(row, StepRow) else None
        yield traceback or row.error, "red"
    if not isinstance(row, ItemRow) and (is_root or not _open_inside(branch)):
        waiting_on = (branch.actor and branch.actor.waiting_on) or row.waiting_on
        yield f"waiting on: {in_local_time(waiting_on)}" if waiting_on else "", "yellow"


def _origins(row: HistoryRow) -> str:
    facts = {
        "started": row.started_at and row.ended_at and local_time(row.started_at),
        "part of": row.parent_id,
        "as": row.principal,
        "key": row.key,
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
