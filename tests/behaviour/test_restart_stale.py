"""A restart keeps a result only if what its node read is unchanged."""

import re

import pytest

from taskloom import Child, Component, If, Parallel, RunTasks, Sleep, Step, SubTask, Task, Var
from tests.behaviour.script import actor_of


@pytest.fixture
def fetch(script):
    """Fails once, lets the run go on without `rows`, and then gives them."""
    step = script.step("fetch", ConnectionError("down"), [1, 2, 3])
    return Step(step, into="rows", on_failure="continue")


@pytest.fixture
def total(script):
    def total(rows):
        script.note("total")
        return sum(rows or [])

    return total


def restart(rt, run, **options):
    run.wait()
    return rt.restart(run.id, **options)


def remedy(run):
    """The run and the node that the error says to restart."""
    outcome = run.wait()
    assert outcome.status == "FAILED" and "StaleResult" in outcome.error
    return re.search(r"restart\('(\w+)', from_node='(.*)'\)", outcome.error).groups()


READERS = {
    "step": lambda total: Step(total),
    "through inputs": lambda total: Step(total, inputs={"rows": Var("rows")}),
    "in a component": lambda total: Component("part", total),
    "in a branch": lambda total: Parallel(total, name="both"),
    "ignored": lambda total: Step(total, on_failure="ignore"),
    "in an ignored group": lambda total: Component("part", total, on_failure="ignore"),
    "in a loop": lambda total: SubTask(total, max_loops=2, name="loop"),
    "in a batch": lambda total: RunTasks(Component("each", total), [1]),
    "in a batch in a loop": lambda total: SubTask(RunTasks(Component("each", total), [1]), times=1),
    "in a child": lambda total: Child(Task("sum", total), inputs={"rows": Var("rows")}),
}


@pytest.mark.parametrize("reader", READERS)
def test_a_result_whose_input_has_changed_fails_the_restart_and_the_remedy_redoes_it(
    rt, script, fetch, total, reader
):
    second = restart(rt, rt.start(Task("job", fetch, READERS[reader](total))))
    run_id, node = remedy(second)
    assert run_id == second.id and "'rows'" in second.wait().error
    assert script.names == ["fetch", "total", "fetch"]

    assert rt.restart(run_id, from_node=node).result() in (6, [6])
    assert script.names[3:] == ["total"] and len(set(script.keys("total"))) == 2


@pytest.mark.parametrize("reader", READERS)
def test_restarting_again_neither_keeps_nor_repeats_it(rt, script, fetch, total, reader):
    run = rt.start(Task("job", fetch, READERS[reader](total)))
    for _ in range(3):
        run = restart(rt, run)
        remedy(run)
    assert script.names.count("total") == 1


def test_it_is_found_after_a_loop_that_ran_out(rt, script, total):
    fetch = Step(script.step("fetch", OSError(), OSError(), [1]), into="rows")
    run = restart(rt, rt.start(Task("job", SubTask(fetch, max_loops=2), total)))
    assert remedy(run) == (run.id, "total")


def test_it_is_found_when_a_default_stood_in_for_a_variable_that_is_now_set(rt, script):
    inner = script.step("check", OSError(), True), Step(lambda: 7, name="rate")
    task = Task(
        "job",
        Component("part", *inner, on_failure="continue"),
        Step(lambda rate=1: rate, name="use"),
    )
    assert "'rate'" in restart(rt, rt.start(task)).wait().error


def test_it_is_found_when_the_node_read_errors(rt, fetch):
    task = Task("job", fetch, Step(lambda errors: len(errors), name="count"))
    assert "'errors'" in restart(rt, rt.start(task)).wait().error


def test_it_is_found_when_an_items_errors_come_to_equal_those_that_were_round_it(rt, script):
    outer = script.step("outer", OSError("down"), OSError("slow"), OSError("down"))
    inner = script.step("inner", OSError("down"), OSError("down"), 1)
    count = Step(lambda errors: len(errors), name="count")
    item = Component("each", Step(inner, on_failure="continue"), count)
    task = Task("job", Step(outer, on_failure="continue"), RunTasks(item, [1], name="batch"))
    second = restart(rt, rt.start(task))
    assert remedy(restart(rt, second))[1] == "batch"


def test_it_is_found_when_a_list_that_has_grown_is_also_an_input_of_its_batch(rt, script):
    rows = Step(script.step("rows", [1, 0], [1, 0, 3]), undo=script.step("drop"))
    share = Step(lambda item, every: sum(every) / item, name="share")
    batch = RunTasks(share, Var("rows"), inputs={"every": Var("rows")}, name="batch")
    assert remedy(restart(rt, rt.start(Task("job", rows, batch))))[1] == "batch"


def test_it_is_found_by_a_runtime_that_lacks_the_code(rt, reopen, fetch, total):
    task = Task("job", fetch, total)
    run = rt.start(task)
    run.wait()
    rt = reopen(rt)
    second = rt.restart(run.id)
    assert remedy(reopen(rt, task).get(second.id))[1] == "total"


