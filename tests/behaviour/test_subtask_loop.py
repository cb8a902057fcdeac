"""SubTask: until all pass, max loops, max time, N times, and until a condition holds."""

import pytest

from taskloom import Child, Sleep, Step, SubTask, Task, Validator, Var
from tests.behaviour.script import actor_of, elapsed
from tests.support import statuses, step_named


def ending(rt, run):
    """The loop's status, passes and exit, once the run has ended."""
    run.wait()
    loop = step_named(rt.views, run.id, "subtask")
    return loop.status, loop.passes, loop.exit


def increment(count):
    return count + 1


def test_the_loop_comes_out_at_the_first_pass_that_succeeds(rt, script):
    mail = Validator(script.step("mail", False, False, True))
    run = rt.start(Task("job", SubTask(mail, max_loops=9, delay=30), script.step("next")))
    assert ending(rt, run) == ("SUCCEEDED", 3, "passed")
    assert (script.times("mail"), script.times("next")) == ([0, 30, 60], [60])


def test_failed_passes_before_a_good_one_do_not_count(rt, script):
    outcome = rt.start(Task("job", SubTask(script.flaky("fetch"), max_loops=2))).wait()
    assert (outcome.status, outcome.value) == ("SUCCEEDED", "fetch")
    assert not outcome.variables.get("errors")


def test_all_validators_must_pass_in_the_same_pass(rt, script):
    first = Validator(script.step("first", True, False, True), on_failure="continue")
    second = Validator(script.step("second", False, True, True))
    run = rt.start(Task("job", SubTask(first, second, max_loops=9)))
    assert ending(rt, run) == ("SUCCEEDED", 3, "passed")


def test_an_ignored_failure_does_not_fail_the_pass(rt, script):
    loop = SubTask(Step(script.failing("optional"), on_failure="ignore"), max_loops=3)
    assert ending(rt, rt.start(Task("job", loop))) == ("SUCCEEDED", 1, "passed")


def test_the_loop_comes_out_at_max_loops_with_no_wait_after_the_last_pass(rt, script, clock):
    run = rt.start(Task("job", SubTask(script.failing("try"), max_loops=3, delay=10)))
    assert ending(rt, run) == ("FAILED", 3, "max_loops")
    assert (script.times("try"), elapsed(clock.now())) == ([0, 10, 20], 20)
    assert "max_loops" in run.wait().error and "try broke" in run.wait().error


@pytest.mark.parametrize(("max_time", "passes"), [(25, 3), (20, 2)])
def test_the_loop_comes_out_at_max_time_even_between_passes(rt, script, clock, max_time, passes):
    loop = SubTask(script.failing("try"), max_loops=99, max_time=max_time, delay=10)
    assert ending(rt, rt.start(Task("job", loop))) == ("FAILED", passes, "max_time")
    assert elapsed(clock.now()) == max_time


def test_max_time_counts_from_the_loops_start_and_aborts_a_pass_under_way(rt, script, clock):
    loop = SubTask(script.step("slow", takes=999), script.step("never"), max_time=60)
    run = rt.start(Task("job", Sleep(100), loop))
    assert ending(rt, run) == ("FAILED", 1, "max_time")
    assert elapsed(clock.now()) == 160
    assert statuses(rt.views, actor_of(rt, run.id, "subtask")) == [
        ("slow", "ABORTED"),
        ("never", "SKIPPED"),
    ]


@pytest.mark.parametrize("limit", [{"max_loops": 2}, {"max_time": 15}])
def test_after_running_out_the_later_nodes_run_and_the_run_ends_failed(rt, script, limit):
    task = Task("job", SubTask(script.failing("try"), delay=10, **limit), script.step("next"))
    assert rt.start(task).wait().status == "FAILED"
    assert script.names == ["try", "try", "next"]


def test_max_time_aborts_a_child_under_way_and_keeps_what_the_pass_wrote(rt, script):
    loop = SubTask(script.step("early"), Child(Task("child", Sleep(999))), max_time=60)
    assert rt.start(Task("job", loop)).wait().variables["early"] == "early"
    assert [row.status for row in rt.views.execution_history()] == ["FAILED", "ABORTED"]


def test_on_failure_stop_makes_the_loop_a_gate(rt, script):
    gate = SubTask(script.failing("try"), max_loops=2, on_failure="stop")
    run = rt.start(Task("job", gate, script.step("next")))
    run.wait()
    assert statuses(rt.views, run.id) == [("subtask", "FAILED"), ("next", "SKIPPED")]


def test_the_delay_is_from_the_end_of_one_pass_to_the_start_of_the_next(rt, script):
    rt.start(Task("job", SubTask(script.step("work", takes=7), times=3, delay=10))).result()
    assert script.times("work") == [0, 17, 34]


