"""Signals that are a yes or a no, those that come too late, and what became of stored commands."""

from datetime import timedelta

import pytest

from taskloom import (
    BadValue,
    Child,
    Client,
    Component,
    Graph,
    If,
    NotAllowed,
    Parallel,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
)
from taskloom.actors.system.signalling import yes_or_no
from taskloom.actors.walk.takers import Takers
from taskloom.events import plans
from taskloom.events.storage.log import Log

PAY = Step(lambda: "paid", name="pay")
DECIDE = If(Var("ok"), [PAY], [Step(lambda: "refused", name="refuse")])
ASK = WaitFor("approved", into="ok")
EXPENSE = Task("expense", ASK, Sleep(60), DECIDE)
READERS = {
    "if": DECIDE,
    "child": Child(Task("inner", If(Var("go"), [PAY])), inputs={"go": Var("ok")}),
    "batch": RunTasks(If(Var("go"), [PAY], name="if"), [0], inputs={"go": Var("ok")}),
}


@pytest.mark.parametrize("reader", READERS.values(), ids=READERS)
@pytest.mark.parametrize("text", ["no", "False", " NO. ", '"no"', "n", "0", "Rejected"])
def test_text_that_spells_a_no_does_not_choose_then(rt, reader, text):
    run = rt.start(Task("expense", ASK, reader))
    assert [form.is_yes_no for form in rt.signals(run.id)] == [True]
    rt.signal(run.id, "approved", text)
    assert "paid" not in str(run.result())


def test_other_text_and_other_signals_stay_as_they_are(rt):
    run = rt.start(Task("job", WaitFor("country"), ASK, DECIDE))
    assert [form.is_yes_no for form in rt.signals(run.id)] == [False, True]
    rt.signal(run.id, "country", "no")
    rt.signal(run.id, "approved", "by Ann")
    assert (run.result(), run.variables()["country"]) == ("paid", "no")
    with pytest.raises(BadValue, match="is neither"):
        yes_or_no("by Ann")


WAIT = WaitFor("go")
TAKING = {
    "one": ([WAIT], 1),
    "two": ([WAIT, Sleep(1), WAIT], 2),
    "either branch": ([If(Var("x"), [WAIT], [WAIT])], 1),
    "both branches": ([Parallel(WAIT, WaitFor("go", into="other"))], 2),
    "loop": ([SubTask(WAIT, times=3)], 3),
    "batch": ([RunTasks(WAIT, range(4), 2)], 4),
}


@pytest.mark.parametrize(("nodes", "count"), TAKING.values(), ids=TAKING)
def test_each_signal_that_a_node_takes_is_accepted_and_no_more(rt, nodes, count):
    run = rt.start(Task("job", *nodes, Sleep(60)), {"x": True})
    assert all(rt.signal(run.id, "go", key=str(number)) for number in range(count))
    with pytest.raises(NotAllowed, match="can still take the signal 'go'"):
        rt.signal(run.id, "go")
    assert (rt.signal(run.id, "go", key="0"), rt.signals(run.id)) == (False, [])
    assert run.wait().status == "SUCCEEDED"


def test_a_second_answer_is_refused_before_the_wait_too(rt):
    run = rt.start(EXPENSE, delay=5)
    rt.signal(run.id, "approved", True)
    with pytest.raises(NotAllowed, match="it has been sent already"):
        rt.signal(run.id, "approved", False)


def test_an_item_that_has_had_its_reply_takes_no_other(rt):
    run = rt.start(Task("job", RunTasks(WaitFor("reply", match=Var("item")), ["ann", "bo"])))
    rt.signal(run.id, "reply", 1, match="ann")
    (form,) = rt.signals(run.id)
    assert (form.needs_match, form.is_awaited) == (True, True)
    for match in ("ann", "nobody"):
        with pytest.raises(NotAllowed, match=f"for '{match}': each wait for it is over"):
            rt.signal(run.id, "reply", 2, match=match)


def test_after_a_failure_only_the_clean_up_takes_signals(rt, script, clock):
    run = rt.start(Task("job", script.failing("a"), WAIT, always=[Sleep(5), WaitFor("seen")]))
    clock.advance()
    assert [(form.name, form.is_awaited) for form in rt.signals(run.id)] == [("seen", False)]


