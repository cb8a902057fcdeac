"""The events as users read them."""

import time
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from heapq import merge
from typing import Any

import msgspec
from msgspec import Struct

from taskloom.events import values
from taskloom.events.instants import to_datetime
from taskloom.events.storage.log import EventRow, Log
from taskloom.projections.lookups import Lookups
from taskloom.projections.views.queries import Connect

# No read is left open while the caller works, or it would keep the write-ahead log from restarting.
_PAGE = 1_000
_PAGE_BYTES = 8 * 2**20
_FOLLOW_SECONDS = 0.02


class EventRecord(Struct, frozen=True):
    seq: int
    at: datetime
    actor: str
    type: str
    data: dict[str, Any]


def records(connect: Connect, after: int, run_id: str | None) -> Iterator[EventRecord]:
    for seq, at, actor, type, data in rows(connect, after, run_id):
        try:
            decoded = dict(values.decode(data))
        except (ValueError, TypeError, msgspec.DecodeError):
            decoded = {"undecodable": repr(data)}
        yield EventRecord(seq, to_datetime(at), actor, type, decoded)


def follow(
    connect: Connect,
    after: int,
    run_id: str | None,
    is_closed: Callable[[], bool],
    is_in_inbox: Callable[[str], bool],
) -> Iterator[EventRecord]:
    """The records, and then new ones until it is closed, or that run has ended or been pruned."""
    while True:
        last_look = is_closed() or (run_id is not None and _is_over(connect, run_id, is_in_inbox))
        for record in records(connect, after, run_id):
            yield record
            after = record.seq
        if last_look:
            return
        time.sleep(_FOLLOW_SECONDS)


def rows(connect: Connect, after: int, run_id: str | None) -> Iterator[EventRow]:
    """All events, or those of one run and its loops and batches."""
    if run_id is None:
        while page := _page(connect, partial(Log.rows, after=after)):
            yield from page
            after = page[-1][0]
        return
    with connect() as connection:
        log, actors = Log(connection), [run_id, *Lookups(connection).loops_and_batches(run_id)]
        seqs = array("q", merge(*[array("q", log.seqs(actor, after + 1)) for actor in actors]))
    start = 0
    while wanted := seqs[start : start + _PAGE]:
        page = _page(connect, partial(Log.rows_at, seqs=wanted))
        yield from page
        start = bisect_right(seqs, page[-1][0] if page else wanted[-1])


def _is_over(connect: Connect, run_id: str, is_in_inbox: Callable[[str], bool]) -> bool:
    if is_in_inbox(run_id):  # asked first, since a start leaves it only once it is in the log
        return False
    with connect() as connection:
        run = Lookups(connection).entry(run_id)
    return run is None or run.ended_at is not None


def _page(connect: Connect, read: Callable[[Log], Iterator[EventRow]]) -> list[EventRow]:
    page, size = [], 0
    with connect() as connection:
        for row in read(Log(connection)):
            page.append(row)
            size += len(row[4])
            if len(page) == _PAGE or size > _PAGE_BYTES:
                break
    return page
