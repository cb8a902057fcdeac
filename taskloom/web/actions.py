"""The buttons. Each is one call of the Client."""

from urllib.parse import parse_qsl

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from taskloom.client import Client
from taskloom.events.errors import BadValue, NotFound
from taskloom.process.ownership import is_owned


async def act(request: Request) -> Response:
    client: Client = request.app.state.client
    id, action = request.path_params["id"], request.path_params["action"]
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    result = await run_in_threadpool(_send, client, id, action, form)
    notice = "unchanged" if not result else action if is_owned(client.path) else "stored"
    if notice == "restart":
        id = result
    page = "/polling" if form.get("back") == "polling" else f"/runs/{id}"
    return RedirectResponse(f"{page}?notice={notice}", 303)


def _send(client: Client, id: str, action: str, form: dict[str, str]) -> bool | str:
    """Whether it took effect or, for a restart, the new run's id."""
    match action:
        case "abort":
            return client.abort(id, force="force" in form)
        case "stop":
            return client.get(id).stop()
        case "pause":
            return client.get(id).pause()
        case "resume":
            return client.get(id).resume()
        case "restart":
            return client.restart(id, from_start="from_start" in form).id
        case "signal":
            name, value = form.get("name", ""), _json(form.get("value", ""))
            return client.signal(id, name, value, match=form.get("match") or None)
    raise NotFound(f"there is no action {action!r:.60}")


def _json(text: str) -> object:
    try:
        return msgspec.json.decode(text.strip() or "null")
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise BadValue(f'the value {text!r:.60} is not JSON; put text in "quotes"') from None
