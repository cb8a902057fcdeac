"""`restart(from_node=)`, and asking for a restart twice."""

import pytest

from taskloom import (
    BadValue,
    Child,
    Client,
    Component,
    If,
    NotAllowed,
    NotFound,
    Parallel,
    RunTasks,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
)


def ended(rt, *nodes):
    run = rt.start(Task("job", *nodes))
    run.wait()
    return run


def test_it_repairs_a_run_that_succeeded_with_the_newest_plan_and_code(rt, script, reopen):
    load, send = script.step("load", 10), script.step("send")
    run = ended(rt, load, Step(lambda load: load * 100, name="revenue"), send)
    mended = Step(lambda load, tax: load + tax, name="revenue")
    rt = reopen(rt, Task("job", script.step("tax", 2), load, mended, send))

    new = rt.restart(run.id, from_node="revenue")

    assert new.wait().variables == {"tax": 2, "load": 10, "revenue": 12, "send": "send"}
    assert [step.kept for step in rt.views.steps(new.id)] == [False, True, False, False]
    assert script.names == ["load", "send", "tax", "send"]
    assert len({call.key for call in script.calls}) == 4
    assert rt.views.entry(new.id).restart_of == run.id


def test_an_earlier_step_that_failed_keeps_its_idempotency_key_wherever_it_has_moved(
    rt, script, reopen
):
    first, last = Step(script.flaky("a", 2), on_failure="continue"), script.step("b")
    run = ended(rt, first, last)
    rt = reopen(rt, Task("job", script.step("new"), first, last))
    second = rt.restart(run.id, from_node="b")
    second.wait()
    assert rt.restart(second.id).result() == "b"
    assert len(set(script.keys("a"))) == 1 and script.keys("new")[0] not in script.keys("a")
    assert script.names.count("b") == len(set(script.keys("b"))) == 2


def test_a_branch_beside_the_node_and_the_choice_round_it_are_kept(rt, script):
    a, b, c, d, e = map(script.step, "abcde")
    run = ended(rt, If(script.step("coin", True, False), [Parallel([a, b, c], d)]), e)
    del script.calls[:]
    rt.restart(run.id, from_node="b").result()
    assert script.names == ["b", "c", "e"]


def test_loops_batches_children_and_waits_that_follow_are_redone_under_new_keys(rt, script):
    a, b, c = map(script.step, "abc")
    task = Task("job", SubTask(a, times=1), RunTasks(b, [1]), Child(Task("c", c)), WaitFor("go"))
    run = rt.start(task)
    rt.signal(run.id, "go", 1)
    run.result()
    new = rt.restart(run.id, from_node="subtask")
    rt.signal(new.id, "go", 2)
    assert new.result() == 2
    assert len({call.key for call in script.calls}) == 6


def test_an_earlier_batch_that_was_left_unfinished_goes_on(rt, script):
    batch = RunTasks(
        script.step("a", 1, OSError(), 2), [1, 2], 1, on_failure="continue", into="all"
    )
    run = ended(rt, batch, Step(lambda all: all, name="use"))
    assert rt.restart(run.id, from_node="use").result() == [1, 2]
    assert len(set(script.keys("a"))) == 2


def test_it_is_refused_if_that_batch_has_other_nodes_now(rt, script, reopen):
    def task(*nodes):
        batch = RunTasks(Component("each", *nodes), [1], on_failure="continue")
        return Task("job", batch, script.step("last"))

    run = rt.start(task(script.step("a"), script.failing("b")))
    rt = reopen(rt, task(script.step("b"), script.step("a")))
    with pytest.raises(NotAllowed, match=r"left unfinished.*from_node='each'"):
        rt.restart(run.id, from_node="last")


@pytest.mark.parametrize(
    ("earlier", "named"),
    [
        (lambda use: [Step(lambda: 5, name="size"), Step(use)], "'size'"),
        (lambda use: [Step(use, inputs={"size": 5})], "inputs"),
    ],
    ids=["a new node sets it", "other inputs"],
)
def test_an_earlier_result_is_stale_if_the_newest_plan_gives_it_something_else(
    rt, script, reopen, earlier, named
):
    def use(size=1):
        return size

    run = ended(rt, use, script.step("last"))
    rt = reopen(rt, Task("job", *earlier(use), script.step("last")))
    error = rt.restart(run.id, from_node="last").wait().error
    assert named in error and "from_node='use'" in error


def test_a_name_that_several_nodes_have_needs_its_number(rt, script):
    part = Component("part", script.step("a"))
    run = ended(rt, part, part)
    with pytest.raises(NotAllowed, match="give one of 'a#1', 'a#2'"):
        rt.restart(run.id, from_node="a")
    new = rt.restart(run.id, from_node="a#2")
    new.result()
    assert [step.kept for step in rt.views.steps(new.id) if step.name == "a"] == [True, False]


def test_an_if_on_a_variable_does_not_compete_for_the_name_of_the_node_that_sets_it(rt, script):
    run = ended(rt, script.step("ok", False, True), If(Var("ok"), [script.step("pay")]))
    assert rt.restart(run.id, from_node="ok").result() == "pay"


@pytest.mark.parametrize("stored", [False, True])
def test_a_name_that_cannot_be_used_is_refused_with_those_that_can(rt, db, script, stored):
    run = ended(rt, script.step("load"), SubTask(script.step("page"), times=1, name="paging"))
    if stored:
        rt.close()
        rt = Client(db)
    with pytest.raises(NotFound, match="no node called 'lode'; there is 'load', 'paging'"):
        rt.restart(run.id, from_node="lode")
    with pytest.raises(NotAllowed, match="give from_node='paging'"):
        rt.restart(run.id, from_node="page")
    with pytest.raises(BadValue, match="not both"):
        rt.restart(run.id, from_start=True, from_node="load")
    assert rt.views.entry(run.id).restarted_as is None


OPTIONS = [{}, {"from_start": True}, {"from_node": "a"}, {"from_node": "b"}]


@pytest.mark.parametrize("through", ["runtime", "client", "inbox"])
@pytest.mark.parametrize("first", OPTIONS[:3], ids=str)
def test_a_second_restart_with_other_options_is_refused_and_names_the_first(
    rt, db, script, first, through
):
    run = ended(rt, script.step("a"), script.failing("b"))
    if through == "inbox":
        rt.close()
    endpoint = rt if through == "runtime" else Client(db)
    new = endpoint.restart(run.id, **first)
    assert endpoint.restart(run.id, **first).id == new.id
    for other in (options for options in OPTIONS if options != first):
        with pytest.raises(NotAllowed, match=f"restarted already, as {new.id}"):
            endpoint.restart(run.id, **other)