def test_variables_carry_from_pass_to_pass_and_out_of_a_loop_that_ran_out(rt, script):
    loop = SubTask(Step(increment, into="count"), script.failing("try"), max_loops=4)
    assert rt.start(Task("job", loop), {"count": 10}).wait().variables["count"] == 14


@pytest.mark.parametrize(("times", "passes"), [(4, 4), (Var("two"), 2), (Var("none"), 0)])
def test_times_runs_exactly_that_many_passes(rt, script, times, passes):
    run = rt.start(Task("job", SubTask(script.step("work"), times=times)), {"two": 2, "none": 0})
    assert ending(rt, run) == ("SUCCEEDED", passes, "passed")
    assert len(script.calls) == passes


@pytest.mark.parametrize("form", [{"times": 5}, {"until": Var("done")}])
def test_with_times_or_until_a_failed_pass_ends_the_loop_and_stops_the_run(rt, script, form):
    loop = SubTask(script.step("work", 1, ValueError()), **form)
    run = rt.start(Task("job", loop, script.step("next")), {"done": False})
    assert ending(rt, run) == ("FAILED", 2, "failed")
    assert script.names == ["work", "work"]


def test_until_pages_until_the_condition_holds_and_gives_the_last_value(rt):
    def fetch(page):
        return {"rows": [*page["rows"], page["next"]], "next": (page["next"] + 1) % 3}

    def exhausted(page):
        return not page["next"]

    task = Task("job", SubTask(Step(fetch, into="page"), until=exhausted))
    run = rt.start(task, {"page": {"rows": [], "next": 0}})
    assert run.result()["rows"] == [0, 1, 2]
    assert ending(rt, run) == ("SUCCEEDED", 3, "passed")


def test_until_is_asked_only_after_a_pass(rt, script):
    run = rt.start(Task("job", SubTask(script.step("work"), until=Var("done"))), {"done": True})
    assert ending(rt, run) == ("SUCCEEDED", 1, "passed")


def test_until_obeys_a_limit(rt, script):
    loop = SubTask(script.step("done", False), until=Var("done"), max_loops=3)
    run = rt.start(Task("job", loop, script.step("next")))
    assert ending(rt, run) == ("FAILED", 3, "max_loops")
    assert "next" not in script.names


def test_loops_nest_and_the_inner_one_counts_afresh(rt):
    inner = SubTask(Step(increment, into="count"), times=3)
    assert rt.start(Task("job", SubTask(inner, times=4)), {"count": 0}).result() == 12


def test_history_has_the_nodes_of_each_pass(rt, script):
    run = rt.start(Task("job", SubTask(script.flaky("a"), script.step("b"), max_loops=2)))
    run.result()
    loop = actor_of(rt, run.id, "subtask")
    assert [(step.part, step.name, step.status) for step in rt.views.steps(loop)] == [
        (1, "a", "FAILED"),
        (1, "b", "SKIPPED"),
        (2, "a", "SUCCEEDED"),
        (2, "b", "SUCCEEDED"),
    ]


@pytest.mark.parametrize(
    ("limit", "end"), [({"max_loops": 4}, "max_loops"), ({"max_time": 35}, "max_time")]
)
def test_limits_and_variables_do_not_reset_on_reopening(rt, script, clock, reopen, limit, end):
    loop = SubTask(Step(increment, into="count"), script.failing("try"), delay=10, **limit)
    task = Task("job", loop)
    run = rt.start(task, {"count": 0})
    for _ in range(2):
        clock.advance(12)
        rt = reopen(rt, task)
    run = rt.get(run.id)
    assert ending(rt, run) == ("FAILED", 4, end)
    assert (script.times("try"), run.wait().variables["count"]) == ([0, 10, 20, 30], 4)


def test_max_time_that_passes_during_downtime_ends_the_loop_with_no_further_pass(
    rt, script, reopen
):
    task = Task("job", SubTask(script.failing("try"), max_time=60, delay=10))
    run = rt.start(task)
    rt = reopen(rt, task, downtime=600)
    assert ending(rt, rt.get(run.id)) == ("FAILED", 1, "max_time")


def test_max_time_that_passes_during_downtime_does_not_start_an_interrupted_step_again(
    rt, script, reopen
):
    task = Task("job", SubTask(script.step("slow", takes=30), max_time=60))
    run = rt.start(task)
    rt = reopen(rt, task, downtime=600)
    assert ending(rt, rt.get(run.id)) == ("FAILED", 1, "max_time")
    assert script.times("slow") == [0]
