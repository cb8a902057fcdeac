"""A damaged event costs its own run, and no other."""

import sqlite3
from contextlib import closing

import pytest

from taskloom import Client, Sleep, Task, rebuild, replay, verify

pytestmark = pytest.mark.damages_log


def first():
    return 1


def last(first):
    return first + 1


job = Task("job", first, Sleep(60), last)
DAMAGE = [
    "data = '{\"path\": '",
    "data = '{\"path\": 7}'",
    "data = x'ff00'",
    "type = 'from_the_future'",
]


def execute(db, sql, *parameters):
    with closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


@pytest.fixture
def runs(open_runtime, clock):
    """Two sleeping runs, and the seq of an event of the first."""
    with open_runtime(job) as rt:
        victim, other = rt.start(job).id, rt.start(job).id
        clock.advance(1)
        [seq] = (event.seq for event in rt.events(run_id=victim) if event.type == "node_ended")
    return victim, other, seq


@pytest.mark.parametrize("rebuilt", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_an_undecodable_event_is_named_and_blocks_only_its_run(
    runs, db, open_runtime, clock, damage, rebuilt
):
    victim, other, seq = runs
    execute(db, f"UPDATE events SET {damage} WHERE seq = ?", seq)
    named = f"the event with seq {seq} cannot be decoded"

    assert verify(db)[0].startswith(named)
    assert replay(db).problems[0].startswith(named)
    assert seq in [event.seq for event in Client(db).events()]
    if rebuilt:
        assert rebuild(db)[0].startswith(named)
    rt = open_runtime(job)
    clock.advance(60)

    assert rt.get(other).result() == rt.start(job).result() == 2
    assert rt.get(victim).status == "BLOCKED"
    assert named in rt.views.entry(victim).waiting_on


def test_a_run_goes_on_once_its_event_is_mended(runs, db, open_runtime, clock):
    victim, _, seq = runs
    [(data,)] = execute(db, "SELECT data FROM events WHERE seq = ?", seq)
    execute(db, "UPDATE events SET data = '' WHERE seq = ?", seq)
    with open_runtime(job) as rt:
        clock.advance(60)
        assert rt.get(victim).status == "BLOCKED"

    execute(db, "UPDATE events SET data = ? WHERE seq = ?", data, seq)

    assert open_runtime(job).get(victim).result() == 2
    assert verify(db) == []


def test_aborting_and_pruning_a_damaged_run_leaves_a_sound_log(runs, db, open_runtime, clock):
    victim, _, seq = runs
    execute(db, "UPDATE events SET data = '' WHERE seq = ?", seq)
    rt = open_runtime(job)

    assert rt.abort(victim)
    assert rt.get(victim).wait().status == "ABORTED"
    clock.advance(1)
    assert rt.prune(clock.now()) == 1
    assert verify(db) == []


def test_a_damaged_plan_is_stored_again_from_the_code(runs, db, open_runtime):
    execute(db, "UPDATE events SET data = '{}' WHERE type = 'plan_stored'")
    assert open_runtime(job).get(runs[0]).result() == 2


def test_damage_to_any_one_event_of_a_run_leaves_the_other_going(runs, db, open_runtime, clock):
    victim, other, _ = runs
    sound = db.read_bytes()
    for (seq,) in execute(db, "SELECT seq FROM events WHERE actor = ?", victim):
        for file in db.parent.iterdir():
            file.unlink()
        db.write_bytes(sound)
        execute(db, "UPDATE events SET data = '?' WHERE seq = ?", seq)
        assert f"seq {seq} cannot be decoded" in verify(db)[0]
        with open_runtime(job) as rt:
            assert rt.get(other).result() == 2
            assert rt.get(victim).status == "BLOCKED"
