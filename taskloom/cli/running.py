"""The command that runs a task to its end."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import click

from taskloom.actors.system.commands import RestartRun, StartRun
from taskloom.actors.system.loading import creation_of
from taskloom.cli import inputs, options
from taskloom.cli.exits import FAILED, Interrupted, interruptible
from taskloom.cli.output import (
    print_json,
    print_lines,
    prints_aside,
    say,
    say_closing,
    set_up_logging,
)
from taskloom.cli.scripts import Script, load_task
from taskloom.cli.starting import Terms, starting
from taskloom.cli.text import shortened, to_text
from taskloom.cli.watching import watch
from taskloom.client import Client
from taskloom.definition.compiler import compile_task
from taskloom.definition.nodes.base import Task
from taskloom.endpoint import Endpoint
from taskloom.events import values
from taskloom.events.errors import AlreadyRunning, LogError, NotFound
from taskloom.events.events import RunCreated
from taskloom.events.storage import files
from taskloom.events.storage.log import Log
from taskloom.events.types import Status, fingerprint
from taskloom.process.inbox import Inbox
from taskloom.projections.lookups import Lookups
from taskloom.projections.projector import reading_views
from taskloom.run import Outcome, Run
from taskloom.runtime import Runtime
from taskloom.workers.admission import admit_start

_LONGEST_VALUE_IN_TERMINAL = 2_000


@click.command()
@click.argument("target", metavar="FILE.py:TASK")
@starting
@click.option("--new", is_flag=True, help="Start a new run even if an interrupted one is there.")
@options.hosting
@options.as_json
@options.db
def run(
    target: str,
    given: dict[str, object],
    terms: Terms,
    new: bool,
    log_level: str,
    as_json: bool,
    db: Path,
    **hosting: Any,
) -> None:
    """Run a task to its end, and print its value.

    An interrupted run of the same task and inputs is picked up where it was. If a runtime owns
    the log already, that one does the work.
    """
    with interruptible(), prints_aside() if as_json else nullcontext():
        script, task = load_task(target)
        given = inputs.for_script(given, script, task.name)
        set_up_logging(log_level)
        # Before the runtime opens, since it could then end that run before we had looked.
        earlier = None if new or terms["key"] else _interrupted(db, task, given, terms)
        handle: Run | None = None
        while True:  # if the other runtime closes first, this process takes its place
            with _reach(script, db, **hosting) as endpoint:
                if handle:
                    handle = endpoint.get(handle.id)
                elif earlier:
                    say(f"Picking up run {earlier} of {task.name!r}; --new would start another.")
                    handle = endpoint.get(earlier)
                else:
                    handle = endpoint.start(task.name, given, **terms)
                    say(f"Run {handle.id} of {task.name!r}.")
                if outcome := watch(handle, endpoint):
                    break
    _report(handle.id, outcome, as_json)


def _interrupted(db: Path, task: Task, given: dict[str, object], terms: Terms) -> str | None:
    """The oldest open run that was started with the same. For pollers, `start` sees to that."""
    encoded = {name: values.encode(value) for name, value in given.items()}
    wanted: set[str | None] = {fingerprint(encoded, terms["principal"])}
    if task.takes is not None:
        asked = StartRun("", task.name, encoded, None, terms["principal"], None, terms["mode"])
        wanted.add(admit_start(asked, compile_task(task)).meaning)
    # There may be no log yet. If there is a bad one, opening the runtime says so.
    with suppress(LogError), reading_views(path := files.locate(db)) as connection:
        for run_id, start in _unfinished(path, connection, task.name):
            prints = fingerprint(start.inputs, start.principal), start.meaning
            if start.mode == terms["mode"] and not wanted.isdisjoint(prints):
                return run_id
    return None


def _unfinished(
    path: Path, connection: sqlite3.Connection, task: str
) -> Iterator[tuple[str, RunCreated | StartRun]]:
    """The task's runs that have begun, then those that stored commands will begin."""
    log, lookups, inbox = Log(connection), Lookups(connection), Inbox(path)
    for run in map(lookups.run, lookups.open_runs(task)):
        if not run.fingerprint and (run.status != Status.SCHEDULED or run.held):
            yield run.id, creation_of(log, run.id)
    for name in inbox.names():
        with suppress(OSError, ValueError, NotFound):  # the runtime deals with such a file
            _, run_id, command = inbox.read(name)
            start = creation_of(log, command.old_id) if isinstance(command, RestartRun) else command
            if isinstance(start, RunCreated | StartRun) and start.task == task and not start.due:
                yield run_id, start


@contextmanager
def _reach(script: Script, db: Path, **hosting: Any) -> Iterator[Endpoint]:
    """A runtime of our own, or else a client of the one that is there."""
    endpoint: Endpoint
    try:
        endpoint = script.open_runtime(db, **hosting)
    except AlreadyRunning:
        say(f"Another runtime owns {db}, so it does the work, with the code that it has loaded.")
        endpoint = Client(db)
    with endpoint:
        try:
            yield endpoint
        except Interrupted:
            if isinstance(endpoint, Runtime):
                say_closing(hosting["grace"])
            say("Nothing is aborted: the same command picks the run up again.")
            raise


def _report(run_id: str, outcome: Outcome, as_json: bool) -> None:
    if as_json:
        names = ("status", "value", "error", "traceback")
        print_json({"id": run_id} | {name: getattr(outcome, name) for name in names})
    elif outcome.value is not None and not outcome.error:
        text = outcome.value if isinstance(outcome.value, str) else to_text(outcome.value)
        print_lines(shortened(text, _LONGEST_VALUE_IN_TERMINAL) if sys.stdout.isatty() else text)
    if outcome.traceback:
        say(outcome.traceback.rstrip())
    say(f"Run {run_id} {outcome.status}" + (f": {outcome.error}" if outcome.error else "."))
    if outcome.error:
        sys.exit(FAILED)
