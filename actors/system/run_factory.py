"""Which run a start or a child node leads to: one that exists, or a new one.

Nothing is recorded here, so a refusal leaves no trace. `Host.launch` alone creates a run.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from taskloom.actors.context import ChildOrder
from taskloom.actors.reads import Digests
from taskloom.actors.system import declared
from taskloom.actors.system.commands import StartRun
from taskloom.actors.system.loading import creation_of
from taskloom.actors.system.store_protocol import Lookups, Reader, Store
from taskloom.actors.variables import Variables
from taskloom.actors.walk.limits import allowances
from taskloom.events import plan_queries, values
from taskloom.events.errors import BadValue, KeyConflict, NotAllowed, NotFound
from taskloom.events.events import RunCreated, SignalReceived
from taskloom.events.instants import HOUR, Instant
from taskloom.events.plans import Parameters, Plan
from taskloom.events.storage.log import Log
from taskloom.events.types import fingerprint


class NewRun(Struct):
    created: RunCreated
    signals: Sequence[SignalReceived] = ()
    digests: Digests | None = None  # of the values that a restart keeps


def start(store: Store, command: StartRun) -> tuple[str | NewRun, RunCreated]:
    """The run, and what the start asks for."""
    created = _wanted(command)
    created.mode, created.due, created.delayed = command.mode, command.due, command.delayed
    created.priority, created.debounced = command.priority, command.debounce is not None
    created.labels, created.trace = command.labels, command.trace
    plan = on_newest_plan(store, created)
    if plan.takes:
        command = _admitted(plan, command)
        created.inputs, created.meaning = command.inputs, command.meaning
    check_start(plan, command)
    if plan.polling:
        existing = _polling_twin(store, created, plan, command)
    else:
        existing = reused(store.log, store, command) if command.key else None
    return existing or NewRun(created), created


def check_start(plan: Plan, command: StartRun) -> None:
    if plan.polling and command.debounce is not None:
        raise NotAllowed(f"{plan.task!r} is a polling task, which takes no debounce=; leave it out")
    if plan.limits:
        allowances(plan.limits, Variables(command.inputs))


def reused(log: Log, keys: Lookups, command: StartRun) -> str | None:
    """The run that a start leads to by its key, if there is one."""
    if command.key is None:
        return None
    if command.binds_key:
        found = keys.keyed(command.task, command.key)
    elif command.debounce is None:
        found = next((run.id for run in keys.open_under(command.task, command.key)), None)
    else:
        waiting = (
            run.id for run in keys.open_under(command.task, command.key) if run.started_at is None
        )
        found = next((id for id in waiting if creation_of(log, id).debounced), None)
    if found:
        check_same(creation_of(log, found), command)
    return found


def child(store: Store, order: ChildOrder, now: Instant) -> RunCreated:
    """The run that the order asks for, unless its key or a restart leads to another."""
    parent, created = order.parent_run, _wanted(order)
    created.parent_id, created.priority = order.parent_id, parent.priority
    created.labels, created.tick, created.trace = parent.labels, parent.tick, parent.trace
    if order.delay is None:
        created.parent_cleans_up = order.parent_cleans_up
        created.parent, created.retention_group = order.node, order.retention_group
    else:
        created.due, created.delayed = now + order.delay, True
    created.ancestry = {
        task: delays + (order.delay or 0)
        for task, delays in (parent.ancestry | {parent.task: 0}).items()
        if delays + (order.delay or 0) < HOUR
    }
    _check_child(plan := on_newest_plan(store, created), parent, created)
    if plan.takes:
        created.inputs, created.meaning = declared.by_schema(plan, order.inputs, created.principal)
    return created


def replacements(store: Store, task: str) -> Iterator[NewRun]:
    """For the pollers whose definition has changed. One scheduled for a time needs none."""
    for entry in filter(None, map(store.entry, store.open_pollers(task))):
        if entry.stopping or entry.faulty or entry.plan == store.plan_of(task):
            continue
        old = creation_of(store.log, entry.id)
        plan = on_newest_plan(store, created := replace(old, follows=entry.id, due=None))
        is_under_way = entry.started_at is not None or old.due is None
        is_sound = plan.polling and not plan.polling.problems
        if (
            is_under_way
            and is_sound
            and not plan_queries.defines_same(plan, store.log.plan(entry.plan))
        ):
            if plan.takes and not created.meaning:  # so that the start which made it finds it
                with suppress(BadValue):
                    created.meaning = declared.by_schema(
                        plan, old.inputs, old.principal, lenient=True
                    ).meaning
            yield NewRun(created)


def keyed(store: Store, created: RunCreated) -> str | None:
    existing = created.key and store.keyed(created.task, created.key)
    if existing:
        check_same(creation_of(store.log, existing), created)
    return existing


def check_same(first: RunCreated | StartRun, second: RunCreated | StartRun) -> None:
    """Two starts under one key must mean the same."""
    replaces = isinstance(second, StartRun) and second.debounce is not None
    if first.principal != second.principal or not (replaces or same_inputs(first, second)):
        other = "other inputs" if first.principal == second.principal else "another principal"
        passes_on = isinstance(second, StartRun) and second.reuse == "open"
        raise KeyConflict(
            f"key {first.key!r} of task {first.task!r} already stands for a run with {other}; "
            f"{'wait until that has ended, or ' if passes_on else ''}use a new key for new work"
        )


def same_inputs(first: RunCreated | StartRun, second: RunCreated | StartRun) -> bool:
    means_same = first.meaning is not None and first.meaning == second.meaning
    return means_same or values.same(first.inputs, second.inputs)


def on_newest_plan(store: Reader, created: RunCreated) -> Plan:
    """Puts the run on it, with the defaults of any inputs that the task has gained."""
    digest = store.plan_of(created.task)
    if digest is None:
        raise NotFound(f"no task called {created.task!r} is registered")
    plan = store.log.plan(digest)
    created.plan, created.release = digest, plan.release
    if plan.takes:
        created.inputs = plan.takes.defaults | created.inputs
    return plan


def parameters_of(store: Reader, plan: Plan) -> Parameters:
    """Those that the plan's functions had then, and those that they have now."""
    newest = store.log.plan(store.plan_of(plan.task) or plan.digest()).parameters
    return newest | {
        name: tuple(dict.fromkeys([*newest.get(name, ()), *old]))
        for name, old in plan.parameters.items()
    }


