"""In Chromium: what runs and batches say of themselves, after each thing that can befall them."""

import re
from dataclasses import dataclass

from playwright.sync_api import expect

from taskloom import Child, Component, Graph, Retry, RunTasks, Sleep, Step, Task, Var, WaitFor
from tests.flow_tasks import lingering
from tests.support import Latch, step_named
from tests.taskloom.web.support import (
    approval,
    batch,
    click,
    expect_rows,
    expense,
    invert,
    says,
    visit,
    work,
)


def test_a_graph_is_drawn_with_its_critical_path_through_the_need_that_ended_last(rt, page):
    def stage(name, seconds, *after):
        return Component(name, Sleep(seconds), after=list(after))

    stages = stage("get", 1), stage("slow", 9, "get"), stage("quick", 2, "get"), stage("aside", 5)
    run = rt.start(Task("t", Graph(*stages, stage("join", 1, "slow", "quick"))))
    run.wait()
    visit(page, f"/runs/{run.id}")

    says(page, "#critical-1", "outlined: get → slow → join")
    for marked in (".lane.critical", ".graph a.critical"):
        expect(page.locator(marked)).to_contain_text(["get", "slow", "join"])
        expect(page.locator(marked)).to_have_count(3)
    assert (page.locator(".edge").count(), page.locator(".edge.critical").count()) == (4, 2)
    get, slow, join = (box.bounding_box() for box in page.locator(".graph .critical rect").all())
    assert get["x"] + get["width"] < slow["x"] < slow["x"] + slow["width"] < join["x"]


def test_abort_leaves_the_run_undoing_until_it_is_forced(rt, clock, page):
    run = rt.start(lingering)
    clock.advance()
    visit(page, f"/runs/{run.id}")
    click(page, "Abort", "Abort run")
    says(page, "h1", "lingering RUNNING undoing")
    says(page, "#waiting", "undoing")
    click(page, "Abort")
    page.get_by_label("Skip any undoing").check()
    click(page, "Abort run")
    says(page, "h1", "ABORTED")
    says(page, "#reason", "Aborted: by a command", "'reserve' was not undone")


@dataclass
class Review:
    by: str
    stars: int


def test_a_signal_has_a_field_for_each_of_what_it_takes(rt, page):
    run = rt.start(Task("ask", WaitFor("review", takes=Review)))
    visit(page, f"/runs/{run.id}")
    click(page, "Signal “review”")
    page.keyboard.type("007")
    page.keyboard.press("Tab")
    page.keyboard.type("five\n")
    says(page, ".field:has([name='input.stars'])", "'five' is not a whole number")
    page.get_by_label("stars").fill(" 5")
    click(page, "Send signal")
    says(page, "h1", "SUCCEEDED")
    assert run.result(type=Review) == Review("007", 5)


def test_the_form_of_undeclared_inputs_sets_parameters_apart_and_omits_blanks(
    open_runtime, page, rt
):
    def fetch(url, session, retries=3):
        return url, session, retries

    rt.close()
    rt = open_runtime(Task("t", Sleep(Var("pause")), fetch), resources={"session": "pooled"})
    visit(page, "/tasks")
    click(page, "Run")
    group = page.get_by_role("group", name="Parameters of its steps")
    expect(group.locator("label[for]")).to_have_text(["url", "session", "retries"])
    expect(group.get_by_label("retries")).to_have_accessible_description("For fetch")
    expect(group.get_by_label("url")).to_have_accessible_description("Needed: for fetch")
    group.get_by_label("url").fill("a.example")
    group.get_by_label("retries").fill(" ")
    click(page, "Start run")
    says(page, "dialog[open] .field:has([name='input.pause'])", "This is needed")
    page.keyboard.type("0\n")
    says(page, "#notice", "Started")
    (row,) = rt.views.execution_history()
    assert list(rt.get(row.id).result()) == ["a.example", "pooled", 3]


def test_a_run_shows_the_commands_that_wait_and_then_what_became_of_each(rt, page, open_runtime):
    run = rt.start(expense())
    rt.close()
    visit(page, f"/runs/{run.id}")
    click(page, "Abort", "Abort run")
    says(page, "#stored", "abort")
    click(page, "Signal “approved”", "Yes")
    says(page, "#stored", "abort, then")
    page.reload()
    says(page, "#stored", "abort, then signal 'approved' = true")
    page.get_by_role("link", name="No runtime").click()
    says(page, "#problems", "No runtime")
    expect(page.locator("#commands li")).to_contain_text([f"expense {run.id} Waiting"] * 2)
    click(page, "Execution History")
    says(page, f"#row-{run.id}", "waiting: abort, signal")
    open_runtime(expense()).get(run.id).wait()
    visit(page, f"/runs/{run.id}")
    says(page, "#commands", "abort Applied", f"= true Refused run {run.id} has ended")
    says(page, "#runtime", "Runtime up, healthy")


