"""If: a group that first chooses its branch, by a variable, a failure or a function's answer."""

from collections.abc import Iterator

from taskloom.actors.messages import Report
from taskloom.actors.variables import Variables, classes_variable
from taskloom.actors.walk.nodes.group import GroupHandler
from taskloom.actors.walk.nodes.step import StepHandler
from taskloom.events import exceptions, plans
from taskloom.events.events import BranchChosen, Kept, NodeEnded, NodeEvent
from taskloom.events.plans import Parameters
from taskloom.events.types import Wait
from taskloom.events.values import Value


class IfHandler(GroupHandler[plans.If], StepHandler[plans.If], handles=[plans.If]):
    @property
    def step(self) -> plans.Step:
        assert self.node.function
        return self.node.function

    def start(self) -> None:
        if self.node.function:
            self.call()
        else:
            holds = self.frame.variables.read(self.node.source)
            self._choose(holds and (not self.node.raised or self._is_of_class()))

    def restart(self, kept: Kept) -> None:
        """A choice is made again if what it depended on has changed."""
        if kept.error:
            super().restart(kept)
        elif self.node.function and kept.choice is not None and not self.changed(kept):
            self._choose(kept.choice)
        else:
            self.start()

    def returned(self, report: Report) -> None:
        self._choose(report.value)

    def wake(self) -> None:
        StepHandler.wake(self)

    def abort(self) -> None:
        if not self.branches:
            StepHandler.abort(self)

    @classmethod
    def sources(cls, node: plans.If) -> dict[str, plans.Source]:
        return {"the condition": node.source}

    @classmethod
    def reads(cls, node: plans.If, parameters: Parameters, variables: Variables) -> Iterator[str]:
        yield from super().reads(node, parameters if node.function else {}, variables)
        yield from [_classes(node).var] if node.raised else ()

    @classmethod
    def describe(cls, node: plans.If) -> list[str]:
        return [" or ".join(name.partition(".")[2] for name in node.raised)] if node.raised else []

    def opens_branches(self, event: NodeEvent) -> bool:
        return isinstance(event, BranchChosen)

    def apply(self, event: NodeEvent) -> None:
        super().apply(event)
        if isinstance(event, BranchChosen):
            self.wait, self.due, self.frame.choice = Wait.NODES, None, event.choice
            then, otherwise = self.branches
            (otherwise if event.choice else then).stopped = True

    def clears_error(self) -> bool:
        """Under a borrowed name, it can itself fail only for a variable that is not set."""
        if not self.node.borrows_name:
            return True
        return self.frame.variables.errors().get(self.node.name, "").startswith("Var(")

    def close(self, ended: NodeEnded, value: Value) -> None:
        if self.branches and not self.frame.halted and self.clears_error():
            self.frame.variables.set_error(self.node.name, None)
        super().close(ended, value)

    def _is_of_class(self) -> bool:
        classes = self.frame.variables.read(_classes(self.node)) or ()
        return any(exceptions.is_among(name, classes) for name in self.node.raised)

    def _choose(self, choice: object) -> None:
        if self.wait is None:
            self.begin()
        self.walk.record(BranchChosen(self.path, bool(choice)))


def _classes(node: plans.If) -> plans.Source:
    return plans.Source(var=classes_variable(node.source.var.partition(".")[2]))
