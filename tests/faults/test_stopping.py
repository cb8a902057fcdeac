"""Stopping is not failing."""

import asyncio
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from taskloom import Client, Runtime, Step, Task, current
from taskloom.clock import Clock
from taskloom.process import signals
from tests.faults.processes import await_cue, eventually, say
from tests.support import PATIENCE, Latch

BOTH = (signal.SIGINT, signal.SIGTERM)


def handlers():
    return [signal.getsignal(number) for number in BOTH]


def interruptions(db):
    return [event.data for event in Client(db).events() if event.type == "attempt_interrupted"]


def check_blameless(db, count=1):
    """That many attempts were interrupted, none is a suspect, and no run has ended."""
    assert [cut.get("suspect", False) for cut in interruptions(db)] == [False] * count
    assert {row.status for row in Client(db).views.execution_history()} == {"RUNNING"}


@pytest.fixture
def set_handler():
    before = handlers()
    yield signal.signal
    for number, handler in zip(BOTH, before, strict=True):
        signal.signal(number, handler)


def get_a_signal_in_a_finalizer(db, number):
    class Garbage:
        def __del__(self):
            signal.raise_signal(int(number))

    with Runtime(db) as rt:
        run = rt.start(Task("job", work_briefly))
        Garbage()
        run.result()
        threading.Event().wait()


def work_briefly():
    current().sleep(0.3)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, -2)])
def test_a_signal_that_python_drops_in_a_finalizer_still_stops_it_with_grace(
    launch, db, number, status
):
    program = launch(get_a_signal_in_a_finalizer, int(number))
    assert program.wait() == status, program.errors
    assert interruptions(db) == []


def shell(trap):
    script = f"{trap}; echo ready; while :; do sleep 0.01; done"
    if subprocess.run(script, shell=True).returncode:
        raise RuntimeError("the conversion failed")


def wait_for_a_subprocess(db, trap, how):
    if how == "own handler":
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))

    def start(rt):
        return rt.start(Task("job", shell), {"trap": trap})

    async def main():
        with Runtime(db) as rt:
            await start(rt)

    if how == "asyncio":
        asyncio.run(main())
    with Runtime(db) as rt, suppress(KeyboardInterrupt):
        start(rt).result()


@pytest.mark.parametrize(
    ("number", "trap", "how", "status"),
    [
        (signal.SIGINT, "trap 'exit 255' INT", "with", 0),
        (signal.SIGTERM, "true", "with", 143),
        (signal.SIGTERM, "trap 'sleep 0.1; exit 1' TERM", "own handler", 0),
        (signal.SIGINT, "trap 'exit 130' INT", "asyncio", -signal.SIGINT),
        (signal.SIGTERM, "trap 'exit 143' TERM", "asyncio", 143),
    ],
)
def test_a_step_whose_subprocess_got_the_same_signal_is_interrupted(
    launch, db, number, trap, how, status
):
    program = launch(wait_for_a_subprocess, trap, how)
    program.expect("ready")
    program.send_to_group(number)
    assert program.wait() == status, program.errors
    check_blameless(db)


def die_of_sigterm():
    subprocess.run("kill $$", shell=True, check=True)


def kill_own_worker():
    os.kill(os.getpid(), signal.SIGTERM)
    threading.Event().wait(PATIENCE)


@pytest.mark.parametrize("step", [Step(die_of_sigterm), Step(kill_own_worker, on="process")])
def test_a_signal_that_reaches_the_step_before_the_runtime_is_no_failure(
    open_runtime, db, caplog, step
):
    with open_runtime(clock=None) as rt:
        rt.start(Task("job", step))
        eventually(lambda: caplog.records)
    check_blameless(db)


def test_a_subprocess_that_is_signalled_while_nothing_stops_fails_its_step(rt):
    assert "SIGTERM" in rt.start(Task("job", die_of_sigterm)).wait().error


def test_a_failure_during_an_ordinary_close_is_a_failure(open_runtime, db):
    latch = Latch()

    def refuse():
        latch.hold()
        subprocess.run("exit 255", shell=True, check=True)

    rt = open_runtime(clock=None, grace=PATIENCE)
    run = rt.start(Task("job", refuse))
    latch.wait_until_held()
    closing = threading.Thread(target=rt.close)
    closing.start()
    wait_until_draining(rt)
    latch.release()
    closing.join()
    assert Client(db).get(run.id).status == "FAILED"


def wait_until_draining(rt):
    probe = Task("probe", Step(int, name="zero"))
    eventually(lambda: rt.views.steps(rt.start(probe).id)[0].status == "SCHEDULED")


def test_a_signal_that_the_application_survives_costs_a_step_no_retry(open_runtime, set_handler):
    heard, latch = [], Latch()
    set_handler(signal.SIGTERM, lambda number, frame: heard.append(number))

    def work():
        if current().attempt == 1:
            latch.hold()
        raise RuntimeError(f"attempt {current().attempt}")

    run = open_runtime().start(Task("job", work))
    latch.wait_until_held()
    signal.raise_signal(signal.SIGTERM)
    latch.release()
    assert (run.wait().error, heard) == ("work: RuntimeError: attempt 2", [signal.SIGTERM])


