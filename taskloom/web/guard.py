"""Who may use the dashboard: a browser on this machine that has followed the printed link.

There is no cookie, since browsers send those to every port of a host. The page keeps the token in
its own origin's storage, and gives it with each request.
"""

import re
import secrets
from pathlib import Path

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

from taskloom.web.rendering import shell

# Any port, so that a tunnel works. Any other name may be a site that has pointed its DNS here.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?")

STATIC = Path(__file__).with_name("static")
_PUBLIC = {f"/static/{file.name}" for file in STATIC.iterdir()}

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under "no-referrer", our own forms would send no Origin
    "X-Content-Type-Options": "nosniff",
}


class Guard(BaseHTTPMiddleware):
    def __init__(self, app: ASGIApp, token: str) -> None:
        super().__init__(app)
        self._token = token

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = self._intercept(request) or await call_next(request)
        response.headers.update(_HEADERS)
        return response

    def _intercept(self, request: Request) -> Response | None:
        """None lets the request through."""
        host = _LOOPBACK.fullmatch(request.headers.get("host", ""))
        if host is None:
            return _refuse("the Host is neither 127.0.0.1 nor localhost")
        only_reads = request.method in ("GET", "HEAD")
        origin = request.headers.get("origin")
        if origin != f"http://{host[0]}" and not (only_reads and origin is None):
            return _refuse("the Origin is not this dashboard")
        if self._is_token(request.headers.get("authorization", "").removeprefix("Bearer ")):
            return None
        if only_reads:
            is_link = self._is_token(request.query_params.get("token", ""))
            if is_link or request.scope["path"] in _PUBLIC:
                return None
            if request.headers.get("sec-fetch-mode") == "navigate":  # which can carry no header
                return shell()
        return _refuse("no valid token; open the link that `taskloom ui` printed")

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), self._token.encode())


def _refuse(reason: str) -> Response:
    return PlainTextResponse(f"Refused: {reason}.\n", 403)