def test_it_is_found_when_newer_code_no_longer_takes_the_parameter(rt, reopen, fetch, total):
    run = rt.start(Task("job", fetch, total))
    run.wait()
    rt = reopen(rt, Task("job", fetch, Step(lambda: 0, name="total")))
    assert remedy(rt.restart(run.id))[1] == "total"


@pytest.mark.parametrize(
    "unaffected",
    [
        lambda total: Step(total, inputs={"rows": [4]}),
        lambda total: RunTasks(total, [[4]]),
        lambda total: RunTasks(total, [{"rows": [4]}]),
        lambda total: RunTasks(Component("each", total), [1], inputs={"rows": [4]}),
        lambda total: SubTask(Step(lambda: [4], name="own", into="rows"), total, times=1),
    ],
    ids=["inputs", "item", "an item's key", "a batch's inputs", "set inside"],
)
def test_a_result_that_did_not_read_the_variable_is_kept(rt, script, fetch, total, unaffected):
    assert restart(rt, rt.start(Task("job", fetch, unaffected(total)))).result() in (4, [4])
    assert script.names.count("total") == 1


def priced(rows, item):
    return sum(rows or [])


AFFECTED = {
    "beside item": RunTasks(priced, [1]),
    "beside a Var of the item": RunTasks(
        Step(lambda rows, n: sum(rows or []), name="priced", inputs={"n": Var("item")}), [1]
    ),
    "filled by inputs": RunTasks(
        Step(lambda rows, n: sum(rows or []), name="priced", inputs={"rows": Var("rows")}), [1]
    ),
    "set only by a node that was skipped": SubTask(
        Component(
            "own",
            Step(lambda: 1 / 0, name="broken"),
            Step(lambda: [4], name="set", into="rows"),
            on_failure="ignore",
        ),
        Step(priced, inputs={"item": 1}),
        times=1,
        name="priced",
    ),
}


@pytest.mark.parametrize("how", AFFECTED)
def test_a_variable_that_a_loop_or_batch_only_seems_to_hide_is_read(rt, fetch, how):
    assert remedy(restart(rt, rt.start(Task("job", fetch, AFFECTED[how]))))[1] == "priced"


def test_only_the_part_of_a_variable_that_was_read_has_to_be_the_same(rt, script):
    def order(rows):
        return {"id": 7, "rows": rows}

    fetch = Step(script.step("fetch", OSError(), 1), into="rows", on_failure="continue")
    chosen = If(Var("rows"), [Step(order, name="a", into="order")], [order], name="if")
    use = Step(lambda id: script.note("use"), name="use", inputs={"id": Var("order.id")})
    assert restart(rt, rt.start(Task("job", fetch, chosen, use))).wait().status == "SUCCEEDED"
    assert script.names.count("use") == 1


@pytest.mark.parametrize(
    "unfinished",
    [
        lambda total, gate: SubTask(total, gate, times=1),
        lambda total, gate: SubTask(total, gate, max_loops=1, until=Var("gate")),
        lambda total, gate: RunTasks(Component("each", total, gate), [1]),
        lambda total, gate: RunTasks(Component("each", SubTask(total, gate, times=1)), [1]),
        lambda total, gate: Child(Task("sum", total, gate), inputs={"rows": Var("rows")}),
    ],
    ids=["pass", "until", "item", "pass in an item", "child"],
)
def test_it_is_found_inside_what_was_left_unfinished(rt, script, fetch, total, unfinished):
    run = rt.start(Task("job", fetch, unfinished(total, script.flaky("gate"))))
    for _ in range(2):
        run = restart(rt, run)
        run_id, node = remedy(run)
    assert script.names.count("total") == 1
    assert rt.restart(run_id, from_node=node).wait().status == "SUCCEEDED"
    assert script.names.count("total") == 2


@pytest.mark.parametrize(
    "twice",
    [lambda *nodes: SubTask(*nodes, times=2), lambda *n: RunTasks(Component("c", *n), [1, 2], 1)],
)
def test_finished_passes_and_items_are_stale_too(rt, script, fetch, total, twice):
    run = rt.start(Task("job", fetch, twice(script.step("gate", 1, OSError(), 1), total)))
    for _ in range(2):
        run = restart(rt, run)
        remedy(run)
    assert script.names.count("total") == 1


def test_a_failure_inside_an_item_that_is_mended_makes_what_followed_it_stale(rt, fetch, total):
    run = restart(rt, rt.start(Task("job", RunTasks(Component("each", fetch, total), [1]))))
    assert remedy(run) == (run.id, "each")


def test_a_retrying_loop_does_not_take_a_stale_result_for_a_failed_pass(
    rt, script, clock, fetch, total
):
    loop = SubTask(total, script.step("slow", takes=60), max_loops=3)
    run = rt.start(Task("job", fetch, loop))
    clock.advance(1)
    run.abort()
    for _ in range(2):
        run = restart(rt, run)
        remedy(run)
    assert script.names.count("total") == 1


