"""Graph: each node begins once those that it needs have ended, and sees only their variables."""

from collections.abc import Iterator
from functools import cached_property

from taskloom.actors.variables import Variables
from taskloom.actors.walk.handler import Frame, options
from taskloom.actors.walk.nodes.wide import WideHandler
from taskloom.events import plans, values
from taskloom.events.values import NULL, Value


class GraphHandler(WideHandler[plans.Graph], handles=[plans.Graph]):
    _begun = 0  # nodes begin in the order in which they were ready, so a load finds this again

    @cached_property
    def _dependents(self) -> list[list[int]]:
        return self.node.dependents()

    @cached_property
    def _lacking(self) -> list[int]:
        """For each node, how many of those that it needs have yet to end."""
        return [len(needs) for needs in self.node.needs]

    @cached_property
    def _most_running(self) -> int:
        return self._read_bound()

    def start(self) -> None:
        self._read_bound()
        super().start()

    def first_branches(self) -> Iterator[Frame]:
        return (
            each for each, needs in zip(self.branches, self.node.needs, strict=True) if not needs
        )

    def next_branch(self) -> Frame | None:
        if not self.ready or self._begun - self.ended_branches >= self._most_running:
            return None
        branch = super().next_branch()
        self._begun += branch is not None
        return branch

    def branch_ended(self, branch: Frame) -> None:
        super().branch_ended(branch)
        assert self.ready is not None
        for number in self._dependents[int(branch.path.rpartition(".")[2])]:
            dependent = self.branches[number]
            dependent.stopped |= branch.stopped or branch.halted is not None
            self._lacking[number] -= 1
            if not self._lacking[number]:
                needed = (self.branches[each].variables.own for each in self.node.needs[number])
                seen = Variables(self.merged(needed), self.frame.variables, hands_back=True)
                dependent.variables.outer = seen
                self.ready.append(dependent)

    @classmethod
    def describe(cls, node: plans.Graph) -> list[str]:
        return options(max_running_tasks=node.max_running_tasks) + super().describe(node)

    def join(self) -> Value:
        return values.mapping({each.nodes[0].name: each.value or NULL for each in self.branches})

    def _read_bound(self) -> int:
        bound = self.node.max_running_tasks
        if bound is None:
            return len(self.node.branches)
        return self.frame.variables.count(bound, "max_running_tasks")
