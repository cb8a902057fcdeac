"""Commands and queries from any process but the one that owns the log."""

import logging
import math
import sqlite3
import threading
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import cast

from msgspec.structs import replace

from taskloom.actors.messages import Notice
from taskloom.actors.system import declared, signalling
from taskloom.actors.system.command_handlers import (
    all_or_none,
    check_limit_name,
    check_polls,
    check_target,
    resolve,
)
from taskloom.actors.system.commands import (
    Aimed,
    DropSubscriber,
    Prune,
    RequestRounds,
    RestartRun,
    Result,
    Sendable,
    SendSignal,
    SetLimit,
    StartRun,
    StartRuns,
    Steer,
)
from taskloom.actors.system.from_node import locate
from taskloom.actors.system.host import Ending
from taskloom.actors.system.loading import creation_of
from taskloom.actors.system.restarts import check_key_is_free, check_restartable, check_same_restart
from taskloom.actors.system.run_factory import check_same, check_start, reused
from taskloom.actors.system.subscriptions import Subscriptions
from taskloom.clock import Clock
from taskloom.endpoint import Endpoint
from taskloom.events import reporting
from taskloom.events.errors import (
    DamagedEvent,
    KeyConflict,
    LogError,
    NotAllowed,
    NotFound,
)
from taskloom.events.events import CommandApplied, Ended
from taskloom.events.ids import Ids
from taskloom.events.plans import Plan
from taskloom.events.storage import files
from taskloom.events.storage.log import EventRow, Log, decode_event
from taskloom.events.values.declared.schema import Type
from taskloom.outside import Outside, answer_of
from taskloom.pending import Pending
from taskloom.process.doorbell import ring
from taskloom.process.inbox import LOT, QueuedCommand
from taskloom.process.ownership import is_owned, owner_of, refuse_older_runtime
from taskloom.projections.lookups import Lookups
from taskloom.projections.replay import feed
from taskloom.run import Run
from taskloom.subscribers import ending_of
from taskloom.watcher import pauses_between_looks

_ANSWER_SECONDS = 10  # after that, a command counts as stored for later
_PROMPT_SECONDS = 0.002  # an answer by then spares the command's file two syncs
_LISTEN_SECONDS = 0.02


