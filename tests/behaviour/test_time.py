"""Ticks, cron, delayed starts and Sleep, through downtime, suspend and clock changes."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from taskloom import BadValue, Child, DefinitionError, Sleep, Task, Var
from tests.behaviour.script import DAY, HOUR, MINUTE, elapsed, poller, rounds
from tests.conftest import START

HELSINKI = ZoneInfo("Europe/Helsinki")
# At 01:00 UTC on these days, its clocks go from 03:00 to 04:00 and from 04:00 to 03:00.
SPRING, AUTUMN = datetime(2030, 3, 31, tzinfo=UTC), datetime(2030, 10, 27, tzinfo=UTC)


def test_ticks_stay_on_start_plus_a_multiple_of_every(rt, clock):
    clock.advance(0.5)
    rt.start(poller(Sleep(3, name="a"), every=10))
    clock.advance(59 * 10)
    assert [elapsed(row.started_at) for row in rounds(rt)] == [0.5 + 10 * k for k in range(60)]


def test_a_long_round_is_followed_by_one_prompt_round_and_the_rest_are_counted(rt, script, clock):
    durations = script.step("duration", 35, 0)
    task = poller(Child(Task("work", durations, Sleep(Var("duration"))), name="a"), every=10)
    rt.start(task)
    clock.advance(50)
    assert script.times("duration") == [0, 35, 40, 50]
    assert rt.views.polling_history()[0].missed == 2


def test_downtime_becomes_one_prompt_round(rt, script, clock, reopen):
    task = poller(script.step("a"))
    rt.start(task)
    rt = reopen(rt, task, downtime=10 * MINUTE + 30)
    clock.advance(30)
    assert script.times("a") == [0, 630, 660]
    assert rt.views.polling_history()[0].missed == 9


def test_a_suspend_gives_one_prompt_round(rt, script, clock):
    rt.start(poller(script.step("a")))
    clock.jump(START + timedelta(hours=8))
    assert (script.times("a"), rt.views.polling_history()[0].missed) == ([0, 8 * HOUR], 479)


def test_frequent_reopening_does_not_reset_the_countdown(rt, script, clock, reopen):
    task = poller(script.step("a"), every=HOUR)
    for _ in range(12):
        rt.start(task)
        clock.advance(5 * MINUTE)
        rt = reopen(rt, task)
    assert script.times("a") == [0, HOUR]


def test_cron_waits_for_its_first_tick_in_its_time_zone(rt, script, clock):
    rt.start(poller(script.step("a"), cron="0 3 * * *", tz="Europe/Berlin"))
    assert rt.views.polling_history()[0].next_round_at == START + timedelta(hours=2)
    clock.advance(2 * DAY)
    assert script.times("a") == [2 * HOUR, DAY + 2 * HOUR]


def test_cron_ticks_that_pass_during_downtime_become_one_round(rt, script, clock, reopen):
    task = poller(script.step("a"), cron="0 3 * * *")
    rt.start(task)
    rt = reopen(rt, task, downtime=3 * DAY)
    clock.advance(4 * HOUR)
    assert script.times("a") == [3 * DAY, 3 * DAY + 3 * HOUR]
    assert rt.views.polling_history()[0].missed == 2


@pytest.mark.parametrize(
    ("change", "local_times"),
    [
        (SPRING, ["30 03:30", "31 04:00", "01 03:30"]),
        (AUTUMN, ["26 03:30", "27 03:30", "28 03:30"]),
    ],
)
def test_a_daily_job_fires_once_on_the_day_that_clocks_change(
    rt, script, clock, change, local_times
):
    clock.jump(change - timedelta(days=1))
    rt.start(poller(script.step("a"), cron="30 3 * * *", tz=HELSINKI))
    clock.advance(3 * DAY - HOUR)
    assert [f"{row.started_at.astimezone(HELSINKI):%d %H:%M}" for row in rounds(rt)] == local_times


def test_a_daily_job_started_in_the_repeated_hour_does_not_fire_for_the_past(rt, script, clock):
    clock.jump(AUTUMN + timedelta(hours=1, minutes=10))
    rt.start(poller(script.step("a"), cron="30 3 * * *", tz=HELSINKI))
    assert rt.views.polling_history()[0].next_round_at > clock.now()
    assert rounds(rt) == []


@pytest.mark.parametrize("change", [SPRING, AUTUMN])
@pytest.mark.parametrize("schedule", [{"every": HOUR}, {"cron": "0 * * * *", "tz": HELSINKI}])
def test_hourly_rounds_and_delays_are_elapsed_time_when_clocks_change(
    rt, script, clock, change, schedule
):
    clock.jump((change - timedelta(hours=3, seconds=1)).astimezone(HELSINKI))
    began = elapsed(clock.now())
    rt.start(poller(script.step("a"), **schedule))
    rt.start(Task("later", script.step("b")), delay=12 * HOUR)
    clock.advance(12 * HOUR + 1)
    first = script.times("a")[0]
    assert script.times("a") == [first + HOUR * k for k in range(13)]
    assert script.times("b") == [began + 12 * HOUR]


@pytest.mark.parametrize(
    ("schedule", "message"),
    [({"cron": "daily"}, "cron is 'daily'"), ({"cron": "0 3 * * *", "tz": "CEST"}, "tz is 'CEST'")],
)
def test_a_bad_schedule_is_refused_at_start(rt, script, schedule, message):
    with pytest.raises(DefinitionError, match=f"task 'watch', Polling: {message}"):
        rt.start(poller(script.step("a"), **schedule))


@pytest.mark.parametrize(
    "when",
    [
        {"delay": 2 * HOUR},
        {"delay": timedelta(hours=2)},
        {"at": datetime(2030, 1, 1, 4, 0, 0, 0, HELSINKI)},
    ],
)
def test_a_run_is_scheduled_until_its_delay_or_time_also_through_reopening(
    rt, script, clock, reopen, when
):
    task = Task("job", script.step("work"))
    run = rt.start(task, **when)
    run = reopen(rt, task, downtime=HOUR).get(run.id)
    assert run.status == "SCHEDULED"
    run.result()
    assert script.times("work") == [2 * HOUR]


def test_a_time_in_the_past_starts_at_once(rt, script):
    rt.start(Task("job", script.step("work")), at=START - timedelta(days=1)).result()
    assert script.times("work") == [0]


def test_a_scheduled_run_that_is_aborted_never_runs(rt, script, clock):
    run = rt.start(Task("job", script.step("work")), delay=10)
    assert run.abort()
    clock.advance(20)
    assert (run.status, script.calls) == ("ABORTED", [])


def test_a_delayed_pollers_ticks_count_from_when_it_begins(rt, script, clock):
    rt.start(poller(script.step("a")), delay=25)
    clock.advance(100)
    assert script.times("a") == [25, 85]


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ({"at": datetime(2031, 1, 1)}, "has no time zone; give it one"),
        ({"at": "tomorrow"}, "give a datetime with a time zone"),
        ({"delay": -1}, "give a duration of zero or more"),
        ({"delay": 1, "at": START}, "give delay= or at=, not both"),
    ],
)
def test_a_bad_start_time_is_refused_before_a_run_exists(rt, when, message):
    with pytest.raises(BadValue, match=message):
        rt.start(Task("job"), **when)
    assert rt.views.execution_history() == []


@pytest.mark.parametrize("duration", [90, timedelta(seconds=90), Var("seconds"), Var("span")])
def test_sleep_takes_seconds_a_timedelta_or_a_var(rt, script, duration):
    inputs = {"seconds": 90, "span": timedelta(seconds=90)}
    rt.start(Task("job", Sleep(duration), script.step("after")), inputs).result()
    assert script.times("after") == [90]


@pytest.mark.parametrize(("downtime", "woken"), [(40, 100), (400, 400)])
def test_a_sleep_does_not_begin_again_on_reopening(rt, script, reopen, downtime, woken):
    task = Task("job", Sleep(100), script.step("after"))
    run = rt.start(task)
    reopen(rt, task, downtime=downtime).get(run.id).result()
    assert script.times("after") == [woken]
