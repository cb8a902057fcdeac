"""Asking a person before a command ends a run. A script is never asked."""

import os
import sys
from contextlib import suppress

import click

from taskloom.cli.exits import FAILED
from taskloom.cli.output import say
from taskloom.cli.text import printable
from taskloom.client import Client
from taskloom.events.types import Kind

yes = click.option("--yes", "-y", is_flag=True, help="Do not ask first, at a terminal.")

_NOUNS: dict[str, str] = {
    Kind.RUN_TASKS: "batch",
    Kind.SUBTASK_LOOP: "loop",
    Kind.POLLING_LOOP: "loop",
}


def confirm(client: Client, id: str, question: str) -> None:
    """Exits unless the answer is yes. `question` has a {} for what the id stands for."""
    if _is_typed() and (subject := _subject(client, id)):
        with suppress(click.Abort):  # whose own message, "Aborted!", would say the opposite
            if click.confirm(printable(question.format(subject)), err=True):
                return
        say("Nothing was done.")
        sys.exit(FAILED)


def _is_typed() -> bool:
    """A script has the terminal too, but only a typed command leads the foreground job."""
    if not (sys.stdin and sys.stderr and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpid()
    except OSError:  # a program has started it in a session of its own
        return False


def _subject(client: Client, id: str) -> str | None:
    """None if there is nothing left to end."""
    if entry := client.views.find(id):
        key = f" ({entry.key})" if entry.key else ""
        named = f"{_NOUNS.get(entry.kind, entry.kind)} {id} of {entry.task!r}{key}"
        return named if entry.status.is_open else None
    return next((f"run {id} of {stored.task!r}" for stored in client.commands(id)), None)
