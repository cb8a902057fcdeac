"""One worker process, which leads a process group that holds whatever its steps start.

Each has a pebble pool to itself. The workers of one pool share a pipe and its lock, which a kill at
the wrong moment would leave locked, and the pool does not say when a cancelled one has died.
"""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.context import SpawnContext, SpawnProcess
from typing import IO, Any
from weakref import WeakSet

import pebble

from taskloom import logs
from taskloom.actors.messages import Report
from taskloom.context import StepContext
from taskloom.workers.main_guard import STARTING
from taskloom.workers.sending import PickledCall, wait_for

_GROUP_SECONDS = 0.25  # a killed subprocess that nobody reaps stays in the group for ever

# The read ends when the runtime's process does. A thread in the worker could not do this job while
# a step holds the GIL.
_WATCHDOG = 'read _; kill -s KILL -- "$0" "-$0"'

_lifelines: WeakSet[IO[bytes]] = WeakSet()


class Worker:
    """One thread at a time gives it work. Any thread may end it."""

    def __init__(self) -> None:
        spawner = _Spawner()
        lines, writer = spawner.Pipe(duplex=False)
        self._pool = pebble.ProcessPool(
            1, initializer=_settle_in, initargs=[writer], context=spawner
        )
        # Until it has left our process group, only the mask that it inherits keeps Ctrl-C from it.
        # Starting the tracker would undo that mask.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        with writer:
            self._ready: Future[int] = self._pool.schedule(os.getpid)
        (self._process,) = spawner.spawned
        # Or multiprocessing would wait for it at exit, ahead of the runtime's closing.
        multiprocessing.process._children.discard(self._process)  # type: ignore[attr-defined]
        assert self._process.pid
        self._group = self._process.pid
        self._ended = False
        try:
            self._watchdog = _watch(self._group)
        except OSError:
            self.kill()
            raise
        self._ending = threading.Lock()
        threading.Thread(
            target=self._listen, args=[lines], name="taskloom-log", daemon=True
        ).start()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def get_ready(self, context: StepContext) -> bool:
        """False if it died first, or the step was given up."""
        return self._succeeds(self._ready, context)

    def perform(self, pickled: PickledCall, context: StepContext) -> Report | None:
        """None if it died first, or the step was given up."""
        try:
            report: Future[Report] = self._pool.schedule(_perform, [pickled])
        except RuntimeError:  # pebble has noticed its death
            return None
        return report.result() if self._succeeds(report, context) else None

    def kill(self) -> None:
        """Does not wait."""
        if not self._ended:
            self._pool.stop()  # type: ignore[no-untyped-call]
            self._process.kill()
            self._signal_group(signal.SIGKILL)

    def end(self) -> int:
        """Kills it and its group, and gives its exit code once they are dead."""
        with self._ending:
            if not self._ended:
                self.kill()
                self._process.join()
                deadline = time.monotonic() + _GROUP_SECONDS
                while self._signal_group(signal.SIGKILL) and time.monotonic() < deadline:
                    time.sleep(0.01)
                self._ended = True
                with self._watchdog:
                    self._watchdog.kill()
                self._pool.join()
        return self._process.exitcode or 0

    def _succeeds(self, future: Future[Any], context: StepContext) -> bool:
        # pebble leaves the future open if the worker exits with code 0.
        wait_for(future, context, unless=lambda: context.aborted or not self.is_alive)
        return future.done() and not future.exception()

    def _signal_group(self, number: int) -> bool:
        """Whether anyone is left in it."""
        try:
            os.killpg(self._group, number)
        except (ProcessLookupError, PermissionError):  # the second is macOS, for zombies
            return False
        return True

    def _listen(self, lines: Connection) -> None:
        with lines, suppress(EOFError, OSError):
            while True:
                logs.write_relayed(lines.recv())
        self.end()  # so that one that died while idle leaves nothing behind


class _Spawner(SpawnContext):
    """Shows us pebble's process, and keeps pebble from replacing it without end."""

    def __init__(self) -> None:
        self.spawned: list[SpawnProcess] = []

    def Process(self, **options: Any) -> SpawnProcess:  # type: ignore[override]
        if self.spawned:
            raise OSError("this pool has had its one worker")
        options["name"] = STARTING
        self.spawned.append(SpawnProcess(**options))
        return self.spawned[0]


def _watch(pid: int) -> subprocess.Popen[bytes]:
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, str(pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=True,
    )
    assert watchdog.stdin
    _lifelines.add(watchdog.stdin)
    return watchdog


def _drop_lifelines() -> None:
    """A fork of the runtime's process must not keep the workers alive after it."""
    for lifeline in _lifelines:
        lifeline.close()


os.register_at_fork(after_in_child=_drop_lifelines)

# The rest runs in the worker.

_to_runtime: Connection
_sending = threading.Lock()


def _settle_in(lines: Connection) -> None:
    global _to_runtime
    _to_runtime = lines
    os.set_inheritable(lines.fileno(), False)
    os.setsid()
    multiprocessing.current_process().name = "taskloom-worker"
    # Ignoring drops a Ctrl-C that came meanwhile. Then subprocesses must get the usual signals.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _perform(pickled: PickledCall) -> Report:
    try:
        return pickled.perform(pickled.context(_relay))
    finally:
        # A worker ends by being killed, which would lose what the step has printed.
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError, OSError, ValueError):
                stream.flush()


def _relay(line: logs.Line) -> None:
    with _sending:
        _to_runtime.send(line)
