"""`on="cluster"`: steps on a Dask cluster. The log stays with the runtime.

Dask cannot stop a running task, and quietly runs one again when its worker is lost. Two flags on
the scheduler make up for both. `wanted` is up until the runtime gives the attempt up; `begun` goes
up before the function is called, so a rerun finds it, and reports the loss instead of calling.
"""

import asyncio
import io
import pickle
import threading
import time
import uuid
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import distributed
from distributed.comm.addressing import get_address_host_port
from msgspec import Struct

from taskloom import logs
from taskloom.clock import Clock
from taskloom.context import StepAborted, StepContext
from taskloom.events.errors import BadValue
from taskloom.workers.calls import Call, End
from taskloom.workers.sending import CannotSend, PickledCall, wait_for
from taskloom.workers.threads import ThreadPool

_LOOK_SECONDS = 0.25  # how soon a running step learns that it is given up
_CLOSING_SECONDS = 2


class ClusterUnreachable(ConnectionError):
    """The step could not be handed to the scheduler."""


class ClusterPool(ThreadPool):
    """A thread sees each call through. An abandoned one is told, and awaited if it has begun."""

    def __init__(self, clock: Clock, cluster: object) -> None:
        super().__init__(clock)
        self._link = _Link(cluster)
        self._closed = False

    def close(self) -> None:
        self._closed = True
        super().close()
        deadline = time.monotonic() + _CLOSING_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._link.close()

    def _perform(self, call: Call, context: StepContext) -> End:
        try:
            pickled = PickledCall(call._replace(function=call.function.pinned()), dumps)
        except CannotSend as error:
            return call.failure(error, retryable=False)
        client = self._link.client()
        # Dask answers a key that it has seen with the old result.
        key = f"taskloom-{uuid.uuid4().hex}"
        wanted, begun = _flags(key, client)
        _on_loop(client, wanted.set)
        future = client.submit(
            _visit, key, self._link.topic, pickle.dumps(pickled), key=key, pure=False, retries=0
        )
        try:
            wait_for(future, context, unless=lambda: context.aborted)
            if not future.done():
                _on_loop(client, wanted.clear)
                if _on_loop(client, begun.is_set):
                    wait_for(future, context, unless=lambda: self._closed)
            return _end_of(call, client, future)
        finally:
            future.release()  # one that is held runs again if its worker dies
            with suppress(Exception):  # the flags of a lost scheduler are gone with it
                _on_loop(client, lambda: asyncio.gather(wanted.clear(), begun.clear()))


def _on_loop(client: Any, request: Callable[[], Awaitable[Any]]) -> Any:
    """Dask's own blocking calls never return if the client is closed under them."""
    answer: Future[Any] = Future()

    async def ask() -> None:
        try:
            answer.set_result(await request())
        except (Exception, asyncio.CancelledError) as error:
            answer.set_exception(error)

    if client.status == "running":
        client.loop.add_callback(ask)
    while client.status == "running" and not answer.done():
        wait([answer], _LOOK_SECONDS)
    if client.status != "running" and (not answer.done() or answer.exception()):
        raise ClusterUnreachable(f"the Dask client is {client.status}; check Runtime(cluster=)")
    return answer.result()


def dumps(thing: object) -> bytes:
    """What a worker could not import, such as a lambda or a script's function, goes by value."""
    _Pickler(buffer := io.BytesIO()).dump(thing)
    return buffer.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: object) -> Any:
        if isinstance(thing, type) and issubclass(thing, Struct):
            return NotImplemented  # by name, since by value it would arrive without its fields
        return super().reducer_override(thing)


def _end_of(call: Call, client: Any, future: Any) -> End:
    if not future.done():
        return call.failure(StepAborted())
    try:
        packed = _on_loop(client, future.result)
    except distributed.KilledWorker:
        packed = None
    except (CancelledError, asyncio.CancelledError, ClusterUnreachable):
        return call.interruption("the cluster dropped it")
    except ImportError as error:
        refusal = CannotSend(f"a Dask worker cannot load it ({error}); install taskloom on each")
        return call.failure(refusal, retryable=False)
    if packed is None:
        return call.interruption("its Dask worker was lost", suspect=True)
    end: End = pickle.loads(packed)
    return end


class _Link:
    """The application's client, or one of our own, which connects when a step needs it."""

    def __init__(self, cluster: Any) -> None:
        _check(cluster)
        self.topic = f"taskloom-log-{uuid.uuid4().hex}"
        self._cluster = cluster
        self._connection: Future[Any] | None = None
        self._lock = threading.Lock()

    def client(self) -> Any:
        """Those who ask at the same time share one try, and its failure."""
        with self._lock:
            known = self._connection
            if known is None or (known.done() and not self._running()):
                self._connection = Future()
            connection = self._connection
        assert connection
        if connection is not known:
            try:
                connection.set_result(self._connect())
            except Exception as error:
                connection.set_exception(ClusterUnreachable(f"{error}; check Runtime(cluster=)"))
        return connection.result()

    def close(self) -> None:
        if client := self._running():
            if client is self._cluster:
                client.unsubscribe_topic(self.topic)
            else:
                client.close()

    def _running(self) -> Any:
        connection = self._connection
        if not connection or not connection.done() or connection.exception():
            return None
        return connection.result() if connection.result().status == "running" else None

    def _connect(self) -> Any:
        client = self._cluster
        if isinstance(client, str):
            client = distributed.Client(client, set_as_default=False)  # type: ignore[no-untyped-call]
        if client.status != "running":
            raise ConnectionError(f"the Dask client is {client.status}")
        client.subscribe_topic(self.topic, lambda event: logs.write_relayed(event[1]["line"]))
        return client


def _check(cluster: Any) -> None:
    remedy = 'give a distributed.Client, or an address such as "tcp://scheduler:8786"'
    if isinstance(cluster, str):
        try:
            get_address_host_port(cluster)
        except ValueError as error:
            raise BadValue(f"cluster is {cluster!r:.60} ({error}); {remedy}") from None
    elif not isinstance(cluster, distributed.Client):
        raise BadValue(f"cluster is {cluster!r:.60}; {remedy}")
    elif cluster.asynchronous or cluster.status != "running":
        raise BadValue(f"cluster is a client that is closed or asynchronous; {remedy}")


def _flags(key: str, client: Any) -> tuple[Any, Any]:
    flag: Any = distributed.Event
    return flag(f"{key}-wanted", client), flag(f"{key}-begun", client)


# The rest runs on a Dask worker.


def _visit(key: str, topic: str, packed: bytes) -> bytes | None:
    """The pickled report, or None if this is a rerun, or comes too late."""
    wanted, begun = _flags(key, distributed.get_client())
    if begun.is_set():
        return None
    # In this order: the runtime lowers `wanted`, then reads `begun`, so one of us sees the other.
    begun.set()
    if not wanted.is_set():
        begun.clear()
        return None
    pickled: PickledCall = pickle.loads(packed)
    context = pickled.context(partial(_relay, distributed.get_worker(), topic))
    ended = threading.Event()
    threading.Thread(target=_watch, args=(wanted, context, ended), daemon=True).start()
    try:
        return pickle.dumps(pickled.perform(context))
    finally:
        ended.set()


def _watch(wanted: Any, context: StepContext, ended: threading.Event) -> None:
    with suppress(Exception):  # without the scheduler, nobody would get the result either
        while not ended.wait(_LOOK_SECONDS) and wanted.is_set():
            pass
    if not ended.is_set():
        context.give_up()


def _relay(worker: Any, topic: str, line: logs.Line) -> None:
    worker.log_event(topic, {"line": line})
