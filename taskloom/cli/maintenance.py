"""The commands that look after a log."""

import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import click

from taskloom import backups, maintenance
from taskloom.cli import options
from taskloom.cli.exits import FAILED, Refusal
from taskloom.cli.lookup import last_seq
from taskloom.cli.output import STORED, print_json, print_json_array, print_lines, say, working
from taskloom.cli.text import printable
from taskloom.client import Client
from taskloom.events.instants import local_time
from taskloom.events.storage import files
from taskloom.events.storage.versions import is_older
from taskloom.health import Health
from taskloom.process.ownership import is_owned

_OLDER = "The events are sound. They are in an older format, so a runtime will build new views."


@click.command()
@click.option(
    "--patience",
    type=options.duration,
    default="60s",
    help="How long a timer, command or notice may wait.",
)
@options.as_json
@options.db
def health(patience: timedelta, as_json: bool, db: Path) -> None:
    """Say whether work is moving, and exit with 1 if it is not."""
    found = Client(db).health(patience)
    if as_json:
        print_json(found)
    else:
        print_lines("\n".join(map(printable, _report(found))))
    sys.exit(0 if found.ok else FAILED)


@click.command()
@options.as_json
@options.db
def verify(as_json: bool, db: Path) -> None:
    """Compare the stored views with a replay of the log."""
    with working("Verifying", last_seq(db)) as progress:
        problems = maintenance.verify(db, progress=progress)
    if as_json:
        print_json_array(problems)
    else:
        with files.reading(files.locate(db)) as connection:
            sound = _OLDER if is_older(connection) else "The views match the log."
        print_lines("\n".join(problems) or sound)
    sys.exit(FAILED if problems else 0)


@click.command()
@options.db
def rebuild(db: Path) -> None:
    """Replace the stored views with a replay of the log.

    No runtime may be up meanwhile.
    """
    if is_owned(files.locate(db)):
        raise Refusal(f"a runtime has {db} open; close it, then rebuild")
    with working("Rebuilding", last_seq(db)) as progress:
        problems = maintenance.rebuild(db, progress=progress)
    for problem in problems:
        say(f"Left out: {problem}")
    say("The views are rebuilt.")
    sys.exit(FAILED if problems else 0)


@click.command()
@click.argument("target", type=click.Path(path_type=Path), metavar="COPY")
@options.db
def backup(target: Path, db: Path) -> None:
    """Copy the log, even while a runtime is up."""
    with working("Copying"):
        backups.backup(db, target)
    say(f"Copied {db} to {target}.")


@click.command()
@click.option(
    "--before",
    type=options.past_time,
    metavar="TIME",
    required=True,
    help="A time, or an age such as 30d.",
)
@options.db
def prune(before: datetime, db: Path) -> None:
    """Drop the runs and rounds that ended before a time.

    The totals stay.
    """
    client = Client(db)
    with working("Pruning"):
        dropped = client.prune(before)
    if dropped or is_owned(client.path):
        say(f"Runs and rounds dropped: {dropped:,}, which ended before {local_time(before)}.")
    else:
        say(STORED)


def _report(found: Health) -> Iterator[str]:
    yield "ok" if found.ok else f"not ok: {'; '.join(found.problems)}"
    yield f"runtime up: {'yes' if found.runtime_up else 'no'}"
    yield f"log writable: {'yes' if found.writable else 'no'}"
    yield f"oldest due timer: {found.timer_lag:,.1f} s"
    yield f"oldest waiting command: {found.command_lag:,.1f} s"
    yield f"blocked runs: {len(found.blocked):,}"
    yield f"failing pollers: {len(found.failing_pollers):,}"
    for each in found.subscribers:
        yield f"subscriber {each.name!r}: {each.unheard:,} unheard, {each.lag:,.1f} s behind"