def test_a_signal_that_lands_on_another_thread_ends_the_wait_for_a_run(open_runtime):
    main, latch = threading.get_ident(), Latch()

    def signal_this_thread():
        eventually(lambda: sys._current_frames()[main].f_back.f_code is Clock.wait.__code__)
        signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
        latch.hold()

    run = open_runtime(clock=None).start(Task("job", signal_this_thread))
    with pytest.raises(SystemExit):
        run.result()
    assert run.status == "RUNNING"
    latch.release()


def use_a_pool_until_refused():
    with ThreadPoolExecutor(1) as pool:
        while True:
            pool.submit(threading.Event().wait, 0.01).result()


def end_without_closing(db):
    Runtime(db).start(Task("job", use_a_pool_until_refused))
    threading.Thread(target=threading.Event().wait, args=[0.2]).start()  # which delays the closing


def test_a_step_whose_thread_pool_refuses_work_at_exit_is_interrupted(launch, db):
    launch(end_without_closing).finish()
    check_blameless(db)


def test_a_step_whose_pool_is_shut_down_just_before_the_closing_is_interrupted(
    open_runtime, db, caplog
):
    """A pool says the same at exit, if one of its threads has noticed that first."""
    (pool := ThreadPoolExecutor()).shutdown()
    with open_runtime(clock=None) as rt:
        rt.start(Task("job", Step(lambda: pool.submit(int), name="submit")))
        eventually(lambda: caplog.records)
    check_blameless(db)


def stuck():
    threading.Event().wait()


def nest(db):
    signal.signal(signal.SIGTERM, lambda *_: say("heard"))
    with Runtime(db, grace=10 * PATIENCE) as outer, Runtime(f"{db}2", grace=10 * PATIENCE) as inner:
        for rt in (outer, inner):
            rt.start(Task("job", stuck))
        say("ready")
        await_cue()


def test_a_second_signal_ends_every_runtimes_grace_even_under_another_handler(launch, db):
    program = launch(nest)
    program.expect("ready")
    program.send(signal.SIGTERM)
    program.expect("heard")
    program.proceed()
    program.send_again(signal.SIGTERM)
    program.finish()
    check_blameless(db)
    check_blameless(f"{db}2")


@pytest.mark.parametrize("number", BOTH)
def test_a_signal_that_is_delivered_twice_leaves_the_grace(db, number, set_handler, monkeypatch):
    monkeypatch.setattr(signals, "ECHO_SECONDS", PATIENCE)
    set_handler(signal.SIGINT, signal.default_int_handler)

    def work():
        wait_until_draining(rt)
        os.kill(os.getpid(), number)
        current().sleep(0.2)

    with pytest.raises((KeyboardInterrupt, SystemExit)), Runtime(db, grace=PATIENCE) as rt:
        run = rt.start(Task("job", work))
        signal.raise_signal(number)
    assert Client(db).get(run.id).status == "SUCCEEDED"


def test_two_signals_at_once_raise_once_and_end_the_grace(db, set_handler, monkeypatch):
    monkeypatch.setattr(signals, "ECHO_SECONDS", PATIENCE)
    set_handler(signal.SIGINT, signal.default_int_handler)
    latch = Latch()
    with pytest.raises(SystemExit), Runtime(db, grace=10 * PATIENCE) as rt:
        rt.start(Task("job", Step(lambda: latch.hold(), name="hold")))
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGINT)
    latch.release()
    check_blameless(db)


def test_handlers_come_back_in_whatever_order_runtimes_close(tmp_path):
    before = handlers()
    with Runtime(tmp_path / "a.db") as first, Runtime(tmp_path / "b.db"):
        first.close()
        with pytest.raises(SystemExit, match="143"):
            signal.raise_signal(signal.SIGTERM)
    assert handlers() == before


def test_an_ignored_signal_stays_ignored_and_a_later_handler_stays_set(db, set_handler):
    set_handler(signal.SIGTERM, signal.SIG_IGN)
    with Runtime(db):
        assert signal.getsignal(signal.SIGTERM) == signal.SIG_IGN
        set_handler(signal.SIGINT, print)
    assert handlers() == [print, signal.SIG_IGN]


def test_a_block_on_another_thread_leaves_the_handlers_alone(db):
    def use():
        with Runtime(db):
            return handlers()

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(use).result() == handlers()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_that_a_step_forks_dies_of_terminate_however_soon_that_comes(rt):
    def fork():
        child = multiprocessing.get_context("fork").Process(target=stuck)
        child.start()
        child.terminate()
        child.join(PATIENCE)
        return child.exitcode, list(signal.pthread_sigmask(signal.SIG_BLOCK, []))

    assert rt.start(Task("job", fork)).result() == (-signal.SIGTERM, [])
