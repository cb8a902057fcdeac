"""Undo, graphs, races and matched signals, on the dashboard."""

from taskloom import Client
from tests.flow_tasks import OPTIONS, everything, late, many_undos, replies, wide
from tests.taskloom.web.support import nodes_of, text_of


def test_a_page_draws_each_option_and_what_has_happened(rt, web):
    run = rt.start(everything)
    run.wait()
    page = web.get(f"/runs/{run.id}")

    assert [option for option in OPTIONS if option not in text_of(page)] == []
    assert "After fail release" in text_of(page, "task") and "Run of refund" in text_of(page)
    assert nodes_of(page)[-4:] == [
        (name, "SUCCEEDED") for name in ("undo", "release", "always", "notify")
    ]


def test_a_replay_draws_every_event_and_passes_through_the_undoing(rt, db, web):
    run = rt.start(everything)
    run.wait()
    pages = [web.get(f"/runs/{run.id}?at={each.seq}") for each in Client(db).events(0, run.id)]

    assert nodes_of(pages[-1]) == nodes_of(web.get(f"/runs/{run.id}"))
    undoing = [page for page in pages if ("undo", "RUNNING") in nodes_of(page)]
    assert undoing and all("undoing" in text_of(page, "waiting") for page in undoing[1:-1])


def test_a_groups_own_error_stands_beside_one_inside_it(rt, web):
    run = rt.start(late)
    run.wait()
    errors = text_of(web.get(f"/runs/{run.id}"), "errors")
    assert "part TimeoutError" in errors and "fail ValueError" in errors


def test_a_wide_graph_comes_in_pages_each_with_what_has_failed_or_is_open(rt, clock, web):
    run = rt.start(wide)
    clock.advance()
    for first in (0, 100, 200):
        page = web.get(f"/runs/{run.id}?branch={first}")
        names = {f"n{number}" for number in range(250)[first : first + 100]}
        assert {name for name, _ in nodes_of(page)} == {"graph", "n220", "go", *names}
        assert "unreached" not in dict(nodes_of(page)).values()
        assert (f"?branch={first + 100}" in page.text) == (first < 200)


def test_many_undos_come_in_pages(rt, web):
    run = rt.start(many_undos)
    run.wait()
    for first, count in [(0, 100), (200, 50)]:
        page = web.get(f"/runs/{run.id}?branch={first}")
        assert nodes_of(page).count(("release", "SUCCEEDED")) == count
        assert f"{count} of 250 shown" in text_of(page, "task")


def test_a_signal_goes_to_the_item_that_it_matches(rt, web):
    run = rt.start(replies)
    assert 'name="match"' in web.get(f"/runs/{run.id}").text
    for number, match in enumerate(["1.5", "true", "007", "7", "ann"]):
        web.post(
            f"/runs/{run.id}/signal", data={"name": "reply", "input.value": number, "match": match}
        )
    assert run.result() == [4, 3, 2, 1, 0]
