"""The rows of each view."""

from datetime import timedelta

import pytest

from taskloom import Child, Client, NotFound, Polling, Retry, RunTasks, Sleep, Step, Task
from taskloom.testing import VirtualClock
from tests.conftest import START
from tests.support import step_named


def at(seconds):
    return START + timedelta(seconds=seconds)


def test_execution_history_has_runs_children_and_rounds_oldest_first(rt, runs):
    rows = rt.views.execution_history()
    assert [(row.kind, row.task, row.status, row.started_at) for row in rows] == [
        ("run", "parent", "SUCCEEDED", at(0)),
        ("run", "child", "SUCCEEDED", at(0)),
        ("run", "child", "SUCCEEDED", at(0)),
        ("run", "batch", "FAILED", at(10)),
        ("run", "watch", "POLLING", at(20)),
        ("round", "watch", "FAILED", at(20)),
        ("run", "waits", "RUNNING", at(30)),
        ("round", "watch", "FAILED", at(35)),
        ("run", "invalid", "INVALIDATED", at(40)),
        ("round", "watch", "FAILED", at(50)),
        ("run", "empty", "SUCCEEDED", at(50)),
    ]
    assert all((row.ended_at is None) == bool(row.waiting_on) == row.status.is_open for row in rows)
    assert {row.principal for row in rows} == {"ops"}


def test_a_history_row_names_its_release_and_parent(rt, runs):
    child, first_round = (
        rt.views.execution_history(task="child")[0],
        rt.views.execution_history()[5],
    )
    assert (child.release, child.parent_id) == ("v2", runs.parent)
    assert (first_round.release, first_round.run_id) == ("v2", runs.watch)


def test_execution_summary_counts_child_runs_and_batch_items(rt, runs):
    assert [
        (row.kind, row.run_id, row.status, row.executed, row.succeeded, row.failed)
        for row in rt.views.execution_summary()
    ] == [
        ("run", runs.parent, "SUCCEEDED", 2, 2, 0),
        ("run", runs.batch, "FAILED", 5, 3, 2),
        ("run", runs.watch, "POLLING", 6, 3, 3),
        ("polling", runs.watch, "POLLING", 6, 3, 3),
        ("run", runs.waits, "RUNNING", 0, 0, 0),
        ("run", runs.invalid, "INVALIDATED", 0, 0, 0),
        ("polling", runs.invalid, "INVALIDATED", 0, 0, 0),
        ("run", runs.empty, "SUCCEEDED", 0, 0, 0),
    ]


def test_a_delayed_child_is_counted_when_it_runs_though_its_parent_has_ended(rt, clock):
    rt.start(Task("parent", Child(Task("child", Sleep(5)), delay=10)))
    counts = []
    for seconds in (0, 10, 5):
        clock.advance(seconds)
        (row,) = rt.views.execution_summary()
        counts.append((row.executed, row.succeeded))
    assert counts == [(0, 0), (1, 0), (1, 1)]


def test_polling_history_has_a_row_for_each_polling_loop(rt, runs):
    watch, invalid = rt.views.polling_history()
    assert (watch.run_id, watch.task, watch.status) == (runs.watch, "watch", "POLLING")
    assert (watch.rounds, watch.missed, watch.reason) == (3, 0, None)
    assert (watch.started_at, watch.ended_at, watch.next_round_at) == (at(20), None, at(65))
    assert (invalid.status, invalid.rounds, invalid.ended_at) == ("INVALIDATED", 0, at(40))
    assert "only Child nodes" in invalid.reason


def test_a_trial_run_is_left_out_of_summary_and_history_but_its_children_stay(rt):
    run = rt.start(Task("parent", Child(Task("child"))), mode="design")
    assert run.wait().status == "SUCCEEDED"
    assert rt.views.execution_summary() == []
    (child,) = rt.views.execution_history()
    assert child.id == step_named(rt.views, run.id, "child").actor_id


