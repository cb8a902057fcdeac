from taskloom import Component, Limit, Step, Task, Var, WaitFor
from tests.taskloom.web.support import refusal_of, text_of, work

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


def test_the_limits_page_says_who_holds_and_who_waits(rt, web):
    holder, waiter, last = (rt.start(locked, {"who": "a"}) for _ in range(3))
    said = text_of(web.get("/limits"))
    assert f"locked {holder.id} HOLDS section" in said and f"{waiter.id} WAITS section" in said
    assert f"locked {last.id} WAITS The whole run a" in said


def test_a_limit_is_changed_and_reset(rt, web):
    rt.start(locked, {"who": "a"})

    def api():
        (row,) = (row for row in rt.views.limits() if row.name == "api")
        return row.at_once, row.rate

    web.post("/limits/set", data={"name": "api", "at_once": "0", "seconds": "1"})
    assert api() == (0, (5, 1))
    web.post("/limits/set", data={"name": "api", "starts": "100", "seconds": "60"})
    assert api() == (0, (100, 60))
    for typed in [{"at_once": "-1"}, {"at_once": ""}, {"starts": "0", "seconds": "1"}]:
        assert refusal_of(web.post("/limits/set", data={"name": "api", **typed}))[0] == next(
            iter(typed)
        )
    web.post("/limits/set", data={"name": "api", "restore": "yes"})
    assert api() == (None, (5, 1))
