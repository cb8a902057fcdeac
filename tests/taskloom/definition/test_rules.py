"""Where a node may stand, and which tasks may run which."""

import pytest

from taskloom import (
    Child,
    Component,
    DefinitionError,
    If,
    Parallel,
    Polling,
    RunTasks,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
    validate,
)


def work():
    pass


LEAF = Task("leaf", work)
PARENT = Task("parent", Child(LEAF))


def test_a_child_must_be_of_the_same_release():
    assert validate(Task("job", Child(LEAF), release="v2")) == [
        "task 'job', Child 'leaf': the child is of release 'default' and the parent of 'v2'; "
        "give both the same release="
    ]


def test_a_polling_task_cannot_be_a_child():
    poller = Task("poller", Polling(Child(LEAF), every=60))
    assert validate(Task("job", Child(poller))) == [
        "task 'job', Child 'poller': a polling task cannot be a child; start it on its own"
    ]


@pytest.mark.parametrize(("delay", "allowed"), [(None, False), (3599, False), (3600, True)])
def test_a_task_that_is_its_own_child_needs_a_delay_of_an_hour(delay, allowed):
    problem = (
        "task 'again', Child 'again': the task runs itself; "
        "make the delays on the way add up to an hour"
    )
    assert validate(Task("again", Child("again", delay=delay))) == ([] if allowed else [problem])


@pytest.mark.parametrize(("back", "allowed"), [(1199, False), (1200, True)])
def test_the_delays_round_a_cycle_add_up(back, allowed):
    third = Task("third", Child("first", delay=back))
    first = Task("first", Child(Task("second", Child(third)), delay=2400))
    assert (validate(first) == []) is allowed


def test_the_quickest_way_round_a_cycle_is_the_one_that_counts():
    other = Task("other", Child("job"))
    job = Task("job", Child(other, delay=7200, name="slow"), Child(other, name="quick"))
    assert validate(job)[0].startswith("task 'job', Child 'quick': the task runs itself")


@pytest.mark.parametrize(
    "writer",
    [
        work,
        WaitFor("work"),
        Child(LEAF, into="work"),
        Component("inside", If(Var("x"), otherwise=[work])),
        SubTask(work, times=2),
    ],
)
def test_two_branches_of_a_parallel_may_not_write_one_name(writer):
    assert validate(Task("job", Parallel(work, [writer]))) == [
        "task 'job', Parallel: two branches write 'work'; give one of them another into="
    ]


def test_what_batch_items_write_does_not_clash_with_another_branch():
    assert validate(Task("job", Parallel(work, RunTasks(work, [1])))) == []


@pytest.mark.parametrize(
    ("node", "rule"),
    [
        (Child(LEAF, inputs={"a": 1}), "no data passes to or from a child"),
        (Child(LEAF, into="a"), "no data passes to or from a child"),
        (Child(PARENT), "a child may have no children of its own"),
        (Component("part", Child(LEAF)), "a Child may not stand in a Component"),
        (SubTask(Child(LEAF), times=2), "a Child may not stand in a Component, SubTask"),
        (RunTasks(Child(LEAF), [1]), "a Child may not stand in a Component, SubTask or RunTasks"),
        (If(Var("x"), then=[Step(work, tags=["db"])]), "may not stand in an If"),
        (
            If(Var("x"), otherwise=[Component("part", Step(work, tags=["datatable"]))]),
            "may not stand in an If",
        ),
    ],
)
def test_a_flat_task_refuses_what_others_allow(node, rule):
    assert validate(Task("job", node)) == []
    (problem,) = validate(Task("job", node, flat=True))
    assert "in a flat task, " in problem and rule in problem


def test_a_flat_task_may_have_many_children_and_database_steps_outside_if():
    branch = If(Var("x"), then=[Child(LEAF), Step(work, tags=["mail"])])
    task = Task("job", Child(LEAF), Child(LEAF), Step(work, tags=["db"]), branch, flat=True)
    assert validate(task) == []


def test_a_problem_that_many_nodes_have_is_raised_once(rt):
    with pytest.raises(DefinitionError, match=r"\A[^\n]*two branches write 'work'[^\n]*\Z"):
        rt.start(Task("job", Parallel(work, work, work)))
