"""A restart takes a long batch up over many turns, and anything may happen between two of them."""

import pytest

from taskloom import Component, RunTasks, Step, Task, Var
from taskloom.actors.system.commands import RestartRun, Steer
from taskloom.actors.system.engine import Engine
from taskloom.actors.system.promise import Promise
from taskloom.actors.system.turn import Request
from taskloom.actors.walk import batch_lists
from taskloom.context import current
from tests.faults.processes import query

COUNT = 100
TURNS = range(0, 16, 3)


@pytest.fixture(autouse=True)
def short_turns(monkeypatch):
    monkeypatch.setattr(batch_lists, "BYTES_A_TURN", 9_000)


class Shop:
    def __init__(self):
        self.calls, self.broken, self.rate = [], {5, 70}, None

    def charge(self, number):
        self.calls.append((number, current().idempotency_key))
        assert number not in self.broken
        return number

    def look_up_rate(self):
        assert self.rate
        return self.rate

    def fail_once(self, rt, *nodes):
        nodes = nodes or [RunTasks(self.charge, Var("numbers"))]
        run = rt.start(Task("shop", *nodes), {"numbers": range(COUNT)})
        assert run.wait().status == "FAILED"
        self.keys = dict(self.calls)
        self.calls.clear()
        self.broken.clear()
        return run

    def charged_again(self):
        assert all(self.keys[number] == key for number, key in self.calls)
        return sorted(number for number, _ in self.calls)


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def after_restart(monkeypatch):
    """Calls `act`, once, that many turns after the next restart. It may give a command."""

    def arrange(turns, act):
        turn, restarts, counted = Engine.turn, [], iter(range(10**9))

        def disturbed(engine, inputs, *arguments):
            commands = [each.command for each in inputs if isinstance(each, Request)]
            if restarts and next(counted) == turns and (command := act(engine, restarts[0].run_id)):
                inputs = [*inputs, Request(command, Promise())]
            restarts.extend(each for each in commands if isinstance(each, RestartRun))
            return turn(engine, inputs, *arguments)

        monkeypatch.setattr(Engine, "turn", disturbed)

    return arrange


def abort(engine, run_id):
    return Steer(run_id, "abort")


def batch_of(rt, run):
    select = f"SELECT id FROM lifecycles WHERE run_id = '{run.id}' AND id != run_id"
    ((id,),) = query(rt.path, select)
    return rt.views.entry(id)


def test_only_what_failed_is_done_again_and_the_rest_is_queued_in_lots(rt, db, shop):
    again = rt.restart(shop.fail_once(rt).id)
    assert again.result() == [*range(COUNT)]
    assert shop.charged_again() == [5, 70]
    batch = batch_of(rt, again)
    assert (batch.total, batch.kept, batch.succeeded) == (COUNT, COUNT - 2, COUNT)
    lots = f"""SELECT json_array_length(data, '$.items') FROM events
        WHERE actor = '{batch.id}' AND type = 'items_queued'"""
    assert query(db, lots) == [(32,), (32,), (32,), (4,)]


@pytest.mark.parametrize("turns", TURNS)
def test_it_goes_on_from_the_log(rt, shop, after_restart, turns):
    run = shop.fail_once(rt)
    after_restart(turns, lambda engine, _: engine.host.forget())
    assert rt.restart(run.id).result() == [*range(COUNT)]
    assert shop.charged_again() == [5, 70]


def test_restarts_that_are_aborted_at_any_point_lose_nothing(rt, shop, after_restart):
    run, queued = shop.fail_once(rt), set()
    for turns in range(10):
        after_restart(turns, abort)
        run = rt.restart(run.id)
        assert run.wait().status == "ABORTED"
        queued.add(batch_of(rt, run).total)
    assert {0, 32} <= queued
    assert rt.restart(run.id).result() == [*range(COUNT)]
    assert shop.charged_again() == [5, 70]


def test_a_result_is_stale_although_an_aborted_restart_saw_the_change_first(
    rt, shop, after_restart
):
    def priced(number, rate):
        return shop.charge(number) * (rate or 1)

    look_up = Step(shop.look_up_rate, into="rate", on_failure="continue")
    run = shop.fail_once(rt, look_up, RunTasks(priced, Var("numbers")))
    shop.rate = 2
    after_restart(3, abort)
    aborted = rt.restart(run.id)
    assert (aborted.wait().status, batch_of(rt, aborted).total) == ("ABORTED", 0)
    stale = rt.restart(aborted.id)
    assert "depends on 'rate'" in stale.wait().error
    assert (batch_of(rt, stale).total, shop.calls) == (0, [])


def test_what_is_kept_inside_an_item_comes_with_its_lot(rt, shop):
    reserved = []

    def reserve(item):
        reserved.append(item)

    body = Component("order", reserve, Step(shop.charge, inputs={"number": Var("item")}))
    run = shop.fail_once(rt, RunTasks(body, Var("numbers")))
    assert rt.restart(run.id).result() == [*range(COUNT)]
    assert (sorted(reserved), shop.charged_again()) == ([*range(COUNT)], [5, 70])


def test_meanwhile_it_says_that_it_prepares_its_items(rt, db, shop, after_restart):
    reasons = []
    select = "SELECT waiting_on FROM entries WHERE kind = 'run_tasks' AND ended_at IS NULL"
    run = shop.fail_once(rt)
    after_restart(3, lambda *_: reasons.extend(query(db, select)))
    rt.restart(run.id).wait()
    ((reason,),) = reasons
    assert reason.startswith("a timer: the batch goes on preparing its items at ")
