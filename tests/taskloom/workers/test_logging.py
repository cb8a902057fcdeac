import logging
from functools import partial

import pytest
import structlog
from structlog.testing import LogCapture

from taskloom import Retry, Step, Task, current, logs
from taskloom.clock import Clock
from taskloom.context import Identity, StepContext
from tests.support import PATIENCE
from tests.taskloom.workers import steps


@pytest.fixture
def entries():
    capture = LogCapture()
    structlog.configure(processors=[structlog.contextvars.merge_contextvars, capture])
    yield capture.entries
    structlog.reset_defaults()


def test_nothing_is_printed_unless_the_application_sets_logging_up(launch):
    script = launch("""
        from taskloom import Runtime, Step, Task
        from tests.taskloom.workers.steps import chatter, refuse

        if __name__ == "__main__":
            with Runtime("runs.db") as rt:
                far = Step(chatter, on="process", name="far")
                print(rt.start(Task("job", chatter, far, refuse)).wait().error)
    """)
    assert script.communicate(timeout=PATIENCE) == ("refuse: Refused: 503 try later\n", "")


def test_each_failed_attempt_is_a_warning(rt, caplog):
    run = rt.start(Task("job", Step(steps.refuse, retry=Retry(2))))
    run.wait()
    assert caplog.messages == [
        f"step failed run={run.id!r} task='job' step='refuse' attempt={attempt} "
        "error='Refused: 503 try later'"
        for attempt in (1, 2)
    ]


def test_with_structlog_set_up_every_line_carries_the_step_even_the_applications_own(rt, entries):
    def work():
        current().log.info("through current")
        structlog.get_logger().info("through its own logger")

    run = rt.start(Task("job", work))
    run.result()
    labels = {"run": run.id, "task": "job", "step": "work", "attempt": 1}
    assert [entry["event"] for entry in entries if labels.items() <= entry.items()] == [
        "step started",
        "through current",
        "through its own logger",
        "step succeeded",
    ]


def test_a_handler_that_raises_does_not_cost_a_step_its_result(rt, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG, "taskloom")
    monkeypatch.setattr(caplog.handler, "emit", lambda record: 1 / 0)
    assert rt.start(Task("job", steps.echo), {"value": 1}).result() == 1


def test_a_relayed_line_keeps_its_traceback_and_any_field_name(caplog):
    try:
        steps.refuse()
    except steps.Refused:
        relay = partial(logs.write_relayed, labels={})
        context = StepContext(Identity("r", "t", "s", 1, "k", None), Clock(), relay, is_remote=True)
        context.log.exception("no luck", level=2**70, labels=[1])
    (record,) = caplog.records
    assert (record.levelname, record.labels) == ("ERROR", [1])
    assert "Refused: 503 try later" in record.exception
