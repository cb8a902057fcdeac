"""A wrong argument gets one problem, which names the task, the node and the remedy."""

import math
import threading
from datetime import UTC, timedelta
from functools import partial
from zoneinfo import ZoneInfo

import pytest

from taskloom import (
    Child,
    Component,
    DefinitionError,
    If,
    Parallel,
    Polling,
    Retry,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Validator,
    Var,
    WaitFor,
    validate,
)


def work(size=1):
    return size


HELPER = Task("helper", work)


def problem_with(*nodes):
    (problem,) = validate(Task("job", *nodes))
    return problem


@pytest.mark.parametrize("count", [0, -1, 1.5, "3", True])
@pytest.mark.parametrize(
    ("make", "start"),
    [
        (lambda count: SubTask(work, max_loops=count), "SubTask: max_loops"),
        (lambda count: SubTask(work, times=count), "SubTask: times"),
        (lambda count: RunTasks(work, [], count), "RunTasks 'work': max_running_tasks"),
        (lambda count: RunTasks(work, [], rate=(count, 1)), "RunTasks 'work': rate's count"),
        (lambda count: Step(work, retry=Retry(count)), "Step 'work': Retry's attempts"),
    ],
)
def test_a_limit_is_a_whole_number_of_one_or_more(make, start, count):
    assert problem_with(make(count)) == (
        f"task 'job', {start} is {count!r}; give a whole number of 1 or more"
    )


@pytest.mark.parametrize("duration", [-1, math.nan, math.inf, timedelta(seconds=-1), "5m"])
@pytest.mark.parametrize(
    ("make", "start"),
    [
        (Sleep, "Sleep: duration"),
        (lambda span: WaitFor("go", timeout=span), "WaitFor 'go': timeout"),
        (lambda span: Validator(work, timeout=span), "Validator 'work': timeout"),
        (lambda span: Step(work, retry=Retry(2, delay=span)), "Step 'work': Retry's delay"),
        (lambda span: Child(HELPER, delay=span), "Child 'helper': delay"),
        (lambda span: SubTask(work, max_time=span), "SubTask: max_time"),
        (lambda span: SubTask(work, times=2, delay=span), "SubTask: delay"),
        (lambda span: Polling(Child(HELPER), every=span), "Polling: every"),
    ],
)
def test_a_duration_is_a_finite_number_of_seconds_or_a_timedelta(make, start, duration):
    problem = problem_with(make(duration))
    assert problem.startswith(f"task 'job', {start} is ")
    assert "; give a duration" in problem or "; give seconds or a timedelta" in problem


@pytest.mark.parametrize(
    "node", [Step(work, timeout=0), SubTask(work, max_time=0), Polling(Child(HELPER), every=0)]
)
def test_a_time_limit_or_interval_of_zero_is_refused(node):
    assert "give a duration above zero" in problem_with(node)


@pytest.mark.parametrize(
    "node",
    [
        lambda: 1,
        partial(work, 2),
        If(lambda: True),
        RunTasks(lambda item: item, [1]),
        SubTask(work, until=lambda: True),
    ],
)
def test_a_lambda_or_partial_needs_a_name(node):
    problem = problem_with(node)
    assert problem.startswith("task 'job', ")
    assert problem.endswith("has no name for history to use; give the node name=")


def test_a_name_on_the_node_serves_its_lambda():
    task = Task(
        "job",
        Step(lambda: 1, name="one"),
        If(lambda: True, name="always"),
        RunTasks(lambda item: item, [1], name="each"),
        SubTask(work, until=lambda: True, name="loop"),
    )
    assert validate(task) == []


def test_two_different_functions_may_not_share_a_name():
    assert problem_with(work, Step(lambda: 2, name="work")) == (
        "task 'job', Step 'work': two different functions are called 'work'; give one of them name="
    )


def test_one_function_or_method_may_be_used_many_times():
    event = threading.Event()
    assert validate(Task("job", work, work, event.set, event.set)) == []


def test_a_string_for_items_suggests_a_var():
    assert problem_with(RunTasks(work, "photos")) == (
        "task 'job', RunTasks 'work': items is 'photos'; give a list, or Var('photos') for a "
        "variable"
    )


