"""`subscribe(name=)`, and health."""

from datetime import timedelta
from queue import SimpleQueue

import pytest

from taskloom import Client, Done, Failure, NotFound, RunTasks, Sleep, Step, Task
from taskloom.events.errors import WriteFailed
from taskloom.subscribers import DurableSubscriber
from tests.behaviour.script import poller
from tests.faults.processes import eventually
from tests.support import PATIENCE, Latch

NAP = Task("nap", Sleep(1))


class Ear(SimpleQueue):
    def __call__(self, notice):
        if not isinstance(notice, Done):
            self.put(notice)

    def hear(self, count):
        return [self.get(timeout=PATIENCE).sender for _ in range(count)]


def naps(rt, count):
    return [run.id for run in (rt.start(NAP) for _ in range(count)) if run.wait()]


def unheard(rt):
    return {each.name: each.unheard for each in rt.health().subscribers}


@pytest.mark.parametrize("name", [None, "alerts"])
@pytest.mark.parametrize("outside", [False, True])
def test_a_notice_says_what_ended_and_why(rt, db, script, name, outside):
    heard = SimpleQueue()
    with Client(db) as client:
        (client if outside else rt).subscribe(heard.put, name=name)
        run = rt.start(Task("job", RunTasks(Step(script.failing("a")), [0])))
        run.wait()
        notices = [heard.get(timeout=PATIENCE) for _ in range(4)]
    assert [type(each) for each in notices] == [Failure, Done] * 2
    assert {(each.task, each.run_id, each.error.type) for each in notices} == {
        ("job", run.id, "ItemsFailed")
    }
    assert [each.kind for each in notices[::2]] == ["run_tasks", "task_run"]


def test_it_hears_what_ended_while_it_was_away_and_pruning_keeps_that(rt, reopen, clock):
    ear, before = Ear(), naps(rt, 1)
    unsubscribe = rt.subscribe(ear, name="alerts")
    heard = naps(rt, 2)
    assert ear.hear(2) == heard
    unsubscribe()
    missed = naps(rt, 150)
    clock.advance(100)
    assert rt.prune(timedelta(0)) == len(before + heard)
    (row,) = rt.health().subscribers
    assert (row.unheard, row.lag, rt.health().problems) == (
        150,
        249,
        ["the subscriber 'alerts' is 249 s behind"],
    )

    rt = reopen(rt, NAP)
    rt.subscribe(ear, name="alerts")
    assert ear.hear(150) == missed
    eventually(rt.health)
    assert rt.prune(timedelta(0)) == 150
    assert sum(event.actor == "subscriber:alerts" for event in rt.events()) <= 3


def test_one_that_raises_is_called_again_and_holds_up_nobody(rt):
    ear, other, is_mended = Ear(), Ear(), []

    def shaky(notice):
        ear(notice)
        if not is_mended:
            raise SystemExit

    rt.subscribe(shaky, name="shaky")
    rt.subscribe(other, name="other")
    first, second = naps(rt, 2)
    assert (ear.hear(2), other.hear(2)) == ([first, first], [first, second])
    is_mended.append(True)
    eventually(lambda: unheard(rt) == {"other": 0, "shaky": 0})
    assert ear.hear(ear.qsize())[-1] == second


def test_one_that_raises_is_still_paused_while_its_place_cannot_be_stored(rt, db):
    rt.subscribe(print, name="alerts")()
    _, second = naps(rt, 2)
    pauses, unpaused = [], SimpleQueue()

    def send(command):
        if command.heard:
            raise WriteFailed("the disk is full")

    def shaky(notice):
        if notice.sender == second:
            unpaused.put(not pauses)
            eventually(lambda: subscribers)
            subscribers[0]._closing.wait = pauses.append
            raise ConnectionError

    subscribers = []
    subscribers.append(DurableSubscriber(db, "alerts", shaky, send))
    assert [unpaused.get(timeout=PATIENCE) for _ in range(3)] == [True, False, False]
    subscribers[0].stop()
    assert pauses[:2] == [0.1, 0.2]


def test_an_async_callback_is_awaited(rt):
    ear = Ear()

    async def alert(notice):
        ear(notice)

    rt.subscribe(alert, name="alerts")
    assert naps(rt, 1) == ear.hear(1)


def test_dropping_a_name_also_ends_those_that_stand_by(rt):
    rt.subscribe(ear := Ear(), name="alerts")
    assert naps(rt, 1) == ear.hear(1)
    rt.subscribe(print, name="alerts")
    rt.drop_subscriber("alerts")
    eventually(lambda: not any(each._thread.is_alive() for each in rt._durable))


def test_closing_lets_it_hear_the_last_ends(rt, reopen):
    ear = Ear()
    rt.subscribe(ear, name="alerts")
    ended = naps(rt, 3)
    rt = reopen(rt)
    assert (ear.hear(ear.qsize()), unheard(rt)) == (ended, {"alerts": 0})


def test_of_two_with_one_name_the_second_takes_over(rt, db):
    first, second = Ear(), Ear()
    unsubscribe = rt.subscribe(first, name="alerts")
    assert naps(rt, 1) == first.hear(1)
    with Client(db) as client:
        client.subscribe(second, name="alerts")
        assert naps(rt, 1) == first.hear(1)
        eventually(lambda: unheard(rt) == {"alerts": 0})
        unsubscribe()
        assert naps(rt, 1) == second.hear(1)


def test_a_client_may_subscribe_with_no_runtime_up(rt, db, open_runtime):
    ear = Ear()
    rt.close()
    with Client(db) as client:
        client.subscribe(ear, name="alerts")
        assert naps(open_runtime(), 1) == ear.hear(1)


def test_a_dropped_name_holds_nothing_back(rt, db, clock):
    rt.subscribe(print, name="alerts")()
    naps(rt, 1)
    clock.advance(1)
    with pytest.raises(NotFound, match="there is 'alerts'"):
        rt.drop_subscriber("alert")
    Client(db).drop_subscriber("alerts")
    assert (rt.prune(timedelta(0)), unheard(rt)) == (1, {})
    assert not [event for event in rt.events() if event.actor.startswith("subscriber")]


def test_health_names_each_problem(rt, db, reopen, script, clock, open_runtime):
    assert rt.health() and rt.health().problems == []
    watch = poller(script.failing("load"))
    failing, lost = rt.start(watch), rt.start(Task("lost", Sleep(5), script.step("gone")))
    rt = reopen(rt, watch)
    clock.advance(5)
    health = rt.health()
    assert (health.blocked, health.failing_pollers, bool(health)) == (
        [lost.id],
        [failing.id],
        False,
    )
    rt.close()
    clock.advance(155)
    Client(db).start("lost")
    health = rt.health(patience=0)
    assert (health.runtime_up, health.writable, health.timer_lag) == (False, True, 100)
    assert [problem.split()[1] for problem in health.problems] == [
        "runtime",
        "timer",
        "command",
        "run",
        "last",
    ]


def test_any_process_can_tell_that_the_log_cannot_be_written(open_runtime, db, monkeypatch):
    monkeypatch.setattr("taskloom.process.watched_store._FAILING_SECONDS", 0.5)
    rt, latch = open_runtime(clock=None), Latch()
    run = rt.start(Task("job", Step(lambda: latch.hold(), name="held")))
    latch.wait_until_held()
    connection = rt._owner.dispatcher._engine.host.store.log.connection
    connection.execute("PRAGMA query_only = ON")
    latch.release()
    eventually(lambda: Client(db).health().problems == ["the log cannot be written"])
    connection.execute("PRAGMA query_only = OFF")
    run.result()
    eventually(Client(db).health)
