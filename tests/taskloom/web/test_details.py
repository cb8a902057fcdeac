import re
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from taskloom import (
    Child,
    Component,
    If,
    Limit,
    Parallel,
    Polling,
    Principal,
    RunTasks,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
    current,
)
from taskloom.events.instants import local_time
from tests.support import Latch, step_named
from tests.taskloom.web.support import (
    approval,
    batch,
    invert,
    next_page,
    nodes_of,
    poller,
    rows_of,
    text_of,
    work,
)


def step(name):
    return Step(work, name=name)


def test_a_run_is_drawn_with_its_skipped_and_unreached_nodes(rt, web, clock):
    choice = If(Var("go"), then=[step("yes")], otherwise=[Component("c", step("no"))], name="if")
    both = Parallel([step("left")], [WaitFor("answer")], name="both")
    loop = SubTask(step("again"), times=2, name="loop")
    run = rt.start(Task("tour", choice, both, loop), {"go": True})
    clock.advance()
    page = web.get(f"/runs/{run.id}")
    assert dict(nodes_of(page)) == {
        **dict.fromkeys(["if", "yes", "left"], "SUCCEEDED"),
        **dict.fromkeys(["c", "no"], "SKIPPED"),
        **dict.fromkeys(["both", "answer"], "RUNNING"),
        **dict.fromkeys(["loop", "again"], "unreached"),
    }
    assert text_of(page, "waiting") == "Waiting on the signal 'answer'"
    assert "go True yes 'done'" in text_of(page, "variables")


def test_a_failed_batch_shows_its_counts_and_the_tracebacks_of_its_items(rt, web):
    run = rt.start(batch(), {"numbers": [1, 0, 2]})
    run.wait()
    page = web.get(f"/runs/{run.id}")
    assert "3 of 3 2 succeeded 1 failed" in text_of(page, "task")
    assert "all, item 1 ZeroDivisionError" in text_of(page, "errors")
    assert "return 1 / item" in text_of(page, "errors")
    assert "#2 invert SUCCEEDED" in text_of(page, "timeline")


def test_a_batch_pages_its_items_and_filters_the_failed(rt, web):
    run = rt.start(batch(), {"numbers": [*range(-55, 5)]})
    run.wait()
    id = step_named(rt.views, run.id, "all").actor_id
    first = web.get(f"/runs/{id}")
    assert rows_of(first) + rows_of(web.get(next_page(first))) == [f"{id}.{n}" for n in range(60)]
    assert rows_of(web.get(f"/runs/{id}?failed=1")) == [f"{id}.55"]
    assert text_of(web.get(f"/runs/{id}.0"), "item").startswith("Item -55 Value -0.018")


def test_a_loop_inside_a_branch_of_an_item_has_its_own_pages(rt, web):
    loop = SubTask(step("inner"), times=2, name="loop")
    template = Component("each", If(Var("item"), then=[step("other")], otherwise=[loop]))
    run = rt.start(Task("deep", RunTasks(template, items=[0, 1], name="all")))
    run.wait()
    item = f"{step_named(rt.views, run.id, 'all').actor_id}.0"
    id = step_named(rt.views, item, "loop").actor_id
    assert rows_of(web.get(f"/runs/{id}")) == ["2.0", "1.0"]
    assert nodes_of(web.get(f"/runs/{id}.2")) == [("inner", "SUCCEEDED")]


def test_a_round_and_its_child_link_to_each_other_until_they_are_pruned(rt, web, clock):
    run = rt.start(poller())
    clock.advance(150)
    round = f"{rt.views.polling_history()[0].id}.1"
    child = rt.views.steps(round)[0].actor_id
    assert f'href="/runs/{child}"' in web.get(f"/runs/{round}").text
    assert f'href="/runs/{round}"' in web.get(f"/runs/{child}").text
    rt.prune(timedelta(seconds=60))
    assert web.get(f"/runs/{round}").status_code == 404
    assert "Latest: round 3" in text_of(web.get(f"/runs/{run.id}?at={10**9}"), "task")


