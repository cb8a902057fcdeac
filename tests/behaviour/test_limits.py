"""Limits on steps, components and tasks: who holds them, for how long, and who is next."""

from datetime import timedelta

import pytest

from taskloom import (
    BadValue,
    Child,
    Client,
    Component,
    Limit,
    NeverEnds,
    NotFound,
    Parallel,
    Polling,
    Retry,
    RunTasks,
    Sleep,
    Status,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
    current,
    rebuild,
)
from tests.behaviour.script import actor_of, elapsed
from tests.conftest import START
from tests.support import Latch

ONE = Limit("one", at_once=1)
TWO = Limit("two", at_once=2)
EACH = Limit("customer", at_once=1, per=Var("customer"))

# Ten seconds of work under a limit, wherever that may stand
PLACES = {
    "step": lambda work, limit: Task("job", Step(work, limit=limit)),
    "component": lambda work, limit: Task("job", Component("part", work, limit=limit)),
    "task": lambda work, limit: Task("job", work, limit=limit),
}
each_place = pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)


def finish(runs):
    return [run.wait().status for run in runs]


def usage(rt):
    return {row.name: (row.running, row.waiting) for row in rt.views.limits()}


def noting(script, takes=10):
    def work(who):
        script.note(who)
        current().sleep(takes)

    return work


@each_place
def test_at_once_holds_across_runs_and_they_go_by_arrival(rt, script, clock, place):
    task = place(noting(script), TWO)
    runs = [rt.start(task, {"who": who}) for who in "abcde"]
    clock.advance()
    assert usage(rt) == {"two": (2, 3)}
    finish(runs)
    assert [script.times(who) for who in "abcde"] == [[0], [0], [10], [10], [20]]
    assert usage(rt) == {"two": (0, 0)}


@each_place
def test_a_rate_is_a_sliding_window_across_runs(rt, script, clock, place):
    task = place(script.step("call"), Limit("api", rate=(2, timedelta(seconds=10))))
    runs = [rt.start(task)]
    clock.advance(4)
    finish(runs + [rt.start(task) for _ in range(4)])
    assert script.times("call") == [0, 4, 10, 14, 20]


@each_place
def test_a_higher_priority_goes_first(rt, script, place):
    task = place(noting(script), ONE)
    priorities = {"a": 0, "b": -1, "c": 0, "d": 5, "e": 0, "f": 5}
    finish([rt.start(task, {"who": who}, priority=p) for who, p in priorities.items()])
    assert "".join(script.names) == "adfceb"


@each_place
def test_a_busy_key_holds_up_no_other(rt, script, place):
    task = place(noting(script), [EACH, TWO])
    customers = {"a": 7, "b": "7", "c": 7.0, "d": "x", "e": None, "f": ""}
    finish([rt.start(task, {"who": who, "customer": c}) for who, c in customers.items()])
    assert [script.times(who)[0] for who in "abcdef"] == [0, 10, 20, 0, 10, 20]


@each_place
@pytest.mark.parametrize("rebuilt", [False, True])
def test_windows_and_places_in_line_survive_a_reopening(
    rt, db, script, clock, open_runtime, place, rebuilt
):
    task = place(noting(script, takes=0), Limit("api", rate=(1, 60)))
    ids = [rt.start(task, {"who": who}, priority=(who == "c" and 1) or 0).id for who in "abc"]
    clock.advance(5)
    rt.close()
    assert not rebuilt or rebuild(db) == []
    rt = open_runtime(task)
    finish(map(rt.get, ids))
    assert [(call.name, call.at) for call in script.calls] == [("a", 0), ("c", 60), ("b", 120)]


@each_place
def test_an_abort_frees_the_slot_and_the_place_in_line(rt, script, clock, place):
    task = place(noting(script), ONE)
    first, second, third = (rt.start(task, {"who": who}) for who in "abc")
    clock.advance(3)
    second.abort()
    first.abort()
    assert finish([first, second, third]) == ["ABORTED", "ABORTED", "SUCCEEDED"]
    assert (script.times("b"), script.times("c")) == ([], [3])


