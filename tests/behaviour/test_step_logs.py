"""What steps log, and what they say of their progress."""

import logging
from datetime import timedelta

import pytest
import structlog

from taskloom import BadValue, Child, NotFound, Retry, RunTasks, Step, SubTask, Task, current
from tests.behaviour.script import actor_of, poller, rounds
from tests.conftest import START
from tests.faults.processes import eventually
from tests.support import Latch


def say(item="hello"):
    current().log.info(item)


def messages(rt, id, **paging):
    return [row.message for row in rt.views.logs(id, **paging)]


def test_each_attempts_lines_are_there_at_its_end(rt):
    def shaky():
        log = current().log.bind(order=7)
        log.debug("tried %d times", current().attempt, at={"a": (1, b"x", float("inf"))})
        try:
            raise ValueError("no")
        except ValueError:
            log.exception("gave up", step="mine")
            raise

    run = rt.start(Task("job", Step(shaky, retry=Retry(2, delay=5))))
    run.wait()
    first, failure, second, _ = rt.views.logs(run.id)
    assert (first.at, first.level, first.step, first.attempt) == (START, "debug", "shaky", 1)
    assert first.fields == {"order": 7, "at": {"a": [1, "b'x'", "inf"]}}
    assert (second.at - START).seconds == 5 and second.message == "tried 2 times"
    assert (failure.level, failure.message) == ("error", "gave up")
    assert "ValueError: no" in failure.fields["exception"] and failure.fields["step"] == "mine"


def test_lines_are_found_under_all_that_their_step_is_inside(rt, clock):
    batch = RunTasks(SubTask(say, times=2), ["a", "b"], 1, name="batch")
    run = rt.start(poller(batch))
    clock.advance(60)
    first = rounds(rt)[0].id
    child = actor_of(rt, first, "batch")
    batch_id = actor_of(rt, child, "batch")
    (loop,) = rt.views.steps(f"{batch_id}.1")[:1]
    assert messages(rt, run.id) == list("aabbaabb")
    assert messages(rt, first) == messages(rt, child) == messages(rt, batch_id) == list("aabb")
    assert (messages(rt, f"{batch_id}.0"), messages(rt, f"{loop.actor_id}.2")) == (["a"] * 2, ["b"])
    for unknown in ("nothing", f"{batch_id}.9"):
        with pytest.raises(NotFound):
            rt.views.logs(unknown)


@pytest.mark.parametrize("count", [2_000, 2_001, 2_350])
def test_the_cap_keeps_the_first_and_last_lines_and_counts_the_rest(rt, count):
    def chatty():
        for number in range(count):
            say(str(number))
            if number in (1_049, 1_500):  # so that they are stored in several lots
                eventually(
                    lambda n=number: (
                        messages(rt, current().run_id, newest_first=True, limit=1) == [str(n)]
                    )
                )

    run = rt.start(Task("job", chatty))
    run.result()
    rows = rt.views.logs(run.id)
    gap = [{"omitted": count - 2_000}] * (count > 2_000)
    assert [row.fields or int(row.message) for row in rows] == [
        *range(1_000),
        *gap,
        *range(count - 1_000, count),
    ]
    for position in (0, 999, 1_000, 1_001):
        cursor = rows[position].cursor
        assert rt.views.logs(run.id, after=cursor, limit=3) == rows[position + 1 : position + 4]
        assert rt.views.logs(run.id, after=cursor, newest_first=True) == rows[:position][::-1]
    with rt._connect() as connection:
        assert connection.execute("SELECT count(*) FROM logs").fetchone() == (2_000,)


def test_a_line_is_bounded_and_never_fails_its_step(rt):
    class Broken:
        def __repr__(self):
            raise RuntimeError

    circle = []
    circle.append(circle)
    fields = {f"f{n}": "x" * 10**5 for n in range(500)}
    step = Step(
        lambda: current().log.debug("\ud800" * 10**6, a=Broken(), b=circle, c=10**9999, **fields),
        name="s",
    )
    run = rt.start(Task("job", step))
    run.result()
    (row,) = rt.views.logs(run.id)
    assert len(repr(row)) < 50_000 and row.fields["a"] == "<Broken>"