def test_a_delayed_child_shows_its_own_status(rt, web):
    run = rt.start(Task("parent", Child(Task("later", work), delay=3600)))
    child = run.result()
    assert f"Delayed run {child} SCHEDULED" in text_of(web.get(f"/runs/{run.id}"), "task")
    assert ("work", "unreached") in nodes_of(web.get(f"/runs/{child}"))


def test_a_delayed_child_is_drawn_on_the_plan_that_it_had_at_each_event(rt, web, clock):
    child = rt.start(Task("parent", Child(Task("later", step("old")), delay=3600))).result()
    rt.start(Task("later", SubTask(step("new"), times=1, name="loop")))  # the newer plan
    clock.advance(3600)
    created, began, *_ = rt.events(run_id=child)
    assert began.data["plan"] != created.data["plan"]
    page, loop = f"/runs/{child}", step_named(rt.views, child, "loop").actor_id
    assert nodes_of(web.get(page)) == [("loop", "SUCCEEDED"), ("new", "SUCCEEDED")]
    assert nodes_of(web.get(f"/runs/{loop}.1")) == [("new", "SUCCEEDED")]
    newer = [("loop", "unreached"), ("new", "unreached")]
    assert nodes_of(web.get(f"{page}?at={began.seq}")) == newer
    assert nodes_of(web.get(f"{page}?at={created.seq}")) == [("old", "unreached")]
    rt.prune(timedelta(seconds=60))  # which drops the older plan
    assert nodes_of(web.get(f"{page}?at={created.seq}")) == newer


def test_an_aborted_batch_has_no_running_items(rt, web):
    latch = Latch()
    run = rt.start(Task("t", RunTasks(latch.hold, items=range(9), max_running_tasks=2)))
    latch.wait_until_held(2)
    assert "0 of 9 2 running 7 queued" in text_of(web.get(f"/runs/{run.id}"), "task")
    run.abort()
    latch.release()
    assert "2 of 9 2 aborted 7 skipped" in text_of(web.get(f"/runs/{run.id}"), "task")


def test_a_long_task_is_drawn_a_page_at_a_time(rt, web):
    run = rt.start(Task("long", *(step(f"step {number}") for number in range(102))))
    run.wait()
    assert len(nodes_of(web.get(f"/runs/{run.id}"))) == 100
    later = nodes_of(web.get(f"/runs/{run.id}?node=100"))
    assert later == [("step 100", "SUCCEEDED"), ("step 101", "SUCCEEDED")]


def test_large_variables_are_read_only_on_request_and_then_cut_short(rt, web):
    run = rt.start(approval(), {"blob": "x" * 2_000_000, "huge": 10**5000, "odd": "\udcff"})
    assert "Show the variables" in text_of(web.get(f"/runs/{run.id}"), "variables")
    page = web.get(f"/runs/{run.id}?variables=1")
    assert "2.0 MB" in text_of(page, "variables") and len(page.text) < 40_000


def test_markup_in_users_text_is_shown_and_not_obeyed(rt, web, clock):
    markup = "\"'><blink>x</blink>"

    def fail(item):
        current().log.info(item, **{item: item})
        raise ValueError(item)

    nodes = RunTasks(Step(fail, name=markup), items=[markup], name="all", on_failure="continue")
    task = Task(markup, nodes, WaitFor(markup + "!"), release=markup, limit=Limit(markup, 1))
    run = rt.start(
        task, {markup: markup}, key=markup, principal=Principal(markup), labels={"a": markup}
    )
    clock.advance()
    id = step_named(rt.views, run.id, "all").actor_id
    pages = ["/", "/summary", f"/runs/{run.id}", f"/runs/{run.id}?at=99", f"/runs/{id}"]
    pages += ["/tasks", f"/tasks?name={markup}", "/limits", f"/runs/{run.id}/logs", f"/runs/{id}.0"]
    for page in [
        *pages,
        f"/polling?task={markup}",
        f"/find?q={markup[:-1]}",
        f"/?label=a={markup}",
    ]:
        text = web.get(page).text
        assert "<blink" not in text and "&lt;blink&gt;" in text, page


