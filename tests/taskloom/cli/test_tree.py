from textwrap import dedent

import pytest

from taskloom import (
    Child,
    Component,
    If,
    Parallel,
    Polling,
    Retry,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
    current,
)
from tests.support import Latch
from tests.taskloom.cli.streams import table


def invert(number):
    return 1 / number


nap = Task("nap", Sleep(90))


def test_show_draws_nodes_passes_items_and_children(cli, rt):
    task = Task(
        "all",
        If(Var("yes"), then=[Component("part", Sleep(1))], otherwise=[Sleep(2)]),
        Parallel(Child(nap), SubTask(Sleep(1), times=2)),
        RunTasks(Step(invert, retry=Retry(2, delay=5)), items=[1, 0]),
        WaitFor("never"),
    )
    run = rt.start(task, {"yes": True})
    run.wait()
    child, loop, batch = (step.actor_id for step in rt.views.steps(run.id) if step.actor_id)
    heading, _, error, *nodes = cli("show", run.id).stdout.splitlines()
    assert heading == f"all  FAILED  1m36s  {run.id}"
    assert "1 of 2 items failed" in error
    assert (
        nodes
        == dedent(f"""\
        ├── yes  if  SUCCEEDED  1.0s  chose then
        │   ├── part  component  SUCCEEDED  1.0s
        │   │   └── sleep  SUCCEEDED  1.0s
        │   └── sleep  SKIPPED
        ├── parallel  SUCCEEDED  1m30s
        │   ├── nap  child  SUCCEEDED  1m30s  {child}
        │   │   └── sleep  SUCCEEDED  1m30s
        │   └── subtask  SUCCEEDED  2.0s  exit: passed  2 passes  {loop}
        │       ├── pass 1
        │       │   └── sleep  SUCCEEDED  1.0s
        │       └── pass 2
        │           └── sleep  SUCCEEDED  1.0s
        ├── invert  run_tasks  FAILED  5.0s  2 items: 1 succeeded, 1 failed  {batch}
        │   ├── item 0  SUCCEEDED  1
        │   └── item 1  FAILED  0
        │       └── invert  FAILED  5.0s  2 attempts
        │             attempt 1 failed: ZeroDivisionError: division by zero
        │             attempt 2 failed: ZeroDivisionError: division by zero
        └── never  wait_for  SKIPPED""").splitlines()
    )


def test_a_large_batch_shows_its_counts_and_first_failures(cli, cli_json, rt):
    run = rt.start(Task("t", RunTasks(invert, items=[number % 10 for number in range(200)])))
    run.wait()
    text = cli("show", run.id, "--limit=3").stdout
    assert "200 items: 180 succeeded, 20 failed" in text and "197 more not shown" in text
    (batch,) = cli_json("show", run.id, "--limit=3")["children"]
    assert [item["row"]["index"] for item in batch["children"]] == [0, 10, 20]


def test_every_item_of_a_batch_is_counted_while_it_runs_and_after_an_abort(cli, rt):
    latch = Latch()
    run = rt.start(Task("t", RunTasks(latch.hold, items=range(9), max_running_tasks=2)))
    latch.wait_until_held(2)
    assert "9 items: 2 running, 7 queued" in cli("show", run.id).stdout
    run.abort()
    latch.release()
    assert "9 items: 2 aborted, 7 skipped" in cli("show", run.id).stdout


def test_a_poller_shows_its_last_rounds_and_what_it_waits_on(cli, clock, rt):
    run = rt.start(Task("t", Polling(Child(nap), every=100)))
    clock.advance(995)
    text = cli("show", run.id, "--limit=2").stdout
    assert "8 more not shown" in text and "round 9" in text and "round 10" in text
    assert "waiting on: a timer: the next round" in text


def test_a_delayed_child_is_named_but_not_followed(cli, clock, rt):
    run = rt.start(Task("again", Child("again", delay=3600)))
    clock.advance(3 * 3600)
    assert cli("show", run.id).stdout.count("child") == 1


