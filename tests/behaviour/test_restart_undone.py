"""A restart redoes what was undone, and `from_node=` undoes what it is about to redo."""

import pytest

from taskloom import (
    Child,
    Component,
    Failed,
    Graph,
    If,
    Parallel,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
)

HOLDERS = {
    "run": (1, lambda *nodes: Component("part", *nodes)),
    "race": (1, lambda *nodes: Parallel(nodes, Sleep(99), first=1, name="part")),
    "graph": (1, lambda *nodes: Graph(Component("inner", *nodes), name="part")),
    "always": (1, lambda *nodes: Component("part", *nodes, always=[dict])),
    "retry": (1, lambda *nodes: SubTask(*nodes, max_loops=1, name="part")),
    "loop": (2, lambda *nodes: SubTask(*nodes, times=2, name="part")),
    "batch": (2, lambda *nodes: RunTasks(Component("part", *nodes), [1, 2], 1)),
    "nested": (4, lambda *nodes: RunTasks(SubTask(*nodes, times=2, name="part"), [1, 2], 1)),
}
each_holder = pytest.mark.parametrize("holder", HOLDERS)


def restarted(rt, run, script, **options):
    """The new run, and the names of its calls."""
    run.wait()
    done = len(script.calls)
    again = rt.restart(run.id, **options)
    again.wait()
    return again, script.names[done:]


@each_holder
def test_what_was_undone_is_redone_under_new_keys_and_the_rest_is_kept(rt, script, holder):
    times, hold = HOLDERS[holder]
    stuck = Step(script.step("b"), undo=script.failing("-b"))
    work = hold(script.undoable("a"), script.step("plain"), stuck)
    run = rt.start(Task("job", work, script.flaky("last", 2)))
    run, names = restarted(rt, run, script)
    assert names == ["a"] * times + ["last"] + ["-b", "-a"] * times
    run, names = restarted(rt, run, script)
    assert (run.status, names) == ("SUCCEEDED", ["a"] * times + ["last"])
    assert len(set(script.keys("a"))) == 3 * times
    assert len(set(script.keys("-a"))) == 2 * times
    assert len(set(script.keys("last"))) == 1


@each_holder
def test_from_a_node_first_undoes_what_it_will_redo(rt, script, holder):
    times, hold = HOLDERS[holder]
    task = Task("job", script.undoable("first"), hold(script.undoable("a")), script.undoable("b"))
    run, names = restarted(rt, rt.start(task), script, from_node="part")
    assert (run.status, names) == ("SUCCEEDED", ["-b", *["-a"] * times, *["a"] * times, "b"])


@each_holder
def test_what_a_restart_has_kept_is_undone_if_that_fails_and_then_redone(rt, script, holder):
    times, hold = HOLDERS[holder]
    task = Task("job", hold(script.undoable("a")), script.step("last", 1, ValueError(), 3))
    run, names = restarted(rt, rt.start(task), script, from_node="last")
    assert names == ["last", *["-a"] * times]
    run, names = restarted(rt, run, script)
    assert (run.status, names) == ("SUCCEEDED", [*["a"] * times, "last"])


def test_nothing_is_redone_until_it_has_been_undone(rt, script):
    run = rt.start(
        Task("job", Step(script.step("a"), undo=script.flaky("-a")), script.undoable("b"))
    )
    run, names = restarted(rt, run, script, from_node="a")
    assert names == ["-b", "-a"]
    assert run.wait().error.startswith("UndoFailed: not all could be undone; 'a' was not undone")
    run, names = restarted(rt, run, script)
    assert (run.status, names) == ("SUCCEEDED", ["-a", "a", "b"])


def test_from_a_node_undoes_a_later_one_that_the_new_plan_has_dropped(rt, script):
    first, second = script.step("first"), script.step("second")
    run = rt.start(Task("job", script.undoable("early"), first, script.undoable("late")))
    run.wait()
    rt.register(Task("job", first, second))
    assert restarted(rt, run, script, from_node="first")[1] == ["-late", "first", "second"]


def test_an_undone_child_is_started_afresh_and_a_failed_one_goes_by_its_own_undoing(rt, script):
    done = Child(Task("done", script.step("inner")), undo=script.step("-done"))
    failed = Child(Task("failed", script.step("plain"), script.undoable("a"), script.flaky("b")))
    run, names = restarted(rt, rt.start(Task("job", done, failed)), script)
    assert (run.status, names) == ("SUCCEEDED", ["inner", "a", "b"])
    assert [len(set(script.keys(name))) for name in ("inner", "a", "b")] == [2, 2, 1]


def test_a_retrying_loop_that_ran_out_does_not_use_the_keys_of_undone_passes(rt, script):
    task = Task("job", SubTask(script.undoable("a"), script.flaky("b", 2), max_loops=2))
    assert restarted(rt, rt.start(task), script)[1] == ["a", "b"]
    assert len(set(script.keys("a"))) == 3


def test_max_loops_counts_afresh_from_where_an_undone_loop_ended(rt, script):
    loop = SubTask(script.undoable("a"), until=script.step("done", 0, 0, 0, 1), max_loops=2)
    run, names = restarted(rt, rt.start(Task("job", loop)), script)
    assert (run.status, names) == ("SUCCEEDED", ["a", "a", "a", "done", "a", "done"])


