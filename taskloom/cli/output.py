"""Results go to standard output, and all else to standard error. Users' text is never markup."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from taskloom.cli.text import printable_lines, to_json
from taskloom.events.types import Status

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

STYLES = {
    Status.SCHEDULED: "cyan",
    Status.RUNNING: "blue",
    Status.POLLING: "blue",
    Status.PAUSED: "yellow",
    Status.BLOCKED: "bold yellow",
    Status.SUCCEEDED: "green",
    Status.STOPPED: "green",
    Status.FAILED: "bold red",
    Status.INVALIDATED: "bold red",
    Status.ABORTED: "magenta",
    Status.SKIPPED: "dim",
}

STORED = "No runtime is up: this is stored, and takes effect when one opens the log."

_ENDLESS_LINE = 100_000


def say(message: str) -> None:
    """A remark for the person. It uses the stream of the moment, which a progress bar replaces."""
    line = printable_lines(message) + "\n"  # in one write, or a step could print in between
    print(line, end="", file=sys.stderr, flush=True)


def say_closing(grace: timedelta) -> None:
    say(f"Closing. Running steps get {grace.total_seconds():g} s; another signal cuts that short.")


def prints_aside() -> AbstractContextManager[object]:
    """Keeps what the user's code prints out of a result that a program will read."""
    return redirect_stdout(sys.stderr)


def print_lines(text: str) -> None:
    click.echo(printable_lines(text))


def print_json(value: object) -> None:
    click.echo(to_json(value))


def print_json_array(rows: Iterable[object]) -> None:
    """A row on each line, written as it comes."""
    click.echo("[", nl=False)
    for number, row in enumerate(rows):
        click.echo(("," if number else "") + "\n" + to_json(row), nl=False)
    click.echo("\n]")


def console() -> Console:
    from rich.console import Console

    return Console(width=None if sys.stdout.isatty() else _ENDLESS_LINE)


def progress_bars() -> Progress:
    """They show only in a terminal, and are gone afterwards."""
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=30),
        progress.TextColumn("{task.fields[detail]}", markup=False),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # what steps print into a pipe must stay there
        disable=not sys.stderr.isatty(),
    )


@contextmanager
def working(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Shows a bar meanwhile, and gives the function that moves it."""
    with progress_bars() as bars:
        bar = bars.add_task(description, total=total, detail="")
        yield lambda reached: bars.update(bar, completed=reached)


def set_up_logging(level: str) -> None:
    """It does nothing if the user's file has set logging up."""
    logging.basicConfig(
        level=level.upper(), format="%(asctime)s %(levelname)s %(message)s", handlers=[_Remarks()]
    )


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            say(self.format(record))
        except Exception:  # a log line must not fail the step that wrote it
            self.handleError(record)
