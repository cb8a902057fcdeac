"""Sends each job to the kind of worker that its step asks for."""

import os
import sys
from collections.abc import Mapping
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, cast

from msgspec.structs import replace

from taskloom.actors.context import Job
from taskloom.actors.messages import Failure, Interrupted, Success
from taskloom.actors.system.dispatcher import Dispatcher
from taskloom.actors.system.turn import JobEnded
from taskloom.clock import Clock
from taskloom.context import Identity, StepContext
from taskloom.events import exceptions, tracing
from taskloom.events.errors import BadValue
from taskloom.events.plans import Place, Step
from taskloom.events.storage.outlines import LARGE, prepare
from taskloom.events.values import Value
from taskloom.workers import main_guard
from taskloom.workers.calls import Call, End, Pool, log_trouble
from taskloom.workers.functions import Function
from taskloom.workers.journals import Journals
from taskloom.workers.masking import Secrets
from taskloom.workers.outlasting import Outlasting, Predecessor
from taskloom.workers.registry import Registry
from taskloom.workers.retrying import CannotSend, RetryOn
from taskloom.workers.threads import ThreadPool

if TYPE_CHECKING:
    from opentelemetry.trace import Span

MAX_ASYNC_STEPS = 10_000

_INSTALL = "install taskloom with its `dask` extra"


class Router:
    """The `Pools` and `Workers` of the actors' system. Each kind is imported when first used."""

    def __init__(
        self,
        registry: Registry,
        clock: Clock,
        *,
        resources: Mapping[str, object],
        workers: int,
        processes: int | None,
        cluster: object,
    ) -> None:
        main_guard.refuse_runtime_on_import()
        self.capacities = {
            "thread": workers,
            "async": MAX_ASYNC_STEPS,
            "process": processes or min(workers, os.cpu_count() or 1),
            "cluster": workers,
        }
        self._registry = registry
        self._clock = clock
        self._resources = resources
        self._secrets = Secrets(resources)
        self._journals = Journals(self._secrets)
        self.outlasting: Outlasting | None = None  # once it has closed with steps still running
        self.predecessor: Predecessor | None = None  # if the last owner has
        self._pools: dict[str, Pool] = {}
        if cluster is not None:
            self._pools["cluster"] = _cluster_pool(clock, cluster)
        registry.check = self._check

    def pool(self, task: str, name: str, place: Place) -> str | None:
        function = self._registry.function(task, name)
        if function is None:
            return None
        return "async" if place == "thread" and function.is_async else place

    def start(self, job: Job, dispatcher: Dispatcher) -> None:
        # The event loop has other steps to run, so it cannot lend its thread to a turn.
        report = dispatcher.post if job.pool == "async" else dispatcher.hand_in
        as_item = self._item_taken(job) if job.step.undo else None
        run, span = job.run, None
        if tracing.API in sys.modules and tracing.is_on():
            span = tracing.start_attempt(
                job.run_id, run.task, job.step.name, job.attempt, run.trace
            )
        identity = Identity(
            job.run_id,
            run.task,
            job.step.name,
            job.attempt,
            job.idempotency_key,
            run.principal,
            run.tick,
        )
        context = StepContext(identity, self._clock, partial(self._journals.add, job, dispatcher))

        def reply(end: End) -> None:
            if type(end) is not Success:
                self._secrets.refresh()
                end = self._publishable(job, end)
            elif as_item:
                end = replace(end, writes=as_item)
            if (size := len(end.data) if type(end) is Success else 0) >= LARGE:
                prepare(cast("Success", end).data)
            if job.notes:
                self._journals.end(job)
            if span:
                tracing.end_attempt(span, _error_type(job, end))
            job.has_returned = True
            if self.outlasting:
                self.outlasting.release(job)
            report(JobEnded(job, end, size))

        try:
            pool = self._pools.get(job.pool) or self._pool(job.pool)
            call = self._call(job, identity, span)
            if self.predecessor and job.attempt > 1:
                job.give_up = self.predecessor.start(job.address, pool, call, context, reply)
            else:
                job.give_up = pool.start(call, context, reply)
        except Exception as error:
            cause = exceptions.describe(error).brief()
            report = dispatcher.post  # this thread is in the middle of a turn
            reply(Failure(path=job.address.path, attempt=job.attempt, error=cause))

    def abandon(self, job: Job) -> None:
        if job.give_up:
            job.give_up()

    def flush_journals(self) -> None:
        """Before the last turn."""
        self._journals.close()

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()

    def _publishable(self, job: Job, end: End) -> End:
        """Every failure and interruption passes here, on its way to the log and the log lines."""
        if isinstance(end, Interrupted):
            end = replace(end, reason=self._secrets.mask(end.reason))
        elif end.error:
            end = replace(end, error=exceptions.storable(end.error, self._secrets.mask))
        if not job.abandoned:
            labels = {"run": job.run_id, "task": job.run.task, "step": job.step.name}
            log_trouble(end, {**labels, "attempt": job.attempt})
        return end

    def _check(self, step: Step, function: Function, retry_on: RetryOn) -> None:
        """Finds at registration what would keep a step from reaching its worker."""
        from taskloom.workers import sending

        if step.on == "process":
            from taskloom.workers.processes import Pickler

            main_guard.check_main_script()
        else:
            self._pool("cluster")
            from taskloom.workers.cluster import Pickler
        sending.check(
            Pickler, function.code, function.resources(step, self._resources), retry_on.classes
        )

    def _call(self, job: Job, identity: Identity, span: "Span | None") -> Call:
        task, step = job.run.task, job.step
        function = self._registry.function(task, step.name)
        assert function is not None
        return Call(
            function,
            function.select(step, job.variables, self._resources, job.run.inputs),
            step.kind,
            job.address.path,
            identity,
            self._registry.retry_on(task, step),
            span,
        )

    def _item_taken(self, job: Job) -> dict[str, Value]:
        """Under the name of the parameter that gets it, which the step's undo may have too."""
        function, item = self._registry.function(job.run.task, job.step.name), job.variables.item
        name = function and item and function.sources(job.step, job.variables, self._resources).item
        return {name: item.whole} if name and item else {}

    def _pool(self, name: str) -> Pool:
        if name not in self._pools:
            self._pools[name] = self._new_pool(name)
        return self._pools[name]

    def _new_pool(self, name: str) -> Pool:
        if name == "cluster":
            raise CannotSend(
                f'on="cluster" needs a cluster; {_INSTALL}, and give Runtime(cluster=) a '
                "distributed.Client or a scheduler's address"
            )
        if name == "process":
            from taskloom.workers.processes import ProcessPool

            return ProcessPool(self._clock)
        if name == "async":
            from taskloom.workers.coroutines import LoopPool

            return LoopPool()
        return ThreadPool(self._clock)


def _error_type(job: Job, end: End) -> str | None:
    if job.abandoned or isinstance(end, Interrupted):
        return "GivenUp" if job.abandoned else "Interrupted"
    return end.error.type if end.error else None


def _cluster_pool(clock: Clock, cluster: object) -> Pool:
    if not find_spec("distributed"):
        raise BadValue(f"cluster= needs Dask, which is not installed; {_INSTALL}")
    from taskloom.workers.cluster import ClusterPool

    return ClusterPool(clock, cluster)
