"""Which address leads where."""

from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from taskloom.client import Client
from taskloom.events.errors import BadValue, LogError, NotFound, TaskloomError
from taskloom.web import actions, details, lists
from taskloom.web.guard import Guard
from taskloom.web.rendering import compile_templates, render

_LARGEST_FORM = 2**20


def create_app(client: Client, token: str) -> Starlette:
    compile_templates()
    app = Starlette(
        routes=[
            Route("/", partial(lists.show, "execution_history")),
            Route("/summary", partial(lists.show, "execution_summary")),
            Route("/polling", partial(lists.show, "polling_history")),
            Route("/find", details.find),
            Route("/runs/{id}", details.show),
            Route("/runs/{id}/{action}", actions.act, methods=["POST"]),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ],
        middleware=[Middleware(Guard, token=token)],
        exception_handlers={TaskloomError: _explain, HTTPException: _explain},
        max_body_size=_LARGEST_FORM,
    )
    app.state.client = client
    return app


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            code, title = error.status_code, error.detail
        case NotFound():
            code, title = 404, "Not found"
        case BadValue():
            code, title = 400, "That is not valid"
        case LogError():
            code, title = 503, "The log cannot be used"
        case _:
            code, title = 409, "That cannot be done"
    reason = str(error) if isinstance(error, TaskloomError) else request.url.path
    return render(request, "error.html", code, title=title, reason=reason)
