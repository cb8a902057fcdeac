"""What holds wherever a step runs. The tests share one runtime, and so its warm workers."""

import os
import subprocess
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from taskloom import Principal, Retry, RunTasks, Runtime, Step, Task, Validator
from tests.faults.processes import eventually
from tests.support import PATIENCE, check_log
from tests.taskloom.workers import sent_steps, steps
from tests.taskloom.workers.support import SkippingClock, attempts

SECRET = "correct-horse-battery-staple"
ASYNC_FORMS = {steps.hold: steps.hold_async, steps.doze: steps.doze_async}


class Kind:
    def __init__(self, name, path, cluster):
        self.name = name
        self.clock = SkippingClock()
        self.rt = Runtime(
            path,
            clock=self.clock,
            cluster=cluster,
            resources={"token": SECRET},
            functions={"replaced": self.function(steps.echo)},
            grace=0,
        )

    def function(self, function):
        if self.name != "async":
            return function
        return ASYNC_FORMS.get(function) or steps.Awaited(function)

    def step(self, function, node=Step, **options):
        on = "thread" if self.name == "async" else self.name
        return node(self.function(function), on=on, **options)

    def start(self, function, inputs=None, principal=None, **options):
        task = Task("job", self.step(function, **options))
        return self.rt.start(task, inputs, principal=principal)


@pytest.fixture(scope="module", params=["thread", "async", "process", "cluster"])
def kind(request, tmp_path_factory):
    path = tmp_path_factory.mktemp(request.param) / "runs.db"
    cluster = request.getfixturevalue("dask_client") if request.param == "cluster" else None
    kind = Kind(request.param, path, cluster)
    with kind.rt:
        yield kind
    check_log(path)


def test_a_step_runs_where_it_asks_to(kind):
    pid, thread = kind.start(steps.where).result()
    assert (pid == os.getpid()) == (kind.name in ("thread", "async"))
    assert (thread == "taskloom-loop") == (kind.name == "async")
    assert ("Dask" in thread) == (kind.name == "cluster")


def test_values_arrive_and_return_unchanged(kind):
    value = {1: (b"\xff", {Decimal("1.10")}), "at": datetime(2030, 1, 1, tzinfo=UTC), "": Path("a")}
    assert kind.start(steps.echo, {"value": value}).result() == value


def test_a_value_larger_than_a_pipe_travels_both_ways(kind):
    assert kind.start(steps.echo, {"value": "x" * 300_000}).result() == "x" * 300_000


def test_a_dataclass_is_rebuilt_from_the_annotation(kind):
    run = kind.start(steps.widen, {"photo": {"path": "a.jpg", "width": "40"}})
    assert run.result() == {"path": Path("a.jpg"), "width": 80}


def test_an_async_function_is_awaited(kind):
    assert kind.start(steps.echo_later, {"value": 5}).result() == (5, 1)


def test_current_describes_the_attempt(kind):
    run = kind.start(steps.describe_self, principal=Principal("ada"))
    run_id, attempt, key, principal, aborted = run.result()
    assert (run_id, attempt, principal, aborted) == (run.id, 1, "ada", False)
    assert key.startswith(run.id)


def test_current_sleep_returns_when_its_time_is_up(kind):
    assert kind.start(steps.nap).wait().status == "SUCCEEDED"


def test_batch_items_keep_their_order_and_have_keys_of_their_own(kind):
    task = Task(
        "batch",
        RunTasks(kind.step(steps.echo), items=[0, "", None, 3], into="echoes"),
        RunTasks(kind.step(steps.describe_self), items=[1, 1, 1]),
    )
    outcome = kind.rt.start(task, principal=Principal("ada")).wait()
    assert outcome.variables["echoes"] == [0, "", None, 3]
    assert len({key for _, _, key, _, _ in outcome.value}) == 3


def test_an_error_is_recorded_with_its_type_message_and_traceback(kind):
    run = kind.start(steps.refuse)
    assert run.wait().error == "refuse: Refused: 503 try later"
    (row,) = kind.rt.views.steps(run.id)
    assert 'raise Refused(code=503, reason="try later")' in row.traceback


def test_system_exit_fails_that_step_alone_and_is_not_retried(kind):
    run = kind.start(steps.leave, retry=Retry(3, delay=0))
    assert run.wait().error == "leave: SystemExit: 3"
    assert attempts(kind.rt, run) == []
    assert kind.start(steps.echo, {"value": 1}).result() == 1


def test_a_result_that_cannot_be_stored_fails_at_once_and_names_the_place(kind):
    run = kind.start(steps.return_lock, retry=Retry(3, delay=0))
    assert "the result['lock'] is of type lock" in run.wait().error
    assert attempts(kind.rt, run) == []


def test_a_falsy_validator_fails(kind):
    run = kind.start(steps.echo, {"value": []}, node=Validator)
    assert run.wait().error == "echo: ValidationFailed: 'echo' returned []"


def test_each_failed_attempt_is_in_the_history_under_one_idempotency_key(kind):
    run = kind.start(steps.third_time_lucky, retry=Retry(3, delay=0, on=OSError))
    key = run.result()
    assert [row.error for row in kind.rt.views.attempts(run.id)] == [
        f"ConnectionError: attempt {attempt} of {key}" for attempt in (1, 2)
    ]
    assert kind.rt.views.steps(run.id)[0].attempts == 3


