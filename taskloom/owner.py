"""The parts of a runtime that exist while it owns its log."""

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

import pykka

from taskloom.actors.system.command_handlers import resolve
from taskloom.actors.system.commands import (
    Aimed,
    Command,
    Register,
    Reopen,
    RestartRun,
    Result,
    SendSignal,
    StartRun,
    StartRuns,
    TakeOver,
)
from taskloom.actors.system.dispatcher import Dispatcher, tell
from taskloom.actors.system.engine import Engine
from taskloom.actors.system.host import Ending
from taskloom.actors.system.loading import variables_of
from taskloom.actors.system.promise import Promise, settled
from taskloom.actors.system.subscriptions import Subscriptions
from taskloom.clock import Clock
from taskloom.events.errors import LogError, RuntimeClosed
from taskloom.events.ids import Ids
from taskloom.events.instants import Instant, Span
from taskloom.events.plans import Plan
from taskloom.events.storage import files
from taskloom.events.storage.log import Log
from taskloom.events.types import Status
from taskloom.events.values import Value
from taskloom.process import forking, signals
from taskloom.process.blocked_runs import BlockedRuns, MayBeBlocked
from taskloom.process.doorbell import doorbell
from taskloom.process.inbox import Inbox
from taskloom.process.inbox_reader import DeliverBacklog, InboxReader, Poll
from taskloom.process.ownership import owning
from taskloom.process.stopping import Stopping
from taskloom.projections.lookups import Lookups
from taskloom.projections.views.queries import Views
from taskloom.run import Outcome, Run, stored_ending, why_open
from taskloom.workers.admission import Admission
from taskloom.workers.outlasting import Outlasting, Predecessor
from taskloom.workers.router import Router


class Setup(NamedTuple):
    """What a runtime has whether or not it owns the log."""

    path: Path
    views: Views
    clock: Clock
    ids: Ids
    router: Router
    admission: Admission
    subscriptions: Subscriptions
    grace: float
    keep: Span | None


class Owner:
    """Raises AlreadyRunning. Commands reach it once they have been checked and encoded."""

    def __init__(self, setup: Setup, *, as_standby: bool) -> None:
        self.path, self.views, self.clock = setup.path, setup.views, setup.clock
        self.subscriptions, self._setup, self._pid = setup.subscriptions, setup, os.getpid()
        self._parts = ExitStack()  # closing undoes each step of opening, last first
        self._may_try_again = as_standby  # until it has opened
        on_gone, shrinking = setup.subscriptions.fail_waits, setup.keep is not None
        self._store = self._parts.enter_context(
            owning(self.path, on_gone, shrinking=shrinking, is_patient=not as_standby)
        )
        setup.router.predecessor = Predecessor.of(self.path) if as_standby else None

    def open(self, plans: list[Plan], on_idle: Callable[[], None]) -> None:
        """Closing calls `on_idle` once the steps have had their grace. Commands still work then."""
        with self._parts as parts:
            self._open(parts, plans, on_idle)
            self._parts, self._may_try_again = parts.pop_all(), False

    def close(self) -> None:
        self._parts.close()

    def check_usable(self) -> None:
        check_process(self._pid)
        self.dispatcher.check_open()

    def send(self, command: Command) -> Result:
        check_process(self._pid)
        if isinstance(command, (StartRun, StartRuns, SendSignal)):
            admit = self._setup.admission.prepare(command)
            command = admit() if admit else command
        return self.dispatcher.ask(self._setup.admission.work_ahead(command))

    def launch(self, command: StartRun | RestartRun) -> Run:
        ending = self.subscriptions.ending(command.run_id)
        return self._started(command.run_id, str(self.send(command)), ending)

    def launch_many(self, command: StartRuns) -> list[Run]:
        wanted = [start.run_id for start in command.starts]
        endings = list(map(self.subscriptions.ending, wanted))
        return list(map(self._started, wanted, cast("list[str]", self.send(command)), endings))

    def handle(self, run_id: str) -> Run:
        with forking.reading(self.path) as connection:
            if (lookups := Lookups(connection)).status_of(run_id) is None:
                run_id = lookups.run(resolve(Log(connection), run_id)).id
        return Run(run_id, _Inside(self, run_id, None))

    def _started(self, wanted_id: str, run_id: str, ending: Promise[Ending]) -> Run:
        return Run(run_id, _Inside(self, run_id, ending if run_id == wanted_id else None))

    def _open(self, parts: ExitStack, plans: list[Plan], on_idle: Callable[[], None]) -> None:
        setup, router = self._setup, self._setup.router
        with forking.unforked(), files.explained(self.path):
            self._store.ensure_views()
        engine = Engine(self._store, router, setup.ids, setup.keep, forking.unforked)
        self.scheduler = engine.scheduler
        parts.callback(self._for_good, self._mark_outlasting)
        parts.callback(self._for_good, router.close)
        self.stopping = Stopping(engine, lambda: self.dispatcher, self.clock, setup.grace)
        signals.listeners.add(self.stopping.signalled)
        parts.callback(signals.listeners.discard, self.stopping.signalled)
        blocked_runs = _start(parts, BlockedRuns, threading.Event(), self.path, self.views)
        self.dispatcher = dispatcher = Dispatcher(
            engine,
            router,
            self.clock,
            self.subscriptions,
            explain=partial(files.explain, self.path),
            on_blocked=lambda actors: tell(blocked_runs, MayBeBlocked(actors)),
            screen=self.stopping.screen,
        )
        parts.callback(dispatcher.close)
        self.clock.serve(dispatcher)
        dispatcher.ask(Register(plans))
        parts.callback(self._for_good, router.flush_journals)
        parts.callback(self._for_good, on_idle)
        parts.callback(self.stopping.wind_down)
        bell = parts.enter_context(doorbell(self.path, self._pid))
        inbox_reader = _start(
            parts, InboxReader, bell, Inbox(self.path), dispatcher, setup.admission
        )
        with files.explained(self.path):
            inbox_reader.ask(DeliverBacklog())
        # After the backlog, which may hold a stop for one of those pollers
        if polling := [plan.task for plan in plans if plan.polling]:
            dispatcher.ask(TakeOver(polling))
        dispatcher.ask(Reopen())
        inbox_reader.tell(Poll())

    def _for_good(self, close: Callable[[], None]) -> None:
        """Closes a part of the runtime, unless a standby needs it for its next try."""
        if not self._may_try_again:
            close()

    def _mark_outlasting(self) -> None:
        self._setup.router.outlasting = outlasting = Outlasting(self.path)
        outlasting.mark(job for job in self.scheduler.running.values() if job.pool != "process")


