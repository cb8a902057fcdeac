"""Walks one task's nodes to make its plan, and collects what is wrong with them on the way."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from taskloom.definition import arguments
from taskloom.definition.arguments import ExceptionClasses, Function
from taskloom.definition.limits import PlannedLimit, disagreement, plan_limits
from taskloom.definition.nodes.base import Node, Task, name_of, with_cleanup
from taskloom.definition.nodes.graph import Graph
from taskloom.definition.nodes.repeat import Polling
from taskloom.definition.nodes.step import Step
from taskloom.definition.nodes.wait import Child
from taskloom.definition.signatures import parameter_names, signature
from taskloom.events import plans
from taskloom.events.errors import BadValue
from taskloom.events.types import check_name

MAX_NESTING = 32
MAX_NODES = 100_000


class Located(NamedTuple):
    """A node as written and as planned, with the task and the nodes that it is inside."""

    written: Node
    planned: plans.Node
    task: Task
    inside: tuple[Node, ...]

    @property
    def where(self) -> str:
        return _place(self.task, (*self.inside, self.written))


@dataclass
class Compiled:
    task: Task
    plan: plans.Plan
    polls: bool = False  # it has a Polling somewhere, rightly placed or not
    located: list[Located] = field(default_factory=list)
    held: dict[str, list[Task]] = field(default_factory=dict)  # its children, if not just named
    functions: dict[str, Function] = field(default_factory=dict)
    classes: dict[tuple[str, tuple[str, ...]], ExceptionClasses] = field(default_factory=dict)
    limits: dict[str, PlannedLimit] = field(default_factory=dict)
    mistakes: list[str] = field(default_factory=list)  # wrong arguments
    broken_rules: list[str] = field(default_factory=list)  # nodes where they may not stand


class _TooLarge(Exception):
    """Ends the whole walk, where a BadValue ends only that of one node."""


def compile_task(task: Task) -> Compiled:
    """An If that asks for the class of an error changes the plan of a node before it."""
    compiled = _compile(task, asked_about=set())
    conditions = (node for node in plans.descend(compiled.plan.nodes) if isinstance(node, plans.If))
    asked_about = {each.source.var.partition(".")[2] for each in conditions if each.raised}
    return _compile(task, asked_about) if asked_about else compiled


def required_parameters(
    functions: Mapping[str, Function], resources: Collection[str]
) -> plans.Parameters:
    """Those that a variable has to fill, of each function that is sure to have any."""

    def of(function: Function) -> tuple[str, ...]:
        takes = signature(function)
        names = (name for name, each in takes.parameters.items() if each.required)
        return tuple(name for name in names if takes.complete and name not in resources)

    distinct = {id(each): each for each in functions.values()}  # a wide graph has few
    found = {key: of(function) for key, function in distinct.items()}
    return {name: found[id(each)] for name, each in functions.items() if found[id(each)]}


def _compile(task: Task, asked_about: set[str]) -> Compiled:
    compiled = Compiled(task, plans.Plan(str(task.name), str(task.release), ()))
    compiler = _Compiler(compiled, asked_about)
    try:
        name, release = check_name(task.name, "its name"), check_name(task.release, "release")
        planned = with_cleanup(compiler.sequence(task.nodes, "its nodes"), task.always, compiler)
        parameters = {name: compiler.parameters(name) for name in compiled.functions}
        uses = compiler.limits(task.limit)
        bounds = {name: each.bounds for name, each in sorted(compiled.limits.items())}
        timeout = arguments.timeout(task.timeout)
        if timeout and compiled.polls:
            raise BadValue("a polling task runs until it is stopped; give timeout= to its children")
        takes = None if task.takes is None else arguments.record(task.takes)
        cleans_up = any(isinstance(node, plans.Cleanup) for node in plans.descend(planned))
        compiled.plan = plans.Plan(
            name, release, planned, parameters, uses, bounds, timeout, takes, cleans_up
        )
    except (BadValue, _TooLarge) as error:
        compiled.mistakes.append(f"{_place(task)}: {error}")
        compiled.located.clear()  # with no plan, the rules have nothing to judge them by
    return compiled


class _Compiler:
    def __init__(self, compiled: Compiled, asked_about: set[str]) -> None:
        self._compiled = compiled
        self._asked_about = asked_about
        self._parameters: plans.Parameters = {}
        self._path: list[Node] = []
        self._count = 0

    def sequence(self, given: object, label: str) -> plans.Nodes:
        return tuple(planned for _, planned in self.each(given, label))

    def each(self, given: object, label: str) -> list[tuple[Node, plans.Node]]:
        if not isinstance(given, Sequence) or isinstance(given, str):
            raise BadValue(f"{label} is {given!r:.60}; give a list of nodes")
        written = _in_order([_as_node(each) for each in given])
        return [(node, planned) for node in written if (planned := self._node(node))]

    def parameters(self, name: str) -> tuple[str, ...]:
        if name not in self._parameters:
            self._parameters[name] = parameter_names(self._compiled.functions[name])
        return self._parameters[name]

    def keep_function(self, name: str, function: Function) -> None:
        if self._compiled.functions.setdefault(name, function) != function:
            raise BadValue(f"two different functions are called {name!r}; give one of them name=")

    def keep_classes(self, name: str, classes: ExceptionClasses) -> tuple[str, ...]:
        names = tuple(kind.__qualname__ for kind in classes)
        if self._compiled.classes.setdefault((name, names), classes) != classes:
            raise BadValue("another step of this name retries on other classes; give it name=")
        return names

    def limits(self, given: object) -> tuple[plans.LimitUse, ...]:
        planned = plan_limits(given)
        for limit in planned:
            if self._compiled.limits.setdefault(limit.use.name, limit) != limit:
                raise BadValue(disagreement(limit.use.name, "elsewhere in this task"))
        return tuple(limit.use for limit in planned)

    def _node(self, node: Node) -> plans.Node | None:
        """None, with the problem noted, for a node that cannot be planned."""
        self._count += 1
        if len(self._path) >= MAX_NESTING:
            raise _TooLarge(f"its nodes nest more than {MAX_NESTING} deep; move some to a Child")
        if self._count > MAX_NODES:
            raise _TooLarge(f"it has more than {MAX_NODES:,} nodes; use RunTasks or SubTask")
        compiled, inside = self._compiled, tuple(self._path)
        compiled.polls |= isinstance(node, Polling)
        in_polling = inside and isinstance(inside[-1], Polling)
        self._path.append(node)
        try:
            if in_polling and not isinstance(node, Child):
                rule = "only Child nodes may stand inside Polling; put this in a task of its own"
                compiled.broken_rules.append(self._here(rule))
                return None
            if node.after != () and not (inside and isinstance(inside[-1], Graph)):
                raise BadValue("after= is for the nodes of a Graph; leave it out")
            planned = node.plan(self)
        except BadValue as error:
            compiled.mistakes.append(self._here(str(error)))
            return None
        finally:
            self._path.pop()
        if planned.name in self._asked_about:
            planned = replace(planned, notes_classes=True)
        compiled.located.append(Located(node, planned, compiled.task, inside))
        for child in node.tasks() if isinstance(node, Child) else ():
            if isinstance(child, Task):
                compiled.held.setdefault(child.name, []).append(child)
        return planned

    def _here(self, problem: str) -> str:
        return f"{_place(self._compiled.task, self._path)}: {problem}"


def _as_node(given: object) -> Node:
    if isinstance(given, Node):
        return given
    if isinstance(given, Task):
        raise BadValue(f"{given!r} stands among the nodes; wrap it in Child(...)")
    if not callable(given):
        is_list = isinstance(given, list | tuple)
        remedy = "spread it with *" if is_list else "give a node, or a function without calling it"
        raise BadValue(f"{given!r:.60} stands among the nodes; {remedy}")
    return Step(given)


def _in_order(written: list[Node]) -> list[Node]:
    if all(node.ordinal is None for node in written):
        return written
    for node in written:
        if not isinstance(node.ordinal, int | float) or not -math.inf <= node.ordinal <= math.inf:
            raise BadValue(
                f"the ordinal of {_label(node)} is {node.ordinal!r:.60}; give a number to "
                "every node of the list, or to none"
            )
    return sorted(written, key=lambda node: node.ordinal or 0)


def _label(node: Node) -> str:
    kind, name = type(node).__name__, name_of(node)
    return kind if name in (None, kind.lower()) else f"{kind} {name!r:.60}"


def _place(task: Task, path: Iterable[Node] = ()) -> str:
    """Such as "task 'publish', SubTask > Step 'upload'"."""
    return ", ".join(filter(None, (f"task {task.name!r:.60}", " > ".join(map(_label, path)))))
