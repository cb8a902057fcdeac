"""Running a function of a test module as a program of its own, to be signalled and killed."""

import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from taskloom.process.signals import ECHO_SECONDS
from tests.support import PATIENCE

ROOT = Path(__file__).parents[2]

# A shell that runs the tests in the background has SIGINT ignored, and children inherit that.
# sqlite-utils imports pandas and numpy if it finds them, which would triple the time to make a log.
_LAUNCHER = """
import signal, sys
sys.modules.update(pandas=None, numpy=None)
signal.signal(signal.SIGINT, signal.default_int_handler)
from {module} import {name}
{name}(*sys.argv[1:])
"""


class Program:
    """Calls `function` with the arguments, as text, in a new interpreter. Leaving it kills it."""

    def __init__(self, function, *arguments):
        module = sys.modules[function.__module__].__spec__.name
        code = _LAUNCHER.format(module=module, name=function.__name__)
        self._errors = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-c", code, *map(str, arguments)],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
            start_new_session=True,
        )
        self.pid = self._process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._errors, self._process:
            self._process.kill()

    @property
    def running(self):
        return self._process.poll() is None

    @property
    def errors(self):
        self._errors.seek(0)
        return self._errors.read()

    def line(self):
        """The next thing that it says."""
        line = self._process.stdout.readline()
        assert line, f"the program has ended:\n{self.errors}"
        return line.rstrip("\n")

    def expect(self, line):
        assert self.line() == line, self.errors

    def proceed(self):
        """Lets it past its `await_cue`."""
        print(file=self._process.stdin, flush=True)

    def send(self, number):
        self._process.send_signal(number)

    def send_again(self, number):
        """Once it has heard one signal: late enough not to be taken for the same."""
        time.sleep(ECHO_SECONDS)
        self.send(number)

    def send_to_group(self, number):
        """As a terminal does: its subprocesses get the signal too."""
        os.killpg(self.pid, number)

    def kill(self):
        self._process.kill()
        assert self.wait() == -signal.SIGKILL, self.errors

    def wait(self, seconds=PATIENCE):
        return self._process.wait(seconds)

    def finish(self, seconds=PATIENCE):
        """It must end well, and complain of nothing."""
        assert (self.wait(seconds), self.errors) == (0, ""), self.errors


def say(*words):
    print(*words, flush=True)


def await_cue():
    sys.stdin.readline()


def eventually(look, seconds=PATIENCE):
    """For a state that gives no signal. Returns the first true thing that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.01)
    return found


def query(path, sql, *parameters):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute(sql, parameters).fetchall()


def check_integrity(path):
    assert query(path, "PRAGMA integrity_check") == [("ok",)]
