"""Lets a client wake the inbox reader. The inbox stays the truth, and is polled all the same.

It is a socket in Linux's abstract namespace, so there is no file to be left behind, or to hang a
program that copies the folder. Other systems only poll. A ring carries nothing.
"""

import select
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from taskloom.events.storage import locks


class Doorbell(threading.Event):
    """Setting it ends a wait, for good. A ring ends just one."""

    def __init__(self, listener: socket.socket | None) -> None:
        super().__init__()
        self._listener = listener
        self.can_ring = listener is not None
        if listener:
            self._watch = select.poll()
            self._watch.register(listener, select.POLLIN)

    def set(self) -> None:
        super().set()
        if self._listener:
            _send(self._listener.getsockname())

    def pause(self, seconds: float) -> bool:
        """Whether it is still not set."""
        if self._listener is None:
            return not self.wait(seconds)
        while not self.is_set() and self._watch.poll(seconds * 1000):
            with suppress(BlockingIOError):
                self._listener.recv(1)
            seconds = 0
        return not self.is_set()


@contextmanager
def doorbell(path: Path, owner: int) -> Iterator[Doorbell]:
    with ExitStack() as parts:
        listener = None
        with suppress(OSError):
            if sys.platform == "linux":
                opened = parts.enter_context(_socket())
                locks.close_in_child(opened)
                opened.bind(_address(path, owner))
                listener = opened
        yield Doorbell(listener)


def ring(path: Path, owner: int) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            _send(_address(path, owner))


def _send(address: bytes) -> None:
    with suppress(OSError), _socket() as caller:
        caller.sendto(b"", address)


def _socket() -> socket.socket:
    return socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)


def _address(path: Path, owner: int) -> bytes:
    return f"\0taskloom {owner} {path.stat().st_ino}".encode()
