"""When the wall clock goes back, durations keep their pace, and times of day follow the wall."""

import threading
from datetime import timedelta

import pytest

from taskloom import Child, Retry, RunTasks, Sleep, Step, SubTask, Task, WaitFor
from taskloom.clock import Clock
from taskloom.events.instants import SECOND
from tests.behaviour.script import DAY, HOUR, MINUTE, elapsed, poller
from tests.conftest import START
from tests.support import PATIENCE


def move(clock, seconds):
    clock.jump(clock.now() + timedelta(seconds=seconds))


# Each takes 60 seconds.
TIMED = {
    "Sleep": lambda script: Sleep(60),
    "a step's sleep": lambda script: script.step("a", takes=60),
    "timeout": lambda script: Step(script.step("a", takes=DAY), timeout=60),
    "WaitFor": lambda script: WaitFor("never", timeout=60),
    "retry": lambda script: Step(script.flaky("a"), retry=Retry(2, delay=60)),
    "a loop's delay": lambda script: SubTask(script.step("a"), times=3, delay=30),
    "max_time": lambda script: SubTask(script.failing("a"), max_time=60, delay=7),
    "rate": lambda script: RunTasks(script.step("a"), range(4), rate=(2, 60)),
}


@pytest.mark.parametrize("timed", TIMED)
def test_a_duration_takes_as_long_as_ever(rt, script, clock, timed):
    run = rt.start(Task("job", TIMED[timed](script)))
    for _ in range(2):
        clock.advance(10)
        move(clock, -HOUR)
    run.wait()
    assert elapsed(clock.now()) == 60 - 2 * HOUR


@pytest.mark.parametrize("while_up", [True, False])
@pytest.mark.parametrize("timed", ["Sleep", "a loop's delay", "max_time", "rate"])
def test_and_through_a_reopening(rt, script, clock, open_runtime, timed, while_up):
    task = Task("job", TIMED[timed](script))
    run = rt.start(task)
    clock.advance()
    if not while_up:
        rt.close()
    move(clock, -HOUR)
    rt.close()
    open_runtime(task).get(run.id).wait()
    assert elapsed(clock.now()) == 60 - HOUR


def test_a_delay_keeps_its_pace_and_a_time_of_day_stays(rt, script, clock):
    rt.start(Task("delayed", script.step("delayed")), delay=60)
    rt.start(Task("parent", Child(Task("child", script.step("child")), delay=70)))
    rt.start(Task("fixed", script.step("fixed")), at=START + timedelta(seconds=60))
    move(clock, -HOUR)
    clock.advance(2 * HOUR)
    assert [call[:2] for call in script.calls] == [
        ("delayed", 60 - HOUR),
        ("child", 70 - HOUR),
        ("fixed", 60),
    ]


def test_every_goes_on_at_its_pace_and_says_when(rt, script, clock):
    rt.start(poller(script.step("a"), every=MINUTE))
    move(clock, -HOUR)
    assert elapsed(rt.views.polling_history()[0].next_round_at) == MINUTE - HOUR
    clock.advance(2 * MINUTE)
    assert script.times("a") == [0, MINUTE - HOUR, 2 * MINUTE - HOUR]
    assert rt.views.polling_history()[0].missed == 0


def test_cron_follows_the_wall_and_repeats_no_tick(rt, script, clock):
    rt.start(poller(script.step("a"), cron="0 * * * *"))
    clock.advance(HOUR + MINUTE)
    move(clock, -30 * MINUTE)
    clock.advance(2 * HOUR)
    assert script.times("a") == [HOUR, 2 * HOUR]


@pytest.mark.parametrize("while_up", [True, False])
def test_no_timer_fires_early_when_the_clock_is_put_right_again(
    rt, script, clock, open_runtime, while_up
):
    task = Task("job", Sleep(DAY), script.step("a"))
    run = rt.start(task)
    move(clock, -3_000 * DAY)
    clock.advance(MINUTE)
    if not while_up:
        rt.close()
    move(clock, 3_000 * DAY)
    rt.close()
    open_runtime(task).get(run.id).wait()
    assert script.times("a") == [DAY]


def test_an_idle_runtime_on_the_real_clock_notices(open_runtime):
    class Settable(Clock):
        back = 0

        def instant(self):
            return super().instant() - self.back

    clock, woke = Settable(), threading.Event()
    rt = open_runtime(clock=clock)
    rt.start(Task("job", Sleep(0.3), woke.set))
    clock.back = HOUR * SECOND
    assert woke.wait(PATIENCE)
