"""Searching, loose task names, a run's parents, and who holds a limit."""

import pytest

from taskloom import Child, Client, Component, Limit, Polling, RunTasks, Task, Var, WaitFor
from taskloom.events.storage import files
from taskloom.projections.views import finding
from tests.support import step_named


def work():
    return 1


def test_search_takes_an_id_a_key_or_a_label_and_then_part_of_one(rt):
    pack = rt.start(Task("pack", work), key="box-17", labels={"customer": "Ann & 100%"})
    ship = rt.start(Task("ship", work), key="box-17", mode="design")
    other = rt.start("ship", key="box-170")

    def found(text):
        return [row.id for row in rt.views.search(text)]

    assert found("box-17") == [ship.id, pack.id]
    assert sorted(found("box")) == sorted([pack.id, ship.id, other.id])
    for text in (pack.id, pack.id[3:], "customer=Ann & 100%", "Ann & 100%"):
        assert found(text) == [pack.id]
    assert found("%") == found("' OR 1 --") == []


@pytest.mark.parametrize("leaps", [1_000, 0], ids=["leaping", "scanning"])
def test_each_part_of_each_id_finds_all_that_have_it(rt, db, clock, monkeypatch, leaps):
    monkeypatch.setattr(finding, "_MOST_LEAPS", leaps)
    child = Child(Task("child", work))
    rt.start(Task("batch", RunTasks(child, range(40)))).wait()
    rt.start(Task("poller", Polling(child, every=1)))
    clock.advance(3)
    for _ in range(3):
        Client(db).start("child").wait()
    with files.reading(db) as log:
        ids = [id for (id,) in log.execute("SELECT id FROM lifecycles WHERE kind != 'round'")]
        parts = {id[start:end] for id in ids[::5] for end in range(13) for start in range(end)}
        for text in {*parts, *(part[::-1] for part in parts), ids[0] + "0"}:
            wanted = sorted(id for id in ids if text in id)
            assert sorted(finding.ids_with(log, text, len(wanted) + 1)) == wanted
            first = [id for id in wanted if id.startswith(text)]
            assert sorted(finding.ids_with(log, text, len(first) + 1, places=1)) == first


def test_a_search_leaps_over_the_ids_of_one_runtime(rt, db):
    rt.start(Task("batch", RunTasks(Child(Task("child", work)), range(200)))).wait()
    with files.reading(db) as log:
        log.set_trace_callback((statements := []).append)
        assert finding.ids_with(log, "zzzzzz", 50) == finding.ids_with(log, "u", 50) == []
    assert len(statements) < 10 and not any("instr" in each for each in statements)


def test_a_task_is_found_in_any_case_and_by_part_of_its_name(rt):
    runs = {name: rt.start(Task(name, work)).id for name in ("Send", "send", "Résumé", "resend")}
    assert rt.views.tasks_like("send") == ["send"]
    assert rt.views.tasks_like("SEND ") == ["Send", "send"]
    assert rt.views.tasks_like("RÉS") == ["Résumé"]
    rows = rt.views.execution_history(task=rt.views.tasks_like("END"))
    assert [row.id for row in rows] == [runs["Send"], runs["send"], runs["resend"]]
    assert rt.views.execution_history(task=[]) == []


def test_history_lists_trials_on_request(rt):
    trial = rt.start(Task("t", work), mode="design")
    assert [row.id for row in rt.views.execution_history(trials=True)] == [trial.id]


def test_a_restarted_child_leads_to_the_restarted_parent_that_took_it_up(rt, clock):
    parent = rt.start(Task("parent", Child(Task("child", WaitFor("go")))))
    old = step_named(rt.views, parent.id, "child").actor_id
    rt.abort(old)
    child = rt.restart(old)
    again = rt.restart(parent.id)
    assert (rt.views.parents(old), rt.views.parents(child.id)) == ([parent.id], [again.id])
    rt.signal(child.id, "go")
    again.result()
    assert rt.views.parents(child.id) == [again.id]


def test_a_shared_child_has_each_of_its_parents(rt):
    task = Task("parent", Child(Task("child", WaitFor("go")), key="shared"))
    parents = [rt.start(task).id for _ in range(2)]
    assert rt.views.parents(rt.get(task="child", key="shared").id) == parents


def test_a_limit_has_its_holders_and_then_its_waiters_in_their_order(rt):
    limit = Limit("lock", at_once=1, per=Var("who"))
    task = Task("t", Component("section", WaitFor("go"), limit=limit))
    holder, late, urgent = (rt.start(task, {"who": "ann"}, priority=p).id for p in (0, 0, 5))
    users = rt.views.limit_users("lock")
    assert [(user.holds, user.run_id) for user in users] == [
        (True, holder),
        (False, urgent),
        (False, late),
    ]
    assert {(user.task, user.node, user.key) for user in users} == {("t", "section", "ann")}
    assert [user.run_id for user in rt.views.limit_users("lock", 1)] == [holder, urgent]


def test_odd_text_comes_back_from_history_to_the_letter(rt):
    odd = 'a\0"\\\n\u2028 ["x"] 😀'
    run = rt.start(Task("[1]", work), key=odd, labels={"odd": odd})
    (row,) = rt.views.search(odd)
    assert (row.id, row.task, row.key, row.labels) == (run.id, "[1]", odd, {"odd": odd})
