"""The commands that only read. They work whether or not a runtime is up."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import click

from taskloom import replaying
from taskloom.cli import columns, options
from taskloom.cli.drawing import print_tree
from taskloom.cli.exits import Interrupted, Refusal, interruptible
from taskloom.cli.lookup import entry_of, last_seq, whole_id
from taskloom.cli.output import Columns, print_json, print_json_array, print_table, say, working
from taskloom.cli.text import printable, to_json, to_text
from taskloom.client import Client
from taskloom.events.errors import listing
from taskloom.events.instants import local_time
from taskloom.events.types import Status
from taskloom.projections.replay.feed import EventRecord
from taskloom.projections.views.tree import PARTS_SHOWN

_limit = click.option(
    "--limit", "-n", type=click.IntRange(0, 10**15), default=50, help="Most rows; 0 for all."
)

_LISTS = {
    "execution_history": columns.HISTORY,
    "execution_summary": columns.SUMMARY,
    "polling_history": columns.POLLING,
}


def _list_command(name: str, view: str, help: str) -> click.Command:
    @click.command(name, help=help)
    @click.option("--task", help="Only those of this task.")
    @click.option(
        "--status",
        type=click.Choice(Status, case_sensitive=False),
        metavar="STATUS",
        multiple=True,
        help="Only those with this status, such as failed. Repeat it for more.",
    )
    @click.option(
        "--since",
        type=options.past_time,
        metavar="TIME",
        help="Only those started since this time, or within this age, such as 12h.",
    )
    @_limit
    @click.option(
        "--before", "after", metavar="CURSOR", help="The page before the row with this cursor."
    )
    @options.as_json
    @options.db
    def command(
        task: str | None, status: Sequence[Status], limit: int, as_json: bool, db: Path, **rest: Any
    ) -> None:
        views = Client(db).views
        if task is not None and task not in (names := [row.task for row in views.totals()]):
            raise Refusal(f"no task called {task!r} is registered; there is {listing(names)}")
        query = partial(getattr(views, view), task=task, status=status or None, **rest)
        rows, more = _latest(query, limit)
        _print_rows(_LISTS[view], rows, as_json)
        if more:
            cursor = rows[0].cursor
            say(f"There are older ones: --before {cursor} shows the next, and --limit 0 all.")

    return command


history = _list_command("history", "execution_history", "List task runs and polling rounds.")
summary = _list_command(
    "summary", "execution_summary", "List what was started from outside, with its counts."
)
polling = _list_command("polling", "polling_history", "List polling loops.")


@click.command()
@options.as_json
@options.db
def totals(as_json: bool, db: Path) -> None:
    """Count each task's runs, pruned ones included."""
    _print_rows(columns.TOTALS, Client(db).views.totals(), as_json)


@click.command()
@options.as_json
@options.db
def limits(as_json: bool, db: Path) -> None:
    """List the limits, with how many hold each and wait for it."""
    _print_rows(columns.LIMITS, Client(db).views.limits(), as_json)


@click.command()
@click.argument("id", metavar="BATCH")
@click.option("--failed", is_flag=True, help="Only those that failed.")
@_limit
@click.option("--after", metavar="INDEX", help="The page after the item with this index.")
@options.as_json
@options.db
def items(id: str, failed: bool, limit: int, after: str | None, as_json: bool, db: Path) -> None:
    """List a batch's items, from the first."""
    views = Client(db).views
    query = partial(views.items, views.complete(id), only_failed=failed, after=after)
    rows, more = _page(query, limit)
    _print_rows(columns.ITEMS, rows, as_json)
    if more:
        say(f"There are more: --after {rows[-1].cursor} shows the next, and --limit 0 all.")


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
    if entry_of(client, id.partition(".")[0]) is None:
        raise Refusal(f"run {id} has yet to be created: it is stored until a runtime takes it")
    tree = client.views.tree(id, limit)
    if as_json:
        print_json(tree)
    else:
        print_tree(tree, tracebacks)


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
@_limit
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
    pages = {name: _latest(getattr(then.views, name), limit)[0] for name in _LISTS}
    if as_json:
        print_json({"seq": then.seq, **pages})
        return
    click.echo(f"As of event {then.seq}")
    for name, rows in pages.items():
        click.echo(f"\n{name.replace('_', ' ').capitalize()}")
        print_table(_LISTS[name], rows)


def _print_run_then(then: replaying.Replay, fragment: str, as_json: bool) -> None:
    id = then.views.complete(fragment)
    tree = then.views.tree(id)
    variables = then.variables(then.views.entry(id.partition(".")[0]).run_id)
    if as_json:
        print_json({"seq": then.seq, "tree": tree, "variables": variables})
        return
    click.echo(f"As of event {then.seq}\n")
    print_tree(tree, tracebacks=False)
    click.echo()
    print_table(columns.VARIABLES, list(variables.items()))


def _latest(query: Callable[..., Sequence[Any]], limit: int) -> tuple[Sequence[Any], bool]:
    """The newest rows, oldest first, so that the very newest is next to the prompt."""
    rows, more = _page(partial(query, newest_first=True), limit)
    return rows[::-1], more


def _page(query: Callable[..., Sequence[Any]], limit: int) -> tuple[Sequence[Any], bool]:
    """Some rows, and whether there are more."""
    rows = query(limit=limit + 1 if limit else None)
    return rows[: limit or None], 0 < limit < len(rows)


def _print_rows(shown: Columns, rows: Sequence[object], as_json: bool) -> None:
    if as_json:
        print_json_array(rows)
    else:
        print_table(shown, rows)


def _event_line(record: EventRecord) -> str:
    cells = str(record.seq), local_time(record.at), record.actor, record.type, to_text(record.data)
    return "\t".join(map(printable, cells))