def test_a_kept_item_has_succeeded_before_the_batch_has_come_to_it(rt, page, clock):
    divisors = {0: 0, 1: 1}
    load = Step(lambda item: 1 / divisors[item], name="load")
    each = Component("each", load, WaitFor("go", match=Var("item")))
    old = rt.start(Task("t", RunTasks(each, items=[0, 1], name="all", max_running_tasks=1)))
    rt.signal(old.id, "go", match=1)
    old.wait()
    divisors[0] = 1
    run = rt.restart(old.id)
    clock.advance()  # the first item now waits, in the only slot
    id = step_named(rt.views, run.id, "all").actor_id
    for command, other in [(run.pause, "1 paused"), (run.abort, "1 aborted")]:
        command()
        visit(page, f"/runs/{id}")
        says(page, "#progress", f"1 succeeded (1 kept) {other}")
        page.locator("tbody a").last.press("Enter")
        says(page, "h1", "item 1 SUCCEEDED kept")
        assert "Not reached" not in page.inner_text("main")


def test_a_paused_batch_comes_to_have_none_running(rt, page, clock):
    latch = Latch()
    each = Component("each", latch.hold, work)
    run = rt.start(Task("t", RunTasks(each, items=range(9), max_running_tasks=3)))
    latch.wait_until_held(3)
    visit(page, f"/runs/{run.id}")
    click(page, "Pause")
    says(page, "h1", "PAUSED")
    says(page, ".legend", "0 of 9 3 running 6 queued")
    latch.release()
    says(page, ".legend", "0 of 9 3 paused 6 queued")


def test_resuming_a_child_that_its_parent_holds_links_to_the_parent(rt, page):
    parent = rt.start(Task("parent", Child(approval())))
    parent.pause()
    visit(page, f"/runs/{step_named(rt.views, parent.id, 'approval').actor_id}")
    says(page, "#held", f"Paused through its parent. Resume parent {parent.id}")
    click(page, "Resume")
    says(page, "#notice", f"a parent holds it. Resume that: {parent.id}")
    page.locator("#notice a").press("Enter")
    says(page, "h1", "parent PAUSED")


def test_a_restarted_child_links_to_the_parent_that_has_taken_it_up(rt, page):
    parent = rt.start(Task("parent", Child(approval())))
    parent.abort()
    child = rt.restart(step_named(rt.views, parent.id, "approval").actor_id)
    again = rt.restart(parent.id)
    visit(page, f"/runs/{again.id}")
    click(page, "approval")
    says(page, "#fact-run", child.id)
    expect(page.locator("#fact-parent dd")).to_have_text(f"parent {again.id}")
    click(page, again.id)
    says(page, "#fact-run", again.id)


def test_failures_are_counted_and_grouped_and_items_are_filtered_and_paged(rt, page):
    run = rt.start(batch(), {"numbers": [0, 1] * 20 + [None] * 12})
    run.wait()
    id = step_named(rt.views, run.id, "all").actor_id

    def expect_items(numbers):
        expect_rows(page, [f"{id}.{number}" for number in numbers])

    visit(page, f"/runs/{run.id}")
    says(page, "#errors", "27 more failed in all. All 32, by error:")
    expect(page.locator(".groups dt")).to_contain_text(["20", "12"])
    expect(page.locator(".groups dd")).to_contain_text(["invert: ZeroDiv", "invert: TypeError"])
    click(page, "27 more")
    expect_items([*range(0, 40, 2), *range(40, 52)])
    page.locator(".groups a").last.press("Enter")
    expect_items(range(40, 52))
    for control, numbers in [
        ("All items", range(50)),
        ("Next", [50, 51]),
        ("Previous", range(50)),
        ("Succeeded", range(1, 40, 2)),
    ]:
        click(page, control)
        expect_items(numbers)
    for control, number in [("3", 3), ("Next succeeded", 5), ("Previous succeeded", 3)]:
        click(page, control)
        says(page, "h1", f"item {number} SUCCEEDED")


def test_each_attempt_is_listed_with_its_error(rt, page):
    run = rt.start(Task("twice", Step(invert, retry=Retry(2, delay=90))), {"item": 0})
    run.wait()
    visit(page, f"/runs/{run.id}")
    says(page, "#task", "1 min 30 s Failed")
    page.get_by_text("2 attempts").click()
    attempts = [re.compile(f"Attempt {number} failed ZeroDivisionError") for number in (1, 2)]
    expect(page.locator("#task .failure:visible")).to_have_text(attempts)
