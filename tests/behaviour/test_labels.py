"""Labels, the filters of history, and an open run's variables."""

from datetime import timedelta

import pytest

from taskloom import (
    BadValue,
    Child,
    Client,
    Graph,
    Parallel,
    Sleep,
    Step,
    SubTask,
    Task,
    WaitFor,
)
from tests.behaviour.script import DAY, HOUR, poller, rounds
from tests.conftest import START

NAP = Task("nap", Sleep(1))
HOSTILE = "c'7\" {0} %s ?1; --"


def ids(rows):
    return [row.id for row in rows]


def test_children_and_restarts_inherit_labels(rt, script):
    task = Task("order", Child(NAP), Child(NAP, delay=5, name="later"), script.failing("pay"))
    run = rt.start(task, labels={"customer": HOSTILE, "plan": "gold"})
    rt.start(NAP, labels={"customer": "other", "plan": "gold"})
    run.wait()
    rt.restart(run.id).wait()
    found = rt.views.execution_history(labels={"plan": "gold", "customer": HOSTILE})
    assert sorted(row.task for row in found) == ["nap", "nap", "order", "order"]
    assert {row.labels["customer"] for row in found} == {HOSTILE}
    assert len(rt.views.execution_history(labels={"plan": "gold"}, task="nap")) == 3


def test_a_labelled_run_is_listed_where_it_began(rt, db, clock):
    late = Client(db).start(
        rt.start(NAP) and "nap", labels={"a": "b"}, at=START + timedelta(hours=1)
    )
    early = rt.start(NAP, labels={"a": "b"}, delay=1)
    clock.advance(DAY)
    first = rt.views.execution_history(labels={"a": "b"}, limit=1)
    rest = rt.views.execution_history(labels={"a": "b"}, after=first[0].cursor)
    assert ids(first + rest) == [early.id, late.id]
    rt.prune(timedelta(0))
    assert rt.views.execution_history(labels={"a": "b"}) == []


@pytest.mark.parametrize("labels", [{"a": 1}, {"": "b"}, ["a"], {str(n): "x" for n in range(21)}])
def test_labels_are_a_few_short_texts(rt, labels):
    with pytest.raises(BadValue, match="label"):
        rt.start(NAP, labels=labels)


def test_filters_find_runs_inside_rounds_and_the_plain_list_does_not(rt, script, clock):
    run = rt.start(poller(script.flaky("load")), labels={"site": "x"})
    clock.advance(60)
    history = rt.views.execution_history
    assert [row.kind for row in history()] == ["run", "round", "round"]
    assert [row.status for row in history(task="load")] == ["FAILED", "SUCCEEDED"]
    assert ids(history(parent=run.id)) == ids(rounds(rt))
    assert ids(history(parent=rounds(rt)[0].id)) == ids(history(task="load", status="FAILED"))
    assert [row.task for row in history(labels={"site": "x"})] == ["watch", "load", "load"]


def test_a_key_finds_the_runs_of_every_task(rt):
    runs = [rt.start(task, key="k" * 999) for task in (NAP, Task("other", Sleep(1)))]
    rt.start(NAP, key="else")
    assert ids(rt.views.execution_history(key="k" * 999)) == ids(runs)
    assert ids(rt.views.execution_history(key="k" * 999, task="other")) == ids(runs[1:])


@pytest.mark.parametrize("filters", [{}, {"task": "wait"}, {"labels": {"a": "b"}}], ids=str)
def test_periods(rt, clock, filters):
    task, runs = Task("wait", WaitFor("go")), {}
    for name, hours in [("open", 0), ("long", 0), ("over", 0), ("brief", 10), ("new", 1)]:
        clock.advance(hours * HOUR - 10 * (name == "brief"))
        runs[name] = rt.start(task, labels={"a": "b"}).id
        if name == "over":
            rt.abort(runs[name])
        if name == "brief":
            clock.advance(20)
            rt.abort(runs[name]), rt.abort(runs["long"])

    def found(**more):
        listed = ids(rt.views.execution_history(**filters, **more))
        return [name for id in listed for name in runs if runs[name] == id]

    ten = START + timedelta(hours=10)
    assert found(since=ten) == ["new"]
    assert found(until=ten) == ["open", "long", "over", "brief"]
    assert found(open_since=ten) == ["open", "long", "brief", "new"]
    assert found(open_since=ten, status="ABORTED", newest_first=True, limit=1) == ["brief"]
    assert found(open_since=ten, until=ten, newest_first=True) == ["brief", "long", "open"]


@pytest.mark.parametrize(
    "filters",
    [{"key": "k"}, {"parent": "p"}, {"labels": {"a": "b", "c": "d"}}, {"open_since": START}],
    ids=lambda f: next(iter(f)),
)
def test_no_filter_scans_the_runs(rt, filters):
    from taskloom.projections.views.execution_history import ENTRIES, LISTINGS
    from taskloom.projections.views.lists import page_of

    sql, parameters = page_of(ENTRIES, LISTINGS, until=START, limit=5, **filters)
    with rt._connect() as connection:
        plan = [row[3] for row in connection.execute(f"EXPLAIN QUERY PLAN {sql}", parameters)]
    assert not [step for step in plan if step.split()[:2] in (["SCAN", "l"], ["SCAN", "x"])]


def test_an_open_runs_variables(rt, db, script, clock):
    race = Parallel([script.step("early"), Sleep(99)], Sleep(50), first=1)
    loop = SubTask(Step(lambda n: n + 1, name="count", into="n"), times=9, delay=10)
    run = rt.start(Task("job", Graph(script.step("quick"), loop, race)), {"n": 0})
    clock.advance(25)
    assert run.variables() == Client(db).get(run.id).variables() == {"n": 3, "quick": "quick"}
    assert run.wait().variables == run.variables()
    rt.close()
    assert Client(db).start("job", {"n": 7}).variables() == {"n": 7}
