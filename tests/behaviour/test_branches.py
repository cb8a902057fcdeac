"""If, Component and Parallel."""

import pytest

from taskloom import Component, If, Parallel, Sleep, Step, Task, Var, WaitFor
from tests.behaviour.script import elapsed
from tests.support import statuses, step_named


def is_large(size):
    return size > 10


@pytest.mark.parametrize(("size", "taken"), [(11, "big"), (0, "small")])
@pytest.mark.parametrize("condition", [is_large, Var("size")])
def test_if_runs_one_branch_and_records_the_choice(rt, script, condition, size, taken):
    branch = If(condition, then=[script.step("big")], otherwise=[script.step("small")], name="if")
    run = rt.start(Task("job", branch), {"size": size})
    assert run.result() == taken
    assert script.names == [taken]
    assert step_named(rt.views, run.id, "if").choice is (taken == "big")
    assert ({"big": "small", "small": "big"}[taken], "SKIPPED") in statuses(rt.views, run.id)


def test_a_recorded_choice_is_not_made_again_after_reopening(rt, script, reopen):
    branch = If(script.step("coin", True, False), then=[Sleep(5), script.step("heads")])
    task = Task("job", branch)
    run = rt.start(task)
    assert reopen(rt, task).get(run.id).result() == "heads"
    assert script.names == ["coin", "heads"]


def test_an_if_in_which_nothing_runs_leaves_the_value_of_the_node_before(rt, script):
    task = Task("job", script.step("before"), If(Var("go"), then=[script.step("never")]))
    assert rt.start(task, {"go": False}).result() == "before"


def test_a_condition_that_raises_fails_the_if_and_takes_neither_branch(rt, script):
    branch = If(script.failing("ask"), then=[script.step("yes")], otherwise=[script.step("no")])
    outcome = rt.start(Task("job", branch, script.step("later"))).wait()
    assert outcome.error == "ask: ValueError: ask broke"
    assert script.names == ["ask"]


def test_a_condition_may_return_what_cannot_be_stored(rt, script):
    task = Task("job", If(script.step("found", object()), then=[script.step("yes")]))
    assert rt.start(task).result() == "yes"


@pytest.mark.parametrize("on_failure", ["stop", "continue", "ignore"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda *nodes: If(Var("go"), then=nodes),
        lambda *nodes: Component("outer", Component("inner", *nodes)),
    ],
    ids=["if", "component"],
)
def test_nodes_in_an_if_or_component_behave_as_if_written_in_its_place(
    rt, script, wrap, on_failure
):
    inside = Step(script.failing("a"), on_failure=on_failure), script.step("b")
    later = script.step("c")
    plain, wrapped = (
        rt.start(Task("job", *nodes, later), {"go": True}).wait()
        for nodes in (inside, [wrap(*inside)])
    )
    assert (wrapped.status, wrapped.value) == (plain.status, plain.value)
    assert wrapped.variables == plain.variables


def test_on_failure_on_a_component_covers_all_of_it(rt, script):
    optional = Component("optional", script.failing("a"), script.step("b"), on_failure="ignore")
    outcome = rt.start(Task("job", optional, script.step("c"))).wait()
    assert (outcome.status, script.names) == ("SUCCEEDED", ["a", "c"])
    assert "optional" in outcome.variables["errors"]


def test_the_value_of_a_component_is_that_of_its_last_node(rt, script):
    task = Task("job", Component("both", script.step("a"), script.step("b"), into="result"))
    assert rt.start(task).wait().variables == {"a": "a", "b": "b", "result": "b"}


def test_a_component_serves_many_times_in_many_tasks_each_use_with_its_own_history(rt, script):
    login = Component("login", script.step("sign_in", "ok", "ok", ValueError()))
    rt.start(Task("first", login)).result()
    second = rt.start(Task("second", login, login))
    second.wait()
    assert statuses(rt.views, second.id) == [
        ("login", "SUCCEEDED"),
        ("sign_in", "SUCCEEDED"),
        ("login", "FAILED"),
        ("sign_in", "FAILED"),
    ]


def test_parallel_runs_its_branches_side_by_side_and_ends_when_all_have(rt, script):
    branches = script.step("slow", takes=30), [script.step("a", takes=10), script.step("b")]
    task = Task("job", Parallel(*branches, into="both"), script.step("after"))
    variables = rt.start(task).wait().variables
    assert {call.name: call.at for call in script.calls} == {
        "slow": 0,
        "a": 0,
        "b": 10,
        "after": 30,
    }
    assert variables == {
        "slow": "slow",
        "a": "a",
        "b": "b",
        "both": ["slow", "b"],
        "after": "after",
    }


def test_a_branch_does_not_see_what_another_writes_until_the_end(rt):
    def read(shared):
        return shared

    write = Step(lambda: "new", name="shared")
    task = Task("job", Parallel(write, [Sleep(5), Step(read, into="during")]), read)
    variables = rt.start(task, {"shared": "old"}).wait().variables
    assert (variables["during"], variables["read"]) == ("old", "new")


def test_a_failed_branch_lets_the_others_finish_and_then_fails_the_parallel(rt, script, clock):
    branches = [script.failing("a"), script.step("skipped")], script.failing("b"), Sleep(60)
    outcome = rt.start(Task("job", Parallel(*branches), script.step("after"))).wait()
    assert (outcome.status, elapsed(clock.now())) == ("FAILED", 60)
    assert sorted(script.names) == ["a", "b"]
    assert outcome.variables["errors"].keys() >= {"a", "b"}


def test_a_parallel_with_no_branches_ends_at_once(rt):
    assert rt.start(Task("job", Parallel())).result() == []


def test_what_a_branch_has_written_survives_reopening(rt, script, reopen):
    task = Task("job", Parallel(script.step("early"), WaitFor("late")))
    run = rt.start(task)
    rt = reopen(rt, task)
    rt.signal(run.id, "late", 2)
    assert rt.get(run.id).wait().variables == {"early": "early", "late": 2}
    assert script.names == ["early"]
