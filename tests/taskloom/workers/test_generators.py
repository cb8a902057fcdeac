import threading

import pytest

from taskloom import If, Retry, Step, Task, Validator
from taskloom.events import values
from tests.support import PATIENCE
from tests.taskloom.workers.support import attempts


@pytest.fixture(params=["plain", "async"])
def step(request):
    """A step that yields what the generator function does."""

    def step(generate, node=Step, **options):
        async def generate_async():
            for each in generate():
                yield each

        return node(generate if request.param == "plain" else generate_async, name="it", **options)

    return step


def test_each_value_is_kept_as_it_was_when_yielded(rt, step):
    def rows():
        row = {}
        for row["id"] in range(600):
            yield row

    assert rt.start(Task("job", step(rows))).result() == [{"id": id} for id in range(600)]


def test_a_generator_that_raises_is_retried_from_its_start(rt, step):
    failures = [ConnectionError()]

    def pages():
        yield 1
        if failures:
            raise failures.pop()
        yield 2

    assert rt.start(Task("job", step(pages, retry=Retry(2)))).result() == [1, 2]


def test_a_value_that_cannot_be_stored_is_placed_and_not_retried(rt, step):
    run = rt.start(Task("job", step(lambda: (each for each in [1, object()]), retry=Retry(2))))
    assert "the result[1]" in run.wait().error
    assert attempts(rt, run) == []


def test_an_endless_generator_meets_the_size_limit(rt, step, monkeypatch):
    monkeypatch.setattr(values, "MAX_BYTES", 2**20)

    def endless():
        while True:
            yield "x" * 1000

    run = rt.start(Task("job", step(endless, retry=Retry(2))))
    assert "over the limit of 1 MiB" in run.wait().error
    assert attempts(rt, run) == []


def test_an_endless_generator_is_closed_when_its_attempt_is_given_up(rt, step):
    begun, closed = threading.Event(), threading.Event()

    def endless():
        try:
            while True:
                yield begun.set()
        finally:
            closed.set()

    run = rt.start(Task("job", step(endless)))
    assert begun.wait(PATIENCE)
    run.abort()
    assert closed.wait(PATIENCE)


def test_a_generator_that_yields_nothing_is_false(rt, step):
    def nothing():
        yield from ()

    assert "'it' returned []" in rt.start(Task("job", step(nothing, Validator))).wait().error
    choice = If(nothing, then=[], otherwise=[Step(lambda: "none", name="report")])
    assert rt.start(Task("choose", choice)).result() == "none"
