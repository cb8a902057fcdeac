"""What a task means, as a plain recursive interpreter with no events, workers or time.

It follows the manual's description of the nodes, and shares no code with the actors. It takes two
things from the real run: the wording of each error, and the outcome of each child, which is a run
that is compared by itself.
"""

from collections import ChainMap
from itertools import count

from taskloom import (
    Child,
    Component,
    If,
    Parallel,
    RetryAfter,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Validator,
    Var,
    WaitFor,
)
from taskloom.events import values
from taskloom.events.types import Status
from tests.simulator.definitions import body_of, in_order, into_of, is_plain, name_of, policy_of
from tests.simulator.script import SIGNALS, Raised
from tests.simulator.violation import require

UNSET = "unset"  # no step returns it


class Failed(Exception):
    def __init__(self, value=None, *, stale=False):
        self.value, self.stale = value, stale


class Scope:
    """A list of nodes. `level` is the place of the run, pass or item that it belongs to.

    Each entry of `errors` is the variable "errors.NAME".
    """

    def __init__(self, variables, level):
        self.variables, self.level = variables, level
        self.value = self.choice = None
        self.ran = self.failed = self.stopped = self.stale = False

    def get(self, name):
        if name == "errors":
            entries = (each.partition("errors.") for each in self.variables if self.variables[each])
            return {node: self.variables[prefix + node] for _, prefix, node in entries if prefix}
        return self.variables.get(name, None if name.startswith("errors.") else UNSET)

    def read(self, source):
        value = self.get(source.name) if isinstance(source, Var) else source
        if value == UNSET:
            raise Failed
        return value

    def read_all(self, sources):
        return {name: self.read(source) for name, source in (sources or {}).items()}


