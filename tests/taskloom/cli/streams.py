"""Reading what a command writes."""

import os
import pty
from contextlib import contextmanager, suppress


def read_until(stream, words):
    """The first line that has these words."""
    for line in stream:
        if words in line:
            return line
    raise AssertionError(f"the output ended without {words!r}")


def table(result):
    """The rows of a table in a pipe, by their headings."""
    headings, *rows = (line.split("\t") for line in result.stdout.splitlines())
    return [dict(zip(headings, row, strict=True)) for row in rows]


class Terminal:
    """A real one. Give `device` to one process, then `read`."""

    def __init__(self):
        self._screen, self.device = pty.openpty()
        self._shown = b""

    def read(self, until=None):
        """All that has been written, once it has these words or the process has ended."""
        if self.device is not None:
            os.close(self.device)
            self.device = None
        with suppress(OSError):  # Linux's way of saying that the other end has closed
            while not (until and until.encode() in self._shown):
                if not (chunk := os.read(self._screen, 65536)):
                    break
                self._shown += chunk
        return self._shown.decode()

    def type(self, text):
        os.write(self._screen, text.encode())

    def close(self):
        os.close(self._screen)


@contextmanager
def terminal():
    """Gives it with the environment in which it is wide, and shows colours."""
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    screen = Terminal()
    try:
        yield screen, environment | {"TERM": "xterm", "COLUMNS": "200"}
    finally:
        screen.close()
