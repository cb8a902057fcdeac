"""The effects that a faulty run's loops and batches held when it was aborted.

They were ended without being loaded, so they handed none on. A restart has to know of them.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from taskloom.actors.run_tasks_batch import RunTasksBatch
from taskloom.actors.system import loading
from taskloom.actors.task_run import TaskRun
from taskloom.actors.walk.nodes.repeat import BatchHandler, LoopHandler
from taskloom.actors.walk.walker import Walker
from taskloom.events import plans
from taskloom.events.effects import Effects
from taskloom.events.errors import DamagedEvent
from taskloom.events.events import Event, NodeEnded, PassEnded
from taskloom.events.storage.log import Log, Stored
from taskloom.events.types import Status


def with_all_effects(log: Log, run: TaskRun) -> Iterator[Event]:
    """The events of an ended run, as if each of its loops and batches had handed them on."""
    if run.ended and run.ended.status is Status.ABORTED and log.plan(run.plan).cleans_up:
        try:
            yield from _replayed(log, *loading.begin(log, run.id, lambda _: run))
        except DamagedEvent as error:
            advice = "it may hold something to undo, so mend it, or restart with from_start=True"
            raise DamagedEvent(f"{error}; {advice}") from None
    else:
        yield from (event for _, event in log.history(run.id))


def _replayed(log: Log, actor: Walker, events: Iterator[Stored]) -> Iterator[Event]:
    for at, stored in events:
        event = stored
        if isinstance(stored, NodeEnded) and stored.status is Status.ABORTED and not stored.effects:
            node = actor.progress.open.get(stored.path)
            if isinstance(node, LoopHandler | BatchHandler) and plans.cleans_up(node.node.body):
                event = replace(stored, effects=_held_by(log, node.actor, actor))
        actor.replay(event, at)
        yield event


def _held_by(log: Log, actor_id: str, parent: Walker) -> Effects:
    actor, events = loading.begin(log, actor_id, lambda _: parent)
    for _ in _replayed(log, actor, events):
        pass
    if isinstance(actor, RunTasksBatch):
        ended = actor.effects
    else:
        passes = (event for _, event in log.history(actor_id) if isinstance(event, PassEnded))
        ended = [effect for each in passes for effect in each.effects]
    return (*ended, *(each for frame in actor.progress.frames.values() for each in frame.effects))
