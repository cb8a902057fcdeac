"""`events`."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest.mock import Mock

import pytest

from taskloom import BadValue, Client, NotFound, RunTasks, Sleep, Step, Task
from taskloom.projections.projector import reading_views
from taskloom.projections.replay import feed
from tests.conftest import START
from tests.support import PATIENCE, step_named


def test_a_record_has_seq_time_actor_type_and_data(rt):
    run = rt.start(Task("job", Step(lambda pair: pair, name="echo")), {"pair": (1, 2)})
    run.result()
    events = list(rt.events(run_id=run.id))
    assert {(event.actor, event.at) for event in events} == {(run.id, START)}
    assert (events[0].type, events[0].data["inputs"]) == ("run_created", {"pair": (1, 2)})
    assert [event.type for event in events[-2:]] == ["succeeded", "done"]
    assert events[-2].data["value"] == (1, 2)


def test_the_feed_goes_on_after_any_seq_also_with_no_runtime_up(rt, runs, db):
    events = list(rt.events())
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    rt.close()
    with Client(db) as client:
        for seq in (0, 17, len(events)):
            assert list(client.events(after=seq)) == events[seq:]


def test_the_events_of_a_run_include_its_batches_but_not_its_children(rt, runs):
    batch = step_named(rt.views, runs.batch, "invert").actor_id
    for run_id, actors in ((runs.batch, {runs.batch, batch}), (runs.parent, {runs.parent})):
        expected = [event for event in rt.events() if event.actor in actors]
        assert list(rt.events(run_id=run_id)) == expected
        assert list(rt.events(after=expected[3].seq, run_id=run_id)) == expected[4:]


def test_a_long_feed_has_no_gaps_or_repeats(rt):
    run = rt.start(Task("job", RunTasks(Sleep(0), range(300), max_running_tasks=300)))
    run.result()
    seqs = [event.seq for event in rt.events(run_id=run.id)]
    assert len(seqs) > 1_000 and seqs == list(range(seqs[0], seqs[-1] + 1))


def test_following_a_run_waits_for_more_and_ends_with_it(rt, runs):
    following = rt.events(run_id=runs.waits, follow=True)
    first = next(following)
    with ThreadPoolExecutor() as pool:
        rest = pool.submit(list, following)
        rt.signal(runs.waits, "go")
        assert [first, *rest.result(PATIENCE)] == list(rt.events(run_id=runs.waits))


def test_following_a_run_ends_if_it_is_pruned_but_not_while_it_is_in_the_inbox(rt, runs, clock):
    connect = partial(reading_views, rt.path)
    in_inbox = Mock(side_effect=[True, True, False])
    assert list(feed.follow(connect, 0, "never created", lambda: False, in_inbox)) == []
    assert in_inbox.call_count == 3

    following = feed.follow(connect, 0, runs.waits, lambda: False, lambda _: False)
    next(following)
    rt.abort(runs.waits)
    clock.advance(1)
    rt.prune(clock.now())
    with ThreadPoolExecutor() as pool:
        assert pool.submit(list, following).result(PATIENCE)[-1].type == "node_started"


def test_large_events_are_read_a_few_at_a_time(rt, monkeypatch):
    run = rt.start(Task("job", RunTasks(Sleep(0), ["x" * 10_000] * 3)))
    run.result()
    whole = list(rt.events()), list(rt.events(run_id=run.id))
    monkeypatch.setattr(feed, "_PAGE_BYTES", 100)
    assert (list(rt.events()), list(rt.events(run_id=run.id))) == whole


def test_following_the_whole_log_ends_when_the_runtime_closes(rt):
    with ThreadPoolExecutor() as pool:
        followed = pool.submit(list, rt.events(follow=True))
        rt.start(Task("job"))
        rt.close()
        assert followed.result(PATIENCE)[-1].type == "done"


def test_wrong_arguments_are_refused_at_the_call(rt):
    with pytest.raises(NotFound, match="'nobody'"):
        rt.events(run_id="nobody")
    with pytest.raises(BadValue, match="after is -1"):
        rt.events(after=-1)
