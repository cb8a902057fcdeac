"""The tasks as they are now, and how they change while their runs are open or await a restart."""

from copy import copy, deepcopy
from unittest.mock import patch

from taskloom import Component, If, Limit, Parallel, Step, SubTask, Task, Var
from taskloom.definition import validation
from taskloom.definition.validation import compile_family, runnable_plan
from tests.simulator.definitions import in_order
from tests.simulator.flow_tasks import FlowAuthor
from tests.simulator.schedules import CLOCK_CHANGES
from tests.simulator.tasks import POLLER, Author

_LIMITS = 0, 0, 0, 1, 2, 2, 3, 4  # how many a seed has
_SHARES = {Step: [0.3, 0.6, 0.9], Component: [0, 0.3, 0.7], Task: [0, 0, 0.3, 0.7]}


class SharedLimit(Limit):
    """One object for all the tasks and their copies, so that one change reaches them all."""

    def __deepcopy__(self, memo):
        return self

    def draw_bounds(self, random):
        at_once = random.choice([1, 1, 2, 2, 3, None])
        has_rate = at_once is None or random.random() < 0.25
        rate = random.choice([1, 2, 3]), random.choice([1, 3, 10])
        vars(self).update(at_once=at_once, rate=rate if has_rate else None)


class Deployment:
    def __init__(self, random):
        # Only many steps on a few tight limits overtake one another often enough to be given way.
        self.is_crowded = random.random() < 0.15
        if self.is_crowded:
            self.limits = [SharedLimit(name, at_once=1) for name in "ab"]
            shares = {Step: 1, Component: 0, Task: 0}
        else:
            self.limits = [_limit(name, random) for name in "abcd"[: random.choice(_LIMITS)]]
            shares = {kind: random.choice(choices) for kind, choices in _SHARES.items()}
        # Only short rounds are many enough for ticks, requests and takeovers to meet.
        self.is_for_polling = not self.is_crowded and random.random() < 0.25
        zone, self.clock_change = random.choice(CLOCK_CHANGES)
        author = random.choice([Author, FlowAuthor, FlowAuthor])
        self._random = random
        self._author = author(random, self.limits, shares, zone, is_terse=self.is_for_polling)
        self.declares = self._author.declares
        names = [f"task{number}" for number in range(random.randint(1, 3))]
        self.tasks = {name: self._author.task(name) for name in names}
        if self.is_for_polling or random.random() < 0.15:
            self.tasks[POLLER] = self._author.poller()
        self.versions = {}  # each ordinary task that there has been, by its plan's digest
        self._compile()

    def rewrite(self, name):
        self.tasks[name] = self._author.poller() if name == POLLER else self._author.task(name)
        self._compile()

    def edit(self):
        """A small change to an ordinary task, whose nodes keep their names."""
        name = self._random.choice([name for name in self.tasks if name != POLLER])
        self.tasks[name] = _edited(self.tasks[name], self._author, self._random)
        self._compile()

    def change_limit(self):
        self._random.choice(self.limits).draw_bounds(self._random)
        self._compile()

    def _compile(self):
        """Waits that can never end are let through, for the engine to find."""
        with patch.object(validation, "endless_waits", lambda *_: ()):
            family = compile_family(self.tasks.values(), known={})
        self.plans = [runnable_plan(compiled) for compiled in family.values()]
        for plan in self.plans:
            if plan.task != POLLER:
                self.versions[plan.digest()] = self.tasks[plan.task]


def _limit(name, random):
    limit = SharedLimit(name, per=random.choice([None, None, None, Var("x"), Var("n")]))
    limit.draw_bounds(random)
    return limit


def _edited(task, author, random):
    """Adds, removes, moves or rewrites a step. Only a new one goes into a loop."""
    nodes = _editable(deepcopy(task.nodes))
    own, in_loops = [nodes], []
    for each in own:
        for node in each:
            (in_loops if isinstance(node, SubTask) else own).extend(_lists(node))
    chosen = random.choice(own)
    steps = [node for node in chosen if isinstance(node, Step)]
    change = random.choice(["add", "remove", "move", "rewrite"]) if steps else "add"
    if change == "add":
        chosen = random.choice([chosen, chosen, *in_loops[:1]])
        chosen.insert(random.randint(0, len(chosen)), author.new_step())
    elif change == "rewrite":
        random.choice(steps).inputs = {"given": random.choice([Var("x"), Var("n"), 5])}
    elif len(chosen) > 1:
        step = random.choice(steps)
        chosen[:] = [node for node in chosen if node is not step]
        if change == "move":
            chosen.insert(random.randint(0, len(chosen)), step)
    edited = copy(task)
    edited.nodes = nodes
    return edited


def _lists(node):
    """Puts lists that can be changed in place of those that the node holds."""
    match node:
        case If():
            node.then, node.otherwise = _editable(node.then), _editable(node.otherwise)
            return [node.then, node.otherwise]
        case Parallel():
            node.branches = [_editable(branch) for branch in node.branches]
            return node.branches
        case Component() | SubTask() if not node.name.startswith(("twice", "asked")):
            node.nodes = _editable(node.nodes)
            return [node.nodes]
    return []


def _editable(nodes):
    nodes = in_order(nodes)
    for node in nodes:
        node.ordinal = None
    return nodes
