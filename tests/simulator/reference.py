"""What a task means, as a plain recursive interpreter with no events, workers or time.

It follows the manual's description of the nodes, and shares no code with the actors. It takes from
the real run the wording and class of each error, and the outcome of each child, which is a run that
is compared by itself. It also takes what other judges hold to the manual: which undos failed, who
won a race, and how far a list had come when it was aborted.
"""

import builtins
from collections import ChainMap
from itertools import count

import taskloom
from taskloom import (
    Child,
    Component,
    Graph,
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
from taskloom.events import plans, values
from taskloom.events.types import Status, as_key
from tests.simulator.definitions import (
    body_of,
    in_order,
    into_of,
    is_plain,
    name_of,
    needs_of,
    policy_of,
    written_by,
)
from tests.simulator.lists import NodeList, verdict
from tests.simulator.script import Raised, signal_value
from tests.simulator.violation import require

UNSET = "unset"  # no step returns it

_CLASSES = vars(builtins) | vars(taskloom)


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
        self.ran = self.failed = self.stopped = self.stale = self.cut = False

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
        self._classes = {}  # of each error, by its node's name

    def run(self, task):
        inputs = values.decode_all(self._run.opened.inputs)
        scope = Scope(ChainMap(inputs), (0,))
        if (first := self._run.nodes.get((0, -1))) and first.ended.error:
            scope.failed = scope.stopped = True
        self._note_undos(first, scope)
        self._walk(in_order(task.nodes), scope, (0,), task.always)
        scope.failed |= scope.cut
        return scope

    def _walk(self, nodes, scope, place, always=()):
        real = self._real_list(place)
        scope.cut = bool(real.halt)
        for position, node in enumerate(nodes):
            if not scope.stopped and (not scope.cut or (*place, position) in self._run.nodes):
                self._visit(node, scope, (*place, position))
        self._note_undos(real.cleanup(plans.Undo), scope)
        if always:
            self._always(always, scope, real.cleanup(plans.Always))
        return scope

    def _real_list(self, place):
        outer = next(
            (place[:n] for n in range(len(place), 0, -1) if place[:n] in self._run.actors), ()
        )
        actor = self._run.actors[outer] if outer else self._run
        nodes = NodeList(actor, ".".join(map(str, place[len(outer) :])))
        require(nodes.group or "." not in nodes.path, "a run reaches the reference's nodes", nodes)
        return nodes

    def _note_undos(self, cleanup, scope):
        for path, undo in cleanup.actor.undos.items() if cleanup else ():
            if path.startswith(f"{cleanup.path}.") and (
                message := cleanup.actor.reached[path].message
            ):
                scope.variables[f"errors.{undo.name}"] = message

    def _always(self, nodes, scope, real):
        require(real, "`always` runs", self._run)
        own = Scope(scope.variables.new_child({"outcome": real.outcome}), scope.level)
        if self._walk(in_order(nodes), own, (*real.place, 0)).failed:
            scope.failed = scope.stopped = True

    def _visit(self, node, scope, place):
        """Gives the failure, if the node has failed as one."""
        failure, real = None, self._real(place)
        is_aborted = real.ended.status is Status.ABORTED
        require(scope.cut or not is_aborted, "only an abort aborts a node", real)
        if getattr(node, "failures_into", None):
            scope.variables[node.failures_into] = []
        try:
            if is_aborted and not (real.has_branches or place in self._run.actors):
                raise Failed
            if isinstance(node, If | Component):
                value = self._group(node, scope, place)
            else:
                value = scope.value = self._value_of(node, scope, place)
                scope.ran = True
        except Failed as failed:
            value = scope.value = failed.value
            scope.ran, failure = True, failed
        if not isinstance(node, If | Component | Parallel | Graph):
            self.ends[place] = not (failure or is_aborted)
        if is_aborted:
            return None
        if into := into_of(node):
            scope.variables[into] = value
        entry = f"errors.{name_of(node)}"
        if failure:
            policy = "stop" if failure.stale else policy_of(node)
            scope.variables[entry] = real.message
            self._classes[name_of(node)] = _CLASSES.get(real.ended.error.type, Exception)
            scope.failed |= policy != "ignore"
            scope.stopped, scope.stale = policy == "stop", failure.stale
        elif scope.get(entry) and not _is_anothers(scope.get(entry), node):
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
        inner = Scope(scope.variables, scope.level)
        self._walk(in_order(nodes), inner, (*place, number), getattr(node, "always", ()))
        if self._real(place).is_cut:
            raise Failed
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
        if isinstance(node.condition, taskloom.Failed):
            name, classes = node.condition.node, node.condition.classes or Exception
            return scope.get(f"errors.{name}") and issubclass(self._classes[name], classes)
        return self._step(Step(node.condition, name=name_of(node)), scope, place)

    def _value_of(self, node, scope, place):
        match node:
            case Step():
                return self._step(node, scope, place)
            case Sleep():
                return None
            case WaitFor():
                return self._signal(node, scope)
            case Graph():
                return self._graph(node, scope, place)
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

    def _signal(self, node, scope):
        if node.match is None:
            return signal_value(node.name, "")
        if (match := scope.read(node.match)) is None:
            raise Failed
        return signal_value(node.name, as_key(values.encode(match)))

    def _child(self, node, scope, place):
        task = scope.read(node.task)
        if task not in (node.among or [task]):
            raise Failed
        inputs, real = scope.read_all(node.inputs), self._real(place)
        if not real.child:
            require(real.is_stale, "a Child node starts a run", real)
            raise Failed(stale=True)
        require(real.child.opened.task == task, "a child is of the task that was chosen", real)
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
        winners = [each.place[-1] for each in verdict(self._real(place))[0]]
        if len(winners) != node.first:
            self._merge(branches, scope, place, is_lost=bool(node.first))
            return [branch.value for branch in branches]
        require(not any(branches[each].failed for each in winners), "a winner has succeeded", place)
        for number in set(range(len(branches))) - set(winners):
            scope.variables.update(branches[number].variables.maps[0])
            scope.variables.update(dict.fromkeys(written_by(node.branches[number])))
        self._merge([branches[number] for number in sorted(winners)], scope, place)
        return [each.value if n in winners else None for n, each in enumerate(branches)]

    def _merge(self, branches, scope, place, is_lost=False):
        for branch in branches:
            scope.variables.update(branch.variables.maps[0])
        if self._real(place).is_cut:
            raise Failed
        if is_lost or any(branch.failed for branch in branches):
            raise Failed(stale=any(branch.stale for branch in branches))

    def _graph(self, node, scope, place):
        branches = {}

        def walk(number):
            if number not in branches:
                needed = [walk(each) for each in needs_of(node.nodes[number], node)]
                seen = ChainMap(*(each.variables.maps[0] for each in reversed(needed)))
                branch = Scope(scope.variables.new_child(dict(seen)).new_child(), scope.level)
                branch.stopped = any(each.stopped for each in needed)
                branches[number] = self._walk([node.nodes[number]], branch, (*place, number))
            return branches[number]

        self._merge([walk(number) for number in range(len(node.nodes))], scope, place)
        return {each.name: branches[number].value for number, each in enumerate(node.nodes)}

    def _loop(self, node, scope, place, first=1):
        real = self._run.actors.get(place)
        for number in count(first):
            if real and real.halted and number not in real.part_ends:
                raise Failed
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
        real, tolerated = self._run.actors[place], scope.read(node.tolerate) or 0
        results, failures, listed = [None] * len(items), [], []
        for index, item in enumerate(items[: real.started_parts] if real.halted else items):
            own = (item if isinstance(item, dict) else {}) | {"item": item} | inputs
            try:
                results[index] = self._item(node, scope, own, (*place, index))
            except Failed as failure:
                if (end := real.part_ends[index]).status is not Status.ABORTED:
                    failures.append(failure)
                    listed.append({"index": index, "item": item, "error": str(end.error)})
        if node.failures_into:
            scope.variables[node.failures_into] = listed
        if real.ended.status is Status.ABORTED:
            raise Failed(results)
        stale = any(failure.stale for failure in failures)
        if stale or len(failures) > (tolerated if tolerated >= 1 else tolerated * len(items)):
            raise Failed(results, stale=stale)
        return results

    def _item(self, node, scope, own, place):
        walked = self._walk(body_of(node), Scope(scope.variables.new_child(own), place), place)
        if walked.failed or walked.cut:
            raise Failed(stale=walked.stale)
        return walked.value


def _is_anothers(message, node):
    """An If with no name is called after its variable, but leaves that step's failure alone."""
    return node.name is None and isinstance(node.condition, Var) and "is not set" not in message
