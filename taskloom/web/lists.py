"""Execution History, Execution Summary, Polling History, and the search."""

from datetime import timedelta
from typing import Any

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from taskloom.events.errors import BadValue
from taskloom.events.types import Status
from taskloom.projections.lookups import Lookups
from taskloom.web.paging import PAGE_SIZE, page_of
from taskloom.web.rendering import render
from taskloom.web.snapshot import Snapshot, current

_PERIODS = {
    "hour": timedelta(hours=1),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
    "month": timedelta(days=30),
}
_OF_RUNS: list[Status] = [status for status in Status if status is not Status.SKIPPED]
_OF_POLLERS = ["POLLING", "PAUSED", "BLOCKED", "STOPPED", "ABORTED", "INVALIDATED"]
_MOST_SUGGESTED = 200


def show(view: str, request: Request) -> Response:
    with current(request) as snapshot:
        filters = _filters(request, snapshot, view)
        page = page_of(request, getattr(snapshot.views, view), newest_first=True, **filters)
        return render(
            request,
            f"{view}.html",
            page=page,
            inputs=snapshot.inputs_of(page.rows),
            now=snapshot.now,
            tasks=Lookups(snapshot.tables).task_names()[:_MOST_SUGGESTED],
            statuses=_OF_POLLERS if view == "polling_history" else _OF_RUNS,
            periods=_PERIODS,
            filtered=bool(filters),
        )


def find(request: Request) -> Response:
    text = (request.query_params.get("q") or request.query_params.get("id", "")).strip()
    with current(request) as snapshot:
        rows = snapshot.views.search(text, PAGE_SIZE + 1) if text else []
        owner, dot, part = text.partition(".")
        if not rows and owner and part.isdecimal():
            owners = snapshot.views.search(owner, 2)
            if len(owners) == 1 and owner in owners[0].id:
                return RedirectResponse(f"/runs/{owners[0].id}{dot}{part}", 303)
        if text and not rows and len(stored := _stored_under(request, text)) == 1:
            return RedirectResponse(f"/runs/{stored[0]}", 303)
        if len(rows) == 1 and (text in rows[0].id or text == rows[0].key):
            return RedirectResponse(f"/runs/{rows[0].id}", 303)
        return render(
            request,
            "found.html",
            text=text,
            rows=rows[:PAGE_SIZE],
            has_more=len(rows) > PAGE_SIZE,
            inputs=snapshot.inputs_of(rows),
            tasks=snapshot.views.tasks_like(text[:200])[:20] if text else [],
            now=snapshot.now,
        )


def _stored_under(request: Request, text: str) -> list[str]:
    """The ids of the starts that wait for a runtime, and have that id or key."""
    with request.app.state.client._pending() as pending:
        return [start.id for start in pending.starts() if text in (start.id, start.key)]


def _filters(request: Request, snapshot: Snapshot, view: str) -> dict[str, Any]:
    query = {name: text for name, text in request.query_params.items() if text.strip()}
    filters: dict[str, Any] = {}
    if "task" in query:
        filters["task"] = snapshot.views.tasks_like(query["task"])
    if "status" in query:
        filters["status"] = query["status"]
    if period := query.get("last"):
        if period not in _PERIODS:
            raise BadValue(f"last is {period!r:.60}; give one of {', '.join(_PERIODS)}")
        filters["open_since"] = snapshot.now - _PERIODS[period]
    if view == "execution_history" and "key" in query:
        filters["key"] = query["key"]
    if view == "execution_history" and "label" in query:
        name, _, value = query["label"].partition("=")
        filters["labels"] = {name: value}
    return filters
