"""The thread that hosts every actor, and takes turns as long as there is work."""

import logging
import sqlite3
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Protocol

import pykka

from taskloom.actors.alarm import Alarm
from taskloom.actors.audience import Audience
from taskloom.actors.commands import Command, Result
from taskloom.actors.engine import Engine, Input, JobEnded, Request
from taskloom.actors.host import NEVER
from taskloom.actors.strand import Strand
from taskloom.events.errors import LogError, RuntimeClosed, WriteFailed
from taskloom.events.instants import Instant

_INPUTS_A_TURN = 250

_logger = logging.getLogger("taskloom")


class Timekeeper(Protocol):
    def instant(self) -> Instant: ...

    def timers_allowed(self, running: int) -> int:
        """How many due timers may fire in the next turn, while that many steps run."""


class Dispatcher:
    """Any thread may call the public methods.

    Only this thread touches the engine, the actors and the writing connection. No user code runs
    on it. When it ends, for whatever reason, everyone who waits for it gets an error.
    """

    def __init__(
        self,
        engine: Engine,
        clock: Timekeeper,
        audience: Audience,
        explain: Callable[[Exception], LogError],
    ) -> None:
        self._engine = engine
        self._clock = clock
        self._audience = audience
        self._explain = explain
        self._inputs: deque[Input] = deque()
        self._probes: list[tuple[Callable[[Engine], bool], Future[None]]] = []
        self._awake = False
        self._failing = False
        self._lock = threading.Lock()  # so that nothing is taken on once `farewell` is set
        self._gone = threading.Event()
        self.farewell: RuntimeClosed | None = None
        self._thread = Strand.start(self._on_end)
        self._alarm = Alarm(clock.instant, self.wake)

    def post(self, ended: JobEnded) -> None:
        self._inputs.append(ended)
        self.wake()

    def ask(self, command: Command) -> Result:
        """Returns once the command's effect is on disk."""
        request = Request(command, Future())
        self.submit([request])
        return request.answer.result()

    def submit(self, requests: list[Request]) -> None:
        with self._lock:
            self.check_open()
            self._inputs.extend(requests)
        self.wake()

    def when_idle(self, condition: Callable[[Engine], bool]) -> Future[None]:
        """Done once there is no work left and `condition`, asked on this thread, holds."""
        future: Future[None] = Future()
        with self._lock:
            self.check_open()
            self._probes.append((condition, future))
        self.nudge()
        return future

    def wake(self) -> None:
        if not self._awake:
            self._awake = True
            self.nudge()

    def nudge(self) -> None:
        """Has it look for work again, even if it is looking right now."""
        with suppress(pykka.ActorDeadError):
            self._thread.tell(self._work)

    def close(self) -> None:
        """Returns once the turn under way has ended."""
        self._bid_farewell(RuntimeClosed("the runtime is closed; open runs go on when it reopens"))
        self._thread.stop(block=False)
        self._gone.wait()

    def _work(self) -> None:
        while self.farewell is None:
            self._awake = True
            if not self._take_turn():
                self._awake = False
                if self._failing or not self._inputs:
                    self._rest()
                    return

    def _take_turn(self) -> bool:
        """Whether there was work, and it was done."""
        engine, now = self._engine, self._clock.instant()
        timers = self._clock.timers_allowed(len(engine.gate.running))
        if not self._inputs and not engine.has_work(now, timers):
            return False
        inputs = [self._inputs.popleft() for _ in range(min(len(self._inputs), _INPUTS_A_TURN))]
        try:
            turn = engine.turn(inputs, now, timers)
        except sqlite3.Error as error:
            self._refuse(inputs, WriteFailed(str(self._explain(error))))
            return False
        except Exception:
            self._inputs.extendleft(inputs)
            raise
        self._failing = False
        self._inputs.extend(turn.unfinished)
        self._audience.tell(turn.endings)
        for request, answer in turn.answers:
            if isinstance(answer, Exception):
                request.answer.set_exception(answer)
            else:
                request.answer.set_result(answer)
        return True

    def _refuse(self, inputs: list[Input], error: WriteFailed) -> None:
        """Callers get the error. Steps' results are kept for the next try."""
        if not self._failing:
            _logger.error("%s; steps' results are kept until it can be written", error)
        self._failing = True
        inputs += [self._inputs.popleft() for _ in range(len(self._inputs))]
        for input in reversed(inputs):
            if isinstance(input, JobEnded):
                self._inputs.appendleft(input)
            else:
                input.answer.set_exception(error)

    def _rest(self) -> None:
        engine = self._engine
        self._alarm.set(NEVER if engine.gate.closed and not self._failing else engine.next_due)
        if self._probes and not self._failing:
            with self._lock:
                probes, self._probes = self._probes, []
                for condition, future in probes:
                    if not future.cancelled():
                        if condition(engine) and not self._inputs:
                            future.set_result(None)
                        else:
                            self._probes.append((condition, future))

    def check_open(self) -> None:
        if self.farewell:
            raise RuntimeClosed(*self.farewell.args) from self.farewell.__cause__

    def _bid_farewell(self, farewell: RuntimeClosed) -> None:
        with self._lock:
            self.farewell = self.farewell or farewell

    def _on_end(self, cause: BaseException | None) -> None:
        farewell = RuntimeClosed(f"the runtime has died of {cause!r}; open it again")
        farewell.__cause__ = cause
        self._bid_farewell(farewell)
        assert self.farewell is not None
        self._alarm.silence()
        self._audience.dismiss(self.farewell)
        futures: list[Future[Any]] = [future for _, future in self._probes]
        futures += [input.answer for input in list(self._inputs) if isinstance(input, Request)]
        for future in futures:
            if not future.done():
                future.set_exception(self.farewell)
        self._gone.set()
