"""One worker process, as the runtime sees it. Its process group holds whatever its steps start.

It is a plain subprocess. One of multiprocessing's would stay in the terminal's group while it
starts, and be joined or terminated at the exit of the runtime's process and of each fork of it.
"""

import multiprocessing
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.spawn import get_command_line
from typing import Any

from taskloom import logs
from taskloom.context import StepContext
from taskloom.events.storage import locks
from taskloom.workers.sending import PickledCall, wait_for
from taskloom.workers.worker_main import GIVE_UP, Answer, Noted, Setup, setup_from_here

CLEAN_UP_SECONDS = 2  # for the `finally` blocks of a step that is given up

_GROUP_SECONDS = 0.25  # a killed subprocess that nobody reaps stays in the group for ever
_DRAIN_SECONDS = 1  # a fork that has left the group may keep the connection open

_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from taskloom.workers.worker_main import main; main(int(sys.argv[1]))"
)

# The read ends when the runtime's process does. A thread in the worker could not do this job while
# a step holds the GIL.
_WATCHDOG = 'trap "" INT TERM; read _; kill -s KILL -- "-$0"'


class Worker:
    """One thread at a time gives it work. Any thread may end it."""

    def __init__(self) -> None:
        connection, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = _spawn(theirs.fileno())
        self._ready: Future[None] = Future()
        self._awaited: Future[Any] = self._ready
        self._outbox: queue.SimpleQueue[Setup | PickledCall | None] = queue.SimpleQueue()
        self._outbox.put(setup_from_here())
        self._context: StepContext | None = None
        self._calls = self._lines = 0
        self._drained = threading.Event()
        self._deadline: float | None = None
        self._ended = False
        self._lock = threading.Lock()
        try:
            self._watchdog = _watch(self._process.pid)
            # Each has a thread, so that a worker that will not read or write can still be given up.
            for name, work in (("taskloom-send", self._send), ("taskloom-listen", self._listen)):
                threading.Thread(target=work, args=[connection], name=name, daemon=True).start()
        except BaseException:
            with self._process:
                self.kill()
            raise

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def get_ready(self, context: StepContext) -> bool:
        """False if it died first, or the step was given up."""
        return self._succeeds(self._ready, context)

    def perform(self, pickled: PickledCall, context: StepContext) -> Answer | None:
        """None if it died first, or the step was given up."""
        answer: Future[Answer] = Future()
        self._calls += 1
        self._awaited, self._context, self._lines = answer, context, 0
        self._outbox.put(pickled)
        return answer.result() if self._succeeds(answer, context) else None

    def give_up(self) -> None:
        """Tells its step, if it has one, whose time to clean up begins. Does not wait."""
        with self._lock:
            if self._deadline is None and self._ready.done() and not self._awaited.done():
                self._deadline = time.monotonic() + CLEAN_UP_SECONDS
                self._process.send_signal(GIVE_UP)

    def await_clean_up(self) -> None:
        seconds = (self._deadline or 0) - time.monotonic()
        locks.soon(lambda: self._awaited.done() or not self.is_alive, seconds)

    def kill(self) -> bool:
        """Whether anyone was left in its group. Does not wait."""
        with suppress(ProcessLookupError, PermissionError):  # the second is macOS, for zombies
            if not self._ended:
                os.killpg(self._process.pid, signal.SIGKILL)
                return True
        return False

    def end(self) -> int:
        """Kills it and its group, and gives its exit code once they are dead and heard out."""
        with self._lock:
            if not self._ended:
                self.kill()
                self._process.wait()
                locks.soon(lambda: not self.kill(), _GROUP_SECONDS)
                self._ended = True
                with self._watchdog:
                    self._watchdog.kill()
                self._outbox.put(None)
                self._drained.wait(_DRAIN_SECONDS)
        return self._process.returncode

    def _succeeds(self, future: Future[Any], context: StepContext) -> bool:
        wait_for(future, context, unless=lambda: context.aborted or not self.is_alive)
        return future.done()

    def _send(self, connection: Connection) -> None:
        with suppress(OSError):
            while message := self._outbox.get():
                connection.send(message)
                del message  # an idle worker holds on to no values

    def _listen(self, connection: Connection) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    self._receive(connection.recv())
        finally:
            self._drained.set()
            self.end()  # so that one that died while idle leaves nothing behind

    def _receive(self, message: Noted | Answer | None) -> None:
        if not isinstance(message, Noted):
            self._context = None
            self._awaited.set_result(message)
        elif (context := self._context) and message.call == self._calls:
            if isinstance(note := message.note, logs.Numbered):  # the step's forks each count alone
                note, self._lines = logs.Numbered(self._lines, note.line), self._lines + 1
            context.record(note)
            logs.write_relayed(note, context.labels)


def _spawn(descriptor: int) -> subprocess.Popen[bytes]:
    """The same interpreter, with the same options and module path."""
    interpreter = get_command_line()[:-3]  # less its own program; it passes on only some -X options
    options = [f"-X{key}" if to is True else f"-X{key}={to}" for key, to in sys._xoptions.items()]
    return subprocess.Popen(
        [*interpreter, *options, "-c", _PROGRAM, str(descriptor), *map(str, sys.path)],
        stdin=subprocess.DEVNULL,
        pass_fds=[descriptor],
        start_new_session=True,
    )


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
    locks.close_in_child(watchdog.stdin)  # or a fork would keep the worker alive after the runtime
    return watchdog
