"""WaitFor: claims a signal from its run, which keeps them, and fails at its timeout."""

from taskloom.actors.messages import Claim, Message, Offer, Recover, Success
from taskloom.actors.walk.handler import NodeHandler, options
from taskloom.events import plans
from taskloom.events.types import Error, Wait


class SignalHandler(NodeHandler[plans.WaitFor], handles=[plans.WaitFor]):
    def start(self) -> None:
        timeout, now = self.node.timeout, self.walk.context.now
        due = now + self.frame.variables.span(timeout, "timeout") if timeout else None
        self.begin(Wait.SIGNAL, due)
        self._claim()

    def take(self, offer: Offer) -> bool:
        if offer.name == self.node.name:
            self._claim()
        return offer.name == self.node.name

    def receive(self, message: Message) -> None:
        if isinstance(message, Success):
            self.end(message.data)

    def wake(self) -> None:
        if self.due is not None:
            self.end(error=Error("TimeoutError", "the signal did not come in time"))

    def recover(self, cause: Recover) -> None:
        self._claim()

    @classmethod
    def describe(cls, node: plans.WaitFor) -> list[str]:
        return options("s", timeout=node.timeout)

    def _claim(self) -> None:
        self.walk.context.send(self.walk.run_id, Claim(self.node.name, self.address))
