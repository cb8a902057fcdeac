"""SubTask, Polling and RunTasks: each becomes an actor, which walks the body many times."""

from collections.abc import Iterator
from contextlib import suppress

from taskloom.actors.messages import Do, Offer
from taskloom.actors.walk.handler import Node, NodeHandler, named_inputs, options
from taskloom.actors.walk.nodes.child import NOTHING_KEPT, ActorHandler
from taskloom.actors.walk.reads import Parameters
from taskloom.actors.walk.variables import ITEM, Variables
from taskloom.events import plans, values
from taskloom.events.errors import BadValue
from taskloom.events.events import Kept
from taskloom.events.types import Wait
from taskloom.events.values import Value


class RepeatHandler(ActorHandler[Node]):
    def start(self, kept: Kept = NOTHING_KEPT) -> None:
        nested = self.walk.context.spawn(self.walk.scope(self.frame))
        self.begin(Wait.ACTOR, actor=nested)
        do = Do(self.address, kept.actor, self.changed(kept) if kept.read else {})
        self.walk.context.send(nested, self.walk.instruct(do))

    def take(self, offer: Offer) -> bool:
        """A node inside may want it, unless one of this actor's own does."""
        self.receive(offer)
        return False


class LoopHandler(RepeatHandler[plans.SubTask], handles=[plans.SubTask]):
    @classmethod
    def sources(cls, node: plans.SubTask) -> dict[str, plans.Source]:
        return {"times": node.times} if node.times else {}

    @classmethod
    def reads(
        cls, node: plans.SubTask, parameters: Parameters, variables: Variables
    ) -> Iterator[str]:
        yield from super().reads(node, parameters, variables)
        yield from _may_read(node.body, parameters, set())

    @classmethod
    def describe(cls, node: plans.SubTask) -> list[str]:
        counts = options(times=node.times, max_loops=node.max_loops)
        return counts + options("s", max_time=node.max_time, delay=node.delay)


class PollingHandler(RepeatHandler[plans.Polling], handles=[plans.Polling]):
    @classmethod
    def describe(cls, node: plans.Polling) -> list[str]:
        return [f"cron={node.cron} {node.tz}"] if node.cron else options("s", every=node.every)


class BatchHandler(RepeatHandler[plans.RunTasks], handles=[plans.RunTasks]):
    has_value_on_failure = True

    @classmethod
    def sources(cls, node: plans.RunTasks) -> dict[str, plans.Source]:
        return {"items": node.items, **named_inputs(node.inputs)}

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
        return options(items=node.items, max_running_tasks=node.max_running_tasks)


def template_reads(node: plans.RunTasks, parameters: Parameters, items: list[Value]) -> list[str]:
    """What one of these items may read of the variables round its batch."""
    wanted = list(_may_read(node.body, parameters, {ITEM, *node.inputs}))
    (template,) = node.body
    is_call = isinstance(template, plans.Step)
    first = set(parameters.get(template.name, ())[:1] if is_call else ())
    own = {reference.partition(".")[0] for reference in wanted} if items else set()
    for item in items:
        own &= values.fields(item).keys() if values.is_mapping(item) else first
        if not own:
            break
    return [reference for reference in wanted if reference.partition(".")[0] not in own]


def _may_read(nodes: plans.Nodes, parameters: Parameters, written: set[str]) -> Iterator[str]:
    """On any way through these nodes, of the variables that they have not set by then."""
    for node in nodes:
        reads = NodeHandler.by_kind[node.kind].reads(node, parameters, Variables({}))
        yield from (name for name in reads if name.partition(".")[0] not in written)
        branches = node.branches if isinstance(node, plans.Group) else ()
        for branch in branches:
            yield from _may_read(branch, parameters, written if len(branches) == 1 else {*written})
        written.update([node.into] if node.into else ())
