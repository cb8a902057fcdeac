import threading

import httpx
import pytest

from taskloom.web.server import Server
from tests.support import PATIENCE
from tests.taskloom.web.support import find_program

# Without a graphics card, Chromium would emulate one.
_THRIFTY = ["--disable-gpu", "--disable-software-rasterizer"]
# The next server may get the same port. Until then the page must not refresh.
_LEAVE = "sessionStorage.clear(); document.querySelector('main')?.removeAttribute('data-live')"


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


@pytest.fixture(scope="package")
def tab():
    """One for all tests, since a new one costs more than most of them do."""
    from playwright.sync_api import expect, sync_playwright

    program = find_program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_THRIFTY)
        yield browser.new_page()


@pytest.fixture
def page(tab, server):
    """Fails the test if a script throws, or the content security policy stops anything."""
    complaints = []
    listeners = {
        "pageerror": lambda error: complaints.append(error),
        "console": lambda line: "Policy" in line.text and complaints.append(line.text),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.mouse.move(0, 0)
    tab.goto(server.link)
    yield tab
    tab.evaluate(_LEAVE)
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert complaints == []
