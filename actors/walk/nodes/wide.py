"""What Graph and Parallel have in common: they may have more branches than a turn has room for."""

from taskloom.actors.walk.handler import Frame
from taskloom.actors.walk.nodes.group import Group, GroupHandler
from taskloom.events.events import NodeEvent, NodeStarted
from taskloom.events.instants import Instant, Span
from taskloom.events.types import Wait

_LEAST_A_TURN = 100  # branches


class WideHandler(GroupHandler[Group]):
    """In a busy turn, it leaves the branches that are ready to the next, by a timer that is due."""

    has_own_variables = True

    _time_left: Span | None = None  # of its timeout, from that timer
    _given = 0  # branches that had not begun, since that timer last fired

    def next_branch(self) -> Frame | None:
        if not self.ready:
            return None
        if not self.halted:
            if self._given >= _LEAST_A_TURN and self.wait is Wait.NODES and self._should_yield():
                self._wait_for(Wait.TURN, self.walk.context.now)
            if self.wait is Wait.TURN:
                return None
        branch = self.ready.popleft()
        self._given += not (branch.position or branch.current)
        return branch

    def holds_back_branches(self) -> bool:
        return self.wait is Wait.TURN

    def wake(self) -> None:
        if self.wait is Wait.TURN:
            assert self.due is not None
            left, self._given = self._time_left, 0
            self._wait_for(Wait.NODES, None if left is None else self.due + left)
        if self.due is not None and self.due <= self.walk.context.now:
            super().wake()

    def apply(self, event: NodeEvent) -> None:
        if isinstance(event, NodeStarted) and event.wait is Wait.TURN:
            assert event.due is not None
            self._time_left = None if self.due is None else self.due - event.due
        super().apply(event)

    def opens_branches(self, event: NodeEvent) -> bool:
        return not self.branches and super().opens_branches(event)

    def _should_yield(self) -> bool:
        """Never in a race, which would favour the branches that are written first."""
        walk = self.walk
        return walk.context.busy and not (self.is_race or self.frame.is_in_race or walk.is_in_race)

    def _wait_for(self, wait: Wait, due: Instant | None) -> None:
        self.walk.record(NodeStarted(self.path, "", self.node.kind, due, wait))
