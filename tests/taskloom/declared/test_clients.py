import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, make_dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal

import attrs
import msgspec
import pydantic
import pytest

from taskloom import (
    BadValue,
    Client,
    KeyConflict,
    Limit,
    Sleep,
    Status,
    Task,
    Var,
    WaitFor,
)
from taskloom.definition.compiler import compile_task
from taskloom.events import values
from taskloom.events.values.declared.checking import conform_inputs
from taskloom.process import inbox_reader
from tests.support import PATIENCE
from tests.taskloom.declared.orders import (
    EVERY_LIBRARY,
    ModelOrder,
    Order,
    TupleOrder,
    taking,
)


@pytest.fixture
def closed(open_runtime, db):
    """Registers tasks, and gives a client with no runtime up."""

    def closed(*tasks):
        open_runtime(*tasks).close()
        return Client(db)

    return closed


@pytest.mark.parametrize("kind", EVERY_LIBRARY)
def test_a_stored_start_goes_through_the_class(closed, open_runtime, kind):
    client = closed(taking(kind))
    runs = [client.start("job", given) for given in ({"id": "7"}, kind(id=7))]
    rt = open_runtime(taking(kind))
    assert [rt.get(run.id).wait().variables["id"] for run in runs] == [7, 7]


def test_a_validator_refuses_a_client_now_or_when_a_runtime_opens(closed, open_runtime):
    client = closed(taking(Order))
    bad, good = (client.start("job", {"id": id}, key="k") for id in (-1, 1))
    rt = open_runtime(taking(Order))
    with pytest.raises(BadValue, match="never negative"):
        bad.wait()
    assert rt.get(good.id).wait().variables["id"] == 1
    with pytest.raises(BadValue, match="never negative"):
        client.start("job", {"id": -1})


def test_keyed_starts_that_mean_the_same_share_a_run(closed, open_runtime):
    client = closed(taking(Order))
    run = client.start("job", {"id": 1}, key="k")
    assert client.start("job", {"id": "1", "tags": []}, key="k").id == run.id
    rt = open_runtime(taking(Order))
    assert client.start("job", {"id": "1"}, key="k").id == run.id
    with pytest.raises(KeyConflict):
        client.start("job", {"id": 2}, key="k")
    rt.close()
    assert client.start("job", {"id": "1"}, key="k").id == run.id
    other = client.start("job", {"id": 2}, key="k")
    open_runtime(taking(Order))
    with pytest.raises(KeyConflict):
        other.wait()


def test_stored_signals_follow_their_start_in_order(closed, open_runtime):
    task = taking(Order, WaitFor("more", takes=Order, into="a"), WaitFor("more", takes=Order))
    client = closed(task)
    run = client.start("job", {"id": 0})
    with pytest.raises(BadValue, match="did you mean 'id'"):
        client.signal(run.id, "more", {"idd": 1})
    for id in ("1", -1, "2"):
        client.signal(run.id, "more", {"id": id})
    variables = open_runtime(task).get(run.id).wait().variables
    assert (variables["a"]["id"], variables["more"]["id"]) == (1, 2)


def test_a_limit_may_go_by_what_the_class_fills_in(closed, open_runtime):
    task = taking(Order, limit=Limit("one", 1, per=Var("token")))
    run = closed(task).start("job", {"id": 1})
    assert open_runtime(task).get(run.id).wait().status is Status.SUCCEEDED


def test_a_runtime_without_the_task_goes_by_the_schema(closed, open_runtime):
    run = closed(taking(TupleOrder)).start("job", {"id": "1"})
    assert open_runtime().get(run.id).wait().variables == {"id": 1, "due": None}


@pytest.mark.parametrize("trouble", [lambda: sys.exit(3), KeyError, RuntimeError])
def test_whatever_a_validator_raises_is_a_refusal(open_runtime, db, trouble):
    def check(self):
        if self.id:
            raise trouble()

    open_runtime(taking(make_dataclass("Odd", [("id", int)], namespace={"__post_init__": check})))
    with pytest.raises(BadValue):
        Client(db).start("job", {"id": 1})
    assert Client(db).start("job", {"id": 0}).id


@pytest.fixture
def slow():
    """A class whose validator waits until the test is over."""

    @dataclass
    class Slow:
        entered, released = threading.Event(), threading.Event()

        def __post_init__(self):
            self.entered.set()
            self.released.wait(PATIENCE)

    yield Slow
    Slow.released.set()


