"""Component and Parallel: nodes whose branches are walked in place, by the same actor."""

from typing import TypeVar

from taskloom.actors.messages import Message, Recover, Resume, Wake
from taskloom.actors.variables import Variables
from taskloom.actors.walk.handler import Frame, NodeHandler, limit_names
from taskloom.actors.walk.limits import allowances, wait_to_begin
from taskloom.events import plans, values
from taskloom.events.events import Kept, NodeEnded, NodeEvent, NodeStarted
from taskloom.events.types import Status, Wait, first_error
from taskloom.events.values import NULL, Value

Group = TypeVar("Group", bound=plans.Group)


class GroupHandler(NodeHandler[Group]):
    """It ends when all its branches have. They share the variables of the frame round it."""

    _finished = 0  # how many of the first branches are known to be

    def start(self) -> None:
        self.begin()

    def restart(self, kept: Kept) -> None:
        """It is the nodes inside that are kept."""
        self.start()

    def abort(self) -> None:
        """It ends after the nodes inside."""

    def may_end(self) -> bool:
        """It does not look again at the finished ones, so a wide group costs no more a branch."""
        while self._finished < len(self.branches) and self.branches[self._finished].finished:
            self._finished += 1
        return self._finished == len(self.node.branches)

    def conclude(self) -> None:
        self.end(error=first_error(branch.error for branch in self.branches))

    def apply(self, event: NodeEvent) -> None:
        super().apply(event)
        if self.opens_branches(event):
            self.branches = [
                Frame(f"{self.path}.{number}", nodes, self.variables_for_branch(), self)
                for number, nodes in enumerate(self.node.branches)
            ]

    def opens_branches(self, event: NodeEvent) -> bool:
        return isinstance(event, NodeStarted)

    def variables_for_branch(self) -> Variables:
        return self.frame.variables

    def join(self) -> Value | None:
        """Closes the branches, and gives the group's value: None if no node in it ran."""
        return next((branch.value for branch in self.branches if branch.value is not None), None)

    def close(self, ended: NodeEnded, value: Value) -> None:
        frame, before, joined = self.frame, self.frame.value, self.join()
        value = NULL if ended.error else joined or NULL
        if self.node.on_failure or not self.branches or (self.halted and not frame.halted):
            super().close(ended, value)
            frame.value = before if joined is None and self.branches else value
            return
        # It is transparent: its nodes have said what their failures mean.
        frame.value = joined or before
        if ended.status is not Status.ABORTED:
            if self.node.into:
                frame.variables.own[self.node.into] = value
            frame.stopped = any(branch.stopped and branch.error for branch in self.branches)
            frame.error = first_error([frame.error, ended.error])


class ComponentHandler(GroupHandler[plans.Component], handles=[plans.Component]):
    """With limits, it first waits for them, and holds them until it ends."""

    def start(self) -> None:
        if not self.node.limits:
            self.begin()
            return
        walk, needed = self.walk, allowances(self.node.limits, self.frame.variables)
        wait = wait_to_begin(walk.context, self.address, walk.run_id, needed) or Wait.NODES
        if wait is not self.wait:
            name, limits = "" if self.wait else self.node.name, () if wait is Wait.PAUSE else needed
            walk.record(NodeStarted(self.path, name, self.node.kind, wait=wait, limits=limits))

    def wake(self) -> None:
        if not self.branches:
            self.start()

    def receive(self, message: Message) -> None:
        if isinstance(message, Resume) and self.wait is Wait.PAUSE:
            self.walk.context.send(self.walk.id, Wake(self.path))

    def recover(self, cause: Recover) -> None:
        if self.wait is Wait.PAUSE:
            self.walk.context.send(self.walk.id, Wake(self.path))

    def abort(self) -> None:
        if not self.branches:
            self.end()

    def opens_branches(self, event: NodeEvent) -> bool:
        return isinstance(event, NodeStarted) and event.wait is Wait.NODES

    @classmethod
    def describe(cls, node: plans.Component) -> list[str]:
        return limit_names(node.limits)


class ParallelHandler(GroupHandler[plans.Parallel], handles=[plans.Parallel]):
    """Each branch has variables of its own, which are merged at the end."""

    def variables_for_branch(self) -> Variables:
        return Variables({}, self.frame.variables, hands_back=True)

    def join(self) -> Value:
        for branch in self.branches:
            self.frame.variables.take(branch.variables.own)
        return values.join(branch.value or NULL for branch in self.branches)
