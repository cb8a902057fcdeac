"""The views from plain SQL, on a connection that knows nothing of taskloom."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest
from msgspec.structs import asdict

from tests.support import step_named


@pytest.fixture
def sql(db, runs):
    with closing(sqlite3.connect(f"{db.as_uri()}?mode=ro", uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        yield lambda *query: [dict(row) for row in connection.execute(*query)]


def assert_same(plain_rows, typed_rows):
    plain = {row["cursor"]: row for row in plain_rows}
    assert len(plain_rows) == len(typed_rows) > 0
    for typed in typed_rows:
        for name, value in asdict(typed).items():
            stored = plain[typed.cursor][name]
            if isinstance(value, datetime):
                stored = datetime.fromisoformat(stored)
            elif name in ("item", "value", "labels", "paused_by"):
                stored = json.loads(stored)
            assert stored == value, name


@pytest.mark.parametrize("view", ["execution_history", "execution_summary", "polling_history"])
def test_sql_has_the_same_rows_under_the_same_names(rt, sql, view):
    assert_same(sql(f"SELECT * FROM {view}"), getattr(rt.views, view)())


def test_sql_has_the_same_steps_and_items(rt, sql, runs):
    for id in (runs.parent, runs.waits):
        assert_same(sql("SELECT * FROM steps WHERE owner_id = ?", [id]), rt.views.steps(id))
    batch = step_named(rt.views, runs.batch, "invert").actor_id
    assert_same(sql("SELECT * FROM items WHERE batch_id = ?", [batch]), rt.views.items(batch))


def test_views_join_and_their_times_suit_sqlites_date_functions(sql):
    assert sql(
        """SELECT h.task, time(h.started_at) AS began, sum(i.item) AS total
        FROM execution_history h
            JOIN steps s ON s.owner_id = h.id JOIN items i ON i.batch_id = s.actor_id
        WHERE h.started_at >= '2030-01-01T00:00:05' AND i.status = 'SUCCEEDED' GROUP BY h.id"""
    ) == [{"task": "batch", "began": "00:00:10", "total": 7}]
