"""Who may use the dashboard: a browser on this machine that has followed the printed link."""

import re
import secrets

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp

# Any port, so that a tunnel works. Any other name may be a site that has pointed its DNS here.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:(?P<port>[0-9]{1,5}))?")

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
        cookie = f"taskloom-{host['port'] or 80}"  # browsers share cookies between ports
        if only_reads and self._is_token(request.query_params.get("token", "")):
            response = RedirectResponse(request.url.remove_query_params("token"), 303)
            response.set_cookie(cookie, self._token, httponly=True, samesite="lax")
            return response
        if not self._is_token(request.cookies.get(cookie, "")):
            return _refuse("no valid token; open the link that `taskloom ui` printed")
        return None

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(errors="replace"), self._token.encode())


def _refuse(reason: str) -> Response:
    return PlainTextResponse(f"Refused: {reason}.\n", 403)
