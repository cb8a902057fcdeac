"""Finding one page of history, summary or polling history, on the index that suits the filters."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import TypeAlias, Unpack

from taskloom.events.errors import BadValue
from taskloom.events.instants import to_instant
from taskloom.events.types import MAX_KEY, Status, check_labels, check_name
from taskloom.projections.tables.lifecycles import IS_LONG, LONG, Listing
from taskloom.projections.views.paging import Key, Page, Paging, Parameters, listed, sql_words
from taskloom.projections.views.waiting_on import BLOCKED_BY, is_paused

Statuses: TypeAlias = str | Iterable[str] | None

_OPEN = [status for status in Status if status.is_open]
# A poller says POLLING whatever holds its round up, so these statuses have to look for it.
_HELD = {Status.BLOCKED: f"{BLOCKED_BY} IS NOT NULL", Status.PAUSED: is_paused("l")}


class Filters(Paging, total=False):
    task: str | list[str] | None
    status: Statuses
    since: datetime | None
    until: datetime | None
    open_since: datetime | None


class HistoryFilters(Filters, total=False):
    labels: Mapping[str, str] | None
    key: str | None
    parent: str | None
    trials: bool


def page_of(
    view: str,
    listings: Iterable[Listing],
    columns: str = "found.*",
    /,
    task: str | list[str] | None = None,
    status: Statuses = None,
    since: datetime | None = None,
    until: datetime | None = None,
    open_since: datetime | None = None,
    labels: Mapping[str, str] | None = None,
    key: str | None = None,
    parent: str | None = None,
    trials: bool = False,
    **paging: Unpack[Paging],
) -> tuple[str, Parameters]:
    """The SQL, and its parameters."""
    page, statuses = Page(**paging), to_statuses(status)
    wanted = _Conditions(listed([*listings, *[Listing.TRIAL] * trials]))
    if Status.POLLING not in statuses and (held := [_HELD[s] for s in statuses if s in _HELD]):
        statuses.append(Status.POLLING)
        wanted.add(f"(status != 'POLLING' OR {' OR '.join(held)})")
    source = "lifecycles l INDEXED BY lifecycles_by_status"
    if task is not None:
        source = "lifecycles l INDEXED BY lifecycles_by_task"
        names = task if isinstance(task, list) else [task]
        names = [check_name(name, "task") for name in names] or [""]
        wanted.add(f"l.task IN ({', '.join(['{}'] * len(names))})", *names)
    order = "l"
    for number, label in enumerate(check_labels(labels).items()):
        if number or key is not None or parent is not None:
            wanted.add(f"EXISTS (SELECT 1 FROM labels x WHERE {_LABEL} AND {_SAME_PLACE})", *label)
        else:
            source, order = "labels x CROSS JOIN lifecycles l ON l.id = x.id", "x"
            wanted.add(_LABEL, *label)
    if parent is not None:
        source = "lifecycles l INDEXED BY lifecycles_by_parent"
        wanted.add("l.parent_id = {}", check_name(parent, "parent"))
    if key is not None:
        source = "lifecycles l INDEXED BY lifecycles_listed_by_key"
        wanted.add("l.key = {}", check_name(key, "key", MAX_KEY))
    floor, ceiling = _bound(since, "since"), _bound(until, "until")
    mark = wanted.parameters.mark

    def select(
        source: str, statuses: list[Status], floor: Key, ceiling: Key, also: str = ""
    ) -> str:
        place = f"{order}.listed_at", f"{order}.seq"
        return f"""SELECT * FROM (
            SELECT l.id, l.listed_at, l.seq FROM {source}
            WHERE {wanted.sql} AND status IN ({sql_words(statuses or [Status.SKIPPED])}) {also}
            {page.clause(*place, floor=floor, ceiling=ceiling, mark=mark)}
        )"""

    if open_since is None:
        ids = select(source, statuses, floor, ceiling)
    else:
        instant = to_instant(open_since, "open_since")
        ended = f"ended_at >= {mark(instant)}"
        was_open, recent = f"AND coalesce({ended}, 1)", (instant - LONG, 0)
        older = floor, min(ceiling or recent, recent)
        parts = [select(source, statuses, max(floor, recent), ceiling, was_open)]
        if labels or key is not None or parent is not None:
            parts += [select(source, statuses, *older, was_open)]
        else:
            long = "lifecycles l INDEXED BY lifecycles_long"
            parts += [
                select(source, [each for each in statuses if each in _OPEN], *older),
                select(long, statuses, *older, f"AND {ended} AND {IS_LONG}"),
            ]
        merged = page.clause("listed_at", "seq", mark=mark)
        ids = f"SELECT * FROM ({' UNION ALL '.join(parts)}) WHERE 1 {merged}"
    sql = f"""SELECT {columns} FROM ({ids}) AS page CROSS JOIN {view} AS found USING (id)
        {page.order("page.listed_at", "page.seq")}"""
    return sql, wanted.parameters


_LABEL = "x.name = {} AND x.value = {}"
_SAME_PLACE = "x.listed_at = l.listed_at AND x.seq = l.seq"


class _Conditions:
    def __init__(self, first: str) -> None:
        self.sql = first
        self.parameters = Parameters()

    def add(self, condition: str, *parameters: str) -> None:
        self.sql += " AND " + condition.format(*map(self.parameters.mark, parameters))


def _bound(moment: datetime | None, label: str) -> Key:
    return () if moment is None else (to_instant(moment, label), 0)


def to_statuses(status: Statuses) -> list[Status]:
    wanted = Status if status is None else [status] if isinstance(status, str) else status
    try:
        return [Status(name) for name in wanted]
    except (ValueError, TypeError):
        raise BadValue(f"status is {status!r:.60}; give one of {', '.join(Status)}") from None
