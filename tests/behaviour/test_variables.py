"""Variables, `Var`, and the values that pass between steps."""

import math
import threading
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from uuid import UUID

import msgspec
import pydantic
import pytest

from taskloom import BadValue, Child, RunTasks, Sleep, Step, SubTask, Task, Var, WaitFor


def echo(value):
    return value


def test_parameters_are_filled_by_name_from_inputs_and_earlier_steps(rt):
    def total(count, price):
        return count * price

    def label(total, *, currency="EUR"):
        return f"{total} {currency}"

    assert rt.start(Task("job", total, label), {"price": 4, "count": 3}).result() == "12 EUR"


def test_parameters_are_converted_to_their_annotations(rt):
    def look(count: int, day: date, folder: Path, code: str):
        return count, day, folder, code

    inputs = {"count": "3", "day": "2030-02-01", "folder": "in", "code": "007"}
    assert rt.start(Task("job", look), inputs).result() == (3, date(2030, 2, 1), Path("in"), "007")


def test_a_value_that_does_not_fit_its_annotation_fails_the_step_naming_the_parameter(rt):
    def look(count: int):
        return count

    error = rt.start(Task("job", look), {"count": "many"}).wait().error
    assert error.startswith("look: ") and "'count'" in error and "int" in error


def test_a_missing_parameter_fails_the_step_with_what_was_wanted_and_what_there_was(rt):
    task = Task("job", Step(lambda path, size: None, name="upload"))
    error = rt.start(task, {"file": "a", "size": 1}).wait().error
    assert "'upload' needs 'path'; there is 'file', 'size'" in error


def test_a_steps_inputs_add_to_and_override_the_fill_by_name(rt):
    def resize(path, src, size):
        return path, src, size

    task = Task("job", Step(resize, inputs={"size": 80, "src": Var("path")}))
    outcome = rt.start(task, {"path": "a.jpg", "size": 10}).wait()
    assert outcome.value == ("a.jpg", "a.jpg", 80)
    assert outcome.variables["size"] == 10


def test_a_var_reaches_into_mappings_and_lists(rt):
    task = Task("job", Step(echo, inputs={"value": Var("order.lines.1.sku")}))
    assert rt.start(task, {"order": {"lines": [{"sku": "a"}, {"sku": "b"}]}}).result() == "b"


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("basket", "Var('basket') is not set; there is 'order'"),
        ("order.id", "Var('order.id') needs 'id', but 'order' has 'number'"),
    ],
)
def test_a_var_that_leads_nowhere_fails_its_node_and_says_what_there_is(rt, reference, message):
    task = Task("job", Step(echo, inputs={"value": Var(reference)}))
    error = rt.start(task, {"order": {"number": 1}}).wait().error
    assert error.startswith("echo: ") and error.endswith(message)


@pytest.mark.parametrize(
    ("node", "label"),
    [
        (Sleep(Var("bad"), name="node"), "duration"),
        (WaitFor("node", timeout=Var("bad")), "timeout"),
        (Step(echo, timeout=Var("bad"), name="node"), "timeout"),
        (Child(Task("child"), delay=Var("bad"), name="node"), "delay"),
        (SubTask(echo, times=Var("bad"), name="node"), "times"),
        (SubTask(echo, max_loops=Var("bad"), name="node"), "max_loops"),
        (SubTask(echo, max_time=Var("bad"), name="node"), "max_time"),
        (SubTask(echo, times=2, delay=Var("bad"), name="node"), "delay"),
        (RunTasks(echo, Var("bad"), name="node"), "items"),
        (RunTasks(echo, [1], Var("bad"), name="node"), "max_running_tasks"),
    ],
)
def test_a_var_with_an_unfit_value_fails_its_node_naming_the_option(rt, node, label):
    error = rt.start(Task("job", node), {"bad": "soon", "value": 1}).wait().error
    assert error.startswith(f"node: BadValue: {label} is 'soon'; give ")


def test_values_are_the_same_before_and_after_reopening(rt, reopen):
    value = {
        "json": [None, True, 2**70, 0.1, "\N{SNOWMAN}", {"$tuple": [1]}],
        "containers": [(1, (2,)), {3}, b"\x00\xff", {1: "a", "1": "b", (2, 3): "c"}],
        "numbers": [math.nan, -math.inf, Decimal("1.10")],
        "time": [datetime(2030, 1, 1, tzinfo=UTC), date(2030, 1, 1), timedelta(days=1)],
        "names": [UUID(int=1), Path("a/b")],
    }

    def describe(made):
        return repr(made)

    make = Step(lambda: value, name="made")
    task = Task("job", make, Step(describe, into="before"), Sleep(1), Step(describe, into="after"))
    run = rt.start(task)
    variables = reopen(rt, task).get(run.id).wait().variables
    assert variables["before"] == variables["after"] == repr(value)


@dataclass
class Point:
    x: int
    when: date


class Box(msgspec.Struct):
    corner: Point


class Colour(Enum):
    RED = "red"


class Order(pydantic.BaseModel):
    total: Decimal


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (Point(1, date.min), {"x": 1, "when": date.min}),
        (Box(Point(1, date.min)), {"corner": {"x": 1, "when": date.min}}),
        (Colour.RED, "red"),
        (Order(total=Decimal("9.50")), {"total": Decimal("9.50")}),
    ],
)
def test_a_record_is_stored_as_its_data_and_rebuilt_from_the_annotation(rt, value, data):
    def is_rebuilt(made: type(value)):
        return made == value

    outcome = rt.start(Task("job", Step(lambda: value, name="made"), is_rebuilt)).wait()
    assert outcome.variables == {"made": data, "is_rebuilt": True}


def test_a_result_that_cannot_be_stored_fails_its_step_naming_the_place(rt):
    task = Task("job", Step(lambda: {"rows": [1, threading.Lock()]}, name="load"))
    error = rt.start(task).wait().error
    assert error.startswith("load: ") and "['rows'][1] is of type lock" in error


def test_an_input_that_cannot_be_stored_is_refused_before_a_run_exists(rt):
    with pytest.raises(BadValue, match=r"inputs\['value'\]\[0\] is of type lock"):
        rt.start(Task("job", echo), {"value": [threading.Lock()]})
    assert rt.views.execution_history() == []


def test_steps_get_copies(rt):
    inputs = {"value": [1]}
    run = rt.start(Task("job", Step(lambda value: value.append(2), name="spoil"), echo), inputs)
    inputs["value"].append(3)
    assert run.result() == [1]


def test_resources_come_ahead_of_variables_and_are_never_stored(open_runtime, tmp_path):
    rt = open_runtime(resources={"token": "s3cr3t-token"})
    run = rt.start(
        Task("job", Step(lambda: "x", name="token"), Step(lambda token: len(token), name="use"))
    )
    assert run.result() == 12
    rt.close()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files and not any(b"s3cr3t" in path.read_bytes() for path in files)
