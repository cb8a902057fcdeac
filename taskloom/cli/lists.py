"""The commands that list a view. They work whether or not a runtime is up."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from taskloom.cli import columns, options
from taskloom.cli.exits import Refusal
from taskloom.cli.lookup import batch_of, parent_of, whole_id
from taskloom.cli.output import say
from taskloom.cli.stored_starts import ListWithStored
from taskloom.cli.tables import Columns, print_rows
from taskloom.cli.text import counted
from taskloom.client import Client
from taskloom.events.errors import TaskloomError, listing
from taskloom.events.types import Status
from taskloom.pending import CommandRow, StoredStart
from taskloom.projections.views.execution_summary import SummaryRow

_STATUS = click.Choice(Status, case_sensitive=False)


def _list_command(name: str, view: str, help: str, *own: options.Decorator) -> click.Command:
    @click.command(name, help=help)
    @click.option("--task", help="Only those of this task; part of its name will do, in any case.")
    @click.option(
        "--status",
        type=_STATUS,
        metavar="STATUS",
        multiple=True,
        help="Only those with this status, such as failed. Repeat it for more.",
    )
    @click.option(
        "--since",
        "open_since",
        type=options.past_time,
        metavar="TIME",
        help="Only those that were open since this time, or within this age, such as 12h.",
    )
    @click.option(
        "--until",
        type=options.past_time,
        metavar="TIME",
        help="Only those started before this time, or longer ago than this age.",
    )
    @options.together(*own)
    @options.limit
    @click.option(
        "--before", "after", metavar="CURSOR", help="The page before the row with this cursor."
    )
    @options.as_json
    @options.db
    def command(
        task: str | None, status: Sequence[Status], limit: int, as_json: bool, db: Path, **rest: Any
    ) -> None:
        client = Client(db)
        tasks = None if task is None else _tasks_like(client, task)
        if rest.get("parent") is not None:
            rest["parent"] = parent_of(client, rest["parent"])
        listed = ListWithStored(client, view)
        query = partial(listed, task=tasks, status=status or None, **rest)
        rows, more = latest(query, limit)
        waiting = client.commands()
        print_rows(_annotated(columns.LISTS[view], client, waiting, listed.starts), rows, as_json)
        if waiting:
            say(f"Not yet applied: {counted(len(waiting), 'command')}; see `taskloom commands`.")
        if more:
            cursor = rows[0].cursor
            say(f"There are older ones: --before {cursor} shows the next, and --limit 0 all.")

    return command


history = _list_command(
    "history",
    "execution_history",
    "List task runs and polling rounds.",
    click.option("--key", help="Only the runs under this key."),
    options.labels("Only those with this label."),
    click.option("--parent", metavar="RUN", help="Only the children of this run or round."),
)
summary = _list_command(
    "summary", "execution_summary", "List what was started from outside, with its counts."
)
polling = _list_command("polling", "polling_history", "List polling loops.")


@click.command()
@options.as_json
@options.db
def totals(as_json: bool, db: Path) -> None:
    """Count each task's runs, pruned ones included."""
    print_rows(columns.TOTALS, Client(db).views.totals(), as_json)


@click.command()
@click.argument("name", required=False)
@options.as_json
@options.db
def limits(name: str | None, as_json: bool, db: Path) -> None:
    """List the limits, or who holds one and who waits for it."""
    views = Client(db).views
    if name is None:
        print_rows(columns.LIMITS, views.limits(), as_json)
    elif name in (names := [row.name for row in views.limits()]):
        print_rows(columns.LIMIT_USERS, views.limit_users(name), as_json)
    else:
        raise Refusal(f"no limit called {name!r} is registered; there is {listing(names)}")


@click.command()
@click.argument("id", metavar="BATCH")
@click.option("--status", type=_STATUS, metavar="STATUS", help="Only those with this status.")
@click.option("--failed", "only_failed", is_flag=True, help="Only those that failed.")
@click.option("--error", help="Only those that failed with this; * stands for any text.")
@options.limit
@options.paging("index")
@options.as_json
@options.db
def items(
    id: str,
    limit: int,
    after: str | None,
    before: str | None,
    as_json: bool,
    db: Path,
    **filters: Any,
) -> None:
    """List a batch's items, from the first.

    A run that has only one batch of its own stands for it.
    """
    client = Client(db)
    query = partial(client.views.items, batch_of(client, id), **filters)
    rows, onward = page_beside(query, limit, after, before, from_end=False)
    print_rows(columns.ITEMS, rows, as_json)
    if onward:
        say(onward)


@click.command()
@click.argument("id", metavar="[RUN]", required=False)
@options.as_json
@options.db
def commands(id: str | None, as_json: bool, db: Path) -> None:
    """List the commands that wait, or what became of a run's."""
    client = Client(db)
    try:
        entry = None if id is None else client.views.find(id := whole_id(client, id))
    except TaskloomError:
        if not client.commands(id):  # a start that was refused has an id, but no run
            raise
        entry = None
    print_rows(columns.COMMANDS, client.commands(entry.run_id if entry else id), as_json)


def page_beside(
    query: Callable[..., Sequence[Any]],
    limit: int,
    after: str | None,
    before: str | None,
    *,
    from_end: bool,
) -> tuple[Sequence[Any], str | None]:
    """The rows next to a cursor, or else at one end. With how to go on, if there are more."""
    if after is not None and before is not None:
        raise Refusal("give --after or --before, not both")
    backwards = before is not None or (from_end and after is None)
    rows, more = (latest if backwards else _page)(partial(query, after=after or before), limit)
    if not more:
        return rows, None
    option = f"--before {rows[0].cursor}" if backwards else f"--after {rows[-1].cursor}"
    return rows, f"There are more: {option} shows the next, and --limit 0 all."


def latest(query: Callable[..., Sequence[Any]], limit: int) -> tuple[Sequence[Any], bool]:
    """The newest rows, oldest first, so that the very newest is next to the prompt."""
    rows, more = _page(partial(query, newest_first=True), limit)
    return rows[::-1], more


def _page(query: Callable[..., Sequence[Any]], limit: int) -> tuple[Sequence[Any], bool]:
    """Some rows, and whether there are more."""
    rows = query(limit=limit + 1 if limit else None)
    return rows[: limit or None], 0 < limit < len(rows)


def _tasks_like(client: Client, text: str) -> list[str]:
    if tasks := client.views.tasks_like(text):
        return tasks
    names = [row.task for row in client.views.totals()]
    raise Refusal(f"no task called {text!r} is registered; there is {listing(names)}")


def _annotated(
    shown: Columns, client: Client, waiting: list[CommandRow], starts: Mapping[str, StoredStart]
) -> Columns:
    """With what a row cannot know: the commands that wait for it, and how its poller stands."""
    words = defaultdict[str, list[str]](list)
    for id, start in starts.items():
        words[id].append(f"restart of {start.restart_of}" if start.restart_of else "start")
    for command in waiting:
        if command.id != command.run_id:
            words[command.run_id].append(command.words)

    def detail(row: Any) -> tuple[str | None, ...]:
        stored = "" if "." in row.id else ", then ".join(words[row.run_id])
        poller = isinstance(row, SummaryRow) and row.polls and client.views.poller(row.run_id)
        state = columns.state_of_poller(poller) if poller else ()
        return stored and f"stored: {stored}", *shown["DETAIL"](row), *state

    return {**shown, "DETAIL": detail}
