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
    Action,
    Command,
    Register,
    Reopen,
    RestartRun,
    Result,
    SendSignal,
    StartRun,
    Steer,
    TakeOver,
)
from taskloom.actors.system.dispatcher import Dispatcher, tell
from taskloom.actors.system.engine import TIMERS_A_TURN, Engine, Input, Turn
from taskloom.actors.system.host import Ending
from taskloom.actors.system.promise import Promise
from taskloom.actors.system.subscriptions import Subscriptions
from taskloom.clock import Clock
from taskloom.definition import arguments
from taskloom.definition.nodes.base import Task
from taskloom.endpoint import Endpoint
from taskloom.events.errors import BadValue, DamagedEvent, LogError, RuntimeClosed
from taskloom.events.ids import Ids
from taskloom.events.instants import SECOND, Duration, Instant, to_count, to_span
from taskloom.events.plans import Plan
from taskloom.events.storage import files
from taskloom.events.storage.log import Log
from taskloom.events.types import Status
from taskloom.events.values.declared.schema import Type
from taskloom.process import forking, signals
from taskloom.process.blocked_runs import BlockedRuns, MayBeBlocked
from taskloom.process.inbox import Inbox
from taskloom.process.inbox_reader import DeliverBacklog, InboxReader, Poll
from taskloom.process.ownership import owning
from taskloom.process.stopping import Stopping
from taskloom.projections.lookups import Lookups
from taskloom.run import Outcome, Run, stored_ending, why_open
from taskloom.workers.admission import Admission
from taskloom.workers.registry import Registry
from taskloom.workers.router import Router

_SUBSCRIBERS_SECONDS = 5


class Runtime(Endpoint):
    """Owns the log at `path`, resumes what was open in it, and runs tasks until it is closed.

    tasks: those whose open runs may go on, and that can be started by name.
    workers: how many steps run on threads at once; a thread starts only when it is needed.
    processes: the same for `on="process"`. By default, one for each core.
    resources: sessions, pools and secrets, which fill parameters by name and are never stored.
    functions: code by step name, for a retired function or in place of one in a test.
    cluster: a `distributed.Client`, or a scheduler's address, for `on="cluster"`.
    grace: how long closing waits for running steps. Those that it gives up run again next time.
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
    ) -> None:
        if not isinstance(clock, Clock | None):
            raise BadValue(f"clock is {clock!r:.60}; give VirtualClock(), or leave it out")
        super().__init__(files.locate(path), clock or Clock())
        self._grace = to_span(grace, "grace") / SECOND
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
        plans: list[Plan] = []
        self._registry.register([tasks] if isinstance(tasks, Task) else tasks, plans.extend)
        self._blocks = ExitStack()  # holds the signal handlers while in a `with` block
        with signals.heard(), ExitStack() as parts:
            self._open(parts, plans)
            self._parts = parts.pop_all()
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
        self._send(TakeOver([task.name]))

    @property
    def hung_threads(self) -> int:
        """How many calls have been given up, by a timeout or an abort, and still hold a thread."""
        return len(self._scheduler.hung)

    def subscribe(self, callback: Callable[[Notice], object]) -> Callable[[], None]:
        self._check_usable()
        return self._subscriptions.subscribe(callback)

    def serve(self) -> None:
        """Blocks until SIGINT or SIGTERM, or until another thread closes the runtime."""
        self._check_usable()
        woken: queue.SimpleQueue[object] = queue.SimpleQueue()  # safe to use in a signal handler
        dismissed = self._subscriptions.dismissed
        dismissed.listen(woken.put)
        with signals.handled(woken.put):
            while True:
                with suppress(queue.Empty):
                    woken.get(timeout=self._stopping.glance_seconds)
                    break
        if dismissed.done and not self._closed:
            dismissed.result()

    def close(self) -> None:
        """Aborts nothing: no new step starts, and open runs go on at the next opening."""
        if os.getpid() != self._pid:
            return
        with self._close_lock, self._blocks, signals.deferred(self._stopping.hurry):
            atexit.unregister(self._close_at_exit)
            self._parts.close()

    def _close_at_exit(self) -> None:
        self._stopping.expose()
        self.close()

    def _open(self, parts: ExitStack, plans: list[Plan]) -> None:
        """Closing undoes these steps, last first."""
        parts.callback(self._subscriptions.close, _SUBSCRIBERS_SECONDS)
        store = parts.enter_context(owning(self.path, self._subscriptions.fail_waits))
        with forking.unforked(), files.explained(self.path):
            store.ensure_views()
        parts.callback(self._router.close)
        engine = _ForkSafeEngine(store, self._router, self._ids)
        self._scheduler = engine.scheduler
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

    def _check_usable(self) -> None:
        if os.getpid() != self._pid:
            raise RuntimeClosed(
                f"this Runtime belongs to process {self._pid}, from which this one was forked; "
                "use Client(path) here"
            )
        self._dispatcher.check_open()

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
        self._send(Register(plans))

    def _send(self, command: Command) -> Result:
        self._check_usable()
        if isinstance(command, SendSignal) and (admit := self._admission.prepare(command)):
            command = admit()
        return self._dispatcher.ask(command)

    def _launch(self, command: StartRun | RestartRun) -> Run:
        self._check_usable()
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

    def steer(self, action: Action) -> bool:
        return bool(self._runtime._send(Steer(self._run_id, action)))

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
