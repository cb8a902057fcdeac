"""Attempts that are still running when their runtime has closed, as a stuck thread may be.

Their process marks each with a lock on the log. A standby takes over at once, but holds the next
attempt of such a step back until the mark has gone.
"""

import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple, Self

from taskloom.actors.context import Job
from taskloom.context import StepAborted, StepContext
from taskloom.events.storage import locks
from taskloom.events.storage.notes import Progress
from taskloom.events.types import Address
from taskloom.workers.calls import Call, Pool, Reply

_LOOK_SECONDS = 0.05
_WAITING = Progress(None, "it waits for its last attempt, which the earlier owner is still running")


class Outlasting:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._marks: dict[Job, ExitStack] = {}

    def mark(self, jobs: Iterable[Job]) -> None:
        for job in [job for job in jobs if not job.has_returned]:
            with suppress(OSError), ExitStack() as held:  # the log may have been moved
                held.enter_context(locks.borrowed(self._path)).mark(str(job.address))
                self._marks[job] = held.pop_all()
            if job.has_returned:
                self.release(job)

    def release(self, job: Job) -> None:
        self._marks.pop(job, ExitStack()).close()


class Predecessor(NamedTuple):
    path: Path

    @classmethod
    def of(cls, path: Path) -> Self | None:
        """None unless an earlier owner's process is still running some attempt."""
        return found if (found := cls(path)).is_running(None) else None

    def is_running(self, address: Address | None) -> bool:
        with suppress(OSError), locks.borrowed(self.path) as asking:
            return asking.is_marked(str(address) if address else None)
        return False

    def start(
        self, address: Address, pool: Pool, call: Call, context: StepContext, reply: Reply
    ) -> Callable[[], None]:
        """As the pool does, once the earlier attempt has ended."""
        if not self.is_running(address):
            return pool.start(call, context, reply)
        given_up, lock = threading.Event(), threading.Lock()
        abandons = [given_up.set]

        def wait() -> None:
            context.record(_WAITING)
            while self.is_running(address) and not given_up.wait(_LOOK_SECONDS):
                pass
            try:
                with lock:
                    if given_up.is_set():
                        raise StepAborted
                    context.record(Progress(None, ""))
                    abandons.append(pool.start(call, context, reply))
            except BaseException as error:
                reply(call.failure(error))

        def abandon() -> None:
            with lock:
                abandons[-1]()

        threading.Thread(target=wait, name="taskloom-outlasted", daemon=True).start()
        return abandon
