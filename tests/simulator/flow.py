"""What docs/flow.md promises of races, timeouts and graphs, however disturbed a run is."""

from collections import Counter, defaultdict
from math import inf
from typing import NamedTuple

from taskloom.events import plans, values
from taskloom.events.types import Status, Wait, as_key
from tests.simulator.lists import NodeList, branches_of, verdict
from tests.simulator.places import is_within
from tests.simulator.violation import require


class Held(NamedTuple):
    place: tuple
    signal: tuple
    node: object  # that took it, or was kept with it


class Races:
    def __init__(self, history, probe, restarts):
        self.tally = Counter()
        self._history, self._probe, self._restarts = history, probe, restarts
        self._owed = defaultdict(Counter)  # by run: the signals that losers have to give back
        self._taken = defaultdict(Counter)  # by run: those on their way to a node
        self._held = defaultdict(list)  # by run

    def on_halted(self, actor, event):
        if event.path and event.cause in ("race", "stop_on_failure"):
            parallel = actor.open[event.path]
            require(verdict(parallel)[1] < inf, "branches are aborted once it is decided", parallel)

    def check_idle(self, now):
        for node in self._history.open_nodes():
            if isinstance(node.planned, plans.Parallel) and not node.actor.is_halted(node.path):
                decided_at = verdict(node)[1]
                require(decided_at == inf, "a Parallel that is decided aborts the rest", node)
        for run in self._history.open.values():
            self._check_signals(run)

    def on_signal_taken(self, run, event):
        self._taken[run][event.name, event.match] += 1

    def on_signal_received(self, run, event):
        if event.returned:
            require(self._owed[run][event.name, event.match], "only a loser returns a signal", run)
            self._owed[run][event.name, event.match] -= 1
            self.tally["signals returned"] += 1

    def on_node_ended(self, actor, event):
        node = actor.open[event.path]
        if isinstance(node.planned, plans.WaitFor) and event.status is Status.SUCCEEDED:
            if match := node.planned.match:
                wanted = self._probe.seen[actor.id, node.path].resolve(match).value
                node.match = as_key(values.encode(wanted))
            self._held[actor.run].append(Held(node.place, node.signal, node))
            if not event.kept:
                require(self._taken[actor.run][node.signal], "a node gets its own signal", node)
                self._taken[actor.run][node.signal] -= 1
                self.tally["signals matched"] += bool(node.match)
        elif isinstance(node.planned, plans.Parallel) and node.planned.first and not event.kept:
            self._end_race(node, event)
        if isinstance(node.planned, plans.Group | plans.Repeat):
            self._keep_signals(node, event)

    def _keep_signals(self, node, event):
        """A restart that keeps a group, loop or batch whole keeps the signals that it held."""
        held, work = self._held[node.actor.run], self._restarts.at(node.actor, node.path)
        if event.kept:
            held += [Held(node.place + place, signal, node) for place, signal in work.signals]
        else:
            inside = [each for each in held if is_within(each.place, node.place)]
            work.signals = [(each.place[len(node.place) :], each.signal) for each in inside]

    def _end_race(self, race, event):
        winners, _ = verdict(race)
        is_won = len(winners) == race.planned.first
        if event.status is not Status.ABORTED and not race.is_cut:
            agrees = is_won == (event.status is Status.SUCCEEDED)
            require(agrees, "a race succeeds once enough branches have", race)
            self.tally["races won" if is_won else "races lost"] += 1
        for loser in branches_of(race) if is_won else ():
            if loser not in winners:
                self._give_back(loser)

    def _give_back(self, loser):
        """What a failed branch has taken is spent, also for an outer race."""
        held, run = self._held[loser.actor.run], loser.actor.run
        for place, signal, node in [each for each in held if is_within(each.place, loser.place)]:
            held.remove((place, signal, node))
            # To its race, a branch that was aborted by itself has failed.
            was_aborted = loser.halt and loser.halt.path == loser.path
            if loser.has_failed or was_aborted:
                continue
            self._owed[run][signal] += 1
            self._restarts.take_back(run, place)
            if node.actor is not loser.actor:
                self.tally[f"signals returned from a {node.actor.parent.planned.kind}"] += 1
            self.tally["signals returned from always"] += bool(node.actor.cleanup_round(node.path))
            self.tally["kept signals returned"] += node.ended.kept

    def on_done(self, actor, event):
        self._check_signals(actor)

    def _check_signals(self, run):
        lost = self._owed[run] + self._taken[run]
        require(not lost, "no signal is lost", run, lost)


