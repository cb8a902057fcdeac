"""`If(Failed(...))`, and a Child that chooses its task."""

import pytest

from taskloom import (
    BadValue,
    Child,
    Component,
    Failed,
    If,
    Parallel,
    Polling,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
    validate,
)


class PaymentError(Exception):
    pass


class CardDeclined(PaymentError):
    pass


OtherConnectionError = type("ConnectionError", (OSError,), {"__module__": "requests.exceptions"})


def asking(script, condition):
    return If(condition, then=[script.step("yes")], otherwise=[script.step("no")])


def test_failed_takes_the_function_of_a_step(rt, script):
    def charge():
        raise CardDeclined

    task = Task("pay", Step(charge, on_failure="ignore"), asking(script, Failed(charge)))
    rt.start(task).result()
    assert script.names == ["yes"]


@pytest.mark.parametrize(
    ("result", "classes", "answer"),
    [
        ("paid", (), "no"),
        ("paid", (Exception,), "no"),
        (ValueError(), (), "yes"),
        (CardDeclined(), (CardDeclined,), "yes"),
        (CardDeclined(), (PaymentError,), "yes"),
        (CardDeclined(), ((KeyError, Exception),), "yes"),
        (PaymentError(), (CardDeclined, KeyError), "no"),
        (KeyError(), (LookupError,), "yes"),
        (ExceptionGroup("", [ValueError(), CardDeclined()]), (PaymentError,), "yes"),
        (OtherConnectionError(), (ConnectionError,), "no"),
        (ConnectionError(), (OtherConnectionError,), "no"),
        (OtherConnectionError(), (OSError,), "yes"),
        (object(), (BadValue,), "yes"),
    ],
)
def test_it_asks_whether_and_with_which_class_a_node_failed(
    rt, script, reopen, result, classes, answer
):
    charge = Step(script.step("charge", result), on_failure="ignore")
    task = Task("job", charge, Sleep(5), asking(script, Failed("charge", *classes)))
    run = rt.start(task)
    outcome = reopen(rt, task).get(run.id).wait()
    assert outcome.value == answer
    assert outcome.variables.keys() <= {"charge", "errors", answer}


@pytest.mark.parametrize(
    "wrap",
    [
        lambda step: Child(Task("charge", step), on_failure="ignore"),
        lambda step: Parallel(step, on_failure="ignore"),
        lambda step: Component("part", step, on_failure="ignore"),
        lambda step: SubTask(step, max_loops=2, on_failure="ignore"),
    ],
)
def test_the_class_comes_out_of_children_groups_and_loops(rt, script, wrap):
    inner = wrap(script.step("charge", CardDeclined()))
    task = Task("job", inner, asking(script, Failed("charge", PaymentError)))
    assert rt.start(task).result() == "yes"


def test_a_later_success_clears_it(rt, script):
    charge = script.step("charge", CardDeclined(), "paid")
    task = Task("job", SubTask(charge, max_loops=2), asking(script, Failed("charge", CardDeclined)))
    assert rt.start(task).result() == "no"


def test_an_if_on_a_failed_steps_variable_leaves_its_failure_alone(rt, script):
    rate = Step(script.step("rate", CardDeclined(), 2), on_failure="ignore")
    task = Task("job", rate, If(Var("rate")), asking(script, Failed("rate")), script.flaky("last"))
    run = rt.start(task)
    assert "rate" in run.wait().variables["errors"]
    rt.restart(run.id).result()
    assert script.names == ["rate", "yes", "last", "last"]


def test_it_can_end_a_loop(rt, script):
    page = Step(script.step("page", 1, ValueError(), 2, IndexError()), on_failure="ignore")
    rt.start(Task("job", SubTask(page, until=Failed("page", IndexError)))).result()
    assert len(script.calls) == 4


REFUND, EXCHANGE = Task("refund", Step(lambda: "money", name="pay")), Task("exchange", dict)
RETURNS = Task("returns", Child(Var("case.kind"), among=[REFUND, "exchange"]))


@pytest.mark.parametrize(("kind", "value"), [("refund", "money"), ("exchange", {})])
def test_a_child_runs_the_task_that_its_variable_names(open_runtime, kind, value):
    rt = open_runtime(RETURNS, EXCHANGE)
    assert rt.start(RETURNS, {"case": {"kind": kind}}).result() == value


@pytest.mark.parametrize("kind", ["returns", None, ["refund"]])
def test_a_name_outside_the_list_fails_the_node(open_runtime, kind):
    rt = open_runtime(RETURNS, EXCHANGE)
    error = rt.start(RETURNS, {"case": {"kind": kind}}).wait().error
    assert error.endswith(f"Var('case.kind') is {kind!r}; give one of 'refund', 'exchange'")


def test_a_restart_does_not_keep_the_result_of_another_choice(rt, script):
    task = Task(
        "job",
        Step(script.step("choose", ValueError(), "exchange"), on_failure="continue"),
        If(Var("choose"), then=[Step(lambda choose: choose, name="copy", into="kind")]),
        Child(Var("kind"), among=[REFUND, EXCHANGE]),
    )
    run = rt.start(task, {"kind": "refund"})
    assert run.wait().value == "money"
    assert "StaleResult" in rt.restart(run.id).wait().error


@pytest.mark.parametrize(
    ("nodes", "problem"),
    [
        ([If(Failed("pay"))], "no node is called 'pay'"),
        ([dict, If(Failed("dict"))], """give 'dict' on_failure="ignore\""""),
        ([Component("part"), If(Failed("part"))], "leaves failing to its nodes"),
        ([RunTasks(Component("c", dict), []), If(Failed("dict"))], "no node outside a batch"),
        ([If(Failed("pay", "CardDeclined"))], "give an exception class"),
        ([If(Failed(dict))], "the name in Failed is"),
        ([Child(Var("kind"))], "give among="),
        ([Child(REFUND, among=[REFUND])], "among= is for a task that is a Var"),
        ([Child(Var("kind"), among=["nobody"])], "no task is called 'nobody'"),
        ([Child(Var("kind"), among=[REFUND, "job"])], "the task runs itself"),
        ([Child(REFUND, delay=1, timeout=1)], "nothing waits for a delayed child"),
        ([Parallel(dict, first=2)], "more than its branches"),
        ([Parallel(dict, dict, first=2)], "two branches write 'dict'"),
        ([RunTasks(dict, [], tolerate=1.5)], "or a share below 1"),
        ([RunTasks(dict, [], tolerate=True)], "or a share below 1"),
        ([RunTasks(dict, [], tolerate=1, stop_on_failure=True)], "leave out stop_on_failure="),
        ([RunTasks(dict, [], into="x", failures_into="x")], "rename one"),
    ],
)
def test_a_mistake_is_named(nodes, problem):
    (found,) = validate(Task("job", *nodes))
    assert problem in found


def test_a_poller_takes_no_timeout():
    (found,) = validate(Task("job", Polling(Child(REFUND), every=1), timeout=5))
    assert "give timeout= to its children" in found
