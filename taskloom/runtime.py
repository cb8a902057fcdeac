"""The process that owns a log, and runs its tasks."""

import asyncio
import atexit
import os
import queue
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import pykka

from taskloom.actors.messages import Notice
from taskloom.actors.system.command_handlers import plans_of, resolve
from taskloom.actors.system.commands import (
    Aimed,
    Command,
    Register,
    Reopen,
    RestartRun,
    Result,
    Sendable,
    SendSignal,
    StartRun,
    TakeOver,
)
from taskloom.actors.system.dispatcher import Dispatcher, tell
from taskloom.actors.system.engine import TIMERS_A_TURN, Engine, Input, Turn
from taskloom.actors.system.host import Ending
from taskloom.actors.system.loading import variables_of
from taskloom.actors.system.promise import Promise
from taskloom.actors.system.subscriptions import Subscriptions
from taskloom.client import Client
from taskloom.clock import Clock
from taskloom.definition import arguments
from taskloom.definition.nodes.base import Task
from taskloom.endpoint import Endpoint
from taskloom.events.errors import AlreadyRunning, BadValue, DamagedEvent, LogError, RuntimeClosed
from taskloom.events.ids import Ids
from taskloom.events.instants import SECOND, Duration, Instant, to_count, to_span
from taskloom.events.plans import Plan
from taskloom.events.reporting import alert
from taskloom.events.storage import files, locks
from taskloom.events.storage.log import Log
from taskloom.events.storage.notes import Notes
from taskloom.events.types import Status
from taskloom.events.values import Value
from taskloom.events.values.declared.schema import Type
from taskloom.process import forking, signals
from taskloom.process.blocked_runs import BlockedRuns, MayBeBlocked
from taskloom.process.inbox import Inbox
from taskloom.process.inbox_reader import DeliverBacklog, InboxReader, Poll
from taskloom.process.ownership import owning
from taskloom.process.stopping import Stopping
from taskloom.projections.lookups import Lookups
from taskloom.projections.store import SqliteStore
from taskloom.run import Outcome, Run, stored_ending, why_open
from taskloom.standby import Standby
from taskloom.workers.admission import Admission
from taskloom.workers.outlasting import Outlasting, Predecessor
from taskloom.workers.registry import Registry
from taskloom.workers.router import Router

_SUBSCRIBERS_SECONDS = 5
_CREATION_SECONDS = 0.1


