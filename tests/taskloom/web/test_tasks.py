"""The Tasks page, and its forms."""

import re
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from typing import Literal

import pytest
from pydantic import BaseModel, field_validator

from taskloom import Component, Graph, If, Parallel, RunTasks, Sleep, Step, SubTask, Task, Var
from tests.taskloom.web.support import batch, nodes_of, poller, refusal_of, rows_of, text_of, work


class Size(Enum):
    SMALL = 1
    LARGE = 2


@dataclass
class Order:
    postcode: str
    amount: float
    kind: Literal["post", "courier"] = "post"
    size: Size = Size.SMALL
    urgent: bool = False
    day: date | None = None
    boxes: list[int] = field(default_factory=list)


def fields_of(page):
    return list(dict.fromkeys(re.findall(r'name="input\.([^"]*)"', page.text)))


def start(web, task, inputs, **others):
    typed = {f"input.{name}": text for name, text in inputs.items()}
    return web.post("/tasks/start", data={"task": task, **typed, **others})


def run_of(rt, page):
    return rt.get(page.raise_for_status().url.path.removeprefix("/runs/"))


@pytest.fixture
def rt(open_runtime):
    return open_runtime(Task("ship", work, takes=Order), batch(), poller(lambda: 1 / 0))


def test_each_task_is_drawn_with_its_schedule_recent_runs_and_failure_rate(rt, web, clock):
    runs = [rt.start("inverses", {"numbers": [number]}) for number in (0, 1, 2)]
    trial = rt.start("inverses", {"numbers": [3]}, mode="design")
    rt.start("watch")
    clock.advance(60)
    page = web.get("/tasks")
    assert "all batch invert work Schedule None Failure rate 25% of 4 runs" in text_of(
        page, "task-inverses"
    )
    assert "Schedule every=60s Failure rate 100% of 2 recent rounds" in text_of(page, "task-watch")
    assert all(f'id="dot-{run.id}"' in page.text for run in runs)
    one = web.get("/tasks?name=inverses")
    assert [name for name, _ in nodes_of(one)] == ["all", "invert", "work"]
    assert rows_of(one) == [run.id for run in (trial, *runs[::-1])]
    assert "task-ship" not in web.get("/tasks?task=INV").text
    assert web.get("/tasks?name=nothing").status_code == 404


def test_declared_inputs_are_read_by_their_types(rt, web):
    assert fields_of(web.get("/tasks?name=ship")) == list(Order.__dataclass_fields__)
    typed = {"postcode": "01234", "amount": " 12.50", "size": "2", "urgent": "yes"}
    typed |= {"kind": "", "day": "2030-02-01", "boxes": "1, 2,3"}
    terms = {
        "key": " box-17 ",
        "labels": "team = sales\n",
        "principal": "ann",
        "permissions": "a, b",
    }
    run = run_of(rt, start(web, "ship", typed, **terms))
    run.wait()
    given = ("01234", 12.5, "post", 2, True, date(2030, 2, 1), [1, 2, 3])
    assert [getattr(value, "value", value) for value in run.variables().values()][:-1] == [*given]
    entry = rt.views.entry(run.id)
    assert (entry.key, entry.labels, entry.principal) == ("box-17", {"team": "sales"}, "ann")


@pytest.mark.parametrize(
    ("typed", "field", "reason"),
    [
        ({"input.postcode": ""}, "input.postcode", "this is needed"),
        ({"input.amount": "12,50"}, "input.amount", "'12,50' is not a number"),
        ({"input.urgent": "maybe"}, "input.urgent", "give yes or no"),
        ({"input.kind": "pigeon"}, "input.kind", "pigeon"),
        ({"input.day": "tomorrow"}, "input.day", "date"),
        ({"input.boxes": "1, two"}, "input.boxes", "Expected `int`"),
        ({"labels": "sales"}, "labels", "is not name=value"),
        ({"permissions": "pay"}, "principal", "whose"),
        ({"key": "k" * 2000}, "key", "give text of 1 to"),
    ],
)
def test_a_refusal_names_its_field(rt, web, typed, field, reason):
    refused = refusal_of(start(web, "ship", {"postcode": "N1", "amount": "1"}, **typed))
    assert refused[0] == field and reason in refused[1]
    assert rt.views.execution_history() == []


class Booking(BaseModel):
    guest: str
    nights: int

    @field_validator("nights")
    @classmethod
    def at_least_one(cls, nights):
        if nights < 1:
            raise ValueError("stay at least one night")
        return nights


def test_a_refusal_by_the_class_itself_names_its_field(rt, web):
    rt.start(Task("book", work, takes=Booking), {"guest": "ann", "nights": 1})
    field, reason = refusal_of(start(web, "book", {"guest": "bob", "nights": "0"}))
    assert field == "input.nights" and "stay at least one night" in reason


