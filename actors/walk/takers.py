"""How many more of a signal a run may take. What cannot be known counts in its favour."""

from collections.abc import Callable, Iterable
from math import inf

from msgspec import Struct

from taskloom.actors.walk.handler import Frame
from taskloom.actors.walk.nodes.signal import SignalHandler
from taskloom.actors.walk.walker import Walker
from taskloom.events import plans
from taskloom.events.types import as_key


class Takers(Struct):
    """Counting stops at `enough`. `find` may load a loop or batch."""

    name: str
    match: str
    enough: int
    find: Callable[[str], Walker] | None = None

    def in_actor(self, actor: Walker) -> float:
        return self._sum(self._in_frame(actor, frame) for frame in actor.progress.frames.values())

    def in_nodes(self, nodes: plans.Nodes) -> float:
        """Of those that have yet to be reached."""
        return self._sum(map(self._in_node, nodes))

    def _in_node(self, node: plans.Node) -> float:
        if isinstance(node, plans.Repeat):
            return inf if self.in_nodes(node.body) else 0
        if isinstance(node, plans.If):
            return max(map(self.in_nodes, node.branches))
        if isinstance(node, plans.Group):
            return self._sum(map(self.in_nodes, node.branches))
        return isinstance(node, plans.WaitFor) and node.name == self.name and self._may_match(node)

    def _in_frame(self, actor: Walker, frame: Frame) -> float:
        positions = range(max(frame.position, 0), len(frame.nodes))
        return self._sum(self._at(actor, frame, position) for position in positions)

    def _at(self, actor: Walker, frame: Frame, position: int) -> float:
        node, opened = frame.nodes[position], frame.current if position == frame.position else None
        if opened is None:
            kept = actor.first_event.kept.get(f"{frame.path}.{position}")
            is_skipped = (frame.stopped or frame.halted) and not isinstance(node, plans.Cleanup)
            return 0 if is_skipped or (kept and kept.succeeded) else self._in_node(node)
        if isinstance(opened, SignalHandler):
            return (node.name, opened.match) == (self.name, self.match)
        if opened.branches:
            return self._sum(self._in_frame(actor, branch) for branch in opened.branches)
        at_most = self._in_node(node)
        if at_most and self.find and isinstance(node, plans.Repeat):
            inner = self.find(opened.actor)
            return at_most if inner.has_more_to_begin() else self.in_actor(inner)
        return at_most

    def _may_match(self, node: plans.WaitFor) -> bool:
        if node.match is None:
            return not self.match
        return bool(self.match) and (bool(node.match.var) or as_key(node.match.value) == self.match)

    def _sum(self, counts: Iterable[float]) -> float:
        total = 0.0
        for count in counts:
            if (total := total + count) >= self.enough:
                break
        return total
