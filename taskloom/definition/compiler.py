"""Turns one task into its plan, and finds whatever is wrong with its nodes' arguments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict, get_args

from msgspec.structs import replace

from taskloom.definition import arguments, nodes
from taskloom.definition.nodes import Function, Task, Var
from taskloom.events import plans
from taskloom.events.errors import BadValue
from taskloom.events.terms import MAX_NAME, check_name, check_names

MAX_NESTING = 32
MAX_NODES = 100_000


class Located(NamedTuple):
    """A node as written and as planned, with the nodes that it is inside."""

    written: nodes.Node
    planned: plans.Node
    inside: tuple[nodes.Node, ...]
    where: str


@dataclass
class Compiled:
    task: Task
    plan: plans.Plan
    polls: bool = False  # it has a Polling somewhere, rightly placed or not
    located: list[Located] = field(default_factory=list)
    functions: dict[str, Function] = field(default_factory=dict)
    retry_on: dict[tuple[str, tuple[str, ...]], tuple[type[BaseException], ...]] = field(
        default_factory=dict
    )
    mistakes: list[str] = field(default_factory=list)  # wrong arguments
    broken_rules: list[str] = field(default_factory=list)  # nodes where they may not stand


class _Common(TypedDict):
    name: str
    into: str | None
    on_failure: plans.OnFailure | None


class _TooLarge(Exception):
    pass


def compile_task(task: Task) -> Compiled:
    compiled = Compiled(task, plans.Plan(str(task.name), str(task.release), ()))
    compiler = _Compiler(compiled)
    try:
        name, release = check_name(task.name, "its name"), check_name(task.release, "release")
        compiled.plan = plans.Plan(name, release, compiler.sequence(task.nodes, "its nodes"))
    except (BadValue, _TooLarge) as error:
        compiled.mistakes.append(f"task {task.name!r:.60}: {error}")
    return compiled


class _Compiler:
    def __init__(self, compiled: Compiled) -> None:
        self._compiled = compiled
        self._inside: list[nodes.Node] = []
        self._count = 0

    def sequence(self, given: object, label: str) -> plans.Nodes:
        if not isinstance(given, Sequence) or isinstance(given, str):
            raise BadValue(f"{label} is {given!r:.60}; give a list of nodes")
        planned = [self._node(node) for node in _in_order([_as_node(each) for each in given])]
        return tuple(node for node in planned if node)

    def _node(self, node: nodes.Node) -> plans.Node | None:
        self._count += 1
        if len(self._inside) >= MAX_NESTING:
            raise _TooLarge(f"its nodes nest more than {MAX_NESTING} deep; move some to a Child")
        if self._count > MAX_NODES:
            raise _TooLarge(f"it has more than {MAX_NODES:,} nodes; use RunTasks or SubTask")
        inside = tuple(self._inside)
        where = f"task {self._compiled.task.name!r}, " + " > ".join(map(_label, (*inside, node)))
        self._compiled.polls |= isinstance(node, nodes.Polling)
        if inside and isinstance(inside[-1], nodes.Polling) and not isinstance(node, nodes.Child):
            rule = "only Child nodes may stand inside Polling; put this in a task of its own"
            self._compiled.broken_rules.append(f"{where}: {rule}")
            return None
        self._inside.append(node)
        try:
            planned = self._plan(node)
        except BadValue as error:
            self._compiled.mistakes.append(f"{where}: {error}")
            return None
        finally:
            self._inside.pop()
        self._compiled.located.append(Located(node, planned, inside, where))
        return planned

    def _plan(self, node: nodes.Node) -> plans.Node:
        match node:
            case nodes.Step():
                return self._step(node)
            case nodes.If():
                branches = (
                    self.sequence(node.then, "then"),
                    self.sequence(node.otherwise, "otherwise"),
                )
                return self._if(node.condition, branches, _common(node, on_failure=None))
            case nodes.Component():
                body = self.sequence(node.nodes, "its nodes")
                return plans.Component(branches=(body,), **_common(node, on_failure=None))
            case nodes.Parallel():
                lists = (
                    each if isinstance(each, list | tuple) else [each] for each in node.branches
                )
                return plans.Parallel(
                    branches=tuple(self.sequence(each, "a branch") for each in lists),
                    **_common(node),
                )
            case nodes.Sleep():
                duration = arguments.duration(node.duration, "duration")
                return plans.Sleep(duration=duration, **_common(node))
            case nodes.WaitFor():
                timeout = _optional_duration(node.timeout, "timeout")
                return plans.WaitFor(timeout=timeout, **_common(node, into_name=True))
            case nodes.Child():
                return _child(node)
            case nodes.SubTask():
                return self._subtask(node)
            case nodes.Polling():
                return self._polling(node)
            case nodes.RunTasks():
                return self._run_tasks(node)
        raise BadValue("this is not a kind of node that taskloom knows")

    def _step(self, node: nodes.Step) -> plans.Step:
        common = _common(node, into_name=True)
        self._function(common["name"], node.fn)
        arguments.one_of(node.on, "on", get_args(plans.Place))
        check_names(node.tags, "tags")
        retry = None
        if node.retry is not None:
            retry, classes = arguments.retry(node.retry)
            known = self._compiled.retry_on.setdefault((common["name"], retry.on), classes)
            if known != classes:
                raise BadValue("another step of this name retries on other classes; give it name=")
        return (plans.Validator if isinstance(node, nodes.Validator) else plans.Step)(
            inputs=arguments.inputs(node.inputs),
            retry=retry,
            timeout=_optional_duration(node.timeout, "timeout", positive=True),
            on=node.on,
            requires=check_names(node.requires, "requires"),
            **common,
        )

    def _function(self, name: str, function: object) -> None:
        if not callable(function):
            raise BadValue(f"{function!r:.60} is not a function; pass it without calling it")
        if self._compiled.functions.setdefault(name, function) != function:
            raise BadValue(f"two different functions are called {name!r}; give one of them name=")

    def _if(
        self, condition: object, branches: tuple[plans.Nodes, ...], common: _Common
    ) -> plans.If:
        if isinstance(condition, Var):
            source = arguments.data(condition, "the condition")
            return plans.If(source=source, branches=branches, **common)
        if not callable(condition):
            raise BadValue(f"the condition is {condition!r:.60}; give a function or a Var")
        self._function(common["name"], condition)
        return plans.If(function=plans.Condition(name=common["name"]), branches=branches, **common)

    def _subtask(self, node: nodes.SubTask) -> plans.SubTask:
        body = self.sequence(node.nodes, "its nodes")
        retries = node.times is None and node.until is None
        if retries and node.max_loops is None and node.max_time is None:
            raise BadValue("it could loop for ever; give max_loops=, max_time=, times= or until=")
        if node.times is not None and not (node.until is None and node.max_loops is None):
            raise BadValue("times= is an exact count; leave out until= and max_loops=")
        if node.until is not None:
            name = _name_of(node.until) or (node.name and f"{node.name} until"[:MAX_NAME])
            check = nodes.If(node.until, name=name)
            body += (self._if(node.until, ((), ()), _common(check, on_failure=None)),)
        return plans.SubTask(
            body=body,
            max_loops=None
            if node.max_loops is None
            else arguments.count(node.max_loops, "max_loops"),
            max_time=_optional_duration(node.max_time, "max_time", positive=True),
            delay=arguments.duration(node.delay, "delay"),
            times=None if node.times is None else arguments.count(node.times, "times"),
            until=node.until is not None,
            **_common(node, on_failure="continue" if retries else "stop"),
        )

    def _polling(self, node: nodes.Polling) -> plans.Polling:
        body = tuple(
            child if child.on_failure == "ignore" else replace(child, on_failure="continue")
            for child in self.sequence(node.children, "its children")
        )
        if not node.children:
            raise BadValue("it has nothing to run; give it a Child")
        if (node.every is None) == (node.cron is None):
            raise BadValue("give either every= or cron=")
        if node.cron is None:
            every = arguments.duration(node.every, "every", positive=True)
            return plans.Polling(body=body, every=every, **_common(node))
        cron, zone = arguments.cron(node.cron, node.tz)
        return plans.Polling(body=body, cron=cron, tz=zone, **_common(node))

    def _run_tasks(self, node: nodes.RunTasks) -> plans.RunTasks:
        common, template = _common(node), node.template
        if callable(template) and not _name_of(template):
            template = nodes.Step(template, name=common["name"])
        body = tuple(
            replace(only, takes_item=True) if isinstance(only, plans.Step) else only
            for only in self.sequence([template], "the template")
        )
        return plans.RunTasks(
            body=body,
            items=arguments.items(node.items),
            max_running_tasks=arguments.count(node.max_running_tasks, "max_running_tasks"),
            stop_on_failure=bool(node.stop_on_failure),
            inputs=arguments.inputs(node.inputs),
            rate=None if node.rate is None else arguments.rate(node.rate),
            **common,
        )


def _child(node: nodes.Child) -> plans.Child:
    if not isinstance(node.task, Task | str):
        raise BadValue(f"its task is {node.task!r:.60}; give a Task, or the name of one")
    return plans.Child(
        task=check_name(node.task.name if isinstance(node.task, Task) else node.task, "its task"),
        inputs=arguments.inputs(node.inputs),
        delay=_optional_duration(node.delay, "delay"),
        key=None if node.key is None else arguments.key(node.key),
        **_common(node),
    )


def _optional_duration(given: object, label: str, *, positive: bool = False) -> plans.Source | None:
    return None if given is None else arguments.duration(given, label, positive=positive)


def _common(
    node: nodes.Node, *, into_name: bool = False, on_failure: plans.OnFailure | None = "stop"
) -> _Common:
    name = _name_of(node)
    if name is None:
        raise BadValue("a lambda or partial has no name for history to use; give the node name=")
    into = name if into_name and node.into is None else node.into
    if node.on_failure is not None:
        arguments.one_of(node.on_failure, "on_failure", get_args(plans.OnFailure))
    return _Common(
        name=check_name(name, "name"),
        into=None if into is None else arguments.variable(into, "into"),
        on_failure=node.on_failure or on_failure,
    )


def _name_of(thing: object) -> str | None:
    """What history calls a node, or what a node is named after. None if that has no name."""
    match thing:
        case nodes.Node(name=name) if name is not None:
            return name
        case nodes.Step(fn=source) | nodes.If(condition=source):
            return _name_of(source)
        case nodes.RunTasks(template=template):
            return _name_of(template)
        case nodes.Child(task=task):
            return _name_of(task)
        case nodes.Node():
            return type(thing).__name__.lower()
        case Task() | Var():
            return thing.name
        case _ if callable(thing):
            name = getattr(thing, "__name__", None)
            return None if name == "<lambda>" else name
    return f"{thing!s:.60}"


def _label(node: nodes.Node) -> str:
    kind, name = type(node).__name__, _name_of(node) or "<lambda>"
    return kind if name == kind.lower() else f"{kind} {name!r:.60}"


def _as_node(given: object) -> nodes.Node:
    if isinstance(given, nodes.Node):
        return given
    if isinstance(given, Task):
        raise BadValue(f"{given!r} stands among the nodes; wrap it in Child(...)")
    if not callable(given):
        remedy = (
            "spread it with *" if isinstance(given, list | tuple) else "give a node or function"
        )
        raise BadValue(f"{given!r:.60} stands among the nodes; {remedy}")
    return nodes.Step(given)


def _in_order(written: list[nodes.Node]) -> list[nodes.Node]:
    if all(node.ordinal is None for node in written):
        return written
    for node in written:
        if not isinstance(node.ordinal, int | float) or math.isnan(node.ordinal):
            raise BadValue(
                f"the ordinal of {_label(node)} is {node.ordinal!r:.60}; give a number to every "
                "node of the list, or to none"
            )
    return sorted(written, key=lambda node: node.ordinal or 0)
