"""`restart`: what it keeps, what it redoes, and how the runs are linked."""

import pytest

from taskloom import (
    Child,
    Component,
    If,
    NotAllowed,
    NotFound,
    Parallel,
    Principal,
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
from tests.behaviour.script import HOUR, actor_of


def restarted(rt, run, **options):
    assert run.wait().status in ("FAILED", "ABORTED")
    return rt.restart(run.id, **options)


def failing_once_for(script, *unlucky):
    """A template that notes each item, and fails the first call for the unlucky ones."""
    remaining = set(unlucky)

    def handle(item):
        script.note(item)
        if item in remaining:
            remaining.remove(item)
            raise ValueError(item)
        return item.upper()

    return handle


def test_a_restart_is_a_linked_run_that_keeps_what_succeeded(rt, script, reopen):
    task = Task("job", script.step("a"), Sleep(60), script.flaky("b"), script.step("c"))
    old = rt.start(task, {"given": 1}, principal=Principal("ops"))
    old.wait()
    rt = reopen(rt, task)
    new = rt.restart(old.id)
    assert new.wait().variables == {"given": 1, "a": "a", "b": "b", "c": "c"}
    assert [call[:2] for call in script.calls] == [("a", 0), ("b", 60), ("b", 60), ("c", 60)]
    assert [step.kept for step in rt.views.steps(new.id)] == [True, True, False, False]
    assert [
        (row.status, row.principal, row.restart_of, row.restarted_as)
        for row in rt.views.execution_history()
    ] == [("FAILED", "ops", None, new.id), ("SUCCEEDED", "ops", old.id, None)]


def test_asking_twice_gives_the_same_run_and_the_key_moves_to_it(rt, script, reopen):
    task = Task("job", script.flaky("a"))
    old = rt.start(task, key="order 7")
    new = restarted(rt, old)
    rt = reopen(rt, task)
    assert rt.restart(old.id).id == new.id
    assert rt.get(task="job", key="order 7").id == rt.start(task, key="order 7").id == new.id


def test_a_chain_of_restarts_keeps_each_ones_work_and_the_first_ones_idempotency_keys(rt, script):
    run = rt.start(Task("job", script.step("a"), script.flaky("b"), script.flaky("c", failures=2)))
    for _ in range(3):
        run = restarted(rt, run)
    assert run.result() == "c"
    assert script.names == ["a", "b", "b", "c", "c", "c"]
    assert len({call.key for call in script.calls}) == 3


def test_what_a_restart_kept_but_never_reached_passes_to_the_next(rt, script):
    first = Step(script.step("a", ValueError(), "a", takes=5), on_failure="continue")
    second = restarted(rt, rt.start(Task("job", first, script.step("b"))))
    second.abort()
    assert restarted(rt, second).result() == "b"
    assert script.names.count("b") == 1


def test_a_restart_has_all_its_retries_again(rt, script):
    run = rt.start(Task("job", Step(script.flaky("a", failures=3), retry=Retry(2))))
    assert restarted(rt, run).result() == "a"


def test_a_restart_keeps_the_plan_and_calls_the_newest_code(rt, script, reopen):
    run = rt.start(Task("job", script.failing("a")))
    run.wait()
    rt = reopen(rt, Task("job", script.step("a", "mended"), script.step("added")))
    assert rt.restart(run.id).result() == "mended"


def test_from_start_takes_the_newest_plan_and_redoes_all(rt, script, reopen):
    first = script.step("a")
    run = rt.start(Task("job", first, script.failing("b")), {"given": 1})
    run.wait()
    rt = reopen(rt, Task("job", first, script.step("c")))
    assert rt.restart(run.id, from_start=True).wait().variables == {"given": 1, "a": "a", "c": "c"}
    assert script.names == ["a", "b", "a", "c"]
    assert len(set(script.keys("a"))) == 2


def test_an_open_or_unknown_run_cannot_be_restarted(rt):
    with pytest.raises(NotAllowed, match="has not ended; abort it"):
        rt.restart(rt.start(Task("job", WaitFor("go"))).id)
    with pytest.raises(NotFound, match="'nobody'"):
        rt.restart("nobody")


def test_a_restart_keeps_choices_branches_and_the_inside_of_components(rt, script):
    inside = Component("part", script.step("a"), script.flaky("b"))
    branch = If(script.step("coin", True, False), then=[Parallel(script.step("c"), inside)])
    assert restarted(rt, rt.start(Task("job", branch))).result() == ["c", "b"]
    assert sorted(script.names) == ["a", "b", "b", "c", "coin"]


def test_a_choice_that_followed_from_a_failure_is_made_again(rt, script):
    task = Task(
        "job",
        Step(script.flaky("fetch"), on_failure="continue"),
        If(Var("errors.fetch"), then=[script.step("alarm")], otherwise=[script.step("publish")]),
    )
    assert restarted(rt, rt.start(task)).result() == "publish"


def test_a_restart_keeps_signals_both_taken_and_not_yet_taken(rt, script):
    run = rt.start(Task("job", WaitFor("first"), script.flaky("a"), WaitFor("second")))
    rt.signal(run.id, "second", 2)
    rt.signal(run.id, "first", 1)
    assert restarted(rt, run).wait().variables == {"first": 1, "a": "a", "second": 2}


def test_a_restart_redoes_only_the_items_that_did_not_succeed_with_their_keys(rt, script):
    batch = RunTasks(failing_once_for(script, "b", "d"), list("abcd"), 1, stop_on_failure=True)
    run = restarted(rt, restarted(rt, rt.start(Task("job", batch))))
    assert run.result() == ["A", "B", "C", "D"]
    assert script.names == ["a", "b", "b", "c", "d", "d"]
    assert len({call.key for call in script.calls}) == 4
    assert [item.value for item in rt.views.items(actor_of(rt, run.id, "handle"))] == list("ABCD")


def test_a_restart_goes_on_from_the_failed_node_inside_an_item(rt, script):
    template = Component("item", script.step("prepare"), failing_once_for(script, "b"))
    run = restarted(rt, rt.start(Task("job", RunTasks(template, ["a", "b"], 1))))
    assert run.result() == ["A", "B"]
    assert script.names == ["prepare", "a", "prepare", "b", "b"]


def test_an_aborted_batch_goes_on_where_it_was(rt, script, clock):
    run = rt.start(Task("job", RunTasks(script.step("work", takes=10), range(4), 1)))
    clock.advance(25)
    run.abort()
    assert restarted(rt, run).result() == ["work"] * 4
    assert script.times("work") == [0, 10, 20, 25, 35]


def test_a_counted_loop_goes_on_from_the_failed_node_of_the_failed_pass(rt, script):
    count = Step(lambda count: count + 1, name="count")
    loop = SubTask(count, script.step("work", 1, ValueError(), 1), times=3)
    run = restarted(rt, rt.start(Task("job", loop), {"count": 0}))
    assert run.wait().variables["count"] == 3
    first, failed, redone, last = script.keys("work")
    assert failed == redone and len({first, failed, last}) == 3


def test_a_loop_that_ran_out_of_tries_has_them_all_again(rt, script):
    run = rt.start(Task("job", SubTask(script.flaky("try", failures=3), max_loops=2)))
    assert restarted(rt, run).result() == "try"


def test_a_paging_loop_that_ran_out_goes_on_with_the_next_page(rt):
    def enough(page):
        return page == 3

    loop = SubTask(Step(lambda page: page + 1, name="page"), until=enough, max_loops=2)
    assert restarted(rt, rt.start(Task("job", loop), {"page": 0})).result() == 3


def test_a_loop_that_succeeded_keeps_what_it_wrote(rt, script):
    run = rt.start(Task("job", SubTask(script.step("a", 1, 2, 3), times=2), script.flaky("b")))
    assert restarted(rt, run).wait().variables == {"a": 2, "b": "b"}


def test_a_failed_child_is_restarted_in_turn_and_one_that_succeeded_is_kept(rt, script):
    grandchild = Task("grandchild", script.step("b"), script.flaky("c"))
    task = Task("job", Child(Task("good", script.step("a"))), Child(Task("bad", Child(grandchild))))
    old = rt.start(task)
    new = restarted(rt, old)
    assert (new.result(), script.names) == ("c", ["a", "b", "c", "c"])
    assert len(set(script.keys("c"))) == 1
    assert actor_of(rt, new.id, "good") == actor_of(rt, old.id, "good")
    assert rt.views.entry(actor_of(rt, new.id, "bad")).restart_of == actor_of(rt, old.id, "bad")


@pytest.mark.parametrize("wait", [0, 60], ids=["still open", "ended"])
def test_a_restarted_parent_takes_up_a_child_that_was_restarted_by_hand(rt, script, clock, wait):
    parent = rt.start(Task("parent", Child(Task("child", script.flaky("a"), Sleep(30)))))
    parent.wait()
    child = rt.restart(actor_of(rt, parent.id, "child"))
    clock.advance(wait)
    new = rt.restart(parent.id)
    assert new.wait().status == "SUCCEEDED"
    assert (actor_of(rt, new.id, "child"), script.names) == (child.id, ["a", "a"])


@pytest.mark.parametrize("wait", [0, 2 * HOUR], ids=["still scheduled", "ended"])
def test_a_scheduled_child_is_not_scheduled_twice(rt, script, clock, wait):
    child = Child(Task("child", script.step("work")), delay=HOUR, into="id")
    old = rt.start(Task("parent", child, script.flaky("a")))
    clock.advance(wait)
    assert restarted(rt, old).wait().variables["id"] == old.wait().variables["id"]
    clock.advance(9 * HOUR)
    assert script.times("work") == [HOUR]


def test_a_keyed_child_that_failed_is_restarted_and_takes_its_key_along(rt, script):
    parent = rt.start(Task("parent", Child(Task("child", script.flaky("a")), key="k")))
    assert restarted(rt, parent).result() == "a"
    assert rt.get(task="child", key="k").status == "SUCCEEDED"


def test_a_restart_redoes_only_the_failed_child_of_a_batch_of_children(rt, script):
    child = Task("child", script.step("prepare"), failing_once_for(script, "b"))
    batch = RunTasks(Child(child, inputs={"item": Var("item")}), ["a", "b"], 1)
    assert restarted(rt, rt.start(Task("job", batch))).result() == ["A", "B"]
    assert script.names == ["prepare", "a", "prepare", "b", "b"]


def test_a_restart_goes_on_inside_a_batch_inside_a_loop(rt, script):
    work = script.step("work", 1, 2, 3, ValueError(), 4)
    run = rt.start(Task("job", SubTask(RunTasks(work, ["a", "b"], 1), times=2)))
    assert restarted(rt, run).result() == [3, 4]
    assert len(set(script.keys("work"))) == 4


def test_a_restart_survives_reopening_before_it_reaches_what_it_kept(rt, script, reopen):
    first = Step(script.step("a", ValueError(), "a", takes=5), on_failure="continue")
    task = Task("job", first, script.step("b"), RunTasks(failing_once_for(script, "y"), list("xy")))
    new = restarted(rt, rt.start(task))
    assert reopen(rt, task).get(new.id).result() == ["X", "Y"]
    assert [script.names.count(name) for name in "bxy"] == [1, 1, 2]


def test_a_restart_of_a_run_that_was_aborted_while_scheduled_keeps_its_time(rt, script):
    run = rt.start(Task("job", script.step("a")), delay=HOUR)
    run.abort()
    assert (restarted(rt, run).result(), script.times("a")) == ("a", [HOUR])


def test_a_restart_has_its_own_run_id_inside_steps(rt, script):
    task = Task("job", script.flaky("a"), Step(lambda: current().run_id, name="own_id"))
    new = restarted(rt, rt.start(task))
    assert new.result() == new.id


def test_an_item_that_differs_after_a_restart_is_run_under_a_key_of_its_own(rt, script):
    listing = Step(script.step("list", ValueError(), ["new"]), on_failure="continue")
    fallback = If(Var("errors.list"), then=[Step(script.step("cached", ["old"]), into="list")])
    batch = RunTasks(failing_once_for(script, "old"), Var("list"))
    assert restarted(rt, rt.start(Task("job", listing, fallback, batch))).result() == ["NEW"]
    assert script.keys("new") != script.keys("old")


@pytest.mark.parametrize("loop_is_kept", [True, False])
def test_a_loop_does_not_bring_back_the_error_of_a_node_that_has_since_succeeded(rt, loop_is_kept):
    broken = [True]

    def charge():
        assert not broken

    def gate():
        assert not broken

    flaky = Step(lambda: 1 / 0, name="flaky", on_failure="ignore")
    loop = SubTask(flaky, times=1)
    if not loop_is_kept:
        loop = SubTask(loop, gate, times=2)
    first = rt.start(Task("order", Step(charge, on_failure="continue"), loop, gate))
    assert first.wait().status == "FAILED"
    broken.clear()
    outcome = rt.restart(first.id).wait()
    assert (outcome.status, list(outcome.variables["errors"])) == ("SUCCEEDED", ["flaky"])
