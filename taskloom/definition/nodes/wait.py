"""The nodes that wait: for a time, a signal, or another task."""

from typing import Unpack

from taskloom.definition import arguments
from taskloom.definition.arguments import Var
from taskloom.definition.nodes.base import Compiler, Inputs, Node, Options, Placement, Task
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
    """Waits for the signal called `name`, and fails after `timeout`. Its value is the signal's."""

    def __init__(
        self, name: str, timeout: Duration | Var | None = None, **options: Unpack[Placement]
    ) -> None:
        super().__init__(name=name, **options)
        self.timeout = timeout

    def plan(self, compiler: Compiler) -> plans.WaitFor:
        timeout = arguments.optional_duration(self.timeout, "timeout")
        return plans.WaitFor(timeout=timeout, **self.common(into_name=True))


class Child(Node):
    """Runs another task, which sees only `inputs`: in place, or on its own after `delay`.

    With a `key`, a run of that task under that key is used if there is one.
    """

    def __init__(
        self,
        task: Task | str,
        delay: Duration | Var | None = None,
        inputs: Inputs | None = None,
        key: str | Var | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.task = task
        self.delay = delay
        self.inputs = inputs
        self.key = key

    def named_after(self) -> object:
        return self.task

    def plan(self, compiler: Compiler) -> plans.Child:
        if not isinstance(self.task, Task | str):
            raise BadValue(f"its task is {self.task!r:.60}; give a Task, or the name of one")
        return plans.Child(
            task=check_name(
                self.task.name if isinstance(self.task, Task) else self.task, "its task"
            ),
            inputs=arguments.variables(self.inputs),
            delay=arguments.optional_duration(self.delay, "delay"),
            key=None if self.key is None else arguments.key(self.key),
            **self.common(),
        )
