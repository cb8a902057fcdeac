"""What docs/undo.md promises of `always=`, and of steps that were cut short."""

from collections import Counter

from taskloom.events import plans
from taskloom.events.instants import SECOND
from taskloom.events.types import Status, Wait
from tests.simulator.lists import NodeList, branches_of
from tests.simulator.places import is_within
from tests.simulator.violation import require


class Always:
    def __init__(self, history, probe):
        self.tally = Counter()
        self._history, self._probe = history, probe

    def on_node_started(self, actor, event):
        """It judges the first node of an `always`."""
        always = actor.open.get(event.path.removesuffix(".0.0"))
        if not (always and isinstance(always.planned, plans.Always)) or always.outcome:
            return
        if always.path == event.path:
            return
        nodes = NodeList(actor, always.path.rpartition(".")[0])
        always.outcome = self._probe.seen[actor.id, event.path].read("outcome").value
        status, error = always.outcome["status"], always.outcome["error"]
        others = [path for path in nodes.paths() if path in actor.open and path != always.path]
        require(nodes.over_at < always.seq and not others, "`always` runs last", always)
        fits = status in self._statuses(nodes) and (error is None) == (status == "SUCCEEDED")
        require(fits, "`outcome` says how the work ended", always, always.outcome)
        self.tally[f"always after {status}"] += 1

    on_step_started = on_step_held = on_node_started

    def _statuses(self, nodes):
        """An abort that comes once the work is over may show or not."""
        first = nodes.actor.reached.get("0.-1") if not nodes.group else None
        own = Status.FAILED if nodes.has_failed or (first and first.ended.error) else "SUCCEEDED"
        halts, owner = nodes.actor.halts_of(nodes.path), nodes.path.rpartition(".")[0]
        if not halts:
            return {own}
        timed_out = all((halt.cause, halt.path) == ("timeout", owner) for halt in halts)
        return {Status.FAILED if timed_out else Status.ABORTED, *([] if nodes.halt else [own])}

    def on_node_ended(self, actor, event):
        node = actor.open[event.path]
        if isinstance(node.planned, plans.Component) and node.has_branches and not event.kept:
            self._check_end(*branches_of(node), event)

    def on_succeeded(self, actor, event):
        if not actor.began:
            return
        nodes = NodeList(actor, "0")
        always = self._check_end(nodes, event)
        if nodes.is_forced:
            require(event.status is Status.ABORTED, "a forced abort ends a run ABORTED", actor)
        elif always and not (always.ended.error and always.outcome["status"] == "SUCCEEDED"):
            status = {Status.STOPPED: "SUCCEEDED", Status.INVALIDATED: "FAILED"}
            same = always.outcome["status"] == status.get(event.status, event.status)
            require(same, "a run ends as `outcome` has said", actor, always.outcome)

    on_failed = on_aborted = on_succeeded

    def _check_end(self, nodes, event):
        if nodes.is_forced or not nodes.paths(plans.Always):
            return None
        always = nodes.cleanup(plans.Always)
        require(always and always.outcome, "`always` runs", nodes)
        if NodeList(nodes.actor, f"{always.path}.0").has_failed:
            has_failed = event.error or event.status is Status.ABORTED
            require(has_failed, "a failure of `always` fails what had succeeded", always)
        return always


class CutCalls:
    """`running` gives the nodes whose calls are really under way."""

    def __init__(self, history, running):
        self.tally = Counter()
        self._history, self._running = history, running
        self._cut = {}  # by node: the time at which its call was given up, and the setbacks by then

    def on_attempt_failed(self, actor, event):
        node = actor.open[event.path]
        is_late = event.error and event.error.type == "TimeoutError"
        if node.wait is Wait.STEP and (is_late or actor.is_halted(event.path)):
            self._cut[node] = self._history.now, self._history.setbacks

    def on_node_ended(self, actor, event):
        self.on_attempt_failed(actor, event)
        node = actor.open[event.path]
        if event.status is Status.SUCCEEDED or node.chose:
            self._cut.pop(node, None)

    def on_node_started(self, actor, event):
        if not isinstance(actor.node_at(event.path), plans.Cleanup):
            return
        place = actor.place_of(event.path)[:-1]
        for node in self._running():
            if node in self._cut and node.ended and _is_inside(node, actor.run, place):
                at, setbacks = self._cut[node]
                waited = self._history.now >= at + 5 * SECOND or setbacks != self._history.setbacks
                require(waited, "clean-up waits for a call that was given up", actor, event, node)
                self.tally["clean-ups beside a hung call"] += 1

    def on_failed(self, run, event):
        if not (run.began and _cleans_up(run)):
            return
        notes = "\n".join(event.error.notes)
        for node in () if notes.endswith(" more") else self._cut:
            if _is_inside(node, run, ()):
                said = f"{node.planned.name!r} was cut short" in notes
                require(said, "the run's error names a step that was cut short", run, node, notes)
                self.tally["steps named as cut short"] += 1

    on_aborted = on_failed

    def on_round_ended(self, poller, event):
        if not poller.halted:
            place = poller.place_of(str(event.number))
            for node in [each for each in self._cut if _is_inside(each, poller.run, place)]:
                del self._cut[node]


def _cleans_up(run):
    return any(isinstance(node, plans.Cleanup) for node in plans.descend(run.body))


def _is_inside(node, run, place):
    """Also through the children that were started for it, and were waited for."""
    own = node.actor.run
    if own is run:
        return is_within(node.place, place)
    starter = own.starter
    return bool(starter and starter.awaited is own and _is_inside(starter, run, place))
