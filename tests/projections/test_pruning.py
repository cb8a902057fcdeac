import random
import sqlite3
from contextlib import closing, suppress
from datetime import datetime, timedelta

import pytest

from taskloom import (
    BadValue,
    Child,
    If,
    NotAllowed,
    NotFound,
    Polling,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
    replay,
    verify,
)

NOW = timedelta(0)


def double(number=1):
    return 2 * number


def refuse():
    raise ValueError("no")


def advance_mark(mark=0):
    return mark + 1


leaf = Task("leaf", double)
failing = Task("failing", refuse)
family = Task("family", RunTasks(double, [1, 2]), SubTask(Child(leaf), times=2))
poller = Task(
    "poller",
    Polling(
        Child(Task("sync", advance_mark), inputs={"mark": Var("mark")}, into="mark"),
        Child(failing),
        every=60,
    ),
)


def tasks_listed(rt):
    return sorted(row.task for row in rt.views.execution_history())


def prune_all(rt, clock):
    clock.advance(1)
    return rt.prune(NOW)


def test_only_what_ended_before_the_time_is_dropped_and_the_totals_stay(rt, clock):
    old, waiting = rt.start(family), rt.start(Task("waiting", WaitFor("go")))
    clock.advance(100)
    boundary, recent = clock.now(), rt.start(failing)
    clock.advance(100)
    totals = rt.views.totals()

    assert rt.prune(boundary) == 3

    assert [row.id for row in rt.views.execution_history()] == [waiting.id, recent.id]
    assert rt.views.totals() == totals
    with pytest.raises(NotFound):
        rt.get(old.id)


def test_nothing_of_a_pruned_run_is_left_in_any_table(rt, clock, db):
    rt.start(family, {"secret": "hunter2"}).wait()
    ids = {event.actor for event in rt.events() if event.type == "done"}
    prune_all(rt, clock)
    with closing(sqlite3.connect(f"{db.as_uri()}?mode=ro", uri=True)) as connection:
        dump = "".join(connection.iterdump())
    assert len(ids) == 5
    assert [word for word in (*ids, "hunter2") if word in dump] == []


def test_an_open_run_keeps_the_children_that_have_ended(rt, clock):
    run = rt.start(Task("parent", Child(leaf), WaitFor("go"), Step(lambda: 7, name="last")))
    assert prune_all(rt, clock) == 0
    rt.signal(run.id, "go")
    assert run.result() == 7


def test_a_delayed_child_outlives_its_pruned_parent(rt, clock):
    child = rt.start(Task("parent", Child(leaf, delay=500))).result()
    assert prune_all(rt, clock) == 1
    assert rt.get(child).result() == 2
    assert prune_all(rt, clock) == 1


def test_a_poller_that_never_ends_keeps_its_counts_and_variables_in_a_log_of_steady_size(
    open_runtime, clock
):
    sizes = []
    for _ in range(3):
        with open_runtime(poller) as rt:
            run = rt.start(poller, {"mark": 0})
            clock.advance(599)
            before = rt.views.polling_history(), rt.views.execution_summary(), rt.views.totals()
            rt.prune(NOW)
            assert tasks_listed(rt) == ["poller"]
            assert before == (
                rt.views.polling_history(),
                rt.views.execution_summary(),
                rt.views.totals(),
            )
            sizes.append(len(list(rt.events())))

    assert len(set(sizes)) == 1
    run = open_runtime(poller).get(run.id)
    run.stop()
    assert run.wait().variables["mark"] == 30


def test_a_round_under_way_is_kept(open_runtime, clock):
    slow = Task("slow", Polling(Child(Task("nap", Sleep(50))), every=60))
    with open_runtime() as rt:
        rt.start(slow)
        clock.advance(130)
        assert rt.prune(NOW) == 4
    rt = open_runtime(slow)
    clock.advance(45)
    assert [row.status for row in rt.views.execution_history() if row.kind == "round"] == [
        "SUCCEEDED"
    ]


def test_a_key_is_remembered_until_its_run_is_pruned(rt, clock):
    first = rt.start(leaf, key="job")
    clock.advance(timedelta(days=3650))
    assert rt.start(leaf, key="job") == first
    prune_all(rt, clock)
    assert rt.start(leaf, {"number": 5}, key="job").result() == 10


def test_an_open_restart_keeps_the_run_whose_results_it_may_need(open_runtime, clock):
    calls = []

    def flaky(item):
        calls.append(item)
        assert item != 2 or calls.count(2) > 1

    job = Task("job", WaitFor("go", timeout=5, on_failure="ignore"), RunTasks(flaky, [1, 2, 3], 1))
    rt = open_runtime(job)
    old = rt.start(job)
    old.wait()
    new = rt.restart(old.id)

    assert prune_all(rt, clock) == 0
    new.result()
    assert calls == [1, 2, 3, 2]
    assert prune_all(rt, clock) == 2


