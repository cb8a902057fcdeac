import threading

import httpx
import pytest

from taskloom.web.server import Server
from tests.support import PATIENCE


@pytest.fixture
def server(rt, db):
    """A real server on a free port of 127.0.0.1, beside the runtime `rt`."""
    server = Server(db, 0)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    yield server
    server.stop()
    thread.join(PATIENCE)


@pytest.fixture
def base(server):
    return server.link.partition("/?")[0]


@pytest.fixture
def stranger(base):
    """An HTTP client that has not followed the link."""
    options = {"follow_redirects": True, "trust_env": False, "verify": False, "timeout": PATIENCE}
    with httpx.Client(base_url=base, **options) as client:
        yield client


@pytest.fixture
def web(stranger, server, base):
    """One that has, and that sends its Origin as a browser does."""
    stranger.get(server.link).raise_for_status()
    stranger.headers["Origin"] = base
    return stranger
