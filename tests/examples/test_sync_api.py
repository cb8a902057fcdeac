import sqlite3
from contextlib import closing

import pytest

from examples import sync_api
from examples.sync_api import sync, unreliable_api
from taskloom import Status
from tests.examples.scripts import output_of


@pytest.fixture
def api():
    with unreliable_api() as address:
        yield address


@pytest.fixture
def database(tmp_path):
    return tmp_path / "customers.sqlite"


def customer_ids(database):
    with closing(sqlite3.connect(database)) as connection:
        return [id for (id,) in connection.execute("SELECT id FROM customers ORDER BY id")]


def test_every_page_arrives_through_throttling_and_outages(open_runtime, api, database):
    rt = open_runtime(resources={"api": api})
    run = rt.start(sync, {"database": database})
    run.result()

    (loop,) = rt.views.steps(run.id)
    outage, throttled, *_ = rt.views.attempts(loop.actor_id)
    assert customer_ids(database) == list(range(250))
    assert "503" in outage.error and "429" in throttled.error
    assert (throttled.ended_at - throttled.started_at).total_seconds() == 1  # its Retry-After


def test_a_reopened_sync_goes_on_from_the_page_that_it_had_reached(
    open_runtime, clock, api, database
):
    with open_runtime(resources={"api": api}) as rt:
        run = rt.start(sync, {"database": database})
        clock.advance()
    assert customer_ids(database) == list(range(50))
    database.unlink()

    open_runtime(sync, resources={"api": api}).get(run.id).result()
    assert customer_ids(database) == list(range(50, 250))


def test_a_request_that_the_api_refuses_is_not_retried(open_runtime, api, database):
    rt = open_runtime(resources={"api": f"{api}/retired"})
    run = rt.start(sync, {"database": database})
    outcome = run.wait()

    assert outcome.status is Status.FAILED and "404" in outcome.error
    assert rt.views.attempts(rt.views.steps(run.id)[0].actor_id) == []


def test_the_script_syncs_from_its_own_api(tmp_path):
    assert output_of(sync_api, folder=tmp_path).startswith("5 pages")
    assert customer_ids(tmp_path / "demo/sync_api/customers.sqlite") == list(range(250))
