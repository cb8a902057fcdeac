"""`RunTasks(tolerate=, failures_into=)`."""

import pytest

from taskloom import RunTasks, Sleep, Step, Task, Var
from tests.behaviour.script import actor_of, item_statuses


def invert(number):
    return 1 / number


def test_failures_within_the_tolerance_are_listed_and_the_batch_succeeds(rt, reopen):
    batch = RunTasks(invert, [1, 0, 2, "x"], tolerate=2, into="results", failures_into="bad")
    task = Task("job", batch, Sleep(5))
    run = rt.start(task)
    variables = reopen(rt, task).get(run.id).wait().variables
    assert variables.keys() == {"results", "bad"}
    assert variables["results"] == [1, None, 0.5, None]
    assert [(each["index"], each["item"]) for each in variables["bad"]] == [(1, 0), (3, "x")]
    assert variables["bad"][0]["error"] == "invert: ZeroDivisionError: division by zero"


def test_the_failure_that_passes_it_stops_the_batch_at_once(rt):
    batch = RunTasks(invert, [0, 1, 0, 1], 1, tolerate=1, failures_into="bad")
    run = rt.start(Task("job", batch))
    assert "2 of 4 items failed" in run.wait().error
    assert [each["index"] for each in run.wait().variables["bad"]] == [0, 2]
    statuses = item_statuses(rt, actor_of(rt, run.id, "invert"))
    assert statuses == ["FAILED", "SUCCEEDED", "FAILED", "SKIPPED"]


@pytest.mark.parametrize(
    ("share", "failures", "status"),
    [(0.29, 29, "SUCCEEDED"), (0.29, 30, "FAILED"), (0.009, 1, "FAILED"), (0, 0, "SUCCEEDED")],
)
def test_a_share_is_of_all_the_items_and_is_exact(rt, share, failures, status):
    task = Task("job", RunTasks(invert, [0] * failures + [1] * (100 - failures), tolerate=Var("s")))
    assert rt.start(task, {"s": share}).wait().status == status


def test_a_later_node_can_try_the_failed_items_again(rt, script):
    send = script.step("send", "ok", ValueError(), "ok")
    first = RunTasks(send, ["a", "b", "c"], 1, failures_into="bad", on_failure="ignore")
    second = RunTasks(Step(lambda item: item.upper(), name="again"), Var("bad"))
    assert rt.start(Task("job", first, second)).result() == ["B"]


def test_a_restart_keeps_a_batch_that_succeeded_with_its_failures(rt, script):
    batch = RunTasks(script.flaky("send"), [1, 2], 1, tolerate=1, failures_into="bad")
    run = rt.start(Task("job", batch, script.flaky("last")))
    assert run.wait().variables["bad"] == rt.restart(run.id).wait().variables["bad"] != []
    assert script.names.count("send") == 2


def test_a_restart_of_a_stopped_batch_counts_afresh(rt, script):
    send = script.step("send", ValueError(), ValueError(), ValueError(), "ok")
    run = rt.start(Task("job", RunTasks(send, [1, 2, 3], 1, tolerate=1)))
    assert run.wait().status == "FAILED"
    assert rt.restart(run.id).result() == [None, "ok", "ok"]


def test_the_list_of_failures_is_set_though_the_batch_is_refused(rt):
    batch = RunTasks(invert, Var("rows"), failures_into="bad", on_failure="ignore")
    assert rt.start(Task("job", batch), {"rows": 5}).wait().variables["bad"] == []
