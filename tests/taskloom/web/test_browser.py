"""Chromium drives the dashboard beside a live runtime."""

import re
import signal
import subprocess
import sys
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from taskloom import Child, Limit, Polling, Status, Step, SubTask, Task, Var, WaitFor
from tests.support import Latch
from tests.taskloom.web.support import approval, batch, click, expense, invert, poller, visit, work


def node(page, name):
    return page.locator(f'[data-node="{name}"] > .box > .line > .state')


def test_a_poller_shows_stopped_only_after_its_round(rt, page):
    latch = Latch()
    children = Child(Task("slow", Step(latch.hold, name="hold"))), Child(Task("last", work))
    rt.start(Task("watch", Polling(*children, every=60)))
    latch.wait_until_held()
    page.get_by_role("link", name="Polling History").click()
    click(page, "Stop", "Stop polling")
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


def test_the_slider_replays_the_run_by_mouse_and_by_keyboard(rt, page):
    run = rt.start(batch(), {"numbers": list(range(1, 41))})
    run.wait()
    first = next(rt.events(run_id=run.id)).seq
    visit(page, f"/runs/{run.id}")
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
    visit(page, f"/runs/{run.id}")
    page.locator("#errors summary").click()
    click(page, "Signal “second”")
    page.get_by_role("textbox", name="value").press_sequentially('"hal')
    rt.signal(run.id, "first")
    expect(node(page, "second")).to_have_text("Running")
    expect(page.locator("#errors pre")).to_be_visible()
    page.keyboard.type('f"')
    click(page, "Send signal")
    expect(node(page, "second")).to_have_text("Succeeded")
    assert run.wait().value == "half"


def test_focus_stays_on_a_row_as_newer_ones_arrive(rt, page):
    rt.start(approval())
    link = page.get_by_role("link", name="approval")
    link.focus()
    rt.start(Task("<b>newer</b>", work))
    expect(page.locator("tbody tr").first).to_contain_text("<b>newer</b>")
    expect(link).to_be_focused()


def test_another_server_on_this_machine_is_given_nothing(page, server):
    heard = []

    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(str(self.headers))
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.handle_request, daemon=True).start()
        expect(page).not_to_have_url(re.compile("token"))
        page.goto(f"http://127.0.0.1:{other.server_port}/")
    assert page.evaluate("localStorage.length") == 0 and page.context.cookies() == []
    assert "Cookie" not in heard[0] and server.link.partition("token=")[2] not in heard[0]


def test_a_browser_that_has_not_followed_the_link_is_told_to(page):
    expect(page).not_to_have_url(re.compile("token"))
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator("#offline")).to_contain_text("open the link that `taskloom ui` printed")


def test_a_dashboard_that_freezes_or_is_lost_says_so_however_far_down(rt, db, clock, page):
    rt.start(poller())
    clock.advance(60 * 40)
    script = "import sys, taskloom.web; taskloom.web.serve(sys.argv[1], 0)"
    with subprocess.Popen([sys.executable, "-c", script, db], stdout=subprocess.PIPE) as process:
        try:
            page.goto(process.stdout.readline().split()[-1].decode())
            page.locator("tbody tr").last.scroll_into_view_if_needed()
            warning = page.locator("#offline")
            process.send_signal(signal.SIGSTOP)
            expect(warning).to_be_in_viewport()
            process.send_signal(signal.SIGCONT)
            expect(warning).to_be_hidden()
        finally:
            process.kill()
    expect(warning).to_be_in_viewport()
    expect(warning).to_contain_text("no longer up to date")
    assert page.evaluate("scrollY") > 1000


def test_nothing_moves_under_the_pointer_when_a_notice_or_a_row_comes(rt, page):
    check = Child(Task("check", work))
    for name in ("a", "b"):
        rt.start(Task(name, Polling(check, every=60)))
    visit(page, "/polling")
    stop = (
        page.get_by_role("row")
        .filter(has=page.get_by_title("a", exact=True))
        .locator("td > button")
    )
    place = stop.bounding_box()
    page.get_by_role("button", name="Stop").first.dblclick()
    click(page, "Stop polling")
    expect(page.locator("#notice")).to_contain_text("Stopped")
    stop.hover()
    rt.start(Task("newer", Polling(check, every=60)))
    expect(page.locator("#tasks option[value=newer]")).to_be_attached()
    assert stop.bounding_box() == place
    page.mouse.move(0, 0)
    expect(page.locator("tbody tr").first).to_contain_text("newer")


def test_a_notice_goes_when_another_tab_or_a_runtime_makes_it_untrue(rt, page, open_runtime):
    run, notice = rt.start(approval()), page.locator("#notice")
    visit(page, f"/runs/{run.id}")
    click(page, "Pause")
    expect(notice).to_contain_text("Paused")
    run.resume()
    expect(page.locator("h1")).to_contain_text("RUNNING")
    assert notice.inner_text() == ""
    rt.close()
    click(page, "Pause")
    expect(notice).to_contain_text("No runtime is up")
    open_runtime(approval())
    expect(page.locator("h1")).to_contain_text("PAUSED")
    assert notice.inner_text() == "" and page.locator("#stored").count() == 0


