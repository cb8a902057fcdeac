"""Which run a start, a child node or a restart leads to: one that exists, or a new one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from taskloom.actors.context import ChildOrder
from taskloom.actors.messages import Do
from taskloom.actors.system.commands import RestartRun, StartRun
from taskloom.actors.system.from_node import carry_over
from taskloom.actors.system.loading import load_run
from taskloom.actors.task_run import TaskRun
from taskloom.actors.walk.reads import StaleResult
from taskloom.actors.walk.restart_state import Replay, updated
from taskloom.actors.walk.variables import Variables
from taskloom.events import values
from taskloom.events.errors import KeyConflict, NotAllowed, NotFound
from taskloom.events.events import Kept, NodeEvent, RunCreated
from taskloom.events.instants import HOUR
from taskloom.events.plans import Plan
from taskloom.events.storage.log import Log
from taskloom.events.types import Status
from taskloom.events.types import fingerprint as fingerprint
from taskloom.events.values import Value

if TYPE_CHECKING:
    from taskloom.actors.system.host import Host


def creation_of(log: Log, run_id: str) -> RunCreated:
    first = log.first(run_id)
    if first is None or not isinstance(first.event, RunCreated):
        raise NotFound(f"there is no run {run_id!r}")
    return first.event


def check_same(first: RunCreated | StartRun, second: RunCreated | StartRun) -> None:
    """Two starts under one key must mean the same."""
    if first.principal != second.principal or not values.same(first.inputs, second.inputs):
        other = "other inputs" if first.principal == second.principal else "another principal"
        raise KeyConflict(
            f"key {first.key!r} of task {first.task!r} already stands for a run with {other}; "
            "use a new key for new work"
        )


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


class RunFactory:
    """Each method raises, if it does, before it has recorded anything."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._store = host.store
        self._log = host.store.log

    def start(self, command: StartRun) -> str:
        digest, plan = self._newest(command.task)
        created = RunCreated(
            task=plan.task,
            plan=digest,
            release=plan.release,
            inputs=command.inputs,
            principal=command.principal,
            key=command.key,
            mode=command.mode,
            due=command.due,
            delayed=command.delayed,
        )
        existing = self._polling_twin(created, plan) if plan.polling else self._keyed(created)
        if existing:
            return existing
        self._host.create_run(command.run_id, created)
        self._host.send(command.run_id, Do())
        return command.run_id

    def take_over(self, task: str) -> None:
        """A poller that is still to begin will do so on the newest plan anyway."""
        digest, plan = self._newest(task)
        if plan.polling is None or plan.polling.problems:
            return
        for entry in filter(None, map(self._store.entry, self._store.open_pollers(task))):
            if entry.stopping or entry.faulty or entry.plan == digest:
                continue
            old = creation_of(self._log, entry.id)
            is_under_way = entry.started_at is not None or old.follows
            if is_under_way and not plan.defines_same(self._log.plan(entry.plan)):
                created = replace(
                    old, plan=digest, release=plan.release, follows=entry.id, due=None
                )
                self._host.send(self._host.create_run(self._host.ids.new(), created).id, Do())

    def child(self, order: ChildOrder) -> str:
        parent, in_place = order.parent_run, order.delay is None
        digest, plan = self._newest(order.task)
        created = RunCreated(
            task=plan.task,
            plan=digest,
            release=plan.release,
            inputs=order.inputs,
            principal=parent.principal,
            key=order.key,
            parent=order.node if in_place else None,
            parent_id=order.parent_id,
            retention_group=order.retention_group if in_place else None,
            due=None if order.delay is None else self._host.now + order.delay,
            delayed=not in_place,
            ancestry={
                task: delays + (order.delay or 0)
                for task, delays in (parent.ancestry | {parent.task: 0}).items()
                if delays + (order.delay or 0) < HOUR
            },
        )
        _check_child(plan, parent, created)
        if order.redo and (earlier := self._take_up(order.redo, created)):
            return earlier
        return self._keyed(created) or self._host.create_run(self._host.ids.new(), created).id

    def restart(self, command: RestartRun) -> str:
        old = check_restartable(self._log, command.old_id)
        if successor := self._store.successor(old.id):
            check_same_restart(successor, creation_of(self._log, successor), command)
            return successor
        created = replace(
            old.run,
            parent=None,
            parent_id=None,
            retention_group=None,
            key_prefix=None,
            kept={},
            restart_of=old.id,
            from_node=command.from_node,
        )
        if command.from_start or command.from_node:
            created.plan, plan = self._newest(created.task)
            created.release = plan.release
            if plan.polling:
                raise NotAllowed(f"{plan.task!r} has become a polling task; start it")
        if command.from_start:
            self._host.create_run(command.run_id, created)
        elif command.from_node:
            prefix, before = old.run.key_prefix or old.id, self._log.plan(old.plan)
            created.kept = carry_over(self._kept(old), prefix, before, plan, command.from_node)
            self._create_with_signals(command.run_id, created, old)
        else:
            self._redo(command.run_id, created, old, self._kept(old))
        self._host.send(command.run_id, Do())
        return command.run_id

    def _take_up(self, child_id: str, wanted: RunCreated) -> str | None:
        """The run that goes on with a child's work. None if there is no work to go on with."""
        while successor := self._store.successor(child_id):
            child_id = successor
        entry = self._store.entry(child_id)
        if entry is None:
            return None
        old = creation_of(self._log, child_id)
        if (old.task, old.key) != (wanted.task, wanted.key):
            return None
        changed = [
            f"inputs[{name!r}]"
            for name in old.inputs | wanted.inputs
            if not values.same(_only(old.inputs, name), _only(wanted.inputs, name))
        ]
        if changed and old.key:
            return None  # and then the key is refused
        if entry.ended_at is None or entry.status == Status.SUCCEEDED:
            if changed:
                raise StaleResult(changed)
            return child_id
        ended = load_run(self._log, child_id)
        kept = self._kept(ended)
        if changed and not kept:
            return None
        return self._redo(self._host.ids.new(), wanted, ended, kept)

    def _kept(self, old: TaskRun) -> dict[str, Kept]:
        """It includes what an earlier restart kept, and this run never reached."""
        plan = self._log.plan(old.plan)
        events = (event for _, event in self._log.history(old.id) if isinstance(event, NodeEvent))
        replay = Replay(old, plan.nodes, self._host.parameters(plan), changed={})
        return updated(old.run.kept, replay.kept(0, Variables(dict(old.run.inputs)), events))

    def _redo(self, run_id: str, created: RunCreated, old: TaskRun, kept: dict[str, Kept]) -> str:
        """A run on the old one's plan and under its idempotency keys."""
        created.plan, created.release, created.restart_of = old.plan, old.run.release, old.id
        created.key_prefix, created.kept = old.run.key_prefix or old.id, kept
        self._create_with_signals(run_id, created, old)
        return run_id

    def _create_with_signals(self, run_id: str, created: RunCreated, old: TaskRun) -> None:
        """Those that the old run had not taken."""
        run = self._host.create_run(run_id, created)
        for signals in old.signals.values():
            for signal in signals:
                run.record(signal)

    def _keyed(self, created: RunCreated) -> str | None:
        existing = created.key and self._store.keyed(created.task, created.key)
        if existing:
            check_same(creation_of(self._log, existing), created)
        return existing

    def _polling_twin(self, created: RunCreated, plan: Plan) -> str | None:
        """The run that already does this polling. One that is on its way out is followed."""
        if plan.polling and plan.polling.problems:
            created.key = created.due = None
            return None
        created.fingerprint = fingerprint(created.inputs, created.principal)
        keyed = self._keyed(created)
        twin = self._store.polling(created.task, created.fingerprint)
        if twin is None or keyed not in (None, twin):
            return keyed
        entry = self._store.entry(twin)
        if (
            entry
            and plan.defines_same(self._log.plan(entry.plan))
            and (keyed or not entry.stopping)
        ):
            return twin
        created.follows, created.due = twin, None
        return None

    def _newest(self, task: str) -> tuple[str, Plan]:
        digest = self._store.plan_of(task)
        if digest is None:
            raise NotFound(f"no task called {task!r} is registered")
        return digest, self._log.plan(digest)


def _check_child(plan: Plan, parent: RunCreated, child: RunCreated) -> None:
    """Validation saw to these rules, but a definition may change, and a delay may be a Var."""
    if plan.polling:
        raise NotAllowed(f"{plan.task!r} is a polling task, which cannot be a child")
    if plan.release != parent.release:
        raise NotAllowed(f"{plan.task!r} is of release {plan.release!r}, not {parent.release!r}")
    if plan.task in child.ancestry:
        raise NotAllowed(f"{plan.task!r} runs itself, so the delays must add up to an hour or more")


def _only(inputs: dict[str, Value], name: str) -> dict[str, Value]:
    return {name: inputs[name]} if name in inputs else {}
