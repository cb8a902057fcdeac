"""Notes the variables that each node has before it when it is reached, which no event says."""

from typing import NamedTuple
from unittest.mock import patch

from taskloom.actors.walk.walker import Walker
from taskloom.events import plans, values
from tests.simulator.reference import UNSET

_OPTIONS = "source", "items", "times", "key", "tolerate", "match"


class Read(NamedTuple):
    name: str  # empty for a constant
    value: object
    depth: int = -1  # of the layer of variables that held it, from the run's inwards


class Seen:
    def __init__(self, variables):
        self._errors, self._layers = variables.errors(), []
        while variables:
            self._layers.insert(0, dict(variables.own))
            variables = variables.outer
        self.depth = len(self._layers)

    def read(self, name):
        if name.startswith("errors") and name not in self._layers[-1].keys() - {"errors"}:
            _, _, node = name.partition(".")
            return Read(name, self._errors.get(node) if node else self._errors)
        for depth in reversed(range(self.depth)):
            if name in self._layers[depth]:
                return Read(name, values.decode(self._layers[depth][name]), depth)
        return Read(name, UNSET)

    def resolve(self, source):
        return self.read(source.var) if source.var else Read("", values.decode(source.value))


class Probe:
    def __init__(self, history):
        self.seen = {}  # by actor's id and path
        self._history = history

    def attached(self):
        start_node = Walker._start_node

        def note_and_start(walker, node):
            self.seen[walker.id, node.path] = Seen(node.frame.variables)
            start_node(walker, node)

        return patch.object(Walker, "_start_node", note_and_start)

    def reads(self, actor, path):
        """The node's arguments, and its other data, by label."""
        node, seen = actor.node_at(path), self.seen[actor.id, path]
        has_function = isinstance(node, plans.Step) or getattr(node, "function", None)
        names = self._history.parameters[node.name] if has_function else ()
        options = {name: getattr(node, name, None) for name in _OPTIONS}
        options["task"] = getattr(node, "among", None) and plans.Source(var=node.task)
        sources = options | getattr(node, "inputs", {})
        named = {name: seen.read(name) for name in names}
        return named | {label: seen.resolve(source) for label, source in sources.items() if source}
