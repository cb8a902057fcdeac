"""Users' text stays text, and users' values make valid JSON."""

import json
import math
from collections import deque
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from uuid import UUID

import click
import pytest

from taskloom import Child, Polling, RunTasks, Step, Task
from taskloom.cli.text import duration, printable, to_text
from tests.taskloom.cli.streams import terminal

HOSTILE = "[red]a[/b]:smile:\x1b]0;title\x07\x9b2J\r\n\t\u202e"
OBEYED = ("\x1b]0", "\x07", "\x9b", "\u202e")
SHOWN = "[red]a[/b]:smile:"


def fail(item):
    raise ValueError(item)


@pytest.fixture
def hostile_run(clock, rt):
    task = Task(HOSTILE, RunTasks(Step(fail, name=HOSTILE, into="result"), items=[HOSTILE]))
    rt.start(Task(f"{HOSTILE} poller", Polling(Child(task), every=60)))
    run = rt.start(task, key=HOSTILE, labels={HOSTILE: HOSTILE})
    run.wait()
    return run


def test_markup_and_escape_codes_are_shown_by_every_reading_command(cli, hostile_run, rt):
    batch = rt.views.steps(hostile_run.id)[0].actor_id
    lists = [[name] for name in ("history", "summary", "polling", "totals", "events", "replay")]
    for command in [*lists, ["items", batch], ["show", hostile_run.id, "--tracebacks"]]:
        for form in ([], ["--json"]):
            output = cli(*command, *form).stdout_bytes.decode()
            assert SHOWN in output, command
            assert not any(code in output for code in (*OBEYED, "\x1b", "\r")), command


@pytest.mark.parametrize("command", ["history", "show"])
def test_in_a_terminal_statuses_are_coloured_and_users_text_is_not(hostile_run, launch, command):
    arguments = [hostile_run.id] if command == "show" else []
    with terminal() as (screen, environment):
        launch(command, *arguments, stdout=screen.device, env=environment)
        shown = screen.read()
    assert "\x1b[1;31mFAILED" in shown and SHOWN + r"\x1b]0;title\x07" in shown
    assert not any(code in shown for code in OBEYED)


def test_a_narrow_terminal_keeps_ids_keys_and_what_a_reason_says(launch, rt):
    inner = Task("reconcile the ledger " * 4, RunTasks(fail, items=["the bank has closed"]))
    run = rt.start(Task("month end " * 9, Child(inner)), key="box-17", labels={"team": "money"})
    run.wait()
    with terminal() as (screen, environment):
        launch("history", stdout=screen.device, env=environment | {"COLUMNS": "80"})
        _, row, reason, *_ = click.unstyle(screen.read()).splitlines()
    assert row.startswith(f"{run.id}  month end") and "FAILED" in row and "box-17" in row
    assert "ValueError: the bank has closed" in reason and max(len(row), len(reason)) <= 80


@pytest.mark.parametrize(
    ("command", "exits"), [("run", 1), ("check", 0), ("graph", 0), ("run --input=y=1", 2)]
)
def test_escape_codes_in_a_files_names_and_errors_are_shown(cli, write, command, exits):
    write(f"def fail(): raise ValueError({HOSTILE!r})\ntask = Task({HOSTILE!r}, fail)")
    output = cli(*command.split(), "jobs.py", exits=exits).output
    assert "x1b" in output
    assert not any(code in output for code in (*OBEYED, "\x1b", "\r"))


def test_ordinary_text_of_any_language_is_left_alone():
    text = "Zoë\xa0Müller 👩\u200d🔧 日本語\u3000 C:\\new"
    assert printable(text) == text


def test_readable_json_is_still_json():
    assert json.loads(to_text([HOSTILE, "é\udcff"])) == [HOSTILE, "é\udcff"]


def test_text_that_the_outputs_encoding_lacks_is_spelled_out(launch, monkeypatch, rt):
    rt.start(Task("日本", fail), {"item": 1}).wait()
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    assert r"\u65e5\u672c" in launch("totals").stdout.read()


def test_json_is_valid_for_every_supported_value(cli_json, rt):
    forms = [
        ((1, 2), [1, 2]),
        ({2, 1}, [1, 2]),
        (b"\xff", "/w=="),
        ([math.nan, -math.inf], ["nan", "-inf"]),
        (2**20_000, hex(2**20_000)),
        ({(1, 2): 1, None: 2, date(2030, 1, 1): 3}, {"[1, 2]": 1, "null": 2, "2030-01-01": 3}),
        ({1: "a", "1": "b"}, [[1, "a"], ["1", "b"]]),
        (datetime(2030, 1, 1, tzinfo=UTC), "2030-01-01T00:00:00Z"),
        (timedelta(seconds=90), "PT90S"),
        (time(12, 30), "12:30:00"),
        (deque([Fraction(1, 3), 2j]), ["1/3", "2j"]),
        (range(3), "range(0, 3)"),
        (Decimal("1.10"), "1.10"),
        (UUID(int=0), "00000000-0000-0000-0000-000000000000"),
        (Path("a/\udcff"), "a/\udcff"),
    ]
    given, wanted = map(list, zip(*forms, strict=True))
    run = rt.start(Task("t", RunTasks(lambda item: item, items=given, name="same")))
    run.wait()
    rows = cli_json("items", rt.views.steps(run.id)[0].actor_id)
    assert [row["value"] for row in rows] == wanted
    assert wanted in [event["data"].get("items") for event in cli_json("events")]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.012, "12ms"), (1.26, "1.3s"), (61, "1m01s"), (3725, "1h02m"), (90_000, "1d01h")],
)
def test_a_duration_is_written_in_the_units_that_suit_it(seconds, text):
    start = datetime(2030, 1, 1, tzinfo=UTC)
    assert duration(start, start + timedelta(seconds=seconds)) == text
