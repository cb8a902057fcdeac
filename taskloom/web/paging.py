"""One page of a view, chosen by the `after` or `before` in the address."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from starlette.requests import Request

from taskloom.events.errors import BadValue

PAGE_SIZE = 50

_NUMBER = re.compile(r"[0-9]{1,18}")


class Page(NamedTuple):
    rows: list[Any]
    previous: str | None  # the cursors that lead to the pages beside it
    next: str | None


def page_of(
    request: Request, view: Callable[..., list[Any]], newest_first: bool = False, **options: object
) -> Page:
    after, before = (request.query_params.get(name) or None for name in ("after", "before"))
    if before:
        rows = view(limit=PAGE_SIZE + 1, after=before, newest_first=not newest_first, **options)
        if len(rows) > PAGE_SIZE:  # or else it is the first page
            return Page(rows[PAGE_SIZE - 1 :: -1], rows[PAGE_SIZE - 1].cursor, rows[0].cursor)
    rows = view(limit=PAGE_SIZE + 1, after=after, newest_first=newest_first, **options)
    previous = rows[0].cursor if after and rows else after
    return Page(
        rows[:PAGE_SIZE], previous, rows[PAGE_SIZE - 1].cursor if rows[PAGE_SIZE:] else None
    )


def number(request: Request, name: str) -> int | None:
    text = request.query_params.get(name)
    if text and not _NUMBER.fullmatch(text):
        raise BadValue(f"{name} is {text!r:.60}; give a whole number")
    return int(text) if text else None
