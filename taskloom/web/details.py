"""`/runs/ID`: a run; a loop or batch; or one pass, round or item."""

import re
from bisect import bisect_right
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from taskloom.actors.system.loading import variables_of
from taskloom.actors.walk.handler import task_options
from taskloom.events import plans
from taskloom.events.errors import BadValue, DamagedEvent
from taskloom.events.storage.log import Log
from taskloom.events.types import Kind
from taskloom.events.values import Value
from taskloom.projections.replay.index import EventPreview, ReplayIndex
from taskloom.projections.tables.lifecycles import Lifecycle
from taskloom.projections.views.wide_groups import BRANCHES_SHOWN
from taskloom.web import drawing
from taskloom.web.paging import page_of
from taskloom.web.rendering import render
from taskloom.web.snapshot import Snapshot, current, rewound
from taskloom.web.timeline import timeline

NODES_A_PAGE = 100

_NUMBER = re.compile(r"[0-9]{1,18}")
_LATEST_EVENTS = 8


class Slider(NamedTuple):
    stops: list[int]
    position: int
    events: list[EventPreview]  # the one that it stands at, and those before
    next: int | None


def find(request: Request) -> Response:
    with current(request) as snapshot:
        id = snapshot.views.complete(request.query_params.get("id", "").strip())
    return RedirectResponse(f"/runs/{id}", 303)


def show(request: Request) -> Response:
    owner, dot, part = request.path_params["id"].partition(".")
    with current(request) as snapshot:
        actor = snapshot.lifecycle(owner)
        if dot:
            return _part(request, snapshot, actor, part)
        return (_run if actor.kind == Kind.TASK_RUN else _nested)(request, snapshot, actor)


def _run(request: Request, live: Snapshot, run: Lifecycle) -> Response:
    at = _number(request, "at")
    index = ReplayIndex(live.tables, run.id)
    slider = _slider(index, live.log.last_seq() if at is None else max(at, run.seq))
    event = slider.events[0]
    with nullcontext(live) if at is None else rewound(live, run.id, event) as snapshot:
        then = snapshot.lifecycle(run.id)
        plan = _plan_then(live.log, then, run)
        wanted = "variables" in request.query_params or index.is_light(event.seq)
        return render(
            request,
            "run.html",
            entry=snapshot.views.entry(run.id),
            lifecycle=then,
            parent=run.parent_id and live.views.find(run.parent_id),
            polls=plan.polling is not None,
            limits=plan.limits,
            options=task_options(plan),
            signals=plan.signals(),
            matches=any(True in waits for waits in plan.first_waits.values()),
            slider=slider,
            replaying=at is not None,
            variables=_variables(snapshot, run.id) if wanted else None,
            **_nodes(request, snapshot, plan.nodes, run.id, 0),
        )


def _nested(request: Request, snapshot: Snapshot, actor: Lifecycle) -> Response:
    if is_batch := actor.kind == Kind.RUN_TASKS:
        only_failed = "failed" in request.query_params
        page = page_of(request, partial(snapshot.views.items, actor.id), only_failed=only_failed)
    else:
        page = page_of(request, partial(snapshot.views.steps, actor.id), newest_first=True)
    return render(
        request,
        "batch.html" if is_batch else "loop.html",
        entry=snapshot.views.entry(actor.id),
        lifecycle=actor,
        node=snapshot.node_of(actor),
        page=page,
        now=snapshot.now,
    )


def _part(request: Request, snapshot: Snapshot, actor: Lifecycle, part: str) -> Response:
    row = snapshot.views.part(f"{actor.id}.{part}")
    owner, node, number = snapshot.views.entry(actor.id), snapshot.node_of(actor), int(part)
    first = 0 if actor.kind == Kind.RUN_TASKS else 1
    return render(
        request,
        "part.html",
        owner=owner,
        node=node,
        number=number,
        numbers=range(first, first + owner.total),
        round=row if actor.kind == Kind.POLLING_LOOP else None,
        item=row if actor.kind == Kind.RUN_TASKS else None,
        **_nodes(request, snapshot, node.body, actor.id, number),
    )


def _nodes(
    request: Request, snapshot: Snapshot, nodes: plans.Nodes, owner: str, part: int
) -> dict[str, object]:
    """What the pages that draw nodes have in common."""
    shown = range(len(nodes))[_number(request, "node") or 0 :][:NODES_A_PAGE]
    nodes_shown, first_branch = nodes[shown.start : shown.stop], _number(request, "branch") or 0
    drawn = drawing.draw(snapshot, nodes_shown, owner, part, shown.start, first_branch)
    return {
        "drawing": drawn,
        "shown": shown,
        "node_count": len(nodes),
        "nodes_a_page": NODES_A_PAGE,
        "first_branch": first_branch,
        "branches_a_page": BRANCHES_SHOWN,
        "charts": timeline(snapshot, drawn),
        "failures": drawing.failures(snapshot, drawn),
        "now": snapshot.now,
    }


def _plan_then(log: Log, then: Lifecycle, today: Lifecycle) -> plans.Plan:
    """A scheduled run may have begun on a newer plan, and pruning may have dropped the older."""
    is_gone = then.plan != today.plan and not log.has_plan(then.plan)
    return log.plan(today.plan if is_gone else then.plan)


def _slider(index: ReplayIndex, seq: int) -> Slider:
    stops = index.stops()
    position = bisect_right(stops, seq) - 1
    return Slider(stops, position, index.up_to(seq, _LATEST_EVENTS), index.after(seq))


def _variables(snapshot: Snapshot, run_id: str) -> dict[str, Value] | str:
    """Or why they cannot be read: a damaged run needs its page more than any other."""
    try:
        return variables_of(snapshot.log, run_id)
    except DamagedEvent as error:
        return str(error)


def _number(request: Request, name: str) -> int | None:
    text = request.query_params.get(name)
    if text and not _NUMBER.fullmatch(text):
        raise BadValue(f"{name} is {text!r:.60}; give a whole number")
    return int(text) if text else None
