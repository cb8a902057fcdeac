"""A task for each kind of node. Each takes `number`, and must come to twice that.

Every call of a step is written to a journal beside the log, as a witness that the log cannot sway.
"""

import asyncio
import random
import subprocess
import time

from taskloom import (
    Child,
    If,
    Parallel,
    Polling,
    Retry,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Validator,
    Var,
    WaitFor,
    current,
)


def append(path, *words):
    """One write, so a kill leaves whole lines."""
    with open(path, "ab", buffering=0) as file:  # noqa: PTH123
        file.write(f"{' '.join(map(str, words))}\n".encode())


def witness(journal):
    append(journal, current().idempotency_key, current().attempt)


def copy(number, journal):
    witness(journal)
    time.sleep(random.uniform(0, 0.01))
    return number


def double(number, journal):
    return 2 * copy(number, journal)


async def double_async(number, journal):
    witness(journal)
    await asyncio.sleep(random.uniform(0, 0.01))
    return 2 * number


def double_in_shell(number, journal):
    witness(journal)
    script = f"sleep 0.02; echo $((2 * {number}))"
    return int(subprocess.run(script, shell=True, check=True, capture_output=True).stdout)


def double_at_last(number, journal):
    witness(journal)
    if current().attempt < 3:
        raise ConnectionError("try again")
    return 2 * number


def add(left, right, journal):
    return copy(left + right, journal)


def check_items(number, results, journal):
    assert results == [2 * item for item in range(12)]
    return double(number, journal)


def count(journal, passes=0):
    return copy(passes + 1, journal)


def is_third(passes, journal):
    return copy(passes == 3, journal)


def is_odd(number, journal):
    return copy(number % 2, journal)


_NUMBER = {"number": Var("number")}

leaf = Task("leaf", double)
approval = Task("approval", WaitFor("approve", into="number"), double)
remote = Task("remote", Step(double, on="process"))
poller = Task("poller", Polling(Child(leaf, inputs={"number": 1}), every=0.05))

COMMON = [
    Task("chain", Step(copy, into="left"), Step(copy, name="again", into="right"), add),
    Task("batch", RunTasks(double, list(range(12)), 4, into="results"), check_items),
    Task("async", double_async),
    Task("shell", double_in_shell),
    Task("retry", Step(double_at_last, retry=Retry(3, delay=0.01))),
    Task("loop", SubTask(Step(count, into="passes"), Validator(is_third), max_loops=3), double),
    Task("branch", If(is_odd, then=[double], otherwise=[double_async])),
    Task("family", Child(leaf, delay=0.05, inputs=_NUMBER), Child(leaf, inputs=_NUMBER)),
    Task(
        "parallel",
        Parallel(Step(copy, into="left"), Sleep(0.03), Step(copy, name="again", into="right")),
        add,
    ),
]
TASKS = [*COMMON, approval, remote, poller]
