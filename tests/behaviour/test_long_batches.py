"""A long list is queued over several turns, and its results are joined as they come."""

import dataclasses

import pytest

from taskloom import RunTasks, Task, Var
from taskloom.actors.messages import Abort, Do
from taskloom.actors.system.engine import Engine
from taskloom.actors.walk import batch_lists
from taskloom.events.values import decode
from tests.actors.context import PARENT, actor_of, types
from tests.faults.processes import query

COUNT = 200


@dataclasses.dataclass
class Row:
    number: int


@pytest.fixture(autouse=True)
def small_lots(monkeypatch):
    monkeypatch.setattr(batch_lists, "BYTES_A_TURN", 1)
    monkeypatch.setattr(batch_lists, "_RESULTS_A_LOT", 16)


def double(number):
    return 2 * number


def doubling(**options):
    return Task("doubling", RunTasks(double, Var("numbers"), into="doubled", **options))


def lots_in(db):
    select = "SELECT json_array_length(data, '$.items') FROM events WHERE type = 'items_queued'"
    return [length for (length,) in query(db, select)]


@pytest.mark.parametrize(
    "numbers",
    [[*range(COUNT)], range(COUNT), (*range(COUNT),), [*map(Row, range(COUNT))]],
    ids=["list", "range", "tuple", "records"],
)
def test_every_item_is_queued_and_its_result_is_in_its_place(rt, db, numbers):
    assert rt.start(doubling(), {"numbers": numbers}).result() == [*range(0, 2 * COUNT, 2)]
    assert lots_in(db) == [32, 32, 32, 32, 32, 8]
    items = query(db, 'SELECT "index", value FROM items ORDER BY 1')
    assert items == [(number, str(2 * number)) for number in range(COUNT)]


def test_a_list_may_end_just_where_a_lot_does(rt, db):
    assert len(rt.start(doubling(), {"numbers": range(64)}).result()) == 64
    assert lots_in(db) == [32, 0]


def test_queueing_goes_on_from_the_log(rt, db, monkeypatch):
    turn = Engine.turn

    def forgetful(engine, *arguments):
        engine.host.forget()
        return turn(engine, *arguments)

    monkeypatch.setattr(Engine, "turn", forgetful)
    assert rt.start(doubling(), {"numbers": range(100)}).result() == [*range(0, 200, 2)]
    assert lots_in(db) == [32, 32, 4]


@pytest.mark.parametrize(("bad", "status"), [(20, "SUCCEEDED"), (21, "FAILED")])
def test_a_tolerated_share_is_one_of_the_whole_list(rt, bad, status):
    numbers = [None] * bad + [1] * (COUNT - bad)
    assert rt.start(doubling(tolerate=0.1), {"numbers": numbers}).wait().status == status


def test_a_batch_that_is_aborted_while_it_queues_has_a_place_for_each_item():
    context = actor_of(RunTasks(double, Var("numbers")), numbers=range(COUNT))
    assert types(context.when(Do(PARENT))) == ["batch_started", "timer_set"]
    *_, aborted, _ = context.when(Abort())
    assert (aborted.status, decode(aborted.value)) == ("ABORTED", [None] * COUNT)
