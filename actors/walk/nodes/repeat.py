"""SubTask, Polling and RunTasks: each becomes an actor, which walks the body many times."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

from taskloom.actors.messages import Do, Gather, Message
from taskloom.actors.reads import StaleResult
from taskloom.actors.variables import ITEM, Variables
from taskloom.actors.walk.batch_lists import count_of, next_lot
from taskloom.actors.walk.dataflow import may_read
from taskloom.actors.walk.handler import Node, named_inputs, options, switches
from taskloom.actors.walk.nodes.child import NOTHING_KEPT, ActorHandler
from taskloom.events import plans, values
from taskloom.events.effects import Effect, Effects
from taskloom.events.errors import BadValue
from taskloom.events.events import (
    BatchStarted,
    EffectsGathered,
    Kept,
    LoopStarted,
    NodeEnded,
    NodeEvent,
)
from taskloom.events.instants import NEVER, SECOND, Instant
from taskloom.events.plans import Parameters
from taskloom.events.types import Wait
from taskloom.events.values import Value


class RepeatHandler(ActorHandler[Node]):
    def start(self, kept: Kept = NOTHING_KEPT) -> None:
        if kept.outdated:  # it was kept whole, and has been undone in part since
            raise StaleResult(["its definition"])
        if kept.actor:
            self.check_options()
        due = self.deadline(self.node.timeout) if isinstance(self.node, plans.RunTasks) else None
        nested = self.walk.context.spawn(self.walk.scope(self.frame))
        self.begin(Wait.ACTOR, due, nested)
        redo = Kept(actor=kept.actor, read=kept.read, new_keys=kept.new_keys, undone=kept.undone)
        do = Do(self.address, redo if kept.actor else None)
        self.walk.context.send(nested, self.walk.instruct(do))

    def check_options(self) -> None:
        """A new actor that refused them would hide the earlier one's work from the next restart."""


class LoopHandler(RepeatHandler[plans.SubTask], handles=[plans.SubTask]):
    def check_options(self) -> None:
        set_limits(LoopStarted(), self.node, self.frame.variables, self.walk.context.now)

    @classmethod
    def sources(cls, node: plans.SubTask) -> dict[str, plans.Source]:
        return {"times": node.times} if node.times else {}

    @classmethod
    def reads(
        cls, node: plans.SubTask, parameters: Parameters, variables: Variables
    ) -> Iterator[str]:
        yield from super().reads(node, parameters, variables)
        yield from may_read(node.body, parameters, set())

    @classmethod
    def describe(cls, node: plans.SubTask) -> list[str]:
        counts = options(times=node.times, max_loops=node.max_loops)
        return counts + options("s", max_time=node.max_time, delay=node.delay)


class PollingHandler(RepeatHandler[plans.Polling], handles=[plans.Polling]):
    @classmethod
    def describe(cls, node: plans.Polling) -> list[str]:
        ticks = [f"cron={node.cron} {node.tz}"] if node.cron else options("s", every=node.every)
        reach = node.catch_up == NEVER or (node.catch_up and f"{node.catch_up / SECOND:.10g}s")
        return ticks + switches(catch_up=reach)


