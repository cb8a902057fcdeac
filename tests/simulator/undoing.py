"""What docs/undo.md promises of `undo=`. It keeps its own account, and reads no `Effect`."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from taskloom.events import plans, values
from taskloom.events.types import Status
from tests.simulator.lists import NodeList, branches_of, verdict
from tests.simulator.places import inherit, is_within, labelled
from tests.simulator.violation import require

DONE, FAILED, UNREACHED = "done", "its undo has failed", "not reached by this restart"


@dataclass(eq=False)
class Deed:
    """A success that has an undo, and has not been undone."""

    name: str
    undo: plans.Step
    variables: dict  # those that the undo reads
    rank: tuple
    state: str = DONE
    depth: int = 0  # how far inside the list that failed to undo it
    key: str | None = None  # of its undo
    was_kept: bool = False
    missed_by: frozenset = frozenset()  # how far out the nodes are that were walked without it
    is_optional: bool = False  # its node is gone from the plan


class Undoing:
    def __init__(self, history, probe, restarts):
        self.tally = Counter()
        self._history, self._probe, self._restarts = history, probe, restarts
        self._deeds = {}  # by run and place
        self._first = defaultdict(list)  # by run: those that it undoes before all else
        self._under_way = {}  # by actor and path of an undo: its deed, and the place of that

    def check_key(self, node, key):
        if not node.is_undo:
            self._restarts.check_key(node, key)
            return
        deed, _ = self._under_way[node.actor, node.path]
        self._restarts.check_same_key(deed, node, key)

    # What there is to undo

    def on_run_created(self, run, event):
        earlier, command = run.predecessor, run.restart
        self._deeds[run] = inherit(run, self._deeds[earlier]) if earlier else {}
        if earlier and not (command and command.from_start):
            self._first[run] = list(self._first[earlier])
        if command and command.from_node:
            self._first[run] += self._redone(run, earlier)
        for deed in self._deeds[run].values():
            deed.state = UNREACHED
        for deed in self._first[run]:
            deed.state = DONE

    def _redone(self, run, earlier):
        staying = {deed.rank for deed in self._deeds[run].values()}
        names = {node.name for _, node in labelled(run.body).values()}
        for place, deed in self._deeds[earlier].items():
            if deed.rank not in staying:
                own = [
                    each for each in labelled(earlier.body).values() if is_within(place, each[0])
                ]
                deed.is_optional = own[-1][1].name not in names or -1 in place
                yield deed
                holders = [at for at, node in own if node.name in names and deed.is_optional]
                for old in holders[-1:]:  # it stays with a group that is kept whole
                    for new, copy in inherit(run, {old: deed}).items():
                        self._deeds[run][*new, -1, deed.rank, *place[len(old) + 2 :]] = copy

    def on_loop_started(self, loop, event):
        """What the earlier passes have left stays in the loop, at a place that no node has."""
        deeds, outer = self._deeds[loop.run], loop.parent.place
        for place in self._within(loop.run, outer) if self._restarts.begins_again(loop) else ():
            deed = deeds.pop(place)
            deeds[*outer, 0, deed.rank] = deed

    def on_node_ended(self, actor, event):
        node = actor.open[event.path]
        is_refused = event.error and event.error.is_stale and not event.error.where
        is_repeat = isinstance(node.planned, plans.Repeat) and not event.kept  # it may not begin
        if (node.awaited or node.has_branches or is_repeat) and not is_refused:
            for place, deed in self._within(actor.run, node.place).items():
                distance = {len(place) - len(node.place)}
                deed.missed_by -= distance
                deed.missed_by |= distance if deed.state == UNREACHED else set()
        if node.is_undo:
            self._end_undo(node, event)
        elif event.kept:
            self._keep(node)
        elif isinstance(node.planned, plans.Undo):
            self._end_first(node, event)
        elif node.has_branches and not isinstance(node.planned, plans.Always):
            for branch in branches_of(node):
                self._check_end(branch)
        elif getattr(node.planned, "undo", None) and event.status is Status.SUCCEEDED:
            self._add(node, values.decode(event.value))

    def _add(self, node, value):
        planned, seen = node.planned, self._probe.seen[node.actor.id, node.path]
        variables = {
            name: value if name == (planned.into or planned.name) else seen.read(name).value
            for name in self._reads(planned.undo)
        }
        require(node.place not in self._deeds[node.actor.run], "nothing is done twice", node)
        deed = Deed(planned.name, planned.undo, variables, (self._history.seq,))
        self._deeds[node.actor.run][node.place] = deed

    def _keep(self, node):
        """An undo that has failed inside what is kept whole is not tried again."""
        for place, deed in self._within(node.actor.run, node.place).items():
            if len(place) - len(node.place) in deed.missed_by:
                continue
            stays_failed = 0 < deed.depth < len(place) - len(node.place)
            deed.state, deed.was_kept = FAILED if stays_failed else DONE, True
            deed.is_optional = False
            deed.rank = (self._history.seq, *deed.rank)
            deed.depth *= stays_failed
            self.tally["deeds kept"] += 1

    def _reads(self, undo):
        named = [name for name in self._history.parameters[undo.name] if name not in undo.inputs]
        return named + [source.var for source in undo.inputs.values() if source.var]

    # Undoing it

    def on_step_started(self, actor, event):
        if event.path in actor.undos and event.path not in actor.open:
            self._begin_undo(actor, event.path)

    on_step_held = on_node_started = on_step_started

    def _begin_undo(self, actor, path):
        cleanup, seen = actor.open[path.rsplit(".", 2)[0]], self._probe.seen[actor.id, path]
        beside = [each for each in actor.open if each.startswith(f"{cleanup.path}.")]
        require(not beside, "undos run one at a time", cleanup)
        if cleanup.is_first:
            waiting = dict.fromkeys(self._first[actor])
        else:
            within = self._within(actor.run, cleanup.place[:-1])
            waiting = {deed: place for place, deed in within.items()}
        waiting = {deed: place for deed, place in waiting.items() if deed.state == DONE}
        named = [deed for deed in waiting if deed.undo == actor.undos[path]]
        require(named, "only a success is undone, and once", actor, path)
        fitting = [
            deed
            for deed in named
            if all(seen.read(name).value == value for name, value in deed.variables.items())
        ]
        require(fitting, "an undo reads the variables as they stood", actor, path, *named)
        deed = max(fitting, key=lambda each: each.rank)
        later = [each for each in waiting if each.rank > deed.rank and not each.is_optional]
        if cleanup.is_first:  # a kept one has two times, and the manual does not say which counts
            later = [each for each in later if not (each.was_kept or deed.was_kept)]
        require(not later, "the latest is undone first", actor, path, *later)
        self._under_way[actor, path] = deed, waiting[deed]

    def _end_undo(self, node, event):
        (deed, place), run = self._under_way.pop((node.actor, node.path)), node.actor.run
        self.tally[f"undos {event.status.lower()}"] += 1
        if event.status is Status.FAILED:
            deed.state, deed.depth = FAILED, len(place) - len(node.place[:-3]) if place else 0
        elif event.status is Status.SUCCEEDED and place:
            del self._deeds[run][place]
            run.undone.append(place)
            self._restarts.take_back(run, place)
        elif event.status is Status.SUCCEEDED:
            self._first[run].remove(deed)
            self.tally["undos before from_node"] += 1

    def _end_first(self, undo, event):
        if undo.is_first and event.status is not Status.ABORTED:
            first = self._first[undo.actor]
            first[:] = [deed for deed in first if deed.state == FAILED or not deed.is_optional]
            left = [deed for deed in first if deed.state == DONE]
            require(not left, "from_node first undoes what it redoes", undo, *left)

    def on_any(self, actor, event):
        if self._first.get(actor) and event.type in ("step_started", "node_started", "step_held"):
            left = [deed for deed in self._first[actor] if not deed.is_optional]
            is_cleanup = actor.cleanup_round(event.path)
            require(is_cleanup or not left, "from_node redoes nothing that is not undone", *left)
            if not is_cleanup:
                self._first[actor] = []

    # The ends of lists

    def on_item_ended(self, actor, event):
        if str(event.number) not in actor.opened.kept:
            self._check_end(NodeList(actor, str(event.number)))

    on_pass_ended = on_item_ended

    def on_round_ended(self, poller, event):
        self._check_end(round := NodeList(poller, str(event.number)))
        if not round.halt:
            self._forget(poller.run, round.place)

    def on_succeeded(self, actor, event):
        if actor.began:
            self._check_end(NodeList(actor, "0"))
            self._check_error(actor, event)

    on_failed = on_aborted = on_succeeded

    def _check_end(self, nodes):
        deeds = self._within(nodes.actor.run, nodes.place).values()
        if not _has_to_undo(nodes):
            require(not nodes.cleanup(plans.Undo), "only what has failed is undone", nodes)
        elif not nodes.is_forced:
            left = [deed for deed in deeds if deed.state == DONE]
            require(not left, "what has failed undoes all its work", nodes, *left)

    def _check_error(self, run, event):
        notes = "\n".join(event.error.notes) if event.error else None
        if notes is None or notes.endswith(" more"):
            return
        is_forced = NodeList(run, "0").is_forced
        for deed in [*self._deeds[run].values(), *self._first[run]]:
            is_left = deed.state == FAILED or (deed.state == DONE and is_forced)
            if is_left and not deed.is_optional:
                promise = "the run's error names what was not undone"
                require(f"{deed.name!r} was not undone" in notes, promise, run, deed, notes)
                self.tally["deeds named as not undone"] += 1

    def _within(self, run, outer):
        return {place: deed for place, deed in self._deeds[run].items() if is_within(place, outer)}

    def _forget(self, run, outer):
        for place in self._within(run, outer):
            del self._deeds[run][place]


def _has_to_undo(nodes):
    group = nodes.group and nodes.group.planned
    match group:
        case None if nodes.actor.opened.type == "polling_started":
            return bool(nodes.halt)
        case plans.Parallel() if nodes.over_at > verdict(nodes.group)[1]:
            return True
        case plans.Component() if not (group.on_failure or group.timeout):
            if not nodes.paths(plans.Always):
                return False
        case plans.If(on_failure=None) | plans.Graph():
            return False
    return bool(nodes.halt or nodes.has_failed)
