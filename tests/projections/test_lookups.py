from contextlib import contextmanager

from taskloom import Child, Polling, Task, WaitFor
from taskloom.events.storage import files
from taskloom.events.storage.log import Log
from taskloom.projections.lookups import Lookups

waits = Task("waits", WaitFor("go", timeout=5))


@contextmanager
def lookups(db):
    with files.reading(db) as connection:
        yield Lookups(connection)


def is_open(db, task):
    with lookups(db) as found:
        return found.has_open_runs(task)


def test_a_task_has_open_runs_from_their_creation_to_their_end(rt, db, clock):
    for start in (
        lambda: rt.start(waits, delay=2),
        lambda: rt.start(Task("parent", Child(waits))),
        lambda: rt.start(Task("leaves", Child(waits, delay=2))),
        lambda: rt.start(Task("polls", Polling(Child(waits), every=3600))),
    ):
        start()
        clock.advance(1)
        assert is_open(db, "waits")
        clock.advance(10)
        assert not is_open(db, "waits")
    assert is_open(db, "polls") and not is_open(db, "unknown")


def test_open_pollers_come_oldest_first(rt, db):
    polls = Task("polls", Polling(Child(waits), every=60))
    first, second, third = (rt.start(polls, {"number": number}) for number in range(3))
    second.abort()
    with lookups(db) as found:
        assert found.open_pollers("polls") == [first.id, third.id]
        assert found.open_pollers("waits") == []


def test_stored_plans_include_those_that_were_replaced(rt, db):
    rt.start(waits).abort()
    rt.start(Task("waits", WaitFor("other")))
    with files.reading(db) as connection:
        assert {plan.nodes[0].name for plan in Log(connection).stored_plans()} == {"go", "other"}
