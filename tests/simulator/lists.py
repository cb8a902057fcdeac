"""How far a list of nodes has come, and how it has fared, from the plan and the history."""

from dataclasses import dataclass
from math import inf

from taskloom.events import plans


@dataclass
class NodeList:
    """That of a run, pass, round or item, or a branch. Times are the log's `seq`."""

    actor: object
    path: str

    def __str__(self):
        return f"{self.actor} {self.path}"

    @property
    def place(self):
        return self.actor.place_of(self.path)

    @property
    def group(self):
        return self.actor.reached.get(self.path.rpartition(".")[0])

    @property
    def planned(self):
        if not self.group:
            return self.actor.body
        return self.group.planned.branches[self.place[-1]]

    def paths(self, kind=plans.BaseNode):
        nodes = enumerate(self.planned)
        return [f"{self.path}.{position}" for position, node in nodes if isinstance(node, kind)]

    def cleanup(self, kind):
        """Its Undo or Always, if that has been reached."""
        return next((self.actor.reached.get(path) for path in self.paths(kind)), None)

    @property
    def work(self):
        cleanup = self.paths(plans.Cleanup)
        return [path for path in self.paths() if path not in cleanup]

    @property
    def over_at(self):
        """When only its clean-up was left."""
        return max((self.actor.closed.get(path, inf) for path in self.work), default=0)

    @property
    def ended_at(self):
        if any(path in self.actor.open for path in self.paths()):
            return inf
        return max([self.over_at, *(self.actor.closed.get(path, 0) for path in self.paths())])

    @property
    def has_failed(self):
        """By its work, and not by its clean-up."""
        nodes = (self.actor.reached.get(path) for path in self.work)
        return any(node and node.ended and node.counts_as_failed for node in nodes)

    @property
    def halt(self):
        """The first that came before its work was over."""
        halts = self.actor.halts_of(self.path)
        return halts[0] if halts and halts[0].seq < self.over_at else None

    @property
    def is_forced(self):
        return any(halt.cause == "force" for halt in self.actor.halts_of(self.path))


def branches_of(group):
    return [NodeList(group.actor, f"{group.path}.{n}") for n in range(len(group.planned.branches))]


def verdict(parallel):
    """The branches that have won, and when the rest were bound to be aborted."""
    first, winners, failures = parallel.planned.first, [], 0
    branches = sorted(branches_of(parallel), key=lambda branch: branch.ended_at)
    halted_at = min((halt.seq for halt in parallel.actor.halts_of(parallel.path)), default=inf)
    for branch in (each for each in branches if each.ended_at < halted_at):
        if branch.has_failed or branch.halt:
            failures += 1
            nodes = (branch.actor.reached.get(path) for path in branch.work)
            is_stale = any(node and node.is_stale for node in nodes)
            is_lost = first and (is_stale or len(branches) - failures < first)
            if is_lost or parallel.planned.stop_on_failure:
                return winners, branch.ended_at
        else:
            winners.append(branch)
            if len(winners) == first:
                return winners, branch.ended_at
    return winners, inf
