"""The options with which `run` and `start` say what kind of run they want."""

import re
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import IO, Any, Literal, TypedDict, get_args

import click

from taskloom.actors.system.commands import Reuse
from taskloom.cli import inputs
from taskloom.cli.options import duration, labels, together
from taskloom.events.errors import BadValue
from taskloom.events.types import Principal

_KEYWORD = re.compile(r"\b(at|debounce|delay|key|reuse)=")


class Terms(TypedDict):
    """Keywords for `Endpoint.start`."""

    key: str | None
    principal: Principal | None
    mode: Literal["execution", "design"]
    priority: int
    reuse: Reuse
    debounce: timedelta | None
    labels: dict[str, str]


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
    click.option(
        "--reuse",
        type=click.Choice(get_args(Reuse)),
        default="always",
        help="With open, the key gives the same run only until that has ended.",
    ),
    click.option(
        "--debounce",
        type=duration,
        help="Begin once no start has come under the key for this long, with the last inputs.",
    ),
    labels("A label by which history finds the run and its children."),
    click.option("--priority", default=0, help="A higher one goes first, for limits and workers."),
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
        principal: str | None,
        permissions: tuple[str, ...],
        design: bool,
        **others: Any,
    ) -> None:
        if permissions and principal is None:
            raise click.BadParameter("say whose it is with --principal", param_hint="--permission")
        as_given = "key", "priority", "reuse", "debounce", "labels"
        terms = {name: others.pop(name) for name in as_given}
        terms["principal"] = None if principal is None else Principal(principal, permissions)
        terms["mode"] = "design" if design else "execution"
        try:
            command(given=inputs.gather(pairs, file), terms=terms, **others)
        except BadValue as error:
            raise BadValue(_with_options(str(error))) from None

    return _options(gather)


def _with_options(refusal: str) -> str:
    """In place of `start`'s keywords, unless it quotes something, which may be the user's text."""
    return refusal if {"'", '"'} & set(refusal) else _KEYWORD.sub(r"--\1", refusal)
