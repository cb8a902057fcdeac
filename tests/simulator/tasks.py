"""Random tasks, written with the public nodes."""

from inspect import Parameter, Signature

from taskloom import (
    Child,
    Component,
    If,
    Parallel,
    Polling,
    Retry,
    RetryAfter,
    RunTasks,
    Sleep,
    Step,
    SubTask,
    Task,
    Validator,
    Var,
    WaitFor,
)
from tests.simulator.schedules import LINES
from tests.simulator.script import SIGNALS

PERMISSION = "write"
POLLER = "poller"

_MOST_COST = 14  # about how many nodes one run may reach, with its children's
_MOST_DEPTH = 3


def scripted(name, parameters=()):
    """Stands for a function that has these parameters. The script says what a call gives."""

    def function(**arguments):
        pass

    named = [Parameter(each, Parameter.KEYWORD_ONLY, default=None) for each in parameters]
    function.__signature__ = Signature([*named, Parameter("arguments", Parameter.VAR_KEYWORD)])
    function.__name__, function.parameters = name, tuple(parameters)
    return function


def inputs(x, n=1, again=False):
    """Those of every run: `x` is data, `n` a count or duration, `again` lets it run itself."""
    return {"x": x, "n": n, "again": again}


class Author:
    """Writes one task after another. Each may have the earlier ones as children."""

    declares = False  # whether all its tasks and signals have a `takes=`

    def __init__(self, random, limits, shares, zone, *, is_terse):
        """`shares` say how many steps, components and tasks have some of the limits."""
        self._zone, self._is_terse = zone, is_terse
        self._most_cost = _MOST_COST // 4 if is_terse else _MOST_COST
        self._schedule = None
        self._random = random
        self._limits, self._shares = limits, shares
        self._costs = {}
        self._count = 0
        self._timed = random.random() < 0.5
        kinds = [self._if, self._component, self._parallel, self._subtask, self._batch]
        self._nesting = random.sample(kinds, random.randint(2, len(kinds)))
        self._nesting += [self._subtask, self._batch] * random.choice([0, 2])
        # A restart has most to decide where a run has gone on after failures.
        self._policies = [None, None, "stop", "continue", "ignore", "ignore"]
        self._policies += ["continue"] * random.choice([0, 6])
        leaves = [self._sleep, self._wait_for, self._child, self._child, self._child]
        self._leaves = [self._step] * 3 + random.sample(leaves, random.randint(1, len(leaves)))

    def task(self, name):
        self._children = list(self._costs)[: list({**self._costs, name: 0}).index(name)]
        self._cost, self._variables, self._names = 0, ["x"], []
        count = self._pick(1, 1, 2) if self._is_terse else self._random.randint(2, 4)
        nodes = [self._node(1, ()) for _ in range(count)]
        if self._chance(0.1):
            itself = Child(name, delay=3600, inputs=inputs(Var("x")), name=self._name("self"))
            nodes.append(If(Var("again"), then=[itself], name=self._name("if")))
        self._costs[name] = self._cost
        return Task(name, *self._shuffled(nodes), limit=self._some_limits(Task))

    def poller(self):
        self._cost, self._variables, self._names = 0, ["x"], []
        cheap = sorted(self._costs, key=self._costs.get)[:2]
        children = [
            Child(
                self._pick(*cheap),
                inputs=inputs(Var("x")),
                name=self._name("child"),
                into=self._pick("x", None),
                on_failure=self._pick(None, "ignore"),
            )
            for _ in range(self._random.randint(1, 2))
        ]
        if self._chance(0.05):
            children.append(Step(scripted("stray")))  # against the rules, so it is INVALIDATED
        if not self._schedule or self._chance(0.3):
            cron = {"cron": self._pick(*LINES), "tz": self._zone}
            self._schedule = self._pick({"every": self._pick(5, 30, Var("n"))}, cron, cron)
            self._schedule["catch_up"] = self._pick(False, False, True, True, 10, 10, 90)
        before = [self._step(1, ())] if self._chance(0.3) else []
        polling = Polling(*children, **self._schedule)
        return Task(POLLER, *before, polling, limit=self._some_limits(Task))

    def new_step(self):
        self._variables, self._names = ["x"], []
        return self._step(1, (Parallel,))

    # `times` is how often the node will be reached, and `inside` the kinds of node round it.

    def _node(self, times, inside):
        self._cost += times
        if self._cost < self._most_cost and len(inside) < _MOST_DEPTH and self._chance(0.55):
            return self._pick(*self._nesting)(times, inside)
        return self._pick(*self._leaves)(times, inside)

    def _nodes(self, times, inside, least=1):
        count = self._random.randint(least, 2)
        return self._shuffled([self._node(times, inside) for _ in range(count)])

    def _branches(self, count, times, inside, least=1):
        """Now and then a branch reads what another sets, and so finds it unset."""
        before, written, branches = self._variables, [], []
        for _ in range(count):
            self._variables = before + written * self._chance(0.15)
            known = len(self._variables)
            branches.append(self._nodes(times, inside, least))
            written += self._variables[known:]
        self._variables = before + written * (inside[-1] is Parallel or self._chance(0.4))
        return branches

    def _step(self, times, inside, label="step"):
        kind = Validator if label == "step" and self._chance(0.2) else Step
        on = self._pick(Exception, ConnectionError)
        never = self._pick((), (), (), BrokenPipeError, (ValueError, TimeoutError), RetryAfter)
        delays = {"delay": self._pick(0, 1, 4), "max_delay": 6, "jitter": self._pick(0, 0, 0.25, 1)}
        retry = Retry(self._pick(2, 3), on=on, never=never, **delays)
        timeout = self._time_limit(0.4)
        function = self._function(label, inside)
        name = self._pick("given", "given", "given", *function.parameters)
        return kind(
            function,
            inputs={name: Var(self._readable(inside))} if self._chance(0.5) else {},
            retry=retry if self._chance(0.4 if timeout is None else 0.8) else None,
            timeout=timeout,
            on="process" if self._chance(0.15) else "thread",
            requires=[PERMISSION] if self._chance(0.05) else [],
            limit=self._some_limits(Step),
            **self._options(label, inside),
        )

    def _sleep(self, times, inside):
        return Sleep(self._pick(0, 1, 10, Var("n")), **self._options("sleep", inside))

    def _wait_for(self, times, inside):
        options = self._options("signal", inside)
        options["into"] = options["into"] or options["name"]
        return WaitFor(**options | {"name": self._pick(*SIGNALS)}, timeout=self._time_limit(0.5))

    def _child(self, times, inside):
        room = 2 * self._most_cost - self._cost
        affordable = [name for name in self._children if self._costs[name] * times <= room]
        if not affordable:
            return self._step(times, inside)
        task, key = self._pick(*affordable), self._pick(None, None, None, 0, 1)
        self._cost += self._costs[task] * times
        given = inputs(Var(self._variable()), Var("n")) if key is None else inputs(key)
        return Child(
            task,
            inputs=given,
            key=None if key is None else f"key{key}",
            delay=self._pick(0, 5, Var("n")) if self._chance(0.25) else None,
            **self._options("child", inside),
        )

    def _if(self, times, inside):
        condition = self._condition(inside)
        then, otherwise = self._branches(2, times, (*inside, If), least=0)
        return If(condition, then, otherwise, **self._options("if", inside))

    def _component(self, times, inside):
        nodes = self._nodes(times, (*inside, Component))
        options = {"limit": self._some_limits(Component), **self._placement(inside)}
        component = Component(self._name("component"), *nodes, **options)
        return Component(self._name("twice"), *[component] * 2) if self._chance(0.1) else component

    def _parallel(self, times, inside):
        branches = self._branches(self._pick(2, 2, 3), times, (*inside, Parallel))
        return Parallel(*branches, **self._options("parallel", inside))

    def _subtask(self, times, inside):
        nodes = self._nodes(2 * times, (*inside, SubTask))
        count, max_time = self._pick(1, 2, 3, Var("n")), self._time_limit(0.4)
        forms = [
            {"max_loops": count},
            {"times": count},
            {"times": 3},
            {"until": self._function("until", inside)},
            {"until": self._condition(inside), "max_loops": count},
        ]
        forms += [{"delay": 2}] if max_time is not None else []  # time is its only limit
        form = {"delay": self._pick(0, 0, 2, Var("n")), **self._pick(*forms)}
        return SubTask(*nodes, max_time=max_time, **form, **self._options("loop", inside))

    def _batch(self, times, inside):
        source = self._source(times, inside)
        count, outer = self._random.randint(0, 4), list(self._variables)
        items = [self._pick(index, {"x": index}) for index in range(count)]
        template = self._pick(self._step, self._component)(times * count or 1, (*inside, RunTasks))
        self._variables = outer
        self._cost += times * count
        if source:
            items = Var(source.into or source.name)
        batch = RunTasks(
            template,
            items,
            max_running_tasks=self._pick(1, 2, 3, Var("n")),
            stop_on_failure=self._chance(0.3),
            inputs={"x": Var(self._pick(*outer))} if self._chance(0.2) else None,
            rate=(self._pick(1, 2), self._pick(3, Var("n"))) if self._chance(0.3) else None,
            **self._options("batch", inside),
        )
        return Component(self._name("fed"), source, batch) if source else batch

    def _source(self, times, inside):
        """A node whose value is a batch's items. Those from a batch that is mended change."""
        if self._chance(0.25):
            self._cost += 2 * times
            template = Step(scripted("each", ["item"]), name=self._name("each"))
            name = self._name("list")
            return RunTasks(template, [0, 1], name=name, into=name, on_failure="continue")
        return self._step(times, inside, "list") if self._chance(0.3) else None

    def _condition(self, inside):
        failed = [Var(f"errors.{name}") for name in self._names[-1:]]
        function = self._function("holds", inside)
        return self._pick(function, function, Var(self._variable()), *failed)

    def _function(self, label, inside):
        """In a batch it takes `item`, which would otherwise go to its first parameter."""
        names = [self._variable() for _ in range(self._pick(0, 0, 1, 1, 2))]
        names += ["errors"] * self._chance(0.05)
        names += ["item"] * (inside[-1:] == (RunTasks,) and bool(names))
        return scripted(self._name(label), dict.fromkeys(names))

    def _readable(self, inside):
        if self._names and self._chance(0.1):
            return f"errors.{self._pick(*self._names[-3:])}"
        return "item" if RunTasks in inside and self._chance(0.4) else self._variable()

    def _variable(self):
        """More often one that has just been written."""
        return self._pick(*self._variables, *self._variables[-2:] * 2)

    def _options(self, label, inside):
        name, placement = self._name(label), self._placement(inside)
        self._names.append(name)
        if label == "step" and not placement["into"]:
            self._variables.append(name)
        return {"name": name, **placement}

    def _placement(self, inside):
        into = self._name("v") if self._chance(0.4) else None
        if into and Parallel not in inside and self._chance(0.3):
            into = self._pick(*self._variables)
        elif into:
            self._variables.append(into)
        policy = self._pick(*self._policies)
        return {"into": into, "on_failure": policy}

    def _shuffled(self, nodes):
        """Now and then, out of order and with ordinals that put them back."""
        if self._chance(0.1):
            for ordinal, node in enumerate(nodes):
                node.ordinal = ordinal
            self._random.shuffle(nodes)
        return nodes

    def _some_limits(self, kind):
        if not self._limits or not self._chance(self._shares[kind]):
            return None
        return self._random.sample(
            self._limits, min(self._pick(1, 1, 1, 1, 2, 2, 3), len(self._limits))
        )

    def _time_limit(self, chance):
        return self._pick(1, 5, 8, Var("n")) if self._timed and self._chance(chance) else None

    def _name(self, label):
        self._count += 1
        return f"{label}_{self._count}"

    def _pick(self, *choices):
        return self._random.choice(choices)

    def _chance(self, probability):
        return self._random.random() < probability
