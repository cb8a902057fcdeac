"""Which run the restart of a run, or of a child in it, leads to. Nothing is recorded here."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import astuple, replace

from taskloom.actors.reads import Digests, StaleResult, digest_of
from taskloom.actors.system.commands import RestartRun
from taskloom.actors.system.from_node import carry_over, redone_effects
from taskloom.actors.system.held_effects import with_all_effects
from taskloom.actors.system.loading import creation_of, history, load_run
from taskloom.actors.system.run_factory import NewRun, on_newest_plan, parameters_of
from taskloom.actors.system.store_protocol import Lookups, Reader, Store
from taskloom.actors.task_run import TaskRun
from taskloom.actors.variables import Variables
from taskloom.actors.walk.progress import WalkEvent
from taskloom.actors.walk.restart_state import Replay, with_new_keys
from taskloom.events import values
from taskloom.events.effects import Effects
from taskloom.events.errors import DamagedEvent, NotAllowed
from taskloom.events.events import (
    ClockSet,
    Kept,
    NodeEnded,
    NodeStarted,
    PassStarted,
    RunCreated,
)
from taskloom.events.storage import outlines
from taskloom.events.storage.log import CLOCK, Log
from taskloom.events.types import Kind, Status


class PreparedRestart(RestartRun, kw_only=True):
    """One that has been worked out before its turn, since that replays the old run."""

    run: NewRun
    basis: object


def check_same_restart(first_id: str, first: RunCreated | RestartRun, second: RestartRun) -> None:
    """A run is restarted once, so asking again must mean the same."""
    if isinstance(first, RunCreated):
        first = RestartRun(first_id, "", not (first.key_prefix or first.from_node), first.from_node)
    if (first.from_start, first.from_node) != (second.from_start, second.from_node):
        how = "from_start=True" if first.from_start else "no options"
        how = f"from_node={first.from_node!r}" if first.from_node else how
        raise NotAllowed(
            f"run {second.old_id} has been restarted already, as {first_id}, with {how}; "
            "restart that one once it has ended"
        )


def check_restartable(log: Log, run_id: str) -> TaskRun:
    run = load_run(log, run_id)
    if log.plan(run.plan).polling:
        raise NotAllowed(f"{run.run.task!r} is a polling task, which cannot be restarted; start it")
    if run.ended is None:
        raise NotAllowed(f"run {run_id} has not ended; abort it before you restart it")
    return run


def check_key_is_free(keys: Lookups, old: RunCreated) -> None:
    """A restart keeps its key, which `reuse` or `debounce` may have given to another run."""
    for run in keys.open_under(old.task, old.key) if old.key else ():
        raise NotAllowed(
            f"run {run.id} is open under the key {old.key!r}; restart once it has ended"
        )


def prepare(snapshot: Reader, command: RestartRun) -> RestartRun:
    """On any thread. Raises what its turn would."""
    if isinstance(run := restart(snapshot, command), str):
        return command
    outlines.prepare(*run.created.inputs.values())
    with suppress(DamagedEvent):  # the actor that takes that one up finds it
        _prepare_inside(snapshot, _prepare_kept(run.created.kept))
    return PreparedRestart(*astuple(command), run=run, basis=_basis(snapshot, command.old_id))


def restart(store: Reader, command: RestartRun) -> str | NewRun:
    if isinstance(command, PreparedRestart) and command.basis == _basis(store, command.old_id):
        check_key_is_free(store, command.run.created)
        return command.run
    old = check_restartable(store.log, command.old_id)
    if successor := store.successor(old.id):
        check_same_restart(successor, creation_of(store.log, successor), command)
        return successor
    check_key_is_free(store, old.run)
    created = replace(
        old.run, parent=None, parent_id=None, retention_group=None, key_prefix=None, kept={}
    )
    created.restart_of, created.from_node, created.debounced = old.id, command.from_node, False
    created.parent_cleans_up, created.effects = False, ()
    created.trace = command.trace or created.trace
    if not (command.from_start or command.from_node):
        kept, created.effects, digests = _kept(store, old)
        return _going_on(created, old, kept, digests)
    plan = on_newest_plan(store, created)
    if plan.polling:
        raise NotAllowed(f"{plan.task!r} has become a polling task; start it")
    if command.from_node is None:
        return NewRun(created)
    prefix, before = old.run.key_prefix or old.id, store.log.plan(old.plan)
    kept, left, digests = _kept(store, old)
    created.kept = carry_over(kept, prefix, before, plan, command.from_node)
    created.effects = left + redone_effects(kept, created.kept, before, plan, command.from_node)
    return NewRun(created, old.signals.unused(), digests)


def take_up(
    store: Store, child_id: str, wanted: RunCreated, new_prefix: str | None
) -> str | NewRun | None:
    """The run that goes on with a child's work. None if there is no work to go on with.

    `new_prefix` is for its idempotency keys, if it is in an item that has changed.
    """
    while successor := store.successor(child_id):
        child_id = successor
    entry = store.entry(child_id)
    old = entry and creation_of(store.log, child_id)
    if not entry or not old or (old.task, old.key) != (wanted.task, wanted.key):
        return None
    changed = [
        f"inputs[{name!r}]"
        for name in old.inputs | wanted.inputs
        if not values.same(_only(old, name), _only(wanted, name))
    ]
    if changed and old.key:
        return None  # and then the key is refused
    if entry.ended_at is None or entry.status == Status.SUCCEEDED:
        if changed:
            raise StaleResult(changed)
        return child_id
    ended = load_run(store.log, child_id)
    kept, wanted.effects, digests = _kept(store, ended)
    wanted.tick = old.tick
    if changed and new_prefix:
        wanted.key_prefix, kept = new_prefix, with_new_keys(kept)
    has_work = kept or wanted.effects or not changed
    return _going_on(wanted, ended, kept, digests) if has_work else None


def _prepare_kept(kept: dict[str, Kept]) -> list[str]:
    """Gives the actors whose work is to be taken up."""
    for work in kept.values():
        outlines.prepare(work.value, *work.writes.values())
    return [work.actor for work in kept.values() if work.actor and not work.succeeded]


def _prepare_inside(snapshot: Reader, actors: list[str]) -> None:
    """A child or loop is taken up in one turn, which then finds its large values' digests taken."""
    seen = set[str]()
    while actors:
        entry = snapshot.entry(actors.pop())
        if entry and entry.ended_at is not None and entry.id not in seen:
            seen.add(entry.id)
            if entry.kind == Kind.SUBTASK_LOOP:
                actors += _prepare_loop(snapshot.log, entry.id)
            elif entry.kind == Kind.TASK_RUN and entry.status != Status.SUCCEEDED:
                actors += _prepare_kept(_kept(snapshot, load_run(snapshot.log, entry.id))[0])


