import asyncio
import threading

import pytest

from taskloom import Retry, RunFailed, RunTasks, Runtime, Step, Task, current
from tests.support import PATIENCE
from tests.taskloom.workers.support import attempts


def test_a_thousand_steps_are_in_flight_on_one_thread(open_runtime):
    barrier = asyncio.Barrier(1000)

    async def meet(item):
        await barrier.wait()
        return threading.get_ident(), threading.active_count()

    rt = open_runtime(workers=1)
    before = threading.active_count()
    run = rt.start(Task("crowd", RunTasks(meet, items=list(range(1000)), max_running_tasks=1000)))
    threads, counts = zip(*run.result(), strict=True)
    assert len(set(threads)) == 1
    assert max(counts) <= before + 1


class Stuck:
    """An async step that waits for ever, and whose clean-up has to await."""

    def __init__(self):
        self.entered, self.cleaned_up = threading.Event(), threading.Event()

    async def step(self):
        try:
            self.entered.set()
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            for _ in range(100):
                await asyncio.sleep(0)
            self.cleaned_up.set()
            raise


def test_abort_cancels_a_step_at_its_await(rt):
    run = rt.start(Task("job", (stuck := Stuck()).step))
    assert stuck.entered.wait(PATIENCE)
    run.abort()
    assert stuck.cleaned_up.wait(PATIENCE)


def test_closing_cancels_a_step_once_and_lets_it_clean_up(open_runtime):
    rt = open_runtime(grace=0)
    rt.start(Task("job", (stuck := Stuck()).step))
    assert stuck.entered.wait(PATIENCE)
    rt.close()
    assert stuck.cleaned_up.is_set()


def test_a_timeout_cancels_a_step_and_its_retry_goes_ahead(rt):
    async def slow_at_first():
        await current().sleep(100 if current().attempt == 1 else 1)
        return current().attempt

    run = rt.start(Task("job", Step(slow_at_first, timeout=5, retry=Retry(2))))
    assert run.result() == 2
    assert attempts(rt, run) == [(1, "failed")]


def test_a_step_that_is_cancelled_from_within_fails(rt):
    async def cancel_self():
        asyncio.current_task().cancel()
        await asyncio.sleep(0)

    assert "CancelledError" in rt.start(Task("job", cancel_self)).wait().error


def test_system_exit_in_a_task_that_a_step_made_leaves_the_loop_running(rt):
    async def leave():
        raise SystemExit(3)

    async def delegate():
        await asyncio.create_task(leave())

    for _ in range(2):
        assert rt.start(Task("job", delegate)).wait().error == "delegate: SystemExit: 3"


def test_current_follows_a_step_into_its_tasks_and_threads(rt):
    async def name():
        return current().step

    async def fan_out():
        return await asyncio.gather(name(), asyncio.to_thread(lambda: current().step))

    assert rt.start(Task("job", fan_out)).result() == ["fan_out", "fan_out"]


def test_a_runtime_works_inside_a_running_loop_and_awaiting_a_run_does_not_block_it(db):
    released = threading.Event()

    def wait_for_the_loop():
        return released.wait(PATIENCE)

    async def divide(by):
        return 6 / by

    async def application():
        with Runtime(db) as rt:
            asyncio.get_running_loop().call_soon(released.set)
            assert await rt.start(Task("wait", wait_for_the_loop))
            task = Task("divide", divide)
            assert await asyncio.gather(*(rt.start(task, {"by": by}) for by in (2, 3))) == [3, 2]
            assert rt.start(task, {"by": 6}).result() == 1
            with pytest.raises(RunFailed, match="ZeroDivisionError"):
                await rt.start(task, {"by": 0})

    asyncio.run(application())


def test_giving_up_an_await_leaves_the_run_going_and_awaitable(open_runtime):
    rt, released = open_runtime(clock=None), threading.Event()
    run = rt.start(Task("job", Step(lambda: released.wait(PATIENCE), name="wait")))

    async def application():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(run, 0.01)
        released.set()
        return await run

    assert asyncio.run(application())