def test_a_restart_that_failed_early_keeps_the_run_whose_work_it_never_reached(open_runtime, clock):
    gate, charged = iter([1, None, 1]), []

    def charge(item):
        charged.append(item)
        assert item != 2 or charged.count(2) > 1

    ask = If(lambda: next(gate) + 1, [RunTasks(charge, [1, 2], 1)], name="ask")
    job = Task("job", Step(lambda: 1 / len(charged), name="first", on_failure="continue"), ask)
    rt = open_runtime(job)
    old = rt.start(job)
    old.wait()
    clock.advance(100)
    new = rt.restart(old.id)
    assert "TypeError" in new.wait().error

    assert rt.prune(clock.now() - timedelta(seconds=50)) == 0
    rt.restart(new.id).result()
    assert charged == [1, 2, 2]


def test_a_plan_goes_with_its_last_run_and_comes_back_with_its_code(open_runtime, clock):
    first, second = Task("job", double), Task("job", double, Sleep(1))
    with open_runtime() as rt:
        rt.start(first).wait()
    with open_runtime(second) as rt:
        prune_all(rt, clock)
        assert [event.type for event in rt.events()].count("plan_stored") == 1
    assert open_runtime().start(first).result() == 2


def test_a_long_history_is_pruned_over_several_turns_and_seq_never_goes_back(rt, clock):
    rt.start(Task("fan", RunTasks(double, [1]), SubTask(Child(leaf, delay=1), times=520))).wait()
    clock.advance(5)
    last, totals = list(rt.events())[-1].seq, rt.views.totals()

    assert rt.prune(NOW) == 521

    assert (tasks_listed(rt), rt.views.totals()) == ([], totals)
    assert [event.type for event in rt.events(after=last)] == ["log_pruned"]


@pytest.mark.damages_log
@pytest.mark.parametrize("type", ["task_registered", "log_pruned"])
def test_a_damaged_event_of_the_log_itself_does_not_stop_pruning(open_runtime, clock, db, type):
    with open_runtime() as rt:
        prune_all(rt, clock)
        rt.start(leaf).wait()
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE events SET data = '?' WHERE type = ?", [type])
    assert prune_all(open_runtime(), clock) == 1


@pytest.mark.parametrize("rounds", [1, 2])
def test_a_poller_aborted_while_damaged_outlives_its_rounds_whole(open_runtime, clock, db, rounds):
    def edit_last_round(data):
        last = "SELECT max(seq) FROM events WHERE type = 'round_started'"
        with closing(sqlite3.connect(db)) as connection, connection:
            connection.execute(f"UPDATE events SET data = {data} WHERE seq = ({last})")

    task = Task("watch", Polling(Child(Task("nap", Sleep(20))), every=60))
    with open_runtime(task) as rt:
        rt.subscribe(lambda notice: None, name="away")  # which keeps the run from being pruned
        run_id = rt.start(task).id
        clock.advance(60 * rounds - 55)
    edit_last_round("'?' || data")
    with open_runtime(task) as rt:
        clock.advance(30)
        assert rt.get(run_id).status == "BLOCKED"
        rt.abort(run_id)
    edit_last_round("substr(data, 2)")
    rt = open_runtime(task)
    before = rt.views.polling_history()

    assert prune_all(rt, clock) == 2 * rounds - 1

    assert rt.views.polling_history() == replay(db).views.polling_history() == before
    assert (before[0].next_round_at, bool(before[0].succeeded_at)) == (None, rounds > 1)


@pytest.mark.parametrize("before", [datetime(2030, 1, 1), 30, "yesterday", timedelta(days=-1)])
def test_a_time_that_could_be_misread_is_refused(rt, before):
    with pytest.raises(BadValue, match="before is"):
        rt.prune(before)


@pytest.mark.parametrize("seed", range(3))
def test_pruning_at_any_moment_keeps_the_totals_and_a_log_that_replays(
    open_runtime, clock, db, seed
):
    nap = Task("nap", Sleep(70), double)
    scheduler = Task("scheduler", Child(nap, delay=90), Child(nap, key="shared"), Child(failing))
    tasks = [family, scheduler, nap, Task("busy", Polling(Child(scheduler), every=100)), poller]
    chance, rt, runs = random.Random(seed), open_runtime(*tasks), []
    for _ in range(25):
        runs.append(rt.start(chance.choice(tasks), {"mark": 0}).id)
        with suppress(NotFound, NotAllowed):
            chance.choice([rt.abort, rt.restart, rt.restart])(chance.choice(runs[-4:]))
        clock.advance(chance.randrange(80))
        if chance.random() < 0.4:
            totals, polling = rt.views.totals(), rt.views.polling_history(status="POLLING")
            rt.prune(timedelta(seconds=chance.randrange(100)))
            assert rt.views.totals() == totals
            assert rt.views.polling_history(status="POLLING") == polling
            assert verify(db) == []
            rt.close()
            rt = open_runtime(*tasks)

    for row in rt.views.polling_history(status="POLLING"):
        rt.get(row.run_id).stop()
    clock.advance(1_000)
    prune_all(rt, clock)
    assert tasks_listed(rt) == []
