"""What no log may say of actors, steps and restarts. Each method judges one type of event."""

from taskloom.actors.messages import Failure, Success
from taskloom.events import events, plans
from taskloom.events.types import Status, Wait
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
        require(not actor.halted, "no step starts after Abort", actor, event)

    def on_attempt_failed(self, actor, event):
        node = actor.open[event.path]
        self._check_failure(node, event.error)
        require(node.failures + 1 < node.planned.retry.attempts, "retries keep their limit", node)

    def on_branch_chosen(self, actor, event):
        node = actor.open[event.path]
        if node.attempt:
            own = isinstance(node.report, Success) and node.report.value == event.choice
            require(own, "a result is that of the current attempt", node, event)

    def on_node_ended(self, actor, event):
        node = actor.open[event.path]
        if node.wait is not Wait.STEP or event.status is Status.ABORTED:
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
            own = isinstance(node.report, Failure) and node.report.error == error
            require(own, "a result is that of the current attempt", node, error)


class Restarts:
    """Follows each node's work through restarts, under the first run's id and the paths to it."""

    def __init__(self, history):
        self._history = history
        self._places = {}
        self._succeeded = set()
        self._latest = {}  # the loop or batch at each place
        self._children = {}  # the child run at each place

    def on_run_created(self, run, event):
        self._places[run] = (event.key_prefix or run.id,)
        if event.key_prefix:
            earlier = self._history.actors[event.restart_of]
            same = self._places[earlier] == self._places[run] and earlier.plan == event.plan
            require(same, "a restart keeps the plan and the idempotency keys", run)

    def on_loop_started(self, loop, event):
        earlier, node = self._succeed(loop), loop.parent.planned
        if earlier and earlier.last_part is Status.FAILED and not (node.times or node.until):
            self._forget(loop, lambda number: True)  # with no pass to finish, it begins again

    def on_polling_started(self, poller, event):
        self._succeed(poller)

    def on_batch_started(self, batch, event):
        if earlier := self._succeed(batch):
            old, new = dict(enumerate(earlier.opened.items)), dict(enumerate(event.items))
            self._forget(batch, lambda number: old.get(number) != new.get(number))

    def on_step_started(self, actor, event):
        self._check_new(actor, event.path)

    def on_node_started(self, actor, event):
        if child := event.kind == "child" and self._history.actors.get(event.actor):
            place = (*self._places[actor], event.path)
            earlier, self._children[place] = self._children.get(place, child), child
            if earlier.opened.inputs == child.opened.inputs:
                goes_on = child is earlier or child.opened.restart_of
                require(goes_on, "a restart takes up the work of its children", child)

    def on_log_pruned(self, _, event):
        self._children.clear()  # any of them may be gone

    def on_item_started(self, batch, event):
        if str(event.number) not in batch.opened.kept:
            self._check_new(batch, str(event.number))

    def on_item_ended(self, batch, event):
        if event.status is Status.SUCCEEDED:
            self._succeeded.add((*self._places[batch], str(event.number)))

    def on_node_ended(self, actor, event):
        place = (*self._places[actor], event.path)
        if event.kept and event.error:
            require(place not in self._succeeded, "only a failure stands as one", actor, event)
        elif event.error and event.error.is_stale:
            pass
        elif event.kept:
            require(place in self._succeeded, "a restart keeps only what succeeded", actor, event)
        elif not isinstance(actor.open[event.path].planned, plans.Group):
            self._check_new(actor, event.path)
            if event.status is Status.SUCCEEDED:
                self._succeeded.add(place)

    def _check_new(self, actor, path):
        is_new = (*self._places[actor], path) not in self._succeeded
        require(is_new, "a restart never reruns what succeeded", actor, path)

    def _succeed(self, actor):
        """Gives the loop or batch that stood at the same place before a restart."""
        place = self._places[actor] = (*self._places[actor.parent.actor], actor.parent.path)
        earlier, self._latest[place] = self._latest.get(place), actor
        return earlier

    def _forget(self, actor, is_redone):
        prefix = self._places[actor]
        depth = len(prefix)
        redone = {
            place
            for place in [*self._succeeded, *self._children]
            if place[:depth] == prefix
            and len(place) > depth
            and is_redone(int(place[depth].partition(".")[0]))
        }
        self._succeeded -= redone
        for place in redone:
            self._children.pop(place, None)
