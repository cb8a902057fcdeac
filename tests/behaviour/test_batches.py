"""RunTasks: the queue, its limits, its items' data, and how it ends."""

import threading
from dataclasses import dataclass

import pytest

from taskloom import Component, Retry, RunTasks, Sleep, Step, Task, Var, current
from tests.behaviour.script import actor_of, elapsed, item_statuses, last_words
from tests.support import PATIENCE, Latch, statuses


def nap(seconds):
    """A negative item fails after its time."""
    current().sleep(abs(seconds))
    if seconds < 0:
        raise ValueError("negative")
    return seconds


def run_batch(rt, template, items, variables=None, **options):
    """The outcome of a run of one batch, and the batch's id."""
    run = rt.start(Task("job", RunTasks(template, items, name="batch", **options)), variables)
    return run.wait(), actor_of(rt, run.id, "batch")


def starts(rt, batch):
    return [elapsed(step.started_at) for step in rt.views.steps(batch)]


def test_the_value_is_the_results_in_item_order_and_success_comes_before_done(rt):
    outcome, batch = run_batch(rt, nap, [3, 1, 2])
    assert outcome.value == [3, 1, 2]
    assert last_words(rt, batch) == ["succeeded", "done"]


def test_on_do_every_item_is_queued_and_ten_start(rt, clock):
    run = rt.start(Task("job", RunTasks(nap, [5] * 13)))
    clock.advance()
    assert item_statuses(rt, actor_of(rt, run.id, "nap")) == ["RUNNING"] * 10 + ["SCHEDULED"] * 3


def test_items_start_in_order_and_each_that_ends_makes_room_for_the_next(rt):
    _, batch = run_batch(rt, nap, [10, 2, -3, 4, 1, 1], max_running_tasks=3)
    assert starts(rt, batch) == [0, 0, 0, 2, 3, 4]


def test_a_limit_of_one_runs_the_items_in_sequence(rt):
    _, batch = run_batch(rt, nap, [3, 2, 1], {"one": 1}, max_running_tasks=Var("one"))
    assert starts(rt, batch) == [0, 3, 5]


def test_ten_items_under_a_limit_of_ten_really_run_at_once(rt):
    barrier = threading.Barrier(10, timeout=PATIENCE)
    outcome, _ = run_batch(rt, lambda: barrier.wait(), range(10), max_running_tasks=10)
    assert sorted(outcome.value) == list(range(10))


def test_a_component_template_takes_the_items_keys_as_inputs(rt):
    def read(path):
        return f"<{path}>"

    def upload(read, bucket):
        return f"{bucket}/{read}"

    items = [{"path": "img1.jpg", "extra": 1}, {"path": "img2.jpg"}]
    template = Component("upload image", read, upload)
    outcome, _ = run_batch(rt, template, Var("photos"), {"photos": items, "bucket": "b"})
    assert outcome.value == ["b/<img1.jpg>", "b/<img2.jpg>"]


def test_an_item_reads_inputs_then_its_keys_then_the_runs_variables(rt):
    variables = dict.fromkeys("abc", "run")
    outcome, _ = run_batch(
        rt, lambda a, b, c: [a, b, c], [dict.fromkeys("ab", "item")], variables, inputs={"a": "in"}
    )
    assert outcome.value == [["in", "item", "run"]]


def test_what_an_item_writes_is_its_own(rt):
    template = Component("add", Step(lambda total, item: total + item, name="total"))
    outcome, _ = run_batch(rt, template, [1, 2], {"total": 10}, max_running_tasks=1)
    assert (outcome.value, outcome.variables) == ([11, 12], {"total": 10})


def test_the_whole_item_is_item(rt):
    outcome, _ = run_batch(rt, lambda item: item, [{"a": 1}, 2, [3]])
    assert outcome.value == [{"a": 1}, 2, [3]]


def test_an_item_that_is_not_a_mapping_fills_the_first_parameter_ahead_of_a_variable(rt):
    outcome, _ = run_batch(rt, lambda path, size: [path, size], ["a"], {"path": "run", "size": 8})
    assert outcome.value == [["a", 8]]


def test_a_resource_may_stand_ahead_of_the_parameter_that_takes_the_item(open_runtime):
    rt = open_runtime(resources={"session": str.upper})
    assert run_batch(rt, lambda session, path: session(path), ["a"])[0].value == ["A"]


def test_items_from_a_variable_may_be_a_tuple_or_a_set(rt):
    for items in ((1, 2), {1, 2}):
        assert sorted(run_batch(rt, nap, Var("all"), {"all": items})[0].value) == [1, 2]


def test_a_dataclass_item_fills_a_first_parameter_of_its_class(rt):
    @dataclass
    class Photo:
        path: str

    def upload(photo: Photo):
        return photo.path

    assert run_batch(rt, upload, [Photo("a")])[0].value == ["a"]


def test_falsy_items_are_items(rt):
    outcome, _ = run_batch(rt, lambda thing: repr(thing), [0, "", None, False])
    assert outcome.value == ["0", "''", "None", "False"]


def test_an_item_that_lacks_a_key_fails_alone_naming_the_key(rt):
    outcome, batch = run_batch(rt, lambda path: path, [{"path": 1}, {"file": 2}, {"path": 3}])
    assert outcome.value == [1, None, 3]
    assert "needs 'path'; there is 'file'" in rt.views.items(batch)[1].error
    assert "item 1" in outcome.error


def test_no_items_is_a_success_and_the_next_step_runs(rt, script):
    run = rt.start(Task("job", RunTasks(nap, [], into="results"), script.step("next")))
    assert run.wait().variables == {"results": [], "next": "next"}
    assert last_words(rt, actor_of(rt, run.id, "nap")) == ["succeeded", "done"]


