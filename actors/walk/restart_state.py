"""What a restart keeps of one earlier run, pass or item, found by replaying its nodes.

Each result is kept with a digest of each variable that its node read, so that the new walk can tell
whether it still holds. Nothing is recorded for this while a run goes well.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from msgspec.structs import replace

from taskloom.actors.reads import CHANGED, Digests
from taskloom.actors.variables import ERRORS, Variables
from taskloom.actors.walk.dataflow import following, is_seen_by, may_read, outwards
from taskloom.actors.walk.effects import followed_by, without_undone
from taskloom.actors.walk.handler import NodeHandler, Walk
from taskloom.actors.walk.nodes.child import NOTHING_KEPT
from taskloom.actors.walk.progress import Progress, WalkEvent
from taskloom.events import plans, values
from taskloom.events.effects import Effects
from taskloom.events.events import BranchChosen, Halted, Kept, NodeEnded, NodeSkipped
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
        undone: Iterable[int] = (),
    ) -> None:
        self._walk = walk
        self._nodes = nodes
        self.parameters = parameters
        self._changed = changed
        self.digests = Digests(walk.digests)
        self.undone = set(undone)  # the effects, by `seq`. It grows with what is replayed

    @classmethod
    def within(
        cls, actor: Walk, node: plans.Repeat, changed: Mapping[str, str], undone: Iterable[int]
    ) -> Self:
        """For the passes or items that a loop or batch takes up."""
        parameters = actor.context.parameters(actor.context.plan_of(actor.run_id))
        return cls(actor, node.body, parameters, changed, undone)

    def kept(
        self,
        number: int,
        variables: Variables,
        events: Iterable[WalkEvent],
        *,
        has_succeeded: bool = False,
        undo_first: Effects = (),
    ) -> dict[str, Kept]:
        """By path: the results, the actors whose work is taken up in turn, and the choices.

        A choice is made again if it followed a failure that is tried again. In a list that
        `has_succeeded`, none is.
        """
        progress, failures = Progress(), _Failures(self._nodes)
        progress.enter(number, self._nodes, variables, undo_first)
        reads: dict[str, dict[str, str]] = {}
        kept: dict[str, Kept] = {}
        choices: list[BranchChosen] = []
        for event in events:
            if isinstance(event, Halted):
                progress.halt(event)
                continue
            node = (
                None if isinstance(event, NodeSkipped) else progress.handler(self._walk, event.path)
            )
            if node and isinstance(event, NodeEnded):
                self.undone.update(node.revoked())
            if node and not (node.frame.cleanup or isinstance(node.node, plans.Cleanup)):
                if event.path not in reads:
                    references = node.reads(node.node, self.parameters, node.frame.variables)
                    reads[event.path] = self._digested(references, node, variables)
                    failures.note_reads(event.path, reads[event.path])
                if isinstance(event, BranchChosen):
                    choices.append(event)
                elif isinstance(event, NodeEnded):
                    whole, read = node.whole(event), reads[event.path]
                    if whole and node.branches:
                        references = may_read((node.node,), self.parameters, set())
                        read = self._digested(references, node, variables)
                    if whole and whole.effects:  # even a failure that stands is taken up if undone
                        whole.read = read
                    failures.note_end(node, event, whole)
                    if work := _work_of(node, event, whole, read):
                        kept[event.path] = work
            progress.apply(self._walk, event)
        standing = failures.by_path if has_succeeded else failures.standing()
        is_unsettled = following(self._nodes, failures.own - standing.keys())
        for event in choices:
            settled = Kept(choice=event.choice, read=reads[event.path])
            kept[event.path] = NOTHING_KEPT if is_unsettled(event.path) else settled
        return kept | {path: failure for path, failure in standing.items() if failure}

    def updated(self, older: dict[str, Kept], newer: dict[str, Kept]) -> dict[str, Kept]:
        """What was not reached again stays, and so does each key, unless it has been undone."""
        both = older | {
            path: followed_by(older[path], kept) if path in older else kept
            for path, kept in newer.items()
        }
        left = without_undone(both, self._nodes, self.undone)
        return {path: kept for path, kept in left.items() if kept != NOTHING_KEPT}

    def _digested(
        self, references: Iterable[str], node: NodeHandler[Any], own: Variables
    ) -> dict[str, str]:
        variables = node.frame.variables
        read = self.digests.of(references, variables)
        for reference in read.keys() & self._changed.keys():
            name = reference.partition(".")[0]
            is_own = _is_set_within(own, variables, name)
            if reference == ERRORS and is_own:  # it read its own with outer ones that are gone
                read[reference] = CHANGED
            elif name == ERRORS or not is_own:
                read[reference] = self._changed[reference]
        return read


def _is_set_within(outermost: Variables, variables: Variables, name: str) -> bool:
    while name not in variables.own and variables is not outermost and variables.outer:
        variables = variables.outer
    return name in variables.own


def _work_of(
    node: NodeHandler[Any], ended: NodeEnded, whole: Kept | None, read: dict[str, str]
) -> Kept | None:
    """None leaves what an earlier restart kept there, if anything."""
    refused = ended.error and ended.error.is_stale and not ended.error.where
    if ended.kept or refused or whole is None:
        return None
    if whole.succeeded:
        return replace(whole, read=read)
    if isinstance(node.node, plans.If):
        return NOTHING_KEPT  # it was asked again, and gave no answer
    return Kept(actor=node.actor, read=read, effects=whole.effects) if node.actor else None


class _Write(NamedTuple):
    path: str
    shows: bool = True  # false for an entry of `errors` that was cleared


class _Failures:
    """Finds those that stand: the ignored ones that a later node has read, all inside them, and
    all inside a race that was won.

    Which node is later is a matter of paths. In the log, branches are mixed as they chanced to run.
    """

    def __init__(self, nodes: plans.Nodes) -> None:
        self._nodes = nodes
        self.by_path: dict[str, Kept | None] = {}  # most groups have nothing of their own
        self.own: set[str] = set()  # not kept from an earlier run, nor just passed on by a group
        self._passed_on: set[str] = set()
        self._ignored: set[str] = set()
        self._won: set[str] = set()  # the groups that succeeded, and are kept whole
        self._writes: dict[str, list[_Write]] = defaultdict(list)  # of each variable
        self._errors: dict[str, list[_Write]] = defaultdict(list)  # and each entry of `errors`
        self._read_values: set[str] = set()  # the paths whose variables were read
        self._read_failures: set[str] = set()

    def note_end(self, node: NodeHandler[Any], ended: NodeEnded, whole: Kept | None) -> None:
        planned, path = node.node, ended.path
        for name in [*ended.writes, planned.into] if planned.into else ended.writes:
            self._writes[name].append(_Write(path))
        for name, message in values.fields(ended.writes.get(ERRORS, NULL)).items():
            self._errors[name].append(_Write(path, message != NULL))
        has_entry = bool(ended.error and (planned.on_failure or not node.branches))
        if has_entry or (planned.name in self._errors and node.clears_error()):
            self._errors[planned.name].append(_Write(path, has_entry))
        if whole and whole.succeeded and node.branches:
            self._won.add(path)
        if ended.status is not Status.FAILED or ended.error is None:
            return
        self.by_path[path] = None if ended.error.is_stale else whole
        if not (ended.kept or (whole is None and path in self._passed_on)):
            self.own.add(path)
        self._passed_on.update(outwards(path))
        if planned.on_failure == "ignore" and not ended.error.is_stale:
            self._ignored.add(path)

    def note_reads(self, reader: str, references: Iterable[str]) -> None:
        for reference in references:
            name, _, entry = reference.partition(".")
            if name != ERRORS:
                writes = self._writes.get(reference) or self._writes.get(name, [])
                paths = list(self._seen_from(reader, [writes]))
                self._read_values.update(paths)
            else:
                entries = [self._errors.get(entry, [])] if entry else self._errors.values()
                paths = list(self._seen_from(reader, entries))
            self._read_failures.update(path for path in paths if path in self.by_path)

    def standing(self) -> dict[str, Kept | None]:
        """A failure is news of the groups round it, and a group's value of any failure in it."""
        told = {outer for path in self._read_failures for outer in outwards(path)}
        shown = {path for path in self._ignored if self._read_values.intersection(outwards(path))}
        seen = (told & self._ignored) | shown | self._won
        return {
            path: failure
            for path, failure in self.by_path.items()
            if seen.intersection(outwards(path))
        }

    def _seen_from(self, reader: str, variables: Iterable[list[_Write]]) -> Iterator[str]:
        """The path that last set each variable, of those before the reader."""
        for writes in variables:
            seen = (each for each in reversed(writes) if is_seen_by(self._nodes, each.path, reader))
            if (last := next(seen, None)) and last.shows:
                yield last.path


def with_new_keys(kept: dict[str, Kept]) -> dict[str, Kept]:
    """For work in an item that has changed. Each actor in it passes this on to those in itself."""
    return {path: replace(each, key=None, new_keys=bool(each.actor)) for path, each in kept.items()}
