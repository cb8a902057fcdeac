"""One page of a view, chosen by the `after` in the address."""

from collections.abc import Callable
from typing import Any, NamedTuple

from starlette.requests import Request

PAGE_SIZE = 50


class Page(NamedTuple):
    rows: list[Any]
    next: str | None  # the cursor that leads to the next page


def page_of(request: Request, view: Callable[..., list[Any]], **options: object) -> Page:
    rows = view(limit=PAGE_SIZE + 1, after=request.query_params.get("after") or None, **options)
    return Page(rows[:PAGE_SIZE], rows[PAGE_SIZE - 1].cursor if len(rows) > PAGE_SIZE else None)
