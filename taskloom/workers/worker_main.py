"""What runs in a worker process: it imports the main script, then performs one call at a time.

It sends the runtime None once it is ready, and for each call its `Noted`s and then an `Answer`.
"""

import asyncio
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import spawn
from multiprocessing.connection import Connection
from typing import NamedTuple, TypeAlias

from taskloom import logs
from taskloom.actors.messages import Report
from taskloom.context import StepAborted, StepContext
from taskloom.workers import main_guard, process_state
from taskloom.workers.sending import PickledCall
from taskloom.workers.threads import exit_code

GIVE_UP = signal.SIGUSR2  # a signal, since nothing else ends a blocking call

Setup: TypeAlias = dict[str, object]  # as `multiprocessing.spawn.prepare` takes it


class Noted(NamedTuple):
    call: int  # counted from 1: a thread or a fork that a step has left behind may log on
    note: logs.Note


class Answer(NamedTuple):
    report: Report
    reusable: bool


def setup_from_here() -> Setup:
    """What a worker takes over. A resource that is a proxy needs the key to reach its manager."""
    authkey = bytes(multiprocessing.current_process().authkey)
    setup: Setup = {"name": main_guard.STARTING, "sys_argv": sys.argv, "authkey": authkey}
    if script := main_guard.main_script():
        module = main_guard.main_module()
        setup |= {"init_main_from_name": module} if module else {"init_main_from_path": str(script)}
    return setup


def main(descriptor: int) -> None:
    # The original stays open to the very end, or the runtime would kill a worker that is exiting.
    os.set_inheritable(descriptor, False)
    connection = Connection(os.dup(descriptor))
    try:
        with suppress(EOFError, StepAborted):
            _set_up(connection.recv())
            _Server(connection).serve()
    except KeyboardInterrupt:  # dies of it, as Python would, but with no traceback
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)


def _set_up(setup: Setup) -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    spawn.prepare(setup)
    multiprocessing.current_process().name = "taskloom-worker"
    multiprocessing.set_start_method("spawn", force=True)
    # What the script has set, or the runtime's process ignores, was not meant for steps.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(GIVE_UP, signal.SIG_DFL)


class _Server:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._in_turn = _Turns()
        self._pid = os.getpid()
        self._reusable = True
        self._state: list[object] = []
        self._modules = 0
        self._calls = 0

    def serve(self) -> None:
        self._send(None)
        while True:
            self._send(self._perform(self._connection.recv()))

    def _perform(self, pickled: PickledCall) -> Answer:
        call = self._calls = self._calls + 1

        def relay(note: logs.Note) -> None:
            if self._calls == call:
                self._send(Noted(call, note))

        context = pickled.context(relay)
        report = pickled.perform(context, self._step_scope(context))
        if os.getpid() != self._pid:  # the step forked, and its child has left the function
            os._exit(exit_code(report))
        return Answer(report, self._reusable)

    @contextmanager
    def _step_scope(self, context: StepContext) -> Iterator[None]:
        """Outside it there is nothing to clean up, so `GIVE_UP` just ends the process."""
        if len(sys.modules) != self._modules:  # what a step's module sets on import is kept
            self._state = process_state.read()
        signal.signal(GIVE_UP, lambda *_: self._in_turn(partial(_interrupt, context)))
        try:
            yield
        finally:
            _flush()
            signal.signal(GIVE_UP, signal.SIG_DFL)
            self._reusable = process_state.restore(self._state)
            self._modules = len(sys.modules)

    def _send(self, message: Noted | Answer | None) -> None:
        self._in_turn(partial(self._connection.send, message))


class _Turns:
    """One action at a time. A signal's handler that comes amid a message leaves its own behind."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._waiting: deque[Callable[[], None]] = deque()
        self._is_busy = False

    def __call__(self, action: Callable[[], None]) -> None:
        with self._lock:
            self._waiting.append(action)
            while self._waiting and not self._is_busy:
                try:
                    self._is_busy = True
                    while self._waiting:
                        self._waiting.popleft()()
                finally:
                    self._is_busy = False


def _interrupt(context: StepContext) -> None:
    """An exception raised inside a running loop would hit the loop, and not the step."""
    context.give_up()
    with suppress(RuntimeError):
        asyncio.get_running_loop().call_soon_threadsafe(_interrupt_loop)
        return
    raise StepAborted


def _interrupt_loop() -> None:
    """Giving up has cancelled an `async` step, but not a loop that a plain one runs itself."""
    if not any(task.cancelling() for task in asyncio.all_tasks()):
        signal.raise_signal(signal.SIGINT)  # at which `asyncio.run` cancels its task


def _flush() -> None:
    """A worker ends by being killed, which would lose what the step has printed."""
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()  # type: ignore[union-attr]
