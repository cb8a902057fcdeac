"""Making actors, and bringing them back from their events."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import cast

from msgspec.structs import replace

from taskloom.actors.context import ParentScope
from taskloom.actors.polling_loop import PollingLoop
from taskloom.actors.run_tasks_batch import RunTasksBatch
from taskloom.actors.subtask_loop import SubtaskLoop
from taskloom.actors.task_run import TaskRun
from taskloom.actors.variables import public
from taskloom.actors.walk import batch_checkpoints
from taskloom.actors.walk.nodes.group import GroupHandler
from taskloom.actors.walk.walker import Walker
from taskloom.events import plans
from taskloom.events.errors import NotFound
from taskloom.events.events import (
    BatchStarted,
    LoopStarted,
    Opened,
    PollingStarted,
    RunCreated,
    RunPutOff,
)
from taskloom.events.storage.log import Log, Stored, decode_event
from taskloom.events.values import Value


def nested(id: str, scope: ParentScope) -> Walker:
    """The actor for a loop or batch node."""
    match scope.node:
        case plans.SubTask() as node:
            return SubtaskLoop(id, scope, node)
        case plans.Polling() as node:
            return PollingLoop(id, scope, node)
        case node:
            assert isinstance(node, plans.RunTasks)
            return RunTasksBatch(id, scope, node)


def history(log: Log, actor_id: str) -> Iterator[Stored]:
    """The events that make up an actor's state: not those of earlier passes, rounds or items."""
    _, _, type = log.heading(next(log.seqs(actor_id), 0))
    if type in (LoopStarted.type, PollingStarted.type):
        return log.since_checkpoint(actor_id)
    if type == BatchStarted.type:
        return batch_checkpoints.history(log, actor_id)
    return log.history(actor_id)


def begin(
    log: Log, actor_id: str, find: Callable[[str], Walker]
) -> tuple[Walker, Iterator[Stored]]:
    """A new actor, and the events to replay. `find` gives the parent of a loop or batch."""
    events = history(log, actor_id)
    first = next(events, None)
    if first is None or not isinstance(first.event, Opened):
        raise NotFound(f"there is no run {actor_id!r}")
    actor: Walker
    if isinstance(first.event, RunCreated):
        actor = TaskRun(actor_id, first.event, log.plan)
    else:
        assert first.event.parent is not None
        parent = find(first.event.parent.actor)
        actor = nested(actor_id, parent.scope(parent.progress.open[first.event.parent.path].frame))
    return actor, chain([first], events)


def load(log: Log, actor_id: str, find: Callable[[str], Walker]) -> Walker:
    actor, events = begin(log, actor_id, find)
    for at, event in events:
        actor.replay(event, at)
    return actor


def load_run(log: Log, run_id: str) -> TaskRun:
    def refuse(parent: str) -> Walker:
        raise NotFound(f"{run_id!r} is a loop or batch inside {parent!r}, not a run")

    run = load(log, run_id, refuse)
    assert isinstance(run, TaskRun)
    return run


def variables_of(log: Log, run_id: str) -> dict[str, Value]:
    """A run's variables, with what its open loops and groups have written so far.

    Not what a race's branches have, which may yet lose, nor a clean-up's, which are its own.
    """

    def shared(actor: Walker) -> dict[str, Value]:
        is_backfilling = isinstance(actor, PollingLoop) and actor.cause == "backfill"
        for opened in () if is_backfilling else actor.progress.open.values():
            if opened.is_race or opened.frame.is_in_race or opened.frame.cleanup:
                continue
            if isinstance(opened.node, plans.SubTask | plans.Polling) and log.first(opened.actor):
                actor.variables.take(shared(load(log, opened.actor, lambda _: actor)))
            elif isinstance(opened, GroupHandler) and not isinstance(opened.node, plans.Cleanup):
                actor.variables.take(opened.writes() if opened.has_own_variables else {})
        return actor.variables.own

    return public(shared(load_run(log, run_id)))


def creation_of(log: Log, run_id: str) -> RunCreated:
    """With the inputs and time of the latest start, if it was debounced."""
    first = log.first(run_id)
    if first is None or not isinstance(first.event, RunCreated):
        raise NotFound(f"there is no run {run_id!r}")
    if first.event.debounced:
        latest = islice(log.seqs(run_id, type=RunPutOff.type, newest_first=True), 1)
        for seq, _, _, type, data in log.rows_at(latest):
            later = cast("RunPutOff", decode_event(seq, type, data))
            return replace(first.event, due=later.due, inputs=later.inputs, meaning=later.meaning)
    return first.event
