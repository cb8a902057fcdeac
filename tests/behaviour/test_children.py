"""Child: in place and delayed, in hierarchies, under keys, and with inherited permissions."""

from datetime import timedelta

import pytest

from taskloom import (
    Child,
    Component,
    If,
    Polling,
    Principal,
    RunTasks,
    Sleep,
    Step,
    Task,
    Var,
    WaitFor,
    current,
)
from tests.behaviour.script import HOUR, MINUTE, actor_of, elapsed
from tests.support import statuses


def test_a_child_with_no_delay_runs_in_place_and_its_value_is_the_nodes(rt, script):
    child = Task("child", script.step("inner", 7, takes=5))
    task = Task("parent", script.step("before"), Child(child, into="got"), script.step("after"))
    assert rt.start(task).wait().variables == {"before": "before", "got": 7, "after": "after"}
    assert [call[:2] for call in script.calls] == [("before", 0), ("inner", 0), ("after", 5)]


def test_each_child_is_a_run_with_its_own_id_and_history_entry(rt):
    child = Task("child", Step(lambda: current().run_id, name="own_id"))
    run = rt.start(Task("parent", Child(child, into="a"), Child(child, into="b")))
    ids = list(run.wait().variables.values())
    assert [step.actor_id for step in rt.views.steps(run.id)] == ids
    assert [(row.id, row.task, row.parent_id) for row in rt.views.execution_history()] == [
        (run.id, "parent", None),
        (ids[0], "child", run.id),
        (ids[1], "child", run.id),
    ]
    assert statuses(rt.views, ids[0]) == [("own_id", "SUCCEEDED")]


def test_a_child_sees_only_what_inputs_passes(rt):
    child = Task("child", Step(lambda given, hidden="unseen": [given, hidden], name="look"))
    task = Task("parent", Child(child, inputs={"given": Var("order.id")}))
    outcome = rt.start(task, {"order": {"id": 4}, "hidden": "seen"}).wait()
    assert outcome.value == [4, "unseen"]
    assert "look" not in outcome.variables


@pytest.mark.parametrize(("on_failure", "later"), [("stop", "SKIPPED"), ("continue", "SUCCEEDED")])
def test_the_nodes_after_a_failed_child_run_only_on_continue(rt, script, on_failure, later):
    child = Child(Task("child", script.failing("inner")), on_failure=on_failure)
    run = rt.start(Task("parent", child, script.step("after")))
    assert run.wait().error == "child > inner: ValueError: inner broke"
    assert statuses(rt.views, run.id) == [("child", "FAILED"), ("after", later)]


def test_registering_a_task_registers_its_descendants_for_use_by_name(open_runtime, script):
    leaf = Task("leaf", script.step("work"))
    rt = open_runtime(Task("root", Child(Task("middle", Child(leaf)))))
    assert rt.start("leaf").result() == "work"
    assert rt.start(Task("other", Child("middle"))).result() == "work"


def test_children_nest_hundreds_deep(rt, script):
    task = Task("level 0", script.step("bottom"))
    for level in range(1, 300):
        task = Task(f"level {level}", Child(task))
    assert rt.start(task).result() == "bottom"


def test_waiting_parents_hold_no_worker(open_runtime, script):
    rt = open_runtime(workers=1)
    child = Task("child", script.step("b"), Child(Task("grandchild", script.step("c"))))
    parent = Task("parent", script.step("a"), Child(child))
    runs = [rt.start(parent) for _ in range(4)]
    assert [run.result() for run in runs] == ["c"] * 4


@pytest.mark.parametrize(
    ("ordinal", "workers", "minutes"),
    [(3, 2, 15), (1, 2, 5), (1, 1, 10)],
    ids=["after the step", "before the step", "before the step that holds the only worker"],
)
def test_a_five_minute_delay_beside_a_ten_minute_step(
    open_runtime, script, clock, ordinal, workers, minutes
):
    step = Step(script.step("long", takes=10 * MINUTE), ordinal=2)
    child = Child(Task("child", script.step("work")), delay=5 * MINUTE, ordinal=ordinal)
    open_runtime(workers=workers).start(Task("parent", step, child))
    clock.advance(HOUR)
    assert (script.times("long"), script.times("work")) == ([0], [minutes * MINUTE])


def test_a_delayed_child_gives_its_id_outlives_its_parent_and_cannot_fail_it(rt, script, clock):
    child = Task("child", script.failing("work"))
    parent = rt.start(Task("parent", Child(child, delay=timedelta(hours=12))))
    scheduled = rt.get(parent.result())
    assert (scheduled.status, elapsed(clock.now())) == ("SCHEDULED", 0)
    assert scheduled.wait().status == "FAILED"
    assert (script.times("work"), parent.status) == ([12 * HOUR], "SUCCEEDED")


def test_a_delayed_child_outlives_its_parents_abort(rt, script, clock):
    child = Task("child", script.step("work"))
    parent = rt.start(Task("parent", Child(child, delay=Var("wait")), WaitFor("x")), {"wait": 9})
    assert parent.abort()
    clock.advance(MINUTE)
    assert script.times("work") == [9]


def test_a_delayed_child_runs_once_and_on_time_through_three_reopenings(rt, script, clock, reopen):
    parent = Task("parent", Child(Task("child", script.step("work")), delay=12 * HOUR))
    rt.start(parent)
    for _ in range(3):
        clock.advance(2 * HOUR)
        rt = reopen(rt, parent, downtime=HOUR)
    clock.advance(48 * HOUR)
    assert script.times("work") == [12 * HOUR]
    assert len(rt.views.execution_history(task="child")) == 1


