import gc
import sqlite3
import weakref

import pytest

from taskloom import Child, NotFound, RunTasks, Sleep, Status, Step, SubTask, Task
from taskloom.actors.system import host
from taskloom.actors.system.commands import Steer
from taskloom.actors.task_run import TaskRun
from taskloom.events.instants import SECOND
from tests.actors.context import fetch, store
from tests.actors.system.rig import Rig, request, start

TASK = Task("task", fetch, store)
FULL = sqlite3.OperationalError("database or disk is full")


@pytest.fixture
def broken(monkeypatch):
    """The ids of the runs whose actors raise at any message."""
    ids, receive = set(), TaskRun.receive

    def receive_or_raise(run, message):
        if run.id in ids:
            raise ZeroDivisionError("a bug")
        receive(run, message)

    monkeypatch.setattr(TaskRun, "receive", receive_or_raise)
    return ids


def test_a_step_starts_only_once_another_connection_can_see_it(disk):
    rig, seen = Rig(disk, TASK), []
    rig.workers.start = lambda job, _: seen.append(rig.count("step_started"))
    rig.ask(start("a"))
    assert seen == [1]


def test_one_commit_serves_all_the_inputs_of_a_turn(disk):
    rig, statements = Rig(disk, TASK), []
    disk.writer.set_trace_callback(statements.append)
    turn = rig.turn(*(request(start(id)) for id in "abc"))
    assert ([answer for _, answer in turn.answers], statements.count("COMMIT")) == ([*"abc"], 1)


def test_a_failed_commit_starts_nothing_and_the_same_results_can_be_given_again(disk):
    rig = Rig(disk, TASK)
    rig.ask(start("a"))
    result = rig.result()
    disk.writer.arm(FULL, countdown=1_000)
    with pytest.raises(sqlite3.OperationalError):
        rig.turn(result, request(start("b")))
    assert (rig.called(), rig.count("run_created")) == ([("a", "fetch")], 1)
    rig.turn(result)
    assert rig.called() == [("a", "fetch"), ("a", "store")]


def test_an_abort_that_was_not_committed_abandons_nothing(disk):
    rig = Rig(disk, TASK)
    rig.ask(start("a"))
    disk.writer.arm(FULL, countdown=1_000)
    with pytest.raises(sqlite3.OperationalError):
        rig.ask(Steer("a", "abort"))
    rig.turn()
    assert (rig.workers.abandoned, rig.status("a")) == ([], Status.RUNNING)


def test_a_refusal_leaves_the_other_commands_of_the_turn_alone(disk):
    turn = Rig(disk, TASK).turn(request(start("a", "unknown")), request(start("b")))
    refusal, run_id = (answer for _, answer in turn.answers)
    assert (type(refusal), run_id) == (NotFound, "b")


def test_a_command_that_is_delivered_again_gets_its_first_answer(disk):
    rig = Rig(disk, TASK)
    rig.ask(start("a"))
    pause = request(Steer("a", "pause"), id="command")
    rig.turn(pause, request(Steer("a", "resume")))
    assert (rig.turn(pause).answers, rig.status("a")) == ([(pause, True)], Status.RUNNING)


@pytest.fixture
def blocked(disk, broken):
    """Runs "a" and "b" have each had a result, and the actor of "a" has raised at it."""
    rig = Rig(disk, TASK)
    rig.turn(request(start("a")), request(start("b")))
    broken.add("a")
    rig.turn(rig.result(0), rig.result(1))
    return rig


def test_an_exception_in_one_actor_blocks_that_run_alone_and_says_why(blocked):
    assert (blocked.status("a"), blocked.called()[2:]) == (Status.BLOCKED, [("b", "store")])
    assert "ZeroDivisionError: a bug" in blocked.disk.views.entry("a").waiting_on


def test_resume_goes_on_with_the_result_that_came_while_it_was_blocked(blocked, broken):
    broken.clear()
    blocked.ask(Steer("a", "resume"))
    assert (blocked.status("a"), blocked.called()[3:]) == (Status.RUNNING, [("a", "store")])


def test_resume_leaves_a_run_blocked_while_its_actor_still_raises(blocked):
    blocked.ask(Steer("a", "resume"))
    assert (blocked.status("a"), blocked.called()[3:]) == (Status.BLOCKED, [])


def test_abort_ends_a_blocked_run_without_its_actor(blocked):
    assert (blocked.ask(Steer("a", "abort")), blocked.status("a")) == (True, Status.ABORTED)


def test_a_parent_goes_on_when_its_blocked_child_is_aborted(disk, broken):
    rig = Rig(disk, Task("parent", Child(TASK, on_failure="ignore"), store))
    rig.ask(start("a", "parent"))
    child = rig.workers.started[0].run_id
    broken.add(child)
    rig.turn(rig.result())
    rig.ask(Steer(child, "abort"))
    assert rig.called()[1:] == [("a", "store")]


NOTHING_TO_WAIT_FOR = Step(fetch, requires=["admin"], on_failure="ignore")


@pytest.mark.parametrize(
    "node", [SubTask(NOTHING_TO_WAIT_FOR, times=600), RunTasks(NOTHING_TO_WAIT_FOR, range(600))]
)
def test_a_long_cascade_yields_and_goes_on_even_while_timers_are_held(disk, node):
    rig = Rig(disk, Task("task", node))
    rig.ask(start("a"))
    assert 0 < rig.count("node_ended") < 600
    while rig.engine.has_work(now=0, timers=0):
        rig.engine.turn([], now=0, timers=0)
    assert rig.status("a") is Status.SUCCEEDED


def test_a_waiting_actor_is_dropped_from_memory_and_woken_by_its_timer(disk, monkeypatch):
    monkeypatch.setattr(host, "_ACTORS_IN_MEMORY", 2)
    rig = Rig(disk, Task("sleeper", Sleep(60), fetch), TASK)
    rig.ask(start("a", "sleeper"))
    sleeper = weakref.ref(rig.engine.host.actor("a"))
    for id in "bcd":  # the first crowding only marks it as idle
        rig.ask(start(id, "sleeper" if id != "b" else TASK.name))
    gc.collect()
    assert (sleeper(), rig.engine.next_due) == (None, 60 * SECOND)
    rig.turn(at=60)
    assert rig.called() == [("b", "fetch"), ("a", "fetch"), ("c", "fetch"), ("d", "fetch")]


def test_steps_get_the_workers_in_the_order_in_which_they_asked(disk):
    rig = Rig(disk, TASK, workers=1)
    rig.turn(request(start("a")), request(start("b")))
    rig.turn(rig.result())
    rig.turn(rig.result())
    assert rig.called() == [("a", "fetch"), ("b", "fetch"), ("a", "store")]
