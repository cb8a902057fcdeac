"""Durable subscribers, which read the ends from the log and store how far they have come."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path

from taskloom.actors.messages import Notice
from taskloom.actors.system.commands import Result, Sendable, Subscribe
from taskloom.actors.system.host import Ending
from taskloom.actors.system.subscriptions import call_subscriber
from taskloom.events import reporting
from taskloom.events.errors import DamagedEvent, LogError, RuntimeClosed
from taskloom.events.events import Ended
from taskloom.events.storage import files
from taskloom.events.storage.log import Log
from taskloom.process import forking
from taskloom.process.inbox import Inbox
from taskloom.process.ownership import open_lock_file, try_to_lock
from taskloom.projections.lookups import Lookups
from taskloom.projections.tables.lifecycles import Lifecycle

_LOOK_SECONDS = 0.1
_PAGE = 100
_STORE_SECONDS = 1  # so a crash repeats no more than that, and the call that was under way
_FIRST_DELAY_SECONDS, _LONGEST_DELAY_SECONDS = 0.1, 60
_CLOSING_SECONDS = 5


class DurableSubscriber:
    """Of those with one name, in whatever processes, one is called, and the rest stand by."""

    def __init__(
        self,
        path: Path,
        name: str,
        callback: Callable[[Notice], object],
        send: Callable[[Sendable], Result],
    ) -> None:
        self._path, self._name, self._callback, self._send = path, name, callback, send
        self._heard = self._stored = 0
        self._stored_at = time.monotonic()
        self._is_known = False  # its name has reached the log, perhaps by way of the inbox
        self._closing, self._stopped = threading.Event(), threading.Event()
        self._pid = os.getpid()
        send(Subscribe(name))
        with files.explained(path):
            lock = open_lock_file(lock_file := Inbox(path).lock_file(name))
            files.share_like(path, lock_file)
        self._thread = threading.Thread(
            target=self._run, args=[lock], name="taskloom-subscriber", daemon=True
        )
        self._thread.start()

    def stop(self) -> None:
        """No call begins after this, and its place is stored once any call under way has ended."""
        self._stopped.set()
        stop_all([self])

    def _run(self, lock: FileIO) -> None:
        with lock, suppress(RuntimeClosed):
            while not try_to_lock(lock):
                if self._closing.wait(_LOOK_SECONDS):
                    return
            while True:
                is_last_look, pause = self._closing.is_set(), _LOOK_SECONDS
                try:
                    if not self._catch_up():
                        return
                except LogError as error:
                    self._report(
                        "a subscriber cannot read on, and will try again", error=str(error)
                    )
                    pause = 1
                if is_last_look:
                    return
                self._closing.wait(pause)

    def _catch_up(self) -> bool:
        """Whether it is to go on."""
        try:
            while page := self._next_page():
                for seq, ending in page:
                    if not all(map(self._deliver, ending.notices() if ending else ())):
                        return False
                    self._heard = seq
                    if time.monotonic() > self._stored_at + _STORE_SECONDS:
                        self._store_place()
            return page is not None
        finally:
            self._store_place()

    def _next_page(self) -> list[tuple[int, Ending | None]] | None:
        """None once its name has been dropped."""
        if not self._is_known:
            with files.explained(self._path):
                self._is_known = Inbox(self._path).oldest_stamp() is None
        with forking.reading(self._path) as connection:
            lookups = Lookups(connection)
            place = lookups.place_of(self._name)
            if place is None:
                return None if self._is_known else []
            self._is_known, self._heard = True, max(self._heard, place)
            self._stored = max(self._stored, place)
            return list(self._endings(Log(connection), lookups))

    def _endings(self, log: Log, lookups: Lookups) -> Iterator[tuple[int, Ending | None]]:
        for seq, actor in lookups.unheard(self._heard, _PAGE):
            entry, ended = lookups.entry(actor), None
            try:
                ended = log.latest(actor, Ended)
            except DamagedEvent as error:
                self._report("a subscriber passes over a damaged event", error=str(error))
            yield seq, ending_of(entry, ended) if entry and ended else None
            if ended and len(ended.value) > 2**20:  # a page of such would fill the memory
                return

    def _deliver(self, notice: Notice) -> bool:
        delay = _FIRST_DELAY_SECONDS
        while not self._stopped.is_set():
            try:
                call_subscriber(self._callback, notice)
            except BaseException as error:
                self._report("a subscriber raised, and will be called again", exc_info=error)
            else:
                return True
            with suppress(LogError):
                self._store_place()
            if self._closing.wait(delay):
                break
            with suppress(LogError):
                if self._next_page() is None:
                    break
            delay = min(2 * delay, _LONGEST_DELAY_SECONDS)
        return False

    def _store_place(self) -> None:
        if self._heard > self._stored:
            self._send(Subscribe(self._name, self._heard))
            self._stored = self._heard
        self._stored_at = time.monotonic()

    def _report(self, trouble: str, **fields: object) -> None:
        reporting.write(logging.ERROR, trouble, {"subscriber": self._name}, **fields)


def stop_all(subscribers: list[DurableSubscriber]) -> None:
    """They get a while to hear what has ended. The rest they hear next time."""
    deadline = time.monotonic() + _CLOSING_SECONDS
    for subscriber in subscribers:
        subscriber._closing.set()
    while subscribers:
        subscriber = subscribers.pop()
        if threading.current_thread() is not subscriber._thread and os.getpid() == subscriber._pid:
            subscriber._thread.join(max(deadline - time.monotonic(), 0))
        subscriber._stopped.set()


def ending_of(entry: Lifecycle, ended: Ended) -> Ending:
    return Ending(entry.id, entry.kind, entry.task, entry.run_id, ended, {})
