from dataclasses import InitVar, dataclass, field, make_dataclass
from datetime import date
from uuid import UUID

import msgspec
import pydantic
import pytest

from taskloom import (
    BadValue,
    Child,
    Client,
    KeyConflict,
    Polling,
    Principal,
    Sleep,
    Status,
    Task,
    Var,
    WaitFor,
)
from taskloom.definition.compiler import compile_task
from tests.taskloom.declared.orders import EVERY_LIBRARY, WITH_FACTORIES, Order, TupleOrder, taking


@pytest.mark.parametrize("kind", EVERY_LIBRARY)
def test_a_dict_is_converted_and_an_instance_is_the_same_start(rt, kind):
    task = taking(kind)
    run = rt.start(task, {"id": "7", "due": "2030-01-02"}, key="k")
    variables = run.wait().variables
    assert (variables["id"], variables["due"]) == (7, date(2030, 1, 2))
    held = {name: value for name, value in variables.items() if name != "sleep"}
    assert rt.start(task, kind(**held), key="k").id == run.id


@pytest.mark.parametrize("kind", EVERY_LIBRARY)
@pytest.mark.parametrize(
    ("inputs", "problem"),
    [
        ({}, "needs 'id'"),
        ({"id": 1, "dew": None}, "no field 'dew'; did you mean 'due'"),
        ({"id": "seven"}, "'id' of "),
        ({"id": None}, "'id' of "),
        ({"id": 1, "due": [1]}, "'due' of "),
        (Principal("ann", []), "give a dict, or an instance of"),
    ],
)
def test_wrong_inputs_are_refused_alike_everywhere(open_runtime, db, kind, inputs, problem):
    rt = open_runtime(taking(kind))
    with pytest.raises(BadValue, match=problem) as inside:
        rt.start("job", inputs)
    rt.close()
    with pytest.raises(BadValue) as outside:
        Client(db).start("job", inputs)
    assert str(inside.value) == str(outside.value)
    assert "run_created" not in [each.type for each in open_runtime(taking(kind)).events()]


@pytest.mark.parametrize("kind", WITH_FACTORIES)
def test_defaults_are_filled_and_do_not_tell_keyed_starts_apart(rt, kind):
    task = taking(kind)
    run = rt.start(task, {"id": 1}, key="k")
    variables = run.wait().variables
    assert (variables["due"], variables["tags"], type(variables["token"])) == (None, [], UUID)
    for same in ({"id": 1}, {"id": "1", "tags": [], "due": None}):
        assert rt.start(task, same, key="k").id == run.id
    for other in ({"id": 2}, {"id": 1, "tags": ["a"]}, {"id": 1, "token": UUID(int=1)}):
        with pytest.raises(KeyConflict):
            rt.start(task, other, key="k")


def test_a_factory_deep_inside_does_not_tell_them_apart_either(rt):
    task = taking(make_dataclass("Cart", [("orders", list[Order])]))
    run = rt.start(task, {"orders": [{"id": 1}]}, key="k")
    assert rt.start(task, {"orders": [{"id": "1"}]}, key="k").id == run.id
    with pytest.raises(KeyConflict):
        rt.start(task, {"orders": [{"id": 2}]}, key="k")


def test_one_poller_serves_starts_that_mean_the_same(rt):
    task = taking(Order, Polling(Child(Task("tick", Sleep(0))), every=60))
    run = rt.start(task, {"id": 1})
    assert rt.start(task, {"id": "1", "tags": []}).id == run.id
    assert rt.start(task, {"id": 2}).id != run.id


def test_a_poller_that_gains_takes_is_taken_over_and_not_doubled(rt, clock):
    polling = Polling(Child(Task("tick", Sleep(0))), every=60)
    old = rt.start(Task("job", polling), {"id": 1})
    clock.advance()
    rt.register(taking(Order, polling))
    clock.advance()
    new = rt.start("job", {"id": 1})
    assert old.status is Status.STOPPED
    assert sum(e.type == "run_created" and e.data["task"] == "job" for e in rt.events()) == 2
    new.stop()
    assert new.wait().variables["due"] is None


def test_a_debounced_run_stands_for_its_last_inputs(rt):
    task = taking(Order)
    run = rt.start(task, {"id": 1}, key="k", debounce=5)
    assert rt.start(task, {"id": "2"}, key="k", debounce=5).id == run.id
    assert rt.start(task, {"id": 2}, key="k").id == run.id
    with pytest.raises(KeyConflict):
        rt.start(task, {"id": 1}, key="k")
    assert run.wait().variables["id"] == 2


