"""Putting the dashboard on a port of this machine."""

import os
import secrets
import socket
from contextlib import suppress

import uvicorn

from taskloom.client import Client
from taskloom.events.errors import BadValue, TaskloomError
from taskloom.events.storage.files import StrPath
from taskloom.web.app import create_app

_HOST = "127.0.0.1"


class Server:
    """Listens from the moment it is made, so its `link` works as soon as it is known."""

    def __init__(self, path: StrPath, port: int) -> None:
        token = secrets.token_urlsafe(24)
        app = create_app(Client(path), token)
        self._listener = _listen(port)
        self.link = f"http://{_HOST}:{self._listener.getsockname()[1]}/?token={token}"
        # An access log would hold the token.
        config = uvicorn.Config(
            app, log_config=None, access_log=False, proxy_headers=False, ws="none", lifespan="off"
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        with self._listener:
            self._uvicorn.run([self._listener])

    def stop(self) -> None:
        """Any thread may call it."""
        self._uvicorn.should_exit = True


def serve(path: StrPath, port: int) -> None:
    """Prints the link, and serves until SIGINT or SIGTERM. Port 0 picks a free one."""
    server = Server(path, port)
    with suppress(KeyboardInterrupt):
        print(f"The dashboard is at {server.link}", flush=True)
        server.run()


def _listen(port: int) -> socket.socket:
    if not isinstance(port, int) or not 0 <= port <= 65_535:
        raise BadValue(f"port is {port!r:.60}; give 1 to 65535, or 0 for any free one")
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise TaskloomError(
            f"cannot listen on port {port}: {cause}; give another, or 0 for any free one"
        ) from None
    # Connections inherit it. Without it, a body waits 40 ms for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
