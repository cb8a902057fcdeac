"""What runs on a Dask worker: one attempt, and a thread that tells it when it is given up."""

import asyncio
import pickle
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import distributed
from distributed.core import Status

from taskloom import logs
from taskloom.context import StepContext
from taskloom.workers.cluster_flags import LOOK_SECONDS, Flags, on_loop
from taskloom.workers.journals import Capped
from taskloom.workers.sending import PickledCall

_CUT_OFF_SECONDS = 30  # well within the 5 minutes after which Dask replaces a silent worker
_LINES_A_LOT, _LOT_SECONDS = 100, 0.02


def attempt(key: str, topic: str, packed: bytes) -> bytes | None:
    """The report and the lines, pickled. None if this is a rerun, is too late, or was given up."""
    worker, client = distributed.get_worker(), distributed.get_client()
    flags = Flags(key, client)
    if flags.begun.is_set():
        return None
    # In this order: the runtime lowers `wanted`, then reads `begun`, so one of us sees the other.
    flags.begun.set()
    if not flags.wanted.is_set():
        flags.begun.clear()
        return None
    pickled: PickledCall = pickle.loads(packed)
    relay = _Relay(
        lambda notes: worker.log_event(
            topic, {"key": key, "labels": context.labels, "notes": notes}
        )
    )
    context: StepContext = pickled.context(relay.add)
    ended = threading.Event()

    def watch() -> None:
        _wait_while_wanted(worker, client, flags, ended)
        if not ended.is_set():
            context.give_up()
            _answer_until(ended, worker, key)

    watcher = threading.Thread(target=watch, name="taskloom-watch", daemon=True)
    watcher.start()
    try:
        report = pickled.perform(context)
    finally:
        ended.set()
        relay.send()
    if context.aborted:
        watcher.join(_CUT_OFF_SECONDS)  # a closing worker's process ends once its tasks have
        return None
    return pickle.dumps((report, relay.kept.take()))


class _Relay:
    """Sends notes in lots: one at a time, they come faster than the scheduler can pass them on."""

    def __init__(self, post: Callable[[bytes], None]) -> None:
        self.kept = Capped()  # to go with the result, which may overtake the lots
        self._post = post
        self._lines: list[logs.Note] = []
        self._progress: list[logs.Note] = []  # the latest
        self._is_timed = False
        self._lock = threading.RLock()

    def add(self, note: logs.Note) -> None:
        with self._lock:
            if isinstance(note, logs.Numbered):
                self.kept.add(note)
                self._lines.append(note)
            else:
                self._progress = [note]
            if len(self._lines) >= _LINES_A_LOT:
                self.send()
            elif not self._is_timed:
                self._is_timed = True
                threading.Timer(_LOT_SECONDS, self._send_on_time).start()

    def send(self) -> None:
        with self._lock:
            notes, self._lines, self._progress = self._lines + self._progress, [], []
            if notes:
                self._post(pickle.dumps(notes))

    def _send_on_time(self) -> None:
        self._is_timed = False
        self.send()


def _wait_while_wanted(worker: Any, client: Any, flags: Flags, ended: threading.Event) -> None:
    """Nobody would get the result of a worker that is leaving, or has lost the scheduler."""
    with suppress(Exception, asyncio.CancelledError):
        while (
            not ended.wait(LOOK_SECONDS)
            and worker.status in (Status.running, Status.paused)
            and on_loop(client, flags.wanted.is_set, _CUT_OFF_SECONDS)
        ):
            pass


def _answer_until(ended: threading.Event, worker: Any, key: str) -> None:
    """Through a client of its own, since a closing worker closes the one that it lends."""
    connect: Any = partial(distributed.Client, security=worker.security, set_as_default=False)
    with suppress(Exception, asyncio.CancelledError), connect(worker.scheduler.address) as client:
        flags = Flags(key, client)
        while not ended.is_set():
            on_loop(client, flags.asked.clear)
            ended.wait(LOOK_SECONDS)
        on_loop(client, flags.lower_all)
