"""What a restart keeps of one earlier run, pass or item, found by replaying its nodes.

Each result is kept with a digest of each variable that its node read, so that the new walk can tell
whether it still holds. Nothing is recorded for this while a run goes well.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from taskloom.actors.walk.handler import NodeHandler, Walk
from taskloom.actors.walk.progress import Progress
from taskloom.actors.walk.reads import Digests, Parameters
from taskloom.actors.walk.variables import ERRORS, Variables
from taskloom.events import plans, values
from taskloom.events.events import BranchChosen, Kept, NodeEnded, NodeEvent, NodeSkipped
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
        choices: list[tuple[BranchChosen, int]] = []  # each with how many failures came before
        for event in events:
            if not isinstance(event, NodeSkipped):
                node = progress.handler(self._walk, event.path)
                if event.path not in reads:
                    reads[event.path] = self._read_by(node, variables)
                    failures.note_reads(reads[event.path])
                if isinstance(event, BranchChosen):
                    choices.append((event, len(failures.by_path)))
                elif isinstance(event, NodeEnded):
                    failures.note_end(node, event)
                    if work := _work_of(node, event, reads[event.path]):
                        kept[event.path] = work
            progress.apply(self._walk, event)
        standing = failures.standing()
        redone = (at for at, path in enumerate(failures.by_path) if path not in standing)
        first_redone = next(redone, len(standing))
        for event, earlier in choices:
            if earlier <= first_redone:
                kept[event.path] = Kept(choice=event.choice, read=reads[event.path])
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
    return Kept(actor=node.actor, read=read) if node.actor else None


class _Failures:
    """Finds those that stand: the ignored ones that a later node has read, and all inside them."""

    def __init__(self) -> None:
        self.by_path: dict[str, Kept | None] = {}  # in order; a group has nothing of its own
        self._ignored: set[str] = set()
        self._writers: dict[str, str] = {}  # the path that last set each variable
        self._errors: dict[str, str] = {}  # and each entry of `errors`
        self._read: set[str] = set()

    def note_end(self, node: NodeHandler[Any], ended: NodeEnded) -> None:
        planned, path = node.node, ended.path
        names = [*ended.writes, planned.into] if planned.into else ended.writes
        self._writers.update(dict.fromkeys(names, path))
        self._errors.pop(planned.name, None)
        if ended.status is not Status.FAILED or ended.error is None:
            return
        entries = [*values.fields(ended.writes.get(ERRORS, NULL)), planned.name]
        self._errors.update(dict.fromkeys(entries, path))
        failure = Kept(False, ended.value, ended.writes, node.actor or None, error=ended.error)
        self.by_path[path] = None if node.branches else failure
        if planned.on_failure == "ignore" and not ended.error.is_stale:
            self._ignored.add(path)

    def note_reads(self, references: Iterable[str]) -> None:
        for reference in references:
            name, _, entry = reference.partition(".")
            if name != ERRORS:
                paths = [self._writers.get(reference) or self._writers.get(name)]
            else:
                paths = [self._errors.get(entry)] if entry else [*self._errors.values()]
            for path in filter(None, paths):
                self._read.add(path)
                if path in self.by_path:  # which is also news of the ignored groups that it failed
                    self._read.update(self._ignored.intersection(_outwards(path)))

    def standing(self) -> dict[str, Kept | None]:
        """The value of a group may show the failure of any node in it."""
        seen = {path for path in self._ignored if self._read.intersection(_outwards(path))}
        return {
            path: failure
            for path, failure in self.by_path.items()
            if seen.intersection(_outwards(path))
        }


def _outwards(path: str) -> list[str]:
    """A node's path, and those of the groups round it."""
    numbers = path.split(".")
    return [".".join(numbers[:end]) for end in range(len(numbers), 0, -2)]
