import shlex
from datetime import timedelta

import pytest

from taskloom import Polling, Task
from tests.taskloom.web.support import (
    batch,
    link_of,
    next_page,
    poller,
    rows_of,
    text_of,
    work,
)


@pytest.fixture
def db(tmp_path):
    return tmp_path / "my runs; $HOME's.db"


def test_an_empty_list_says_how_to_fill_it(web):
    assert "taskloom run" in text_of(web.get("/"))
    assert "Polling(" in text_of(web.get("/polling"))
    assert "Nothing matches" in text_of(web.get("/summary?task=none"))


def test_the_command_that_an_empty_list_offers_names_the_log_in_one_word(web, db):
    command = text_of(web.get("/")).partition("taskloom run")[2]
    assert shlex.split(command) == ["FILE.py:TASK", "--db", db.name]


def test_history_filters_by_task_status_and_period(rt, web, clock):
    old = rt.start(batch(), {"numbers": [0]})
    clock.advance(timedelta(days=2))
    failed, plain = rt.start(batch(), {"numbers": [0]}), rt.start(Task("a & b", work))
    clock.advance()
    assert rows_of(web.get("/?task=&status=&last=")) == [plain.id, failed.id, old.id]
    assert rows_of(web.get("/", params={"task": "a & b"})) == [plain.id]
    assert rows_of(web.get("/?status=FAILED")) == [failed.id, old.id]
    assert rows_of(web.get("/?status=FAILED&last=day")) == [failed.id]


def test_paging_shows_each_row_once_and_keeps_the_filter(rt, web, clock):
    rt.start(poller())
    clock.advance(60 * 70)
    first = web.get("/?status=SUCCEEDED")
    second = web.get(next_page(first))
    expected = rt.views.execution_history(status="SUCCEEDED", newest_first=True)
    assert rows_of(first) + rows_of(second) == [row.id for row in expected]
    assert (len(rows_of(first)), next_page(second)) == (50, None)


def test_summary_counts_items(rt, web):
    run = rt.start(batch(), {"numbers": [1, 0, 2]})
    run.wait()
    assert "00:00 3 2 1 0" in text_of(web.get("/summary"), f"row-{run.id}")


def test_polling_history_gives_the_reason_for_an_invalidated_task(rt, web):
    rt.start(Task("wrong", Polling(work, every=1))).wait()
    row = text_of(web.get("/polling"), f"row-{rt.views.polling_history()[0].id}")
    assert "INVALIDATED" in row and "DefinitionError" in row and not row.endswith("Stop")


def test_a_wrong_parameter_is_named(web):
    for name in ("status", "last", "after"):
        response = web.get("/", params={name: "wrong"})
        assert (response.status_code, f"{name} is" in response.text) == (400, True)


def test_paging_goes_back_through_the_same_pages(rt, web, clock):
    rt.start(poller())
    clock.advance(60 * 110)
    pages = [web.get("/")]
    while address := next_page(pages[-1]):
        pages.append(web.get(address))
    page = pages.pop()
    assert len(pages) == 2
    for earlier in reversed(pages):
        page = web.get(link_of(page, "previous-page"))
        assert rows_of(page) == rows_of(earlier)
