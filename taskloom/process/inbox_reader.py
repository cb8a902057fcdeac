"""Carries clients' commands from the inbox to the dispatcher."""

import threading
import time
from collections import deque
from concurrent import futures
from typing import NamedTuple

import pykka

from taskloom.actors.system.commands import Result
from taskloom.actors.system.dispatcher import Dispatcher
from taskloom.actors.system.engine import Request
from taskloom.events.errors import RuntimeClosed, WriteFailed
from taskloom.logs import logger
from taskloom.process.inbox import Inbox, QueuedCommand

_COMMANDS_AT_ONCE = 200
_IDLE_SECONDS = 0.033  # commands are picked up within 50 ms, and an idle runtime takes under 1% CPU
_BUSY_SECONDS = 0.002  # between looks, for a second after each command
_RETRY_SECONDS = 0.25


class DeliverBacklog(NamedTuple):
    """Answered once the commands that were stored while no runtime was up have been applied."""


class Poll(NamedTuple):
    """Deliver what has come, pause, and poll again."""


class InboxReader(pykka.ThreadingActor):
    """Setting `stopping` cuts its pause short."""

    use_daemon_thread = True

    def __init__(self, inbox: Inbox, dispatcher: Dispatcher, stopping: threading.Event) -> None:
        super().__init__()
        self._inbox, self._dispatcher, self._stopping = inbox, dispatcher, stopping
        self._unread: deque[str] = deque()
        self._under_way: dict[str, tuple[QueuedCommand, futures.Future[Result]]] = {}
        self._pause, self._last_command = 0.0, -1.0

    def on_receive(self, message: DeliverBacklog | Poll) -> None:
        if isinstance(message, DeliverBacklog):
            self._look()
            while self._unread or self._under_way:
                self._deliver(patience=None)
            self._inbox.sweep()
        elif isinstance(message, Poll) and not self._stopping.wait(self._pause):
            self._poll()
            self.actor_ref.tell(message)

    def _poll(self) -> None:
        try:
            self._look()
            if self._unread or self._under_way:
                self._deliver(patience=_IDLE_SECONDS)
                self._last_command = time.monotonic()
            busy = time.monotonic() < self._last_command + 1
            self._pause = _BUSY_SECONDS if busy else _IDLE_SECONDS
        except RuntimeClosed:
            self.stop()
        except (WriteFailed, OSError) as error:
            if self._pause != _RETRY_SECONDS:  # once for each spell of trouble
                logger.error("commands stay in %s for now: %s", self._inbox.folder, error)
            self._unread.clear()
            self._pause = _RETRY_SECONDS

    def _look(self) -> None:
        if not self._unread:
            self._unread.extend(name for name in self._inbox.names() if name not in self._under_way)

    def _deliver(self, patience: float | None) -> None:
        names = [self._unread.popleft() for _ in range(min(len(self._unread), _COMMANDS_AT_ONCE))]
        batch = [queued for name in names if (queued := self._read(name))]
        requests = [Request(queued.command, futures.Future(), queued.id) for queued in batch]
        self._dispatcher.submit(requests)
        for queued, request in zip(batch, requests, strict=True):
            self._under_way[queued.name] = queued, request.answer
        futures.wait([answer for _, answer in self._under_way.values()], patience)
        self._collect()

    def _collect(self) -> None:
        """Removes the commands whose answers, refusals included, are in the log."""
        answered = [name for name, (_, answer) in self._under_way.items() if answer.done()]
        applied, failure = [], None
        for queued, answer in map(self._under_way.pop, answered):
            if isinstance(answer.exception(), WriteFailed | RuntimeClosed):
                failure = answer.exception()
            else:
                applied.append(queued)
        if applied:
            self._inbox.remove(applied)
        if failure:
            raise failure

    def _read(self, name: str) -> QueuedCommand | None:
        try:
            return self._inbox.read(name)
        except FileNotFoundError:
            pass  # someone has withdrawn it
        except (ValueError, RecursionError, PermissionError, IsADirectoryError) as error:
            logger.error("%s in %s is set aside: %s", name, self._inbox.folder, error)
            self._inbox.set_aside(name)
        return None
