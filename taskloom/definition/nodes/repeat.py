"""The nodes that walk a body many times."""

from collections.abc import Iterable
from typing import Unpack
from zoneinfo import ZoneInfo

from msgspec.structs import replace

from taskloom.actors.walk.nodes.repeat import to_tolerance
from taskloom.definition import arguments
from taskloom.definition.arguments import Failed, Function, Var, optional
from taskloom.definition.nodes.base import Compiler, Inputs, Node, NodeLike, Options, held, name_of
from taskloom.definition.nodes.group import If
from taskloom.definition.nodes.step import Step
from taskloom.events import plans
from taskloom.events.errors import BadValue
from taskloom.events.instants import NEVER, Duration, to_span
from taskloom.events.types import MAX_NAME


class SubTask(Node):
    """Repeats its nodes, `delay` apart, until a pass succeeds or a limit is reached.

    With `times` it makes that many passes, and with `until` it goes on until the condition holds
    after a pass. In those two forms a failed pass ends the loop.
    """

    def __init__(
        self,
        *nodes: NodeLike,
        max_loops: int | Var | None = None,
        max_time: Duration | Var | None = None,
        delay: Duration | Var = 0,
        times: int | Var | None = None,
        until: Function | Var | Failed | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.nodes = nodes
        self.max_loops = max_loops
        self.max_time = max_time
        self.delay = delay
        self.times = times
        self.until = until

    def plan(self, compiler: Compiler) -> plans.SubTask:
        body = compiler.sequence(self.nodes, "its nodes")
        retries = self.times is None and self.until is None
        if retries and self.max_loops is None and self.max_time is None:
            raise BadValue("it could loop for ever; give max_loops=, max_time=, times= or until=")
        if self.times is not None and not (self.until is None and self.max_loops is None):
            raise BadValue("times= is an exact count; leave out until= and max_loops=")
        if self.until is not None:
            name = name_of(self.until) or (self.name and f"{self.name} until"[:MAX_NAME])
            body += (If(self.until, name=name).plan(compiler),)
        return plans.SubTask(
            body=plans.undoing(body),
            max_loops=optional(arguments.count, self.max_loops, "max_loops"),
            max_time=arguments.timeout(self.max_time, "max_time"),
            delay=arguments.duration(self.delay, "delay"),
            times=optional(arguments.count, self.times, "times"),
            until=self.until is not None,
            **self.common(on_failure="continue" if retries else "stop"),
        )


class Polling(Node):
    """Runs all its children, round after round, until stopped. It is the last node of its task.

    Give `every`, or `cron` with the time zone `tz`.
    catch_up: serve each missed tick, in order, in place of one prompt round; or only those that
        are at most that old.
    """

    def __init__(
        self,
        *children: NodeLike,
        every: Duration | Var | None = None,
        cron: str | None = None,
        tz: str | ZoneInfo = "UTC",
        catch_up: bool | Duration = False,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.children = children
        self.every = every
        self.cron = cron
        self.tz = tz
        self.catch_up = catch_up

    def plan(self, compiler: Compiler) -> plans.Polling:
        body = tuple(
            child if child.on_failure == "ignore" else replace(child, on_failure="continue")
            for child in compiler.sequence(self.children, "its children")
        )
        body = plans.undoing(body, on_abort_only=True)
        if not self.children:
            raise BadValue("it has nothing to run; give it a Child")
        if (self.every is None) == (self.cron is None):
            raise BadValue("give either every= or cron=")
        if isinstance(self.catch_up, bool):
            reach = NEVER if self.catch_up else 0
        else:
            reach = to_span(self.catch_up, "catch_up", positive=True)
        if self.cron is not None:
            from taskloom.definition import cron

            line, zone = cron.parse(self.cron, self.tz)
            return plans.Polling(body=body, cron=line, tz=zone, catch_up=reach, **self.common())
        if str(self.tz) != "UTC":
            raise BadValue(
                "every= is elapsed time, the same in all zones; leave out tz=, or use cron="
            )
        every = arguments.duration(self.every, "every", positive=True)
        return plans.Polling(body=body, every=every, catch_up=reach, **self.common())


class RunTasks(Node):
    """Runs the template once for each item. Its value is the list of results, in item order.

    max_running_tasks: more is faster, as far as the workers and the far end can take it.
    stop_on_failure: the first failure aborts the running items and skips the queued ones.
    inputs: read by each item ahead of its own keys and the run's variables.
    rate: `(5, 1)` allows at most 5 starts in any 1 second, retries included.
    tolerate: how many items, or what share of them, may fail. One more stops the batch at once.
    failures_into: the variable for a list of the `index`, `item` and `error` of each that failed.
    """

    def __init__(
        self,
        template: NodeLike,
        items: Iterable[object] | Var,
        max_running_tasks: int | Var = 10,
        stop_on_failure: bool = False,
        inputs: Inputs | None = None,
        rate: tuple[int | Var, Duration | Var] | None = None,
        *,
        tolerate: float | Var | None = None,
        failures_into: str | None = None,
        timeout: Duration | Var | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(**options)
        self.template = template
        self.items = held(items)
        self.max_running_tasks = max_running_tasks
        self.stop_on_failure = stop_on_failure
        self.inputs = inputs
        self.rate = rate
        self.tolerate = tolerate
        self.failures_into = failures_into
        self.timeout = timeout

    def named_after(self) -> object:
        return self.template

    def plan(self, compiler: Compiler) -> plans.RunTasks:
        common, template = self.common(), self.template
        if isinstance(template, list | tuple):
            raise BadValue("the template is a list; wrap its nodes in Component(name, *nodes)")
        if callable(template) and not name_of(template):
            template = Step(template, name=common["name"])
        body = tuple(
            replace(only, takes_item=True) if isinstance(only, plans.Step) else only
            for only in compiler.sequence([template], "the template")
        )
        arguments.one_of(self.stop_on_failure, "stop_on_failure", (True, False))
        if not isinstance(self.tolerate, Var | None):
            to_tolerance(self.tolerate)
        if self.tolerate is not None and self.stop_on_failure:
            raise BadValue("tolerate= says which failure stops it; leave out stop_on_failure=")
        failures_into = optional(arguments.variable, self.failures_into, "failures_into")
        if failures_into and failures_into == common["into"]:
            raise BadValue(f"into and failures_into are both {failures_into!r}; rename one")
        return plans.RunTasks(
            body=plans.undoing(body),
            items=arguments.items(self.items),
            max_running_tasks=arguments.count(self.max_running_tasks, "max_running_tasks"),
            stop_on_failure=bool(self.stop_on_failure),
            inputs=arguments.variables(self.inputs),
            rate=None if self.rate is None else arguments.rate(self.rate),
            timeout=arguments.timeout(self.timeout),
            tolerate=optional(arguments.data, self.tolerate, "tolerate"),
            failures_into=failures_into,
            **common,
        )
