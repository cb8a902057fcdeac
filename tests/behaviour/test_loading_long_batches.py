"""A batch is loaded from its oldest open item on, and reads the earlier results in later turns."""

from random import Random

import pytest

from taskloom import Component, If, RunTasks, Sleep, Step, Task, Var
from taskloom.actors.run_tasks_batch import RunTasksBatch
from taskloom.actors.system.engine import Engine
from taskloom.actors.walk import batch_checkpoints, batch_lists
from tests.events.storage.test_stored_log import execute
from tests.faults.processes import query

COUNT = 60
HOUR = 3_600


@pytest.fixture(autouse=True)
def short_turns(monkeypatch):
    monkeypatch.setattr(batch_checkpoints, "ITEMS_A_CHECKPOINT", 4)
    monkeypatch.setattr(batch_lists, "BYTES_A_TURN", 1_000)


def invert(number):
    return 1 / number


def napping(step=invert, at_once=3, **options):
    template = Component("nap", Sleep(Var("nap")), step)
    return Task("batch", RunTasks(template, Var("rows"), at_once, into="results", **options))


def rows(zeros=(), slow=50):
    """That one item holds the batch up for an hour."""
    numbers = [0 if n in zeros else n + 1 for n in range(COUNT)]
    return [{"number": each, "nap": HOUR * (n == slow)} for n, each in enumerate(numbers)]


def inverses(given):
    return [1 / row["number"] if row["number"] else None for row in given]


def undoable(undone, step=invert):
    return Step(step, undo=Step(lambda number: undone.append(number), name="back"))


@pytest.mark.parametrize("step", [invert, undoable([])])
def test_a_load_walks_only_the_latest_items(rt, reopen, monkeypatch, step):
    task, entered, enter = napping(step, at_once=1), [], RunTasksBatch._enter_item
    run = rt.start(task, {"rows": rows()})
    rt = reopen(rt, task)
    monkeypatch.setattr(RunTasksBatch, "_enter_item", lambda b, n: entered.append(n) or enter(b, n))
    assert rt.get(run.id).result() == inverses(rows())
    assert entered == [*range(48, COUNT)]


@pytest.mark.parametrize("seed", range(8))
def test_a_batch_that_is_loaded_again_and_again_ends_as_one_that_is_not(rt, monkeypatch, seed):
    def forgetful(engine, *arguments):
        if dice.random() < (0.1 if seed else 1):
            engine.host.forget()
        return turn(engine, *arguments)

    dice, turn = Random(seed), Engine.turn
    given = [{"number": dice.randrange(8), "nap": dice.random() ** 9} for _ in range(COUNT)]
    rate = (20, 1) if seed % 2 else None
    task = napping(at_once=1 + seed % 4, failures_into="failed", rate=rate)
    plain = rt.start(task, {"rows": given}).wait()
    monkeypatch.setattr(Engine, "turn", forgetful)
    loaded = rt.start(task, {"rows": given}).wait()
    assert plain.variables["results"] == inverses(given)
    assert (loaded.error, loaded.variables) == (plain.error, plain.variables)


def test_failures_that_are_passed_over_count_against_tolerate(rt, reopen):
    task = napping(at_once=1, tolerate=2)
    run = rt.start(task, {"rows": rows(zeros={3, 9, 55})})
    outcome = reopen(rt, task).get(run.id).wait()
    assert f"3 of {COUNT} items failed, first item 3" in outcome.error
    assert outcome.variables["results"] == [*inverses(rows({3, 9}))[:55], *[None] * 5]


def test_a_timeout_just_after_a_load_keeps_every_result(rt, reopen):
    task = napping(at_once=1, timeout=60)
    run = rt.start(task, {"rows": rows()})
    outcome = reopen(rt, task, downtime=60).get(run.id).wait()
    assert outcome.variables["results"] == [*inverses(rows())[:50], *[None] * 10]


def test_items_that_are_passed_over_are_undone_once(rt, reopen):
    task = napping(undoable(undone := []), 1)
    run = rt.start(task, {"rows": rows(zeros={COUNT - 1})})
    assert reopen(rt, task).get(run.id).wait().status == "FAILED"
    assert undone == [*range(COUNT - 1, 0, -1)]


def test_no_event_holds_the_effects_of_more_items_than_a_checkpoint_has(rt, db):
    rt.start(napping(undoable([]), 1), {"rows": rows()}).result()
    assert query(db, "SELECT max(json_array_length(data, '$.effects')) FROM whole_events") == [(4,)]


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_restart_redoes_the_undone_items_of_a_batch_whose_last_had_no_effect(rt, is_nested):
    def book(number):
        booked.append(number)

    def confirm():
        assert len(booked) > 4

    booked, undone = [], []
    given = [{"number": number, "wanted": number < 4} for number in range(5)]
    batch = RunTasks(If(Var("wanted"), [undoable(undone, book)]), given, 1)
    run = rt.start(Task("batch", RunTasks(batch, [{}]) if is_nested else batch, confirm))
    assert run.wait().status == "FAILED"
    rt.restart(run.id).result()
    assert (booked, undone) == ([0, 1, 2, 3] * 2, [3, 2, 1, 0])


def test_an_item_that_lacks_the_key_of_passed_ones_is_not_given_whole(rt, reopen):
    task, given = napping(at_once=1), [*rows()[:3], *[{"nap": 0}] * 9, {"nap": HOUR}]
    run = rt.start(task, {"rows": given, "number": 5})
    outcome = reopen(rt, task).get(run.id).wait()
    assert outcome.variables["results"][-1] == 1 / 5


@pytest.mark.damages_log
@pytest.mark.parametrize("lost", ["item_ended", "item_started"])
def test_a_lost_event_blocks_the_run_and_gives_no_result(rt, db, clock, open_runtime, lost):
    task = napping(at_once=1)
    run = rt.start(task, {"rows": rows()})
    clock.advance()
    rt.close()
    number = 7 if lost == "item_ended" else 49
    execute(db, f"DELETE FROM events WHERE type = '{lost}' AND data ->> 'number' = {number}")
    rt = open_runtime(task)
    clock.advance(2 * HOUR)
    assert rt.get(run.id).status == "BLOCKED"
