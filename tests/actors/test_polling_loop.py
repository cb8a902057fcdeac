from taskloom import Child, Polling, Task, Var
from taskloom.actors.messages import Abort, Do, Done, Failure, Stop, Success, Wake
from taskloom.events.events import (
    NodeStarted,
    PollingStarted,
    RoundEnded,
    RoundStarted,
    StopRequested,
    TickAwaited,
)
from taskloom.events.instants import HOUR, SECOND
from taskloom.events.types import Status, Wait
from taskloom.events.values import encode
from tests.actors.context import BOOM, PARENT, actor_of, fetch, types

MINUTE = 60 * SECOND
SYNC = Task("sync", fetch)
ONE = Polling(Child(SYNC, inputs={"since": Var("mark")}, into="mark"), every=60)
TWO = Polling(Child(SYNC), Child(SYNC), every=60)
STARTED = PollingStarted(parent=PARENT, retention_group="run", every=MINUTE)
RESTING = STARTED, TickAwaited(number=1, writes={"mark": encode(1)}, due=MINUTE)


def child_at(path):
    return NodeStarted(path, "sync", "child", None, Wait.ACTOR, "child")


IN_ROUND = *RESTING, RoundStarted(number=2, next_tick=2 * MINUTE), child_at("2.0")


def succeeds(path, value=None):
    return Success(sender="child", path=path, data=encode(value)), Done(sender="child", path=path)


def fails(path):
    return Failure(sender="child", path=path, error=BOOM), Done(sender="child", path=path)


def test_with_every_the_first_round_is_at_once():
    assert actor_of(TWO).when(Do(PARENT)) == [
        STARTED,
        TickAwaited(number=0, due=0),
        RoundStarted(number=1, next_tick=MINUTE, tick=0),
        child_at("1.0"),
    ]


def test_with_cron_the_first_round_waits_for_its_time():
    context = actor_of(Polling(Child(SYNC), cron="0 3 * * *"))
    assert context.when(Do(PARENT))[1:] == [TickAwaited(number=0, due=3 * HOUR)]


def test_a_failed_child_does_not_keep_the_next_from_running():
    context = actor_of(TWO).given(*IN_ROUND)
    assert context.when(*fails("2.0"))[-1] == child_at("2.1")
    ended, awaited = context.when(*succeeds("2.1"))[1:]
    assert (ended.status, awaited.due) == (Status.FAILED, 2 * MINUTE)


def test_a_child_gets_what_the_last_round_wrote():
    context = actor_of(ONE).given(*IN_ROUND)
    assert context.when(*succeeds("2.0", 9))[1:] == [
        RoundEnded(number=2),
        TickAwaited(number=2, writes={"mark": encode(9)}, due=2 * MINUTE),
    ]
    context.when(Wake(""), at=120)
    assert context.orders[0].inputs == {"since": encode(9)}


def test_a_failed_child_leaves_its_variable_as_it_was():
    assert actor_of(ONE).given(*IN_ROUND).when(*fails("2.0"))[-1].writes["mark"] == encode(1)


def test_no_round_starts_early_or_during_another():
    assert actor_of(ONE).given(*RESTING).when(Wake(""), at=59) == []
    assert actor_of(ONE).given(*IN_ROUND).when(Wake(""), at=600) == []


def test_missed_ticks_become_one_round_and_the_next_stays_on_the_grid():
    events = actor_of(ONE).given(*RESTING).when(Wake(""), at=250)
    assert events == [
        RoundStarted(2, next_tick=5 * MINUTE, missed=3, tick=4 * MINUTE),
        child_at("2.0"),
    ]


def test_stop_between_rounds_stops_at_once():
    requested, ended, _ = actor_of(ONE).given(*RESTING).when(Stop())
    assert (requested, ended.status) == (StopRequested(), Status.STOPPED)
    assert ended.writes == {"mark": encode(1), "$unserved": encode({"tick": MINUTE})}


def test_stop_lets_the_round_finish_all_its_children():
    context = actor_of(TWO).given(*IN_ROUND)
    assert context.when(Stop(), Stop()) == [StopRequested()]
    assert context.when(*succeeds("2.0"))[-1] == child_at("2.1")
    assert context.when(*succeeds("2.1"), at=600)[-2].status is Status.STOPPED


def test_abort_goes_to_the_child_and_skips_the_rest_of_the_round():
    context = actor_of(TWO).given(*IN_ROUND)
    context.when(Abort())
    assert context.sent == [("child", Abort())]
    events = types(context.when(*fails("2.0")))
    assert (events[1], events[-2:]) == ("node_skipped", ["aborted", "done"])


def test_a_loop_that_takes_over_starts_with_the_old_variables():
    context = actor_of(ONE)
    context.when(Do(PARENT, carried={"mark": encode(4)}))
    assert context.orders[0].inputs == {"since": encode(4)}


def test_a_task_that_breaks_a_rule_runs_nothing_and_says_why():
    context = actor_of(Polling(fetch, every=60))
    _, ended, _ = context.when(Do(PARENT))
    assert (ended.status, context.jobs) == (Status.INVALIDATED, [])
    assert "only Child nodes" in ended.error.message
