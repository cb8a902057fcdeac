"""SubTask, Polling and RunTasks: each becomes an actor, which walks the body many times."""

from taskloom.actors.messages import Do, Offer
from taskloom.actors.walk.handler import Node, options
from taskloom.actors.walk.nodes.child import NOTHING_KEPT, ActorHandler
from taskloom.events import plans
from taskloom.events.events import Kept
from taskloom.events.types import Wait


class RepeatHandler(ActorHandler[Node]):
    def start(self, kept: Kept = NOTHING_KEPT) -> None:
        nested = self.walk.context.spawn(self.walk.scope(self.frame))
        self.begin(Wait.ACTOR, actor=nested)
        self.walk.context.send(nested, self.walk.instruct(Do(self.address, kept.actor)))

    def take(self, offer: Offer) -> bool:
        """A node inside may want it, unless one of this actor's own does."""
        self.receive(offer)
        return False


class LoopHandler(RepeatHandler[plans.SubTask], handles=[plans.SubTask]):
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
    def describe(cls, node: plans.RunTasks) -> list[str]:
        return options(items=node.items, max_running_tasks=node.max_running_tasks)