class Runtime(Endpoint):
    """Owns the log at `path`, resumes what was open in it, and runs tasks until it is closed.

    tasks: those whose open runs may go on, and that can be started by name.
    workers: how many steps run on threads at once; a thread starts only when it is needed.
    processes: the same for `on="process"`. By default, one for each core.
    resources: sessions, pools and secrets, which fill parameters by name and are never stored.
    functions: code by step name, for a retired function or in place of one in a test.
    cluster: a `distributed.Client`, or a scheduler's address, for `on="cluster"`.
    grace: how long closing waits for running steps. Those that it gives up run again next time.
    keep: prunes, in the background, the runs and rounds that ended longer ago than this.
    standby: if another runtime owns the log, act as a client until that goes, and then take over.
    """

    def __init__(
        self,
        path: files.StrPath,
        tasks: Iterable[Task] = (),
        *,
        workers: int = 256,
        processes: int | None = None,
        resources: Mapping[str, object] | None = None,
        functions: Mapping[str, Callable[..., Any]] | None = None,
        clock: Clock | None = None,
        cluster: Any = None,
        grace: Duration = 10,
        keep: Duration | None = None,
        standby: bool = False,
    ) -> None:
        if not isinstance(clock, Clock | None):
            raise BadValue(f"clock is {clock!r:.60}; give VirtualClock(), or leave it out")
        super().__init__(files.locate(path), clock or Clock())
        self._grace = to_span(grace, "grace") / SECOND
        self._keep = None if keep is None else to_span(keep, "keep", positive=True)
        self._pid = os.getpid()
        self._ids = Ids()
        self._subscriptions = Subscriptions()
        self._resources = arguments.named(resources, "resources")
        history = _History(self.path)
        self._registry = Registry(arguments.named(functions, "functions"), history, self._resources)
        self._admission = Admission(self._registry, history.plans_of)
        self._router = Router(
            self._registry,
            self._clock,
            resources=self._resources,
            workers=to_count(workers, "workers"),
            processes=None if processes is None else to_count(processes, "processes"),
            cluster=cluster,
        )
        self._close_lock = threading.RLock()
        self._plans: list[Plan] = []  # until it owns the log
        self._registering = threading.RLock()
        self._registry.register([tasks] if isinstance(tasks, Task) else tasks, self._plans.extend)
        self._blocks = ExitStack()  # holds the signal handlers while in a `with` block
        self._parts = ExitStack()
        self._stopping: Stopping | None = None
        self._standby: Standby | None = None
        self._died: RuntimeClosed | None = None
        self._client: Client | None = None  # while it stands by
        with signals.heard():
            if standby:
                self._stand_by()
            else:
                self._own()
        atexit.register(self._close_at_exit)

    def __enter__(self) -> Self:
        """Until it closes, SIGTERM ends the block as Ctrl-C does, unless it has another handler."""
        self._blocks.enter_context(signals.heard())
        return self

    def register(self, task: Task) -> None:
        """Makes this the task's newest definition and code, even for its open runs.

        If it polls, and its definition has changed, it takes over from its open pollers.
        """
        self._check_usable()
        self._registry.register([task], self._store_plans)
        with self._registering:
            if not self._client:
                self._send(TakeOver([task.name]))

    @property
    def is_standby(self) -> bool:
        """Whether it still waits for another runtime to go."""
        return self._client is not None

    @property
    def hung_threads(self) -> int:
        """How many calls have been given up, by a timeout or an abort, and still hold a thread."""
        return 0 if self._client else len(self._scheduler.hung)

    def serve(self) -> None:
        """Blocks until SIGINT or SIGTERM, or until another thread closes the runtime."""
        self._check_usable()
        woken: queue.SimpleQueue[object] = queue.SimpleQueue()  # safe to use in a signal handler
        dismissed = self._subscriptions.dismissed
        dismissed.listen(woken.put)
        with signals.handled(woken.put):
            while True:
                with suppress(queue.Empty):
                    woken.get(timeout=self._stopping.glance_seconds if self._stopping else 0.25)
                    break
        if self._died:
            raise self._died
        if dismissed.done and not self._closed:
            dismissed.result()

    def close(self) -> None:
        """Aborts nothing: no new step starts, and open runs go on at the next opening."""
        if os.getpid() != self._pid:
            return
        with self._close_lock, self._blocks, signals.deferred(self._hurry):
            atexit.unregister(self._close_at_exit)
            if self._standby:
                self._standby.stop()
            if self._client and not self._subscriptions.dismissed.done:
                self._stop_subscribers()
                self._closed = True
                self._subscriptions.dismiss(RuntimeClosed("the runtime is closed"))
                self._router.close()
            self._parts.close()
            self._subscriptions.close(_SUBSCRIBERS_SECONDS)
            if self._standby:
                self._standby.client.close()

    def _close_at_exit(self) -> None:
        if self._stopping:
            self._stopping.expose()
        self.close()

    def _hurry(self) -> None:
        if self._stopping:
            self._stopping.hurry()

    def _stand_by(self) -> None:
        """With several starting at once, the winner may have yet to make the file."""
        while True:
            with suppress(AlreadyRunning):
                self._own(as_standby=True)
                return
            if locks.soon(self.path.exists, _CREATION_SECONDS):
                break
        self._client = Client(self.path)
        self._standby = Standby(self._client, self._take_over)

    def _take_over(self) -> None:
        try:
            self._own(as_standby=True)
        except AlreadyRunning:
            raise
        except Exception as error:
            alert("the standby could not take over", error, error=str(error))
            died = RuntimeClosed(f"the standby could not take over: {error}")
            self._died = died
            if not self._subscriptions.dismissed.done:
                self._subscriptions.dismiss(died)

    def _own(self, *, as_standby: bool = False) -> None:
        with ExitStack() as parts:
            options = {"patience": 0.0} if as_standby else {}
            on_gone, shrinking = self._subscriptions.fail_waits, self._keep is not None
            store = parts.enter_context(owning(self.path, on_gone, shrinking=shrinking, **options))
            self._router.predecessor = Predecessor.of(self.path) if as_standby else None
            with self._registering:
                self._open(parts, store, self._plans)
                self._client = None
            self._parts = parts.pop_all()

    def _open(self, parts: ExitStack, store: SqliteStore, plans: list[Plan]) -> None:
        """Closing undoes these steps, last first."""
        with forking.unforked(), files.explained(self.path):
            store.ensure_views()
        engine = _ForkSafeEngine(store, self._router, self._ids, self._keep)
        self._scheduler = engine.scheduler
        parts.callback(self._mark_outlasting)
        parts.callback(self._router.close)
        self._stopping = Stopping(engine, lambda: self._dispatcher, self._clock, self._grace)
        signals.listeners.add(self._stopping.signalled)
        parts.callback(signals.listeners.discard, self._stopping.signalled)
        blocked_runs = _start(parts, BlockedRuns, self.path, self.views)
        self._dispatcher = Dispatcher(
            engine,
            self._router,
            self._clock,
            self._subscriptions,
            explain=partial(files.explain, self.path),
            on_blocked=lambda actors: tell(blocked_runs, MayBeBlocked(actors)),
            screen=self._stopping.screen,
        )
        parts.callback(self._dispatcher.close)
        parts.callback(setattr, self, "_closed", True)
        self._clock.serve(self._dispatcher)
        self._dispatcher.ask(Register(plans))
        parts.callback(self._router.flush_journals)
        parts.callback(self._stop_subscribers)
        parts.callback(self._stopping.wind_down)
        inbox_reader = _start(
            parts, InboxReader, Inbox(self.path), self._dispatcher, self._admission
        )
        with files.explained(self.path):
            inbox_reader.ask(DeliverBacklog())
        # After the backlog, which may hold a stop for one of those pollers
        if polling := [plan.task for plan in plans if plan.polling]:
            self._dispatcher.ask(TakeOver(polling))
        self._dispatcher.ask(Reopen())
        inbox_reader.tell(Poll())

    def _mark_outlasting(self) -> None:
        running = (job for job in self._scheduler.running.values() if job.pool != "process")
        self._router.outlasting = outlasting = Outlasting(self.path)
        outlasting.mark(running)

    def _listen(self, callback: Callable[[Notice], object]) -> Callable[[], None]:
        self._check_usable()
        client = self._client
        return client.subscribe(callback) if client else self._subscriptions.subscribe(callback)

    def _check_usable(self) -> None:
        if os.getpid() != self._pid:
            raise RuntimeClosed(
                f"this Runtime belongs to process {self._pid}, from which this one was forked; "
                "use Client(path) here"
            )
        if self._client is None:
            self._dispatcher.check_open()
        elif self._subscriptions.dismissed.done:
            raise RuntimeClosed(*(self._died or RuntimeClosed("the runtime is closed")).args)

    def _new_id(self) -> str:
        return self._ids.new()

    def _task_names(self) -> Collection[str]:
        return self._registry.names()

    def _takes(self, task: str) -> Type | None:
        compiled = self._registry.compiled(task)
        return compiled.plan.takes if compiled else None

    def _starting(self, task: Task) -> AbstractContextManager[None]:
        self._check_usable()
        return self._registry.starting(task, self._store_plans)

    def _store_plans(self, plans: list[Plan]) -> None:
        with self._registering:
            if self._client:
                self._plans += plans
            else:
                self._send(Register(plans))

    def _send(self, command: Command) -> Result:
        self._check_usable()
        if client := self._client:
            return client._send(cast("Sendable", command))
        if isinstance(command, SendSignal) and (admit := self._admission.prepare(command)):
            command = admit()
        return self._dispatcher.ask(command)

    def _launch(self, command: StartRun | RestartRun) -> Run:
        self._check_usable()
        if self._client and self._standby:
            self._standby.await_task(command, lambda: not self._client)
            if client := self._client:
                return client._launch(command)
        if admit := self._admission.prepare(command):
            command = cast("StartRun", admit())
        if self._resources and isinstance(command, StartRun):
            for name in sorted(self._resources.keys() & command.inputs.keys()):
                self._registry.refuse_clash(command.task, name)
        ending = self._subscriptions.ending(command.run_id)
        run_id = str(self._dispatcher.ask(command))
        if run_id != command.run_id:
            return self._handle(run_id)
        return Run(run_id, _Inside(self, run_id, ending))

    def _handle(self, run_id: str) -> Run:
        if client := self._client:
            return client._handle(run_id)
        with self._connect() as connection:
            run_id = resolve(Log(connection), run_id)
            Lookups(connection).run(run_id)
        return Run(run_id, _Inside(self, run_id, None))


