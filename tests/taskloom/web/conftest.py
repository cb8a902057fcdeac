import threading

import httpx
import pytest

from taskloom.web.server import Server
from tests.support import PATIENCE
from tests.taskloom.web.support import find_program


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
    """One that has, and that sends what the page's script does."""
    token = server.link.partition("token=")[2]
    stranger.headers.update({"Origin": base, "Authorization": f"Bearer {token}"})
    return stranger


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    program = find_program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(chromium, server, base):
    """Fails the test if a script throws, or the content security policy stops anything."""
    with chromium.new_context(base_url=base, viewport={"width": 1280, "height": 720}) as context:
        page, complaints = context.new_page(), []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda line: "Policy" in line.text and complaints.append(line.text))
        page.goto(server.link)
        yield page
    assert complaints == []
