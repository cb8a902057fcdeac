import signal
import threading
from datetime import UTC, datetime

import pytest

from taskloom import Child, Client, Polling, Retry, Runtime, RuntimeClosed, Step, Task, current
from taskloom.testing import VirtualClock
from tests.faults.processes import await_cue, eventually, say
from tests.support import PATIENCE, statuses


def stuck_at_first():
    if current().attempt == 1:
        threading.Event().wait()
    return "done"


def fails_at_first():
    if current().attempt == 1:
        raise ConnectionError("not yet")
    return "done"


in_step = Task("in_step", stuck_at_first)
in_backoff = Task("in_backoff", Step(fails_at_first, retry=Retry(2, delay=1_000)))
in_wait = Task("in_wait", Polling(Child(Task("tick", Step(int, name="zero"))), every=900))
TASKS = [in_step, in_backoff, in_wait]


def announce_serving():
    """Says so once `serve` has put its handlers in place."""
    before = signal.getsignal(signal.SIGTERM)

    def watch():
        eventually(lambda: signal.getsignal(signal.SIGTERM) != before)
        say("ready")

    threading.Thread(target=watch).start()


def wait_everywhere(db, how):
    with Runtime(db, TASKS, grace=0.05) as rt:
        stuck, retried, _ = (rt.start(task, key="only") for task in TASKS)
        eventually(lambda: rt.views.attempts(retried.id))
        eventually(lambda: rt.views.execution_history(task="in_wait", status="SUCCEEDED"))
        if how == "serve":
            announce_serving()
            rt.serve()
        else:
            say("ready")
            stuck.result()


@pytest.mark.parametrize(
    ("number", "how", "exit_code"),
    [
        (signal.SIGINT, "serve", 0),
        (signal.SIGTERM, "serve", 0),
        (signal.SIGINT, "result", -signal.SIGINT),
        (signal.SIGTERM, "result", 128 + signal.SIGTERM),
    ],
)
def test_a_signal_in_a_step_a_backoff_and_a_polling_wait_costs_nothing(
    launch, db, open_runtime, number, how, exit_code
):
    program = launch(wait_everywhere, how)
    program.expect("ready")
    client = Client(db)
    before = [event.seq for event in client.events()][-1]
    next_round = client.views.polling_history()[0].next_round_at

    program.send(number)

    assert program.wait() == exit_code, program.errors
    assert {event.type for event in client.events(after=before)} <= {
        "attempt_interrupted",
        "step_held",
    }
    rt = open_runtime(*TASKS, clock=VirtualClock(datetime.now(UTC)))
    assert rt.get(task=in_step, key="only").result() == "done"  # although it has no retry
    assert rt.get(task=in_backoff, key="only").result() == "done"
    rounds = [row for row in rt.views.execution_history(task="in_wait") if row.kind == "round"]
    assert [row.started_at for row in rounds[1:]] == [next_round]


def cued():
    await_cue()
    return "in time"


two_steps = Task("two_steps", cued, Step(int, name="next"))


def serve_two_steps(db):
    with Runtime(db, grace=10 * PATIENCE) as rt:
        rt.start(two_steps, key="only")
        announce_serving()
        rt.serve()
        threading.Thread(target=announce_draining, args=[rt], daemon=True).start()


def announce_draining(rt):
    """Once a runtime has begun to close, a step that is started has to wait."""
    probe = Task("probe", Step(int, name="zero"))
    eventually(lambda: rt.views.steps(rt.start(probe).id)[0].status == "SCHEDULED")
    say("draining")


def test_a_step_that_ends_within_the_grace_is_recorded_and_no_other_starts(launch, db):
    program = launch(serve_two_steps)
    program.expect("ready")
    program.send(signal.SIGTERM)
    program.expect("draining")
    program.proceed()
    program.finish()

    client = Client(db)
    run = client.get(task=two_steps, key="only")
    assert statuses(client.views, run.id) == [("cued", "SUCCEEDED"), ("next", "SCHEDULED")]


@pytest.mark.parametrize("second", [signal.SIGINT, signal.SIGTERM])
def test_a_second_signal_cuts_the_grace_short_and_still_closes_in_order(launch, db, second):
    program = launch(serve_two_steps)
    program.expect("ready")
    program.send(signal.SIGINT)
    program.expect("draining")
    program.send_again(second)
    program.wait()

    [cut] = (event for event in Client(db).events() if event.type == "attempt_interrupted")
    assert cut.data == {"path": "0.0", "reason": "the runtime closed while it ran"}


def forget_to_close(db):
    Runtime(db, grace=0.05).start(in_step, key="only")


def test_a_script_that_ends_without_closing_exits_and_its_run_goes_on_later(launch, open_runtime):
    launch(forget_to_close).finish()

    rt = open_runtime(in_step)
    run = rt.get(task=in_step, key="only")
    assert run.result() == "done"
    assert "closed" in rt.views.attempts(run.id)[0].error


def test_serve_returns_when_another_thread_closes_the_runtime(open_runtime):
    rt, handler = open_runtime(), signal.getsignal(signal.SIGTERM)

    def close_when_serving():
        eventually(lambda: signal.getsignal(signal.SIGTERM) != handler)
        rt.close()

    threading.Thread(target=close_when_serving).start()
    rt.serve()

    assert signal.getsignal(signal.SIGTERM) == handler
    with pytest.raises(RuntimeClosed):
        rt.serve()