def _start(parts: ExitStack, kind: type[pykka.Actor], *arguments: object) -> pykka.ActorRef[Any]:
    """An actor that pauses, and whose last argument is the event that ends its pause."""
    stopping = threading.Event()
    actor = kind.start(*arguments, stopping)
    parts.callback(actor.stop)
    parts.callback(stopping.set)
    return actor


async def _settled(promise: Promise[Any]) -> None:
    loop, settled = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(settled.set)

    promise.listen(wake)
    try:
        await settled.wait()
    finally:
        promise.forget(wake)
    promise.result()


class _History(NamedTuple):
    """Reads of the log for the registry, which is filled before that is opened, or even made."""

    path: Path

    def stored_plans(self) -> list[Plan]:
        if not self.path.exists() or not self.path.stat().st_size:
            return []
        with forking.unforked(), files.reading(self.path) as connection:
            return list(Log(connection).stored_plans())

    def has_open_runs(self, task: str) -> bool:
        with forking.reading(self.path) as connection:
            return Lookups(connection).has_open_runs(task)

    def plans_of(self, run_id: str) -> list[Plan]:
        """What is damaged is left for the turn to report."""
        with suppress(DamagedEvent), forking.reading(self.path) as connection:
            log, lookups = Log(connection), Lookups(connection)
            entry = lookups.entry(resolve(log, run_id))
            if entry:
                return plans_of(log, entry, lookups.plan_of)
        return []


