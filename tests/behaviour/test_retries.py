"""`jitter`, `never` and `RetryAfter`."""

from datetime import timedelta
from itertools import pairwise

import pytest

from taskloom import BadValue, Retry, RetryAfter, RunTasks, Sleep, Step, Task, validate


class Declined(ValueError):
    pass


def gaps(times):
    return [later - earlier for earlier, later in pairwise(times)]


def test_jitter_spreads_delays_round_their_length_and_under_max_delay(rt, script):
    retry = Retry(3, delay=100, factor=2, max_delay=200, jitter=0.25)
    rt.start(Task("job", RunTasks(Step(script.failing("call"), retry=retry), range(40), 40))).wait()
    keys = set(script.keys("call"))
    waits = [gaps([call.at for call in script.calls if call.key == key]) for key in keys]
    firsts, seconds = zip(*waits, strict=True)
    assert 75 <= min(firsts) < 100 < max(firsts) <= 125 and len(set(firsts)) > 30
    assert 150 <= min(seconds) < max(seconds) <= 200 and len(set(seconds)) > 30


@pytest.mark.parametrize("never", [Declined, (KeyError, Declined)])
@pytest.mark.parametrize(
    ("error", "calls"),
    [(ValueError(), 3), (Declined(), 1), (ExceptionGroup("", [OSError(), Declined()]), 1)],
)
def test_never_outweighs_on(rt, script, never, error, calls):
    rt.start(Task("job", Step(script.step("call", error), retry=Retry(3, never=never)))).wait()
    assert len(script.calls) == calls


def test_never_covers_a_timeout(rt, script):
    step = Step(script.step("call", takes=9), timeout=1, retry=Retry(3, never=TimeoutError))
    assert "TimeoutError" in rt.start(Task("job", step)).wait().error and len(script.calls) == 1


def test_never_holds_for_an_open_run_whose_definition_is_gone(rt, script, reopen):
    call = script.step("call", Declined())
    run = rt.start(Task("job", Sleep(5), Step(call, retry=Retry(3, never=ValueError))))
    reopen(rt, Task("job", call)).get(run.id).wait()
    assert len(script.calls) == 1


def test_retry_after_sets_the_next_delay_whatever_on_says_and_spends_an_attempt(rt, script):
    errors = RetryAfter(timedelta(hours=2)), OSError(), RetryAfter(0), RetryAfter(7)
    step = Step(script.step("call", *errors), retry=Retry(4, on=OSError, max_delay=60))
    error = rt.start(Task("job", step)).wait().error
    assert gaps(script.times("call")) == [7200, 2, 0]
    assert error == "call: RetryAfter: the step asked to be tried again in 7 s"


def test_retry_after_without_a_retry_says_what_is_missing(rt, script):
    assert "no retry=" in rt.start(Task("job", script.step("call", RetryAfter(1)))).wait().error


def test_bad_values_are_refused_by_name(script):
    with pytest.raises(BadValue, match="RetryAfter's duration is '120'; give seconds"):
        RetryAfter("120")
    for options in ({"jitter": 2}, {"jitter": "0.1"}, {"never": "ValueError"}):
        (problem,) = validate(Task("job", Step(script.step("call"), retry=Retry(2, **options))))
        assert f"Retry's {next(iter(options))} is" in problem