def test_a_late_answer_is_refused_in_its_dialog_on_the_runs_page(rt, page):
    run = rt.start(expense())
    visit(page, f"/runs/{run.id}")
    click(page, "Signal “approved”")
    rt.signal(run.id, "approved", False)
    expect(page.locator("h1")).to_contain_text("SUCCEEDED")
    click(page, "Yes")
    expect(page.get_by_role("dialog")).to_contain_text("has ended as SUCCEEDED")
    assert page.url.endswith(run.id) and run.result() == "refused"


def test_back_and_paging_keep_the_controls_true_to_the_rows(rt, clock, page):
    rt.start(poller())
    clock.advance(60 * 55)
    visit(page, "/")
    page.get_by_label("Live").uncheck()
    page.get_by_label("Status").select_option("POLLING")
    click(page, "Filter")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.go_back()
    expect(page.locator("tbody tr")).to_have_count(50)
    expect(page.get_by_label("Status")).to_have_value("")
    page.get_by_role("link", name="Older").click()
    expect(page.locator("tbody tr")).to_have_count(7)
    page.reload()
    expect(page.locator("tbody tr")).to_have_count(7)
    expect(page.get_by_label("Live")).not_to_be_checked()


def test_an_open_traceback_stays_through_the_next_passes(rt, clock, page):
    run = rt.start(Task("t", SubTask(WaitFor("go"), invert, max_loops=60, delay=10)), {"item": 0})
    rt.signal(run.id, "go")
    clock.advance()
    visit(page, f"/runs/{run.id}")
    expect(page.locator("#waiting")).to_contain_text("pass 1 of 60 failed (invert: ZeroDivision")
    page.locator("#errors summary").click()
    clock.advance(10)
    expect(page.locator("#task")).to_contain_text("Latest: pass 2")
    expect(page.locator("#errors pre")).to_be_visible()
    page.locator("#errors summary").click()
    expect(page.locator("#errors")).to_be_hidden()


def test_long_names_push_nothing_off_the_screen(rt, clock, page):
    name = "synchronise_" * 15
    rt.start(Task(name, Polling(Child(Task("check", work)), every=60)), key=name)
    run = rt.start(batch(), {"numbers": [name]})
    clock.advance()
    items = rt.views.steps(run.id)[0].actor_id
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        for address, selector in [("/polling", "td > button"), (f"/runs/{items}", "td .error")]:
            visit(page, address)
            box = page.locator(selector).bounding_box()
            assert 0 < box["x"] < box["x"] + box["width"] < width
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def tab_to(page, words):
    """As someone without a pointer gets there."""
    expect(page.get_by_text(words, exact=True).locator("visible=true").first).to_be_visible()
    is_there = "words => document.activeElement.innerText?.trim() === words"
    for _ in range(40):
        if page.evaluate(is_there, words):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {words!r}")


def press(page, *controls):
    for words in controls:
        tab_to(page, words)
        page.keyboard.press("Enter")


def test_every_action_on_a_run_works_from_the_keyboard(rt, page):
    run, heading = rt.start(expense()), page.locator("h1")
    visit(page, f"/runs/{run.id}")
    for control, status in [("Pause", "PAUSED"), ("Resume", "RUNNING")]:
        press(page, control)
        expect(heading).to_contain_text(status)
    press(page, "Abort")
    page.keyboard.press("Enter")  # a second press cancels
    press(page, "Abort", "Abort run")
    press(page, "Restart", "Restart run")
    press(page, "Signal “approved”", "No")
    press(page, "Restart from here", "Restart run")
    expect(heading).to_contain_text("RUNNING")
    statuses = [row.status for row in rt.views.execution_history()]
    assert statuses == [Status.ABORTED, Status.SUCCEEDED, Status.RUNNING]


def test_tasks_pollers_and_limits_work_from_the_keyboard(open_runtime, rt, clock, page):
    rt.close()
    check = Child(Task("watched", Step(work, limit=Limit("api", at_once=1))))
    rt = open_runtime(Task("watch", Polling(check, every=Var("seconds"))))
    visit(page, "/tasks?name=watch")
    press(page, "Trial")
    page.keyboard.type("<b>soon</b>\n")
    expect(page.locator("#reason")).to_contain_text("<b>soon</b>")
    expect(page.locator("h1")).to_contain_text("trial")
    press(page, "watch")
    tab_to(page, "Run")
    page.keyboard.down("Enter")
    page.keyboard.press("Enter")  # the key repeats, which must not send the form empty
    assert page.locator("[aria-busy], [aria-invalid]").count() == 0
    page.keyboard.type("86400\n")
    press(page, "Run now")
    expect(page.locator("#notice")).to_contain_text("Asked for a round")
    press(page, "Backfill")
    for label, days in [("From", 3), ("Until", 1)]:
        moment = clock.now().replace(year=2020).astimezone() - timedelta(days=days)
        page.get_by_label(label).fill(f"{moment:%Y-%m-%dT%H:%M}")
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("a round for each tick")
    clock.advance()
    causes = [row.cause for row in rt.views.execution_history() if row.cause]
    assert causes == ["schedule", "trigger", "backfill", "backfill"]
    press(page, "Stop", "Stop polling")
    expect(page.locator("h1")).to_contain_text("STOPPED")
    press(page, "Limits", "Change")
    page.keyboard.type("0\n")
    expect(page.locator("#notice")).to_contain_text("Changed the limit")
    assert rt.views.limits()[0].at_once == 0
    press(page, "Change", "Reset")
    expect(page.locator("#notice")).to_contain_text("Reset the limit")
    assert rt.views.limits()[0].at_once == 1