def test_a_part_whose_failure_stands_is_not_done_and_undone_again(rt, script):
    part = Component("part", script.undoable("a"), script.flaky("b"), on_failure="ignore")
    task = Task("job", part, If(Failed("part"), [script.step("fallback")]), script.flaky("last"))
    assert restarted(rt, rt.start(task), script)[1] == ["last"]


def test_what_force_has_left_is_kept(rt, script, clock):
    run = rt.start(Task("job", script.undoable("a"), Sleep(5), script.failing("b")))
    clock.advance()
    run.abort(force=True)
    assert restarted(rt, run, script)[1] == ["b", "-a"]


def test_a_child_that_is_undone_twice_has_a_new_key_for_each_undo(rt, script):
    child = Child(Task("book", script.step("book")), undo=script.step("cancel"))
    restarted(rt, rt.start(Task("job", child, script.failing("pay"))), script)
    assert len(set(script.keys("cancel"))) == len(set(script.keys("book"))) == 2


def test_from_node_undoes_what_a_restart_in_between_did_not_come_to(rt, script):
    first = Step(script.step("a", "a", ValueError(), "a"), undo=script.step("-a"))
    second = Step(script.step("b"), undo=script.flaky("-b"))
    batch = RunTasks(Component("both", first, second), [1], name="batch")
    run = rt.start(Task("job", batch, script.flaky("last")))
    run, calls = restarted(rt, run, script)
    assert calls == ["a"]
    assert restarted(rt, run, script, from_node="batch")[1] == ["-b", "a", "b", "last"]


def test_from_node_does_not_undo_again_what_an_item_of_a_restart_has_undone(rt, script):
    first = Step(script.step("a"), undo=script.flaky("-a"))
    batch = RunTasks(Component("both", first, script.flaky("b", 2)), [1], name="batch")
    run, calls = restarted(rt, rt.start(Task("job", batch)), script)
    assert calls == ["b", "-a"]
    assert restarted(rt, run, script, from_node="batch")[1] == ["a", "b"]


def test_a_race_that_is_run_again_does_not_get_a_losers_signal_twice(rt, script):
    race = Parallel([WaitFor("go"), Sleep(99)], script.undoable("quick", takes=5), first=1)
    left = WaitFor("go", timeout=1, on_failure="ignore", into="second")
    run = rt.start(Task("job", race, script.flaky("last"), WaitFor("go"), left))
    rt.signal(run.id, "go", "once")
    variables = restarted(rt, run, script)[0].wait().variables
    assert (variables["go"], variables["second"]) == ("once", None)


def test_an_item_that_was_not_undone_and_now_differs_is_stale(rt, script):
    def ship(parcel):
        return parcel

    parcels = Step(script.step("parcels", ["old"], ["new"]), undo=script.step("forget"))
    batch = RunTasks(Step(ship, undo=script.failing("recall")), Var("parcels"))
    run, _ = restarted(rt, rt.start(Task("job", parcels, batch, script.flaky("last"))), script)
    assert "StaleResult" in run.wait().error


def test_a_batch_whose_failure_stood_is_checked_for_stale_results_once_partly_undone(rt, script):
    def quote(item, price):
        return price / item

    price = Step(script.step("price", 1, 2), undo=script.step("forget"))
    each = Step(quote, undo=script.flaky("withdraw"))
    batch = RunTasks(each, [0, 1, 2], 1, into="quotes", on_failure="ignore")
    report = Step(lambda quotes: 1 / 0, name="report")
    run, _ = restarted(rt, rt.start(Task("job", price, batch, report)), script)
    assert "StaleResult" in run.wait().error


def test_a_loop_that_was_kept_under_a_changed_plan_is_stale_once_it_is_undone(rt, script):
    """Its earlier work is at other paths, and would be taken for that of the wrong nodes."""
    last = Step(script.failing("last"))
    book, check = Step(script.step("book"), undo=script.flaky("cancel")), script.step("check")
    first = rt.start(Task("job", SubTask(book, check, times=1, name="loop"), last))
    first.wait()  # the undo has failed, so the loop is kept
    rt.register(Task("job", SubTask(book, script.step("new"), check, times=1, name="loop"), last))
    second = rt.restart(first.id, from_node="last")
    second.wait()  # and now it is undone
    script.calls.clear()
    third = rt.restart(second.id)
    assert "StaleResult" in third.wait().error and "from_node='loop'" in third.wait().error
    assert script.names == []
    rt.restart(third.id, from_node="loop").wait()
    assert script.names[:3] == ["book", "new", "check"]


def test_what_was_not_undone_in_a_batch_is_remembered_while_the_batch_is_refused(rt, script):
    rows = script.undoable("rows", [1, 2], ValueError("no rows"), [1], on_failure="ignore")
    each = Step(script.step("book"), undo=script.flaky("cancel"))
    batch = RunTasks(each, Var("rows"), into="booked", on_failure="ignore")
    run = rt.start(Task("job", rows, batch, Step(lambda booked: 1 / 0, name="report")))
    for _ in range(2):
        run.wait()
        run = rt.restart(run.id)
    assert "'book' was not undone" in run.wait().error
    script.calls.clear()
    rt.restart(run.id, from_node="rows").wait()
    assert script.names[:3] == ["cancel", "rows", "book"]
