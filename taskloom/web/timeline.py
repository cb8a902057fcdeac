"""Steps as bars. Each loop and batch has its own axis, or its steps would be slivers."""

from datetime import datetime, timedelta
from typing import NamedTuple

from taskloom.events import plans
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.steps import StepRow
from taskloom.web.drawing import Drawn, descend
from taskloom.web.snapshot import Snapshot

_LATEST_STEPS = 8
_NARROWEST = 0.8  # percent


class Bar(NamedTuple):
    step: StepRow
    length: timedelta
    left: float  # percent
    width: float
    is_critical: bool  # it is on the critical path of its Graph


class Chart(NamedTuple):
    name: str
    actor: HistoryRow | None  # the loop or batch whose latest steps these are
    start: datetime
    length: timedelta
    bars: list[Bar]


def timeline(snapshot: Snapshot, drawing: list[Drawn]) -> list[Chart]:
    own = [drawn.step for drawn in descend(drawing, into_parts=False) if drawn.step]
    critical = [
        step
        for drawn in descend(drawing)
        for number in drawn.critical_path
        if (step := drawn.branches[number][0].step)
    ]
    charts = [_chart("", None, own, critical, snapshot.now)]
    for drawn in descend(drawing):
        if drawn.actor and isinstance(drawn.node, plans.Repeat):
            latest = snapshot.views.steps(drawn.actor.id, limit=_LATEST_STEPS, newest_first=True)
            charts += [_chart(drawn.node.name, drawn.actor, latest[::-1], critical, snapshot.now)]
    return [chart for chart in charts if chart]


def _chart(
    name: str,
    actor: HistoryRow | None,
    steps: list[StepRow],
    critical: list[StepRow],
    now: datetime,
) -> Chart | None:
    spans = [(step, step.started_at, step.ended_at or now) for step in steps if step.started_at]
    if not spans:
        return None
    start = min(began for _, began, _ in spans)
    length = max(max(ended for _, _, ended in spans) - start, timedelta(microseconds=1))
    bars = []
    for step, began, ended in spans:
        width = max((ended - began) / length * 100, _NARROWEST)
        left = min((began - start) / length * 100, 100 - width)
        bars.append(Bar(step, ended - began, round(left, 2), round(width, 2), step in critical))
    return Chart(name, actor, start, length, bars)
