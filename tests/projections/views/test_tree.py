import pytest

from taskloom import BadValue, Child, Component, NotFound, Retry, Step, SubTask, Task, replay
from tests.projections.conftest import invert
from tests.support import step_named


def test_a_tree_goes_down_through_child_runs_unless_the_limit_is_zero(rt, runs):
    tree = rt.views.tree(runs.parent)
    assert tree.row == rt.views.entry(runs.parent)
    assert [node.row for node in tree.children] == rt.views.steps(runs.parent)
    for node in tree.children:
        assert [inner.row for inner in node.children] == rt.views.steps(node.actor.id) != []
    assert [node.children for node in rt.views.tree(runs.parent, 0).children] == [[], []]


def test_a_batch_shows_all_its_items_or_its_first_failures(rt, runs):
    batch = step_named(rt.views, runs.batch, "invert").actor_id
    for limit, indexes in ((5, [0, 1, 2, 3, 4]), (4, [1, 3]), (1, [1]), (0, [])):
        tree = rt.views.tree(batch, limit)
        assert [item.row.index for item in tree.children] == indexes
        assert tree.omitted == 5 - len(indexes)


def test_a_part_is_an_item_a_pass_or_a_round(rt, runs):
    batch = step_named(rt.views, runs.batch, "invert").actor_id
    poller = rt.views.steps(runs.watch)[0].actor_id
    run = rt.start(Task("loop", SubTask(invert, times=2)), {"number": 1})
    run.wait()
    loop = rt.views.steps(run.id)[0].actor_id

    assert rt.views.part(f"{batch}.4") == rt.views.items(batch)[4]
    assert rt.views.part(f"{poller}.1") == rt.views.entry(f"{poller}.1")
    assert rt.views.part(f"{loop}.2").number == 2
    for id in (f"{batch}.5", f"{batch}.-1", batch, f"{poller}.99", f"{loop}.0", f"{run.id}.0"):
        with pytest.raises(NotFound, match="there is no round, pass or item"):
            rt.views.part(id)


def test_nodes_stand_inside_their_groups_with_their_latest_attempts(rt, db):
    task = Task("job", Component("group", Step(invert, retry=Retry(4))))
    run = rt.start(task, {"number": 0})
    run.wait()
    for attempts, numbers in ((None, [1, 2, 3]), (2, [2, 3])):
        (group,) = rt.views.nodes(run.id, attempts=attempts)
        assert [row.attempt for row in group.children[0].attempts] == numbers
    assert replay(db).views.tree(run.id) == rt.views.tree(run.id)


def test_a_wrong_limit_is_refused(rt, runs):
    with pytest.raises(BadValue, match="limit is -1"):
        rt.views.tree(runs.parent, -1)


def test_a_shared_child_is_opened_once(rt):
    """There are 2 to the 30 ways down."""
    task = Task("leaf", Step(lambda: 1, name="one"))
    for depth in range(30):
        task = Task(f"level{depth}", Child(task, key="one"), Child(task, key="one"))
    run = rt.start(task)
    run.wait()
    nodes = rt.views.nodes(run.id)
    for _ in range(30):
        first, second = nodes
        assert first.actor == second.actor and second.children == []
        nodes = first.children
    assert [node.row.name for node in nodes] == ["one"]
