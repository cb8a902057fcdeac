"""What a restart's batch keeps of the earlier one, item by item.

Working that out may take many turns, and records nothing, so after a load it begins again.

An item that has something to undo, or has taken a signal in a race, is kept node by node, even if
it succeeded: some of it may have been taken back, or may be by a later run. One that differs gets
new keys.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from msgspec.structs import replace

from taskloom.actors.context import ActorContext
from taskloom.actors.reads import StaleResult
from taskloom.actors.variables import BatchKeys
from taskloom.actors.walk import batch_lists
from taskloom.actors.walk.batch_lists import ITEM_BYTES, Work
from taskloom.actors.walk.nodes.repeat import items_of, template_reads
from taskloom.actors.walk.progress import WalkEvent
from taskloom.actors.walk.restart_state import Replay, with_new_keys
from taskloom.actors.walk.walker import Walker
from taskloom.events import plans, values
from taskloom.events.events import (
    BatchStarted,
    EffectsGathered,
    Halted,
    ItemEnded,
    ItemsQueued,
    Kept,
    NodeEnded,
    NodeEvent,
)
from taskloom.events.ids import iteration_of
from taskloom.events.types import Status
from taskloom.events.values import Value

_KEPT_BYTES = 8 * ITEM_BYTES  # what keeping a result costs, as that much text
_REPLAY_BYTES = 32 * ITEM_BYTES  # and replaying an event


def begin_take_up(context: ActorContext, redo: Kept, started: BatchStarted) -> None:
    """Leaves all the items to be queued later, unless the earlier batch never began."""
    assert redo.actor is not None
    _, first = next(context.history(redo.actor, whole=True), (0, None))
    if isinstance(first, BatchStarted):
        started.items, started.more = [], True
        started.redo, started.key_prefix = redo, first.key_prefix or redo.actor


class TakeUp:
    def __init__(self, batch: Walker, node: plans.RunTasks, redo: Kept) -> None:
        self._batch, self._node = batch, node
        self._earlier = _Earlier()
        self._key_prefixes: dict[int, str] = {}
        self._work = self._work_out(redo)

    def next_lot(self, first: int, items: Iterator[Value]) -> ItemsQueued | None:
        """None if this turn is not enough to know. Raises StaleResult before it has given any."""
        if not batch_lists.finishes(self._work):
            return None
        costs = (
            sum(_KEPT_BYTES + len(each.value) for each in self._kept(number).values())
            for number in count(first)
        )
        lot, earlier = ItemsQueued(first, *batch_lists.next_lot(items, costs)), self._earlier
        numbers = range(first, first + len(lot.items))
        end = numbers.stop if lot.more else max(numbers.stop, earlier.end)  # items may come back
        for number in range(first, end):
            lot.kept |= self._kept(number)
        for number in numbers:
            if prefix := self._key_prefixes.get(number):
                lot.item_key_prefixes[number] = prefix
            if number in earlier.intact and prefix != self._batch.id:
                lot.intact[number] = earlier.intact[number]
        return lot

    def _kept(self, number: int) -> dict[str, Kept]:
        if result := self._earlier.results.get(number):
            return {str(number): Kept(True, result)}
        inside = self._earlier.inside.get(number, {})
        return with_new_keys(inside) if self._key_prefixes.get(number) == self._batch.id else inside

    def _work_out(self, redo: Kept) -> Work:
        batch = self._batch
        yield from self._earlier.read(batch.context, redo)
        while older := self._earlier.unfinished:
            undone, new_keys = (*older.undone, *redo.undone), older.new_keys or redo.new_keys
            redo, self._earlier = replace(older, undone=undone, new_keys=new_keys), _Earlier()
            yield from self._earlier.read(batch.context, redo)
        changed = batch.digests.changed(redo.read, batch.variables)
        replay = Replay.within(batch, self._node, changed, redo.undone)
        if changed:
            self._earlier.intact.clear()
        if changed and self._earlier.results:
            yield from self._check_variables(list(changed), replay.parameters)
        yield from self._replay(replay)
        yield from self._compare_items(redo.new_keys)

    def _check_variables(self, changed: list[str], parameters: plans.Parameters) -> Work:
        """The list itself may have changed, unless the items could read it too."""
        node, items = self._node, self._earlier.items
        read = {source.var for source in node.inputs.values()}
        for first in range(0, len(items) or 1, step := 1_024):
            read.update(template_reads(node, parameters, some := items[first : first + step]))
            yield sum(map(len, some)) + len(some) * ITEM_BYTES
        if stale := [name for name in changed if name != node.items.var or name in read]:
            raise StaleResult(stale)

    def _replay(self, replay: Replay) -> Work:
        earlier, newer = self._earlier, dict[int, dict[str, Kept]]()
        keys = BatchKeys(earlier.items)
        for number in list(earlier.walked):
            events = earlier.walked.pop(number)
            before = self._batch.variables.for_item(earlier.items[number], earlier.inputs, keys)
            succeeded = earlier.ended.get(number) is Status.SUCCEEDED
            newer[number] = replay.kept(number, before, events, has_succeeded=succeeded)
            yield len(events) * _REPLAY_BYTES
        for number in sorted(earlier.inside.keys() | newer.keys()):
            older, own = earlier.inside.get(number, {}), newer.pop(number, {})
            effects = (effect for kept in (older | own).values() for effect in kept.effects)
            if any(effect.is_revocable and effect.seq in replay.undone for effect in effects):
                earlier.intact.pop(number, None)
            earlier.inside[number] = replay.updated(older, own)
            yield _REPLAY_BYTES

    def _compare_items(self, new_keys: bool) -> Work:
        earlier, node = self._earlier, self._node
        for number, item in enumerate(items_of(node, self._batch.variables)):
            before, differs = earlier.items[number] if number < len(earlier.items) else None, False
            if before != item:
                differs = before is None or values.digest(before) != values.digest(item)
                yield _KEPT_BYTES
            if differs and self._is_done(number):
                raise StaleResult([node.items.var or "items"])
            if prefix := self._batch.id if differs or new_keys else earlier.prefixes.get(number):
                self._key_prefixes[number] = prefix
            yield ITEM_BYTES + len(item)

    def _is_done(self, number: int) -> bool:
        """A step that is the whole template gets its item, whatever its parameters are called."""
        kept = self._kept(number)
        only = kept.get(f"{number}.0") if isinstance(self._node.body[0], plans.Step) else None
        return str(number) in kept or bool(only and only.succeeded)


class _Earlier:
    """A batch that has ended, with all that it had taken up itself."""

    def __init__(self) -> None:
        self.items: list[Value] = []
        self.end = 0  # past the last item that it, or one that it took up, has had
        self.inputs: dict[str, Value] = {}
        self.prefixes: dict[int, str] = {}
        self.results: dict[int, Value] = {}  # of the items that are kept whole
        self.inside: dict[int, dict[str, Kept]] = {}  # what is kept of the others
        self.intact: dict[int, Value] = {}  # the results of those others that succeeded
        self.walked: defaultdict[int, list[WalkEvent]] = defaultdict(list)
        self.ended: dict[int, Status] = {}
        self.unfinished: Kept | None = None  # the batch that it was still taking up

    def read(self, context: ActorContext, redo: Kept) -> Work:
        assert redo.actor is not None
        for page, cost in context.pages(redo.actor, batch_lists.BYTES_A_TURN):
            for event in page:
                match event:
                    case Halted(path=""):
                        for number in self.walked.keys() - self.ended.keys():
                            self.walked[number].append(event)
                    case NodeEvent() | Halted():
                        self.walked[iteration_of(event.path)].append(event)
                    case ItemEnded():
                        self._end_item(event)
                    case ItemsQueued():
                        self._queue(event)
                    case BatchStarted():
                        self.inputs, self.unfinished = event.inputs, event.redo
                        self._queue(event.first_lot())
            yield cost

    def _queue(self, lot: ItemsQueued) -> None:
        self.items += lot.items
        self.prefixes |= lot.item_key_prefixes
        self.intact |= lot.intact
        self.end = max([len(self.items), *(iteration_of(path) + 1 for path in lot.kept)])
        for path, kept in lot.kept.items():
            if "." in path:
                self.inside.setdefault(iteration_of(path), {})[path] = kept
            else:
                self.results[int(path)] = kept.value
        if not lot.more:
            self.unfinished = None

    def _end_item(self, event: ItemEnded) -> None:
        number = event.number
        if event.status is Status.SUCCEEDED and not _has_undo(self.walked[number]):
            self.results[number] = event.value
            del self.walked[number]
            self.inside.pop(number, None)
            return
        self.ended[number] = event.status
        if event.status is Status.SUCCEEDED:
            self.intact[number] = event.value


def _has_undo(events: list[WalkEvent]) -> bool:
    ends = (event for event in events if isinstance(event, NodeEnded | EffectsGathered))
    return any(effect.is_revocable for ended in ends for effect in ended.effects)
