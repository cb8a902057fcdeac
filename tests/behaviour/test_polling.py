"""Polling: rounds, stopping, variables, takeover, and tasks that break its rules."""

from dataclasses import make_dataclass

import pytest

from taskloom import (
    Child,
    Component,
    If,
    NotAllowed,
    Parallel,
    Polling,
    Principal,
    RunFailed,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
    replay,
    validate,
)
from taskloom.events.storage import log
from tests.behaviour.script import elapsed, poller, rounds
from tests.support import statuses


def test_fifty_rounds_make_fifty_history_entries(rt, script, clock):
    run = rt.start(poller(script.step("a"), script.flaky("b", failures=5)))
    clock.advance(49 * 60)
    assert [row.kind for row in rt.views.execution_history()] == ["run"] + ["round"] * 50
    (polling,) = rt.views.polling_history()
    assert (polling.run_id, polling.status, polling.rounds) == (run.id, "POLLING", 50)
    assert (elapsed(polling.next_round_at), polling.ended_at) == (50 * 60, None)
    assert [
        (row.kind, row.status, row.executed, row.succeeded, row.failed)
        for row in rt.views.execution_summary()
    ] == [("run", "POLLING", 100, 95, 5), ("polling", "POLLING", 100, 95, 5)]


def test_children_run_in_order_in_every_round_whether_they_succeed_or_fail(rt, script, clock):
    run = rt.start(poller(script.failing("a", takes=5), script.step("b")))
    clock.advance(119)
    assert [call[:2] for call in script.calls] == [("a", 0), ("b", 5), ("a", 60), ("b", 65)]
    assert ([row.status for row in rounds(rt)], run.status) == (["FAILED"] * 2, "POLLING")


def test_a_rounds_children_are_reached_through_its_steps(rt, script, clock):
    rt.start(poller(script.failing("a"), script.step("b")))
    clock.advance()
    (first,) = rounds(rt)
    assert statuses(rt.views, first.id) == [("a", "FAILED"), ("b", "SUCCEEDED")]
    child = rt.views.steps(first.id)[1].actor_id
    assert (rt.get(child).result(), rt.views.entry(child).parent_id) == ("b", first.id)


def test_each_round_has_its_own_idempotency_keys(rt, script, clock):
    rt.start(poller(script.step("a")))
    clock.advance(120)
    assert len(set(script.keys("a"))) == 3


def test_the_nodes_before_polling_run_once(rt, script, clock):
    polling = Polling(Child(Task("a", script.step("a"))), every=Var("interval"))
    rt.start(Task("watch", script.step("interval", 10), polling))
    clock.advance(20)
    assert script.names == ["interval", "a", "a", "a"]


def test_a_poller_whose_preparation_failed_can_be_started_again(rt, script):
    task = Task("watch", script.flaky("log_in"), *poller(script.step("a")).nodes)
    assert rt.start(task).wait().status == "FAILED"
    with pytest.raises(TimeoutError, match="is POLLING"):
        rt.start(task).wait(timeout=1)


def test_an_unfit_interval_from_a_variable_invalidates_the_poller(rt, script):
    run = rt.start(poller(script.step("a"), every=Var("interval")), {"interval": 0})
    assert (run.wait().status, script.calls) == ("INVALIDATED", [])
    assert "every is 0; give a duration above zero" in rt.views.polling_history()[0].reason


def test_stop_lets_the_round_finish_all_its_children(rt, script, clock):
    run = rt.start(poller(script.failing("a", takes=10), script.step("b", takes=10)))
    clock.advance(5)
    assert run.stop()
    clock.advance(14)
    assert (run.status, rt.views.polling_history()[0].status) == ("POLLING", "POLLING")
    assert run.wait().status == "STOPPED"
    (polling,) = rt.views.polling_history()
    assert (polling.status, elapsed(polling.ended_at)) == ("STOPPED", 20)
    assert (polling.next_round_at, script.names) == (None, ["a", "b"])


def test_between_rounds_stop_acts_at_once_and_only_once(rt, script, clock):
    run = rt.start(poller(script.step("a")))
    clock.advance(5)
    assert (run.stop(), run.status, run.stop()) == (True, "STOPPED", False)
    clock.advance(600)
    assert script.names == ["a"]


def test_a_stop_survives_reopening(rt, script, reopen):
    task = poller(Sleep(10, name="a"), script.step("b"))
    run = rt.start(task)
    run.stop()
    assert reopen(rt, task).get(run.id).wait().status == "STOPPED"
    assert script.names == ["b"]


def test_a_poller_that_is_stopped_before_its_first_round_runs_none(rt, script):
    run = rt.start(Task("watch", Sleep(5), *poller(script.step("a")).nodes))
    assert run.stop()
    assert (run.wait().status, script.calls) == ("STOPPED", [])


