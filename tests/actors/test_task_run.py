from taskloom import Child, If, Limit, Parallel, Retry, Sleep, Step, Task, Var, WaitFor
from taskloom.actors.context import WaitReason
from taskloom.actors.messages import (
    Abort,
    Aborted,
    Claim,
    Do,
    Done,
    Offer,
    Pause,
    Recover,
    Resume,
    Signal,
    Stop,
    Success,
    Wake,
)
from taskloom.events.events import (
    ActorDone,
    ActorFailed,
    ActorSucceeded,
    AttemptFailed,
    BranchChosen,
    Halted,
    Kept,
    NodeEnded,
    NodeSkipped,
    NodeStarted,
    RunBegan,
    RunPaused,
    RunResumed,
    SignalReceived,
    SignalTaken,
    StepHeld,
    StepStarted,
)
from taskloom.events.instants import SECOND
from taskloom.events.types import Address, Status, Wait
from taskloom.events.values import encode
from tests.actors.context import BOOM, fetch, raised, returned, run_of, store, types

FETCHING = RunBegan(), StepStarted("0.0", "fetch")
AWAITING_CHILD = RunBegan(), NodeStarted("0.0", "other", "child", None, Wait.ACTOR, "child")
OTHER = Task("other", store)


def test_do_starts_the_first_step_alone():
    assert run_of(fetch, store).when(Do()) == [*FETCHING]


def test_a_second_do_changes_nothing():
    assert run_of(fetch).given(*FETCHING).when(Do()) == []


def test_a_scheduled_run_begins_no_earlier_than_it_is_due():
    context = run_of(fetch, due=5 * SECOND)
    assert context.when(Do(), Wake(""), at=4) == []
    assert context.when(Wake(""), at=5) == [*FETCHING]


def test_only_a_run_that_was_scheduled_begins_on_a_newer_plan():
    scheduled, prompt = run_of(fetch, due=0), run_of(fetch)
    scheduled.newest = prompt.newest = "newer"
    assert scheduled.when(Do()) == [RunBegan(plan="newer"), StepStarted("0.0", "store")]
    assert prompt.when(Do()) == [*FETCHING]


def test_a_run_that_replaces_a_poller_stops_it_and_begins_with_its_variables():
    context, mark = run_of(fetch, follows="old"), {"mark": encode(4)}
    assert context.when(Do()) == []
    assert context.sent == [("old", Stop()), ("old", Do(Address("run")))]
    assert context.when(Success(sender="old", writes=mark))[0] == RunBegan(carried=mark)


def test_abort_reaches_the_poller_that_a_run_is_waiting_to_replace():
    context = run_of(fetch, follows="old")
    assert context.when(Abort()) == [Halted(cause="abort")]
    assert context.sent[0] == ("old", Abort())
    assert types(context.when(Aborted(sender="old"))) == ["aborted", "done"]


def test_a_result_becomes_a_variable_of_the_next_step():
    context = run_of(fetch, store).given(*FETCHING)
    assert context.when(returned("0.0", 3)) == [
        NodeEnded("0.0", value=encode(3)),
        StepStarted("0.1", "store"),
    ]
    assert context.jobs[0].variables.get("fetch") == encode(3)


def test_the_last_result_ends_the_run_and_its_parent_hears_success_then_done():
    context = run_of(fetch, parent=Address("parent", "0.4")).given(*FETCHING)
    ended = ActorSucceeded(status=Status.SUCCEEDED, value=encode(3))
    assert context.when(returned("0.0", 3))[1:] == [ended, ActorDone()]
    where = {"sender": "run", "kind": "task_run", "path": "0.4"}
    assert context.sent == [
        ("parent", Success(**where, data=encode(3))),
        ("parent", Done(**where)),
        ("subscribers", Status.SUCCEEDED),
    ]


def test_a_failure_skips_the_later_nodes_and_fails_the_run():
    assert run_of(fetch, store).given(*FETCHING).when(raised("0.0")) == [
        NodeEnded("0.0", Status.FAILED, error=BOOM),
        NodeSkipped("0.1", "store"),
        ActorFailed(status=Status.FAILED, error=BOOM.at("fetch")),
        ActorDone(),
    ]


def test_a_failure_counts_under_continue_and_not_under_ignore():
    for policy, outcome in ("continue", "failed"), ("ignore", "succeeded"):
        context = run_of(Step(fetch, on_failure=policy), store).given(*FETCHING)
        assert context.when(raised("0.0"))[-1] == StepStarted("0.1", "store")
        assert types(context.when(returned("0.1"))) == ["node_ended", outcome, "done"]


def test_retries_back_off_and_then_run_out():
    context = run_of(Step(fetch, retry=Retry(3, delay=2))).given(*FETCHING)
    assert context.when(raised("0.0")) == [AttemptFailed("0.0", BOOM, 2 * SECOND)]
    assert context.when(Wake("0.0"), at=1) == []
    assert context.when(Wake("0.0"), at=2) == [StepStarted("0.0", attempt=2)]
    assert context.when(raised("0.0", 2)) == [AttemptFailed("0.0", BOOM, 6 * SECOND)]
    context.when(Wake("0.0"), at=6)
    assert types(context.when(raised("0.0", 3))) == ["node_ended", "failed", "done"]


def test_a_timeout_abandons_the_attempt_and_its_late_result_is_dropped():
    context = run_of(Step(fetch, timeout=5, retry=Retry(2, delay=0)))
    context.given(RunBegan(), StepStarted("0.0", "fetch", due=5 * SECOND))
    assert types(context.when(Wake("0.0"), Wake("0.0"), at=5)) == ["attempt_failed", "step_started"]
    assert context.abandoned == ["0.0"]
    assert context.when(returned("0.0", attempt=1)) == []


