"""What each kind of node becomes in a plan. A wrong argument raises BadValue."""

from typing import Protocol, TypedDict, get_args

from msgspec.structs import replace

from taskloom.definition import arguments, cron, nodes
from taskloom.definition.naming import name_of
from taskloom.definition.nodes import Function, Task, Var
from taskloom.events import plans
from taskloom.events.errors import BadValue
from taskloom.events.types import MAX_NAME, check_name, check_names


class Compiler(Protocol):
    """Plans the nodes inside a node, and keeps the code, which a plan only names."""

    def sequence(self, given: object, label: str) -> plans.Nodes: ...

    def keep_function(self, name: str, function: Function) -> None: ...

    def keep_retry_on(self, name: str, retry: plans.Retry, on: nodes.ExceptionClasses) -> None: ...


class _Common(TypedDict):
    name: str
    into: str | None
    on_failure: plans.OnFailure | None


def plan(node: nodes.Node, compiler: Compiler) -> plans.Node:
    match node:
        case nodes.Step():
            return _step(node, compiler)
        case nodes.If():
            return _if(node, compiler)
        case nodes.Component():
            body = compiler.sequence(node.nodes, "its nodes")
            return plans.Component(branches=(body,), **_common(node, on_failure=None))
        case nodes.Parallel():
            lists = (each if isinstance(each, list | tuple) else [each] for each in node.branches)
            branches = tuple(compiler.sequence(each, "a branch") for each in lists)
            return plans.Parallel(branches=branches, **_common(node))
        case nodes.Sleep():
            duration = arguments.duration(node.duration, "duration")
            return plans.Sleep(duration=duration, **_common(node))
        case nodes.WaitFor():
            timeout = _optional_duration(node.timeout, "timeout")
            return plans.WaitFor(timeout=timeout, **_common(node, into_name=True))
        case nodes.Child():
            return _child(node)
        case nodes.SubTask():
            return _subtask(node, compiler)
        case nodes.Polling():
            return _polling(node, compiler)
        case nodes.RunTasks():
            return _run_tasks(node, compiler)
    raise BadValue("this is not a kind of node that taskloom knows")


def _step(node: nodes.Step, compiler: Compiler) -> plans.Step:
    if not callable(node.fn):
        raise BadValue(f"{node.fn!r:.60} is not a function; pass it without calling it")
    common = _common(node, into_name=True)
    compiler.keep_function(common["name"], node.fn)
    arguments.one_of(node.on, "on", get_args(plans.Place))
    check_names(node.tags, "tags")
    retry = None
    if node.retry is not None:
        retry, classes = arguments.retry(node.retry)
        compiler.keep_retry_on(common["name"], retry, classes)
    return (plans.Validator if isinstance(node, nodes.Validator) else plans.Step)(
        inputs=arguments.inputs_for(node.fn, node.inputs),
        retry=retry,
        timeout=_optional_duration(node.timeout, "timeout", positive=True),
        on=node.on,
        requires=check_names(node.requires, "requires"),
        **common,
    )


def _if(node: nodes.If, compiler: Compiler) -> plans.If:
    branches = compiler.sequence(node.then, "then"), compiler.sequence(node.otherwise, "otherwise")
    condition, common = node.condition, _common(node, on_failure=None)
    if isinstance(condition, Var):
        source = arguments.data(condition, "the condition")
        return plans.If(source=source, branches=branches, **common)
    if not callable(condition):
        raise BadValue(f"the condition is {condition!r:.60}; give a function or a Var")
    compiler.keep_function(common["name"], condition)
    return plans.If(function=plans.Condition(name=common["name"]), branches=branches, **common)


def _child(node: nodes.Child) -> plans.Child:
    if not isinstance(node.task, Task | str):
        raise BadValue(f"its task is {node.task!r:.60}; give a Task, or the name of one")
    return plans.Child(
        task=check_name(node.task.name if isinstance(node.task, Task) else node.task, "its task"),
        inputs=arguments.variables(node.inputs),
        delay=_optional_duration(node.delay, "delay"),
        key=None if node.key is None else arguments.key(node.key),
        **_common(node),
    )


def _subtask(node: nodes.SubTask, compiler: Compiler) -> plans.SubTask:
    body = compiler.sequence(node.nodes, "its nodes")
    retries = node.times is None and node.until is None
    if retries and node.max_loops is None and node.max_time is None:
        raise BadValue("it could loop for ever; give max_loops=, max_time=, times= or until=")
    if node.times is not None and not (node.until is None and node.max_loops is None):
        raise BadValue("times= is an exact count; leave out until= and max_loops=")
    if node.until is not None:
        name = name_of(node.until) or (node.name and f"{node.name} until"[:MAX_NAME])
        body += (_if(nodes.If(node.until, name=name), compiler),)
    return plans.SubTask(
        body=body,
        max_loops=_optional_count(node.max_loops, "max_loops"),
        max_time=_optional_duration(node.max_time, "max_time", positive=True),
        delay=arguments.duration(node.delay, "delay"),
        times=_optional_count(node.times, "times"),
        until=node.until is not None,
        **_common(node, on_failure="continue" if retries else "stop"),
    )


def _polling(node: nodes.Polling, compiler: Compiler) -> plans.Polling:
    body = tuple(
        child if child.on_failure == "ignore" else replace(child, on_failure="continue")
        for child in compiler.sequence(node.children, "its children")
    )
    if not node.children:
        raise BadValue("it has nothing to run; give it a Child")
    if (node.every is None) == (node.cron is None):
        raise BadValue("give either every= or cron=")
    if node.cron is not None:
        line, zone = cron.parse(node.cron, node.tz)
        return plans.Polling(body=body, cron=line, tz=zone, **_common(node))
    if str(node.tz) != "UTC":
        raise BadValue("every= is elapsed time, the same in all zones; leave out tz=, or use cron=")
    every = arguments.duration(node.every, "every", positive=True)
    return plans.Polling(body=body, every=every, **_common(node))


def _run_tasks(node: nodes.RunTasks, compiler: Compiler) -> plans.RunTasks:
    common, template = _common(node), node.template
    if isinstance(template, list | tuple):
        raise BadValue("the template is a list; wrap its nodes in Component(name, *nodes)")
    if callable(template) and not name_of(template):
        template = nodes.Step(template, name=common["name"])
    body = tuple(
        replace(only, takes_item=True) if isinstance(only, plans.Step) else only
        for only in compiler.sequence([template], "the template")
    )
    arguments.one_of(node.stop_on_failure, "stop_on_failure", (True, False))
    return plans.RunTasks(
        body=body,
        items=arguments.items(node.items),
        max_running_tasks=arguments.count(node.max_running_tasks, "max_running_tasks"),
        stop_on_failure=bool(node.stop_on_failure),
        inputs=arguments.variables(node.inputs),
        rate=None if node.rate is None else arguments.rate(node.rate),
        **common,
    )


def _common(
    node: nodes.Node, *, into_name: bool = False, on_failure: plans.OnFailure | None = "stop"
) -> _Common:
    name = name_of(node)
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


def _optional_count(given: object, label: str) -> plans.Source | None:
    return None if given is None else arguments.count(given, label)


def _optional_duration(given: object, label: str, *, positive: bool = False) -> plans.Source | None:
    return None if given is None else arguments.duration(given, label, positive=positive)
