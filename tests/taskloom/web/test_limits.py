from taskloom import Component, Limit, Step, Task, Var, WaitFor
from tests.taskloom.web.support import text_of, work

NAME = 'it\'s <b>"ours"</b>'
lock = Limit(NAME, at_once=1)
locked = Task(
    "locked",
    Component("section", WaitFor("go"), Step(work, limit=Limit("api", rate=(5, 1))), limit=lock),
    limit=Limit("customer", at_once=2, per=Var("who")),
)


def test_a_run_shows_its_priority_its_limits_and_the_one_that_a_component_waits_for(rt, web):
    holder, waiter = (rt.start(locked, {"who": "a"}, priority=number) for number in (0, 7))
    page = web.get(f"/runs/{waiter.id}")

    assert text_of(page, "fact-priority") == "Priority 7"
    assert text_of(page, "fact-limits") == "Limits limit customer per who"
    drawn = text_of(page, "task")
    assert f"section component limit {NAME} Scheduled" in drawn and "work limit api" in drawn
    assert f"Waiting on the limit '{NAME}', which run {holder.id} holds" in drawn
    assert "<b>" not in page.text


def test_a_replay_names_the_limit_and_makes_up_no_reason(rt, web):
    _, waiter = (rt.start(locked, {"who": "a"}) for _ in range(2))
    *_, last = rt.events(run_id=waiter.id)
    page = web.get(f"/runs/{waiter.id}?at={last.seq}")
    assert text_of(page, "waiting") == f"Waiting on the limit '{NAME}'"
