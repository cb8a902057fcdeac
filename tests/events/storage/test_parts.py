"""Large values are stored once, and come back whole."""

import base64
import json
import random
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from taskloom import (
    Child,
    Client,
    Component,
    LogError,
    NotAllowed,
    RunTasks,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
    backup,
    rebuild,
    replay,
    verify,
)
from taskloom.events.events import SignalReceived
from taskloom.events.storage import files, outlines, parts
from taskloom.events.storage.log import Log
from taskloom.events.values import encode
from taskloom.projections.store import SqliteStore
from tests.faults.processes import query


def noise(length, seed=0):
    return base64.b64encode(random.Random(seed).randbytes(length * 3 // 4)).decode()


def echo(value):
    return value


def length(value):
    return len(value)


def size_of(db):
    return query(db, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")[0][0]


def stored_text(db):
    return query(db, "SELECT total(length(CAST(text AS BLOB))) FROM parts")[0][0]


def execute(db, sql):
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute(sql)


holds = Task("holds", WaitFor("go"), echo)


def test_five_megabytes_given_to_twenty_children_are_stored_once(rt, db):
    child = Child(Task("child", length), inputs={"value": Var("value")})
    task = Task("parent", RunTasks(Component("each", child), range(20)))
    assert rt.start(task, {"value": noise(5_000_000)}).result() == [5_000_000] * 20
    assert size_of(db) < 7_000_000


def test_a_list_that_grows_costs_the_same_for_each_pass(rt, db):
    def add(rows):
        return [*rows, noise(1_000, len(rows))]

    run = rt.start(Task("grows", SubTask(Step(add, into="rows"), times=300)), {"rows": []})
    assert run.wait().variables["rows"] == [noise(1_000, seed) for seed in range(300)]
    assert size_of(db) < 300 * 10_000


def test_a_value_is_shared_with_what_an_earlier_runtime_stored(open_runtime, db):
    value = noise(300_000)
    for changed in (value, value, f"first {value}", {"inside": [1, value]}):
        with open_runtime() as rt:
            assert rt.start(Task("job", echo), {"value": changed}).result() == changed
    assert stored_text(db) < 350_000


def test_an_unchanged_value_is_hashed_once(rt, monkeypatch):
    hashed = []
    monkeypatch.setattr(
        outlines, "finished", lambda hasher: hashed.append(hasher) or parts.finished(hasher)
    )
    rt.start(
        Task("job", *[Step(echo, into="value")] * 3), {"value": noise(50_000, "unseen")}
    ).result()
    assert len(hashed) == 1


def test_values_that_differ_in_one_letter_are_kept_apart(rt):
    values = ["x" * place + "y" + "x" * (20_000 - place) for place in (1, 2, 3_001, 19_999)]
    runs = [rt.start(Task("job", echo), {"value": value}) for value in values]
    assert [Client(rt.path).get(run.id).result() for run in runs] == values


def test_literals_signals_and_items_are_stored_once_and_read_whole(open_runtime, db):
    value = noise(200_000) + 'é"\\\n🙂'
    items = [[number, value] for number in range(5)]
    task = Task(
        "job",
        Step(length, inputs={"value": value}),
        WaitFor("go", into="sent"),
        RunTasks(echo, items, name="batch"),
    )
    with open_runtime(task) as rt:
        run_id = rt.start(task).id
    Client(db).signal(run_id, "go", value)
    rt = open_runtime(task)
    assert rt.get(run_id).result() == items
    assert size_of(db) < 600_000

    copy = db.with_name("copy.db")
    backup(db, copy)
    assert rebuild(copy) == []
    batch = rt.views.steps(run_id)[-1].actor_id
    for views in (rt.views, Client(copy).views, replay(db).views):
        assert [(row.item, row.value) for row in views.items(batch)] == list(
            zip(items, items, strict=True)
        )
    assert replay(copy).variables(run_id)["sent"] == value
    assert [e.data["value"] for e in rt.events() if e.type == "signal_received"] == [value]
    rows = query(db, 'SELECT item, value FROM items ORDER BY "index"')
    assert [[*map(json.loads, row)] for row in rows] == [[item, item] for item in items]


def test_a_batch_of_many_middling_items_is_not_stored_again(rt, db):
    items = [noise(1_000, seed) for seed in range(100)]
    task = Task("job", RunTasks(length, Var("items")))
    rt.start(task, {"items": items}).result()
    once = stored_text(db)
    run = rt.start(task, {"items": items})
    assert run.result() == [1_000] * 100
    assert stored_text(db) == once
    assert [row.item for row in rt.views.items(rt.views.steps(run.id)[0].actor_id)] == items
    assert query(db, "SELECT max(length(items)) < 8192 FROM queued_items") == [(1,)]


def test_plain_sql_reads_the_same_whole_events(rt, db):
    inputs = {"value": noise(400_000), "other": ["語" * 9_000], "small": 1}
    rt.start(Task("job", echo), inputs).result()
    with files.reading(db) as connection:
        rows = [(*row[:4], row[4].decode()) for row in Log(connection).rows()]
    assert query(db, "SELECT * FROM whole_events ORDER BY seq") == rows
    small = "SELECT json_extract(data, '$.inputs.small') FROM events WHERE type = 'run_created'"
    assert query(db, small) == [(1,)]


def test_nothing_of_a_users_passes_for_a_reference(rt, db):
    rt.start(holds, {"value": noise(20_000)})
    [(hash,)] = query(db, "SELECT DISTINCT hash FROM value_uses")
    value = [{"$parts": hash}, parts.reference(hash).decode(), {"$parts": hash, "more": 1}]
    run = rt.start(Task("job", RunTasks(Step(echo, inputs={"value": Var("item")}), value)))
    assert run.result() == Client(db).get(run.id).result() == value
    assert [row.value for row in rt.views.items(rt.views.steps(run.id)[0].actor_id)] == value


@pytest.mark.parametrize("written", [False, True])
def test_a_value_is_stored_again_after_a_rollback(rt, db, written):
    rt.close()
    event = SignalReceived(name="go", value=encode(noise(50_000)))
    with closing(files.open_for_writing(db)) as connection:
        store = SqliteStore(connection)
        store.begin()
        store.append(0, "run", event)
        if written:
            store.log.flush()
        store.rollback()
        store.begin()
        store.append(0, "run", event)
        store.commit()
        assert Log(connection).first("run").event == event


def test_pruning_frees_what_nothing_refers_to_and_no_more(rt, db, clock, monkeypatch):
    monkeypatch.setattr(parts, "_ROWS_A_TURN", 7)
    shared, own = noise(100_000), noise(100_000, 1)
    job = Task("job", RunTasks(echo, Var("items")))
    rt.start(job, {"items": [shared + own, shared]}).result()
    kept = rt.start(holds, {"value": shared})

    def prune():
        clock.advance(1)
        return rt.prune(timedelta(0))

    assert prune() == 1
    assert stored_text(db) == len(encode(shared))
    assert verify(db) == []
    again = rt.start(job, {"items": [shared + own]})
    rt.signal(kept.id, "go")
    assert Client(db).get(kept.id).result() == shared
    assert Client(db).get(again.id).result() == [shared + own]

    assert prune() == 2
    for table in ("parts", "part_links", "value_uses"):
        assert query(db, f"SELECT count(*) FROM {table}") == [(0,)]


DAMAGE = {
    "DELETE FROM parts WHERE id = 2": "part 2 of a large value is missing",
    "UPDATE parts SET text = upper(text) WHERE id = 2": "part 2 of a large value is damaged",
    "UPDATE parts SET text = x'ff00' WHERE id = 2": "part 2 of a large value is damaged",
    "DELETE FROM part_links WHERE part = 2": "is missing or damaged",
    "UPDATE part_links SET part = 1 WHERE part = 2": "is missing or damaged",
    "UPDATE part_links SET part = parent WHERE part IN (1, 2)": "is missing or damaged",
    "DELETE FROM value_uses WHERE id = 1": "is missing or damaged",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_lost_part_is_named_and_blocks_its_runs_until_it_is_stored_again(
    open_runtime, db, damage
):
    value, other = noise(50_000), noise(50_000, 1)
    with open_runtime(holds) as rt:
        victim, spared = (rt.start(holds, {"value": each}).id for each in (value, other))
    execute(db, damage)
    assert any(DAMAGE[damage] in problem for problem in verify(db))

    rt = open_runtime(holds)
    rt.signal(spared, "go")
    with pytest.raises(NotAllowed, match="blocked by a fault"):
        rt.signal(victim, "go")
    assert rt.get(spared).result() == other
    assert rt.get(victim).status == "BLOCKED"
    assert "a part of the large value" in rt.views.entry(victim).waiting_on

    assert rt.start(Task("job", echo), {"value": value}).result() == value
    rt.get(victim).resume()
    rt.signal(victim, "go")
    assert rt.get(victim).result() == value


@pytest.mark.damages_log
def test_a_rebuild_keeps_the_runs_that_have_lost_a_part(rt, db):
    inputs = {"value": noise(50_000)}
    ended, waiting = rt.start(Task("job", length), inputs), rt.start(holds, inputs)
    ended.wait()
    rt.close()
    execute(db, "DELETE FROM parts WHERE id = 2")
    assert all("a part of the large value" in problem for problem in rebuild(db))
    views = Client(db).views
    assert [views.entry(run.id).status for run in (ended, waiting)] == ["SUCCEEDED", "BLOCKED"]


@pytest.mark.damages_log
def test_an_item_that_has_lost_a_part_is_not_shown_without_it(rt, db):
    run = rt.start(Task("job", RunTasks(noise, [50_000])))
    run.result()
    rt.close()
    execute(db, "DELETE FROM parts WHERE id = 2")
    views = Client(db).views
    with pytest.raises(LogError, match="has lost a part"):
        views.items(views.steps(run.id)[0].actor_id)
    assert query(db, "SELECT data FROM whole_events WHERE type = 'item_ended'") == [(None,)]