def test_a_slow_validator_holds_up_no_run_and_no_closing(open_runtime, db, slow):
    rt = open_runtime(taking(slow))
    with ThreadPoolExecutor() as pool:
        starting = pool.submit(Client(db).start, "job")
        assert slow.entered.wait(PATIENCE)
        assert rt.start(Task("other", Sleep(1))).wait().status is Status.SUCCEEDED
        rt.close()
        run = starting.result()
    slow.released.set()
    assert open_runtime(taking(slow)).get(run.id).wait().status is Status.SUCCEEDED


def test_a_validator_that_hangs_is_given_up(open_runtime, db, slow, monkeypatch):
    monkeypatch.setattr(inbox_reader, "_VALIDATOR_SECONDS", 0.05)
    open_runtime(taking(slow))
    with pytest.raises(BadValue, match="took more than"):
        Client(db).start("job")


class Colour(Enum):
    RED = "red"


@dataclass
class Tree:
    branches: "list[Tree]"


class Tagged(msgspec.Struct, tag=True, rename="camel"):
    order_id: int


class Thread(pydantic.BaseModel):
    id: int
    replies: "list[Thread]" = []


class Reshaped(pydantic.BaseModel):
    id: int

    @pydantic.model_validator(mode="before")
    @classmethod
    def anything(cls, data):
        return {"id": 1}


ANNOTATIONS = [
    *(int, float, bool, str, bytes, Decimal, date, datetime, Path, Any, Colour, Tree, Tagged),
    *(int | None, int | str, Literal["red", 1], Annotated[int, msgspec.Meta(gt=1)]),
    *(list[int], set[int], tuple[int, str], tuple[int, ...], dict[int, bool], list[Colour]),
    *(Order, TupleOrder, ModelOrder, Thread, Reshaped, list[Order], dict[str, Order] | None),
    Annotated[int, pydantic.BeforeValidator(lambda _: 1)],
    list[Annotated[int, pydantic.BeforeValidator(lambda _: 1)]],
]
SAMPLES = [
    *(None, True, 0, 1, 2, 1.0, 1.5, "1", " 1_0 ", "1.0", "yes", "red", "2030-01-02", b"1", ""),
    *(Decimal(2), date(2030, 1, 2), Colour.RED, [], [1], ["1", "a"], (1,), {2}, range(2), ["red"]),
    *(
        {},
        {"id": "1"},
        {"id": True},
        {"id": 1, "x": 2},
        {"1": "yes"},
        [{"id": 1}],
        {"a": {"id": 1}},
    ),
    *({"branches": [{"branches": []}]}, {"type": "Tagged", "orderId": 1}, Order(1), [Order(1)]),
]
HOLDERS = {
    "dataclass": lambda it: make_dataclass("Holder", [("it", it)]),
    "pydantic": lambda it: pydantic.create_model(
        "Holder", it=(it, ...), __config__={"arbitrary_types_allowed": True}
    ),
    "converter": lambda it: attrs.make_class(
        "Holder", {"it": attrs.field(type=it, converter=repr)}
    ),
}


def accepts(attempt, *arguments, **options):
    try:
        attempt(*arguments, **options)
    except BadValue:
        return False
    return True


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("annotation", ANNOTATIONS)
def test_the_schema_refuses_nothing_that_the_class_accepts(holder, annotation):
    kind = HOLDERS[holder](annotation)
    record = compile_task(taking(kind)).plan.takes
    assert not [
        sample
        for sample in SAMPLES
        if accepts(values.load, values.encode({"it": sample}), kind)
        and not accepts(conform_inputs, {"it": values.encode(sample)}, record, lenient=True)
    ]


@pytest.mark.parametrize(
    ("annotation", "wrong"),
    [
        (Colour, "blue"),
        (Annotated[int, msgspec.Meta(gt=1)], 1),
        (list[Order], [{"id": 1}, {"id": "x"}]),
        (dict[str, Order] | None, {"a": {}}),
        (Tagged, {"type": "Other", "orderId": 1}),
        (ModelOrder, {"id": "x"}),
        (Thread, {"di": 1}),
    ],
)
def test_the_schema_refuses_what_is_wrong_deep_inside(closed, annotation, wrong):
    with pytest.raises(BadValue, match="'it' of Holder"):
        closed(taking(HOLDERS["dataclass"](annotation))).start("job", {"it": wrong})