def test_abort_does_not_wait_for_the_round(rt, script, clock):
    run = rt.start(poller(script.step("a", takes=10), script.step("b")))
    clock.advance(5)
    assert (run.abort(), run.status) == (True, "ABORTED")
    assert statuses(rt.views, rounds(rt)[0].id) == [("a", "ABORTED"), ("b", "SKIPPED")]
    assert rt.views.polling_history()[0].status == "ABORTED"


def test_aborting_a_rounds_child_does_not_end_the_polling(rt, script, clock):
    run = rt.start(poller(Sleep(50, name="a"), script.step("b")))
    rt.abort(rt.views.steps(rounds(rt)[0].id)[0].actor_id)
    clock.advance(110)
    assert (script.times("b"), run.status) == ([0, 110], "POLLING")


def test_only_a_polling_task_can_be_stopped(rt):
    with pytest.raises(NotAllowed, match=r"only a polling task stops.*abort it"):
        rt.start(Task("job", Sleep(5))).stop()


def test_a_polling_task_cannot_be_restarted(rt, script):
    run = rt.start(poller(script.step("a")))
    run.abort()
    with pytest.raises(NotAllowed, match="'watch' is a polling task, which cannot be restarted"):
        rt.restart(run.id)


class Sync:
    """A child that raises a high-water mark by one, except in its second round."""

    def __init__(self):
        self.seen = []

    def sync(self, since):
        self.seen.append(since)
        if len(self.seen) == 2:
            raise ConnectionError
        return since + 1

    def task(self, every=60, takes=0):
        child = Task("sync", Sleep(takes), self.sync)
        polling = Polling(Child(child, inputs={"since": Var("mark")}, into="mark"), every=every)
        return Task("watch", polling)


def test_a_high_water_mark_carries_past_a_failed_round_and_a_reopening(rt, clock, reopen, db):
    source = Sync()
    run = rt.start(source.task(), {"mark": 0})
    clock.advance(120)
    rt = reopen(rt, source.task())
    clock.advance(60)
    assert source.seen == [0, 1, 1, 2]
    assert replay(db).variables(run.id)["mark"] == 3
    rt.get(run.id).stop()
    assert rt.get(run.id).wait().variables["mark"] == 3


def test_starting_a_poller_on_every_launch_gives_the_same_run(rt, script, clock, reopen):
    work = script.step("a")
    first = rt.start(poller(work), {"box": "in", "limit": 5})
    rt = reopen(rt)
    assert rt.start(poller(work), {"limit": 5, "box": "in"}).id == first.id
    clock.advance(60)
    assert script.times("a") == [0, 60]


def test_other_inputs_or_another_principal_start_another_poller(rt, script):
    task = poller(script.step("a"))
    runs = rt.start(task), rt.start(task, {"box": 1}), rt.start(task, principal=Principal("ops"))
    assert [run.status for run in runs] == ["POLLING"] * 3
    assert len({run.id for run in runs}) == 3


@pytest.mark.parametrize("reopened", [False, True])
def test_a_changed_poller_takes_over_after_the_round_with_the_variables(
    rt, clock, reopen, reopened
):
    source = Sync()
    old = rt.start(source.task(every=60, takes=10), {"mark": 0})
    clock.advance(5)
    changed = source.task(every=20, takes=10)
    new = rt.start(changed, {"mark": 0})
    assert (old.status, new.status) == ("POLLING", "SCHEDULED")
    assert rt.start(changed, {"mark": 0}).id == new.id
    if reopened:
        rt = reopen(rt, changed)
    clock.advance(35)
    assert [(row.status, row.rounds) for row in rt.views.polling_history()] == [
        ("STOPPED", 1),
        ("POLLING", 2),
    ]
    assert source.seen == [0, 1, 1]


def test_variables_reach_the_last_of_several_takeovers_during_one_round(rt, clock):
    source = Sync()
    for every in (60, 70, 80):
        last = rt.start(source.task(every, takes=10), {"mark": 0})
    clock.advance(20)
    assert source.seen == [0, 1]
    assert [row.run_id for row in rt.views.polling_history(status="POLLING")] == [last.id]


def test_a_takeover_moves_the_key_to_the_new_poller(rt, script):
    work = script.step("a")
    old = rt.start(poller(work, every=60), key="inbox")
    new = rt.start(poller(work, every=30), key="inbox")
    assert old.wait().status == "STOPPED"
    assert rt.get(task="watch", key="inbox") == new != old


def test_a_poller_that_is_started_while_it_stops_follows_on_with_no_overlap(rt, script, clock):
    task = poller(script.step("a", takes=10))
    old = rt.start(task)
    old.stop()
    new = rt.start(task)
    clock.advance(10)
    assert (old.status, new.status, script.times("a")) == ("STOPPED", "POLLING", [0, 10])


