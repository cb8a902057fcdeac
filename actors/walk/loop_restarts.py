"""What a restart's loop keeps of the earlier one, pass by pass.

A pass that has something to undo, or has taken a signal in a race, is kept node by node, even if it
succeeded: some of it may have been taken back, or may be by a later run.
"""

from typing import NamedTuple

from taskloom.actors.reads import StaleResult
from taskloom.actors.variables import Variables
from taskloom.actors.walk.progress import WalkEvent
from taskloom.actors.walk.restart_state import Replay
from taskloom.actors.walk.walker import Walker
from taskloom.events import plans
from taskloom.events.events import (
    Ended,
    Halted,
    Kept,
    LoopStarted,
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


def _was_faulty(ended: Ended, last: _Pass) -> bool:
    """Such a loop is ended without being loaded, so its end lacks its variables."""
    is_halted = any(isinstance(event, Halted) and not event.path for event in last.events)
    return ended.status is Status.ABORTED and not is_halted


def take_up_loop(
    loop: Walker, node: plans.SubTask, redo: Kept, started: LoopStarted
) -> tuple[dict[str, Value], int]:
    """Gives the variables to begin with, and the pass at which the earlier loop ended.

    It goes on from that pass, or from the first with something to undo. One that retried begins
    again.
    """
    assert redo.actor is not None and loop.variables.outer is not None
    undoes, retries = plans.cleans_up(node.body), not (node.times or node.until)
    passes, last_pass, has_effects = [_Pass(1, {}, [])], None, False
    waits = any(isinstance(each, plans.WaitFor) for each in plans.descend(node.body))
    for _, event in loop.context.history(redo.actor, whole=undoes or waits):
        match event:
            case LoopStarted():
                started.key_prefix, started.kept = event.key_prefix or redo.actor, event.kept
            case PassStarted():
                passes, last_pass = passes if has_effects else [], None
                passes.append(_Pass(event.number, event.writes, []))
            case NodeEvent() | Halted():
                passes[-1].events.append(event)
            case PassEnded():
                last_pass = event.status
                has_effects |= any(each.can_be_undone or each.signal for each in event.effects)
            case Ended(error=Error(is_stale=False)) if last_pass is Status.SUCCEEDED:
                following = _Pass(passes[-1].number + 1, event.writes, [])
                is_enough = not (has_effects or _was_faulty(event, passes[-1]))
                passes = [following] if is_enough else [*passes, following]
            case Ended(error=Error(is_stale=False)) if last_pass is Status.FAILED and retries:
                started.kept, started.key_prefix = {}, None if undoes else started.key_prefix
                return {}, 1
    first, last = passes[0].number, passes[-1].number
    changed = loop.digests.changed(redo.read, loop.variables.outer)
    if changed and first > 1:
        raise StaleResult(changed)
    replay, newer = Replay.within(loop, node, changed, redo.undone), dict[str, Kept]()
    for number, writes, events in passes:
        before = Variables(dict(writes), loop.variables.outer, hands_back=True)
        newer |= replay.kept(number, before, events, has_succeeded=number < last)
    older = {path: kept for path, kept in started.kept.items() if iteration_of(path) >= first}
    started.first, started.kept = first, replay.updated(older, newer)
    return passes[0].writes, max([last, *map(iteration_of, older)])
