"""A faulty run is aborted without being loaded. Its restart loses nothing by that."""

import pytest

from taskloom import Component, RunTasks, Sleep, Step, SubTask, Task, Var
from taskloom.actors.walk import batch_checkpoints
from taskloom.events.errors import DamagedEvent
from tests.events.storage.test_stored_log import execute

pytestmark = pytest.mark.damages_log

HOUR = 3_600
DAMAGE = "UPDATE events SET data = '?' || data WHERE type = '{}'"
MEND = "UPDATE events SET data = substr(data, 2) WHERE type = '{}'"


@pytest.fixture
def aborted(open_runtime, db, clock):
    """Gives a runtime, and a run that met a fault at the first timer after those hours."""

    def aborted(*nodes, hours=0):
        task = Task("task", *nodes)
        with open_runtime(task) as rt:
            id = rt.start(task).id
            clock.advance(hours * HOUR)
        execute(db, DAMAGE.format("run_began"))
        rt = open_runtime(task)
        clock.advance(HOUR)
        assert (rt.get(id).status, rt.get(id).abort(force=True)) == ("BLOCKED", True)
        execute(db, MEND.format("run_began"))
        return rt, id

    return aborted


def book(number=0):
    return number


def undoable(undone):
    return Step(book, undo=Step(lambda book: undone.append(book), name="cancel"))


@pytest.mark.parametrize("in_loop", [False, True])
def test_from_node_undoes_all_that_its_loops_and_batches_had_done(aborted, monkeypatch, in_loop):
    monkeypatch.setattr(batch_checkpoints, "ITEMS_A_CHECKPOINT", 4)
    given, undone = [{"number": n, "nap": HOUR * (n == 7)} for n in range(1, 9)], []
    step = undoable(undone)
    batch = RunTasks(Component("nap", step, Sleep(Var("nap"))), given, 1)
    loop = SubTask(step, batch, times=2)
    rt, id = aborted(Component("all", loop if in_loop else batch), hours=in_loop)
    rt.restart(id, from_node="all").result()
    assert undone == [*range(7, 0, -1), *([0, *range(8, -1, -1)] if in_loop else [])]


@pytest.mark.parametrize("is_between_passes", [False, True])
def test_a_loop_goes_on_where_it_stood_with_its_variables(aborted, is_between_passes):
    def count(total=0):
        calls.append(total)
        return total + 1

    calls, step = [], Step(count, into="total")
    if is_between_passes:
        loop = SubTask(step, step, times=3, delay=HOUR)
    else:
        loop = SubTask(step, Sleep(HOUR), step, times=3)
    rt, id = aborted(loop, hours=1)
    assert (rt.restart(id).result(), calls) == (6, [*range(6)])


def test_damage_to_what_it_may_have_to_undo_refuses_the_restart(aborted, db):
    rt, id = aborted(SubTask(undoable([]), Sleep(HOUR), times=1))
    execute(db, DAMAGE.format("step_started"))
    with pytest.raises(DamagedEvent, match="mend it, or restart with from_start=True"):
        rt.restart(id)
    execute(db, MEND.format("step_started"))
    assert rt.restart(id).wait().status == "SUCCEEDED"
