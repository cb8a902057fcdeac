"""Carries out callers' commands."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from taskloom.actors.messages import (
    Abort,
    Interrupted,
    Message,
    Pause,
    PutOff,
    Recover,
    Resume,
    RunRounds,
    Signal,
    Stop,
)
from taskloom.actors.system import declared, restarts, run_factory, signalling
from taskloom.actors.system.commands import (
    Aimed,
    Command,
    Drain,
    DropSubscriber,
    Prune,
    Refuse,
    Register,
    Reopen,
    RequestRounds,
    RestartRun,
    Result,
    SendSignal,
    SetLimit,
    StartRun,
    StartRuns,
    Steer,
    Subscribe,
    Suspend,
    TakeOver,
)
from taskloom.actors.system.host import CANNOT_LOAD
from taskloom.actors.system.store_protocol import Entry, Lookups
from taskloom.actors.system.supervisor import Supervisor
from taskloom.events import plan_queries
from taskloom.events.errors import BadValue, NotAllowed, NotFound, TaskloomError, listing
from taskloom.events.events import (
    LimitRegistered,
    LimitSet,
    NoticesHeard,
    PlanStored,
    Subscribed,
    SubscriberDropped,
    SubscriberEvent,
    TaskRegistered,
)
from taskloom.events.limits import Allowance, Bounds
from taskloom.events.plans import Plan
from taskloom.events.storage.log import Log
from taskloom.events.types import Kind, Wait

T = TypeVar("T")

_MOST_REQUESTS = 100  # a poller restates them at each round


class TakeBack(Exception):
    """Its argument refuses a command that has recorded something, so the turn is taken again."""


def carry_out(host: Supervisor, command: Command) -> Result | Prune:
    """Raises TaskloomError to refuse. A command that is given back has more to do next turn."""
    match command:
        case StartRun():
            return _start(host, command)
        case StartRuns():
            return _start_all(host, command)
        case RestartRun():
            command = replace(command, old_id=resolve(host.store.log, command.old_id))
            return host.launch(restarts.restart(host.store, command), command.run_id)
        case Steer():
            return _steer(host, command)
        case SendSignal():
            return _signal(host, command)
        case RequestRounds():
            return _request_rounds(host, command)
        case Subscribe() | DropSubscriber():
            return _move_subscriber(host, command)
        case SetLimit():
            _set_limit(host, command)
        case Prune():
            dropped, cursor = host.store.prune(host.now, command.before, command.cursor)
            dropped += command.dropped
            return replace(command, cursor=cursor, dropped=dropped) if cursor else dropped
        case Refuse():
            raise BadValue(command.reason)
        case Register():
            _register(host, command)
        case TakeOver():
            for task in command.tasks:
                for run in run_factory.replacements(host.store, task):
                    host.launch(run)
        case Reopen():
            _reopen(host)
        case Drain():
            host.scheduler.closed = True
        case Suspend():
            _suspend(host)
    return None


def resolve(log: Log, id: str) -> str:
    """A start that was stored with no runtime up may have led to a run that was there already."""
    receipt = log.receipt(id)
    return receipt.result if receipt and isinstance(receipt.result, str) else id


def check_target(log: Log, lookups: Lookups, command: Aimed) -> Entry:
    """Refuses a command that does not suit what it is aimed at."""
    id, action = command.run_id, "signal"
    entry = lookups.entry(id) or lookups.entry(resolve(log, id))
    if isinstance(command, RequestRounds):
        action = "trigger" if command.request.end is None else "backfill"
    elif isinstance(command, Steer):
        action = command.action
    if entry is None or entry.kind == "round":
        raise NotFound(f"there is no run, loop or batch {id!r}")
    if action not in ("abort", "force") and entry.kind != Kind.TASK_RUN:
        raise NotAllowed(f"{id} is a loop or batch; {action} its run, {entry.run_id}")
    if action == "stop" and not log.plan(entry.plan).polling:
        raise NotAllowed(f"only a polling task stops, and {entry.task!r} is not one; abort it")
    if isinstance(command, RequestRounds):
        check_polls(log.plan(entry.plan))
    if not isinstance(command, Steer) and entry.ended_at is not None:
        raise NotAllowed(f"run {id} has ended as {entry.status}, so it takes no {action}")
    if isinstance(command, RequestRounds) and entry.stopping:
        raise NotAllowed(f"run {id} is stopping, so it takes no {action}; ask any that follows it")
    if isinstance(command, SendSignal):
        signalling.check_name(command, plans_of(log, entry, lookups.plan_of))
    return entry


def newest_plan(log: Log, newest: Callable[[str], str | None], task: str) -> Plan | None:
    digest = newest(task)
    return log.plan(digest) if digest else None


def check_polls(plan: Plan) -> None:
    if not plan.polling:
        raise NotAllowed(f"only a polling task has rounds, and {plan.task!r} is not one; start it")


def plans_of(log: Log, run: Entry, newest: Callable[[str], str | None]) -> list[Plan]:
    """Those that it may walk."""
    later = run.started_at is None and newest(run.task)  # a scheduled run may begin on it
    return [log.plan(plan) for plan in (run.plan, later) if plan]


def check_limit_name(name: str, names: list[str]) -> None:
    if name not in names:
        raise NotFound(f"no limit called {name!r} is registered; there is {listing(names)}")


def _start(host: Supervisor, command: StartRun) -> str:
    if command.debounce is not None:
        command = replace(command, due=host.now + command.debounce, delayed=True)
    run, wanted = run_factory.start(host.store, command)
    if isinstance(run, str) and command.debounce is not None and command.due is not None:
        _check_sound(host, run)
        host.tell(run, PutOff(command.due, wanted.inputs, wanted.meaning))
    return host.launch(run, command.run_id)


def _start_all(host: Supervisor, command: StartRuns) -> list[str]:
    def start(each: StartRun) -> str:
        run_id = _start(host, each)
        host.drain()
        return run_id

    try:
        return all_or_none(map(start, command.starts))
    except TaskloomError as refusal:
        raise TakeBack(refusal) from None


def all_or_none(lot: Iterable[T]) -> list[T]:
    """What is made of each start of a lot, as that is worked out. A refusal says which it is of."""
    made: list[T] = []
    try:
        made += lot
    except TaskloomError as refusal:
        among = type(refusal)(f"inputs[{len(made)}]: {refusal}; none was started")
        raise among from refusal.__cause__
    return made


def _set_limit(host: Supervisor, command: SetLimit) -> None:
    check_limit_name(command.name, host.store.limits.names())
    settings = host.store.limits.settings(Allowance(command.name))
    assert settings is not None
    bounds = settings.changed | command.bounds if command.bounds != Bounds() else Bounds()
    if bounds != settings.changed:
        host.record("", LimitSet(name=command.name, bounds=bounds))


def _steer(host: Supervisor, command: Steer) -> bool:
    entry = check_target(host.store.log, host.store, command)
    id, action = entry.id, command.action
    if entry.ended_at is not None:
        return False
    if action == "abort":
        _check_can_clean_up(host, entry.run_id)
    elif action != "force" and (action != "resume" or id in host.faults):
        _check_sound(host, id)
    messages = {"abort": Abort(), "force": Abort(cause="force"), "stop": Stop()}
    return _takes_effect(host, id, {**messages, "pause": Pause(id), "resume": Resume(id)}[action])


def _takes_effect(host: Supervisor, id: str, message: Message) -> bool:
    recorded = host.recorded
    host.tell(id, message)
    return host.recorded > recorded


def _request_rounds(host: Supervisor, command: RequestRounds) -> bool:
    run_id = check_target(host.store.log, host.store, command).id
    _check_sound(host, run_id)
    if host.store.requests_waiting(run_id) >= _MOST_REQUESTS:
        raise NotAllowed(f"{_MOST_REQUESTS} triggers and backfills wait in run {run_id} already")
    return _takes_effect(host, run_id, RunRounds(command.request))


def _move_subscriber(host: Supervisor, command: Subscribe | DropSubscriber) -> bool:
    place = host.store.place_of(command.name)
    event: SubscriberEvent | None = None
    if isinstance(command, DropSubscriber):
        event = None if place is None else SubscriberDropped()
    elif place is None:
        event = None if command.heard else Subscribed()
    elif command.heard > place:
        event = NoticesHeard(seq=command.heard)
    if event:
        host.record(SubscriberEvent.PREFIX + command.name, event)
    return event is not None


def _check_can_clean_up(host: Supervisor, run_id: str) -> None:
    """A faulty run is ended without being loaded."""
    if host.is_faulty(run_id) and host.cleans_up(run_id):
        raise NotAllowed(
            f"run {run_id} is blocked by a fault, so its undo= and always= cannot run; mend and "
            "resume it first, or abort it with force"
        )


def _signal(host: Supervisor, command: SendSignal) -> bool:
    log, value = host.store.log, command.value
    entry = check_target(log, host.store, command)
    run_id, known = entry.id, plans_of(log, entry, host.store.plan_of)
    if not command.admitted:
        value = declared.conform_signal(command, declared.signal_schema(command.name, known))
    _check_sound(host, run_id)
    if not (command.match and host.waiting_for_signal(run_id, command.name, command.match)):
        with suppress(*CANNOT_LOAD):  # the message then finds the fault
            signalling.check_can_take(command, host.run(run_id), known, host.actor)
    newest = partial(newest_plan, log, host.store.plan_of)
    value = signalling.as_condition(command.name, value, known, newest)
    return _takes_effect(host, run_id, Signal(command.name, value, command.key, command.match))


def _check_sound(host: Supervisor, run_id: str) -> None:
    if host.is_faulty(run_id):
        raise NotAllowed(f"run {run_id} is blocked by a fault, which its waiting_on names")


def _register(host: Supervisor, command: Register) -> None:
    for plan in command.plans:
        digest = plan.digest()
        if not host.store.log.has_plan(digest):
            host.record(digest, PlanStored(plan=plan))
        host.store.log.remember(digest, plan)
        if host.store.plan_of(plan.task) != digest:
            host.record("", TaskRegistered(task=plan.task, plan=digest))
        for use in (
            sorted(plan_queries.limit_uses(plan), key=lambda use: use.name) if plan.bounds else ()
        ):
            old, bounds = host.store.limits.settings(Allowance(use.name)), plan.bounds[use.name]
            if old is None or (old.registered, old.per) != (bounds, use.per):
                host.record("", LimitRegistered(name=use.name, bounds=bounds, per=use.per))
    host.scheduler.code_changed()


def _reopen(host: Supervisor) -> None:
    """Only actors with a step under way are loaded. The others wait on, as the log says."""
    host.scheduler.closed = False
    host.free_kept_slots()
    for run_id in host.store.actors_waiting(Wait.FAULT):
        host.retry(run_id)
    busy = host.store.actors_waiting(Wait.STEP, Wait.ATTEMPT)
    suspects = sum(map(host.suspects_in, busy))
    if busy:
        busy = list(dict.fromkeys([*busy, *host.scheduler.actors_with_suspects()]))
    for actor_id in busy:
        host.send(actor_id, Recover(crashed=True, suspects=suspects))


def _suspend(host: Supervisor) -> None:
    host.scheduler.closed = True
    host.free_kept_slots()
    for job in list(host.scheduler.running.values()):
        host.abandon(job.address)
        if not job.abandoned:
            reason = "the runtime closed while it ran"
            lost = Interrupted(path=job.address.path, attempt=job.attempt, reason=reason)
            host.send(job.address.actor, lost)
