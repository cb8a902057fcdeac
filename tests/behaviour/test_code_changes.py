"""Deploying new code while runs are open."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from taskloom import (
    Child,
    Client,
    DefinitionError,
    If,
    Polling,
    Retry,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
)
from tests.behaviour.script import poller


@pytest.fixture
def parked(rt, script):
    """The id of a run that sleeps, and then calls `send`."""
    return rt.start(Task("job", Sleep(60), script.step("send", "old code"))).id


def test_an_open_run_calls_the_newest_code(rt, script, reopen, parked):
    rt = reopen(rt, Task("job", Sleep(60), script.step("send", "new code")))
    assert rt.get(parked).result() == "new code"


def test_an_open_run_keeps_its_plan_while_a_new_run_takes_the_new_one(rt, script, reopen, parked):
    rt = reopen(rt, Task("job", script.step("inserted"), script.step("send"), script.step("last")))
    assert rt.get(parked).result() == "send"
    assert (script.names, script.times("send")) == (["send"], [60])
    assert rt.start("job").result() == "last"


def test_a_run_whose_function_is_gone_is_blocked_says_which_and_goes_on_when_it_is_back(
    rt, script, clock, reopen, parked
):
    rt = reopen(rt, Task("job", script.step("renamed")))
    clock.advance(60)
    (blocked,) = rt.views.execution_history(status="BLOCKED")
    assert blocked.id == parked and "'send'" in blocked.waiting_on
    assert rt.start("job").result() == "renamed"
    rt = reopen(rt, Task("job", script.step("send", "back")))
    assert rt.get(parked).result() == "back"


def test_starting_the_task_unblocks_its_open_runs_without_reopening(
    rt, script, clock, reopen, parked
):
    rt = reopen(rt)
    clock.advance(60)
    assert rt.get(parked).status == "BLOCKED"
    rt.start(Task("job", script.step("send", "back")))
    assert rt.get(parked).result() == "back"


def test_a_function_of_that_name_in_another_task_does_not_serve(rt, script, clock, reopen, parked):
    rt = reopen(rt, Task("other", script.step("send", "a stranger")))
    clock.advance(60)
    assert rt.get(parked).status == "BLOCKED"


def test_functions_supplies_a_retired_function(rt, reopen, parked):
    rt = reopen(rt, Task("job"), functions={"send": lambda: "retired"})
    assert rt.get(parked).result() == "retired"


def test_functions_replaces_one_in_a_test(open_runtime, script):
    rt = open_runtime(functions={"send": lambda: "fake"})
    assert rt.start(Task("job", script.failing("send"))).result() == "fake"


def test_a_blocked_run_can_be_aborted(rt, clock, reopen, parked):
    rt = reopen(rt)
    clock.advance(60)
    assert (rt.abort(parked), rt.get(parked).status) == (True, "ABORTED")


def test_resume_does_not_unblock_a_run_whose_code_is_still_missing(rt, clock, reopen, parked):
    run = reopen(rt).get(parked)
    clock.advance(60)
    assert (run.resume(), run.status) == (False, "BLOCKED")


@pytest.mark.parametrize(
    "wrap",
    [
        If,
        lambda function: SubTask(function, max_loops=2),
        lambda function: RunTasks(function, range(3), max_running_tasks=2),
        lambda function: Child(Task("child", function)),
    ],
    ids=["condition", "loop", "batch", "child"],
)
def test_missing_code_blocks_and_fails_nothing_wherever_it_is_in_the_run(
    rt, script, clock, reopen, wrap
):
    task = Task("job", Sleep(1), wrap(script.step("send")))
    run = rt.start(task)
    rt = reopen(rt)
    clock.advance(60)
    assert "missing code" in rt.views.entry(run.id).waiting_on
    assert len(rt.views.execution_history(status="BLOCKED")) >= 1
    assert reopen(rt, task).get(run.id).wait().status == "SUCCEEDED"


def test_a_new_parameter_that_the_open_run_cannot_fill_fails_the_step(rt, reopen, parked):
    rt = reopen(rt, Task("job", Step(lambda address: None, name="send")))
    assert "'send' needs 'address'" in rt.get(parked).wait().error


def test_a_retry_calls_the_mended_code(rt, script, reopen):
    run = rt.start(Task("job", Step(script.failing("send"), retry=Retry(2, delay=60))))
    rt = reopen(rt, Task("job", script.step("send", "mended")))
    assert rt.get(run.id).result() == "mended"


def test_a_pollers_next_round_takes_its_childs_new_definition(rt, script, clock, reopen):
    run = rt.start(poller(script.step("a")))
    changed = poller(Step(script.step("changed"), name="a"))
    rt = reopen(rt, changed)
    assert rt.start(changed).id == run.id
    clock.advance(60)
    assert script.names == ["a", "changed"]


# Other code under the same name, in one process


def billing(customer):
    def charge():
        return customer

    return Task("bill", Sleep(60), charge)


def test_a_factory_cannot_change_the_code_under_an_open_run(rt):
    ann = rt.start(billing("ann"))
    with pytest.raises(DefinitionError, match=r"'charge'.*as inputs.*rt\.register"):
        rt.start(billing("bob"))
    assert ann.result() == "ann"
    assert rt.start(billing("bob")).result() == "bob"


def test_nor_that_of_a_child_which_an_open_run_has_yet_to_start(rt):
    ann = rt.start(Task("ann", Sleep(60), Child(billing("ann"))))
    with pytest.raises(DefinitionError, match="open runs of 'ann'"):
        rt.start(Task("bob", Sleep(60), Child(billing("bob"))))
    assert ann.result() == "ann"


def test_the_same_code_may_be_made_again_while_runs_are_open(rt):
    runs = [rt.start(billing(customer)) for customer in ("ann", "".join(["a", "nn"]))]
    assert [run.result() for run in runs] == ["ann", "ann"]


def test_register_replaces_it_on_purpose(rt):
    run = rt.start(billing("ann"))
    rt.register(mended := billing("bob"))
    assert (rt.start(mended).result(), run.result()) == ("bob", "bob")


@pytest.mark.parametrize(
    "make",
    [
        lambda name: Task("bill", Step(lambda: name, name="charge")),
        lambda name: Task("bill", Step(echo, inputs={"value": name})),
    ],
    ids=["closure", "inputs"],
)
def test_threads_that_start_their_own_versions_get_their_own_or_are_refused(open_runtime, make):
    rt = open_runtime(clock=None)

    def bill(name):
        with suppress(DefinitionError):
            return rt.start(make(name)).result()
        return name

    names = [f"customer {number}" for number in range(100)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(bill, names)) == names


def echo(value):
    return value


# functions=


@pytest.mark.parametrize("slip", ["chrage", "Charge", "charges"])
def test_a_mistyped_name_in_functions_is_refused_before_the_real_one_can_run(open_runtime, slip):
    with pytest.raises(DefinitionError, match=f"'{slip}'.*did you mean 'charge'"):
        open_runtime(billing("ann"), functions={slip: echo})
    with pytest.raises(DefinitionError, match="did you mean 'charge'"):
        open_runtime(functions={slip: echo}).start(billing("ann"))


def test_a_name_that_a_stored_plan_has_or_that_resembles_nothing_is_taken(rt, reopen):
    run = rt.start(Task("bill", Sleep(60), Step(lambda: "gone", name="charge1")))
    rt = reopen(rt, billing("ann"), functions={"charge1": lambda: "retired", "later": echo})
    assert rt.get(run.id).result() == "retired"


# A poller whose definition has changed


def counting(every):
    counter = Task("count", Step(lambda mark: mark + 1, name="next"))
    return Task(
        "watch", Polling(Child(counter, inputs={"mark": Var("mark")}, into="mark"), every=every)
    )


def pollers(rt):
    return [(row.status, row.rounds) for row in rt.views.polling_history()]


@pytest.mark.parametrize("how", ["at opening", "register"])
def test_it_takes_over_when_it_is_registered(rt, clock, reopen, how):
    for mark in (0, 100):
        rt.start(counting(60), {"mark": mark}, key=f"from {mark}")
    clock.advance(60)
    if how == "register":
        rt.register(counting(10))
    else:
        rt = reopen(rt, counting(10))
    clock.advance(20)
    assert pollers(rt) == [("STOPPED", 2)] * 2 + [("POLLING", 3)] * 2
    run = rt.get(task="watch", key="from 100")
    assert rt.start(counting(10), {"mark": 100}, key="from 100") == run
    run.stop()
    assert run.wait().variables["mark"] == 105


def test_one_that_is_unchanged_or_broken_takes_over_from_nobody(rt, reopen):
    rt.start(counting(60), {"mark": 0})
    rt = reopen(reopen(rt, counting(60)), Task("watch", Polling(echo, every=1)))
    assert pollers(rt) == [("POLLING", 1)]


def test_a_stop_that_was_stored_meanwhile_is_not_undone(rt, db, clock, open_runtime):
    run = rt.start(counting(60), {"mark": 0})
    clock.advance()
    rt.close()
    Client(db).get(run.id).stop()
    assert pollers(open_runtime(counting(10))) == [("STOPPED", 1)]


def test_one_that_has_yet_to_begin_keeps_its_time(rt, clock, reopen):
    rt.start(counting(60), {"mark": 0}, delay=100)
    rt = reopen(rt, counting(10))
    clock.advance(110)
    assert pollers(rt) == [("POLLING", 2)]


@pytest.mark.parametrize("how", ["at opening", "start"])
@pytest.mark.parametrize("paused_for", [0, 60], ids=["between rounds", "in a round"])
def test_a_takeover_inherits_a_pause(rt, clock, reopen, how, paused_for):
    run = rt.start(counting(60), {"mark": 0}, key="it")
    clock.advance()
    run.pause()
    clock.advance(paused_for)
    if how == "start":
        rt.start(counting(10), {"mark": 0}, key="it")
    else:
        rt = reopen(rt, counting(10))
    clock.advance(100)
    new = rt.get(task="watch", key="it")
    assert new != run and rt.views.totals()[0].succeeded == 1

    assert new.resume()
    clock.advance(10)
    assert new.status == "POLLING" and rt.views.totals()[0].succeeded > 2
