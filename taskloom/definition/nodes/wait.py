"""The nodes that wait: for a time, a signal, or another task."""

from collections.abc import Iterable
from typing import Unpack

from taskloom.definition import arguments
from taskloom.definition.arguments import Function, Var, optional
from taskloom.definition.nodes.base import Compiler, Inputs, Node, Options, Placement, Task, held
from taskloom.definition.nodes.step import Step, plan_undo
from taskloom.events import plans
from taskloom.events.errors import BadValue
from taskloom.events.instants import Duration
from taskloom.events.types import check_name


class Sleep(Node):
    """Waits on a durable timer."""

    def __init__(self, duration: Duration | Var, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self.duration = duration

    def plan(self, compiler: Compiler) -> plans.Sleep:
        return plans.Sleep(duration=arguments.duration(self.duration, "duration"), **self.common())


class WaitFor(Node):
    """Waits for the signal called `name`, and fails after `timeout`. Its value is the signal's.

    With `match`, it takes only a signal that was sent with an equal one. `takes` is an annotation,
    by which a signal's value is converted, or refused, when it is sent.
    """

    def __init__(
        self,
        name: str,
        timeout: Duration | Var | None = None,
        *,
        match: object = None,
        takes: object = None,
        **options: Unpack[Placement],
    ) -> None:
        super().__init__(name=name, **options)
        self.timeout = timeout
        self.match = match
        self.takes = takes

    def plan(self, compiler: Compiler) -> plans.WaitFor:
        return plans.WaitFor(
            timeout=optional(arguments.duration, self.timeout, "timeout"),
            match=optional(arguments.data, self.match, "match"),
            takes=() if self.takes is None else arguments.schema(self.takes),
            **self.common(into_name=True),
        )


class Child(Node):
    """Runs another task, which sees only `inputs`: in place, or on its own after `delay`.

    With a `key`, a run of that task under that key is used if there is one. If `task` is a Var, it
    holds the name of one of those in `among`. `undo` is as for a Step.
    """

    def __init__(
        self,
        task: Task | str | Var,
        delay: Duration | Var | None = None,
        inputs: Inputs | None = None,
        key: str | Var | None = None,
        *,
        among: Iterable[Task | str] | None = None,
        undo: Function | Step | None = None,
        timeout: Duration | Var | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.task = task
        self.delay = delay
        self.inputs = inputs
        self.key = key
        self.among = held(among)
        self.undo = undo
        self.timeout = timeout

    def named_after(self) -> object:
        return self.task

    def tasks(self) -> list[object]:
        """Those that it may run, as they were given."""
        if not isinstance(self.task, Var):
            if self.among is not None:
                raise BadValue("among= is for a task that is a Var; leave it out")
            return [self.task]
        if isinstance(self.among, str) or not isinstance(self.among, Iterable) or not self.among:
            raise BadValue("its task is a Var; give among=, with a list of the tasks it may name")
        return list(self.among)

    def plan(self, compiler: Compiler) -> plans.Child:
        names = tuple(dict.fromkeys(map(_task_name, self.tasks())))
        variable = arguments.data(self.task, "its task").var if isinstance(self.task, Var) else ""
        if self.delay is not None and self.timeout is not None:
            raise BadValue("nothing waits for a delayed child; give timeout= to its Task")
        if self.key is not None and self.undo is not None:
            raise BadValue("others may share a child that has a key; leave out key= or undo=")
        return plans.Child(
            task=variable or names[0],
            among=names if variable else (),
            undo=plan_undo(self.undo, compiler),
            inputs=arguments.variables(self.inputs),
            delay=optional(arguments.duration, self.delay, "delay"),
            key=None if self.key is None else arguments.key(self.key),
            timeout=arguments.timeout(self.timeout),
            **self.common(),
        )


def _task_name(task: object) -> str:
    if not isinstance(task, Task | str):
        raise BadValue(f"its task is {task!r:.60}; give a Task, or the name of one")
    return check_name(task.name if isinstance(task, Task) else task, "its task")
