"""Component, and what it has in common with all nodes whose branches are walked in place."""

from collections import deque
from collections.abc import Iterable
from typing import TypeVar

from taskloom.actors.messages import Message, Recover, Resume, Wake
from taskloom.actors.variables import Variables
from taskloom.actors.walk.handler import Frame, NodeHandler, limit_names, options
from taskloom.actors.walk.limits import allowances, wait_to_begin
from taskloom.events import plans
from taskloom.events.effects import Effect
from taskloom.events.events import Kept, NodeEnded, NodeEvent, NodeStarted
from taskloom.events.types import Status, Wait, first_error
from taskloom.events.values import NULL, Value

Group = TypeVar("Group", bound=plans.Group)


class GroupHandler(NodeHandler[Group]):
    """It ends when all its branches have, and at its timeout it aborts them."""

    ended_branches = 0
    ready: deque[Frame] | None = None  # the branches that may begin, until they are walked

    @property
    def has_own_variables(self) -> bool:
        """Whether each branch has, until they are merged at the end. If not, it has the frame's."""
        return self.node.timeout is not None or any(map(plans.cleans_up, self.node.branches))

    @property
    def may_fail_itself(self) -> bool:
        """If not, an entry of its name in `errors` is another node's, and its success leaves it."""
        return self.node.timeout is not None

    @property
    def is_atomic(self) -> bool:
        """Whether walking it again would go another way, or repeat a clean-up."""
        cleaned_up = any(plans.cleans_up(each.nodes) and each.error for each in self.branches)
        return self.has_own_variables and (self.halted is not None or cleaned_up)

    def start(self) -> None:
        self.begin(due=self.deadline(self.node.timeout))

    def wake(self) -> None:
        self.time_out()

    def abort(self) -> None:
        """It ends after the nodes inside."""

    def next_branch(self) -> Frame | None:
        """After a load it gives those that have begun again, which does no harm."""
        return self.ready.popleft() if self.ready else None

    def branch_ended(self, branch: Frame) -> None:
        self.ended_branches += 1

    def may_end(self) -> bool:
        return self.ended_branches == len(self.node.branches)

    def conclude(self) -> None:
        self.end(error=first_error(branch.error for branch in self.branches))

    def whole(self, ended: NodeEnded) -> Kept | None:
        if ended.kept or not self.branches:
            return super().whole(ended)
        if not self.is_atomic:
            return None
        value = NULL if ended.error else self.join() or NULL
        kept = Kept(ended.status is Status.SUCCEEDED, value, self.writes(), error=ended.error)
        kept.effects = tuple(self.effects())
        return kept

    @classmethod
    def describe(cls, node: Group) -> list[str]:
        return options("s", timeout=node.timeout)

    def apply(self, event: NodeEvent) -> None:
        super().apply(event)
        if self.opens_branches(event):
            self.branches = [
                self.new_branch(number, nodes, self.variables_for_branch())
                for number, nodes in enumerate(self.node.branches)
            ]
            self.ready = deque(self.first_branches())
            for branch in self.branches:
                if branch.finished:
                    self.branch_ended(branch)

    def opens_branches(self, event: NodeEvent) -> bool:
        return isinstance(event, NodeStarted)

    def new_branch(self, number: int, nodes: plans.Nodes, variables: Variables) -> Frame:
        branch = Frame(f"{self.path}.{number}", nodes, variables, self)
        branch.cleanup = self.frame.cleanup
        return branch

    def first_branches(self) -> Iterable[Frame]:
        return self.branches

    def effects(self) -> Iterable[Effect]:
        """Those that its branches pass on."""
        return (effect for branch in self.branches for effect in branch.effects)

    def join(self) -> Value | None:
        """The group's value: None if no node in it ran."""
        return next((branch.value for branch in self.branches if branch.value is not None), None)

    def writes(self) -> dict[str, Value]:
        """What its branches hand back."""
        return self.merged(branch.variables.own for branch in self.branches)

    def merged(self, writes: Iterable[dict[str, Value]]) -> dict[str, Value]:
        together = Variables({}, self.frame.variables, hands_back=True)
        together.take(*writes)
        return together.own

    def close(self, ended: NodeEnded, value: Value) -> None:
        if ended.kept:
            super().close(ended, value)
            return
        frame, before, joined = self.frame, self.frame.value, self.join()
        value = NULL if ended.error else joined or NULL
        if self.has_own_variables:
            frame.variables.take(self.writes())
        frame.effects += self.effects()
        is_own_error = ended.error and not any(branch.error for branch in self.branches)
        is_cut = self.halted and not frame.halted
        if self.node.on_failure or not self.branches or is_own_error or is_cut:
            super().close(ended, value)
            frame.value = value if joined or ended.error or not self.branches else before
            return
        # It is transparent: its nodes have said what their failures mean.
        frame.value = joined or before
        if ended.status is not Status.ABORTED:
            if self.node.into:
                frame.variables.own[self.node.into] = value
            if self.may_fail_itself and not ended.error:
                frame.variables.set_error(self.node.name, None)
            frame.stopped = any(branch.stopped and branch.error for branch in self.branches)
            frame.error = first_error([frame.error, ended.error])

    def variables_for_branch(self) -> Variables:
        outer = self.frame.variables
        return Variables({}, outer, hands_back=True) if self.has_own_variables else outer


class ComponentHandler(GroupHandler[plans.Component], handles=[plans.Component]):
    """With limits, it first waits for them, and holds them until it ends.

    Its timeout does not count that wait.
    """

    @property
    def may_fail_itself(self) -> bool:
        return bool(self.node.limits) or super().may_fail_itself

    @property
    def is_atomic(self) -> bool:
        (nodes,) = self.node.branches
        return any(isinstance(last, plans.Always) for last in nodes[-1:]) or super().is_atomic

    def start(self) -> None:
        if not self.node.limits or self.walk.is_intact(self.path):
            super().start()
            return
        due = self.deadline(self.node.timeout)
        walk, needed = self.walk, allowances(self.node.limits, self.frame.variables)
        wait = wait_to_begin(walk.context, self.address, walk.run_id, needed) or Wait.NODES
        if wait is not self.wait:
            name, limits = "" if self.wait else self.node.name, () if wait is Wait.PAUSE else needed
            due = due if wait is Wait.NODES else None
            walk.record(NodeStarted(self.path, name, self.node.kind, due, wait, limits=limits))

    def wake(self) -> None:
        if self.branches:
            super().wake()
        else:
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
        return super().describe(node) + limit_names(node.limits)
