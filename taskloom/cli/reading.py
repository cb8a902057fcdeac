"""The commands that look into a run, or into the log. They work whether or not a runtime is up."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import click

from taskloom import replaying
from taskloom.cli import columns, options
from taskloom.cli.drawing import Drawing
from taskloom.cli.exits import Interrupted, Refusal, interruptible
from taskloom.cli.lists import latest
from taskloom.cli.lookup import entry_of, last_seq, replayed_id, run_of, whole_id
from taskloom.cli.output import print_json, print_json_array, say, working
from taskloom.cli.tables import print_table
from taskloom.cli.text import printable, to_json, to_text
from taskloom.client import Client
from taskloom.events.instants import local_time
from taskloom.projections.replay.feed import EventRecord
from taskloom.projections.views.tree import PARTS_SHOWN


@click.command()
@click.argument("id", metavar="RUN")
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(1, 10**15),
    default=PARTS_SHOWN,
    help="Most passes, rounds or items of each loop or batch.",
)
@click.option("--tracebacks", is_flag=True, help="Also show where each error was raised.")
@options.as_json
@options.db
def show(id: str, limit: int, tracebacks: bool, as_json: bool, db: Path) -> None:
    """Draw a run's nodes, passes, items and children.

    It also takes the id of a loop, batch, round, pass or item.
    """
    client = Client(db)
    id = whole_id(client, id)
    owner = entry_of(client, id.partition(".")[0])
    commands = client.commands(owner.run_id if owner else id)
    if owner is None:
        stored = ", then ".join(command.words for command in commands)
        raise Refusal(f"run {id} has yet to be created; stored until a runtime takes it: {stored}")
    tree = client.views.tree(id, limit)
    if as_json:
        print_json(tree)
        return
    parents = client.views.parents(id) if owner.kind == "run" else []
    Drawing(client.views, tracebacks, parents).print(tree)
    if commands and "." not in id:
        click.echo()
        print_table(columns.COMMANDS_OF_RUN, commands)


@click.command()
@click.argument("id", metavar="RUN")
@options.as_json
@options.db
def variables(id: str, as_json: bool, db: Path) -> None:
    """Print a run's variables, as they stand."""
    found = run_of(Client(db), id).variables()
    if as_json:
        print_json(found)
    else:
        print_table(columns.VARIABLES, list(found.items()))


@click.command()
@click.option("--run", "id", metavar="RUN", help="Only those of this run, its loops and batches.")
@click.option(
    "--after", type=click.IntRange(0), default=0, metavar="SEQ", help="Only those after this one."
)
@click.option("--follow", "-f", is_flag=True, help="Wait for more; with --run, until it ends.")
@options.as_json
@options.db
def events(id: str | None, after: int, follow: bool, as_json: bool, db: Path) -> None:
    """Print the log's events, oldest first.

    With --follow, --json prints one object on each line.
    """
    client = Client(db)
    records = client.events(after, None if id is None else whole_id(client, id), follow)
    if as_json and not follow:
        print_json_array(records)
        return
    with interruptible(), suppress(*[Interrupted] if follow else []):
        for record in records:
            click.echo(to_json(record) if as_json else _event_line(record))


def _seq_or_time(text: str) -> int | datetime:
    return int(text) if text.isdecimal() else options.past_time(text)


@click.command()
@click.argument("id", metavar="[RUN]", required=False)
@click.option(
    "--until",
    type=_seq_or_time,
    metavar="SEQ|TIME",
    show_default="the end",
    help="The last event to take, or a time, or an age such as 12h.",
)
@options.limit
@options.as_json
@options.db
def replay(
    id: str | None, until: int | datetime | None, limit: int, as_json: bool, db: Path
) -> None:
    """Show the views, or one run, as they were then."""
    last = last_seq(db)
    with working("Replaying", min(until, last) if isinstance(until, int) else last) as progress:
        then = replaying.replay(db, until, progress=progress)
    for problem in then.problems:
        say(f"Left out: {problem}")
    if id is not None:
        _print_run_then(then, id, as_json)
        return
    pages = {name: latest(getattr(then.views, name), limit)[0] for name in columns.LISTS}
    if as_json:
        print_json({"seq": then.seq, **pages})
        return
    click.echo(f"As of event {then.seq}")
    for name, rows in pages.items():
        click.echo(f"\n{name.replace('_', ' ').capitalize()}")
        print_table(columns.LISTS[name], rows)


def _print_run_then(then: replaying.Replay, text: str, as_json: bool) -> None:
    id = replayed_id(then.views, text)
    tree = then.views.tree(id)
    variables = then.variables(then.views.entry(id.partition(".")[0]).run_id)
    if as_json:
        print_json({"seq": then.seq, "tree": tree, "variables": variables})
        return
    click.echo(f"As of event {then.seq}\n")
    Drawing(then.views).print(tree)
    click.echo()
    print_table(columns.VARIABLES, list(variables.items()))


def _event_line(record: EventRecord) -> str:
    cells = str(record.seq), local_time(record.at), record.actor, record.type, to_text(record.data)
    return "\t".join(map(printable, cells))
