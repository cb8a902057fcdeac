"""Ways to watch and steer a step, whatever process it is in."""

import select
import socket
from contextlib import ExitStack

from taskloom.clock import Clock
from taskloom.events.instants import SECOND
from tests.support import PATIENCE


class SkippingClock(Clock):
    """The real clock, which a test can put forward while a step blocks. The virtual one waits."""

    def __init__(self):
        self._ahead = 0

    def serve(self, dispatcher):
        self._dispatcher = dispatcher

    def instant(self):
        return super().instant() + self._ahead

    def skip(self, seconds):
        """Returns once the timers that this makes due have fired."""
        self._ahead += seconds * SECOND
        self._dispatcher.when_idle(lambda engine: True).result(PATIENCE)


class Caller:
    """A step that has dialled."""

    def __init__(self, line):
        line.settimeout(PATIENCE)
        self._line = line
        self._heard = line.makefile("rb", buffering=0)
        self.pid, self.attempt = map(int, self._heard.readline().split())

    def outcome_messages(self):
        """Returns once every process that held the line has let go of it."""
        return self._heard.read()

    def next_line(self):
        return self._heard.readline()

    def is_gone(self):
        self._line.setblocking(False)
        try:
            return self._line.recv(1) == b""
        except BlockingIOError:
            return False
        finally:
            self._line.settimeout(PATIENCE)

    def hang_up(self):
        self._heard.close()
        self._line.close()


class Switchboard(ExitStack):
    def __init__(self):
        super().__init__()
        self._server = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._server.settimeout(PATIENCE)
        self.port = self._server.getsockname()[1]

    def rings_within(self, seconds):
        return bool(select.select([self._server], [], [], seconds)[0])

    def answer(self):
        caller = Caller(self._server.accept()[0])
        self.callback(caller.hang_up)
        return caller


def attempts(rt, run):
    """The (attempt, outcome) of each attempt that another one followed."""
    return [(row.attempt, row.outcome) for row in rt.views.attempts(run.id)]