def test_a_step_cut_short_runs_again_under_its_key_and_spends_no_retry():
    first = run_of(fetch)
    again = run_of(fetch).given(*first.when(Do()))
    assert types(again.when(Recover(crashed=True))) == ["attempt_interrupted", "step_started"]
    assert again.jobs[0].idempotency_key == first.jobs[0].idempotency_key


def test_a_step_that_is_there_at_every_crash_runs_alone_and_then_waits_for_resume():
    context = run_of(fetch).given(*FETCHING)
    assert context.when(*[Recover(crashed=True)] * 4)[-1] == StepHeld("0.0", wait=Wait.CRASH)
    assert [job.among for job in context.jobs] == [0, 1, 1]
    assert context.when(Resume("run")) == [StepStarted("0.0", attempt=5)]


def test_a_suspect_that_is_cleared_while_it_waits_keeps_its_limits():
    context = run_of(Step(fetch, limit=Limit("api", at_once=1))).given(*FETCHING)
    context.hold, context.slots = WaitReason(Wait.WORKER, "alone"), 1
    *_, held, cleared = context.when(Recover(crashed=True), Recover(crashed=True))
    assert cleared.cleared and cleared.limits == held.limits != ()


def test_a_step_with_no_worker_is_held_until_it_is_woken():
    context = run_of(fetch)
    context.hold = WaitReason(Wait.WORKER, "thread")
    assert context.when(Do(), Wake("0.0"))[1:] == [StepHeld("0.0", "fetch", detail="thread")]
    context.hold = None
    assert context.when(Wake("0.0")) == [StepStarted("0.0")]


def test_a_step_whose_permission_is_lacking_fails_without_being_called():
    context = run_of(Step(fetch, requires=["admin"]))
    assert context.when(Do())[-2].error.type == "PermissionError"
    assert context.jobs == []


def test_pause_holds_the_next_step_until_resume():
    context = run_of(fetch, store).given(*FETCHING, RunPaused(by="run"))
    assert context.when(returned("0.0"))[1:] == [StepHeld("0.1", "store", wait=Wait.PAUSE)]
    assert context.when(Resume("run")) == [RunResumed(by="run"), StepStarted("0.1")]


def test_abort_abandons_the_running_step_and_skips_the_rest():
    context = run_of(fetch, store).given(*FETCHING)
    events = context.when(Abort())
    assert types(events) == ["halted", "node_ended", "node_skipped", "aborted", "done"]
    assert (events[1].status, context.abandoned) == (Status.ABORTED, ["0.0"])


def test_abort_goes_to_the_child_and_the_run_ends_after_it():
    context = run_of(Child(OTHER)).given(*AWAITING_CHILD)
    assert context.when(Abort()) == [Halted(cause="abort")]
    assert context.sent == [("child", Abort())]
    words = Aborted(sender="child", path="0.0"), Done(sender="child", path="0.0")
    assert types(context.when(*words)) == ["node_ended", "aborted", "done"]


def test_a_child_that_someone_else_aborted_is_a_failed_node():
    context = run_of(Child(OTHER)).given(*AWAITING_CHILD)
    events = context.when(Aborted(sender="child", path="0.0", error=BOOM))
    assert events == [NodeEnded("0.0", Status.FAILED, error=BOOM)]


def test_a_delayed_child_is_only_scheduled_and_its_id_is_the_value():
    context = run_of(Child(OTHER, delay=60), fetch)
    assert context.when(Do())[2:] == [
        NodeEnded("0.0", value=encode("child")),
        StepStarted("0.1", "fetch"),
    ]
    assert (context.orders[0].delay, context.sent) == (60 * SECOND, [("child", Do())])


def test_the_choice_of_an_if_is_recorded_and_the_other_branch_skipped():
    context = run_of(If(Var("new"), [fetch], [store]), inputs={"new": encode(0)})
    assert context.when(Do())[2:] == [
        BranchChosen("0.0", False),
        NodeSkipped("0.0.0.0", "fetch"),
        StepStarted("0.0.1.0", "store"),
    ]


def test_parallel_ends_when_all_its_branches_have():
    context = run_of(Parallel(fetch, Sleep(5)))
    context.when(Do())
    assert types(context.when(returned("0.0.0.0", 1))) == ["node_ended"]
    assert context.when(Wake("0.0.1.0"), at=5)[-2].value == encode([1, None])


def test_a_signal_that_came_early_is_kept_for_the_node_that_claims_it():
    context = run_of(WaitFor("go")).given(SignalReceived(name="go", value=encode(7)))
    claim, offer = Claim("go"), Offer("go", "", arrival=1)
    context.when(Do())
    assert context.sent == [("run", claim)]
    assert (context.when(claim), context.sent) == ([], [("run", offer)])
    assert context.when(offer) == [SignalTaken(name="go")]
    assert context.sent == [("run", Success(path="0.0", data=encode(7)))]


def test_a_signal_with_a_repeated_key_is_dropped():
    context = run_of(fetch).given(*FETCHING, SignalReceived(name="go", key="once"))
    assert context.when(Signal("go", encode(1), "once")) == []


def test_a_pause_that_comes_ahead_of_do_does_not_begin_the_run():
    assert run_of(fetch).when(Pause("parent")) == [RunPaused(by="parent")]


def test_a_restart_calls_only_what_it_did_not_keep_under_the_old_keys():
    context = run_of(fetch, store, key_prefix="old", kept={"0.0": Kept(True, encode(3))})
    assert context.when(Do())[2] == NodeEnded("0.0", value=encode(3), kept=True)
    assert [(job.step.name, job.idempotency_key) for job in context.jobs] == [("store", "old.0.1")]
