"""SIGINT and SIGTERM: hearing of them without taking them from the application."""

import _thread
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from types import FrameType
from typing import TypeAlias

_SIGNALS = (signal.SIGINT, signal.SIGTERM)

# `timeout` signals a process and then its group, and a launcher may pass on the terminal's Ctrl-C.
# The system merges such a pair only if it is quick enough. So this close together, they are one.
ECHO_SECONDS = 0.1

_Action: TypeAlias = Callable[[int, Callable[[], None]], object]  # the signal, and what it did

# Called for each signal that passes through here, at any point of the main thread, so none of them
# may take a lock. Any thread may add or remove one.
listeners: set[Callable[[], None]] = set()

_fork = threading.local()
_sent_again: set[int] = set()  # these are neither an echo nor a second signal


def handled(action: Callable[[int], object]) -> AbstractContextManager[None]:
    """Both signals call `action`, in place of what they did."""
    return _handling(lambda number, _: action(number), _SIGNALS)


@contextmanager
def heard() -> Iterator[None]:
    """Signals do what they did, but a SIGTERM that would kill the process raises SystemExit.

    Two that come together raise once: a second exception would break the clean-up after the first.
    Python drops one that is raised inside a finalizer, so that signal is sent again.
    """
    raised_at, raised, report = -math.inf, dict[int, int](), sys.unraisablehook

    def raise_once(number: int, pass_on: Callable[[], None]) -> None:
        nonlocal raised_at, raised
        may_raise = time.monotonic() >= raised_at + ECHO_SECONDS
        try:
            pass_on()
        except BaseException as error:
            if may_raise:
                raised_at, raised = time.monotonic(), {id(error): number}
                raise

    def on_dropped(dropped: "sys.UnraisableHookArgs") -> None:
        nonlocal raised_at
        is_stop = isinstance(dropped.exc_value, KeyboardInterrupt | SystemExit)
        if is_stop and (number := raised.pop(id(dropped.exc_value), None)):
            raised_at = -math.inf
            _send_again(number)
        report(dropped)

    sys.unraisablehook = on_dropped
    try:
        with _handling(raise_once, _catchable()):
            yield
    finally:
        if sys.unraisablehook is on_dropped:
            sys.unraisablehook = report


@contextmanager
def deferred(hurry: Callable[[], None]) -> Iterator[None]:
    """Like `heard`, but the first exception that a signal brings waits for the end of the block."""
    errors: list[BaseException] = []

    def defer(_number: int, pass_on: Callable[[], None]) -> None:
        try:
            pass_on()
        except BaseException as error:
            if errors:
                raise
            errors.append(error)
            hurry()

    with _handling(defer, _catchable()):
        yield
    if errors:
        raise errors[0]


@contextmanager
def _handling(action: _Action, numbers: Iterable[int]) -> Iterator[None]:
    """Off the main thread, which alone can handle signals, this does nothing."""
    handlers = [_Handler(number, action) for number in numbers if _on_main_thread()]
    try:
        yield
    finally:
        for handler in handlers:  # blocks may end in any order, and on any thread
            handler.action = None
        if _on_main_thread():
            _restore()


class _Handler:
    def __init__(self, number: int, action: _Action) -> None:
        self.action: _Action | None = action
        self.previous = signal.getsignal(number)
        below = self.previous if isinstance(self.previous, _Handler) else None
        self._lowest: _Handler = below._lowest if below else self  # it keeps the time for all
        self._heard_at = -math.inf
        signal.signal(number, self)

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if number in _sent_again:
            _sent_again.remove(number)
        elif (now := time.monotonic()) < self._lowest._heard_at + ECHO_SECONDS:
            return
        else:
            self._lowest._heard_at = now
            for listener in list(listeners):
                listener()
        self.act(number, frame)

    def act(self, number: int, frame: FrameType | None) -> None:
        if self.action:
            self.action(number, partial(self._pass_on, number, frame))
        else:
            self._pass_on(number, frame)

    def _pass_on(self, number: int, frame: FrameType | None) -> None:
        if isinstance(self.previous, _Handler):
            self.previous.act(number, frame)
        elif callable(self.previous):
            self.previous(number, frame)
        elif self.previous == signal.SIG_DFL:
            raise SystemExit(128 + number)  # the status that a shell would report


def _send_again(number: int) -> None:
    """Once the finalizer is over. A `threading.Thread` would take locks that it may hold."""

    def send(main: int) -> None:
        time.sleep(0.01)
        signal.pthread_kill(main, number)

    if number not in _sent_again:
        _sent_again.add(number)
        _thread.start_new_thread(send, (threading.get_ident(),))


def _catchable() -> Iterator[int]:
    """Not a signal that is ignored, nor a Ctrl-C that the application has made fatal."""
    for number in _SIGNALS:
        handler = signal.getsignal(number)
        if callable(handler) or (number, handler) == (signal.SIGTERM, signal.SIG_DFL):
            yield number


def _restore(*, everything: bool = False) -> None:
    """A handler that the application has set since is left in place."""
    for number in _SIGNALS:
        while isinstance(top := signal.getsignal(number), _Handler) and (
            everything or not top.action
        ):
            signal.signal(number, signal.SIG_DFL if top.previous is None else top.previous)


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _before_fork() -> None:
    """Python drops a signal that reaches a child before it has its own handlers back."""
    _fork.mask = signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)


def _after_fork() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, _fork.mask)


def _in_child() -> None:
    listeners.clear()
    _restore(everything=True)
    _after_fork()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
