"""The command that prints what steps have logged."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

import click

from taskloom.cli import options
from taskloom.cli.exits import Interrupted, Refusal, interruptible
from taskloom.cli.lists import page_beside
from taskloom.cli.lookup import entry_of, whole_id
from taskloom.cli.output import print_json_array, say
from taskloom.cli.text import pairs, printable, to_json
from taskloom.client import Client
from taskloom.events.errors import NotFound
from taskloom.events.instants import local_time
from taskloom.process.ownership import is_owned
from taskloom.projections.views.logs import LogRow
from taskloom.projections.views.tree import PassRow

_LEVELS = ["debug", "info", "warning", "error", "critical"]
_PAGE = 1_000
_LOOK_SECONDS = 0.2


@click.command()
@click.argument("id")
@click.option("--follow", "-f", is_flag=True, help="Wait for more, until it ends.")
@click.option(
    "--level",
    type=click.Choice(_LEVELS, case_sensitive=False),
    default="debug",
    help="The least that is shown.",
)
@click.option("--step", metavar="NAME", help="Only the lines of the steps with this name.")
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(0, 10**15),
    default=0,
    help="Only the last so many lines, or those next to a cursor; 0 for all.",
)
@options.paging("cursor")
@options.as_json
@options.db
def logs(
    id: str,
    follow: bool,
    level: str,
    step: str | None,
    limit: int,
    after: str | None,
    before: str | None,
    as_json: bool,
    db: Path,
) -> None:
    """Print what the steps of a run have logged, oldest first.

    It also takes the id of a loop, batch, round, pass or item. With --follow, --json prints one
    object on each line.
    """
    if follow and (before is not None or (limit and after is not None)):
        raise Refusal("--follow goes on to the end; give it --limit or --after, and no --before")
    client = Client(db)
    lines = _Lines(client, whole_id(client, id), level, step)
    rows: Iterator[LogRow] = lines.read(after)
    onward = None
    if limit or before is not None:
        page, onward = page_beside(lines.page, limit, after, before, from_end=True)
        rows, lines.reached = iter(page), page[-1].cursor if page else None
    if as_json and not follow:
        print_json_array(rows)
    else:
        with interruptible(), suppress(*[Interrupted] if follow else []):
            for row in chain(rows, lines.follow() if follow else ()):
                click.echo(to_json(row) if as_json else _text(row))
    if onward and not follow:
        say(onward)


class _Lines:
    """Read a page at a time, so that no transaction stays open while a pager waits."""

    def __init__(self, client: Client, id: str, level: str, step: str | None) -> None:
        self.reached: str | None = None  # the cursor of the last line that was read
        self._client, self._id = client, id
        self._least = _severity(level)
        self._fetch: Callable[..., list[LogRow]] = partial(client.views.logs, id, step=step)

    def read(self, after: str | None, newest_first: bool = False) -> Iterator[LogRow]:
        self.reached = after
        while self._exists() and (
            rows := self._fetch(after=self.reached, limit=_PAGE, newest_first=newest_first)
        ):
            self.reached = rows[-1].cursor
            yield from filter(self._is_wanted, rows)

    def page(
        self, limit: int | None, after: str | None, newest_first: bool = False
    ) -> list[LogRow]:
        return list(islice(self.read(after, newest_first), limit))

    def follow(self) -> Iterator[LogRow]:
        was_up = True
        with suppress(NotFound):  # it has ended, and has been pruned
            while self._is_open():
                is_up = is_owned(self._client.path)
                if was_up and not is_up:
                    say("No runtime is up: more can come only when one opens the log.")
                was_up = is_up
                yield from self.read(self.reached)
                time.sleep(_LOOK_SECONDS)
            yield from self.read(self.reached)

    def _is_wanted(self, row: LogRow) -> bool:
        """What the cap has left out may have been of any level."""
        return _severity(row.level) >= self._least or list(row.fields) == ["omitted"]

    def _exists(self) -> bool:
        return entry_of(self._client, self._id.partition(".")[0]) is not None

    def _is_open(self) -> bool:
        owner = entry_of(self._client, self._id.partition(".")[0])
        if owner is None or owner.id == self._id or owner.ended_at:
            return owner is None or owner.ended_at is None
        part = self._client.views.part(self._id)
        if isinstance(part, PassRow):
            steps = self._client.views.steps(part.id)
            return any(step.status.is_open for step in steps)
        return part.status.is_open


def _severity(level: str) -> int:
    return logging.getLevelNamesMapping()[level.upper()]


def _text(row: LogRow) -> str:
    """A traceback stands indented under its line."""
    fields = dict(row.fields)
    traceback = fields.pop("exception") if isinstance(fields.get("exception"), str) else ""
    place = row.run_id if row.owner_id == row.run_id else f"{row.owner_id}.{row.part}"
    step = row.step if row.attempt == 1 else f"{row.step} (attempt {row.attempt})"
    cells = local_time(row.at), row.level.upper(), place, step, row.message, pairs(fields)
    line = "\t".join(map(printable, cells)).rstrip("\t")
    return "\n    ".join([line, *map(printable, traceback.splitlines())])