def test_a_delayed_child_is_drawn_on_the_newer_plan_that_it_began_on(cli, clock, rt):
    child = rt.start(Task("parent", Child(nap, delay=3600))).result()
    rt.start(Task("nap", SubTask(Sleep(1, name="newer"), times=1)))  # the newer plan
    clock.advance(3601)
    for command in ("show", "replay"):
        assert "newer  sleep  SUCCEEDED  1.0s" in cli(command, child).stdout


@pytest.mark.parametrize("part", ["9", "x", ""])
def test_show_takes_an_items_id_and_gives_tracebacks_when_asked(cli, refused, rt, part):
    run = rt.start(Task("t", RunTasks(invert, items=[0, 1])))
    run.wait()
    batch = rt.views.steps(run.id)[0].actor_id
    assert "return 1 / number" not in cli("show", f"{batch}.0").stdout
    assert "return 1 / number" in cli("show", f"{batch}.0", "--tracebacks").stdout
    assert f"{batch}.{part}" in refused("show", f"{batch}.{part}")


def test_failures_that_are_left_out_are_counted_and_grouped_by_error(cli, rt):
    run = rt.start(Task("t", RunTasks(invert, items=[0] * 30 + ["a", 1, "b"])))
    run.wait()
    batch = rt.views.steps(run.id)[0].actor_id
    link, most, rest = (line.strip() for line in cli("show", run.id).stdout.splitlines()[-3:])
    assert link == f"27 more failed: taskloom items {batch} --failed"
    assert most == "30 with invert: ZeroDivisionError: division by zero"
    count, error = rest.split(" with ", 1)
    found = table(cli("items", batch, "--error", error))
    assert count == "2" and [row["ITEM"] for row in found] == ['"a"', '"b"']


def test_a_paused_batch_has_none_running(cli, clock, rt):
    run = rt.start(Task("t", RunTasks(Child(nap), items=range(9), max_running_tasks=3)))
    run.pause()
    clock.advance(1)
    assert "9 items: 3 paused, 6 queued" in cli("show", run.id).stdout
    assert len(table(cli("items", run.id, "--status=paused"))) == 3


def test_kept_items_are_marked_and_counted_from_the_start(cli, clock, rt):
    template = Component("each", Sleep(1), Step(invert, inputs={"number": Var("item")}))
    old = rt.start(Task("t", RunTasks(template, items=[0, 1, 2], max_running_tasks=1)))
    old.wait()
    new = rt.restart(old.id)
    batch = rt.views.steps(new.id)[0].actor_id
    for steer in (new.pause, new.abort):
        steer()
        assert "3 items: 2 succeeded (2 kept)" in cli("show", new.id).stdout
        assert "SUCCEEDED  2  kept from before" in cli("show", f"{batch}.2").stdout
        assert [row["KEPT"] for row in table(cli("items", batch))] == ["", "yes", "yes"]


def test_a_child_names_each_parent_that_uses_it(cli, rt):
    child = Child(Task("child", WaitFor("go")), key="shared")
    parents = [rt.start(Task(name, child)).id for name in "ab"]
    assert f"part of {parents[0]} and {parents[1]}" in cli("show", "shared").stdout


def test_a_restarted_child_names_the_restarted_parent(cli, rt):
    parent = rt.start(Task("parent", Child(Task("child", WaitFor("go")))))
    child = rt.views.steps(parent.id)[0].actor_id
    rt.abort(child)
    new_child, new_parent = rt.restart(child), rt.restart(parent.id)
    assert new_parent.id in cli("show", new_child.id).stdout


def test_a_waiting_loop_gives_its_pass_and_the_cause(cli, clock, rt):
    run = rt.start(Task("t", SubTask(invert, max_loops=60, delay=10)), {"number": 0})
    clock.advance(65)
    assert "pass 7 of 60 failed (invert: ZeroDivisionError" in cli("show", run.id).stdout


def test_every_attempt_is_listed_and_an_abort_says_where_it_came_from(cli, clock, rt):
    work = Step(lambda: 1 / (current().attempt - 1), name="work", retry=Retry(2, delay=1))
    run = rt.start(Task("t", work, WaitFor("go")))
    clock.advance(2)
    run.abort()
    text = cli("show", run.id).stdout
    assert "attempt 1 failed" in text and "attempt 2 succeeded" in text
    assert "Aborted: by a command, at wait_for 'go'" in text and "it was aborted" not in text