@each_place
def test_a_paused_waiter_takes_no_slot_and_keeps_its_place(rt, script, clock, place):
    task = place(noting(script), ONE)
    runs = [rt.start(task, {"who": who}) for who in "abcd"]
    runs[1].pause()
    clock.advance(15)
    assert "resume" in rt.views.entry(runs[1].id).waiting_on
    runs[1].resume()
    finish(runs)
    assert "".join(script.names) == "acbd"


@each_place
def test_waiting_on_names_the_limit_its_key_and_a_holder(rt, script, clock, place):
    task = place(noting(script), [TWO, EACH])
    first, second = (rt.start(task, {"who": "a", "customer": "c'7"}) for _ in range(2))
    clock.advance(1)
    words = f"the limit 'customer' for 'c'7', which run {first.id} holds"
    assert rt.views.entry(second.id).waiting_on == words
    assert second.status == ("SCHEDULED" if task.limit else "RUNNING")
    customer, two = rt.views.limits()
    assert (customer.at_once, customer.per, customer.oldest_wait) == (1, "customer", START)
    assert (two.running, two.waiting, two.rate, two.changed) == (1, 1, None, False)


def test_waiting_on_names_the_rate_that_holds_it_and_when_that_opens(rt, script, clock):
    limits = [Limit("a", rate=(9, 1)), Limit("slow", rate=(1, 60)), Limit("z", rate=(9, 1))]
    task = Task("job", Step(script.step("call"), limit=limits))
    *_, last = (rt.start(task) for _ in range(3))
    clock.advance()
    words = "the limit 'slow', whose rate allows the next start at 2030-01-01T00:01:00.000000Z"
    assert rt.views.entry(last.id).waiting_on == words


def test_equal_names_are_one_limit_across_tasks_and_items(rt, script):
    batch = Task("batch", RunTasks(Step(noting(script), limit=ONE), ["a", "b"]))
    single = Task("single", Step(noting(script), limit=Limit("one", at_once=1)))
    runs = [rt.start(batch), rt.start(single, {"who": "c"})]
    finish(runs)
    assert [call.at for call in script.calls] == [0, 10, 20]


def test_a_step_holds_nothing_during_a_retrys_delay_and_each_attempt_counts(rt, script):
    limit = Limit("api", at_once=1, rate=(2, 100))
    flaky = Task("flaky", Step(script.flaky("a"), retry=Retry(2, delay=50), limit=limit))
    finish([rt.start(flaky), rt.start(Task("other", Step(script.step("b"), limit=limit)))])
    assert (script.times("a"), script.times("b")) == ([0, 100], [0])


def test_a_steps_timeout_does_not_count_its_wait(rt, script):
    task = Task("job", Step(script.step("call", takes=10), timeout=11, limit=ONE))
    assert finish([rt.start(task) for _ in range(3)]) == ["SUCCEEDED"] * 3


@pytest.mark.parametrize("how", ["abort", "timeout"])
def test_a_call_that_was_given_up_holds_its_slot_until_it_returns(open_runtime, how):
    rt, latch = open_runtime(clock=None), Latch()
    timeout = 0.05 if how == "timeout" else None
    hanging = rt.start(Task("hangs", Step(latch.hold, timeout=timeout, limit=ONE)))
    latch.wait_until_held()
    assert how == "timeout" or hanging.abort()
    hanging.wait()
    assert rt.prune(timedelta(0)) == 1
    waiter = rt.start(Task("next", Step(lambda: 1, name="next", limit=ONE)))
    assert f"an abandoned attempt of run {hanging.id} holds" in rt.views.entry(waiter.id).waiting_on
    assert usage(rt) == {"one": (1, 1)}
    latch.release()
    assert waiter.result() == 1
    rt.prune(timedelta(0))
    assert [event.type for event in rt.events() if event.type.startswith("slots")] == []


