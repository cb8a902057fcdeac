"""Any one part of a walk can be aborted, and the rest goes on."""

import pytest

from taskloom import Child, Component, If, Parallel, RunTasks, Sleep, Step, Task
from taskloom.actors.messages import Abort, Aborted, Do, Done
from taskloom.events.events import ItemEnded, NodeEnded, NodeSkipped
from taskloom.events.values import decode
from tests.actors.context import BOOM, PARENT, actor_of, fetch, returned, run_of, store, types


def ends(events):
    """Of nodes, by path."""
    return {
        event.path: "SKIPPED" if isinstance(event, NodeSkipped) else event.status
        for event in events
        if isinstance(event, NodeEnded | NodeSkipped)
    }


def begun(*nodes):
    context = run_of(*nodes)
    context.when(Do())
    return context


def test_one_branch_is_aborted_while_the_other_goes_on_and_then_the_group_fails():
    context = begun(Parallel([fetch, Sleep(5)], store))
    assert ends(context.when(Abort("0.0.0"))) == {"0.0.0.0": "ABORTED", "0.0.0.1": "SKIPPED"}
    assert context.abandoned == ["0.0.0.0"]
    assert ends(context.when(returned("0.0.1.0"))) == {"0.0.1.0": "SUCCEEDED", "0.0": "FAILED"}


def test_one_group_is_aborted_with_all_inside_it_and_its_on_failure_says_what_follows():
    group = Component("part", Parallel(fetch, Sleep(5)), Sleep(5), on_failure="ignore")
    context = begun(group, store)
    assert ends(context.when(Abort("0.0"))) == {
        "0.0.0.0.0.0": "ABORTED",
        "0.0.0.0.1.0": "ABORTED",
        "0.0.0.0": "ABORTED",
        "0.0.0.1": "SKIPPED",
        "0.0": "FAILED",
    }
    assert types(context.when(returned("0.1")))[-2:] == ["succeeded", "done"]


@pytest.mark.parametrize("node", [Step(fetch), Sleep(5), If(fetch), Component("part", fetch)])
def test_a_node_that_is_aborted_by_itself_fails_its_run(node):
    ended = begun(node, store).when(Abort("0.0"))[-2]
    assert (ended.type, ended.error.type) == ("failed", "Aborted")


def test_an_aborted_group_ends_after_the_child_inside_it():
    context = begun(Component("part", Child(Task("other", store)), on_failure="ignore"), fetch)
    assert (types(context.when(Abort("0.0"))), context.sent) == (["halted"], [("child", Abort())])
    where = {"sender": "child", "path": "0.0.0.0"}
    events = context.when(Aborted(**where, error=BOOM), Done(**where))
    assert ends(events) == {"0.0.0.0": "ABORTED", "0.0": "FAILED"}
    assert events[-1].type == "step_started"


def test_one_item_is_aborted_and_makes_room_for_the_next():
    context = actor_of(RunTasks(fetch, ["a", "b", "c"], max_running_tasks=2))
    context.when(Do(PARENT))
    events = context.when(Abort("0"))
    assert [event.status for event in events if isinstance(event, ItemEnded)] == ["ABORTED"]
    ended = context.when(returned("1.0", "B"), returned("2.0", "C"))[-2]
    assert (ended.status, decode(ended.value)) == ("FAILED", [None, "B", "C"])


def test_a_part_stays_aborted_when_its_actor_is_loaded_again():
    nodes = Parallel([Child(Task("other", store)), fetch], store)
    first = run_of(nodes)
    again = run_of(nodes).given(*first.when(Do(), Abort("0.0.0")))
    where = {"sender": "child", "path": "0.0.0.0"}
    events = again.when(Aborted(**where, error=BOOM), Done(**where))
    assert ends(events) == {"0.0.0.0": "ABORTED", "0.0.0.1": "SKIPPED"}


@pytest.mark.parametrize("path", ["0.0.0", "0.0.0.0", "0.0.7", "0.1", "3"])
def test_aborting_a_part_that_is_not_open_does_nothing(path):
    context = begun(Parallel(fetch, store), Sleep(5))
    context.when(returned("0.0.0.0"))
    assert context.when(Abort(path)) == []
