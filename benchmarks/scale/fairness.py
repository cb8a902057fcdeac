"""Small calls beside a running batch of a million items.

From the batch's `start` to its end, other threads of the process start a one-step run and wait for
its result 20 times a second, and as often abort a run that is waiting for a signal. `probing` says
how they are timed.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from benchmarks.fresh import expect, in_fresh_process
from benchmarks.scale.batch import BATCH, check_results
from benchmarks.scale.findings import Finding
from benchmarks.scale.probing import CALLERS, ONE_STEP, promptly, run_one_step, waits_until
from benchmarks.settings import Settings
from taskloom import Run, Runtime, Task, WaitFor

_WAITER = Task("waiter", WaitFor("a signal that never comes"))


def measure(settings: Settings) -> Iterator[Finding]:
    count = settings.size(1_000_000)
    with settings.new_database() as path:
        all_waits = in_fresh_process(_call_beside_batch, path, count)
    for call, waits in zip(("a one-step run", "`abort`"), all_waits, strict=True):
        yield promptly(f"beside a batch of {count:,}: {call}", waits)


def _call_beside_batch(path: Path, count: int) -> list[list[float]]:
    with Runtime(path, [BATCH, ONE_STEP, _WAITER]) as runtime, ThreadPoolExecutor(2) as aside:
        waiters: SimpleQueue[Run] = SimpleQueue()

        def add_waiter() -> None:
            waiters.put(runtime.start(_WAITER))

        def abort() -> None:
            aside.submit(add_waiter)
            expect("whether the abort took effect", waiters.get(timeout=600).abort(), True)

        for _ in range(4 * CALLERS):  # enough that no caller has to wait for one
            add_waiter()
        batch = aside.submit(lambda: runtime.start(BATCH, {"count": count}).result())
        waits = waits_until(batch.done, partial(run_one_step, runtime), abort)
        check_results(batch.result(), count)
    return waits
