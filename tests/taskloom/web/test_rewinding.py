"""The excerpt that the slider folds is held against a full replay."""

from contextlib import ExitStack, nullcontext

import pytest

from taskloom import Component, Retry, RunTasks, Sleep, Step, SubTask, Task, Var, replay
from taskloom.actors.walk import batch_lists
from taskloom.events.storage.log import Log
from taskloom.projections.projector import reading_views
from taskloom.projections.replay import index as replay_index
from taskloom.projections.replay import rewinding
from taskloom.projections.replay.index import ReplayIndex
from taskloom.projections.views.queries import Views
from taskloom.web import drawing
from taskloom.web.snapshot import Snapshot, rewound
from tests.support import step_named
from tests.taskloom.web.support import batch, invert, nodes_of, poller, text_of, work


@pytest.fixture
def live(rt, db, clock):
    """Gives a snapshot of the log as it is when called."""
    with ExitStack() as reads:

        def live():
            reads.close()
            connection = reads.enter_context(reading_views(db))
            views = Views(lambda: nullcontext(connection), lambda: True)
            return Snapshot(Log(connection), connection, views, clock.now(), views)

        yield live


def counts(entry):
    return entry.status, entry.total, entry.executed, entry.succeeded, entry.failed, entry.aborted


def check_against_full_replay(live, db, run_id, seq):
    (event,) = ReplayIndex(live.tables, run_id).up_to(seq, 1)
    full = replay(db, seq, run_id=run_id).views
    with rewound(live, run_id, event) as past:
        assert past.views.entry(run_id).status == full.entry(run_id).status
        assert past.views.steps(run_id) == full.steps(run_id)
        nodes = live.log.plan(live.lifecycle(run_id).plan).nodes
        for drawn in drawing.descend(drawing.draw(past, nodes, run_id, 0)):
            if drawn.step:
                assert drawn.step in full.steps(drawn.step.owner_id)
            if drawn.actor:
                assert counts(drawn.actor) == counts(full.entry(drawn.actor.id))


def nested_task():
    loop = SubTask(Sleep(Var("item")), times=1)
    template = Component("each", loop, Step(invert, retry=Retry(2)))
    return Task("nested", RunTasks(template, items=[9, 0, 1, 1], max_running_tasks=2), work)


def test_every_event_of_a_run_rewinds_as_a_full_replay_does(rt, db, live, monkeypatch):
    monkeypatch.setattr(rewinding, "LATEST_PARTS", 2)  # item 0 ends long after it has left them
    run = rt.start(nested_task())
    run.wait()
    for event in rt.events(run_id=run.id):
        check_against_full_replay(live(), db, run.id, event.seq)


def test_a_poller_rewinds_to_any_round(rt, db, live, clock, monkeypatch):
    monkeypatch.setattr(rewinding, "LATEST_PARTS", 2)
    run = rt.start(poller())
    clock.advance(200)
    run.abort()
    for event in rt.events(run_id=run.id):
        check_against_full_replay(live(), db, run.id, event.seq)


def test_a_large_batch_has_exact_counts_on_both_sides_of_a_tally(rt, db, live):
    run = rt.start(batch(), {"numbers": [number % 400 for number in range(1_200)]})
    run.wait()
    snapshot = live()
    (tally,) = snapshot.tables.execute("SELECT seq FROM tallies").fetchone()
    stops = ReplayIndex(snapshot.tables, run.id).stops()
    for seq in (tally - 1, tally, tally + 301, stops[-1]):
        check_against_full_replay(snapshot, db, run.id, seq)
    events = list(rt.events(run_id=run.id))
    assert len(stops) <= replay_index.MOST_STOPS
    assert (stops[0], stops[-1]) == (events[0].seq, events[-1].seq)


def test_stepping_visits_each_event_of_the_run_and_no_other(rt, live, monkeypatch):
    rt.start(poller())
    run = rt.start(nested_task())
    run.wait()
    seqs = [event.seq for event in rt.events(run_id=run.id)]
    assert ReplayIndex(live().tables, run.id).stops() == seqs
    monkeypatch.setattr(
        replay_index, "_MOST_ACTORS", 0
    )  # as in a run with too many loops to follow
    steps = ReplayIndex(live().tables, run.id)
    assert [steps.after(seq) for seq in seqs] == [*seqs[1:], None]
    assert [event.seq for event in steps.up_to(seqs[40], 3)] == seqs[40:37:-1]


