"""What steps say of themselves: their lines, their progress and their variables."""

import json

import pytest

from taskloom import Child, Polling, Retry, RunTasks, Step, SubTask, Task, WaitFor, current
from tests.support import PATIENCE, Latch
from tests.taskloom.cli.streams import read_until, terminal
from tests.taskloom.cli.test_text import HOSTILE, OBEYED, SHOWN


def count(lines=5):
    for number in range(lines):
        getattr(current().log, "error" if number % 2 else "debug")(str(number))


def greet(item="all"):
    current().log.info(f"hello {item}")


def messages(result):
    return [line.split("\t")[4] for line in result.stdout.splitlines()]


def test_a_line_has_its_level_place_attempt_fields_and_traceback(cli, cli_json, rt):
    def work():
        try:
            return 1 / (current().attempt - 1)
        except ZeroDivisionError:
            current().log.exception("no good")
            raise
        finally:
            current().log.info("tried", rows=3, file="a b")

    run = rt.start(Task("t", Step(work, retry=Retry(2))))
    run.wait()
    first, *traceback, _, last = cli("logs", run.id).stdout.splitlines()
    assert first.split("\t")[1:] == ["ERROR", run.id, "work", "no good"]
    assert traceback[-1] == "    ZeroDivisionError: division by zero"
    assert last.split("\t")[3:] == ["work (attempt 2)", "tried", 'rows=3 file="a b"']
    assert cli_json("logs", run.id)[-1]["fields"] == {"rows": 3, "file": "a b"}


def test_lines_are_filtered_and_paged_in_both_directions(cli, cli_json, rt):
    run = rt.start(Task("t", count, greet))
    run.wait()
    assert messages(cli("logs", run.id, "--step=greet")) == ["hello all"]
    assert messages(cli("logs", run.id, "--level=INFO")) == ["1", "3", "hello all"]
    last = cli("logs", run.id, "--level=error", "-n1")
    assert messages(last) == ["3"]
    earlier = cli("logs", run.id, "--level=error", "-n1", *last.stderr.split()[3:5])
    assert (messages(earlier), earlier.stderr) == (["1"], "")
    cursor = cli_json("logs", run.id)[1]["cursor"]
    assert messages(cli("logs", run.id, "--after", cursor, "-n2")) == ["2", "3"]
    assert messages(cli("logs", run.id, "--before", cursor)) == ["0"]
    assert messages(cli("logs", run.id, "--follow", "-n2")) == ["4", "hello all"]


def test_the_gap_that_the_cap_leaves_shows_at_any_level(cli, rt):
    run = rt.start(Task("t", count), {"lines": 2_100})
    run.wait()
    lines = messages(cli("logs", run.id, "--level=error"))
    assert len(lines) == 1_001 and lines[500] == "100 lines are left out here"


def test_users_text_stays_text_and_forges_no_line(cli, rt):
    run = rt.start(
        Task("t", Step(lambda: current().log.info(HOSTILE, **{HOSTILE: HOSTILE}), name="s"))
    )
    run.wait()
    (line,) = cli("logs", run.id).stdout.splitlines()
    assert line.count(SHOWN) == 3 and line.count("\t") == 5
    assert not any(code in line for code in OBEYED)


def test_follow_waits_for_a_stored_run_and_ends_with_it(cli, launch, open_runtime):
    task = Task("t", greet, WaitFor("go"), count)
    open_runtime(task).close()
    cli("start", "t", "--key=k")
    process = launch("logs", "k", "--follow", "--json")
    read_until(process.stderr, "No runtime is up")
    open_runtime(task)
    read_until(process.stdout, "hello all")
    cli("signal", "k", "go")
    assert [json.loads(line)["message"] for line in process.stdout] == list("01234")
    assert process.wait(PATIENCE) == 0


@pytest.mark.parametrize(
    ("node", "line"),
    [
        (RunTasks(greet, items=["a", "b"]), "hello b"),
        (SubTask(greet, times=2, delay=60), "hello all"),
        (Polling(Child(Task("child", greet)), every=60), "hello all"),
    ],
    ids=["item", "pass", "round"],
)
def test_follow_ends_with_a_part_though_its_run_goes_on(cli, clock, rt, node, line):
    run = rt.start(Task("t", node, *[] if isinstance(node, Polling) else [WaitFor("go")]))
    clock.advance(1)
    part = f"{rt.views.steps(run.id)[0].actor_id}.1"
    assert messages(cli("logs", part, "--follow")) == [line]
    assert run.status.is_open


REPORTING = """
    import os

    def load():
        current().progress(3, 12, "orders.csv")
        os.read(0, 1)

    task = Task("t", {})
"""


@pytest.mark.parametrize(
    "node", ["Child(Task('child', load))", "SubTask(load, times=1)", "RunTasks(load, items=[1])"]
)
def test_run_shows_a_steps_progress_as_a_bar_and_show_has_it_too(cli, launch, write, node):
    write(REPORTING.format(node))
    with terminal() as (screen, environment):
        process = launch("run", "jobs.py:t", "--key=k", stderr=screen.device, env=environment)
        shown = screen.read(until="3 of 12, orders.csv")
        drawn = cli("show", "k").stdout
        process.stdin.close()
        screen.read()
    assert "load \x1b" in shown and "3 of 12, orders.csv" in shown
    assert "  25%" in drawn and "is running: 3 of 12, orders.csv" in drawn


def test_without_a_terminal_run_says_a_steps_progress_in_a_line(launch, write):
    write(REPORTING.format("load"))
    assert "'load'" in read_until(launch("run", "jobs.py:t").stderr, "3 of 12, orders.csv")


def test_variables_of_an_open_run(cli, cli_json, rt):
    latch = Latch()
    run = rt.start(Task("t", Step(lambda: "packed", name="state"), latch.hold), {"box": 17})
    latch.wait_until_held()
    assert cli_json("variables", run.id) == {"box": 17, "state": "packed"}
    assert cli("variables", run.id).stdout == 'VARIABLE\tVALUE\nbox\t17\nstate\t"packed"\n'
    latch.release()
