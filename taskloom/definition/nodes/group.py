"""The nodes that hold branches."""

from collections.abc import Sequence
from typing import Unpack

from taskloom.definition import arguments
from taskloom.definition.arguments import Function, Var
from taskloom.definition.limits import Limits
from taskloom.definition.nodes.base import (
    Compiler,
    Node,
    NodeLike,
    Options,
    Placement,
)
from taskloom.events import plans
from taskloom.events.errors import BadValue


class If(Node):
    """Runs `then` if the condition holds, and `otherwise` if not. The choice is recorded."""

    def __init__(
        self,
        condition: Function | Var,
        then: Sequence[NodeLike] = (),
        otherwise: Sequence[NodeLike] = (),
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.condition = condition
        self.then = then
        self.otherwise = otherwise

    def named_after(self) -> object:
        return self.condition

    def plan(self, compiler: Compiler) -> plans.If:
        branches = (
            compiler.sequence(self.then, "then"),
            compiler.sequence(self.otherwise, "otherwise"),
        )
        condition, common = self.condition, self.common(on_failure=None)
        if isinstance(condition, Var):
            source = arguments.data(condition, "the condition")
            return plans.If(source=source, branches=branches, **common)
        if not callable(condition):
            raise BadValue(f"the condition is {condition!r:.60}; give a function or a Var")
        compiler.keep_function(common["name"], condition)
        return plans.If(function=plans.Condition(name=common["name"]), branches=branches, **common)


class Component(Node):
    """Nodes to use in many places. They behave as if written there.

    The `limit`, or all of a list of them, is held for as long as they take.
    """

    def __init__(
        self, name: str, *nodes: NodeLike, limit: Limits = None, **options: Unpack[Placement]
    ) -> None:
        super().__init__(name=name, **options)
        self.nodes = nodes
        self.limit = limit

    def plan(self, compiler: Compiler) -> plans.Component:
        body, limits = compiler.sequence(self.nodes, "its nodes"), compiler.limits(self.limit)
        return plans.Component(branches=(body,), limits=limits, **self.common(on_failure=None))


class Parallel(Node):
    """Runs branches side by side, each a node or a list of nodes, and ends when all have."""

    def __init__(
        self, *branches: NodeLike | Sequence[NodeLike], **options: Unpack[Options]
    ) -> None:
        super().__init__(**options)
        self.branches = branches

    def plan(self, compiler: Compiler) -> plans.Parallel:
        lists = (each if isinstance(each, list | tuple) else [each] for each in self.branches)
        branches = tuple(compiler.sequence(each, "a branch") for each in lists)
        return plans.Parallel(branches=branches, **self.common())
