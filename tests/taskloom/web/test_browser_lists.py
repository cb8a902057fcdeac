"""In Chromium: finding runs, and what their rows say."""

from playwright.sync_api import expect

from taskloom import Child, Polling, RunTasks, Sleep, Task, WaitFor
from tests.support import step_named
from tests.taskloom.web.support import click, expect_rows, invert, poller, says, visit, work


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def filter_by(page, task="", status="Any status", period="Any time"):
    page.locator("#filters [name=task]").fill(task)
    page.locator("#filters [name=status]").select_option(label=status)
    page.locator("#filters [name=last]").select_option(label=period)
    click(page, "Filter")


def test_runs_of_one_task_are_told_apart_and_found_by_id_key_or_label(rt, page):
    starts = [{"key": "box-17"}, {"labels": {"team": "<b>"}}, {"inputs": {"day": "mon"}}]
    keyed, labelled, plain = (rt.start(Task("t", work), **options).id for options in starts)
    other = rt.start(Task("other", work), key="box-17").id
    filter_by(page, "t")
    expect(page.locator("td.key")).to_have_text(["day='mon'", "team=<b>", "box-17"])
    for text, ids in [("team=<b>", [labelled]), ("box-17", [other, keyed]), ("<b>", [labelled])]:
        search(page, text)
        says(page, "h1", f"Search “{text}”")
        expect_rows(page, ids)
    for text, id in [(plain, plain), (f" {labelled[4:]} ", labelled)]:
        search(page, text)
        says(page, "#fact-run", id)
    click(page, "team=<b>")
    says(page, "h1", "Execution History")
    expect_rows(page, [labelled])
    search(page, "box-18")
    says(page, "main", "No run matches")


def test_a_period_covers_what_was_open_in_it(rt, page):
    rt.start(Task("early", invert), {"item": 0})
    late = rt.start(Task("late", Sleep(30 * 3600), invert), {"item": 0})
    rt.start(Task("daily", Polling(Child(Task("check", work)), every=86_400)))
    late.wait()
    filter_by(page, status="Failed", period="Last hour")
    expect_rows(page, [late.id])
    ended = page.locator("[data-label=Ended] time")
    expect(ended).to_have_attribute("datetime", rt.views.entry(late.id).ended_at.isoformat())
    visit(page, "/polling")
    filter_by(page, period="Last day")
    says(page, "#filters", "Clear")
    expect_rows(page, [rt.views.polling_history()[0].id])


def test_a_failing_poller_has_two_rows_and_its_childs_runs_are_found_with_their_reason(
    rt, page, clock
):
    run = rt.start(poller(lambda: 1 / 0))
    clock.advance(60)
    failed = [row.id for row in rt.views.execution_history(task="check", newest_first=True)]
    filter_by(page, "CHE", "Failed")
    expect_rows(page, failed)
    expect(page.locator("td.reason")).to_have_text(
        ["look: ZeroDivisionError: division by zero"] * 2
    )
    click(page, "Execution Summary")
    loop = rt.views.poller(run.id).id
    says(page, f"#row-{run.id}", f"Polling run {run.id}")
    says(page, f"#row-{loop}", f"Polling loop of {run.id}", "(2) (0) (2) (0) The same children")
    expect(page.locator(f"#row-{loop} a.name")).to_have_attribute("href", f"/runs/{loop}")


def test_a_poller_whose_child_is_blocked_says_so_and_the_filter_finds_it(
    rt, page, open_runtime, clock
):
    run = rt.start(Task("watch", Polling(Child(Task("check", Sleep(5), work)), every=60)))
    rt.close()
    open_runtime()
    clock.advance(10)
    for address in ("/", "/polling"):
        visit(page, address)
        filter_by(page, status="Blocked")
        says(page, "#filters", "Clear")
        says(page, "#rows", run.id, "blocked", "missing code")
    page.get_by_role("link", name="Runtime up, 1 problem").click()
    says(page, "#fact-blocked-runs", "1")


def test_a_stop_shows_what_it_waits_for_and_moves_nothing_on_a_phone(rt, page, clock):
    check = Child(Task("check", WaitFor("go"), invert), inputs={"item": 0})
    run = rt.start(Task("watch", Polling(check, every=60)))
    page.set_viewport_size({"width": 360, "height": 800})
    layouts = []

    def look(*words):
        visit(page, "/polling")
        says(page, "#rows", *words)
        boxes = "cells => cells.map(cell => JSON.stringify(cell.getBoundingClientRect()))"
        layouts.append(page.locator("tbody tr, td:not(.act)").evaluate_all(boxes))

    look("POLLING")
    rt.signal(rt.views.execution_history(task="check")[0].id, "go")
    clock.advance(60)  # the first round has failed, and the second waits
    look("Last round: invert: ZeroDivisionError")
    click(page, "Stop", "Stop polling")
    says(page, "#rows", "stopping")
    for pause, words in [(False, "waits on the signal 'go'"), (True, "is paused: resume it")]:
        assert not pause or run.pause()
        look(f"Stopping after this round, which {words}")
        visit(page, f"/runs/{run.id}")
        says(page, "#stopping", f"Stopping after this round, which {words}")
    run.abort()
    look("ABORTED")
    assert layouts == [layouts[0]] * 5
    is_cut = "cells => cells.some(cell => cell.scrollWidth > cell.clientWidth)"
    assert not page.locator("td[data-label]").evaluate_all(is_cut)


def test_a_reason_begins_with_the_cause_however_deep_that_lies(rt, page):
    inner = Task("inner_" * 10, RunTasks(invert, items=[0], name="batch_" * 10))
    run = rt.start(Task("outer", Child(inner)))
    run.wait()
    parent = rt.start(Task("parent", Child(Task("child", WaitFor("go")))))
    rt.abort(step_named(rt.views, parent.id, "child").actor_id)
    visit(page, "/")
    reason = page.locator(f"#row-{run.id} .error")
    expect(reason).to_have_text("invert: ZeroDivisionError: division by zero (1 of 1 items failed)")
    assert reason.evaluate("cell => cell.scrollHeight <= cell.clientHeight")
    says(page, "#rows", "Aborted: by a command, at wait_for 'go'")
    assert "it was aborted" not in page.content()
