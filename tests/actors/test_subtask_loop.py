from taskloom import SubTask, Var
from taskloom.actors.messages import Abort, Do, Wake
from taskloom.events.events import (
    ActorDone,
    ActorSucceeded,
    Halted,
    Kept,
    LoopStarted,
    NodeEnded,
    PassEnded,
    PassStarted,
    StepStarted,
    TimerSet,
)
from taskloom.events.instants import SECOND
from taskloom.events.types import Status
from taskloom.events.values import encode
from tests.actors.context import PARENT, actor_of, fetch, raised, returned, types


def in_pass(number, **limits):
    return (
        LoopStarted(parent=PARENT, retention_group="run", **limits),
        PassStarted(number=number, due=limits.get("deadline")),
        StepStarted(f"{number}.0", "fetch"),
    )


def exit_of(events):
    assert events[-1] == ActorDone()
    return events[-2].status, events[-2].exit


def test_do_records_the_limits_and_starts_the_first_pass():
    context = actor_of(SubTask(fetch, max_loops=Var("tries"), max_time=60), tries=3)
    assert context.when(Do(PARENT)) == [*in_pass(1, last=3, deadline=60 * SECOND)]


def test_a_good_pass_ends_the_loop_with_its_value_and_its_writes():
    context = actor_of(SubTask(fetch, max_loops=3)).given(*in_pass(2, last=3))
    value = encode(5)
    assert context.when(returned("2.0", 5))[1:] == [
        PassEnded(number=2),
        ActorSucceeded(
            status=Status.SUCCEEDED, value=value, writes={"fetch": value}, exit="passed"
        ),
        ActorDone(),
    ]


def test_a_failed_pass_is_followed_by_another_after_the_delay():
    context = actor_of(SubTask(fetch, max_loops=3, delay=10)).given(*in_pass(1, last=3))
    failed = PassEnded(number=1, status=Status.FAILED)
    assert context.when(raised("1.0"))[1:] == [failed, TimerSet(due=10 * SECOND)]
    assert context.when(Wake(""), at=9) == []
    assert types(context.when(Wake(""), at=10)) == ["pass_started", "step_started"]


def test_there_is_no_wait_after_the_last_pass():
    context = actor_of(SubTask(fetch, max_loops=3, delay=10)).given(*in_pass(3, last=3))
    assert exit_of(context.when(raised("3.0"))) == (Status.FAILED, "max_loops")


def test_max_time_aborts_the_pass_under_way():
    context = actor_of(SubTask(fetch, max_time=60)).given(*in_pass(1, deadline=60 * SECOND))
    events = context.when(Wake(""), at=60)
    assert events[:2] == [Halted(cause="max_time"), NodeEnded("1.0", Status.ABORTED)]
    assert (exit_of(events), context.abandoned) == ((Status.FAILED, "max_time"), ["1.0"])


def test_max_time_cuts_the_delay_short():
    context = actor_of(SubTask(fetch, max_time=60, delay=90)).given(
        *in_pass(1, deadline=60 * SECOND)
    )
    context.when(raised("1.0"))
    assert exit_of(context.when(Wake(""), at=60)) == (Status.FAILED, "max_time")


def test_times_makes_exactly_that_many_passes_and_carries_the_variables():
    context = actor_of(SubTask(fetch, times=2)).given(*in_pass(1, last=2))
    assert context.when(returned("1.0", 5))[2] == PassStarted(number=2, writes={"fetch": encode(5)})
    assert exit_of(context.when(returned("2.0"))) == (Status.SUCCEEDED, "passed")


def test_a_failed_pass_ends_a_loop_of_so_many_times():
    context = actor_of(SubTask(fetch, times=2)).given(*in_pass(1, last=2))
    assert exit_of(context.when(raised("1.0"))) == (Status.FAILED, "failed")


def test_until_is_asked_after_each_pass():
    context = actor_of(SubTask(fetch, until=Var("fetch"))).given(*in_pass(1))
    assert context.when(returned("1.0", False))[-1] == StepStarted("2.0", "fetch")
    assert exit_of(context.when(returned("2.0", True))) == (Status.SUCCEEDED, "passed")


def test_a_result_of_an_earlier_pass_is_dropped():
    context = actor_of(SubTask(fetch, max_loops=3)).given(*in_pass(2, last=3))
    assert context.when(returned("1.0")) == []


def test_abort_between_passes_ends_the_loop_at_once():
    context = actor_of(SubTask(fetch, max_loops=3, delay=10)).given(*in_pass(1, last=3))
    context.when(raised("1.0"))
    assert types(context.when(Abort())) == ["halted", "aborted", "done"]


def test_a_limit_that_is_not_a_count_fails_the_loop_and_says_so():
    events = actor_of(SubTask(fetch, max_loops=Var("tries")), tries="many").when(Do(PARENT))
    assert exit_of(events) == (Status.FAILED, "failed")
    assert "max_loops is 'many'" in events[-2].error.message


def test_in_a_busy_turn_the_next_pass_waits_for_a_timer_that_is_due_now():
    context = actor_of(SubTask(fetch, times=2)).given(*in_pass(1, last=2))
    context.busy = True
    assert context.when(returned("1.0"), at=3)[-1] == TimerSet(due=3 * SECOND)


def test_a_restart_goes_on_from_the_pass_that_failed():
    old = actor_of(SubTask(fetch, times=5))
    old.given(*in_pass(3, last=5))
    context = actor_of(SubTask(fetch, times=5))
    context.remember("old", *in_pass(3, last=5), *old.when(raised("3.0")))
    assert context.when(Do(PARENT, redo=Kept(actor="old"))) == [
        *in_pass(3, first=3, last=5, key_prefix="old")
    ]
