import signal
import sqlite3
import time
from contextlib import closing
from typing import NamedTuple

import pytest

from examples import sync_api
from examples.sync_api import COLLECTIONS, sync, unreliable_api
from taskloom import Client, Status
from tests.examples.scripts import launched, output_of
from tests.support import PATIENCE, Latch

ALLOWED_A_SECOND = 10
EVERYTHING = {name: [(id, f"{name} {id}") for id in range(200)] for name in COLLECTIONS}


class Request(NamedTuple):
    at: float
    path: str
    status: int


@pytest.fixture
def api():
    with unreliable_api() as address:
        yield address


@pytest.fixture
def database(tmp_path):
    return tmp_path / "copy.sqlite"


def copied(database):
    with closing(sqlite3.connect(database)) as connection:
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        return {
            name: connection.execute(f"SELECT * FROM {name} ORDER BY id").fetchall()
            for (name,) in tables.fetchall()
        }


def has_logged_a_retry_after(views):
    loops = [step.actor_id for run in views.execution_summary() for step in views.steps(run.id)]
    return any("RetryAfter" in attempt.error for id in loops for attempt in views.attempts(id))


def test_a_killed_sync_keeps_to_the_rate_and_to_each_retry_after(tmp_path):
    folder, requests, last_of_the_window = tmp_path / "demo/sync_api", [], Latch()

    def record(path, status):
        requests.append(Request(time.monotonic(), path, status))
        if len(requests) == sync_api.api_limit.rate[0]:
            last_of_the_window.hold()

    with unreliable_api(record) as api:
        with launched(sync_api, api, folder=tmp_path) as process:
            last_of_the_window.wait_until_held()
            views, deadline = Client(folder / "runs.db").views, time.monotonic() + PATIENCE
            while not has_logged_a_retry_after(views):  # nobody can honour one that was lost
                assert time.monotonic() < deadline
        last_of_the_window.release()
        assert process.returncode == -signal.SIGKILL
        output_of(sync_api, api, folder=tmp_path)

    assert copied(folder / "copy.sqlite") == EVERYTHING
    pairs = zip(requests, requests[ALLOWED_A_SECOND:], strict=False)
    assert min(later.at - earlier.at for earlier, later in pairs) >= 1
    waits = [
        next(later.at for later in requests[index + 1 :] if later.path == path) - at
        for index, (at, path, status) in enumerate(requests)
        if status == 429
    ]
    assert len(waits) >= 2 and min(waits) >= 1
    served = [request.path for request in requests if request.status == 200]
    assert len(served) - len(set(served)) <= sync_api.api_limit.at_once  # those cut short


def test_a_reopened_sync_goes_on_from_the_page_that_it_had_reached(
    open_runtime, clock, api, database
):
    with open_runtime(resources={"api": api}) as rt:
        run = rt.start(sync, {"collection": "orders", "database": database})
        clock.advance()
    assert copied(database) == {"orders": EVERYTHING["orders"][:50]}
    database.unlink()

    open_runtime(sync, resources={"api": api}).get(run.id).result()
    assert copied(database) == {"orders": EVERYTHING["orders"][50:]}


def test_a_request_that_the_api_refuses_is_not_retried(open_runtime, api, database):
    rt = open_runtime(resources={"api": api})
    run = rt.start(sync, {"collection": "retired", "database": database})
    outcome = run.wait()

    assert outcome.status is Status.FAILED and "404" in outcome.error
    assert rt.views.attempts(rt.views.steps(run.id)[0].actor_id) == []


def test_the_script_syncs_from_its_own_api(tmp_path):
    assert "4 pages of invoices" in output_of(sync_api, folder=tmp_path)
    assert copied(tmp_path / "demo/sync_api/copy.sqlite") == EVERYTHING
