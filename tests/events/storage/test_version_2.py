"""What version 2 wrote, this version opens and finishes."""

import re
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from taskloom import Client, Done, NotFound, rebuild, replay, verify
from taskloom.events.events import Event, concrete
from taskloom.events.storage import files
from tests.events.storage import version_2
from tests.events.storage.test_stored_log import execute
from tests.faults.processes import check_integrity, query

ENDED = {
    "timed_out": "SUCCEEDED",
    "declined": "FAILED",
    "wide": "SUCCEEDED",
    "late": "STOPPED",
    "faulty": "SUCCEEDED",
}
# What the run under the key "open" waits for in the stored log, and what it gives in the end
OPEN = {
    "in_step": ("step 'upload' is running", 3),
    "behind_a_limit": ("the limit 'link'", 2),
    "in_backoff": ("step 'flaky' is tried again", "at last"),
    "in_child": ("child 'napper'", 2),
    "joined": ("child 'napper'", 2),
    "in_loop": ("pass 1 has ended", 3),
    "in_batch": ("the signal 'reply'", ["ann's", "no", "cy's"]),
    "long_batch": ("the limit 'link'", [2**14] * 33),
    "half_done": ("a timer", [None] * 6),
    "in_graph": ("the signal 'number'", {"number": 6, "double": 12, "count": 1}),
    "wide": ("a timer", [None, None]),
    "in_race": ("a timer", "given back"),
    "paused": ("step 'double' is paused", 2),
    "restarted": ("a timer", 1),
    "restarted_batch": ("a timer", [1, 1]),
    "by_customer": ("the limit 'one each' for 'c7'", 2),
    "leaf": ("unless another start comes", 10),
    "declared": ("the signal 'approved'", {"number": 7, "size": (1, "box")}),
}


@pytest.fixture
def stored(db, clock):
    execute(db, version_2.DUMP.read_text(encoding="utf-8") + "PRAGMA journal_mode = WAL;")
    shutil.copytree(version_2.INBOX, files.sidecar(db, "inbox"))
    clock.advance(version_2.AGE)
    return db


@pytest.fixture
def client(stored):
    yield Client(stored)
    assert rebuild(stored) == []  # a reader leaves the views as that version laid them out


def lines_of(run, views):
    return [(row.level, row.message, row.fields) for row in views.logs(run.id)]


def test_it_holds_every_type_of_event():
    with closing(sqlite3.connect(":memory:")) as log:
        log.executescript(version_2.DUMP.read_text(encoding="utf-8"))
        types = {type for (type,) in log.execute("SELECT type FROM events")}
    assert types == {kind.type for kind in concrete(Event)}


def test_it_names_no_folder_of_the_machine_that_made_it():
    for file in (version_2.DUMP, *version_2.INBOX.iterdir()):
        assert re.findall(r"""[\s"'(]/\w+/""", file.read_text(encoding="utf-8")) == []


def test_it_is_sound_and_opening_it_changes_no_event(stored, open_runtime):
    events = query(stored, "SELECT * FROM whole_events ORDER BY seq")
    assert replay(stored).problems == []
    open_runtime(*version_2.TASKS).close()
    assert verify(stored) == []
    check_integrity(stored)
    assert query(stored, "SELECT * FROM whole_events ORDER BY seq")[: len(events)] == events


def test_its_views_say_how_each_run_stands(client):
    assert {task: client.get(task=task, key="ended").status for task in ENDED} == ENDED
    for task, (reason, _) in OPEN.items():
        assert reason in client.views.entry(client.get(task=task, key="open").id).waiting_on

    (labelled,) = client.views.execution_history(labels={"shop": "a"})
    assert (labelled.task, labelled.principal) == ("declared", "ops")
    polling = [(row.task, row.rounds, row.missed) for row in client.views.polling_history()]
    assert polling == [("late", 1, 2), ("nightly", 1, 0)]
    limits = [(row.name, row.at_once, row.running, row.waiting) for row in client.views.limits()]
    assert limits == [("link", 1, 1, 2), ("one each", 1, 1, 1)]
    assert [row.name for row in client.health().subscribers] == ["alerts"]


def test_its_pruned_run_is_gone_and_still_counted(client):
    with pytest.raises(NotFound):
        client.get(task="leaf", key="pruned")
    assert [row.succeeded for row in client.views.totals() if row.task == "leaf"] == [1]


def test_it_has_its_steps_lines_and_progress(stored, client):
    assert lines_of(client.get(task="large", key="open"), client.views) == [
        ("info", "loaded", {"lines": 200}),
        ("warning", "one was missing", {}),
    ]
    assert query(stored, "SELECT share, words FROM step_progress") == [(0.25, "1 of 4, files")]


def test_its_large_values_share_parts_and_reach_the_next_step_whole(stored, open_runtime):
    assert query(stored, "SELECT part FROM part_links GROUP BY part HAVING count(*) = 2")
    rt = open_runtime(*version_2.TASKS)
    run = rt.get(task="large", key="open")
    rt.signal(run.id, "go")
    given = run.result(type=tuple[object, list[version_2.Line]])
    assert given == (version_2.EVERY_VALUE, version_2.LINES)


def test_every_open_run_in_it_finishes_as_it_should(stored, open_runtime, clock):
    rt, notices = open_runtime(*version_2.TASKS), []
    rt.subscribe(notices.append, name="alerts")
    others = "large", "undoing", "half_paid", "nightly"
    runs = {task: rt.get(task=task, key="open") for task in (*OPEN, *others)}
    rt.signal(runs["large"].id, "go")
    rt.signal(runs["in_graph"].id, "number", 6)
    for name in ("cy", "ann"):
        rt.signal(runs["in_batch"].id, "reply", f"{name}'s", match=name)
    clock.advance(timedelta(hours=5))
    runs["nightly"].stop()

    assert {task: runs[task].result(0) for task in OPEN} == {
        task: result for task, (_, result) in OPEN.items()
    }
    assert [each["item"] for each in runs["half_done"].variables()["failed"]] == ["never"]
    assert runs["declared"].result(type=version_2.Order) == version_2.Order(7)
    assert [rt.get(task="leaf", key=key).result(0) for key in ("stored", "stored too")] == [40, 42]
    nights = rt.views.execution_history(task="night")
    assert [rt.get(row.id).result(0) for row in nights] == [30, 31]
    assert runs["undoing"].wait(0).error == "charge: ConnectionError: the bank is down"
    assert lines_of(runs["undoing"], rt.views) == [
        ("info", "released", {"what": "seat 12"}),
        ("info", "reported", {"status": "FAILED"}),
    ]
    refunds = [fields["amount"] for *_, fields in lines_of(runs["half_paid"], rt.views)]
    assert refunds == [10, 8, 6, 4, 2]
    assert [row for row in rt.views.execution_history() if row.status.is_open] == []

    rt.close()
    heard = [notice.task for notice in notices if isinstance(notice, Done)]
    assert heard[:2] == ["faulty", "restarted"]  # which had ended while it was away