def test_an_error_outside_retry_on_is_not_retried(kind):
    run = kind.start(steps.third_time_lucky, retry=Retry(3, delay=0, on=steps.Refused))
    assert "attempt 1" in run.wait().error


def test_retries_back_off_and_do_not_wait_after_the_last(kind, open_runtime, clock, request):
    cluster = request.getfixturevalue("dask_client") if kind.name == "cluster" else None
    rt, start = open_runtime(cluster=cluster), clock.now()
    run = rt.start(Task("job", kind.step(steps.refuse, retry=Retry(4, delay=10, max_delay=25))))
    assert run.wait().status == "FAILED"
    starts = [(row.started_at - start).total_seconds() for row in rt.views.attempts(run.id)]
    assert starts == [0, 10, 30]
    assert (clock.now() - start).total_seconds() == 55


def test_a_timeout_is_recorded_at_once_and_its_retry_never_overlaps(kind, switchboard):
    run = kind.start(steps.hold, {"port": switchboard.port}, timeout=600, retry=Retry(2, delay=0))
    first = switchboard.answer()
    kind.clock.skip(601)
    (cut,) = kind.rt.views.attempts(run.id)
    assert cut.error.startswith("TimeoutError")
    if kind.name != "process":  # it cannot be killed, so its retry waits for it
        (row,) = kind.rt.views.steps(run.id)
        assert (row.attempts, row.status) == (1, "SCHEDULED")
        assert not first.is_gone()
        first.hang_up()
    second = switchboard.answer()
    assert kind.name != "process" or first.is_gone()
    second.hang_up()
    assert run.result() == 2


def test_abort_ends_the_run_at_once_and_reaches_the_step(kind, switchboard):
    run = kind.start(steps.doze, {"port": switchboard.port})
    caller = switchboard.answer()
    assert run.abort()
    assert run.status == "ABORTED"
    assert caller.outcome_messages() == b"aborted"


def test_a_resource_fills_its_parameter_ahead_of_a_variable_and_is_never_stored(kind):
    task = Task("job", Step(lambda: "decoy", name="token"), kind.step(steps.measure))
    assert kind.rt.start(task).result() == len(SECRET)
    assert SECRET not in repr(list(kind.rt.events()))
    # Read by another process: closing the file in this one would drop SQLite's locks.
    files = map(str, kind.rt.path.parent.iterdir())
    assert subprocess.run(["grep", "-q", SECRET, *files]).returncode == 1


def test_functions_replaces_a_step_by_name(kind):
    assert kind.start(steps.refuse, {"value": "stand-in"}, name="replaced").result() == "stand-in"


def test_log_lines_reach_the_application_with_run_task_step_and_attempt(kind, records):
    run = kind.start(steps.chatter)
    lines = {}
    while len(lines) < 3:
        record = records.get(timeout=PATIENCE)
        if getattr(record, "run", None) == run.id:
            assert (record.task, record.step, record.attempt) == ("job", "chatter", 1)
            lines[record.levelname] = record.getMessage()
    assert lines["DEBUG"].startswith("step started")
    assert lines["INFO"].startswith("step succeeded")
    assert lines["WARNING"].startswith("sent 3 files")
    assert "PosixPath('out')" in lines["WARNING"]
    assert "name='batch'" in lines["WARNING"]


@pytest.mark.parametrize(
    "function", [sent_steps.count_up, sent_steps.count_up_async, sent_steps.count_up_wrapped]
)
def test_a_generator_is_run_to_its_end(kind, function):
    assert kind.start(function, {"stop": "3"}).result() == [0, 1, 2]


def test_a_resource_that_the_step_does_not_take_is_masked_before_the_error_is_cut(kind):
    run = kind.start(sent_steps.leak, {"backwards": SECRET[::-1]})
    assert "***" in run.wait().error
    assert SECRET[:7] not in repr(list(kind.rt.events()))


def test_lines_are_stored_capped_and_masked(kind, open_runtime, clock, request):
    cluster = request.getfixturevalue("dask_client") if kind.name == "cluster" else None
    rt = open_runtime(cluster=cluster, resources={"token": "open sesame"})
    run = rt.start(Task("job", kind.step(steps.log_lines)), {"lines": 2_010})
    assert run.result() == (clock.now(), None)
    rows = rt.views.logs(run.id)
    assert [row.message for row in rows[999:1_002]] == [
        "line 999",
        "10 lines are left out here",
        "line 1010",
    ]
    assert (len(rows), rows[-1].fields) == (2_001, {"rows": [2_009, {"with": "***"}]})


def test_lines_and_progress_show_while_it_runs(kind, switchboard):
    run = kind.start(steps.report_and_hold, {"port": switchboard.port})
    caller, views = switchboard.answer(), kind.rt.views
    eventually(lambda: views.entry(run.id).waiting_on.endswith("is running: 1,500 of 3,000, rows"))
    assert views.steps(run.id)[0].progress == 0.5
    assert [(row.level, row.message) for row in views.logs(run.id)] == [("warning", "halfway")]
    caller.hang_up()
    run.wait()
    assert views.steps(run.id)[0].progress is None
