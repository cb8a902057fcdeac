"""Those who hear of ends once they are on disk: callers that wait for a run, and subscribers."""

import logging
import operator
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import ContextVar
from typing import Any
from weakref import WeakValueDictionary

import pykka

from taskloom.actors.messages import Notice
from taskloom.actors.system.host import Ending
from taskloom.actors.system.mailbox import QuickActor
from taskloom.actors.system.promise import Promise
from taskloom.events import reporting

_in_subscriber: ContextVar[bool] = ContextVar("in_subscriber", default=False)


def call_subscriber(callback: Callable[[Any], object], message: object) -> None:
    """An `async` one gets a loop of its own."""
    if isinstance(call := callback(message), Coroutine):
        import asyncio

        asyncio.run(call)


class Notifier(QuickActor):
    """Calls one subscriber, in order, on its own thread."""

    def __init__(self, callback: Callable[[Any], object]) -> None:
        super().__init__()
        self._callback = callback

    def on_start(self) -> None:
        _in_subscriber.set(True)

    def on_receive(self, message: object) -> None:
        try:
            call_subscriber(self._callback, message)
        except BaseException as error:  # left to pykka, a SystemExit would stop every actor
            reporting.write(logging.ERROR, "a subscriber raised", {}, exc_info=error)


class Subscriptions:
    """The dispatcher calls `tell`, `end_spans` and `dismiss`. Any thread may call the rest."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._endings: WeakValueDictionary[str, Promise[Ending]] = WeakValueDictionary()
        self._notifiers: list[pykka.ActorRef[Notifier]] = []
        self._exporter: list[pykka.ActorRef[Notifier]] = []  # once there is a span
        self.dismissed: Promise[None] = Promise()  # fails once no more runs will end

    def ending(self, run_id: str) -> Promise[Ending]:
        """Settled when the run ends, if it ends after this call and the promise is still held."""
        with self._lock:
            if self.dismissed.done:
                return Promise(True, self.dismissed.error)
            return self._endings.setdefault(run_id, Promise())

    def subscribe(self, callback: Callable[[Notice], object]) -> Callable[[], None]:
        notifier = Notifier.start(callback)
        with self._lock:
            self._notifiers.append(notifier)

        def unsubscribe() -> None:
            with self._lock:
                self._notifiers = [other for other in self._notifiers if other is not notifier]
            notifier.stop(block=False)

        return unsubscribe

    def tell(self, endings: list[Ending]) -> None:
        for ending in endings:
            with self._lock:
                promise = self._endings.pop(ending.actor_id, None)
                for notifier in self._notifiers:
                    for notice in ending.notices():
                        with suppress(pykka.ActorDeadError):  # the application may stop any actor
                            notifier.tell(notice)
            if promise:
                promise.settle(ending)

    def end_spans(self, ends: list[Callable[[], None]]) -> None:
        """On a thread of their own, since ending a span may export it."""
        self._exporter = self._exporter or [Notifier.start(operator.call)]
        with suppress(pykka.ActorDeadError):
            for end in ends:
                self._exporter[0].tell(end)

    def dismiss(self, error: BaseException) -> None:
        """No more runs will end, so whoever waits gets `error`."""
        if not self.dismissed.done:
            self.dismissed.settle(error)
        self.fail_waits(error)

    def fail_waits(self, error: BaseException) -> None:
        """Whoever waits just now gets `error`, and may ask for the ending again."""
        with self._lock:
            promises = list(self._endings.values())
            self._endings.clear()
        for promise in promises:
            promise.settle(error)

    def close(self, timeout: float) -> None:
        """Gives the subscribers time to hear what they have been told."""
        with self._lock:
            notifiers, self._notifiers = self._notifiers + self._exporter, []
        stopped = [notifier.stop(block=False) for notifier in notifiers]
        if not _in_subscriber.get():  # which would be waiting for itself
            with suppress(pykka.Timeout):
                pykka.get_all(stopped, timeout=timeout)
