"""RunTasksBatch: runs a template once for each item, a bounded number at a time.

Do queues every item, which for a long list takes several turns. Then they start in order, and each
one that ends makes room for the next.

The outcome is Success if all succeeded, Failure once all have finished if any failed, and Aborted
on Abort. Failures within `tolerate` do not count. Abort, one failure more than that, and any under
`stop_on_failure` abort the running items and skip the queued. Whatever the outcome, its value is
the list of results, with None for each that did not succeed.
"""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

from msgspec.structs import replace

from taskloom.actors.context import ParentScope
from taskloom.actors.messages import Do, Gather, Message, Wake
from taskloom.actors.reads import StaleResult
from taskloom.actors.variables import BatchKeys
from taskloom.actors.walk import batch_checkpoints
from taskloom.actors.walk.batch_lists import Results, count_of, next_lot
from taskloom.actors.walk.batch_restarts import TakeUp, begin_take_up
from taskloom.actors.walk.handler import Frame
from taskloom.actors.walk.nodes.repeat import items_of, set_options
from taskloom.actors.walk.walker import Walker
from taskloom.events import plans, values
from taskloom.events.effects import Effect, with_notes
from taskloom.events.errors import BadValue
from taskloom.events.events import (
    ActorHeld,
    BatchStarted,
    Event,
    ItemEnded,
    ItemsPassed,
    ItemsQueued,
    ItemStarted,
    NodeEvent,
    StepStarted,
    TimerSet,
)
from taskloom.events.ids import iteration_of
from taskloom.events.instants import Instant
from taskloom.events.limits import Allowance, Allowances
from taskloom.events.types import Address, Error, Kind, Status, first_error
from taskloom.events.values import MAX_BYTES, NULL, Value


