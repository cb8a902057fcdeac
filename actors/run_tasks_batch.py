"""RunTasksBatch: runs a template once for each item, a bounded number at a time.

Do queues every item. They start in order, and each one that ends makes room for the next. The
outcome is Success if all succeeded, Failure once all have finished if any failed, and Aborted on
Abort. Abort, and a failure under `stop_on_failure`, abort the running items and skip the queued.
Whatever the outcome, its value is the list of results, with None for each that did not succeed.
"""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator

from msgspec.structs import replace

from taskloom.actors.context import ParentScope, WaitReason
from taskloom.actors.messages import Do, Message, Wake
from taskloom.actors.variables import BatchKeys
from taskloom.actors.walk.handler import Frame
from taskloom.actors.walk.nodes.repeat import set_options, template_reads
from taskloom.actors.walk.reads import StaleResult
from taskloom.actors.walk.restart_state import updated, with_new_keys
from taskloom.actors.walk.walker import Walker
from taskloom.events import plans, values
from taskloom.events.errors import BadValue
from taskloom.events.events import (
    BatchStarted,
    ClockSet,
    Event,
    ItemEnded,
    ItemStarted,
    Kept,
    NodeEvent,
    StepHeld,
    StepStarted,
)
from taskloom.events.ids import iteration_of
from taskloom.events.instants import Instant
from taskloom.events.types import Error, Kind, Status, Wait, first_error
from taskloom.events.values import MAX_BYTES, NULL, Value


