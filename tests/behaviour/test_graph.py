"""Graph."""

import random

import pytest

from taskloom import (
    Component,
    Failed,
    Graph,
    If,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Var,
    WaitFor,
    validate,
)
from tests.behaviour.script import elapsed
from tests.support import statuses


def rows():
    return [1, 2, 3]


def double(row):
    return 2 * row


def total(doubled, offset=0):
    return sum(doubled) + offset


@pytest.mark.parametrize("order", [1, -1])
def test_a_node_needs_those_whose_variables_it_reads_in_any_order(rt, order):
    nodes = [rows, RunTasks(double, Var("rows"), into="doubled"), total, WaitFor("offset")]
    run = rt.start(Task("job", Graph(*nodes[::order])))
    rt.signal(run.id, "offset", 100)
    assert run.result() == {"rows": [1, 2, 3], "double": [2, 4, 6], "total": 112, "offset": 100}
    assert run.wait().variables.keys() == {"rows", "doubled", "total", "offset"}


def test_it_finds_what_is_read_and_written_deep_in_a_node(rt, script):
    writer = Component("outer", Sleep(5), SubTask(script.step("pause", {"for": 7}), times=1))
    reader = If(Var("go"), then=[Sleep(Var("pause.for")), script.step("end")])
    rt.start(Task("job", Graph(reader, writer)), {"go": True}).result()
    assert script.times("end") == [12]


def test_a_node_that_reads_its_own_variable_gets_the_one_from_outside(rt):
    graph = Graph(Step(lambda row: 10 * row, name="scale", into="row"), double)
    assert rt.start(Task("job", graph), {"row": 1}).result() == {"scale": 10, "double": 20}


def test_a_loop_that_asks_about_a_variable_is_not_taken_for_the_step_of_that_name(rt, script):
    fallback = If(Var("errors.ready"), into="chosen")
    loop = SubTask(Step(lambda chosen: 1, name="use"), until=Var("ready"))
    assert rt.start(Task("job", Graph(script.step("ready"), fallback, loop))).result()["ready"]


def test_after_takes_names_functions_and_nodes(rt, script):
    a, b, c = script.step("a", takes=1), script.step("b", takes=2), Sleep(3)
    nodes = Step(script.step("x"), after="a"), Step(script.step("y"), after=["a", b, c])
    rt.start(Task("job", Graph(*nodes, a, b, c))).result()
    assert (script.times("x"), script.times("y")) == ([1], [3])


def test_a_failure_skips_what_depends_on_it_and_a_restart_runs_only_that(rt, script):
    graph = Graph(
        script.flaky("a"),
        Step(script.step("b"), after="a"),
        Step(script.step("c"), after=["b", "d"]),
        script.step("d", takes=5),
        Step(script.step("e"), after="d"),
    )
    run = rt.start(Task("job", graph))
    assert run.wait().error == "graph > a: ValueError: a broke"
    skipped = [name for name, status in statuses(rt.views, run.id) if status == "SKIPPED"]
    assert (skipped, sorted(script.names)) == (["b", "c"], ["a", "d", "e"])
    assert rt.restart(run.id).result() == {name: name for name in "abcde"}
    assert script.names[3:] == ["a", "b", "c"]


def test_a_fallback_needs_the_node_that_it_asks_about_and_stays_chosen(rt, script):
    graph = Graph(
        If(Failed("live"), then=[script.step("cached")]),
        Step(script.step("live", ValueError(), "up", takes=5), on_failure="ignore"),
    )
    run = rt.start(Task("job", graph, script.flaky("last")))
    run.wait()
    assert rt.restart(run.id).wait().variables["cached"] == "cached"
    assert script.names == ["live", "cached", "last", "last"]


def test_from_a_node_redoes_it_and_what_depends_on_it(rt, script):
    needs = {"d": "c", "c": "b", "b": "a", "x": "a", "a": ()}
    graph = Graph(*(Step(script.step(name), after=after) for name, after in needs.items()))
    run = rt.start(Task("job", graph, script.step("last")))
    run.result()
    rt.restart(run.id, from_node="b").result()
    assert script.names[6:] == ["b", "c", "d", "last"]


def test_the_bound_holds_through_reopening(rt, reopen, clock):
    graph = Graph(*(Sleep(10, name=f"n{n}") for n in range(7)), max_running_tasks=Var("most"))
    task = Task("job", graph)
    run = rt.start(task, {"most": 2})
    clock.advance(15)
    reopen(rt, task).get(run.id).result()
    assert elapsed(clock.now()) == 40


def test_an_abort_skips_the_nodes_that_have_not_begun(rt):
    graph = Graph(Sleep(9, name="a"), Sleep(9, name="b", after="a"), Sleep(9), max_running_tasks=1)
    run = rt.start(Task("job", graph))
    run.abort()
    assert sorted(statuses(rt.views, run.id)) == [
        ("a", "ABORTED"),
        ("b", "SKIPPED"),
        ("graph", "ABORTED"),
        ("sleep", "SKIPPED"),
    ]


@pytest.mark.parametrize("names", [[], ["$tuple"]])
def test_its_value_is_a_dict_whatever_the_names(rt, names):
    graph = Graph(*(Step(rows, name=name) for name in names))
    assert rt.start(Task("job", graph)).result() == dict.fromkeys(names, rows())


@pytest.mark.parametrize("seed", range(10))
def test_a_generated_graph_ends_at_its_critical_path(rt, reopen, clock, seed):
    chance, ends, nodes = random.Random(seed), {}, []
    for name in map(str, range(chance.randint(1, 60))):
        needs = chance.sample(sorted(ends), chance.randint(0, min(len(ends), 3)))
        seconds = chance.randint(1, 100)
        ends[name] = seconds + max((ends[each] for each in needs), default=0)
        nodes.append(Sleep(seconds, name=name, after=needs))
    task = Task("job", Graph(*chance.sample(nodes, len(nodes))))
    run = rt.start(task)
    clock.advance(chance.uniform(0, max(ends.values())))
    rt = reopen(rt, task)
    rt.get(run.id).result()
    assert elapsed(clock.now()) == max(ends.values())
    steps = rt.views.steps(run.id)
    assert {step.name: elapsed(step.ended_at) for step in steps if step.kind == "sleep"} == ends


@pytest.mark.parametrize(
    ("node", "problem"),
    [
        (
            Graph(Step(double, into="doubled"), Step(total, into="row")),
            "wait for each other: 'double' needs 'total' needs 'double'",
        ),
        (Graph(Step(rows, after="rows")), "'rows' needs 'rows'"),
        (Graph(rows, Step(double, after=["rwos"])), "'double' is after 'rwos', but its nodes are"),
        (Graph(Sleep(1), Sleep(2)), "two of its nodes are called 'sleep'"),
        (Graph(rows, Step(double, into="rows")), "two nodes write 'rows'"),
        (Step(rows, after=["x"]), "after= is for the nodes of a Graph"),
        (Graph(Step(rows, timeout=-1), Step(double, after="rows")), "timeout is -1"),
    ],
)
def test_a_mistake_is_shown(node, problem):
    (found,) = validate(Task("job", node))
    assert problem in found
