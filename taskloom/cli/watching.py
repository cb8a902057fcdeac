"""Waiting for a run, and showing meanwhile how far it is."""

from __future__ import annotations

import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from taskloom.cli.exits import BLOCKED, Refusal
from taskloom.cli.output import progress_bars, say
from taskloom.cli.text import printable, shortened
from taskloom.endpoint import Endpoint
from taskloom.events.errors import NotFound
from taskloom.events.types import Kind, Status
from taskloom.process.ownership import is_owned
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.waiting_on import in_local_time
from taskloom.run import Outcome, Run

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_LOOK_SECONDS = 0.2
_REMARK_SECONDS = 10  # between lines of progress, where there is no terminal for bars
_MOST_BARS = 8


class Blocked(Refusal):
    exit_code = BLOCKED


def watch(run: Run, endpoint: Endpoint) -> Outcome | None:
    """None if the runtime goes away first. Raises Blocked where waiting would not help."""
    with progress_bars() as bars:
        show = _Bars(bars).show if sys.stderr.isatty() else _Remarks().show
        while True:
            with suppress(TimeoutError):
                return run.wait(_LOOK_SECONDS)
            if not is_owned(endpoint.path):
                return None
            with suppress(NotFound):  # its start is still in the inbox
                rows = endpoint.views.awaited(run.id)
                for row in rows:
                    if row.status is Status.BLOCKED:
                        raise Blocked(
                            f"run {row.id} of {row.task!r} is BLOCKED, waiting on {row.waiting_on}"
                        )
                if rows:
                    show(rows[0], [row for row in rows if row.kind == Kind.RUN_TASKS][:_MOST_BARS])


class _Bars:
    """One for each open batch, or else one that says what the run waits on."""

    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._shown: dict[str, TaskID] = {}

    def show(self, run: HistoryRow, batches: list[HistoryRow]) -> None:
        rows = {row.id: row for row in batches or [run]}
        for id in self._shown.keys() - rows.keys():
            self._bars.remove_task(self._shown.pop(id))
        for id, row in rows.items():
            if id not in self._shown:
                name, total = shortened(printable(row.task), 30), row.total if batches else None
                self._shown[id] = self._bars.add_task(name, total=total, detail="")
            detail = _counts(row) if batches else printable(_reason(row))
            paused = "PAUSED: " if run.status is Status.PAUSED else ""
            self._bars.update(self._shown[id], completed=_ended(row), detail=paused + detail)


class _Remarks:
    def __init__(self) -> None:
        self._last = ""
        self._next_at = time.monotonic() + 1

    def show(self, run: HistoryRow, batches: list[HistoryRow]) -> None:
        doing = "; ".join(map(_counts, batches)) or f"waiting on {_reason(run)}"
        remark = printable(f"{run.status}: {doing}")
        if remark != self._last and time.monotonic() >= self._next_at:
            say(remark)
            self._last, self._next_at = remark, time.monotonic() + _REMARK_SECONDS


def _reason(run: HistoryRow) -> str:
    return in_local_time(run.waiting_on or "")


def _ended(batch: HistoryRow) -> int:
    return batch.succeeded + batch.failed + batch.aborted


def _counts(batch: HistoryRow) -> str:
    failed = f", {batch.failed:,} failed" if batch.failed else ""
    return f"{_ended(batch):,} of {batch.total:,} items{failed}"
