"""`/runs/ID`: a run; a loop or batch; or one pass, round or item."""

from bisect import bisect_right
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, NamedTuple

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from taskloom.actors.system.loading import variables_of
from taskloom.actors.system.signalling import SignalForm
from taskloom.actors.walk.handler import task_options
from taskloom.client import Client
from taskloom.events import plan_queries, plans
from taskloom.events.errors import DamagedEvent
from taskloom.events.storage.log import Log
from taskloom.events.types import Kind, Status
from taskloom.events.values import Value
from taskloom.projections.lookups import Lookups
from taskloom.projections.replay.index import EventPreview, ReplayIndex
from taskloom.projections.tables.lifecycles import Lifecycle, Listing
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.logs import LogRow
from taskloom.web import drawing, forms
from taskloom.web.failures import failures
from taskloom.web.paging import number, page_of
from taskloom.web.rendering import render
from taskloom.web.snapshot import Snapshot, current, rewound
from taskloom.web.timeline import timeline

_LATEST_EVENTS = 8
_LATEST_LINES = 15
OF_ITEMS = ["SUCCEEDED", "FAILED", "ABORTED", "RUNNING", "PAUSED", "SCHEDULED", "SKIPPED"]


class Slider(NamedTuple):
    stops: list[int]
    position: int
    events: list[EventPreview]  # the one that it stands at, and those before
    next: int | None


def show(request: Request) -> Response:
    owner, dot, part = request.path_params["id"].partition(".")
    with current(request) as snapshot:
        if not dot and snapshot.views.find(owner) is None:
            return _unbegun(request, owner)
        actor = snapshot.lifecycle(owner)
        if dot:
            return _part(request, snapshot, actor, part)
        return (_run if actor.kind == Kind.TASK_RUN else _nested)(request, snapshot, actor)


def logs(request: Request) -> Response:
    id, step = request.path_params["id"], request.query_params.get("step") or None
    with current(request) as snapshot:
        page = page_of(request, partial(snapshot.views.logs, id), newest_first=True, step=step)
        entry = snapshot.views.entry(id.partition(".")[0])
    return render(request, "logs.html", id=id, entry=entry, step=step, page=page)


def _unbegun(request: Request, id: str) -> Response:
    """Its start waits in the inbox, or was refused, or has led to another run."""
    client: Client = request.app.state.client
    commands = client.commands(id)
    is_refused = commands and all(command.state == "refused" for command in commands)
    if not is_refused and (found := client.get(id).id) != id:
        return RedirectResponse(f"/runs/{found}", 303)
    return render(request, "unbegun.html", id=id, commands=commands, is_refused=is_refused)


def _run(request: Request, live: Snapshot, run: Lifecycle) -> Response:
    at, client = number(request, "at"), request.app.state.client
    index = ReplayIndex(live.tables, run.id)
    slider = _slider(index, live.log.last_seq() if at is None else max(at, run.seq))
    event = slider.events[0]
    with nullcontext(live) if at is None else rewound(live, run.id, event) as snapshot:
        then, entry = snapshot.lifecycle(run.id), snapshot.views.entry(run.id)
        plan = _plan_then(live.log, then, run)
        wanted = "variables" in request.query_params or index.is_light(event.seq)
        poller = snapshot.views.poller(run.id) if plan.polling else None
        signals = _signals(client, entry, plan) if at is None else []
        return render(
            request,
            "run.html",
            entry=entry,
            is_trial=run.listing == Listing.TRIAL,
            parents=_named(live, [run.parent_id, *live.views.parents(run.id)]),
            holders=_named(live, [id for id in entry.paused_by if id != run.id]),
            polls=plan.polling is not None,
            poller=poller,
            polling_loop=poller and snapshot.views.entry(poller.id),
            limits=plan.limits,
            options=task_options(plan),
            signals=[(each, forms.of_signal(each), _has_match(plan, each)) for each in signals],
            restart_points=_restart_points(live, entry, plan) if at is None else {},
            commands=client.commands(run.id) if at is None else [],
            slider=slider,
            replaying=at is not None,
            variables=_variables(snapshot, run.id) if wanted else None,
            **_nodes(request, snapshot, plan.nodes, run.id, run.id, 0),
        )