@pytest.mark.parametrize(
    ("node", "where", "remedy"),
    [
        (RunTasks(work, {"a": 1}), "RunTasks 'work'", "give a list"),
        (RunTasks(work, None), "RunTasks 'work'", "give a list"),
        (RunTasks([work], [1], name="all"), "RunTasks 'all'", "Component(name, *nodes)"),
        (RunTasks(HELPER, [1]), "RunTasks 'helper'", "wrap it in Child(...)"),
        (RunTasks(work, [1], rate=5), "RunTasks 'work'", "give (starts, period)"),
        (RunTasks(work, [1], stop_on_failure=Var("x")), "RunTasks 'work'", "one of True, False"),
        (Step(work()), "Step '1'", "pass it without calling it"),
        (Step(work, on="gpu"), "Step 'work'", "one of 'thread', 'process', 'cluster'"),
        (Step(work, on_failure="skip"), "Step 'work'", "one of 'stop', 'continue', 'ignore'"),
        (Step(work, retry=3), "Step 'work'", "give Retry(attempts)"),
        (Step(work, retry=Retry(2, on="OSError")), "Step 'work'", "give an exception class"),
        (Step(work, retry=Retry(2, factor=0.5)), "Step 'work'", "give a number of 1 or more"),
        (Step(work, requires="admin"), "Step 'work'", "give a list of names"),
        (Step(work, tags="db"), "Step 'work'", "give a list of names"),
        (Step(work, inputs=["size"]), "Step 'work'", "give a dict"),
        (Step(work, inputs={"size": threading.Lock()}), "Step 'work'", "Runtime(resources=)"),
        (Step(work, into="errors"), "Step 'work'", "choose another name"),
        (Child(HELPER, inputs={"errors": 1}), "Child 'helper'", "choose another name"),
        (Child(work), "Child 'work'", "give a Task, or the name of one"),
        (Child(HELPER, key=7), "Child 'helper'", "give text"),
        (If(True, then=[work]), "If 'True'", "give a function or a Var"),
        (If(Var("x"), then=work), "If 'x'", "give a list of nodes"),
        (SubTask(work), "SubTask", "give max_loops=, max_time=, times= or until="),
        (SubTask(work, times=2, max_loops=3), "SubTask", "leave out until= and max_loops="),
        (Polling(every=1), "Polling", "give it a Child"),
        (Polling(Child(HELPER)), "Polling", "give either every= or cron="),
        (Polling(Child(HELPER), every=1, cron="* * * * *"), "Polling", "either every= or cron="),
        (Polling(Child(HELPER), every=1, tz="Europe/Berlin"), "Polling", "leave out tz="),
    ],
)
def test_a_wrong_argument_names_the_task_the_node_and_the_remedy(node, where, remedy):
    problem = problem_with(node)
    assert problem.startswith(f"task 'job', {where}: ")
    assert remedy in problem


@pytest.mark.parametrize(
    ("stranger", "remedy"),
    [(HELPER, "wrap it in Child"), ([work], "spread it with *"), (None, "without calling it")],
)
def test_what_is_not_a_node_is_refused_with_the_likely_remedy(stranger, remedy):
    assert remedy in problem_with(work, stranger)


@pytest.mark.parametrize("cron", ["61 * * * *", "0 0 * * FUN", "* * *", "0 0 30 2 *", "² * * * *"])
def test_a_bad_cron_expression_is_shown_beside_a_good_one(cron):
    problem = problem_with(Polling(Child(HELPER), cron=cron))
    assert problem.startswith(f"task 'job', Polling: cron is {cron!r}: ")
    assert problem.endswith("as in '0 3 * * *'")


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Europe", "", "../etc", None, 2])
def test_a_bad_time_zone_is_shown_beside_a_good_one(zone):
    assert problem_with(Polling(Child(HELPER), cron="0 3 * * *", tz=zone)) == (
        f"task 'job', Polling: tz is {zone!r}; give a time zone such as 'Europe/Berlin'"
    )


@pytest.mark.parametrize("zone", ["Europe/Berlin", ZoneInfo("Asia/Tokyo"), UTC])
def test_a_time_zone_is_a_name_or_an_object(zone):
    assert validate(Task("job", Polling(Child(HELPER), cron="0 3 * * *", tz=zone))) == []


def test_an_input_that_no_parameter_takes_is_refused():
    assert problem_with(Step(work, inputs={"sise": 80})) == (
        "task 'job', Step 'work': inputs has 'sise', but the function takes 'size'; "
        "rename it or leave it out"
    )
    assert validate(Task("job", Step(lambda **any: any, {"sise": 80}, name="all"))) == []


@pytest.mark.parametrize(
    ("node", "place"),
    [
        (Step(work, inputs={"size": {"width": Var("w")}}), "inputs['size']['width']"),
        (RunTasks(work, [1, Var("second")]), "items[1]"),
    ],
)
def test_a_var_inside_other_data_is_refused_rather_than_stored(node, place):
    assert f"{place} is a Var inside other data" in problem_with(node)


def test_a_var_has_no_truth_and_no_text_while_a_task_is_written():
    with pytest.raises(DefinitionError, match=r"Var\('paid'\) has no value .* in a function"):
        If(Var("paid") and Var("packed"))
    with pytest.raises(DefinitionError, match=r"Var\('id'\) has no value .* in a step"):
        Child(HELPER, key=f"order-{Var('id')}")


@pytest.mark.parametrize("ordinal", [None, "1", math.nan])
def test_an_ordinal_is_given_for_all_of_a_list_or_for_none(ordinal):
    problem = problem_with(Step(work, ordinal=1), Sleep(1, ordinal=ordinal))
    assert f"the ordinal of Sleep is {ordinal!r}; give a number to every node" in problem


def test_a_problem_gives_the_way_down_to_its_node():
    nested = Component("outer", SubTask(Parallel(If(Var("x"), then=[Sleep(-1)])), times=2))
    assert problem_with(nested).startswith(
        "task 'job', Component 'outer' > SubTask > Parallel > If 'x' > Sleep: "
    )


@pytest.mark.parametrize("name", ["", work, "x" * 201])
def test_a_task_needs_a_name_of_text(name):
    (problem,) = validate(Task(name, work))
    assert problem.endswith("give text of 1 to 200 characters")