def test_resources_are_masked_also_in_progress(open_runtime):
    vault, latch = {"token": "first-secret"}, Latch()

    def leak(vault):
        vault["token"] = "second-secret"
        current().log.info("first-secret", vault=vault, **{"second-secret": [b"second-secret"]})
        current().progress(1, note="with second-secret")
        latch.hold()

    rt = open_runtime(resources={"vault": vault}, clock=None)
    run = rt.start(Task("job", leak))
    (row,) = eventually(lambda: rt.views.logs(run.id))
    assert (row.message, row.fields) == ("***", {"vault": {"token": "***"}, "***": ["b'***'"]})
    eventually(lambda: rt.views.entry(run.id).waiting_on == "step 'leak' is running: 1, with ***")
    latch.release()


def test_lines_cost_no_sync_and_no_event(open_runtime):
    rt, latch, statements = open_runtime(clock=None), Latch(), []
    connection = rt._owner.dispatcher._engine.host.store.log.connection

    def step():
        connection.set_trace_callback(statements.append)
        say()
        latch.hold()

    run = rt.start(Task("job", step))
    eventually(lambda: "PRAGMA synchronous = 2" in statements)
    kinds = [
        each.split(" (")[0]
        for each in statements
        if each.startswith(("PRAGMA synchronous =", "COMMIT"))
    ]
    assert kinds == ["PRAGMA synchronous = 1", "COMMIT", "PRAGMA synchronous = 2"]
    assert (messages(rt, run.id), list(rt.events())[-1].type) == (["hello"], "step_started")
    latch.release()


def test_lines_of_a_step_that_closing_gives_up_are_kept(open_runtime):
    rt, latch = open_runtime(clock=None, grace=0), Latch()
    run = rt.start(Task("job", Step(lambda: (say(), latch.hold()), name="held")))
    latch.wait_until_held()
    rt.close()
    latch.release()
    assert messages(rt, run.id) == ["hello"]


def test_lines_are_pruned_with_their_round_or_run(rt, clock):
    run = rt.start(poller(say))
    rt.start(Task("job", Child(Task("inner", say))))
    clock.advance(60)
    rt.prune(timedelta(seconds=30))
    assert len(messages(rt, run.id)) == 1
    run.stop()
    clock.advance(1)
    rt.prune(timedelta(0))
    with rt._connect() as connection:
        for table in ("log_chunks", "log_scopes"):
            assert connection.execute(f"SELECT * FROM {table}").fetchall() == []


def test_the_applications_logging_still_hears_them(rt, caplog):
    caplog.set_level(logging.INFO, "taskloom")
    rt.start(Task("job", say)).result()
    assert [each.step for each in caplog.records if each.message.startswith("hello")] == ["say"]
    with structlog.testing.capture_logs() as captured:
        rt.start("job").result()
    structlog.reset_defaults()
    assert [each["step"] for each in captured if each["event"] == "hello"] == ["say"]


@pytest.mark.parametrize("arguments", [("3",), (-1,), (1, float("nan")), (None,)], ids=str)
def test_progress_takes_numbers(rt, arguments):
    run = rt.start(Task("job", Step(lambda: current().progress(*arguments), name="step")))
    assert BadValue.__name__ in run.wait().error


def test_a_message_that_cannot_be_filled_in_is_kept_as_it_was_given(rt):
    run = rt.start(Task("job", Step(lambda: current().log.debug("%d rows", "no"), name="step")))
    assert (run.result(), messages(rt, run.id)) == (None, ["'%d rows' 'no'"])


def test_a_step_that_ends_just_before_the_last_turn_keeps_its_lines(open_runtime):
    rt = open_runtime()
    rt._setup.router.flush_journals()
    (run := rt.start(Task("job", say))).result()
    assert messages(rt, run.id) == ["hello"]