def test_an_item_that_succeeded_and_now_differs_is_not_run_again(rt, script):
    listing = Step(script.step("list", OSError(), ["x", "a", "b"]), on_failure="continue")
    cached = If(Var("errors.list"), [Step(script.step("cached", ["a", "b"]), into="list")])
    batch = RunTasks(script.step("charge", 1, OSError(), 1), Var("list"), 1)
    run = restart(rt, rt.start(Task("job", listing, cached, batch)))
    assert remedy(run)[1] == "charge" and "'list'" in run.wait().error
    assert script.names.count("charge") == 2


def test_a_child_that_failed_for_lack_of_an_input_goes_on_with_it(rt, script, fetch):
    child = Task("sum", script.step("prepare"), Step(lambda rows: sum(rows), name="add"))
    run = rt.start(Task("job", fetch, Child(child, inputs={"rows": Var("rows")})))
    assert restart(rt, run).result() == 6
    assert script.names.count("prepare") == 1


def test_a_child_that_has_succeeded_meanwhile_with_other_inputs_is_stale(rt, script, fetch, total):
    child = Task("sum", script.flaky("gate"), total)
    run = rt.start(Task("job", fetch, Child(child, inputs={"rows": Var("rows")})))
    run.wait()
    rt.restart(actor_of(rt, run.id, "sum")).result()
    assert remedy(rt.restart(run.id))[1] == "sum"


FALLBACKS = {
    "errors": lambda live, cached: [
        Step(live, into="rate", on_failure="ignore"),
        If(Var("errors.live"), [Step(cached, into="rate")]),
    ],
    "a function of its into": lambda live, cached: [
        Step(live, into="rate", on_failure="ignore"),
        If(lambda rate: rate is None, [Step(cached, into="rate")], name="missing"),
    ],
    "a group": lambda live, cached: [
        Component("part", Step(live, into="rate"), on_failure="ignore"),
        If(Var("errors.part"), [Step(cached, into="rate")]),
    ],
    "a node in a group": lambda live, cached: [
        Component("part", Step(live, into="rate"), on_failure="ignore"),
        If(Var("errors.live"), [Step(cached, into="rate")]),
    ],
    "a group's value": lambda live, cached: [
        Parallel(Step(live, on_failure="ignore"), cached, into="both"),
        Step(lambda both: both[0] or both[1], name="rate"),
    ],
    "a loop": lambda live, cached: [
        SubTask(Step(live, into="rate"), max_loops=1, on_failure="ignore"),
        If(Var("rate"), otherwise=[Step(cached, into="rate")], name="if"),
    ],
    "a child": lambda live, cached: [
        Child(Task("bank", live), into="rate", on_failure="ignore"),
        If(Var("errors.bank"), [Step(cached, into="rate")]),
    ],
}


@pytest.mark.parametrize("fallback", FALLBACKS)
def test_an_ignored_failure_that_was_read_stands(rt, script, fallback):
    rate = FALLBACKS[fallback](script.step("live", OSError(), 2), script.step("cached", 1))
    quote = Step(lambda rate: 100 * rate, name="quote")
    run = rt.start(Task("job", *rate, quote, script.flaky("send", failures=2)))
    assert restart(rt, restart(rt, run)).wait().variables["quote"] == 100
    assert sorted(script.names) == ["cached", "live", "send", "send", "send"]


def test_an_ignored_failure_that_nothing_read_is_tried_again(rt, script):
    run = rt.start(Task("job", Step(script.flaky("a"), on_failure="ignore"), script.flaky("b")))
    assert restart(rt, run).wait().variables == {"a": "a", "b": "b"}


def test_a_branch_beside_an_ignored_failure_has_not_read_it(rt, script):
    live = Step(script.flaky("live"), on_failure="ignore")
    beside = [Sleep(1), Step(lambda live=None: live, name="beside")]
    run = rt.start(Task("job", Parallel(live, beside), script.flaky("send")))
    assert restart(rt, run).wait().variables["live"] == "live"


def test_a_new_run_may_ignore_a_stale_child_that_it_finds_by_key(rt, script, fetch, total):
    shared = Task("shared", fetch, total)
    remedy(restart(rt, rt.start(shared, key="k")))
    run = rt.start(Task("job", Child(shared, key="k", on_failure="ignore"), script.step("next")))
    assert run.result() == "next" and "from_node" in run.wait().variables["errors"]["shared"]


def test_a_stale_component_that_is_kept_whole_stops_the_run(rt, script):
    fetch = Step(script.flaky("rows"), on_failure="continue")
    part = Component("part", Step(lambda rows: rows, name="use"), always=[script.step("tidy")])
    run = rt.start(Task("job", fetch, part, script.flaky("after")))
    run.wait()
    assert rt.restart(run.id).wait().error.startswith("part: StaleResult")
    assert script.names.count("after") == 1
