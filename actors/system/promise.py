"""A result that another thread is to give. It is lighter than `concurrent.futures.Future`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from msgspec import Struct

T = TypeVar("T")


class Promise(Struct, Generic[T], eq=False, weakref=True):
    """It is settled once. It needs no lock, since `done` is set before the listeners are read."""

    done: bool = False
    error: BaseException | None = None
    _value: Any = None
    _listeners: list[Callable[[Any], object]] = []

    def settle(self, outcome: T | BaseException) -> None:
        if isinstance(outcome, BaseException):
            self.error = outcome
        else:
            self._value = outcome
        self.done = True
        for listener in self._listeners.copy():
            listener(self)

    def result(self, seconds: float | None = None) -> T:
        """Raises its error, or TimeoutError."""
        if not (self.done or wait_for_any((self,), seconds)):
            raise TimeoutError
        if self.error:
            raise self.error
        value: T = self._value
        return value

    def listen(self, listener: Callable[[Any], object]) -> None:
        """It is called once this is settled, perhaps twice, and must not block or raise."""
        self._listeners.append(listener)
        if self.done:
            listener(self)

    def forget(self, listener: Callable[[Any], object]) -> None:
        self._listeners.remove(listener)


def wait_for_any(promises: Sequence[Promise[Any]], seconds: float | None = None) -> bool:
    """Whether one was settled in time."""
    settled: SimpleQueue[object] = SimpleQueue()
    for promise in promises:
        promise.listen(settled.put)
    try:
        return bool(settled.get(timeout=seconds))
    except Empty:
        return False
    finally:
        for promise in promises:
            promise.forget(settled.put)


async def settled(promise: Promise[T]) -> T:
    import asyncio

    loop, is_done = asyncio.get_running_loop(), asyncio.Event()

    def wake(_: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(is_done.set)

    promise.listen(wake)
    try:
        await is_done.wait()
    finally:
        promise.forget(wake)
    return promise.result()