def test_a_run_keeps_its_slot_through_a_reopening(rt, reopen):
    task = Task("job", WaitFor("go"), limit=ONE)
    first, second = rt.start(task), rt.start(task)
    rt = reopen(rt, task)
    assert rt.get(second.id).status is Status.SCHEDULED
    with pytest.raises(NeverEnds, match=first.id):
        rt.get(second.id).result()
    rt.signal(second.id, "go", 2)
    rt.signal(first.id, "go")
    assert rt.get(second.id).result() == 2


def test_a_wait_behind_a_long_line_is_not_taken_for_one_that_never_ends(rt):
    task = Task("job", Sleep(1), limit=ONE)
    *_, last = (rt.start(task) for _ in range(600))
    assert last.wait().status is Status.SUCCEEDED


def test_several_limits_are_taken_together_or_not_at_all(rt, script, clock):
    work = noting(script)
    rt.start(Task("b", Step(work, limit=Limit("b", at_once=1))), {"who": "b"})
    both = rt.start(Task("both", Step(work, limit=[ONE, Limit("b", at_once=1)])), {"who": "both"})
    rt.start(Task("a", Step(work, limit=ONE)), {"who": "a"})
    both.result()
    assert [script.times(who) for who in ("b", "a", "both")] == [[0], [0], [10]]


@pytest.mark.parametrize("bounds", [{"at_once": 1}, {"rate": (1, 10)}])
def test_one_that_needs_two_limits_is_not_overtaken_for_ever(rt, script, clock, bounds):
    a, b, work = Limit("a", **bounds), Limit("b", **bounds), noting(script)
    on_a, on_b = Task("a", Step(work, limit=a)), Task("b", Step(work, limit=b))
    rt.start(on_a, {"who": "a"})
    clock.advance(5)
    rt.start(on_b, {"who": "b"})
    both = rt.start(Task("both", Step(work, limit=[a, b])), {"who": "both"})
    later = [rt.start(task, {"who": task.name}) for _ in range(10) for task in (on_a, on_b)]
    assert set(finish([both, *later])) == {"SUCCEEDED"}
    assert script.times("both") == [20]


def test_a_wait_for_a_worker_lets_no_burst_through_a_rate(open_runtime, script):
    rt = open_runtime(workers=1)
    rt.start(Task("long", script.step("long", takes=100)))
    task = Task("job", Step(script.step("call"), limit=Limit("api", rate=(2, 10))))
    finish([rt.start(task) for _ in range(5)])
    assert script.times("call") == [100, 100, 110, 110, 120]


def test_a_component_is_a_lock_round_all_its_nodes(rt, script):
    locked = Component(
        "lock", script.step("read", takes=1), Sleep(5), script.step("write"), limit=ONE
    )
    rt.start(Task("job", RunTasks(locked, range(3)))).result()
    assert script.names == ["read", "write"] * 3


def test_a_group_that_is_cut_short_frees_its_lock(rt, script):
    stuck = Component("lock", Sleep(1000), limit=ONE)
    first = rt.start(Task("loop", SubTask(stuck, max_time=5)))
    second = rt.start(Task("next", Component("lock", script.step("next"), limit=ONE)))
    assert finish([first, second]) == ["FAILED", "SUCCEEDED"] and script.times("next") == [5]


def test_a_poller_hands_its_limit_and_variables_to_the_one_that_takes_over(rt, script, clock):
    def watch(every):
        child = Child(Task("look", script.step("look")), into="seen")
        return Task("watch", Polling(child, every=every), limit=ONE)

    old = rt.start(watch(60))
    other = rt.start(Task("other", Sleep(30), limit=ONE))
    clock.advance(1)
    new = rt.start(watch(10))
    clock.advance(1)
    assert [run.status for run in (old, other, new)] == ["STOPPED", "RUNNING", "SCHEDULED"]
    other.wait()
    new.stop()
    assert new.wait().variables["seen"] == "look"