LATER, CLEAN_UP = WaitFor("later"), [Sleep(5), WaitFor("seen")]
BESIDE = Component("c", WAIT, LATER, always=CLEAN_UP)
LEFT = {
    "over": ([Parallel(WaitFor("late", timeout=0, on_failure="ignore"), WAIT)], ["go"]),
    "then": ([If(Var("x"), [WAIT], [WaitFor("no")]), LATER], ["go", "later"]),
    "otherwise": ([If(Var("y"), [WaitFor("yes")], [Sleep(5), WAIT])], ["go"]),
    "not yet chosen": ([Sleep(5), If(Var("x"), [WAIT], [LATER])], ["go", "later"]),
    "in a loop": ([SubTask(Sleep(5), WAIT, times=2), LATER], ["go", "later"]),
    "in a graph": ([Graph(WAIT, WaitFor("later", after=["go"]))], ["go", "later"]),
    "lost race": ([Parallel(BESIDE, Sleep(0), first=1), WaitFor("end")], ["seen", "end"]),
}


@pytest.mark.parametrize(("nodes", "names"), LEFT.values(), ids=LEFT)
def test_the_signals_listed_are_those_that_it_takes(rt, clock, monkeypatch, nodes, names):
    run = rt.start(Task("job", *nodes), {"x": True, "y": False})
    clock.advance()
    monkeypatch.delattr("taskloom.pending.load_run")  # which costs as much as the run is large
    assert [form.name for form in rt.signals(run.id)] == names
    for name in {"go", "later", "late", "yes", "no"} - {*names}:
        with pytest.raises(NotAllowed):
            rt.signal(run.id, name)


def test_no_signal_is_listed_that_is_kept_or_answered_or_that_an_abort_skips(rt, clock):
    def left():
        clock.advance()
        return [form.name for form in rt.signals(run.id)]

    child = Child(Task("child", Sleep(60), always=[Sleep(5)]), on_failure="continue")
    run = rt.start(Task("job", Parallel(child, WAIT), LATER, WaitFor("end")))
    rt.signal(run.id, "later")
    assert left() == ["go", "end"]
    rt.signal(run.id, "go")
    run.abort()
    assert (left(), run.status) == ([], "RUNNING")
    run.wait()
    run = rt.restart(run.id)
    assert left() == ["end"]


def test_stored_commands_show_and_so_does_what_became_of_them(rt, db, open_runtime, clock):
    run, client = rt.start(EXPENSE), Client(db)
    rt.close()
    client.signal(run.id, "approved", True)
    with pytest.raises(NotAllowed, match="it has been sent already"):
        client.signal(run.id, "approved", False)
    client.abort(run.id)
    client.get(run.id).pause()
    later = client.start("expense")
    assert client.signals(run.id) == []
    assert [(row.run_id, row.task, row.state) for row in client.commands()] == [
        *[(run.id, "expense", "waiting")] * 3,
        (later.id, "expense", "waiting"),
    ]
    rt = open_runtime(EXPENSE)
    assert [(row.words, row.state) for row in rt.commands(run.id)] == [
        ("signal 'approved' = true", "applied"),
        ("abort", "applied"),
        ("pause", "no effect"),
    ]
    client.signal(later.id, "approved", False)
    with pytest.raises(NotAllowed):
        client.signal(later.id, "approved", True)
    assert "can still take" in rt.commands(later.id)[-1].reason
    clock.advance(7_200)
    rt.prune(timedelta(0))
    assert rt.commands(run.id) == rt.commands() == []


@pytest.mark.parametrize("names", [lambda number: "reply", "reply {}".format])
def test_listing_signals_looks_at_each_node_a_few_times(rt, monkeypatch, names):
    def looks_among(count):
        waits = (WaitFor(names(number), into=f"v{number}") for number in range(count))
        run = rt.start(Task(f"{count} waits", *waits))
        looks.clear()
        assert {form.name for form in rt.signals(run.id)} == set(map(names, range(count)))
        return len(looks)

    looks, descend, in_node = [], plans.descend, Takers._in_node
    monkeypatch.setattr(plans, "descend", lambda nodes: looks.extend(nodes) or descend(nodes))
    monkeypatch.setattr(Takers, "_in_node", lambda *given: looks.append(given) or in_node(*given))
    assert looks_among(200) < 11 * looks_among(20)


def test_a_large_plan_is_decoded_once_for_all_who_list_its_signals(rt, db, monkeypatch):
    run = rt.start(Task("wide", *(WaitFor("reply", match=number) for number in range(1_000))))
    forms = rt.signals(run.id)
    monkeypatch.delattr(Log, "_read_plan")
    assert Client(db).signals(run.id) == forms != []
