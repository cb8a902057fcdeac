"""Who gets the next free worker."""

import pytest

from taskloom import BadValue, Child, RunTasks, Task
from tests.behaviour.script import actor_of


@pytest.mark.parametrize("of_children", [False, True])
@pytest.mark.parametrize("workers", [1, 4])
def test_quick_steps_do_not_wait_behind_a_wide_batch(open_runtime, script, workers, of_children):
    rt, slow = open_runtime(workers=workers), script.step("slow", takes=10)
    template = Child(Task("item", slow)) if of_children else slow
    rt.start(Task("batch", RunTasks(template, range(40), 40)))
    rt.start(Task("quick", *map(script.step, "abc"))).result()
    assert script.times("c")[0] <= (20 if workers > 1 else 40)


def test_two_batches_come_to_have_equally_many_workers(open_runtime, script):
    rt = open_runtime(workers=6)
    rt.start(Task("long", RunTasks(script.step("long", takes=30), range(40), 40)))
    rt.start(Task("short", RunTasks(script.step("short", takes=10), range(18), 40))).result()
    assert [script.times("short").count(at) for at in (30, 40, 50, 60)] == [3, 3, 3, 3]


def test_children_and_items_inherit_a_priority_that_goes_ahead_of_fairness(open_runtime, script):
    rt = open_runtime(workers=1)
    low = rt.start(Task("low", RunTasks(script.step("low", takes=1), range(3))))
    child = Task("child", RunTasks(script.step("high", takes=1), range(3)))
    high = rt.start(Task("high", Child(child)), priority=1)
    low.result()
    assert script.names == ["low", "high", "high", "high", "low", "low"]
    assert rt.get(actor_of(rt, high.id, "child")).status == "SUCCEEDED"


@pytest.mark.parametrize("priority", ["5", 1.5, True, None, 2**63])
def test_a_priority_is_a_whole_number(rt, priority):
    with pytest.raises(BadValue, match="priority is"):
        rt.start(Task("job"), priority=priority)
