"""A handle on one run, and what it came to."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Generator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, overload

from taskloom.actors.actor import ABORTED
from taskloom.actors.system.commands import Aimed, RequestRounds, Steer
from taskloom.actors.system.host import Ending
from taskloom.actors.system.loading import load_run
from taskloom.actors.variables import public
from taskloom.events import values
from taskloom.events.errors import BadValue, DamagedEvent, TaskloomError
from taskloom.events.events import Ended
from taskloom.events.instants import SECOND, Duration, Instant, to_datetime, to_instant, to_span
from taskloom.events.storage.log import Log
from taskloom.events.ticks import Request
from taskloom.events.types import Kind, Status
from taskloom.events.values import Value
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.queries import Views

if TYPE_CHECKING:
    from typing_extensions import TypeForm

P = ParamSpec("P")
T = TypeVar("T")

_YEARS = range(1971, 3000)


def awaitable(method: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The same call, made on a thread. Cancelling the wait does not take a command back."""

    async def form(*arguments: P.args, **options: P.kwargs) -> T:
        import asyncio

        return await asyncio.to_thread(method, *arguments, **options)

    return wraps(method, assigned=("__doc__",))(form)


class Outcome:
    """How a run ended. `error` is None unless it failed or was aborted."""

    def __init__(self, ending: Ending, views: Views) -> None:
        ended = ending.event
        self.status = ended.status
        self.error = str(ended.error) if ended.error else None
        if self.error and str(ABORTED) in self.error:  # the views know by what, and where
            with suppress(TaskloomError):  # the run may have been pruned since
                self.error = views.entry(ending.run_id).error or self.error
        self.traceback = (ended.error.traceback or None) if ended.error else None
        self._value = ended.value
        self._variables = ending.variables

    @cached_property
    def value(self) -> Any:
        """That of the last node that ran."""
        return values.decode(self._value)

    @cached_property
    def variables(self) -> dict[str, Any]:
        return values.decode_all(public(self._variables))

    def __repr__(self) -> str:
        detail = f"error={self.error!r}" if self.error else f"value={self.value!r:.200}"
        return f"<Outcome {self.status} {detail}>"


class RunFailed(TaskloomError):
    """`result()` of a run that failed, was aborted or was invalidated."""

    def __init__(self, run_id: str, outcome: Outcome) -> None:
        super().__init__(run_id, outcome)
        self.run_id = run_id
        self.outcome = outcome
        if outcome.traceback:
            self.add_note(outcome.traceback.rstrip())

    def __str__(self) -> str:
        return f"run {self.run_id} ended {self.outcome.status}: {self.outcome.error}"


class Link(Protocol):
    """How a handle reaches its run: inside the owning process, or from outside it."""

    def status(self) -> Status: ...

    def wait(self, seconds: float | None, for_value: bool) -> Outcome:
        """`for_value`: a run that has not failed may come without its variables."""

    async def wait_async(self) -> Outcome: ...

    def send(self, command: Aimed) -> bool: ...

    def variables(self) -> dict[str, Value]: ...

    def now(self) -> Instant: ...


@dataclass(frozen=True)
class Run:
    """`await run` gives what `result()` does. Each command returns whether it took effect."""

    id: str
    _link: Link = field(repr=False, compare=False)

    @property
    def status(self) -> Status:
        return self._link.status()

    def wait(self, timeout: Duration | None = None) -> Outcome:
        """Raises TimeoutError if the run has not ended by then. The run goes on."""
        return self._link.wait(_seconds(timeout), for_value=False)

    @overload
    def result(self, timeout: Duration | None = None, *, type: TypeForm[T]) -> T: ...

    @overload
    def result(self, timeout: Duration | None = None, *, type: object = ...) -> Any: ...

    def result(self, timeout: Duration | None = None, *, type: object = Any) -> Any:
        """The run's value, as a parameter annotated with `type` would get it, or BadValue.

        Raises RunFailed unless the run succeeded or was stopped.
        """
        return self._value_of(self._link.wait(_seconds(timeout), for_value=True), type)

    def variables(self) -> dict[str, Any]:
        """As they stand, with what open loops and groups have set so far."""
        return values.decode_all(self._link.variables())

    def trigger(self) -> bool:
        """Has a polling task run one round now, or as soon as its current one has ended."""
        return self._link.send(RequestRounds(self.id, Request(self._link.now())))

    def backfill(self, start: datetime, end: datetime) -> bool:
        """Has a polling task run a round for each tick from `start` to just before `end`.

        Those rounds set none of its variables. False if there is no tick in between. `end` may
        not be in the future.
        """
        request = Request(to_instant(start, "start"), to_instant(end, "end"))
        if end < start:
            raise BadValue(f"end is {end}, which is before start, {start}")
        for label, moment in (("start", start), ("end", end)):
            if moment.year not in _YEARS:
                raise BadValue(f"{label} is {moment}; give a time from 1971 to 2999")
        if end > (now := to_datetime(self._link.now())):
            raise BadValue(f"end is {end}, which is in the future; give a time up to {now}")
        return self._link.send(RequestRounds(self.id, request))

    def stop(self) -> bool:
        """Ends a polling task, once its current round has finished."""
        return self._link.send(Steer(self.id, "stop"))

    def abort(self, *, force: bool = False) -> bool:
        """Aborts the run, and all that it is waiting on. `force` skips undo= and always=."""
        return self._link.send(Steer(self.id, "force" if force else "abort"))

    def pause(self) -> bool:
        """No new step starts in the run or in what it waits on. Timers keep running."""
        return self._link.send(Steer(self.id, "pause"))

    def resume(self) -> bool:
        """Undoes `pause`, and gives a run that crashes or a fault have blocked another try."""
        return self._link.send(Steer(self.id, "resume"))

    variables_async = awaitable(variables)
    trigger_async = awaitable(trigger)
    backfill_async = awaitable(backfill)
    stop_async = awaitable(stop)
    abort_async = awaitable(abort)
    pause_async = awaitable(pause)
    resume_async = awaitable(resume)

    async def wait_async(self) -> Outcome:
        """It holds no thread. For a timeout, use asyncio's."""
        return await self._link.wait_async()

    def __await__(self) -> Generator[Any, None, Any]:
        outcome = yield from self._link.wait_async().__await__()
        return self._value_of(outcome)

    def _value_of(self, outcome: Outcome, annotation: object = Any) -> Any:
        if outcome.error:
            raise RunFailed(self.id, outcome)
        return values.load(outcome._value, annotation)


def _seconds(timeout: Duration | None) -> float | None:
    return None if timeout is None else to_span(timeout, "timeout") / SECOND


def stored_ending(log: Log, run_id: str, for_value: bool = False) -> Ending | None:
    """None while the run is open."""
    ended = log.latest(run_id, Ended)
    if ended is None:
        return None
    variables: dict[str, Value] = {}
    with suppress(DamagedEvent):  # a run that was aborted for that reason still has an outcome
        if ended.error or not for_value:
            variables = load_run(log, run_id).variables.own
    return Ending(run_id, Kind.TASK_RUN, "", run_id, ended, variables)


def why_open(run: HistoryRow) -> str:
    return f"run {run.id} of {run.task!r} is {run.status}, waiting on {run.waiting_on}"
