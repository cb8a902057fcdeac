"""What a restart keeps of one earlier run, pass or item, found by replaying its nodes.

Each result is kept with a digest of each variable that its node read, so that the new walk can tell
whether it still holds. Nothing is recorded for this while a run goes well.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from taskloom.actors.variables import ERRORS, Variables
from taskloom.actors.walk.handler import NodeHandler, Walk
from taskloom.actors.walk.nodes.child import NOTHING_KEPT
from taskloom.actors.walk.progress import Progress
from taskloom.actors.walk.reads import Digests
from taskloom.events import plans, values
from taskloom.events.events import BranchChosen, Kept, NodeEnded, NodeEvent, NodeSkipped
from taskloom.events.plans import Parameters
from taskloom.events.types import Status
from taskloom.events.values import NULL


class Replay:
    """`changed` has the old digests of those variables round a loop or batch that differ today."""

    def __init__(
        self,
        walk: Walk,
        nodes: plans.Nodes,
        parameters: Parameters,
        changed: Mapping[str, str],
    ) -> None:
        self._walk = walk
        self._nodes = nodes
        self.parameters = parameters
        self._changed = changed
        self._digests = Digests()

    def kept(
        self, number: int, variables: Variables, events: Iterable[NodeEvent]
    ) -> dict[str, Kept]:
        """By path: the results, the actors whose work is taken up in turn, and the choices.

        A choice is made again if it followed a failure that is tried again.
        """
        progress, failures = Progress(), _Failures()
        progress.enter(number, self._nodes, variables)
        reads: dict[str, dict[str, str]] = {}
        kept: dict[str, Kept] = {}
        choices: list[BranchChosen] = []
        for event in events:
            if not isinstance(event, NodeSkipped):
                node = progress.handler(self._walk, event.path)
                if event.path not in reads:
                    reads[event.path] = self._read_by(node, variables)
                    failures.note_reads(event.path, reads[event.path])
                if isinstance(event, BranchChosen):
                    choices.append(event)
                elif isinstance(event, NodeEnded):
                    failures.note_end(node, event)
                    if work := _work_of(node, event, reads[event.path]):
                        kept[event.path] = work
            progress.apply(self._walk, event)
        standing = failures.standing()
        first_redone = _first_in_each_list(failures.by_path.keys() - standing.keys())
        for event in choices:
            is_settled = all(at <= first_redone.get(nodes, at) for nodes, at in _lists(event.path))
            settled = Kept(choice=event.choice, read=reads[event.path])
            kept[event.path] = settled if is_settled else NOTHING_KEPT
        return kept | {path: failure for path, failure in standing.items() if failure}

    def _read_by(self, node: NodeHandler[Any], own: Variables) -> dict[str, str]:
        variables = node.frame.variables
        read = self._digests.of(node.reads(node.node, self.parameters, variables), variables)
        for reference in read.keys() & self._changed.keys():
            name = reference.partition(".")[0]
            if name == ERRORS or not _is_set_within(own, variables, name):
                read[reference] = self._changed[reference]
        return read


def _is_set_within(outermost: Variables, variables: Variables, name: str) -> bool:
    while name not in variables.own and variables is not outermost and variables.outer:
        variables = variables.outer
    return name in variables.own


def _work_of(node: NodeHandler[Any], ended: NodeEnded, read: dict[str, str]) -> Kept | None:
    """None leaves what an earlier restart kept there, if anything."""
    refused = ended.error and ended.error.is_stale and not ended.error.where
    if ended.kept or refused or node.branches:
        return None
    if ended.status is Status.SUCCEEDED:
        return Kept(True, ended.value, ended.writes, node.actor or None, read=read)
    if isinstance(node.node, plans.If):
        return NOTHING_KEPT  # it was asked again, and gave no answer
    return Kept(actor=node.actor, read=read) if node.actor else None


class _Write(NamedTuple):
    path: str
    shows: bool = True  # false for an entry of `errors` that was cleared


class _Failures:
    """Finds those that stand: the ignored ones that a later node has read, and all inside them.

    Which node is later is a matter of paths. In the log, branches are mixed as they chanced to run.
    """

    def __init__(self) -> None:
        self.by_path: dict[str, Kept | None] = {}  # a group has nothing of its own
        self._ignored: set[str] = set()
        self._writes: dict[str, list[_Write]] = defaultdict(list)  # of each variable
        self._errors: dict[str, list[_Write]] = defaultdict(list)  # and each entry of `errors`
        self._read_values: set[str] = set()  # the paths whose variables were read
        self._read_failures: set[str] = set()

    def note_end(self, node: NodeHandler[Any], ended: NodeEnded) -> None:
        planned, path = node.node, ended.path
        for name in [*ended.writes, planned.into] if planned.into else ended.writes:
            self._writes[name].append(_Write(path))
        for name, message in values.fields(ended.writes.get(ERRORS, NULL)).items():
            self._errors[name].append(_Write(path, message != NULL))
        has_entry = bool(ended.error and (planned.on_failure or not node.branches))
        if has_entry or planned.name in self._errors:
            self._errors[planned.name].append(_Write(path, has_entry))
        if ended.status is not Status.FAILED or ended.error is None:
            return
        failure = Kept(False, ended.value, ended.writes, node.actor or None, error=ended.error)
        self.by_path[path] = None if node.branches else failure
        if planned.on_failure == "ignore" and not ended.error.is_stale:
            self._ignored.add(path)

    def note_reads(self, reader: str, references: Iterable[str]) -> None:
        for reference in references:
            name, _, entry = reference.partition(".")
            if name != ERRORS:
                writes = self._writes.get(reference) or self._writes.get(name, [])
                paths = list(_seen_from(reader, [writes]))
                self._read_values.update(paths)
            else:
                entries = [self._errors.get(entry, [])] if entry else self._errors.values()
                paths = list(_seen_from(reader, entries))
            self._read_failures.update(path for path in paths if path in self.by_path)

    def standing(self) -> dict[str, Kept | None]:
        """A failure is news of the groups round it, and a group's value of any failure in it."""
        told = {outer for path in self._read_failures for outer in _outwards(path)}
        shown = {path for path in self._ignored if self._read_values.intersection(_outwards(path))}
        seen = (told & self._ignored) | shown
        return {
            path: failure
            for path, failure in self.by_path.items()
            if seen.intersection(_outwards(path))
        }


