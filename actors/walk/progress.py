"""How far an actor has come through its lists of nodes. Only events move it on."""

from typing import Any

import taskloom.actors.walk.nodes  # noqa: F401  (it makes the kinds of node known)
from taskloom.actors.variables import Variables
from taskloom.actors.walk.handler import Frame, NodeHandler, Walk
from taskloom.events import plans
from taskloom.events.events import NodeEnded, NodeEvent, NodeSkipped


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
            self._frame_round(event.path).position += 1
            return
        handler = self.open.get(event.path) or self.handler(walk, event.path)
        if isinstance(event, NodeEnded):
            del self.open[event.path]
            handler.frame.current = None
            handler.frame.position += 1
        handler.apply(event)

    def _frame_round(self, path: str) -> Frame:
        frame = self.frame(path.rpartition(".")[0])
        assert frame is not None, f"nothing is open round {path}"
        return frame
