"""VirtualClock."""

from datetime import UTC, datetime, timedelta

import pytest

from taskloom import BadValue, Child, NeverEnds, Sleep, SubTask, Task, Validator, WaitFor
from taskloom.testing import VirtualClock
from tests.behaviour.script import DAY, elapsed, poller
from tests.conftest import START


def test_now_is_aware_and_moves_without_a_runtime():
    clock = VirtualClock(start=datetime(2040, 5, 1, tzinfo=UTC))
    clock.advance(timedelta(days=1))
    clock.advance(0.5)
    assert clock.now() == datetime(2040, 5, 2, 0, 0, 0, 500_000, tzinfo=UTC)


def test_a_naive_time_and_a_negative_duration_are_refused(clock):
    with pytest.raises(BadValue, match="no time zone"):
        VirtualClock(start=datetime(2040, 5, 1))
    with pytest.raises(BadValue, match="no time zone"):
        clock.jump(datetime(2040, 5, 1))
    with pytest.raises(BadValue, match="zero or more"):
        clock.advance(-1)


def test_time_stands_still_while_steps_run(rt, script, clock):
    sleeper = rt.start(Task("sleeps", Sleep(0.001)))
    rt.start(Task("works", SubTask(script.step("a"), times=20))).result()
    assert (clock.now(), sleeper.status) == (START, "RUNNING")


def test_advance_stops_at_each_timer_and_lets_its_steps_end(rt, script, clock):
    rt.start(Task("one", Sleep(30), script.step("c")))
    rt.start(Task("two", Sleep(10), script.step("a", takes=5), Sleep(5), script.step("b")))
    clock.advance(30)
    assert [call[:2] for call in script.calls] == [("a", 10), ("b", 20), ("c", 30)]


def test_timers_that_are_due_together_fire_one_at_a_time_in_a_fixed_order(rt, script, clock):
    names = [f"step {number}" for number in range(8)]
    for name in names:
        rt.start(Task(name, Sleep(10), script.step(name)))
    clock.advance(10)
    assert script.names == names


def test_jump_makes_no_stops_on_the_way(rt, script, clock):
    rt.start(Task("job", Sleep(10), script.step("a"), Sleep(10), script.step("b")))
    clock.jump(START + timedelta(days=1))
    assert [call[:2] for call in script.calls] == [("a", DAY)]


def test_wait_moves_time_only_as_far_as_the_runs_end(rt, clock):
    rt.start(Task("long", Sleep(DAY)))
    rt.start(Task("short", Sleep(60))).wait()
    assert elapsed(clock.now()) == 60


def test_a_timeout_counts_virtual_time(rt, clock):
    run = rt.start(Task("job", Sleep(2 * DAY)))
    with pytest.raises(TimeoutError, match="a timer"):
        run.wait(timeout=DAY)
    assert elapsed(clock.now()) == DAY
    assert run.wait(timeout=timedelta(days=1)).status == "SUCCEEDED"


def test_waiting_for_a_signal_that_nobody_can_send_raises_and_says_why(rt):
    run = rt.start(Task("parent", Sleep(5), Child(Task("child", WaitFor("approval")))))
    with pytest.raises(NeverEnds, match=r"child 'child'.*the signal 'approval'"):
        run.result()


def test_waiting_for_a_paused_run_raises_and_says_why(rt, script):
    run = rt.start(Task("job", Sleep(5), script.step("a")))
    run.pause()
    with pytest.raises(NeverEnds, match="PAUSED"):
        run.wait()


def test_waiting_for_a_blocked_run_raises_and_says_why(rt, script, reopen):
    run = rt.start(Task("job", Sleep(5), script.step("a")))
    with pytest.raises(NeverEnds, match="missing code"):
        reopen(rt).get(run.id).wait()


def test_waiting_for_a_poller_raises_though_its_timers_never_run_out(rt):
    with pytest.raises(NeverEnds, match="POLLING"):
        rt.start(poller(Sleep(1, name="a"))).wait()


def test_a_wait_is_not_given_up_while_another_run_may_yet_end_it(rt):
    waiting = rt.start(Task("waits", WaitFor("go")))
    send = Validator(lambda: rt.signal(waiting.id, "go", "sent"), name="send")
    rt.start(Task("sends", SubTask(Sleep(DAY), times=30), send))
    assert waiting.result() == "sent"