class RunTasksBatch(Walker):
    kind = Kind.RUN_TASKS
    first_event: BatchStarted

    def __init__(self, id: str, scope: ParentScope, node: plans.RunTasks) -> None:
        super().__init__(id, scope.run_id, scope.run, scope.path_in_run)
        self._node = node
        self._retention_group = scope.retention_group
        self.variables = scope.variables
        self._queue: deque[Value] | None = None
        self._keys = BatchKeys()
        self._results: list[Value] = []  # one for each item that has started
        self._result_bytes = 0
        self._running = 0
        self._failures = 0
        self._first_failure: Error | None = None
        self._starts: deque[Instant] = deque(maxlen=0)  # the latest, as many as `rate` allows
        self._uncalled: set[int] = set()  # under `rate`: running items that have called no step
        self._throttled: OrderedDict[str, None] = OrderedDict()  # the steps that `rate` holds back

    def handle(self, message: Message) -> None:
        if isinstance(message, Do) and self._queue is None:
            self._start(message)
        else:
            super().handle(message)

    def proceed(self) -> None:
        if self._result_bytes > MAX_BYTES:
            self.halt("too_large")
        due = self._release_throttled() or self._fill_free_slots()
        if self._running or (self._queue and not self.halted):
            self.set_timer(due)
        else:
            self._conclude()

    def iteration_ended(self, frame: Frame) -> None:
        number, status = int(frame.path), frame.status_with(frame.error)
        if status is Status.SUCCEEDED:
            self.record(ItemEnded(number=number, value=frame.value or NULL))
            return
        self.record(
            ItemEnded(number=number, status=status, error=frame.error and frame.error.brief())
        )
        if self._node.stop_on_failure:
            self.halt("stop_on_failure")

    def key_prefix(self, path: str) -> str:
        started = self.first_event
        own = started.item_key_prefixes and started.item_key_prefixes.get(iteration_of(path))
        return own or started.key_prefix or self.id

    def throttle(self, path: str, attempts: int) -> WaitReason | None:
        if not self._counts_as_start(path, attempts):
            return None
        is_next = next(iter(self._throttled), path) == path
        return None if is_next and not self._next_start() else WaitReason(Wait.RATE)

    def apply(self, event: Event, at: Instant) -> None:
        match event:
            case NodeEvent():
                if self.first_event.rate:
                    self._apply_to_rate(event, at)
            case ItemStarted():
                self._enter_item(event.number, at)
                return
            case ItemEnded():
                self._leave_item(event)
                return
            case ClockSet(by=by):
                self._starts = deque((start + by for start in self._starts), self._starts.maxlen)
            case BatchStarted():
                self._queue = deque(event.items)
                self._keys = BatchKeys(self._queue)
                self._starts = deque(maxlen=event.rate[0] if event.rate else 0)
                event = replace(event, items=[])  # an item is let go once it has started
        super().apply(event, at)

    def _start(self, do: Do) -> None:
        started = BatchStarted(parent=do.reply_to, retention_group=self._retention_group)
        try:
            set_options(started, self._node, self.variables)
            if do.redo:
                self._take_up(do.redo, do, started)
        except (BadValue, StaleResult) as refusal:
            self.record(BatchStarted(parent=do.reply_to, retention_group=self._retention_group))
            self.finish(Status.FAILED, error=self.error_for(refusal))
            return
        self.record(started)

    def _take_up(self, earlier: str, do: Do, started: BatchStarted) -> None:
        """Keeps the earlier batch's work, item by item. An item that differs gets new keys."""
        history = (event for _, event in self.context.history(earlier))
        old = next(history, None)
        if not isinstance(old, BatchStarted):
            return
        kept = self._work_of(old, history, do.changed)
        started.key_prefix = old.key_prefix or earlier
        for number, item in enumerate(started.items):
            before = old.items[number] if number < len(old.items) else None
            if before != item and (before is None or values.digest(before) != values.digest(item)):
                if str(number) in kept:
                    raise StaleResult([self._node.items.var or "items"])
                started.item_key_prefixes[number] = self.id
            elif do.new_keys:
                started.item_key_prefixes[number] = self.id
            elif number in old.item_key_prefixes:
                started.item_key_prefixes[number] = old.item_key_prefixes[number]
        own = started.item_key_prefixes.get
        renewed = {path: each for path, each in kept.items() if own(iteration_of(path)) == self.id}
        started.kept = kept | with_new_keys(renewed)

    def _work_of(
        self, old: BatchStarted, history: Iterator[Event], changed: dict[str, str]
    ) -> dict[str, Kept]:
        """The result of each item that succeeded, and what is kept inside each of the others."""
        results = {path: kept for path, kept in old.kept.items() if "." not in path}
        unfinished: dict[int, list[NodeEvent]] = defaultdict(list)
        for event in history:
            if isinstance(event, NodeEvent):
                unfinished[iteration_of(event.path)].append(event)
            elif isinstance(event, ItemEnded) and event.status is Status.SUCCEEDED:
                results[str(event.number)] = Kept(True, event.value)
                unfinished.pop(event.number, None)
        replay = self.replay(self._node.body, changed)
        if results and changed:
            read = template_reads(self._node, replay.parameters, old.items)
            if stale := [name for name in changed if name != self._node.items.var or name in read]:
                raise StaleResult(stale)
        older = {
            path: kept for path, kept in old.kept.items() if path.partition(".")[0] not in results
        }
        newer: dict[str, Kept] = {}
        keys = BatchKeys(old.items)
        for number, events in unfinished.items():
            before = self.variables.for_item(old.items[number], old.inputs, keys)
            newer |= replay.kept(number, before, events)
        return updated(older, newer) | results

    def _fill_free_slots(self) -> Instant | None:
        """Gives the time at which to go on, if only time keeps the next item from starting."""
        while (
            self._queue and self._running < self.first_event.max_running_tasks and not self.halted
        ):
            number = len(self._results)
            kept = self.first_event.kept.get(str(number))
            if self.context.busy:
                return self.context.now
            if not kept and (due := self._next_start()):
                return due
            self.record(ItemStarted(number))
            if kept:
                self.record(ItemEnded(number=number, value=kept.value))
            else:
                self.walk(self.progress.frames[str(number)])
        return None

    def _conclude(self) -> None:
        results, error = values.join(self._results + [NULL] * len(self._queue or ())), None
        if self._first_failure:
            total = len(self._results) + len(self._queue or ())
            summary = f"{self._failures} of {total} items failed, first {self._first_failure}"
            is_stale = self._first_failure.is_stale
            error = self._first_failure if is_stale else Error.of("ItemsFailed", summary)
        if len(results) > MAX_BYTES:
            reason = f"the results are over the limit of {MAX_BYTES // 2**20} MiB; return less"
            results, error = NULL, Error("BadValue", reason)
        status = Status.FAILED if error else Status.SUCCEEDED
        self.finish(Status.ABORTED if self.halted == "abort" else status, results, error)

    def _enter_item(self, number: int, at: Instant) -> None:
        assert self._queue is not None
        item = self._queue.popleft()
        variables = self.variables.for_item(item, self.first_event.inputs, self._keys)
        self.progress.enter(number, self._node.body, variables)
        self._results.append(NULL)
        self._running += 1
        if self.first_event.rate and str(number) not in self.first_event.kept:
            self._starts.append(at)
            self._uncalled.add(number)

    def _leave_item(self, event: ItemEnded) -> None:
        del self.progress.frames[str(event.number)]
        self._results[event.number] = event.value
        self._result_bytes += len(event.value)
        self._running -= 1
        self._uncalled.discard(event.number)
        if event.error and not self.halted:
            self._failures += 1
            self._first_failure = first_error(
                [self._first_failure, event.error.at(f"item {event.number}")]
            )

    # The rate limit counts each item that starts and each retry. An item whose first step was held
    # back counts again when that step starts, or held items would all start in one burst.

    def _next_start(self) -> Instant | None:
        """When the rate allows another start, if that is not now."""
        rate = self.first_event.rate
        if rate and len(self._starts) == rate[0] and self._starts[0] + rate[1] > self.context.now:
            return self._starts[0] + rate[1]
        return None

    def _counts_as_start(self, path: str, attempts: int) -> bool:
        return attempts > 0 or iteration_of(path) in self._uncalled

    def _release_throttled(self) -> Instant | None:
        """One at a time, ahead of new items. Gives the time at which to go on, if any are left."""
        while self._throttled and not (due := self._next_start()):
            self.handle(Wake(next(iter(self._throttled))))
        return due if self._throttled else None

    def _apply_to_rate(self, event: NodeEvent, at: Instant) -> None:
        self._throttled.pop(event.path, None)
        if isinstance(event, StepHeld) and event.wait is Wait.RATE:
            self._throttled[event.path] = None
        elif isinstance(event, StepStarted):
            if not event.name and self._counts_as_start(event.path, event.attempt - 1):
                self._starts.append(at)
            self._uncalled.discard(iteration_of(event.path))
