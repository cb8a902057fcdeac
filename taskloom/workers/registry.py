"""The tasks that a runtime knows, and the newest code under each (task, name)."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TypeAlias

from taskloom.definition.compiler import Compiled
from taskloom.definition.nodes.base import Task
from taskloom.definition.validation import compile_family, runnable_plan
from taskloom.events import plans
from taskloom.events.errors import BadValue, TaskloomError
from taskloom.workers.functions import Function

RetryOn: TypeAlias = tuple[type[BaseException], ...]
Check: TypeAlias = Callable[[plans.Step, Function, RetryOn], None]


class Registry:
    """Any thread may call it. A name that a newer definition drops stays, for the open runs."""

    def __init__(self, overrides: Mapping[str, object]) -> None:
        self._overrides = {name: _function(name, code) for name, code in overrides.items()}
        self._tasks: dict[str, Compiled] = {}
        self._functions: dict[tuple[str, str], Function] = {}
        self._retry_on: dict[tuple[str, str, tuple[str, ...]], RetryOn] = {}
        self._checks: list[Check] = []
        self._lock = threading.Lock()

    def require(self, check: Check) -> None:
        """From now on, a step that leaves this process is refused if `check` raises for it."""
        self._checks.append(check)

    def register(self, tasks: Iterable[Task], store: Callable[[list[plans.Plan]], object]) -> None:
        """Raises DefinitionError, having changed nothing. `store` puts the plans in the log."""
        with self._lock:
            family = compile_family(tasks, self._tasks)
            for compiled in family.values():
                compiled.mistakes += self._refusals(compiled)
            planned = [runnable_plan(compiled) for compiled in family.values()]
            for task, compiled in family.items():
                for name, code in compiled.functions.items():
                    self._functions[task, name] = Function(code)
                for (name, on), classes in compiled.retry_on.items():
                    self._retry_on[task, name, on] = classes
            store(planned)
            self._tasks.update(family)

    def has(self, task: Task) -> bool:
        known = self._tasks.get(str(task.name))
        return known is not None and known.task is task

    def names(self) -> Collection[str]:
        return self._tasks.keys()

    def function(self, task: str, name: str) -> Function | None:
        return self._overrides.get(name) or self._functions.get((task, name))

    def retry_on(self, task: str, step: plans.Step) -> RetryOn:
        """If the definition that named the classes is gone, `Retry`'s default stands in."""
        if step.retry is None:
            return ()
        return self._retry_on.get((task, step.name, step.retry.on), (Exception,))

    def _refusals(self, compiled: Compiled) -> Iterator[str]:
        for located in compiled.located:
            step = located.planned
            if isinstance(step, plans.Step) and step.on != "thread":
                function = self._overrides.get(step.name) or Function(compiled.functions[step.name])
                retry_on = compiled.retry_on[step.name, step.retry.on] if step.retry else ()
                try:
                    for check in self._checks:
                        check(step, function, retry_on)
                except TaskloomError as refusal:
                    yield f"{located.where}: {refusal}"


def _function(name: str, code: object) -> Function:
    if not callable(code):
        raise BadValue(f"functions[{name!r}] is {code!r:.60}; give a function")
    return Function(code)
