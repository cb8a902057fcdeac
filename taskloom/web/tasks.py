"""`/tasks`: the registered tasks, and starting one."""

from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response

from taskloom.actors.walk.handler import task_options
from taskloom.client import Client
from taskloom.events import plans
from taskloom.events.errors import NotFound
from taskloom.events.storage.log import Log
from taskloom.events.types import Principal
from taskloom.projections.lookups import Lookups
from taskloom.projections.projector import reading_views
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.totals import TotalsRow
from taskloom.web import drawing, forms, inputs
from taskloom.web.forms import BadField, Field, Form
from taskloom.web.notices import Notice
from taskloom.web.paging import number
from taskloom.web.rendering import render
from taskloom.web.snapshot import Snapshot, current

TASKS_A_PAGE = 15
_RECENT = 20


class Card(NamedTuple):
    plan: plans.Plan
    schedule: str
    totals: TotalsRow
    recent: list[HistoryRow]  # newest first, with its rounds and trials
    fields: list[Field]


def show(request: Request) -> Response:
    with current(request) as snapshot:
        totals = {row.task: row for row in snapshot.views.totals()}
        if name := request.query_params.get("name"):
            return _one(request, snapshot, _plan(snapshot.log, name), totals[name])
        text = request.query_params.get("task", "").strip()
        names = snapshot.views.tasks_like(text) if text else list(totals)
        shown = range(len(names))[number(request, "first") or 0 :][:TASKS_A_PAGE]
        cards = [_card(snapshot, _plan(snapshot.log, names[n]), totals[names[n]]) for n in shown]
    context = {"cards": cards, "shown": shown, "count": len(names), "a_page": TASKS_A_PAGE}
    return render(request, "tasks.html", **context)


def start(client: Client, form: Form) -> Notice:
    with reading_views(client.path) as connection:
        plan = _plan(Log(connection), form.get("task", ""))
        before = Log(connection).last_seq()
    fields, is_trial = inputs.fields_of(plan), form.get("mode") == "design"
    signs = {field.id: field.name for field in fields} | {"key": "key is", "labels": "label"}
    with forms.blaming(signs):
        run = client.start(
            plan.task,
            inputs.read(plan, form),
            key=form.get("key", "").strip() or None,
            principal=_principal(form),
            mode="design" if is_trial else "execution",
            labels=_labels(form.get("labels", "")),
        )
    with reading_views(client.path) as connection:
        entry = Lookups(connection).entry(run.id)
    if entry and entry.seq <= before:
        words = "Nothing was started: this run was there already, with the same key or inputs."
    else:
        words = "Started as a trial, which the lists leave out." if is_trial else "Started."
    return Notice(words, page=f"/runs/{run.id}")


def _one(request: Request, snapshot: Snapshot, plan: plans.Plan, totals: TotalsRow) -> Response:
    card = _card(snapshot, plan, totals)
    return render(
        request,
        "task.html",
        card=card,
        options=task_options(plan),
        inputs=snapshot.inputs_of(card.recent),
        **drawing.context(request, snapshot, plan.nodes),
    )


def _card(snapshot: Snapshot, plan: plans.Plan, totals: TotalsRow) -> Card:
    recent = snapshot.views.execution_history(
        task=plan.task, trials=True, limit=_RECENT, newest_first=True
    )
    schedule = ", ".join(drawing.options_of(plan.polling)) if plan.polling else ""
    return Card(plan, schedule, totals, recent, inputs.fields_of(plan))


def _plan(log: Log, task: str) -> plans.Plan:
    if digest := Lookups(log.connection).plan_of(task):
        return log.plan(digest)
    raise NotFound(f"no task called {task!r:.60} is registered")


def _labels(text: str) -> dict[str, str]:
    labels = {}
    for line in filter(str.strip, text.splitlines()):
        name, equals, value = line.partition("=")
        if not equals:
            raise BadField("labels", f"{line!r:.60} is not name=value")
        labels[name.strip()] = value.strip()
    return labels


def _principal(form: Form) -> Principal | None:
    name = form.get("principal", "").strip()
    permissions = [each.strip() for each in form.get("permissions", "").split(",") if each.strip()]
    if permissions and not name:
        raise BadField("principal", "say whose permissions those are")
    with forms.blaming({"permissions": "permissions", "principal": ""}):
        return Principal(name, permissions) if name else None
