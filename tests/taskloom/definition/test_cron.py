import zoneinfo
from datetime import UTC, datetime, timedelta

import pytest

from taskloom import BadValue, Child, Polling, Step, Task
from taskloom.definition import cron
from taskloom.events.instants import to_datetime, to_instant
from taskloom.events.ticks import Cron

NEW_YEAR = datetime(2030, 1, 1, tzinfo=UTC)  # a Tuesday


def upcoming(ticks, count):
    tick, moments = to_instant(NEW_YEAR, "start"), []
    for _ in range(count):
        moments.append(to_datetime(tick := ticks.first(tick)))
    return moments


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("@yearly", "0 0 1 1 *"),
        ("@annually", "0 0 1 1 *"),
        ("@monthly", "0 0 1 * *"),
        ("@weekly", "0 0 * * 0"),
        (" @Daily\n", "0 0 * * *"),
        ("@midnight", "0 0 * * *"),
        ("@hourly", "0 * * * *"),
        ("0 9 * * Monday-friday", "0 9 * * 1-5"),
        ("0 9 * * tues,Thurs", "0 9 * * 2,4"),
        ("0 9 1 january,Sept *", "0 9 1 1,9 *"),
        ("0 9 1 JUL,april *", "0 9 1 4,7 *"),
        ("0 9 * * 7", "0 9 * * 0"),
        ("0 9 * * MON-SUN", "0 9 * * *"),
        ("0 9 * * sat-sun", "0 9 * * 6,0"),
        ("0 9 * * FRI-MON", "0 9 * * 5,6,0,1"),
        ("0 9 * * 7-2", "0 9 * * 0,1,2"),
        ("0 9 * * FRI-TUE/2", "0 9 * * 5,0,2"),
        ("0 22-2 * * *", "0 22,23,0,1,2 * * *"),
        ("0 21-3/2 * * *", "0 21,23,1,3 * * *"),
        ("0 0 30-2 NOV-FEB *", "0 0 30,31,1,2 11,12,1,2 *"),
        ("5/20 * * * *", "5,25,45 * * * *"),
        ("/20 * * * *", "0,20,40 * * * *"),
        ("*/60 */24 * * *", "0 0 * * *"),
        ("0 9 ? * 1", "0 9 * * 1"),
        ("0 9 15 * ?", "0 9 15 * *"),
        ("30 0 9 ? * MON#2", "30 0 9 * * 1#2"),
        ("0 9 * * friday#3", "0 9 * * 5#3"),
        ("0 9 * * FRIL", "0 9 * * 5L"),
        ("0 9 * * L5", "0 9 * * 5L"),
        ("0 9 * * fri#L", "0 9 * * 5L"),
        ("0 9 last * *", "0 9 L * *"),
        ("  0\t9  * *   mon, wed ", "0 9 * * 1,3"),
    ],
)
def test_each_spelling_ticks_as_its_plain_form(written, plain):
    assert upcoming(cron.parse(written, "UTC"), 20) == upcoming(Cron(plain, "UTC"), 20)


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ("L * *", ["01-31", "02-28", "03-31"]),
        ("L-3 * ?", ["01-28", "02-25", "03-28"]),
        ("L-30 * *", ["01-01", "03-01", "05-01"]),
        ("LW * *", ["01-31", "02-28", "03-29"]),
        ("15W 5,6,9 *", ["05-15", "06-14", "09-16"]),
        ("1W 6,9 *", ["06-03", "09-02"]),
        ("31w * *", ["01-31", "03-29", "05-31"]),
        ("2,L-1 * *", ["01-02", "01-30", "02-02"]),
    ],
)
def test_days_counted_from_the_end_or_moved_to_a_weekday(days, expected):
    moments = upcoming(cron.parse(f"0 9 {days}", "UTC"), len(expected))
    assert [f"{moment:%m-%d}" for moment in moments] == expected


@pytest.mark.parametrize(
    "line",
    [" 0  3 * * * ", "0 9 * jan-mar mon-fri", "*/5 * * * * *", "0 0 lw * 5l,1#2", "0 0 * * 05L"],
)
def test_a_line_that_needs_no_rewriting_is_planned_to_the_letter(line):
    assert cron.parse(line, "UTC").expression == line


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("@reboot", "start the task when"),
        ("@every 5m", "use every="),
        ("*/120 * * * *", "a step of 120 is larger than the minute field"),
        ("0 0/36 * * *", "use every="),
        ("0 0 * * */14", "larger than the day of week field"),
        ("0 0 9 ? * MON 2030", "no year field"),
        ("0 9 * * * 2030", "no year field"),
        ("0 9 * * ? *", "no year field"),
        ("0 0 9 ? * 2-6", "write the day by name"),
        ("CRON_TZ=Asia/Tokyo 0 9 * * *", "give that as tz="),
        ("H 9 * * *", "Bad minute"),
        ("? 9 * * *", "Bad minute"),
        ("0 22-2/0 * * *", "Bad hour"),
        ("0 25-2 * * *", "Bad hour"),
        ("0 9 32W * *", "Bad day-of-month"),
        ("0 9 31W 2 *", "It never fires"),
        ("0 9 * * L", "Bad day-of-week"),
        ("0 9 * * MONSOON", "Bad day-of-week"),
        (" ", "Wrong number of fields"),
    ],
)
def test_what_cannot_be_honoured_is_refused(line, remedy):
    with pytest.raises(BadValue) as refusal:
        cron.parse(line, "UTC")
    assert str(refusal.value).startswith(f"cron is {line!r}: ") and remedy in str(refusal.value)


def test_a_stored_line_that_would_now_be_refused_goes_on_ticking():
    assert [moment.hour for moment in upcoming(Cron("*/120 * * * *", "UTC"), 2)] == [1, 2]


@pytest.fixture
def no_zone_files():
    zoneinfo.reset_tzpath([])
    zoneinfo.ZoneInfo.clear_cache(only_keys=["Asia/Kathmandu"])
    yield
    zoneinfo.reset_tzpath()


def test_a_poller_keeps_local_time_with_no_zone_files(no_zone_files, rt, clock):
    rounds = []
    note = Task("note", Step(lambda: rounds.append(clock.now()), name="note"))
    rt.start(Task("nightly", Polling(Child(note), cron="@daily", tz="Asia/Kathmandu")))
    clock.advance(timedelta(days=1))
    assert rounds == [NEW_YEAR + timedelta(hours=18, minutes=15)]
    with pytest.raises(BadValue, match="give a time zone"):
        cron.parse("@daily", "Asia")
