"""The slowest page of each view, on the big log, through a `Client`.

A page has up to 100 rows. The three lists are asked with every combination of: no task, each task
and an unknown one; no status, each status and two sets; no `since`, and one at the start, middle
and end of the log and beyond it; no cursor, and one at the start, middle and end; and both orders.
`steps`, `attempts` and `items` are asked about the huge batch and the long poller, their parts and
small runs, from the same depths and in both orders.

Each query is timed once. One that would be the slowest so far is timed five times more, and counts
with that median, so the figure is the slowest query and not the machine's worst moment. The file is
in the operating system's cache.
"""

import statistics
import timeit
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from benchmarks.fresh import expect, in_fresh_process
from benchmarks.markdown import milliseconds
from benchmarks.scale import big_log
from benchmarks.scale.findings import Finding
from benchmarks.settings import Settings
from taskloom import Client, Status
from taskloom.projections.views.queries import Views

Query: TypeAlias = partial[list[Any]]

_PAGE = 100
_STATUSES = [
    None,
    *(status.value for status in Status),
    ("FAILED", "ABORTED"),
    ("SCHEDULED", "RUNNING", "PAUSED", "BLOCKED", "POLLING"),
]


class Slowest(NamedTuple):
    seconds: float
    arguments: str
    tried: int


def measure(settings: Settings) -> Iterator[Finding]:
    path = big_log.provide(settings)
    events = big_log.count_events(path)
    for view, slowest in in_fresh_process(_try_all, path).items():
        yield Finding(
            f"{events:,} events: `{view}`, slowest page of {slowest.tried:,}",
            milliseconds(slowest.seconds) + (slowest.arguments and f" ({slowest.arguments})"),
            "under 10 ms",
            slowest.seconds < 0.01,
        )


def queries_by_view(views: Views) -> dict[str, Iterator[Query]]:
    return {
        "execution_history": _of_list(views, views.execution_history),
        "execution_summary": _of_list(views, views.execution_summary),
        "polling_history": _of_list(views, views.polling_history),
        "steps": _of_insides(views, views.steps),
        "attempts": _of_insides(views, views.attempts),
        "items": _of_items(views),
        "totals": iter([partial(views.totals)]),
    }


def _try_all(path: Path) -> dict[str, Slowest]:
    by_view = queries_by_view(Client(path).views)
    return {view: _slowest(queries) for view, queries in by_view.items()}


def _slowest(queries: Iterable[Query]) -> Slowest:
    worst, arguments, sizes = 0.0, "", []
    for query in queries:
        began = timeit.default_timer()
        sizes.append(len(query()))
        if timeit.default_timer() - began > worst:
            seconds = statistics.median(timeit.repeat(query, number=1, repeat=5))
            worst, arguments = max((worst, arguments), (seconds, _describe(query)))
    expect("whether any query had rows", any(sizes), True)
    return Slowest(worst, arguments, len(sizes))


def _describe(query: Query) -> str:
    """Names the filters in use. Ids, times and cursors would mean nothing to a reader."""
    return ", ".join(
        f"{name} {'+'.join(value) if isinstance(value, tuple) else value}"
        if name in ("task", "status")
        else name
        for name, value in query.keywords.items()
        if value and name != "limit"
    )


def _pages(
    view: Callable[..., list[Any]], *id: str, **choices: Iterable[object]
) -> Iterator[Query]:
    choices["newest_first"] = (False, True)
    for chosen in product(*choices.values()):
        yield partial(view, *id, limit=_PAGE, **dict(zip(choices, chosen, strict=True)))


def _cursors(view: Callable[..., list[Any]], *middle: Any) -> list[str | None]:
    rows = [*view(limit=1), *middle, *view(limit=1, newest_first=True)]
    return [None, *(row.cursor for row in rows)]


def _of_list(views: Views, view: Callable[..., list[Any]]) -> Iterator[Query]:
    (first,), (last,) = (
        views.execution_history(status="SUCCEEDED", limit=1, newest_first=newest)
        for newest in (False, True)
    )
    assert first.started_at and last.started_at
    start, end = first.started_at, last.started_at
    middle = start + (end - start) / 2
    return _pages(
        view,
        task=[None, "no such task", *(row.task for row in views.totals())],
        status=_STATUSES,
        since=[None, start, middle, end, end + timedelta(days=1)],
        after=_cursors(view, *view(since=middle, limit=1)),
    )


def _of_insides(views: Views, view: Callable[..., list[Any]]) -> Iterator[Query]:
    (poller,) = views.polling_history(task="watch")
    for owner in (_batch_id(views), poller.id):
        total = views.entry(owner).total
        parts = [f"{owner}.{number}" for number in (1, total // 2, total - 1)]
        middle = views.steps(parts[1], limit=1)  # steps and attempts have the same cursors
        for id in (owner, *parts):
            yield from _pages(view, id, after=_cursors(partial(views.steps, owner), *middle))
    for task in views.totals():
        for run in views.execution_history(task=task.task, limit=1, newest_first=True):
            inner = (step.actor_id for step in views.steps(run.id) if step.actor_id)
            for id in (run.id, *inner):
                yield from _pages(view, id, after=_cursors(partial(view, id)))


def _of_items(views: Views) -> Iterator[Query]:
    batch = _batch_id(views)
    failed = views.items(batch, only_failed=True)
    cursors = _cursors(partial(views.items, batch), failed[len(failed) // 2])
    return _pages(views.items, batch, only_failed=(False, True), after=cursors)


def _batch_id(views: Views) -> str:
    (run,) = views.execution_history(task="import")
    (batch,) = (step.actor_id for step in views.steps(run.id) if step.actor_id)
    return batch