def test_the_constructor_runs_once_and_an_instance_has_its_types_checked(rt):
    @dataclass
    class Price:
        cents: int
        scale: InitVar[int] = 100
        label: str = field(init=False)

        def __post_init__(self, scale):
            self.cents *= scale
            self.label = f"{self.cents}c"

    for inputs in ({"cents": 2}, Price(2), {"cents": 20, "scale": 10}):
        assert rt.start(taking(Price), inputs).wait().variables == {"cents": 200, "label": "200c"}
    with pytest.raises(BadValue, match="'id' of TupleOrder"):
        rt.start(taking(TupleOrder), TupleOrder("seven"))


def test_a_field_keeps_its_record_and_is_a_variable_under_its_own_name(rt):
    class Cart(pydantic.BaseModel):
        first_order: Order = pydantic.Field(alias="firstOrder")

    def due(first_order: Order):
        return first_order.id

    assert rt.start(taking(Cart, due), {"firstOrder": {"id": "3"}}).result() == 3


def test_a_child_gets_defaults_and_checks(rt):
    def both(id, due):
        return [id, due]

    parent = Task("parent", Child(taking(TupleOrder, both), inputs={"id": Var("id")}))
    assert rt.start(parent, {"id": "4"}).result() == [4, None]
    outcome = rt.start(parent, {"id": "four"}).wait()
    assert "'id' of TupleOrder" in outcome.error


def test_a_child_that_gains_takes_fails_a_parent_that_does_not_suit(open_runtime):
    rt = open_runtime(Task("job", Sleep(0)), Task("parent", Child("job", inputs={"id": 1})))
    rt.register(taking(Order))
    assert "computes 'token'" in rt.start("parent").wait().error


def test_a_scheduled_run_keeps_the_plan_that_checked_its_inputs(rt):
    run = rt.start(taking(TupleOrder, Sleep(0, into="old")), {"id": 1}, delay=5)
    rt.register(taking(Order, Sleep(0, into="new")))
    assert "old" in run.wait().variables


@pytest.mark.parametrize("kind", WITH_FACTORIES)
def test_the_plan_has_what_a_form_needs(kind):
    assert msgspec.json.decode(
        msgspec.json.encode(compile_task(taking(kind)).plan.takes.fields)
    ) == [
        described | ({"rules": "lax"} if issubclass(kind, pydantic.BaseModel) else {})
        for described in [
            {"name": "id", "type": [{"kind": "int"}], "required": True},
            {"name": "due", "type": [{"kind": "date"}, {"kind": "None"}], "default": None},
            {
                "name": "tags",
                "type": [{"kind": "list", "parts": [[{"kind": "str"}]]}],
                "default": [],
            },
            {"name": "token", "type": [{"kind": "UUID"}], "computed": True},
        ]
    ]


def test_a_plan_without_takes_does_not_mention_it():
    assert b"takes" not in msgspec.json.encode(compile_task(Task("job", WaitFor("go"))).plan)


@pytest.mark.parametrize(
    ("takes", "sent", "got", "wrong"),
    [
        (bool, "false", False, "no"),
        (date | None, "2030-01-02", date(2030, 1, 2), 5),
        (TupleOrder | bool, {"id": "1"}, (1, None), {"di": 1}),
    ],
)
@pytest.mark.parametrize("through", ["runtime", "client"])
def test_a_signal_is_converted_or_refused(rt, db, takes, sent, got, wrong, through):
    run = rt.start(Task("job", WaitFor("reply", takes=takes)))
    sender = rt if through == "runtime" else Client(db)
    with pytest.raises(BadValue, match="the signal 'reply'"):
        sender.signal(run.id, "reply", wrong)
    sender.signal(run.id, "reply", sent)
    assert run.result() == got


def test_a_signal_goes_by_the_plan_of_its_run(rt):
    run = rt.start(Task("job", WaitFor("reply", takes=bool)))
    rt.register(Task("job", WaitFor("reply", takes=str)))
    with pytest.raises(BadValue, match="bool"):
        rt.signal(run.id, "reply", "no")
    rt.signal(run.id, "reply", "false")
    assert run.result() is False
