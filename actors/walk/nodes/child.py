"""Child, and what it has in common with loops and batches: the node waits for another actor."""

from abc import abstractmethod
from typing import ClassVar
from uuid import UUID

from taskloom.actors.context import ChildOrder
from taskloom.actors.messages import Abort, Do, Interrupted, Message, Pause, Recover, Report
from taskloom.actors.walk.effects import of_success
from taskloom.actors.walk.handler import (
    Node,
    NodeHandler,
    named_inputs,
    options,
    switches,
    undo_name,
)
from taskloom.events import plans, values
from taskloom.events.effects import Effects
from taskloom.events.errors import BadValue, listing
from taskloom.events.events import Kept, NodeEnded
from taskloom.events.types import MAX_KEY, Error, Status, Wait, check_name
from taskloom.events.values import NULL, Value

NOTHING_KEPT = Kept()


class ActorHandler(NodeHandler[Node]):
    has_value_on_failure: ClassVar[bool] = False

    @abstractmethod
    def start(self, kept: Kept = NOTHING_KEPT) -> None:
        """With `kept`, the new actor takes up the work of the one that is named there."""

    def restart(self, kept: Kept) -> None:
        if kept.succeeded or kept.error:
            super().restart(kept)
        else:
            self.start(kept)

    def receive(self, message: Message) -> None:
        if not isinstance(message, Report | Interrupted):
            self.walk.context.send(self.actor, message)
        elif isinstance(message, Report) and message.sender == self.actor:
            self._end_with(message)

    def wake(self) -> None:
        self.time_out()

    def abort(self) -> None:
        self.walk.context.send(
            self.actor, Abort(cause="force" if self.halted == "force" else "abort")
        )

    def recover(self, cause: Recover) -> None:
        self.walk.context.send(self.actor, Do(self.address))

    def own_effects(self, value: Value) -> Effects:
        """Those of its success."""
        return ()

    def _end_with(self, report: Report) -> None:
        status, error, effects = report.status, report.error, report.effects
        if status is Status.ABORTED and not self.frame.halted:
            status, error = Status.FAILED, self.error_if_halted() or error
        if error and error.is_stale and not self.walk.run.restart_of:
            error = Error.of("ChildFailed", str(error))  # of a restart that it found by key
        value = report.data if self.has_value_on_failure or not error else NULL
        effects += () if error else self.own_effects(value)
        self.walk.record(NodeEnded(self.path, status, value, error, report.writes, False, effects))


class ChildHandler(ActorHandler[plans.Child], handles=[plans.Child]):
    def start(self, kept: Kept = NOTHING_KEPT) -> None:
        node, walk, variables = self.node, self.walk, self.frame.variables
        order = ChildOrder(
            task=self._choice() if node.among else node.task,
            inputs=variables.resolve_all(node.inputs),
            key=_key(variables.read(node.key)) if node.key else None,
            delay=variables.span(node.delay, "delay") if node.delay else None,
            redo=kept.actor,
            new_keys=kept.new_keys,
            node=self.address,
            parent_id=walk.parent_id(),
            parent_run=walk.run,
            parent_cleans_up=walk.notes_trouble,
            retention_group=walk.retention_group(),
        )
        due = self.deadline(node.timeout)
        child = walk.context.child(order)
        self.begin(Wait.ACTOR, due, child)
        if node.delay:
            walk.context.send(child, Do())
            value = values.encode(child)
            self.end(value, effects=self.own_effects(value))
            return
        for pauser in walk.context.paused_by(walk.run_id):
            walk.context.send(child, Pause(pauser))
        walk.context.send(child, Do(self.address))

    def own_effects(self, value: Value) -> Effects:
        return of_success(self, value, {}) if self.node.undo else ()

    @classmethod
    def sources(cls, node: plans.Child) -> dict[str, plans.Source]:
        choice = {"its task": plans.Source(var=node.task)} if node.among else {}
        return choice | named_inputs(node.inputs) | ({"key": node.key} if node.key else {})

    @classmethod
    def describe(cls, node: plans.Child) -> list[str]:
        among = switches(among=", ".join(node.among))
        return among + options("s", delay=node.delay, timeout=node.timeout) + undo_name(node.undo)

    def _choice(self) -> str:
        variable, among = self.node.task, list(self.node.among)
        if (name := self.frame.variables.read(plans.Source(var=variable))) not in among:
            raise BadValue(f"Var({variable!r}) is {name!r:.60}; give one of {listing(among)}")
        return str(name)


def _key(value: object) -> str:
    return check_name(str(value) if type(value) in (int, UUID) else value, "key", MAX_KEY)