def test_a_trial_poller_keeps_its_polling_and_round_rows_and_can_be_stopped(rt, clock):
    run = rt.start(Task("watch", Polling(Child(Task("child")), every=10)), mode="design")
    clock.advance(10)
    assert [row.kind for row in rt.views.execution_summary()] == ["polling"]
    assert [row.kind for row in rt.views.execution_history()] == ["round", "round"]
    run.stop()
    assert [row.status for row in rt.views.polling_history()] == ["STOPPED"]


def test_steps_has_each_node_reached_or_skipped_with_its_times_and_attempts(rt, clock):
    fails = Step(lambda: 1 / 0, name="fails", retry=Retry(3, delay=2))
    run = rt.start(Task("job", Sleep(5), fails, Child(Task("child"))))
    assert [(step.name, step.status) for step in rt.views.steps(run.id)] == [("sleep", "RUNNING")]
    run.wait()
    assert [
        (step.kind, step.status, step.attempts, step.started_at, step.ended_at, step.error)
        for step in rt.views.steps(run.id)
    ] == [
        ("sleep", "SUCCEEDED", 0, at(0), at(5), None),
        ("step", "FAILED", 3, at(5), at(11), "ZeroDivisionError: division by zero"),
        ("child", "SKIPPED", 0, None, None, None),
    ]
    assert [(row.attempt, row.ended_at) for row in rt.views.attempts(run.id)] == [
        (1, at(5)),
        (2, at(7)),
    ]


def test_items_has_each_item_with_its_value_or_error_and_leads_to_its_steps(rt, runs):
    items = rt.views.items(step_named(rt.views, runs.batch, "invert").actor_id)
    assert [(item.index, item.item, item.status, item.value) for item in items[:3]] == [
        (0, 1, "SUCCEEDED", 1),
        (1, 0, "FAILED", None),
        (2, 2, "SUCCEEDED", 0.5),
    ]
    assert items[0].error is None and "division by zero" in items[1].error
    (step,) = rt.views.steps(items[1].id)
    assert "1 / number" in step.traceback


def test_items_keep_their_types(rt):
    run = rt.start(Task("job", RunTasks(lambda item: {item}, [(1, b"x")], name="wrap")))
    run.wait()
    (item,) = rt.views.items(step_named(rt.views, run.id, "wrap").actor_id)
    assert (item.item, item.value) == ((1, b"x"), {(1, b"x")})


def test_an_unknown_id_is_an_error_and_not_an_empty_list(rt, runs):
    for view in (rt.views.steps, rt.views.items, rt.views.attempts):
        with pytest.raises(NotFound, match="'nobody'"):
            view("nobody")
    with pytest.raises(NotFound, match="is not a batch"):
        rt.views.items(runs.batch)
    assert rt.views.steps(runs.empty) == []


def test_a_view_never_lags_behind_an_acknowledged_call(open_runtime):
    rt = open_runtime(clock=None)
    task = Task("job", Sleep(3600))
    for _ in range(10):
        run = rt.start(task)
        for command, status in (
            (run.pause, "PAUSED"),
            (run.resume, "RUNNING"),
            (run.abort, "ABORTED"),
        ):
            command()
            (row,) = rt.views.execution_history(limit=1, newest_first=True)
            assert (row.id, row.status) == (run.id, status)


def test_a_client_has_the_same_views(rt, runs, db):
    with Client(db) as client:
        for view in ("execution_history", "execution_summary", "polling_history"):
            assert getattr(client.views, view)() == getattr(rt.views, view)()
        assert client.views.steps(runs.parent) == rt.views.steps(runs.parent)


@pytest.mark.parametrize("year", [1971, 2030, 2241, 2243, 2900])
def test_history_gives_its_times_to_the_microsecond(open_runtime, year):
    clock, moments = VirtualClock(START.replace(year=year)), []
    rt = open_runtime(Task("t", Sleep(0)), clock=clock)
    for _ in range(8):
        clock.advance(0.124999)
        moments.append((clock.now(), clock.now()))
        rt.start("t").wait()
    assert [(row.started_at, row.ended_at) for row in rt.views.execution_history()] == moments
