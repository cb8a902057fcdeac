"""`pause` and `resume`."""

import pytest

from taskloom import Child, Parallel, Retry, RunTasks, Sleep, Step, SubTask, Task, WaitFor
from tests.behaviour.script import actor_of, poller


def test_the_running_step_finishes_and_the_next_waits_for_resume(rt, script, clock):
    run = rt.start(Task("job", script.step("a", takes=10), script.step("b")))
    assert (run.pause(), run.pause(), run.status) == (True, False, "PAUSED")
    clock.advance(100)
    assert rt.views.steps(run.id)[0].status == "SUCCEEDED"
    assert (run.resume(), run.resume()) == (True, False)
    assert (run.result(), script.times("b")) == ("b", [100])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda node: Child(Task("child", Child(Task("grandchild", node)))),
        lambda node: SubTask(node, times=1),
        lambda node: RunTasks(Child(Task("child", node)), [1]),
    ],
    ids=["child", "loop", "batch"],
)
@pytest.mark.parametrize("reached", [0, 5], ids=["under way", "reached while paused"])
def test_no_step_starts_in_what_a_paused_run_waits_on(rt, script, clock, reopen, wrap, reached):
    task = Task("job", Sleep(reached), wrap(Parallel([Sleep(10), script.step("work")])))
    run = rt.start(task)
    clock.advance(1)
    run.pause()
    clock.advance(49)
    run = reopen(rt, task).get(run.id)
    clock.advance(50)
    run.resume()
    run.result()
    assert script.times("work") == [100]


def test_a_pause_during_a_backoff_holds_through_reopening(rt, script, clock, reopen):
    task = Task("job", Step(script.flaky("call"), retry=Retry(2, delay=10)))
    run = rt.start(task)
    clock.advance(5)
    run.pause()
    run = reopen(rt, task).get(run.id)
    clock.advance(95)
    assert run.status == "PAUSED"
    run.resume()
    assert (run.result(), script.times("call")) == ("call", [0, 100])


def test_resuming_does_not_cut_a_backoff_short(rt, script, clock):
    run = rt.start(Task("job", Step(script.flaky("call"), retry=Retry(2, delay=10))))
    clock.advance(1)
    run.pause()
    run.resume()
    assert (run.result(), script.times("call")) == ("call", [0, 10])


@pytest.mark.parametrize("node", [WaitFor("go", timeout=10), SubTask(Sleep(99), max_time=10)])
def test_timers_keep_running_while_paused(rt, clock, node):
    run = rt.start(Task("job", node))
    run.pause()
    clock.advance(10)
    assert run.status == "FAILED"


def test_a_steps_timeout_does_not_count_the_pause_before_it(rt, script, clock):
    run = rt.start(Task("job", Sleep(1), Step(script.step("work", takes=5), timeout=10)))
    run.pause()
    clock.advance(100)
    run.resume()
    assert run.result() == "work"


def test_a_delayed_child_is_not_paused_with_its_parent(rt, script, clock):
    child = Task("child", script.step("work"))
    rt.start(Task("parent", Child(child, delay=10), WaitFor("go"))).pause()
    clock.advance(10)
    assert script.times("work") == [10]


def test_a_child_that_was_paused_itself_stays_so_when_its_parent_resumes(rt, script, clock):
    parent = rt.start(Task("parent", Child(Task("child", Sleep(1), script.step("work")))))
    child = rt.get(actor_of(rt, parent.id, "child"))
    child.pause()
    parent.pause()
    parent.resume()
    clock.advance(10)
    assert (child.status, script.calls) == ("PAUSED", [])
    child.resume()
    assert parent.result() == "work"


def test_a_pause_makes_a_long_round_which_one_prompt_round_follows(rt, script, clock):
    run = rt.start(poller(script.step("a")))
    clock.advance(30)
    run.pause()
    clock.advance(600)
    assert script.times("a") == [0]
    run.resume()
    clock.advance(30)
    assert script.times("a") == [0, 630, 630, 660]
    assert rt.views.polling_history()[0].missed == 8


def test_a_paused_run_can_be_aborted_and_an_ended_one_cannot_be_paused(rt):
    run = rt.start(Task("job", Sleep(1)))
    run.pause()
    assert (run.abort(), run.status, run.pause(), run.resume()) == (True, "ABORTED", False, False)


def test_commands_reach_children_that_are_shared_many_times_over_once_each(rt, script, clock):
    """There are 2 to the 30 ways down."""
    level = [Task(side, Sleep(60), script.step(side)) for side in "ab"]
    for depth in range(30):
        level = [
            Task(f"{side}{depth}", Parallel(*(Child(task, key="one") for task in level)))
            for side in "ab"
        ]
    run, other = rt.start(level[0], delay=1), rt.start(level[1], delay=1)
    clock.advance(1)
    assert run.pause()
    clock.advance(60)
    assert rt.views.entry(run.id).waiting_on.startswith("child 'b28'")
    assert other.pause()
    assert run.resume() and script.calls == []
    assert other.abort() and run.wait().status == "FAILED"
