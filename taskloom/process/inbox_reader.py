"""Carries clients' commands from the inbox to the dispatcher."""

import threading
import time
from collections import deque
from concurrent import futures

from taskloom.actors.system.commands import Result
from taskloom.actors.system.dispatcher import Dispatcher
from taskloom.actors.system.engine import Request
from taskloom.actors.system.strand import Strand
from taskloom.events.errors import RuntimeClosed, WriteFailed
from taskloom.logs import logger
from taskloom.process.inbox import Inbox, QueuedCommand

_COMMANDS_AT_ONCE = 200
_IDLE_SECONDS = 0.033  # commands are picked up within 50 ms, and an idle runtime takes under 1% CPU
_BUSY_SECONDS = 0.002  # between looks, for a second after each command
_RETRY_SECONDS = 0.25


class InboxReader:
    """The thread that opens the runtime calls it, and it does its rounds on one of its own."""

    def __init__(self, inbox: Inbox, dispatcher: Dispatcher) -> None:
        self._inbox = inbox
        self._dispatcher = dispatcher
        self._unread: deque[str] = deque()
        self._under_way: dict[str, tuple[QueuedCommand, futures.Future[Result]]] = {}
        self._stopping = threading.Event()

    def deliver_backlog(self) -> None:
        """Returns once the commands that were stored while no runtime was up have been applied."""
        self._look()
        while self._unread or self._under_way:
            self._deliver(patience=None)
        self._inbox.sweep()

    def start(self) -> None:
        self._thread = Strand.start()
        self._thread.tell(self._do_rounds)

    def stop(self) -> None:
        self._stopping.set()
        self._thread.stop()

    def _do_rounds(self) -> None:
        pause, last_command = 0.0, -1.0
        while not self._stopping.wait(pause):
            try:
                self._look()
                if self._unread or self._under_way:
                    self._deliver(patience=_IDLE_SECONDS)
                    last_command = time.monotonic()
                pause = _BUSY_SECONDS if time.monotonic() < last_command + 1 else _IDLE_SECONDS
            except RuntimeClosed:
                return
            except (WriteFailed, OSError) as error:
                if pause != _RETRY_SECONDS:  # once for each spell of trouble
                    logger.error("commands stay in %s for now: %s", self._inbox.folder, error)
                self._unread.clear()
                pause = _RETRY_SECONDS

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
