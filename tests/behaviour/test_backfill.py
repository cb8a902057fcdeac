"""The tick that a round stands for, `catch_up`, triggers and backfills."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from taskloom import (
    BadValue,
    Child,
    Client,
    NotAllowed,
    Polling,
    Retry,
    RunTasks,
    Sleep,
    Step,
    Task,
    Var,
    current,
)
from tests.behaviour.script import DAY, HOUR, elapsed, poller, rounds
from tests.conftest import START


@pytest.fixture
def ticks():
    return []


@pytest.fixture
def load(ticks):
    def load(takes=0):
        ticks.append(current().tick)
        current().sleep(takes)

    return load


def hours(ticks):
    return [elapsed(tick) / HOUR for tick in ticks]


def at(hours):
    return START + timedelta(hours=hours)


def test_the_tick_reaches_every_descendant_and_stays_on_a_retry_or_restart(rt, clock):
    seen = []

    def note(item=None):
        seen.append((current().tick, current().now()))
        if len(seen) < 3:
            raise ValueError("not yet")

    inner = Task("inner", RunTasks(Step(note, retry=Retry(2, delay=60)), [0]))
    rt.start(poller(Child(inner, name="outer"), cron="0 2 * * *", tz="Asia/Tokyo"))
    clock.advance(20 * HOUR)
    (failed,) = rt.views.execution_history(task="inner", status="FAILED")
    rt.restart(failed.id).result()
    night = datetime(2030, 1, 2, 2, tzinfo=ZoneInfo("Asia/Tokyo"))
    assert seen == [(night, night), (night, night + timedelta(minutes=1)), (night, at(20))]
    assert {tick.tzinfo for tick, _ in seen} == {night.tzinfo}
    assert failed.tick == rounds(rt)[0].tick == night


def test_outside_a_round_there_is_no_tick(rt, load, ticks):
    rt.start(Task("job", load)).result()
    assert ticks == [None]


SCHEDULES = [{"every": HOUR}, {"cron": "0 * * * *"}]


@pytest.mark.parametrize("schedule", SCHEDULES, ids=["every", "cron"])
@pytest.mark.parametrize(
    ("catch_up", "served"),
    [(False, [5]), (True, [2, 3, 4, 5]), (2.5 * HOUR, [3, 4, 5]), (timedelta(minutes=10), [])],
)
def test_missed_ticks(rt, reopen, clock, load, ticks, schedule, catch_up, served):
    task = poller(load, **schedule, catch_up=catch_up)
    rt.start(task)
    clock.advance(HOUR)
    ticks.clear()
    rt = reopen(rt, task, downtime=4.5 * HOUR)
    clock.advance(HOUR / 2)
    assert hours(ticks) == [*served, 6]
    assert rt.views.polling_history()[0].missed == 4 - len(served)


@pytest.mark.parametrize("catch_up", [0, -1, "yes", Var("x")])
def test_catch_up_is_a_switch_or_a_duration(rt, load, catch_up):
    with pytest.raises(Exception, match="catch_up is"):
        rt.start(poller(load, every=1, catch_up=catch_up))


@pytest.mark.parametrize(
    ("cron", "first", "count"),
    [("30 2 * * *", (3, 29), 4), ("30 2 * * *", (10, 25), 4), ("0 * * * *", (10, 25), 97)],
)
def test_each_tick_is_served_once_across_daylight_saving(
    rt, reopen, clock, load, ticks, cron, first, count
):
    zone = ZoneInfo("Europe/Berlin")
    start = datetime(2030, *first, 0, 0, 1, tzinfo=zone)
    end = start + timedelta(days=4)
    clock.jump(start)
    task = poller(load, cron=cron, tz=zone, catch_up=True)
    run = rt.start(task)
    rt = reopen(rt, task, downtime=end.astimezone(UTC) - start.astimezone(UTC))
    clock.advance()
    rt.get(run.id).backfill(start, end)
    clock.advance()
    instants = [tick.timestamp() for tick in ticks]
    assert instants[:count] == instants[count:] == sorted(set(instants))


@pytest.mark.parametrize("schedule", SCHEDULES, ids=["every", "cron"])
def test_a_backfill_covers_its_start_and_not_its_end(rt, clock, load, ticks, schedule):
    run = rt.start(poller(load, **schedule))
    clock.advance(1)
    ticks.clear()
    assert run.backfill(at(-3), at(0)) and run.backfill(at(-10.5), at(-8.5))
    assert not run.backfill(at(-0.9), at(-0.1))
    clock.advance()
    assert hours(ticks) == [-3, -2, -1, -10, -9]
    assert [(row.cause, row.tick) for row in rounds(rt)][-5:] == [("backfill", t) for t in ticks]


def test_a_trigger_runs_a_round_now_and_moves_no_tick(rt, clock, load, ticks):
    run = rt.start(poller(load, every=HOUR))
    clock.advance(HOUR / 2)
    assert run.trigger()
    clock.advance(HOUR)
    assert hours(ticks) == [0, 0.5, 1]
    assert [row.cause for row in rounds(rt)] == ["schedule", "trigger", "schedule"]


def test_rounds_never_overlap_and_a_backfill_starves_no_tick(rt, reopen, clock, load, ticks):
    task = poller(Step(load, inputs={"takes": HOUR / 4}, name="load"), every=HOUR)
    run = rt.start(task)
    run.backfill(at(-100), at(-90))
    clock.advance(HOUR * 0.6)
    run.trigger()
    (row,) = rt.views.polling_history()
    assert (row.triggers, row.backfill_from, row.backfill_until) == (1, at(-98), at(-90))
    clock.advance(3 * HOUR)
    assert hours(ticks) == [0, -100, -99, 0.6, 1, -98, -97, -96, 2, -95, -94, -93, 3, -92, -91]
    spans = [(row.started_at, row.ended_at) for row in rounds(rt)]
    assert all(one[1] <= other[0] for one, other in pairwise(spans))


def test_slow_ticks_starve_no_backfill(rt, clock, load, ticks):
    run = rt.start(poller(Step(load, inputs={"takes": 2 * HOUR}, name="load"), every=HOUR))
    run.backfill(at(-2), at(0))
    clock.advance(8 * HOUR)
    assert hours(ticks) == [0, -2, 4, -1, 8]


def test_a_backfill_sets_no_variable_and_leaves_the_pollers_health(rt, clock):
    def advance(mark):
        if current().tick < at(-1):
            raise ValueError("no data")
        return elapsed(current().tick)

    marks = []
    first = Child(Task("advance", advance), inputs={"mark": Var("mark")}, into="mark")
    second = Child(
        Task("note", Step(lambda mark: marks.append(mark), name="note")),
        inputs={"mark": Var("mark")},
    )
    run = rt.start(Task("watch", Polling(first, second, every=HOUR)), {"mark": None})
    clock.advance(HOUR)
    run.backfill(at(-1), at(0))
    run.backfill(at(-2), at(-1))
    clock.advance(1)
    assert marks == [0, HOUR, -HOUR, HOUR]
    assert run.variables() == {"mark": HOUR}
    (row,) = rt.views.polling_history()
    assert (row.trouble, row.succeeded_at, rt.health().failing_pollers) == (None, at(1), [])


def test_requests_wait_for_the_polling_to_begin_and_survive_a_reopening(
    rt, db, reopen, clock, load, ticks
):
    task = Task("watch", Sleep(60), Polling(Child(Task("load", load)), cron="0 0 * * *"))
    run = rt.start(task, delay=HOUR)
    run.backfill(at(-48), at(-24))
    rt.close()
    client = Client(db)
    client._clock = clock
    client.get(run.id).backfill(at(-24), at(0))
    reopen(rt, task)
    clock.advance(2 * HOUR)
    assert hours(ticks) == [-48, -24]


@pytest.mark.parametrize("schedule", SCHEDULES, ids=["every", "cron"])
def test_a_poller_that_takes_over_serves_what_was_left(rt, reopen, clock, load, ticks, schedule):
    slow = Step(load, inputs={"takes": 60}, name="load")
    run = rt.start(poller(slow, **schedule, catch_up=True))
    clock.advance(HOUR + 60)
    ticks.clear()
    run.pause()
    run.backfill(at(-3), at(0))
    changed = poller(slow, Sleep(1, name="rest"), **schedule, catch_up=True)
    rt = reopen(rt, changed, downtime=2 * HOUR)
    rt.get(run.id).resume()
    clock.advance(HOUR / 2)
    assert rt.get(run.id).status == "STOPPED"
    assert sorted(hours(ticks)) == [-3, -2, -1, 2, 3]
    assert rt.get(run.id).wait().variables == {}


def test_a_night_that_was_missed_during_a_deploy_is_served(rt, reopen, clock, load, ticks):
    rt.start(poller(load, cron="0 2 * * *"))
    reopen(rt, poller(load, Sleep(1, name="rest"), cron="0 2 * * *"), downtime=3 * HOUR)
    clock.advance(DAY)
    assert hours(ticks) == [2, 26]


def test_what_cannot_be_served_is_refused(rt, clock, load):
    plain, run = rt.start(Task("plain", Sleep(9))), rt.start(poller(Sleep(9, name="s"), every=HOUR))
    with pytest.raises(NotAllowed, match="only a polling task has rounds"):
        plain.trigger()
    with pytest.raises(BadValue, match="has no time zone"):
        run.backfill(datetime(2029, 1, 1), at(0))
    with pytest.raises(BadValue, match="which is before start"):
        run.backfill(at(0), at(-1))
    assert all(run.trigger() for _ in range(100))
    with pytest.raises(NotAllowed, match="100 triggers and backfills wait"):
        run.trigger()
    run.stop()
    with pytest.raises(NotAllowed, match="is stopping"):
        run.trigger()
    run.wait()
    with pytest.raises(NotAllowed, match="has ended as STOPPED"):
        run.backfill(at(-1), at(0))
    assert len(rounds(rt)) == 1


def test_a_backfill_of_the_future_is_refused(rt, db, clock, load, ticks):
    run = rt.start(poller(load, every=HOUR))
    with pytest.raises(BadValue, match=r"in the future; give a time up to 2030-01-01 00:00:00\+"):
        run.backfill(at(-2), at(2))
    clock.advance(HOUR / 2)
    assert hours(ticks) == [0]
    rt.close()
    with pytest.raises(BadValue, match="which is in the future"):
        Client(db).get(run.id).backfill(at(-2), datetime(2999, 1, 1, tzinfo=UTC))


def test_pruning_loses_no_request(rt, reopen, clock, load, ticks):
    task = poller(load, Sleep(60, name="rest"), every=DAY, catch_up=HOUR)
    rt.start(task).backfill(at(-96), at(0))
    clock.advance(150)
    assert rt.prune(timedelta(0)) > 0
    rt = reopen(rt, task, downtime=1.5 * DAY)
    clock.advance(DAY)
    rt.prune(timedelta(0))
    assert (hours(ticks), rt.views.polling_history()[0].missed) == ([0, -96, -72, -48, -24, 48], 1)


def test_a_takeover_that_is_hurried_by_an_abort_loses_nothing(rt, reopen, clock, load, ticks):
    old = rt.start(poller(Sleep(DAY, name="stuck"), every=HOUR, catch_up=True))
    old.backfill(at(-2), at(0))
    rt = reopen(rt, poller(load, every=HOUR, catch_up=True), downtime=2.5 * HOUR)
    rt.get(old.id).abort()
    clock.advance()
    assert hours(ticks) == [1, -2, 2, -1]


def test_a_takeover_repeats_no_tick_after_the_clock_is_set_back(rt, clock, load, ticks):
    rt.start(poller(load, cron="0 * * * *"))
    clock.advance(HOUR + 5)
    clock.jump(at(0.99))
    rt.start(poller(load, Sleep(1, name="rest"), cron="0 * * * *"))
    clock.advance(1.5 * HOUR)
    assert hours(ticks) == [1, 2]


def test_a_poller_that_is_cleaning_up_takes_no_request(rt, clock, load):
    run = rt.start(Task("watch", Polling(Child(Task("load", load)), every=60), always=[Sleep(9)]))
    clock.advance(1)
    run.abort()
    assert not run.trigger()


def test_requests_outlive_a_run_that_fails_before_it_polls(rt, script, clock, load, ticks):
    polling = Polling(Child(Task("load", load)), cron="0 0 * * *")
    rt.start(Task("watch", script.failing("prepare", takes=5), polling)).backfill(at(-24), at(0))
    rt.register(Task("watch", polling))
    clock.advance(10)
    assert hours(ticks) == [-24]
