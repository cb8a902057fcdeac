"""The options with which `run` and `start` say what kind of run they want."""

from collections.abc import Callable
from functools import wraps
from typing import IO, Any, Literal, TypedDict

import click

from taskloom.cli import inputs
from taskloom.cli.options import together
from taskloom.events.types import Principal


class Terms(TypedDict):
    """Keywords for `Endpoint.start`."""

    key: str | None
    principal: Principal | None
    mode: Literal["execution", "design"]


_options = together(
    click.option(
        "--input",
        "pairs",
        metavar="NAME=VALUE",
        multiple=True,
        help="An input, converted by the parameter's annotation. Repeat it for more.",
    ),
    click.option(
        "--inputs",
        "file",
        type=click.File("rb"),
        metavar="FILE.json",
        help="Inputs as a JSON object; - reads standard input. --input overrides them.",
    ),
    click.option("--key", help="The same task and key give the same run, ended or not."),
    click.option("--principal", metavar="NAME", help="Who the run acts as."),
    click.option(
        "--permission",
        "permissions",
        metavar="NAME",
        multiple=True,
        help="A permission of the principal. Repeat it for more.",
    ),
    click.option("--design", is_flag=True, help="A trial run, left out of summary and history."),
)


def starting(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as `given`, the inputs before their conversion, and `terms`."""

    @wraps(command)
    def gather(
        pairs: tuple[str, ...],
        file: IO[bytes] | None,
        key: str | None,
        principal: str | None,
        permissions: tuple[str, ...],
        design: bool,
        **others: Any,
    ) -> None:
        if permissions and principal is None:
            raise click.BadParameter("say whose it is with --principal", param_hint="--permission")
        who = None if principal is None else Principal(principal, permissions)
        terms = Terms(key=key, principal=who, mode="design" if design else "execution")
        command(given=inputs.gather(pairs, file), terms=terms, **others)

    return _options(gather)