def _nested(request: Request, snapshot: Snapshot, actor: Lifecycle) -> Response:
    views, filters = snapshot.views, _item_filters(request)
    if is_batch := actor.kind == Kind.RUN_TASKS:
        page = page_of(request, partial(views.items, actor.id), **filters)
    else:
        page = page_of(request, partial(views.steps, actor.id), newest_first=True)
    return render(
        request,
        "batch.html" if is_batch else "loop.html",
        entry=views.entry(actor.id),
        lifecycle=actor,
        poller=views.poller(actor.run_id) if actor.kind == Kind.POLLING_LOOP else None,
        node=snapshot.node_of(actor),
        page=page,
        filters=filters,
        statuses=OF_ITEMS,
        groups=views.failures(actor.id) if is_batch else [],
        has_logs=bool(views.logs(actor.id, limit=1)),
        now=snapshot.now,
    )


def _part(request: Request, snapshot: Snapshot, actor: Lifecycle, part: str) -> Response:
    row, filters = snapshot.views.part(f"{actor.id}.{part}"), _item_filters(request)
    owner, node, index = snapshot.views.entry(actor.id), snapshot.node_of(actor), int(part)
    if actor.kind == Kind.RUN_TASKS:
        beside = partial(snapshot.views.items, actor.id, after=str(index), limit=1, **filters)
        neighbours = [next((i.index for i in beside(newest_first=b)), None) for b in (True, False)]
    else:
        neighbours = [n if 1 <= n <= owner.total else None for n in (index - 1, index + 1)]
    return render(
        request,
        "part.html",
        owner=owner,
        node=node,
        number=index,
        neighbours=neighbours,
        filters=filters,
        round=row if actor.kind == Kind.POLLING_LOOP else None,
        item=row if actor.kind == Kind.RUN_TASKS else None,
        **_nodes(request, snapshot, node.body, row.id, actor.id, index),
    )


def _nodes(
    request: Request, snapshot: Snapshot, nodes: plans.Nodes, id: str, owner: str, part: int
) -> dict[str, Any]:
    """What the pages that draw nodes have in common."""
    context = drawing.context(request, snapshot, nodes, owner, part)
    return context | {
        "id": id,
        "charts": timeline(snapshot, context["drawing"]),
        "failures": failures(snapshot, context["drawing"]),
        "lines": _latest_lines(snapshot, id),
    }


def _latest_lines(snapshot: Snapshot, id: str) -> list[LogRow]:
    """Lines are no events, so a replay has none."""
    if snapshot.is_replay:
        return []
    return snapshot.views.logs(id, limit=_LATEST_LINES, newest_first=True)


def _item_filters(request: Request) -> dict[str, Any]:
    query = request.query_params
    is_failed = "failed" in query or query.get("error")
    status = Status.FAILED if is_failed else query.get("status")
    return {
        name: text for name, text in (("status", status), ("error", query.get("error"))) if text
    }


def _signals(client: Client, entry: HistoryRow, plan: plans.Plan) -> list[SignalForm]:
    if entry.status.is_open and plan.first_waits:
        with suppress(DamagedEvent):
            return client.signals(entry.id)
    return []


def _has_match(plan: plans.Plan, signal: SignalForm) -> bool:
    return True in plan.first_waits.get(signal.name, ())


def _restart_points(live: Snapshot, entry: HistoryRow, plan: plans.Plan) -> dict[str, str]:
    """By path, what `from_node=` calls each node that the newest plan has too."""
    if entry.status.is_open or plan.polling or entry.restarted_as:
        return {}
    digest = Lookups(live.tables).plan_of(entry.task)
    newest = set(plan_queries.labels(live.log.plan(digest) if digest else plan).values())
    return {path: label for path, label in plan_queries.labels(plan).items() if label in newest}


def _named(snapshot: Snapshot, ids: list[str | None] | list[str]) -> dict[str, str]:
    """The task of each run, pass, round or item, unless it has been pruned."""
    rows = {id: snapshot.views.find(id.partition(".")[0]) for id in ids if id}
    return {id: row.task if row else "" for id, row in rows.items()}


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