def _admitted(plan: Plan, command: StartRun) -> StartRun:
    """If the runtime had no class to put its inputs through, the schema has to do."""
    if command.admitted:
        return command
    inputs, meaning = declared.by_schema(
        plan, command.inputs, command.principal, built=command.built
    )
    return replace(command, inputs=inputs, meaning=meaning, admitted=True)


def _wanted(by: StartRun | ChildOrder) -> RunCreated:
    who = by.principal if isinstance(by, StartRun) else by.parent_run.principal
    return RunCreated(
        task=by.task, plan="", release="", inputs=by.inputs, principal=who, key=by.key
    )


def _polling_twin(store: Store, created: RunCreated, plan: Plan, command: StartRun) -> str | None:
    """The run that already does this polling. One that is on its way out is followed."""
    if plan.polling and plan.polling.problems:
        created.key = created.due = None
        return None
    created.fingerprint = fingerprint(created.inputs, created.principal)
    by_key = reused(store.log, store, command)
    # A fingerprint leaves out records' classes.
    prints = dict.fromkeys([created.meaning or created.fingerprint, created.fingerprint])
    alike = (id for each in prints for id in store.polling(created.task, each))
    twins = (id for id in alike if same_inputs(creation_of(store.log, id), created))
    twin = store.entry(next(twins, ""))
    if twin is None or by_key not in (None, twin.id):
        return by_key
    if plan_queries.defines_same(plan, store.log.plan(twin.plan)) and (by_key or not twin.stopping):
        return twin.id
    created.follows, created.due = twin.id, None
    return None


def _check_child(plan: Plan, parent: RunCreated, child: RunCreated) -> None:
    """Validation saw to these rules, but a definition may change, and a delay may be a Var."""
    if plan.polling:
        raise NotAllowed(f"{plan.task!r} is a polling task, which cannot be a child")
    if plan.release != parent.release:
        raise NotAllowed(f"{plan.task!r} is of release {plan.release!r}, not {parent.release!r}")
    if plan.task in child.ancestry:
        raise NotAllowed(f"{plan.task!r} runs itself, so the delays must add up to an hour or more")
