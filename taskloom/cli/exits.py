"""The ways in which a command ends, other than with success."""

from contextlib import AbstractContextManager

import click

from taskloom.cli.text import printable_lines
from taskloom.process import signals

FAILED = 1  # the run did not succeed, a check found problems, or a command had no effect
REFUSED = 2
BLOCKED = 3


class Refusal(click.ClickException):
    """The command cannot be carried out as given."""

    exit_code = REFUSED

    def __init__(self, message: str) -> None:
        super().__init__(printable_lines(message))


class Interrupted(SystemExit):
    """SIGINT or SIGTERM came. The exit code is the one that a shell would report."""


def interruptible() -> AbstractContextManager[None]:
    """Both signals raise Interrupted, so that a runtime closes on the way out."""

    def interrupt(number: int) -> None:
        raise Interrupted(128 + number)

    return signals.handled(interrupt)
