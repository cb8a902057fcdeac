"""One thread watches a log for all in this process who wait, from outside, for a run to end."""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from taskloom.actors.system.host import Ending
from taskloom.actors.system.promise import Promise
from taskloom.events.storage import files
from taskloom.events.storage.log import Log
from taskloom.process import forking
from taskloom.process.inbox import Inbox
from taskloom.process.ownership import is_owned
from taskloom.projections.lookups import Lookups

_SHORTEST_SECONDS, _LONGEST_SECONDS = 0.0001, 0.05
_REST_FOR_WORK = 20  # so that it takes at most that share of a core, however many wait
_RECHECK_SECONDS = 1  # a start may be withdrawn from the inbox, which is no event


class Awaited(Protocol):
    run_id: str

    def ending(self) -> Ending | None: ...


class _Watcher:
    def __init__(self, path: Path) -> None:
        self.waiters: dict[Promise[Ending], Awaited] = {}
        self.has_news = threading.Event()  # of a waiter
        self._path = path

    def run(self) -> None:
        seen, pauses, recheck_at = -1, pauses_between_looks(), 0.0
        while self._is_needed():
            if self.has_news.is_set() or time.monotonic() > recheck_at:
                pauses = pauses_between_looks() if self.has_news.is_set() else pauses
                self.has_news.clear()
                seen, recheck_at = -1, time.monotonic() + _RECHECK_SECONDS
            waiters, began = self.waiters.copy().items(), time.thread_time()
            try:
                seen, suspects = self._look(seen, {awaited.run_id for _, awaited in waiters})
            except Exception:  # each meets it again for itself
                seen, suspects = -1, {awaited.run_id for _, awaited in waiters}
            rest = (time.thread_time() - began) * _REST_FOR_WORK if len(waiters) > 10 else 0
            for promise, awaited in waiters:
                if awaited.run_id in suspects:
                    self._settle(promise, awaited)
            time.sleep(rest)
            self.has_news.wait(next(pauses))

    def _look(self, seen: int, ids: set[str]) -> tuple[int, set[str]]:
        """Gives the seq that is dealt with, and those that are neither open nor in the inbox."""
        with forking.reading(self._path) as connection:
            last = Log(connection).last_seq()
            suspects = set() if last == seen else ids - Lookups(connection).open_among(ids)
        with files.explained(self._path):
            waiting = suspects and suspects & Inbox(self._path).ids()
        # A start leaves the inbox with no event, perhaps after its run has ended.
        return -1 if waiting and is_owned(self._path) else last, suspects - waiting

    def _settle(self, promise: Promise[Ending], awaited: Awaited) -> None:
        outcome: Ending | Exception | None
        try:
            outcome = awaited.ending()
        except Exception as error:
            outcome = error
        if outcome and self.waiters.pop(promise, None):
            promise.settle(outcome)

    def _is_needed(self) -> bool:
        with _lock:
            if self.waiters:
                return True
            del _watchers[self._path]
            return False


_watchers: dict[Path, _Watcher] = {}
_lock = threading.Lock()


@contextmanager
def watching(path: Path, awaited: Awaited) -> Iterator[Promise[Ending]]:
    promise: Promise[Ending] = Promise()
    with _lock:
        if (watcher := _watchers.get(path)) is None:
            watcher = _Watcher(path)
            threading.Thread(target=watcher.run, name="taskloom-watcher", daemon=True).start()
            _watchers[path] = watcher
        watcher.waiters[promise] = awaited
    watcher.has_news.set()
    try:
        yield promise
    finally:
        watcher.waiters.pop(promise, None)


def pauses_between_looks(seconds: float = math.inf) -> Iterator[float]:
    """Longer each time, until they add up to about `seconds`."""
    deadline, pause = time.monotonic() + seconds, _SHORTEST_SECONDS
    while time.monotonic() < deadline:
        yield pause
        pause = min(pause * 1.2, _LONGEST_SECONDS)


def _in_child() -> None:
    global _lock
    _lock = threading.Lock()
    _watchers.clear()


os.register_at_fork(after_in_child=_in_child)
