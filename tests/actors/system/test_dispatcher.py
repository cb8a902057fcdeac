import sqlite3
from queue import SimpleQueue

import pykka
import pytest
from msgspec.structs import replace

from taskloom import Sleep, Status, Step, Task
from taskloom.actors.messages import Done, Success
from taskloom.actors.system.dispatcher import Dispatcher
from taskloom.actors.system.promise import wait_for_any
from taskloom.actors.system.subscriptions import Subscriptions
from taskloom.events.errors import LogError, RuntimeClosed, WriteFailed
from taskloom.events.instants import SECOND
from taskloom.events.values import encode
from tests.actors.context import fetch
from tests.actors.system.rig import Rig, request, start
from tests.support import PATIENCE, Latch


class StoppedClock:
    now = 0

    def instant(self):
        return self.now

    def reading(self):
        return self.now, 0

    def timers_allowed(self, running):
        return 1


@pytest.fixture
def rig(disk, request):
    return Rig(disk, Task("task", getattr(request, "param", fetch)))


@pytest.fixture
def subscriptions():
    subscriptions = Subscriptions()
    yield subscriptions
    subscriptions.close(PATIENCE)


@pytest.fixture
def dispatcher(rig, subscriptions):
    dispatcher = Dispatcher(
        rig.engine,
        rig.workers,
        StoppedClock(),
        subscriptions,
        LogError,
        on_blocked=print,
        screen=lambda ended: ended,
    )
    yield dispatcher
    dispatcher.close()


def test_waiters_and_subscribers_hear_of_an_end_once_it_is_on_disk(rig, subscriptions, dispatcher):
    heard, ending = SimpleQueue(), subscriptions.ending("a")
    subscriptions.subscribe(lambda notice: heard.put((type(notice), rig.count("done"))))
    dispatcher.ask(start("a"))
    dispatcher.post(rig.result())
    assert ending.result(PATIENCE).event.status is Status.SUCCEEDED
    assert [heard.get(timeout=PATIENCE) for _ in range(2)] == [(Success, 1), (Done, 1)]


def test_a_failed_commit_fails_the_caller_and_keeps_the_results(rig, subscriptions, dispatcher):
    ending, refused = subscriptions.ending("a"), request(start("b"))
    dispatcher.ask(start("a"))
    dispatcher.when_idle(lambda engine: True).result(PATIENCE)
    rig.disk.writer.arm(sqlite3.OperationalError("disk is full"), countdown=1_000)
    dispatcher.submit([rig.result(), refused])
    with pytest.raises(WriteFailed, match="disk is full"):
        refused.answer.result(PATIENCE)
    assert ending.result(PATIENCE).event.status is Status.SUCCEEDED
    assert rig.called() == [("a", "fetch")]


@pytest.mark.parametrize("cause", [MemoryError(), ZeroDivisionError()], ids=repr)
def test_a_dead_dispatcher_fails_all_who_wait_and_all_who_come(
    rig, subscriptions, dispatcher, cause
):
    latch = Latch()

    def die(*arguments):
        latch.hold()
        raise cause

    rig.engine.turn = die
    in_the_turn, queued = request(start("a")), request(start("b"))
    waiters = [subscriptions.ending("a"), dispatcher.when_idle(lambda engine: False)]
    dispatcher.submit([in_the_turn])
    latch.wait_until_held()
    dispatcher.submit([queued])
    latch.release()
    for waiter in [*waiters, in_the_turn.answer, queued.answer]:
        assert wait_for_any([waiter], PATIENCE)
        assert (type(waiter.error), waiter.error.__cause__) == (RuntimeClosed, cause)
    assert isinstance(subscriptions.ending("later").error, RuntimeClosed)
    with pytest.raises(RuntimeClosed, match=type(cause).__name__):
        dispatcher.ask(start("c"))


def test_closing_fails_those_who_wait_for_a_run(subscriptions, dispatcher):
    ending = subscriptions.ending("a")
    dispatcher.ask(start("a"))
    dispatcher.close()
    assert "open runs go on" in str(ending.error)


def test_stopping_every_actor_closes_the_runtime_and_blames_no_step(open_runtime):
    latch = Latch()
    rt = open_runtime(clock=None)
    rt.subscribe(lambda notice: None)
    run = rt.start(Task("job", Step(lambda: latch.hold(), name="held")))
    latch.wait_until_held()

    pykka.ActorRegistry.stop_all(timeout=PATIENCE)

    latch.release()
    with pytest.raises(RuntimeClosed, match="open runs go on"):
        run.result()
    assert "the runtime closed" in rt.views.attempts(run.id)[0].error


def test_large_values_that_come_together_each_get_a_turn(rig, dispatcher):
    sizes, turn = [], rig.engine.turn

    def counted(inputs, *rest):
        sizes.append(len(inputs))
        return turn(inputs, *rest)

    rig.engine.turn = counted
    requests = [request(start(id)) for id in "abcd"]
    for each in requests[:3]:
        each.command.inputs = {"text": encode("x" * 1_500_000)}
    dispatcher.submit(requests)
    assert [each.answer.result(PATIENCE) for each in requests] == [*"abcd"]
    assert [size for size in sizes if size] == [1, 1, 2]


@pytest.mark.parametrize("rig", [Step(fetch, timeout=2)], indirect=True, ids=["timeout"])
def test_a_result_that_came_in_time_is_not_timed_out_while_it_waits_for_a_turn(
    rig, subscriptions, dispatcher, monkeypatch
):
    endings = [subscriptions.ending(id) for id in "abc"]
    for id in "abc":
        dispatcher.ask(start(id))
    results = [replace(rig.result(each), size=2**21) for each in range(3)]
    with dispatcher._turning:  # as in a slow commit
        for result in results:
            dispatcher.post(result)
        monkeypatch.setattr(StoppedClock, "now", 3 * SECOND)
    assert {each.result(PATIENCE).event.status for each in endings} == {Status.SUCCEEDED}


@pytest.mark.parametrize("rig", [Sleep(0.01), Sleep(3600)], indirect=True, ids=["near", "far"])
def test_a_timer_fires_when_its_time_comes_and_nothing_else_does(
    subscriptions, dispatcher, monkeypatch
):
    ending = subscriptions.ending("a")
    dispatcher.ask(start("a"))
    dispatcher.when_idle(lambda engine: True).result(PATIENCE)
    assert not ending.done
    monkeypatch.setattr(StoppedClock, "now", 3600 * SECOND)
    assert ending.result(PATIENCE).event.status is Status.SUCCEEDED