class Timeouts:
    def __init__(self, history):
        self.tally = Counter()
        self._history = history
        self._due = {}  # by actor and path

    def on_run_began(self, run, event):
        self._set(run, "", self._history.plans[event.plan or run.plan].timeout)

    def on_node_started(self, actor, event):
        planned = actor.node_at(event.path)
        holds_others = isinstance(planned, plans.Group | plans.Child | plans.RunTasks)
        if holds_others and event.wait in (Wait.NODES, Wait.ACTOR):
            self._set(actor, event.path, planned.timeout)

    def _set(self, actor, path, timeout):
        if timeout:
            self._due.setdefault((actor, path), self._history.now + actor.span(timeout))

    def on_halted(self, actor, event):
        if event.cause == "timeout":
            due = self._due.get((actor, event.path), inf)
            require(self._history.now >= due, "no timer fires early", actor, event)
            kind = actor.node_at(event.path).kind if event.path else "run"
            self.tally[f"timeouts of a {kind}"] += 1

    def on_node_ended(self, actor, event):
        self._due.pop((actor, event.path), None)
        halts = actor.halts_of(event.path)
        if actor.open[event.path].has_branches and [each.cause for each in halts] == ["timeout"]:
            is_own = halts[0].path == event.path
            has_failed = event.status is Status.FAILED and event.error.type == "TimeoutError"
            require(has_failed or not is_own, "a timeout fails its node", actor, event)

    def on_done(self, actor, event):
        self._due.pop((actor, ""), None)
        if [each.cause for each in actor.halts if not each.path] == ["timeout"]:
            has_failed = actor.ended.error and actor.ended.error.type == "TimeoutError"
            require(has_failed, "a timeout fails its run", actor)

    def check_idle(self, now):
        for (actor, path), due in self._due.items():
            if due <= now and not (actor.is_halted(path) if path else actor.halted):
                node = actor.open.get(path)
                require(not (node and node.awaited), "a timeout aborts what is inside", node)
                lists = branches_of(node) if node else [NodeList(actor, "0")]
                is_over = all(each.over_at < inf for each in lists) or "0.-1" in actor.open
                require(is_over, "a timeout aborts what is inside", actor, path)


class Graphs:
    """What a node needs is taken from the plan here. The reference works that out for itself."""

    def __init__(self, history):
        self.tally = Counter()
        self._history = history

    def on_node_started(self, actor, event):
        graph = actor.open.get(event.path.rsplit(".", 2)[0])
        if graph and isinstance(graph.planned, plans.Graph) and event.path not in actor.open:
            number = actor.place_of(event.path)[-2]
            require(_is_ready(graph, number), "a node starts after those that it needs", graph)
            require(_has_room(graph), "a graph keeps max_running_tasks", graph)
            self.tally["graph nodes that needed others"] += bool(graph.planned.needs[number])

    on_step_started = on_step_held = on_node_started

    def check_idle(self, now):
        for graph in self._history.open_nodes():
            has_timer = graph.wait is Wait.TURN  # which is not due, if the clock has gone back
            if isinstance(graph.planned, plans.Graph) and _has_room(graph) and not has_timer:
                for number in range(len(graph.planned.needs)):
                    path = f"{graph.path}.{number}.0"
                    has_begun = path in graph.actor.open or path in graph.actor.closed
                    is_late = _is_ready(graph, number) and not has_begun
                    require(not is_late, "a node starts as soon as it may", graph, number)


def _is_ready(graph, number):
    return all(
        f"{graph.path}.{each}.0" in graph.actor.closed for each in graph.planned.needs[number]
    )


def _has_room(graph):
    bound, numbers = graph.planned.max_running_tasks, range(len(graph.planned.needs))
    running = sum(f"{graph.path}.{number}.0" in graph.actor.open for number in numbers)
    return not bound or running < graph.actor.count(bound)
