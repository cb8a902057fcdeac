"""Aborting a run that has work to undo, and that a damaged event has blocked."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from taskloom import Child, Status, Task
from tests.behaviour.test_limits_blocked import rewrite_first_event
from tests.flow_tasks import lingering
from tests.support import statuses


@pytest.fixture(params=["run_created", "node_ended"])
def blocked(request, rt, db, clock, open_runtime):
    """A runtime, the run, and a function that repairs it."""
    id = rt.start(lingering).id
    clock.advance()
    rt.close()

    def write(data):
        first = "WHERE seq = (SELECT min(seq) FROM events WHERE actor = ? AND type = ?)"
        with closing(sqlite3.connect(db)) as connection, connection:
            [(old,)] = connection.execute(f"SELECT data FROM events {first}", [id, request.param])
            connection.execute(f"UPDATE events SET data = ? {first}", [data, id, request.param])
        return old

    sound = write("?")
    rt = open_runtime(lingering)
    return rt, rt.get(id), lambda: write(sound)


def test_a_plain_abort_is_refused_and_after_a_repair_it_undoes(blocked, refused, cli):
    rt, run, repair = blocked
    assert "force" in refused("abort", run.id)
    assert run.status is Status.BLOCKED
    repair()
    cli("resume", run.id)
    cli("abort", run.id)

    assert run.wait().status is Status.ABORTED
    assert {("release", "SUCCEEDED"), ("notify", "SUCCEEDED")} <= {*statuses(rt.views, run.id)}


def test_a_forced_abort_ends_it_and_says_that_nothing_was_undone(blocked, cli, clock):
    rt, run, _ = blocked
    cli("abort", run.id, "--force")

    assert run.status is Status.ABORTED
    assert "undo" in rt.views.entry(run.id).error
    assert "release" not in cli("show", run.id).stdout
    clock.advance(1)
    assert rt.prune(timedelta(0)) == 1


@pytest.mark.damages_log
def test_force_reaches_the_child_of_a_blocked_run(rt, db, clock, open_runtime, cli):
    parent = Task("parent", Child(lingering))
    run = rt.start(parent)
    clock.advance()
    rt.close()
    rewrite_first_event(db, run.id, "?")
    rt = open_runtime(parent)
    child = rt.views.awaited(run.id)[1]
    cli("abort", run.id, "--force")

    assert "'charge' was not undone" in rt.views.entry(child.id).error
