"""Filters, limits and cursors."""

from contextlib import nullcontext
from datetime import datetime, timedelta
from functools import partial

import pytest

from taskloom import BadValue, RunTasks, Sleep, Status, Task, Var
from taskloom.projections.projector import reading_views
from taskloom.projections.views.queries import Views
from tests.conftest import START
from tests.support import step_named

LISTS = ("execution_history", "execution_summary", "polling_history")


def in_pages(view, size, **options):
    rows = []
    while page := view(limit=size, after=rows[-1].cursor if rows else None, **options):
        assert len(page) <= size
        rows += page
    return rows


@pytest.mark.parametrize("name", LISTS)
def test_task_status_and_since_filter_alone_and_together(rt, runs, name):
    view, since = getattr(rt.views, name), START + timedelta(seconds=35)
    rows = view()
    for task in (None, "watch", "invalid", "unknown"):
        for status in (None, "FAILED", Status.POLLING, "INVALIDATED"):
            wanted = [
                row for row in rows if task in (None, row.task) and status in (None, row.status)
            ]
            assert view(task=task, status=status) == wanted
            recent = [row for row in wanted if row.started_at >= since]
            assert view(task=task, status=status, since=since) == recent


def test_status_may_be_several(rt, runs):
    rows = rt.views.execution_history(status=["RUNNING", "POLLING"])
    assert [row.id for row in rows] == [runs.watch, runs.waits]
    assert rt.views.execution_history(status=[]) == []


def test_the_pages_of_every_view_add_up_to_the_whole_in_either_direction(rt, runs):
    batch = step_named(rt.views, runs.batch, "invert").actor_id
    views = [
        *(getattr(rt.views, name) for name in LISTS),
        partial(rt.views.execution_history, task="watch", status="FAILED"),
        partial(rt.views.steps, runs.parent),
        partial(rt.views.steps, batch),
        partial(rt.views.items, batch),
        partial(rt.views.items, batch, only_failed=True),
    ]
    for view in views:
        whole = view()
        assert len(whole) > 1 and view(limit=0) == []
        for size in (1, 3):
            assert in_pages(view, size) == whole
            assert in_pages(view, size, newest_first=True) == whole[::-1]


def test_a_cursor_holds_while_runs_start_and_end(rt, clock):
    task = Task("job", Sleep(5))
    ids = [rt.start(task).id for _ in range(3)]
    first_page = rt.views.execution_history(limit=2)
    clock.advance(60)
    ids.append(rt.start(task).id)
    rest = rt.views.execution_history(after=first_page[-1].cursor)
    assert [row.id for row in first_page + rest] == ids


def test_a_scheduled_run_is_listed_where_it_was_created_and_then_where_it_began(rt, clock):
    scheduled, prompt = rt.start(Task("job"), delay=10).id, rt.start("job").id
    page = rt.views.execution_history()
    assert [row.id for row in page] == [scheduled, prompt]
    clock.advance(10)
    assert [row.id for row in rt.views.execution_history()] == [prompt, scheduled]
    assert [row.id for row in rt.views.execution_history(after=page[-1].cursor)] == [scheduled]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"status": "failed"}, "status is 'failed'; give one of SCHEDULED, RUNNING"),
        ({"status": 3}, "status is 3; give one of SCHEDULED, RUNNING"),
        ({"since": datetime(2030, 1, 1)}, "has no time zone"),
        ({"limit": -1}, "limit is -1; give a whole number"),
        ({"after": "the last"}, "give the cursor of a row"),
        ({"after": f"{2**63}.1"}, "give the cursor of a row"),
        ({"task": Task("job")}, "task is <Task 'job'>; give "),
    ],
)
def test_a_wrong_filter_is_refused_with_the_remedy(rt, options, message):
    with pytest.raises(BadValue, match=message):
        rt.views.execution_history(**options)


def test_a_task_name_is_text_whatever_it_holds(rt):
    name = 'it\'s 100%; -- "quoted" ?'
    run = rt.start(Task(name))
    rt.start(Task("other"))
    assert [row.id for row in rt.views.execution_history(task=name)] == [run.id]


def test_a_page_of_a_batch_costs_the_same_whatever_its_size(rt, db):
    def instructions(size):
        run = rt.start(Task("job", RunTasks(Sleep(0), items=Var("items"))), {"items": [0] * size})
        run.wait()
        batch, counted = rt.views.steps(run.id)[0].actor_id, []
        with reading_views(db) as connection:
            views = Views(lambda: nullcontext(connection), lambda: True)
            views.entry(batch)  # which reads the schema
            connection.set_progress_handler(lambda: counted.append(1), 100)
            for view in (views.steps, views.items, partial(views.items, status="SUCCEEDED")):
                assert len(view(batch, limit=1, newest_first=True)) == 1
        return len(counted)

    assert instructions(320) < 1.5 * instructions(32)
