"""Which variables a node refers to, by a `Var` or by a parameter's name, and as what type."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any, NamedTuple, TypeAlias

from msgspec.structs import asdict

from taskloom.actors.variables import ITEM, OUTCOME
from taskloom.events import plans


class Use(NamedTuple):
    reference: str
    annotation: Any = Any  # what the variable must suit

    @property
    def name(self) -> str:
        return root(self.reference)


ParametersOf: TypeAlias = Callable[[str], Iterable[str]]  # a function's, by its step's name
_Wants: TypeAlias = Callable[[plans.Step | plans.Child], list[Use]]  # its function's, or task's

# What a Var must come to, by the option in which it stands
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["max_loops", "times", "max_running_tasks"], int),
    **dict.fromkeys(["delay", "duration", "every", "max_time", "timeout"], timedelta),
    "items": list,
    "key": str,
    "tolerate": int | float,
}


class Uses:
    """What tasks read of their inputs. `annotations` gives those of a task's function, by name."""

    def __init__(
        self,
        plan_of: Callable[[str], plans.Plan],
        annotations: Callable[[str, str], Mapping[str, Any]],
    ) -> None:
        self._plan_of = plan_of
        self._annotations = annotations
        self._of_task: dict[str, list[Use]] = {}

    def of_task(self, task: str) -> list[Use]:
        def wants(node: plans.Step | plans.Child) -> list[Use]:
            if isinstance(node, plans.Child):
                return [use for child in node.tasks for use in self.of_task(child)]
            return [Use(*each) for each in self._annotations(task, node.name).items()]

        if task not in self._of_task:
            self._of_task[task] = []  # what a task that is its own child finds
            plan = self._plan_of(task)
            self._of_task[task] = [*_of_options(plan, []), *_of_nodes(plan.nodes, wants)]
        return self._of_task[task]


def references(nodes: plans.Nodes, parameters: ParametersOf) -> Iterator[str]:
    """Those of a list of nodes, except to what an earlier node of the list is sure to have set."""

    def wants(node: plans.Step | plans.Child) -> list[Use]:
        return list(map(Use, parameters(node.name))) if isinstance(node, plans.Step) else []

    return (use.reference for use in _of_nodes(nodes, wants))


def own_references(node: plans.Node | plans.Plan) -> Iterator[str]:
    """Those of its options, without its function's and those of the nodes inside it."""
    return (use.reference for use in _of_options(node, []))


def scopes(node: plans.Node) -> list[tuple[plans.Nodes, list[str]]]:
    """Each list of nodes inside it, with the variables that it gives to that list."""
    match node:
        case plans.Step() | plans.Child() if node.undo:
            return [((node.undo,), [node.into or node.name])]
        case plans.Always():
            return [(node.branches[0], [OUTCOME])]
        case plans.Graph():
            written = [branch[0].into for branch in node.branches]
            return [
                (branch, [name for each in needs if (name := written[each])])
                for branch, needs in zip(node.branches, node.needs, strict=True)
            ]
        case plans.Group():
            return [(branch, []) for branch in node.branches]
        case plans.RunTasks():
            return [(node.body, [ITEM, *node.inputs])]
        case plans.Repeat():
            return [(node.body, [])]
    return []


def root(reference: str) -> str:
    return reference.partition(".")[0]


def _of_nodes(nodes: plans.Nodes, wants: _Wants) -> Iterator[Use]:
    written: set[str | None] = set()
    for node in nodes:
        yield from _unset(_of_node(node, wants), written)
        written.add(node.into)


def _of_node(node: plans.Node, wants: _Wants) -> Iterator[Use]:
    callee = node.function if isinstance(node, plans.If) else node
    wanted = wants(callee) if isinstance(callee, plans.Step | plans.Child) else []
    if isinstance(callee, plans.Step):  # a child sees only what it is given
        yield from _unset(wanted, callee.inputs)
    for inner, given in scopes(node):
        inside = list(_of_nodes(inner, wants))
        yield from _unset(inside, given)
        if isinstance(node, plans.RunTasks):
            wanted = inside
    yield from _of_options(node, wanted)


def _of_options(holder: plans.Node | plans.Plan, wanted: list[Use]) -> Iterator[Use]:
    """`wanted` says how the names in its `inputs=` are read."""
    for option, given in asdict(holder).items():
        match option:
            case "inputs":
                for name, source in given.items():
                    for kind in [use.annotation for use in wanted if use.name == name] or [Any]:
                        yield from _of_var(source.var, kind)
            case "limits":
                for limit in given:
                    yield from _of_var(limit.per, Any)
            case "rate" if given:
                for source, kind in zip(given, (int, timedelta), strict=True):
                    yield from _of_var(source.var, kind)
            case _ if isinstance(given, plans.Source):
                yield from _of_var(given.var, _TYPES.get(option, Any))
    if isinstance(holder, plans.Child) and holder.among:
        yield from _of_var(holder.task, str)


def _of_var(reference: str, annotation: Any) -> Iterator[Use]:
    if reference:
        yield Use(reference, dict | list if "." in reference else annotation)


def _unset(uses: Iterable[Use], written: Collection[str | None]) -> Iterator[Use]:
    return (use for use in uses if use.reference not in written and use.name not in written)
