"""`undo=`."""

from typing import TypedDict

import pytest

from taskloom import (
    Child,
    Component,
    Graph,
    If,
    Limit,
    Parallel,
    Polling,
    Retry,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
    validate,
)
from taskloom.actors.walk.nodes import cleanup
from tests.behaviour.script import elapsed
from tests.support import PATIENCE, Latch, statuses


def test_what_had_succeeded_is_undone_latest_first_and_the_failed_step_is_not(rt, script):
    nodes = script.undoable("a"), script.step("plain"), script.undoable("b")
    run = rt.start(Task("job", *nodes, script.undoable("c", ValueError()), script.undoable("d")))
    assert run.wait().error == "c: ValueError"
    assert script.names == ["a", "plain", "b", "c", "-b", "-a"]
    assert len({call.key for call in script.calls}) == 6
    assert statuses(rt.views, run.id)[-3:] == [(name, "SUCCEEDED") for name in ("undo", "-b", "-a")]


def test_a_run_that_succeeds_undoes_nothing_and_shows_no_undo(rt, script):
    run = rt.start(
        Task("job", script.undoable("a"), Step(script.failing("b"), on_failure="ignore"))
    )
    run.result()
    assert statuses(rt.views, run.id) == [("a", "SUCCEEDED"), ("b", "FAILED")]


def test_it_goes_through_groups_passes_and_finished_batches_after_reopening(
    rt, script, reopen, clock
):
    task = Task(
        "job",
        Component("part", If(Var("go"), [script.undoable("a")])),
        SubTask(script.undoable("pass", 1, 2), times=2, delay=5),
        Parallel(script.undoable("slow", takes=9), script.undoable("quick", takes=1)),
        RunTasks(SubTask(script.undoable("item", "x", "y"), times=1), [0, 1], 1),
        Graph(script.undoable("second", after="first"), script.undoable("first")),
        Child(Task("child", script.undoable("inner")), undo=script.step("-child")),
        WaitFor("never"),
    )
    run = rt.start(task, {"go": True})
    rt = reopen(rt, task)
    clock.advance(60)
    rt = reopen(rt, task)
    done = len(script.calls)
    assert rt.abort(run.id)
    assert rt.get(run.id).wait().error == "Aborted: by a command, at wait_for 'never'"
    undone = "child second first item item slow quick pass pass a"
    assert script.names[done:] == [f"-{name}" for name in undone.split()]


def test_an_undo_reads_the_variables_as_they_stood_with_its_steps_result(rt):
    seen = []

    def cancel(count, booked, part, label="none"):
        seen.append((count, booked, part, label))

    book = Step(
        lambda count: {"id": count}, name="booked", undo=Step(cancel, {"part": Var("booked.id")})
    )
    increase = Step(lambda count: count + 1, name="count")
    rt.start(
        Task("job", SubTask(book, increase, times=2), Step(lambda: 1 / 0, name="label")),
        {"count": 1},
    ).wait()
    assert seen == [(2, {"id": 2}, 2, "none"), (1, {"id": 1}, 1, "none")]


def test_an_items_undo_gets_the_item_by_the_name_that_its_step_did(rt, script):
    seen = []
    book = Step(
        lambda seat: f"ticket {seat}",
        name="book",
        undo=Step(lambda seat, book: seen.append((seat, book)), name="cancel"),
    )
    rt.start(
        Task("job", RunTasks(book, [1, 2], 1), script.failing("pay")), {"seat": "other"}
    ).wait()
    assert seen == [(2, "ticket 2"), (1, "ticket 1")]


def test_one_that_fails_does_not_stop_the_others_and_the_error_names_it(rt, script):
    refund = Step(script.failing("refund"), retry=Retry(2))
    nodes = script.undoable("reserve"), Step(script.step("charge"), undo=refund)
    outcome = rt.start(Task("job", *nodes, script.failing("ship"))).wait()
    assert script.names[3:] == ["refund", "refund", "-reserve"]
    assert outcome.error == (
        "ship: ValueError: ship broke; 'charge' was not undone: refund: ValueError: refund broke"
    )


