"""Filling the templates, with every value escaped."""

import shlex

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from taskloom.events.instants import local_time
from taskloom.process.ownership import is_owned
from taskloom.projections.views.waiting_on import in_local_time
from taskloom.web import formats

_TEMPLATES = Environment(
    loader=PackageLoader("taskloom.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(
    number="{:,}".format,
    moment=local_time,
    reason=in_local_time,
    duration=formats.duration,
    clip=formats.clip,
    literal=formats.literal,
    preview=formats.preview,
    shell_word=shlex.quote,
)


def compile_templates() -> None:
    """Or the first request for each page would take several times as long as the later ones."""
    for name in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(name)


def render(request: Request, template: str, code: int = 200, /, **context: object) -> HTMLResponse:
    path = request.app.state.client.path
    page = _TEMPLATES.get_template(template).render(
        path=path,
        runtime_is_up=is_owned(path),
        url=request.url.remove_query_params("notice"),
        query=request.query_params,
        **context,
    )
    return HTMLResponse(page.encode(errors="backslashreplace"), code)
