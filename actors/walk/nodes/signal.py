"""WaitFor: claims a signal from its run, which keeps them, and fails at its timeout."""

from functools import cached_property

from msgspec.structs import replace

from taskloom.actors.messages import Claim, Message, Recover, Success
from taskloom.actors.walk.handler import NodeHandler, options, switches
from taskloom.events import plans
from taskloom.events.effects import Effect, Effects, Taken
from taskloom.events.errors import BadValue
from taskloom.events.events import Kept, NodeStarted
from taskloom.events.types import Error, Wait, as_key
from taskloom.events.values import NULL, Value


class SignalHandler(NodeHandler[plans.WaitFor], handles=[plans.WaitFor]):
    def start(self) -> None:
        node, now = self.node, self.walk.context.now
        due = now + self.frame.variables.span(node.timeout, "timeout") if node.timeout else None
        self.walk.record(
            NodeStarted(self.path, node.name, node.kind, due, Wait.SIGNAL, match=self.match)
        )
        self._claim()

    def restart(self, kept: Kept) -> None:
        if kept.succeeded and not (kept.effects or self.changed(kept)):
            kept = replace(kept, effects=self._taking(kept.value))  # a race may be new round it
        super().restart(kept)

    def receive(self, message: Message) -> None:
        if isinstance(message, Success):
            self.end(message.data, effects=self._taking(message.data))

    def wake(self) -> None:
        if self.due is not None:
            self.end(error=Error("TimeoutError", "the signal did not come in time"))

    def recover(self, cause: Recover) -> None:
        self._claim()

    @classmethod
    def sources(cls, node: plans.WaitFor) -> dict[str, plans.Source]:
        return {"match": node.match} if node.match else {}

    @classmethod
    def describe(cls, node: plans.WaitFor) -> list[str]:
        takes = switches(takes=" | ".join(type.name or type.kind for type in node.takes))
        return options(match=node.match) + takes + options("s", timeout=node.timeout)

    @cached_property
    def match(self) -> str:
        if self.node.match is None:
            return ""
        if (match := self.frame.variables.resolve(self.node.match)) == NULL:
            raise BadValue("match is None, which no signal has")
        return as_key(match)

    def _taking(self, value: Value) -> Effects:
        """Only a branch that may lose a race has to remember its signals."""
        if not (self.walk.is_in_race or self.frame.is_in_race):
            return ()
        return (Effect(self.node.name, seq=self.walk.context.seq, signal=Taken(value, self.match)),)

    def _claim(self) -> None:
        self.walk.context.send(self.walk.run_id, Claim(self.node.name, self.match))