def check_process(pid: int) -> None:
    if os.getpid() != pid:
        raise RuntimeClosed(
            f"this Runtime belongs to process {pid}, from which this one was forked; "
            "use Client(path) here"
        )


def _start(
    parts: ExitStack, kind: type[pykka.Actor], stopping: threading.Event, *arguments: object
) -> pykka.ActorRef[Any]:
    """An actor that pauses, and whose last argument is the event that ends its pause."""
    actor = kind.start(*arguments, stopping)
    parts.callback(actor.stop)
    parts.callback(stopping.set)
    return actor


class _Inside:
    """A handle's link to a run of this runtime. `ending` is given if it cannot have been missed."""

    def __init__(self, owner: Owner, run_id: str, ending: Promise[Ending] | None) -> None:
        self._owner = owner
        self._run_id = run_id
        self._ending = ending

    def status(self) -> Status:
        if self._ending and self._ending.done and not self._ending.error:
            return self._ending.result().event.status
        with forking.reading(self._owner.path) as connection:
            lookups = Lookups(connection)
            return Status(lookups.status_of(self._run_id) or lookups.run(self._run_id).status)

    def wait(self, seconds: float | None, for_value: bool = False) -> Outcome:
        ending = self._watch()
        if not ending.done:
            self._owner.check_usable()
            self._owner.dispatcher.caller_waited = True
            try:
                self._owner.clock.wait(ending, seconds, self._stuck)
            except TimeoutError:
                raise TimeoutError(why_open(self._owner.views.entry(self._run_id))) from None
        return Outcome(ending.result(), self._owner.views)

    async def wait_async(self) -> Outcome:
        import asyncio

        if self._ending is None:
            await asyncio.to_thread(self._watch)
        if self._owner.clock.ticks_by_itself and not self._watch().done:
            self._owner.check_usable()
            await settled(self._watch())
        return self.wait(None) if self._watch().done else await asyncio.to_thread(self.wait, None)

    def send(self, command: Aimed) -> bool:
        return bool(self._owner.send(command))

    def variables(self) -> dict[str, Value]:
        with forking.reading(self._owner.path) as connection:
            return variables_of(Log(connection), self._run_id)

    def now(self) -> Instant:
        return self._owner.clock.instant()

    def _watch(self) -> Promise[Ending]:
        if (known := self._ending) and isinstance(known.error, LogError):
            self._ending = None  # the log may be back
        if self._ending is None:
            ending = self._owner.subscriptions.ending(self._run_id)
            with forking.reading(self._owner.path) as connection:
                Lookups(connection).run(self._run_id)
                if stored := stored_ending(Log(connection), self._run_id):
                    ending = Promise()
                    ending.settle(stored)
            self._ending = ending
        return self._ending

    def _stuck(self) -> str | None:
        with forking.reading(self._owner.path) as connection:
            if Lookups(connection).time_can_end(self._run_id):
                return None
        return why_open(self._owner.views.entry(self._run_id))