class _ForkSafeEngine(Engine):
    def turn(self, inputs: Sequence[Input], now: Instant, timers: int = TIMERS_A_TURN) -> Turn:
        with forking.unforked():
            return super().turn(inputs, now, timers)

    def write_notes(self, notes: Sequence[Notes]) -> None:
        with forking.unforked():
            super().write_notes(notes)


class _Inside:
    """A handle's link to a run of this runtime. `ending` is given if it cannot have been missed."""

    def __init__(self, runtime: Runtime, run_id: str, ending: Promise[Ending] | None) -> None:
        self._runtime = runtime
        self._run_id = run_id
        self._ending = ending

    def status(self) -> Status:
        if self._ending and self._ending.done and not self._ending.error:
            return self._ending.result().event.status
        with self._runtime._connect() as connection:
            return Status(Lookups(connection).run(self._run_id).status)

    def wait(self, seconds: float | None) -> Outcome:
        ending = self._watch()
        if not ending.done:
            self._runtime._check_usable()
            self._runtime._dispatcher.caller_waited = True
            try:
                self._runtime._clock.wait(ending, seconds, self._stuck)
            except TimeoutError:
                raise TimeoutError(why_open(self._runtime.views.entry(self._run_id))) from None
        return Outcome(ending.result())

    async def wait_async(self) -> Outcome:
        if self._runtime._clock.ticks_by_itself and not self._watch().done:
            self._runtime._check_usable()
            await _settled(self._watch())
        return self.wait(None) if self._watch().done else await asyncio.to_thread(self.wait, None)

    def send(self, command: Aimed) -> bool:
        return bool(self._runtime._send(command))

    def variables(self) -> dict[str, Value]:
        with self._runtime._connect() as connection:
            return variables_of(Log(connection), self._run_id)

    def now(self) -> Instant:
        return self._runtime._clock.instant()

    def _watch(self) -> Promise[Ending]:
        if (known := self._ending) and isinstance(known.error, LogError):
            self._ending = None  # the log may be back
        if self._ending is None:
            ending = self._runtime._subscriptions.ending(self._run_id)
            with self._runtime._connect() as connection:
                Lookups(connection).run(self._run_id)
                if stored := stored_ending(Log(connection), self._run_id):
                    ending = Promise()
                    ending.settle(stored)
            self._ending = ending
        return self._ending

    def _stuck(self) -> str | None:
        with self._runtime._connect() as connection:
            if Lookups(connection).time_can_end(self._run_id):
                return None
        return why_open(self._runtime.views.entry(self._run_id))
