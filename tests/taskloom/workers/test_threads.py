import threading
from contextvars import ContextVar

import pytest

from taskloom import NotAllowed, Retry, RunTasks, Step, Task, current
from tests.support import PATIENCE, Latch
from tests.taskloom.workers import steps
from tests.taskloom.workers.support import SkippingClock


def test_steps_in_a_row_share_one_thread(rt):
    task = Task("job", RunTasks(steps.where, items=[1] * 20, max_running_tasks=1))
    assert len(set(rt.start(task).result())) == 1


def test_threads_start_as_needed_up_to_workers(open_runtime):
    barrier = threading.Barrier(3)

    def meet(item):
        barrier.wait(PATIENCE)
        return threading.get_ident()

    run = open_runtime(workers=3).start(Task("job", RunTasks(meet, items=[1] * 9)))
    assert len(set(run.result())) == 3


def test_a_timed_out_step_is_counted_takes_no_worker_and_its_late_result_is_dropped(open_runtime):
    rt, latch = open_runtime(clock=(clock := SkippingClock()), workers=1), Latch()
    late = rt.start(Task("late", Step(latch.hold, timeout=600)))
    latch.wait_until_held()
    clock.skip(601)
    assert late.status == "FAILED"
    following = rt.start(Task("next", steps.where))
    assert (following.wait().status, rt.hung_threads) == ("SUCCEEDED", 1)
    latch.release()
    assert "TimeoutError" in late.wait().error


def test_three_tries_ten_seconds_apart_fail_at_twenty_seconds(rt, clock):
    start = clock.now()
    rt.start(Task("job", Step(steps.refuse, retry=Retry(3, delay=10, factor=1)))).wait()
    assert (clock.now() - start).total_seconds() == 20


def test_a_timeout_is_retried_only_if_retry_on_covers_it(rt):
    def slow():
        current().sleep(100)

    for on, count in ((KeyError, 1), (TimeoutError, 2), (OSError, 2)):
        run = rt.start(Task("job", Step(slow, timeout=1, retry=Retry(2, on=on))))
        assert "TimeoutError" in run.wait().error
        assert rt.views.steps(run.id)[0].attempts == count


def test_a_context_variable_does_not_leak_to_the_threads_next_step(rt):
    seen = ContextVar("seen", default=0)

    def count(item):
        seen.set(seen.get() + 1)
        return seen.get()

    task = Task("job", RunTasks(count, items=[1, 2], max_running_tasks=1))
    assert rt.start(task).result() == [1, 1]


def test_current_outside_a_step_says_so():
    with pytest.raises(NotAllowed, match="only inside a step"):
        current()
