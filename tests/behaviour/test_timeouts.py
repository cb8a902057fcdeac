"""`timeout=` on a task, and on the nodes that hold others."""

import pytest

from taskloom import (
    Child,
    Component,
    Failed,
    Graph,
    If,
    Limit,
    Parallel,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
)
from tests.behaviour.script import actor_of, elapsed
from tests.support import statuses, step_named

HOLDERS = {
    "component": lambda node, **options: Component("part", node, **options),
    "parallel": lambda node, **options: Parallel(node, name="part", **options),
    "graph": lambda node, **options: Graph(node, name="part", **options),
    "batch": lambda node, **options: RunTasks(node, [1], name="part", **options),
    "child": lambda node, **options: Child(Task("part", node), **options),
}
each_holder = pytest.mark.parametrize("kind", HOLDERS)


@each_holder
def test_it_aborts_what_is_inside_and_fails_the_node_also_after_reopening(
    rt, script, reopen, clock, kind
):
    task = Task("job", HOLDERS[kind](WaitFor("never"), timeout=Var("most")), script.step("later"))
    run = rt.start(task, {"most": 30})
    assert ", until 2030-01-01T00:00:30" in step_named(rt.views, run.id, "part").waiting_on
    outcome = reopen(rt, task, downtime=10).get(run.id).wait()
    assert outcome.error == f"part: TimeoutError: the {kind} ran past its timeout"
    assert (elapsed(clock.now()), script.names) == (30, [])


@each_holder
def test_one_that_ends_in_time_leaves_no_timer(rt, clock, kind):
    run = rt.start(Task("job", HOLDERS[kind](Sleep(5), timeout=30), WaitFor("go")))
    clock.advance(60)
    rt.signal(run.id, "go", "on")
    assert run.result() == "on"


@each_holder
def test_a_bad_timeout_fails_the_node_before_anything_starts(rt, script, kind):
    task = Task("job", HOLDERS[kind](script.step("a"), timeout=Var("most")))
    assert "BadValue: timeout is 'soon'" in rt.start(task, {"most": "soon"}).wait().error
    assert script.names == []


@each_holder
def test_a_restart_gives_it_the_whole_time_again(rt, script, kind):
    inner = Component("inner", script.step("early"), Sleep(20), script.step("late", takes=20))
    run = rt.start(Task("job", HOLDERS[kind](inner, timeout=30)))
    assert run.wait().status == "FAILED"
    rt.restart(run.id).result()
    assert script.names == ["early", "late", "late"]


@each_holder
def test_a_fallback_for_it_stays_chosen_at_a_restart(rt, script, kind):
    inner = Component("inner", script.step("early"), Sleep(20), script.step("late", takes=20))
    task = Task(
        "job",
        HOLDERS[kind](inner, timeout=30, on_failure="ignore"),
        If(Failed("part", TimeoutError), then=[script.step("fallback")]),
        script.flaky("last"),
    )
    run = rt.start(task)
    before = run.wait().variables
    after = rt.restart(run.id).wait().variables
    assert script.names == ["early", "late", "fallback", "last", "last"]
    assert after == {**before, "last": "last", "errors": {"part": before["errors"]["part"]}}


def test_a_component_with_a_timeout_is_still_transparent(rt, script):
    inside = Step(script.failing("a"), on_failure="continue"), script.step("b")
    later = script.step("c")
    plain, timed = (
        rt.start(Task("job", *nodes, later)).wait()
        for nodes in (inside, [Component("part", *inside, timeout=5)])
    )
    assert (timed.status, timed.variables) == (plain.status, plain.variables)


def test_a_batch_keeps_the_results_that_came_in_time(rt):
    batch = RunTasks(Component("c", Sleep(Var("item")), Step(int)), [1, 99], timeout=10)
    assert rt.start(Task("job", batch)).wait().variables["errors"].keys() == {"c"}
    batch.into, batch.on_failure = "results", "ignore"
    assert rt.start(Task("other", batch)).wait().variables["results"] == [0, None]


def test_a_tasks_timeout_fails_its_run_and_aborts_its_children(rt, reopen, clock):
    task = Task("job", Child(Task("slow", Sleep(99))), Sleep(1), timeout=30)
    run = rt.start(task, delay=10)
    clock.advance(20)
    rt = reopen(rt, task)
    outcome = rt.get(run.id).wait()
    assert (outcome.status, elapsed(clock.now())) == ("FAILED", 40)
    assert outcome.error == "TimeoutError: the run ran past its timeout"
    assert statuses(rt.views, run.id) == [("slow", "ABORTED"), ("sleep", "SKIPPED")]
    assert rt.get(actor_of(rt, run.id, "slow")).status == "ABORTED"


@pytest.mark.parametrize("on_task", [False, True])
def test_the_wait_for_a_limit_is_not_counted(rt, on_task):
    options = {"limit": Limit("one", at_once=1), "timeout": 30}
    nodes = [Sleep(20)] if on_task else [Component("part", Sleep(20), **options)]
    task = Task("job", *nodes, **(options if on_task else {}))
    runs = [rt.start(task) for _ in range(3)]
    assert [run.wait().status for run in runs] == ["SUCCEEDED"] * 3


def test_a_component_whose_timeout_is_no_duration_stops_the_run(rt, script):
    part = Component("part", script.step("inside"), timeout=Var("patience"))
    outcome = rt.start(Task("job", part, script.step("after")), {"patience": "soon"}).wait()
    assert outcome.error.startswith("part: BadValue")
    assert script.names == []


def test_a_group_that_times_out_with_no_value_in_it_does_not_pass_on_the_one_before(rt):
    inner = Component("inner", If(Var("go"), []), always=[Sleep(5)])
    outer = Component("outer", inner, timeout=1, on_failure="ignore")
    run = rt.start(Task("job", Step(lambda: 7, name="before"), outer), {"go": True})
    assert run.result() is None


def test_a_group_that_ends_in_time_clears_the_error_of_its_earlier_timeout(rt):
    pauses = [5, 0]
    part = Component("part", Sleep(Var("pause")), timeout=1)
    loop = SubTask(Step(lambda: pauses.pop(0), name="pause"), part, max_loops=2)
    outcome = rt.start(Task("job", loop)).wait()
    assert (outcome.status, outcome.variables.get("errors", {})) == ("SUCCEEDED", {})
