"""The commands that ask something of the runtime. With none up, they are stored for the next."""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import click

from taskloom.actors.system.signalling import yes_or_no
from taskloom.cli import asking, inputs, options
from taskloom.cli.columns import held_by_others
from taskloom.cli.exits import FAILED, Refusal
from taskloom.cli.lookup import entry_of, run_of, whole_id
from taskloom.cli.output import STORED, prints_aside, say
from taskloom.cli.scripts import load_task, split_target
from taskloom.cli.starting import Terms, starting
from taskloom.cli.text import printable
from taskloom.client import Client
from taskloom.definition.typed import json_or_text, reading
from taskloom.events.instants import local_time
from taskloom.events.types import Status, check_name
from taskloom.process.ownership import is_owned
from taskloom.projections.views.waiting_on import in_local_time
from taskloom.run import Run

_UNANSWERED = "The runtime has not answered: this is stored, and takes effect when it does."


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
    _print_id(client, client.restart(run_of(client, id).id, from_start, from_node=from_node))


@click.command()
@click.argument("id", metavar="RUN")
@asking.yes
@options.db
def stop(id: str, yes: bool, db: Path) -> None:
    """Stop a polling task after its current round."""
    client = Client(db)
    run = run_of(client, id)
    if not yes:
        asking.confirm(client, run.id, "Stop {}?")
    took_effect, entry = run.stop(), entry_of(client, run.id)
    waiting_on = in_local_time(entry.waiting_on or "") if entry else ""
    effect = f"stops once no round is under way; it waits on {waiting_on}"
    _tell(client, run.id, took_effect, effect if waiting_on else "has stopped")


@click.command()
@click.argument("id", metavar="RUN")
@options.db
def trigger(id: str, db: Path) -> None:
    """Have a polling task run one round now."""
    client = Client(db)
    run = run_of(client, id)
    _tell(client, run.id, run.trigger(), f"runs a round{_once_free(run)}")


@click.command()
@click.argument("id", metavar="RUN")
@click.argument("start", type=options.past_time)
@click.argument("end", type=options.past_time)
@options.db
def backfill(id: str, start: datetime, end: datetime, db: Path) -> None:
    """Have a polling task serve each tick of a period.

    That is from START to just before END. Each is a time, such as 2030-01-31, or an age, such as
    7d. Those rounds set none of the poller's variables.
    """
    client = Client(db)
    run = run_of(client, id)
    period = f"from {local_time(start)} to just before {local_time(end)}"
    took_effect, effect = (
        run.backfill(start, end),
        f"runs a round for each tick {period}{_once_free(run)}",
    )
    _tell(client, run.id, took_effect, effect, f"has no tick {period}")


@click.command()
@click.argument("id")
@click.option("--force", is_flag=True, help="Skip what is left of undo= and always=.")
@asking.yes
@options.db
def abort(id: str, force: bool, yes: bool, db: Path) -> None:
    """Abort a run, loop or batch, and all that it waits on."""
    client = Client(db)
    id = whole_id(client, id)
    if not yes:
        asking.confirm(client, id, "Abort {}, and skip its clean-up?" if force else "Abort {}?")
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
    run = run_of(client, id)
    _tell(client, run.id, run.pause(), "is paused")


@click.command()
@click.argument("id", metavar="RUN")
@options.db
def resume(id: str, db: Path) -> None:
    """Let a paused or blocked run go on."""
    client = Client(db)
    run = run_of(client, id)
    took_effect, entry = run.resume(), entry_of(client, run.id)
    held = entry and held_by_others(entry)
    effect = f"is resumed, but still {held}" if held else "is resumed"
    _tell(client, run.id, took_effect, effect, f"is {held}; resume that" if held else "")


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

    If a condition reads it whole, VALUE is yes or no. Otherwise it is read by the WaitFor's
    takes=; without one, it is JSON if it is that, and else text.
    """
    client = Client(db)
    id = run_of(client, id).id
    form = next((form for form in client.signals(id) if form.name == name), None)
    sent: object = None
    effect = f"has the signal {name!r}"
    if form and form.is_yes_no:
        if value is None:
            raise Refusal(f"the signal {name!r} is a yes or a no; give one of them after its name")
        sent = yes_or_no(value)
        effect += f", as a {'yes' if sent else 'no'}"
    elif value is not None:
        sent = reading(value, form.takes if form else ())
    wanted = None if match is None else json_or_text(match)
    took_effect = client.signal(id, name, sent, key, match=wanted)
    _tell(client, id, took_effect, effect, f"has already had a signal with the key {key!r}")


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
    _confirm(client, "", f"The limit {name!r} is {'reset' if reset else 'changed'}.")


@click.command("drop-subscriber")
@click.argument("name")
@options.db
def drop_subscriber(name: str, db: Path) -> None:
    """Forget a durable subscriber, and what it has yet to hear."""
    client = Client(db)
    client.drop_subscriber(name)
    _confirm(client, "", f"The subscriber {name!r} is dropped.")


def _once_free(run: Run) -> str:
    status = run.status
    is_held = status in (Status.PAUSED, Status.BLOCKED)
    return f", once it is no longer {status}" if is_held else ", once none is under way"


def _print_id(client: Client, run: Run) -> None:
    click.echo(run.id)
    entry = entry_of(client, run.id)
    if entry is None:
        _say_stored(client)
    elif entry.status is Status.INVALIDATED:
        say(f"Run {run.id} {entry.status}: {entry.error}")
        sys.exit(FAILED)


def _tell(client: Client, id: str, took_effect: bool, effect: str, why_not: str = "") -> None:
    entry = client.views.find(id)
    if not took_effect:
        say(f"No effect: {id} {why_not or f'is {client.views.entry(id).status}'}.")
        sys.exit(FAILED)
    subject = f"{id} of {entry.task!r}" if entry else id
    _confirm(client, entry.run_id if entry else id, printable(f"{subject} {effect}."))


def _confirm(client: Client, run_id: str, effect: str) -> None:
    """A command that still waits has had no effect yet, even if a runtime seems to be up."""
    waiting = [command.words for command in client.commands() if command.run_id == run_id]
    if not waiting:
        say(effect)
        return
    _say_stored(client)
    if len(waiting) > 1:
        say(printable(f"It comes after: {', then '.join(waiting[:-1])}."))


def _say_stored(client: Client) -> None:
    say(_UNANSWERED if is_owned(client.path) else STORED)
