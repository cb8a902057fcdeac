"""Work and memory that must not grow faster than the job, counted in events and loads."""

import gc

import pytest

from taskloom import Child, RunTasks, Step, StepContext, Task, Var, current
from taskloom.actors import run_tasks_batch
from taskloom.actors.context import Job
from taskloom.actors.system import host, loading


def test_steps_that_the_rate_holds_back_do_not_all_wake_at_each_tick(rt, clock):
    count, started = 40, []
    note = Step(lambda item: started.append(clock.now()), name="note")
    batch = RunTasks(note, range(count), max_running_tasks=count, rate=(1, 1))
    run = rt.start(Task("paced", batch))
    clock.advance()
    run.pause()
    clock.advance(count + 1)
    run.resume()
    run.result()
    assert len(set(started)) == count
    assert sum(event.type == "step_held" for event in rt.events()) <= 2 * count


def test_a_batch_with_large_items_is_not_loaded_again_for_each_of_them(rt, monkeypatch):
    loads, load = [], loading.load
    monkeypatch.setattr(host, "_BYTES_IN_MEMORY", 100_000)
    monkeypatch.setattr(loading, "load", lambda *args: loads.append(args[1]) or load(*args))
    each = Child(Task("each", Step(int, name="work")))
    task = Task("all", RunTasks(each, Var("texts"), max_running_tasks=1))
    assert rt.start(task, {"texts": ["x" * 10_000] * 20}).result() == [0] * 20
    assert loads == []


def test_a_batch_fails_as_soon_as_its_results_pass_the_limit(rt, monkeypatch):
    monkeypatch.setattr(run_tasks_batch, "MAX_BYTES", 250)
    batch = RunTasks(Step(lambda item: "x" * 100, name="fill"), range(5), max_running_tasks=1)
    run = rt.start(Task("large", batch))
    assert "the results are over the limit" in run.wait().error
    items = rt.views.items(rt.views.steps(run.id)[0].actor_id)
    assert [item.status for item in items] == ["SUCCEEDED"] * 3 + ["SKIPPED"] * 2


def log_a_line(item):
    current().log.info("working")


@pytest.mark.parametrize(("work", "kind"), [(int, Job), (log_a_line, StepContext)])
def test_steps_that_have_ended_are_freed_without_the_garbage_collector(rt, work, kind):
    gc.disable()
    try:
        run = rt.start(
            Task("job", RunTasks(Step(work, name="work"), range(200), max_running_tasks=2))
        )
        run.result()
        left = sum(type(each) is kind and each.run_id == run.id for each in gc.get_objects())
    finally:
        gc.enable()
    assert left < 10  # an idle thread may hold its last
