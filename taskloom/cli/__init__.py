"""The command line. Its modules import rich only when they draw, so that it starts quickly."""

import io
import sys
from typing import Any

import click

from taskloom.cli import checking, lists, logs, maintenance, reading, running, serving, steering
from taskloom.cli.exits import Refusal
from taskloom.events.errors import TaskloomError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """A mistake gets its message, with neither a traceback nor the usage text."""
        try:
            return super().invoke(ctx)
        except click.BadParameter as error:
            raise Refusal(error.format_message()) from None
        except BrokenPipeError:
            raise  # click then ends quietly
        except (TaskloomError, OSError) as error:
            raise Refusal(str(error)) from None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    commands=[
        command
        for module in (running, serving, steering, lists, reading, logs, checking, maintenance)
        for command in vars(module).values()
        if isinstance(command, click.Command)
    ],
)
@click.version_option(package_name="taskloom")
def main() -> None:
    """Run durable tasks, see what they did, and steer them.

    In place of an id, give a run's key, or any part of the id that is unique.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack some of users' text
        sys.stdout.reconfigure(errors="backslashreplace")
