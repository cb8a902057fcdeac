"""The judges of one history, in the order in which they see each event."""

from tests.simulator import cleaning, flow, limits, rules
from tests.simulator.probe import Probe
from tests.simulator.pruning import Pruning
from tests.simulator.restarts import Restarts
from tests.simulator.rounds import Rounds
from tests.simulator.sharing import Sharing
from tests.simulator.starts import Starts
from tests.simulator.undoing import Undoing

_PLAIN = rules.Lifetimes, rules.Attempts, limits.Timers, limits.Loops, limits.Batches


class Panel:
    def __init__(self, history, disk, running_nodes, keep):
        self.probe = probe = Probe(history)
        restarts = Restarts(history, probe)
        self._undoing = undoing = Undoing(history, probe, restarts)
        self.starts, self.sharing = Starts(history), Sharing(history, probe, disk.views)
        races = flow.Races(history, probe, restarts)
        self.rounds, self.pruning = Rounds(history, disk.views), Pruning(history, disk, keep)
        self._flow = self.rounds, races, flow.Graphs(history), flow.Timeouts(history)
        self.judges = [
            *(kind(history) for kind in (*_PLAIN, limits.Pollers)),
            *(undoing, cleaning.Always(history, probe), cleaning.CutCalls(history, running_nodes)),
            *(*self._flow, restarts, self.starts, *self.sharing.judges, *self.pruning.judges),
        ]
        for judge in self.judges:
            history.consult(judge)

    def begin_turn(self, commands):
        self.starts.begin_turn()
        self.sharing.capacity.begin_turn()
        self.pruning.begin_turn(commands)

    def check_job(self, node, job):
        self._undoing.check_key(node, job.idempotency_key)
        self.rounds.check_job(node, job)

    def check_idle(self, workers, now):
        self.sharing.check_idle(workers, now)
        for judge in self._flow:
            judge.check_idle(now)
