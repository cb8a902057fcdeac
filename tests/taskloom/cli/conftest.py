import json
import logging
import subprocess
import sys
from contextlib import ExitStack
from textwrap import dedent

import pytest
from click.testing import CliRunner

from taskloom.cli import main


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, db, monkeypatch):
    """The command line imports files and sets logging up, which a later test must not see."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TASKLOOM_DB", str(db))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(logging.root, "handlers", list(logging.root.handlers))
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if str(tmp_path) in (getattr(sys.modules[name], "__file__", None) or ""):
            del sys.modules[name]


@pytest.fixture
def cli():
    """Runs a command in this process, and checks its exit code."""

    def cli(*arguments, exits=0, **options):
        arguments = list(map(str, arguments))
        result = CliRunner().invoke(main, arguments, catch_exceptions=False, color=True, **options)
        assert result.exit_code == exits, result.output
        return result

    return cli


@pytest.fixture
def cli_json(cli):
    def not_json(constant):
        raise AssertionError(f"{constant} is not JSON")

    def cli_json(*arguments, **options):
        return json.loads(cli(*arguments, "--json", **options).stdout, parse_constant=not_json)

    return cli_json


@pytest.fixture
def refused(cli):
    """Gives the one line with which a command is refused."""

    def refused(*arguments):
        result = cli(*arguments, exits=2)
        assert result.stdout == ""
        (line,) = result.stderr.splitlines()
        return line

    return refused


@pytest.fixture
def write(tmp_path):
    """Writes a user's file, with taskloom's names imported."""

    def write(source, name="jobs.py"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("from taskloom import *\n" + dedent(source), encoding="utf-8")

    return write


@pytest.fixture
def launch():
    """Starts a command as a process, which is killed after the test if it is still there."""
    with ExitStack() as launched:

        def launch(*arguments, **options):
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            command = [sys.executable, "-m", "taskloom", *map(str, arguments)]
            process = launched.enter_context(
                subprocess.Popen(command, text=True, **pipes | options)
            )
            launched.callback(process.kill)
            return process

        yield launch
