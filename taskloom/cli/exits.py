"""The ways in which a command ends, other than with success."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

import click

from taskloom.cli.text import printable_lines

FAILED = 1  # the run did not succeed, a check found problems, or a command had no effect
REFUSED = 2
BLOCKED = 3

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Refusal(click.ClickException):
    """The command cannot be carried out as given."""

    exit_code = REFUSED

    def __init__(self, message: str) -> None:
        super().__init__(printable_lines(message))


class Interrupted(SystemExit):
    """SIGINT or SIGTERM came. The exit code is the one that a shell would report."""


@contextmanager
def interruptible() -> Iterator[None]:
    """Both signals raise Interrupted, so that a runtime closes on the way out."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        raise Interrupted(128 + number)

    with ExitStack() as handlers:
        for number in _SIGNALS:
            handlers.callback(signal.signal, number, signal.signal(number, interrupt))
        yield


def die_at_next_signal() -> None:
    """For the rest of an `interruptible` block. To the log that is a crash, which loses nothing."""
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_DFL)
