"""What no restart may do, however disturbed the runs before it were. It needs no reference."""

from collections import Counter
from dataclasses import dataclass, field

from taskloom.events import plans, values
from taskloom.events.types import Status
from tests.simulator.places import inherit, is_within, labelled, own_nodes
from tests.simulator.probe import Read
from tests.simulator.violation import require


@dataclass
class Work:
    """What has been done at one place, by a run or by those that it restarts."""

    succeeded: bool = False
    is_choice: bool = False
    value: object = None
    reads: dict = field(default_factory=dict)  # when it succeeded
    depth: int | None = None  # of the layers of variables round it
    key: str | None = None
    child: object = None
    item: object = None
    is_skipped: bool = False  # by a later run, so it has no part in the result round it
    signals: tuple = ()  # that it held when it ended, each with its place from here
    new_keys: bool = False  # it is in an item that has changed since
    begins_again: bool = False  # a plain loop whose last pass has failed


class Restarts:
    def __init__(self, history, probe):
        self.tally = Counter()
        self._history, self._probe = history, probe
        self._work = {}  # by run and place
        self._keys = set()
        self._pruned = False

    def check_key(self, node, key):
        self.check_same_key(self.at(node.actor, node.path), node, key)

    def check_same_key(self, work, node, key):
        if work.key is None:
            require(key not in self._keys, "steps never share a key, nor keep one if redone", node)
        else:
            require(key == work.key, "attempts and restarts share one key", node, key, work.key)
        work.key = key
        self._keys.add(key)

    def take_back(self, run, place):
        """The work there has been undone, so neither it nor what holds it is done."""
        self._work[run][place] = Work()
        for outer, work in self._work[run].items():
            if is_within(place, outer) and not work.is_choice:
                work.succeeded = False

    def begins_again(self, loop):
        return self.at(loop.parent.actor, loop.parent.path).begins_again

    def on_done(self, actor, event):
        """A restart does its clean-up anew."""
        for node in actor.reached.values():
            if isinstance(node.planned, plans.Cleanup):
                for place in self._within(actor.run, node.place):
                    del self._work[actor.run][place]

    def on_run_created(self, run, event):
        earlier, command = run.predecessor, run.restart
        self._work[run] = inherit(run, self._work[earlier]) if earlier else {}
        if command and command.from_node:
            start, _ = labelled(run.body)[command.from_node]
            self.take_back(run, start)
        if command and (command.from_start or command.from_node):
            newest = self._history.newest[event.task]
            require(event.plan == newest, "a restart that redoes work takes the newest plan", run)
        elif earlier:
            require(event.plan == earlier.plan, "a restart keeps the plan", run)

    def on_log_pruned(self, _, event):
        self._pruned = True

    def on_loop_started(self, loop, event):
        if self.begins_again(loop):
            own_places = {} if plans.cleans_up(loop.body) else dict(own_nodes(loop.body, ()))
            for place, work in self._within(loop.run, loop.parent.place).items():
                own = place[len(loop.parent.place) + 1 :] in own_places
                self._work[loop.run][place] = Work(key=work.key if own else None)

    def on_pass_started(self, loop, event):
        self.at(loop.parent.actor, loop.parent.path).begins_again = False
        for number in range(1, 1 if loop.started_parts else event.number):
            self._check_inner_reads(loop.parent.actor, loop.parent.path, number)

    def on_pass_ended(self, loop, event):
        node, failed = loop.parent.planned, event.status is Status.FAILED
        if failed and not (node.times or node.until or self._met_stale(loop)):
            self.at(loop.parent.actor, loop.parent.path).begins_again = True

    def on_batch_started(self, batch, event):
        for number, item in enumerate(map(values.decode, event.items)):
            work = self.at(batch, str(number))
            if work.item not in (None, [item]) and not work.succeeded:
                self.tally["changed items"] += 1
                _renew_keys(self._within(batch.run, batch.place_of(str(number))))
            if not work.succeeded:
                work.item = [item]
        for place, work in self._within(batch.run, batch.parent.place).items():
            if len(place) == len(batch.parent.place) + 1 and place[-1] >= len(event.items) > 0:
                work.item = []  # whatever comes back there counts as changed

    on_items_queued = on_batch_started  # a list this short is one lot

    def on_item_ended(self, batch, event):
        work = self.at(batch, str(event.number))
        if event.number in batch.intact:
            self.tally["intact items"] += 1
            promised = Status.SUCCEEDED, batch.intact[event.number]
            require((event.status, event.value) == promised, "an intact item is kept", batch, event)
        if event.status is Status.SUCCEEDED:
            reads = {"item": batch.opened.items[event.number], **batch.opened.inputs}
            if work.succeeded and f"{event.number}.0" in batch.reached:  # kept node by node
                same = work.reads["item"] == reads["item"]
                is_given_it = isinstance(batch.body[0], plans.Step)
                require(same or not is_given_it, "a kept item is unchanged", batch, event.number)
            elif work.succeeded:
                require(work.reads == reads, "a kept item is unchanged", batch, event.number)
                self._check_inner_reads(batch.parent.actor, batch.parent.path, event.number)
            work.succeeded, work.reads = True, reads

    def on_step_started(self, actor, event):
        is_undo = event.path in actor.undos  # as in an item that is kept, until it is stale
        if not (is_undo or isinstance(actor.node_at(event.path), plans.If)):
            self._check_new(actor, event.path)

    def on_node_started(self, actor, event):
        self._note_depth(actor, event.path)
        if child := event.kind == "child" and self._history.actors.get(event.actor):
            work = self.at(actor, event.path)
            if work.child and not (self._pruned and work.child.opened.key):  # which is shared
                self._check_child(work.child, child)
            is_own_restart = child.predecessor and not child.restart and not child.nodes
            differs = is_own_restart and child.opened.inputs != child.predecessor.opened.inputs
            if work.new_keys and differs:
                _renew_keys(self._work[child])
            work.child, work.new_keys = child, False

    def on_branch_chosen(self, actor, event):
        node, work = actor.open[event.path], self.at(actor, event.path)
        reads = self._probe.reads(actor, event.path)
        if node.planned.function and not node.attempt:
            same = work.succeeded and (work.value, _plain(work.reads)) == (
                event.choice,
                _plain(reads),
            )
            require(same, "a choice is kept only if what it read is unchanged", node)
        work.succeeded, work.value, work.reads = True, event.choice, reads
        work.is_choice = True

    def on_node_skipped(self, actor, event):
        if actor.run.predecessor:
            for work in self._within(actor.run, actor.place_of(event.path)).values():
                work.is_skipped = True

    def on_node_ended(self, actor, event):
        node, work = actor.open[event.path], self.at(actor, event.path)
        if _is_kept_whole(node.planned):
            self._end_whole(node, work, event)
        if isinstance(node.planned, plans.Group) or node.is_undo:
            return
        if event.status is not Status.SUCCEEDED:
            if event.kept:
                require(not work.succeeded, "only a failure stands as one", node)
            return
        reads = self._probe.reads(actor, event.path)
        if event.kept:
            self.tally["kept, checked by arguments"] += 1
            require(work.succeeded, "a restart keeps only what succeeded", node)
            require(work.value == event.value, "a kept result is the one that it had", node)
            same = _plain(work.reads) == _plain(reads)
            require(
                same, "a result is kept only if it would read the same", node, work.reads, reads
            )
            self._check_inner_reads(actor, event.path)
        else:
            self._check_new(actor, event.path)
        work.succeeded, work.value, work.reads, work.is_skipped = True, event.value, reads, False

    def _end_whole(self, group, work, event):
        has_succeeded = event.status is Status.SUCCEEDED
        if event.kept and has_succeeded:
            require(work.succeeded, "a restart keeps only what succeeded", group)
            self._check_inner_reads(group.actor, group.path)
            self.tally["groups kept whole"] += 1
        elif group.has_branches:
            require(not work.succeeded, "a race or `always` is redone only with its work", group)
            work.succeeded = has_succeeded

    def _check_new(self, actor, path):
        place = actor.place_of(path)
        work = self._work[actor.run]
        done = [work.get(place[:length]) for length in range(3, len(place), 2)] + [work.get(place)]
        is_new = not any(each and each.succeeded for each in done)
        require(is_new, "a restart never reruns what succeeded", actor, path)

    def _note_depth(self, actor, path):
        """A changed plan may put a layer round the node, or take one away."""
        own, depth = self.at(actor, path), self._probe.seen[actor.id, path].depth
        if (was := own.depth) not in (None, depth):
            for work in self._within(actor.run, actor.place_of(path)).values():
                work.depth = work.depth and work.depth + depth - was
                work.reads = {
                    label: read._replace(depth=read.depth + depth - was)
                    if isinstance(read, Read) and read.depth >= was
                    else read
                    for label, read in work.reads.items()
                }
        own.depth = depth

    def _check_inner_reads(self, actor, path, *iteration):
        """Of a loop or batch that is kept, or one pass or item of it."""
        self._note_depth(actor, path)
        node, outer = actor.node_at(path), actor.place_of(path)
        seen = self._probe.seen[actor.id, path]
        own_entries = {f"errors.{inner.name}" for inner in plans.descend([node])} | {"errors"}
        for place, work in self._work[actor.run].items():
            is_node = len(place) % 2 == 0 and place != outer
            if (
                is_node
                and work.succeeded
                and not work.is_skipped
                and is_within(place, (*outer, *iteration))
            ):
                for read in work.reads.values():
                    if read.name and read.name not in own_entries and read.depth < seen.depth:
                        same = seen.read(read.name).value == read.value
                        promise = "a result is kept only if it would read the same"
                        require(same, promise, actor, path, place, read)

    def _check_child(self, earlier, child):
        line = [earlier]
        while line[-1].successor:
            line.append(line[-1].successor)
        if child in line:
            self.tally["children taken up"] += 1
        else:
            differs = any(
                (each.opened.inputs, each.opened.key) != (child.opened.inputs, child.opened.key)
                for each in line
            )
            had_work = any(work.succeeded for work in self._work[line[-1]].values())
            is_other = (child.opened.task, child.opened.key) != (
                earlier.opened.task,
                earlier.opened.key,
            )
            is_fair = is_other or (differs and not had_work)
            require(is_fair, "a restart takes up the work of its children", earlier, child)

    def _met_stale(self, loop):
        return any(node.is_stale for node in loop.run.nodes.values() if node.actor is loop)

    def at(self, actor, path):
        return self._work[actor.run].setdefault(actor.place_of(path), Work())

    def _within(self, run, outer):
        return {place: work for place, work in self._work[run].items() if is_within(place, outer)}


def _is_kept_whole(node):
    if isinstance(node, plans.Component):
        return any(isinstance(inner, plans.Always) for inner in node.branches[0])
    return isinstance(node, plans.Parallel) and node.first


def _renew_keys(by_place):
    for work in by_place.values():
        work.key, work.new_keys = None, True


def _plain(reads):
    return {label: read.value for label, read in reads.items()}