def test_a_wrong_id_or_position_is_named(rt, web):
    run = rt.start(batch(), {"numbers": [1]})
    run.wait()
    id = step_named(rt.views, run.id, "all").actor_id
    for wrong in ("nothing", f"{run.id}.0", f"{id}.1", f"{id}.x", f"{id}.{'9' * 30}"):
        response = web.get(f"/runs/{wrong}")
        assert response.status_code == 404 and wrong.partition(".")[0] in response.text
    assert "at is" in web.get(f"/runs/{run.id}?at=-1").text


@pytest.mark.damages_log
def test_a_run_with_a_damaged_event_still_has_a_page(rt, web, db):
    run = rt.start(approval())
    rt.close()
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE events SET data = '{' WHERE type = 'node_started'")
    assert "cannot be decoded" in text_of(web.get(f"/runs/{run.id}"), "variables")
    assert "BLOCKED" in text_of(web.get(f"/runs/{run.id}?at=99"))


def test_logs_can_be_read_for_one_step(rt, web):
    def speak():
        current().log.warning("hello", to=current().step)

    run = rt.start(Task("t", Step(speak, name="one"), Step(speak, name="two"), work))
    run.wait()
    page = web.get(f"/runs/{run.id}")
    assert re.findall('aria-label="Logs of (\\w+)"', page.text) == ["one", "two"]
    said = text_of(web.get(f"/runs/{run.id}/logs?step=two"), "logs")
    assert said.endswith("warning two hello to=two") and "one" not in said


def test_the_nodes_inside_one_that_was_kept_whole_do_not_read_as_unreached(rt, web):
    race = Parallel(step("quick"), WaitFor("slow"), first=1, name="race")
    old = rt.start(Task("t", race, invert), {"item": 0})
    old.wait()
    run = rt.restart(old.id)
    run.wait()
    drawn = dict(nodes_of(web.get(f"/runs/{run.id}")))
    assert drawn == {"race": "SUCCEEDED", "quick": "kept", "slow": "kept", "invert": "FAILED"}


def test_no_page_says_only_that_something_was_aborted(rt, web, clock):
    waits = Child(approval())
    nodes = RunTasks(waits, items=[1, 2], name="all"), SubTask(waits, max_loops=2, name="loop")
    run = rt.start(Task("t", Parallel(*nodes)))
    watching = rt.start(Task("watch", Polling(waits, every=60)))
    for child in rt.views.execution_history(task="approval")[::-1][:3]:
        rt.abort(child.id)
    for ends in (False, True):
        clock.advance()
        assert not ends or (run.abort() and watching.abort())
        seen, found = set(), {"/", "/summary", "/polling", "/tasks", "/health"}
        while address := min(found - seen, default=None):
            seen.add(address)
            text = web.get(address).text
            assert "Aborted: it was aborted" not in text, address
            found.update(re.findall(r'href="(/runs/[\w.]+)["?]', text))
        assert len(seen) > 12


def test_a_pollers_pages_label_the_last_rounds_error_and_give_the_next_round(rt, web, clock):
    divisors = iter([0, 1])
    run = rt.start(poller(lambda: 1 / next(divisors)))
    clock.advance()
    loop = rt.views.poller(run.id)
    due = local_time(loop.next_round_at)
    for id in (run.id, loop.id):
        page = web.get(f"/runs/{id}")
        assert text_of(page, "last-round").startswith("The last round failed: check > look: Zero")
        assert text_of(page, "waiting").endswith(f"the next round is at {due}")
        assert text_of(page, "fact-next-round") == f"Next round {due}"
    clock.advance(60)
    assert not any("last-round" in web.get(f"/runs/{id}").text for id in (run.id, loop.id))
