"""The buttons. Each is one call of the Client, and gives a notice of what it came to."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import URL
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from taskloom.client import Client
from taskloom.events.errors import NotFound
from taskloom.events.types import Status
from taskloom.process.ownership import is_owned
from taskloom.web import forms
from taskloom.web.formats import clip, literal
from taskloom.web.forms import Form
from taskloom.web.notices import Notice, new_nonce

Action: TypeAlias = Callable[[Client, Form], Notice]

_OWN_PAGE = re.compile(r"/([a-z][!-~]*|\?[!-~]*)?")
_SLOW_SECONDS = 5
_NONCE = re.compile(r"[\w-]{1,64}", re.ASCII)


async def post(action: Action, request: Request) -> Response:
    state, body = request.app.state, (await request.body()).decode(errors="replace")
    form = dict(parse_qsl(body)) | request.path_params
    if not _NONCE.fullmatch(form.get("nonce", "")):
        form["nonce"] = new_nonce()
    act = partial(_carry_out, action, state.client, form)
    notice = await run_in_threadpool(state.notices.once, form["nonce"], act)
    back = form["back"] if _OWN_PAGE.fullmatch(form.get("back", "")) else None
    page = notice.page or back or (f"/runs/{form['id']}" if "id" in form else "/")
    return RedirectResponse(URL(page).include_query_params(notice=form["nonce"]), 303)


def steer(client: Client, form: Form) -> Notice:
    id = form["id"]
    match form["action"]:
        case "abort":
            took_effect = client.abort(id, force="force" in form)
            cleans_up = (entry := client.views.find(id)) and entry.status.is_open
            words = "Aborted. Its undoing and clean-up come first." if cleans_up else "Aborted."
            return _of_state(client, id, took_effect, words, "its work was over already")
        case "stop":
            took_effect = client.get(id).stop()
            is_open = (entry := client.views.find(id)) and entry.status.is_open
            words = "Stopping. The round under way finishes first." if is_open else "Stopped."
            return _of_state(client, id, took_effect, words, "it is stopping already")
        case "pause":
            words = "Paused. Running steps finish, and no new one starts."
            return _of_state(client, id, client.get(id).pause(), words, "it is paused already")
        case "resume":
            return _resume(client, id)
        case "trigger":
            client.get(id).trigger()
            return Notice("Asked for a round, which follows any that is under way.")
        case "backfill":
            return _backfill(client, id, form)
        case "restart":
            run = client.restart(id, "from_start" in form, from_node=form.get("from_node"))
            return Notice("Restarted. This is the new run.", page=f"/runs/{run.id}")
        case "signal":
            return _signal(client, id, form)
    raise NotFound(f"there is no action {form['action']!r:.60}")


def _carry_out(action: Action, client: Client, form: Form) -> Notice:
    def waiting() -> set[str]:
        return {command.id for command in client.commands()}

    before, began = waiting(), time.monotonic()
    notice = action(client, form)
    is_up = is_owned(client.path)
    # With a runtime that answers, what is in the inbox is only other clients' passing through.
    is_answered = is_up and time.monotonic() - began < _SLOW_SECONDS
    if is_answered or not (stored := waiting() - before):
        return notice
    why = "The runtime has not answered" if is_up else "No runtime is up"
    return Notice(
        f"{why}. The command is stored, and takes effect when a runtime takes it.",
        lambda: is_owned(client.path) == is_up and not stored.isdisjoint(waiting()),
        page=notice.page,
    )


def _of_state(client: Client, id: str, took_effect: bool, words: str, why_not: str) -> Notice:
    """It is true for as long as the state lasts that the action has left."""

    def state() -> tuple[Status, bool, list[str]] | None:
        entry = client.views.find(id)
        return (entry.status, entry.stopping, entry.paused_by) if entry else None

    left = state()
    if not took_effect:
        has_ended = left and not left[0].is_open
        words = f"That changed nothing: {'it has ended' if has_ended else why_not}."
    return Notice(words, lambda: state() == left)


def _resume(client: Client, id: str) -> Notice:
    took_effect, entry = client.get(id).resume(), client.views.find(id)
    is_blocked = entry and entry.status is Status.BLOCKED
    why_not = "what blocks it is still there" if is_blocked else "it is not paused"
    notice = _of_state(client, id, took_effect, "Resumed.", why_not)
    if entry and entry.paused_by:
        words = "It stays paused, because a parent holds it. Resume that:"
        return replace(notice, words=words, runs=tuple(entry.paused_by))
    return notice


def _backfill(client: Client, id: str, form: Form) -> Notice:
    start, end = (forms.read_time(form, name) for name in ("start", "end"))
    if end < start:
        raise forms.BadField("end", "this is before the start")
    with forms.blaming({"start": "start is", "end": "end is"}):
        if not client.get(id).backfill(start, end):
            raise forms.BadField("end", "the schedule has no tick between these times")
    return Notice("Asked for a round for each tick between those times.")


def _signal(client: Client, id: str, form: Form) -> Notice:
    name, match = form.get("name", ""), form.get("match")
    signal = next((each for each in client.signals(id) if each.name == name), None)
    fields = forms.of_signal(signal) if signal else []  # without one, `signal` says why not
    given = forms.read(fields, form)
    value = given if signal and forms.record_of(signal.takes) else next(iter(given.values()), None)
    with forms.blaming({field.id: field.name for field in fields} | {"match": "match"}):
        client.signal(id, name, value, f"dashboard {form['nonce']}", match=match)
    shown = {True: "yes", False: "no"}[value] if isinstance(value, bool) else literal(value)
    return Notice(f"Sent {clip(shown, 80)} to the signal {name!r}.")
