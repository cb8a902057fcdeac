"""The options that commands share, and how times are written."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TypeAlias

import click

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]

_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def duration(text: str) -> timedelta:
    """Seconds, or a number with a unit."""
    if found := re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?(ms|[smhdw]?)", text):
        return timedelta(seconds=float(found[1]) * _SECONDS_IN[found[2] or "s"])
    raise click.BadParameter(f"{text!r} is not a duration such as 90s, 5m, 12h or 30d")


def age(text: str) -> timedelta:
    """It needs its unit, lest 30 days' history be taken for 30 seconds'."""
    with suppress(click.BadParameter):
        if text[-1:] in _SECONDS_IN:
            return duration(text)
    raise click.BadParameter(f"{text!r} is not an age such as 12h or 30d")


def rate(text: str) -> tuple[int, timedelta]:
    """Starts, a slash, and a duration, whose number may be left out."""
    if found := re.fullmatch(r"(\d{1,15})/(\d.*|ms|[smhdw])", text):
        return int(found[1]), duration(found[2] if found[2][0].isdecimal() else f"1{found[2]}")
    raise click.BadParameter(f"{text!r} is not a rate such as 5/s, 100/m or 20/10s")


def rate_text(starts: int, seconds: float) -> str:
    """As `rate` reads it, in the largest unit that divides the period."""
    period = timedelta(seconds=seconds)
    for unit, length in reversed(_SECONDS_IN.items()):
        count, rest = divmod(period, timedelta(seconds=length))
        if not rest and (unit != "ms" or count < 1000):
            return f"{starts}/{'' if count == 1 else count}{unit}"
    return f"{starts}/{f'{seconds:f}'.rstrip('0')}s"


def time(text: str) -> datetime:
    """ISO 8601. Without an offset it is local time, as in the output."""
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(text).astimezone()
    raise click.BadParameter(f"{text!r} is not a time such as 2030-01-31 or '2030-01-31 09:00'")


def past_time(text: str) -> datetime:
    """A time, or an age."""
    with suppress(click.BadParameter, OverflowError):
        return datetime.now(UTC) - age(text) if text[-1:] in _SECONDS_IN else time(text)
    raise click.BadParameter(
        f"{text!r} is neither a time such as '2030-01-31 09:00' nor an age such as 12h or 30d"
    )


def paging(cursor: str) -> Decorator:
    """For a list that is read in both directions."""
    return together(
        *(
            click.option(f"--{side}", metavar=cursor.upper(), help=f"Those {side} this {cursor}.")
            for side in ("after", "before")
        )
    )


def labels(help: str) -> Decorator:
    """The command gets them as a dict."""
    return click.option(
        "--label",
        "labels",
        metavar="NAME=VALUE",
        multiple=True,
        callback=lambda context, option, pairs: _to_labels(pairs),
        help=f"{help} Repeat it for more.",
    )


def _to_labels(pairs: tuple[str, ...]) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs:
        name, _, value = pair.partition("=")
        if not (name and value):
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE")
        if found.setdefault(name, value) != value:
            raise click.BadParameter(f"{name!r} is given twice, and a run has one value for it")
    return found


db = click.option(
    "--db",
    type=click.Path(path_type=Path),
    metavar="FILE",
    default="taskloom.db",
    envvar="TASKLOOM_DB",
    show_envvar=True,
    help="The log.",
)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

limit = click.option(
    "--limit", "-n", type=click.IntRange(0, 10**15), default=50, help="Most rows; 0 for all."
)

hosting = together(
    click.option(
        "--workers", type=click.IntRange(min=1), default=256, help="Steps on threads at once."
    ),
    click.option(
        "--processes",
        type=click.IntRange(min=1),
        show_default="one for each core",
        help="Steps in processes at once.",
    ),
    click.option(
        "--grace", type=duration, default="10s", help="How long closing waits for running steps."
    ),
    click.option(
        "--log-level",
        type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
        default="warning",
        help="The least that is logged, unless the file sets logging up itself.",
    ),
)
