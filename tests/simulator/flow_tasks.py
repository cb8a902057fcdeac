"""Random tasks with clean-up, races, graphs, timeouts, partial success and choices too."""

from typing import Any, TypedDict

from taskloom import (
    Child,
    Component,
    Failed,
    Graph,
    If,
    Parallel,
    RunTasks,
    Step,
    SubTask,
    Validator,
    Var,
    WaitFor,
)
from tests.simulator.tasks import Author

_ALWAYS = "always"  # among the kinds round a node


class Inputs(TypedDict):
    x: Any
    n: int
    again: bool


class FlowAuthor(Author):
    """Each seed leaves out some of these, so that the others meet more often."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._undo_share = self._pick(0, 0.4, 0.8, 0.8)
        self._always_share = self._pick(0, 0, 0.3, 0.6)
        self._timeout_share = self._pick(0, 0, 0.2, 0.5)
        self._nesting += [self._race] * self._pick(0, 0, 2, 4)
        self._nesting += [self._race_for_signals] * self._pick(0, 0, 3)
        self._nesting += [self._graph] * self._pick(0, 0, 2)
        self._nesting += [self._component] * bool(self._always_share)
        self._graphs = 0  # round the node in hand
        self._has_options = self._chance(0.5)
        self.declares = self._chance(0.25)
        self._leaves += [self._asked, self._chosen, self._wait_for] * self._has_options

    def task(self, name):
        task = super().task(name)
        task.always, task.timeout = self._always(1, ()), self._timeout(20)
        task.takes = Inputs if self.declares else None
        return task

    def poller(self):
        task = super().poller()
        for child in task.nodes[-1].children:
            child.undo = self._undo(child, ())
        task.always = [self._step(1, (_ALWAYS,))] if self._chance(self._always_share) else []
        return task

    def _step(self, times, inside, label="step"):
        step = super()._step(times, inside, label)
        step.undo = self._undo(step, inside)
        return step

    def _undo(self, node, inside):
        if _ALWAYS in inside or not self._chance(self._undo_share):
            return None
        variables, names = self._variables, list(self._names)
        self._variables = [*variables, node.into or node.name or "x"]
        undo = super()._step(1, (*inside, Parallel), "undo")
        self._variables, self._names = variables, names
        undo.into = undo.on_failure = None
        return undo if type(undo) is Step and self._chance(0.7) else undo.fn

    def _always(self, times, inside):
        if not self._chance(self._always_share):
            return []
        variables, names = self._variables, list(self._names)
        self._variables = [*variables, "outcome"]
        nodes = self._nodes(times, (*inside, _ALWAYS, Component))
        self._variables, self._names = variables, names
        return nodes

    def _timeout(self, longest=8):
        return self._pick(1, 5, longest, Var("n")) if self._chance(self._timeout_share) else None

    def _child(self, times, inside):
        child = super()._child(times, inside)
        if isinstance(child, Child):
            child.undo = self._undo(child, inside) if child.key is None else None
            child.timeout = self._timeout() if child.delay is None else None
        return child

    def _chosen(self, times, inside):
        kind = self._step(times, inside, "kind")
        child = self._child(times, inside)
        if isinstance(child, Child):
            cheaper = [
                each for each in self._children if self._costs[each] <= self._costs[child.task]
            ]
            child.task, child.among = Var(kind.into or kind.name), cheaper
        return Component(self._name("chosen"), kind, child)

    def _asked(self, times, inside):
        step = self._step(times, inside)
        step.on_failure = "ignore"
        classes = self._pick((), (ConnectionError,), (BrokenPipeError, ValueError), (OSError,))
        then, otherwise = ([self._step(times, inside)] for _ in range(2))
        question = If(Failed(step.name, *classes), then, otherwise, **self._options("if", inside))
        return Component(self._name("asked"), step, question)

    def _wait_for(self, times, inside):
        node = super()._wait_for(times, inside)
        node.takes = int if self.declares else None
        if self._has_options:
            node.match = self._pick(None, 1, Var("n"), *[Var("item")] * 3 * (RunTasks in inside))
        return node

    def _component(self, times, inside):
        component = super()._component(times, inside)
        component.always, component.timeout = self._always(times, inside), self._timeout()
        return component

    def _parallel(self, times, inside):
        parallel = super()._parallel(times, inside)
        parallel.timeout = self._timeout()
        return parallel

    def _race(self, times, inside):
        race = self._parallel(times, inside)
        race.first = self._pick(1, 1, 1, 2, None)
        race.stop_on_failure = race.first is None or self._chance(0.15)
        for branch in race.branches:
            if self._chance(0.3):
                branch.insert(0, self._wait_for(times, (*inside, Parallel)))
                branch[0].ordinal = None if branch[1].ordinal is None else -1
        if race.first == 1 and self._chance(0.3):
            self._variables.append(shared := self._name("v"))
            for branch in race.branches:
                branch[-1].into = shared
        return race

    def _race_for_signals(self, times, inside):
        """One branch takes signals deep inside, and goes on. Which wins may differ in a restart."""
        within, variables = (*inside, Parallel), list(self._variables)
        self._cost += 5 * times
        kinds = self._pick([self._step, self._sleep], [self._toss], [self._toss])
        taker = [self._taker(times, within), self._pick(*kinds)(times, within)]
        self._variables = list(variables)
        rival = [self._pick(*kinds)(times, within) for _ in range(2)]
        self._variables = variables
        options = {"timeout": self._timeout(), **self._options("parallel", inside)}
        return Parallel(taker, rival, first=1, **options)

    def _toss(self, times, inside):
        """It fails so often that both sides of a race do."""
        function = self._function("toss", inside)
        return Validator(function, name=function.__name__)

    def _taker(self, times, inside):
        kind = self._pick(SubTask, RunTasks, *[Component] * (_ALWAYS not in inside))
        within = (*inside, _ALWAYS, kind) if kind is Component else (*inside, kind)
        variables, names = list(self._variables), list(self._names)
        node = self._pick(*[self._wait_for] * 4, self._taker)(times, within)
        self._variables, self._names = variables, names
        if kind is Component:
            return Component(self._name("component"), self._step(times, inside), always=[node])
        if kind is SubTask:
            return SubTask(node, times=2, name=self._name("loop"))
        return RunTasks(node, [1, 2], name=self._name("batch"))

    def _graph(self, times, inside):
        """A node reads only those that were made before it, so there is no cycle."""
        nodes, self._graphs = [], self._graphs + 1
        for _ in range(self._random.randint(2, 5)):
            node = self._node(times, (*inside, Parallel))
            node = Component(self._name("waits"), node) if isinstance(node, WaitFor) else node
            node.after = [each.name for each in nodes if self._chance(0.25)]
            nodes.append(node)
        self._graphs -= 1
        self._random.shuffle(nodes)
        options = {"max_running_tasks": self._pick(None, None, 1, 2, Var("n"))}
        return Graph(*nodes, timeout=self._timeout(), **options, **self._options("graph", inside))

    def _batch(self, times, inside):
        node = super()._batch(times, inside)
        batch = node if isinstance(node, RunTasks) else node.nodes[-1]
        batch.timeout = self._timeout()
        if self._has_options and not batch.stop_on_failure:
            batch.tolerate = self._pick(None, 0, 1, 0.5, Var("n"))
        if self._has_options and self._chance(0.5):
            batch.failures_into = self._name("bad")
            self._variables.append(batch.failures_into)
        return node
