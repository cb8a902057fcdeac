"""A restart is worked out before its turn, and anything may happen between the two."""

import threading
from datetime import timedelta

import pytest

from taskloom import (
    Child,
    Client,
    Component,
    NotAllowed,
    NotFound,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
)
from taskloom.actors import reads
from taskloom.actors.system import restarts
from taskloom.events import values
from taskloom.events.errors import DamagedEvent
from tests.events.storage.test_stored_log import execute
from tests.faults.processes import query

ROWS = [{"id": number, "name": f"row {number}"} for number in range(2_000)]


def rows():
    return ROWS


def count(rows):
    return len(rows)


@pytest.fixture
def failed(rt):
    """A run of that task whose last step has failed, and will not again."""

    def failed(*nodes, place="run", **options):
        def publish():
            assert tries.pop()
            return "published"

        tries = [True] * 5 + [False]
        run = rt.start(Task("report", *PLACES[place](*nodes, publish)), **options)
        assert run.wait().status == "FAILED"
        return run

    return failed


@pytest.fixture
def meanwhile(monkeypatch):
    """Calls `act` once the next restart has been worked out."""

    def arrange(act):
        def prepare_and_act(*arguments):
            monkeypatch.undo()
            prepared = restarts.prepare(*arguments)
            assert isinstance(prepared, restarts.PreparedRestart)
            done.append(act())
            return prepared

        monkeypatch.setattr(restarts, "prepare", prepare_and_act)
        return done

    done = []
    return arrange


PLACES = {
    "run": lambda *nodes: nodes,
    "child": lambda *nodes: [Child(Task("child", *nodes))],
    "loop": lambda *nodes: [SubTask(Component("pass", *nodes), times=1)],
    "child in a child": lambda *nodes: [Child(Task("outer", *PLACES["child"](*nodes)))],
    "child in a loop": lambda *nodes: PLACES["loop"](*PLACES["child"](*nodes)),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("through_client", [False, True])
def test_a_large_value_has_one_digest_taken_and_not_in_a_turn(
    rt, failed, monkeypatch, through_client, place
):
    def noted(value):
        threads.extend([threading.current_thread().name] * (len(value) > 1_000))
        return digest(value)

    run = failed(rows, count, Step(count, name="again"), place=place)
    threads, digest = [], values.digest
    reads._of_large.clear()
    monkeypatch.setattr(values, "digest", noted)
    again = (Client(rt.path) if through_client else rt).restart(run.id)
    assert rt.get(again.id).result() == "published"
    (thread,) = threads
    assert thread.startswith("InboxReader" if through_client else "MainThread")


def test_no_digest_is_taken_of_what_no_node_of_a_child_has_read(rt, failed, monkeypatch):
    run, sizes, digest = failed(rows, place="child"), [0], values.digest
    reads._of_large.clear()
    monkeypatch.setattr(values, "digest", lambda value: sizes.append(len(value)) or digest(value))
    assert (rt.restart(run.id).result(), max(sizes) < 1_000) == ("published", True)


def test_large_values_that_differ_in_one_place_have_different_digests():
    one, other = (values.encode([*ROWS, last, *ROWS]) for last in (1, 2))
    assert [*map(reads.digest_of, (one, other, one))] == [*map(values.digest, (one, other, one))]


def test_a_batch_uses_the_digest_that_was_taken_of_its_list(rt, monkeypatch):
    task = Task("batch", RunTasks(Step(lambda item: 1 / item, name="invert"), Var("numbers")))
    run, sizes, digest = rt.start(task, {"numbers": [1, 0, 2]}), [], values.digest
    run.wait()
    monkeypatch.setattr(values, "digest", lambda value: sizes.append(len(value)) or digest(value))
    assert rt.restart(run.id).wait().status == "FAILED"
    assert sizes.count(len("[1,0,2]")) == 1


def test_a_kept_value_is_stored_as_the_same_parts(rt, db, failed):
    run = failed(rows, count)
    parts = query(db, "SELECT count(*) FROM parts")
    assert rt.restart(run.id).wait().variables["rows"] == ROWS
    assert query(db, "SELECT count(*) FROM parts") == parts


def test_what_the_undo_of_a_kept_value_reads_is_stored_in_parts_too(rt, db, clock):
    run = rt.start(Task("report", Step(rows, undo=count), Sleep(60)))
    clock.advance()
    run.abort(force=True)
    assert rt.restart(run.id).wait().variables["rows"] == ROWS
    assert query(db, "SELECT max(length(data)) < 1000 FROM events WHERE type = 'run_created'") == [
        (1,)
    ]


def test_another_restart_meanwhile_is_the_only_one(rt, failed, meanwhile):
    run = failed(rows)
    done = meanwhile(lambda: rt.restart(run.id).id)
    assert [rt.restart(run.id).id] == done


def test_a_plan_that_is_registered_meanwhile_is_the_one_that_it_takes(rt, failed, meanwhile):
    run = failed(rows)
    meanwhile(lambda: rt.register(Task("report", rows, count)))
    assert rt.restart(run.id, from_start=True).result() == len(ROWS)


def test_a_run_that_is_pruned_meanwhile_is_not_restarted(rt, clock, failed, meanwhile):
    run = failed(rows)
    clock.advance(9)
    meanwhile(lambda: rt.prune(timedelta(0)))
    with pytest.raises(NotFound):
        rt.restart(run.id)


def test_a_key_that_is_taken_meanwhile_refuses_it(rt, failed, meanwhile):
    run = failed(rows, key="daily")
    meanwhile(lambda: rt.start("report", key="daily", reuse="open", delay=60))
    with pytest.raises(NotAllowed, match="is open under the key"):
        rt.restart(run.id)


@pytest.mark.damages_log
def test_a_refusal_that_the_caller_keeps_holds_no_snapshot_of_the_log(rt, db, failed):
    run = failed(rows, count)
    execute(db, "UPDATE events SET data = '?' || data WHERE type = 'run_began'")
    with pytest.raises(DamagedEvent) as kept:
        rt.restart(run.id)
    execute(db, "UPDATE events SET data = substr(data, 2) WHERE type = 'run_began'")
    assert rt.restart(run.id).result() == "published"
    assert "cannot be decoded" in str(kept.value)
