"""`on="cluster"`: steps on a Dask cluster. The log stays with the runtime."""

import asyncio
import pickle
import threading
import time
import uuid
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, cast
from weakref import WeakValueDictionary

import cloudpickle  # type: ignore[import-untyped]
import distributed
from distributed.comm.addressing import get_address_host_port
from msgspec import Struct
from msgspec.structs import replace

from taskloom import logs
from taskloom.clock import Clock
from taskloom.context import StepAborted, StepContext
from taskloom.events.errors import BadValue
from taskloom.workers.calls import Call, End
from taskloom.workers.cluster_attempt import attempt
from taskloom.workers.cluster_flags import LOOK_SECONDS, ClusterUnreachable, Flags, on_loop
from taskloom.workers.retrying import CannotSend
from taskloom.workers.sending import PickledCall, wait_for
from taskloom.workers.threads import ThreadPool

_CLOSING_SECONDS = 2
_SILENCE_SECONDS = 3  # an attempt that has lost its worker and does not answer has died with it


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
        pickled = PickledCall(replace(call, function=call.function.pinned()), Pickler, self._clock)
        client = self._link.client()
        # Dask answers a key that it has seen with the old result.
        key = f"taskloom-{uuid.uuid4().hex}"
        flags = Flags(key, client)
        on_loop(client, flags.wanted.set)
        self._link.contexts[key] = context
        future = client.submit(
            attempt, key, self._link.topic, pickle.dumps(pickled), key=key, pure=False, retries=0
        )
        try:
            wait_for(future, context, unless=lambda: context.aborted)
            if not future.done():
                on_loop(client, flags.wanted.clear)
                if on_loop(client, flags.begun.is_set):
                    wait_for(future, context, unless=lambda: self._closed)
            return self._end_of(call, context, client, future, flags)
        finally:
            del self._link.contexts[key]
            future.release()  # one that is held runs again if its worker dies
            with suppress(Exception):  # the flags of a lost scheduler are gone with it
                on_loop(client, flags.lower_all)

    def _end_of(
        self, call: Call, context: StepContext, client: Any, future: Any, flags: Flags
    ) -> End:
        if not future.done():
            return call.failure(StepAborted())
        try:
            packed = on_loop(client, future.result)
        except distributed.KilledWorker:
            packed = None
        except (CancelledError, asyncio.CancelledError, ClusterUnreachable):
            self._await_stop(client, flags)
            return call.interruption("the cluster dropped it")
        except ImportError as error:
            reason = f"a Dask worker cannot load it ({error}); install taskloom on each"
            return call.failure(CannotSend(reason))
        if packed is None:
            if self._await_stop(client, flags):
                return call.interruption("its Dask worker left the cluster")
            return call.interruption("its Dask worker was lost", suspect=True)
        end, lines = pickle.loads(packed)
        for line in lines:
            context.record(line)
        return cast("End", end)

    def _await_stop(self, client: Any, flags: Flags) -> bool:
        """Gives up an attempt that Dask has lost track of. False if nothing was heard from it."""
        heard, silence = False, 0.0
        with suppress(OSError, asyncio.CancelledError):
            on_loop(client, flags.wanted.clear)
            on_loop(client, flags.asked.set)
            while silence < _SILENCE_SECONDS and not self._closed:
                if not on_loop(client, flags.begun.is_set):
                    return True
                if not on_loop(client, flags.asked.is_set):
                    heard, silence = True, 0.0
                    on_loop(client, flags.asked.set)
                time.sleep(LOOK_SECONDS)
                silence += LOOK_SECONDS
        return heard


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """What a worker could not import, such as a lambda or a script's function, goes by value."""

    def reducer_override(self, thing: object) -> Any:
        if isinstance(thing, type) and issubclass(thing, Struct):
            return NotImplemented  # by name, since by value it would arrive without its fields
        return super().reducer_override(thing)


class _Link:
    """The application's client, or one of our own, which connects when a step needs it."""

    def __init__(self, cluster: Any) -> None:
        _check(cluster)
        self.topic = f"taskloom-log-{uuid.uuid4().hex}"
        self.contexts: WeakValueDictionary[str, StepContext] = WeakValueDictionary()  # by key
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
        client.subscribe_topic(self.topic, lambda event: self._hear(**event[1]))
        return client

    def _hear(self, key: str, labels: dict[str, object], notes: bytes, **_: object) -> None:
        context = self.contexts.get(key)
        for note in pickle.loads(notes):
            if context:
                context.record(note)
            logs.write_relayed(note, labels)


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
