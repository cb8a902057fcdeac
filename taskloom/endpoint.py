"""The commands and queries that a Runtime and a Client have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Literal, Self, cast

from msgspec.structs import replace

from taskloom import starts
from taskloom.actors.messages import Notice
from taskloom.actors.system.command_handlers import all_or_none
from taskloom.actors.system.commands import (
    DropSubscriber,
    Prune,
    RestartRun,
    Result,
    Reuse,
    Sendable,
    SendSignal,
    SetLimit,
    StartRun,
    StartRuns,
    Steer,
)
from taskloom.actors.system.signalling import SignalForm
from taskloom.clock import Clock
from taskloom.definition.limits import to_bounds
from taskloom.definition.nodes.base import Task
from taskloom.events import tracing, values
from taskloom.events.errors import BadValue, NotFound, listing
from taskloom.events.instants import Duration, to_count, to_instant, to_span
from taskloom.events.storage import files
from taskloom.events.types import MAX_KEY, Principal, as_key, check_name
from taskloom.events.values.declared.schema import Type
from taskloom.health import Health, examine
from taskloom.pending import CommandRow, Pending
from taskloom.process import forking
from taskloom.process.inbox import Inbox
from taskloom.process.ownership import is_owned
from taskloom.projections.lookups import Lookups
from taskloom.projections.replay import feed
from taskloom.projections.replay.feed import EventRecord
from taskloom.projections.views.queries import Views
from taskloom.run import Run, awaitable
from taskloom.subscribers import DurableSubscriber, stop_all


class Endpoint(ABC):
    """Any thread may call it. What a call has acknowledged survives a crash or a power cut."""

    def __init__(self, path: Path, clock: Clock) -> None:
        self.path = path
        self._clock = clock
        self._connect = partial(forking.reading, path)
        self._inbox = Inbox(path)
        self._closed = False
        self._durable: list[DurableSubscriber] = []
        self.views = Views(self._connect, partial(is_owned, path))

    def start(
        self,
        task: Task | str,
        inputs: object = None,
        *,
        key: str | None = None,
        principal: Principal | None = None,
        delay: Duration | None = None,
        at: datetime | None = None,
        mode: Literal["execution", "design"] = "execution",
        priority: int = 0,
        reuse: Reuse = "always",
        debounce: Duration | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> Run:
        """Starts a run: now, after `delay`, or at `at`.

        The same task and `key` give the same run, ended or not; with other inputs or another
        principal they raise KeyConflict. A run in design mode is left out of summary and history.

        inputs: a dict or, for a task with `takes=`, an instance of that class.
        priority: a higher one goes first, for limits and for workers. Children inherit it.
        reuse: with "open", the key gives the same run only until that has ended.
        debounce: it begins once no start has come under the key for that long, on the last inputs.
        labels: texts by which history finds it. Children inherit them.
        """
        terms = starts.terms(self._clock, principal, delay, at, mode, priority, reuse, labels)
        if reuse != "always" or debounce is not None:
            terms.debounce = starts.check_sharing(
                key, reuse, debounce, is_timed=terms.due is not None
            )
        with self._starting(task) if isinstance(task, Task) else nullcontext():
            terms.task = self._known(task.name if isinstance(task, Task) else task)
            return self._launch(self._start_with(terms, inputs, key))

    def start_many(
        self,
        task: Task | str,
        inputs: Iterable[object],
        *,
        keys: Iterable[str | None] | None = None,
        principal: Principal | None = None,
        delay: Duration | None = None,
        at: datetime | None = None,
        mode: Literal["execution", "design"] = "execution",
        priority: int = 0,
        reuse: Reuse = "always",
        labels: Mapping[str, str] | None = None,
    ) -> list[Run]:
        """Starts a run for each of `inputs`, with one sync for the lot. All start, or none does.

        `keys` has one for each. The other options are those of `start`, and hold for all.
        """
        terms = starts.terms(self._clock, principal, delay, at, mode, priority, reuse, labels)
        if reuse != "always":
            starts.check_sharing(keys, reuse, None, is_timed=False)
        lot = starts.lot(inputs, "inputs")
        own_keys = [None] * len(lot) if keys is None else starts.lot(keys, "keys")
        if len(own_keys) != len(lot):
            raise BadValue(f"there are {len(lot)} inputs and {len(own_keys)} keys; give one each")
        with self._starting(task) if isinstance(task, Task) else nullcontext():
            terms.task = self._known(task.name if isinstance(task, Task) else task)
            each = all_or_none(map(partial(self._start_with, terms), lot, own_keys))
            return self._launch_many(StartRuns(each)) if each else []

    def get(
        self, run_id: str | None = None, *, task: Task | str | None = None, key: str | None = None
    ) -> Run:
        """The run with that id, or the one that a task and key stand for."""
        if run_id is not None and task is None and key is None:
            return self._handle(check_name(run_id, "run_id"))
        if run_id is not None or task is None or key is None:
            raise BadValue("give either a run's id, or task= and key=")
        name = check_name(task.name if isinstance(task, Task) else task, "task")
        found = self._keyed(name, check_name(key, "key", MAX_KEY))
        if found is None:
            raise NotFound(f"task {name!r} has no run with the key {key!r}")
        return self._handle(found)

    def abort(self, actor_id: str, *, force: bool = False) -> bool:
        """Aborts a run, loop or batch, and all that it is waiting on. False if its work was over.

        Its undo= and always= still run, unless `force` skips what is left of them.
        """
        actor_id = check_name(actor_id, "actor_id")
        return bool(self._send(Steer(actor_id, "force" if force else "abort")))

    def restart(
        self, run_id: str, from_start: bool = False, *, from_node: str | None = None
    ) -> Run:
        """A new run that keeps what an ended one achieved, and redoes the rest.

        Asking twice gives the same run. `from_start` takes the newest plan, and redoes everything.
        `from_node` takes it too, and redoes the node of that name and all that follows.
        """
        if from_node is not None:
            from_node = check_name(from_node, "from_node", MAX_KEY)
            if from_start:
                raise BadValue("give from_start= or from_node=, not both")
        run_id = check_name(run_id, "run_id")
        how = bool(from_start), from_node, tracing.of_caller()
        return self._launch(RestartRun(self._new_id(), run_id, *how))

    def signal(
        self,
        run_id: str,
        name: str,
        value: object = None,
        key: str | None = None,
        *,
        match: object = None,
    ) -> bool:
        """Gives a value to the run's `WaitFor(name, match=match)`. False if `key` is a repeat."""
        run_id, name = check_name(run_id, "run_id"), check_name(name, "the signal's name")
        text = "" if match is None else as_key(values.encode(match, "match"))
        signal = SendSignal(run_id, name, values.encode(value), starts.optional_key(key), text)
        return bool(self._send(signal))

    def signals(self, run_id: str) -> list[SignalForm]:
        """Those that some node of the run can still take."""
        run_id = self._handle(check_name(run_id, "run_id")).id
        with self._pending() as pending:
            return pending.signals(run_id)

    def commands(self, run_id: str | None = None) -> list[CommandRow]:
        """Clients' commands that wait in the inbox; for one run, also what became of its latest."""
        with self._pending() as pending:
            return pending.commands(run_id if run_id is None else check_name(run_id, "run_id"))

    def set_limit(
        self, name: str, at_once: int | None = None, rate: tuple[int, Duration] | None = None
    ) -> None:
        """Changes what is given, whatever is registered later. With neither, it resets the limit.

        `at_once=0` holds everything back. Those that hold the limit go on.
        """
        name = check_name(name, "the limit's name")
        self._send(SetLimit(name, to_bounds(name, at_once, rate, least=0)))

    def prune(self, before: datetime | timedelta) -> int:
        """Drops the runs and rounds that ended before that time, or longer ago than that.

        Gives how many it dropped. The totals stay.
        """
        if isinstance(before, timedelta):
            instant = self._clock.instant() - to_span(before, "before")
        else:
            instant = to_instant(before, "before")
        return int(cast("int", self._send(Prune(instant))))

    def events(
        self, after: int = 0, run_id: str | None = None, follow: bool = False
    ) -> Iterator[EventRecord]:
        """The events after that `seq`: all, or those of one run with its loops and batches.

        With `follow` it waits for more, until this is closed or that run has ended.
        """
        after = to_count(after, "after", least=0)
        if run_id is not None:
            run_id = self._handle(check_name(run_id, "run_id")).id
        if not follow:
            return feed.records(self._connect, after, run_id)
        is_waiting = self._inbox.has_run
        return feed.follow(self._connect, after, run_id, lambda: self._closed, is_waiting)

    def subscribe(
        self, callback: Callable[[Notice], object], name: str | None = None
    ) -> Callable[[], None]:
        """Calls back with each Success, Failure, Aborted and Done, once it is on disk.

        The calls come in order, on a thread of their own. Gives the function that unsubscribes.
        With a `name` it is durable: it also hears what ended while it was away, and a call that
        raises is made again. Unsubscribing keeps its place, and `drop_subscriber` gives that up.
        """
        if not callable(callback):
            raise BadValue(f"callback is {callback!r:.60}; give a function that takes a Notice")
        if name is None:
            return self._listen(callback)
        subscriber = DurableSubscriber(self.path, check_name(name, "name"), callback, self._send)
        self._durable.append(subscriber)
        return subscriber.stop

    def drop_subscriber(self, name: str) -> None:
        """Forgets a durable subscriber's place, so that pruning no longer waits for it."""
        name = check_name(name, "name")
        if not self._send(DropSubscriber(name)):
            there = listing([each.name for each in self.health().subscribers])
            raise NotFound(f"there is no subscriber called {name!r}; there is {there}")

    def health(self, patience: Duration = 60) -> Health:
        """Whether work is moving. A timer, command or notice may wait for `patience`."""
        return examine(self.path, self._clock.instant(), to_span(patience, "patience"))

    start_async = awaitable(start)
    start_many_async = awaitable(start_many)
    get_async = awaitable(get)
    abort_async = awaitable(abort)
    restart_async = awaitable(restart)
    signal_async = awaitable(signal)
    set_limit_async = awaitable(set_limit)
    prune_async = awaitable(prune)
    drop_subscriber_async = awaitable(drop_subscriber)
    health_async = awaitable(health)

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()

    @contextmanager
    def _pending(self) -> Iterator[Pending]:
        with files.explained(self.path):
            queued = list(self._inbox.queued())
        with self._connect() as connection:
            yield Pending(queued, connection)

    def _start_with(self, terms: StartRun, inputs: object, key: object) -> StartRun:
        built = not (inputs is None or isinstance(inputs, (dict, Mapping)))
        encoded = starts.encode_inputs(
            starts.fields_of(inputs, self._takes(terms.task)) if built else inputs
        )
        return replace(
            terms, run_id=self._new_id(), inputs=encoded, key=starts.optional_key(key), built=built
        )

    def _stop_subscribers(self) -> None:
        stop_all(self._durable)

    @abstractmethod
    def _listen(self, callback: Callable[[Notice], object]) -> Callable[[], None]: ...

    @abstractmethod
    def _new_id(self) -> str: ...

    @abstractmethod
    def _task_names(self) -> Collection[str]: ...

    @abstractmethod
    def _takes(self, task: str) -> Type | None:
        """What its newest definition declares."""

    def _starting(self, task: Task) -> AbstractContextManager[None]:
        """Round the start of a task that is given as an object."""
        return nullcontext()

    @abstractmethod
    def _send(self, command: Sendable) -> Result: ...

    @abstractmethod
    def _launch(self, command: StartRun | RestartRun) -> Run: ...

    @abstractmethod
    def _launch_many(self, command: StartRuns) -> list[Run]: ...

    @abstractmethod
    def _handle(self, run_id: str) -> Run:
        """Raises NotFound."""

    def _known(self, name: object) -> str:
        names = self._task_names()
        if not isinstance(name, str) or name not in names:
            there = listing(sorted(names))
            raise NotFound(f"no task called {name!r:.60} is registered; there is {there}")
        return name

    def _keyed(self, task: str, key: str) -> str | None:
        with self._connect() as connection:
            return Lookups(connection).keyed(task, key)
