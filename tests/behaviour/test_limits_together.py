"""Limits where they meet a batch's rate, a crowded turn, a closing, a takeover, or workers."""

from taskloom import Child, Component, Limit, Parallel, Polling, RunTasks, Sleep, Step, Task, Var
from taskloom.actors.system import host, limiter
from tests.behaviour.test_limits import EACH, ONE, TWO, finish, noting, usage
from tests.support import Latch


def test_an_item_waits_for_its_steps_limit_and_its_batchs_rate(rt, script):
    step = Step(script.step("call", takes=10), limit=ONE)
    rt.start(Task("job", RunTasks(step, range(4), rate=(3, 15)))).result()
    assert script.times("call") == [0, 15, 25, 35]


def test_a_branch_goes_on_if_another_calls_while_it_waits_for_the_rate(rt, script):
    rt.start(Task("holder", Sleep(50), limit=ONE))
    later = [Sleep(60), script.step("free")]
    template = Component("item", Parallel(Step(script.step("held"), limit=ONE), later))
    rt.start(Task("job", RunTasks(template, [0], rate=(1, 100)))).result()
    assert script.times("held") == [100]


def test_items_that_hold_a_limit_and_wait_for_workers_keep_their_batchs_rate(open_runtime, script):
    rt = open_runtime(workers=1)
    rt.start(Task("long", script.step("long", takes=100)))
    step = Step(script.step("call"), limit=TWO)
    rt.start(Task("job", RunTasks(step, range(2), rate=(1, 10)))).result()
    assert script.times("call") == [100, 110]


def test_a_batch_whose_turn_has_come_starts_its_item_in_a_crowded_turn(rt, script, monkeypatch):
    monkeypatch.setattr(host, "_EVENTS_A_TURN", 1)
    rt.start(Task("holder", Sleep(100), limit=ONE))
    template = Component("item", Step(script.step("call"), limit=ONE))
    run = rt.start(Task("job", RunTasks(template, range(3), rate=(9, 1))))
    run.result()
    assert script.times("call") == [100] * 3


def test_priority_holds_when_more_keys_open_at_once_than_a_turn_takes(
    rt, script, clock, reopen, monkeypatch
):
    monkeypatch.setattr(limiter, "_LOOKS_A_TURN", 2)
    each = Limit("each", rate=(1, 60), per=Var("who"))
    task = Task("job", Step(noting(script, takes=0), limit=[each, ONE]))
    ids = []
    for priority, who in enumerate("abcdef"):
        ids += [rt.start(task, {"who": who}, priority=priority).id for _ in range(2)]
        clock.advance(1)
    finish(map(reopen(rt, task, downtime=100).get, ids))
    assert "".join(script.names) == "abcdef" + "fedcba"


def test_a_step_that_closing_cuts_short_queues_again_by_its_priority(open_runtime):
    latch, calls = Latch(), []

    def work(who):
        calls.append(who)
        if len(calls) == 1:
            latch.hold()

    task = Task("job", Step(work, limit=ONE))
    rt = open_runtime(task, clock=None, grace=0)
    ids = [rt.start(task, {"who": "low"}).id]
    latch.wait_until_held()
    ids.append(rt.start(task, {"who": "high"}, priority=1).id)
    rt.close()
    latch.release()
    rt = open_runtime(task, clock=None)
    finish(map(rt.get, ids))
    assert calls == ["low", "high", "low"] and usage(rt) == {"one": (0, 0)}


def test_a_poller_that_waits_for_its_limit_is_taken_over_by_a_new_definition(
    rt, script, clock, reopen
):
    def watch(every):
        look = Child(Task("look", script.step("look")))
        return Task("watch", Polling(look, every=every), limit=ONE)

    holder = Task("holder", Sleep(100), limit=ONE)
    rt.start(holder)
    rt.start(watch(60))
    reopen(rt, holder, watch(10))
    clock.advance(125)
    assert script.times("look") == [100, 110, 120]


def test_a_number_too_long_to_print_is_a_key(rt, script):
    task = Task("job", Step(script.step("call", takes=1), limit=EACH))
    finish([rt.start(task, {"customer": 10**5000 + last}) for last in (0, 1, 0)])
    assert script.times("call") == [0, 0, 1]


def test_no_place_is_left_free_for_a_waiter_that_has_gone(rt, script):
    a, b = Limit("a", at_once=1), Limit("b", at_once=1)

    def start(name, limit, takes=0, timeout=None):
        step = Step(script.step(name, takes=takes), limit=limit)
        return rt.start(Task(name, step, timeout=timeout))

    start("has a", a, takes=20)
    start("has b", b, takes=10)
    start("gives up", [a, b], timeout=15)
    next_in_line = start("next", a)
    start("later", [a, b])
    start("overtakes", b, takes=100)
    next_in_line.result()
    assert script.times("next") == [20]