def test_the_page_shows_the_nodes_errors_and_variables_of_that_event(rt, web):
    run = rt.start(batch(max_running_tasks=1, into="out"), {"numbers": [0, *range(1, 70), 0]})
    run.wait()
    events = rt.events(run_id=run.id)
    seq = next(e.seq for e in events if (e.type, e.data.get("number")) == ("item_ended", 65))
    page = web.get(f"/runs/{run.id}?at={seq}")
    assert nodes_of(page) == [("all", "RUNNING"), ("invert", "SUCCEEDED"), ("work", "unreached")]
    assert "66 of 71 65 succeeded 1 failed 5 queued" in text_of(page, "task")
    assert "item 0" in text_of(page, "errors") and "item 70" not in text_of(page, "errors")
    assert "out" not in text_of(page, "variables")
    assert text_of(page, "actions") == ""
    assert step_named(rt.views, run.id, "all").actor_id in text_of(page, "waiting")


def test_a_large_value_is_previewed_by_its_start_and_weighed_whole(rt, live):
    run = rt.start(Task("job", work), {"text": "begins " + "é" * 2**20})
    run.wait()
    index = ReplayIndex(live().tables, run.id)
    (created,) = index.up_to(index.stops()[0], 1)
    assert '"text":"begins ééé' in created.data and len(created.data) < 300
    assert created.size > 2**21 and not index.is_light(created.seq)


def test_a_restarted_batch_rewinds_with_its_kept_items_counted(rt, db, live):
    old = rt.start(batch(max_running_tasks=1), {"numbers": [1, 0, 2, 0, 3]})
    old.wait()
    run = rt.restart(old.id)
    run.wait()
    for event in rt.events(run_id=run.id):
        check_against_full_replay(live(), db, run.id, event.seq)


def test_a_restart_rewinds_to_between_the_lots_that_it_takes_up(rt, db, live, monkeypatch):
    monkeypatch.setattr(batch_lists, "BYTES_A_TURN", 9_000)
    old = rt.start(batch(max_running_tasks=1), {"numbers": [1] * 69 + [0]})
    old.wait()
    run = rt.restart(old.id)
    run.wait()
    queueing = [event for event in rt.events(run_id=run.id) if event.type == "items_queued"]
    assert len(queueing) == 3
    for event in queueing:
        for seq in (event.seq - 1, event.seq, event.seq + 3):
            check_against_full_replay(live(), db, run.id, seq)


def test_an_excerpt_leaves_out_the_lots_in_which_a_batch_was_queued(rt, db, live, monkeypatch):
    monkeypatch.setattr(batch_lists, "BYTES_A_TURN", 1)
    run = rt.start(batch(max_running_tasks=1, stop_on_failure=True), {"numbers": [0] * 100})
    run.wait()
    events = list(rt.events(run_id=run.id))
    assert "items_queued" in {event.type for event in events}
    rows = rewinding._Excerpt(Log(live().tables, events[-1].seq), run.id).rows()
    assert "items_queued" not in {row[3] for row in rows}
    for event in events:
        check_against_full_replay(live(), db, run.id, event.seq)


@pytest.mark.parametrize("kind", ["batch", "loop", "poller"])
def test_an_excerpt_costs_the_same_however_far_in_it_is(rt, live, clock, kind):
    tasks = {"batch": batch(), "loop": Task("loop", SubTask(work, times=1_200)), "poller": poller()}
    run = rt.start(tasks[kind], {"numbers": [1] * 1_200})
    clock.advance(1_200 * 60)
    connection = live().tables

    def instructions_at(number):
        select = """SELECT seq FROM events WHERE json_extract(data, '$.number') = ?
            AND type IN ('item_started', 'pass_started', 'round_started')"""
        (seq,), counted = connection.execute(select, [number]).fetchone(), []
        connection.set_progress_handler(lambda: counted.append(1), 100)
        rewinding.rewind(Log(connection, seq), run.id, excerpt=True)[0].close()
        return len(counted)

    assert instructions_at(1_100) < 1.2 * instructions_at(100)