SCOPES = {
    "branch": lambda *nodes: Parallel(nodes, on_failure="ignore"),
    "component": lambda *nodes: Component("part", *nodes, on_failure="ignore"),
    "if": lambda *nodes: If(Var("go"), nodes, on_failure="ignore"),
    "pass": lambda *nodes: SubTask(*nodes, max_loops=1, on_failure="ignore"),
    "item": lambda *nodes: RunTasks(Component("part", *nodes), [1], tolerate=1),
    "child": lambda *nodes: Child(Task("child", *nodes), on_failure="ignore"),
}


@pytest.mark.parametrize("scope", SCOPES)
def test_a_part_that_fails_undoes_its_own_work_at_once_and_once(rt, script, scope):
    part = SCOPES[scope](script.undoable("a"), script.failing("b"))
    task = Task("job", script.undoable("before"), part, script.failing("after"))
    rt.start(task, {"go": True}).wait()
    assert script.names == ["before", "a", "b", "-a", "after", "-before"]


@pytest.mark.parametrize("scope", SCOPES)
def test_a_failed_undo_deep_inside_is_named_and_is_not_tried_twice(rt, script, scope):
    part = SCOPES[scope](Step(script.step("a"), undo=script.failing("-a")), script.failing("b"))
    error = rt.start(Task("job", part, script.failing("after")), {"go": True}).wait().error
    assert error.count("'a' was not undone") == script.names.count("-a") == 1


@pytest.mark.parametrize(
    "cut",
    [
        lambda *nodes: Parallel(nodes, Sleep(5), first=1),
        lambda *nodes: Component("part", *nodes, timeout=5, on_failure="ignore"),
        lambda *nodes: SubTask(*nodes, max_time=5, on_failure="ignore"),
        lambda *nodes: RunTasks(
            Component("c", *nodes), [1, 2], rate=(1, 8), timeout=5, on_failure="ignore"
        ),
        lambda *nodes: Child(Task("child", *nodes), timeout=5, on_failure="ignore"),
    ],
)
def test_a_part_that_loses_or_times_out_is_undone_before_the_run_goes_on(rt, script, cut):
    work = Step(script.step("a"), undo=script.step("-a", takes=10)), Sleep(99)
    rt.start(Task("job", cut(*work), script.step("after"))).result()
    assert [(call.name, call.at) for call in script.calls] == [("a", 0), ("-a", 5), ("after", 15)]


def test_a_branch_that_ends_just_after_the_winner_is_undone(rt, script):
    late = Task("late", Sleep(1))
    branches = (Child(late, delay=1, name=name, undo=script.step(f"-{name}")) for name in "ab")
    rt.start(Task("job", Parallel(*branches, first=1))).result()
    assert script.names == ["-b"]


def test_a_pollers_ended_rounds_are_never_undone(rt, script, clock):
    first = Child(Task("first", dict), undo=script.step("-first"))
    second = Child(Task("second", script.step("work", "ok", ValueError(), "ok"), Sleep(30)))
    run = rt.start(Task("watch", script.undoable("open"), Polling(first, second, every=60)))
    clock.advance(125)
    assert script.names == ["open", "work", "work", "work"]
    run.abort()
    assert (run.wait().status, script.names[4:]) == ("ABORTED", ["-first", "-open"])


def test_the_run_stays_open_and_says_so_and_abort_or_its_timeout_change_nothing(
    rt, script, clock, reopen
):
    slow = Step(script.step("a"), undo=Step(script.flaky("-a"), retry=Retry(2, delay=100)))
    task = Task("job", slow, script.failing("b"), timeout=10)
    run = rt.start(task)
    clock.advance(50)
    assert rt.views.entry(run.id).waiting_on.startswith("undoing: a timer: step '-a' is tried")
    assert (run.status, run.abort()) == ("RUNNING", False)
    assert reopen(rt, task).get(run.id).wait().error == "b: ValueError: b broke"
    assert script.times("-a") == [0, 100]


@pytest.mark.parametrize("scope", ["run", *SCOPES])
def test_force_skips_what_is_left_and_says_so(rt, script, clock, scope):
    nodes = script.undoable("a"), Step(script.step("b"), undo=script.step("-b", takes=99)), Sleep(9)
    run = rt.start(Task("job", *(nodes if scope == "run" else [SCOPES[scope](*nodes)])), {"go": 1})
    clock.advance()
    run.abort()
    clock.advance(1)
    assert (run.status, run.abort(), run.abort(force=True)) == ("RUNNING", False, True)
    assert (run.status, script.names) == ("ABORTED", ["a", "b", "-b"])
    for note in ("'-b' was cut short", "'a' was not undone", "'b' was not undone"):
        assert note in run.wait().error


