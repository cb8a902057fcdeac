from dataclasses import make_dataclass
from functools import partial, wraps

import pydantic
import pytest

from taskloom import (
    Child,
    Component,
    DefinitionError,
    Graph,
    If,
    Parallel,
    Polling,
    RunTasks,
    Sleep,
    Status,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
    validate,
)
from tests.taskloom.declared.orders import Order, TupleOrder, taking


def load(id): ...
def ship(parcel): ...
def pair(first, second): ...
def lenient(parcel=None, errors=None, **others): ...


def with_parcel(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, parcel=1, **kwargs)

    return wrapper


PACK = Step(load, into="parcel")


@pytest.mark.parametrize(
    "nodes",
    [
        [PACK, ship, Sleep(Var("parcel.days")), If(Var("errors.load"), [lenient])],
        [lenient, with_parcel(ship), Step(partial(ship, parcel=1), name="bound")],
        [Step(ship, inputs={"parcel": Var("id")})],
        [If(Var("due"), [PACK]), ship],
        [Parallel(PACK, Sleep(1)), ship],
        [SubTask(If(Var("due"), [ship]), PACK, until=Var("parcel"))],
        [Graph(ship, PACK)],
        [RunTasks(pair, Var("tags"))],
        [RunTasks(ship, [1, 2], failures_into="parcel"), ship],
        [RunTasks(pair, [{"first": 1, "second": 2}])],
        [RunTasks(pair, [1], inputs={"first": 1})],
        [RunTasks(Component("each", Sleep(Var("item")), ship), [{"parcel": 1}])],
        [Polling(Child(Task("c", ship), inputs={"parcel": Var("mark")}, into="mark"), every=1)],
    ],
)
def test_what_could_be_filled_is_no_problem(nodes):
    assert validate(taking(Order, *nodes)) == []


@pytest.mark.parametrize(
    ("nodes", "problem"),
    [
        (
            [Step(load, into="parcels"), ship],
            "Step 'ship': nothing fills the parameter 'parcel'; did you mean 'parcels'?",
        ),
        ([ship, PACK], "'parcel'; there is 'id', 'due'"),
        ([Sleep(Var("dew"))], "nothing sets Var('dew'); did you mean 'due'?"),
        ([If(ship, [PACK])], "'parcel'"),
        ([SubTask(load, until=ship)], "'parcel'"),
        ([Parallel(PACK, ship)], "'parcel'"),
        ([If(Var("due"), [PACK], [ship])], "'parcel'"),
        ([Graph(Step(ship, into="parcel"))], "'parcel'"),
        ([RunTasks(PACK, [1]), ship], "'parcel'"),
        ([RunTasks(pair, [1])], "'second'"),
        ([RunTasks(ship, Var("tagz"))], "did you mean 'tags'?"),
    ],
)
def test_what_nothing_could_fill_is_named(nodes, problem):
    (found,) = validate(taking(Order, *nodes))
    assert problem in found
    assert validate(Task("job", *nodes)) == []


def test_resources_fill_parameters_and_no_var(open_runtime):
    task = taking(Order, ship)
    assert validate(task, resources=["parcel"]) == []
    (found,) = validate(taking(Order, Sleep(Var("parcel"))), resources=["parcel"])
    assert "a resource fills only a parameter" in found
    with pytest.raises(DefinitionError, match="did you mean 'parcels'"):
        open_runtime(task, resources={"parcels": 1})
    for options in ({"resources": {"parcel": 1}}, {"functions": {"ship": load}}):
        with open_runtime(task, **options) as rt:
            assert rt.start(task, {"id": 1}).wait().status is Status.SUCCEEDED


def test_a_model_that_keeps_other_keys_could_fill_anything(rt):
    class Open(pydantic.BaseModel, extra="allow"):
        pass

    assert rt.start(taking(Open, ship), {"parcel": 1}).wait().variables["parcel"] == 1


@pytest.mark.parametrize(
    ("task", "problem"),
    [
        (taking(int), "give a dataclass"),
        (taking(Order | None), "give a dataclass"),
        (taking(TupleOrder(1)), "give a class"),
        (taking(make_dataclass("Bad", ["errors"])), "holds the failed nodes"),
        (taking(Order, timeout=Var("limit")), "Var('limit')"),
        (Task("job", WaitFor("go", takes="bool")), "give a class"),
        (Task("job", WaitFor("go", takes=bool), WaitFor("go")), "another takes="),
        (Task("p", Child(taking(TupleOrder))), "needs 'id'"),
        (Task("p", Child(taking(TupleOrder), inputs={"idd": Var("x")})), "did you mean 'id'"),
        (Task("p", Child(taking(TupleOrder), inputs={"id": "x"})), "'id' of TupleOrder"),
        (Task("p", Child(taking(Order), inputs={"id": 1})), "computes 'token'"),
        (Task("p", Child(Var("kind"), among=[taking(TupleOrder)])), "needs 'id'"),
    ],
)
def test_a_wrong_declaration_or_child_is_named(task, problem):
    (found,) = validate(task)
    assert problem in found
