"""A process is killed while its runs, components and steps hold limits."""

import threading

from taskloom import Component, Limit, Runtime, Step, Task, WaitFor, current
from taskloom.testing import VirtualClock
from tests.conftest import START
from tests.faults.processes import await_cue, check_integrity, say
from tests.support import PATIENCE

API = Limit("api", at_once=1, rate=(1, 60))


def tasks(call):
    return [
        Task("whole", WaitFor("go"), limit=Limit("whole", at_once=1)),
        Task("part", Component("lock", WaitFor("go"), limit=Limit("lock", at_once=1))),
        Task("call", Step(call, limit=API)),
    ]


def hold_and_wait_to_be_killed(db):
    is_calling = threading.Event()

    def call(who):
        is_calling.set()
        await_cue()

    rt = Runtime(db, tasks(call), clock=VirtualClock(START))
    for who in "abc":
        for task in ("whole", "part", "call"):
            rt.start(task, {"who": who}, key=who, priority=int(who == "c"))
    assert is_calling.wait(PATIENCE)
    say("held")
    threading.Event().wait(PATIENCE)


def test_slots_windows_and_places_survive_a_kill(launch, db, open_runtime, clock):
    calls = []

    def call(who):
        calls.append((who, current().attempt, (clock.now() - START).total_seconds()))

    program = launch(hold_and_wait_to_be_killed)
    program.expect("held")
    program.kill()
    check_integrity(db)

    rt = open_runtime(*tasks(call))
    usage = [(row.name, row.running, row.waiting) for row in rt.views.limits()]
    assert usage == [("api", 0, 3), ("lock", 1, 2), ("whole", 1, 2)]
    rt.get(task="call", key="b").result()
    assert calls == [("c", 1, 60), ("a", 2, 120), ("b", 1, 180)]
    for task in ("whole", "part"):
        for who in "acb":
            run = rt.get(task=task, key=who)
            assert rt.views.entry(run.id).waiting_on == "the signal 'go'"
            rt.signal(run.id, "go")
            run.result()
    assert {(row.running, row.waiting) for row in rt.views.limits()} == {(0, 0)}
