"""The judges of one history, in the order in which they see each event."""

from tests.simulator import cleaning, flow, limits, rules
from tests.simulator.probe import Probe
from tests.simulator.restarts import Restarts
from tests.simulator.sharing import Sharing
from tests.simulator.starts import Starts
from tests.simulator.undoing import Undoing

_PLAIN = rules.Lifetimes, rules.Attempts, limits.Timers, limits.Loops, limits.Batches


class Panel:
    def __init__(self, history, views, running_nodes):
        self.probe = probe = Probe(history)
        restarts = Restarts(history, probe)
        self.keys = undoing = Undoing(history, probe, restarts)
        self.starts, self.sharing = Starts(history), Sharing(history, probe, views)
        races = flow.Races(history, probe, restarts)
        self._flow = races, flow.Graphs(history), flow.Timeouts(history)
        self.judges = [
            *(kind(history) for kind in (*_PLAIN, limits.Pollers)),
            *(undoing, cleaning.Always(history, probe), cleaning.CutCalls(history, running_nodes)),
            *(*self._flow, restarts, self.starts, *self.sharing.judges),
        ]
        for judge in self.judges:
            history.consult(judge)

    def check_idle(self, workers, now):
        self.sharing.check_idle(workers, now)
        for judge in self._flow:
            judge.check_idle(now)
