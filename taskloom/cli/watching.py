"""Waiting for a run, and showing meanwhile how far it is."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from taskloom.cli.exits import BLOCKED, Refusal
from taskloom.cli.output import progress_bars, say
from taskloom.cli.text import printable, shortened
from taskloom.endpoint import Endpoint
from taskloom.events.errors import NotFound
from taskloom.events.ids import iteration_id
from taskloom.events.types import Kind, Status
from taskloom.process.ownership import is_owned
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.queries import Views
from taskloom.projections.views.reasons import gist
from taskloom.projections.views.waiting_on import in_local_time
from taskloom.run import Outcome, Run

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_LOOK_SECONDS = 0.2
_REMARK_SECONDS = 10  # between lines of progress, where there is no terminal for bars
_MOST_BARS = 8
_MOST_LOOKED_INTO = 32


class _Gauge(NamedTuple):
    id: str
    name: str
    done: float
    total: float | None
    words: str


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
                    show(rows[0], list(islice(_gauges(endpoint.views, rows), _MOST_BARS)))


def _gauges(views: Views, awaited: list[HistoryRow]) -> Iterator[_Gauge]:
    """One for each open batch, and for each running step that says how far it is."""
    for row in awaited[:_MOST_LOOKED_INTO]:
        if row.kind == Kind.RUN_TASKS:
            ended = row.succeeded + row.failed + row.aborted
            failed = f", {row.failed:,} failed" if row.failed else ""
            yield _Gauge(
                row.id, row.task, ended, row.total, f"{ended:,} of {row.total:,} items{failed}"
            )
        for part in _latest_parts(row):
            steps = views.steps(
                iteration_id(row.id, part), newest_first=True, limit=_MOST_LOOKED_INTO
            )
            for step in reversed(steps):
                if step.progress is not None:
                    id = f"{row.id} {step.path}"
                    yield _Gauge(id, step.name, step.progress, 1, step.waiting_on or "")


def _latest_parts(row: HistoryRow) -> range:
    """To ask for the steps of a whole batch or loop would sort them all, at each look."""
    if row.kind == Kind.RUN_TASKS:
        return range(row.executed)[-_MOST_BARS:]
    last = 0 if row.kind == "run" else row.total
    return range(last, last + 1)


class _Bars:
    """One for each gauge, or else one that says what the run waits on."""

    def __init__(self, bars: Progress) -> None:
        self._bars = bars
        self._shown: dict[str, TaskID] = {}

    def show(self, run: HistoryRow, gauges: list[_Gauge]) -> None:
        gauges = gauges or [_Gauge(run.id, run.task, 0, None, gist(_reason(run)))]
        for id in self._shown.keys() - {gauge.id for gauge in gauges}:
            self._bars.remove_task(self._shown.pop(id))
        paused = "PAUSED: " if run.status is Status.PAUSED else ""
        for id, name, done, total, words in gauges:
            if id not in self._shown:
                name = shortened(printable(name), 30)
                self._shown[id] = self._bars.add_task(name, total=total, detail="")
            self._bars.update(self._shown[id], completed=done, detail=paused + printable(words))


class _Remarks:
    def __init__(self) -> None:
        self._last = ""
        self._next_at = time.monotonic() + 1

    def show(self, run: HistoryRow, gauges: list[_Gauge]) -> None:
        doing = "; ".join(gauge.words for gauge in gauges) or f"waiting on {_reason(run)}"
        remark = printable(f"{run.status}: {doing}")
        if remark != self._last and time.monotonic() >= self._next_at:
            say(remark)
            self._last, self._next_at = remark, time.monotonic() + _REMARK_SECONDS


def _reason(run: HistoryRow) -> str:
    return in_local_time(run.waiting_on or "")
