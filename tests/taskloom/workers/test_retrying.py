"""`RetryAfter` and `never=` from every kind of worker."""

import pytest

from taskloom import Retry, RetryAfter, Step, Task, current
from tests.taskloom.workers.steps import Awaited
from tests.taskloom.workers.support import attempts

PLACES = {
    "async": lambda function, retry: Step(Awaited(function), retry=retry),
    "process": lambda function, retry: Step(function, on="process", retry=retry),
}
each_place = pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)


class Declined(ValueError):
    pass


def throttled():
    if current().attempt == 1:
        raise RetryAfter(7_200)
    return current().attempt


def declined():
    raise ValueError("for now") if current().attempt == 1 else Declined("for good")


@each_place
def test_retry_after_sets_the_delay(rt, clock, place):
    began = clock.now()
    run = rt.start(Task("job", place(throttled, Retry(2, on=OSError))))
    assert (run.result(), (clock.now() - began).total_seconds()) == (2, 7_200)


@each_place
def test_never_ends_the_retries(rt, place):
    run = rt.start(Task("job", place(declined, Retry(5, never=Declined))))
    assert run.wait().error.endswith("Declined: for good") and attempts(rt, run) == [(1, "failed")]
