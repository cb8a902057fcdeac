"""How far an actor has come through its lists of nodes. Only events move it on."""

from typing import Any, TypeAlias, TypeGuard

import taskloom.actors.walk.nodes  # noqa: F401  (it makes the kinds of node known)
from taskloom.actors.actor import ABORTED
from taskloom.actors.variables import Variables
from taskloom.actors.walk.handler import Frame, NodeHandler, Walk
from taskloom.events import plans
from taskloom.events.events import Event, Halted, NodeEnded, NodeEvent, NodeSkipped

PartEvent: TypeAlias = NodeEvent | Halted


def is_of_part(event: Event) -> TypeGuard[PartEvent]:
    """Whether it is about a node, branch or item, and not about the whole actor."""
    return isinstance(event, NodeEvent | Halted) and event.path != ""


class Progress:
    def __init__(self) -> None:
        self.frames: dict[str, Frame] = {}  # of the open runs, passes, rounds or items
        self.open: dict[str, NodeHandler[Any]] = {}  # oldest first

    def enter(self, number: int, nodes: plans.Nodes, variables: Variables) -> Frame:
        frame = self.frames[str(number)] = Frame(str(number), nodes, variables)
        return frame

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
        if isinstance(event, NodeSkipped):
            self._frame_round(event.path).move_on()
            return
        handler = self.open.get(event.path) or self.handler(walk, event.path)
        handler.apply(event)
        if isinstance(event, NodeEnded):
            del self.open[event.path]
            handler.frame.move_on()

    def halt(self, event: Halted) -> None:
        for part in self.parts_at(event.path):
            part.halted = part.halted or event.cause
        if event.path and (frame := self.frame(event.path)):
            frame.error = frame.error or ABORTED

    def parts_at(self, path: str) -> list[Frame | NodeHandler[Any]]:
        """The node, branch or item there, or with no path each list, and all that is open in it."""
        if not path:
            return [part for frame in self.frames.values() for part in frame.inside()]
        outermost = self.open.get(path) or self.frame(path)
        is_over = isinstance(outermost, Frame) and outermost.finished
        return list(outermost.inside()) if outermost and not is_over else []

    def _frame_round(self, path: str) -> Frame:
        frame = self.frame(path.rpartition(".")[0])
        assert frame is not None, f"nothing is open round {path}"
        return frame
