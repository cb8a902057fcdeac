"""What a restart's loop or batch keeps of the earlier one, pass by pass or item by item.

A pass or item that has something to undo, or has taken a signal in a race, is kept node by node,
even if it succeeded: some of it may have been taken back, or may be by a later run.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from taskloom.actors.messages import Do
from taskloom.actors.variables import BatchKeys, Variables
from taskloom.actors.walk.nodes.repeat import items_of, template_reads
from taskloom.actors.walk.progress import WalkEvent
from taskloom.actors.walk.reads import StaleResult
from taskloom.actors.walk.restart_state import Replay, with_new_keys
from taskloom.actors.walk.walker import Walker
from taskloom.events import plans, values
from taskloom.events.events import (
    BatchStarted,
    Ended,
    Event,
    Halted,
    ItemEnded,
    ItemsQueued,
    Kept,
    LoopStarted,
    NodeEnded,
    NodeEvent,
    PassEnded,
    PassStarted,
)
from taskloom.events.ids import iteration_of
from taskloom.events.types import Error, Status
from taskloom.events.values import Value


class _Pass(NamedTuple):
    number: int
    writes: dict[str, Value]
    events: list[WalkEvent]


def take_up_loop(
    loop: Walker, node: plans.SubTask, do: Do, started: LoopStarted
) -> tuple[dict[str, Value], int]:
    """Gives the variables to begin with, and the pass at which the earlier loop ended.

    It goes on from that pass, or from the first with something to undo. One that retried begins
    again.
    """
    assert do.redo is not None
    undoes, retries = plans.cleans_up(node.body), not (node.times or node.until)
    passes, last_pass, has_effects = [_Pass(1, {}, [])], None, False
    waits = any(isinstance(each, plans.WaitFor) for each in plans.descend(node.body))
    for _, event in loop.context.history(do.redo, whole=undoes or waits):
        match event:
            case LoopStarted():
                started.key_prefix, started.kept = event.key_prefix or do.redo, event.kept
            case PassStarted():
                passes = passes if has_effects else []
                passes.append(_Pass(event.number, event.writes, []))
            case NodeEvent() | Halted():
                passes[-1].events.append(event)
            case PassEnded():
                last_pass = event.status
                has_effects |= any(each.can_be_undone or each.signal for each in event.effects)
            case Ended(error=Error(is_stale=False)) if last_pass is Status.SUCCEEDED:
                following = _Pass(passes[-1].number + 1, event.writes, [])
                passes = [*passes, following] if has_effects else [following]
            case Ended(error=Error(is_stale=False)) if last_pass is Status.FAILED and retries:
                started.kept, started.key_prefix = {}, None if undoes else started.key_prefix
                return {}, 1
    first, last = passes[0].number, passes[-1].number
    if do.changed and first > 1:
        raise StaleResult(do.changed)
    replay, newer = _replay(loop, node, do), dict[str, Kept]()
    for number, writes, events in passes:
        before = Variables(dict(writes), loop.variables.outer, hands_back=True)
        newer |= replay.kept(number, before, events, has_succeeded=number < last)
    older = {path: kept for path, kept in started.kept.items() if iteration_of(path) >= first}
    started.first, started.kept = first, replay.updated(older, newer)
    return passes[0].writes, max([last, *map(iteration_of, older)])


def take_up_batch(batch: Walker, node: plans.RunTasks, do: Do, started: BatchStarted) -> None:
    """An item that differs gets new keys."""
    assert do.redo is not None
    history = (event for _, event in batch.context.history(do.redo))
    old = next(history, None)
    if not isinstance(old, BatchStarted):
        return
    started.items, started.more = list(items_of(node, batch.variables)), False
    kept, intact = _work_of(batch, node, do, old, history)
    started.key_prefix = old.key_prefix or do.redo
    for number, item in enumerate(started.items):
        before = old.items[number] if number < len(old.items) else None
        if before != item and (before is None or values.digest(before) != values.digest(item)):
            if _is_done(node, number, kept):
                raise StaleResult([node.items.var or "items"])
            started.item_key_prefixes[number] = batch.id
        elif do.new_keys:
            started.item_key_prefixes[number] = batch.id
        elif number in old.item_key_prefixes:
            started.item_key_prefixes[number] = old.item_key_prefixes[number]
    own = started.item_key_prefixes.get
    renewed = {path: each for path, each in kept.items() if own(iteration_of(path)) == batch.id}
    started.kept = kept | with_new_keys(renewed)
    if not do.changed:
        started.intact = {
            number: value
            for number, value in intact.items()
            if number < len(started.items) and own(number) != batch.id
        }


def _is_done(node: plans.RunTasks, number: int, kept: dict[str, Kept]) -> bool:
    """A step that is the whole template is given its item, whatever its parameters are called."""
    only = kept.get(f"{number}.0") if isinstance(node.body[0], plans.Step) else None
    return str(number) in kept or bool(only and only.succeeded)


def _work_of(
    batch: Walker, node: plans.RunTasks, do: Do, old: BatchStarted, history: Iterator[Event]
) -> tuple[dict[str, Kept], dict[int, Value]]:
    """The result of each item that succeeded, and what is kept inside each of the others.

    Then the results of those others that succeeded too, and of which nothing has been undone.
    """
    intact = dict(old.intact)
    results = {path: kept for path, kept in old.kept.items() if "." not in path}
    walked: dict[int, list[WalkEvent]] = defaultdict(list)
    ended: dict[int, Status] = {}
    for event in history:
        if isinstance(event, ItemsQueued):
            old.items += event.items
        elif isinstance(event, Halted) and not event.path:
            for number in walked.keys() - ended.keys():
                walked[number].append(event)
        elif isinstance(event, NodeEvent | Halted):
            walked[iteration_of(event.path)].append(event)
        elif isinstance(event, ItemEnded):
            if event.status is Status.SUCCEEDED and not _has_undo(walked[event.number]):
                results[str(event.number)] = Kept(True, event.value)
                del walked[event.number]
            else:
                ended[event.number] = event.status
                if event.status is Status.SUCCEEDED:
                    intact[event.number] = event.value
    replay = _replay(batch, node, do)
    if results and do.changed:
        read = template_reads(node, replay.parameters, old.items)
        read += (source.var for source in node.inputs.values())
        if stale := [name for name in do.changed if name != node.items.var or name in read]:
            raise StaleResult(stale)
    older = {path: kept for path, kept in old.kept.items() if path.partition(".")[0] not in results}
    newer: dict[str, Kept] = {}
    keys = BatchKeys(old.items)
    for number, events in walked.items():
        before = batch.variables.for_item(old.items[number], old.inputs, keys)
        succeeded = ended.get(number) is Status.SUCCEEDED
        newer |= replay.kept(number, before, events, has_succeeded=succeeded)
    for path, work in (older | newer).items():
        if any(effect.is_revocable and effect.seq in replay.undone for effect in work.effects):
            intact.pop(iteration_of(path), None)
    return replay.updated(older, newer) | results, intact


def _has_undo(events: list[WalkEvent]) -> bool:
    ends = (event for event in events if isinstance(event, NodeEnded))
    return any(effect.is_revocable for ended in ends for effect in ended.effects)


def _replay(actor: Walker, node: plans.Repeat, do: Do) -> Replay:
    parameters = actor.context.parameters(actor.context.plan_of(actor.run_id))
    return Replay(actor, node.body, parameters, do.changed, do.undone)
