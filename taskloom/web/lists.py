"""Execution History, Execution Summary and Polling History."""

from datetime import timedelta

from starlette.requests import Request
from starlette.responses import Response

from taskloom.events.errors import BadValue
from taskloom.events.types import Status
from taskloom.projections.lookups import Lookups
from taskloom.web.paging import page_of
from taskloom.web.rendering import render
from taskloom.web.snapshot import current

_PERIODS = {
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
    "month": timedelta(days=30),
}
_OF_RUNS: list[Status] = [status for status in Status if status is not Status.SKIPPED]
_OF_POLLERS = [Status.POLLING, Status.STOPPED, Status.ABORTED, Status.INVALIDATED]
_MOST_SUGGESTED = 200


def show(view: str, request: Request) -> Response:
    task, status, period = (request.query_params.get(name) for name in ("task", "status", "last"))
    if period and period not in _PERIODS:
        raise BadValue(f"last is {period!r:.60}; give one of {', '.join(_PERIODS)}")
    with current(request) as snapshot:
        page = page_of(
            request,
            getattr(snapshot.views, view),
            task=task or None,
            status=status or None,
            since=snapshot.now - _PERIODS[period] if period else None,
            newest_first=True,
        )
        tasks = Lookups(snapshot.tables).task_names()[:_MOST_SUGGESTED]
    return render(
        request,
        f"{view}.html",
        page=page,
        now=snapshot.now,
        tasks=tasks,
        statuses=_OF_POLLERS if view == "polling_history" else _OF_RUNS,
        periods=_PERIODS,
        filtered=bool(task or status or period),
    )
