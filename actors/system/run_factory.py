"""Which run a start, a child node or a restart leads to: one that exists, or a new one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from taskloom.actors.context import ChildOrder
from taskloom.actors.messages import Do
from taskloom.actors.system.commands import RestartRun, StartRun
from taskloom.actors.system.loading import load_run
from taskloom.actors.walk.restart_state import kept_by_iteration
from taskloom.events import values
from taskloom.events.errors import KeyConflict, NotAllowed, NotFound
from taskloom.events.events import RunCreated
from taskloom.events.instants import HOUR
from taskloom.events.plans import Plan
from taskloom.events.storage.log import Log
from taskloom.events.types import Status
from taskloom.events.types import fingerprint as fingerprint

if TYPE_CHECKING:
    from taskloom.actors.system.host import Host


def creation_of(log: Log, run_id: str) -> RunCreated:
    first = log.first(run_id)
    if first is None or not isinstance(first.event, RunCreated):
        raise NotFound(f"there is no run {run_id!r}")
    return first.event


def check_same(first: RunCreated | StartRun, second: RunCreated | StartRun) -> None:
    """Two starts under one key must mean the same."""
    if fingerprint(first.inputs, first.principal) != fingerprint(second.inputs, second.principal):
        other = "other inputs" if first.principal == second.principal else "another principal"
        raise KeyConflict(
            f"key {first.key!r} of task {first.task!r} already stands for a run with {other}; "
            "use a new key for new work"
        )


def check_restartable(log: Log, run_id: str) -> RunCreated:
    run = load_run(log, run_id)
    if log.plan(run.plan).polling:
        raise NotAllowed(f"{run.run.task!r} is a polling task, which cannot be restarted; start it")
    if run.ended is None:
        raise NotAllowed(f"run {run_id} has not ended; abort it before you restart it")
    return run.run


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
        )
        existing = self._polling_twin(created, plan) if plan.polling else self._keyed(created)
        if existing:
            return existing
        self._host.create_run(command.run_id, created)
        self._host.send(command.run_id, Do())
        return command.run_id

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
            ancestry={
                task: delays + (order.delay or 0)
                for task, delays in (parent.ancestry | {parent.task: 0}).items()
                if delays + (order.delay or 0) < HOUR
            },
        )
        _check_child(plan, parent, created)
        if earlier := order.redo and self._latest_alike(order.redo, created):
            entry = self._store.entry(earlier)
            if entry and (entry.ended_at is None or entry.status == Status.SUCCEEDED):
                return earlier
            return self._redo(self._host.ids.new(), earlier, created)
        return self._keyed(created) or self._host.create_run(self._host.ids.new(), created).id

    def restart(self, command: RestartRun) -> str:
        old = check_restartable(self._log, command.old_id)
        if successor := self._store.successor(command.old_id):
            return successor
        created = replace(
            old, parent=None, parent_id=None, retention_group=None, key_prefix=None, kept={}
        )
        if command.from_start:
            digest, plan = self._newest(old.task)
            fresh = replace(created, plan=digest, release=plan.release, restart_of=command.old_id)
            self._host.create_run(command.run_id, fresh)
        else:
            self._redo(command.run_id, command.old_id, created)
        self._host.send(command.run_id, Do())
        return command.run_id

    def _redo(self, run_id: str, old_id: str, created: RunCreated) -> str:
        """A run on the old one's plan, with what it achieved and the signals that it left."""
        old = load_run(self._log, old_id)
        created.plan, created.release, created.restart_of = old.plan, old.run.release, old_id
        created.key_prefix = old.run.key_prefix or old_id
        created.kept = kept_by_iteration(self._log.history(old_id))[0]
        run = self._host.create_run(run_id, created)
        for signals in old.signals.values():
            for signal in signals:
                run.record(signal)
        return run_id

    def _latest_alike(self, run_id: str, wanted: RunCreated) -> str | None:
        """The last in a chain of restarts, unless it is gone or was asked for something else."""
        while successor := self._store.successor(run_id):
            run_id = successor
        if self._store.entry(run_id) is None:
            return None
        old = creation_of(self._log, run_id)
        same = values.canonical(old.inputs) == values.canonical(wanted.inputs)
        return run_id if same and old.key == wanted.key else None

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
        if entry and entry.plan == created.plan and (keyed or not entry.stopping):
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