def test_a_missing_per_variable_is_refused_at_the_start_or_fails_its_node(rt, script, db):
    whole = Task("whole", script.step("a"), limit=EACH)
    for start in (lambda: rt.start(whole), lambda: Client(db).start("whole")):
        with pytest.raises(BadValue, match="'customer' is per 'customer'"):
            start()
    for node in (Step(script.step("a"), limit=EACH), Component("c", limit=EACH), Child(whole)):
        assert "is per 'customer'" in rt.start(Task("part", node)).wait().error
    assert script.calls == []


def test_long_and_structured_keys_differ_only_if_their_values_do(rt, script):
    task = Task("job", Step(script.step("call", takes=1), limit=EACH))
    keys = ["x" * 9000, "x" * 9001, {"a": 1, "b": 2}, "a\0b", "a\0c", {"b": 2, "a": 1}]
    finish([rt.start(task, {"customer": key}) for key in keys])
    assert script.times("call") == [0] * 5 + [1]


def test_a_run_is_not_pruned_while_a_rate_counts_it(rt, script, clock):
    task = Task("job", Step(script.step("call"), limit=Limit("api", rate=(1, 60))))
    rt.start(task).result()
    clock.advance(1)
    assert rt.prune(timedelta(0)) == 0
    rt.start(task).result()
    clock.advance(1)
    assert rt.prune(timedelta(0)) == 1 and script.times("call") == [0, 60]


def test_a_rate_keeps_its_pace_when_the_clock_goes_back(rt, script, clock):
    task = Task("job", Step(script.step("call"), limit=Limit("api", rate=(1, 60))))
    runs = [rt.start(task) for _ in range(3)]
    clock.advance(10)
    clock.jump(START - timedelta(seconds=990))
    finish(runs)
    assert script.times("call") == [0, -940, -880]


# Changing a limit


def test_set_limit_holds_everything_back_until_it_is_reset(rt, script, clock, reopen):
    task = Task("job", Step(script.step("call", takes=10), limit=ONE))
    rt.register(task)
    rt.set_limit("one", at_once=0)
    ids = [rt.start(task).id for _ in range(4)]
    rt = reopen(rt, task, downtime=100)
    assert rt.views.entry(ids[0]).waiting_on == "the limit 'one', which is set to 0"
    assert [(row.at_once, row.changed) for row in rt.views.limits()] == [(0, True)]
    rt.set_limit("one", at_once=2)
    clock.advance(1)
    rt.set_limit("one")
    finish(map(rt.get, ids))
    assert script.times("call") == [100, 100, 110, 120]


def test_set_limit_changes_only_what_it_is_given_and_counts_earlier_starts(rt, script):
    task = Task("job", Step(script.step("call"), limit=TWO))
    rt.start(task).result()
    rt.set_limit("two", rate=(1, 30))
    rt.set_limit("two", at_once=7)
    rt.start(task).result()
    assert [(row.at_once, row.rate) for row in rt.views.limits()] == [(7, (1, 30))]
    assert script.times("call") == [0, 30]


def test_zero_also_holds_back_a_step_that_waits_for_a_worker(open_runtime, script, clock):
    rt = open_runtime(workers=1)
    rt.start(Task("long", script.step("long", takes=10)))
    run = rt.start(Task("job", Step(script.step("call"), limit=ONE)))
    rt.set_limit("one", at_once=0)
    clock.advance(50)
    rt.set_limit("one")
    run.result()
    assert script.times("call") == [50]


def test_registered_settings_govern_open_runs(rt, script, reopen):
    def task(at_once):
        return Task("job", script.step("call"), Sleep(10), limit=Limit("api", at_once))

    rt.register(task(1))
    ids = [rt.start("job").id for _ in range(4)]
    finish(map(reopen(rt, task(3), downtime=1).get, ids))
    assert script.times("call") == [0, 1, 1, 10]


