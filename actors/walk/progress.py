"""How far an actor has come through its lists of nodes. Only events move it on."""

from typing import Any, TypeAlias

from taskloom.actors.actor import ABORTED
from taskloom.actors.variables import Variables
from taskloom.actors.walk.handler import Frame, NodeHandler, Walk
from taskloom.actors.walk.nodes.cleanup import RedoFrame
from taskloom.events import plans
from taskloom.events.effects import Effects
from taskloom.events.events import Cause, Halted, NodeEnded, NodeEvent, NodeSkipped

WalkEvent: TypeAlias = NodeEvent | Halted


class Progress:
    def __init__(self) -> None:
        self.frames: dict[str, Frame] = {}  # of the open runs, passes, rounds or items
        self.open: dict[str, NodeHandler[Any]] = {}  # oldest first

    def enter(
        self, number: int, nodes: plans.Nodes, variables: Variables, undo_first: Effects = ()
    ) -> Frame:
        path = str(number)
        if undo_first:
            self.frames[path] = RedoFrame(nodes, variables, list(undo_first))
        else:
            self.frames[path] = Frame(path, nodes, variables)
        return self.frames[path]

    def frame(self, path: str) -> Frame | None:
        """Also finds a branch."""
        outer, _, number = path.rpartition(".")
        if group := self.open.get(outer):
            return group.branches[int(number)] if int(number) < len(group.branches) else None
        return self.frames.get(path)

    def reach(self, walk: Walk, frame: Frame) -> NodeHandler[Any]:
        """Opens the frame's next node."""
        node = frame.node
        handler = NodeHandler.by_kind[node.kind](walk, frame, node)
        frame.current = self.open[handler.path] = handler
        return handler

    def handler(self, walk: Walk, path: str) -> NodeHandler[Any]:
        """In a replay, it is a node's first event that opens it."""
        return self.open.get(path) or self.reach(walk, self._frame_round(path))

    def apply(self, walk: Walk, event: NodeEvent) -> None:
        if (kind := type(event)) is NodeSkipped:
            self._frame_round(event.path).move_on()
            return
        handler = self.open.get(event.path) or self.handler(walk, event.path)
        handler.apply(event)
        if kind is NodeEnded:
            del self.open[event.path]
            handler.frame.move_on()

    def halt(self, event: Halted) -> None:
        for part in self.reached_by(event):
            part.halted = event.cause
        if event.path and (frame := self.frame(event.path)):
            frame.error = frame.error or ABORTED

    def reached_by(self, halt: Halted) -> list[Frame | NodeHandler[Any]]:
        """The part at its path, or each list, and all that is open in it and yet to be halted."""
        outermost = self.open.get(halt.path) or self.frame(halt.path)
        if not halt.path:
            parts = [part for frame in self.frames.values() for part in frame.inside(halt.cause)]
        elif outermost is None or (isinstance(outermost, Frame) and outermost.finished):
            return []
        else:
            parts = list(outermost.inside(halt.cause))
        return [part for part in parts if overrides(halt.cause, part.halted)]

    def _frame_round(self, path: str) -> Frame:
        frame = self.frame(path.rpartition(".")[0])
        assert frame is not None, f"nothing is open round {path}"
        return frame


def overrides(cause: Cause, earlier: Cause | None) -> bool:
    return earlier is None or (cause == "force" and earlier != "force")