def test_a_key_that_is_taken_starts_nothing(rt, web):
    first, same, other = (
        start(web, "ship", {"postcode": "N1", "amount": amount}, key="k") for amount in "112"
    )
    assert same.url.path == first.url.path and "Nothing was started" in text_of(same, "notice")
    assert refusal_of(other)[0] == "key"


def test_without_declared_inputs_the_form_has_what_the_steps_read(rt, web):
    def fetch(url, retries=3):
        return url

    def parse(fetch):
        return fetch

    def store(row, parse, table):
        return row

    graph = Component("load", Graph(fetch, parse))
    task = Task("t", graph, If(Var("dry_run"), [work], [RunTasks(store, items=Var("rows"))]))
    rt.start(task, {"url": "", "dry_run": True}).result()
    assert set(fields_of(web.get("/tasks?name=t"))) == {
        "url",
        "retries",
        "dry_run",
        "rows",
        "table",
    }

    typed = {"url": "a b", "retries": "5", "dry_run": "no", "rows": "x\n2\n", "table": "12"}
    run = run_of(rt, start(web, "t", typed, **{"text.table": "on"}))
    assert run.result() == ["x", 2]
    assert {"url": "a b", "retries": 5, "table": "12"}.items() <= run.variables().items()
    assert refusal_of(start(web, "t", {"url": "a"}))[0] == "input.dry_run"
    assert refusal_of(start(web, "t", typed | {"url": "['a']"}))[0] == "input.url"


def send(to, session, copies=1):
    return to


def store(row, table):
    return row


BY_FLAG = If(Var("mail"), [send])
LACKING = {
    "a parameter": ([send], {}, "to"),
    "given": ([send], {"to": "ann"}, None),
    "from inputs=": ([Step(send, inputs={"to": "ann"})], {}, None),
    "set earlier": ([Step(work, into="to"), send], {}, None),
    "set in a graph": ([Graph(send, Step(work, into="to"))], {}, None),
    "set too late": ([SubTask(Step(send, into="to"), times=2)], {}, "to"),
    "in no pass": ([SubTask(send, times=Var("passes"))], {"passes": "0"}, None),
    "a Var in a group": ([Component("c", Sleep(Var("pause")))], {}, "pause"),
    "in clean-up": ([Component("c", work, always=[send])], {}, "to"),
    "ignored": ([Step(send, on_failure="ignore")], {}, None),
    "in a race": ([Parallel(send, work, first=1)], {}, None),
    "chosen": ([BY_FLAG], {"mail": "yes"}, "to"),
    "not chosen": ([BY_FLAG], {"mail": "no"}, None),
    "beside the item": ([RunTasks(store, Var("rows"))], {"rows": "1, 2"}, "table"),
    "in the items": ([RunTasks(store, Var("rows"))], {"rows": '[{"row": 1, "table": 2}]'}, None),
}


@pytest.mark.parametrize(("nodes", "typed", "field"), LACKING.values(), ids=LACKING)
def test_what_a_step_would_lack_is_refused_beside_its_field(
    rt, web, open_runtime, nodes, typed, field
):
    rt.close()
    rt = open_runtime(Task("t", *nodes), resources={"session": "pooled"})
    page = start(web, "t", typed)
    if field:
        assert refusal_of(page)[0] == f"input.{field}" and rt.views.execution_history() == []
        assert field in fields_of(web.get("/tasks?name=t"))
        assert repr(field) in rt.start("t", {"mail": True, "rows": [1]}).wait().error
    else:
        assert run_of(rt, page).wait().error is None


def test_the_form_goes_by_the_function_that_will_be_called(rt, web, open_runtime):
    rt.close()
    rt = open_runtime(Task("t", send), functions={"send": lambda cc, to="ann": to})
    assert refusal_of(start(web, "t", {}))[0] == "input.cc"
    assert run_of(rt, start(web, "t", {"cc": "bo"})).result() == "ann"


def test_a_trial_runs_and_stays_out_of_the_lists(rt, web):
    rt.start(Task("t", Step(work))).wait()
    page = start(web, "t", {}, mode="design")
    assert run_of(rt, page).result() == "done" and ">trial<" in page.text
    assert len(rows_of(web.get("/"))) == 1


def test_a_start_that_is_only_stored_is_found_by_its_key_or_id(rt, web):
    rt.close()
    page = start(web, "ship", {"postcode": "N1", "amount": "1"}, key="box-17").url.path
    for text in ("box-17", page.removeprefix("/runs/")):
        assert web.get("/find", params={"q": text}).url.path == page
