"""The nodes that hold branches."""

from collections.abc import Sequence
from typing import Unpack

from taskloom.actors.variables import ERRORS
from taskloom.definition import arguments
from taskloom.definition.arguments import Failed, Function, Var
from taskloom.definition.limits import Limits
from taskloom.definition.nodes.base import (
    Compiler,
    Node,
    NodeLike,
    Options,
    Placement,
    with_cleanup,
)
from taskloom.events import exceptions, plans
from taskloom.events.errors import BadValue
from taskloom.events.instants import Duration, to_count
from taskloom.events.types import check_name


class If(Node):
    """Runs `then` if the condition holds, and `otherwise` if not. The choice is recorded."""

    def __init__(
        self,
        condition: Function | Var | Failed,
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
        if self.on_failure:
            branches = plans.undoing(branches[0]), plans.undoing(branches[1])
        if isinstance(condition, Var):
            source = arguments.data(condition, "the condition")
            return plans.If(source=source, branches=branches, **common)
        if isinstance(condition, Failed):
            source = plans.Source(
                var=f"{ERRORS}.{check_name(condition.node, 'the name in Failed')}"
            )
            kinds = (arguments.classes(each, "the class in Failed") for each in condition.classes)
            raised = tuple(exceptions.class_name(kind) for listed in kinds for kind in listed)
            return plans.If(source=source, raised=raised, branches=branches, **common)
        if not callable(condition):
            raise BadValue(
                f"the condition is {condition!r:.60}; give a function or a Var, or Failed"
            )
        compiler.keep_function(common["name"], condition)
        return plans.If(function=plans.Condition(name=common["name"]), branches=branches, **common)


class Component(Node):
    """Nodes to use in many places. They behave as if written there.

    The `limit`, or all of a list of them, is held for as long as they take. At the `timeout`, which
    does not count the wait for that, they are aborted and it fails. `always` runs last, however
    they have ended.
    """

    def __init__(
        self,
        name: str,
        *nodes: NodeLike,
        limit: Limits = None,
        timeout: Duration | Var | None = None,
        always: Sequence[NodeLike] = (),
        **options: Unpack[Placement],
    ) -> None:
        super().__init__(name=name, **options)
        self.nodes = nodes
        self.limit = limit
        self.always = always
        self.timeout = timeout

    def plan(self, compiler: Compiler) -> plans.Component:
        body, limits = compiler.sequence(self.nodes, "its nodes"), compiler.limits(self.limit)
        timeout, common = arguments.timeout(self.timeout), self.common(on_failure=None)
        if self.on_failure or timeout or self.always:  # or else it is just its nodes
            body = with_cleanup(body, self.always, compiler)
        return plans.Component(branches=(body,), limits=limits, timeout=timeout, **common)


class Parallel(Node):
    """Runs branches side by side, each a node or a list of nodes, and ends when all have.

    first: it ends once that many have succeeded, or that is out of reach, and aborts the rest.
    stop_on_failure: the first failure aborts the rest.
    """

    def __init__(
        self,
        *branches: NodeLike | Sequence[NodeLike],
        first: int | None = None,
        stop_on_failure: bool = False,
        timeout: Duration | Var | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.branches = branches
        self.first = first
        self.stop_on_failure = stop_on_failure
        self.timeout = timeout

    def plan(self, compiler: Compiler) -> plans.Parallel:
        lists = (each if isinstance(each, list | tuple) else [each] for each in self.branches)
        branches = tuple(plans.undoing(compiler.sequence(each, "a branch")) for each in lists)
        first = None if self.first is None else to_count(self.first, "first")
        if first and first > len(branches):
            raise BadValue(f"first is {first}, which is more than its branches; give fewer")
        arguments.one_of(self.stop_on_failure, "stop_on_failure", (True, False))
        return plans.Parallel(
            branches=branches,
            first=first,
            stop_on_failure=bool(self.stop_on_failure),
            timeout=arguments.timeout(self.timeout),
            **self.common(),
        )
