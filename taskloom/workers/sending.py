"""A call's journey to another process, on this machine or on a cluster.

It travels as bytes that only this module opens. So a function that cannot be loaded fails its step
with a reason, where it would otherwise cost a worker.
"""

import contextvars
import io
import pickle
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from taskloom.actors.messages import Failure, Report
from taskloom.clock import Clock
from taskloom.context import Identity, StepContext
from taskloom.events import exceptions, tracing
from taskloom.events.instants import Instant, to_datetime
from taskloom.events.types import Error
from taskloom.logs import Record
from taskloom.workers.calls import Call, perform
from taskloom.workers.main_guard import loading
from taskloom.workers.retrying import CannotSend

FUNCTION_REMEDY = "define it at the top level of a module"
RESOURCE_REMEDY = "pass what it is made from, such as a URL, and open it inside the step"

_LOOK_SECONDS = 0.1


def check(
    pickler: type[pickle.Pickler],
    code: object,
    resources: dict[str, object],
    retry_on: tuple[type[BaseException], ...],
) -> None:
    """Raises CannotSend, which names the part that cannot be pickled."""
    parts = [
        ("its function", code, FUNCTION_REMEDY),
        *((f"the exception class {kind.__name__}", kind, FUNCTION_REMEDY) for kind in retry_on),
        *((f"the resource {name!r}", each, RESOURCE_REMEDY) for name, each in resources.items()),
    ]
    for label, part, remedy in parts:
        try:
            pickler(io.BytesIO()).dump(part)
        except Exception as error:
            raise CannotSend(
                f'{label} cannot be sent to another process ({error}); {remedy}, or use on="thread"'
            ) from None


def wait_for(future: Any, context: StepContext, *, unless: Callable[[], bool]) -> None:
    """Waits for a future, Dask's or not. `unless` is asked now and then, and at once on Abort."""
    woken = threading.Event()
    future.add_done_callback(lambda _: woken.set())
    with context.waking(woken.set):
        while not (future.done() or unless()):
            woken.wait(_LOOK_SECONDS)
            woken.clear()


class _RemoteClock(Clock):
    """A virtual clock stands still while a step runs elsewhere, though its sleeps are real."""

    def __init__(self, standing_at: Instant | None) -> None:
        self._standing_at = standing_at

    def now(self) -> datetime:
        return super().now() if self._standing_at is None else to_datetime(self._standing_at)


class PickledCall:
    """Packed in the runtime's process, and opened in the worker's."""

    def __init__(self, call: Call, pickler: type[pickle.Pickler], clock: Clock) -> None:
        self._now = None if clock.ticks_by_itself else clock.instant()
        if call.span and not isinstance(call.span, dict):
            call = replace(call, span=tracing.headers(call.span))
        self._identity: Identity = call.identity
        self._path = call.path
        try:
            pickler(buffer := io.BytesIO()).dump(call)
        except Exception as error:
            check(pickler, call.function.code, call.arguments.resources, call.retry_on.classes)
            raise CannotSend(
                f"a class in the step's annotations cannot be sent to another process ({error}); "
                f"{FUNCTION_REMEDY}"
            ) from None
        self._contents = buffer.getvalue()

    def context(self, relay: Record) -> StepContext:
        return StepContext(self._identity, _RemoteClock(self._now), relay, is_remote=True)

    def perform(
        self, context: StepContext, scope: AbstractContextManager[None] | None = None
    ) -> Report:
        """Context variables that the step sets do not reach the worker's next one.

        `scope` is entered once the step's modules are imported.
        """
        return contextvars.Context().run(self._perform, context, scope or nullcontext())

    def _perform(self, context: StepContext, scope: AbstractContextManager[None]) -> Report:
        loading.set(True)
        try:
            call: Call = pickle.loads(self._contents)
        except BaseException as error:
            cause = exceptions.describe(error)
            message = (
                f"the worker cannot load the step ({cause}); define its function and its "
                "resources' classes at the top level of a module that the worker can import, "
                "outside the main guard"
            )
            refusal = Error(CannotSend.__name__, message, cause.traceback)
            return Failure(path=self._path, attempt=self._identity.attempt, error=refusal)
        loading.set(False)
        with scope:
            return perform(call, context)