def test_a_step_that_takes_a_month_is_not_taken_over(rt, script):
    assert rt.start(Task("job", script.step("long", takes=720 * HOUR))).result() == "long"
    assert script.times("long") == [0]


def test_a_task_runs_itself_every_hour(rt, script, clock):
    rt.start(Task("hourly", script.step("work"), Child("hourly", delay=HOUR)))
    clock.advance(3 * HOUR)
    assert script.times("work") == [0, HOUR, 2 * HOUR, 3 * HOUR]


def test_the_one_hour_rule_also_holds_for_a_delay_from_a_variable(rt):
    run = rt.start(Task("again", Child("again", delay=Var("wait"))), {"wait": HOUR - 1})
    assert "'again' runs itself, so the delays must add up to an hour" in run.wait().error
    assert len(rt.views.execution_history()) == 1


@pytest.mark.parametrize(
    "nodes",
    [[Sleep(HOUR), Child("child")], [Child("child", delay=HOUR)]],
    ids=["in place", "delayed"],
)
def test_a_child_uses_the_newest_definition_registered_when_it_starts(
    open_runtime, script, clock, reopen, nodes
):
    parent, work = Task("parent", *nodes), script.step("work")
    rt = open_runtime(parent, Task("child", work))
    rt.start(parent)
    reopen(rt, parent, Task("child", work, script.step("added")))
    clock.advance(HOUR)
    assert script.names == ["work", "added"]


def test_a_child_that_has_moved_to_another_release_fails_its_node(open_runtime, script):
    rt = open_runtime(Task("child", script.step("old")))
    run = rt.start(Task("parent", Sleep(5), Child("child")))
    rt.start(Task("child", release="v2"))
    assert "'child' is of release 'v2', not 'default'" in run.wait().error


def test_parents_that_give_one_key_share_one_child(rt, script):
    child = Task("child", script.step("work", takes=10))
    parent = Task("parent", Child(child, key=Var("id")))
    together = [rt.start(parent, {"id": id}) for id in ("a", "a", "b")]
    assert [run.result() for run in together] == ["work"] * 3
    assert rt.start(parent, {"id": "a"}).result() == "work"
    assert script.times("work") == [0, 0]
    assert rt.get(task="child", key="a").id == actor_of(rt, together[1].id, "child")


def test_a_keyed_child_that_has_failed_fails_each_parent_without_running_again(rt, script):
    parent = Task("parent", Child(Task("child", script.failing("work")), key="k"))
    assert ["work broke" in rt.start(parent).wait().error for _ in range(2)] == [True, True]
    assert script.names == ["work"]


def test_a_delayed_child_is_scheduled_once_for_each_key(rt, script, clock):
    parent = Task("parent", Child(Task("remind", script.step("work")), delay=10, key="k"))
    first = rt.start(parent).result()
    clock.advance(5)
    assert rt.start(parent).result() == first
    clock.advance(MINUTE)
    assert script.times("work") == [10]


def test_a_keyed_child_with_other_inputs_fails_its_node(rt):
    parent = Task("parent", Child(Task("child"), key="k", inputs={"n": Var("n")}))
    rt.start(parent, {"n": 1}).result()
    assert "KeyConflict: key 'k' of task 'child'" in rt.start(parent, {"n": 2}).wait().error


def test_a_poller_handles_each_key_once_however_often_it_sees_it(rt, script, clock):
    handle = Child(Task("handle", script.step("work")), key=Var("item"))
    scan = Task("scan", script.step("seen", [1], [1, 2], [2, 3]), RunTasks(handle, Var("seen")))
    rt.start(Task("watch", Polling(Child(scan), every=10)))
    clock.advance(50)
    assert script.times("work") == [0, 10, 20]


def test_every_descendant_runs_as_the_roots_principal(rt, clock, reopen):
    seen = []
    look = Step(lambda: seen.append(current().principal), name="look", requires=["read"])
    leaf = Task("leaf", look)
    root = Task(
        "root",
        Child(Task("middle", Child(leaf))),
        Child(leaf, delay=5),
        RunTasks(Component("item", look, Child(leaf)), [1]),
        Polling(Child(leaf), every=HOUR),
    )
    principal = Principal("ops", ["read"])
    rt.start(root, principal=principal)
    rt = reopen(rt, root)
    clock.advance(5)
    assert seen == [principal] * 5
    assert {row.principal for row in rt.views.execution_history()} == {"ops"}


@pytest.mark.parametrize(
    ("principal", "reason"),
    [
        (Principal("ops", ["read"]), "requires 'write', and principal 'ops' lacks it"),
        (None, "requires 'read', 'write', and the run has no principal"),
    ],
)
def test_a_step_whose_permission_is_lacking_fails_without_being_called(
    rt, script, principal, reason
):
    child = Task("child", Step(script.step("erase"), requires=["read", "write"]))
    assert reason in rt.start(Task("parent", Child(child)), principal=principal).wait().error
    assert script.calls == []


def test_a_flat_task_runs_its_children(rt, script):
    child = Task("child", script.step("work"))
    task = Task("flat", Child(child), If(Var("again"), then=[Child(child)]), flat=True)
    assert rt.start(task, {"again": True}).wait().status == "SUCCEEDED"
    assert script.names == ["work", "work"]
