"""Chromium drives the dashboard beside a live runtime."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from taskloom import Child, Polling, RunTasks, Status, Step, Task, WaitFor
from tests.support import PATIENCE, Latch
from tests.taskloom.web.support import approval, batch, invert, work


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("the browser tests need Chromium on PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser, server, base):
    """Fails the test if a script throws, or the content security policy stops anything."""
    with browser.new_context(base_url=base) as context:
        page, complaints = context.new_page(), []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda line: "Policy" in line.text and complaints.append(line.text))
        page.goto(server.link)
        yield page
    assert complaints == []


def node(page, name):
    return page.locator(f'[data-node="{name}"] > .box > .line > .state')


def test_a_poller_shows_stopped_only_after_its_round(rt, page):
    latch = Latch()
    children = Child(Task("slow", Step(latch.hold, name="hold"))), Child(Task("last", work))
    rt.start(Task("watch", Polling(*children, every=60)))
    latch.wait_until_held()
    page.get_by_role("link", name="Polling History").click()
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("tbody tr")).to_contain_text("Stopping after this round")
    expect(page.locator("tbody .badge")).to_have_text("POLLING")
    latch.release()
    expect(page.locator("tbody .badge")).to_have_text("STOPPED")
    round = f"{rt.views.polling_history()[0].id}.1"
    assert [step.status for step in rt.views.steps(round)] == [Status.SUCCEEDED] * 2


def test_a_child_link_leads_to_the_child_and_back(rt, page):
    run = rt.start(Task("parent", Child(Task("offspring", work))))
    run.wait()
    page.get_by_role("link", name="parent").click()  # its row arrives by itself
    page.locator("#task").get_by_role("link", name="offspring").click()
    expect(page.locator("h1")).to_have_text("offspring SUCCEEDED")
    page.get_by_role("link", name=run.id).click()
    expect(page.locator("h1")).to_have_text("parent SUCCEEDED")


def test_restarting_a_failed_batch_redoes_only_the_failed_item(rt, page):
    calls = []

    def upload(item):
        calls.append(item)
        if calls.count(item) == 1 and item == "b":
            raise ConnectionError("reset")

    run = rt.start(Task("publish", RunTasks(upload, items=["a", "b", "c"])))
    run.wait()
    page.goto(f"/runs/{run.id}")
    page.get_by_role("button", name="Restart", exact=True).click()
    page.get_by_role("button", name="Restart run").click()
    expect(page.locator("h1")).to_have_text("publish SUCCEEDED")
    expect(page.locator("#fact-restart-of")).to_contain_text(run.id)
    assert sorted(calls) == ["a", "b", "b", "c"]


def test_the_slider_replays_the_run_by_mouse_and_by_keyboard(rt, page):
    run = rt.start(batch(), {"numbers": list(range(1, 41))})
    run.wait()
    first = next(rt.events(run_id=run.id)).seq
    page.goto(f"/runs/{run.id}")
    box = page.get_by_role("slider").bounding_box()
    left, width, height = box["x"], box["width"], box["y"] + box["height"] / 2
    page.mouse.move(left + width - 6, height)
    page.mouse.down()
    page.mouse.move(left + width / 2, height, steps=4)
    expect(node(page, "all")).to_have_text("Running")
    expect(node(page, "work")).to_have_text("Not reached")
    page.mouse.move(left, height, steps=4)
    page.mouse.up()
    expect(page.locator("h1")).to_have_text("inverses SCHEDULED")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#position")).to_contain_text("run_began")
    page.get_by_role("link", name="Next event").click()
    expect(page).to_have_url(re.compile(rf"\?at={first + 2}$"))
    page.get_by_role("link", name="Back to now").click()
    expect(node(page, "work")).to_have_text("Succeeded")
    slider = page.get_by_role("slider")
    expect(slider).to_have_value(slider.get_attribute("max"))


def test_a_live_update_keeps_focus_open_details_and_a_half_typed_form(rt, page, clock):
    nodes = Step(invert, on_failure="continue"), WaitFor("first"), WaitFor("second")
    run = rt.start(Task("ask", *nodes), {"item": 0})
    clock.advance()
    page.goto(f"/runs/{run.id}")
    page.locator("#errors summary").click()
    page.get_by_role("button", name="Signal", exact=True).click()
    page.get_by_label("Name").select_option("second")
    page.get_by_label("Value").press_sequentially('"hal')
    rt.signal(run.id, "first")
    expect(node(page, "second")).to_have_text("Running")
    expect(page.locator("#errors pre")).to_be_visible()
    page.keyboard.type('f"')
    page.get_by_role("button", name="Send signal").click()
    expect(node(page, "second")).to_have_text("Succeeded")
    assert run.wait().value == "half"


def test_focus_stays_on_a_row_as_newer_ones_arrive_and_an_outage_is_shown(rt, page, server):
    rt.start(approval())
    link = page.get_by_role("link", name="approval")
    link.focus()
    rt.start(Task("<b>newer</b>", work))
    expect(page.locator("tbody tr").first).to_contain_text("<b>newer</b>")
    expect(link).to_be_focused()
    server.stop()
    expect(page.get_by_role("alert")).to_contain_text("no longer up to date")
