"""What a restart takes over from runs that were themselves restarts, or had branches."""

import pytest

from taskloom import Child, Component, If, Parallel, RunTasks, Sleep, Step, SubTask, Task, Var


def restart(rt, run, **options):
    run.wait()
    return rt.restart(run.id, **options)


def test_a_failure_in_a_branch_beside_an_if_does_not_unsettle_its_choice(rt, script):
    choose = If(script.step("choose", True, False), [script.step("post")], [script.step("mail")])
    run = rt.start(Task("job", Parallel(script.flaky("other"), [Sleep(1), choose])))
    assert restart(rt, run).result() == ["other", "post"]
    assert script.names == ["other", "choose", "post", "other"]


def test_a_choice_that_was_kept_once_is_made_again_after_a_newer_failure(rt, reopen, script):
    choose, last = If(script.step("choose", True), [Sleep(0)]), script.step("last")
    run = rt.start(Task("job", choose, last))
    run.wait()
    rt = reopen(rt, Task("job", Step(script.flaky("new"), on_failure="continue"), choose, last))
    second = rt.restart(run.id, from_node="last")
    assert restart(rt, second).wait().status == "SUCCEEDED"
    assert script.names == ["choose", "last", "new", "last", "new", "choose"]


def test_a_condition_keeps_its_key_through_restarts_from_a_later_node(rt, reopen, script):
    choose, last = If(script.step("choose", True), [Sleep(0)]), script.step("last")
    run = restart(rt, rt.start(Task("job", choose, last)), from_node="last")
    run.wait()
    rt = reopen(rt, Task("job", Step(script.flaky("new"), on_failure="continue"), choose, last))
    restart(rt, rt.restart(run.id, from_node="last")).result()
    first, again = script.keys("choose")
    assert first == again


@pytest.mark.parametrize(
    ("repeat", "good"),
    [
        (lambda charge: RunTasks(charge, Var("given"), 1), [1, 2]),
        (lambda charge: SubTask(charge, until=Var("charge"), max_loops=Var("given")), 2),
    ],
    ids=["batch", "loop"],
)
def test_work_outlasts_a_restart_in_which_its_loop_or_batch_could_not_begin(
    rt, script, repeat, good
):
    fetch = Step(script.flaky("fetch", failures=2), on_failure="continue")
    given = [Step(script.step(f"give{n}", each), into="given") for n, each in enumerate([good, ""])]
    source = If(script.step("choose", True, False, True), given[:1], given[1:])
    run = rt.start(Task("job", fetch, source, repeat(script.step("charge", 0, OSError(), 1))))
    assert restart(rt, restart(rt, run)).wait().status == "SUCCEEDED"
    first, failed, again = script.keys("charge")
    assert first != failed == again


@pytest.mark.parametrize(
    "nested",
    [
        lambda *nodes: SubTask(*nodes, max_loops=1),
        lambda *nodes: SubTask(RunTasks(Component("inner", *nodes), [1]), times=1),
        lambda *nodes: Child(Task("bill", SubTask(*nodes, times=1)), inputs={"who": Var("item")}),
    ],
    ids=["loop", "batch in a loop", "loop in a child"],
)
def test_a_changed_item_has_new_keys_at_any_depth_and_then_keeps_them(rt, script, nested):
    listing = Step(script.step("list", OSError(), ["bob"]), on_failure="continue")
    cached = If(Var("errors.list"), [Step(script.step("cached", ["ann"]), into="list")])
    each = Component("each", nested(script.step("prepare"), script.flaky("charge", failures=2)))
    run = rt.start(Task("job", listing, cached, RunTasks(each, Var("list"))))
    restart(rt, restart(rt, run)).result()
    for_ann, for_bob, again = script.keys("charge")
    assert for_ann != for_bob == again