class Reference:
    def __init__(self, script, run):
        self.ends = {}  # by place: whether each node but the groups succeeded
        self._script, self._run = script, run

    def run(self, task):
        inputs = values.decode_all(self._run.opened.inputs)
        return self._walk(in_order(task.nodes), Scope(ChainMap(inputs), (0,)), (0,))

    def _walk(self, nodes, scope, place):
        for position, node in enumerate(nodes):
            if not scope.stopped:
                self._visit(node, scope, (*place, position))
        return scope

    def _visit(self, node, scope, place):
        """Gives the failure, if the node has failed as one."""
        failure = None
        try:
            if isinstance(node, If | Component):
                value = self._group(node, scope, place)
            else:
                value = scope.value = self._value_of(node, scope, place)
                scope.ran = True
        except Failed as failed:
            value = scope.value = failed.value
            scope.ran, failure = True, failed
        if into := into_of(node):
            scope.variables[into] = value
        if not isinstance(node, If | Component | Parallel):
            self.ends[place] = not failure
        entry = f"errors.{name_of(node)}"
        if failure:
            policy = "stop" if failure.stale else policy_of(node)
            scope.variables[entry] = self._real(place).message
            scope.failed |= policy != "ignore"
            scope.stopped, scope.stale = policy == "stop", failure.stale
        elif scope.get(entry):
            scope.variables[entry] = None
        return failure

    def _real(self, place):
        require(place in self._run.nodes, "a run reaches the reference's nodes", self._run, place)
        return self._run.nodes[place]

    def _group(self, node, scope, place):
        """Its nodes behave as if written in its place, unless it has an `on_failure` itself."""
        if isinstance(node, If):
            scope.choice = bool(self._choose(node, scope, place))
            number, nodes = (0, node.then) if scope.choice else (1, node.otherwise)
        else:
            number, nodes = 0, node.nodes
        inner = self._walk(in_order(nodes), Scope(scope.variables, scope.level), (*place, number))
        if inner.failed and node.on_failure:
            raise Failed(stale=inner.stale)
        scope.failed |= inner.failed
        scope.stopped, scope.stale = inner.stopped, inner.stale
        if inner.ran:
            scope.ran, scope.value = True, inner.value
        return None if inner.failed else inner.value

    def _choose(self, node, scope, place):
        if isinstance(node.condition, Var):
            return scope.read(node.condition)
        return self._step(Step(node.condition, name=name_of(node)), scope, place)

    def _value_of(self, node, scope, place):
        match node:
            case Step():
                return self._step(node, scope, place)
            case Sleep():
                return None
            case WaitFor():
                return SIGNALS[node.name]
            case Child():
                return self._child(node, scope, place)
            case Parallel():
                return self._parallel(node, scope, place)
            case SubTask():
                return self._loop(node, scope, place)
            case RunTasks():
                return self._batch(node, scope, place)

    def _step(self, step, scope, place):
        principal = self._run.opened.principal
        if not set(step.requires) <= (principal.permissions if principal else set()):
            raise Failed
        named = {name: scope.get(name) for name in step.fn.parameters}
        arguments = {name: value for name, value in named.items() if value != UNSET}
        arguments |= scope.read_all(step.inputs)
        for failures in range(step.retry.attempts if step.retry else 1):
            result = self._script.call(self._run.id, step.name, place, arguments, failures)
            if isinstance(step, Validator) and not result:
                result = Raised(AssertionError)
            if not isinstance(result, Raised):
                return result
            if not step.retry or issubclass(result.error, step.retry.never):
                break
            if not issubclass(result.error, (step.retry.on, RetryAfter)):
                break
        raise Failed

    def _child(self, node, scope, place):
        inputs, real = scope.read_all(node.inputs), self._real(place)
        if not real.child:
            require(real.is_stale, "a Child node starts a run", real)
            raise Failed(stale=True)
        given = values.decode_all(real.child.opened.inputs)
        require(given == inputs, "a child has its node's inputs", real, given, inputs)
        if node.delay is not None:
            return real.child.id
        ended = real.child.ended
        if ended.status is not Status.SUCCEEDED:
            raise Failed(stale=ended.error.is_stale and bool(self._run.predecessor))
        return values.decode(ended.value)

    def _parallel(self, node, scope, place):
        branches = [Scope(scope.variables.new_child(), scope.level) for _ in node.branches]
        for number, branch in enumerate(branches):
            self._walk(in_order(node.branches[number]), branch, (*place, number))
        for branch in branches:
            scope.variables.update(branch.variables.maps[0])
        if any(branch.failed for branch in branches):
            raise Failed(stale=any(branch.stale for branch in branches))
        return [branch.value for branch in branches]

    def _loop(self, node, scope, place, first=1):
        for number in count(first):
            walked = self._pass(node, scope, (*place, number))
            done = is_plain(node) or number == scope.read(node.times)
            if not walked.failed and (done if node.until is None else walked.choice):
                return walked.value
            ran_out = number - first + 1 == scope.read(node.max_loops)
            if ran_out or walked.stale or (walked.failed and not is_plain(node)):
                break
        raise Failed(stale=walked.stale)

    def _pass(self, node, scope, place):
        return self._walk(body_of(node), Scope(scope.variables, place), place)

    def _batch(self, node, scope, place):
        items, inputs = scope.read(node.items), scope.read_all(node.inputs)
        if not isinstance(items, list):
            raise Failed
        results, failures = [None] * len(items), []
        for index, item in enumerate(items):
            own = (item if isinstance(item, dict) else {}) | {"item": item} | inputs
            try:
                results[index] = self._item(node, scope, own, (*place, index))
            except Failed as failure:
                failures.append(failure)
                if node.stop_on_failure:
                    break
        if failures:
            raise Failed(results, stale=any(failure.stale for failure in failures))
        return results

    def _item(self, node, scope, own, place):
        walked = self._walk(body_of(node), Scope(scope.variables.new_child(own), place), place)
        if walked.failed:
            raise Failed(stale=walked.stale)
        return walked.value
