"""The reference, with a memory of the runs before: the rules of docs/restart.md.

A first run is a restart that remembers nothing. What a restart does not reach, it goes on
remembering.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from taskloom import Component, Graph, If, Parallel
from taskloom.events import plans
from tests.simulator.definitions import (
    into_of,
    is_plain,
    name_of,
    policy_of,
    reads_inside,
    reads_of,
    sources_of,
)
from tests.simulator.places import is_within, precedes
from tests.simulator.reference import Failed, Reference, Scope


@dataclass
class Result:
    """What the last try of a node, an If's function or an item came to."""

    read: dict
    value: object = None
    writes: dict = field(default_factory=dict)
    failed: bool = False
    stands: bool = False


@dataclass
class Checkpoint:
    """Where a loop goes on. It is remembered under the loop's pass 0."""

    number: int
    read: dict
    writes: dict


class RestartReference(Reference):
    def __init__(self, script, run, memory):
        super().__init__(script, run)
        self.memory = memory  # by place
        self.kept = set()  # the places of the results, failures and choices that it took over
        self.tally = Counter()
        self._writes = defaultdict(list)  # by level and variable: the places that set it
        self._failures = defaultdict(dict)  # by level and place: whether it was ignored
        self._shown = []  # for each read: its level, the place that set it, whether it is a value
        self._choices = []  # the level and place of each

    def run(self, task):
        scope = super().run(task)
        for shown in self._shown:
            self._let_stand(*shown)
        for level, place in self._choices:
            if any(precedes(self._run.body, each, place) for each in self._unsettled(level)):
                del self.memory[place]
        for node in self._run.nodes.values():
            if isinstance(node.planned, plans.Always):
                self._forget(node.place)
        for place in self._run.undone:
            self._forget(place)
        return scope

    def _always(self, nodes, scope, real):
        """It runs again anyway, so no failure stands for its sake."""
        shown = list(self._shown)
        super()._always(nodes, scope, real)
        self._shown = shown

    def _forget(self, outer):
        for place in [each for each in self.memory if is_within(each, outer)]:
            del self.memory[place]

    def _visit(self, node, scope, place):
        entry = f"errors.{name_of(node)}"
        had_entry, failure = scope.get(entry), super()._visit(node, scope, place)
        if failure:
            self._failures[scope.level][place] = policy_of(node) == "ignore" and not failure.stale
        if failure or (had_entry and not scope.get(entry)):
            self._writes[scope.level, entry].append(place)
        if into := into_of(node):
            self._writes[scope.level, into].append(place)
        return failure

    def _value_of(self, node, scope, place):
        if isinstance(node, If | Component | Parallel | Graph):
            return super()._value_of(node, scope, place)
        read, earlier = self._read(node, scope, place), self.memory.get(place)
        own = Scope(scope.variables.new_child(), scope.level)
        try:
            if earlier and (earlier.stands or not earlier.failed):
                return self._keep(earlier, read, own, place)
            return self._try(super()._value_of, node, own, place, read)
        finally:
            scope.variables.update(own.variables.maps[0])
            for name in own.variables.maps[0]:
                self._writes[scope.level, name].append(place)

    def _choose(self, node, scope, place):
        read, earlier = self._read(node, scope, place), self.memory.get(place)
        own, is_call = Scope(scope.variables.new_child(), scope.level), callable(node.condition)
        holds = earlier and is_call and not earlier.failed and earlier.read == read
        if holds or (earlier and earlier.stands):
            choice = self._keep(earlier, read, own, place)
        else:
            choice = self._try(super()._choose, node, own, place, read)
        self._choices.append((scope.level, place))
        return choice

    def _loop(self, node, scope, place):
        start = (*place, 0)
        read, checkpoint = self._values(reads_of(node), node, scope), self.memory.get(start)
        if is_plain(node) and checkpoint:
            self.tally["loops begun again"] += 1
            self._forget(place)
        elif checkpoint and checkpoint.number > 1:
            self._require_fresh(checkpoint.read, read)
            self.tally["loops gone on with"] += 1
            scope.variables.update(checkpoint.writes)
            return super()._loop(node, scope, place, checkpoint.number)
        self.memory[start] = Checkpoint(1, read, {})
        return super()._loop(node, scope, place)

    def _pass(self, node, scope, place):
        walked = super()._pass(node, scope, place)
        if not walked.failed:
            checkpoint = self.memory[*place[:-1], 0]
            checkpoint.number, checkpoint.writes = place[-1] + 1, dict(scope.variables.maps[0])
        return walked

    def _batch(self, node, scope, place):
        items = scope.read(node.items)
        scope.read_all(node.inputs)
        for (*batch, index), earlier in self.memory.items() if isinstance(items, list) else ():
            if tuple(batch) == place and not earlier.failed:
                item = items[index] if index < len(items) else earlier.read["item"]  # it has left
                self._require_fresh(earlier.read, self._item_reads(node, scope, item))
        return super()._batch(node, scope, place)

    def _item_reads(self, node, scope, item):
        names = reads_inside(node) | {each.name for each in (node.inputs or {}).values()}
        return self._values(names, node, scope) | {"item": item}

    def _item(self, node, scope, own, place):
        read, earlier = self._item_reads(node, scope, own["item"]), self.memory.get(place)
        if earlier and not earlier.failed:
            self.tally["kept items"] += 1
            return earlier.value
        result = self.memory[place] = Result(read, failed=True)
        result.value, result.failed = super()._item(node, scope, own, place), False
        return result.value

    def _keep(self, earlier, read, scope, place):
        if not earlier.stands:
            self._require_fresh(earlier.read, read)
        self.kept.add(place)
        self.tally["standing" if earlier.stands else "kept"] += 1
        scope.variables.update(earlier.writes)
        if earlier.stands:
            raise Failed(earlier.value)
        return earlier.value

    def _require_fresh(self, then, now):
        """A loop that has gained a node may read more now, but it did not then."""
        if any(now.get(name) != value for name, value in then.items()):
            self.tally["stale"] += 1
            raise Failed(stale=True)

    def _try(self, do, node, scope, place, read):
        result = Result(read, writes=scope.variables.maps[0])
        try:
            result.value = do(node, scope, place)
        except Failed as failure:
            result.value, result.failed = failure.value, True
            raise
        finally:
            self.memory[place] = result
        return result.value

    def _read(self, node, scope, place):
        names, level = reads_of(node), scope.level
        entries = [f"errors.{name}" for name in scope.get("errors")] if "errors" in names else []
        for name in [*names, *entries]:
            writers = [
                each for each in self._writes[level, name] if precedes(self._run.body, each, place)
            ]
            if writers and (scope.get(name) or not name.startswith("errors.")):
                self._shown.append((level, writers[-1], not name.startswith("errors.")))
        return self._values(names, node, scope)

    def _values(self, names, node, scope):
        return {name: scope.get(name) for name in names} | {"written": repr(sources_of(node))}

    def _let_stand(self, level, writer, is_value):
        failures = self._failures[level]
        for ignored in [place for place in failures if failures[place]]:
            is_round = _has_failed(writer, failures) and is_within(writer, ignored)
            if is_round or (is_value and is_within(ignored, writer)):
                for place in self._unsettled(level):
                    self.memory[place].stands = is_within(place, ignored)

    def _unsettled(self, level):
        """The failures of this run that the next would try again."""
        results = {place: self.memory.get(place) for place in self._failures[level]}
        return [
            place for place, each in results.items() if each and each.failed and not each.stands
        ]


def _has_failed(place, failures):
    """A group with no `on_failure` is not among them, and fails with any node that counts."""
    inside = {each: ignored for each, ignored in failures.items() if is_within(each, place)}
    excused = [each for each, ignored in inside.items() if ignored]
    counted = (each for each in inside if not any(is_within(each, outer) for outer in excused))
    return place in failures or any(counted)
