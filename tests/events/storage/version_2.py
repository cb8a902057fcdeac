"""The tasks of the stored log `version_2.sql`, which `make_version_2.py` made.

Every later version must open that log and finish its runs, so once version 2 is released, neither
the dump, its inbox, nor the names in these tasks may change.
"""

from collections import deque
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from taskloom import (
    Child,
    Component,
    Failed,
    Graph,
    If,
    Limit,
    Parallel,
    Polling,
    Retry,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
    current,
)
from tests.events.storage import version_1
from tests.events.storage.version_1 import HOUR, count, counting, double, flaky, is_third, napper

DUMP = Path(__file__).with_suffix(".sql")
INBOX = DUMP.with_name("version_2_inbox")
AGE = 600  # seconds from `version_1.START` until the log was stored


class Unit(Enum):
    BOX = "box"


class Size(NamedTuple):
    width: int
    unit: Unit


@dataclass
class Line:
    article: str
    net: Decimal


SMALL = Size(1, Unit.BOX)


@dataclass
class Order:
    number: int
    size: Size = SMALL


EVERY_VALUE = [*version_1.EVERY_VALUE, [deque([1], 2), Fraction(1, 3), 1 + 2j, range(9)]]
LINES = [Line(f"article {n} of the spring catalogue", Decimal(n) / 4) for n in range(201)]
PAYMENTS = [{"number": n, "nap": HOUR * (n == 5)} for n in range(1, 6)]


def load() -> list[Line]:
    current().log.info("loaded", lines=200)
    return LINES[:200]


def extend(lines: list[Line]) -> list[Line]:
    current().log.warning("one was missing")
    return [*lines, LINES[200]]


def both(every_value, lines: list[Line]):
    return every_value, lines


def pages():
    """So long that they are queued in two lots, and so alike that they take little room."""
    return ["." * 2**14] * 33


def length(page):
    return len(page)


def confirm(number: int, size: Size, approved: bool):
    return Order(number, size) if approved else None


def upload():
    current().log.info("uploading")
    current().progress(1, 4, "files")
    current().sleep(HOUR)
    return current().attempt


def reserve():
    return "seat 12"


def release(reserve):
    current().sleep(HOUR)
    current().log.info("released", what=reserve)


def refund(double):
    current().log.info("refunded", amount=double)


def charge():
    raise ConnectionError("the bank is down")


def report(outcome):
    current().log.info("reported", status=outcome["status"])


def day():
    return current().tick.day


link = Limit("link", at_once=2, rate=(100, 1))
one_each = Limit("one each", at_once=1, per=Var("customer"))

leaf = Task("leaf", double)
timed_out = Task(
    "timed_out",
    Component("part", Step(upload, limit=link), timeout=1, on_failure="ignore"),
    If(Failed("part", TimeoutError), [double], [count]),
)
declined = Task("declined", charge, double)
late = Task("late", Polling(counting, every=100, catch_up=30))
faulty = Task("faulty", Sleep(1), double)
restarted = Task("restarted", double, Sleep(HOUR), count)
nap = Component("nap", double, Sleep(Var("item")), count)
half_done = Task(
    "half_done",
    RunTasks(
        Sleep(Var("item")), [0, "never", 0, 0, HOUR, 0], 1, tolerate=1, failures_into="failed"
    ),
)
pay = Component("pay", Step(double, undo=refund), Sleep(Var("nap")))
half_paid = Task("half_paid", RunTasks(pay, PAYMENTS, 1), charge)
wide = Task("wide", Parallel(Sleep(1), Sleep(1), timeout=HOUR))
restarted_batch = Task("restarted_batch", RunTasks(nap, [0, HOUR]))
by_customer = Task("by_customer", Sleep(HOUR), double, limit=one_each)
declared = Task("declared", WaitFor("approved", takes=bool), confirm, takes=Order)
large = Task("large", Step(load, into="lines"), Step(extend, into="lines"), WaitFor("go"), both)
nightly = Task("nightly", Polling(Child(Task("night", Sleep(HOUR), day)), cron="0 23 * * *"))

# Each is started once, with the key "open" and no inputs, and is still open in the stored log.
PLAIN = [
    Task("in_step", Step(upload, limit=link)),
    Task("behind_a_limit", Step(double, limit=link)),
    Task("in_backoff", Step(flaky, retry=Retry(2, delay=HOUR))),
    Task("in_child", Child(napper, key="shared")),
    Task("joined", Child(napper, key="shared")),
    Task("in_loop", SubTask(Step(count, into="total"), until=is_third, delay=HOUR)),
    Task("in_batch", RunTasks(WaitFor("reply", match=Var("item")), ["ann", "bo", "cy"], 2)),
    Task("long_batch", pages, RunTasks(Step(length, limit=link), Var("pages"), 1)),
    Task("in_graph", Graph(WaitFor("number"), double, count), timeout=9 * HOUR),
    Task(
        "in_race", Parallel([WaitFor("go"), Sleep(2 * HOUR)], Sleep(HOUR), first=1), WaitFor("go")
    ),
    Task("undoing", Step(reserve, undo=release), charge, always=[report]),
    Task("paused", Sleep(1), double),
]
TASKS = [*PLAIN, leaf, restarted, restarted_batch, half_done, by_customer, declared, large, nightly]
TASKS += [wide, half_paid]
