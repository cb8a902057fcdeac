"""Steps that workers import by name. Every worker process loads this, so it stays light."""

import asyncio
import ctypes
import inspect
import io
import os
import resource
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import update_wrapper
from pathlib import Path

from taskloom import StepAborted, current


class Awaited:
    """The same function, as an `async` one."""

    def __init__(self, function):
        update_wrapper(self, function)

    async def __call__(self, **arguments):
        result = self.__wrapped__(**arguments)
        return await result if inspect.isawaitable(result) else result


@dataclass
class Photo:
    path: Path
    width: int


class Refused(Exception):
    """It cannot be rebuilt from its `args`, so it does not survive pickling."""

    def __init__(self, *, code, reason):
        super().__init__(f"{code} {reason}")


def echo(value):
    return value


def widen(photo: Photo):
    return Photo(photo.path, photo.width * 2)


def describe_self():
    step = current()
    return step.run_id, step.attempt, step.idempotency_key, step.principal.name, step.aborted


def where():
    return os.getpid(), threading.current_thread().name


def nap():
    return current().sleep(0.001)


def refuse():
    raise Refused(code=503, reason="try later")


def leave():
    raise SystemExit(3)


def return_lock():
    return {"lock": threading.Lock()}


def third_time_lucky():
    step = current()
    if step.attempt < 3:
        raise ConnectionError(f"attempt {step.attempt} of {step.idempotency_key}")
    return step.idempotency_key


def measure(token):
    return len(token)


def chatter():
    current().log.warning("sent %s files", 3, folder=Path("out"), name="batch")


async def echo_later(value):
    await asyncio.sleep(0)
    return value, current().attempt


def dial(port):
    """The test's `Switchboard` learns who calls, and sees the line close when it is gone."""
    line = socket.create_connection(("127.0.0.1", port))
    line.sendall(b"%d %d\n" % (os.getpid(), current().attempt))
    return line


def hold(port):
    """Blocks, deaf to Abort, until the test hangs up."""
    with dial(port) as line:
        line.recv(1)
        return current().attempt


async def hold_async(port):
    with dial(port) as line:
        line.setblocking(False)
        hung_up = asyncio.create_task(asyncio.get_running_loop().sock_recv(line, 1))
        while not hung_up.done():
            with suppress(asyncio.CancelledError):
                await asyncio.shield(hung_up)
        return current().attempt


def doze(port):
    with dial(port) as line:
        try:
            current().sleep(3600)
        except StepAborted:
            line.sendall(b"aborted" if current().aborted else b"?")


async def doze_async(port):
    with dial(port) as line:
        try:
            await current().sleep(3600)
        except (StepAborted, asyncio.CancelledError):
            line.sendall(b"aborted" if current().aborted else b"?")


def hold_with_a_subprocess(port):
    """Both hold the line, and neither would heed a signal; the step never lets go of the GIL."""
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    line = socket.create_connection(("127.0.0.1", port))
    greet_and_wait = f"echo {os.getpid()} {current().attempt}; read _"
    subprocess.Popen(["sh", "-c", greet_and_wait], stdin=line, stdout=line)
    ctypes.PyDLL(None).sleep(60)


def segfault_once():
    if current().attempt == 1:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)
    return "recovered"


def vanish(code):
    os._exit(code)


def interrupt_a_subprocess():
    return subprocess.run(["sh", "-c", "kill -INT $$"]).returncode


def clean_up(port):
    line = socket.create_connection(("127.0.0.1", port))
    try:
        line.sendall(b"%d %d\n" % (os.getpid(), current().attempt))
        time.sleep(3600)
    finally:
        time.sleep(0.05)
        line.sendall(b"cleaned" if current().aborted else b"?")


async def clean_up_async(port):
    line = dial(port)
    try:
        await asyncio.sleep(3600)
    finally:
        await asyncio.sleep(0.05)
        line.sendall(b"cleaned" if current().aborted else b"?")


def clean_up_on_its_own_loop(port):
    asyncio.run(clean_up_async(port))


def linger(port):
    """Says when it is given up, but goes on until the test hangs up."""
    with dial(port) as line:
        if current().attempt == 1:
            with suppress(StepAborted):
                current().sleep(3600)
            line.sendall(b"aborted\n")
        line.recv(1)
        return current().attempt


def settings():
    mask = os.umask(0)
    os.umask(mask)
    return {
        "pid": os.getpid(),
        "directory": Path.cwd(),
        "environment": dict(os.environ),
        "umask": mask,
        "files": resource.getrlimit(resource.RLIMIT_NOFILE),
        "stdout": sys.stdout is sys.__stdout__,
        "alarm": signal.alarm(0),
        "blocked": len(signal.pthread_sigmask(signal.SIG_BLOCK, [])),
        "sigint": signal.getsignal(signal.SIGINT) is signal.default_int_handler,
        "sigterm": signal.getsignal(signal.SIGTERM) is signal.SIG_DFL,
    }


def change_settings():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
    os.environ["TENANT"] = os.environ.pop("PATH")
    os.umask(0o777)
    resource.setrlimit(resource.RLIMIT_NOFILE, (99, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    sys.stdout = io.StringIO()
    signal.alarm(3600)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, print)
    raise ValueError


def change_for_good():
    resource.setrlimit(resource.RLIMIT_NOFILE, (99, 99))
    with suppress(PermissionError):
        os.setuid(65534)  # or root could raise it again


def fork_and_exit(code):
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    sys.exit(code)


def log_lines(lines: int, token: str = ""):
    step = current()
    for number in range(lines):
        step.log.debug("line %d", number, rows=[number, {"with": token}])
    return step.now(), step.tick


def report_and_hold(port):
    current().log.warning("halfway")
    current().progress(1_500, 3_000, "rows")
    hold(port)


def span_ids():
    from opentelemetry import trace

    span = trace.get_current_span().get_span_context()
    return f"{span.trace_id:x}", f"{span.span_id:x}"
