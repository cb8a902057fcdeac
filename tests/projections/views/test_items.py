"""Items that are kept or paused, finding items by status, and failures in groups."""

import pytest

from taskloom import (
    BadValue,
    Child,
    Component,
    Limit,
    RunTasks,
    Status,
    Step,
    Task,
    Var,
    WaitFor,
)
from tests.support import Latch, step_named


def batch_of(rt, run):
    return rt.views.entry(step_named(rt.views, run.id, "all").actor_id)


def indexes(rt, batch, status, **options):
    return [item.index for item in rt.views.items(batch.id, status=status, **options)]


def restarted_with_the_first_item_waiting(rt, clock):
    """Items 1, 2 and 4 are kept, and the new batch has come to none of them."""
    failing = {0, 3}

    def load(item):
        if item in failing:
            raise ValueError("no")
        return item

    each = Component("each", load, WaitFor("go", match=Var("item")))
    old = rt.start(Task("t", RunTasks(each, items=range(5), max_running_tasks=1, name="all")))
    for item in (1, 2, 4):
        rt.signal(old.id, "go", match=item)
    old.wait()
    failing.clear()
    new = rt.restart(old.id)
    clock.advance()
    return new


@pytest.mark.parametrize(
    ("command", "first", "unreached"),
    [
        ("resume", Status.RUNNING, Status.SCHEDULED),
        ("pause", Status.PAUSED, Status.SCHEDULED),
        ("abort", Status.ABORTED, Status.SKIPPED),
    ],
)
def test_kept_items_have_succeeded_from_the_start(rt, clock, command, first, unreached):
    run = restarted_with_the_first_item_waiting(rt, clock)
    getattr(run, command)()
    batch, kept = batch_of(rt, run), (Status.SUCCEEDED, True)
    items = rt.views.items(batch.id)

    expected = [(first, False), kept, kept, (unreached, False), kept]
    assert [(item.status, item.kept) for item in items] == expected
    for row in (batch, rt.views.entry(run.id)):
        assert (row.executed, row.succeeded, row.kept) == (4, 3, 3)
    assert rt.views.execution_summary()[-1].succeeded == 3
    for status in Status:
        wanted = [item.index for item in items if item.status is status]
        assert indexes(rt, batch, status) == wanted
        assert indexes(rt, batch, status, newest_first=True, limit=1) == wanted[-1:]
        assert indexes(rt, batch, status, after="1", limit=1) == [n for n in wanted if n > 1][:1]


def test_kept_items_are_not_counted_again_when_the_batch_comes_to_them(rt, clock):
    run = restarted_with_the_first_item_waiting(rt, clock)
    for item in (0, 3):
        rt.signal(run.id, "go", match=item)
    run.result()
    batch = batch_of(rt, run)
    assert (batch.executed, batch.succeeded, batch.kept) == (5, 5, 3)


@pytest.mark.parametrize("is_undone", [False, True])
def test_an_item_with_an_undo_is_kept_from_the_start_unless_it_was_undone(rt, clock, is_undone):
    booked, down = [], {0}

    def book(item):
        if item in down:
            raise OSError("down")
        booked.append(item)

    steps = Step(book, undo=Step(lambda: None, name="cancel")), WaitFor("go", match=Var("item"))
    items = RunTasks(
        Component("each", *steps), [0, 1], max_running_tasks=1, name="all", on_failure="continue"
    )
    run = rt.start(Task("t", items, WaitFor("end")))
    rt.signal(run.id, "go", "seat", match=1)
    clock.advance()
    down.clear()
    second = (Status.SCHEDULED, False, None) if is_undone else (Status.SUCCEEDED, True, "seat")
    for force in (not is_undone, True):  # the second restart is of a batch that never came to it
        run.abort(force=force)
        run.wait()
        run = rt.restart(run.id)
        clock.advance()
        batch = batch_of(rt, run)
        item = rt.views.items(batch.id)[1]
        assert (item.status, item.kept, item.value) == second
        assert batch.succeeded == batch.kept == (0 if is_undone else 1)
    rt.signal(run.id, "go", match=0)
    clock.advance()
    batch = batch_of(rt, run)
    assert (batch.status, batch.executed, batch.succeeded) == (Status.SUCCEEDED, 2, 2)
    assert booked.count(1) == 1 + is_undone


