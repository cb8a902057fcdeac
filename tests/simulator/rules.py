"""What no log may say of actors, steps and restarts. Each method judges one type of event."""

from msgspec.structs import replace

from taskloom.actors.messages import Failure, Success
from taskloom.events import events
from taskloom.events.types import Wait
from tests.simulator.history import ActorRecord
from tests.simulator.violation import Violation, require


class Lifetimes:
    def __init__(self, history):
        self._history = history
        self._receipts = set()

    def on_any(self, actor, event):
        if not isinstance(actor, ActorRecord):
            return
        if actor.ended or isinstance(event, events.ActorDone):
            in_order = actor.ended and not actor.done and isinstance(event, events.ActorDone)
            require(in_order, "each actor ends once, with Done last", actor, event)
        elif isinstance(event, events.NodeEvent):
            require(event.path not in actor.closed, "no recorded node runs again", actor, event)
        elif isinstance(event, events.Opened):
            require(event is actor.opened, "each actor begins once", actor)
        elif isinstance(event, events.Ended):
            require(not (actor.open or actor.open_parts), "an actor ends after its parts", actor)

    def on_run_created(self, run, event):
        parent = self._history.actors.get((event.parent_id or "").partition(".")[0])
        if parent:
            same = parent.run.opened.principal == event.principal
            require(same, "a descendant acts as its root's principal", run)

    def on_node_ended(self, actor, event):
        node = actor.open[event.path]
        require(not node.awaited or node.awaited.ended, "a node ends after its actor", node)

    def on_command_applied(self, address, event):
        require(address not in self._receipts, "a command takes effect once", address)
        self._receipts.add(address)

    def on_fault_found(self, actor, event):
        raise Violation(f"no actor raises: {actor}\n{event.error.traceback}")


class Attempts:
    def __init__(self, history):
        self._history = history

    def on_step_started(self, actor, event):
        node = actor.open.get(event.path)
        in_turn = event.attempt == (node.attempt if node else 0) + 1
        require(in_turn and not (node and node.wait is Wait.STEP), "attempts take turns", node)
        require(not actor.is_paused, "no step starts while paused", actor, event)
        require(not actor.is_halted(event.path), "no step starts after Abort", actor, event)

    def on_attempt_failed(self, actor, event):
        node = actor.open[event.path]
        self._check_failure(node, event.error)
        require(node.failures + 1 < node.planned.retry.attempts, "retries keep their limit", node)
        require(event.error.type not in node.planned.retry.never, "`never` is not retried", node)

    def on_branch_chosen(self, actor, event):
        node = actor.open[event.path]
        if node.attempt:
            own = isinstance(node.report, Success) and node.report.value == event.choice
            require(own, "a result is that of the current attempt", node, event)

    def on_node_ended(self, actor, event):
        node = actor.open[event.path]
        if node.wait is not Wait.STEP or actor.is_halted(event.path):
            return
        if event.error:
            self._check_failure(node, event.error)
        else:
            own = isinstance(node.report, Success) and node.report.data == event.value
            require(own, "a result is that of the current attempt", node, event)

    def _check_failure(self, node, error):
        if error.type == "TimeoutError":
            due = node.since + node.actor.span(node.planned.timeout)
            require(self._history.now >= due, "no timer fires early", node)
        else:
            own = isinstance(node.report, Failure) and node.report.error == _as_raised(error)
            require(own, "a result is that of the current attempt", node, error)


def _as_raised(error):
    return replace(error, message=error.message.removesuffix(", but has no retry=Retry(...)"))
