import sqlite3
from contextlib import closing
from datetime import timedelta

from taskloom import Limit, Task, Var, WaitFor
from tests.conftest import START

per_customer = Limit("customer", at_once=1, per=Var("customer"))
order = Task("order", WaitFor("go"), limit=per_customer)
audit = Task("audit", WaitFor("go"), limit=[per_customer, Limit("auditor", at_once=1)])


def usage(rt):
    return {
        row.name: (row.running, row.waiting, row.oldest_wait and row.oldest_wait - START)
        for row in rt.views.limits()
    }


def test_the_counts_and_the_oldest_wait_follow_those_that_come_and_go(open_runtime, clock):
    rt, second = open_runtime(order, audit), timedelta(seconds=1)
    holder, _, first, twin = (rt.start(order, {"customer": name}) for name in "abab")
    clock.advance(1)
    last = rt.start(audit, {"customer": "b"})
    assert usage(rt) == {"customer": (2, 3, timedelta(0)), "auditor": (0, 1, second)}

    rt.abort(holder.id)
    assert usage(rt)["customer"] == (2, 2, timedelta(0))
    rt.abort(twin.id)
    assert usage(rt)["customer"] == (2, 1, second)
    rt.abort(last.id)
    rt.abort(first.id)
    assert usage(rt) == {"customer": (1, 0, None), "auditor": (0, 0, None)}


def test_reading_it_takes_no_more_work_when_more_wait(open_runtime, clock, db):
    rt = open_runtime(order)

    def instructions_with(customers):
        for customer in [*customers, *customers]:
            rt.start(order, {"customer": customer})
            clock.advance(1)
        instructions = []
        with closing(sqlite3.connect(db)) as connection:
            connection.execute("SELECT * FROM limits").fetchall()  # loads the schema
            connection.set_progress_handler(lambda: instructions.append(1), 1)
            connection.execute("SELECT * FROM limits").fetchall()
        return len(instructions)

    assert instructions_with(range(2)) == instructions_with(range(2, 20))