def _prepare_loop(log: Log, loop: str) -> Iterator[str]:
    """Only the new run can tell what its passes read, so this takes all that they set."""
    latest = log.latest(loop, PassStarted)
    for _, event in log.history(loop) if latest and latest.after_effects else history(log, loop):
        if isinstance(event, NodeStarted) and event.actor:
            yield event.actor
        elif isinstance(event, NodeEnded | PassStarted):
            for value in (getattr(event, "value", values.NULL), *event.writes.values()):
                if len(value) >= outlines.LARGE:
                    digest_of(value)
                    outlines.prepare(value)


def _basis(store: Reader, old_id: str) -> object:
    """What may still change, of all that the restart of an ended run depends on."""
    old, clock_change = store.entry(old_id), store.log.latest(CLOCK, ClockSet)
    return old and (store.plan_of(old.task), store.successor(old_id), clock_change)


def _kept(store: Reader, old: TaskRun) -> tuple[dict[str, Kept], Effects, Digests]:
    """It includes what an earlier restart kept and this run never reached, or had yet to undo."""
    plan, undo_first = store.log.plan(old.plan), old.run.effects
    events = (event for event in with_all_effects(store.log, old) if isinstance(event, WalkEvent))
    replay = Replay(old, plan.nodes, parameters_of(store, plan), changed={})
    newer = replay.kept(0, Variables(dict(old.run.inputs)), events, undo_first=undo_first)
    left = tuple(effect for effect in undo_first if effect.seq not in replay.undone)
    return replay.updated(old.run.kept, newer), left, replay.digests


def _going_on(created: RunCreated, old: TaskRun, kept: dict[str, Kept], digests: Digests) -> NewRun:
    """With the old run's plan and signals and, unless it has its own, its idempotency keys."""
    created.plan, created.release, created.restart_of = old.plan, old.run.release, old.id
    created.key_prefix, created.kept = created.key_prefix or old.run.key_prefix or old.id, kept
    return NewRun(created, old.signals.unused(), digests)


def _only(run: RunCreated, name: str) -> dict[str, values.Value]:
    return {name: run.inputs[name]} if name in run.inputs else {}
