"""The process that owns a log, and runs its tasks."""

import atexit
import os
import queue
import threading
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from taskloom.actors.messages import Notice
from taskloom.actors.system import restarts
from taskloom.actors.system.command_handlers import plans_of, resolve
from taskloom.actors.system.commands import (
    Register,
    RestartRun,
    Result,
    Sendable,
    StartRun,
    StartRuns,
    TakeOver,
)
from taskloom.actors.system.promise import Promise
from taskloom.actors.system.subscriptions import Subscriptions
from taskloom.client import Client
from taskloom.clock import Clock
from taskloom.definition import arguments
from taskloom.definition.nodes.base import Task
from taskloom.endpoint import Endpoint
from taskloom.events.errors import BadValue, DamagedEvent, RuntimeClosed
from taskloom.events.ids import Ids
from taskloom.events.instants import SECOND, Duration, to_count, to_span
from taskloom.events.plans import Plan
from taskloom.events.storage import files
from taskloom.events.storage.log import Log
from taskloom.events.values.declared.schema import Type
from taskloom.owner import Owner, Setup, check_process
from taskloom.process import forking, signals
from taskloom.projections.lookups import Lookups
from taskloom.run import Run
from taskloom.standby import Standby, stand_by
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
        self._pid = os.getpid()
        self._subscriptions = Subscriptions()
        self._resources = arguments.named(resources, "resources")
        history = _History(self.path)
        self._registry = Registry(arguments.named(functions, "functions"), history, self._resources)
        router = Router(
            self._registry,
            self._clock,
            resources=self._resources,
            workers=to_count(workers, "workers"),
            processes=None if processes is None else to_count(processes, "processes"),
            cluster=cluster,
        )
        self._setup = Setup(
            self.path,
            self.views,
            self._clock,
            Ids(),
            router,
            Admission(self._registry, history),
            self._subscriptions,
            to_span(grace, "grace") / SECOND,
            None if keep is None else to_span(keep, "keep", positive=True),
        )
        self._plans: list[Plan] = []  # until it owns the log
        self._registry.register([tasks] if isinstance(tasks, Task) else tasks, self._plans.extend)
        self._owner: Owner | None = None
        self._standby: Standby | None = None
        self._registering = threading.RLock()  # so that none falls between standing by and owning
        self._close_lock = threading.RLock()
        self._blocks = ExitStack()  # holds the signal handlers while in a `with` block
        with signals.heard():
            if standby:
                self._standby = stand_by(self.path, self._take_over)
            else:
                self._own(Owner(self._setup, as_standby=False))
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
            if self._owner:
                self._owner.send(TakeOver([task.name]))

    @property
    def is_standby(self) -> bool:
        """Whether it still waits for another runtime to go."""
        return self._owner is None

    @property
    def hung_threads(self) -> int:
        """How many calls have been given up, by a timeout or an abort, and still hold a thread."""
        return len(self._owner.scheduler.hung) if self._owner else 0

    def serve(self) -> None:
        """Blocks until SIGINT or SIGTERM, or until another thread closes the runtime."""
        self._check_usable()
        woken: queue.SimpleQueue[object] = queue.SimpleQueue()  # safe to use in a signal handler
        dismissed = self._subscriptions.dismissed
        dismissed.listen(woken.put)
        with signals.handled(woken.put):
            while True:
                with suppress(queue.Empty):
                    woken.get(timeout=self._owner.stopping.glance_seconds if self._owner else 0.25)
                    break
        if dismissed.error and (dismissed.error.__cause__ or not self._closed):
            dismissed.result()

    def close(self) -> None:
        """Aborts nothing: no new step starts, and open runs go on at the next opening."""
        if os.getpid() != self._pid:
            return
        with self._close_lock, self._blocks, signals.deferred(self._hurry), ExitStack() as last:
            atexit.unregister(self._close_at_exit)
            last.callback(self._subscriptions.close, _SUBSCRIBERS_SECONDS)
            if self._standby:
                self._standby.stop()
                last.callback(self._standby.client.close)
            if self._owner:
                self._owner.close()
            elif not self._closed:
                self._on_idle()
                self._setup.router.close()
                self._subscriptions.dismiss(RuntimeClosed("the runtime is closed"))

    def _close_at_exit(self) -> None:
        if self._owner:
            self._owner.stopping.expose()
        self.close()

    def _hurry(self) -> None:
        if self._owner:
            self._owner.stopping.hurry()

    def _on_idle(self) -> None:
        self._stop_subscribers()
        self._closed = True

    def _take_over(self) -> None:
        """Each try has subscriptions of its own, since one that fails dismisses them."""
        standing, own = self._subscriptions, Subscriptions()
        self._own(Owner(self._setup._replace(subscriptions=own), as_standby=True))
        own.dismissed.listen(lambda dismissed: standing.dismiss(dismissed.error))  # for `serve`

    def _own(self, owner: Owner) -> None:
        with self._registering:
            owner.open(self._plans, self._on_idle)
            self._subscriptions, self._owner = owner.subscriptions, owner
        self._subscriptions.dismissed.listen(self._let_go_if_dead)

    def _let_go_if_dead(self, dismissed: Promise[None]) -> None:
        """Or its lock would tell health that a runtime is up, and keep a standby waiting."""

        def let_go() -> None:
            with self._close_lock:
                if self._owner:
                    self._owner.close()

        if dismissed.error and dismissed.error.__cause__:
            with suppress(RuntimeError):  # no thread can start, so closing will have to do it
                threading.Thread(target=let_go, name="taskloom-dead", daemon=True).start()

    def _check_usable(self) -> None:
        check_process(self._pid)
        if self._owner:
            self._owner.dispatcher.check_open()
        elif error := self._subscriptions.dismissed.error:
            raise RuntimeClosed(*error.args)

    def _client(self, *starts: StartRun | RestartRun) -> Client:
        """For as long as it stands by. Its calls work as well once this has taken over."""
        self._check_usable()
        assert self._standby
        for start in starts[:1]:
            self._standby.await_task(start)
        return self._standby.client

    def _new_id(self) -> str:
        return self._setup.ids.new()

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
            if self._owner:
                self._owner.send(Register(plans))
            else:
                self._plans += plans

    def _listen(self, callback: Callable[[Notice], object]) -> Callable[[], None]:
        self._check_usable()
        return (self._subscriptions if self._owner else self._client()).subscribe(callback)

    def _send(self, command: Sendable) -> Result:
        return self._owner.send(command) if self._owner else self._client()._send(command)

    def _launch(self, command: StartRun | RestartRun) -> Run:
        if self._resources and isinstance(command, StartRun):
            self._refuse_clashes([command])
        return (
            self._owner.launch(command) if self._owner else self._client(command)._launch(command)
        )

    def _launch_many(self, command: StartRuns) -> list[Run]:
        self._refuse_clashes(command.starts)
        if self._owner:
            return self._owner.launch_many(command)
        return self._client(*command.starts)._launch_many(command)

    def _refuse_clashes(self, starts: list[StartRun]) -> None:
        takes = self._takes(starts[0].task)
        names = set(takes.defaults if takes else ()).union(*(start.inputs for start in starts))
        for name in sorted(self._resources.keys() & names):
            self._registry.refuse_clash(starts[0].task, name)

    def _handle(self, run_id: str) -> Run:
        if self._owner:
            return self._owner.handle(run_id)
        assert self._standby
        return self._standby.client._handle(run_id)


class _History(NamedTuple):
    """Reads of the log outside its turns. The registry's come before it is opened, or even made."""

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

    def prepare_restart(self, command: RestartRun) -> RestartRun:
        """Whatever goes wrong is left for the turn to report."""
        with suppress(Exception), forking.reading(self.path) as connection:
            return restarts.prepare(_Snapshot(connection), command)
        return command


class _Snapshot(Lookups):
    @cached_property
    def log(self) -> Log:
        return Log(self._connection)