def test_starting_a_stopped_poller_gives_a_new_run(rt, script, clock):
    task = poller(script.step("a"))
    first = rt.start(task)
    first.stop()
    first.wait()
    second = rt.start(task)
    assert (second.id != first.id, second.status) == (True, "POLLING")


def never():
    raise AssertionError("an invalid task ran a step")


CHILD = Child(Task("child", never))
POLLING = Polling(CHILD, every=60)


@pytest.mark.parametrize(
    ("nodes", "reason"),
    [
        ([Polling(CHILD, never, every=60)], "only Child nodes"),
        ([Polling(Step(lambda: 1), every=60)], "only Child nodes"),
        ([Polling(SubTask(CHILD, times=2), every=60)], "only Child nodes"),
        ([Polling(RunTasks(CHILD, [1]), every=60)], "only Child nodes"),
        ([Polling(Component("part", CHILD), every=60)], "only Child nodes"),
        ([Polling(POLLING, every=60)], "only Child nodes"),
        ([Polling(Child(CHILD.task, delay=5), every=60)], "may not have a delay"),
        ([Polling(Child(Task("inner", POLLING)), every=60)], "cannot be a child"),
        ([Component("part", POLLING)], "may not stand in a component, loop or branch"),
        ([SubTask(POLLING, times=1)], "may not stand in a component, loop or branch"),
        ([If(Var("x"), then=[POLLING])], "may not stand in a component, loop or branch"),
        ([Parallel(POLLING)], "may not stand in a component, loop or branch"),
        ([POLLING, never], "nothing may follow Polling"),
        ([POLLING, POLLING], "nothing may follow Polling"),
    ],
)
def test_a_polling_task_that_breaks_a_rule_runs_nothing_and_is_invalidated(rt, nodes, reason):
    task = Task("watch", never, *nodes)
    (problem,) = validate(task)
    assert reason in problem
    run = rt.start(task)
    rows = [*rt.views.polling_history(), *rt.views.execution_summary()]
    assert [(row.status, problem in row.reason) for row in rows] == [("INVALIDATED", True)] * 3
    assert not any(event.type == "step_started" for event in rt.events())
    with pytest.raises(RunFailed, match="INVALIDATED"):
        run.result()


def test_an_invalid_new_definition_leaves_the_running_poller_alone(rt, script, clock):
    run = rt.start(poller(script.step("a")))
    assert rt.start(Task("watch", Polling(never, every=60))).status == "INVALIDATED"
    clock.advance(60)
    assert (run.status, script.times("a")) == ("POLLING", [0, 60])


def test_reloading_a_poller_reads_no_more_events_as_its_rounds_add_up(
    rt, clock, reopen, monkeypatch
):
    decoded, decode = [], log.decode_event
    monkeypatch.setattr(log, "decode_event", lambda *row: decoded.append(row) or decode(*row))
    task = poller(Sleep(0, name="a"), every=10)
    rt.start(task)
    reads = []
    for more_rounds in (4, 114):
        clock.advance(10 * more_rounds)
        decoded.clear()
        rt = reopen(rt, task)
        clock.advance(10)
        reads.append(len(decoded))
    assert rt.views.polling_history()[0].rounds == 121
    assert 0 < reads[1] <= reads[0]


def test_pruning_a_poller_keeps_its_totals(rt, script, clock):
    rt.start(poller(script.flaky("a")))
    clock.advance(9 * 60 + 1)
    rt.prune(clock.now())
    assert rounds(rt) == []
    clock.advance(60)
    summary = rt.views.execution_summary()[1]
    assert (summary.executed, summary.succeeded, summary.failed) == (11, 10, 1)
    assert rt.views.polling_history()[0].rounds == 11


def test_polling_history_says_when_a_poller_is_paused_or_its_last_round_failed(rt, clock):
    broken = [True]

    def check():
        if broken:
            raise OSError("no route")

    run = rt.start(Task("watch", Polling(Child(Task("look", check)), every=60)))

    def trouble_after(seconds):
        clock.advance(seconds)
        return rt.views.polling_history()[0].trouble

    assert trouble_after(0) == "the last round failed: look > check: OSError: no route"
    broken.clear()
    assert trouble_after(60) is None
    run.pause()
    assert trouble_after(60) == "paused"


def test_records_that_only_look_alike_get_a_poller_each(rt, script):
    credit, debit = (make_dataclass(name, ["cents"])(5) for name in ("Credit", "Debit"))
    task = poller(script.step("a"))
    runs = [rt.start(task, {"entry": entry}) for entry in (credit, debit, credit, debit)]
    assert runs[0] != runs[1] and runs[2:] == runs[:2]
