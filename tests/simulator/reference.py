"""What a task means, as a plain recursive interpreter with no events, workers or time.

It follows the manual's description of the nodes, and shares no code with the actors.
"""

from collections import Counter
from itertools import count
from typing import NamedTuple

from taskloom import (
    Child,
    Component,
    If,
    Parallel,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Validator,
    Var,
    WaitFor,
)
from tests.simulator.script import SIGNALS, Raised


class Failed(Exception):
    def __init__(self, value=None):
        self.value = value


class Expected(NamedTuple):
    succeeded: bool
    value: object
    variables: dict  # each entry of `errors` is under "errors.NAME"
    ends: Counter  # (name, passes and items, whether it succeeded) of each node but the groups


class Scope:
    """A run, pass, item or branch."""

    def __init__(self, variables, parts):
        self.variables, self.parts = variables, parts
        self.value = None
        self.ran = self.failed = self.stopped = False

    def read(self, source):
        if not isinstance(source, Var):
            return source
        if source.name not in self.variables and not source.name.startswith("errors."):
            raise Failed
        return self.variables.get(source.name)

    def read_all(self, sources):
        return {name: self.read(source) for name, source in (sources or {}).items()}


class Reference:
    def __init__(self, tasks, script, task, permissions):
        self._tasks, self._script, self._task, self._permissions = tasks, script, task, permissions
        self._ends = Counter()

    def run(self, inputs):
        scope = self._walk(self._tasks[self._task].nodes, dict(inputs), ())
        return Expected(not scope.failed, scope.value, scope.variables, self._ends)

    def _walk(self, nodes, variables, parts):
        scope = Scope(variables, parts)
        for node in sorted(nodes, key=lambda node: node.ordinal or 0):
            if not scope.stopped:
                self._visit(node, scope)
        return scope

    def _visit(self, node, scope):
        into = node.into or (node.name if isinstance(node, Step) else None)
        failed = False
        try:
            if isinstance(node, If | Component):
                value = self._group(node, scope)
            else:
                value = scope.value = self._value_of(node, scope)
                scope.ran = True
        except Failed as failure:
            value = scope.value = failure.value
            scope.ran = failed = True
        if into:
            scope.variables[into] = value
        scope.variables.pop(f"errors.{node.name}", None)
        if not isinstance(node, If | Component | Parallel):
            self._ends[node.name, scope.parts, not failed] += 1
        if failed:
            retries = isinstance(node, SubTask) and node.times is None and node.until is None
            policy = node.on_failure or ("continue" if retries else "stop")
            scope.variables[f"errors.{node.name}"] = True
            scope.failed |= policy != "ignore"
            scope.stopped = policy == "stop"

    def _group(self, node, scope):
        """Its nodes behave as if written in its place, unless it has an `on_failure` itself."""
        if isinstance(node, If):
            nodes = node.then if self._holds(node.condition, node.name, scope) else node.otherwise
        else:
            nodes = node.nodes
        inner = self._walk(nodes, scope.variables, scope.parts)
        if inner.failed and node.on_failure:
            raise Failed
        scope.failed |= inner.failed
        scope.stopped = inner.stopped
        if inner.ran:
            scope.ran, scope.value = True, inner.value
        return None if inner.failed else inner.value

    def _value_of(self, node, scope):
        match node:
            case Step():
                return self._step(node, scope)
            case Sleep():
                return None
            case WaitFor():
                return SIGNALS[node.name]
            case Child():
                return self._child(node, scope)
            case Parallel():
                return self._parallel(node, scope)
            case SubTask():
                return self._loop(node, scope)
            case RunTasks():
                return self._batch(node, scope)

    def _holds(self, condition, name, scope):
        if isinstance(condition, Var):
            return scope.read(condition)
        return self._step(Step(condition, name=name), scope)

    def _step(self, step, scope):
        if not set(step.requires) <= self._permissions:
            raise Failed
        arguments = scope.read_all(step.inputs)
        for failures in range(step.retry.attempts if step.retry else 1):
            result = self._script.call(self._task, step.name, scope.parts, arguments, failures)
            if isinstance(step, Validator) and not result:
                result = Raised(AssertionError)
            if not isinstance(result, Raised):
                return result
            if step.retry and not issubclass(result.error, step.retry.on):
                break
        raise Failed

    def _child(self, node, scope):
        inputs = scope.read_all(node.inputs)
        if node.delay is not None:
            return "id"
        child = Reference(self._tasks, self._script, node.task, self._permissions).run(inputs)
        if not child.succeeded:
            raise Failed
        return child.value

    def _parallel(self, node, scope):
        before = dict(scope.variables)
        branches = [self._walk(nodes, dict(before), scope.parts) for nodes in node.branches]
        for branch in branches:
            for name in before.keys() - branch.variables.keys():
                scope.variables.pop(name, None)
            for name, value in branch.variables.items():
                if name not in before or before[name] != value:
                    scope.variables[name] = value
        if any(branch.failed for branch in branches):
            raise Failed
        return [branch.value for branch in branches]

    def _loop(self, node, scope):
        retries = node.times is None and node.until is None
        for number in count(1):
            walked = self._walk(node.nodes, scope.variables, (*scope.parts, number))
            done = retries or number == scope.read(node.times)
            if node.until is not None and not walked.stopped:
                done = self._until(node.until, walked)
            if done and not walked.failed:
                return walked.value
            if (walked.failed and not retries) or number == scope.read(node.max_loops):
                break
        raise Failed

    def _until(self, condition, scope):
        name = condition.name if isinstance(condition, Var) else condition.__name__
        scope.variables[f"errors.{name}"] = True
        holds = self._holds(condition, name, scope)
        del scope.variables[f"errors.{name}"]
        return holds

    def _batch(self, node, scope):
        items, inputs = scope.read(node.items), scope.read_all(node.inputs)
        if not isinstance(items, list):
            raise Failed
        results, failed = [None] * len(items), False
        for index, item in enumerate(items):
            keys = item if isinstance(item, dict) else {}
            variables = scope.variables | keys | {"item": item} | inputs
            walked = self._walk([node.template], variables, (*scope.parts, index))
            results[index] = None if walked.failed else walked.value
            failed |= walked.failed
            if failed and node.stop_on_failure:
                break
        if failed:
            raise Failed(results)
        return results