class RunTasksBatch(Walker):
    kind = Kind.RUN_TASKS
    first_event: BatchStarted

    def __init__(self, id: str, scope: ParentScope, node: plans.RunTasks) -> None:
        super().__init__(id, scope)
        self._node = node
        self._retention_group = scope.retention_group
        self.variables = scope.variables
        self._queue: deque[Value] | None = None
        self._keys = BatchKeys()
        self._is_queueing = False
        self._take_up: TakeUp | None = None  # while a restart queues
        self._key_prefixes: dict[int, str] = {}
        self._intact: set[int] = set()
        self._results = Results()
        self._queued = self._started = self._running = 0
        self._failures = 0
        self._first_failure: Error | None = None
        self.effects: list[Effect] = []  # of the items that have ended since the last checkpoint
        self._failed: dict[int, Value] = {}  # for `failures_into`
        self._uncalled: set[int] = set()  # under `rate`: running items that have called no step
        self._passed: list[Value] = []  # the items that a load has passed over
        self._unread = 0  # how many of their results
        # Only then does it take turns to read those, or one that is often loaded would never rest.
        self._has_ended_an_item = False

    def handle(self, message: Message) -> None:
        if self._queue is None and isinstance(message, Do):
            self._start(message)
        elif self._is_queueing and isinstance(message, Wake):
            self._queue_more()
        elif self._unread and message == Wake(""):
            self._read_results()
        else:
            super().handle(message)

    def proceed(self) -> None:
        if self._results.size > self._results.prepare_at:
            self._results.prepare(self._started)
        if self._results.size > MAX_BYTES:
            self.halt("too_large")
        due = self.context.now if self._is_queueing else self._fill_free_slots()
        if self.halted and self.held and self._running:  # it leaves the line for its rate
            self.record(TimerSet())
        is_reading = self._unread and self._has_ended_an_item and not self.halted
        if self._running or is_reading or self.has_more_to_begin():
            self.set_timer(self.context.now if is_reading and not self.held else due)
        else:
            self._conclude()

    def iteration_ended(self, frame: Frame) -> None:
        number, status = int(frame.path), frame.status_with(frame.error)
        self._has_ended_an_item = True
        if status is Status.SUCCEEDED:
            self.record(ItemEnded(number=number, value=frame.value or NULL))
            return
        error = frame.error and with_notes(frame.error.brief(), frame.effects)
        self.record(ItemEnded(number=number, status=status, error=error))
        stops_early = self._node.stop_on_failure or self.first_event.tolerated is not None
        if stops_early and self._has_failed():
            self.halt("stop_on_failure")

    def has_more_to_begin(self) -> bool:
        return not self.halted and (bool(self._queue) or self._is_queueing)

    def is_slow_to_load(self) -> bool:
        is_long = self._started > batch_checkpoints.ITEMS_A_CHECKPOINT
        return is_long or self._take_up is not None or super().is_slow_to_load()

    def key_prefix(self, path: str) -> str:
        own = self._key_prefixes and self._key_prefixes.get(iteration_of(path))
        return own or self.first_event.key_prefix or self.id

    def is_intact(self, path: str) -> bool:
        return iteration_of(path) in self._intact

    def own_limits(self, path: str, attempts: int) -> Allowances:
        """The rate counts each item that starts and each retry.

        An item whose first step was held back counts again when that step starts, or held items
        would all start in one burst.
        """
        counts = self.first_event.rate and (attempts > 0 or iteration_of(path) in self._uncalled)
        return (Allowance("", self.id),) if counts else ()

    def apply(self, event: Event, at: Instant) -> None:
        match event:
            case NodeEvent():
                if self._uncalled and isinstance(event, StepStarted):
                    self._uncalled.discard(iteration_of(event.path))
                self.progress.apply(self, event)
            case ItemStarted():
                self._enter_item(event.number)
            case ItemEnded():
                self._leave_item(event)
            case BatchStarted():
                self._queue = deque()
                self._keys = BatchKeys(self._queue)
                self._take_up = TakeUp(self, self._node, event.redo) if event.redo else None
                super().apply(replace(event, items=[], kept={}), at)  # a started item is let go
                self._enqueue(event.first_lot())
            case ItemsQueued():
                self._enqueue(event)
            case ItemsPassed():
                self._failures, self._first_failure = event.failures, event.first_failure
                self.effects = []
                super().apply(event, at)
            case _:
                super().apply(event, at)

    @cached_property
    def _unqueued(self) -> Iterator[Value]:
        return islice(items_of(self._node, self.variables), self._queued, None)

    @cached_property
    def _unread_ends(self) -> Iterator[list[ItemEnded]]:
        return batch_checkpoints.ends_before(len(self._passed), self.context, self.id)

    def _start(self, do: Do) -> None:
        started = BatchStarted(parent=do.reply_to, retention_group=self._retention_group)
        try:
            set_options(started, self._node, self.variables)
        except BadValue as refusal:
            self.record(BatchStarted(parent=do.reply_to, retention_group=self._retention_group))
            self.finish(Status.FAILED, error=self.error_for(refusal))
            return
        if do.redo:
            begin_take_up(self.context, do.redo, started)
        self.record(started)
        if started.redo:
            self._queue_more()

    def _queue_more(self) -> None:
        if self._take_up is None:
            self.record(ItemsQueued(self._queued, *next_lot(self._unqueued)))
            return
        try:
            lot = self._take_up.next_lot(self._queued, self._unqueued)
        except (BadValue, StaleResult) as refusal:
            self.finish(Status.FAILED, error=self.error_for(refusal))
            return
        if lot:
            self.record(lot)

    def _fill_free_slots(self) -> Instant | None:
        """Gives the time at which to go on, if the turn has no room for the next item."""
        while (
            self._queue and self._running < self.first_event.max_running_tasks and not self.halted
        ):
            number = self._started
            kept = self.first_event.kept.get(str(number))
            if self.context.busy and not self.held:  # or it would lose its place in line
                return self.context.now
            if self.first_event.rate and not kept and not self._may_start_item():
                break
            self.record(ItemStarted(number, kept is not None))
            if number and number % batch_checkpoints.ITEMS_A_CHECKPOINT == 0:
                self._checkpoint()
            if kept:
                self.record(ItemEnded(number=number, value=kept.value))
            else:
                self.walk(self.progress.frames[str(number)])
        return None

    def _checkpoint(self) -> None:
        for node in self.waiters() if self.effects else ():
            self.context.send(node.actor, Gather(node.path, tuple(self.effects)))
        oldest = int(next(iter(self.progress.frames)))
        self.record(ItemsPassed(self._failures, self._first_failure, number=oldest, due=self.timer))

    def _pass_over(self, count: int) -> None:
        assert self._queue is not None
        self._passed = list(self._queue)
        self._queue = deque(self._passed[count:])
        del self._passed[count:]
        self._keys = BatchKeys(chain(self._passed, self._queue))
        self._started = self._unread = count

    def _read_results(self) -> None:
        for event in next(self._unread_ends):
            self._unread -= 1
            self._results.add(event.number, event.value)
            if event.error:
                self._list_failure(event, self._passed[event.number])

    def _conclude(self) -> None:
        while self._unread:
            self._read_results()
        total = self._queued + (count_of(self._unqueued) if self._is_queueing else 0)
        results, error = self._results.joined(total), None
        if self._first_failure and self._has_failed():
            summary = f"{self._failures} of {total} items failed, first {self._first_failure}"
            is_stale = self._first_failure.is_stale
            error = self._first_failure if is_stale else Error.of("ItemsFailed", summary)
        failures = values.join(self._failed[number] for number in sorted(self._failed))
        if max(len(results), len(failures)) > MAX_BYTES:
            reason = f"the results are over the limit of {MAX_BYTES // 2**20} MiB; return less"
            results, failures, error = NULL, NULL, Error("BadValue", reason)
        status = Status.FAILED if error else Status.SUCCEEDED
        writes = {self._node.failures_into: failures} if self._node.failures_into else None
        self.finish(
            Status.ABORTED if self.is_aborted else status,
            results,
            error,
            writes,
            effects=tuple(self.effects),
        )

    def _has_failed(self) -> bool:
        is_stale = self._first_failure is not None and self._first_failure.is_stale
        return is_stale or self._failures > (self.first_event.tolerated or 0)

    def _enqueue(self, lot: ItemsQueued) -> None:
        assert self._queue is not None
        self._queue += lot.items
        self._queued += len(lot.items)
        self.first_event.kept |= lot.kept
        self._key_prefixes |= lot.item_key_prefixes
        self._intact.update(lot.intact)
        self._is_queueing = lot.more
        if not lot.more:
            self._take_up = None

    def _enter_item(self, number: int) -> None:
        if number and not self._started:
            self._pass_over(number)
        assert self._queue is not None
        self.held = None
        item = self._queue.popleft()
        variables = self.variables.for_item(item, self.first_event.inputs, self._keys)
        self.progress.enter(number, self._node.body, variables)
        self._started += 1
        self._running += 1
        if self.first_event.rate and str(number) not in self.first_event.kept:
            self._uncalled.add(number)

    def _leave_item(self, event: ItemEnded) -> None:
        frame = self.progress.frames.pop(str(event.number))
        item = frame.variables.item
        self.effects += frame.effects
        self._results.add(event.number, event.value)
        self._running -= 1
        self._uncalled.discard(event.number)
        self.first_event.kept.pop(frame.path, None)  # freeing a million at the end would take long
        if event.error and not self.halted:
            self._failures += 1
            self._first_failure = first_error(
                [self._first_failure, replace(event.error, notes=()).at(f"item {event.number}")]
            )
            if item:
                self._list_failure(event, item.whole)

    def _list_failure(self, event: ItemEnded, item: Value) -> None:
        if self._node.failures_into:
            index, error = values.encode(event.number), values.encode(str(event.error))
            entry = values.mapping({"index": index, "item": item, "error": error})
            self._failed[event.number] = entry

    def _may_start_item(self) -> bool:
        rate = (Allowance("", self.id),)
        if self.context.may_take(Address(self.id), rate):
            return True
        if not self.held:
            self.record(ActorHeld(limits=rate))
        return False
