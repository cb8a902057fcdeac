"""`/limits`: each limit with who holds it and who waits, and changing one."""

import math

from starlette.requests import Request
from starlette.responses import Response

from taskloom.client import Client
from taskloom.web import forms
from taskloom.web.forms import BadField, Form
from taskloom.web.notices import Notice
from taskloom.web.rendering import render
from taskloom.web.snapshot import current

_USERS_OF_EACH, _USERS_OF_ONE = 5, 100


def show(request: Request) -> Response:
    name = request.query_params.get("name")
    with current(request) as snapshot:
        rows = [row for row in snapshot.views.limits() if name in (None, row.name)]
        most = _USERS_OF_EACH if name is None else _USERS_OF_ONE
        limits = [
            (row, snapshot.views.limit_users(row.name, most) if row.running or row.waiting else [])
            for row in rows
        ]
    return render(request, "limits.html", limits=limits, now=snapshot.now)


def change(client: Client, form: Form) -> Notice:
    name = form.get("name", "")
    if "restore" in form:  # a field called reset would hide the form's own method
        client.set_limit(name)
        return Notice(f"Reset the limit {name!r} to what its code says.")
    at_once, starts = _count(form, "at_once"), _count(form, "starts")
    if at_once is None and starts is None:
        raise BadField("at_once", "give a number here, or a rate")
    rate = None if starts is None else (starts, _seconds(form))
    with forms.blaming({"at_once": "at_once", "starts": "rate"}):
        client.set_limit(name, at_once, rate)
    return Notice(f"Changed the limit {name!r}.")


def _count(form: Form, name: str) -> int | None:
    text = form.get(name, "").strip()
    if text and not (text.isdecimal() and len(text) < 16):
        raise BadField(name, f"{text!r:.60} is not a whole number, such as 0 or 5")
    return int(text) if text else None


def _seconds(form: Form) -> float:
    try:
        seconds = float(form.get("seconds", ""))
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise BadField("seconds", "give a number above zero, such as 1 or 60")
    return seconds
