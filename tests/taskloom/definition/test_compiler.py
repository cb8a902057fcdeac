"""The limits on a plan's nesting and size."""

import pytest

from taskloom import Component, If, Parallel, RunTasks, Sleep, SubTask, Task, Var, validate
from taskloom.definition import compiler

WRAPPERS = [
    lambda node: Component("layer", node),
    lambda node: If(Var("go"), then=[node]),
    lambda node: Parallel(node),
    lambda node: SubTask(node, times=1),
    lambda node: RunTasks(node, [1]),
]
TOO_DEEP = "task 'deep': its nodes nest more than 32 deep; move some to a Child"


def core():
    return "reached"


def nested(depth, *wrappers):
    node = core
    for level in range(depth - 1):
        node = wrappers[level % len(wrappers)](node)
    return Task("deep", node)


def test_a_plan_nested_to_the_limit_is_stored_and_runs(rt):
    assert "reached" in str(rt.start(nested(32, *WRAPPERS), {"go": True}).result())


@pytest.mark.parametrize("depth", [33, 5_000])
@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_plan_nested_past_the_limit_is_refused(wrapper, depth):
    assert validate(nested(depth, wrapper)) == [TOO_DEEP]


def test_a_node_that_contains_itself_is_refused():
    branch = []
    branch.append(If(Var("go"), then=branch))
    assert validate(Task("deep", *branch)) == [TOO_DEEP]


def test_a_plan_that_doubles_at_each_level_is_refused_without_being_unfolded(monkeypatch):
    monkeypatch.setattr(compiler, "MAX_NODES", 1_000)
    node = Sleep(1)
    for _ in range(30):
        node = Component("twice", node, node)
    assert validate(Task("wide", node)) == [
        "task 'wide': it has more than 1,000 nodes; use RunTasks or SubTask"
    ]


def test_items_from_a_generator_serve_every_reading_of_the_task(rt):
    task = Task("squares", RunTasks(lambda n: n * n, (n for n in range(3)), name="square"))
    assert validate(task) == []
    assert rt.start(task).result() == [0, 1, 4]
