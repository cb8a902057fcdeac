"""What all commands have in common."""

import subprocess
import sys
from pathlib import Path

import pytest

from taskloom import Sleep, Task
from taskloom.cli import main

WITH_ID = [
    *("show", "items", "replay", "stop", "abort", "pause", "resume", "restart", "events --run"),
    *("trigger", "logs", "variables", "commands", "history --parent"),
]
NEEDING_A_LOG = [
    *("history", "summary", "polling", "totals", "events", "verify", "rebuild", "ui --port=0"),
    *("start t", "signal x go", "backup copy.db", "prune --before=1d"),
    *("health", "drop-subscriber x", "backfill x 2d 1d"),
    *(f"{command} x" for command in WITH_ID),
]


@pytest.mark.parametrize("command", NEEDING_A_LOG)
def test_a_mistyped_log_is_named_and_not_created(refused, tmp_path, command):
    assert "mistyped.db" in refused(*command.split(), "--db=mistyped.db")
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_is_not_a_log_is_named_and_left_as_it_was(refused, write):
    write("task = Task('t', Sleep(0))")
    Path("notes.txt").write_text("notes")
    for command in [*NEEDING_A_LOG, "run jobs.py", "serve jobs.py"]:
        assert "notes.txt is not a taskloom log" in refused(*command.split(), "--db=notes.txt")
    assert Path("notes.txt").read_text() == "notes"


def test_a_mistyped_or_ambiguous_id_is_named(refused, rt):
    first, second = (rt.start(Task("t", Sleep(1))).id for _ in range(2))
    shared = next(letter for letter in first if letter in second)
    for command in WITH_ID:
        assert "'no-such-id'" in refused(*command.split(), "no-such-id")
        assert "several ids" in refused(*command.split(), shared)


def test_a_mistyped_file_task_or_option_value_is_named(refused, rt, write):
    write("task = Task('t', Sleep(0))")
    for command, words in {
        "run typo.py:t": "'typo.py'",
        "serve typo.py": "'typo.py'",
        "check typo.py": "'typo.py'",
        "graph jobs.py:typo": "'typo'",
        "run jobs.py --inputs=typo.json": "'typo.json'",
        "run jobs.py --workers=0": "--workers",
        "run jobs.py --grace=soon": "'soon'",
        "start typo": "'typo'",
        "start \udcff": r"'\udcff'",
        f"check {'long' * 99}.py": "longlong",
        "start t --at=noon": "'noon'",
        "history --task=typo": "'typo'",
        "history --status=fialed": "'fialed'",
        "history --since=9999999w": "'9999999w'",
        "history --before=typo": "'typo'",
        "replay --until=then": "'then'",
        "prune --before=30": "an age such as",
        "serve jobs.py --keep=30": "an age such as",
        "serve jobs.py --metrics=65536": "--metrics",
        "serve jobs.py --metrics-host=127.0.0.1": "give the port",
        "start t --label=customer": "'customer' is not NAME=VALUE",
        "history --label=a=1 --label=a=2": "'a' is given twice",
        "health --patience=long": "'long'",
        "drop-subscriber typo": "'typo'",
        "limits typo": "'typo'",
        "backfill x monday 1d": "'monday'",
        "logs x --level=loud": "'loud'",
        "logs x --follow --before=1.1": "--follow",
        "backup typo/copy.db": "typo",
    }.items():
        assert words in refused(*command.split()), command


def test_the_log_is_taskloom_db_unless_the_environment_or_db_says(cli, monkeypatch, write):
    write("task = Task('t', Sleep(0))")
    cli("run", "jobs.py", "--db=given.db")
    cli("run", "jobs.py")
    monkeypatch.delenv("TASKLOOM_DB")
    cli("run", "jobs.py")
    assert {path.name for path in Path().glob("*.db")} == {"given.db", "runs.db", "taskloom.db"}


@pytest.mark.parametrize("name", main.commands)
def test_every_command_and_option_has_help(cli, name):
    command = main.commands[name]
    assert "..." not in command.get_short_help_str(limit=66)
    assert all(each.help for each in command.params if each.param_type_name == "option")
    assert command.get_short_help_str(limit=66) in " ".join(cli(name, "--help").stdout.split())


def test_reading_into_a_pipe_imports_nothing_slow(rt):
    command = [sys.executable, "-X", "importtime", "-m", "taskloom", "history"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines}
    slow = {"rich", "structlog", "sqlite_utils", "distributed", "starlette"}
    assert "click" in imported and not imported & slow
