"""Sends each job to the kind of worker that its step asks for."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from taskloom.actors.engine import JobEnded
from taskloom.actors.messages import Failure
from taskloom.actors.world import Job
from taskloom.clock import Clock
from taskloom.context import Identity
from taskloom.events.plans import Place
from taskloom.events.terms import Error
from taskloom.workers.calls import Call, Pool
from taskloom.workers.coroutines import LoopPool
from taskloom.workers.registry import Registry
from taskloom.workers.threads import ThreadPool

MAX_ASYNC_STEPS = 10_000


class Router:
    """The gate's `Executor`. A pool is made when its first step comes."""

    def __init__(
        self,
        registry: Registry,
        clock: Clock,
        post: Callable[[JobEnded], None],
        *,
        resources: Mapping[str, object],
        workers: int,
        processes: int | None,
        cluster: Any,
    ) -> None:
        self.capacities = {
            "thread": workers,
            "async": MAX_ASYNC_STEPS,
            "process": processes or min(workers, os.cpu_count() or 1),
            "cluster": workers,
        }
        self._registry = registry
        self._clock = clock
        self._post = post
        self._resources = resources
        self._cluster = cluster
        self._pools: dict[str, Pool] = {}

    def pool(self, task: str, name: str, place: Place) -> str | None:
        function = self._registry.function(task, name)
        if function is None:
            return None
        return "async" if place == "thread" and function.is_async else place

    def start(self, job: Job) -> Callable[[], None]:
        try:
            call = self._call(job)
            return self._pool(job.pool).start(call, lambda end: self._post(JobEnded(job, end)))
        except Exception as error:
            cause = Error.from_exception(error).brief()
            self._post(
                JobEnded(job, Failure(path=job.address.path, attempt=job.attempt, error=cause))
            )
            return lambda: None

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()

    def _call(self, job: Job) -> Call:
        task, step = job.run.task, job.step
        function = self._registry.function(task, step.name)
        assert function is not None
        return Call(
            function,
            function.select(step, job.variables, self._resources),
            step.kind,
            job.address.path,
            Identity(
                job.run_id, task, step.name, job.attempt, job.idempotency_key, job.run.principal
            ),
            self._registry.retry_on(task, step),
        )

    def _pool(self, name: str) -> Pool:
        if name not in self._pools:
            self._pools[name] = (
                LoopPool(self._clock) if name == "async" else ThreadPool(self._clock)
            )
        return self._pools[name]
