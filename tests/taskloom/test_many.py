"""Many starts at once, many waiters, and the awaitable forms of the commands."""

import asyncio
import math
import threading
from dataclasses import dataclass

import pytest

from taskloom import BadValue, Client, KeyConflict, NotFound, Status, Step, Task, WaitFor, watcher
from taskloom.process import inbox_reader
from taskloom.process.inbox import Inbox
from tests.support import PATIENCE, Latch


@dataclass
class Order:
    number: int

    def __post_init__(self):
        if self.number == 13:
            raise ValueError("unlucky")


def double(number):
    return 2 * number


DOUBLE, TYPED = Task("double", double), Task("typed", double, takes=Order)
ECHO = Task("echo", WaitFor("word"))


@pytest.fixture
def rt(open_runtime):
    return open_runtime(DOUBLE, TYPED, ECHO, clock=None)


@pytest.fixture(params=["runtime", "client"])
def sender(request, rt, db):
    return rt if request.param == "runtime" else Client(db)


def numbers(*given):
    return [{"number": number} for number in given]


def test_a_lot_is_one_commit(sender, rt):
    runs = sender.start_many("double", iter(numbers(*range(300))), labels={"lot": "a"})
    assert [run.result(PATIENCE) for run in runs] == list(range(0, 600, 2))
    assert len({event.at for event in rt.events() if event.type == "run_created"}) == 1
    assert len(rt.views.execution_history(labels={"lot": "a"})) == 300
    assert sender.start_many("double", []) == []


def test_keys_lead_to_runs_that_are_there_or_in_the_lot(sender):
    old = sender.start("typed", {"number": 1}, key="a")
    runs = sender.start_many("typed", [Order(1), *numbers("2", 2, 2)], keys=["a", "b", "b", None])
    assert [run.id for run in runs[:3]] == [old.id, runs[1].id, runs[1].id] != runs[3].id
    assert [run.result(PATIENCE) for run in runs] == [2, 4, 4, 4]


@pytest.mark.parametrize(
    ("task", "inputs", "keys", "error"),
    [
        ("double", numbers(1, 2), "kk", KeyConflict),
        ("double", [*numbers(1), {"number": object()}], None, BadValue),
        ("typed", numbers(1, "x"), None, BadValue),
        ("typed", numbers(1, 13), None, BadValue),
    ],
    ids=["key", "value", "type", "validator"],
)
def test_one_that_is_refused_is_named_and_none_starts(sender, task, inputs, keys, error):
    with pytest.raises(error, match=r"inputs\[1\]: .*none was started"):
        sender.start_many(task, inputs, keys=keys and list(keys))
    assert sender.views.execution_history() == []


@pytest.mark.parametrize(
    ("inputs", "keys", "words"),
    [
        ({"number": 1}, None, "give a list"),
        ([{}], [], "give one each"),
        (iter(int, 1), None, "10,000"),
    ],
    ids=["dict", "keys", "endless"],
)
def test_what_is_no_lot_is_refused(rt, inputs, keys, words):
    with pytest.raises(BadValue, match=words):
        rt.start_many("double", inputs, keys=keys)


def test_a_stored_lots_handles_lead_to_their_runs_or_its_refusal(rt, db, open_runtime):
    old, client = rt.start(DOUBLE, {"number": 1}, key="a"), Client(db)
    rt.close()
    same, new = client.start_many("double", numbers(1, 2), keys=["a", "b"])
    refused, _ = client.start_many("double", numbers(3, 4), keys=["c", "a"])
    assert (new.status, new.variables()) == (Status.SCHEDULED, {"number": 2})
    open_runtime(DOUBLE, clock=None)
    assert (same.result(PATIENCE), new.result(PATIENCE), client.get(same.id).id) == (2, 4, old.id)
    with pytest.raises(KeyConflict):
        refused.wait(PATIENCE)


def test_a_stored_lot_is_read_once_for_all_its_handles(rt, db, monkeypatch):
    rt.close()
    runs, reads, read = Client(db).start_many("double", numbers(1, 2, 3)), [], Inbox.read
    monkeypatch.setattr(Inbox, "read", lambda *given: reads.append(given) or read(*given))
    assert ([run.status for run in runs], len(reads)) == ([Status.SCHEDULED] * 3, 1)


def test_one_thread_serves_all_who_await_through_a_client(rt, db):
    async def main():
        runs = await Client(db).start_many_async("echo", [None] * 100)
        results = asyncio.gather(*runs)
        await asyncio.sleep(0)
        watchers = [each for each in threading.enumerate() if each.name == "taskloom-watcher"]
        for number, run in enumerate(runs):
            await rt.signal_async(run.id, "word", number)
        return await results, watchers

    results, watchers = asyncio.run(main())
    assert (results, len(watchers)) == (list(range(100)), 1)
    watchers[0].join(PATIENCE)
    assert not watchers[0].is_alive()


def test_a_waiter_hears_that_its_start_was_withdrawn(rt, db):
    rt.close()
    run = Client(db).start("echo")

    async def main():
        waiting = asyncio.ensure_future(run.wait_async())
        await asyncio.sleep(0)
        Inbox(db).remove(list(Inbox(db).queued()))
        await waiting

    with pytest.raises(NotFound):
        asyncio.run(main())


def test_a_waiter_hears_of_an_end_that_came_before_its_start_left_the_inbox(rt, db, monkeypatch):
    monkeypatch.setattr(watcher, "_RECHECK_SECONDS", math.inf)
    run, listings = Client(db).start("echo"), []
    rt.signal(run.id, "word", 1)
    monkeypatch.setattr(Inbox, "ids", lambda _: set() if len(listings) > 2 else linger())

    def linger():
        listings.append(run.id)
        return {run.id}

    assert asyncio.run(asyncio.wait_for(run.wait_async(), PATIENCE)).value == 1


def test_the_loop_goes_on_while_a_command_waits(sender, rt, monkeypatch):
    latch, engine = Latch(), rt._owner.dispatcher._engine
    turn = engine.turn
    monkeypatch.setattr(engine, "turn", lambda *arguments: (latch.hold(), turn(*arguments))[1])

    async def main():
        starting = asyncio.ensure_future(sender.start_async("echo"))
        await asyncio.to_thread(latch.wait_until_held)
        assert not starting.done()
        latch.release()
        run = await starting
        assert await run.pause_async() and await run.abort_async()
        return (await (await sender.get_async(run.id)).wait_async()).status

    assert asyncio.run(main()) is Status.ABORTED


@pytest.mark.skipif("sys.platform != 'linux'")
def test_a_client_wakes_the_owner(open_runtime, db, monkeypatch):
    monkeypatch.setattr(inbox_reader, "_IDLE_SECONDS", 3_600)
    open_runtime(Task("one", Step(lambda: 1, name="one")), clock=None)
    assert [Client(db).start("one").result(PATIENCE) for _ in range(3)] == [1] * 3
