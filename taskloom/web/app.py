"""Which address leads where."""

from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from taskloom.client import Client
from taskloom.events.errors import BadValue, LogError, NotFound, TaskloomError
from taskloom.web import actions, details, limits, lists, tasks
from taskloom.web.forms import BadField
from taskloom.web.guard import STATIC, Guard
from taskloom.web.notices import Notices
from taskloom.web.rendering import compile_templates, render

_LARGEST_FORM = 2**20


def create_app(client: Client, token: str) -> Starlette:
    compile_templates()
    app = Starlette(
        routes=[
            Route("/", partial(lists.show, "execution_history")),
            Route("/summary", partial(lists.show, "execution_summary")),
            Route("/polling", partial(lists.show, "polling_history")),
            Route("/find", lists.find),
            Route("/tasks", tasks.show),
            Route("/tasks/start", partial(actions.post, tasks.start), methods=["POST"]),
            Route("/limits", limits.show),
            Route("/limits/set", partial(actions.post, limits.change), methods=["POST"]),
            Route("/health", _health),
            Route("/runs/{id}", details.show),
            Route("/runs/{id}/logs", details.logs),
            Route("/runs/{id}/{action}", partial(actions.post, actions.steer), methods=["POST"]),
            Mount("/static", StaticFiles(directory=STATIC)),
        ],
        middleware=[Middleware(Guard, token=token)],
        exception_handlers={TaskloomError: _explain, HTTPException: _explain},
        max_body_size=_LARGEST_FORM,
    )
    app.state.client, app.state.notices = client, Notices()
    return app


def _health(request: Request) -> Response:
    return render(request, "health.html")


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
    reason = str(error) if isinstance(error, TaskloomError) else f"{title}: {request.url.path}"
    if request.method == "POST":  # the page stays, and shows it in the form
        field = error.field if isinstance(error, BadField) else None
        reason = reason.encode(errors="backslashreplace").decode()
        return JSONResponse({"reason": reason, "field": field}, code)
    return render(request, "error.html", code, title=title, reason=reason)
