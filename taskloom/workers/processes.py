"""`on="process"`: steps in worker processes, which start as they are needed and are used again."""

import pickle
import signal
import threading
from types import FunctionType
from typing import Any

from taskloom.clock import Clock
from taskloom.context import StepAborted, StepContext
from taskloom.workers import main_guard
from taskloom.workers.calls import Call, End
from taskloom.workers.retrying import CannotSend
from taskloom.workers.sending import PickledCall
from taskloom.workers.spawned import Worker
from taskloom.workers.threads import ThreadPool


class WorkerDied(Exception):
    """The process that ran the step ended, as by a segfault or for lack of memory."""


class ProcessPool(ThreadPool):
    """A thread sees each call through. An abandoned one may clean up, then its worker is killed."""

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self._workers: set[Worker] = set()
        self._free: list[Worker] = []
        self._closed = False
        self._lock = threading.Lock()

    def close(self) -> None:
        super().close()
        with self._lock:
            self._closed = True
            workers, self._workers, self._free = self._workers, set(), []
        try:
            for worker in workers:
                worker.give_up()
            for worker in workers:
                worker.await_clean_up()
        finally:
            for worker in workers:
                worker.kill()
            for worker in workers:
                worker.end()

    def _perform(self, call: Call, context: StepContext) -> End:
        pickled = PickledCall(call, Pickler, self._clock)
        worker = self._take()
        ready = worker.get_ready(context)
        if context.aborted:
            # Left to finish starting, or a timeout shorter than that would hit every attempt.
            self._free.append(worker)
            return call.failure(StepAborted())
        answer = worker.perform(pickled, context) if ready else None
        if context.aborted:
            worker.give_up()
            worker.await_clean_up()
        if not answer or context.aborted:
            return _death(call, self._retire(worker), started=ready)
        if answer.reusable:
            self._free.append(worker)
        else:
            self._retire(worker)
        cause = answer.report.error
        return _told_to_stop(call) if cause and cause.type == "KeyboardInterrupt" else answer.report

    def _take(self) -> Worker:
        with self._lock:
            if self._closed:
                raise StepAborted
            while self._free:
                worker = self._free.pop()
                if worker.is_alive:
                    return worker
                worker.end()
                self._workers.remove(worker)
            worker = Worker()
            self._workers.add(worker)
            return worker

    def _retire(self, worker: Worker) -> int:
        code = worker.end()
        with self._lock:
            self._workers.discard(worker)
        return code


class Pickler(pickle.Pickler):
    """Also refuses what pickles by a name that no worker would find."""

    def reducer_override(self, thing: Any) -> Any:
        by_name = isinstance(thing, type | FunctionType)
        if by_name and thing.__module__ == "__main__" and not main_guard.main_script():
            raise pickle.PicklingError(
                f"{thing.__name__} is in a notebook, a prompt or a package's __main__.py, which a "
                "worker cannot import"
            )
        return NotImplemented


def _told_to_stop(call: Call) -> End:
    """As when a service manager stops the runtime and its children."""
    return call.interruption("its worker process was told to stop", suspect=True)


def _death(call: Call, code: int, *, started: bool) -> End:
    if -code in (signal.SIGINT, signal.SIGTERM):
        return _told_to_stop(call)
    if code < 0:
        hint = ", as happens when memory runs out" if code == -signal.SIGKILL else ""
        how = f"signal {-code} ({signal.strsignal(-code)})"
        return call.failure(WorkerDied(f"the worker process died of {how}{hint}"))
    if started:
        return call.failure(WorkerDied(f"the worker process exited with code {code}"))
    what = "opens a Runtime" if code == main_guard.UNGUARDED else f"exits with code {code}"
    reason = f"the main script {what} when a worker process imports it; {main_guard.REMEDY}"
    return call.failure(CannotSend(reason))
