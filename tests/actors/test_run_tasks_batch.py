from taskloom import Retry, RunTasks, Step, Var
from taskloom.actors.messages import Abort, Do, Done, Success, Wake
from taskloom.events.events import (
    ActorDone,
    ActorHeld,
    ActorSucceeded,
    BatchStarted,
    ItemEnded,
    ItemStarted,
    Kept,
    StepHeld,
    StepStarted,
)
from taskloom.events.limits import Allowance
from taskloom.events.types import Status, Wait
from taskloom.events.values import decode, encode
from tests.actors.context import PARENT, actor_of, fetch, raised, returned, types

ITEMS = ["a", "b", "c"]
QUEUED = BatchStarted(
    parent=PARENT,
    retention_group="run",
    items=[encode(item) for item in ITEMS],
    max_running_tasks=2,
)


def running(number):
    return [ItemStarted(number), StepStarted(f"{number}.0", "fetch")]


def two_running(**options):
    context = actor_of(RunTasks(fetch, ITEMS, max_running_tasks=2, **options))
    return context.given(QUEUED, *running(0), *running(1))


def test_do_queues_every_item_and_starts_as_many_as_may_run():
    context = actor_of(RunTasks(fetch, Var("files"), max_running_tasks=2), files=ITEMS)
    assert context.when(Do(PARENT)) == [QUEUED, *running(0), *running(1)]


def test_an_item_that_ends_makes_room_for_the_next():
    events = two_running().when(returned("1.0", "B"))
    assert events[1:] == [ItemEnded(number=1, value=encode("B")), *running(2)]


def test_results_are_in_item_order_and_done_comes_last():
    context = two_running()
    events = context.when(returned("1.0", "B"), returned("2.0", "C"), returned("0.0", "A"))
    value = encode(["A", "B", "C"])
    assert events[-2:] == [ActorSucceeded(status=Status.SUCCEEDED, value=value), ActorDone()]
    assert [type(message) for to, message in context.sent if to == "run"] == [Success, Done]


def test_no_items_is_a_success():
    assert types(actor_of(RunTasks(fetch, [])).when(Do(PARENT)))[1:] == ["succeeded", "done"]


def test_a_failure_is_emitted_only_after_all_have_finished():
    context = two_running()
    assert context.when(raised("0.0"), returned("1.0", "B"))[-1].type == "item_ended"
    ended = context.when(returned("2.0", "C"))[-2]
    assert (ended.status, decode(ended.value)) == (Status.FAILED, [None, "B", "C"])


def test_stop_on_failure_aborts_the_running_items_and_starts_no_more():
    context = two_running(stop_on_failure=True)
    events = context.when(raised("0.0"))
    items = [event.status for event in events if isinstance(event, ItemEnded)]
    assert (items, context.abandoned, context.jobs) == (
        [Status.FAILED, Status.ABORTED],
        ["1.0"],
        [],
    )
    assert types(events)[-2:] == ["failed", "done"]


def test_abort_keeps_the_results_so_far():
    context = two_running()
    ended = context.when(returned("0.0", "A"), Abort())[-2]
    assert (ended.type, decode(ended.value)) == ("aborted", ["A", None, None])
    assert context.abandoned == ["1.0", "2.0"]


def test_an_item_reads_inputs_then_its_keys_then_the_run():
    batch = RunTasks(fetch, [{"a": "item", "b": "item"}], inputs={"a": "inputs"})
    context = actor_of(batch, a="run", b="run", c="run")
    context.when(Do(PARENT))
    assert [decode(context.jobs[0].variables.get(name)) for name in "abc"] == [
        "inputs",
        "item",
        "run",
    ]


RATE = (Allowance("", "nested"),)


def test_the_rate_is_a_limit_that_the_batch_waits_for_before_each_item():
    context = actor_of(RunTasks(fetch, ITEMS, rate=(2, 10)))
    context.slots = 2
    assert context.when(Do(PARENT))[1:] == [*running(0), *running(1), ActorHeld(limits=RATE)]
    assert context.when(Wake("")) == []
    context.slots = 1
    assert context.when(Wake("")) == running(2)


def test_the_rate_counts_retries():
    context = actor_of(RunTasks(Step(fetch, retry=Retry(2, delay=0)), ["a"], rate=(1, 10)))
    context.slots = 1
    context.when(Do(PARENT), raised("0.0"))
    assert context.when(Wake("0.0")) == [StepHeld("0.0", wait=Wait.LIMIT, limits=RATE)]


def test_items_that_are_not_a_list_fail_the_batch_and_say_so():
    ended = actor_of(RunTasks(fetch, Var("files")), files=3).when(Do(PARENT))[-2]
    assert (ended.status, ended.error.message) == (Status.FAILED, "items is 3; give a list")


def restarted_with(items):
    old = two_running().when(returned("0.0"), raised("1.0"), raised("2.0"))
    context = actor_of(RunTasks(fetch, items))
    context.remember("old", QUEUED, *running(0), *running(1), *old)
    context.when(Do(PARENT, redo=Kept(actor="old")))
    return context


def test_a_restart_keeps_results_and_keys_only_for_items_that_are_still_the_same():
    context = restarted_with(["a", "other", "c"])
    assert [job.idempotency_key for job in context.jobs] == ["nested.1.0", "old.2.0"]


def test_a_restart_starts_nothing_if_an_item_that_succeeded_has_changed():
    context = restarted_with(["other", "b", "c"])
    assert (context.events[-2].error.type, context.jobs) == ("StaleResult", [])
