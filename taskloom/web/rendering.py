"""Filling the templates, with every value escaped."""

import shlex
from contextlib import suppress
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.datastructures import URL
from starlette.requests import Request
from starlette.responses import HTMLResponse

from taskloom.client import Client
from taskloom.events.errors import LogError
from taskloom.events.instants import local_time
from taskloom.projections.views.reasons import gist
from taskloom.projections.views.waiting_on import in_local_time
from taskloom.web import formats

_TEMPLATES = Environment(
    loader=PackageLoader("taskloom.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(
    number="{:,}".format,
    moment=local_time,
    reason=in_local_time,
    gist=gist,
    duration=formats.duration,
    clip=formats.clip,
    literal=formats.literal,
    preview=formats.preview,
    shell_word=shlex.quote,
)


def address(page: URL | str, **changes: object) -> str:
    """That page with other parameters. One that is None is dropped."""
    url = URL(str(page)).remove_query_params(list(changes))
    added = urlencode({name: value for name, value in changes.items() if value is not None})
    query = "&".join(filter(None, (url.query, added)))
    return f"{url.path}?{query}" if query else url.path


_TEMPLATES.globals["address"] = address


def compile_templates() -> None:
    """Or the first request for each page would take several times as long as the later ones."""
    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)


def shell() -> HTMLResponse:
    """It holds nothing of the log. Its script fetches the page, if it has the token."""
    return HTMLResponse(_TEMPLATES.get_template("shell.html").render())


def render(request: Request, template: str, code: int = 200, /, **context: object) -> HTMLResponse:
    client: Client = request.app.state.client
    health, waiting, notice = None, [], None
    with suppress(LogError):  # which has a page too
        health, waiting = client.health(), client.commands()
        notice = request.app.state.notices.still_true(request.query_params.get("notice", ""))
    page = _TEMPLATES.get_template(template).render(
        path=client.path,
        health=health,
        waiting=waiting,
        notice=notice,
        url=request.url.remove_query_params(["notice", "token"]),
        query=request.query_params,
        **context,
    )
    return HTMLResponse(page.encode(errors="backslashreplace"), code)
