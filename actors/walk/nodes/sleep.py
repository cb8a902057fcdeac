"""Sleep: waits on a durable timer."""

from taskloom.actors.walk.handler import NodeHandler, options
from taskloom.events import plans
from taskloom.events.types import Wait


class SleepHandler(NodeHandler[plans.Sleep], handles=[plans.Sleep]):
    def start(self) -> None:
        duration = self.frame.variables.span(self.node.duration, "duration")
        self.begin(Wait.TIMER, self.walk.context.now + duration)

    def wake(self) -> None:
        self.end()

    @classmethod
    def describe(cls, node: plans.Sleep) -> list[str]:
        return options("s", duration=node.duration)
