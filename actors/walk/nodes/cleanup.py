"""Undo and Always, which end a list of nodes. Only an abort with force cuts them short."""

from collections.abc import Iterator
from typing import Any, TypeVar

from msgspec.structs import replace

from taskloom.actors.actor import ABORTED
from taskloom.actors.messages import Interrupted, Message, Recover
from taskloom.actors.variables import OUTCOME, Variables
from taskloom.actors.walk.handler import Frame, NodeHandler, timed_out
from taskloom.actors.walk.nodes.group import GroupHandler
from taskloom.actors.walk.nodes.step import HANG_SECONDS
from taskloom.events import plans, values
from taskloom.events.effects import Effect, in_order, with_notes
from taskloom.events.events import Cause, NodeEnded, NodeEvent, NodeStarted, StepHeld
from taskloom.events.instants import SECOND
from taskloom.events.types import Error, Status, Wait, first_error, storable_text
from taskloom.events.values import Value

Cleanup = TypeVar("Cleanup", bound=plans.Cleanup)

_UNDO = plans.Undo(name=plans.Undo.kind, branches=())
_UNDO_FAILED = Error("UndoFailed", "not all could be undone")
_MOST_OF_AN_ERROR = 300  # characters, in a note


class CleanupHandler(GroupHandler[Cleanup]):
    """It first waits a while for the attempts that were given up, lest it run beside them."""

    @property
    def _is_open(self) -> bool:
        return self.wait is Wait.NODES

    def start(self) -> None:
        context, name = self.walk.context, "" if self.wait else self.node.name
        attempts = (effect.attempt for effect in self.frame.effects if effect.attempt)
        due = self.due or context.now + HANG_SECONDS * SECOND
        if due > context.now and (running := next(filter(context.is_running, attempts), None)):
            self.walk.record(
                StepHeld(self.path, name, self.node.kind, due, Wait.ATTEMPT, str(running))
            )
        else:
            self.walk.record(NodeStarted(self.path, name, self.node.kind))

    def wake(self) -> None:
        if not self._is_open:
            self.start()

    def receive(self, message: Message) -> None:
        if isinstance(message, Interrupted):
            self.wake()

    def recover(self, cause: Recover) -> None:
        if not self._is_open:
            self.walk.context.send(self.walk.id, Interrupted(path=self.path, attempt=0, reason=""))

    def abort(self) -> None:
        if not self._is_open:
            self.finish(None)

    def may_end(self) -> bool:
        return self._is_open and self.ended_branches == len(self.branches)

    def finish(self, error: Error | None) -> None:
        """Its status is its own, whatever has become of the list."""
        status = Status.ABORTED if self.halted else Status.FAILED if error else Status.SUCCEEDED
        self.walk.record(NodeEnded(self.path, status, error=error))

    def inside(self, cause: Cause) -> Iterator[Frame | NodeHandler[Any]]:
        return super().inside(cause) if cause == "force" else iter(())

    def apply(self, event: NodeEvent) -> None:
        if isinstance(event, StepHeld):
            self.wait, self.due = event.wait, event.due
        elif isinstance(event, NodeStarted):
            waited = self.frame.effects
            self.frame.effects = [replace(e, attempt=None) if e.attempt else e for e in waited]
        super().apply(event)

    def new_branch(self, number: int, nodes: plans.Nodes, variables: Variables) -> Frame:
        branch = super().new_branch(number, nodes, variables)
        branch.cleanup = self
        return branch


class UndoHandler(CleanupHandler[plans.Undo], handles=[plans.Undo]):
    """Each undo is a branch, with the variables that its effect holds. They run one at a time."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._undone: set[int] = set()
        self._left = in_order(effect for effect in self.frame.effects if effect.can_be_undone)
        self._made: list[Frame] = []
        self._failed: list[Effect] = []
        self._gone: list[Effect] = []  # the marks of those that an earlier run had left

    def conclude(self) -> None:
        self.finish(with_notes(_UNDO_FAILED, self._failed) if self._failed else None)

    def idempotency_key(self, path: str) -> str:
        return f"{self._left[-1].key}.undo"

    def revoked(self) -> set[int]:
        return self._undone

    def first_branches(self) -> list[Frame]:
        self.branches = self._made
        return self._next()

    def branch_ended(self, branch: Frame) -> None:
        super().branch_ended(branch)
        assert self.ready is not None
        if branch.halted:
            return
        effect = self._left.pop()
        if error := branch.error:
            trouble = f"{effect.name!r} was not undone: {_brief(error)}"
            self._failed.append(replace(effect, trouble=trouble))
            self.frame.variables.set_error(branch.nodes[0].name, error.message or error.type)
        else:
            self._undone.add(effect.seq)
            self._gone += [Effect(effect.name, seq=effect.seq)] if effect.kept_at else []
        self.ready += self._next()

    def close(self, ended: NodeEnded, value: Value) -> None:
        frame = self.frame
        others = [effect for effect in frame.effects if not effect.can_be_undone]
        frame.effects = [*others, *self._failed, *self._gone, *self.effects(), *self._left]
        if ended.error and isinstance(frame, RedoFrame) and frame.position < 0:
            frame.error, frame.stopped = ended.error, True

    def _next(self) -> list[Frame]:
        if not self._left:
            return []
        effect = self._left[-1]
        assert effect.undo is not None
        branch = self.new_branch(len(self._made), (effect.undo,), Variables(dict(effect.variables)))
        self._made.append(branch)
        return [branch]


class AlwaysHandler(CleanupHandler[plans.Always], handles=[plans.Always]):
    """Its nodes read `outcome` too. What they set is their own."""

    def conclude(self) -> None:
        self.finish(self.branches[0].error)

    def idempotency_key(self, path: str) -> str:
        """Named after this very actor, since a restart is to run them anew."""
        return f"{self.walk.id}.{path}"

    def variables_for_branch(self) -> Variables:
        frame, group = self.frame, self.frame.group
        status, error = frame.status_with(frame.error), frame.error
        if frame.halted == "timeout" and not (group and group.frame.halted):
            status, error = Status.FAILED, timed_out(group.node.kind if group else "run")
        elif frame.halted:
            error = ABORTED
        text = error and str(with_notes(error, frame.effects))
        outcome = values.encode({"status": str(status), "error": text})
        return Variables({OUTCOME: outcome}, frame.variables)

    def close(self, ended: NodeEnded, value: Value) -> None:
        frame, error = self.frame, ended.error and ended.error.at(self.node.name)
        frame.effects += self.effects()
        if error and (frame.error or frame.halted):
            frame.effects.append(Effect(self.node.name, trouble=f"then {_brief(error)}"))
        if error:
            frame.error, frame.stopped = first_error([frame.error, error]), True


class RedoFrame(Frame):
    """That of a restart which undoes, before its first node, what it is about to redo."""

    def __init__(self, nodes: plans.Nodes, variables: Variables, effects: list[Effect]) -> None:
        super().__init__("0", nodes, variables)
        self.position, self.finished, self.effects = -1, False, effects

    @property
    def node(self) -> plans.Node:
        return _UNDO if self.position < 0 else super().node


def _brief(error: Error) -> str:
    return storable_text(str(replace(error, notes=())), _MOST_OF_AN_ERROR)
