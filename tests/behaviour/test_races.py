"""`Parallel(first=, stop_on_failure=)`."""

import pytest

from taskloom import (
    Child,
    Component,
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
from tests.behaviour.script import actor_of, elapsed
from tests.support import statuses

DECISION = Parallel(WaitFor("approve"), WaitFor("reject"), first=1, into="race")


def test_the_first_to_succeed_wins_and_the_rest_are_aborted(rt, script, clock):
    slow = [script.step("slow", takes=60), script.step("never")]
    branches = script.failing("broken"), slow, script.step("quick", takes=5)
    run = rt.start(Task("job", Parallel(*branches, first=1)))
    assert (run.result(), elapsed(clock.now())) == ([None, None, "quick"], 5)
    assert dict(statuses(rt.views, run.id)) == {
        "parallel": "SUCCEEDED",
        "broken": "FAILED",
        "slow": "ABORTED",
        "never": "SKIPPED",
        "quick": "SUCCEEDED",
    }
    assert run.wait().variables == {
        "broken": None,
        "slow": None,
        "never": None,
        "quick": "quick",
        "errors": {"broken": "broken broke"},
    }


def test_a_quorum_waits_for_that_many(rt, script, clock):
    branches = (script.step(f"after {seconds}", seconds, takes=seconds) for seconds in (30, 10, 20))
    assert rt.start(Task("job", Parallel(*branches, first=2))).result() == [None, 10, 20]
    assert elapsed(clock.now()) == 20


def test_it_fails_as_soon_as_that_many_are_out_of_reach(rt, script, clock):
    branches = Sleep(60), script.failing("a", takes=1), script.failing("b", takes=2)
    outcome = rt.start(Task("job", Parallel(*branches, first=2))).wait()
    assert (outcome.error, elapsed(clock.now())) == ("parallel > b: ValueError: b broke", 2)


@pytest.mark.parametrize("first", [None, 1])
def test_stop_on_failure_aborts_the_rest_at_the_first_failure(rt, script, clock, first):
    group = Parallel(Sleep(60), script.failing("a", takes=1), stop_on_failure=True, first=first)
    run = rt.start(Task("job", group))
    assert (run.wait().error, elapsed(clock.now())) == ("parallel > a: ValueError: a broke", 1)
    assert ("sleep", "ABORTED") in statuses(rt.views, run.id)


@pytest.mark.parametrize("winner", [0, 1])
def test_the_winners_variable_stands_whatever_a_loser_had_put_there(rt, script, winner):
    branches = [
        [Step(script.step(name), into="price"), Sleep(1 if number == winner else 9)]
        for number, name in enumerate("ab")
    ]
    run = rt.start(Task("job", Parallel(*branches, first=1)))
    assert run.wait().variables == {"price": "ab"[winner]}


def test_of_branches_that_end_together_only_that_many_win(rt):
    branches = [[If(Var("go"), name=name), Component(f"{name}'s", into=name)] for name in "abc"]
    run = rt.start(Task("job", Parallel([], *branches, Sleep(5), first=2)), {"go": True})
    assert run.result() == [None] * 5
    assert ("sleep", "ABORTED") in statuses(rt.views, run.id)


def test_a_losing_child_is_aborted(rt):
    run = rt.start(Task("job", Parallel(Child(Task("slow", Sleep(60))), Sleep(1), first=1)))
    run.result()
    assert rt.get(actor_of(rt, run.id, "slow")).status == "ABORTED"


@pytest.mark.parametrize("order", [("approve", "reject"), ("reject", "approve")])
@pytest.mark.parametrize("nested", [False, True])
def test_the_signal_that_came_first_wins_and_the_other_is_kept(rt, reopen, order, nested):
    waits = [WaitFor("approve"), WaitFor("reject")]
    race = Parallel(*(SubTask(each, times=1) if nested else each for each in waits), first=1)
    task = Task("job", Sleep(5), race, WaitFor(order[1], into="later"))
    run = rt.start(task)
    for name in order:
        rt.signal(run.id, name, f"{name}!")
    variables = reopen(rt, task).get(run.id).wait().variables
    assert variables == {order[0]: f"{order[0]}!", order[1]: None, "later": f"{order[1]}!"}


def test_a_loser_returns_the_signals_that_it_had_taken_in_their_order(rt, reopen):
    taking = [WaitFor("job", into="a"), Component("inner", WaitFor("job", into="b")), Sleep(60)]
    later = [WaitFor("job", into=name) for name in "xyz"]
    task = Task("job", Parallel(taking, Sleep(5), first=1), *later)
    run = rt.start(task)
    for value in (1, 2, 3):
        rt.signal(run.id, "job", value)
    variables = reopen(rt, task).get(run.id).wait().variables
    assert variables == {"a": None, "b": None, "x": 1, "y": 2, "z": 3}


def test_a_variable_of_an_earlier_pass_does_not_pass_for_the_losers(rt):
    run = rt.start(Task("job", SubTask(DECISION, times=2)))
    rt.signal(run.id, "approve", True)
    rt.signal(run.id, "reject", True)
    assert run.wait().variables == {"approve": None, "reject": True, "race": [None, True]}


def test_a_restart_keeps_the_race_as_it_went(rt, script):
    race = Parallel(
        script.flaky("a"), script.step("b", takes=9), script.step("c", takes=1), first=1
    )
    choice = If(script.step("ask", True, False), then=[script.step("yes")])
    run = rt.start(Task("job", race, choice, script.flaky("last", 2)))
    first = run.wait().variables
    again = rt.restart(run.id)
    again.wait()
    assert rt.restart(again.id).wait().variables == {
        **first,
        "last": "last",
        "errors": {"a": "a broke"},
    }
    assert sorted(script.names) == ["a", "ask", "b", "c", "last", "last", "last", "yes"]


def test_a_race_that_read_what_a_restart_has_changed_is_stale(rt, script):
    race = Parallel(Step(lambda rows: rows, name="use"), Sleep(60), first=1, name="race")
    run = rt.start(Task("job", Step(script.flaky("rows"), on_failure="continue"), race))
    run.wait()
    again = rt.restart(run.id)
    assert "from_node='race'" in again.wait().error
    assert rt.restart(again.id, from_node="race").result() == ["rows", None]


def test_from_a_node_inside_a_race_runs_it_again_from_there(rt, script):
    winner = [script.step("a"), script.step("b", "old", "new")]
    run = rt.start(Task("job", Parallel(winner, Sleep(60), script.failing("c"), first=1)))
    run.result()
    assert rt.restart(run.id, from_node="b").result() == ["new", None, None]
    assert script.names.count("a") == 1


def test_a_race_that_failed_is_run_again_by_a_restart(rt, script):
    run = rt.start(Task("job", Parallel(script.flaky("a"), script.failing("b"), first=1)))
    assert run.wait().status == "FAILED"
    assert rt.restart(run.id).result() == ["a", None]


def test_a_losers_signal_moves_to_the_restart_though_the_run_ends_with_the_race(rt):
    race = Parallel([WaitFor("go"), Sleep(99)], Sleep(5), first=1, name="race")
    run = rt.start(Task("job", race))
    rt.signal(run.id, "go", "early")
    run.result()
    assert rt.restart(run.id, from_node="race").result() == [None, None]
    assert [event.type for event in rt.events()].count("signal_taken") == 2


TAKING_TWO = {
    "loop": SubTask(WaitFor("job", into="a"), times=2),
    "batch": RunTasks(WaitFor("job"), [0, 1]),
    "batch of loops": RunTasks(SubTask(WaitFor("job"), times=1), [0, 1]),
    "loop of races": SubTask(Parallel(WaitFor("job"), Sleep(99), first=1), times=2),
    "open loop": SubTask(WaitFor("job"), Sleep(3), times=9),
    "always": Component("inner", WaitFor("job"), always=[WaitFor("job", into="b")]),
}


@pytest.mark.parametrize("taking", TAKING_TWO.values(), ids=TAKING_TWO)
@pytest.mark.parametrize("redone", [False, True])
def test_a_loser_returns_signals_from_any_depth(rt, reopen, script, clock, taking, redone):
    race = Parallel([taking, Sleep(60)], [Sleep(5), script.step("winner")], first=1)
    later = [WaitFor("job", into=name, timeout=1) for name in "xyz"]
    task = Task("job", race, script.flaky("between") if redone else Sleep(0), *later)
    run = rt.start(task)
    for value in (1, 2, 3):
        rt.signal(run.id, "job", value)
    clock.advance(4)
    rt = reopen(rt, task)
    outcome = rt.get(run.id).wait()
    if redone:
        outcome = rt.restart(run.id, from_node="winner").wait()
    assert [outcome.variables[name] for name in "xyz"] == [1, 2, 3]
    assert outcome.status == "SUCCEEDED"


def test_a_signal_that_went_back_is_not_also_kept_by_a_restart(rt, script):
    loser = [SubTask(WaitFor("job"), times=2), Sleep(60)]
    race = Parallel(loser, [script.step("first"), Sleep(5)], first=1)
    run = rt.start(Task("job", race, *(WaitFor("job", into=n, timeout=1) for n in "xyz")))
    for value in (1, 2):
        rt.signal(run.id, "job", value)
    assert run.wait().variables["y"] == 2
    assert rt.restart(run.id, from_node="first").wait().variables["x"] is None


def test_a_kept_signal_goes_back_from_a_race_that_newer_code_has_put_round_it(rt, reopen, script):
    taking, work = WaitFor("job", into="a"), script.step("work", takes=60)
    run = rt.start(Task("job", taking, work))
    rt.signal(run.id, "job", 1)
    run.result()
    race = Parallel([taking, work], Sleep(5), first=1)
    rt = reopen(rt, Task("job", race, WaitFor("job", into="b", timeout=1)))
    assert rt.restart(run.id, from_node="work").result() == 1
