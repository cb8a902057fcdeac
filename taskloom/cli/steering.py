"""The commands that ask something of the runtime. With none up, they are stored for the next."""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import click

from taskloom.cli import inputs, options
from taskloom.cli.exits import FAILED, Refusal
from taskloom.cli.lookup import entry_of, whole_id
from taskloom.cli.output import STORED, prints_aside, say
from taskloom.cli.scripts import load_task, split_target
from taskloom.cli.starting import Terms, starting
from taskloom.client import Client
from taskloom.definition.typed import json_or_text, reading
from taskloom.events.types import Kind, Status, check_name
from taskloom.process.ownership import is_owned
from taskloom.run import Run


@click.command()
@click.argument("target", metavar="[FILE.py:]TASK")
@starting
@click.option("--delay", type=options.duration, help="Start after this long, such as 90s or 12h.")
@click.option("--at", type=options.time, help="Start at this time, such as '2030-01-31 09:00'.")
@options.db
def start(
    target: str,
    given: dict[str, object],
    terms: Terms,
    delay: timedelta | None,
    at: datetime | None,
    db: Path,
) -> None:
    """Start a registered task, and print the run's id.

    It does not wait. With FILE.py, the inputs are checked against the functions' annotations.
    """
    client = Client(db)
    if split_target(target):
        with prints_aside():
            script, task = load_task(target)
        name, given = task.name, inputs.for_script(given, script, task.name)
    else:
        name = check_name(target, "the task")
        given = inputs.for_stored(given, client.path, name)
    _print_id(client, client.start(name, given, delay=delay, at=at, **terms))


@click.command()
@click.argument("id", metavar="RUN")
@click.option("--from-start", is_flag=True, help="Take the newest plan, and redo everything.")
@click.option(
    "--from-node", metavar="NAME", help="Take the newest plan, and redo this node and what follows."
)
@options.db
def restart(id: str, from_start: bool, from_node: str | None, db: Path) -> None:
    """Redo what an ended run left undone, as a new run."""
    client = Client(db)
    _print_id(client, client.restart(whole_id(client, id), from_start, from_node=from_node))


@click.command()
@click.argument("id", metavar="RUN")
@options.db
def stop(id: str, db: Path) -> None:
    """Stop a polling task after its current round."""
    client = Client(db)
    id = whole_id(client, id)
    entry = entry_of(client, id)
    run = client.get(entry.run_id if entry and entry.kind == Kind.POLLING_LOOP else id)
    _tell(client, run.id, run.stop(), "stops once no round is under way")


@click.command()
@click.argument("id")
@click.option("--force", is_flag=True, help="Skip what is left of undo= and always=.")
@options.db
def abort(id: str, force: bool, db: Path) -> None:
    """Abort a run, loop or batch, and all that it waits on."""
    client = Client(db)
    id = whole_id(client, id)
    took_effect = client.abort(id, force=force)
    entry = entry_of(client, id) if is_owned(client.path) else None
    if entry and entry.status.is_open:
        say(f"{id} ends after its undo= and always=, unless --force skips them.")
        sys.exit(0 if took_effect else FAILED)
    _tell(client, id, took_effect, "is aborted")


@click.command()
@click.argument("id", metavar="RUN")
@options.db
def pause(id: str, db: Path) -> None:
    """Let no new step start in a run. Timers keep running."""
    client = Client(db)
    run = client.get(whole_id(client, id))
    _tell(client, run.id, run.pause(), "is paused")


@click.command()
@click.argument("id", metavar="RUN")
@options.db
def resume(id: str, db: Path) -> None:
    """Let a paused or blocked run go on."""
    client = Client(db)
    run = client.get(whole_id(client, id))
    _tell(client, run.id, run.resume(), "is resumed")


@click.command()
@click.argument("id", metavar="RUN")
@click.argument("name")
@click.argument("value", required=False)
@click.option("--key", help="A signal that repeats a key is dropped.")
@click.option("--match", help="For a WaitFor that has match=. It is read as VALUE is.")
@options.db
def signal(
    id: str, name: str, value: str | None, key: str | None, match: str | None, db: Path
) -> None:
    """Send a value to a run's WaitFor(NAME).

    VALUE is read by the WaitFor's takes=. Without one, it is JSON if it is that, and else text.
    """
    client = Client(db)
    id = whole_id(client, id)
    wanted = None if match is None else json_or_text(match)
    sent = (
        None
        if value is None
        else reading(
            value, next((form.takes for form in client.signals(id) if form.name == name), ())
        )
    )
    if not client.signal(id, name, sent, key, match=wanted):
        say(f"No effect: {id} has already had a signal with the key {key!r}.")
        sys.exit(FAILED)
    _tell(client, id, True, f"has the signal {name!r}")


@click.command("set-limit")
@click.argument("name")
@click.option("--at-once", type=click.IntRange(min=0), metavar="N", help="0 holds everything back.")
@click.option("--rate", type=options.rate, help="Starts in any period, such as 5/s or 20/10m.")
@click.option("--reset", is_flag=True, help="Go back to the registered settings.")
@options.db
def set_limit(
    name: str, at_once: int | None, rate: tuple[int, timedelta] | None, reset: bool, db: Path
) -> None:
    """Change a limit while it is in use, until it is reset."""
    if reset == (at_once is not None or rate is not None):
        raise Refusal("give --at-once or --rate, or else --reset")
    client = Client(db)
    client.set_limit(name, at_once, rate)
    _tell(client, f"The limit {name!r}", True, "is reset" if reset else "is changed")


def _print_id(client: Client, run: Run) -> None:
    click.echo(run.id)
    entry = entry_of(client, run.id)
    if entry is None and not is_owned(client.path):
        say(STORED)
    elif entry and entry.status is Status.INVALIDATED:
        say(f"Run {run.id} {entry.status}: {entry.error}")
        sys.exit(FAILED)


def _tell(client: Client, id: str, took_effect: bool, effect: str) -> None:
    if not took_effect:
        say(f"No effect: {id} is {client.views.entry(id).status}.")
        sys.exit(FAILED)
    say(f"{id} {effect}." if is_owned(client.path) else STORED)
