"""Triggers and backfills, and what the lists say of a poller."""

import pytest

from taskloom import Child, Polling, Sleep, Step, Task, WaitFor
from taskloom.events.instants import local_time
from tests.conftest import START
from tests.taskloom.cli.streams import table

hourly = Task("hourly", Polling(Child(Task("load", Sleep(1))), every=3600))


def details(cli, command):
    return [row["DETAIL"] for row in table(cli(command))]


def test_rounds_are_asked_for_and_marked_with_their_tick_and_cause(cli, clock, open_runtime):
    rt = open_runtime()
    rt.start(hourly, key="k")
    cli("backfill", "k", "2019-12-31T22:00Z", "2020-01-01T00:00Z")
    cli("trigger", rt.views.polling_history()[0].id)
    assert details(cli, "polling")[0].startswith("1 trigger to serve; a backfill from 20")
    clock.advance(10)
    rounds = table(cli("history", "--parent=k"))
    assert [row["CAUSE"] for row in rounds] == ["schedule", "trigger", "backfill", "backfill"]
    ticks = [local_time(START.replace(2019, 12, 31, hour)) for hour in (22, 23)]
    assert [row["TICK"] for row in rounds[2:]] == ticks
    assert f"backfill for {ticks[0]}" in cli("show", "k").stdout
    child = table(cli("history", "--task=load"))[-1]
    assert f"tick {ticks[1]}" in cli("show", child["ID"]).stdout


def test_a_request_that_gives_no_round_yet_says_why(cli, refused, rt):
    run = rt.start(hourly)
    empty = cli("backfill", run.id, "2019-06-01T00:10Z", "2019-06-01T00:20Z", exits=1)
    assert "has no tick from" in empty.stderr
    assert "before start" in refused("backfill", run.id, "1d", "7d")
    assert "in the future" in refused("backfill", run.id, "1d", "2999-01-01")
    assert "only a polling task" in refused("trigger", rt.start(Task("t", Sleep(1))).id)
    run.pause()
    assert "once it is no longer PAUSED" in cli("trigger", run.id).stderr
    run.abort()
    assert "has ended" in refused("trigger", run.id)


def test_each_list_says_that_a_pollers_child_is_blocked(cli, clock, open_runtime):
    def poller(*nodes):
        return Task("poller", Polling(Child(Task("load", Sleep(1), *nodes)), every=60))

    with open_runtime(poller(Step(lambda: 0, name="retired"))) as rt:
        rt.start("poller")
    open_runtime(poller())
    clock.advance(2)
    for command in ("history", "summary", "polling"):
        rows = table(cli(command, "--status=blocked"))
        assert rows and all("retired" in row["DETAIL"] for row in rows), command
    assert "not ok: BLOCKED: run " in cli("health", exits=1).stdout


@pytest.mark.parametrize("is_paused", [False, True])
def test_a_stop_shows_with_what_it_waits_for(cli, clock, rt, is_paused):
    run = rt.start(Task("poller", Polling(Child(Task("ask", WaitFor("go", timeout=40))), every=60)))
    clock.advance(61)  # the first round has failed
    if is_paused:
        run.pause()
    assert "it waits on" in cli("stop", run.id).stderr
    for command in ("history", "summary", "polling"):
        detail = details(cli, command)[0]
        assert "stop" in detail and "'go'" in detail, command
    assert "stopping" in cli("show", run.id).stdout.splitlines()[0]


def test_summary_says_what_each_of_a_pollers_two_rows_is(cli, rt):
    run = rt.start(hourly)
    assert details(cli, "summary") == [
        "counts the same children as its polling loop",
        f"the loop of run {run.id}",
    ]


def test_show_labels_the_error_of_a_polling_loop_as_its_last_rounds(cli, rt, clock):
    run = rt.start(
        Task("watch", Polling(Child(Task("look", Step(lambda: 1 / 0, name="f"))), every=60))
    )
    clock.advance()
    shown = cli("show", rt.views.poller(run.id).id).stdout
    assert "the last round failed: look > f: ZeroDivisionError" in shown
    assert "the next round is at" in shown
