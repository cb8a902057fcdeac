"""Which variables a task reads, and as what type."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any, NamedTuple

from taskloom.events import plans


class Use(NamedTuple):
    name: str
    annotation: Any


# The options in which a Var may stand, and what each must come to
_OPTIONS: dict[str, Any] = {
    **dict.fromkeys(["max_loops", "times", "max_running_tasks"], int),
    **dict.fromkeys(["delay", "duration", "every", "max_time", "timeout"], timedelta),
    "items": list,
    "key": str,
    "match": Any,
    "tolerate": int | float,
}


class Uses:
    """`parameters` gives those of a task's function, by name, with their annotations."""

    def __init__(
        self,
        plan_of: Callable[[str], plans.Plan],
        parameters: Callable[[str, str], Mapping[str, Any]],
    ) -> None:
        self._plan_of = plan_of
        self._parameters = parameters
        self._of_task: dict[str, list[Use]] = {}

    def of_task(self, task: str) -> list[Use]:
        if task not in self._of_task:
            self._of_task[task] = []  # what a task that is its own child finds
            plan = self._plan_of(task)
            own = [*_of_limits(plan.limits), *_of_source(plan.timeout, timedelta)]
            self._of_task[task] = [*own, *self._of_nodes(task, plan.nodes)]
        return self._of_task[task]

    def _of_nodes(self, task: str, nodes: plans.Nodes) -> Iterator[Use]:
        written: set[str | None] = set()
        for node in nodes:
            yield from (use for use in self._of_node(task, node) if use.name not in written)
            written.add(node.into)

    def _of_node(self, task: str, node: plans.Node) -> Iterator[Use]:
        for option, annotation in _OPTIONS.items():
            yield from _of_source(getattr(node, option, None), annotation)
        yield from _of_limits(getattr(node, "limits", ()))
        match node:
            case plans.Step():
                yield from _through(node.inputs, self._of_function(task, node.name))
            case plans.Child():
                yield from _of_source(plans.Source(var=node.task), str) if node.among else ()
                yield from _passed(node.inputs, [u for t in node.tasks for u in self.of_task(t)])
            case plans.RunTasks():
                for source, annotation in zip(node.rate or (), (int, timedelta), strict=False):
                    yield from _of_source(source, annotation)
                yield from _through(node.inputs, list(self._of_nodes(task, node.body)))
            case plans.Repeat():
                yield from self._of_nodes(task, node.body)
            case plans.If():
                yield from _of_source(node.source, Any)
                yield from self._of_function(task, node.name) if node.function else ()
        if isinstance(node, plans.Group):
            for number, branch in enumerate(node.branches):
                needs = node.needs[number] if isinstance(node, plans.Graph) else ()
                written = {node.branches[each][0].into for each in needs}
                yield from (use for use in self._of_nodes(task, branch) if use.name not in written)

    def _of_function(self, task: str, name: str) -> list[Use]:
        return [Use(*parameter) for parameter in self._parameters(task, name).items()]


def _through(inputs: Mapping[str, plans.Source], inner: list[Use]) -> Iterator[Use]:
    """For what sees the variables too, wherever `inputs=` gives it nothing."""
    yield from _passed(inputs, inner)
    yield from (use for use in inner if use.name not in inputs)


def _passed(inputs: Mapping[str, plans.Source], inner: list[Use]) -> Iterator[Use]:
    for name, source in inputs.items():
        for annotation in [use.annotation for use in inner if use.name == name] or [Any]:
            yield from _of_source(source, annotation)


def _of_limits(uses: Iterable[plans.LimitUse]) -> Iterator[Use]:
    for use in uses:
        yield from _of_source(plans.Source(var=use.per), Any)


def _of_source(source: plans.Source | None, annotation: Any) -> Iterator[Use]:
    if source and source.var:
        name, dot, _ = source.var.partition(".")
        yield Use(name, dict | list if dot else annotation)