def updated(older: dict[str, Kept], newer: dict[str, Kept]) -> dict[str, Kept]:
    """What was not reached again stays, and so does each key. An empty entry voids the older."""
    both = older | {
        path: replace(kept, key=older[path].key) if path in older else kept
        for path, kept in newer.items()
    }
    return {path: kept for path, kept in both.items() if kept != NOTHING_KEPT}


def with_new_keys(kept: dict[str, Kept]) -> dict[str, Kept]:
    """For work in an item that has changed. Each actor in it passes this on to those in itself."""
    return {path: replace(each, key=None, new_keys=bool(each.actor)) for path, each in kept.items()}


def precedes(first: str, second: str) -> bool:
    """Whether the one ends before the other begins. Branches of one group are in no order."""
    for depth, (one, other) in enumerate(zip(first.split("."), second.split("."), strict=False)):
        if one != other:
            return depth % 2 == 1 and int(one) < int(other)
    return False


def _seen_from(reader: str, variables: Iterable[list[_Write]]) -> Iterator[str]:
    """The path that last set each variable, of those before the reader."""
    for writes in variables:
        last = next((write for write in reversed(writes) if precedes(write.path, reader)), None)
        if last and last.shows:
            yield last.path


def _first_in_each_list(paths: Iterable[str]) -> dict[str, int]:
    first: dict[str, int] = {}
    for path in paths:
        for nodes, position in _lists(path):
            first[nodes] = min(position, first.get(nodes, position))
    return first


def _lists(path: str) -> Iterator[tuple[str, int]]:
    """The path of each list of nodes round a node, with its position there."""
    for outer in _outwards(path):
        nodes, _, position = outer.rpartition(".")
        yield nodes, int(position)


def _outwards(path: str) -> list[str]:
    """A node's path, and those of the groups round it."""
    numbers = path.split(".")
    return [".".join(numbers[:end]) for end in range(len(numbers), 0, -2)]