def test_force_does_not_hide_the_failure_that_was_being_undone(rt, script, clock):
    slow = Step(script.step("a"), undo=script.step("-a", takes=99))
    run = rt.start(Task("job", slow, script.failing("b")))
    clock.advance()
    run.abort(force=True)
    assert "it had failed with b: ValueError" in run.wait().error


@pytest.mark.parametrize("scope", ["run", "item", "child"])
def test_it_waits_for_a_call_that_was_given_up_and_says_that_it_was_cut(rt, script, scope):
    latch = Latch()
    stuck = Step(latch.hold, name="charge")
    part = stuck if scope == "run" else SCOPES[scope](stuck)
    run = rt.start(Task("job", script.undoable("a"), part))
    latch.wait_until_held()
    run.abort()
    assert rt.views.entry(run.id).waiting_on.startswith("undoing: an abandoned attempt, which")
    latch.release()
    at = {"run": "step 'charge'", "item": "run_tasks 'part'", "child": "child 'child'"}[scope]
    note = "'charge' was cut short, and may have taken effect"
    assert run.wait().error == f"Aborted: by a command, at {at}; {note}"
    assert script.times("-a") == [0]


def test_it_waits_only_so_long_for_a_call_that_hangs(open_runtime, monkeypatch):
    monkeypatch.setattr(cleanup, "SECOND", cleanup.SECOND // 100)
    rt, latch = open_runtime(clock=None), Latch()
    run = rt.start(Task("job", Step(dict, undo=list), latch.hold))
    latch.wait_until_held()
    run.abort()
    assert (run.wait(PATIENCE).status, rt.hung_threads) == ("ABORTED", 1)
    assert statuses(rt.views, run.id)[-1] == ("list", "SUCCEEDED")
    latch.release()


def test_a_step_that_timed_out_may_have_taken_effect(rt, script):
    slow = Step(script.step("charge", takes=9), timeout=1, retry=Retry(2))
    error = rt.start(Task("job", script.undoable("a"), slow)).wait().error
    assert error.endswith("timeout; 'charge' was cut short, and may have taken effect")


def test_aborting_a_paused_run_lets_it_undo(rt, script, clock):
    run = rt.start(Task("job", Child(Task("child", script.undoable("a"), Sleep(9)))))
    clock.advance()
    run.pause()
    run.abort()
    assert (run.wait().status, script.names) == ("ABORTED", ["a", "-a"])


def test_a_component_holds_its_limit_while_it_undoes(rt, script, clock):
    work = Step(script.step("a"), undo=script.step("-a", takes=10)), script.failing("b")
    task = Task("job", Component("locked", *work, limit=Limit("lock", 1), on_failure="stop"))
    for run in [rt.start(task), rt.start(task)]:
        run.wait()
    assert (script.times("a"), elapsed(clock.now())) == ([0, 10], 20)


@pytest.mark.parametrize(
    ("task", "problem"),
    [
        (Task("job", Child(Task("c", dict), key="k", undo=list)), "leave out key= or undo="),
        (Task("job", Step(dict, undo="list")), "give a function or a Step"),
        (Task("job", Step(dict, undo=Sleep(1))), "give a function or a Step"),
        (Task("job", Step(dict, undo=Step(list, undo=set))), "an undo of its own"),
        (Task("job", Step(dict, undo=lambda: 1)), "give the node name="),
        (Task("job", always=[Step(dict, undo=list)]), "leave out undo="),
        (Task("job", always=dict), "always is"),
    ],
)
def test_a_mistake_is_named(task, problem):
    (found,) = validate(task)
    assert problem in found


class Order(TypedDict):
    customer: str


def test_declared_inputs_are_checked_against_what_an_undo_and_always_read():
    def cancel(customer, booking, costumer):
        pass

    notify = Step(lambda outcome, booking: 0, name="notify")
    task = Task("job", Step(list, into="booking", undo=cancel), always=[notify], takes=Order)
    (found,) = validate(task)
    assert "nothing fills the parameter 'costumer'" in found