class Client(Endpoint):
    """The commands and queries of a Runtime, with tasks by name.

    Threads may share it, and it may cross a fork. With a
    runtime up, a command returns that runtime's answer. With none, the command is checked against
    the log and stored, and takes effect, once, when a runtime opens.
    """

    def __init__(self, path: files.StrPath) -> None:
        super().__init__(files.locate(path), Clock())
        with self._connect():
            pass  # a wrong path is refused here

    def _listen(self, callback: Callable[[Notice], object]) -> Callable[[], None]:
        subscriptions, stopped = Subscriptions(), threading.Event()
        unsubscribe = subscriptions.subscribe(callback)
        with self._connect() as connection:
            after = Log(connection).last_seq()

        def listen(after: int) -> None:
            pause = _LISTEN_SECONDS
            while not (stopped.wait(pause) or self._closed):
                try:
                    for row in feed.rows(self._connect, after, None):
                        subscriptions.tell(self._endings_in(row))
                        after = row[0]
                    pause = _LISTEN_SECONDS
                except LogError as error:
                    trouble = "a subscription cannot read on, and will try again"
                    reporting.write(logging.ERROR, trouble, {}, error=str(error))
                    pause = 1
            unsubscribe()

        def stop() -> None:
            stopped.set()
            unsubscribe()

        threading.Thread(target=listen, args=[after], name="taskloom-feed", daemon=True).start()
        return stop

    def close(self) -> None:
        """Ends its subscriptions and feeds. A client that has none needs no closing."""
        self._stop_subscribers()
        self._closed = True

    def _endings_in(self, row: EventRow) -> list[Ending]:
        seq, _, actor, type, data = row
        with suppress(DamagedEvent):
            if isinstance(event := decode_event(seq, type, data), Ended):
                with self._connect() as connection:
                    entry = Lookups(connection).entry(actor)
                return [ending_of(entry, event)] if entry else []  # or it is pruned
        return []

    def _new_id(self) -> str:
        return Ids().new()  # a counter that was kept would repeat itself after a fork

    def _task_names(self) -> Collection[str]:
        with self._connect() as connection:
            return Lookups(connection).task_names()

    def _takes(self, task: str) -> Type | None:
        with self._connect() as connection:
            return _newest_plan(connection, task).takes

    def _keyed(self, task: str, key: str) -> str | None:
        with files.explained(self.path):
            waiting = self._inbox.claimant(task, key)  # first, since it may move to the log
        return super()._keyed(task, key) or (waiting.run_id if waiting else None)

    def _handle(self, run_id: str) -> Run:
        link = Outside(self, run_id)
        link.status()  # which finds the run that a stored start has led to
        return Run(link.run_id, link)

    def _send(self, command: Sendable) -> Result:
        if isinstance(command, Aimed) and not self._may_take_effect(command):
            return False
        if isinstance(command, SetLimit):
            with self._connect() as connection:
                check_limit_name(command.name, Lookups(connection).limit_names())
        if isinstance(command, DropSubscriber) and self._inbox.oldest_stamp() is None:
            with self._connect() as connection:
                if Lookups(connection).place_of(command.name) is None:
                    return False
        receipt = self._receipt(self._post(self._new_id(), command))
        return answer_of(receipt) if receipt else not isinstance(command, Prune)

    def _launch(self, command: StartRun | RestartRun) -> Run:
        command, run_id = self._existing(command)
        if run_id is None:
            queued = self._post(command.run_id, command)
            if isinstance(command, StartRun) and isinstance(queued.command, StartRun):
                check_same(queued.command, command)
            elif isinstance(command, RestartRun) and isinstance(queued.command, RestartRun):
                check_same_restart(queued.id, queued.command, command)
            receipt = self._receipt(queued)
            run_id = str(answer_of(receipt)) if receipt else self._expected_run(queued)
        return Run(run_id, Outside(self, run_id))

    def _launch_many(self, command: StartRuns) -> list[Run]:
        with self._connect() as connection:
            plan = _newest_plan(connection, command.starts[0].task)
        checked = all_or_none(_checked(start, plan) for start in command.starts)
        receipt = self._receipt(self._post(LOT + self._new_id(), StartRuns(checked)))
        ids = (
            cast("list[str]", answer_of(receipt)) if receipt else [each.run_id for each in checked]
        )
        return [Run(id, Outside(self, id)) for id in ids]

    def _existing(self, command: StartRun | RestartRun) -> tuple[StartRun | RestartRun, str | None]:
        """The command to post, and the run that the log has for it. Raises to refuse it."""
        with self._connect() as connection:
            log, lookups = Log(connection), Lookups(connection)
            if isinstance(command, RestartRun):
                old_id = resolve(log, command.old_id)
                if lookups.entry(old_id) is None and self._inbox.has_run(old_id):
                    raise NotAllowed(f"run {old_id} has not begun; it waits in the inbox")
                old = check_restartable(log, old_id)
                if successor := lookups.successor(old_id):
                    check_same_restart(successor, creation_of(log, successor), command)
                    return command, successor
                check_key_is_free(lookups, old.run)
                if command.from_node:
                    locate(log.plan(lookups.plan_of(old.run.task) or old.plan), command.from_node)
                return command, None
            command = _checked(command, _newest_plan(connection, command.task))
            found = None
            with _unless_declared(command):
                found = reused(log, lookups, command)
            if found is None or command.debounce is not None:
                return command, None
            # Only the runtime can say whether a poller is replaced, or what a class takes.
            is_unsure = command.meaning or lookups.run(found).fingerprint
            return command, None if is_unsure and is_owned(self.path) else found

    def _expected_run(self, queued: QueuedCommand) -> str:
        """That of a start which is only stored, and may join an earlier one under its key."""
        command = queued.command
        if not isinstance(command, StartRun) or command.binds_key:
            return queued.id
        with files.explained(self.path):
            first = self._inbox.claimant(command.task, str(command.key))
        with _unless_declared(command), self._connect() as connection:
            if found := reused(Log(connection), Lookups(connection), command):
                return found
            if isinstance(first, StartRun) and _joins(command, first):
                return first.run_id
        return queued.id

    def _may_take_effect(self, command: Aimed) -> bool:
        """What costs more to judge is left to the runtime, if one is up."""
        id, is_open = command.run_id, True
        try:
            with self._connect() as connection:
                target = check_target(Log(connection), Lookups(connection), command)
                is_open = target.ended_at is None
        except NotFound:
            Outside(self, id).entry()  # raises, unless its start was still in the inbox
        if not isinstance(command, Steer) and not is_owned(self.path):
            with self._pending() as pending:
                _check_stored(command, pending)
        return is_open

    def _post(self, id: str, command: Sendable) -> QueuedCommand:
        if (owner := owner_of(self.path)) is None:
            refuse_older_runtime(self.path)
        with files.explained(self.path):
            return self._inbox.post(id, command, partial(self._hurry, owner) if owner else None)

    def _hurry(self, owner: int, queued: QueuedCommand) -> bool:
        ring(self.path, owner)
        for pause in pauses_between_looks(_PROMPT_SECONDS):
            time.sleep(pause)
            if self._stored_receipt(queued):
                return True
        return False

    def _receipt(self, queued: QueuedCommand) -> CommandApplied | None:
        """The runtime's answer, or None if there is no runtime to give one."""
        patience = math.inf if isinstance(queued.command, Prune) else _ANSWER_SECONDS
        for pause in pauses_between_looks(patience):
            if receipt := self._stored_receipt(queued):
                return receipt
            if not self._inbox.holds(queued) or not is_owned(self.path):
                break
            time.sleep(pause)
        return self._stored_receipt(queued)

    def _stored_receipt(self, queued: QueuedCommand) -> CommandApplied | None:
        with self._connect() as connection:
            return Log(connection).receipt(queued.id)


def _newest_plan(connection: sqlite3.Connection, task: str) -> Plan:
    return Log(connection).plan(str(Lookups(connection).plan_of(task)))


def _checked(start: StartRun, plan: Plan) -> StartRun:
    """Its inputs stay as they were given, for the class to see."""
    if plan.takes:
        settled = declared.by_schema(
            plan, start.inputs, start.principal, lenient=True, built=start.built
        )
        start = replace(start, meaning=settled.meaning)
        plan = replace(plan, limits=())  # their per= may read what the class fills in
    check_start(plan, start)
    return start


def _check_stored(command: SendSignal | RequestRounds, pending: Pending) -> None:
    if not (known := pending.plans(command.run_id)):
        return
    if isinstance(command, RequestRounds):
        check_polls(known[0])
        return
    signalling.check_name(command, known)
    declared.conform_signal(command, declared.signal_schema(command.name, known), lenient=True)
    with suppress(DamagedEvent):
        pending.check_can_take(command)


def _unless_declared(start: StartRun) -> AbstractContextManager[None]:
    """Inputs that differ as they were given may be the same once they have been through a class."""
    return suppress(KeyConflict) if start.meaning else nullcontext()


def _joins(later: StartRun, first: StartRun) -> bool:
    """Raises KeyConflict if the runtime would."""
    if later.debounce is not None and first.debounce is None:
        return False
    check_same(first, later)
    return True
