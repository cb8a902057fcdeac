"""Trouble is heard, whether or not the application has set logging up."""

import io
import logging
import subprocess
import sys
from contextlib import redirect_stderr, suppress

import pytest
import structlog
from structlog.testing import LogCapture

from taskloom import LogError, Runtime, RuntimeClosed, Step, Task, WaitFor
from taskloom.actors.system.engine import Engine
from tests.faults.processes import ROOT, eventually
from tests.faults.test_full_disk import full_disk, quick

old = Task("old", WaitFor("go"), Step(int, name="retired"))
new = Task("old", WaitFor("go"))


@pytest.fixture
def errors(monkeypatch):
    """Calling it undoes pytest's logging, and gives a reader of standard error's lines."""
    stream = io.StringIO()

    def lines():
        return stream.getvalue().splitlines()

    def listen():
        monkeypatch.setattr("sys.stderr", stream)
        monkeypatch.setattr(logging.getLogger("taskloom"), "propagate", False)
        monkeypatch.setattr(logging.getLogger("taskloom"), "handlers", [])
        return lines

    return listen


def block(open_runtime, count=1):
    with open_runtime(old) as rt:
        ids = [rt.start(old).id for _ in range(count)]
    rt = open_runtime(new)
    for id in ids:
        rt.signal(id, "go")
    return rt, ids


def test_a_blocked_run_is_one_line_and_one_more_at_each_opening(open_runtime, errors):
    lines = errors()
    rt, [id] = block(open_runtime)
    [line] = eventually(lines)
    assert f"BLOCKED run={id!r}" in line and "missing code: function 'retired'" in line
    rt.close()
    open_runtime(new).close()
    assert lines() == [line, line]


def test_a_run_whose_code_comes_just_after_the_opening_is_not_reported(open_runtime, errors):
    rt, [id] = block(open_runtime)
    rt.close()
    lines = errors()
    with open_runtime() as rt:
        rt.start(old)
        assert rt.get(id).result() == 0
    assert lines() == []


def test_of_many_blocked_runs_the_first_are_named_and_the_rest_counted(open_runtime, errors):
    block(open_runtime, count=13)[0].close()
    lines = errors()
    open_runtime(new).close()
    assert lines()[10:] == ["taskloom: more runs are BLOCKED count=3"]


def test_a_dead_runtime_is_one_line(rt, errors, monkeypatch):
    lines = errors()
    monkeypatch.setattr(Engine, "turn", lambda *_: 1 / 0)
    with pytest.raises(RuntimeClosed):
        rt.start(quick)
    rt.close()
    [line] = lines()
    assert "has died" in line and "ZeroDivisionError" in line


def refuse_three_starts(db):
    with Runtime(db, [quick]) as rt, redirect_stderr(io.StringIO()) as stream:
        with full_disk():
            for _ in range(3):
                with suppress(LogError):
                    rt.start(quick)
        [line] = stream.getvalue().splitlines()
        assert "cannot be written" in line and db in line


def test_a_full_disk_is_one_line(launch):
    launch(refuse_three_starts).finish()


FAIL_ONCE = """
import logging, sys, taskloom
logging.basicConfig(format="%(step)s: %(message)s", stream=sys.stdout)
with taskloom.Runtime(sys.argv[1]) as rt:
    rt.start(taskloom.Task("job", taskloom.Step(lambda: 1 / 0, name="divide"))).wait()
assert "structlog" not in sys.modules
"""


def test_a_failure_is_logged_without_waiting_for_structlog_to_load(db):
    said = subprocess.check_output([sys.executable, "-c", FAIL_ONCE, db], cwd=ROOT, text=True)
    assert said.startswith("divide: step failed run=") and "ZeroDivisionError" in said


def test_the_runtimes_own_errors_go_to_structlog(open_runtime, errors):
    lines, capture = errors(), LogCapture()
    structlog.configure(processors=[capture])
    try:
        rt, _ = block(open_runtime)
        rt.subscribe(lambda notice: 1 / 0)
        rt.start(quick).result()
        rt.close()
    finally:
        structlog.reset_defaults()
    heard = {entry["event"] for entry in capture.entries if entry["log_level"] == "error"}
    assert (heard, lines()) == ({"a run is BLOCKED", "a subscriber raised"}, [])
