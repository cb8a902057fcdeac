"""The tasks that a runtime knows, and the newest code under each (task, name)."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Protocol, TypeAlias

from msgspec.structs import replace

from taskloom.definition.arguments import ExceptionClasses
from taskloom.definition.compiler import Compiled, required_parameters
from taskloom.definition.nodes.base import Task
from taskloom.definition.nodes.wait import WaitFor
from taskloom.definition.signatures import parameter_names
from taskloom.definition.unfilled import unfilled
from taskloom.definition.validation import compile_family, runnable_plan
from taskloom.events import plans
from taskloom.events.errors import BadValue, DefinitionError, TaskloomError, listing
from taskloom.events.values.declared.schema import Schema
from taskloom.workers.functions import Function, ambiguous_input
from taskloom.workers.retrying import RetryOn
from taskloom.workers.same_code import same_code

Check: TypeAlias = Callable[[plans.Step, Function, RetryOn], None]
Store: TypeAlias = Callable[[list[plans.Plan]], object]  # puts plans in the log
_Classes: TypeAlias = dict[tuple[str, tuple[str, ...]], ExceptionClasses]  # by step and their names

_NO_RETRY = RetryOn()


class History(Protocol):
    """What the registry has to know of the log."""

    def stored_plans(self) -> Iterable[plans.Plan]: ...

    def has_open_runs(self, task: str) -> bool: ...


class Registry:
    """Any thread may call it. A name that a newer definition drops stays, for the open runs."""

    def __init__(
        self,
        overrides: Mapping[str, object],
        history: History | None = None,
        resources: Collection[str] = (),
    ) -> None:
        self._overrides = {name: _function(name, code) for name, code in overrides.items()}
        self._history = history
        self._resources = resources
        self._signals: dict[str, dict[str, tuple[Schema, object]]] = {}  # by name, then by task
        self._tasks: dict[str, Compiled] = {}
        self._functions: dict[tuple[str, str], Function] = {}
        self._classes: dict[str, _Classes] = defaultdict(dict)  # by task
        # It raises to refuse a step that leaves this process.
        self.check: Check = lambda *_: None
        self._unmatched = set(overrides)  # no plan is yet known to have them
        self._starts = Counter[str]()  # those under way, by task
        self._changing = threading.Condition()

    def register(self, tasks: Iterable[Task], store: Store, *, guarded: bool = False) -> None:
        """Raises DefinitionError, having changed nothing.

        If `guarded`, that includes other code for a task that has open runs.
        """
        with self._changing:
            family = compile_family(tasks, self._tasks)
            overrides = {name: each.code for name, each in self._overrides.items()}
            for compiled in family.values():
                compiled.mistakes += unfilled(compiled, self._resources, overrides)
                compiled.mistakes += self._refusals(compiled)
            planned = [self._plan_of(compiled) for compiled in family.values()]
            self._check_overrides(family)
            if replaced := self._with_holders(family.keys() & self._tasks.keys()):
                self._changing.wait_for(lambda: not any(self._starts[task] for task in replaced))
            for compiled in family.values() if guarded else ():
                self._check_code(compiled)
            made: dict[int, Function] = {}
            for task, compiled in family.items():
                for name, code in compiled.functions.items():
                    if id(code) not in made:  # a wide graph has many nodes for one function
                        made[id(code)] = Function(code)
                    self._functions[task, name] = made[id(code)]
                self._classes[task].update(compiled.classes)
                self._keep_signals(task, compiled)
            store(planned)
            self._tasks.update(family)

    @contextmanager
    def starting(self, task: Task, store: Store) -> Iterator[None]:
        """Registers the task if need be, and lets no other thread replace it meanwhile."""
        name = str(task.name)
        with self._changing:
            if name not in self._tasks or self._tasks[name].task is not task:
                self.register([task], store, guarded=True)
            self._starts[name] += 1
        try:
            yield
        finally:
            with self._changing:
                self._starts[name] -= 1
                self._changing.notify_all()

    def refuse_clash(self, task: str, name: str) -> None:
        """Raises AmbiguousInput if a step would take this name, which a resource and an input have.

        A condition, and a run that is started in another way, are refused when they get there.
        """
        nodes = list(plans.descend(self._tasks[task].plan.nodes))
        batches = (n for n in nodes if isinstance(n, plans.RunTasks) and name in n.inputs)
        settled = {id(node) for batch in batches for node in plans.descend(batch.body)}
        for step in nodes:
            if isinstance(step, plans.Step) and id(step) not in settled:
                function = self.function(task, step.name)
                if function and function.resources(step, {name: None}):
                    raise ambiguous_input(step.name, name, "the run's input")

    def names(self) -> Collection[str]:
        return self._tasks.keys()

    def compiled(self, task: str) -> Compiled | None:
        return self._tasks.get(task)

    def converts_signal(self, name: str) -> bool:
        """Whether any task has a `WaitFor(name, takes=)`."""
        return name in self._signals

    def signal_type(self, task: str, name: str, schema: Schema) -> object:
        """The annotation in `takes=`. None if it has changed since that schema was made."""
        described, annotation = self._signals[name].get(task, ((), None))
        return annotation if described == schema else None

    def function(self, task: str, name: str) -> Function | None:
        return self._overrides.get(name) or self._functions.get((task, name))

    def retry_on(self, task: str, step: plans.Step) -> RetryOn:
        return _retry_on(step, self._classes[task]) if step.retry else _NO_RETRY

    def _keep_signals(self, task: str, compiled: Compiled) -> None:
        for wait, planned, *_ in compiled.located:
            if isinstance(wait, WaitFor) and isinstance(planned, plans.WaitFor) and planned.takes:
                self._signals.setdefault(planned.name, {})[task] = planned.takes, wait.takes

    def _plan_of(self, compiled: Compiled) -> plans.Plan:
        """With the parameters of the functions that will really be called."""
        plan = runnable_plan(compiled)
        overridden = plan.parameters.keys() & self._overrides.keys()
        actual = {name: parameter_names(self._overrides[name].code) for name in overridden}
        codes = compiled.functions | {name: self._overrides[name].code for name in overridden}
        required = {} if plan.takes else required_parameters(codes, self._resources)
        return replace(plan, parameters=plan.parameters | actual, required=required)

    def _refusals(self, compiled: Compiled) -> Iterator[str]:
        for located in compiled.located:
            step = located.planned
            if isinstance(step, plans.Step) and step.on != "thread":
                function = self._overrides.get(step.name) or Function(compiled.functions[step.name])
                retry_on = _retry_on(step, compiled.classes)
                try:
                    self.check(step, function, retry_on)
                except TaskloomError as refusal:
                    yield f"{located.where}: {refusal}"

    def _check_overrides(self, family: Mapping[str, Compiled]) -> None:
        """A mistyped name would leave the real function to be called."""
        steps = {name for compiled in family.values() for name in compiled.functions}
        self._unmatched -= steps
        real = sorted(steps - self._overrides.keys())
        slips = {name: [step for step in real if _is_close(name, step)] for name in self._unmatched}
        if self._history and any(slips.values()):
            for plan in self._history.stored_plans():
                self._unmatched -= {node.name for node in plans.descend(plan.nodes)}
        if problems := [
            f"functions[{name!r}] matches no step; did you mean {listing(slips[name])}?"
            for name in sorted(self._unmatched)
            if slips[name]
        ]:
            raise DefinitionError("\n".join(problems))

    def _check_code(self, compiled: Compiled) -> None:
        task = compiled.plan.task
        other = [
            name
            for name, code in compiled.functions.items()
            if name not in self._overrides
            and (old := self._functions.get((task, name)))
            and not same_code(old.code, code)
        ]
        for user in sorted(self._with_holders({task})) if other else ():
            if self._history and self._history.has_open_runs(user):
                raise DefinitionError(
                    f"task {task!r} now has other code for {listing(other)}, which the open runs "
                    f"of {user!r} would call. Pass what differs between runs as inputs, or replace "
                    "the code on purpose with rt.register(task)"
                )

    def _with_holders(self, tasks: Collection[str]) -> set[str]:
        """And the tasks that hold them as children. One that only names a child takes any."""
        found, size = set(tasks), 0
        while len(found) > size:
            size = len(found)
            found |= {name for name, each in self._tasks.items() if each.held.keys() & found}
        return found


def _retry_on(step: plans.Step, classes: _Classes) -> RetryOn:
    """If the definition that named the classes is gone, `Retry`'s default stands in for `on`."""
    if step.retry is None:
        return _NO_RETRY
    on = classes.get((step.name, step.retry.on), (Exception,))
    never = classes.get((step.name, step.retry.never))
    return RetryOn(on, never or (), step.retry.never if never is None else ())


def _function(name: str, code: object) -> Function:
    if not callable(code):
        raise BadValue(f"functions[{name!r}] is {code!r:.60}; give a function")
    return Function(code)


def _is_close(name: str, other: str) -> bool:
    from difflib import SequenceMatcher

    name, other = name.casefold(), other.casefold()
    return sorted(name) == sorted(other) or SequenceMatcher(None, name, other).ratio() >= 0.75