def test_failure_comes_after_all_have_finished_and_the_results_are_kept(rt, clock):
    outcome, batch = run_batch(rt, nap, [-1, 9, 2], max_running_tasks=2, into="results")
    assert (outcome.status, outcome.variables["results"]) == ("FAILED", [None, 9, 2])
    assert (last_words(rt, batch), elapsed(clock.now())) == (["failed", "done"], 9)


def test_twenty_items_three_at_a_time_give_one_done_after_the_last(rt):
    _, batch = run_batch(rt, nap, [1] * 20, max_running_tasks=3)
    assert last_words(rt, batch) == ["succeeded", "done"]
    assert elapsed(rt.views.entry(batch).ended_at) == 7


def test_two_items_that_fail_together_under_stop_on_failure_give_one_failure_and_one_done(rt):
    _, batch = run_batch(rt, nap, [-1, -1] + [5] * 18, max_running_tasks=3, stop_on_failure=True)
    assert last_words(rt, batch) == ["failed", "done"]
    assert item_statuses(rt, batch)[2:] == ["ABORTED"] + ["SKIPPED"] * 17


def test_stop_on_failure_acts_at_once_and_accounts_for_every_item(rt, clock):
    outcome, batch = run_batch(rt, nap, [1, 99, -2, 1], max_running_tasks=2, stop_on_failure=True)
    assert item_statuses(rt, batch) == ["SUCCEEDED", "ABORTED", "FAILED", "SKIPPED"]
    assert (outcome.value, elapsed(clock.now())) == ([1, None, None, None], 3)
    counts = rt.views.entry(batch)
    assert (counts.succeeded, counts.failed, counts.aborted, counts.total) == (1, 1, 1, 4)


def test_items_that_never_started_leave_a_record(rt):
    _, batch = run_batch(rt, nap, [-1, 1, 1], max_running_tasks=1, stop_on_failure=True)
    assert item_statuses(rt, batch) == ["FAILED", "SKIPPED", "SKIPPED"]


def test_abort_ends_a_batch_at_once_while_every_item_is_stuck(rt):
    latch = Latch()
    run = rt.start(Task("job", RunTasks(latch.hold, range(3), max_running_tasks=2)))
    latch.wait_until_held(2)
    batch = actor_of(rt, run.id, "hold")
    assert rt.abort(batch)
    assert last_words(rt, batch) == ["aborted", "done"]
    assert item_statuses(rt, batch) == ["ABORTED", "ABORTED", "SKIPPED"]
    assert run.status == "FAILED"
    latch.release()


def test_an_aborted_batch_keeps_its_results_for_the_later_nodes(rt, clock):
    batch = RunTasks(nap, [1, 99], into="results", on_failure="ignore")
    run = rt.start(Task("job", batch, Step(lambda results: results, name="report")))
    clock.advance(5)
    rt.abort(actor_of(rt, run.id, "nap"))
    assert run.result() == [1, None]


def test_an_item_fails_only_if_a_failure_in_it_counts(rt, script):
    optional = Step(nap, inputs={"seconds": Var("item")}, on_failure="ignore")
    outcome, batch = run_batch(rt, Component("both", optional, script.step("rest")), [-1])
    assert outcome.value == ["rest"]
    assert statuses(rt.views, rt.views.items(batch)[0].id) == [
        ("both", "SUCCEEDED"),
        ("nap", "FAILED"),
        ("rest", "SUCCEEDED"),
    ]


def test_batches_nest(rt):
    inner = RunTasks(lambda cell, factor: cell * factor, Var("cells"), name="scale")
    rows = [{"cells": [1, 2], "factor": 10}, {"cells": [], "factor": 0}]
    assert run_batch(rt, Component("row", inner), rows)[0].value == [[10, 20], []]


def test_each_item_has_its_own_idempotency_key(rt):
    outcome, _ = run_batch(rt, lambda: current().idempotency_key, ["same"] * 3)
    assert len(set(outcome.value)) == 3


def test_reopening_keeps_finished_items_and_the_limit(rt, script, clock, reopen):
    work = Component("item", script.step("work"), Sleep(10))
    task = Task("job", RunTasks(work, range(6), max_running_tasks=2))
    run = rt.start(task)
    clock.advance(15)
    assert len(reopen(rt, task).get(run.id).result()) == 6
    assert script.times("work") == [0, 0, 10, 10, 20, 20]


def test_rate_allows_so_many_starts_in_any_period(rt, script):
    run_batch(rt, script.step("call"), range(12), rate=(5, 1))
    assert script.times("call") == [0] * 5 + [1] * 5 + [2] * 2


@pytest.mark.parametrize("workers", [1, 256])
def test_rate_counts_retries(open_runtime, script, workers):
    template = Step(script.failing("call", takes=1), retry=Retry(3, delay=0))
    run_batch(open_runtime(workers=workers), template, range(4), rate=(2, 10))
    times = script.times("call")
    assert len(times) == 12
    assert all(later - earlier >= 10 for earlier, later in zip(times, times[2:], strict=False))


def test_rate_holds_through_reopening(rt, script, clock, reopen):
    task = Task("job", RunTasks(script.step("call"), range(4), rate=(2, 60)))
    run = rt.start(task)
    clock.advance(5)
    reopen(rt, task).get(run.id).result()
    assert script.times("call") == [0, 0, 60, 60]


def test_rate_allows_no_burst_after_a_pause(rt, script, clock):
    run = rt.start(Task("job", RunTasks(script.step("call"), range(4), rate=(1, 10))))
    clock.advance()
    run.pause()
    clock.advance(100)
    run.resume()
    run.result()
    assert script.times("call") == [0, 100, 110, 120]