def test_a_client_sets_a_limit_with_no_runtime_up(open_runtime, db, script):
    task = Task("job", Step(script.step("call"), limit=ONE))
    open_runtime(task).close()
    client = Client(db)
    client.set_limit("one", rate=(1, 5))
    with pytest.raises(NotFound, match=r"no limit called 'on'.*'one'"):
        client.set_limit("on", at_once=1)
    ids = [client.start("job", priority=priority).id for priority in (0, 1)]
    rt = open_runtime(task)
    finish(map(rt.get, ids))
    assert [elapsed(rt.views.entry(id).ended_at) for id in ids] == [5, 0]


@pytest.mark.parametrize(
    "settings",
    [{"at_once": -1}, {"at_once": True}, {"rate": 5}, {"rate": (0, 1)}, {"rate": (1, 0)}],
)
def test_set_limit_refuses_a_bad_value_by_name(rt, settings):
    with pytest.raises(BadValue, match="of the limit 'api'"):
        rt.set_limit("api", **settings)


# Waits that can never end


def test_parents_that_fill_a_limit_which_their_children_need_lose_one_child(rt, script):
    parent = Task(
        "parent", Sleep(1), Child(Task("child", script.step("work"), limit=TWO)), limit=TWO
    )
    first, second = rt.start(parent), rt.start(parent)
    assert finish([first, second]) == ["SUCCEEDED", "FAILED"]
    error, child = second.wait().error, actor_of(rt, second.id, "child")
    assert f"Deadlock: its wait could never end: run {child} needs the limit 'two'" in error
    assert f"which run {second.id} holds" in error


def test_two_locks_taken_in_opposite_orders_fail_the_later_and_name_the_cycle(rt, script):
    def nested(name, outer, inner):
        return Task(
            name, Component("outer", Sleep(1), Step(script.step(name), limit=inner), limit=outer)
        )

    other = Limit("other", at_once=1)
    first, second = rt.start(nested("ab", ONE, other)), rt.start(nested("ba", other, ONE))
    assert finish([first, second]) == ["SUCCEEDED", "FAILED"]
    error = second.wait().error
    assert f"step 'ba' of run {second.id} needs the limit 'one', which run {first.id}" in error
    assert f"step 'ab' of run {first.id} needs the limit 'other', which run {second.id}" in error


def test_items_with_their_runs_own_key_fail_and_the_others_run(rt, script):
    items = [{"customer": customer} for customer in "abab"]
    batch = RunTasks(Step(script.step("bill"), limit=EACH), items)
    outcome = rt.start(Task("job", batch, limit=EACH), {"customer": "a"}).wait()
    assert outcome.value == [None, "bill", None, "bill"] and "for 'a'" in outcome.error


def test_joining_a_keyed_run_that_waits_for_ones_own_slot_is_found(rt, script):
    shared = Task("shared", script.step("work"), limit=EACH)
    inputs = {"customer": "a"}
    holder = rt.start(
        Task("job", Sleep(5), Child(shared, inputs=inputs, key="k"), limit=EACH), inputs
    )
    waiter = rt.start(shared, inputs, key="k")
    assert "Deadlock" in waiter.wait().error and holder.wait().status is Status.FAILED


def test_a_holder_that_can_end_and_a_lowered_limit_are_no_deadlock(rt, script, clock):
    inner = Parallel(Step(script.step("work"), limit=TWO))
    other = rt.start(Task("other", Sleep(10), limit=TWO))
    run = rt.start(Task("job", inner, limit=TWO))
    rt.set_limit("two", at_once=1)
    other.wait()
    clock.advance(10)
    rt.set_limit("two")
    assert run.wait().status is Status.SUCCEEDED and script.times("work") == [20]


def test_a_component_that_gets_its_limit_clears_the_error_of_its_earlier_deadlock(rt, script):
    customers = ["a", "b"]
    part = Component("part", script.step("bill"), limit=EACH)
    loop = SubTask(Step(lambda: customers.pop(0), name="customer"), part, max_loops=2)
    outcome = rt.start(Task("job", loop, limit=EACH), {"customer": "a"}).wait()
    assert (outcome.status, outcome.variables.get("errors", {})) == ("SUCCEEDED", {})
    assert customers == []
