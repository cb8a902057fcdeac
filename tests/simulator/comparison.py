"""Holds each undisturbed run against the reference."""

from collections import Counter

from taskloom.actors.variables import public
from taskloom.events import plans, values
from taskloom.events.types import Status
from tests.simulator.places import inherit
from tests.simulator.restart_reference import RestartReference
from tests.simulator.violation import require


class Comparison:
    def __init__(self, script, tasks):
        self.tally = Counter()
        self._script = script
        self._tasks = tasks  # by their plans' digests
        self._memories = {}  # of each run that has been compared

    def compare(self, run, variables):
        """`variables` are None if the process died before it could announce them."""
        memory = self._memory_for(run)
        if run.disturbed or memory is None or run.plan not in self._tasks:
            return
        reference = RestartReference(self._script, run, memory)
        expected = reference.run(self._tasks[run.plan])
        ends, kept, error = _ends(run).items(), _kept(run), run.ended.error
        pairs = {
            "kept": (sorted(kept - reference.kept), sorted(reference.kept - kept)),
            "ends": (sorted(ends - reference.ends.items()), sorted(reference.ends.items() - ends)),
            "success": (run.ended.status is Status.SUCCEEDED, not expected.failed),
            "staleness": (bool(error and error.is_stale), expected.stale),
        }
        if not expected.failed:
            pairs["value"] = values.decode(run.ended.value), expected.value
        if variables is not None:
            names = [name for name in expected.variables if not name.startswith("errors.")]
            wanted = {name: expected.get(name) for name in [*names, "errors"]}
            pairs["variables"] = {"errors": {}} | values.decode_all(public(variables)), wanted
        for what, (got, wanted) in pairs.items():
            promise = "the outcome is the reference's"
            require(got == wanted, promise, run, f"{what} {got}", f"expected {wanted}")
        if not (run.was_cut or any(map(_is_beyond_memory, run.nodes.values()))):
            self._memories[run] = reference.memory
        self.tally += reference.tally + Counter(["compared", *_kinds(run)])

    def _memory_for(self, run):
        """None if it builds on a run of which the reference knows nothing."""
        if not run.predecessor or (run.restart and run.restart.from_start):
            return {}
        known = run.predecessor in self._memories
        return inherit(run, self._memories[run.predecessor]) if known else None


def _is_beyond_memory(node):
    """The reference cannot keep a group whole, nor a loop or batch that was undone in part."""
    planned = node.planned
    if isinstance(planned, plans.Always):
        return len(node.place) > 2
    if isinstance(planned, plans.Repeat):
        return plans.cleans_up(planned.body)
    has_undone = any(map(plans.cleans_up, getattr(planned, "branches", ()))) and node.ended.error
    return bool(getattr(planned, "first", None) or has_undone)


def _ends(run):
    return {
        place: node.ended.status is Status.SUCCEEDED
        for place, node in run.nodes.items()
        if not (isinstance(node.planned, plans.Group) or node.is_undo)
    }


def _kept(run):
    """An If that has chosen without a call of its function has kept its choice."""
    return {
        place
        for place, node in run.nodes.items()
        if node.ended.kept
        or (getattr(node.planned, "function", None) and node.chose and not node.attempt)
    }


def _kinds(run):
    if earlier := run.predecessor:
        yield "compared restarts"
        if earlier.predecessor:
            yield "restarts of restarts"
        if run.restart and run.restart.from_start:
            yield "from_start"
        elif run.restart and run.restart.from_node:
            yield "from_node" if run.plan == earlier.plan else "from_node on a changed plan"