class BatchHandler(RepeatHandler[plans.RunTasks], handles=[plans.RunTasks]):
    has_value_on_failure = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._gathered: list[Effect] = []

    def receive(self, message: Message) -> None:
        if isinstance(message, Gather):
            self.walk.record(EffectsGathered(self.path, message.effects))
        else:
            super().receive(message)

    def apply(self, event: NodeEvent) -> None:
        if isinstance(event, EffectsGathered):
            self._gathered += event.effects
        super().apply(event)

    def effects_at(self, ended: NodeEnded) -> Effects:
        return (*self._gathered, *ended.effects)

    def check_options(self) -> None:
        set_options(BatchStarted(), self.node, self.frame.variables)

    def close(self, ended: NodeEnded, value: Value) -> None:
        if self.node.failures_into:  # for a batch that was refused, and so has not set it
            self.frame.variables.own[self.node.failures_into] = values.join(())
        super().close(ended, value)

    @classmethod
    def sources(cls, node: plans.RunTasks) -> dict[str, plans.Source]:
        tolerance = {"tolerate": node.tolerate} if node.tolerate else {}
        return {"items": node.items, **tolerance, **named_inputs(node.inputs)}

    @classmethod
    def reads(
        cls, node: plans.RunTasks, parameters: Parameters, variables: Variables
    ) -> Iterator[str]:
        yield from super().reads(node, parameters, variables)
        items: list[Value] = []
        with suppress(BadValue):
            items = values.split(variables.resolve(node.items)) or []
        yield from template_reads(node, parameters, items)

    @classmethod
    def describe(cls, node: plans.RunTasks) -> list[str]:
        counts = options(max_running_tasks=node.max_running_tasks, tolerate=node.tolerate)
        failures = switches(stop_on_failure=node.stop_on_failure, failures_into=node.failures_into)
        return options(items=node.items) + counts + failures + options("s", timeout=node.timeout)


def set_limits(
    started: LoopStarted, node: plans.SubTask, variables: Variables, now: Instant, reached: int = 1
) -> None:
    """`max_loops` counts from the pass that an earlier loop has `reached`."""
    if node.times:
        started.last = variables.count(node.times, "times", least=0)
    if node.max_loops:
        started.last = reached - 1 + variables.count(node.max_loops, "max_loops")
    if node.max_time:
        started.deadline = now + variables.span(node.max_time, "max_time", positive=True)


def set_options(started: BatchStarted, node: plans.RunTasks, variables: Variables) -> None:
    """Of a long list, it takes only the first items."""
    started.inputs = variables.resolve_all(node.inputs)
    started.max_running_tasks = variables.count(node.max_running_tasks, "max_running_tasks")
    if node.rate:
        count, period = node.rate
        started.rate = (
            variables.count(count, "rate's count"),
            variables.span(period, "rate's period", positive=True),
        )
    started.items, started.more = next_lot(rest := items_of(node, variables))
    if node.tolerate:
        amount = to_tolerance(variables.read(node.tolerate))
        if 0 < amount < 1:
            amount = int(Fraction(str(amount)) * (len(started.items) + count_of(rest)))
        started.tolerated = int(amount)


def items_of(node: plans.RunTasks, variables: Variables) -> Iterator[Value]:
    items = values.members(variables.resolve(node.items))
    if items is None:
        raise BadValue(f"items is {variables.read(node.items)!r:.60}; give a list")
    return items


def to_tolerance(given: object) -> float:
    if (type(given) is float and 0 <= given < 1) or (type(given) is int and 0 <= given < 2**53):
        return given
    raise BadValue(f"tolerate is {given!r:.60}; give a whole number of items, or a share below 1")


def template_reads(node: plans.RunTasks, parameters: Parameters, items: list[Value]) -> list[str]:
    """What one of these items may read of the variables round its batch."""
    wanted = list(may_read(node.body, parameters, {ITEM, *node.inputs}))
    first = _takes_whole_item(node, parameters)
    own = {reference.partition(".")[0] for reference in wanted} if items else set()
    for item in items:
        own &= values.fields(item).keys() if values.is_mapping(item) else first
        if not own:
            break
    return [reference for reference in wanted if reference.partition(".")[0] not in own]


def _takes_whole_item(node: plans.RunTasks, parameters: Parameters) -> set[str]:
    """The parameter that is sure to get an item that is no mapping, in place of a variable."""
    template = node.body[0]
    if not isinstance(template, plans.Step):
        return set()
    names = parameters.get(template.name, ())
    referred = {source.var.partition(".")[0] for source in template.inputs.values()}
    if ITEM in {*names, *referred, *template.inputs}:
        return set()
    unfilled = [name for name in names if name not in template.inputs and name not in node.inputs]
    return set(unfilled[:1]) - referred