@pytest.mark.parametrize("options", [["always"], ["limit"], ["always", "limit"]], ids="+".join)
def test_an_item_with_clean_up_or_a_limit_is_kept_from_the_start(rt, clock, options):
    tidied = []
    given = {"always": [Step(lambda item: tidied.append(item), name="tidy")]}
    given |= {"limit": Limit("two", 2)}
    book = Step(lambda: 1, name="book", undo=Step(lambda: None, name="cancel"))
    steps = book, WaitFor("go", match=Var("item"))
    each = Component("each", *steps, **{name: given[name] for name in options})
    old = rt.start(Task("t", RunTasks(each, [0, 1], name="all")))
    rt.signal(old.id, "go", "seat", match=1)
    clock.advance()
    old.abort(force=True)
    if "limit" in options:
        rt.set_limit("two", 0)  # which the kept item does not wait for
    run = rt.restart(old.id)
    clock.advance()
    batch = batch_of(rt, run)
    item = rt.views.items(batch.id)[1]
    assert (item.status, item.kept, item.value) == (Status.SUCCEEDED, True, "seat")
    assert (batch.executed, batch.succeeded, batch.kept) == (2, 1, 1)
    assert {step.status for step in rt.views.steps(item.id)} == {Status.SUCCEEDED}
    assert tidied.count(1) == ("always" in options)


def test_a_paused_batch_has_running_items_only_until_their_steps_end(rt, clock):
    latch = Latch()
    child = Child(Task("child", latch.hold, Step(latch.hold, name="more")))
    run = rt.start(Task("t", RunTasks(child, items=range(5), max_running_tasks=3, name="all")))
    latch.wait_until_held(3)
    run.pause()
    batch = batch_of(rt, run)
    assert (batch.status, batch.paused, indexes(rt, batch, "RUNNING")) == ("PAUSED", 0, [0, 1, 2])
    latch.release()
    clock.advance()
    assert (batch_of(rt, run).paused, indexes(rt, batch, "PAUSED")) == (3, [0, 1, 2])
    assert step_named(rt.views, run.id, "all").status is Status.PAUSED


def failing_with(rt, errors):
    def load(item):
        raise errors[item]

    run = rt.start(Task("t", RunTasks(load, items=range(len(errors)), name="all")))
    run.wait()
    return batch_of(rt, run)


def test_failures_are_grouped_leaving_numbers_and_quotations_aside(rt):
    errors = [OSError("is [it] up?"), *(ValueError(f"row {n} has 'x{n}'") for n in range(3))]
    batch = failing_with(rt, [*errors, OSError("is [it] up?"), ValueError("empty")])
    groups = rt.views.failures(batch.id)

    assert [(group.error, group.count, group.first) for group in groups] == [
        ("load: ValueError: row * has *", 3, 1),
        ("load: OSError: is [it] up?", 2, 0),
        ("load: ValueError: empty", 1, 5),
    ]
    found = [indexes(rt, batch, None, error=group.error) for group in groups]
    assert found == [[1, 2, 3], [0, 4], [5]]


def test_failures_with_many_messages_are_grouped_by_class(rt):
    batch = failing_with(rt, [OSError("down"), *map(ValueError, "abcdef")])
    groups = [(group.error, group.count) for group in rt.views.failures(batch.id)]
    assert groups == [("load: ValueError: *", 6), ("load: OSError: down", 1)]
    with pytest.raises(BadValue, match="status is"):
        rt.views.items(batch.id, status="wrong")
