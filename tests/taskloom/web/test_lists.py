import shlex
from datetime import timedelta

import pytest

from taskloom import Child, Polling, Sleep, Task, WaitFor
from tests.taskloom.web.support import (
    batch,
    invert,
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


def test_a_period_covers_what_was_open_in_it(rt, web, clock):
    late = rt.start(Task("late", Sleep(30 * 3600), invert), {"item": 0})
    rt.start(Task("daily", Polling(Child(Task("check", work)), every=86_400)))
    late.wait()
    page = web.get("/?status=FAILED&last=hour")
    assert rows_of(page) == [late.id] and "Started Ended" in text_of(page, "rows")
    assert len(rows_of(web.get("/polling?last=day"))) == 1


def test_a_pollers_child_task_is_found_in_any_case_and_by_part_of_its_name(rt, web, clock):
    rt.start(poller(lambda: 1 / 0))
    clock.advance(60)
    failed = [row.id for row in rt.views.execution_history(task="check", newest_first=True)]
    assert rows_of(web.get("/?task=CHE&status=FAILED")) == failed and len(failed) == 2


def test_a_poller_whose_child_is_blocked_says_so_and_the_filter_finds_it(
    rt, web, open_runtime, clock
):
    run = rt.start(Task("watch", Polling(Child(Task("check", Sleep(5), work)), every=60)))
    rt.close()
    open_runtime()
    clock.advance(10)
    for address in ("/", "/polling"):
        said = text_of(web.get(f"{address}?status=BLOCKED"), "rows")
        assert run.id in said and "blocked" in said and "missing code" in said
    assert text_of(web.get("/"), "runtime").startswith("Runtime up, 1 problem")


def test_a_stop_shows_with_what_it_waits_for(rt, web, clock):
    check = Child(Task("check", WaitFor("go"), invert), inputs={"item": 0})
    run = rt.start(Task("watch", Polling(check, every=60)))
    rt.signal(rt.views.execution_history(task="check")[0].id, "go")
    clock.advance(60)  # the first round has failed, and the second waits
    run.stop()
    for pause, words in [(False, "waits on the signal 'go'"), (True, "is paused: resume it")]:
        assert not pause or run.pause()
        for address in ("/polling", f"/runs/{run.id}"):
            assert f"Stopping after this round, which {words}" in text_of(web.get(address))


def test_the_two_rows_of_a_poller_say_what_each_is(rt, web, clock):
    run = rt.start(poller(lambda: 1 / 0))
    clock.advance()
    page, loop = web.get("/summary"), rt.views.poller(run.id).id
    assert f"Polling run {run.id}" in text_of(page, f"row-{run.id}")
    assert f"Polling loop of {run.id}" in text_of(page, f"row-{loop}")
    assert "(1) (0) (1) (0) The same children" in text_of(page, f"row-{loop}")
    assert f'href="/runs/{loop}"' in page.text


def test_rows_of_one_task_differ_by_key_labels_or_inputs(rt, web):
    task = Task("t", work)
    starts = [{"key": "box-17"}, {"labels": {"team": "a"}}, {"inputs": {"day": "mon"}}]
    ids = [rt.start(task, **options).id for options in starts]
    page = web.get("/")
    said = [text_of(page, f"row-{id}").split()[2] for id in ids]
    assert said == ["box-17", "team=a", "day='mon'"]


def test_a_search_lists_several_matches_and_goes_to_a_single_one(rt, web):
    pack = rt.start(Task("pack", work), key="box-17", labels={"team": "a"})
    assert web.get("/find?q=box-17").url.path == f"/runs/{pack.id}"
    ship = rt.start(Task("ship", work), key="box-17")
    assert rows_of(web.get("/find?q=box-17")) == [ship.id, pack.id]
    assert rows_of(web.get("/find?q=team=a")) == rows_of(web.get("/?label=team=a")) == [pack.id]
    assert "No run matches" in text_of(web.get("/find?q=box-18"))
