"""What a running step can ask about itself."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from msgspec import Struct

from taskloom import logs
from taskloom.clock import Clock
from taskloom.events.errors import BadValue, NotAllowed
from taskloom.events.instants import SECOND, Duration, Instant, to_span
from taskloom.events.storage.notes import Progress
from taskloom.events.ticks import Tick
from taskloom.events.types import MAX_NAME, Principal, storable_text

if TYPE_CHECKING:
    from structlog.stdlib import BoundLogger


class StepAborted(BaseException):
    """Raised by `current().sleep` once the attempt is given up. It passes `except Exception`."""


class RetryAfter(Exception):
    """A step raises it to fail this attempt, and have the next one start that much later."""

    def __init__(self, duration: Duration) -> None:
        super().__init__(duration)
        self.span = to_span(duration, "RetryAfter's duration")

    def __str__(self) -> str:
        return f"the step asked to be tried again in {self.span / SECOND:g} s"


class Identity(Struct, frozen=True, gc=False):
    """Which attempt of which step of which run."""

    run_id: str
    task: str
    step: str
    attempt: int
    idempotency_key: str
    principal: Principal | None
    tick: Tick | None = None


class StepContext:
    """What `current()` gives.

    `idempotency_key` is the same for every attempt of the step, and after a restart. It differs
    for each pass, item and round.
    """

    def __init__(
        self, identity: Identity, clock: Clock, record: logs.Record, *, is_remote: bool = False
    ) -> None:
        self.run_id, self.task, self.step = identity.run_id, identity.task, identity.step
        self.attempt, self.idempotency_key = identity.attempt, identity.idempotency_key
        self.principal, self._tick = identity.principal, identity.tick
        self._clock = clock
        self.record, self._is_remote = record, is_remote
        self._aborted = False
        self._wakers: list[Callable[[], object]] = []

    @property
    def labels(self) -> dict[str, object]:
        """Those of its log lines."""
        return {"run": self.run_id, "task": self.task, "step": self.step, "attempt": self.attempt}

    @property
    def aborted(self) -> bool:
        """Whether Abort, a timeout or closing has given this attempt up. Its result is dropped."""
        return self._aborted

    @cached_property
    def log(self) -> "BoundLogger":
        """A structlog logger whose lines are stored. They carry the run, task, step and attempt."""
        now = self._clock.now  # with `self.now`, the two would keep each other alive
        logger = logs.step_logger(self.record, now, self.labels, here=not self._is_remote)
        return cast("BoundLogger", vars(self).setdefault("log", logger))  # threads may race here

    @property
    def tick(self) -> datetime | None:
        """The time that the polling round stands for, in its schedule's zone. None outside one."""
        return self._tick.to_datetime() if self._tick else None

    def now(self) -> datetime:
        """By the runtime's clock."""
        return self._clock.now()

    def progress(self, done: float, total: float | None = None, note: str | None = None) -> None:
        """Says how far the step has come. It may be called as often as you like."""
        words = _amount(done, "done") + ("" if total is None else f" of {_amount(total, 'total')}")
        words += "" if note is None else f", {storable_text(str(note), MAX_NAME)}"
        self.record(Progress(min(float(done) / float(total), 1) if total else None, words))

    def sleep(self, duration: Duration) -> Any:
        """Waits by the runtime's clock, and raises at once on Abort. In `async` code, await it.

        It keeps its worker, and a crash starts the step again: long waits belong in `Sleep`.
        """
        until = self._clock.steady() + to_span(duration, "the duration")
        import asyncio

        with suppress(RuntimeError):  # no loop is running
            asyncio.get_running_loop()
            return self._sleep_on_loop(until)
        woken = threading.Event()
        with self.waking(woken.set), self._clock.sleeping(self, until, woken.set):
            while seconds := self._seconds_left(until):
                woken.wait(seconds)
                woken.clear()
        return None

    def give_up(self) -> None:
        """For the worker to call, from any thread."""
        self._aborted = True
        for wake in list(self._wakers):
            wake()

    @contextmanager
    def waking(self, wake: Callable[[], object]) -> Iterator[None]:
        """For the worker: meanwhile, `give_up` calls `wake`, which must not block."""
        self._wakers.append(wake)
        try:
            yield
        finally:
            self._wakers.remove(wake)

    async def _sleep_on_loop(self, until: Instant) -> None:
        import asyncio

        woken, loop = asyncio.Event(), asyncio.get_running_loop()

        def wake() -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(woken.set)

        with self.waking(wake), self._clock.sleeping(self, until, wake):
            while seconds := self._seconds_left(until):
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        await woken.wait()
                woken.clear()

    def _seconds_left(self, until: Instant) -> float:
        if self._aborted:
            raise StepAborted
        return max(0, self._clock.seconds_to_wait(until))


def _amount(number: Any, label: str) -> str:
    with suppress(TypeError, ArithmeticError):
        if 0 <= number < math.inf:
            return f"{int(number):,}" if number == int(number) else f"{float(number):,.6g}"
    raise BadValue(f"{label} is {number!r:.60}; give a number of 0 or more")


running: ContextVar[StepContext] = ContextVar("taskloom_step")


def current() -> StepContext:
    """The step that is running here."""
    try:
        return running.get()
    except LookupError:
        raise NotAllowed("current() works only inside a step") from None
