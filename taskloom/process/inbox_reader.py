"""Carries clients' commands from the inbox to the dispatcher."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from taskloom.actors.system.commands import Command, Refuse, Result, Sendable
from taskloom.actors.system.dispatcher import Dispatcher
from taskloom.actors.system.mailbox import QuickActor
from taskloom.actors.system.oversized import DoesNotFit
from taskloom.actors.system.promise import Promise, wait_for_any
from taskloom.actors.system.turn import Request
from taskloom.events.errors import BadValue, LogError, RuntimeClosed, WriteFailed
from taskloom.events.reporting import alert, write
from taskloom.process.doorbell import Doorbell
from taskloom.process.inbox import Inbox, QueuedCommand

_COMMANDS_AT_ONCE = 200
_IDLE_SECONDS = 0.033  # commands are picked up within 50 ms, and an idle runtime takes under 1% CPU
_BUSY_SECONDS = 0.002  # between looks, for a second after each command, if there is no doorbell
_RETRY_SECONDS = 0.25
_SYNC_SECONDS = 0.1
_LONGEST_DEFERRAL_SECONDS = 30
_VALIDATOR_SECONDS = 8.0  # less than a client waits for its answer


class Admission(Protocol):
    """What is done with a command before any turn has it."""

    def work_ahead(self, command: Command) -> Command: ...

    def needs_its_run(self, command: Sendable) -> bool: ...

    def prepare(self, command: Sendable) -> Callable[[], Sendable] | None: ...


class DeliverBacklog(NamedTuple):
    """Answered once the commands that were stored while no runtime was up have been applied."""


class Poll(NamedTuple):
    """Deliver what comes, until there is another message. A Poll for each look would cost more."""


class InboxReader(QuickActor):
    """Setting `stopping` cuts its pause short."""

    def __init__(
        self, inbox: Inbox, dispatcher: Dispatcher, admission: Admission, stopping: Doorbell
    ) -> None:
        super().__init__()
        self._inbox, self._dispatcher, self._stopping = inbox, dispatcher, stopping
        self._admission = admission
        self._unread: deque[str] = deque()
        self._under_way: dict[str, tuple[QueuedCommand, Promise[Result]]] = {}
        self._pause, self._last_command, self._synced_at = 0.0, -1.0, 0.0
        self._latest: dict[str, Promise[Result]] = {}  # by run: its last unapplied command's
        self._deferred: set[str] = set()  # commands that did not fit, and those behind them
        self._deferral, self._deferred_until = 0.0, 0.0

    def on_receive(self, message: DeliverBacklog | Poll) -> None:
        if isinstance(message, DeliverBacklog):
            self._look()
            while (self._unread or self._under_way) and not self._stopping.is_set():
                self._deliver(patience=None)
            if not (self._unread or self._deferred):
                self._inbox.sweep()
            self._inbox.sync_removals()
        elif isinstance(message, Poll):
            with suppress(RuntimeClosed):
                while not self._stopping.is_set():
                    self._poll()
                    self._rest()
                    if not self._mail.empty():
                        self.actor_ref.tell(message)
                        return

    def on_stop(self) -> None:
        with suppress(OSError):
            self._inbox.sync_removals()

    def on_failure(self, exception_type: Any, exception_value: Any, traceback: Any) -> None:
        problem = "clients' commands are no longer read; open the runtime again"
        alert(problem, exception_value, error=repr(exception_value))

    def _poll(self) -> None:
        try:
            self._look()
            if self._unread or self._under_way:
                self._deliver(patience=_IDLE_SECONDS)
                self._last_command = time.monotonic()
            if time.monotonic() > self._synced_at + _SYNC_SECONDS:
                self._synced_at = time.monotonic()
                self._inbox.sync_removals()
            is_recent = time.monotonic() < self._last_command + 1 and not self._stopping.can_ring
            busy = is_recent or self._unread or self._under_way
            self._pause = _BUSY_SECONDS if busy else _IDLE_SECONDS
        except (LogError, OSError) as error:
            # Once for each spell of trouble. The dispatcher tells of a commit that failed.
            if self._pause != _RETRY_SECONDS and isinstance(error, OSError):
                self._say_why(error)
            self._start_over()
            self._pause = _RETRY_SECONDS

    def _rest(self) -> None:
        """With nothing left to do, only a new command is looked for, which costs half as much."""
        is_idle = self._pause == _IDLE_SECONDS and not self._deferral and self._inbox.is_synced
        while self._stopping.pause(self._pause) and is_idle and self._mail.empty():
            if self._inbox.may_have_commands():
                return

    def _look(self) -> None:
        if self._unread:
            return
        if self._deferral and not self._under_way and time.monotonic() >= self._deferred_until:
            self._deferral *= bool(self._deferred)  # the last try has left none
            self._start_over()
        for name in self._inbox.names():
            if name not in self._deferred and name not in self._under_way:
                self._unread.append(name)

    def _start_over(self) -> None:
        """The next look finds all that is left, in order."""
        self._unread.clear()
        self._deferred.clear()
        self._latest.clear()

    def _deliver(self, patience: float | None) -> None:
        names = [self._unread.popleft() for _ in range(min(len(self._unread), _COMMANDS_AT_ONCE))]
        batch = [queued for name in names if (queued := self._read(name))]
        ready: list[Request] = []
        for queued in batch:
            if (command := self._admitted(queued.command, ready)) is None:
                break
            ready.append(self._request(queued, self._admission.work_ahead(command)))
        self._submit(ready)
        if awaited := [answer for _, answer in self._under_way.values() if not answer.done]:
            wait_for_any(awaited[-1:], patience)
        self._collect()

    def _submit(self, ready: list[Request]) -> None:
        self._dispatcher.submit(ready.copy())
        ready.clear()

    def _admitted(self, command: Sendable, ready: list[Request]) -> Command | None:
        """None if the runtime closes first. Those that are `ready` do not wait for a validator."""
        if self._admission.needs_its_run(command):
            self._submit(ready)
            if (earlier := self._latest.get(_subject(command))) and not self._await(earlier):
                return None
        if (admit := self._admission.prepare(command)) is None:
            return command
        self._submit(ready)
        verdict: Promise[Command] = Promise()
        threading.Thread(
            target=_judge, args=[admit, verdict], name="taskloom-takes", daemon=True
        ).start()
        if self._await(verdict, _VALIDATOR_SECONDS):
            return verdict.result()
        late = (
            f"the validators of its takes= took more than {_VALIDATOR_SECONDS:g} s; check in a step"
        )
        return None if self._stopping.is_set() else Refuse(late)

    def _await(self, promise: Promise[Any], seconds: float = math.inf) -> bool:
        deadline = time.monotonic() + seconds
        while not (promise.done or self._stopping.is_set() or time.monotonic() > deadline):
            wait_for_any([promise], _IDLE_SECONDS)
        return promise.done

    def _request(self, queued: QueuedCommand, command: Command) -> Request:
        run_id = _subject(queued.command)
        request = Request(command, Promise(), queued.id, self._latest.get(run_id), queued.sent())
        for id in (run_id, *(start.run_id for start in queued.starts())):
            self._latest[id] = request.answer
        self._under_way[queued.name] = queued, request.answer
        return request

    def _collect(self) -> None:
        """Removes the commands whose answers, refusals included, are in the log."""
        answered = [name for name, (_, answer) in self._under_way.items() if answer.done]
        applied, failure = [], None
        for queued, answer in map(self._under_way.pop, answered):
            if isinstance(error := answer.error, DoesNotFit):
                self._defer(queued, error)
                continue
            if isinstance(error, WriteFailed | RuntimeClosed):
                failure = error
            else:
                applied.append(queued)
        if not self._under_way and not self._deferred:
            self._latest.clear()
        if applied:
            self._inbox.remove(applied)
        if failure:
            raise failure

    def _defer(self, queued: QueuedCommand, error: DoesNotFit) -> None:
        if not self._deferral:
            self._say_why(error)
        if not self._deferred:
            self._deferral = min(2 * self._deferral or _RETRY_SECONDS, _LONGEST_DEFERRAL_SECONDS)
            self._deferred_until = time.monotonic() + self._deferral
        self._deferred.add(queued.name)

    def _say_why(self, error: Exception) -> None:
        alert("commands stay in the inbox for now", inbox=str(self._inbox.folder), error=str(error))

    def _read(self, name: str) -> QueuedCommand | None:
        try:
            return self._inbox.read(name)
        except FileNotFoundError:
            pass  # someone has withdrawn it
        except (ValueError, RecursionError, PermissionError, IsADirectoryError) as error:
            file = str(self._inbox.folder / name)
            write(logging.ERROR, "a command is set aside", {}, file=file, error=str(error))
            self._inbox.set_aside(name)
        return None


def _judge(admit: Callable[[], Sendable], verdict: Promise[Command]) -> None:
    try:
        verdict.settle(admit())
    except BaseException as error:  # a validator may even call sys.exit
        reason = str(error) if isinstance(error, BadValue) else f"a validator raised {error!r}"
        verdict.settle(Refuse(reason))


def _subject(command: Sendable) -> str:
    return str(getattr(command, "run_id", ""))
